"""The worklist, from what each run stored."""

import datetime
from collections.abc import Iterator
from pathlib import Path

from radline.domain.settings import Settings
from radline.domain.worklists import Agenda, Worklist
from radline.history.worklist.ranking import rank
from radline.service.batch.folder import claim_worklist
from radline.service.charts import Cohort, agenda_on, open_cohort, read_chart
from radline.store.writing import replacing
from radline.views.spreadsheets import csv_file, xlsx_file
from radline.views.worklist import HEADER, worklist_rows


def worklist(
    as_of: datetime.date | None = None, settings: Settings | None = None, handled: bool = False
) -> Worklist:
    """Lists the stored patients who need attention.

    Args:
        as_of: The day to judge by, in place of today. Later reports and actions are ignored.
        settings: In place of those in the environment.
        handled: Add the patients whose items have all been dealt with in the workspace.

    Returns:
        The patients and their items, the most pressing first.

    Example:
        >>> import datetime, radline
        >>> _ = radline.run_timelines("examples/reports.csv")
        >>> radline.worklist(datetime.date(2026, 1, 1)).patients[0].section
        'act'
    """
    today = as_of or datetime.date.today()
    with open_cohort(settings or Settings()) as cohort:
        agendas, said = list(_agendas(cohort, today)), cohort.notices
    newest = max((one.last_date for one in agendas), default=None)
    entries = rank(agendas, today)
    shown = tuple(entry for entry in entries if handled or entry.section != "handled")
    return Worklist(
        as_of=today, newest_report=newest, patients=shown, left_out=len(entries) - len(shown), notices=said
    )


def _agendas(cohort: Cohort, today: datetime.date) -> Iterator[Agenda]:
    store = cohort.store
    for stored in map(Agenda.model_validate_json, cohort.shown.agendas()):
        acted = (item.action.signed.at.date() for item in stored.items if item.action)
        if max([stored.last_date, *acted]) <= today:
            yield stored
        elif chart := read_chart(store, stored.patient_id, today, cohort.organs):
            yield agenda_on(store, chart, today)


def write_worklist(found: Worklist, path: Path) -> None:
    claim_worklist(path)
    header, rows = list(HEADER), worklist_rows(found)
    with replacing(path) as partial:
        if path.suffix.lower() == ".csv":
            with csv_file(partial, header) as add:
                list(map(add, rows))
        else:
            with xlsx_file(partial) as book:
                list(map(book.sheet("worklist", header), rows))
