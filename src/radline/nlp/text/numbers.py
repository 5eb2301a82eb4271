"""Says which lengths and intervals some words could state, however loosely they are put.

The reader takes only what it is sure of. This is for checking a value that something else has read.
"""

import re
from functools import partial

from radline.domain.reports import Span
from radline.nlp.text.quantities import INTERVAL, NUMBER, interval, lengths_mm, number
from radline.nlp.text.tags import tag

_pattern = partial(re.compile, flags=re.IGNORECASE)
_ANY_NUMBER = _pattern(rf"(?<![\d.])(?:(?=[\d.½¼¾])|\b)(?:{NUMBER})")
_LOOSE_NUMBERS = {"couple": 2, "dozen": 12}
_FRACTIONS = {"half": 0.5, "½": 0.5, "1/2": 0.5, "quarter": 0.25, "quarters": 0.75}
_LOOSE = _pattern(rf"\b(?:{'|'.join(_LOOSE_NUMBERS)})\b")
_FRACTION = _pattern(rf"(?<![a-z/])(?:{'|'.join(_FRACTIONS)})(?![a-z\d/])")
_LENGTH_UNIT = _pattern(r"(?<![a-z])(?:(mms?|millim[eè]t\w+)|(cms?|centim[eè]t\w+)|(inch(?:es)?))(?![a-wyz])")
_AFTER_A_NUMBER = re.compile(r"\d[\s-]*$")
_MM_IN = (1, 10, 25.4)
_TIME_UNIT = _pattern(
    r"(?<![a-z])(?:(h(?:ours?|rs?)?)|(d(?:ays?|aily)?)|(w(?:eek(?:s|ly)?|ks?)?)|(fortnight\w*)"
    r"|(m(?:onth(?:s|ly)?|os?|ths?)?)|(quarterly)|(y(?:ear(?:s|ly)?|rs?)?|twelvemonth|anniversary))(?![a-z])"
)
_DAYS_IN = (1 / 24, 1, 7, 14, 30.4, 91, 365)
_UNIT_REACH = 30
"""In characters: how far after a number its unit may stand, as in "5 and 7 mm"."""


def possible_lengths(text: str, words: Span, around: Span) -> set[float]:
    """In millimetres. Words are read within their sentences, so cropping a number or a unit is no help."""
    quantities = [
        t
        for t in tag(text, around.start, around.end).among(
            "size", "image", "date", "percent", "volume", "area"
        )
        if t.start < words.end and words.start < t.end
    ]
    lengths = {length for t in quantities if t.kind == "size" for length in lengths_mm(t.value)}
    bare = [
        found
        for found in _ANY_NUMBER.finditer(text, around.start, around.end)
        if found.start() < words.end and words.start < found.end()
        if not any(t.start < found.end() and found.start() < t.end for t in quantities)
    ]
    for found in bare:
        lengths |= {number(found[0]) * scale for scale in _scales(text, found.end())}
    unit = _LENGTH_UNIT.search(text, words.start, words.end)
    if unit and (not (quantities or bare) or _FRACTION.search(text, words.start, words.end)):
        lengths |= {n * _MM_IN[(unit.lastindex or 1) - 1] for n in _amounts(text[words.start : words.end])}
    return {round(length, 2) for length in lengths}


def _scales(text: str, at: int) -> set[float]:
    """By the unit that follows, or by a heading's as in "Size (mm)", or else by any that the report uses."""
    units = list(_LENGTH_UNIT.finditer(text))
    following = [u for u in units if 0 <= u.start() - at <= _UNIT_REACH and "\n" not in text[at : u.start()]]
    headings = [
        u
        for u in units
        if u.start() < at and not _AFTER_A_NUMBER.search(text, max(0, u.start() - 4), u.start())
    ]
    return {_MM_IN[(u.lastindex or 1) - 1] for u in following[:1] or headings[-1:] or units} or set(
        _MM_IN[:2]
    )


def possible_days(text: str, words: Span, around: Span) -> set[float]:
    """Each end of each interval that the words could give."""
    found = [
        match
        for match in INTERVAL.finditer(text, around.start, around.end)
        if match.start() < words.end and words.start < match.end()
    ]
    days: set[float] = {day for match in found for day in interval(match)[:2] if day}
    said = text[words.start : words.end]
    loosely = said if _FRACTION.search(said) else INTERVAL.sub(lambda m: m["unit"] or "", said)
    if not found or loosely == said or _ANY_NUMBER.search(loosely):
        units = (_DAYS_IN[(unit.lastindex or 1) - 1] for unit in _TIME_UNIT.finditer(said))
        days |= {amount * unit for unit in units for amount in _amounts(loosely)}
    return days


def _amounts(words: str) -> set[float]:
    """With a fraction, that alone or added to the whole, as in "a centimetre and a half"."""
    whole = {number(found[0]) for found in _ANY_NUMBER.finditer(_FRACTION.sub(" ", words))}
    whole |= {_LOOSE_NUMBERS[found[0].lower()] for found in _LOOSE.finditer(words)}
    parts = {_FRACTIONS[found[0].lower()] for found in _FRACTION.finditer(words)}
    if not parts:
        return whole or {1}
    return parts | {amount + part for amount in whole or {1} for part in parts}
