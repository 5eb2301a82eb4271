"""Who needs a call, and why."""

import datetime
from typing import Literal

from radline.domain.answers import Citation
from radline.domain.reports import Frozen

Status = Literal["outcome unknown", "overdue", "growing", "needs a decision", "due", "open"]
Section = Literal["act", "screening", "metastatic"]


class WorkItem(Frozen):
    """One reason to look at a patient."""

    kind: Literal["followup", "workup", "screening", "nodule", "report"]
    """A workup is a biopsy, a PET or a referral."""
    status: Status
    due: datetime.date | None = None
    report_id: str
    reason: str
    citation: Citation | None = None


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
