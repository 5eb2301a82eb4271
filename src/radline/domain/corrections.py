"""What people do to a timeline and to the worklist. Each act says who, and when."""

import datetime
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from radline.domain.findings import Change, Finding, Place, Recommendation
from radline.domain.reports import Frozen

Words = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=120, pattern=r"^[^\x00-\x1f]*$")
]
Size = Annotated[float, Field(gt=0, le=500, strict=True)]
CorrectionKind = Literal[
    "move",
    "split",
    "merge",
    "rename",
    "resize",
    "dismiss",
    "add",
    "confirm",
    "target",
    "non-target",
    "baseline",
    "trend",
    "type",
    "certainty",
    "place",
    "resected",
    "not-resected",
    "add-advice",
    "change-advice",
    "dismiss-advice",
    "confirm-advice",
]
ActionKind = Literal["scheduled", "snoozed", "done elsewhere", "declined", "deceased"]


class Signature(Frozen):
    by: str
    at: datetime.datetime


class Anchor(Frozen):
    """A finding as the person saw it. It is found again by its span, whatever row or method it now has."""

    finding: Finding
    version: str
    """A hash of its report's text."""
    twin: int = 0
    """Which one, where a sentence on several lesions stands in several rows."""
    row_id: str | None = None
    """Of its row, which tells twins apart for as long as that id lasts."""
    advice: Recommendation | None = None
    """What was read in these words, when the correction is of advice. `finding` then only holds the words."""


class Correction(Frozen):
    kind: CorrectionKind
    description: str
    signed: Signature
    undone: Signature | None = None
    redone: Signature | None = None
    """Who made it again, as a later correction."""
    request_id: str | None = None
    undo_id: str | None = None
    """Shared by those that were undone together."""
    rechecked: Signature | None = None
    """Who found that it still held after its report changed."""
    former_cell: tuple[Anchor, ...] = ()
    """As it was anchored until then, so that this can be taken back."""
    cell: tuple[Anchor, ...] = ()
    """The findings that it is about; for a rename, a merge or a choice of target, the whole row."""
    row: tuple[Anchor, ...] = ()
    """The row that they go to or stay in. Empty for a new row."""
    name: str | None = None
    size_mm: float | None = None
    change: Change | None = None
    uncertain: bool = False
    organ: str | None = None
    place: Place | None = None
    date: datetime.date | None = None
    """The day by which the finding was resected."""
    advice: Recommendation | None = None
    """The advice after this correction."""
    is_extra: bool = False
    """An added finding whose words already stood for another, as a second nodule in one sentence does."""
    is_unplaced: bool = False
    """A dismissal of words that were not understood. It hides no finding that is later read in them."""
    known_until: datetime.date
    """The date of the patient's last report at the time."""


class Logged(Frozen):
    """A correction, as its timeline lists it."""

    number: int
    kind: CorrectionKind
    description: str
    signed: Signature
    undone: Signature | None = None
    redone: Signature | None = None
    rechecked: Signature | None = None
    is_applied: bool = True
    """False when it no longer fits the reports."""
    dependents: tuple[int, ...] = ()
    """The later corrections that rest on it, and would be undone with it."""
    row_ids: tuple[str, ...] = ()
    """The rows that it changed, as they are now. None is left of a row that was dismissed whole."""
    organ: str | None = None
    """Of the finding or the advice that it is about."""
    name: str | None = None
    """The row name that this correction set."""
    flag: str | None = None
    """Why a person should look at it again."""


class Edit(Frozen):
    """A correction as it is asked for, in terms of the timeline that the person is looking at."""

    kind: CorrectionKind
    row_id: str | None = Field(None, description="The row to change. Not for add, advice or unplaced words.")
    report_id: str | None = Field(
        None,
        description="The cell's column, or the report that words are in. Without it, a type is the row's.",
    )
    to_row_id: str | None = Field(None, description="For merge, move and add. Without it, a new row.")
    name: Words | None = Field(None, description="For rename; for add and type, what the finding is.")
    size_mm: Size | None = Field(None, description="For resize and add.")
    start: int | None = Field(None, ge=0, description="To add, or to dismiss unplaced words: their offsets.")
    end: int | None = None
    change: Change | None = Field(None, description="For trend and add. A trend without it is removed.")
    certainty: Literal["definite", "possible"] | None = Field(None, description="For certainty.")
    organ: Words | None = Field(None, description="For place and advice.")
    place: Words | None = Field(None, description="For place: such as left, left lower lobe or segment VII.")
    date: datetime.date | None = Field(None, description="For resected: the day by which it was.")
    advice: Recommendation | None = Field(
        None, description="The one to correct, as `followups`, `referrals` or the patient's `implied` has it."
    )
    test: Words | None = Field(None, description="For advice: such as CT, MRI, biopsy or referral.")
    interval: Words | None = Field(
        None, description="For advice: such as 3 months, 6 to 8 weeks, a date, or none."
    )
    strength: Literal["urgent", "firm", "optional"] | None = Field(None, description="For advice.")


class Action(Frozen):
    """What was done about a worklist item."""

    kind: ActionKind
    date: datetime.date | None = None
    """Of the appointment, the snooze's end, or the day on which it happened."""
    note: str = ""
    signed: Signature


def date_word(kind: str) -> str:
    """What joins an action to its date."""
    return {"scheduled": "for", "snoozed": "until"}.get(kind, "on")
