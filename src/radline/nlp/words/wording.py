"""Loads wording.toml: the words that layout and advice look for in raw text, where tags will not do."""

import re

from radline.nlp.words.lexicon import shipped_list


def entries(table: str, name: str) -> tuple[str, ...]:
    return tuple(shipped_list("wording")[table][name])


def one_of(table: str, name: str) -> str:
    """A list's entries as one group, to go in a larger pattern."""
    return f"(?:{'|'.join(entries(table, name))})"


def whole_words(table: str, name: str) -> re.Pattern[str]:
    """A space in an entry also matches a line break."""
    return re.compile(rf"\b{one_of(table, name)}\b".replace(" ", r"\s"), re.IGNORECASE)


def word_set(table: str, name: str) -> frozenset[str]:
    return frozenset(shipped_list("wording")[table][name].split())
