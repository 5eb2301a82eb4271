"""What every reader yields, and the checks that turn its raw fields into a document."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from radline.domain.hashing import digest
from radline.domain.limits import MAX_REPORT_CHARACTERS
from radline.domain.reports import Document, Note, Problem, Status
from radline.nlp.layout.exams import triage
from radline.readers.dates import DateOrder

_STATUSES: tuple[tuple[Status, re.Pattern[str]], ...] = (
    ("cancelled", re.compile(r"cancel|entered.in.error|withdrawn|delet|void|retract|[xdw]$")),
    ("addendum", re.compile(r"adden|append|ar?$")),
    ("corrected", re.compile(r"correct|amend|edited|revised|c$")),
    ("preliminary", re.compile(r"prelim|partial|wet|draft|provisional|unverified|registered|[pri]$")),
)
_OPENS_AS_ADDENDUM = re.compile(r"[\W_]{0,20}addendum\b", re.IGNORECASE)
_CONTROLS = re.compile(r"\x00|\x1b\[[\d;]{0,20}m")
"""Padding and colour codes. Spaces of the same length keep the offsets true to the source."""
_SURROGATE = re.compile("[\ud800-\udfff]")


Item = Document | Problem | Note


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    dates: DateOrder | None = None
    loose: Path | None = None
    """A folder of uploads, whose name is no patient's id."""
    patient: str = ""
    """Whose the text files in that folder are."""


@dataclass
class Entry:
    """A report's fields as its source gave them."""

    source: str
    line: int | None = None
    patient: str = ""
    id: str = ""
    moment: datetime | None = None
    exam: str = ""
    category: str = ""
    text: str = ""
    status: str = ""
    issued: datetime | None = None
    why_no_text: str = "no text"

    def admit(self) -> Document | Problem:
        status = next(
            (name for name, pattern in _STATUSES if pattern.match(self.status.strip().lower())), "final"
        )
        if status != "cancelled" and _OPENS_AS_ADDENDUM.match(self.text):
            status = "addendum"
        if len(self.text) > MAX_REPORT_CHARACTERS:
            return self._problem(f"the report is longer than {MAX_REPORT_CHARACTERS:,} characters")
        # An addendum or a cancellation says little by itself, so it follows its report in.
        kind, why_not = triage(
            self.exam, self.category, "lung" if status in ("addendum", "cancelled") else self.text
        )
        if kind is None and (self.text.strip() or triage(self.exam, self.category, "lung")[0] is None):
            return Problem(source=self.source, line=self.line, reason=why_not, kind="set aside")
        if not self.patient.strip():
            return self._problem("no patient")
        if not self.text.strip() and status != "cancelled":
            return self._problem(self.why_no_text)
        if self.moment is None:
            return self._problem("the date is missing or cannot be read")
        if _SURROGATE.search(f"{self.patient}{self.id}{self.exam}{self.text}"):
            return self._problem("it holds a broken character")
        return Document(
            patient_id=self.patient.strip(),
            report_id=self.id.strip() or f"{self.moment.date()}-{digest(*self.text.split(), length=6)}",
            date=self.moment.date(),
            time=self.moment.time().isoformat("seconds"),
            exam=" ".join(_CONTROLS.sub(" ", self.exam).split()),
            text=_CONTROLS.sub(lambda found: " " * len(found[0]), self.text),
            status=status,
            issued=self.issued.isoformat() if self.issued else "",
            kind=kind or "imaging",
        )

    def _problem(self, reason: str) -> Problem:
        return Problem(source=self.source, line=self.line, reason=reason)
