"""Cuts a stretch of text into words and quantities, and looks their phrases up in a vocabulary.

Positions count from the stretch's start, so a sentence is cut once, however often and wherever it is written.
"""

import re
from functools import lru_cache
from typing import cast

from radline.nlp.text.quantities import QUANTITY, may_hold_a_quantity
from radline.nlp.text.scanning import mended
from radline.nlp.text.spelling import spell_out
from radline.nlp.words.lexicon import WORD, Vocabulary
from radline.nlp.words.schema import Kind

Found = tuple[Kind, str, str, int, int, int, int]
"""The fields of a tag."""

_WORD = re.compile(WORD)
_TOKEN = re.compile(rf"{QUANTITY}|{WORD}", re.IGNORECASE | re.VERBOSE)
_LEAD = len("segment ")
"""The furthest that a quantity looks back."""
_REMEMBERED = 2048


class Tokens:
    __slots__ = ("_phrases", "_quantities", "spans", "spelled")

    def __init__(self, stretch: str, pattern: re.Pattern[str], lead: str = "") -> None:
        found = list(pattern.finditer(lead + mended(stretch), shift := len(lead)))
        self.spans = [(one.start() - shift, one.end() - shift) for one in found]
        self.spelled = tuple([spell_out(one[0]) for one in found])
        self._quantities = {at: cast("Kind", one.lastgroup) for at, one in enumerate(found) if one.lastindex}
        self._phrases: dict[Vocabulary, list[Found]] = {}

    def phrases(self, words: Vocabulary) -> list[Found]:
        if (found := self._phrases.get(words)) is None:
            found = self._phrases[words] = self.matched(words, 0, len(self.spans))
        return found

    def matched(self, words: Vocabulary, first: int, stop: int) -> list[Found]:
        """From left to right, the longest phrase at each word."""
        found: list[Found] = []
        spelled, spans, quantities, reach, last = self.spelled, self.spans, self._quantities, words.reach, -1
        for at, word in enumerate(spelled[first:stop], first):
            if at <= last:
                continue
            if at in quantities:
                found.append((quantities[at], word, word, *spans[at], at, at))
            elif word in reach:
                end = at + reach.get(spelled[at : at + 2], 1)
                while end > at and (end > stop or spelled[at:end] not in words.meanings):
                    end -= 1
                if end > at:
                    phrase, last = " ".join(spelled[at:end]), end - 1
                    for kind, value in words.meanings[spelled[at:end]]:
                        found.append((kind, value, phrase, spans[at][0], spans[last][1], at, last))
        return found


def tokens_of(text: str, start: int, end: int | None) -> Tokens:
    stretch = text[start:end]
    return _of_words(stretch) or _with_quantities(text[max(0, start - _LEAD) : start], stretch)


@lru_cache(maxsize=_REMEMBERED)
def _of_words(stretch: str) -> Tokens | None:
    """Most sentences hold no quantity, and are cut several times as fast."""
    return None if may_hold_a_quantity(stretch) else Tokens(stretch, _WORD)


@lru_cache(maxsize=_REMEMBERED)
def _with_quantities(lead: str, stretch: str) -> Tokens:
    if lead.endswith(".") and stretch[0].isdigit():
        lead = f"{lead[:-1]} "  # a full stop before the stretch is no decimal point
    return Tokens(stretch, _TOKEN, lead)
