"""Reads the stretch of a report that a model points at, by the same rules as everything else.

The model chooses the words. What they say, and whether their sentence asserts it, comes from the report.
"""

from dataclasses import replace

from radline.agents.timeline.claims import claimed_families, find_head
from radline.domain.findings import Claim, Finding
from radline.domain.reports import Span
from radline.nlp.findings import to_findings
from radline.nlp.layout.forms import record_tags
from radline.nlp.layout.sections import STATES_FINDINGS, Passage
from radline.nlp.measurements import size_roles
from radline.nlp.organs import ELSEWHERE, UNSURE, named_organ
from radline.nlp.reading import ParsedReport
from radline.nlp.syntax.clauses import Clause
from radline.nlp.syntax.mentions import Statement, sort_tags
from radline.nlp.text.quotes import QuoteFinder
from radline.nlp.text.tags import WHERE, Tag, Tags, tag
from radline.nlp.words.kinship import family
from radline.nlp.words.lexicon import concepts
from radline.nlp.words.profiles import CHEST

_MAX_SENTENCES = 6


class UnsupportedError(Exception):
    """The report does not say what was claimed. The message is the reason."""


class Grounder:
    def __init__(self, parsed: ParsedReport) -> None:
        self.report, self._passages, self._clauses = parsed.report, parsed.passages, parsed.clauses
        self.quotes = QuoteFinder(parsed.report.text)

    def passages_at(self, span: Span) -> list[Passage]:
        return [p for p in self._passages if p.start < span.end and span.start < p.sentence.end]

    def places_of(self, claim: Claim) -> list[Span]:
        """Where the quote is. One with no subject, such as "It measures 6 mm", is widened to its clause."""
        return [self._with_its_subject(claim, span) for span in self.quotes.find(claim.quote)]

    def _with_its_subject(self, claim: Claim, span: Span) -> Span:
        around = (c for c in self._clauses if c.head.text and c.head.end <= span.start < c.end)
        if (clause := next(around, None)) is None:
            return span
        quoted = tag(self.report.text, span.start, span.end)
        if quoted.among(*WHERE) or quoted.has("pronoun", "one"):
            return span
        is_named = find_head(claim, span, quoted, self.quotes, self._clauses).text
        return span if is_named else Span(start=clause.start, end=clause.end)

    def ground(self, claim: Claim, span: Span, others: list[Span]) -> Finding:
        """`others` are the stretches that the model's other claims point at."""
        passages = self.passages_at(span)
        if not passages or any(p.section not in STATES_FINDINGS for p in passages):
            raise UnsupportedError("it is in a part of the report that states no findings")
        if len(passages) > _MAX_SENTENCES:
            raise UnsupportedError("the quote runs over too many sentences")
        words = Tags(t for sentence in self._sentences(passages) for t in sentence)
        if words.has("general") and not words.among("side", "size"):
            raise UnsupportedError("it speaks of findings in general")
        quoted = words.within(span.start, span.end)
        head = find_head(claim, span, quoted, self.quotes, self._clauses)
        known = next((c for c in self._clauses if _holds(c, head, span)), None)
        if known and known.needs_row:
            clause = known  # "the known nodule is not seen" denies it, and says that it is gone
        else:
            own = self._without_neighbours(span, head, known)
            if known and not head.text:
                head = replace(head, start=known.head.start, end=known.head.start)
            clause = self._clause(head, _widened(own, head, known, others), known)
            clause.organ = _known_organ(clause, known) if known else self._organ(clause, quoted, passages[0])
        findings = to_findings(self.report, clause)
        if not findings:
            raise UnsupportedError("it reports nothing abnormal")
        finding = next((f for f in findings if family(f.concepts[0]) in claimed_families(claim)), findings[0])
        return finding.model_copy(update={"needs_row": False})

    def _without_neighbours(self, span: Span, head: Tag, known: Clause | None) -> Span:
        """A quote may run on into another finding, whose size, side and trend are not this one's."""
        if known:
            start, end = known.start, known.end
        else:
            own = [p for p in self.passages_at(span) if p.start <= head.start] or self.passages_at(span)[:1]
            start, end = own[-1].start, own[-1].sentence.end
        inside = [
            clause.head.start
            for clause in self._clauses
            if clause.head.text and span.start <= clause.head.start < span.end
            if not (known and self._go_together(known, clause))
        ]
        return Span(
            start=start if any(at < start for at in inside) else span.start,
            end=end if any(at >= end for at in inside) else span.end,
        )

    def _go_together(self, one: Clause, other: Clause) -> bool:
        """As in "scarring and cavitation at the right apex", which a model may take for one finding."""
        findings = [f for clause in (one, other) for f in to_findings(self.report, clause)]
        facts = {(f.place.sites, f.size_mm, f.change) for f in findings}
        return len(facts) == 1 and bool(findings[0].place.sites)

    def _sentences(self, passages: list[Passage]) -> list[Tags]:
        text = self.report.text
        return [
            record_tags(text, p.record) if p.record else tag(text, p.start, p.sentence.end) for p in passages
        ]

    def _statement(self, head: Tag, passages: list[Passage]) -> Statement:
        """What the sentences assert, with the head among their words."""
        sentences, whole = self._sentences(passages), Statement(Tags())
        own = max(index for index, passage in enumerate(passages) if passage.start <= head.start or not index)
        if not any(t.kind == "finding" and t.start == head.start for t in sentences[own]):
            before = [t for t in sentences[own] if t.start < head.start]
            head.first = head.last = before[-1].last + 1 if before else 0
            sentences[own].insert(len(before), head)
        for sentence in sentences:
            statement = sort_tags(sentence.apart_from(whole.tags))
            whole.tags += statement.tags
            whole.landmarks |= statement.landmarks
        return whole

    def _clause(self, head: Tag, span: Span, known: Clause | None) -> Clause:
        passages = self.passages_at(span)
        statement = self._statement(head, passages)
        inside = statement.tags.within(span.start, span.end)
        asserted = next((t for t in inside.of("finding") if t.start == head.start), None)
        if asserted is None:
            raise UnsupportedError("the report denies it, or only asks about it")
        tags = inside.without(statement.landmarks - {asserted})
        clause = Clause(Tags([asserted]), span.start, span.end, tags=tags, section=passages[0].section)
        clause.landmarks = inside.without(tags)
        if known:
            self._inherit(clause, known)
        return clause

    def _inherit(self, clause: Clause, known: Clause) -> None:
        """Takes what the rules knew of the whole clause, so that cropping it cannot change its meaning."""
        text = self.report.text
        clause.heads = known.heads.within(clause.start, clause.end) or clause.heads
        clause.diagnoses = Tags(head for head in known.diagnoses if head in clause.heads[1:])
        clause.borrowed, clause.is_one = known.borrowed, known.is_one
        if known.start < clause.start:
            old = {size.start for size, role in size_roles(text, known.tags).items() if role != "current"}
            roles = size_roles(text, clause.tags)
            clause.tags = clause.tags.without(
                s for s, role in roles.items() if role == "current" and s.start in old
            )
        if known.tags.has("trend", "resolved") and not clause.tags.has("trend", "resolved"):
            clause.tags += known.tags.among("trend", "partly", "same")

    def _organ(self, clause: Clause, quoted: Tags, passage: Passage) -> str:
        """For words that the rules did not take for a finding, the model needs the context's support."""
        organ, concept = named_organ(clause.tags, clause.head), concepts().get(clause.head.value)
        if organ not in (*CHEST, None):
            raise UnsupportedError("it belongs to another organ")
        if quoted.has("normal") and not clause.tags.among("size", "trend"):
            raise UnsupportedError("it reports nothing abnormal")
        if clause.is_implied and (
            clause.tags.has("organ", "device") or not clause.tags.among("size", *WHERE, "pronoun")
        ):
            raise UnsupportedError("it names no finding")
        is_telling = not clause.is_implied and concept is not None and concept.organ in (*CHEST, "usually")
        organ = (
            organ
            or named_organ(passage.label)
            or ("lung" if is_telling or self._is_among_lung_findings(clause) else None)
        )
        if organ is None or organ not in CHEST:
            raise UnsupportedError("nothing places it in the lungs, airways or pleura")
        return organ

    def _is_among_lung_findings(self, clause: Clause) -> bool:
        earlier = [c for c in self._clauses if c.start <= clause.start]
        is_described = bool(clause.tags.among("size", "trend", "degree", *WHERE))
        return is_described and (not earlier or earlier[-1].organ in (*CHEST, UNSURE))


def _holds(clause: Clause, head: Tag, span: Span) -> bool:
    if clause.denial:
        return False
    if head.text:
        return any(own.start == head.start and own.text for own in clause.heads)
    return clause.is_implied and clause.start < span.end and span.start < clause.end


def _widened(span: Span, head: Tag, known: Clause | None, others: list[Span]) -> Span:
    """The whole clause, unless another claim has a finding of its own in it."""
    if known is None:
        return span
    whole = Span(start=min(span.start, known.start), end=max(span.end, known.end))
    rivals = [other for other in others if not other.start <= head.start < other.end]
    return span if any(whole.overlap(other) > span.overlap(other) for other in rivals) else whole


def _known_organ(clause: Clause, known: Clause) -> str:
    """The model may settle what the rules were unsure of, but not overrule a named organ."""
    if known.organ in CHEST:
        return known.organ
    if known.organ in (UNSURE, ELSEWHERE) or (
        clause.tags.has("unit", "lobe") and not known.tags.has("organ")
    ):
        return "lung"
    raise UnsupportedError("it belongs to another organ")
