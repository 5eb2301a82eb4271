"""Opens stored patients for reading, whole or narrowed to some organs."""

import datetime
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import NamedTuple

from radline.domain.arguments import checked_arguments
from radline.domain.errors import ConflictError, InputError, NotFoundError, OutOfScopeError
from radline.domain.settings import Settings
from radline.domain.timelines import Timeline
from radline.domain.worklists import Agenda
from radline.history.advice.tracking import follow_ups
from radline.history.chart import Chart, as_of
from radline.history.finishing import Finishing
from radline.history.scope import Organs, chosen_organs, narrow
from radline.history.worklist.attention import agenda
from radline.history.worklist.handling import with_actions
from radline.service.audit import record
from radline.service.stores import existing_store, notices, when_slow
from radline.store.built import Built
from radline.store.database import Store, is_read_only
from radline.store.timelines import Narrowed, Timelines

_PATIENTS_PER_COMMIT = 50


class Cohort(NamedTuple):
    store: Store
    shown: Timelines
    """Those that the settings leave in scope."""
    organs: Organs
    notices: tuple[str, ...]


def read_chart(
    store: Store, patient_id: str, day: datetime.date | None, organs: Organs = None
) -> Chart | None:
    """None when the patient has no report by that day."""
    if (state := _finished(store, patient_id, day if organs is None else None, organs)) is None:
        raise OutOfScopeError(
            f"Nothing in that patient's timeline concerns {', '.join(organs or ())}."
            " The rest of it is left out (--organs all gives the whole)."
        )
    timeline = as_of(state["timeline"], day) if day and organs else state["timeline"]
    return Chart(timeline, state["reports"]) if timeline.reports else None


def read_agenda(store: Store, chart: Chart, organs: Organs) -> Agenda:
    """Given the chart as it is narrowed to those organs."""
    patient_id = chart.timeline.patient_id
    if organs is None:
        return Agenda.model_validate_json(next(store.column("agenda", [patient_id])))
    return with_actions(agenda(chart, follow_ups(chart)), chart, store.acts_on(patient_id))


@checked_arguments
def load_timeline(patient_id: str, settings: Settings | None = None) -> Timeline:
    """Reads a stored timeline.

    Args:
        patient_id: As the reports give it.
        settings: In place of those in the environment.

    Returns:
        The timeline from the patient's last run, with people's corrections.

    Example:
        >>> import radline
        >>> _ = radline.run_timelines("examples/reports.csv")
        >>> radline.load_timeline("A01").patient_id
        'A01'
    """
    organs = chosen_organs((settings := settings or Settings()).organs)
    with existing_store(settings) as store:
        if timeline := next(store.timelines([patient_id]), None):
            chart = organs and read_chart(store, patient_id, None, organs)
            record(settings, "opened the record", [patient_id])
            return chart.timeline if chart else timeline
    raise InputError(
        f"The store {settings.db} has no timeline for that patient; import the reports (`radline timeline`)."
    )


def load_chart(patient_id: str, settings: Settings) -> Chart:
    with existing_store(settings) as store, store.transaction(writes=False):
        chart = read_chart(store, patient_id, None, chosen_organs(settings.organs))
    assert chart  # only an earlier day can leave none
    return chart


@contextmanager
def open_cohort(settings: Settings) -> Iterator[Cohort]:
    """All that is read inside it is of one moment."""
    chosen_organs(settings.organs)  # a wrong name is refused before an upgrade is waited for
    with existing_store(settings) as store:
        found = cohort(store, settings)
        with store.transaction(writes=False):
            yield found


def cohort(store: Store, settings: Settings) -> Cohort:
    if (organs := chosen_organs(settings.organs)) is None:
        return Cohort(store, store, None, notices(store))
    narrowed = store.narrowed(organs)
    if outdated := narrowed.outdated():
        is_private = is_read_only(settings.db)
        with narrowed.in_private_tables() if is_private else nullcontext():
            _narrow_all(store, narrowed, outdated, organs, writes=not is_private)
    said = f"Only these organs are shown: {', '.join(organs)}."
    return Cohort(store, narrowed, organs, (*notices(store), said))


def _narrow_all(
    store: Store, narrowed: Narrowed, patient_ids: list[str], organs: Organs, writes: bool
) -> None:
    progress = when_slow()
    for done in range(0, len(patient_ids), _PATIENTS_PER_COMMIT):
        progress("Narrowing the stored timelines to these organs", done, len(patient_ids))
        with store.transaction(writes):
            if not done:
                narrowed.drop_old_scopes()
            for patient_id in patient_ids[done : done + _PATIENTS_PER_COMMIT]:
                # An import may be changing this patient; the notices say so, and the next call tries again.
                with suppress(ConflictError, NotFoundError):
                    part = _finished(store, patient_id, None, organs)
                    whole = (next(store.column(name, [patient_id])) for name in ("revision", "rejections"))
                    narrowed.save(patient_id, Built.of_part(part, *whole) if part else None)


def _finished(store: Store, patient_id: str, day: datetime.date | None, organs: Organs) -> Finishing | None:
    timeline = next(store.timelines([patient_id]), None)
    if timeline is None:
        if owner := store.registry.owners().get(patient_id):
            raise NotFoundError(f"That patient was merged into {owner}.")
        raise NotFoundError(
            "The store has no timeline for that patient. Check the id's case and leading zeros,"
            " or import their reports (`radline timeline`)."
        )
    timeline, filed = as_of(timeline, day) if day else timeline, store.record(patient_id)
    if not timeline.fits(filed.reports):
        raise ConflictError(
            "This timeline is behind its reports. Wait for the import;"
            " if it was stopped, give that command again."
        )
    whole: Finishing = {"timeline": timeline, "reports": filed.reports}
    if organs is None:
        return whole
    return narrow({**whole, "acts": store.acts_on(patient_id), "pathology": filed.pathology}, organs)
