"""Loads the word lists and expands their patterns into plain phrases."""

import math
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files
from itertools import chain
from typing import Any, cast

from radline.domain.hashing import digest
from radline.nlp.words.schema import Kind, WordClass

Phrase = tuple[str, ...]
Meaning = tuple[Kind, str]
"""The kind of a tag and its value, such as ("side", "left")."""

REPORT_LISTS = ("findings", "diseases", "anatomy", "organs", "cues")
_WORDS = ("phrases", "kinds")
_SIDES = ("left", "right")
WORD = r"[^\W\d_]+|\d+|->|[,;:/()\[\]&+<>≤→?=]"


@dataclass(frozen=True, slots=True)
class Concept:
    """A kind of finding; findings.toml and diseases.toml explain the fields."""

    name: str
    family: str
    organ: str = "any"
    vague: bool = False
    also: str | None = None
    reads_as: str | None = None
    home: str | None = None
    also_in: Sequence[str] = field(default=(), hash=False)
    sign: bool = False
    weak: bool = False
    is_of_the_lung: bool = True
    """It is listed in findings.toml. Some of those, such as a mass, can be anywhere."""

    @property
    def needs_an_organ(self) -> bool:
        """Its words mean a finding only where the lung is not the subject."""
        return not self.is_of_the_lung and (self.sign or (self.organ == "any" and not self.home))


ADDITIONS: dict[str, dict[str, Any]] = {}
"""The site's words that are in force, by list. site.py changes them, and then empties every cache."""


@cache
def shipped_list(name: str, package: str = __package__) -> dict[str, Any]:
    return tomllib.loads((files(package) / f"{name}.toml").read_text("utf-8"))


@cache
def word_list(name: str, package: str = __package__) -> dict[str, Any]:
    """Call it from a function, never at import, so that a site's words count."""
    added = ADDITIONS.get(name, {}) if package == __package__ else {}
    return cast("dict[str, Any]", _merged(shipped_list(name, package), added))


@cache
def site_digest() -> str:
    """For the cache key of a step that reads words."""
    return digest(ADDITIONS)


def _merged(shipped: Any, added: Any) -> Any:
    if isinstance(added, dict):
        shipped = shipped or {}
        return shipped | {key: _merged(shipped.get(key), value) for key, value in added.items()}
    return [*(shipped or ()), *map(_SitePattern, added)] if isinstance(added, list) else added


class _SitePattern(str):
    """It claims its phrases before any shipped pattern does."""

    __slots__ = ()


@cache
def concepts() -> dict[str, Concept]:
    return {
        name: Concept(name, **{k: v for k, v in entry.items() if k not in _WORDS}, is_of_the_lung=is_lungs)
        for entries, is_lungs in ((word_list("findings"), True), (word_list("diseases"), False))
        for name, entry in entries.items()
    }


def synonyms(concept: str) -> frozenset[str]:
    """The phrases that its name may stand for."""
    return _spelled(concept, "phrases")


def kinds_of(concept: str) -> frozenset[str]:
    """The phrases for related things, which keep their own words."""
    return _spelled(concept, "kinds") if concept in concepts() else frozenset()


@cache
def _spelled(concept: str, key: str) -> frozenset[str]:
    entry = word_list("findings" if concepts()[concept].is_of_the_lung else "diseases")[concept]
    return frozenset(" ".join(re.findall(WORD, text)) for p in entry.get(key, ()) for text in expand(p))


def expand(pattern: str, most: float = math.inf) -> list[str]:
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
            if len(finished) + len(current) * (len(endings) + len(optional)) > most:
                raise OverflowError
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
                known = self.meanings.get(phrase, ())
                if meaning[0] in ("finding", "organ") and any(kind == meaning[0] for kind, _ in known):
                    continue  # the first list to claim a phrase has it
                self.meanings[phrase] = (*known, meaning)
                # "Fluid in the left pleural space" and "left neck" also give a side.
                if meaning[0] == "finding" or meaning == ("organ", "neck"):
                    self.meanings[phrase] += tuple(("side", word) for word in phrase if word in _SIDES)
                self.reach[phrase[0]] = 1
                self.reach[phrase[:2]] = max(len(phrase), self.reach.get(phrase[:2], 0))


@cache
def vocabulary(*names: str, package: str = __package__) -> Vocabulary:
    entries = [entry for name in names for entry in _entries(name, package)]
    claimed: Iterator[tuple[Meaning, list[str]]] = (
        (meaning, [pattern for pattern in patterns if isinstance(pattern, _SitePattern)])
        for meaning, patterns in entries
        if ADDITIONS and meaning[0] in ("finding", "organ")
    )
    return Vocabulary(chain(claimed, entries))


def _entries(name: str, package: str) -> Iterator[tuple[Meaning, list[str]]]:
    """The name "signs" stands for the part of diseases.toml that needs an organ."""
    for key, table in word_list("diseases" if name == "signs" else name, package).items():
        if name in ("findings", "diseases", "signs"):
            if concepts()[key].needs_an_organ == (name == "signs"):
                yield ("finding", key), [pattern for words in _WORDS for pattern in table.get(words, ())]
        elif name == "organs":
            patterns = chain(table["words"], *table.get("parts", {}).values())
            yield ("organ", key), [pattern for pattern in patterns if not pattern.startswith("~")]
        else:
            yield from (((cast("Kind", key), value), patterns) for value, patterns in table.items())
