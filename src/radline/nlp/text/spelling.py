"""Reads abbreviations and one-letter slips as the words that they stand for."""

from functools import cache, lru_cache
from unicodedata import normalize

from radline.nlp.words.lexicon import REPORT_LISTS, expand, vocabulary, word_list

GAP = "\u02d0"
"""A letter that no report uses. It holds the place of what broke a word in two."""
_SHORTEST, _LONGEST = 7, 16
_MISREAD_FIRST = {"I": "l", "l": "i"}
_SHORTEST_SCANNED = 4


@lru_cache(maxsize=50_000)
def spell_out(word: str) -> str:
    if word.isalpha():
        word = _as_printed(normalize("NFKC", word.replace(GAP, "")))  # ligatures
    else:
        word = word.lower().replace("rnm", "mm").replace("crn", "cm")
    if meant := word_list("spelling")["abbreviations"].get(word):
        return str(meant)
    if len(word) < _SHORTEST or word in _known_words():
        return word
    if ending := next((one for one in word_list("spelling")["organ-endings"] if word.endswith(one)), None):
        return str(ending)
    if len(word) > _LONGEST:
        return word
    return next(
        (
            _near_misses()[key]
            for key in _with_one_less(word)
            if key in _near_misses() and _near_misses()[key][0] == word[0]
        ),
        word,
    )


def is_known(word: str) -> bool:
    return word in _known_words()


def _as_printed(word: str) -> str:
    """In lower case. A scanner takes "left" for "Ieft", and "infrarenal" for "lnfrarenal"."""
    if len(word) < _SHORTEST_SCANNED or is_known(word.lower()):
        return word.lower()
    rest = word[1:].lower()
    readings = [_MISREAD_FIRST.get(word[0], word[0].lower()) + rest]
    readings += [word.lower().replace("rn", "m")] if len(word) >= _SHORTEST else []  # a stern is no stem
    return next(filter(is_known, readings), word.lower())


def _with_one_less(word: str) -> list[str]:
    """Two words that share one of these differ by one letter added, dropped, changed or swapped."""
    return [word, *(word[:at] + word[at + 1 :] for at in range(len(word)))]


@cache
def _near_misses() -> dict[str, str]:
    return {key: word for word in word_list("spelling")["distinctive"] for key in _with_one_less(word)}


@cache
def _known_words() -> set[str]:
    lists = vocabulary(*REPORT_LISTS), vocabulary("signs"), vocabulary("advice"), vocabulary("headings")
    parts = (
        patterns for organ in word_list("organs").values() for patterns in organ.get("parts", {}).values()
    )
    structures = (
        phrase for patterns in parts for pattern in patterns for phrase in expand(pattern.lstrip("~"))
    )
    known = {word for words in lists for phrase in words.meanings for word in phrase}
    return known.union(" ".join(structures).split())
