"""Cuts a dictation that nobody punctuated into its statements."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from radline.nlp.text.tags import WHERE, Tag, Tags, tag
from radline.nlp.words.patterns import one_of
from radline.nlp.words.schema import Kind

_SHORTEST = 200
"""In characters. Few sentences run so long with no comma."""
_PUNCTUATION = re.compile(r"[,;:](?!\d)")
_MARK = re.compile(
    rf"\b(?:(?P<heading>^{one_of('dictation', 'opening')}|(?<!the\s){one_of('dictation', 'heading')})"
    rf"|{one_of('dictation', 'stop')})\b|\b(?={one_of('dictation', 'advice')}\b)",
    re.IGNORECASE,
)
_JOINS = re.compile(rf"\b{one_of('dictation', 'joins')}\s+$", re.IGNORECASE)
_LONGEST_JOIN = 16
_MODIFIERS: tuple[Kind, ...] = (
    *WHERE, "unit", "organ", "chest", "segment", "degree", "density", "trait", "adjective", "count",
)  # fmt: skip
_REACH = 12
"""In tags: more than a noun phrase or a statement needs, which keeps the work linear."""


class Piece(NamedTuple):
    start: int
    end: int
    is_heading: bool = False


def is_dictation(line: str) -> bool:
    return len(line) >= _SHORTEST and not _PUNCTUATION.search(line)


def statements(text: str, start: int, end: int) -> Iterator[Piece]:
    """Cuts at spoken headings and stops, and then wherever a new subject begins."""
    at, is_history = start, False
    marks = list(_MARK.finditer(text[start:end]))
    has_body = any(mark["heading"] and mark.start() for mark in marks)
    for mark in marks:
        left, right = start + mark.start(), start + mark.end()
        is_opening = bool(mark["heading"]) and left == start
        if _is_joined(text, left) or (is_history and not mark["heading"]) or (is_opening and not has_body):
            continue
        yield from [Piece(at, left)] if is_history else _at_subjects(text, at, left)
        if mark["heading"]:
            yield Piece(left, right, True)
        at, is_history = right, is_opening and not re.fullmatch(one_of("dictation", "heading"), mark[0], re.I)
    yield from _at_subjects(text, at, end)


def _is_joined(text: str, at: int) -> bool:
    return _JOINS.search(text, max(0, at - _LONGEST_JOIN), at) is not None


def _at_subjects(text: str, start: int, end: int) -> Iterator[Piece]:
    tags, cuts, last = tag(text, start, end), [start], None
    for at, word in enumerate(tags):
        following = Tags(tags[at + 1 : at + _REACH])
        if word.kind not in ("finding", "normal") and not _is_a_subject(word, following):
            continue
        near = Tags([t for t in tags[max(0, at - _REACH) : at] if t.start >= cuts[-1]])
        opening = _opening(word, near.past(last)) if last else word
        is_denied_too = near.has("negation") and following.after(word, 2).has("conjunction", "or")
        is_new = last and not is_denied_too and _begins_anew(opening, word, last, near)
        if is_new and not _is_joined(text, opening.start):
            cuts.append(opening.start)
        last = word
    return (Piece(*edges) for edges in pairwise([*cuts, end]))


def _is_a_subject(word: Tag, following: Tags) -> bool:
    """An organ of which something is said, or a device."""
    is_spoken_of = following.after(word, 0).among("verb", "finding")
    return word.kind == "organ" and bool(is_spoken_of or word.value in ("device", "node"))


def _begins_anew(opening: Tag, head: Tag, last: Tag, near: Tags) -> bool:
    lead = near.before(opening, 0)
    if lead.among("same", "hedge", "landmark", "conjunction", "verb") or opening.gap(last) < 0:
        return False
    if _opens(opening):
        return True
    if opening is head and (head.kind == "normal" or head.gap(last) == 0):
        return False
    is_its_place = opening.kind in (*WHERE, "organ") and opening.gap(last) == 0 and head.kind != "finding"
    # A word that we do not know may be the start of this phrase, as in "non displaced fracture".
    return bool(lead) and not is_its_place


def _opens(word: Tag) -> bool:
    return (
        word.kind == "article"
        or word.means("negation", "before")
        or word.means("trend", "new")
        or word.means("conjunction", "there")
    )


def _opening(head: Tag, since: Tags) -> Tag:
    """The first word of the head's noun phrase."""
    first = head
    for word in reversed(since):
        if word.gap(first) > (2 if _opens(word) or word.kind == "degree" else 0):
            break
        lead = since.before(word, 2)
        is_own_size = word.kind == "size" and (lead.has("article", "a") or lead.has("trend", "new"))
        is_presenting = word.kind == "verb" and lead.has("conjunction", "there")
        is_inside = first.kind != "article" and (_opens(word) or is_own_size or word.kind in _MODIFIERS)
        if is_inside or is_presenting or word.means("conjunction", "there") or word.kind == "negation":
            first = word
        elif word.gap(first) >= 0:
            break
    return first
