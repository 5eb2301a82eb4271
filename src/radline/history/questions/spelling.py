"""Finds a question's word in a report, whatever its ending, in either English spelling, or by a like word."""

import re
from functools import cache, lru_cache

from radline.nlp.syntax.negation import denial_of
from radline.nlp.words.lexicon import word_list
from radline.nlp.words.screening import Phrases

_WORD = re.compile(r"[^\W\d_]+|\d+")
_ANSWERED_NO = re.compile(
    r"\w*(?:: ?\W?|[\s:?]*(?:\[ ?\]\s*y(?:es)?\s*)?\[x\]\s*)(?:no?|none|absent)\W*$", re.IGNORECASE
)
_OPENS = r"(?<![a-z])|(?<=non)|(?<= un)(?=ruptur|complicat|displac|obstruct|perforat|involv)"
"""Not just any "un": an unenhanced scan says nothing of enhancement."""
_SHORTEST_STEM = 5


def uses(text: str, phrase: str) -> bool:
    return all(word_pattern(word).search(text) for word in _WORD.findall(phrase.lower()))


def is_denied(text: str, span: tuple[int, int]) -> bool:
    """Also by a prefix, as in "nonocclusive", or by a form's answer, as in "Effusion: [No]"."""
    is_prefixed = text[: span[0]].lower().endswith(("non", "non-", " un"))
    return is_prefixed or bool(denial_of(text, span) or _ANSWERED_NO.match(text, span[1]))


def affirms(text: str, phrase: str) -> bool:
    """Whether it has the phrase, and does not deny it."""
    found = uses(text, phrase) and word_pattern(_WORD.findall(phrase.lower())[-1]).search(text)
    return bool(found and not is_denied(text, found.span()))


@lru_cache(maxsize=1024)
def word_pattern(word: str) -> Phrases:
    if word.isdigit():
        return Phrases(rf"(?<!\d){word}(?!\d)")
    stems = _alike().get(_stem(word), [_stem(word)])
    return Phrases(rf"(?:{_OPENS})(?:{'|'.join(map(_spellings, stems))})")


def _stem(word: str) -> str:
    plain = re.sub(r"[ao]e(?=\w)", "e", word).replace("our", "or")
    stem = re.sub(r"(?<=\w{5})(?:ations?|ated|ions?|ive|[ie]s|ing|ed|ic|a?e|al|ar|um|[asy])$", "", plain)
    return re.sub(r"(?<=\w{3}[^s])s$|(?<=^\w{4})(?:ing|ed)$", "", stem)


def _spellings(stem: str) -> str:
    spelled = re.escape(stem).replace("e", "[ao]?e").replace("or", "ou?r").replace("z", "[sz]")
    return spelled if len(stem) >= _SHORTEST_STEM else rf"{spelled}(?:e?s|e?d|ing)?(?![a-z])"


@cache
def _alike() -> dict[str, list[str]]:
    groups = [list(map(_stem, line.split())) for line in word_list("patterns", __package__)["alike"]]
    return {stem: group for group in groups for stem in group}
