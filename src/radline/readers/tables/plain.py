"""Reads a table whose columns have fixed names, such as a training manifest."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from radline.domain.errors import InputError
from radline.readers.files import DAMAGE, Source, UnreadableError, is_undecodable
from radline.readers.tables.columns import plain_header
from radline.readers.tables.delimited import delimited
from radline.readers.tables.workbooks import workbook

Record = tuple[int, dict[str, str] | None]
"""A row's line and its cells; None when they cannot be told apart."""


def read_plain_table(path: Path, required: Sequence[str]) -> Iterator[Record]:
    """Trimmed cells under their plain headers. A required name may list alternatives: "report|text"."""
    try:
        yield from _records(Source(path), required)
    except (OSError, UnreadableError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    except DAMAGE:
        raise InputError(f"Cannot read {path}: it is not a CSV or XLSX table.") from None


def _records(source: Source, required: Sequence[str]) -> Iterator[Record]:
    def missing(header: list[str]) -> list[str]:
        names = set(map(plain_header, header))
        return [name for name in required if names.isdisjoint(map(plain_header, name.split("|")))]

    read = workbook if source.suffix == ".xlsx" else delimited
    options = [(sheet, *header) for sheet in read(source) for header in sheet.possible_headers()]
    if not options:
        raise UnreadableError("it is empty")
    sheet, line, header = min(options, key=lambda option: len(missing(option[2])))
    if absent := missing(header):
        raise UnreadableError(f"it has no {absent[0].replace('|', ' or ')} column")
    columns = {plain_header(name): at for at, name in reversed(list(enumerate(header)))}
    for number, cells in sheet.records(line, header):
        if isinstance(cells, str) or any(map(is_undecodable, cells)):
            yield number, None
        else:
            yield number, {name: cells[at].strip() for name, at in columns.items()}
