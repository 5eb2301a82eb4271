"""Rows of a CSV file, whatever its separator."""

import csv
import re
from collections.abc import Iterator
from functools import partial

from radline.domain.limits import MAX_ITEM_BYTES
from radline.readers.files import Source
from radline.readers.tables.sheets import MALFORMED, Row, Sheet

_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
_DATE = re.compile(r"(?:\d{1,4}[/.-]\w{1,3}[/.-]\d{2,4}|(?:19|20)\d{6})(?:[ T]?[\d:.]+(?: ?[AP]M|Z)?)?")
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
"""A formula that keeps Excel from dropping an id's zeros."""
_DATE_CELLS = {mark: re.compile(re.escape(mark) + _DATE.pattern) for mark in _SEPARATORS}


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
    width = 0
    while True:
        line = reader.line_num + 1
        taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        if cells and '="' in taken[0]:
            cells = [found[1] if (found := _KEPT_AS_TEXT.fullmatch(value)) else value for value in cells]
        if cells and 2 < len(cells) < width and not taken[-1].endswith(("\n", "\r")):
            yield line, "the file ends in the middle of this row, so it was cut short"
        elif len(taken) == 1:
            yield line, MALFORMED if cells is None else cells
        elif cells is not None and not _has_swallowed_rows(cells, taken, separator):
            yield line, cells
        elif cells and all(text.count(separator) == len(cells) - 1 for text in taken):
            yield from enumerate((text.rstrip("\r\n").split(separator) for text in taken), line)
        else:
            yield line, f"{MALFORMED}, which takes in the lines up to {reader.line_num}"
        width = len(cells or ())


def _has_swallowed_rows(cells: list[str], lines: list[str], separator: str) -> bool:
    """Two stray quotes make one valid cell of all between them, a row's date included."""
    quoted = (part for value in cells if len(parts := value.splitlines()) > 1 for part in parts)
    if not _DATE_CELLS[separator].search(separator + separator.join(quoted)):  # nearly always
        return False
    rows = [text.rstrip("\r\n").split(separator) for text in lines if text.count(separator) > 1]
    places = [at for at, value in enumerate(cells) if _DATE.fullmatch(value)]
    return any(sum(at < len(row) and bool(_DATE.fullmatch(row[at])) for row in rows) > 1 for at in places)
