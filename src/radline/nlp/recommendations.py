"""Reads advice of further imaging, a biopsy or a referral."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from radline.domain.findings import AdviceKind, Finding, Recommendation
from radline.domain.reports import Report, Span
from radline.nlp.aims import Aims, organs_of_test
from radline.nlp.layout.guidelines import sets_guideline_aside
from radline.nlp.layout.sections import Passage
from radline.nlp.subjects import Subjects
from radline.nlp.syntax.negation import denial_of
from radline.nlp.text.quantities import INTERVAL
from radline.nlp.text.sentences import Sentence
from radline.nlp.text.tags import Tag, Tags, tag, tag_as_finding
from radline.nlp.timing import Timing
from radline.nlp.words.lexicon import vocabulary
from radline.nlp.words.schema import Kind
from radline.nlp.words.wording import whole_words

_KINDS: tuple[AdviceKind, ...] = ("imaging", "biopsy", "referral")
_NEXT_STEP = re.compile(r";|\b(?:then|thereafter|followed by)\b|,\s(?:and|with)\b", re.IGNORECASE)
_CLAUSE_BREAK = re.compile(r"[,;)]|\.(?!\d)|\s(?:and|but)\s", re.IGNORECASE)
_CONCESSION = re.compile(r"(?:although|though|while|whilst)\b[^,]{0,200},", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d]+")
_NAMES_LUNG_SCREENING = re.compile(r"ct\b|lung|dose")
_OR = re.compile(r"\bor\b|/", re.IGNORECASE)
_ORDER_GOES_ON = re.compile(
    r"\s*(?:$|\.|(?:for|to|if|when|once|today|before|prior|after|next|requested|ordered|and|or"
    r"|with(?:out)?)\b)",
    re.IGNORECASE,
)
_FOR = re.compile(r"(?:^|[,;-] )for (?:[\w-]+ ){0,2}$", re.IGNORECASE)
_ASKS, _ASKED_FOR, _TELLS, _INSISTS = (
    whole_words("request", name) for name in ("asks", "asked-for", "tells", "insists")
)
_OPENING_CHARACTERS = 100
"""An opening such as "Six month follow-up CT" names this exam, not the next."""
_TERSE_CHARACTERS = 60
_DENIAL_REACH = 4


def read_recommendations(
    report: Report, passages: list[Passage], findings: Iterable[Finding]
) -> list[Recommendation]:
    """An addendum wins: it may take an organ's imaging advice back, or give other advice in its place."""
    found: list[Recommendation] = []
    subjects = Subjects(report.exam, report.text, passages, findings)
    added: list[Recommendation] = []
    for passage in sorted(passages, key=lambda passage: passage.section == "addendum"):
        if passage.section in ("context", "footer"):
            continue
        advice = _Advice(report, passage, subjects)
        is_advice = advice.words.among(*_KINDS, "advice", "specialty") and advice.gives_advice()
        given = list(advice.recommendations(_KINDS)) if is_advice else []
        if passage.section == "addendum" and (organs := advice.overruled(given)):
            found = [old for old in found if old.kind != "imaging" or old.organ not in organs]
        (added if passage.section == "addendum" else found).extend(given)
    return found + added


def unread_advice(
    report: Report, passages: list[Passage], recommendations: Iterable[Recommendation]
) -> list[Passage]:
    """The sentences that sound like a request for a test or a referral, and were not read as one.

    Advice that is denied, rejected, past, quoted or only clinical was understood, so it is not among them.
    """
    read = [advice.evidence[0] for advice in recommendations]
    subjects = Subjects(report.exam, report.text, passages, ())
    return [
        passage
        for passage in passages
        if passage.section not in ("context", "footer")
        and (passage.section == "recommendation" or _may_ask(report.text, passage.sentence))
        and not any(span.start < passage.sentence.end and passage.sentence.start < span.end for span in read)
        and _Advice(report, passage, subjects).is_unread()
    ]


def _may_ask(text: str, sentence: Sentence) -> bool:
    return any(words.search(text, sentence.start, sentence.end) for words in (_ASKS, INTERVAL))


def read_claimed_advice(
    report: Report, passage: Passage, kind: AdviceKind, subjects: Subjects
) -> Iterator[Recommendation]:
    """A model says that this is advice. It needs no cue that we know, but must name a test to come."""
    advice = _Advice(report, passage, subjects)
    if passage.section not in ("context", "footer") and not advice.words.has("guideline", "definition"):
        yield from advice.recommendations([kind])


class _Advice:
    """One sentence, read for advice."""

    def __init__(self, report: Report, passage: Passage, subjects: Subjects) -> None:
        self.report, self.section, self.sentence = report, passage.section, passage.sentence
        self._subjects = subjects
        self.timing = Timing(report, passage.sentence.start, passage.sentence.end)
        self.start, self.end = self.timing.start, self.timing.end
        words = tag(report.text, self.start, self.end, vocabulary("advice"))
        pronouns = [t for t in words if t.text == "us" and report.text[t.start] != "U"]
        self.words = words.without(pronouns) if pronouns else words

    @cached_property
    def language(self) -> Tags:
        return tag(self.report.text, self.start, self.end)

    @cached_property
    def aims(self) -> Aims:
        return Aims(self._subjects, self.start, self.end, self.words, self.language)

    def recommendations(self, kinds: Iterable[AdviceKind]) -> Iterator[Recommendation]:
        """One for each kind and organ."""
        for kind in kinds:
            tests = self._imaging() if kind == "imaging" else self._workup(kind)
            organs = self.aims.organs(tests)
            for organ in dict.fromkeys(organs):
                own = Tags(test for test, its in zip(tests, organs, strict=True) if its == organ)
                yield self._recommendation(kind, organ, own, tests.without(own))

    def _recommendation(self, kind: AdviceKind, organ: str, tests: Tags, others: Tags) -> Recommendation:
        text = self.report.text
        named = [t for t in tests if t.kind == kind and t.value != "imaging"]
        test = (named or tests)[0]
        earliest, days, months = None, None, None
        if kind == "imaging":
            earliest, days, months = self.timing.of(test, *self.aims.part(tests, others))
        return Recommendation(
            report_id=self.report.report_id,
            text=text[self.start : self.end],
            evidence=(Span(start=self.start, end=self.end),),
            kind=kind,
            test=test.value if test.kind == kind else kind,
            organ=organ,
            regions=self.aims.regions(tests, organ),
            alternatives=tuple(
                t.value for t in named[1:] if t.value != test.value and _OR.search(text, test.end, t.start)
            ),
            months=months,
            days=days,
            earliest_days=earliest,
            condition=self._condition(test),
            optional=any(self._governs(cue, test) for cue in self.words.of("advice", "optional")),
            urgent=self.words.has("urgent"),
        )

    def overruled(self, given: list[Recommendation]) -> set[str]:
        """The organs whose earlier imaging advice this sentence replaces or takes back."""
        if given:
            return {a.organ for a in given if a.kind == "imaging" and a.days and not a.condition}
        # "The left nodule needs no follow-up" leaves standing what was advised for another.
        tests = [
            *self.words.of("imaging"),
            *([] if self.language.has("side") else self.words.of("advice", "follow")),
        ]
        refused = [test for test in tests if self._is_declined(test)] or self.words.of("withdrawn")
        return set(map(self.aims.organ, refused))

    def gives_advice(self) -> bool:
        words = self.words
        if words.has("guideline", "definition") and words.has("guideline", "source"):
            return sets_guideline_aside(self.report.text, self.sentence)
        if (
            len(self.timing.intervals) > 1
            and len(self.language.of("size")) > 2
            and not self.language.has("side")
        ):
            return False  # a guideline's table of sizes and intervals
        is_urged = words.has("urgent") and (words.has("advice") or self._is_an_order())
        if words.has("advice", "firm", "optional") or is_urged or self.section == "recommendation":
            return True
        if words.has("done", "done", "seen"):
            return False
        if self.timing.ahead or self.timing.days_to_named_month:
            return True
        opens = words[0].first == 0 and words[0].kind == "advice"
        if self.section in ("impression", "addendum"):
            return opens or bool(self.timing.intervals) or self._is_an_order()
        is_terse = self.end - self.start < _TERSE_CHARACTERS and words[0].first <= 2
        is_timed = bool(self.timing.intervals) and (opens or is_terse)
        is_late = self.start > _OPENING_CHARACTERS or tag(self.report.text, 0, self.start).has("size")
        is_last = not self.report.text[self.end :].strip(". \n")
        is_repeat = opens and words[0].is_a("repeat")
        return is_late and (is_timed or is_repeat or (is_last and self._is_an_order()))

    def is_unread(self) -> bool:
        """Whether it asks for something that gave no recommendation."""
        text, span = self.report.text, (self.start, self.end)
        if _TELLS.search(text, *span) and not _INSISTS.search(text, *span):
            return False
        if self.words.has("guideline", "definition") and self.words.has("guideline", "source"):
            return False
        if self.words.among(*_KINDS, "advice") and self.gives_advice() and any(self.recommendations(_KINDS)):
            return False  # it was read, and an addendum took it back
        known = self.words.among("plain", "clinical")
        asked = [
            t
            for t in (*self.words.among(*_KINDS, "specialty"), *self._other_requests())
            if not (any(k.start < t.end and t.start < k.end for k in known) or self._is_declined(t))
            and not self._is_past(t)
        ]
        cues = [
            m for m in _ASKS.finditer(text, *span) if not any(k.start <= m.start() < k.end for k in known)
        ]
        return bool(asked) and bool(cues or self.timing.ahead or self.section == "recommendation")

    def _other_requests(self) -> Iterator[Tag]:
        """Such as "another look", which names no test."""
        for found in _ASKED_FOR.finditer(self.report.text, self.start, self.end):
            yield tag_as_finding(self.report.text, self.start, self.end, found.span())[1]

    def _is_an_order(self) -> bool:
        """Advice with no verb: "Urgent echo today", "Adrenal CT when stable", "A mass, for biopsy"."""
        if not (test := self.words.first(*_KINDS)) or test.value == "imaging":
            return False
        text, (start, end) = self.report.text, self.aims.own_words(test)
        if _FOR.search(text[self.start : test.start]):
            return True
        if self.language.within(start, end).among("verb", "normal", "negation"):
            return False
        if self.language.within(test.end, end).has("finding"):
            return False
        lead = self.words.up_to(test).among("protocol", "urgent", "specialty", "plain")
        lead += self.language.up_to(test).among("organ", "chest", "side")
        opening = max(self.start, text.rfind(";", self.start, test.start) + 1)
        for word in _WORD.finditer(text, opening, test.start):
            if not any(t.start <= word.start() < t.end for t in lead):
                return False
        is_a_title = not lead and not text[end : self.end].strip(" .")
        return not is_a_title and _ORDER_GOES_ON.match(text, end, self.end) is not None

    def _wanted(self, kind: Kind) -> Tags:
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
        dates = self.language.after(test, 1).of("date")
        is_old = is_old or (
            bool(dates)
            and not self.timing.days_to_named_month
            and " of " in self.report.text[test.end : dates[0].start]
        )
        is_cited = is_old or any("," not in self.report.text[cue.end : test.start] for cue in cues)
        return is_cited or self.words.after(test, 7).has("done", "done")

    def _workup(self, kind: AdviceKind) -> Tags:
        tests = self._wanted(kind)
        if kind == "referral" and not self.words.has("referral"):
            visits = self._wanted("visit")
            return Tags(visit for visit in visits if self.words.before(visit, 0).has("specialty"))
        return tests

    def _imaging(self) -> Tags:
        words = self.words
        if words.has("imaging"):
            tests = Tags(
                t for t in self._wanted("imaging") if t.value != "imaging" or not words.has("clinical")
            )
            if len(tests) > 1:
                tests = tests.without(filter(self._is_only_described, tests)) or tests
            return self._with_screening_placed(tests)
        # "Follow-up in six months" can only mean imaging.
        cues = Tags(t for t in words.of("advice") if t.value == "follow" or t.is_a("another-exam"))
        is_meant = (
            self.timing.intervals
            and not words.among("clinical", "specialty", "done")
            and not any(organs_of_test(t.value) for t in words.of("referral"))
            and not self.language.has_a("refusal")
        )
        return Tags(cues[:1] if is_meant else [])

    def _is_only_described(self, test: Tag) -> bool:
        """As the first test is in "CT is insensitive here, and MRI is recommended"."""
        breaks = [*_CLAUSE_BREAK.finditer(self.report.text, self.start, self.end)]
        start = max((m.end() for m in breaks if m.end() <= test.start), default=self.start)
        end = min((m.start() for m in breaks if m.start() >= test.end), default=self.end)
        is_timed = any(start <= m.start() < end for m in self.timing.intervals)
        is_advised = is_timed or self.words.within(start, end).has("advice")
        return not is_advised and self.language.after(test, 0).has("verb")

    def _with_screening_placed(self, tests: Tags) -> Tags:
        """Bare "screening" is by low-dose CT, unless the sentence or the exam is of another programme."""
        bare = [t for t in tests if t.value == "low-dose CT" and not _NAMES_LUNG_SCREENING.search(t.text)]
        if bare and (
            any(t.value not in ("low-dose CT", "CT", "imaging") for t in tests.after(bare[0], 2))
            or next(self._subjects.of_the_exam()) in ("breast", "liver")
        ):
            return Tags(replace(t, value="imaging") if t in bare else t for t in tests)
        return tests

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
