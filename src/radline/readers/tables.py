"""Reads reports from a table: one a row, or one over several numbered rows."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from radline.domain.documents import DateOrder, Note, Problem
from radline.nlp.layout.sections import with_section
from radline.readers.columns import REQUIRED, find_columns
from radline.readers.dates import decide_order, is_ambiguous, parse_date
from radline.readers.files import UnreadableError
from radline.readers.items import Entry, Item, ReadOptions
from radline.readers.sheets import Record, Sheet

_CHUNK_CHARACTERS = 1000
"""A numbered row this long was cut from a long text at a fixed width, not at a line end."""


@dataclass
class Table:
    source: str
    sheet: Sheet
    header_line: int
    header: list[str]
    columns: dict[str, int]
    options: ReadOptions

    @property
    def missing(self) -> list[str]:
        return [role for role in (*REQUIRED, *self.options.columns) if role not in self.columns]

    def __iter__(self) -> Iterator[Item]:
        is_empty = True
        for line, cells in self._joined() if "line" in self.columns else self._records():
            is_empty = False
            if cells is None:
                yield Problem(
                    source=self.source,
                    line=line,
                    reason="the row is malformed; look for a stray quote or separator",
                )
            else:
                yield self._entry(line, cells).admit()
        if is_empty:
            raise UnreadableError("it has a header but no reports")
        used = ", ".join(f"{role}={self.header[at].strip()}" for role, at in self.columns.items())
        yield Note(
            source=self.source,
            text=f"{self.sheet.label}; columns {used}; dates {vars(self).get('_date_order', 'unambiguous')}",
        )

    def _entry(self, line: int, cells: dict[str, str]) -> Entry:
        date, issued = cells["date"].strip(), cells.get("issued", "").strip()
        text = with_section(cells["text"], "IMPRESSION", cells.get("impression", ""))
        return Entry(
            source=self.source,
            line=line,
            patient=cells["patient"],
            id=cells.get("id", ""),
            moment=parse_date(date, self._date_order if is_ambiguous(date) else None),
            exam=cells.get("exam", ""),
            text=with_section(text, "ADDENDUM", cells.get("addendum", "")),
            status=cells.get("status", ""),
            issued=parse_date(issued, self._issued_order if is_ambiguous(issued) else None),
        )

    @cached_property
    def _date_order(self) -> DateOrder:
        return decide_order(self._column("date"), self.options.dates, self.source)

    @cached_property
    def _issued_order(self) -> DateOrder:
        return decide_order(self._column("issued"), self.options.dates, self.source, lambda: self._date_order)

    def _column(self, role: str) -> Iterator[str]:
        return (cells[role].strip() for _, cells in self._records() if cells)

    def _records(self) -> Iterator[Record]:
        return self.sheet.records(self.header_line, self.header, self.columns)

    def _joined(self) -> Iterator[Record]:
        """The rows of one report may lie anywhere in the file, so a temporary database sorts them."""
        with closing(sqlite3.connect("")) as db:
            db.execute("CREATE TABLE rows (report TEXT, number REAL, line INTEGER, cells TEXT)")
            for line, cells in self._records():
                if cells is None:
                    yield line, None
                    continue
                identity = cells.get("id", "").strip() or (cells["date"], cells.get("exam"))
                report = json.dumps(
                    [cells["patient"].strip(), identity, cells.get("status"), cells.get("issued")]
                )
                db.execute(
                    "INSERT INTO rows VALUES (?, ?, ?, ?)", (report, cells["line"], line, json.dumps(cells))
                )
            ordered = db.execute(
                "SELECT report, min(line), cells FROM rows GROUP BY report, number, cells"
                " ORDER BY report, number, 2"
            )
            for _, group in groupby(ordered, key=lambda row: row[0]):
                rows = [(line, json.loads(cells)) for _, line, cells in group]
                yield rows[0][0], _merged([cells for _, cells in rows])


def _merged(rows: list[dict[str, str]]) -> dict[str, str]:
    merged = {role: next((row[role] for row in rows if row[role].strip()), "") for role in rows[0]}
    for role in {"text", "impression"} & merged.keys():
        pieces = [row[role] for row in rows]
        if role == "text" or len(set(pieces)) > 1:  # an impression may be repeated on every row
            merged[role] = "".join(p if len(p) >= _CHUNK_CHARACTERS else f"{p}\n" for p in pieces).rstrip(
                "\n"
            )
    return merged


def find_table(source: str, sheets: list[Sheet], options: ReadOptions) -> Table:
    """Of the sheets and their first rows, the header under which the most columns are recognised."""
    tables = [
        Table(source, sheet, line, cells, find_columns(cells, options.columns), options)
        for sheet in sheets
        for line, cells in sheet.possible_headers()
    ]
    if not tables:
        raise UnreadableError("it is empty")
    return max(tables, key=lambda table: (-len(table.missing), len(table.columns)))


def read_table(table: Table) -> Iterator[Item]:
    if missing := table.missing:
        raise UnreadableError(
            f"it has no {' or '.join(missing)} column; name it with --column {missing[0]}=HEADER"
        )
    yield from table
