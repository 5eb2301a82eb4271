"""Corrections of a report's advice: what a person typed as a recommendation, and its replay."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from radline.domain.corrections import Anchor, Correction, Edit
from radline.domain.dates import day
from radline.domain.errors import InputError
from radline.domain.findings import IMPLIED, AdviceKind, Finding, Recommendation
from radline.domain.timelines import Timeline
from radline.history.advice.followups import FollowUp
from radline.history.advice.labels import advice_label
from radline.history.advice.plans import rows_for
from radline.history.chart import Chart
from radline.history.corrections.anchors import are_the_same_words
from radline.history.corrections.rows import MisfitError
from radline.history.corrections.values import settled
from radline.nlp.subjects import organs_named
from radline.nlp.text.quantities import INTERVAL, interval
from radline.nlp.timing import months_until, typed_date
from radline.nlp.words.lexicon import word_list

ADVICE_KINDS = ("add-advice", "change-advice", "dismiss-advice", "confirm-advice")
_KINDS: tuple[AdviceKind, ...] = ("imaging", "biopsy", "referral")
_LONGEST_DAYS = 3650


@cache
def advisable_tests() -> dict[str, AdviceKind]:
    """By the lists' names, which tell whether a later exam completes the advice."""
    return {test: kind for kind in _KINDS for test in (*word_list("advice")[kind], kind)}


def advice_words(advice: Recommendation) -> str:
    """Such as "CT in 6 months (liver, optional)"."""
    notes = [advice.organ] if advice.organ != "lung" else []
    if advice.condition or advice.optional:
        notes.append("conditional" if advice.condition else "optional")
    elif advice.urgent and advice.days is not None:  # without an interval, its label says so
        notes.append("urgent")
    if advice.method == IMPLIED:
        notes.append("implied")
    return advice_label(advice) + (f" ({', '.join(notes)})" if notes else "")


def as_edited(advice: Recommendation, edit: Edit, written: datetime.date) -> Recommendation:
    """What the edit leaves out stays as it is. `written` is the date of its report."""
    values: dict[str, object] = {}
    if edit.test:
        test = next((one for one in advisable_tests() if one.casefold() == edit.test.casefold()), None)
        if test is None:
            raise InputError(f"The test must be one of {', '.join(advisable_tests())}.")
        values |= {"test": test, "kind": advisable_tests()[test], "alternatives": ()}
    if edit.interval:
        timing = _typed_interval(edit.interval, written)
        values |= dict(zip(("earliest_days", "days", "months"), timing, strict=True), hours=None)
    if edit.organ and edit.organ != advice.organ:
        values |= {"organ": edit.organ, "regions": ()}
    if strength := edit.strength:
        values |= {"urgent": strength == "urgent", "optional": strength == "optional", "condition": None}
    return advice.model_copy(update=values)


def with_repeats(advice: Recommendation, among: Sequence[Recommendation]) -> list[Recommendation]:
    """Findings and impression often give the same advice, one of them less fully. It comes first."""
    own = (advice.report_id, advice.kind, advice.organ, advice.regions)
    repeats = (
        one
        for one in among
        if (one.report_id, one.kind, one.organ, one.regions) == own
        and one.test in (advice.test, "imaging")
        and (one.days == advice.days or (one.days is None and not one.urgent))
    )
    return list(dict.fromkeys((advice, *repeats)))


def distinct(advice: Sequence[Recommendation]) -> list[Recommendation]:
    """Without those that a correction of another would take along."""
    left, kept = sorted(advice, key=lambda one: (one.days is None, one.test == "imaging")), []
    while left:
        kept.append(left[0])
        repeats = with_repeats(left[0], left)
        left = [one for one in left if one not in repeats]
    return kept


def _typed_interval(words: str, written: datetime.date) -> tuple[int | None, int | None, float | None]:
    if words.casefold() == "none":
        return None, None, None
    earliest: int | None
    months: float | None
    if due := typed_date(words):
        if due <= written:
            raise InputError(f"Give a date after that of the report, {day(written)}.")
        earliest, days, months = None, (due - written).days, months_until(due, written)
    else:
        found = INTERVAL.fullmatch(words.casefold().removeprefix("in ").strip(" ."))
        earliest, days, months = interval(found) if found else (None, 0, None)
    if not (earliest or 0) <= days <= _LONGEST_DAYS or not days:
        raise InputError(
            "Give an interval of up to ten years, such as 3 months or 6 to 8 weeks,"
            " a date, such as April 2026 or 15 April 2026, or none."
        )
    return earliest, days, months


@dataclass(eq=False)
class _Entry:
    advice: Recommendation
    made_by: set[int] = field(default_factory=set)


class AdviceReplay:
    def __init__(self, timeline: Timeline) -> None:
        self._entries = [_Entry(one) for one in (*timeline.followups, *timeline.referrals)]
        self._order = {exam.report_id: at for at, exam in enumerate(timeline.reports)}
        self.judged: list[Finding] = []
        """The words of which a person has said that they are advice."""
        self.overruled: dict[int, Recommendation] = {}
        """The implied follow-up that each correction dismissed or changed."""

    @property
    def all(self) -> list[Recommendation]:
        return sorted((entry.advice for entry in self._entries), key=lambda one: self._order[one.report_id])

    def apply(self, number: int, correction: Correction, cell: list[Anchor]) -> set[int]:
        """Returns the corrections that made the advice that it is about."""
        found = [entry for anchor in cell for entry in self._read_in(anchor.finding, anchor.advice)]
        if not found and any(anchor.advice and anchor.advice.corrected_by for anchor in cell):
            raise MisfitError("Its advice is no longer in the timeline")
        relied_on = {earlier for entry in found for earlier in entry.made_by}
        if correction.kind == "confirm-advice":
            for entry in found:
                entry.advice = settled(entry.advice)
            return relied_on
        words = cell[0].finding
        if (old := cell[0].advice) and old.method == IMPLIED:
            self.overruled[number] = old.model_copy(update={"evidence": words.evidence})
            found, cell = [], []  # no advice of the report's is meant, whatever shares its words
        # The method may since have read the very thing that the person put there.
        replaced = [*found, *self._read_in(words, correction.advice)]
        if not found and self._is_now_otherwise(cell):
            if correction.kind == "dismiss-advice":
                raise MisfitError("Its words are now read with another interval")
            replaced += self._alike(words, cell[0].advice)[:1]
        self._entries = [entry for entry in self._entries if entry not in replaced]
        if correction.advice:
            own = {"text": words.text, "evidence": words.evidence, "corrected_by": correction.signed.by}
            self._entries.append(_Entry(settled(correction.advice).model_copy(update=own), {number}))
            self.judged += [words] if correction.kind == "add-advice" else []
        return relied_on

    def follow(self, number: int, by: str, before: Chart, moved: Mapping[Finding, str]) -> None:
        """Advice goes with its rows when all of them go to another organ, unless it names the old one itself.

        `moved` has each such finding as `before` has it, and its new organ.
        """
        reports = {finding.report_id for finding in moved}
        for entry in (entry for entry in self._entries if entry.advice.report_id in reports):
            advice = entry.advice
            rows = rows_for(before, FollowUp(advice, before.exam(advice.report_id)))
            own = [f for row in rows for f in row.group.findings if f.report_id == advice.report_id]
            organs = {moved.get(finding) for finding in own}
            is_apart = not any(finding.span.overlap(advice.evidence[0]) for finding in own)
            if len(organs) != 1 or (is_apart and advice.organ in organs_named(advice.text)):
                continue
            if organ := organs.pop():
                changes = {"organ": organ, "regions": (), "corrected_by": by}
                entry.advice = settled(advice, "organ").model_copy(update=changes)
                entry.made_by.add(number)

    def _read_in(self, words: Finding, wanted: Recommendation | None) -> list[_Entry]:
        """One sentence may advise two tests, or one test for two organs or at two intervals."""
        return [e for e in self._alike(words, wanted) if wanted and e.advice.days == wanted.days]

    def _is_now_otherwise(self, cell: list[Anchor]) -> bool:
        return any(self._alike(anchor.finding, anchor.advice) for anchor in cell)

    def _alike(self, words: Finding, wanted: Recommendation | None) -> list[_Entry]:
        key = wanted and (words.report_id, wanted.test, wanted.organ)
        alike = (e for e in self._entries if (e.advice.report_id, e.advice.test, e.advice.organ) == key)
        return [entry for entry in alike if are_the_same_words(entry.advice.evidence[0], words.span)]
