"""Cuts a question into pieces, so that each of its words is in exactly one."""

import datetime
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from radline.history.questions.periods import Period, read_periods
from radline.history.questions.query import NAMING
from radline.nlp.text.quantities import lengths_mm
from radline.nlp.text.spelling import spell_out
from radline.nlp.text.tags import tag
from radline.nlp.words.lexicon import REPORT_LISTS, WORD, expand, vocabulary, word_list
from radline.nlp.words.patterns import phrases
from radline.nlp.words.screening import Phrases

_WORD = re.compile(WORD)
_ANY_WORD = re.compile(r"[^\W_]+(?:[:.]\d+)?")
"""Unlike `_WORD`, it keeps "4a" and "4:00" whole."""
_NUMBERS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "nine": 9, "twelve": 12}
_MONTHS_IN = {"day": 1 / 30, "week": 7 / 30, "month": 1, "year": 12}
_SHORTEST_TYPO, _LONGEST_PHRASE = 5, 7
_Claim = tuple[int, int, "Piece"]


@dataclass(frozen=True)
class Piece:
    role: str
    """A table of words.toml or topics.toml; date, size, interval or score; `term` for the reports' words for
    a finding or a place; and `word` for any other."""
    value: str
    text: str
    period: Period | None = None
    number: float | None = None

    def means(self, role: str, *values: str) -> bool:
        return self.role == role and (not values or self.value in values)


PAUSE, _END = Piece("sign", "pause", ""), Piece("end", "", "")
NAMES = ("term", "word", "epithet", "stand-in", "pick", "event", "size")
"""The roles that make up a subject."""


class Pieces(list[Piece]):
    """In reading order."""

    def at(self, position: int) -> Piece:
        return self[position] if 0 <= position < len(self) else _END

    def has(self, role: str, *values: str) -> bool:
        return any(piece.means(role, *values) for piece in self)

    def take(self, role: str, *values: str) -> list[Piece]:
        """Removes them."""
        taken = [piece for piece in self if piece.means(role, *values)]
        self[:] = [piece for piece in self if not piece.means(role, *values)]
        return taken

    def run(self, start: int, belongs: Callable[[Piece], bool]) -> int:
        """Where the run of such pieces from `start` ends."""
        return next((n for n in range(start, len(self)) if not belongs(self[n])), len(self))

    def is_the_patient(self, position: int) -> bool:
        return self.at(position - self.at(position).means("moment", "still")).means("sign", "patient")


def normalised(words: str, is_reported: Callable[[str], bool]) -> str:
    """The question in lower case, with slips mended and synonyms put into the reports' words."""
    text = " ".join(unicodedata.normalize("NFC", words).lower().replace("’", "'").split())
    text = re.sub(r"\b(what|how|there|where|that)s\b", r"\1 is", text.replace("n't", " not"))
    text = re.sub(r"\b(what|how|there|where|that|it)'s\b", r"\1 is", text)
    text = re.sub(r"'(?:s|ve|d|re|m)\b", "", text)
    text = re.sub(rf"[a-z]{{{_SHORTEST_TYPO},}}", lambda word: _spelled(word[0], is_reported), text)
    for meant in word_list("patterns", __package__)["synonyms"]:
        text = phrases("patterns", "synonyms", meant, package=__package__).sub(meant, text)
    return text


def _spelled(word: str, is_reported: Callable[[str], bool]) -> str:
    known = _known_words().get(word[:2], set())
    if word in known or tag(word) or spell_out(word) != word:
        return word
    meant = [one for one in known if _is_a_slip(word, one)]
    return meant[0] if len(meant) == 1 and not is_reported(word) else word


def _is_a_slip(typed: str, meant: str) -> bool:
    """Letters swapped, one dropped or added, or a wrong vowel. Another ending or another consonant makes
    another word, as "leaking" is to "leaving"."""
    if typed[-1] != meant[-1]:
        return False
    if len(typed) != len(meant):
        short, long = sorted((typed, meant), key=len)
        return len(long) > _SHORTEST_TYPO + 1 and any(
            long[:at] + long[at + 1 :] == short for at in range(len(long))
        )
    wrong = [pair for pair in zip(typed, meant, strict=True) if pair[0] != pair[1]]
    if len(wrong) == 1:
        return len(typed) > _SHORTEST_TYPO + 1 and set(wrong[0]) <= set("aeiou")
    return len(wrong) == 2 and wrong[0] == wrong[1][::-1]


@cache
def _known_words() -> dict[str, set[str]]:
    """By their first two letters."""
    known: dict[str, set[str]] = {}
    for phrase in (*_meanings(), *vocabulary(*REPORT_LISTS).meanings, *vocabulary("signs").meanings):
        for word in phrase:
            known.setdefault(word[:2], set()).add(word)
    return known


@cache
def _meanings() -> dict[tuple[str, ...], tuple[str, str]]:
    """The first list to have a phrase keeps it."""
    tables = word_list("words", __package__) | word_list("topics", __package__)
    meanings: dict[tuple[str, ...], tuple[str, str]] = {}
    for role in (role for role in tables if role != "trace"):
        for value, patterns in tables[role].items():
            for phrase in (phrase for pattern in patterns for phrase in expand(pattern)):
                meanings.setdefault(tuple(_WORD.findall(phrase)), (role, value))
    return meanings


def cut(text: str, days: Sequence[datetime.date]) -> Pieces:
    """The longest claim on a stretch wins, and of equals the first."""
    claims = [*_quantities(text, days), *_listed(text), *_others(text)]
    pieces, reached = Pieces(), 0
    for start, end, piece in sorted(claims, key=lambda claim: (claim[0], -claim[1])):
        if start >= reached:
            pieces.append(piece)
            reached = end
    return pieces


def _quantities(text: str, days: Sequence[datetime.date]) -> Iterator[_Claim]:
    for found, period in read_periods(text, days):
        yield *found.span(), Piece("date", "", found[0], period)
    for found in _phrases("interval").finditer(text):
        yield *found.span(), Piece("interval", "", found[0], number=_months(found[0]))
    for name, sign in (("later", 1), ("earlier", -1)):
        for found in _phrases(name).finditer(text):
            yield *found.span(), Piece("step", "", found[0], number=sign * 30.4 * _months(found[0]))
    for name, role in (("score", "score"), ("category", "word")):
        for found in _phrases(name).finditer(text):
            yield *found.span(), Piece(role, "", found[0])


def _months(words: str) -> float:
    """The end of a range, as in advice."""
    *_, count = 1, *(_NUMBERS.get(w) or int(w) for w in _WORD.findall(words) if w in _NUMBERS or w.isdigit())
    return count * next(
        months for unit, months in _MONTHS_IN.items() if _phrases(unit).search(re.sub(r"\d", " ", words))
    )


def _phrases(name: str) -> Phrases:
    return phrases("patterns", name, package=__package__)


def _listed(text: str) -> Iterator[_Claim]:
    words = list(_WORD.finditer(text))
    spelled = tuple(word[0] for word in words)
    for at, word in enumerate(words):
        for last in range(at, min(at + _LONGEST_PHRASE, len(words))):
            if meaning := _meanings().get(spelled[at : last + 1]):
                start, end = word.start(), words[last].end()
                yield start, end, Piece(*meaning, text[start:end])


def _others(text: str) -> Iterator[_Claim]:
    for t in (*tag(text), *tag(text, words=vocabulary("signs"))):
        if t.kind == "size" and (lengths := lengths_mm(t.text)):
            yield t.start, t.end, Piece("size", "", t.text, number=max(lengths))
        elif t.kind in NAMING and not re.search("size|diameter", t.text):
            yield t.start, t.end, Piece("term", t.kind, text[t.start : t.end])
    for found in (*_ANY_WORD.finditer(text), *_WORD.finditer(text)):
        if found[0][0].isalnum():
            yield *found.span(), Piece("word", "", found[0])
