"""Mends what scanning a printed page does to a word: "nodu1e", and "un-" above "changed"."""

import re

from radline.nlp.text.spelling import GAP, is_known

_DAMAGE = re.compile(r"[a-z](?:[01][a-z]|-\r?\n)")
_DAMAGED_WORD = re.compile(r"\b(?:[A-Za-z]++(?:[01][a-z]++)++|[A-Za-z]++-\r?\n[a-z]++)\b")
_MENDS = [str.maketrans({"0": "o", "1": letter, **dict.fromkeys("-\r\n", GAP)}) for letter in "li"]
_SHORTEST = 4


def mended(text: str) -> str:
    """The text, in which every character keeps its position. Only a word that a list knows is mended."""
    return _DAMAGED_WORD.sub(_mend, text) if _DAMAGE.search(text) else text


def _mend(found: re.Match[str]) -> str:
    readings = (found[0].translate(mend) for mend in _MENDS if len(found[0]) >= _SHORTEST)
    return next((word for word in readings if is_known(word.replace(GAP, "").lower())), found[0])
