"""The kinds of question that can be answered with no model, and the lists of words that tell them apart."""

import re
from collections.abc import Iterator

from radline.nlp.words.lexicon import word_list
from radline.nlp.words.patterns import phrases


def cue(name: str) -> re.Pattern[str]:
    """A list of cues.toml, or all the lists of one of its tables."""
    return phrases("cues", name, package=__package__)


def fitting(table: str, text: str, file: str = "cues") -> Iterator[str]:
    """The names of the table's lists that have a phrase in the text, in the table's order."""
    names = word_list(file, __package__)[table]
    return (name for name in names if phrases(file, table, name, package=__package__).search(text))


def read_intent(text: str) -> str | None:
    found = list(fitting("intent", cue("describes").sub("the", text), "intents"))
    # "Is it growing, and what does it measure?" The trend's answer gives sizes too.
    if "size" in found and "grew" in found and cue("yes-or-no").search(text):
        found.remove("size")
    return found[0] if found else None


def read_moment(text: str) -> str | None:
    found = list(fitting("moment", text, "intents"))
    # "The largest dimension at diagnosis" is one exam's size, not the peak.
    return next((name for name in found if name != "peak" or found[1:2] not in (["last"], ["first"])), None)
