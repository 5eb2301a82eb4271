"""Rows of an Excel workbook, and of the web pages and XML files that pass for one."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from radline.readers.attachments import markup_text
from radline.readers.files import OLD_OFFICE, Source, UnreadableError, decode, open_archive
from radline.readers.tables.layout import is_report_prose
from radline.readers.tables.sheets import Row, Sheet, as_text

Spans = dict[int, dict[int, int]]
"""Merged cells: by first line and column, the last line."""

_EXACT_IN_EXCEL = 10**15
_MOST_SPANNED = 1000
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d+):[A-Z]+(\d+)"')
_ZERO_PADDED = re.compile(r"0+")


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
    has_strikes, struck = any(font.strike for font in sheet.parent._fonts), set[int]()

    def rows() -> Iterator[list[str]]:
        for line, row in enumerate(sheet.iter_rows(), 1):
            if has_strikes and any(cell.value and cell.font.strike for cell in row):
                struck.add(line)
            yield [unescape(_as_shown(cell.value, cell.number_format)) for cell in row]

    for line, cells in _filled_down(rows(), spans):
        yield line, "the row is struck through; delete it, or clear that" if line in struck else cells


def has_comments(source: Source) -> bool:
    """Whether a cell of an XLSX file has a note that reads like part of a report."""
    with open_archive(source.seekable(), source.size) as archive:
        notes = (archive.read(name) for name in archive.namelist() if "comment" in name.lower())
        return any(is_report_prose(re.sub(r"<[^>]*>", " ", decode(note))) for note in notes)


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
                return as_text(xlrd.xldate_as_datetime(cell.value, book.datemode))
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
        return as_text(value)
    if value >= _EXACT_IN_EXCEL:
        return f"{value:.5E}"
    return as_text(value).zfill(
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
