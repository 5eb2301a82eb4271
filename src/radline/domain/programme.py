"""What a follow-up programme counts, and the figures that it comes to."""

import datetime
from typing import Literal, get_args

from pydantic import ConfigDict, Field

from radline.domain.answers import Citation
from radline.domain.corrections import ActionKind
from radline.domain.findings import Recommendation
from radline.domain.reports import Frozen

Measure = Literal["follow_ups", "lung_rads", "agreement", "diagnoses", "unread"]
Basis = Literal["report", "assumed", "guideline"]
"""Whether a due date is the radiologist's, Radline's for advice with no interval, or a guideline's."""

LOST_AFTER_DAYS = 180
DONE = ("on_time", "late", "undated")
JUDGED = (*DONE, "in_hand", "overdue", "lost", "untraced", "replaced_late")
"""The follow-ups that were done, or whose time ran out. The share done on time is of these."""
WAITS = {"0-30": 30, "31-60": 60, "61-90": 90, "91-180": 180, "181-365": 365, "over_365": float("inf")}
"""The classes of days to diagnosis, each with its longest wait."""
CLASSES: dict[Measure, tuple[str, ...]] = {
    "follow_ups": (*JUDGED, "pending", "replaced", "declined", "deceased", "optional"),
    "lung_rads": ("0", "1", "2", "3", "4", "4A", "4B", "4X"),
    "agreement": ("agrees", "optional", "sooner", "not_needed", "later", "missing"),
    "diagnoses": tuple(WAITS),
    "unread": ("advice", "report"),
}
KINDS: dict[Measure, tuple[str, ...]] = {
    "follow_ups": get_args(Basis),
    "lung_rads": (),
    "agreement": ("fleischner", "bts", "lung-rads", "incidental"),
    "diagnoses": ("malignant", "benign", "other"),
    "unread": (),
}
"""The second way in which a measure's events are told apart."""


class Course(Frozen):
    """What became of one piece of advice."""

    advice: Recommendation
    others: tuple[Recommendation, ...] = ()
    """The alternatives that its sentence offers."""
    step: int = 1
    due: datetime.date
    outcome: str | None = None
    """done, done late or superseded, by the reports."""
    closed_on: datetime.date | None = None
    closed_by: str | None = None
    """The report that shows it done or superseded."""
    action: ActionKind | None = None
    action_date: datetime.date | None = None
    """What a person recorded that still holds, and the date that they gave."""


class Event(Frozen):
    """One thing that is counted, such as a follow-up or a diagnosis."""

    measure: Measure
    value: str
    """Its class."""
    kind: str = ""
    date: datetime.date
    report_id: str
    organ: str | None = "lung"
    words: str = ""
    """What was advised, what the guideline gives, or the diagnosis."""
    group_ids: tuple[str, ...] = ()
    lesion: str | None = None
    """The name of the first of those rows."""
    citation: Citation | None = None
    days: int | None = None
    """From a lesion's first mention to its diagnosis."""
    course: Course | None = None
    turns: tuple[datetime.date, datetime.date, datetime.date | None] | None = None
    """The days on which a pending follow-up becomes `in_hand`, `overdue` and `lost`. The later prevails.

    With no third day, it becomes `untraced` on the second.
    """


class Period(Frozen):
    model_config = ConfigDict(frozen=True, extra="forbid")

    since: datetime.date | None = Field(None, description="The first day that is counted")
    until: datetime.date | None = Field(None, description="The last day that is counted")
    organ: str | None = Field(None, max_length=80, description="Such as lung, node or liver")
    as_of: datetime.date | None = Field(None, description="The day to judge by, in place of today")


class Stretch(Frozen):
    """A month, a quarter, or one or more years, cut to the period."""

    label: str
    since: datetime.date
    until: datetime.date
    counts: dict[str, int]


class Figure(Frozen):
    total: int
    counts: dict[str, int]
    """By class, of which every one is listed."""
    kinds: dict[str, dict[str, int]]
    """The counts by class, for each kind of event."""
    trend: tuple[Stretch, ...]


class Share(Frozen):
    count: int
    of: int


def share(measure: Measure, counts: dict[str, int]) -> Share | None:
    """The follow-ups that were on time, or the reports that agree. No other measure has a right answer."""
    if measure == "follow_ups":
        return Share(count=counts["on_time"], of=sum(counts[state] for state in JUDGED))
    if measure == "agreement":
        return Share(count=counts["agrees"] + counts["optional"], of=sum(counts.values()))
    return None


class Programme(Frozen):
    period: Period
    as_of: datetime.date
    newest_report: datetime.date | None
    follow_ups: Figure
    lung_rads: Figure
    agreement: Figure
    diagnoses: Figure
    unread: Figure
    """What may hide advice from the other figures."""
    on_time: Share
    done: Share
    agrees: Share
    median_days: dict[str, float]
    """To diagnosis: of `all`, and of each kind that has any."""
    notices: tuple[str, ...]


class Counted(Frozen):
    patient_id: str
    name: str
    events: tuple[Event, ...]


class Cases(Frozen):
    """A page of the patients behind a figure."""

    patients: tuple[Counted, ...]
    total: int
    events: int
    """The events on all pages, which equal the figure that was chosen."""
    offset: int
    as_of: datetime.date
    notices: tuple[str, ...]
