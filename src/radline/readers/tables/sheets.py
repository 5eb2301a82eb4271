"""Rows of cells from each kind of table: delimited text, Excel, HTML, Parquet and JSON objects."""

import csv
import io
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

from radline.domain.extras import install_command, is_installed
from radline.domain.limits import MAX_ITEM_BYTES
from radline.readers.attachments import markup_text
from radline.readers.files import OLD_OFFICE, Source, UnreadableError, check_expansion, decode, open_archive

Row = tuple[int, list[str] | str]
"""A row's first line in its file, and its cells, or else the reason that they cannot be told apart."""

Spans = dict[int, dict[int, int]]
"""Merged cells: by first line and column, the last line."""

_MALFORMED = "the row is malformed; look for a stray quote or separator"
_EXACT_IN_EXCEL = 10**15
_MOST_SPANNED = 1000
_HEADER_WITHIN = 30
_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
_DATE = r"(?:\d{1,4}[/.-]\w{1,3}[/.-]\d{2,4}|(?:19|20)\d{6})(?:[ T]?[\d:.]+(?: ?[AP]M|Z)?)?"
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d+):[A-Z]+(\d+)"')
_ZERO_PADDED = re.compile(r"0+")


class Sheet(NamedTuple):
    label: str
    rows: Callable[[], Iterator[Row]]
    is_strict: bool = False
    """Whether cells beyond the header mean that a row was split in the wrong places."""
    is_excel: bool = False

    def possible_headers(self) -> list[tuple[int, list[str]]]:
        """The first rows, since a title may stand above the header."""
        first = islice(self.rows(), _HEADER_WITHIN)
        return [
            (line, cells) for line, cells in first if isinstance(cells, list) and any(map(str.strip, cells))
        ]

    def records(self, header_line: int, header: list[str]) -> Iterator[Row]:
        """The rows under the header, and as wide as it, less empty rows and repeats of the header."""
        for line, cells in self.rows():
            if line <= header_line or cells == header:
                continue
            if isinstance(cells, str):
                yield line, cells
            elif self.is_strict and any(map(str.strip, cells[len(header) :])):
                yield line, _MALFORMED
            elif any(map(str.strip, cells)):
                yield line, cells + [""] * (len(header) - len(cells))


def delimited(source: Source) -> list[Sheet]:
    """The file as each separator would split it. The reader takes the one that yields a header."""
    csv.field_size_limit(MAX_ITEM_BYTES)
    return [
        Sheet(f"{name}-separated", partial(_split, source, mark), True) for mark, name in _SEPARATORS.items()
    ]


def _split(source: Source, separator: str) -> Iterator[Row]:
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for text in source.lines("surrogateescape"):
            taken.append(text)
            yield text

    # Strict, because a stray quote would otherwise swallow the rows after it in silence.
    reader = csv.reader(lines(), delimiter=separator, strict=True)
    dated = re.compile(rf"[{separator}\n]{_DATE}[{separator}\r\n]")
    while True:
        line = reader.line_num + 1
        taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        if len(taken) == 1:
            yield line, _MALFORMED if cells is None else cells
        elif cells is not None and not _has_swallowed_rows(cells, separator, dated):
            yield line, cells
        elif cells and all(text.count(separator) == len(cells) - 1 for text in taken):
            yield from enumerate((text.rstrip("\r\n").split(separator) for text in taken), line)
        else:
            yield line, f"{_MALFORMED}, which takes in the lines up to {reader.line_num}"


def _has_swallowed_rows(cells: list[str], separator: str, dated: re.Pattern[str]) -> bool:
    """Two stray quotes make one valid cell of all between them. Its lines have dates where the row has."""
    for at, value in enumerate(cells):
        if "\n" in value and dated.search(value):
            dates = [n for n, other in enumerate(cells) if re.fullmatch(_DATE, other)]
            for inner in (text.split(separator) for text in value.splitlines()[1:]):
                if len(inner) > max(at, 2) and any(
                    re.fullmatch(_DATE, inner[n]) for n in dates if n < len(inner)
                ):
                    return True
    return False


def workbook(source: Source) -> list[Sheet]:
    """The sheets of an XLSX or XLS file."""
    if source.head().startswith(OLD_OFFICE):
        return _old_workbook(source)
    from openpyxl import load_workbook

    file = source.seekable()
    open_archive(file, source.size).close()
    if isinstance(file, Path) and source.suffix == ".xls":  # openpyxl judges a file by its name
        file = io.BytesIO(source.read())
    book = load_workbook(file, read_only=True, data_only=True)
    return [
        Sheet(f"sheet {sheet.title}", partial(_worksheet, sheet, _merged_cells(sheet)), is_excel=True)
        for sheet in book.worksheets
    ]


def _worksheet(sheet: Any, spans: Spans) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # exporters often state a wrong size
    rows = (
        [unescape(_as_shown(cell.value, cell.number_format)) for cell in row] for row in sheet.iter_rows()
    )
    return _filled_down(rows, spans)


def _merged_cells(sheet: Any) -> Spans:
    """openpyxl gives them only if it holds the whole workbook in memory."""
    from openpyxl.utils import column_index_from_string

    spans: Spans = {}
    block = b""
    with sheet._get_source() as xml:
        while more := xml.read(2**20):
            block = block[-64:] + more
            for column, first, last in _MERGED.findall(block):
                spans.setdefault(int(first), {})[column_index_from_string(column.decode()) - 1] = int(last)
    return spans


def _filled_down(rows: Iterable[list[str]], spans: Spans) -> Iterator[Row]:
    """A cell that is merged over several rows is the value of each that has anything of its own."""
    above: dict[int, tuple[int, str]] = {}
    for line, cells in enumerate(rows, 1):
        above = {at: span for at, span in above.items() if span[0] >= line}
        if any(cells):
            for at, (_, value) in above.items():
                cells.extend([""] * (at + 1 - len(cells)))
                cells[at] = value
        above |= {at: (last, cells[at]) for at, last in spans.get(line, {}).items() if at < len(cells)}
        yield line, cells


def _old_workbook(source: Source) -> list[Sheet]:
    import xlrd

    data = source.read()
    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    except Exception:  # a damaged workbook can fail anywhere in the parser
        raise UnreadableError("the workbook is damaged or has a password") from None

    def shown(cell: Any) -> str:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code[cell.value])
        if cell.ctype == xlrd.XL_CELL_DATE:
            with suppress(OverflowError):
                return _as_text(xlrd.xldate_as_datetime(cell.value, book.datemode))
        style = book.format_map.get(book.xf_list[cell.xf_index].format_key)
        return _as_shown(cell.value, style and style.format_str)

    def rows(sheet: Any) -> Iterator[Row]:
        spans: Spans = {}
        for above, last, column, _ in sheet.merged_cells:
            spans.setdefault(above + 1, {})[column] = last
        return _filled_down((list(map(shown, cells)) for cells in sheet.get_rows()), spans)

    return [Sheet(f"sheet {sheet.name}", partial(rows, sheet), is_excel=True) for sheet in book.sheets()]


def _as_shown(value: object, number_format: str | None) -> str:
    """Excel keeps 007 as the number 7 in the format "000", and only the first 15 digits of a long number."""
    if not isinstance(value, int | float):
        return _as_text(value)
    if value >= _EXACT_IN_EXCEL:
        return f"{value:.5E}"
    return _as_text(value).zfill(
        len(number_format or "") if _ZERO_PADDED.fullmatch(number_format or "") else 0
    )


def markup_tables(source: Source) -> list[Sheet]:
    """The tables of a web page or of an XML spreadsheet. Many systems save either as ".xls"."""
    from lxml import etree, html

    markup = re.sub(r"<\?xml[^>]*>", "", decode(source.read()), count=1)
    try:
        page = html.document_fromstring(markup, html.HTMLParser(huge_tree=True))
    except etree.ParserError:
        return []

    def text(cell: Any) -> str:
        if cell.tag != "cell" and len(cell):
            return markup_text(f"<div>{html.tostring(cell, encoding='unicode', with_tail=False)}</div>")
        return str(cell.text_content()).strip()

    def rows(table: Any, spans: Spans) -> Iterator[list[str]]:
        last_lines: dict[int, int] = {}
        for line, row in enumerate(table.xpath("tr|*/tr|row"), 1):
            found: list[str] = []
            for cell in row.xpath("td|th|cell"):
                found += [""] * (min(int(cell.get("ss:index", 0)), _MOST_SPANNED) - 1 - len(found))
                while last_lines.get(len(found), 0) >= line:
                    found.append("")
                if below := int(cell.get("rowspan") or 1) - 1 + int(cell.get("ss:mergedown") or 0):
                    spans.setdefault(line, {})[len(found)] = last_lines[len(found)] = line + below
                found += [text(cell)] + [""] * (min(int(cell.get("colspan") or 1), _MOST_SPANNED) - 1)
            yield found

    def sheet(number: int, table: Any) -> Sheet:
        spans: Spans = {}
        return Sheet(f"table {number}", partial(iter, list(_filled_down(rows(table, spans), spans))))

    return [sheet(number, table) for number, table in enumerate(page.iter("table"), 1)]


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
        yield from zip(count(1), ([_as_text(value) for value in record.values()] for record in records))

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
                yield line, list(map(_as_text, map(_flat(value).get, keys)))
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


def _as_text(value: object) -> str:
    match value:
        case None:
            return ""
        case float() if math.isnan(value):
            return ""
        case list():
            return "\n".join(map(_as_text, value))
        case bytes():
            return value.decode(errors="surrogateescape")
        case float() if value.is_integer():
            return str(int(value))
        case date():
            return value.isoformat()
    return str(value)
