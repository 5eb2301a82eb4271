"""Turns a stretch of text into tags, in one pass: known phrases, sizes, dates and image numbers."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from radline.clinical.lexicon import WORD, Vocabulary, vocabulary
from radline.clinical.quantities import QUANTITY

_TOKEN = re.compile(rf"{QUANTITY}|(?P<word>{WORD})", re.IGNORECASE | re.VERBOSE)


@dataclass(slots=True, eq=False)
class Tag:
    kind: str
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

    def means(self, kind: str, *values: str) -> bool:
        return self.kind == kind and (not values or self.value in values)


class Tags(list[Tag]):
    """Tags in reading order."""

    def of(self, kind: str, *values: str) -> "Tags":
        return Tags([t for t in self if t.kind == kind and (not values or t.value in values)])

    def has(self, kind: str, *values: str) -> bool:
        return any(t.kind == kind and (not values or t.value in values) for t in self)

    def among(self, *kinds: str) -> "Tags":
        return Tags([t for t in self if t.kind in kinds])

    def within(self, start: int, end: int) -> "Tags":
        return Tags([t for t in self if start <= t.start and t.end <= end])

    def before(self, tag: Tag, reach: int) -> "Tags":
        """Tags that end at most `reach` words before this one."""
        return Tags([t for t in self if 0 <= tag.first - t.last - 1 <= reach])

    def after(self, tag: Tag, reach: int) -> "Tags":
        return Tags([t for t in self if 0 <= t.first - tag.last - 1 <= reach])

    def without(self, unwanted: Iterable[Tag]) -> "Tags":
        dropped = set(unwanted)
        return Tags([t for t in self if t not in dropped])


def tag(text: str, start: int = 0, end: int | None = None, words: Vocabulary | None = None) -> Tags:
    words = words or vocabulary("findings", "anatomy", "cues")
    tokens = list(_TOKEN.finditer(text, start, len(text) if end is None else end))
    return Tags(_match(tokens, words))


def _match(tokens: list[re.Match[str]], words: Vocabulary) -> Iterator[Tag]:
    spelled = tuple([token[0].lower() for token in tokens])
    at = 0
    while at < len(tokens):
        token, length = tokens[at], 1
        if token.lastgroup != "word":
            yield Tag(token.lastgroup or "", spelled[at], spelled[at], *token.span(), at, at)
        else:
            for size in range(min(words.reach.get(spelled[at], 0), len(tokens) - at), 0, -1):
                if meanings := words.meanings.get(spelled[at : at + size]):
                    phrase, last, length = " ".join(spelled[at : at + size]), at + size - 1, size
                    for kind, value in meanings:
                        yield Tag(kind, value, phrase, token.start(), tokens[last].end(), at, last)
                    break
        at += length
