"""Reads abbreviations and one-letter slips as the words that they stand for."""

from functools import cache, lru_cache
from unicodedata import normalize

from radline.nlp.words.lexicon import REPORT_LISTS, expand, vocabulary, word_list

_SHORTEST, _LONGEST = 7, 16


@lru_cache(maxsize=50_000)
def spell_out(word: str) -> str:
    word = normalize("NFKC", word).lower() if word.isalpha() else word.lower()  # ligatures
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
