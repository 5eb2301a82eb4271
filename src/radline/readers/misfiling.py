"""Notices a report whose own header names another patient than its row or message does."""

import re
from collections.abc import Sequence
from datetime import datetime

from radline.domain.documents import Person
from radline.nlp.layout import header_fields as fields
from radline.nlp.layout.header_fields import header_field, patient_name
from radline.readers.dates import birth_date
from radline.store.identity import Identity, evidence, plain_number

_END_OF_HEADER = re.compile(r"findings|impression|comparison|history|indication|technique|outside|\bprior")
"""Further down, a number or a name may be another hospital's or another person's."""
_FOR_TESTING = re.compile(
    r"^z{2,}|do ?not ?use|\bphantom\b|\btest(?:ing)?, (?:qa|qc|pacs|ris|rad)", re.IGNORECASE
)
_MAY_BE_A_NUMBER = re.compile(r"\d\d\d|[:#=]\s*[\w-]*\d")
_MAY_NAME = re.compile(r"name|p(?:atien)?t[ *]{0,4}:")
_OPENING = 400
_FULL_NAME = re.compile(r"[^\W\d_]{2}[,^ ]+[^\W\d_]")


def why_misfiled(text: str, numbers: Sequence[str], person: Person, exam: datetime | None) -> str:
    """It takes as much against as for, since names and numbers change. A shared number counts twice."""
    if _FOR_TESTING.search(person.name):
        return "the patient's name is one that is used for testing"
    header = _header(text)
    if not (person.name or person.birth_date or _MAY_BE_A_NUMBER.search(header)):
        return ""
    name = patient_name(header) if _is_a_name(person.name) else ""
    born = birth_date(header_field(fields.BIRTH_DATE, header), None, exam) if person.birth_date else ""
    name, number = name if _is_a_name(name) else "", header_field(fields.RECORD_NUMBER, header)
    if not (number or name or born):
        return ""
    filed = Identity(number="filed", name=person.name, birth_date=person.birth_date)
    agreeing = evidence(filed, Identity(number="stated", name=name, birth_date=born))
    differing = bool(name) + bool(born) - agreeing
    what = "name or birth date"
    if number and any(_is_same_number(number, other) for other in numbers):
        agreeing += 2
    elif len(set(number)) > 1 and any(_is_same_series(number, other) for other in numbers):
        differing, what = differing + 1, "record number"
    if differing < max(1, agreeing):
        return ""
    return f"the report's own header states another {what} than it is filed under"


def as_stated(text: str, person: Person, exam: datetime | None) -> Person:
    """With the name in the report's header, and any birth date beside it, for a source that has no name.

    So two people under one record number are told apart, as they are where a table has their names.
    """
    if person.name or not _MAY_NAME.search(text[:_OPENING].lower()):
        return person
    header = _header(text)
    if not _is_a_name(name := patient_name(header)):
        return person
    born = person.birth_date or birth_date(header_field(fields.BIRTH_DATE, header), None, exam)
    return person.model_copy(update={"name": name, "birth_date": born})


def _header(text: str) -> str:
    opening = text[: fields.HEADER_CHARACTERS]
    end = _END_OF_HEADER.search(opening.lower())
    return opening[: end.start()] if end else opening


def _is_a_name(name: str) -> bool:
    return bool(_FULL_NAME.search(name)) and not fields.HIDDEN_NAME.search(name)


def _is_same_number(one: str, other: str) -> bool:
    """One of them may lack the site's prefix."""
    short, long = sorted(map(plain_number, (one, other)), key=len)
    return short == long or (len(short) > 3 and long.endswith(short))


def _is_same_series(one: str, other: str) -> bool:
    """A number of another shape, such as a study's own, contradicts nothing."""
    if one.isdecimal() and other.isdecimal():
        return abs(len(one) - len(other)) <= 1
    return re.sub(r"\d", "0", one.lower()) == re.sub(r"\d", "0", other.lower())
