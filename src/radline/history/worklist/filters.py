"""A worklist's filter, as conditions that both the store and a list in memory can test."""

import datetime
import operator
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import product
from typing import Literal, NamedTuple

from radline.domain import dates
from radline.domain.documents import Details
from radline.domain.limits import MAX_SEARCH_WORDS
from radline.domain.worklists import Callee, WorkEntry, WorkFilter, WorkMarks

_TESTS: dict[str, Callable[[str, str], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    "has": operator.contains,
}


class Condition(NamedTuple):
    mark: str
    """A field of `WorkMarks`."""
    test: Literal[">=", "<=", "has"]
    value: str


def conditions(asked: WorkFilter, today: datetime.date) -> Iterator[Condition]:
    for word in search_words(asked.search):
        yield Condition("text", "has", word)
    if asked.status or asked.organ or asked.risk:
        yield Condition("terms", "has", _term(asked.status or "", asked.organ or "", asked.risk))
    if asked.contact:
        yield Condition("terms", "has", _term(asked.contact))
    if asked.new_since:
        yield Condition("listed_on", ">=", str(asked.new_since))
    if asked.due_within:
        days = min(asked.due_within, (datetime.date.max - today).days - 1)
        yield Condition("next_due", "<=", str(today + datetime.timedelta(days)))


def meets(entry: WorkEntry, asked: WorkFilter, today: datetime.date) -> bool:
    wanted = list(conditions(asked, today))
    own = marks(entry, today) if wanted else None
    return all(_TESTS[test](getattr(own, mark), value) for mark, test, value in wanted)


def marks(entry: WorkEntry, today: datetime.date) -> WorkMarks:
    """An item's status, organ and risk make one term, so that they are asked of one and the same item."""
    items = entry.items
    terms = (
        _term(*parts)
        for item in items
        for parts in product((item.status, ""), (item.organ or "", ""), range(item.risk + 1))
    )
    about = (words for item in items for words in (item.clinician, item.lesion, item.reason) if words)
    coming = (item.due for item in items if item.due and item.due > today and not item.is_handled)
    return WorkMarks(
        listed_on=str(max((item.listed_on for item in items if item.listed_on), default="")),
        next_due=str(min(coming, default=datetime.date.max)),
        terms="".join(dict.fromkeys((_term(entry.contact), *terms))),
        text=searchable(entry.patient_id, entry, about),
    )


def search_words(search: str) -> list[str]:
    return [_folded(word) or word for word in search.replace(",", " ").split()[:MAX_SEARCH_WORDS]]


def searchable(patient_id: str, person: Details | Callee, about: Iterable[str]) -> str:
    """The text in which `search_words` are looked for."""
    who = (patient_id, person.name, _spellings(person.birth_date), person.phone.replace(" ", ""))
    return " ".join(
        dict.fromkeys(_folded(" ".join((*who, *person.other_names, *person.other_ids, *about))).split())
    )


def _folded(text: str) -> str:
    """So that "obrien", "jose" and "555-0101" find O'Brien, José and (555) 0101."""
    return re.sub(r"[^\w\s]", "", unicodedata.normalize("NFKD", text.casefold()))


def _spellings(birth_date: str) -> str:
    with suppress(ValueError):
        born = datetime.date.fromisoformat(birth_date)
        short = f"{born.day}/{born.month}/{born.year} {born.month}/{born.day}/{born.year}"
        return f"{born} {born:%d/%m/%Y %m/%d/%Y %B} {short} {dates.day(born)}"
    return birth_date


def _term(*parts: object) -> str:
    return f"<{'/'.join(map(str, parts))}>"
