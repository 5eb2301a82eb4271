"""A page of the patient list, the worklist or the doubts, however large the store."""

import datetime
from collections.abc import Iterator
from typing import get_args

from radline.domain.reports import Frozen
from radline.domain.settings import Settings
from radline.domain.timelines import IndexEntry
from radline.domain.worklists import Agenda, Callee, Reach, Section, WorkFilter, WorkItem
from radline.history.worklist.ranking import entry_on
from radline.service.charts import open_cohort
from radline.service.review.patients import DoubtedPair, with_details
from radline.service.stores import existing_store
from radline.service.worklist import known_filter
from radline.store.standings import Order
from radline.store.timelines import Timelines

PAGE = 50
DAYS_AHEAD = 30


class Listed(IndexEntry, Callee):
    section: Section | None = None
    items: tuple[WorkItem, ...] = ()
    """The most pressing first."""
    clinician: str = ""
    contact: Reach = "untried"
    revision: str


class Patients(Frozen):
    patients: tuple[Listed, ...]
    total: int
    offset: int
    notices: tuple[str, ...]


class Work(Patients):
    as_of: datetime.date
    newest_report: datetime.date | None
    sections: dict[Section, int]
    """How many patients each has who meet the filter, leaving aside `new_since` and `due_within`."""
    new: int
    due_soon: int
    """How many of those are new, and how many fall due. Unless asked: since yesterday, and in 30 days."""


class Doubts(Frozen):
    doubts: tuple[DoubtedPair, ...]
    total: int
    offset: int


def list_patients(
    settings: Settings, search: str = "", order: Order = "attention", offset: int = 0, limit: int = PAGE
) -> Patients:
    with open_cohort(settings) as (_, shown, _, said):
        ids, total = shown.standings.find(datetime.date.today(), search, order, offset, limit)
        return Patients(patients=tuple(_listed(shown, ids, False)), total=total, offset=offset, notices=said)


def list_work(
    settings: Settings,
    section: Section | None = None,
    offset: int = 0,
    limit: int = PAGE,
    filter: WorkFilter | None = None,
) -> Work:
    """With no section: `act`, or every section for what is new or falls due."""
    today, asked = datetime.date.today(), known_filter(filter)
    section = section or (None if asked.new_since or asked.due_within else "act")
    undated = asked.model_copy(update={"new_since": None, "due_within": None})
    dated = (
        undated.model_copy(update={"new_since": asked.new_since or yesterday()}),
        undated.model_copy(update={"due_within": asked.due_within or DAYS_AHEAD}),
    )
    lists = [
        (asked, section),
        *((one, None) for one in dated),
        *((undated, one) for one in get_args(Section)),
    ]
    with open_cohort(settings) as (_, shown, _, said):
        total, new, due_soon, *counts = shown.standings.count_work(today, lists)
        newest = shown.standings.newest_report()
        ids = shown.standings.work(today, asked, section, total, offset, limit)
        patients = tuple(_listed(shown, ids, bool(asked.due_within) or section == "upcoming"))
    return Work(
        patients=patients,
        total=total,
        offset=offset,
        as_of=today,
        newest_report=newest,
        sections={name: count for name, count in zip(get_args(Section), counts, strict=True) if count},
        new=new,
        due_soon=due_soon,
        notices=said,
    )


def yesterday() -> datetime.date:
    return datetime.date.today() - datetime.timedelta(1)


def page_of_doubts(settings: Settings, offset: int = 0, limit: int = PAGE) -> Doubts:
    with existing_store(settings) as store, store.transaction(writes=False):
        doubts = store.registry.doubts()
        page = with_details(store, doubts[offset : offset + limit])
    return Doubts(doubts=page, total=len(doubts), offset=offset)


def patient_names(settings: Settings, patient_ids: list[str]) -> dict[str, str]:
    with existing_store(settings) as store:
        entries = map(IndexEntry.model_validate_json, store.column("entry", patient_ids))
        return {entry.patient_id: entry.name for entry in entries}


def _listed(shown: Timelines, ids: list[str], looks_ahead: bool) -> Iterator[Listed]:
    for entry, agenda, revision in zip(
        *(shown.column(name, ids) for name in ("entry", "agenda", "revision")), strict=True
    ):
        work = entry_on(Agenda.model_validate_json(agenda), datetime.date.today(), looks_ahead)
        facts = dict(IndexEntry.model_validate_json(entry))
        yield Listed.model_validate({**facts, **dict(work or {}), "revision": revision})
