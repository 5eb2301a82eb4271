"""Reads advice of further chest imaging, a biopsy or a referral."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from radline.domain.findings import AdviceKind, Recommendation
from radline.domain.reports import Report, Span
from radline.nlp.layout.guidelines import sets_guideline_aside
from radline.nlp.layout.sections import Passage
from radline.nlp.organs import named_organ
from radline.nlp.syntax.negation import denial_of
from radline.nlp.text.tags import Tag, Tags, tag
from radline.nlp.timing import Timing
from radline.nlp.words.lexicon import vocabulary
from radline.nlp.words.profiles import CHEST

_KINDS: tuple[AdviceKind, ...] = ("imaging", "biopsy", "referral")
_NEXT_STEP = re.compile(r";|\b(?:then|thereafter|followed by)\b|,\s(?:and|with)\b", re.IGNORECASE)
_CLAUSE_BREAK = re.compile(r"[,;)]|\.(?!\d)|\s(?:and|but)\s", re.IGNORECASE)
_MENTIONS_CHEST = re.compile(r"chest|thora|lung|pulmon|\b[ct]ap\b", re.IGNORECASE)
_CONCESSION = re.compile(r"(?:although|though|while|whilst)\b[^,]{0,200},", re.IGNORECASE)
_OTHER_SPECIALTIES = ("neck", "abdomen", "heart")
_OPENING_CHARACTERS = 100
"""An opening such as "Six month follow-up CT" names this exam, not the next."""
_TERSE_CHARACTERS = 60
_DENIAL_REACH = 4


def read_recommendations(report: Report, passages: list[Passage]) -> list[Recommendation]:
    """An addendum wins: it may take the report's imaging advice back, or give other advice in its place."""
    found: list[Recommendation] = []
    item_start = None
    for passage in passages:
        if passage.sentence.opens_line or passage.sentence.is_item:
            item_start = passage.start if passage.sentence.is_item else None
        if passage.section in ("context", "footer"):
            continue
        advice = _Advice(report, passage)
        is_advice = advice.words.among(*_KINDS, "advice") and advice.gives_advice()
        is_advice = is_advice and not (item_start and _is_of_another_organ(report, item_start, advice.end))
        given = list(advice.recommendations(_KINDS)) if is_advice else []
        if passage.section == "addendum" and advice.overrules(given):
            start = next(p.start for p in passages if p.section == "addendum")
            found = [old for old in found if old.kind != "imaging" or old.evidence[0].start >= start]
        found += given
    return found


def _is_of_another_organ(report: Report, start: int, end: int) -> bool:
    """As in the list item "2. Adrenal nodule. CT in 6 months"."""
    tags = tag(report.text, start, end)
    is_far = tags.has("organ", "abdomen", "neck") or tags.has_a("followed-elsewhere")
    return is_far and not (
        tags.among("chest", "level", "zone") or _MENTIONS_CHEST.search(report.text, start, end)
    )


def read_claimed_advice(report: Report, passage: Passage, kind: AdviceKind) -> Iterator[Recommendation]:
    """A model says that this is advice. It needs no cue that we know, but must name a test to come."""
    advice = _Advice(report, passage)
    if passage.section not in ("context", "footer") and not advice.words.has("guideline", "definition"):
        yield from advice.recommendations([kind])


class _Advice:
    """One sentence, read for advice."""

    def __init__(self, report: Report, passage: Passage) -> None:
        self.report, self.section, self.sentence = report, passage.section, passage.sentence
        self.timing = Timing(report, passage.sentence.start, passage.sentence.end)
        self.start, self.end = self.timing.start, self.timing.end
        self.words = tag(report.text, self.start, self.end, vocabulary("advice"))

    @cached_property
    def language(self) -> Tags:
        return tag(self.report.text, self.start, self.end)

    def recommendations(self, kinds: Iterable[AdviceKind]) -> Iterator[Recommendation]:
        for kind in kinds:
            tests = self._chest_imaging() if kind == "imaging" else self._chest_workup(kind)
            if not tests:
                continue
            test = next((t for t in tests if t.value != "imaging"), tests[0])
            earliest, days, months = self.timing.of(test) if kind == "imaging" else (None, None, None)
            yield Recommendation(
                report_id=self.report.report_id,
                text=self.report.text[self.start : self.end],
                evidence=(Span(start=self.start, end=self.end),),
                kind=kind,
                test=test.value if test.kind == kind else "imaging",
                months=months,
                days=days,
                earliest_days=earliest,
                condition=self._condition(test),
                optional=any(self._governs(cue, test) for cue in self.words.of("advice", "optional")),
                urgent=self.words.has("urgent"),
            )

    def overrules(self, given: list[Recommendation]) -> bool:
        if given:
            return any(advice.kind == "imaging" and advice.days and not advice.condition for advice in given)
        # "The left nodule needs no follow-up" leaves standing what was advised for another.
        tests = [
            *self.words.of("imaging"),
            *([] if self.language.has("side") else self.words.of("advice", "follow")),
        ]
        is_refused = self.words.has("withdrawn") or any(map(self._is_declined, tests))
        return is_refused and named_organ(self.language) in (*CHEST, None)

    def gives_advice(self) -> bool:
        words = self.words
        if words.has("guideline", "definition") and words.has("guideline", "source"):
            return sets_guideline_aside(self.report.text, self.sentence)
        is_urged = words.has("urgent") and words.has("advice")
        if words.has("advice", "firm", "optional") or is_urged or self.section == "recommendation":
            return True
        if words.has("done", "done", "seen"):
            return False
        if self.timing.ahead or self.timing.days_to_named_month:
            return True
        opens = words[0].first == 0 and words[0].kind == "advice"
        if self.section in ("impression", "addendum"):
            return opens or bool(self.timing.intervals)
        is_terse = self.end - self.start < _TERSE_CHARACTERS and words[0].first <= 2
        is_timed = bool(self.timing.intervals) and (opens or is_terse)
        is_late = self.start > _OPENING_CHARACTERS or tag(self.report.text, 0, self.start).has("size")
        return is_late and (is_timed or (opens and words[0].is_a("repeat")))

    def _wanted(self, kind: AdviceKind) -> Tags:
        return Tags(
            test for test in self.words.of(kind) if not self._is_declined(test) and not self._is_past(test)
        )

    def _is_declined(self, test: Tag) -> bool:
        verdict = self.words.after(test, 7).first("done", "advice")
        clause = self.words.up_to(next(iter(self.language.past(test).of("conjunction", "stop")), None))
        if any(
            not self.language.within(t.end, test.start).has("conjunction") for t in clause.of("withdrawn")
        ):
            return True
        return (verdict is not None and verdict.value == "unwanted") or self._is_denied(test)

    def _is_denied(self, test: Tag) -> bool:
        """The cue must be aimed at the test: "no effusion on CT" denies only the effusion."""
        text = self.report.text
        cue = denial_of(text, (test.start, test.end), self.start, self.end)
        if cue is None or cue.value not in ("before", "near"):
            return False
        lead = self.language.before(test, _DENIAL_REACH)
        is_aimed = cue.is_a("refusal") or not lead.among("conjunction", "purpose")
        is_close = cue.gap(test) <= _DENIAL_REACH and is_aimed and not lead.has("finding")
        is_needless = tag(text, cue.end, test.start, vocabulary("denials")).has("need")
        return is_close or is_needless or cue.value == "near"

    def _is_past(self, test: Tag) -> bool:
        # "An earlier CT, in a month" is still to come.
        is_ahead = any(0 < m.start() - test.end < 25 for m in self.timing.ahead)
        is_old = self.language.before(test, 1).has("time", "previous") and not is_ahead
        cues = self.words.before(test, 4).of("done", "seen")
        is_cited = is_old or any("," not in self.report.text[cue.end : test.start] for cue in cues)
        return is_cited or self.words.after(test, 7).has("done", "done")

    def _chest_workup(self, kind: AdviceKind) -> Tags:
        """A thyroid biopsy or a urology referral is not chest follow-up."""
        is_elsewhere = self.words.has("specialty") or named_organ(self.language) in _OTHER_SPECIALTIES
        is_of_the_chest = not is_elsewhere or _MENTIONS_CHEST.search(self.report.text, self.start, self.end)
        return self._wanted(kind) if is_of_the_chest else Tags()

    def _chest_imaging(self) -> Tags:
        words = self.words
        if words.has("imaging"):
            return Tags(filter(self._is_of_the_chest, self._wanted("imaging")))
        # "Follow-up in six months" can only mean imaging.
        cues = Tags(t for t in words.of("advice") if t.value == "follow" or t.is_a("another-exam"))
        is_meant = (
            self.timing.intervals
            and not words.among("elsewhere", "done")
            and not self.language.has_a("refusal")
        )
        return cues if is_meant and named_organ(self.language) in (*CHEST, None) else Tags()

    def _is_of_the_chest(self, test: Tag) -> bool:
        if test.value in ("low-dose CT", "PET/CT") or _MENTIONS_CHEST.search(
            self.report.text, max(self.start, test.start - 20), test.end + 30
        ):
            return True
        if self.language.before(test, 2).has("organ") or self.language.after(test, 3).has("organ"):
            return False
        is_vague = test.value == "imaging" and self.words.has("elsewhere")
        return not is_vague and named_organ(self.language) in (*CHEST, None, "lymph nodes", "mediastinum")

    def _governs(self, cue: Tag, test: Tag) -> bool:
        """In "CT in 6 months, then consider another", the first CT is not optional."""
        conceded = _CONCESSION.match(self.report.text, self.start, test.start)
        if conceded and cue.start < conceded.end():
            return False
        return not _NEXT_STEP.search(self.report.text, test.end, cue.start)

    def _condition(self, test: Tag) -> str | None:
        cue = next((cue for cue in self.words.of("condition") if self._governs(cue, test)), None)
        if cue is None or self.report.text[max(0, cue.start - 8) : cue.start].lower().endswith(
            ("sooner ", "earlier ")
        ):
            return None  # "in a year, or sooner if symptomatic" is firm advice
        stop = _CLAUSE_BREAK.search(self.report.text, cue.start, self.end)
        return " ".join(self.report.text[cue.start : stop.start() if stop else self.end].split())
