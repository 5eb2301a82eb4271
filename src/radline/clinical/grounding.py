"""Reads the stretch of a report that a model points at, by the same rules as everything else.

The model chooses the words. What they say, and whether their sentence asserts it, comes from the report.
"""

import re
from dataclasses import replace

from radline.clinical.clauses import Clause
from radline.clinical.findings import to_findings
from radline.clinical.forms import record_tags
from radline.clinical.kinship import family
from radline.clinical.measurements import size_roles
from radline.clinical.mentions import sort_tags
from radline.clinical.organs import CHEST, ELSEWHERE, UNSURE, named_organ
from radline.clinical.quotes import QuoteFinder
from radline.clinical.reading import ParsedReport
from radline.clinical.sections import STATES_FINDINGS, Passage
from radline.clinical.tags import WHERE, Tag, Tags, tag
from radline.domain.findings import Claim, Finding
from radline.domain.reports import Span

_MAX_SENTENCES = 6
_SENTENCE_GAP = 1000
"""Added to the word counts of each later sentence, to keep their words apart."""


class UnsupportedError(Exception):
    """The report does not say what was claimed. The message is the reason."""


class Grounder:
    def __init__(self, parsed: ParsedReport) -> None:
        self.report, self.passages, self._clauses = parsed.report, parsed.passages, parsed.clauses
        self.quotes = QuoteFinder(parsed.report.text)

    def passages_at(self, span: Span) -> list[Passage]:
        return [p for p in self.passages if _start(p) < span.end and span.start < p.sentence.end]

    def ground(self, claim: Claim, span: Span, others: list[Span]) -> Finding:
        """`others` are the stretches that the model's other claims point at."""
        passages = self.passages_at(span)
        if not passages or any(p.section not in STATES_FINDINGS for p in passages):
            raise UnsupportedError("it is in a part of the report that states no findings")
        if len(passages) > _MAX_SENTENCES:
            raise UnsupportedError("the quote runs over too many sentences")
        head = self._head(claim, span, passages)
        known = next((c for c in self._clauses if _holds(c, head, span)), None)
        if known and known.needs_row:
            clause = known  # "the known nodule is not seen" denies it, and says that it is gone
        else:
            clause = self._clause(head, self._widened(span, known, others), passages, known)
        findings = to_findings(self.report, clause)
        if not findings:
            raise UnsupportedError("it reports nothing abnormal")
        claimed = {family(t.value) for t in tag(claim.type).of("finding")}
        finding = next((f for f in findings if family(f.concepts[0]) in claimed), findings[0])
        return finding.model_copy(update={"needs_row": False})

    def _head(self, claim: Claim, span: Span, passages: list[Passage]) -> Tag:
        """The words that name the finding: ours where we know them, otherwise the model's."""
        text = self.report.text
        ours = Tags(
            t
            for p in passages
            for t in tag(text, _start(p), p.sentence.end).of("finding").within(span.start, span.end)
        )
        claimed = {family(t.value) for t in tag(claim.type).of("finding")}
        if match := next((t for t in ours if family(t.value) in claimed), None):
            return match
        named = next((s for s in self.quotes.find(claim.type) if span.overlap(s) == s.end - s.start), None)
        if named and (words := _naming_words(text, named)):
            return Tag("finding", words, words, named.start, named.end, 0, 0)
        if ours:
            return ours[0]
        # The noun is left out, as in "the larger one". The model's is good if the report uses it.
        used = [c.head.value for c in self._clauses if not c.denied and c.organ in CHEST]
        implied = [
            c.head.value for c in self._clauses if c.is_implied and c.start < span.end and span.start < c.end
        ]
        noun = next((name for name in used if family(name) in claimed), next(iter(implied), "finding"))
        return Tag("finding", noun, "", span.end, span.end, 0, 0)

    def _widened(self, span: Span, known: Clause | None, others: list[Span]) -> Span:
        """The whole clause, unless another claim has a part of it."""
        if known is None:
            return span
        whole = Span(start=min(span.start, known.start), end=max(span.end, known.end))
        return span if any(whole.overlap(other) > span.overlap(other) for other in others) else whole

    def _clause(self, head: Tag, span: Span, passages: list[Passage], known: Clause | None) -> Clause:
        asserted, landmarks, in_span = self._assertions(head, self.passages_at(span) or passages, span)
        head = next(
            (t for t in asserted if t.kind == "finding" and (t.start, t.end) == (head.start, head.end)), head
        )
        if head not in asserted:
            raise UnsupportedError("the report denies it, or only asks about it")
        tags = asserted.within(span.start, span.end).without(landmarks - {head})
        if known:
            # A quote that starts after "previously" must not turn an old size into a current one.
            old = {
                size.start
                for size, role in size_roles(self.report.text, known.tags).items()
                if role != "current"
            }
            misread = [
                s
                for s, role in size_roles(self.report.text, tags).items()
                if role == "current" and s.start in old
            ]
            tags = tags.without(misread) if known.start < span.start else tags
        is_ours = known is not None and any(h.start == head.start for h in known.heads)
        heads = (
            Tags(h for h in known.heads if span.start <= h.start and h.end <= span.end)
            if known and is_ours
            else Tags()
        )
        clause = Clause(heads or Tags([head]), span.start, span.end, tags=tags, section=passages[0].section)
        clause.landmarks = Tags(t for t in asserted.within(span.start, span.end) if t in landmarks)
        if known:
            clause.diagnoses = Tags(h for h in known.diagnoses if h in clause.heads[1:])
            clause.borrowed = known.borrowed
            clause.is_one = known.is_one
        clause.organ = self._organ(clause, known if is_ours else None, in_span, passages[0])
        return clause

    def _assertions(self, head: Tag, passages: list[Passage], span: Span) -> tuple[Tags, set[Tag], Tags]:
        """What the sentences assert, with the head among their words; their landmarks; all the span's tags."""
        asserted, landmarks, in_span = Tags(), set[Tag](), Tags()
        for index, passage in enumerate(passages):
            start, end = _start(passage), passage.sentence.end
            tags = (
                record_tags(self.report.text, passage.record)
                if passage.record
                else tag(self.report.text, start, end)
            )
            tags = Tags(
                replace(t, first=t.first + index * _SENTENCE_GAP, last=t.last + index * _SENTENCE_GAP)
                for t in tags
            )
            is_here = start <= head.start <= end or (index == len(passages) - 1 and head.start > end)
            if is_here and not any(t.kind == "finding" and t.start == head.start for t in tags):
                _insert(head, tags)
            in_span += tags.within(span.start, span.end)
            statement = sort_tags(tags)
            asserted, landmarks = Tags([*asserted, *statement.tags]), landmarks | statement.landmarks
        return asserted, landmarks, in_span

    def _organ(self, clause: Clause, known: Clause | None, in_span: Tags, passage: Passage) -> str:
        organ = known.organ if known else named_organ(clause.tags, clause.head)
        if organ not in (*CHEST, UNSURE, ELSEWHERE, None) and not (
            known and clause.tags.has("unit", "lobe") and not known.tags.has("organ")
        ):
            raise UnsupportedError("it belongs to another organ")
        if known:
            return organ if organ in CHEST else "lung"
        is_news = clause.tags.among("size") or clause.tags.has("trend")
        if in_span.has("normal") and not is_news:
            raise UnsupportedError("it reports nothing abnormal")
        if clause.tags.has("organ", "device") and not clause.head.text:
            raise UnsupportedError("it is a device")
        around = named_organ(passage.label) or ("lung" if self._follows_a_lung_finding(clause) else None)
        if (organ or around) not in CHEST:
            raise UnsupportedError("nothing places it in the lungs, airways or pleura")
        return organ or around or "lung"

    def _follows_a_lung_finding(self, clause: Clause) -> bool:
        """With no organ named, only a measured, placed or changing thing beside lung findings counts."""
        earlier = [c for c in self._clauses if c.start <= clause.start]
        is_described = bool(clause.tags.among("size", "trend", "degree", *WHERE))
        return is_described and (not earlier or earlier[-1].organ in (*CHEST, UNSURE))


def _start(passage: Passage) -> int:
    return passage.sentence.start if passage.label_start is None else passage.label_start


def _holds(clause: Clause, head: Tag, span: Span) -> bool:
    if not head.text:
        return clause.is_implied and not clause.denied and clause.start < span.end and span.start < clause.end
    return not clause.denied and any(h.start == head.start and h.text for h in clause.heads)


def _naming_words(text: str, span: Span) -> str:
    """The model's name for a finding, if any word in it is more than a place, a size or a cue."""
    tags = tag(text, span.start, span.end)
    words = list(re.finditer(r"[^\W\d_][\w-]*", text[span.start : span.end]))
    free = [
        w for w in words if len(w[0]) > 3 and not any(t.start <= span.start + w.start() < t.end for t in tags)
    ]
    if not free or tags.has("finding") or tags.has("organ"):
        return ""
    placed = tags.among(*WHERE, "unit", "size", "trend", "degree")
    return " ".join(
        w[0].lower() for w in words if not any(t.start <= span.start + w.start() < t.end for t in placed)
    )


def _insert(head: Tag, tags: Tags) -> None:
    before = Tags(t for t in tags if t.start < head.start)
    head.first = head.last = before[-1].last + 1 if before else 0
    tags.insert(len(before), head)
