"""A name as a letter addresses it, from the way that a record system files it."""

import re

_SUFFIXES = ("Jr", "Sr", "II", "III", "IV")
_DEGREES = ("MD", "DO", "NP", "PA", "PA-C", "RN", "APRN", "FNP", "DNP", "PhD", "MPH", "MBBS", "MRCP", "FRCP")
_TITLES = ("Dr", "Prof", "Mr", "Mrs", "Ms", "Miss")


def as_addressed(name: str, is_clinician: bool = False) -> str:
    """So "MCKAY, EARL JR" is Earl McKay Jr, and "Patel, Anil MD (ED)" is Anil Patel, MD.

    Only a clinician has degrees, since Do and Pa are names too.
    """
    parts = [words for part in re.sub(r"\(.*?\)", "", name).split(",") if (words := part.split())]
    degrees = _take_last(parts, _DEGREES) if is_clinician else []
    suffixes = _take_last(parts, _SUFFIXES)
    if parts[1:]:
        suffixes += _take_last(parts[:1], _SUFFIXES)  # as in "Dawson Jr, Earl"
    words = [word for part in (*parts[1:], *parts[:1]) for word in part]
    if name.isupper() or name.islower() or any(word.isupper() and len(word) > 2 for word in words):
        words = [_capitalised(word) if word.isupper() or name.islower() else word for word in words]
    if len(words) > 2 and parts[1:] and parts[0][1:] and parts[0][0].strip(".").title() in _TITLES:
        words.insert(0, words.pop(-len(parts[0])))  # as in "Dr Patel, Anil"
    return ", ".join((" ".join((*words, *suffixes)), *degrees))


def _take_last(parts: list[list[str]], known: tuple[str, ...]) -> list[str]:
    """Takes them off the end, and leaves at least one word."""
    spellings, taken = {word.upper(): word for word in known}, list[str]()
    while sum(map(len, parts)) > 1 and (word := spellings.get(parts[-1][-1].replace(".", "").upper())):
        if word.title() == parts[-1][-1] and word.isupper():  # Dr Do
            break
        taken.insert(0, word)
        parts[-1].pop()
        if not parts[-1]:
            parts.pop()
    return taken


def _capitalised(word: str) -> str:
    return re.sub(r"\bMc(\w)", lambda found: f"Mc{found[1].upper()}", word.title())
