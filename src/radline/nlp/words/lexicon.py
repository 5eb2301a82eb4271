"""Loads the word lists and expands their patterns into plain phrases."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, cast

from radline.nlp.words.schema import Kind, WordClass

Phrase = tuple[str, ...]
Meaning = tuple[Kind, str]
"""The kind of a tag and its value, such as ("side", "left")."""

_SIDES = ("left", "right")
WORD = r"[^\W\d_]+|\d+|->|[,;:/()\[\]&+<>≤→?=]"


@dataclass(frozen=True, slots=True)
class Concept:
    """A kind of finding; findings.toml explains the fields."""

    name: str
    family: str
    organ: str
    vague: bool = False
    also: str | None = None
    reads_as: str | None = None


@cache
def word_list(name: str, package: str = __package__) -> dict[str, Any]:
    return tomllib.loads((files(package) / f"{name}.toml").read_text("utf-8"))


@cache
def concepts() -> dict[str, Concept]:
    return {
        name: Concept(name, **{key: value for key, value in entry.items() if key != "phrases"})
        for name, entry in word_list("findings").items()
    }


def expand(pattern: str) -> list[str]:
    """Every string that a pattern of choices `(a|b)` and options `?` can spell."""
    groups: list[tuple[list[str], list[str]]] = []
    finished: list[str] = []
    current = [""]
    for piece, optional in re.findall(r"(\\.|[(|)]|[^\\(|)?]+(?!\?)|[^?])(\??)", pattern):
        if piece == "(":
            groups.append((finished, current))
            finished, current = [], [""]
        elif piece == "|":
            finished, current = finished + current, [""]
        else:
            endings = [piece.removeprefix("\\")]
            if piece == ")":
                endings = finished + current
                finished, current = groups.pop()
            current = [start + end for start in current for end in endings + [""] * len(optional)]
    return finished + current


@cache
def _word_class(name: WordClass) -> re.Pattern[str]:
    """A pattern that the phrases of the class match in full."""
    phrases = (phrase for pattern in word_list("classes")[name] for phrase in expand(pattern))
    return re.compile("|".join(re.escape(phrase).replace(r"\*", ".*") for phrase in phrases))


@lru_cache(maxsize=50_000)
def is_a(phrase: str, name: WordClass) -> bool:
    return _word_class(name).fullmatch(phrase) is not None


class Vocabulary:
    """Phrases and their meanings, with each first word and the longest phrase that each pair can start."""

    def __init__(self, entries: Iterator[tuple[Meaning, list[str]]]) -> None:
        self.meanings: dict[Phrase, tuple[Meaning, ...]] = {}
        self.reach: dict[str | Phrase, int] = {}
        words = re.compile(WORD).findall
        for meaning, patterns in entries:
            for phrase in {tuple(words(text)) for p in patterns for text in expand(p)}:
                self.meanings[phrase] = (*self.meanings.get(phrase, ()), meaning)
                if meaning[0] == "finding":  # "fluid in the left pleural space" also gives a side
                    self.meanings[phrase] += tuple(("side", word) for word in phrase if word in _SIDES)
                self.reach[phrase[0]] = 1
                self.reach[phrase[:2]] = max(len(phrase), self.reach.get(phrase[:2], 0))


@cache
def vocabulary(*names: str, package: str = __package__) -> Vocabulary:
    return Vocabulary(entry for name in names for entry in _entries(name, package))


def _entries(name: str, package: str) -> Iterator[tuple[Meaning, list[str]]]:
    for kind, table in word_list(name, package).items():
        if name == "findings":
            yield ("finding", kind), table["phrases"]
        else:
            yield from (((cast("Kind", kind), value), patterns) for value, patterns in table.items())
