"""The worklist, from what each run stored."""

import datetime
from collections.abc import Iterator

from radline.clinical.history.attention import agenda
from radline.clinical.history.followups import follow_ups
from radline.clinical.history.worklist import rank
from radline.domain.settings import Settings
from radline.domain.worklists import Agenda, Worklist
from radline.records.store import Store
from radline.service.charts import existing_store, read_chart


def worklist(as_of: datetime.date | None = None, settings: Settings | None = None) -> Worklist:
    """Every stored patient who needs attention, the most pressing first. `as_of` ignores later reports."""
    today = as_of or datetime.date.today()
    with existing_store(settings or Settings()) as store:
        agendas = list(_agendas(store, today))
    newest = max((one.last_date for one in agendas), default=None)
    return Worklist(as_of=today, newest_report=newest, patients=tuple(rank(agendas, today)))


def _agendas(store: Store, today: datetime.date) -> Iterator[Agenda]:
    for stored in map(Agenda.model_validate_json, store.agendas()):
        if stored.last_date <= today:
            yield stored
        elif chart := read_chart(store, stored.patient_id, today):
            yield agenda(chart, follow_ups(chart))
