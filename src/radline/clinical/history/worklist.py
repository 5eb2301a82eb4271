"""Ranks patients by what they need on a given day."""

import datetime
from collections.abc import Iterable
from typing import get_args

from radline.clinical.history.followups import timeliness
from radline.domain.worklists import Agenda, Section, Status, WorkEntry, WorkItem

_TIERS: dict[Status, int] = {
    "outcome unknown": 0,
    "overdue": 1,
    "growing": 1,
    "needs a decision": 2,
    "due": 3,
    "open": 4,
}


def rank(agendas: Iterable[Agenda], today: datetime.date) -> list[WorkEntry]:
    listed = [(agenda, entry) for agenda in agendas if (entry := _entry(agenda, today))]
    listed.sort(
        key=lambda pair: (
            get_args(Section).index(pair[1].section),
            _TIERS[pair[1].items[0].status],
            -pair[0].suspicion,
            -pair[0].size_mm,
            pair[1].items[0].due or today,
            pair[0].patient_id,
        )
    )
    return [entry for _, entry in listed]


def _entry(agenda: Agenda, today: datetime.date) -> WorkEntry | None:
    items = sorted(
        (_on(item, today) for item in agenda.items),
        key=lambda i: (
            i.status == "open",
            i.kind == "screening",
            _TIERS[i.status],
            i.due or datetime.date.max,
        ),
    )
    if not items or items[0].status == "open":
        return None
    section: Section = "screening" if items[0].kind == "screening" else "act"
    return WorkEntry(
        patient_id=agenda.patient_id,
        section="metastatic" if agenda.is_metastatic else section,
        items=tuple(items),
    )


def _on(item: WorkItem, today: datetime.date) -> WorkItem:
    if item.status != "open" or item.due is None:
        return item
    return item.model_copy(update={"status": timeliness(item.due, today)})
