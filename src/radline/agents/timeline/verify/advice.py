"""Makes a recommendation of the advice that a leading model claims, and grades its test and interval."""

from collections.abc import Sequence

from radline.agents.timeline.verify.evidence import Evidence, UnsupportedError
from radline.agents.timeline.verify.grades import absent_by_the_rules, graded
from radline.domain.findings import AdviceClaim, Grade, Recommendation
from radline.domain.reports import Span
from radline.nlp.recommendations import read_claimed_advice
from radline.nlp.subjects import Subjects
from radline.nlp.text.numbers import possible_days
from radline.nlp.text.quantities import INTERVAL, interval
from radline.nlp.text.tags import tag
from radline.nlp.words.lexicon import vocabulary
from radline.nlp.words.profiles import profiles

_Interval = tuple[int | None, int | None, float | None]
"""The earliest day, the last day, and months."""
_SLACK = 0.1
"""Twelve weeks pass for three months."""
_DAYS_IN_A_MONTH = 31


class AdviceGrader:
    """A value that its words contradict is listed in `faults`, and the rules' takes its place."""

    def __init__(
        self,
        evidence: Evidence,
        claim: AdviceClaim,
        span: Span,
        subjects: Subjects,
        known: Sequence[Recommendation],
    ) -> None:
        self._evidence, self._claim, self._subjects = evidence, claim, subjects
        self._passages = evidence.passages_at(span)
        # Whole sentences, as the rules give, so that a worklist action outlives a change of method.
        self._span = Span(
            start=self._passages[0].sentence.start if self._passages else span.start,
            end=evidence.sentences(span).end,
        )
        self._tests = [t.value for t in tag(claim.test, words=vocabulary("advice")).of(claim.kind)]
        own = [one for one in known if one.kind == claim.kind and one.evidence[0].overlap(span)] or [
            one
            for passage in self._passages
            for one in read_claimed_advice(evidence.report, passage, claim.kind, subjects)
        ]
        self._ours = max(
            own, key=lambda one: (one.test in self._tests, one.organ == claim.organ), default=None
        )
        self._grades: list[Grade] = []
        self.faults: list[str] = []

    def recommendation(self, method: str) -> Recommendation:
        claim, span, ours, text = self._claim, self._span, self._ours, self._evidence.text
        if self._evidence.section_at(span) in ("context", "footer"):
            self._grades.append(absent_by_the_rules("history or boilerplate"))
        elif not ours and tag(text, span.start, span.end, vocabulary("advice")).has(claim.kind):
            self._grades.append(absent_by_the_rules("no advice of this test"))
        organ = claim.organ if claim.organ in profiles() else ours.organ if ours else "lung"
        test, *alternatives = self._named_tests()
        earliest, days, months = self._interval()
        return Recommendation(
            report_id=self._evidence.report.report_id,
            text=text[span.start : span.end],
            evidence=(span,),
            kind=claim.kind,
            test=test,
            organ=organ,
            regions=self._regions(organ),
            alternatives=tuple(alternatives),
            months=months,
            days=days,
            earliest_days=earliest,
            hours=ours.hours if ours and ours.days == days else None,
            condition=self._condition(),
            optional=claim.optional,
            urgent=claim.urgent or bool(ours and ours.urgent),
            method=method,
            grades=tuple(self._grades),
        )

    def _named_tests(self) -> list[str]:
        """The lists' names, by which a later exam is known to complete the advice."""
        kind, ours = self._claim.kind, self._ours
        tests = list(dict.fromkeys(test for test in self._tests if test != "imaging"))
        if not tests:
            return [ours.test, *ours.alternatives] if ours else [kind]
        named = ours.test if ours and ours.test != kind else None
        is_alike = any(
            test in tests[0] or tests[0] in test
            for test in (named or "", *(ours.alternatives if ours else ()))
        )
        self._grades.append(graded("test", tests[0], named, None, is_alike or named in tests))
        return tests

    def _regions(self, organ: str) -> tuple[str, ...]:
        if self._ours and self._ours.organ == organ:
            return self._ours.regions
        is_scattered = profiles()[organ].is_scattered
        return (
            tuple(sorted(self._subjects.regions_of(organ, self._span.start, self._span.end)))
            if is_scattered
            else ()
        )

    def _interval(self) -> _Interval:
        ours: _Interval = (None, None, None)
        if self._ours:
            ours = self._ours.earliest_days, self._ours.days, self._ours.months
        stated = INTERVAL.search(self._claim.interval)
        theirs: _Interval = interval(stated) if stated else (None, None, None)
        try:
            words = self._interval_words(theirs[1], ours[1]) if theirs[1] else None
        except UnsupportedError as error:
            self.faults.append(str(error))
            return ours
        agree = bool(theirs[1] and ours[1] and _is_near(theirs[1], ours[1]))
        if theirs[1] or ours[1]:
            rival = f"{ours[1]} days" if ours[1] else None
            self._grades.append(graded("interval", stated and stated[0], rival, words, agree))
        return ours if agree and theirs[2] == ours[2] else theirs

    def _interval_words(self, days: int, ours: int | None) -> Span:
        evidence = self._evidence
        if (words := evidence.locate(self._claim.interval_words, self._span)) is None:
            raise UnsupportedError("the words given for its interval are not in the report")
        possible = possible_days(evidence.text, words, evidence.sentences(words))
        is_dated = tag(evidence.text, words.start, words.end).has("date")
        if not any(_is_near(days, one) for one in possible) and not (
            is_dated and (ours is None or abs(days - ours) <= _DAYS_IN_A_MONTH)
        ):
            raise UnsupportedError(f"its words do not give {self._claim.interval}")
        return words

    def _condition(self) -> str | None:
        """A condition keeps advice from ever being overdue, so one that the rules do not see is disputed."""
        condition, ours = None, self._ours
        if self._claim.condition_words.strip():
            if words := self._evidence.locate(self._claim.condition_words, self._span):
                condition = " ".join(self._evidence.text[words.start : words.end].split())
            else:
                self.faults.append("the words given for its condition are not in the report")
        if ours and (condition or self._claim.optional) and not (ours.condition or ours.optional):
            self._grades.append(graded("certainty", condition or "optional", "firm", None))
        return condition


def _is_near(days: float, other: float) -> bool:
    return abs(days - other) <= max(1, _SLACK * other)
