"""Follows each recommendation to its end: done, superseded, or still pending."""

import datetime
from dataclasses import dataclass

from radline.domain.answers import Citation
from radline.domain.corrections import Action
from radline.domain.findings import Recommendation
from radline.domain.timelines import Exam
from radline.domain.worklists import Status
from radline.history.advice.traces import discharge, samples, workup_trace
from radline.history.chart import Chart, wording
from radline.history.grid import Row, advice_label
from radline.nlp.aims import modality_of_test
from radline.nlp.layout.exams import lies_in, modalities
from radline.nlp.text.tags import tag
from radline.nlp.words.lexicon import vocabulary
from radline.nlp.words.profiles import profiles

_GRACE = datetime.timedelta(days=30)
_WAIT_FOR_AN_APPOINTMENT = datetime.timedelta(days=60)
_URGENT_DAYS, _ROUTINE_DAYS = 7, 30
_RANKS = {"X-ray": 0, "imaging": 0, "PET/CT": 2}
"""How much a test asks for. Any other imaging is 1, and a biopsy or a referral 3."""


def first_overdue_day(due: datetime.date) -> datetime.date:
    return due + _GRACE + datetime.timedelta(days=1)


def timeliness(due: datetime.date, today: datetime.date) -> Status:
    return "open" if today < due else "overdue" if today >= first_overdue_day(due) else "due"


def lapses(action: Action) -> datetime.date:
    """The day on which the item comes back by itself, so that a missed appointment is not lost."""
    if action.kind == "scheduled":
        return first_overdue_day(action.date or action.signed.at.date() + _WAIT_FOR_AN_APPOINTMENT)
    return action.date if action.kind == "snoozed" and action.date else datetime.date.max


@dataclass
class FollowUp:
    advice: Recommendation
    exam: Exam
    outcome: str | None = None
    """done, done late or superseded; None while it is pending."""
    closed_on: datetime.date | None = None
    evidence: Citation | None = None
    rows: tuple[Row, ...] = ()
    """The lesions that it is for, the one of most concern first. Empty when the report does not tell."""
    counted_from: datetime.date | None = None
    """For "18 months from the first scan"; otherwise the interval runs from the advice."""
    urges: "FollowUp | None" = None
    """The pending advice that this one repeats with urgency. Its clock runs on."""
    action: Action | None = None
    """What a person recorded about it, unless a report has come since."""

    @property
    def days(self) -> int:
        stated = self.advice.days
        return stated if stated is not None else _URGENT_DAYS if self.advice.urgent else _ROUTINE_DAYS

    @property
    def due(self) -> datetime.date:
        own = (self.counted_from or self.exam.date) + datetime.timedelta(self.days)
        return min(own, self.urges.due) if self.urges else own

    @property
    def is_firm(self) -> bool:
        return not (self.advice.condition or self.advice.optional)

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
        return advice_label(self.advice) + (f" ({terms})" if terms else "")

    @property
    def deadline(self) -> str:
        if self.urges:
            return f"due {self.due} (first advised on {self.urges.exam.date})"
        return f"due {self.due}{' (assumed)' if self.advice.days is None else ''}"

    def state(self, today: datetime.date) -> str:
        if self.action and today < lapses(self.action):
            return self.action.kind
        return self.outcome or (timeliness(self.due, today) if self.is_firm else "open")

    def close(self, outcome: str, day: datetime.date, evidence: Citation | None) -> None:
        # A later report's mention of a biopsy says that it was done by then, not when.
        is_dated = self.advice.kind == "imaging" or evidence is None
        is_late = outcome == "done" and is_dated and timeliness(self.due, day) == "overdue"
        self.outcome, self.closed_on, self.evidence = "done late" if is_late else outcome, day, evidence


def follow_ups(chart: Chart) -> list[FollowUp]:
    """In the order given. Advice that only repeats what is pending is left out, so its clock runs on."""
    advice = (*chart.timeline.followups, *chart.timeline.referrals)
    tracked = [
        item
        for organ in dict.fromkeys(a.organ for a in advice)
        for item in _track(chart, [a for a in advice if a.organ == organ])
    ]
    actions = {
        (i.report_id, i.organ, i.test, i.citation.start): i.action
        for i in chart.timeline.handled
        if i.citation
    }
    for item in _pending(tracked):
        own = item.advice
        item.action = actions.get((own.report_id, own.organ, own.test, own.evidence[0].start))
    order = {exam.report_id: at for at, exam in enumerate(chart.exams)}
    return sorted(tracked, key=lambda item: order[item.exam.report_id])


def _track(chart: Chart, advice: list[Recommendation]) -> list[FollowUp]:
    """One organ's advice, which no other organ's can repeat or replace."""
    tracked: list[FollowUp] = []
    for exam in chart.exams:
        _close_by_pathology(chart, tracked, exam.date)
        given = _given([FollowUp(a, exam) for a in advice if a.report_id == exam.report_id])
        for new in given:
            if tracked and wording("from-the-first").search(new.advice.text):
                first = tracked[0].exam.date
                new.counted_from = first if first + datetime.timedelta(new.days) > exam.date else None
        for old in _pending(tracked):
            if evidence := _completion(chart, old, exam):
                _complete(old, tracked, exam.date, evidence)
        for old in _pending(tracked):
            repeats = [new for new in given if _repeats(new, old)]
            if urgent := [
                new for new in repeats if new.is_firm and new.advice.urgent and not old.advice.urgent
            ]:
                urgent[0].urges = old
                old.close("superseded", exam.date, chart.cite_item(urgent[0].advice))
                continue
            given = [new for new in given if new not in repeats]
            if not repeats and (evidence := _replacement(chart, old, exam, given)):
                old.close("superseded", exam.date, evidence)
        tracked += given
        _close_on_the_day(chart, exam, given)
    _close_by_pathology(chart, tracked, datetime.date.max)
    return tracked


def _pending(tracked: list[FollowUp]) -> list[FollowUp]:
    return [item for item in tracked if not item.outcome]


def _given(own: list[FollowUp]) -> list[FollowUp]:
    """Findings and impression often give the same advice, one of them more fully."""
    kept: list[FollowUp] = []
    for item in sorted(own, key=lambda item: (item.advice.days is None, not item.is_firm, -item.rank)):
        alike = (k for k in kept if _is_alike(item, k))
        if not any(
            item.advice.days == k.advice.days or (item.advice.days is None and not item.advice.urgent)
            for k in alike
        ):
            kept.append(item)
    return kept


def _is_alike(new: FollowUp, old: FollowUp) -> bool:
    one, other = new.advice, old.advice
    if one.kind != other.kind or not _may_share_a_place(one, other):
        return False
    if one.kind != "imaging" or one.test == "imaging":
        return True
    return (modality_of_test(one.test) or one.test) == (modality_of_test(other.test) or other.test)


def _may_share_a_place(one: Recommendation, other: Recommendation) -> bool:
    """A carotid and the aorta are both vessels."""
    return not (one.regions and other.regions) or not set(one.regions).isdisjoint(other.regions)


def _where(chart: Chart, item: FollowUp) -> frozenset[str]:
    """The regions that the advice names, or else those of the exam that gave it."""
    where = frozenset(item.advice.regions) or chart.regions(item.exam)
    if len(where) == 1:  # what an exam of the carotids found, one of the neck can follow
        where |= {"abdomen"} if "aorta" in where else lies_in(*where)
    return where - {"skeleton"}


def _serves(chart: Chart, exam: Exam, item: FollowUp) -> bool:
    """Whether the exam is of the right organ and kind, whenever it was."""
    advice, title = item.advice, chart.title(exam)
    tests = {advice.test, *advice.alternatives}
    titled = {t.value for t in tag(title, words=vocabulary("advice")).of("imaging")} - {"imaging"}
    if any(modality_of_test(test) is None for test in tests & titled):
        return chart.took_place(exam)  # such as bone densitometry, which no other exam resembles
    enough = {modality for test in tests for modality in _modalities_for(chart, item, test)}
    is_of_the_kind = not enough.isdisjoint(modalities(title))
    return is_of_the_kind and chart.looks_at(exam, advice.organ, _where(chart, item))


def _modalities_for(chart: Chart, item: FollowUp, test: str) -> set[str]:
    """Bare "imaging" means another of the same, or else any that suits the organ."""
    organ = item.advice.organ
    profile = profiles()[organ]
    if test != "imaging":
        return profile.at_least(modality) if (modality := modality_of_test(test)) else set()
    if not chart.can_judge(item.exam, organ):
        return set(profile.modalities)
    last = [modality.removeprefix("PET/") for modality in modalities(chart.title(item.exam))]
    # Only the ladder's lowest rung is a step down: a CT follows a renal mass as well as an MRI does.
    return {modality for same in (*last, *profile.ladder[1:]) for modality in profile.at_least(same)}


def _completion(chart: Chart, item: FollowUp, exam: Exam) -> Citation | None:
    advice = item.advice
    if advice.kind == "imaging":
        waited = (exam.date - (item.counted_from or item.exam.date)).days
        # Hours count as a day, so the exam may well be on the same date.
        is_time = advice.days == 1 or 2 * waited >= (advice.earliest_days or advice.days or 0)
        return chart.cite(exam) if is_time and _serves(chart, exam, item) else None
    return workup_trace(chart, advice, exam)


def _close_on_the_day(chart: Chart, exam: Exam, given: list[FollowUp]) -> None:
    """Reports of one day come in no known order, so the CT that an X-ray asks for may precede it."""
    same_day = [e for e in chart.exams if e.date == exam.date and chart.modality(e) != chart.modality(exam)]
    for item in given:
        if item.rank == 1 and item.advice.days is None:
            for done in [e for e in same_day if _serves(chart, e, item)][:1]:
                item.close("done", done.date, chart.cite(done))


def _complete(item: FollowUp, tracked: list[FollowUp], day: datetime.date, evidence: Citation | None) -> None:
    """Of "CT, PET or biopsy", one will do."""
    item.close("done", day, evidence)
    for other in _pending(tracked):
        is_beside = other.exam is item.exam and other.advice.evidence == item.advice.evidence
        if is_beside and wording("alternative").search(item.advice.text):
            other.close("superseded", day, evidence)


def _close_by_pathology(chart: Chart, tracked: list[FollowUp], until: datetime.date) -> None:
    for result in chart.timeline.pathology:
        for item in _pending(tracked):
            is_in_time = not item.outcome and item.exam.date <= result.date <= until
            if is_in_time and item.advice.kind != "imaging" and samples(chart, result, item.advice):
                _complete(item, tracked, result.date, None)


def _repeats(new: FollowUp, old: FollowUp) -> bool:
    is_alike = _is_alike(new, old)
    if not new.is_firm:
        return is_alike
    is_as_pressing = old.is_firm and old.due <= new.due and (new.is_screening or not old.is_screening)
    return is_alike and is_as_pressing and new.advice.days in (old.advice.days, None)


def _replacement(chart: Chart, old: FollowUp, exam: Exam, given: list[FollowUp]) -> Citation | None:
    is_served = old.advice.kind == "imaging" and _serves(chart, exam, old)
    is_as_good = is_served or chart.can_judge(exam, old.advice.organ, _where(chart, old))
    given = [new for new in given if _may_share_a_place(new.advice, old.advice)]
    for new in given:
        is_a_plan = new.is_firm and new.advice.kind == "imaging"
        if is_a_plan and (is_as_good or (new.rank >= old.rank and new.due <= old.due)):
            return chart.cite_item(new.advice)
        if new.is_firm and is_as_good and old.advice.kind == "imaging":
            return chart.cite_item(new.advice)
    has_new_plan = any(new.is_firm and new.advice.kind == old.advice.kind for new in given)
    return discharge(chart, exam, old.advice.organ, is_as_good or has_new_plan)
