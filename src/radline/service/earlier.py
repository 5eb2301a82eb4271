"""The stored patients as they stood on an earlier day. Those with a later report are worked out again."""

import datetime
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from typing import NamedTuple, TypeVar

from radline.domain import dates
from radline.domain.errors import ConflictError, NotFoundError
from radline.domain.settings import Settings
from radline.domain.worklists import Agenda
from radline.history.advice.tracking import follow_ups
from radline.history.cohort.facts import facts
from radline.history.overview import Overview
from radline.history.programme import events
from radline.history.scope import Organs, chosen_organs
from radline.history.worklist.attention import agenda
from radline.history.worklist.handling import with_actions
from radline.service.charts import read_chart
from radline.service.processes import process_pool
from radline.service.stores import existing_store, when_slow
from radline.store.database import Store, open_store
from radline.store.index import Index, Indexed

_PATIENTS_PER_TASK = 100
_NOTHING = Indexed([], [], [], [])
_Found = TypeVar("_Found")
_Work = Callable[[Store, str, datetime.date], _Found]


class IndexOn(NamedTuple):
    """The store's index as of a day."""

    store: Store
    later: set[str]
    """The patients for whom it does not hold."""
    redone: Index | None
    """Of those, as they then stood. None when none of them had a report yet."""
    behind: set[str]
    """Those who are left out, since their timelines are behind their reports."""

    def of(self, patient_id: str) -> Index:
        return self.redone if self.redone and patient_id in self.later else self.store.index


def agendas_on(day: datetime.date, patient_ids: list[str], settings: Settings) -> list[Agenda]:
    """No connection to the store may be open."""
    work = partial(_agenda_on, chosen_organs(settings.organs))
    return [found for _, found in _on_all_cores(work, patient_ids, day, settings) if found]


@contextmanager
def index_on(day: datetime.date, settings: Settings) -> Iterator[IndexOn]:
    with existing_store(settings) as store, store.transaction(writes=False):
        later = set(store.index.untrue_on(day))
        if not (waiting := later and later - store.begun_after(day)):
            yield IndexOn(store, later, None, set())
            return
    with ExitStack() as held:
        redone, behind = held.enter_context(open_store(None)).index, set()

        def keep(found: Iterable[tuple[str, Indexed | None]]) -> None:
            for patient_id, indexed in found:
                redone.replace(patient_id, indexed or _NOTHING)
                behind.update([] if indexed else [patient_id])

        keep(_on_all_cores(_indexed_on, sorted(waiting), day, settings))
        store = held.enter_context(existing_store(settings))
        held.enter_context(store.transaction(writes=False))
        later = set(store.index.untrue_on(day))  # an import or an undo may have changed it meanwhile
        keep((one, _NOTHING) for one in waiting - later)
        keep((one, _indexed_on(store, one, day)) for one in later - waiting - store.begun_after(day))
        yield IndexOn(store, later, redone, behind & later)


def _on_all_cores(
    work: _Work[_Found], patient_ids: list[str], day: datetime.date, settings: Settings
) -> Iterator[tuple[str, _Found]]:
    """SQLite's locks do not survive a fork, so the store is closed, and a server's thread does not fork."""
    shares = [
        patient_ids[at : at + _PATIENTS_PER_TASK] for at in range(0, len(patient_ids), _PATIENTS_PER_TASK)
    ]
    do, progress = partial(_do_share, work, day, settings), when_slow()
    may_fork = threading.current_thread() is threading.main_thread() and settings.own_model is None
    with (
        process_pool(settings) if may_fork and shares[1:] and settings.workers != 1 else nullcontext() as pool
    ):
        for done, found in enumerate(pool.map(do, shares) if pool else map(do, shares), 1):
            progress(f"Reading the timelines as of {dates.day(day)}", done, len(shares))
            yield from found


def _do_share(
    work: _Work[_Found], day: datetime.date, settings: Settings, patient_ids: list[str]
) -> list[tuple[str, _Found]]:
    with existing_store(settings) as store, store.transaction(writes=False):
        return [(one, work(store, one, day)) for one in patient_ids]


def _agenda_on(organs: Organs, store: Store, patient_id: str, day: datetime.date) -> Agenda | None:
    if (chart := read_chart(store, patient_id, day, organs)) is None:
        return None
    acts = store.acts_on(patient_id).until(day)
    # Matching the stored items only tells when each arrived, and the worklist leaves out a later day.
    if not any(item.arrived and item.arrived <= day for item in acts.listed):
        acts = acts.model_copy(update={"listed": ()})
    return with_actions(agenda(chart, follow_ups(chart)), chart, acts)


def _indexed_on(store: Store, patient_id: str, day: datetime.date) -> Indexed | None:
    """None for a timeline that is behind its reports."""
    try:
        chart, proposal = read_chart(store, patient_id, day), store.proposal(patient_id)
    except ConflictError:
        return None
    except NotFoundError:
        return _NOTHING
    if not (chart and proposal):
        return _NOTHING
    acts = store.acts_on(patient_id).until(day)
    pending = with_actions(agenda(chart, follow_ups(chart)), chart, acts)
    handled = tuple(item for item in pending.items if item.is_handled)
    chart.timeline = chart.timeline.model_copy(update={"handled": handled})
    return Indexed.of(facts(chart, pending, proposal), events(Overview(chart), acts.handlings))
