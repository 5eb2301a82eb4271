"""Ranks patients by what they need on a given day."""

import datetime
from collections.abc import Iterable
from itertools import pairwise
from typing import get_args

from radline.domain.worklists import Agenda, Section, Standing, Status, WorkEntry, WorkItem
from radline.history.advice.followups import first_overdue_day, lapses, timeliness

_TIERS: dict[Status, int] = {
    "outcome unknown": 0,
    "overdue": 1,
    "growing": 1,
    "needs a decision": 2,
    "due": 3,
    "not understood": 4,
    "open": 5,
}
_LAPSED = {"scheduled": "no report followed the appointment", "snoozed": "the snooze has ended"}
_HANDLED = len(_TIERS)


def rank(agendas: Iterable[Agenda], today: datetime.date) -> list[WorkEntry]:
    listed = [(_rank(a, entry), a.patient_id, entry) for a in agendas if (entry := entry_on(a, today))]
    return [entry for *_, entry in sorted(listed, key=lambda line: line[:2])]


def standings(agenda: Agenda, doubts: int, words: str) -> list[Standing]:
    """The patient's rank in every stretch of days, past and future, so that a list need only look it up."""
    entries = ((since, until, entry_on(agenda, since)) for since, until in _stretches(agenda.items))
    return [
        Standing(
            since,
            until,
            entry.section if entry else None,
            _rank(agenda, entry),
            agenda.last_date,
            doubts,
            words,
        )
        for since, until, entry in entries
    ]


def statuses(item: WorkItem) -> list[tuple[datetime.date, datetime.date, Status]]:
    """Its status in every stretch of days."""
    return [(since, until, item_on(item, since).status) for since, until in _stretches([item])]


def _stretches(items: Iterable[WorkItem]) -> Iterable[tuple[datetime.date, datetime.date]]:
    """Between the days on which advice falls due or an action lapses."""
    turns = {datetime.date.min, datetime.date.max}
    for item in items:
        turns |= {item.due, first_overdue_day(item.due)} if item.due else set()
        turns |= {lapses(item.action)} if item.action else set()
    return pairwise(sorted(turns))


def items_on(agenda: Agenda, today: datetime.date) -> list[WorkItem]:
    """The most pressing first."""
    return sorted(
        (item_on(item, today) for item in agenda.items),
        key=lambda i: (
            _tier(i) >= _TIERS["open"],
            i.kind == "unplaced",
            i.kind == "screening",
            _tier(i),
            i.due or datetime.date.max,
        ),
    )


def entry_on(agenda: Agenda, today: datetime.date) -> WorkEntry | None:
    items = items_on(agenda, today)
    if all(item.status == "open" for item in items):
        return None
    section: Section = "screening" if items[0].kind == "screening" else "act"
    if _tier(items[0]) >= _TIERS["open"]:
        section, items = "handled", sorted(items, key=lambda item: item.status == "open")
    elif agenda.is_metastatic:
        section = "metastatic"
    return WorkEntry(patient_id=agenda.patient_id, section=section, items=tuple(items))


def _tier(item: WorkItem) -> int:
    return _TIERS.get(item.status, _HANDLED)


def _rank(agenda: Agenda, entry: WorkEntry | None) -> str:
    if entry is None:
        return "9"
    first, section = entry.items[0], get_args(Section).index(entry.section)
    concern = f"{500 - agenda.suspicion:03} {max(0, 9999 - agenda.size_mm):07.2f}"
    return f"{section} {_tier(first)} {concern} {first.due or datetime.date.max}"


def item_on(item: WorkItem, today: datetime.date) -> WorkItem:
    if item.action and not item.reopened:
        if today < lapses(item.action):
            return item.model_copy(update={"status": item.action.kind})
        item = item.model_copy(update={"reopened": _LAPSED.get(item.action.kind)})
    if item.status != "open" or item.due is None:
        return item
    return item.model_copy(update={"status": timeliness(item.due, today)})
