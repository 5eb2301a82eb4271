"""Finds the words that a model quotes, and says what they can bear."""

from functools import cached_property

from radline.domain.findings import Reading, Side
from radline.domain.reports import Span
from radline.nlp.layout.sections import Passage
from radline.nlp.places import read_place
from radline.nlp.reading import ParsedReport
from radline.nlp.text.quotes import QuoteFinder
from radline.nlp.text.tags import tag
from radline.nlp.words.profiles import whole_organ

NOT_THERE = "the quote is not in the report"
MAX_CLAIMS = 500
MAX_SENTENCES = 6


class UnsupportedError(Exception):
    """The report does not say what was claimed. The message is the reason."""


class Evidence:
    def __init__(self, parsed: ParsedReport) -> None:
        self.report, self.text, self._passages = parsed.report, parsed.report.text, parsed.passages
        self.quotes, self._parsed = QuoteFinder(self.text), parsed

    @cached_property
    def ours(self) -> Reading:
        """What the rules make of the report."""
        return self._parsed.reading()

    def passages_at(self, span: Span) -> list[Passage]:
        return [p for p in self._passages if p.start < span.end and span.start < p.sentence.end]

    def section_at(self, span: Span) -> str:
        """A quote may start in a heading, so its last sentence decides."""
        passages = self.passages_at(span)
        return passages[-1].section if passages else "findings"

    def sentences(self, span: Span) -> Span:
        own = self.passages_at(span)
        return Span(
            start=min([span.start, *(p.start for p in own)]),
            end=max([span.end, *(p.sentence.end for p in own)]),
        )

    def locate(self, words: str, quote: Span) -> Span | None:
        """In the quote, or else in its sentences, in an addendum, or wherever is nearest."""
        if not words.strip():
            return quote
        if found := self.quotes.find(words, quote) or self.quotes.find(words, self.sentences(quote)):
            return found[0]
        return min(
            self.quotes.find(words),
            key=lambda span: (self.section_at(span) != "addendum", abs(span.start - quote.start)),
            default=None,
        )

    def speaks_of(self, words: Span, quote: Span) -> bool:
        """Whether the words stand where they can be about the quote's finding."""
        return bool(words.overlap(self.sentences(quote))) or self.section_at(words) == "addendum"

    def sides(self, span: Span) -> set[Side]:
        """Those that the words name, or imply as "lingula" does."""
        tags = tag(self.text, span.start, span.end)
        named = {t.value for t in tags.of("side")} | {site.side for site in read_place(tags).sites}
        return {side for side in ("left", "right", "both") if side in named}

    def sides_of(self, organ: str) -> set[Side | None]:
        """The exam's, as in "MRI left shoulder", or else those of the organ's findings in this report."""
        stated = {f.place.side for f in self.ours.findings if whole_organ(f.organ) == organ} - {None}
        return {read_place(tag(self.report.exam)).side} - {None, "both"} or stated
