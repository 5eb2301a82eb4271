"""What every reader yields, and the checks that turn its raw fields into a document."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

from radline.domain.documents import (
    UNDATED,
    DateOrder,
    Document,
    Identifier,
    Merger,
    Note,
    Opened,
    Person,
    Problem,
    Status,
)
from radline.domain.hashing import digest
from radline.domain.limits import MAX_REPORT_CHARACTERS
from radline.nlp.layout.exams import triage

_STATUSES: tuple[tuple[Status, re.Pattern[str]], ...] = (
    ("cancelled", re.compile(r"cancel|entered.in.error|withdrawn|delet|void|retract|[xdw]$")),
    ("superseded", re.compile(r"superseded")),
    ("addendum", re.compile(r"adden|append|ar?$")),
    ("corrected", re.compile(r"correct|amend|edited|revised|c$")),
    ("preliminary", re.compile(r"prelim|partial|wet|draft|provisional|unverified|registered|[pri]$")),
)
_OPENS_AS_ADDENDUM = re.compile(r"[\W_]{0,20}addendum\b", re.IGNORECASE)
_CONTROLS = re.compile(r"\x00|\x1b\[[\d;]{0,20}m")
"""Padding and colour codes. Spaces of the same length keep the offsets true to the source."""
_SEXES: dict[str, Literal["female", "male", "other"]] = {
    "f": "female",
    "female": "female",
    "m": "male",
    "male": "male",
    "o": "other",
    "other": "other",
}
_SURROGATE = re.compile("[\ud800-\udfff]")


Item = Opened | Document | Merger | Problem | Note


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    """The header of each role that we would not recognise."""
    dates: DateOrder | None = None
    loose: Path | None = None
    """A folder of uploads, whose name is no patient's id."""
    patient: str = ""
    """Whose the text files in that folder are."""
    carry: Sequence[str] = ()
    """Headers of other columns to keep with each exam."""
    mappings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By a `TableLayout.key`, the `columns` that a person confirmed. Nothing is added to them by guessing."""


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
    why_no_date: str = "the date is missing or cannot be read"
    issuer: str | None = None
    aliases: tuple[Identifier, ...] = ()
    name: str = ""
    birth_date: str = ""
    sex: str = ""
    phone: str = ""
    clinician: str = ""
    carried: dict[str, str] = field(default_factory=dict)
    amends: tuple[str, ...] = ()
    more_lines: tuple[int, ...] = ()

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
        if self.moment is None and not (status == "cancelled" and self.id.strip()):
            return self._problem(self.why_no_date)
        moment = self.moment or datetime.combine(UNDATED, datetime.min.time())
        if _SURROGATE.search(f"{self.patient}{self.id}{self.exam}{self.text}"):
            return self._problem("it holds a broken character")
        return Document(
            patient_id=self.patient.strip(),
            report_id=self.id.strip() or f"{moment.date()}-{digest(*self.text.split(), length=6)}",
            date=moment.date(),
            time=moment.time().isoformat("seconds"),
            exam=" ".join(_CONTROLS.sub(" ", self.exam).split()),
            text=_CONTROLS.sub(lambda found: " " * len(found[0]), self.text),
            status=status,
            issued=self.issued.isoformat() if self.issued else "",
            kind=kind or "imaging",
            issuer=self.issuer and self.issuer.strip(),
            aliases=self.aliases,
            person=Person(
                name=" ".join(self.name.split()),
                birth_date=self.birth_date.strip(),
                sex=_SEXES.get(self.sex.strip().lower(), ""),
                phone=self.phone.strip(),
            ),
            clinician=" ".join(self.clinician.split()),
            carried=self.carried,
            has_own_id=bool(self.id.strip()),
            amends=self.amends,
            lines=(self.line, *self.more_lines) if self.line else (),
        )

    def _problem(self, reason: str) -> Problem:
        return Problem(
            source=self.source,
            line=self.line,
            reason=reason,
            patient=self.patient.strip(),
            more_lines=self.more_lines,
        )
