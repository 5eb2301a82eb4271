"""The record of what was imported, and of what people then did with reports and patients."""

import datetime
from typing import Literal

from radline.domain.corrections import Signature
from radline.domain.dates import day
from radline.domain.documents import INCOMPLETE, Note, Status
from radline.domain.reports import Frozen

Fate = Literal[
    "report",
    "addendum",
    "pathology",
    "repeated",
    "superseded",
    "withdrawn",
    "removed",
    "set aside",
    "skipped",
]
"""What a document comes to, given the patient's others. One that is `skipped` waits for a person."""
Outcome = Literal[Fate, "joined", "merger"]
"""What became of an item of input. A row that is `joined` is part of another row's report."""
REPORTS = ("report", "addendum", "pathology", "repeated")
"""The outcomes that a `Tally` counts."""
WHY_FALLEN = {
    "superseded": "another version of this exam stands",
    "withdrawn": "its source cancelled or withdrew it",
    "removed": "a person had removed this report",
    "set aside": "a cancellation that matches no report",
}
Remark = Literal["doubt", "failed", "replaced"]
"""A line of the ledger that stands for no item of input, and so is not counted."""
ImportState = Literal["unfinished", "done", "failed", "resumed", "undone"]
"""`unfinished` is running or was stopped. `resumed` was stopped, and a later import took its place."""


class LedgerLine(Frozen):
    source: str
    line: int | None
    outcome: Literal[Outcome, Remark]
    reason: str
    patient_id: str | None
    report_id: str | None


class LedgerFile(Frozen):
    source: str
    notes: tuple[Note, ...]
    is_replaced: bool
    """A later import read the same bytes, and its reading stands."""


class Tally(Frozen):
    """What an import adds to the store. Addenda and pathology count as reports."""

    new_reports: int = 0
    repeats: int = 0
    """The same text of the same exam is in another import, or earlier in this one."""
    patients: int = 0
    new_patients: int = 0


class LedgerEntry(Frozen):
    """One import."""

    import_id: str
    signed: Signature
    state: ImportState
    undone: Signature | None
    files: int
    sources: tuple[str, ...]
    """The names of the first few files."""
    items: int
    outcomes: dict[Outcome, int]
    """As they were at the time. They add up to `items`."""
    tally: Tally


class Undone(Frozen):
    """What taking an import back does."""

    import_id: str
    removed: int
    """Reports that no other import holds."""
    kept: int
    """Reports that stay, because another import holds them too."""
    patients: int
    """Those who leave the store."""


class Version(Frozen):
    """A text that does not stand, and why."""

    report_id: str
    date: datetime.date | None
    exam: str
    status: Status
    fate: Fate
    text: str


class Doubt(Frozen):
    """Two patients who may be one. They stay apart until a person merges them or says that they differ."""

    patient_id: str
    other_id: str
    reason: str

    @property
    def notice(self) -> str:
        return f"Patients {self.patient_id} and {self.other_id} are kept apart: {self.reason}."


class Misfit(Frozen):
    """A report in doubt: it may be another patient's, a withdrawn one, a second copy, or incomplete.

    Its findings count, lest a lesion be hidden. It closes no advice until a person accepts it.
    """

    patient_id: str
    report_id: str
    date: datetime.date
    reason: str

    @property
    def is_incomplete(self) -> bool:
        return self.reason.startswith(INCOMPLETE)

    @property
    def notice(self) -> str:
        return f"The report of {day(self.date)} is in doubt, and completes no follow-up: {self.reason}."


class Filing(Frozen):
    """A decision on whose reports these are."""

    kind: Literal["merge", "distinct", "move", "remove", "restore", "accept"]
    patient_id: str
    other_id: str = ""
    """Whom the patient was merged into or told apart from, or the report was moved to."""
    report_id: str = ""
    signed: Signature
    undone: Signature | None = None
