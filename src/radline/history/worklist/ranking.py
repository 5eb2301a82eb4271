"""Ranks patients by what they need on a given day."""

import datetime
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import get_args

from radline.domain.worklists import (
    Agenda,
    Callee,
    Reach,
    Section,
    Standing,
    Status,
    WorkEntry,
    WorkItem,
    WorkMarks,
)
from radline.history.advice.followups import first_overdue_day, lapses, timeliness
from radline.history.worklist.filters import marks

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
_TIME_TO_BOOK = datetime.timedelta(days=30)
"""An optional exam needs a decision from this long before its date."""


def rank(agendas: Iterable[Agenda], today: datetime.date, looks_ahead: bool = False) -> list[WorkEntry]:
    """Looking ahead, those whose advice is not yet due are listed too."""
    entries = ((agenda, entry_on(agenda, today, looks_ahead)) for agenda in agendas)
    listed = [(_rank(agenda, entry), agenda.patient_id, entry) for agenda, entry in entries if entry]
    return [entry for *_, entry in sorted(listed, key=lambda line: line[:2])]


def standings(agenda: Agenda, doubts: int, words: str) -> Iterator[Standing]:
    """The patient's rank in every stretch of days, past and future, so that a list need only look it up."""
    for since, until in _stretches(agenda.items):
        entry = entry_on(agenda, since)
        ahead = entry or entry_on(agenda, since, looks_ahead=True)
        section, own = (ahead.section, marks(ahead, since)) if ahead else (None, WorkMarks())
        yield Standing(since, until, section, _rank(agenda, entry), agenda.last_date, doubts, words, own)


def statuses(item: WorkItem) -> list[tuple[datetime.date, datetime.date, Status]]:
    """Its status in every stretch of days."""
    return [(since, until, item_on(item, since).status) for since, until in _stretches([item])]


def next_turn(agenda: Agenda, today: datetime.date) -> datetime.date:
    """The first later day on which an item's status may change."""
    return next(until for _, until in _stretches(agenda.items) if until > today)


def _stretches(items: Iterable[WorkItem]) -> Iterable[tuple[datetime.date, datetime.date]]:
    """Between the days on which advice falls due or an action lapses."""
    turns = {datetime.date.min, datetime.date.max}
    for item in items:
        turns |= {item.due, first_overdue_day(item.due, item.grace_days)} if item.due else set()
        turns |= {item.due - _TIME_TO_BOOK} if item.due and item.status == "needs a decision" else set()
        turns |= {lapses(item.action)} if item.action else set()
    return pairwise(sorted(turns))


def items_on(agenda: Agenda, today: datetime.date) -> list[WorkItem]:
    """The most pressing first."""
    return sorted(
        (_as_listed(agenda, item, today) for item in agenda.items),
        key=lambda i: (
            max(_tier(i), _TIERS["not understood"]),  # what is not yet due, then what is handled, go last
            i.kind == "unplaced",
            i.kind == "screening",
            -i.risk,
            i.grace_days > 0,  # what is wanted within a day
            _tier(i),
            -i.citation.date.toordinal() if i.citation else 0,
            i.due or datetime.date.max,
        ),
    )


def _as_listed(agenda: Agenda, stored: WorkItem, today: datetime.date) -> WorkItem:
    item = item_on(stored, today)
    days = (
        _known_since(item),
        item.due if stored.status == "open" else None,
        item.due - _TIME_TO_BOOK if item.due and stored.status == "needs a decision" else None,
        lapses(item.action) if item.action and not stored.reopened else None,
    )
    is_listed = item.status != "open" and not item.is_handled
    listed_on = max(filter(None, days), default=None) if is_listed else None
    return item.model_copy(
        update={"listed_on": listed_on, "clinician": agenda.clinicians.get(item.report_id, "")}
    )


def _known_since(item: WorkItem) -> datetime.date:
    return item.arrived or (item.citation.date if item.citation else datetime.date.min)


def _reach(agenda: Agenda) -> Reach:
    since = max(map(_known_since, agenda.items))
    tries = [one.what for one in agenda.log if one.is_a_try and one.signed.at.date() >= since]
    return "reached" if "reached" in tries else "tried" if tries else "untried"


def entry_on(agenda: Agenda, today: datetime.date, looks_ahead: bool = False) -> WorkEntry | None:
    items = items_on(agenda, today)
    is_listed = any(item.status != "open" for item in items)
    if not (is_listed or (items and looks_ahead)):
        return None
    section: Section = "screening" if items[0].kind == "screening" else "act"
    if items[0].status == "open" and looks_ahead:
        section = "upcoming"
    elif _tier(items[0]) >= _TIERS["open"]:
        section, items = "handled", sorted(items, key=lambda item: item.status == "open")
    elif agenda.is_metastatic:
        section = "metastatic"
    return WorkEntry(
        patient_id=agenda.patient_id,
        section=section,
        items=tuple(items),
        clinician=next((item.clinician for item in items if item.clinician), ""),
        contact=_reach(agenda),
        **{name: getattr(agenda, name) for name in Callee.model_fields},
    )


def _tier(item: WorkItem) -> int:
    return _TIERS.get(item.status, _HANDLED)


def _rank(agenda: Agenda, entry: WorkEntry | None) -> str:
    if entry is None:
        return "9"
    first, section = entry.items[0], get_args(Section).index(entry.section)
    concern = f"{500 - agenda.suspicion:03} {max(0, 9999 - agenda.size_mm):07.2f}"
    return f"{section} {2 - first.risk} {_tier(first)} {concern} {first.due or datetime.date.max}"


def item_on(item: WorkItem, today: datetime.date) -> WorkItem:
    if item.action and not item.reopened:
        if today < lapses(item.action):
            return item.model_copy(update={"status": item.action.kind})
        item = item.model_copy(update={"reopened": _LAPSED.get(item.action.kind)})
    if item.status == "needs a decision" and item.due and today < item.due - _TIME_TO_BOOK:
        return item.model_copy(update={"status": "open"})
    if item.status == "outcome unknown" and item.due:
        return item.model_copy(update={"is_awaited": today < item.due})
    if item.status != "open" or item.due is None:
        return item
    return item.model_copy(update={"status": timeliness(item.due, item.grace_days, today)})
