"""The patterns of this package, and whether a value that one finds is an earlier exam's."""

from functools import cache

from radline.nlp.words.patterns import any_of, entry_at
from radline.nlp.words.screening import Phrases


@cache
def listed(file: str, *keys: str, package: str = __package__) -> Phrases:
    """A list of regular expressions, for words that run into numbers and signs ("LR-5", "cT2aN0")."""
    return any_of(entry_at(file, keys, package))


@cache
def cue(name: str) -> Phrases:
    return listed("cues", name)


def is_past(lead: str, rest: str) -> bool:
    """Whether a value is an earlier exam's, given the words of its sentence on either side."""
    bracket = lead.rfind("(")
    aside = lead[bracket:] if bracket > lead.rfind(")") else ""
    is_in_past_aside = cue("past-aside").search(aside) and not cue("now").search(aside)
    return bool(is_in_past_aside or cue("past-before").search(lead[-60:]) or cue("past-after").match(rest))
