"""Whether two descriptions of a patient can be of one person."""

import re
import unicodedata
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Literal

from radline.domain.documents import Document, Identifier
from radline.domain.reports import Frozen

Likeness = Literal["same", "different", "unsure"]
_TITLES = {"mr", "mrs", "ms", "miss", "mx", "dr", "prof", "sir", "jr", "sr", "ii", "iii", "iv"}
_URI = re.compile(r"[a-z]+:|\d+(?:\.\d+){3}", re.IGNORECASE)
_NOBODYS = {"doe", "test", "patient", "unknown", "anonymous", "anon", "trauma", "baby", "male", "female"}
_ONE_SLIP = 0.85
_LOCAL_DIGITS = 7
"""The end of a phone number, which is the same with any prefix."""


class Identity(Frozen):
    """Whom a document says that it is about."""

    number: str
    issuer: str | None = None
    aliases: tuple[Identifier, ...] = ()
    name: str = ""
    birth_date: str = ""
    sex: str = ""
    phone: str = ""

    @classmethod
    def of(cls, document: Document) -> "Identity":
        person = document.person.model_dump()
        return cls(number=document.patient_id, issuer=document.issuer, aliases=document.aliases, **person)

    @property
    def numbers(self) -> list[tuple[str, str | None]]:
        return [(self.number, self.issuer), *((alias.number, alias.issuer) for alias in self.aliases)]

    @property
    def name_and_birth(self) -> str:
        """Empty unless it has both, and they can be a real person's."""
        words = _name_words(self.name) if self.birth_date else ()
        if len(words) < 2 or not _NOBODYS.isdisjoint(words) or self.birth_date.endswith("-01-01"):
            return ""
        return f"{words[0]} {words[-1]} {self.birth_date}"

    @property
    def personal_keys(self) -> list[str]:
        """What finds them under another number: also with a nickname or a new family name, by their phone."""
        if not (whole := self.name_and_birth):
            return []
        words, phone = _name_words(self.name), re.sub(r"\D", "", self.phone)[-_LOCAL_DIGITS:]
        if len(phone) < _LOCAL_DIGITS or len(set(phone)) == 1:
            return [whole]
        return [whole, f"{words[0]} ? {self.birth_date} {phone}", f"? {words[-1]} {self.birth_date} {phone}"]


def plain_number(number: str) -> str:
    """What is left after a spreadsheet or a typist has been at it: 00123, 123.0 and 1-23 are all 123."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", re.sub(r"\.0+$|[\W_]", "", number.casefold())) or number


def compare(one: Identity, other: Identity) -> tuple[Likeness, str]:
    """Of two identities that share a plain number, or a personal key; and why, when it is unsure."""
    conflict, agreements = _conflict(one, other), _agreements(one, other)
    doubts = []
    for number, issuer in one.numbers:
        for other_number, other_issuer in other.numbers:
            if plain_number(number) != plain_number(other_number):
                continue
            is_an_alias = (number, other_number) != (one.number, other.number)
            issuers = _compare_issuers(issuer, other_issuer, is_an_alias, agreements)
            if issuers == "same" and number == other_number:
                return ("unsure", f"they share a record number, but {conflict}") if conflict else ("same", "")
            if conflict or (issuers == "different" and agreements < 2):
                continue
            doubts.append(
                "they share a record number, but perhaps not its issuer"
                if number == other_number
                else "their record numbers differ only in zeros, case or punctuation"
            )
    if one.name_and_birth == other.name_and_birth != "" and not conflict:
        doubts.append("they have one name and birth date, under two record numbers")
    elif {one.sex, other.sex} != {"female", "male"} and set(one.personal_keys[1:]) & set(other.personal_keys):
        doubts.append("they have one birth date and phone and share a name, as one person or twins would")
    return ("unsure", doubts[0]) if doubts else ("different", "")


def may_be_one_name(one: str, other: str) -> bool:
    return _same_name(Identity(number="", name=one), Identity(number="", name=other)) is not False


def evidence(one: Identity, other: Identity) -> int:
    """How much they agree on, to choose between patients whom a document could fit."""
    same_issuer = bool(one.issuer) and one.issuer == other.issuer
    return _agreements(one, other) + same_issuer + (one.number == other.number)


def _compare_issuers(one: str | None, other: str | None, is_an_alias: bool, agreements: int) -> Likeness:
    if one and other:
        # FHIR names an issuer by an address and HL7 by a word, so those say nothing of each other.
        if bool(_URI.match(one)) != bool(_URI.match(other)):
            return "same" if agreements == 2 else "unsure"
        return "same" if one.casefold() == other.casefold() else "different"
    if is_an_alias:
        return "same" if agreements == 2 else "unsure"
    return "same" if one is None or other is None or one == other or agreements else "unsure"


def _conflict(one: Identity, other: Identity) -> str:
    births, names = _same_birth(one, other), _same_name(one, other)
    if births is False:
        return "their birth dates differ"
    if names is False:
        return "their names differ"
    if {one.sex, other.sex} == {"female", "male"} and not (births and names):
        return "their sexes differ"
    for issuer in {alias.issuer for alias in one.aliases} - {""} if not (births and names) else ():
        ours, theirs = (
            {plain_number(a.number) for a in i.aliases if a.issuer == issuer} for i in (one, other)
        )
        if theirs and ours.isdisjoint(theirs) and one.number == other.number:
            return "their other record numbers differ"
    return ""


def _agreements(one: Identity, other: Identity) -> int:
    return bool(_same_birth(one, other)) + bool(_same_name(one, other))


def _same_birth(one: Identity, other: Identity) -> bool | None:
    """A source may leave the century, and the order of day and month, open."""
    if not (one.birth_date and other.birth_date):
        return None
    dates = one.birth_date, other.birth_date
    if all(re.fullmatch(r"\d{4}-\d\d-\d\d", date) for date in dates):
        return dates[0] == dates[1]
    fewer, more = sorted(([int(n) % 100 for n in re.findall(r"\d+", date)[:3]] for date in dates), key=len)
    return all(more.count(part) >= fewer.count(part) for part in fewer)


def _same_name(one: Identity, other: Identity) -> bool | None:
    """Initials, middle names and one slip do not matter; nor a new family name, given the birth date."""
    fewer, more = sorted((_name_words(one.name), _name_words(other.name)), key=len)
    if not fewer:
        return None
    initials = {word[0] for word in more}
    if all(word in more or word in initials for word in fewer):
        return True
    given, theirs = fewer[0], more[0]
    # Twins' names often differ only in their endings.
    if not _same_word(given, theirs) or (min(len(given), len(theirs)) > 1 and given[-1] != theirs[-1]):
        return False
    return _same_word(fewer[-1], more[-1]) or bool(_same_birth(one, other))


@lru_cache(maxsize=1024)
def _name_words(name: str) -> tuple[str, ...]:
    """The given name first, and the family name last."""
    family, _, given = re.sub(r",\s*[js]r\b", "", name.casefold()).replace("^", ",", 1).partition(",")
    letters = unicodedata.normalize("NFKD", f"{given} {family}")
    bare = "".join(c for c in letters if not unicodedata.combining(c) and c not in "'’")
    return tuple(word for word in re.findall(r"[^\W\d_]+", bare) if word not in _TITLES)


def _same_word(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    is_initial = len(short) == 1 and long.startswith(short)
    return short == long or is_initial or SequenceMatcher(None, short, long).ratio() >= _ONE_SLIP
