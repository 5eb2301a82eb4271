"""Writes rows as CSV or XLSX, in constant memory. Text stays text, whatever it starts with."""

import csv
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

AddRow = Callable[[Sequence[object]], None]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_ROWS_PER_SHEET = 1_048_576
_WIDE_COLUMNS = {
    "finding": 38,
    "quote": 80,
    "meaning": 80,
    "reason": 60,
    "value": 40,
    "summary": 80,
    "lesion": 38,
    "about": 60,
    "note": 60,
    "notes": 60,
}


@contextmanager
def csv_file(path: Path, header: Sequence[object]) -> Iterator[AddRow]:
    # Excel needs the byte order mark to read UTF-8, and R passes over it.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        yield lambda row: writer.writerow([*map(_csv_cell, row), *[""] * (len(header) - len(row))])


def _csv_cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:g}"
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


class Workbook:
    def __init__(self, book: Any) -> None:
        self._book, self._bold = book, book.add_format({"bold": True})

    def sheet(self, name: str, header: Sequence[object]) -> AddRow:
        """A table too long for one sheet goes on in a second."""
        sheet, written = self._add(name, header), 0

        def add(row: Sequence[object]) -> None:
            nonlocal sheet, written
            part, line = divmod(written, _ROWS_PER_SHEET - 1)
            if part and not line:
                sheet = self._add(f"{name} {part + 1}", header)
            sheet.write_row(line + 1, 0, row)
            written += 1

        return add

    def _add(self, name: str, header: Sequence[object]) -> Any:
        sheet = self._book.add_worksheet(name)
        sheet.add_write_handler(str, lambda own, *cell: own.write_string(*cell) if cell[2] else 0)
        for index, column in enumerate(header):
            sheet.set_column(index, index, _WIDE_COLUMNS.get(str(column).lower(), 17))
        sheet.write_row(0, 0, header, self._bold)
        sheet.freeze_panes(1, 0)
        return sheet


@contextmanager
def xlsx_file(path: Path) -> Iterator[Workbook]:
    import xlsxwriter

    with TemporaryDirectory() as scratch, path.open("wb") as file:
        options = {
            "constant_memory": True,
            "tmpdir": scratch,
            "default_date_format": "yyyy-mm-dd",
            "use_zip64": True,
        }
        book = xlsxwriter.Workbook(file, options)
        yield Workbook(book)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
