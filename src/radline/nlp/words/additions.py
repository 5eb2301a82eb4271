"""Checks a site's additions to the word lists. docs/organs.md gives their shape."""

import re
import tomllib
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from radline.domain.errors import SettingsError
from radline.nlp.words.lexicon import WORD, expand, shipped_list

Table = dict[str, Any]
Key = tuple[str, ...]
"""A list's name, and then the path to a value in it."""

_OF_FINDINGS, _OF_TAGS = ("findings", "diseases"), ("anatomy", "cues", "denials", "advice", "headings")
_LISTS = (*_OF_FINDINGS, "organs", *_OF_TAGS, "classes", "spelling")
_MOST_PER_PATTERN, _MOST_IN_ALL = 2_000, 100_000
_ESCAPED = re.compile(r"\\\W")
_OF_A_REGULAR_EXPRESSION = re.compile(r"[\\*+\[\]{}^$]|(?:^|[(|?])\?")
_TYPES = {str: "text in quotes", bool: "true or false", list: "a list of texts in quotes", dict: "a table"}


def read_additions(files: Iterable[tuple[str, str]]) -> dict[str, Table]:
    """From each file's name and text, the tables to merge into each list."""
    lists = {}
    for file, text in files:
        if (name := file.removesuffix(".toml")) not in _LISTS:
            raise SettingsError(
                f"RADLINE_WORDS: {file} is no word list; name it after one of {_listed(_LISTS)}."
            )
        try:
            lists[name] = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise SettingsError(f"RADLINE_WORDS: {file} is not valid TOML: {error}.") from None
    _Checker(lists).check()
    return lists


class _Checker:
    """What may be written is learnt from the shipped lists. Patterns are put in lower case on the way."""

    def __init__(self, lists: dict[str, Table]) -> None:
        self._lists, self._phrases = lists, 0
        self._abbreviations = dict(shipped_list("spelling")["abbreviations"])

    def check(self) -> None:
        self._spelling(self._lists.get("spelling", {}))
        for name, tables in self._lists.items():
            for key, entry in tables.items():
                if name in _OF_FINDINGS:
                    self._finding((name, key), entry)
                elif name == "organs":
                    self._organ((name, key), entry)
                elif name == "classes":
                    _one_of((name, key), key, shipped_list(name), "word class")
                    self._patterns((name, key), entry, also_allowed="*")
                elif name in _OF_TAGS:
                    self._tags((name, key), entry)

    def _spelling(self, tables: Table) -> None:
        for name, table in tables.items():
            _one_of(("spelling", name), name, ["abbreviations"], "table")
            for short, meant in _typed(("spelling", name), table, dict).items():
                key = ("spelling", name, short)
                if not (short.isalpha() and _typed(key, meant, str).isalpha()):
                    raise _fault(key, "an abbreviation is one word for one word; list any other as a phrase")
            tables[name] = {short.lower(): meant.lower() for short, meant in table.items()}
            self._abbreviations |= tables[name]

    def _tags(self, key: Key, table: object) -> None:
        name, kind = key
        _one_of(key, kind, shipped_list(name), "kind")
        for value, patterns in _typed(key, table, dict).items():
            if kind != "trait":  # the rules act on each of the other values, and only compare traits
                _one_of((*key, value), value, shipped_list(name)[kind], f"value of {kind}")
            self._patterns((*key, value), patterns)

    def _finding(self, key: Key, entry: Table) -> None:
        name, concept = key
        (other,) = set(_OF_FINDINGS) - {name}
        if concept in shipped_list(other) or concept in self._lists.get(other, {}):
            raise _fault(key, f"{other}.toml has this finding; add its words there")
        if not re.fullmatch(r"[^\W_][\w' -]{0,60}", concept):
            raise _fault(key, "a finding's name is a few words, without punctuation")
        shipped, known = shipped_list(name), shipped_list(name).get(concept)
        self._fields(key, entry, shipped.values(), known)
        if known is None and not ("family" in entry and (entry.get("phrases") or entry.get("kinds"))):
            raise _fault(key, "no such finding is listed, and a new one needs a family and phrases")
        everything = {k: v for part in _OF_FINDINGS for k, v in shipped_list(part).items()}
        organs = {*shipped_list("profiles"), *(one["organ"] for one in shipped.values() if "organ" in one)}
        choices: dict[str, tuple[Collection[str], str]] = {
            "family": ({concept, *(one["family"] for one in everything.values())}, "family"),
            **dict.fromkeys(("organ", "home", "also_in"), (organs, "organ")),
            **dict.fromkeys(("also", "reads_as"), ({*everything, *self._lists[name]}, "finding")),
        }
        for field, value in entry.items():
            if field in ("phrases", "kinds"):
                self._patterns((*key, field), value)
            elif field in choices:
                for one in value if isinstance(value, list) else [value]:
                    _one_of((*key, field), one, *choices[field])

    def _organ(self, key: Key, entry: Table) -> None:
        shipped, organ = shipped_list("organs"), key[1]
        if organ == "lung" and organ not in shipped:
            raise _fault(key, "the lung's places go in anatomy.toml")
        _one_of(key, organ, shipped, "organ")
        self._fields(key, entry, shipped.values(), shipped[organ])
        self._patterns((*key, "words"), entry.get("words", []))
        paths = {"", *shipped[organ].get("parts", {}), *entry.get("parts", {})}
        for path, patterns in entry.get("parts", {}).items():
            if not re.fullmatch(r"[^\W_][\w' -]*(?:/[^\W_][\w' -]*)*", path):
                raise _fault(
                    (*key, "parts", path), 'a structure is a path of names, such as "right lobe/dome"'
                )
            if path not in shipped[organ].get("parts", {}):
                _one_of((*key, "parts", path), path.rpartition("/")[0], paths, "parent structure")
            self._patterns((*key, "parts", path), patterns)
        for path in entry.get("paired", ()):
            _one_of((*key, "paired"), path, paths, "structure")

    def _fields(self, key: Key, entry: object, like: Iterable[Table], known: Table | None) -> None:
        types = {field: type(value) for one in like for field, value in one.items()}
        for field, value in _typed(key, entry, dict).items():
            _one_of((*key, field), field, types, "field")
            _typed((*key, field), value, types[field])
            if known is not None and not isinstance(value, list | dict) and value != known.get(field):
                raise _fault((*key, field), "a listed entry can gain words, but cannot be changed")

    def _patterns(self, key: Key, given: object, also_allowed: str = "") -> None:
        patterns = _typed(key, given, list)
        patterns[:] = [pattern.lower() for pattern in patterns]
        for pattern in patterns:
            if cause := _malformed(_ESCAPED.sub("x", pattern).replace(also_allowed or "x", "x")):
                raise _fault(key, f"the pattern {pattern!r} {cause}")
            try:
                phrases = [re.findall(WORD, text) for text in expand(pattern, _MOST_PER_PATTERN)]
            except OverflowError:
                cause = (
                    f"expands to more than {_MOST_PER_PATTERN:,} phrases; split it, or leave out some options"
                )
                raise _fault(key, f"the pattern {pattern!r} {cause}") from None
            if not all(phrases):
                raise _fault(key, f"the pattern {pattern!r} can spell a phrase with no word in it")
            for word in (word for phrase in phrases for word in phrase):
                if (meant := self._abbreviations.get(word, word)) != word:
                    raise _fault(
                        key, f"{word!r} is read as {meant!r}, so write that in the pattern {pattern!r}"
                    )
            self._phrases += len(phrases)
            if self._phrases > _MOST_IN_ALL:
                raise _fault(
                    key, f"the folder's patterns expand to more than {_MOST_IN_ALL:,} phrases in all"
                )


def _malformed(pattern: str) -> str | None:
    if _OF_A_REGULAR_EXPRESSION.search(pattern):
        return "is not a regular expression: it may have only choices (a|b), and ? after a letter or a choice"
    depth = 0
    for character in pattern:
        depth += (character == "(") - (character == ")")
        if depth < 0:
            break
    return "has a bracket without its partner" if depth else None


def _typed(key: Key, value: object, wanted: type) -> Any:
    if not isinstance(value, wanted) or (
        isinstance(value, list) and not all(isinstance(v, str) for v in value)
    ):
        raise _fault(key, f"it must be {_TYPES.get(wanted, 'a number')}")
    return value


def _one_of(key: Key, value: str, choices: Collection[str] | Mapping[str, Any], what: str) -> None:
    if value not in choices:
        raise _fault(key, f"there is no {what} {value!r}; choose from {_listed(sorted(choices))}")


def _listed(choices: Iterable[str]) -> str:
    return ", ".join(filter(None, choices))


def _fault(key: Key, cause: str) -> SettingsError:
    return SettingsError(f"RADLINE_WORDS: {key[0]}.toml, {'.'.join(key[1:])}: {cause}.")
