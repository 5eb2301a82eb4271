"""A page of the patient list, the worklist or the doubts, however large the store."""

import datetime

from radline.domain.reports import Frozen
from radline.domain.settings import Settings
from radline.domain.timelines import IndexEntry
from radline.domain.worklists import Agenda, Section, WorkItem
from radline.history.worklist.ranking import entry_on
from radline.service.charts import open_cohort
from radline.service.review.patients import DoubtedPair, with_details
from radline.service.stores import existing_store
from radline.store.standings import Order
from radline.store.timelines import Timelines

PAGE = 50


class Listed(IndexEntry):
    section: Section | None
    items: tuple[WorkItem, ...]
    """The most pressing first."""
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


class Doubts(Frozen):
    doubts: tuple[DoubtedPair, ...]
    total: int
    offset: int


def list_patients(
    settings: Settings, search: str = "", order: Order = "attention", offset: int = 0, limit: int = PAGE
) -> Patients:
    with open_cohort(settings) as (_, shown, _, said):
        ids, total = shown.standings.find(datetime.date.today(), search, None, order, offset, limit)
        return Patients(patients=_listed(shown, ids), total=total, offset=offset, notices=said)


def list_work(settings: Settings, section: Section = "act", offset: int = 0, limit: int = PAGE) -> Work:
    today = datetime.date.today()
    with open_cohort(settings) as (_, shown, _, said):
        ids, total = shown.standings.find(today, "", section, "attention", offset, limit)
        sections, newest = shown.standings.sections(today)
        patients = _listed(shown, ids)
    return Work(
        patients=patients,
        total=total,
        offset=offset,
        as_of=today,
        newest_report=newest,
        sections=sections,
        notices=said,
    )


def page_of_doubts(settings: Settings, offset: int = 0, limit: int = PAGE) -> Doubts:
    with existing_store(settings) as store, store.transaction(writes=False):
        doubts = store.registry.doubts()
        page = with_details(store, doubts[offset : offset + limit])
    return Doubts(doubts=page, total=len(doubts), offset=offset)


def patient_names(settings: Settings, patient_ids: list[str]) -> dict[str, str]:
    with existing_store(settings) as store:
        entries = map(IndexEntry.model_validate_json, store.column("entry", patient_ids))
        return {entry.patient_id: entry.name for entry in entries}


def _listed(shown: Timelines, ids: list[str]) -> tuple[Listed, ...]:
    found = []
    for entry, agenda, revision in zip(
        *(shown.column(name, ids) for name in ("entry", "agenda", "revision")), strict=True
    ):
        work = entry_on(Agenda.model_validate_json(agenda), datetime.date.today())
        facts = dict(IndexEntry.model_validate_json(entry))
        needs = {"section": work and work.section, "items": work.items if work else ()}
        found.append(Listed.model_validate({**facts, **needs, "revision": revision}))
    return tuple(found)
