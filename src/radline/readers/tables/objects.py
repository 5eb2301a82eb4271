"""Rows of named values: JSON objects and Parquet records."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any

from radline.domain.extras import install_command, is_installed
from radline.readers.files import Source, UnreadableError, check_expansion
from radline.readers.tables.columns import find_columns, plain_header
from radline.readers.tables.sheets import Row, Sheet, as_text

_MORE = re.compile(
    r"has(?:more|next)(?:page)?|(?:odata)?next(?:page|link|url|cursor)?(?:token|url)?|(?:is)?truncated"
)
_TOTAL = re.compile(r"total(?:count|records|results|rows|items|size)?|(?:odata|record|row)?count")


def parquet(source: Source) -> list[Sheet]:
    if not is_installed("parquet"):
        raise UnreadableError(f"it needs the parquet extra: run {install_command('parquet')}")
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(source.seekable())
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    check_expansion(sum(group.total_byte_size for group in groups), source.size)

    def rows() -> Iterator[Row]:
        yield 0, file.schema_arrow.names
        records = (record for batch in file.iter_batches(256) for record in batch.to_pylist())
        yield from zip(count(1), ([as_text(value) for value in record.values()] for record in records))

    return [Sheet("Parquet", rows)]


def json_lines(source: Source) -> Iterator[tuple[int, Any]]:
    """Each line's value, or None where it is not JSON."""
    for line, text in enumerate(source.lines("surrogateescape"), 1):
        if text.strip():
            try:
                yield line, json.loads(text)
            except (ValueError, RecursionError):
                yield line, None


def objects(values: Callable[[], Iterable[tuple[int, Any]]]) -> list[Sheet]:
    """JSON objects as a table whose header is every key that any of them has."""
    keys = list(
        dict.fromkeys(key for _, value in values() if isinstance(value, dict) for key in _flat(value))
    )
    if not keys and any(True for _ in values()):
        raise UnreadableError("it holds no JSON object; .jsonl takes one a line, and .json a list of them")

    def rows() -> Iterator[Row]:
        yield 0, keys
        for line, value in values():
            if isinstance(value, dict):
                yield line, list(map(as_text, map(_flat(value).get, keys)))
            else:
                yield line, "the line is not a JSON object"

    return [Sheet("JSON objects", rows)]


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """An object inside it gives columns such as "patient.id"."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        flat |= (
            {f"{key}.{name}": part for name, part in value.items()}
            if isinstance(value, dict)
            else {key: value}
        )
    return flat


def unwrapped(whole: object) -> list[object]:
    """An export may wrap its list: {"data": {"reports": [...]}}. A patient named beside it goes for each."""
    if isinstance(whole, list):
        return whole
    if not isinstance(whole, dict) or find_columns(list(_plain_fields(whole)), {}).get("text"):
        return [whole]
    wrapped = [value for value in whole.values() if _holds_a_list(value)]
    if len(wrapped) != 1:
        return [whole]
    shared = {
        key: value
        for key, value in _plain_fields(whole).items()
        if find_columns([key], {}).keys() & {"patient"}
    }
    return [shared | record if isinstance(record, dict) else record for record in unwrapped(wrapped[0])]


def is_first_of_pages(whole: object, records: int) -> bool:
    """Whether what wraps the records says that there are more."""
    for key, value in whole.items() if isinstance(whole, dict) else ():
        name = plain_header(key)
        if (value and _MORE.fullmatch(name)) or is_first_of_pages(value, records):
            return True
        if _TOTAL.fullmatch(name) and isinstance(value, int) and value > records:
            return True
    return False


def _plain_fields(record: dict[str, object]) -> dict[str, object]:
    return {key: value for key, value in record.items() if not _holds_a_list(value)}


def _holds_a_list(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_a_list, value.values()))
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)
