"""Rows of cells from each kind of table: delimited text, XLSX, Parquet and JSON objects."""

import csv
import json
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date
from functools import partial
from itertools import count, islice
from typing import Any, NamedTuple

from radline.domain.extras import install_command, is_installed
from radline.domain.limits import MAX_ITEM_BYTES
from radline.readers.files import Source, UnreadableError, check_expansion

Row = tuple[int, list[str] | None]
"""A row's first line in its file, and its cells; None when they cannot be told apart."""
Record = tuple[int, dict[str, str] | None]

_HEADER_WITHIN = 30
_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
_ZERO_PADDED = re.compile(r"0+")


class Sheet(NamedTuple):
    label: str
    rows: Callable[[], Iterator[Row]]
    is_strict: bool = False
    """Whether cells beyond the header mean that a row was split in the wrong places."""

    def possible_headers(self) -> list[tuple[int, list[str]]]:
        """The first rows, since a title may stand above the header."""
        return [(line, cells) for line, cells in islice(self.rows(), _HEADER_WITHIN) if cells]

    def records(self, header_line: int, header: list[str], columns: Mapping[str, int]) -> Iterator[Record]:
        """The rows under the header, by column name, less empty rows and repeats of the header."""
        for line, cells in self.rows():
            if (
                line <= header_line
                or cells == header
                or (cells is not None and not any(map(str.strip, cells)))
            ):
                continue
            if cells is None or (self.is_strict and any(map(str.strip, cells[len(header) :]))):
                yield line, None
            else:
                yield line, {name: cells[at] if at < len(cells) else "" for name, at in columns.items()}


def delimited(source: Source) -> list[Sheet]:
    """The file as each separator would split it. The reader takes the one that yields a header."""
    csv.field_size_limit(MAX_ITEM_BYTES)
    return [
        Sheet(f"{name}-separated", partial(_split, source, mark), True) for mark, name in _SEPARATORS.items()
    ]


def _split(source: Source, separator: str) -> Iterator[Row]:
    # Strict, because a stray quote would otherwise swallow the rows after it in silence.
    reader = csv.reader(source.lines(), delimiter=separator, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield line, None


def workbook(source: Source) -> list[Sheet]:
    from openpyxl import load_workbook

    with zipfile.ZipFile(source.path) as archive:
        check_expansion(sum(member.file_size for member in archive.infolist()), source.path.stat().st_size)
    book = load_workbook(source.path, read_only=True, data_only=True)
    return [Sheet(f"sheet {sheet.title}", partial(_worksheet, sheet)) for sheet in book.worksheets]


def _worksheet(sheet: Any) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # exporters often state a wrong size
    for line, cells in enumerate(sheet.iter_rows(), 1):
        yield line, [unescape(_as_text(cell.value)).zfill(_padding(cell)) for cell in cells]


def _padding(cell: Any) -> int:
    """Excel keeps 007 as the number 7, shown in the format "000"."""
    is_padded = isinstance(cell.value, int | float) and _ZERO_PADDED.fullmatch(cell.number_format or "")
    return len(cell.number_format) if is_padded else 0


def parquet(source: Source) -> list[Sheet]:
    if not is_installed("parquet"):
        raise UnreadableError(f"it needs the parquet extra: run {install_command('parquet')}")
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(source.path)
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    check_expansion(sum(group.total_byte_size for group in groups), source.path.stat().st_size)

    def rows() -> Iterator[Row]:
        yield 0, file.schema_arrow.names
        records = (record for batch in file.iter_batches(256) for record in batch.to_pylist())
        yield from zip(count(1), ([_as_text(value) for value in record.values()] for record in records))

    return [Sheet("Parquet", rows)]


def json_lines(source: Source) -> Iterator[tuple[int, Any]]:
    """Each line's value, or None where it is not JSON."""
    for line, text in enumerate(source.lines(), 1):
        if text.strip():
            try:
                yield line, json.loads(text)
            except (ValueError, RecursionError):
                yield line, None


def objects(values: Callable[[], Iterable[tuple[int, Any]]]) -> list[Sheet]:
    """JSON objects as a table whose header is every key that any of them has."""
    keys = list(dict.fromkeys(key for _, value in values() if isinstance(value, dict) for key in value))
    if not keys and any(True for _ in values()):
        raise UnreadableError("it holds no JSON object; .jsonl takes one a line, and .json a list of them")

    def rows() -> Iterator[Row]:
        yield 0, keys
        for line, value in values():
            yield line, [_as_text(value.get(key)) for key in keys] if isinstance(value, dict) else None

    return [Sheet("JSON objects", rows)]


def _as_text(value: object) -> str:
    match value:
        case None:
            return ""
        case float() if value.is_integer():
            return str(int(value))
        case date():
            return value.isoformat()
    return str(value)
