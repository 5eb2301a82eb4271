"""Reads one sentence for advice: which test it wants, of what, when, and on what condition."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial

from radline.domain.findings import STAND_IN, AdviceKind, Recommendation
from radline.domain.reports import Report, Span
from radline.nlp.aims import Aims, organs_of_test
from radline.nlp.layout.guidelines import sets_guideline_aside
from radline.nlp.layout.sections import Passage
from radline.nlp.subjects import Subjects
from radline.nlp.syntax.negation import denial_of
from radline.nlp.text.tags import Tag, Tags, tag, tag_as_finding, untagged_words
from radline.nlp.timing import Timing
from radline.nlp.words.lexicon import vocabulary
from radline.nlp.words.patterns import one_of, whole_words
from radline.nlp.words.schema import Kind
from radline.nlp.words.screening import Phrases

KINDS: tuple[AdviceKind, ...] = ("imaging", "biopsy", "referral")
_words = partial(one_of, "advice")
_pattern = partial(re.compile, flags=re.IGNORECASE)
_NEXT_STEP = _pattern(rf";|\b{_words('next-step')}\b|,\s{_words('and-then')}\b")
_CLAUSE_BREAK = _pattern(rf"[,;)]|\.(?!\d)|\s{_words('clause')}\s")
_PAUSE = re.compile(r"[,;:]|\s[-–—]\s")
_APART = _pattern(rf"[,;]|\b{_words('apart')}\b")
_CONCESSION = _pattern(rf"{_words('concession')}\b[^,]{{0,200}},")
_ENDS_THE_TEXT = re.compile(r"[. \n]*+\Z")
_WORD = re.compile(r"[^\W\d]+")
_NAMES_LUNG_SCREENING = re.compile(_words("lung-screening"))
_OR = _pattern(rf"\b{_words('either')}\b|/")
_ORDER_GOES_ON = _pattern(rf"\s*(?:$|\.|{_words('order')}\b)")
_FOR = _pattern(rf"(?:(?:^|[,;-] ){_words('for')}|->|→) ?(?:[\w-]+ ){{0,2}}$")
_OPENS_AN_ORDER = _pattern(rf"(?:[,:]|\s[-–])\s{_words('opens-an-order')}\s")
_AGAINST = _pattern(rf"\b{_words('against')}\s(?:{_words('describe')}\s){{0,4}}$")
_CALM = _pattern(rf"\b{_words('calm')}[\s-](?:{_words('soften')}\s){{0,3}}$")
_THIS_EXAM, _IN_PASSING, _SOONER, _QUALIFIES = (
    _pattern(rf"\b{_words(name)}\s$") for name in ("this-exam", "in-passing", "sooner", "qualifies")
)
_FOR_WHAT = _pattern(r"\bfor\s$")
_AGENT, _PURPOSE = (_pattern(rf"\s{_words(name)}\b") for name in ("agent", "purpose"))
_LOOKALIKE, _DATED, _PRONOUN = (whole_words("advice", name) for name in ("lookalike", "dated", "pronoun"))
_ASKS, _ASKED_FOR, _TELLS, _INSISTS = (
    whole_words("request", name) for name in ("asks", "asked-for", "tells", "insists")
)
_OCCASION, _OPEN_OCCASION = (
    _pattern(rf"\s{one_of('request', name)}\b") for name in ("occasion", "open-occasion")
)
_AFTER_A_PAUSE = re.compile(rf"(?:{_PAUSE.pattern}|\()\s?$")
_OPENING_CHARACTERS = 100
"""An opening such as "Six month follow-up CT" names this exam, not the next."""
_TERSE_CHARACTERS = 60
_REACH = 60
"""In characters: how far before a word those that qualify it may start."""
_DENIAL_REACH, _CUE_REACH = 4, 6


class Advice:
    def __init__(self, report: Report, passage: Passage, subjects: Subjects) -> None:
        self.report, self.section, self.sentence = report, passage.section, passage.sentence
        self._subjects = subjects
        self.timing = Timing(report, passage.sentence.start, passage.sentence.end)
        self.start, self.end = self.timing.start, self.timing.end
        words = tag(report.text, self.start, self.end, vocabulary("advice"))
        self.words = words.without(self._lookalikes(words)) if words.among(*KINDS, "advice") else words

    def _lookalikes(self, words: Tags) -> Iterator[Tag]:
        text = self.report.text
        yield from (t for t in words.of("imaging") if _PRONOUN.fullmatch(t.text) and text[t.start].islower())
        for found in _LOOKALIKE.finditer(text, self.start, self.end):
            yield from (t for t in words if t.start < found.end() and found.start() < t.end)

    def says(self, words: re.Pattern[str] | Phrases) -> bool:
        return words.search(self.report.text, self.start, self.end) is not None

    def _follows(self, words: re.Pattern[str], word: Tag) -> bool:
        return words.search(self.report.text, max(self.start, word.start - _REACH), word.start) is not None

    def _clause_start(self, word: Tag) -> int:
        breaks = _CLAUSE_BREAK.finditer(self.report.text, self.start, word.start)
        return max((found.end() for found in breaks), default=self.start)

    @property
    def _is_urgent(self) -> bool:
        return any(not self._follows(_CALM, cue) for cue in self.words.of("urgent"))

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
        # In "CT in 3 months, or biopsy", the wait is the scan's alone.
        is_timed = kind == "imaging" or (self._is_waited_for(test) and not self._wanted("imaging"))
        timing = self.timing.of if is_timed else self.timing.same_day
        wait = timing(test, *self.aims.part(tests, others))
        return Recommendation(
            report_id=self.report.report_id,
            text=text[self.start : self.end],
            evidence=(Span(start=self.start, end=self.end),),
            kind=kind,
            test=test.value if test.kind == kind else kind,
            organ=organ or STAND_IN,
            is_placeless=not organ,
            regions=self.aims.regions(tests, organ),
            alternatives=tuple(
                t.value for t in named[1:] if t.value != test.value and _OR.search(text, test.end, t.start)
            ),
            **wait._asdict(),
            condition=self._condition(test),
            optional=any(self._governs(cue, test) for cue in self.words.of("advice", "optional")),
            urgent=self._is_urgent,
        )

    def _is_waited_for(self, test: Tag) -> bool:
        """As in "repeat FNA in 3 months", and not in "biopsy, or follow-up in 3 months"."""
        return any(
            test.end <= found.start()
            and not _APART.search(self.report.text, test.end, found.start())
            and not self.words.within(test.end, found.start()).has("advice", "follow")
            for found in self.timing.ahead
        )

    def overruled(self, given: list[Recommendation], replaces: bool) -> set[tuple[str, str]]:
        """The kinds and organs of the earlier advice that this sentence replaces or takes back."""
        firm = [advice for advice in given if not advice.condition]
        gone = {(kind, a.organ) for a in firm for kind in KINDS if replaces or (kind == a.kind and a.days)}
        # "The left nodule needs no follow-up" leaves standing what was advised for another.
        follow = [] if self.language.has("side") else self.words.of("advice", "follow")
        refused = [test for test in (*self.words.among(*KINDS), *follow) if self._is_declined(test)]
        if refused or given:
            return gone | {
                ("imaging" if t in follow else t.kind, self.aims.organ(t) or STAND_IN) for t in refused
            }
        return {
            (kind, self.aims.organ(cue) or STAND_IN) for cue in self.words.of("withdrawn") for kind in KINDS
        }

    def gives_advice(self) -> bool:
        words = self.words
        if not words.among(*KINDS, "advice", "specialty"):
            return False
        if words.has("guideline", "definition") and words.has("guideline", "source"):
            return sets_guideline_aside(self.report.text, self.sentence)
        if (
            len(self.timing.intervals) > 1
            and len(self.language.of("size")) > 2
            and not self.language.has("side")
        ):
            return False  # a guideline's table of sizes and intervals
        is_urged = self._is_urgent and (words.has("advice") or self._is_an_order())
        if words.has("advice", "firm", "optional") or is_urged or self.section == "recommendation":
            return True
        if any(self._follows(_QUALIFIES, test) for test in words.among(*KINDS)):
            return True
        if words[0].first == 0 and words[0].is_a("referring") and not self.language.has("size"):
            return True
        if words.has("done", "done", "seen"):
            return False
        if self.timing.ahead or self.timing.days_to_named_month or self._is_a_bare_referral():
            return True
        if self.start > _OPENING_CHARACTERS and any(map(self._is_timed_tersely, words.among(*KINDS))):
            return True
        opens = words[0].first == 0 and words[0].kind == "advice"
        if self.section in ("impression", "addendum"):
            return opens or bool(self.timing.intervals) or self._is_an_order()
        is_terse = self.end - self.start < _TERSE_CHARACTERS and words[0].first <= 2
        is_timed = bool(self.timing.intervals) and (opens or is_terse)
        is_last = _ENDS_THE_TEXT.match(self.report.text, self.end) is not None
        earlier = (
            Tags()
            if self.start > _OPENING_CHARACTERS
            else tag(self.report.text, 0, (words.first(*KINDS) or words[0]).start)
        )
        is_late = (
            self.start > _OPENING_CHARACTERS or earlier.has("size") or (is_last and earlier.has("finding"))
        )
        is_repeat = opens and words[0].is_a("repeat")
        return is_late and (
            is_timed
            or is_repeat
            or self._urges_follow_up()
            or ((is_last or self.says(_OPENS_AN_ORDER)) and self._is_an_order())
        )

    def _is_timed_tersely(self, test: Tag) -> bool:
        """As in "a cyst (MRCP 1 yr)" and "then repeat CT 4/52 afterwards"."""
        wait = next((m for m in self.timing.intervals if m.start() == test.end + 1), None)
        is_repeated = self.words.before(test, 1).has_a("repeat") and not self.language.past(test).has(
            "finding"
        )
        return wait is not None and (is_repeated or bool(_CLAUSE_BREAK.match(self.report.text, wait.end())))

    def _is_a_bare_referral(self) -> bool:
        """A clause that only says who should see the patient: "A renal mass, urology consult"."""
        text, words = self.report.text, self.words
        is_closing = self.section in ("impression", "addendum") or _ENDS_THE_TEXT.match(text, self.end)
        if not (is_closing and self.start and (visits := self._workup("referral"))):
            return False
        start = max([self.start, *(m.end() for m in _PAUSE.finditer(text, self.start, visits[0].start))])
        stop = _PAUSE.search(text, visits[0].end, self.end)
        own = words.within(start, stop.start() if stop else self.end)
        opening = own.up_to(visits[0]).among("specialty", "protocol", "urgent")
        is_bare = all(
            any(t.start <= word.start() < t.end for t in opening)
            for word in _WORD.finditer(text, start, visits[0].start)
        )
        rest = self.language.within(visits[0].end, stop.start() if stop else self.end)
        is_told = rest.among("verb", "date", "negation") or rest.has("time", "previous")
        return is_bare and own.has("specialty") and not is_told

    def _urges_follow_up(self) -> bool:
        """With no verb: "Follow to resolution", "Follow-up per Fleischner"."""
        cue = next(iter(self.words.of("advice", "follow")), None)
        is_urged = cue and (cue.is_a("to-the-end") or _PURPOSE.match(self.report.text, cue.end))
        return bool(cue and is_urged and cue.first <= 1)

    def is_unread(self) -> bool:
        """Whether it asks for something that gave no recommendation."""
        text, span = self.report.text, (self.start, self.end)
        insists = self.says(_INSISTS)
        if self.says(_TELLS) and not insists:
            return False
        if self.words.has("guideline", "definition") and self.words.has("guideline", "source"):
            return False
        if self.gives_advice() and any(self.recommendations(KINDS)):
            return False  # it was read, and an addendum took it back
        known = [(t.start, t.end) for t in self.words.among("plain", "clinical")]
        known += [found.span() for found in _LOOKALIKE.finditer(text, *span)]
        # "Control is recommended" may ask for an exam, or for none.
        vague = [
            t
            for t in self.words.of("advice")
            if t.is_a("ambiguous-follow") and self.words.has("advice", "firm")
        ]
        asked = [
            t
            for t in (*self.words.among(*KINDS, "specialty"), *vague, *self._other_requests())
            if not (any(start < t.end and t.start < end for start, end in known) or self._is_declined(t))
            and (insists or not self._is_past(t))
        ]
        cues = [
            m
            for m in _ASKS.finditer(text, *span)
            if not any(start <= m.start() < end for start, end in known)
        ]
        is_asking = cues or self.timing.ahead or self.section == "recommendation"
        if any(is_asking or self._is_timed_by_an_occasion(test) for test in asked):
            return True
        if insists and self.timing.intervals[1:] and self.language.has_a("but"):
            return True  # "not needed at 6 months, but advised at 12"
        return not self.words.among(*KINDS, "clinical", "done") and any(
            map(self._asks_for_the_unknown, self.words.of("advice", "firm"))
        )

    def _asks_for_the_unknown(self, cue: Tag) -> bool:
        """It names no known test, but a time or an acronym: "rebooked for 6/12", "MUGA advised"."""
        text = self.report.text
        unknown = untagged_words(text, self.start, self.end, [*self.words, *self.language])
        is_passive = cue.end == self.end or bool(_CLAUSE_BREAK.match(text, cue.end))
        is_named = (
            is_passive
            and not text[self.start : self.end].isupper()
            and any(
                len(word.text) > 2 and text[word.start : word.end].isupper()
                for word in unknown.within(self._clause_start(cue), cue.start)
            )
        )
        is_timed = any(0 < m.start() - cue.end <= len(" for ") for m in self.timing.intervals)
        return (is_named or is_timed) and not self._is_declined(cue)

    def _is_timed_by_an_occasion(self, test: Tag) -> bool:
        """As in "MRI on completion of therapy", which has no verb and tells no result."""
        text = self.report.text
        is_closing = self.section in ("impression", "addendum") or _ENDS_THE_TEXT.match(text, self.end)
        if test.kind not in KINDS or self.start == 0:
            return False
        if self._follows(_AFTER_A_PAUSE, test) and _OPEN_OCCASION.match(text, test.end, self.end):
            return True  # "..., echo if not already done"
        if not is_closing:
            return False
        own = self.language.within(self._clause_start(test), self.end)
        is_a_result = own.among("verb", "normal") or own.up_to(test).among(
            "finding", "trend", "negation", "same", "hedge"
        )
        ends = test.end, self.aims.own_words(test)[1]
        return not is_a_result and any(_OCCASION.match(text, end, self.end) for end in ends)

    def _other_requests(self) -> Iterator[Tag]:
        """Such as "another look", which names no test."""
        for found in _ASKED_FOR.finditer(self.report.text, self.start, self.end):
            yield tag_as_finding(self.report.text, self.start, self.end, found.span())[1]

    def _is_an_order(self) -> bool:
        """Advice with no verb: "Urgent echo today", "Adrenal CT when stable", "A mass, for biopsy"."""
        if not (test := self.words.first(*KINDS)) or test.value == "imaging":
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
        aside = _OPENS_AN_ORDER.search(text, self.start, test.start)
        opening = aside.start() if aside else max(self.start, text.rfind(";", self.start, test.start) + 1)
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
        clause = self.words.up_to(next(iter(self.language.past(test).of("conjunction", "stop")), None))
        if any(
            not self.language.within(t.end, test.start).has("conjunction") for t in clause.of("withdrawn")
        ):
            return True
        return self._is_unwanted(test) or self._follows(_AGAINST, test) or self._is_denied(test)

    def _is_unwanted(self, test: Tag) -> bool:
        """In "recommend CT, as MRI is contraindicated" the verdict is the second test's alone."""
        text, later = self.report.text, self.words.past(test)
        cited = [cue for cue in later.of("advice") if _AGENT.match(text, cue.end)]
        verdict = later.without(cited).after(cited[0] if cited else test, 7).first("done", "advice")
        if verdict is None or verdict.value != "unwanted":
            return False
        other = later.up_to(verdict).first(*KINDS)
        return not (
            other and self.words.up_to(test).has("advice") and _APART.search(text, test.end, other.start)
        )

    def _is_denied(self, test: Tag) -> bool:
        """The cue must be aimed at the test: "no effusion on CT" denies only the effusion."""
        text = self.report.text
        cue = denial_of(text, (test.start, test.end), self.start, self.end)
        if cue is None or cue.value not in ("before", "near"):
            return False
        lead = self.language.before(test, _DENIAL_REACH)
        is_aimed = cue.is_a("refusal") or not lead.among("conjunction", "purpose")
        is_close = cue.gap(test) <= _DENIAL_REACH and is_aimed and not lead.past(cue).has("finding")
        is_needless = tag(text, cue.end, test.start, vocabulary("denials")).has("need")
        return is_close or is_needless or cue.value == "near"

    def _is_past(self, test: Tag) -> bool:
        # "An earlier CT, in a month" is still to come.
        is_ahead = any(0 < m.start() - test.end < 25 for m in self.timing.ahead)
        earlier = self.language.before(test, 1).of("time", "previous")
        is_of_the_patient = self.language.before(test, 0).has("symptom")  # "in an ex-smoker CT is advised"
        is_old = bool(earlier) and not (is_ahead or is_of_the_patient or earlier.has_a("alternative"))
        cues = self.words.before(test, 4).of("done", "seen")
        dates = self.language.after(test, 1).of("date")
        is_old = is_old or (
            bool(dates)
            and not self.timing.days_to_named_month
            and bool(_DATED.search(self.report.text, test.end, dates[0].start))
        )
        is_cited = is_old or any("," not in self.report.text[cue.end : test.start] for cue in cues)
        return is_cited or self._follows(_THIS_EXAM, test) or self.words.after(test, 7).has("done", "done")

    def _workup(self, kind: AdviceKind) -> Tags:
        tests = self._wanted(kind)
        if kind == "referral" and not self.words.has("referral"):
            visits = self._wanted("visit")
            return Tags(
                visit
                for visit in visits
                if self.words.before(visit, 0).has("specialty") or self.words.after(visit, 1).has("specialty")
            )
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
        cues = cues.without(t for t in cues if words.after(t, 0).has("biopsy"))  # "repeat FNA in 3 months"
        if not self.timing.intervals:
            is_asked = (
                words.has("advice", "firm", "optional")
                or self._urges_follow_up()
                or self.section == "recommendation"
            )
            cues = Tags(t for t in cues.of("advice", "follow") if is_asked and self._is_asked_for(t))
        is_meant = (
            cues
            and not words.among("clinical", "specialty", "done")
            and not any(organs_of_test(t.value) for t in words.of("referral"))
            and not self.language.has_a("refusal")
        )
        return Tags(cues[:1] if is_meant else [])

    def _is_asked_for(self, cue: Tag) -> bool:
        """As "follow-up" is not in "attention on follow-up" or "follow-up of the mass shows growth"."""
        cues = [t for t in self.words.of("advice", "firm", "optional") if t.gap(cue) <= _CUE_REACH]
        is_aimed = bool(cues) or cue.first <= 1
        return is_aimed and not (
            self._follows(_IN_PASSING, cue) or self._is_declined(cue) or cue.is_a("ambiguous-follow")
        )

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
        if cue.start > test.end and cue.text == "consideration" and self._follows(_FOR_WHAT, cue):
            return False  # "a referral for consideration of biopsy"
        return not _NEXT_STEP.search(self.report.text, test.end, cue.start)

    def _condition(self, test: Tag) -> str | None:
        cue = next((cue for cue in self.words.of("condition") if self._governs(cue, test)), None)
        if cue is None or self._follows(_SOONER, cue):
            return None  # "in a year, or sooner if symptomatic" is firm advice
        stop = _CLAUSE_BREAK.search(self.report.text, cue.start, self.end)
        return " ".join(self.report.text[cue.start : stop.start() if stop else self.end].split())
