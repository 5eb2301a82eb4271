"""Turns a stretch of text into tags, in one pass: known phrases, sizes, dates and image numbers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import cast

from radline.nlp.text.quantities import QUANTITY
from radline.nlp.text.scanning import mended
from radline.nlp.text.spelling import spell_out
from radline.nlp.words.lexicon import REPORT_LISTS, WORD, Vocabulary, is_a, vocabulary
from radline.nlp.words.schema import Kind, WordClass

WHERE: tuple[Kind, ...] = ("side", "level", "zone")
"""The kinds of tag that place a finding."""
TRENDS = ("new", "stable", "worse", "better", "resolved")

_SENTENCE_GAP = 100
"""In words: further than any rule reaches."""
_TOKEN = re.compile(rf"{QUANTITY}|(?P<word>{WORD})", re.IGNORECASE | re.VERBOSE)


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
        return any(is_a(t.text, name) for t in self)

    def first(self, *kinds: Kind) -> Tag | None:
        return next((t for t in self if t.kind in kinds), None)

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
        return Tags([t for t in self if t not in dropped])

    def apart_from(self, earlier: Iterable[Tag]) -> "Tags":
        """Copies that can follow the tags of earlier sentences or fields, and be near none of them."""
        shift = max((t.last + _SENTENCE_GAP for t in earlier), default=0)
        return Tags([replace(t, first=t.first + shift, last=t.last + shift) for t in self])


def tag(text: str, start: int = 0, end: int | None = None, words: Vocabulary | None = None) -> Tags:
    tokens, spelled = _tokens(text, start, len(text) if end is None else end)
    return _match(tokens, spelled, words or _report_words(), 0, len(tokens))


def untagged_words(text: str, start: int, end: int, tags: Iterable[Tag]) -> Tags:
    """Each word that no list knows, as the finding that it would be."""
    tokens, spelled = _tokens(text, start, end)
    known = {at for t in tags for at in range(t.first, t.last + 1)}
    return Tags(
        Tag("finding", word, word, *tokens[at].span(), at, at)
        for at, word in enumerate(spelled)
        if at not in known and word.isalpha()
    )


def number_tag(text: str, start: int, end: int, found: re.Match[str]) -> Tag:
    """Numbers in a sentence, as the size that they would be."""
    tokens, _ = _tokens(text, start, end)
    inside = [
        at for at, token in enumerate(tokens) if token.end() > found.start() and token.start() < found.end()
    ]
    return Tag("size", found[0].lower(), found[0].lower(), *found.span(), inside[0], inside[-1])


def tag_as_finding(text: str, start: int, end: int, stretch: tuple[int, int]) -> tuple[Tags, Tag]:
    """A sentence's tags, and among them a finding that stands for a stretch which the lists need not know.

    The finding is the stretch's last word. No phrase runs into the stretch, so none can hide a cue before it.
    """
    tokens, spelled = _tokens(text, start, end)
    last = max(0, sum(token.start() < stretch[1] for token in tokens) - 1)
    first = min(last, sum(token.end() <= stretch[0] for token in tokens))
    head = Tag("finding", "", spelled[last], *tokens[last].span(), last, last)
    before, inside, after = (
        _match(tokens, spelled, _report_words(), *part)
        for part in ((0, first), (first, last), (last + 1, len(tokens)))
    )
    return Tags([*before, *(t for t in inside if t.kind != "trend"), head, *after]), head


@cache
def _report_words() -> Vocabulary:
    return vocabulary(*REPORT_LISTS)


@lru_cache(maxsize=128)
def _tokens(text: str, start: int, end: int) -> tuple[list[re.Match[str]], tuple[str, ...]]:
    """Cached, because each sentence is tagged for findings and again for advice."""
    if text[start - 1 : start] == "." and text[start : start + 1].isdigit():
        text = f"{text[: start - 1]} {text[start:]}"  # a full stop before the stretch is no decimal point
    tokens = list(_TOKEN.finditer(mended(text, start, end), start, end))
    return tokens, tuple([spell_out(token[0]) for token in tokens])


def _match(
    tokens: list[re.Match[str]], spelled: tuple[str, ...], words: Vocabulary, at: int, stop: int
) -> Tags:
    tags, reach = Tags(), words.reach
    while at < stop:
        token, length = tokens[at], 1
        if token.lastgroup != "word":
            tags.append(Tag(cast("Kind", token.lastgroup), spelled[at], spelled[at], *token.span(), at, at))
        elif spelled[at] in reach:
            longest = reach.get(spelled[at : at + 2], 1)
            for size in range(min(longest, stop - at), 0, -1):
                if meanings := words.meanings.get(spelled[at : at + size]):
                    phrase, last, length = " ".join(spelled[at : at + size]), at + size - 1, size
                    for kind, value in meanings:
                        tags.append(Tag(kind, value, phrase, token.start(), tokens[last].end(), at, last))
                    break
        at += length
    return tags
