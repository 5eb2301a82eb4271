"""Follows each recommendation to its end: done, superseded, or still pending."""

import datetime
import re
from dataclasses import dataclass

from radline.clinical.exams import covers_chest
from radline.clinical.history.chart import Chart
from radline.clinical.history.grid import advice_label
from radline.domain.answers import Citation
from radline.domain.findings import Recommendation
from radline.domain.timelines import Exam
from radline.domain.worklists import Status

_GRACE = datetime.timedelta(days=30)
_URGENT_DAYS, _ROUTINE_DAYS = 7, 30
_RANKS = {"X-ray": 0, "imaging": 0, "CT": 1, "low-dose CT": 1, "MRI": 1, "PET/CT": 2}
"""An exam serves for any test of its rank or below."""
_SAMPLED = (
    r"biops(?:y|ied)|\bbx\b|bronchoscopy|EBUS|thoracentesis|patholog|resect|ectomy|\bS[AB]{2}R\b|SBRT|proven"
    r"|chemo|cycles of|(?:immuno|radio|radiation )therapy"
)
_TRACES = {
    "biopsy": re.compile(_SAMPLED, re.IGNORECASE),
    "referral": re.compile(rf"{_SAMPLED}|clinic\b|\bMDT|tumou?r board", re.IGNORECASE),
}
_NOT_YET = re.compile(
    r"declin|refus|await|pending|planned|scheduled|never|defer|abort|abandon|cancel|attempt"
    r"|not (?:been |yet |be ){0,2}(?:done|perf|under|obtain)|pre.?(?:op|biopsy)",
    re.IGNORECASE,
)
_GAVE_UP = re.compile(
    r"abort|abandon|cancel|no (?:tissue|samples?) (?:was|were)|not (?:be )?performed", re.IGNORECASE
)
_FROM_THE_FIRST = re.compile(
    r"(?:from|after) (?:the )?(?:initial|baseline|first|index|original)", re.IGNORECASE
)
_DISCHARGE = re.compile(
    r"\bno (?:(?:further|additional|more|routine|dedicated)[^.;]{0,40})?"
    r"(?:follow|surveillance|imaging|CT|scan)"
    r"|(?:follow.?up|surveillance|CT|scan|imaging|recommendation)[^.;]{0,70}"
    r"(?:(?:no longer|not) (?:needed|required|necessary|indicated|warranted)|unnecessary|need not"
    r"|(?:be|is|been) (?:\w+ )?(?:cancell?ed|discontinued|stopped|withdrawn|omitted))"
    r"|\b(?:cancel|disregard|discharged? from)\b"
    r"|\b(?:needs|requires) no (?:further |more )?(?:follow|surveill|imaging)",
    re.IGNORECASE,
)
_CANCELS = re.compile(r"cancel|disregard|withdraw|no longer", re.IGNORECASE)
_SCREENING = re.compile(r"screen|annual|yearly|lung.?rads", re.IGNORECASE)
_OF_THE_LUNG = re.compile(r"lung|pulmonary|lobe|chest|\b[RL][UML]L\b", re.IGNORECASE)


def timeliness(due: datetime.date, today: datetime.date) -> Status:
    return "open" if today < due else "overdue" if today > due + _GRACE else "due"


@dataclass
class FollowUp:
    advice: Recommendation
    exam: Exam
    outcome: str | None = None
    """done, done late or superseded; None while it is pending."""
    closed_on: datetime.date | None = None
    evidence: Citation | None = None
    counted_from: datetime.date | None = None
    """For "18 months from the first scan"; otherwise the interval runs from the advice."""

    @property
    def days(self) -> int:
        stated = self.advice.days
        return stated if stated is not None else _URGENT_DAYS if self.advice.urgent else _ROUTINE_DAYS

    @property
    def due(self) -> datetime.date:
        return (self.counted_from or self.exam.date) + datetime.timedelta(self.days)

    @property
    def is_firm(self) -> bool:
        return not (self.advice.condition or self.advice.optional)

    @property
    def is_screening(self) -> bool:
        """The routine yearly exam, as against the follow-up of a finding."""
        return 330 <= self.days <= 400 and bool(_SCREENING.search(f"{self.advice.text} {self.exam.exam}"))

    @property
    def rank(self) -> int:
        return _RANKS[self.advice.test] if self.advice.kind == "imaging" else 3

    @property
    def label(self) -> str:
        terms = self.advice.condition or ("optional" if self.advice.optional else "")
        return advice_label(self.advice) + (f" ({terms})" if terms else "")

    @property
    def deadline(self) -> str:
        return f"due {self.due}{' (assumed)' if self.advice.days is None else ''}"

    def state(self, today: datetime.date) -> str:
        return self.outcome or (timeliness(self.due, today) if self.is_firm else "open")

    def close(self, outcome: str, day: datetime.date, evidence: Citation | None) -> None:
        is_late = outcome == "done" and timeliness(self.due, day) == "overdue"
        self.outcome, self.closed_on, self.evidence = "done late" if is_late else outcome, day, evidence


def follow_ups(chart: Chart) -> list[FollowUp]:
    """In the order given. Advice that only repeats what is pending is left out, so its clock runs on."""
    tracked: list[FollowUp] = []
    for exam in chart.exams:
        _close_by_pathology(chart, tracked, exam.date)
        given = _given(chart, exam)
        for new in given:
            if tracked and _FROM_THE_FIRST.search(new.advice.text):
                first = tracked[0].exam.date
                new.counted_from = first if first + datetime.timedelta(new.days) > exam.date else None
        for old in _pending(tracked):
            if evidence := _completion(chart, old, exam):
                _complete(old, tracked, exam.date, evidence)
        for old in _pending(tracked):
            repeats = [new for new in given if _repeats(new, old)]
            given = [new for new in given if new not in repeats]
            if not repeats and (evidence := _replacement(chart, old, exam, given)):
                old.close("superseded", exam.date, evidence)
        tracked += given
    _close_by_pathology(chart, tracked, datetime.date.max)
    return tracked


def _pending(tracked: list[FollowUp]) -> list[FollowUp]:
    return [item for item in tracked if not item.outcome]


def _given(chart: Chart, exam: Exam) -> list[FollowUp]:
    """Findings and impression often give the same advice, one of them more fully."""
    timeline = chart.timeline
    own = [
        FollowUp(a, exam) for a in (*timeline.followups, *timeline.referrals) if a.report_id == exam.report_id
    ]
    kept: list[FollowUp] = []
    for item in sorted(own, key=lambda item: (item.advice.days is None, not item.is_firm, -item.rank)):
        alike = (
            k
            for k in kept
            if k.advice.kind == item.advice.kind and (k.rank == item.rank or item.advice.test == "imaging")
        )
        if not any(
            item.advice.days == k.advice.days or (item.advice.days is None and not item.advice.urgent)
            for k in alike
        ):
            kept.append(item)
    return kept


def _serves(chart: Chart, exam: Exam, item: FollowUp) -> bool:
    """Whether the exam is of the right kind, whenever it was. Bare "imaging" means another of the same."""
    if not chart.took_place(exam):
        return False
    if item.advice.test == "MRI":
        return bool(re.search(r"\bMRI?\b", exam.exam, re.IGNORECASE)) and covers_chest(exam.exam)
    needed = item.rank if item.advice.test != "imaging" else int(chart.is_chest_ct(item.exam))
    return _RANKS.get(chart.modality(exam), -1) >= needed and covers_chest(chart.title(exam))


def _completion(chart: Chart, item: FollowUp, exam: Exam) -> Citation | None:
    advice = item.advice
    if advice.kind == "imaging":
        is_time = 2 * (exam.date - (item.counted_from or item.exam.date)).days >= (
            advice.earliest_days or advice.days or 0
        )
        return chart.cite(exam) if is_time and _serves(chart, exam, item) else None
    trace = _TRACES[advice.kind]
    if trace.search(exam.exam):
        return None if _GAVE_UP.search(chart.texts[exam.report_id]) else chart.cite(exam)
    # Words that the advising report already had, such as an old lobectomy, are no news.
    known = {
        m[0].lower()
        for c in chart.find(trace, [item.exam])
        if not _is_advice(chart, c)
        for m in trace.finditer(c.quote)
    }
    news = (c for c in chart.find(trace, [exam]) if {m[0].lower() for m in trace.finditer(c.quote)} - known)
    return next((c for c in news if not _is_advice(chart, c) and not _NOT_YET.search(c.quote)), None)


def _is_advice(chart: Chart, citation: Citation) -> bool:
    return any(
        a.report_id == citation.report_id
        and a.evidence[0].start < citation.end
        and citation.start < a.evidence[0].end
        for a in (*chart.timeline.followups, *chart.timeline.referrals)
    )


def _complete(item: FollowUp, tracked: list[FollowUp], day: datetime.date, evidence: Citation | None) -> None:
    """Of "CT, PET or biopsy", one will do."""
    item.close("done", day, evidence)
    for other in _pending(tracked):
        is_beside = other.exam is item.exam and other.advice.evidence == item.advice.evidence
        if is_beside and re.search(r"\bor\b", item.advice.text, re.IGNORECASE):
            other.close("superseded", day, evidence)


def _close_by_pathology(chart: Chart, tracked: list[FollowUp], until: datetime.date) -> None:
    for result in chart.timeline.pathology:
        for item in _pending(tracked):
            if item.advice.kind != "imaging" and not item.outcome and item.exam.date <= result.date <= until:
                _complete(item, tracked, result.date, None)


def _repeats(new: FollowUp, old: FollowUp) -> bool:
    is_alike = new.advice.kind == old.advice.kind and (new.rank == old.rank or new.advice.test == "imaging")
    if not new.is_firm:
        return is_alike
    is_as_pressing = old.is_firm and old.due <= new.due and (new.is_screening or not old.is_screening)
    return is_alike and is_as_pressing and new.advice.days in (old.advice.days, None)


def _replacement(chart: Chart, old: FollowUp, exam: Exam, given: list[FollowUp]) -> Citation | None:
    is_as_good = chart.is_chest_ct(exam) or (old.advice.kind == "imaging" and _serves(chart, exam, old))
    for new in given:
        is_a_plan = new.is_firm and new.advice.kind == "imaging"
        if is_a_plan and (is_as_good or (new.rank >= old.rank and new.due <= old.due)):
            return chart.cite_item(new.advice)
        if new.is_firm and is_as_good and old.advice.kind == "imaging":
            return chart.cite_item(new.advice)
    discharges = chart.find(_DISCHARGE, [exam], asserted=False)
    is_sure = is_as_good or any(new.is_firm and new.advice.kind == old.advice.kind for new in given)
    # A chest X-ray's "no follow-up" may be about its own finding, but its "cancel the CT" is not.
    cancels = covers_chest(chart.title(exam))
    return next(
        (
            c
            for c in discharges
            if is_sure or _OF_THE_LUNG.search(c.quote) or (cancels and _CANCELS.search(c.quote))
        ),
        None,
    )
