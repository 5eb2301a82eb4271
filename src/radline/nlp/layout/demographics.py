"""The age and sex that a report's opening gives its patient."""

import re
from typing import Literal, NamedTuple

from radline.nlp.words.patterns import any_of

_OPENING = 800
_END = any_of(
    [
        r"findings?|impression|conclusion",
        # From here on, an age or a sex may be someone else's.
        r"family|fhx?|relatives?|(?:grand)?(?:mother|father|parent|son|daughter|child)s?|children|mom|mum|dad",
        r"(?:sister|brother|sibling|twin|aunt|uncle|cousin|niece|nephew)s?|[mp]aternal|wife|husband|spouse",
        r"partner|friend|carer|caregiver|donor|recipient|fo?et(?:us|uses|al)|gestation\w*|pregnancy|baby|obstetric",
    ]
)
_MALE, _FEMALE = "male|man|gentleman|boy|m", "female|woman|lady|girl|f"
_SEX = rf"(?P<sex>{_MALE}|{_FEMALE})\b(?![/-]\w)(?! (?:donor|relative|partner|friend|sibling|cousin|contact))"
_PRESENTS = "with|who|w/|p/w|s/p|h/o|present|status post"
_GOES_ON = rf"(?=\s*(?:[.,;)]|$)|\s+(?:{_PRESENTS}|here|patient|(?:ex-|former )?smoker))"
_STARTS = r"(?:^|(?<=[:.] ))"
_STATEMENTS = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        r"(?<![\w./-])(?P<age>\d{1,3})[ -]?(?:(?:years?|yrs?|y)[ -]?old|y/o|y\.o\.?|yo)"
        rf"(?:[ ,-]?(?: ?(?!(?:with|and|of|for)\b)[a-z-]+ )?? ?{_SEX}|{_GOES_ON})",
        # Alone, "14 F" is a catheter, "101 F" a fever and "6 M" an interval.
        rf"{_STARTS}(?P<age>[1-9]\d) ?(?P<sex>(?-i:[MF])) (?:{_PRESENTS})",
        r"(?:^|\t|  |[|,;] ?|patient(?:'s)? )age ?: ?(?P<age>\d{1,3})(?![\d/-]|\.\d| ?(?:d|w|mo|m\b))",
        rf"\b(?:sex|gender) ?: ?{_SEX}",
        rf"{_STARTS}(?P<sex>male|female|man|woman){_GOES_ON}",
    )
]
_SENTENCE_END = re.compile(r"[.;:]\s|\n\s*\n")
_OF_THE_PAST_OR_ANOTHER = any_of(
    [
        r"was|when|then|since|until|as an?|at (?:the )?(?:time|diagnosis|onset|surgery)|in (?:19|20)\d\d",
        r"(?:with|by|for|from|to|of|her|his|their)(?: an?| the)?\s*$",
    ]
)
_AT_THE_TIME = re.compile(r"\W*(?:at (?:the )?(?:time|diagnosis|onset|surgery)|when)\b", re.IGNORECASE)
_TRANSGENDER = any_of(
    [r"trans(?:gender\w*|sexual)?|mtf|ftm|a[mf]ab|assigned|non ?binary|intersex|gender affirming"]
)


class Stated(NamedTuple):
    age: int | None = None
    sex: Literal["female", "male", ""] = ""


def stated_of_the_patient(text: str) -> Stated:
    """The first word on each. It gives none rather than one that may be of another person or time."""
    opening = text[:_OPENING]
    if end := _END.search(opening):
        # A donor's sentence goes too: "a 25 year old male kidney donor".
        opening = opening[
            : end.start() if end[0].lower() != "donor" else _sentence_start(opening, end.start())
        ]
    found = sorted((one for pattern in _STATEMENTS for one in pattern.finditer(opening)), key=re.Match.start)
    said = [one.groupdict() for one in found if _is_of_the_patient_now(one)]
    age, sex = (next((one[name] for one in said if one.get(name)), "") for name in ("age", "sex"))
    if not sex or _TRANSGENDER.search(text[:_OPENING]):
        return Stated(int(age) if age else None)
    return Stated(int(age) if age else None, "male" if sex.lower() in _MALE.split("|") else "female")


def _is_of_the_patient_now(found: re.Match[str]) -> bool:
    text = found.string
    before = text[_sentence_start(text, found.start()) : found.start()]
    return not (_OF_THE_PAST_OR_ANOTHER.search(before) or _AT_THE_TIME.match(text, found.end()))


def _sentence_start(text: str, at: int) -> int:
    return max((end.end() for end in _SENTENCE_END.finditer(text, 0, at)), default=0)
