"""Which organ a sentence of advice is about."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from radline.domain.findings import Finding
from radline.nlp.layout.exams import lies_in, main_organ, regions
from radline.nlp.layout.sections import Passage
from radline.nlp.linking.groups import is_focal, main_family
from radline.nlp.text.tags import Tag, Tags, tag
from radline.nlp.words.lexicon import vocabulary
from radline.nlp.words.profiles import profiles, whole_organ

_COMPLEX = re.compile(
    r"(?<!non-)(?<!non )(?<!no )\b(?:complex|septat|solid|enhancing|mural|suspicious|indeterminate"
    r"|IIF|Bosniak (?:III|IV|2F|3|4))",
    re.IGNORECASE,
)
_LOOKS_BACK, _LONGEST_IMPRESSION = 3, 30
"""In sentences."""


def organ_words(tags: Tags) -> Iterator[tuple[Tag, str]]:
    """The tags that name an organ, each with its organ. In "renal artery" the last word decides."""
    specialties = tags.of("specialty")
    for word in tags:
        if word.kind != "specialty" and any(word.gap(specialty) < 0 for specialty in specialties):
            continue  # a cardiothoracic surgeon operates on more than the heart
        is_lobe = word.means("unit", "lobe") and any(word.gap(level) <= 0 for level in tags.of("level"))
        if word.kind == "chest" or is_lobe:
            yield word, "lung"
        elif _is_an_organ(word) and not any(map(_is_an_organ, tags.after(word, 0).of("organ"))):
            yield word, word.value


def _is_an_organ(word: Tag) -> bool:
    """Advice is seldom for a device that it names: "repeat the film after the drain is out"."""
    return word.kind in ("organ", "specialty") and word.value in profiles() and word.value != "device"


def organs_named(words: str) -> list[str]:
    return [organ for _, organ in organ_words(tag(words))]


class Subjects:
    """A report's sentences and findings, asked what a stretch of it speaks of."""

    def __init__(
        self, exam: str, text: str, passages: Sequence[Passage], findings: Iterable[Finding]
    ) -> None:
        self.exam, self.text, self.passages = exam, text, passages
        self.findings = sorted(
            (f for f in findings if f.change != "resolved" and not f.is_placeless), key=lambda f: f.span.start
        )

    @cached_property
    def regions(self) -> frozenset[str]:
        return regions(self.exam, self.text)

    def named(self, start: int, end: int, at: int) -> list[str]:
        """The organs that a stretch names or has findings in, the nearest to `at` first."""
        words = Tags([*tag(self.text, start, end), *tag(self.text, start, end, vocabulary("advice"))])
        found = [f for f in self._within(start, end) if f.organ != "device" and "surgery" not in f.concepts]
        spots = [(f.span.start, f.span.end, whole_organ(self._antecedent(f).organ)) for f in found]
        for word, organ in organ_words(words):
            if not any(f.span.start <= word.start < min(f.span.end, at) for f in found):
                spots.append((word.start, word.end, organ))
        return [organ for *_, organ in sorted(spots, key=lambda spot: max(spot[0] - at, at - spot[1]))]

    def _antecedent(self, finding: Finding) -> Finding:
        """A bare "the nodule" is the one that the report placed, whatever the sentence before was about."""
        if not finding.is_organ_guessed or finding.size_mm:
            return finding
        placed = (f for f in self._within(0, finding.span.start) if f.size_mm and not f.is_organ_guessed)
        return next((f for f in placed if f.concepts[0] == finding.concepts[0]), finding)

    def before(self, start: int) -> Iterator[Finding]:
        """The findings that advice at `start` may refer to without naming them, the likeliest first."""
        upto = bisect_right(self.passages, start, key=lambda passage: passage.start)
        earlier = self.passages[max(0, upto - _LONGEST_IMPRESSION) : upto]
        item_start = None
        for passage in reversed(earlier[-_LOOKS_BACK:]):
            if passage.sentence.is_item or passage.sentence.opens_line:
                item_start = passage.start if passage.sentence.is_item else None
                break
        in_item = self._within(item_start, start) if item_start is not None else []
        if in_item:
            yield from sorted(in_item, key=_is_followed)[::-1]
            return
        closing = [p for p in earlier[:-1] if p.section in ("impression", "addendum")]
        near = closing or earlier[-_LOOKS_BACK:-1]
        found = self._within(near[0].start, start) if near else []
        # Set apart from an impression, advice is for its lead finding. Otherwise it is for the last.
        if not (closing and (earlier[-1].section == "recommendation" or earlier[-1].sentence.is_item)):
            found.reverse()
        # Advice that stands alone is for the exam's own organ, whatever else was noted in passing.
        yield from (f for f in found if whole_organ(f.organ) == self._own_organ)
        if self._own_organ == "lung" or not closing:
            yield from self._followed_in_own_organ
        yield from (
            f
            for f in found
            if _is_followed(f) and (self._own_organ != "lung" or is_focal(f) or f.size_mm or _is_wide(f))
        )
        if self._own_organ is None:
            yield from found

    @cached_property
    def _followed(self) -> list[Finding]:
        return [finding for finding in reversed(self.findings) if _is_followed(finding)]

    @cached_property
    def _followed_in_own_organ(self) -> list[Finding]:
        return [finding for finding in self._followed if whole_organ(finding.organ) == self._own_organ]

    @cached_property
    def _own_organ(self) -> str | None:
        """None for an exam of many organs, such as a CT of the abdomen."""
        if "head" in self.regions and not self.regions.isdisjoint(("chest", "abdomen")):
            return None
        targeted = main_organ(self.regions - {"abdomen", "pelvis", "chest", "neck", "face", "spine", "limb"})
        if "abdomen" in self.regions:
            return targeted
        return main_organ(self.regions) or ("lung" if self.findings else None)

    def of_the_exam(self, guesses: bool = True) -> Iterator[str]:
        """What is left to go by when the words near the advice name no organ. The last may be a guess."""
        if self._own_organ:
            yield self._own_organ
        yield from (whole_organ(f.organ) for f in self._followed)
        if guesses:
            yield main_organ(self.regions) or "lung"

    def likeliest(self, start: int, end: int, at: int, guesses: bool = True) -> Iterator[str]:
        """Every organ that the words at `at`, in the sentence from `start` to `end`, may be about."""
        yield from self.named(start, end, at)
        yield from (whole_organ(f.organ) for f in self.before(start))
        yield from self.of_the_exam(guesses)

    def meant(self, start: int, end: int, at: int, looks_back: bool) -> list[Finding]:
        """The findings that a word describes: the nearest in its sentence, or else the last on its line."""
        found = self._within(start, end)
        if not found and looks_back and not tag(self.text, start, end, vocabulary("advice")).has("guideline"):
            found = self._within(self.text.rfind("\n", 0, start) + 1, start)
        gaps = [max(f.span.start - at, at - f.span.end, 0) for f in found]
        return [finding for finding, gap in zip(found, gaps, strict=True) if gap == min(gaps)]

    def regions_of(self, organ: str, start: int, end: int) -> frozenset[str]:
        """Where the finding lies that this sentence speaks of, or else where the exam looked."""
        found = [*self._within(start, end), *self.before(start)]
        own = next((f for f in found if f.organ == organ), None)
        stated = (own and lies_in(own.text)) or lies_in(self.text[start:end])
        return stated or self.regions.intersection(profiles()[organ].regions)

    def _within(self, start: int, end: int) -> list[Finding]:
        first, last = (
            bisect_right(self._reach, start),
            bisect_left(self.findings, end, key=lambda f: f.span.start),
        )
        return [f for f in self.findings[first:last] if start < f.span.end]

    @cached_property
    def _reach(self) -> list[int]:
        """For each finding, the furthest that it or any before it runs."""
        return list(accumulate((f.span.end for f in self.findings), max))


def _is_followed(finding: Finding) -> bool:
    """As a mass is, and a fatty liver is not."""
    is_a_plain_cyst = main_family(finding) == "cyst" and finding.organ in ("liver", "kidney", "spleen")
    if finding.organ == "device" or (is_a_plain_cyst and not is_complex(finding)):
        return False
    return bool(
        is_focal(finding)
        or finding.size_mm
        or finding.uncertain
        or finding.change in ("new", "worse")
        or _is_wide(finding)
    )


def _is_wide(finding: Finding) -> bool:
    is_aortic = any("aortic" in path for path in finding.place.structures)
    return is_aortic and (main_family(finding) == "enlargement" or "aneurysm" in finding.concepts)


def is_complex(cyst: Finding) -> bool:
    return _COMPLEX.search(cyst.text) is not None
