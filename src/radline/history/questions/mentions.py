"""Finds the sentences that assert or deny a subject, whether or not the timeline has a row for it."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from typing import Literal

from radline.domain.answers import Citation
from radline.domain.reports import Span
from radline.domain.timelines import Exam
from radline.history.cells import Cell
from radline.history.chart import Chart, wording
from radline.history.grid import Row
from radline.history.questions.kinds import A_GROWTH, bears_on, is_the_same
from radline.history.questions.query import Subject
from radline.history.questions.spelling import is_denied, uses, word_pattern
from radline.nlp.linking.geometry import agreement, are_opposite
from radline.nlp.organs import NEIGHBOURS, field_organ, named_organ, region_of
from radline.nlp.phrases import phrase_organ, phrase_tags
from radline.nlp.places import read_place
from radline.nlp.syntax.negated_trends import settle_negated_trends
from radline.nlp.syntax.negation import denied, purposes
from radline.nlp.text.tags import Tag, Tags, tag
from radline.nlp.words.anatomy import kinship_of, read_structures, structure_tags
from radline.nlp.words.kinship import family
from radline.nlp.words.profiles import CHEST, whole_organ
from radline.nlp.words.screening import Phrases

State = Literal["asserted", "hedged", "denied"]
_NEAR = 40


@dataclass(frozen=True)
class Mention:
    exam: Exam
    citation: Citation
    state: State
    is_placed: bool = True
    """False where the subject has a side or a lobe, and the sentence gives none."""

    @property
    def tags(self) -> Tags:
        return _tags(self.citation.quote, "lung")


class Sentences:
    """What the reports state, without their histories, techniques and footers."""

    def __init__(self, chart: Chart) -> None:
        self._chart = chart
        self._split: dict[str, list[tuple[Citation, str | None]]] = {}

    def _of(self, exam: Exam) -> list[tuple[Citation, str | None]]:
        """Each with the organ of its heading, or else of its exam."""
        chart, text = self._chart, self._chart.texts[exam.report_id]
        if exam.report_id not in self._split:
            self._split[exam.report_id] = [
                (chart.cite(exam, p.start, p.sentence.end), field_organ(p.label) or region_of(exam.exam))
                for p in chart.passages(exam)
                if p.section not in ("context", "footer") and not text.startswith("?", p.start)
            ]
        return self._split[exam.report_id]

    def _matching(self, pattern: Phrases) -> Iterator[tuple[Exam, Citation, re.Match[str]]]:
        for exam in self._chart.exams:
            if pattern.search(self._chart.texts[exam.report_id]):
                yield from ((exam, c, found) for c, _ in self._of(exam) if (found := pattern.search(c.quote)))

    def about(self, subject: Subject, skipping: Collection[str] = ()) -> list[Mention]:
        """Oldest first, without the reports to skip. To call an organ normal is to deny a lesion in it, and
        that it is enlarged."""
        if not (subject.head or subject.words):
            return []
        organ = "lung" if subject.is_of_the_lung else subject.organ
        judge = cache(partial(_state, subject, organ, _unlisted(subject, organ)))
        return [
            Mention(exam, cited, "hedged" if state == "unplaced" else state, state != "unplaced")
            for exam in self._chart.exams
            if exam.report_id not in skipping
            for cited, around in self._of(exam)
            if (state := judge(cited.quote, around))
        ]

    def of(self, cell: Cell) -> list[Citation]:
        """The sentences that hold the cell's findings."""
        spans = [span for finding in cell.findings for span in finding.evidence]
        return [c for c, _ in self._of(cell.exam) if any(s.start < c.end and c.start < s.end for s in spans)]

    def rows_of(self, *sentences: Citation) -> set[Row]:
        """The rows that have a finding in any of these sentences."""
        return {
            row
            for cited in sentences
            for row, s in self._spans.get(cited.report_id, ())
            if s.start < cited.end and cited.start < s.end
        }

    @cached_property
    def _spans(self) -> dict[str, list[tuple[Row, Span]]]:
        spans: dict[str, list[tuple[Row, Span]]] = {}
        for row in self._chart.rows:
            for finding in row.group.findings:
                spans.setdefault(finding.report_id, []).extend((row, span) for span in finding.evidence)
        return spans

    def recalling(self, size_mm: float) -> list[Mention]:
        """Those that may give this as an earlier size, as "now 13 mm, was 9 mm" does."""
        written = f"{size_mm:g}|{size_mm / 10:.1f}".replace(".", "[.,]")
        found = self._matching(Phrases(rf"(?<![\d.,/])(?:{written})(?![\d/]|[.,]\d)"))
        mentions = (Mention(exam, cited, "hedged") for exam, cited, _ in found)
        return [mention for mention in mentions if mention.tags.has("size") and mention.tags.has("time")]

    def having(self, words: Iterable[str]) -> list[Mention]:
        """Those with all of the words, judged by the last of them."""
        *others, last = (word for phrase in words for word in phrase.split())
        return [
            Mention(exam, cited, state_of(cited.quote, [found.span()]))
            for exam, cited, found in self._matching(word_pattern(last))
            if all(uses(cited.quote, word) for word in others)
        ]

    def naming(self, subject: Subject) -> list[Mention]:
        """Those with all of its words, where "CBD" will do for "bile duct"."""
        found = self.having(word for word in subject.text.split() if word != "in")
        organ, known = subject.organ, {m.citation for m in found}
        if (
            organ
            and not (subject.head or subject.words)
            and (parts := set(read_structures(organ, subject.text)))
        ):
            found += [
                Mention(exam, cited, "asserted")
                for exam in self._chart.exams
                for cited, _ in self._of(exam)
                if cited not in known
                and any(t.value == organ for t in tag(cited.quote).of("organ"))
                and any(part.startswith(tuple(parts)) for part in read_structures(organ, cited.quote))
                and not are_opposite(subject.place.side, read_place(tag(cited.quote)).side)
            ]
        return sorted(found, key=lambda m: (m.exam.date, m.citation.start))


def overlap(one: Citation, other: Citation) -> bool:
    return one.report_id == other.report_id and one.start < other.end and other.start < one.end


@lru_cache(maxsize=8192)
def _tags(sentence: str, organ: str) -> Tags:
    return settle_negated_trends(phrase_tags(sentence, organ=organ))


def state_of(sentence: str, spans: list[tuple[int, int]]) -> State:
    """Whether the sentence asserts, doubts or denies the thing that is named at these spans."""
    after = sentence[max(end for _, end in spans) :][:_NEAR]
    if any(is_denied(sentence, span) for span in spans):
        is_measured_now = tag(after).has("size") and {t.value for t in tag(after).of("time")} == {"now"}
        return "hedged" if is_measured_now else "denied"  # the denial may be of something before it
    if wording("unlikely").search(after) or wording("rather-than").search(sentence[: spans[0][0]]):
        return "hedged"
    tags = _tags(sentence, "lung")
    is_queried = any(t.start < spans[0][0] or t.is_a("not-excluded") for t in tags.of("hedge"))
    is_unsure = (
        is_queried
        or tags.among("purpose", "unassessed")
        or tags.has("negation", "after")
        or tags.has("trend", "resolved")
    )
    return "hedged" if is_unsure or wording("in-prospect").search(sentence) else "asserted"


def said_of(quality: Subject, sentence: str, organ: str) -> State | None:
    """Whether a sentence on some finding gives it the quality."""
    tags = _tags(sentence, organ)
    spans = [next(_naming(head, sentence, tags, organ, exactly=True), None) for head in quality.heads]
    others = [
        t.text for t in quality.tags if t.kind != "finding" and not quality.heads.within(t.start, t.end)
    ]
    for word in (word for phrase in (*quality.words, *others) for word in phrase.split()):
        found = word_pattern(word).search(sentence)
        spans.append(found.span() if found else None)
    return state_of(sentence, [span for span in spans if span]) if spans and all(spans) else None


def _unlisted(subject: Subject, organ: str | None) -> list[Phrases]:
    """The subject's words that no tag or structure stands for, so that a sentence must have them."""
    parts = structure_tags(organ or "", subject.text, 0, len(subject.text))
    words = [word for word in subject.words if not any(word in t.text.split() for t in parts)]
    words += [t.text for t in subject.tags.of("density") if not subject.heads.within(t.start, t.end)]
    return [word_pattern(word) for phrase in words for word in phrase.split()]


def _state(
    subject: Subject, organ: str | None, words: list[Phrases], sentence: str, around: str | None
) -> State | Literal["unplaced"] | None:
    found = [word.search(sentence) for word in words]
    if not all(found):
        return None
    tags = _tags(sentence, organ or "abdomen")
    named = [list(_naming(head, sentence, tags, organ)) for head in subject.heads]
    if not all(named):
        is_cleared = not words and len(named) == 1 and _is_normal(subject, sentence, tags, organ)
        return "denied" if is_cleared and _place(subject, sentence, tags, around, organ) else None
    if not (place := _place(subject, sentence, tags, around, organ)):
        return None
    fixed = [match.span() for match in found if match]
    states = (
        {state_of(sentence, [*fixed, span, *(s[0] for s in named[1:])]) for span in named[0]}
        if named
        else set()
    )
    state = min(states or {state_of(sentence, fixed)}, key=("asserted", "hedged", "denied").index)
    if state == "denied":
        start = min(span[0] for span in (*fixed, *(span for spans in named for span in spans)))
        return None if wording("only-the-rest").search(sentence[:start]) else state
    return state if place == "there" else None if place == "whole" else "unplaced"


def _naming(
    head: Tag, sentence: str, tags: Tags, organ: str | None, exactly: bool = False
) -> Iterator[tuple[int, int]]:
    """Where the sentence names the kind, by any of its names or else by the question's own word."""
    within, scope = organ if organ and organ != "node" else "soft-tissue", denied(tags)
    named = [
        (t.start, t.end)
        for t in tags.of("finding").without(purposes(tags))
        if is_the_same(head, t, within, t in scope)
        or (organ and not exactly and bears_on(head, t, within, t in scope))
    ]
    yield from named
    found = not named and uses(sentence, head.text) and word_pattern(head.text.split()[-1]).search(sentence)
    if found and not any(t.start <= found.start() < t.end and " " in t.text for t in tags.of("finding")):
        yield found.span()


def _is_normal(subject: Subject, sentence: str, tags: Tags, organ: str | None) -> bool:
    if organ == "lung":
        is_pleural = subject.head is not None and family(subject.head.value) in ("effusion", "pneumothorax")
        clear = wording("clear").search(sentence)
        is_its_part = clear is not None and is_pleural == ("pleura" in clear[0].lower())
        return is_its_part and not tags.among("finding", "except", "side") and not uses(sentence, "otherwise")
    is_plain = tags.has("normal") and not tags.among("finding", "except", "size", "trend")
    if not (organ and subject.head and is_plain):
        return False
    if family(subject.head.value) == "enlargement":  # a normal valve says nothing of the heart's size
        is_whole = set(read_structures(organ, sentence)) <= set(read_structures(organ, subject.text))
        return is_whole and organ in {whole_organ(t.value) for t in tags.of("organ")}
    return subject.head.value in A_GROWTH


def _place(
    subject: Subject, sentence: str, tags: Tags, around: str | None, organ: str | None
) -> Literal["there", "maybe", "whole"] | None:
    """Whether it speaks of the subject's place, may do so, or speaks of the whole organ that holds that."""
    place = read_place(tags)
    if are_opposite(subject.place.side, place.side):
        return None
    if organ == "lung":
        stated = named_organ(tags) or around or "lung"
        is_its_own = tags.has("chest") or any(phrase_organ(Tags([t])) == "lung" for t in tags.of("finding"))
        if (
            not (is_its_own or stated in (*CHEST, *NEIGHBOURS))
            or agreement(subject.place.sites, place.sites) < 0
        ):
            return None
        return "maybe" if subject.place.sites and not place.sites else "there"
    is_worded = bool(subject.sites) and all(uses(sentence, t.text) for t in subject.sites)
    if is_worded or not (organ or subject.sites):
        return "maybe" if subject.place.side and not place.side else "there"
    organs = {whole_organ(t.value) for t in tags.of("organ")} or {
        whole_organ(named_organ(tags) or around or "")
    }
    organs |= {phrase_organ(Tags([head])) or "" for head in tags.of("finding")}
    if not subject.sites:
        return "there"
    if organ not in organs or organ is None:
        return None
    asked, parts = (read_structures(organ, text) for text in (subject.text, sentence))
    if (near := kinship_of(asked, parts)) < 0:
        return None
    return "there" if near > 0 or not asked else "whole"
