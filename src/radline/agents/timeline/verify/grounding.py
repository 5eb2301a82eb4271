"""Reads the stretch of a report that a held model points at, by the same rules as everything else.

The model chooses the words. What they say, and whether their sentence asserts it, comes from the report.
"""

import re
from dataclasses import replace

from radline.agents.timeline.verify.evidence import MAX_SENTENCES, Evidence, UnsupportedError
from radline.domain.findings import Claim, Finding
from radline.domain.reports import Span
from radline.nlp.findings import to_findings
from radline.nlp.layout.forms import record_tags
from radline.nlp.layout.sections import STATES_FINDINGS, Passage
from radline.nlp.measurements import size_roles
from radline.nlp.organs import ELSEWHERE, UNSURE, Around, field_organ, named_organ, region_of, settled
from radline.nlp.phrases import phrase_tags
from radline.nlp.reading import ParsedReport
from radline.nlp.syntax.clauses import Clause
from radline.nlp.syntax.mentions import Statement, sort_tags
from radline.nlp.syntax.placing import find_organ
from radline.nlp.syntax.structures import find_structures
from radline.nlp.text.quotes import QuoteFinder
from radline.nlp.text.tags import WHERE, Tag, Tags, tag
from radline.nlp.words.kinship import family
from radline.nlp.words.lexicon import concepts, vocabulary
from radline.nlp.words.profiles import CHEST, profiles, whole_organ

_WORD = re.compile(r"[^\W\d_][\w-]*")
_SHORTEST_NAME = 4


class Grounder(Evidence):
    def __init__(self, parsed: ParsedReport) -> None:
        super().__init__(parsed)
        self._clauses = [
            clause if whole_organ(clause.organ) in profiles() else replace(clause, organ=UNSURE)
            for clause in parsed.clauses
        ]
        self._region = region_of(parsed.report.exam)

    def is_asserted(self, span: Span) -> bool:
        """Whether the rules find something there, as they do in "Nodule 2: 4 mm. Change: none"."""
        return any(not c.denial and span.start <= c.start and c.end <= span.end for c in self._clauses)

    def places_of(self, claim: Claim) -> list[Span]:
        """Where the quote is. One with no subject, such as "It measures 6 mm", is widened to its clause."""
        return [self._with_its_subject(claim, span) for span in self.quotes.find(claim.quote)]

    def _with_its_subject(self, claim: Claim, span: Span) -> Span:
        around = (c for c in self._clauses if c.head.text and c.head.end <= span.start < c.end)
        if (clause := next(around, None)) is None:
            return span
        quoted = self._words(self.passages_at(span)).within(span.start, span.end)
        if quoted.among(*WHERE) or quoted.has("pronoun", "one"):
            return span
        is_named = _find_head(claim, span, quoted, self.quotes, self._clauses).text
        return span if is_named else Span(start=clause.start, end=clause.end)

    def ground(self, claim: Claim, span: Span, others: list[Span]) -> Finding:
        """`others` are the stretches that the model's other claims point at."""
        passages = self.passages_at(span)
        if not passages or any(p.section not in STATES_FINDINGS for p in passages):
            raise UnsupportedError("it is in a part of the report that states no findings")
        if len(passages) > MAX_SENTENCES:
            raise UnsupportedError("the quote runs over too many sentences")
        words = self._words(passages)
        if words.has("general") and not words.among("side", "size"):
            raise UnsupportedError("it speaks of findings in general")
        quoted = words.within(span.start, span.end)
        head = _find_head(claim, span, quoted, self.quotes, self._clauses)
        holding = [c for c in self._clauses if _holds(c, head, span)]
        known = max(holding, key=lambda c: _fit(c, span), default=None)
        if known and known.needs_row:
            clause = known  # "the known nodule is not seen" denies it, and says that it is gone
        else:
            own = _widened(self._without_neighbours(span, head, known), head, known, others)
            if known and not head.text:
                head = replace(head, start=known.head.start, end=known.head.start)
            if known and _stands(known, head, own):
                clause = known
            else:
                clause = self._clause(head, own, known)
                self._place(clause, known, quoted, passages[0])
        findings = to_findings(self.report, clause)
        if not findings:
            raise UnsupportedError("it reports nothing abnormal")
        finding = next(
            (f for f in findings if family(f.concepts[0]) in _claimed_families(claim)), findings[0]
        )
        return finding.model_copy(update={"needs_row": False})

    def twins(self, finding: Finding) -> list[Finding]:
        """The other places of words such as "liver and bone metastases", which a model quotes once."""
        clauses = [
            clause
            for clause in self._clauses
            if not clause.denial and clause.start <= finding.span.start and finding.span.end <= clause.end
        ]
        return [
            twin.model_copy(update={"needs_row": False, "method": finding.method})
            for clause in (clauses if clauses[1:] else ())
            for twin in to_findings(self.report, clause)
            if twin.span == finding.span and twin.type == finding.type
            if (twin.organ, twin.place.structures) != (finding.organ, finding.place.structures)
        ]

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

    def _words(self, passages: list[Passage]) -> Tags:
        return Tags(t for sentence in self._sentences(passages) for t in sentence)

    def _sentences(self, passages: list[Passage]) -> list[Tags]:
        text = self.report.text
        return [
            record_tags(text, p.record)
            if p.record
            else phrase_tags(text, p.start, p.sentence.end, next(filter(None, self._around(p)), None))
            for p in passages
        ]

    def _around(self, passage: Passage) -> list[str | None]:
        """The organs of its heading, of the last finding up to its end, and of the exam."""
        earlier = (c.organ for c in reversed(self._clauses) if c.start < passage.sentence.end)
        latest = next(earlier, None)
        return [field_organ(passage.label), None if latest == UNSURE else latest, self._region]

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

    def _place(self, clause: Clause, known: Clause | None, quoted: Tags, passage: Passage) -> None:
        """The model has no say in the organ or the structure: the report's words give both."""
        concept = concepts().get(clause.head.value)
        if known and known.organ != UNSURE:
            clause.organ = known.organ
        elif known and concept and concept.is_of_the_lung:
            clause.organ = "lung"  # the model settles what the rules were unsure of
        else:
            clause.organ = self._organ(clause, quoted, passage)
        if whole_organ(clause.organ) not in profiles():
            raise UnsupportedError("nothing places it in an organ")
        if clause.organ not in CHEST:
            own = find_structures(self.report.text, clause)
            clause.structures = own or (known.structures if known else own)

    def _organ(self, clause: Clause, quoted: Tags, passage: Passage) -> str:
        """A quote's organ. Where the rules read no finding in it, the words around it must name one."""
        if quoted.has("normal") and not clause.tags.among("size", "trend"):
            raise UnsupportedError("it reports nothing abnormal")
        if clause.is_implied and not clause.tags.among("size", *WHERE, "pronoun"):
            raise UnsupportedError("it names no finding")
        heading, latest, region = self._around(passage)
        if not clause.tags.among("size", "trend", "degree", *WHERE):
            latest = region = None  # an undescribed word, such as "smoking", needs an organ of its own
        elif not (latest or region):
            latest = "lung"
        organ = find_organ(clause, Around(None, heading, latest, region))
        if organ in (UNSURE, ELSEWHERE):
            organ = named_organ(clause.tags, clause.head) or heading or latest or region or organ
        return settled(organ, clause.head)


def _fit(clause: Clause, span: Span) -> float:
    """The members of a list share their head, so the quote's place tells them apart."""
    return span.overlap(Span(start=clause.start, end=clause.end)) / max(1, clause.end - clause.start)


def _stands(known: Clause, head: Tag, span: Span) -> bool:
    """The rules' reading stands where the quote lacks its noun, or is all of a clause outside the lung."""
    if known.organ == UNSURE:
        return False
    is_whole = span.start <= known.start and known.end <= span.end
    return not span.start <= head.start <= span.end or (is_whole and known.organ not in CHEST)


def _holds(clause: Clause, head: Tag, span: Span) -> bool:
    if clause.denial:
        return False
    if head.text:
        return any(own.start == head.start and own.text for own in clause.heads)
    has_no_noun = (
        clause.is_implied or clause.head.start < clause.start or clause.organ not in (*CHEST, UNSURE)
    )
    return has_no_noun and clause.start < span.end and span.start < clause.end


def _widened(span: Span, head: Tag, known: Clause | None, others: list[Span]) -> Span:
    """The whole clause, unless another claim has a finding of its own in it."""
    if known is None:
        return span
    whole = Span(start=min(span.start, known.start), end=max(span.end, known.end))
    rivals = [other for other in others if not other.start <= head.start < other.end]
    return span if any(whole.overlap(other) > span.overlap(other) for other in rivals) else whole


def _claimed_families(claim: Claim) -> set[str]:
    """A word of the lung's list may mean something else in another organ, so both meanings count."""
    tags = [*tag(claim.type), *tag(claim.type, words=vocabulary("signs"))]
    return {family(t.value) for t in tags if t.kind == "finding"}


def _find_head(claim: Claim, span: Span, quoted: Tags, quotes: QuoteFinder, clauses: list[Clause]) -> Tag:
    """The words that name the finding in the quote: ours where we know them, or else the model's."""
    ours, claimed = quoted.of("finding"), _claimed_families(claim)
    if match := next((t for t in ours if family(t.value) in claimed), None):
        return match
    named = next((s for s in quotes.find(claim.type) if span.overlap(s) == s.end - s.start), None)
    if named and (words := _naming_words(quotes.text, named)):
        return Tag("finding", words, words, named.start, named.end, 0, 0)
    if ours:
        return ours[0]
    # The noun is left out, as in "the larger one". The model's is good if the report uses it elsewhere.
    nearest = sorted(clauses, key=lambda c: abs(c.start - span.start))
    used = [c.head.value for c in nearest if not c.denial and family(c.head.value) in claimed]
    implied = [c.head.value for c in clauses if c.is_implied and c.start < span.end and span.start < c.end]
    return Tag("finding", [*used, *implied, "finding"][0], "", span.end, span.end, 0, 0)


def _naming_words(text: str, span: Span) -> str:
    """The model's name for a finding, if any word in it is more than a place, a size or a cue."""
    tags, words = tag(text, span.start, span.end), list(_WORD.finditer(text, span.start, span.end))

    def outside(some: Tags) -> list[str]:
        return [w[0].lower() for w in words if not any(t.start <= w.start() < t.end for t in some)]

    if tags.has("finding") or all(len(word) < _SHORTEST_NAME for word in outside(tags)):
        return ""
    return " ".join(outside(tags.among(*WHERE, "unit", "size", "trend", "degree")))
