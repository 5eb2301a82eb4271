"""Finds a question's word in a report, whatever its ending and in either English spelling."""

import re
from functools import lru_cache

from radline.nlp.syntax.negation import denial_of

_WORD = re.compile(r"[^\W\d_]+|\d+")
_ANSWERED_NO = re.compile(r"\w*: ?\W?(?:no|none|absent)\W*$", re.IGNORECASE)
_SHORTEST_STEM = 5


def uses(text: str, phrase: str) -> bool:
    return all(word_pattern(word).search(text) for word in _WORD.findall(phrase.lower()))


def is_denied(text: str, span: tuple[int, int]) -> bool:
    """Also by a prefix, as in "nonocclusive", or by a form's answer, as in "Effusion: [No]"."""
    is_prefixed = text[: span[0]].lower().endswith(("non", "non-"))
    return is_prefixed or bool(denial_of(text, span) or _ANSWERED_NO.match(text, span[1]))


def affirms(text: str, phrase: str) -> bool:
    """Whether it has the phrase, and does not deny it."""
    found = uses(text, phrase) and word_pattern(_WORD.findall(phrase.lower())[-1]).search(text)
    return bool(found and not is_denied(text, found.span()))


@lru_cache(maxsize=1024)
def word_pattern(word: str) -> re.Pattern[str]:
    plain = re.sub(r"[ao]e(?=\w)", "e", word).replace("our", "or")
    stem = re.sub(r"(?<=\w{5})(?:ations?|ated|ions?|ive|[ie]s|ing|ed|ic|a?e|al|ar|um|[asy])$", "", plain)
    stem = re.sub(r"(?<=\w{3}[^s])s$", "", stem)
    spelled = re.escape(stem).replace("e", "[ao]?e").replace("or", "ou?r").replace("z", "[sz]")
    ending = "" if len(stem) >= _SHORTEST_STEM else r"(?:e?s|ed|ing)?(?![a-z])"
    return re.compile(
        rf"(?<!\d){stem}(?!\d)" if word.isdigit() else rf"(?:(?<![a-z])|(?<=non)){spelled}{ending}",
        re.IGNORECASE,
    )
