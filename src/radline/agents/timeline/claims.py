"""Finds the words that name the finding in a model's quote: ours where we know them, or else the model's."""

import re

from radline.domain.findings import Claim
from radline.domain.reports import Span
from radline.nlp.syntax.clauses import Clause
from radline.nlp.text.quotes import QuoteFinder
from radline.nlp.text.tags import WHERE, Tag, Tags, tag
from radline.nlp.words.kinship import family
from radline.nlp.words.lexicon import vocabulary

_WORD = re.compile(r"[^\W\d_][\w-]*")
_SHORTEST_NAME = 4


def claimed_families(claim: Claim) -> set[str]:
    """A word of the lung's list may mean something else in another organ, so both meanings count."""
    tags = [*tag(claim.type), *tag(claim.type, words=vocabulary("signs"))]
    return {family(t.value) for t in tags if t.kind == "finding"}


def find_head(claim: Claim, span: Span, quoted: Tags, quotes: QuoteFinder, clauses: list[Clause]) -> Tag:
    ours, claimed = quoted.of("finding"), claimed_families(claim)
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
