"""Keeps the details in a patient's record, and other identifiers, out of whatever is sent to a model."""

import calendar
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from radline.domain.documents import Details, Person
from radline.models.identifiers import unknown_words, without_introduced_names, without_numbers_and_addresses
from radline.nlp.layout.header_fields import labelled_names, without_personal_details
from radline.nlp.text.tags import tag

if TYPE_CHECKING:  # the rules answer without LangChain, which is slow to load
    from langchain_core.messages import BaseMessage

_PATIENT: ContextVar[Person | None] = ContextVar("patient", default=None)
_TITLES = ("mr", "mrs", "ms", "miss", "mx", "dr", "prof", "sir")
_AFTER_A_TITLE = re.compile(rf"(?<![\w.])(?:{'|'.join(_TITLES)})\.? +$", re.IGNORECASE)
_LETTER = r"[^\W\d_]"
_NAME_WORD = re.compile(rf"{_LETTER}{{2,}}")
_EPONYM = re.compile(r"(?:['’]s)?[ -](?:cyst|fracture|disease|syndrome|sign|catheter|lesion|hernia)", re.I)
_CONTEXT = 40
_LOCAL_DIGITS = 7


@contextmanager
def masking(patient: Person | None) -> Iterator[None]:
    """Every prompt that is sent meanwhile, from this thread or from a graph's, is about this patient."""
    token = _PATIENT.set(patient)
    try:
        yield
    finally:
        _PATIENT.reset(token)


def masked(message: "BaseMessage") -> "BaseMessage":
    patient = _PATIENT.get()
    if message.type == "system":
        return message
    if isinstance(message.content, str):
        return message.model_copy(update={"content": without(patient, message.content)})
    blocks = [
        block | {"text": without(patient, block["text"])}
        if isinstance(block, dict) and "text" in block
        else block
        for block in message.content
    ]
    return message.model_copy(update={"content": blocks})


def masked_fields(value: Any, patient: Person | None, is_prose: Callable[[str], bool], key: str = "") -> Any:
    """JSON, with the patient's details masked under each key that holds prose."""
    if isinstance(value, dict):
        return {name: masked_fields(one, patient, is_prose, name) for name, one in value.items()}
    if isinstance(value, list):
        return [masked_fields(one, patient, is_prose, key) for one in value]
    if not isinstance(value, str) or not is_prose(key):
        return value
    return without_labelled(without(patient, value))


def without(patient: Person | None, text: str) -> str:
    """Names in the record go before others, since only the record shows that Small is a name."""
    text = without_numbers_and_addresses(text)
    text, names = without_introduced_names(_without_details(patient, text) if patient else text)
    return _without_repeats(names, text)


def without_labelled(text: str) -> str:
    """A labelled name, birth date, sex or phone number."""
    return _without_repeats(labelled_names(text), without_personal_details(text))


def _without_repeats(names: Iterable[str], text: str) -> str:
    """Once a text has marked a name as one, it is a name where it stands alone too."""
    return _without_name([word[0] for name in names for word in unknown_words(name)], text)


def _without_details(patient: Person, text: str) -> str:
    if pattern := _birth_date(patient.birth_date):
        text = pattern.sub("[birth date]", text)
    details = patient if isinstance(patient, Details) else Details()
    for pattern in filter(None, map(_phone, {patient.phone, details.imported_phone or ""})):
        text = pattern.sub("[phone]", text)
    return _without_name((patient.name, *details.other_names), text)


def _without_name(names: Iterable[str], text: str) -> str:
    if pattern := _name(" ".join(names)):
        text = pattern.sub(lambda found: "[name]" if _is_the_name(found) else found[0], text)
    return text


@lru_cache(maxsize=64)
def _name(name: str) -> re.Pattern[str] | None:
    """Any run of its words, with or without their accents, and the initials between them."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    words = set(_NAME_WORD.findall(f"{name} {bare}".lower())).difference(_TITLES)
    word = rf"(?:\w['’])?(?:{'|'.join(words)})(?!{_LETTER})"
    return re.compile(rf"(?<!{_LETTER}){word}(?:(?:, ?|[ ^_-])(?:\w\.? )?{word})*", re.I) if words else None


def _is_the_name(found: re.Match[str]) -> bool:
    """People are called Small, Glass and Baker, and "small", "ground glass" and "Baker cyst" must stay."""
    text, (start, end) = found.string, found.span()
    if len(_NAME_WORD.findall(found[0])) > 1 or _AFTER_A_TITLE.search(text, max(0, start - 8), start):
        return True
    if "_" in (text[start - 1 : start], text[end : end + 1]):  # in a file's name
        return True
    if found[0].islower() or len(found[0]) < 3 or _EPONYM.match(text, end):
        return False
    near = tag(text, max(0, start - _CONTEXT), min(len(text), end + _CONTEXT))
    return not any(one.start < end and start < one.end for one in near)


@lru_cache(maxsize=64)
def _birth_date(stored: str) -> re.Pattern[str] | None:
    """In either order of day and month, since the record may leave that open."""
    parts = re.findall(r"\d+", stored)[:3]
    if len(parts) < 3:
        return None
    year, *others = map(int, parts if len(parts[0]) == 4 else reversed(parts))
    years, gap = rf"(?:19|20)?{year % 100:02}", r"(?:[/.-]|,? |\. )"
    forms = []
    for month, day in (others, others[::-1]):
        if 1 <= month <= 12:
            named, days = rf"{calendar.month_abbr[month]}[a-z]*", rf"0?{day}(?:st|nd|rd|th)?"
            forms += [
                rf"0?{day}[/.-]0?{month}[/.-]{years}|0?{month}[/.-]0?{day}[/.-]{years}",
                rf"{days}(?: of)?{gap}?{named}{gap}?{years}|{named}{gap}{days}{gap}{years}",
                rf"(?:19|20){year % 100:02}(?:[/.-]0?{month}[/.-]0?{day}|{month:02}{day:02})",
            ]
    return re.compile(rf"(?<!\w)(?:{'|'.join(forms)})(?!\d)", re.IGNORECASE) if forms else None


@lru_cache(maxsize=64)
def _phone(stored: str) -> re.Pattern[str] | None:
    """Its last digits however they are spaced, with any area or country code before them."""
    digits = re.sub(r"\D", "", re.split("[a-zA-Z#,;/]", stored.lstrip("telTEL:. "))[0])[-_LOCAL_DIGITS:]
    if len(digits) < _LOCAL_DIGITS:
        return None
    return re.compile(rf"[+(]{{0,2}}(?:\d[ ().-]{{0,2}}){{0,8}}{'[ ().-]{0,2}'.join(digits)}(?!\d)")
