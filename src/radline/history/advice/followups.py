"""One piece of advice, and when it falls due."""

import datetime
from dataclasses import dataclass, field
from typing import Literal

from radline.domain.answers import Citation
from radline.domain.corrections import Action
from radline.domain.dates import day, minute
from radline.domain.findings import Recommendation
from radline.domain.timelines import Exam, Pathology
from radline.domain.worklists import GRACE_DAYS, Status
from radline.history.advice.labels import advice_label
from radline.history.chart import wording
from radline.history.grid import Row

WAITS_FOR_A_REPORT = {"dated": 31, "undated": 91}
"""Days from an appointment, or from the recording of one that has no date, until its item comes back."""
_SHORT_DAYS = 28
_URGENT_DAYS, _ROUTINE_DAYS = 7, 30
_RANKS = {"X-ray": 0, "imaging": 0, "PET/CT": 2}
"""How much a test asks for. Any other imaging is 1, and a biopsy or a referral 3."""


def first_overdue_day(due: datetime.date, grace_days: int = GRACE_DAYS) -> datetime.date:
    return due + datetime.timedelta(grace_days + 1)


def timeliness(due: datetime.date, grace_days: int, today: datetime.date) -> Status:
    return "open" if today < due else "overdue" if today >= first_overdue_day(due, grace_days) else "due"


def lapses(action: Action) -> datetime.date:
    """The day on which the item comes back by itself, so that a missed appointment is not lost."""
    if action.kind == "scheduled":
        wait = WAITS_FOR_A_REPORT["dated" if action.date else "undated"]
        return (action.date or action.signed.at.date()) + datetime.timedelta(wait)
    return action.date if action.kind == "snoozed" and action.date else datetime.date.max


@dataclass(eq=False)
class FollowUp:
    advice: Recommendation
    exam: Exam
    outcome: str | None = None
    """done, done late or superseded; None while it is pending."""
    closed_on: datetime.date | None = None
    evidence: Citation | None = None
    rows: tuple[Row, ...] = ()
    """The lesions that it is for, the one of most concern first. Empty when the report does not tell."""
    guideline: str | None = None
    """The guideline or category that the radiologist left its test or interval to, such as Lung-RADS 3."""
    others: list["FollowUp"] = field(default_factory=list)
    """The alternatives that its sentence offers, any one of which will do."""
    through: Recommendation | None = None
    """Of a biopsy, the referral or the scope by which it is to be had. The two are one act."""
    after: "FollowUp | None" = None
    """The step of its plan that comes before it."""
    counted_from: datetime.date | None = None
    """For "18 months from the first scan"; otherwise the interval runs from the advice."""
    urges: "FollowUp | None" = None
    """The pending advice that this one repeats with urgency. Its clock runs on."""
    held_by: Exam | None = None
    """The first report that would close it, were that report not in doubt."""
    action: Action | None = None
    """What a person recorded about it, unless a report has come since."""

    @property
    def basis(self) -> Literal["report", "guideline"]:
        return "guideline" if self.guideline else "report"

    @property
    def is_of_pathology(self) -> bool:
        return isinstance(self.exam, Pathology)

    @property
    def step(self) -> int:
        return self.after.step + 1 if self.after else 1

    @property
    def days(self) -> int:
        stated = self.advice.days
        return stated if stated is not None else _URGENT_DAYS if self.advice.urgent else _ROUTINE_DAYS

    @property
    def due(self) -> datetime.date:
        own = (self.counted_from or self.exam.date) + datetime.timedelta(self.days)
        if self.advice.hours is not None:
            own = self.due_at.date() if self.due_at else self.exam.date
        return min(own, self.urges.due) if self.urges else own

    @property
    def due_at(self) -> datetime.datetime | None:
        """For an interval in hours, from an exam whose time is known."""
        if not (self.advice.hours and self.exam.time):
            return None
        start = datetime.datetime.combine(self.exam.date, datetime.time.fromisoformat(self.exam.time))
        return start + datetime.timedelta(hours=self.advice.hours)

    @property
    def due_words(self) -> str:
        return minute(self.due_at) if self.due_at and not self.urges else day(self.due)

    @property
    def grace_days(self) -> int:
        """A month's grace would triple the wait for an exam that is wanted within two weeks."""
        is_pressing = self.advice.urgent or self.days < _SHORT_DAYS
        return min(GRACE_DAYS, self.days // 2) if is_pressing else GRACE_DAYS

    @property
    def late_from(self) -> datetime.date:
        return first_overdue_day(self.due, self.grace_days)

    @property
    def is_firm(self) -> bool:
        return not (self.advice.condition or self.advice.optional)

    @property
    def is_corrected(self) -> bool:
        """A person added or changed it, so it is not the radiologist's word."""
        return any(one.advice.corrected_by for one in (self, *self.others))

    @property
    def is_screening(self) -> bool:
        """The routine yearly exam, as against the follow-up of a finding."""
        is_yearly = 330 <= self.days <= 400 and self.advice.organ in ("lung", "breast")
        return is_yearly and bool(wording("screening").search(f"{self.advice.text} {self.exam.exam}"))

    @property
    def rank(self) -> int:
        return _RANKS.get(self.advice.test, 1) if self.advice.kind == "imaging" else 3

    @property
    def label(self) -> str:
        terms = self.advice.condition or ("optional" if self.advice.optional else "")
        return self.tests + (f" ({terms})" if terms else "")

    @property
    def act(self) -> str:
        """Such as "biopsy", and "referral for biopsy"."""
        if (way := self.through) is None:
            return self.advice.test
        return f"{way.test} {'for' if way.test == 'referral' else 'with'} {self.advice.test}"

    @property
    def tests(self) -> str:
        """Such as "CT or MRI in 3 months", and "CT in 3 months, PET/CT or biopsy"."""
        names = []
        for one in (self, *self.others):
            advice = one.advice
            at_once = [test for test in advice.alternatives if test == "PET/CT"]
            alike = " or ".join(test for test in (one.act, *advice.alternatives) if test not in at_once)
            names += [advice_label(advice.model_copy(update={"test": alike or advice.test})), *at_once]
        *first, last = dict.fromkeys(names)
        return f"{', '.join(first)} or {last}" if first else last

    @property
    def origin(self) -> str:
        """What goes before the date of its report."""
        if self.guideline:
            return f"implied by {self.guideline} on"
        by = " by pathology" if self.is_of_pathology else ""
        return f"advised{by} as a later step on" if self.after else f"advised{by} on"

    @property
    def deadline(self) -> str:
        if self.urges:
            return f"due {day(self.due)} (first advised on {day(self.urges.exam.date)})"
        return f"due {self.due_words}{' (assumed)' if self.advice.days is None else ''}"

    def state(self, today: datetime.date) -> str:
        if self.action and today < lapses(self.action):
            return self.action.kind
        return self.outcome or (timeliness(self.due, self.grace_days, today) if self.is_firm else "open")

    def close(self, outcome: str, date: datetime.date, evidence: Citation | None) -> None:
        # A later report's mention of a biopsy says that it was done by then, not when.
        is_dated = self.advice.kind == "imaging" or evidence is None
        is_late = outcome == "done" and is_dated and date >= self.late_from
        self.outcome, self.closed_on, self.evidence = "done late" if is_late else outcome, date, evidence
