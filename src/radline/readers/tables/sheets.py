"""Rows of cells, which every kind of table is turned into."""

import math
from collections.abc import Callable, Iterator
from datetime import date
from itertools import islice
from typing import NamedTuple

Row = tuple[int, list[str] | str]
"""A row's first line in its file, and its cells, or else the reason that they cannot be told apart."""

MALFORMED = "the row is malformed; look for a stray quote or separator"


_HEADER_WITHIN = 30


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
                yield line, MALFORMED
            elif any(map(str.strip, cells)):
                yield line, cells + [""] * (len(header) - len(cells))


def as_text(value: object) -> str:
    match value:
        case None:
            return ""
        case float() if math.isnan(value):
            return ""
        case list():
            return "\n".join(map(as_text, value))
        case bytes():
            return value.decode(errors="surrogateescape")
        case float() if value.is_integer():
            return str(int(value))
        case date():
            return value.isoformat()
    return str(value)
