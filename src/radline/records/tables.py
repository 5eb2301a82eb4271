"""Reads reports from a table, one a row."""

import csv
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

import chardet

from radline.domain.errors import InputError
from radline.domain.hashing import digest
from radline.domain.reports import Problem, Report
from radline.records.columns import REQUIRED, find_columns
from radline.records.dates import DateOrder, detect_order, is_ambiguous, parse_date

Row = tuple[int, list[str]]
"""A row's first line in its file, and its cells."""

_HEADER_WITHIN = 30
_SEPARATORS = ",;\t|"


@dataclass
class Table:
    path: Path
    named: Mapping[str, str] = field(default_factory=dict)
    order: DateOrder | None = None

    def __iter__(self) -> Iterator[Report | Problem]:
        is_empty = True
        for line, cells in self._records():
            is_empty = False
            yield self._report(line, cells)
        if is_empty:
            raise InputError(f"{self.path} has a header but no reports.")

    def _report(self, line: int, cells: dict[str, str]) -> Report | Problem:
        if missing := [role for role in REQUIRED if not cells[role].strip()]:
            return Problem(source=str(self.path), line=line, reason=f"no {missing[0]}")
        date = cells["date"].strip()
        moment = parse_date(date, self._date_order if is_ambiguous(date) else None)
        if moment is None:
            return Problem(source=str(self.path), line=line, reason="the date cannot be read")
        return Report(
            patient_id=cells["patient"].strip(),
            report_id=cells.get("id", "").strip() or f"{moment.date()}-{digest(cells['text'], length=6)}",
            date=moment.date(),
            exam=cells.get("exam", "").strip(),
            text=cells["text"],
        )

    @cached_property
    def _date_order(self) -> DateOrder:
        order = self.order or detect_order(cells["date"].strip() for _, cells in self._records())
        if order is None:
            raise InputError(
                f"{self.path}: its dates could be day-first or month-first; say which with --dates."
            )
        return order

    def _records(self) -> Iterator[tuple[int, dict[str, str]]]:
        separator, header_line, columns = self._layout
        for line, cells in self._rows(separator):
            if line > header_line and any(map(str.strip, cells)):
                yield line, {role: cells[at] if at < len(cells) else "" for role, at in columns.items()}

    @cached_property
    def _layout(self) -> tuple[str, int, dict[str, int]]:
        """The separator and the line under which the most columns are recognised."""
        layouts = [
            (separator, line, find_columns(cells, self.named))
            for separator in _SEPARATORS
            for line, cells in islice(self._rows(separator), _HEADER_WITHIN)
        ]
        if not layouts:
            raise InputError(f"{self.path} is empty.")
        best = max(layouts, key=lambda layout: len(layout[2]))
        if missing := [role for role in (*REQUIRED, *self.named) if role not in best[2]]:
            raise InputError(
                f"{self.path} has no {missing[0]} column; name it with --column {missing[0]}=HEADER."
            )
        return best

    @cached_property
    def _encoding(self) -> str:
        with self.path.open("rb") as file:
            telling = b"".join(islice((line for line in file if not line.isascii()), 100))
        return (
            chardet.detect(telling, include_encodings=["utf-8", "utf-8-sig", "utf-16", "cp1252"])["encoding"]
            or "utf-8"
        )

    def _rows(self, separator: str) -> Iterator[Row]:
        csv.field_size_limit(min(sys.maxsize, 2**31 - 1))
        try:
            with self.path.open(encoding=self._encoding, newline="") as file:
                reader, line = csv.reader(file, delimiter=separator), 1
                for cells in reader:
                    yield line, cells
                    line = reader.line_num + 1
        except (csv.Error, UnicodeError):
            raise InputError(f"{self.path} is not a readable text table.") from None
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}.") from None
