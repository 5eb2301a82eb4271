"""Compiles lists of regular expressions, for words that run into numbers and signs ("LR-5", "cT2aN0")."""

import re
from collections.abc import Iterable
from functools import cache

from radline.nlp.words.lexicon import word_list

_EDGE = r"(?:(?<![^\W_])|(?![^\W_]))"
"""Anywhere but inside a word."""
_WRAP = re.compile(r"\n *")
_BETWEEN_WORDS = r"(?:[\s-]{1,8})"


def any_of(patterns: Iterable[str], after: str = _EDGE) -> re.Pattern[str]:
    """Matches whole words in any case. A space in a pattern stands for spaces, line breaks or hyphens."""
    choices = _WRAP.sub("", "|".join(patterns)).replace(" ", _BETWEEN_WORDS)
    return re.compile(f"{_EDGE}(?:{choices}){after}", re.IGNORECASE)


@cache
def listed(file: str, *keys: str, package: str = __package__) -> re.Pattern[str]:
    """The list that the keys lead to in one of a package's word files."""
    entry = word_list(file, package)
    for key in keys:
        entry = entry[key]
    return any_of(entry)


@cache
def cue(name: str) -> re.Pattern[str]:
    return listed("cues", name)


def is_past(lead: str, rest: str) -> bool:
    """Whether a value is an earlier exam's, given the words of its sentence on either side."""
    bracket = lead.rfind("(")
    aside = lead[bracket:] if bracket > lead.rfind(")") else ""
    is_in_past_aside = cue("past-aside").search(aside) and not cue("now").search(aside)
    return bool(is_in_past_aside or cue("past-before").search(lead[-60:]) or cue("past-after").match(rest))
