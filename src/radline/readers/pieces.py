"""Joins the pieces of a text, which are its lines or were cut at a fixed width, even inside a word."""

import re
from collections.abc import Sequence
from itertools import pairwise

from radline.nlp.text.tags import tag

SHORTEST_FIXED_WIDTH = 30
_TOO_MANY_FOR_CHANCE = 4
_NEAR = 40
_BREAK_IN_A_NUMBER = re.compile(
    r"\n(?:(?<=\d\n)\.?|(?<=\d\.\n))\d[\d.]*(?: ?x ?[\d.]+)*[ -]?(?:[cm]m\b|month|week)"
)
_UNIT_OR_HEADING = re.compile(
    r"\d*(?:[cm]m|(?:week|month|year)s?)|findings|impression|recommend(?:ed|ations?)?", re.IGNORECASE
)
_OPENS_A_SIZE = re.compile(
    r"(?:\b(?:measur\w*|an?|in|approximately|about|to|from|x|by|now|previously|is|was|size:?|diameter)\s|[(~])"
    r"\d\d?(?:\.\d?)?\Z"
)
_OPENS_NO_LINE = re.compile(r"[.,;)](?:\s|$)")


def join_pieces(pieces: Sequence[str]) -> str:
    width = max(map(len, pieces), default=0)
    if width < SHORTEST_FIXED_WIDTH or not _were_cut(pieces, width):
        return "\n".join(pieces)
    ends = ("" if _runs_on(piece, after, width) else "\n" for piece, after in pairwise(pieces))
    return "".join(piece + next(ends, "") for piece in pieces)


def has_a_broken_size(lower: str) -> bool:
    """Whether a line break splits a size or an interval, as in "measuring 1" and then "4 mm"."""
    breaks = (found.start() for found in _BREAK_IN_A_NUMBER.finditer(lower))
    return any(_OPENS_A_SIZE.search(lower, max(0, at - _NEAR), at) for at in breaks)


def _were_cut(pieces: Sequence[str], width: int) -> bool:
    """Lines that were wrapped between words, or padded, are often as long as each other too."""
    pairs = list(pairwise(pieces))
    if any(piece.endswith("  ") for piece in pieces) or any(
        len(piece) < width - 2 and piece[-1:].islower() and after[:1].islower() for piece, after in pairs
    ):
        return False
    full = [(piece[-_NEAR:], after[:_NEAR]) for piece, after in pairs if len(piece) == width]
    return len(full) >= _TOO_MANY_FOR_CHANCE or any(
        _OPENS_NO_LINE.match(start)
        or has_a_broken_size(f"{end}\n{start}".lower())
        or (len(full) > 1 and end[-1].isdigit() and start[:1].isdigit())
        or _splits_a_term(end, start)
        for end, start in full
    )


def _runs_on(piece: str, after: str, width: int) -> bool:
    """A line may also end just at the width, and a sender may trim the space that opened a piece."""
    if len(piece) != width or not after or (after[0].isupper() and not piece[-1].isupper()):
        return False
    if piece[-1].isalpha() and after[0].isalnum() and len(after) == width - 1:
        return _splits_a_term(piece[-_NEAR:], after[:_NEAR])
    return True


def _splits_a_term(end: str, start: str) -> bool:
    """Whether a known word lies across the cut, and its halves are not words themselves."""
    if not (end[-1:].isalpha() and start[:1].isalpha()):
        return False
    head, tail = re.split(r"\W", end)[-1], re.split(r"\W", start)[0]
    is_known = _UNIT_OR_HEADING.fullmatch(head + tail) or tag(head + tail)
    return bool(is_known) and not (tag(head) and tag(tail))
