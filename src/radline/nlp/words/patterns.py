"""Compiles the word lists that are searched for in running text, where tags would not do."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import chain
from typing import Any

from radline.nlp.words.lexicon import shipped_list, word_list
from radline.nlp.words.screening import Phrases

_EDGE = r"(?:(?<![^\W_])|(?![^\W_]))"
"""Anywhere but inside a word."""
_WRAP = re.compile(r"\n *")
_BETWEEN_WORDS = r"(?:[\s-]{1,8})"
_SIGNS = {"*": r"\w*", "_": r"\w+", "#": r"\d+", "$": r"\W*$", "...": f"{_EDGE}.*{_EDGE}"}
_PIECE = re.compile(
    r"(?P<behind>\(\?<[!=][^)]*\))|(?:\[[^]]*]|\\.)\*?|\{(?P<list>[a-z-]+)}|(?P<sign>[*_#$]| ?\.\.\. ?)"
)


def any_of(patterns: Iterable[str], after: str = _EDGE) -> Phrases:
    """Matches whole words in any case. A space in a pattern stands for spaces, line breaks or hyphens."""
    choices = _WRAP.sub("", "|".join(patterns)).replace(" ", _BETWEEN_WORDS)
    return Phrases(f"{_EDGE}(?:{choices}){after}")


@cache
def phrases(file: str, *keys: str, package: str) -> Phrases:
    """A list of phrases, or a table of such lists. They match as in `any_of`, and may use these signs:

        (a|b)   a choice            ?   makes the group or the letter before it optional
        *       any letters         _   any one word
        ...     any words, or none  #   a number
        ^       the text's start    $   its end, but for punctuation
        {name}  any phrase of that list, at the top of the same file

    The rest is read as a regular expression, for the few phrases that must look around them.
    """

    def spell(piece: re.Match[str]) -> str:
        if piece["list"]:
            return either((piece["list"],))
        if piece["behind"]:  # it must have a fixed width
            return piece[0].replace(" ", r"\s")
        return _SIGNS[piece[0].strip()] if piece["sign"] else piece[0]

    def either(path: tuple[str, ...]) -> str:
        entry = entry_at(file, path, package)
        choices = chain(*entry.values()) if isinstance(entry, dict) else entry
        return f"(?:{'|'.join(_PIECE.sub(spell, phrase) for phrase in choices)})"

    return any_of([either(keys)])


def entry_at(file: str, keys: tuple[str, ...], package: str) -> Any:
    """What the keys lead to in one of a package's word files."""
    entry = word_list(file, package)
    for key in keys:
        entry = entry[key]
    return entry


def entries(table: str, name: str) -> tuple[str, ...]:
    """A list of wording.toml, which layout and advice use."""
    return tuple(shipped_list("wording")[table][name])


def one_of(table: str, name: str) -> str:
    """A list's entries as one group, to go in a larger pattern."""
    return f"(?:{'|'.join(entries(table, name))})"


def whole_words(table: str, name: str) -> Phrases:
    """A space in an entry also matches a line break."""
    return Phrases(rf"\b{one_of(table, name)}\b".replace(" ", r"\s"))


def word_set(table: str, name: str) -> frozenset[str]:
    return frozenset(shipped_list("wording")[table][name].split())
