"""Numbers as radiologists write them: lengths, volumes, intervals, dates and image positions.

Every repetition in these patterns is bounded, so matching takes linear time.
"""

import re

from radline.nlp.words.screening import Phrases

_SPELLED = (
    "one two three four five six seven eight nine ten eleven twelve"
    " thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty"
)
_UNITS = {word: value for value, word in enumerate(_SPELLED.split(), 1)}
_TENS = dict(
    zip(
        ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"),
        range(20, 100, 10),
        strict=True,
    )
)
_NUMBER_WORDS = _UNITS | _TENS
_DIGIT = f"(?:{'|'.join(list(_UNITS)[:9])})"
_ZERO = "(?:zero|nought|naught|oh)"
_DECIMALS = rf"point\s(?:\d\d?(?!\d)|(?:{_DIGIT}|{_ZERO})\b(?:\s{_DIGIT}\b)?)"
_NO_NOUN = r"(?<!est\s)(?<!this\s)(?<!that\s)(?<!which\s)(?<!mid\s)(?<!mid-)"
"""In "at its widest point eight mm", the word is no decimal point."""
_UNDER_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[\s-]{_DIGIT})?|{'|'.join(_UNITS)})\b"
_SPOKEN = (
    rf"(?:(?:(?:{_DIGIT}|a)\shundred(?:\s(?:and\s)?{_UNDER_100})?|{_UNDER_100})(?:\s{_DECIMALS})?"
    rf"|(?:{_ZERO}\s|\b(?=p){_NO_NOUN}){_DECIMALS})"
)
_FRACTION = r"(?:(?:\d\s)?(?:[13]/[24]|[12]/3)|\d?\s?[½¼¾])(?=[\s-]?c(?:m|enti))"
_NUMBER = rf"(?:{_FRACTION}|\d{{1,4}}(?:[.,]\d{{1,2}}(?!\d)|\s{_DECIMALS})?|\.\d{{1,2}}|{_SPOKEN})"
NUMBER = _NUMBER
_S = r"\s{0,3}"
_LENGTH_UNIT = r"(?:mms?|cms?|rnm|crn|(?:milli|centi)met(?:er|re)s?)(?![a-wyz])"
_TIMES = r"(?:[x×*]|by)"
_UP_TO = r"(?:[-–—]|to)"
_AXIS_WORD = r"(?:ap|tr|cc|si|tv|ml|trans(?:verse)?|cranio-?caudal|antero-?posterior|long|wide)"
_AXIS_NAME = rf"(?:{_S}\(?{_AXIS_WORD}(?:\b|(?=(?:x|by)\s?\d))\)?)?"
_SQUARED = rf"(?:\^?2(?![\d.,]?\d|{_S}[mc]m)|²|\ssq(?:uared?)?\b)"
_DIGITS = r"\d{1,3}(?:[.,]\d{1,2})?(?!\d)"
BARE_SIZE = re.compile(
    rf"(?<![\w.,/:#-]){_DIGITS}(?:{_S}[x×]{_S}{_DIGITS}){{0,2}}(?![\w/%°:]|[.,-]\d)", re.IGNORECASE
)
"""Numbers that may be a size whose unit is left out."""
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
MONTH = "(?:{}|sept)".format("|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS.split()))
"""A month's name in lower case, whole or abbreviated."""
_IMAGE_WORD = r"(?:images?|img|ima?|slices?)"
_SERIES_WORD = r"(?:series|ser|se|s)"
_NUMBER_SIGN = rf"{_S}(?:[#:.\[]|no\.?|number)?{_S}"

QUANTITY = rf"""
  (?=[\d.(½¼¾]|\b(?:[csifjmadonte]|zero|point))(?:
    (?P<volume>(?<![\d.])(?:\d{{1,5}}(?:\.\d{{1,2}})?{_S}{_UP_TO}{_S})?\d{{1,3}}(?:,?\d{{3}})?(?:\.\d{{1,2}})?{_S}
        (?:(?:mm|cm){_S}(?:\^?3(?!\.?\d|{_S}[mc]m)|³)|cubic\s(?:mm|millimet(?:er|re)s)|cc\b|ml\b|l\b))
  | (?P<percent>(?<![\d.]){_DIGITS}(?:{_S}{_UP_TO}{_S}{_DIGITS})?\s?%)
  | (?P<area>(?<![\d.]){_DIGITS}(?:(?:,\s|,?\sand\s|{_S}{_UP_TO}{_S}){_DIGITS}){{0,3}}{_S}[mc]m{_SQUARED})
  | (?P<size>(?<![\d.])(?!(?:(?<=seg\s)|(?<=segment\s))\d\s?[-–—]){_NUMBER}
        (?:{_S}(?:{_LENGTH_UNIT}\.?)?{_AXIS_NAME}{_S}{_TIMES}{_S}{_NUMBER}
          |(?:{_S}{_LENGTH_UNIT}\.?(?={_S}[-–]{_S}\d))?{_S}{_UP_TO}{_S}{_NUMBER}){{0,3}}
        \]?{_AXIS_NAME}{_S}-?{_LENGTH_UNIT}
      | \b[mc]m\.?\s{_DIGITS}(?:{_S}[x×]{_S}{_DIGITS}){{0,2}}(?![\w/]|[.,]\d|{_S}[mc]m))
  | (?P<image>
        \b{_SERIES_WORD}{_NUMBER_SIGN}\d{{1,4}}[\s,;/]{{0,3}}(?:{_IMAGE_WORD}|i){_NUMBER_SIGN}\d{{1,4}}
      | \b{_IMAGE_WORD}{_NUMBER_SIGN}\d{{1,4}}+(?!\.\d\s?[x×])
        (?:[:/]\d{{1,4}})?(?:,?\s(?:of\s)?series\s\d{{1,4}})?
      | \(\d{{1,3}}[:/-]\d{{1,4}}\) | \b\d{{1,3}}:\d{{2,4}}\b)
  | (?P<date>\b\d{{1,4}}[/.-]\d{{1,2}}[/.-]\d{{2,4}}\b | \b(?:\d\d?/)?(?:19|20)\d\d\b
      | \b(?!ma[ry]\b){MONTH}\b  # "may" is mostly a verb, and MAR is metal artefact reduction
      | (?<=\bin\s)may\b | (?<=\bsince\s)may\b | (?<=\bfrom\s)may\b)
  )
"""

_SIGN_OF_A_QUANTITY = re.compile(rf"[\d½¼¾]|mm|cm|rnm|crn|imet|{MONTH}\b")

INTERVAL = Phrases(
    rf"""(?x:(?<![\d.])(?:(?P<low>{_NUMBER}){_S}(?:{_UP_TO}|or){_S})?(?P<high>{_NUMBER}|\ban?\b)
           (?P<half>[\s-](?:and\s)?1/2|\s?½|[\s-]and[\s-](?:a|one)[\s-]half)?
           [\s-]{{0,16}}(?P<unit>(?:hours?|hrs?|days?|weeks?|wks?|fortnight
               |months?|mos?|mths?|years?|yrs?|(?:week|month|year)ly)\b|/(?:7|52|12)\b(?!/))
           (?P<late_half>\sand\sa\shalf)?+
           (?![\s-]{{0,3}}(?:ago|old|earlier|wait|stability|of\sstability))
         | \b(?P<named>annual(?:ly)?|(?:half|1/2)[\s-](?:yearly|(?:a\s)?year)|yearly
             |biennial(?:ly)?|every\sother\syear
             |next\s(?:year|month)|tomorrow|in\sthe\s(?:morning|am))\b)"""
)
_DAYS_IN = {"h": 1 / 24, "d": 1, "/7": 1, "w": 7, "f": 14, "/5": 7, "m": 30.4, "/1": 30.4, "y": 365}
_MONTHS_IN = {"m": 1, "/1": 1, "y": 12}
_NAMED_MONTHS = (
    (("tom", "in"), 0),
    (("half", "1/2"), 6),
    (("bi", "every"), 24),
    (("next m",), 1),
    (("",), 12),
)
_AXIS_LABEL = re.compile(rf"\(?(?<![a-z]){_AXIS_WORD}(?:\b|(?=\s?(?:x|by)\s?\d))\)?|\]", re.IGNORECASE)
_PARTS = str.maketrans({"½": "1/2", "¼": "1/4", "¾": "3/4"})
_AXIS = re.compile(rf"({_NUMBER})[\s-]{{0,7}}(m|c(?!c|r))?", re.IGNORECASE)


def may_hold_a_quantity(text: str) -> bool:
    """Every match of QUANTITY has a digit, a unit of length or a month."""
    return _SIGN_OF_A_QUANTITY.search(text.casefold()) is not None


def number(text: str) -> float:
    if fraction := re.fullmatch(r"(\d?)\s?(\d)/(\d)", text.translate(_PARTS)):
        return int(fraction[1] or 0) + int(fraction[2]) / int(fraction[3])
    whole, _, decimals = text.lower().partition("point")
    value = 0.0
    for word in whole.replace("-", " ").split():
        value = value * 100 if word == "hundred" else value + _value_of(word)
    digits = "".join(word if word.isdigit() else str(_UNITS.get(word, 0)) for word in decimals.split())
    return value + float(f"0.{digits}")


def _value_of(word: str) -> float:
    if not word.isalpha():
        return float(word.replace(",", "."))
    return 1 if word in ("a", "an") else _NUMBER_WORDS.get(word, 0)


def month_number(name: str) -> int:
    """From 1 to 12, for a match of MONTH."""
    return _MONTH_NUMBERS[name[:3].lower()]


def lengths_mm(size: str) -> list[float]:
    """Each number of a size, in millimetres. A number with no unit takes the next one's."""
    lengths, scale = [], 10 if unit_of(size) == "cm" else 1
    for value, unit in reversed(_AXIS.findall(_AXIS_LABEL.sub("", size))):
        scale = {"c": 10, "m": 1}.get(unit.lower(), scale)
        lengths.append(round(number(value) * scale, 2))
    return lengths[::-1]


def unit_of(size: str) -> str:
    """Of a size's last number: "mm" or "cm"."""
    return "cm" if re.findall(_LENGTH_UNIT, size.lower())[-1].startswith("c") else "mm"


def is_range(size: str) -> bool:
    return re.search(rf"{_UP_TO}{_S}{_NUMBER}", size) is not None


def volume_mm3(volume: str) -> float:
    """Of "100 to 300 mm3", the second."""
    last = re.split(rf"(?<=[\d\s]){_UP_TO}{_S}(?=\d)", volume.replace(",", ""))[-1]
    value = float(re.split(r"[^\d.]", last, maxsplit=1)[0])
    return value if "mm" in volume or "milli" in volume else value * 1000


def image_position(reference: str) -> tuple[int | None, int]:
    """The series, if given, and the image number."""
    numbers = [int(n) for n in re.findall(r"\d+", reference)]
    if len(numbers) == 1:
        return None, numbers[0]
    image_first = reference.startswith(("i", "sl")) and "series" in reference
    return (numbers[-1], numbers[0]) if image_first else (numbers[0], numbers[1])


def interval_hours(match: re.Match[str]) -> float | None:
    """Of an INTERVAL match that is under a day."""
    hours = number(match["high"]) if (match["unit"] or "").lower().startswith("h") else 0
    return hours if 0 < hours < 24 else None


def interval(match: re.Match[str]) -> tuple[int | None, int, float | None]:
    """An INTERVAL match as its earliest day, its last day, and months (none under a week)."""
    if named := match["named"]:
        months = next(m for start, m in _NAMED_MONTHS if named.lower().startswith(start))
        return None, round(months * _DAYS_IN["m"]) or 1, months or None
    unit = match["unit"].lower()
    unit = unit[:2] if unit.startswith("/") else unit[0]
    high = number(match["high"]) + (0.5 if match["half"] or match["late_half"] else 0)
    earliest = round(number(match["low"]) * _DAYS_IN[unit]) if match["low"] else None
    days = max(1, round(high * _DAYS_IN[unit]))
    if unit in _MONTHS_IN:
        return earliest, days, high * _MONTHS_IN[unit]
    return earliest, days, (max(1, round(days / 28)) if days >= 7 else None)
