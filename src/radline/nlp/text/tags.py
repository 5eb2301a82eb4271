"""Turns a stretch of text into tags, in one pass: known phrases, sizes, dates and image numbers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import cast

from radline.nlp.text.tokens import Found, tokens_of
from radline.nlp.words.lexicon import REPORT_LISTS, Vocabulary, is_a, vocabulary
from radline.nlp.words.schema import Kind, WordClass

WHERE: tuple[Kind, ...] = ("side", "level", "zone")
"""The kinds of tag that place a finding."""
TRENDS = ("new", "stable", "worse", "better", "resolved")

_SENTENCE_GAP = 100
"""In words: further than any rule reaches."""


@dataclass(slots=True, eq=False)
class Tag:
    kind: Kind
    value: str
    text: str
    """The phrase, in lower case with single spaces."""
    start: int
    end: int
    first: int
    last: int
    """`first` and `last` count words, where `start` and `end` count characters."""

    def gap(self, other: "Tag") -> int:
        """The number of words between two tags; negative when they share words."""
        return max(self.first - other.last, other.first - self.last) - 1

    def means(self, kind: Kind, *values: str) -> bool:
        return self.kind == kind and (not values or self.value in values)

    def is_a(self, name: WordClass) -> bool:
        return is_a(self.text, name)


def unspoken(kind: Kind, value: str, before: Tag) -> Tag:
    """A word that the writer left out, such as the noun in "the smaller one"."""
    return Tag(kind, value, "", before.start, before.start, before.first, before.first - 1)


class Tags(list[Tag]):
    """Tags in reading order."""

    def of(self, kind: Kind, *values: str) -> "Tags":
        found = Tags()
        for t in self:  # a comprehension would build the list twice
            if t.kind == kind and (not values or t.value in values):
                found.append(t)
        return found

    def has(self, kind: Kind, *values: str) -> bool:
        for t in self:  # noqa: SIM110 (the engine's hottest line; a generator costs twice as much)
            if t.kind == kind and (not values or t.value in values):
                return True
        return False

    def has_a(self, name: WordClass) -> bool:
        for t in self:  # noqa: SIM110
            if is_a(t.text, name):
                return True
        return False

    def first(self, *kinds: Kind) -> Tag | None:
        for t in self:
            if t.kind in kinds:
                return t
        return None

    def up_to(self, tag: Tag | None) -> "Tags":
        """All the tags that end before this one starts, or all of them given None."""
        return self if tag is None else Tags([t for t in self if t.end <= tag.start and t is not tag])

    def past(self, tag: Tag) -> "Tags":
        return Tags([t for t in self if t.start >= tag.end and t is not tag])

    def among(self, *kinds: Kind) -> "Tags":
        found = Tags()
        for t in self:
            if t.kind in kinds:
                found.append(t)
        return found

    def within(self, start: int, end: int) -> "Tags":
        return Tags([t for t in self if start <= t.start and t.end <= end])

    def between(self, marks: "Tags", tag: Tag) -> "Tags":
        """The tags around this one, as far as the nearest mark on either side."""
        before, after = marks.up_to(tag), marks.past(tag)
        return (self.past(before[-1]) if before else self).up_to(after[0] if after else None)

    def before(self, tag: Tag, reach: int) -> "Tags":
        """Tags that end at most `reach` words before this one."""
        return Tags([t for t in self if 0 <= tag.first - t.last - 1 <= reach])

    def after(self, tag: Tag, reach: int) -> "Tags":
        return Tags([t for t in self if 0 <= t.first - tag.last - 1 <= reach])

    def without(self, unwanted: Iterable[Tag]) -> "Tags":
        dropped = set(unwanted)
        return Tags([t for t in self if t not in dropped] if dropped else self)

    def apart_from(self, earlier: Iterable[Tag]) -> "Tags":
        """Copies that can follow the tags of earlier sentences or fields, and be near none of them."""
        shift = max((t.last + _SENTENCE_GAP for t in earlier), default=0)
        return Tags([replace(t, first=t.first + shift, last=t.last + shift) for t in self])


def tag(text: str, start: int = 0, end: int | None = None, words: Vocabulary | None = None) -> Tags:
    return _placed(tokens_of(text, start, end).phrases(words or _report_words()), start)


def untagged_words(text: str, start: int, end: int, tags: Iterable[Tag]) -> Tags:
    """Each word that no list knows, as the finding that it would be."""
    tokens = tokens_of(text, start, end)
    known = {at for t in tags for at in range(t.first, t.last + 1)}
    unknown = [
        ("finding", word, word, *tokens.spans[at], at, at)
        for at, word in enumerate(tokens.spelled)
        if at not in known and word.isalpha()
    ]
    return _placed(cast("list[Found]", unknown), start)


def number_tag(text: str, start: int, end: int, found: re.Match[str]) -> Tag:
    """Numbers in a sentence, as the size that they would be."""
    spans = enumerate(tokens_of(text, start, end).spans)
    inside = [at for at, span in spans if start + span[1] > found.start() and start + span[0] < found.end()]
    return Tag("size", found[0].lower(), found[0].lower(), *found.span(), inside[0], inside[-1])


def tag_as_finding(text: str, start: int, end: int, stretch: tuple[int, int]) -> tuple[Tags, Tag]:
    """A sentence's tags, and among them a finding that stands for a stretch which the lists need not know.

    The finding is the stretch's last word. No phrase runs into the stretch, so none can hide a cue before it.
    """
    tokens = tokens_of(text, start, end)
    last = max(0, sum(start + span[0] < stretch[1] for span in tokens.spans) - 1)
    first = min(last, sum(start + span[1] <= stretch[0] for span in tokens.spans))
    [head] = _placed([("finding", "", tokens.spelled[last], *tokens.spans[last], last, last)], start)
    before, inside, after = (
        _placed(tokens.matched(_report_words(), *part), start)
        for part in ((0, first), (first, last), (last + 1, len(tokens.spans)))
    )
    return Tags([*before, *(t for t in inside if t.kind != "trend"), head, *after]), head


@cache
def _report_words() -> Vocabulary:
    return vocabulary(*REPORT_LISTS)


def _placed(found: list[Found], offset: int) -> Tags:
    tags = Tags()
    for kind, value, phrase, start, end, first, last in found:
        tags.append(Tag(kind, value, phrase, offset + start, offset + end, first, last))
    return tags
