"""A report's sentences with the findings in each, to tell which finding a value is about."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from radline.domain.findings import Finding
from radline.nlp.layout.sections import Passage
from radline.nlp.linking.geometry import agreement
from radline.nlp.organs import named_organ
from radline.nlp.places import read_place
from radline.nlp.text.tags import tag
from radline.nlp.words.anatomy import kinship_of, read_structures
from radline.nlp.words.profiles import whole_organ

Fits = Callable[[Finding], bool]
_FURTHEST_BACK = 4
"""In sentences."""


class Setting:
    """Findings and passages are referred to by their index."""

    def __init__(self, text: str, passages: Sequence[Passage], findings: Sequence[Finding]) -> None:
        self.text, self.passages, self.findings = text, passages, findings

    @cached_property
    def _ends(self) -> list[int]:
        return [passage.sentence.end for passage in self.passages]

    @cached_property
    def inside(self) -> list[list[int]]:
        """The findings of each passage, in reading order."""
        inside: list[list[int]] = [[] for _ in self.passages]
        for index, finding in sorted(enumerate(self.findings), key=lambda pair: pair[1].span.start):
            for at in self.passages_of(finding):
                inside[at].append(index)
        return inside

    @cached_property
    def _lowered(self) -> str:
        return self.text.lower()

    def has(self, hints: Iterable[str]) -> bool:
        """Far quicker than a pattern, and most reports state no score."""
        return any(hint in (self._lowered if hint.islower() else self.text) for hint in hints)

    def passages_of(self, finding: Finding) -> range:
        first, last = (bisect_left(self._ends, at) for at in (finding.span.start + 1, finding.span.end))
        return range(first, min(last + 1, len(self.passages)))

    def passage_at(self, end: int) -> int | None:
        """The passage in which a value ends, unless that is history, technique or a footer."""
        at = bisect_left(self._ends, end)
        is_stated = at < len(self.passages) and self.passages[at].section not in ("context", "footer")
        return at if is_stated else None

    def around(self, at: int, start: int, end: int) -> tuple[str, str]:
        """The passage's words before a stretch, its heading included, and after it."""
        return self.text[self._ends[at - 1] if at else 0 : start], self.text[end : self._ends[at]]

    def nearest(self, at: int, position: int, fits: Fits) -> int | None:
        """In one passage, the last finding that starts before the position, or else the first."""
        fitting = [index for index in self.inside[at] if fits(self.findings[index])]
        earlier = [index for index in fitting if self.findings[index].span.start <= position]
        return earlier[-1] if earlier else next(iter(fitting), None)

    def antecedent(self, at: int, fits: Fits) -> int | None:
        """The one finding that a passage with no subject of its own goes on describing."""
        for here in range(at, max(0, at - _FURTHEST_BACK), -1):
            if not self.goes_on(here):
                return None
            if before := self.inside[here - 1]:
                fitting = [index for index in before if fits(self.findings[index])]
                is_plain = len(fitting) == 1 and all(
                    self.may_be_about(between, self.findings[fitting[0]]) for between in range(here, at + 1)
                )
                return fitting[0] if is_plain else None
        return None

    def sequels(self, finding: Finding) -> Iterator[int]:
        """The passages after a finding's own, up to the next one that has a finding."""
        start = self.passages_of(finding).stop
        for at in range(start, min(start + _FURTHEST_BACK, len(self.passages))):
            if self.inside[at] or not self.goes_on(at):
                return
            yield at

    def goes_on(self, at: int) -> bool:
        passage = self.passages[at]
        is_same_section = passage.section in (self.passages[at - 1].section, "recommendation")
        return is_same_section and not passage.sentence.opens_paragraph

    def may_be_about(self, at: int, finding: Finding) -> bool:
        """False when the passage names another organ, side or part."""
        start, end = self.passages[at].start, self.passages[at].sentence.end
        tags, place = tag(self.text, start, end), finding.place
        return (
            whole_organ(named_organ(tags) or finding.organ) == whole_organ(finding.organ)
            and agreement(read_place(tags).sites, place.sites) >= 0
            and kinship_of(read_structures(finding.organ, self.text, start, end), place.structures) >= 0
        )
