"""Who needs a call, and why."""

import datetime
from typing import Literal, NamedTuple

from radline.domain.answers import Citation
from radline.domain.corrections import Action, ActionKind, Correction, Signature
from radline.domain.reports import Frozen

Status = Literal[
    "outcome unknown", "overdue", "growing", "needs a decision", "due", "not understood", "open", ActionKind
]
Section = Literal["act", "screening", "metastatic", "handled"]


class WorkItem(Frozen):
    """One reason to look at a patient."""

    id: str = ""
    kind: Literal["followup", "workup", "screening", "nodule", "lesion", "report", "unplaced"]
    """A workup is a biopsy, a PET or a referral. A nodule is in the lung, and a lesion elsewhere."""
    organ: str | None = "lung"
    """None for a report that could not be read, and for unplaced words of no one known organ."""
    status: Status
    due: datetime.date | None = None
    report_id: str
    reason: str
    test: str | None = None
    """What was advised."""
    basis: Literal["report", "guideline"] = "report"
    """Whether its plan and due date are the radiologist's, or a guideline's arithmetic."""
    finding_id: str | None = None
    """The row that it is about, when that is known. Of several, the one of most concern."""
    lesion: str | None = None
    size_mm: float | None = None
    """That row's name, and its latest size."""
    risk: int = 0
    """0 is routine, 1 raised and 2 high, by what the reports and guidelines say of the lesion."""
    citation: Citation | None = None
    action: Action | None = None
    """The latest action on this item. Until the item is reopened, its kind is also the status."""
    reopened: str | None = None
    """Why that action no longer holds."""


class Handling(Frozen):
    """An action, with the item and the evidence as they stood."""

    item: WorkItem
    action: Action | None
    """None reopens the item."""
    signed: Signature
    evidence: str
    """A hash of the patient's reports."""


class Acts(Frozen):
    """What people have done to one patient, oldest first."""

    corrections: tuple[Correction, ...] = ()
    handlings: tuple[Handling, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.corrections or self.handlings)


class Agenda(Frozen):
    """What the store keeps of a patient for the worklist. It holds for any day after their last report."""

    patient_id: str
    last_date: datetime.date
    items: tuple[WorkItem, ...] = ()
    is_metastatic: bool = False
    suspicion: int = 0
    size_mm: float = 0


class WorkEntry(Frozen):
    patient_id: str
    section: Section
    items: tuple[WorkItem, ...]
    """The most pressing first."""


class Worklist(Frozen):
    as_of: datetime.date
    newest_report: datetime.date | None
    """A stale export makes everyone look overdue."""
    patients: tuple[WorkEntry, ...]
    left_out: int = 0
    """Patients whose items have all been handled."""
    notices: tuple[str, ...] = ()
    """Why the list may be partial or wrong."""


class Standing(NamedTuple):
    """A patient's line in the lists, until advice falls due or a snooze ends."""

    since: datetime.date
    until: datetime.date
    """The first day on which it no longer holds."""
    section: Section | None
    rank: str
    """Sorts the most pressing first."""
    last_date: datetime.date
    doubts: int
    words: str
    """What a search looks in, in folded case."""
