"""Who needs a call, and why."""

import datetime
from typing import Literal, NamedTuple

from pydantic import ConfigDict, Field

from radline.domain.answers import Citation
from radline.domain.corrections import Action, ActionKind, Correction, Signature
from radline.domain.limits import MAX_DAYS_AHEAD
from radline.domain.reports import Frozen

GRACE_DAYS = 30

Status = Literal[
    "outcome unknown", "overdue", "growing", "needs a decision", "due", "not understood", "open", ActionKind
]
Section = Literal["act", "screening", "metastatic", "handled", "upcoming"]
"""`upcoming` has those whose advice is not yet due. It is listed only when it is asked for."""
Party = Literal["patient", "clinician"]
CallOutcome = Literal["reached", "no answer", "left a message", "wrong number", "new number"]
"""`new number` is no call: it only records a number."""
LogKind = Literal["action", "contact"]
Reach = Literal["untried", "tried", "reached"]
"""How far contact has got since a patient's newest item arrived. A letter is a try."""


class WorkItem(Frozen):
    """One reason to look at a patient."""

    id: str = ""
    kind: Literal["followup", "workup", "screening", "nodule", "lesion", "report", "unplaced"]
    """A workup is a biopsy, a PET or a referral. A nodule is in the lung, and a lesion elsewhere."""
    organ: str | None = "lung"
    """None for a report that could not be read, and for unplaced words of no one known organ."""
    status: Status
    due: datetime.date | None = None
    grace_days: int = GRACE_DAYS
    """How long after that it is still in time."""
    report_id: str
    reason: str
    test: str | None = None
    """What was advised."""
    basis: Literal["report", "guideline"] = "report"
    """Whether its plan and due date are the radiologist's, or a guideline's arithmetic."""
    step: int = 1
    """2 for the later exam of a plan such as "CT at 6 months, then at 18 to 24"."""
    finding_id: str | None = None
    """The row that it is about, when that is known. Of several, the one of most concern."""
    lesion: str | None = None
    size_mm: float | None = None
    """`lesion` is the name of the item's row, and this is its latest size."""
    risk: int = 0
    """0 is routine, 1 raised and 2 high, by what the reports and guidelines say of the lesion."""
    risk_reason: str = ""
    """Such as "spiculated" or "a biopsy is advised"."""
    citation: Citation | None = None
    action: Action | None = None
    """The latest action on this item. Until the item is reopened, its kind is also the status."""
    action_number: int | None = None
    """Its number in the patient's log."""
    reopened: str | None = None
    """Why that action no longer holds."""
    doubted_report: datetime.date | None = None
    """The date of a report in doubt, which may close this item once a person accepts it."""
    arrived: datetime.date | None = None
    """The day of the import that brought it, changed its status or reopened it."""
    listed_on: datetime.date | None = None
    """In a list: the day on which it came on, by an import, by falling due or as an action lapsed."""
    is_awaited: bool = False
    """In a list: a work-up whose outcome is unknown, and whose due date is still to come."""
    clinician: str = ""
    """In a list: who ordered the exam that it cites."""

    @property
    def is_handled(self) -> bool:
        return bool(self.action and not self.reopened)


class Handling(Frozen):
    """An action, with the item and the evidence as they stood."""

    item: WorkItem
    action: Action | None
    """None takes back the item's action, and so reopens it."""
    signed: Signature
    seen: tuple[str, ...] = ()
    """Marks of the patient's reports, and of their words about the item."""
    evidence: str = ""
    """What release 0.1 kept in their place: one hash of all the reports."""
    undone: Signature | None = None

    @property
    def is_of_0_1(self) -> bool:
        return bool(self.evidence)

    @property
    def is_death(self) -> bool:
        """Whether it records a death, or reopens an item that a death had closed."""
        action = self.action or self.item.action
        return action is not None and action.kind == "deceased"


class Contact(Frozen):
    """An attempt to reach a patient or their clinician. It closes no item."""

    whom: Party
    outcome: Literal[CallOutcome, "letter"]
    about: str = ""
    """The reasons of the items in a letter."""
    note: str = ""
    phone: str = ""
    """The patient's number as it stood, when it was they who were called."""
    new_phone: str = ""
    imported_phone: str = ""
    """The input's number at the time. Once the input brings another, that replaces `new_phone`."""
    signed: Signature
    undone: Signature | None = None


class LogLine(Frozen):
    """An action or a contact, as a patient's log lists it."""

    kind: LogKind
    number: int
    """Among those of its kind. An undo names it."""
    what: Literal[ActionKind, "reopened", CallOutcome, "letter"]
    whom: Party | None = None
    about: str = ""
    date: datetime.date | None = None
    note: str = ""
    phone: str = ""
    """The number that was called."""
    new_phone: str = ""
    signed: Signature
    undone: Signature | None = None

    @property
    def is_a_try(self) -> bool:
        """Whether it is a call or a letter, and was not undone."""
        return self.kind == "contact" and self.what != "new number" and not self.undone


class Acts(Frozen):
    """What people have done to one patient, oldest first, and what their worklist has shown."""

    corrections: tuple[Correction, ...] = ()
    handlings: tuple[Handling, ...] = ()
    contacts: tuple[Contact, ...] = ()
    listed: tuple[WorkItem, ...] = ()
    """The items as they were last stored."""
    imported_on: datetime.date | None = None
    """The day on which new items arrive. None when it is a person who changes them."""

    @property
    def done(self) -> tuple[Correction | Handling | Contact, ...]:
        return (*self.corrections, *self.handlings, *self.contacts)

    def __bool__(self) -> bool:
        return bool(self.done)

    def until(self, day: datetime.date) -> "Acts":
        """Without the actions and contacts of later days, or their undoing."""
        return self.model_copy(
            update={
                name: tuple(
                    one.model_copy(update={"undone": None})
                    if one.undone and one.undone.at.date() > day
                    else one
                    for one in getattr(self, name)
                    if one.signed.at.date() <= day
                )
                for name in ("handlings", "contacts")
            }
        )


class Callee(Frozen):
    """Whom to call, and what has been done so far."""

    name: str = ""
    birth_date: str = ""
    phone: str = ""
    """The input's, or one that a person has recorded since."""
    is_wrong_number: bool = False
    other_names: tuple[str, ...] = ()
    other_ids: tuple[str, ...] = ()
    """A search finds them by these too."""
    log: tuple[LogLine, ...] = ()
    """Oldest first."""


class Agenda(Callee):
    """What the store keeps of a patient for the worklist. It holds for any day after their last report."""

    patient_id: str
    last_date: datetime.date
    items: tuple[WorkItem, ...] = ()
    is_metastatic: bool = False
    suspicion: int = 0
    size_mm: float = 0
    clinicians: dict[str, str] = Field(default_factory=dict)
    """By report id."""


class WorkEntry(Callee):
    patient_id: str
    section: Section
    items: tuple[WorkItem, ...]
    """The most pressing first."""
    clinician: str = ""
    """Of the first item that has one."""
    contact: Reach = "untried"


class WorkFilter(Frozen):
    """Narrows a worklist to some patients. The status, organ and risk must be of one and the same item."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    search: str = Field(
        "", max_length=200, description="Words of an id, name, birth date, phone, clinician, lesion or reason"
    )
    status: Status | None = None
    organ: str | None = Field(None, max_length=80, description="Such as lung, node or liver")
    risk: int = Field(0, ge=0, le=2, description="At least: 1 is raised, and 2 high")
    contact: Reach | None = None
    new_since: datetime.date | None = Field(None, description="An item came on the list that day or later")
    due_within: int | None = Field(
        None,
        ge=1,
        le=MAX_DAYS_AHEAD,
        description="An item falls due in so many days, be the patient listed or not",
    )


class Worklist(Frozen):
    as_of: datetime.date
    newest_report: datetime.date | None
    """A stale export makes everyone look overdue."""
    patients: tuple[WorkEntry, ...]
    left_out: int = 0
    """Patients whose items have all been handled."""
    notices: tuple[str, ...] = ()
    """Why the list may be partial or wrong."""


class Letter(Frozen):
    patient_id: str
    to: Party
    text: str
    item_ids: tuple[str, ...]
    """The worklist items that it speaks of."""
    notices: tuple[str, ...] = ()
    """Why it may be wrong, such as a doubt on who the patient is."""


class WorkMarks(NamedTuple):
    """What a `WorkFilter` asks of a patient's entry."""

    listed_on: str = ""
    next_due: str = str(datetime.date.max)
    terms: str = ""
    text: str = ""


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
    """What a search of the patients looks in, in folded case."""
    marks: WorkMarks
