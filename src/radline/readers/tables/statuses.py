"""Whether a row's report stands, by all the columns that have a say in that."""

import re
from functools import cached_property

from radline.domain.documents import Problem
from radline.nlp.layout.legibility import was_not_done
from radline.readers.items import NOT_DONE, Entry, is_placeholder, named_status, usable_id
from radline.readers.tables.columns import REPORT_STATUS, could_be, says_report_status
from radline.readers.tables.layout import Table
from radline.readers.tables.rows import cell

_NO = re.compile(r"no?|f|false|0(?:\.0)?", re.IGNORECASE)
_NO_REPORT = re.compile(
    r"\b(?:order|request|requisition|referral|consent|letter|appointment|worksheet|tech(?:nologist|nician)?"
    r"|telephone|nursing|physician|progress|discharge|consult\w*|office visit"
    r"|reminder)\b(?!.*\b(?:report|result))",
    re.IGNORECASE,
)
_ALSO_FINAL = re.compile(
    r".*(?:final|sign|verif|complet|approv|authori|report|result|releas|publish|valid|confirm|review|issue)"
    r"|read|closed|active|current|done|available|sent|distribut|original|archiv|bill|interpret|perform|lock"
    r"|.{0,2}$",
    re.IGNORECASE,
)


class Statuses:
    def __init__(self, table: Table) -> None:
        self._table = table
        read = table.columns.get("status", [])
        self._others = [
            at for at, name in enumerate(table.header) if at not in read and could_be(name, "status")
        ]
        self._is_of_reports = not table.is_guessed("status") or says_report_status(table.header[read[0]])
        """An exam's or a patient's status has letters and words of its own."""
        self._is_seen = table.key in table.options.mappings
        self._has_no_say = not (
            self._others or table.columns.keys() & {"status", "category", "deleted", "current"}
        )
        self._codes: set[str] = set()
        self.doubts: dict[str, str] = {}
        """The first doubt that each column raised, by its header."""

    def apply(self, entry: Entry, cells: list[str]) -> Problem | None:
        """Gives the entry its status. Returns what became of it, if it is not to be read."""
        if self._has_no_say:
            return None
        columns = self._table.columns
        status = cell(cells, columns, "status")
        entry.status = status if len(status) > 1 or self._is_of_reports else ""
        if _NO_REPORT.search(entry.category):
            return entry.unused("not a radiology report", "set aside")
        if role := self._struck_by(cells):
            if self._key(cells) in self._standing:
                return entry.unused("it is marked as deleted or old, and another row stands", "superseded")
            if role == "deleted":
                entry.status = "cancelled"
            else:
                self._doubt(columns[role][0], entry, "marks a report as old, and no row replaces it")
        if named_status(entry.status) == "final" and not self._is_seen:
            self._check(entry, cells)
        return None

    def _check(self, entry: Entry, cells: list[str]) -> None:
        status = entry.status
        if status.isdecimal():
            self._codes.add(status)
        if self._is_of_reports and not (
            _ALSO_FINAL.match(status) or REPORT_STATUS.match(status) or is_placeholder(status)
        ):
            self._doubt(
                self._table.columns["status"][0], entry, "has a status that is unknown, and taken as final"
            )
        elif NOT_DONE.match(status) and entry.text.strip() and not was_not_done(entry.text, True):
            self._doubt(
                self._table.columns["status"][0], entry, "says that an exam with findings was not done"
            )
        elif self._is_of_reports and status.isdecimal() and len(self._codes) > 1:
            self._doubt(
                self._table.columns["status"][0], entry, "has several codes, and all are taken as final"
            )
        for at in self._others if entry.text.strip() and not NOT_DONE.match(status) else ():
            if len(cells[at]) > 1 and named_status(cells[at]) == "cancelled":
                self._doubt(
                    at, entry, "cancels a report that was read; to heed it, give it the role of status"
                )

    def _doubt(self, at: int, entry: Entry, what: str) -> None:
        name = self._table.names[at]
        self.doubts.setdefault(name, f'on line {entry.line}, the column "{name}" {what}')

    def _struck_by(self, cells: list[str]) -> str:
        """The role of the flag that takes the row out. A date of deletion counts as a yes."""
        columns = self._table.columns
        if "deleted" in columns:
            deleted = cell(cells, columns, "deleted")
            if (
                deleted == "-1"
                or deleted.lower() == "x"
                or not (is_placeholder(deleted) or _NO.fullmatch(deleted))
            ):
                return "deleted"
        return "current" if "current" in columns and _NO.fullmatch(cell(cells, columns, "current")) else ""

    def _key(self, cells: list[str]) -> tuple[str, str]:
        patient, report, date = (cell(cells, self._table.columns, r) for r in ("patient", "id", "date"))
        return patient, usable_id(report) or date

    @cached_property
    def _standing(self) -> set[tuple[str, str]]:
        return {self._key(cells) for cells in self._table.rows() if not self._struck_by(cells)}
