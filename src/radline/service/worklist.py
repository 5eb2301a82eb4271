"""The worklist, from what each run stored."""

import datetime
from pathlib import Path

from radline.domain.arguments import checked_arguments
from radline.domain.errors import InputError
from radline.domain.settings import Settings
from radline.domain.worklists import Agenda, WorkFilter, Worklist
from radline.history.worklist.filters import marks, meets
from radline.history.worklist.ranking import rank
from radline.nlp.words.profiles import profiles
from radline.service.audit import record
from radline.service.batch.folder import claim_worklist, with_checksum
from radline.service.charts import open_cohort
from radline.service.earlier import agendas_on
from radline.views.spreadsheets import csv_file, xlsx_file
from radline.views.worklist import HEADER, SHEETS, csv_rows, titles


@checked_arguments
def worklist(
    as_of: datetime.date | None = None,
    settings: Settings | None = None,
    handled: bool = False,
    filter: WorkFilter | None = None,
) -> Worklist:
    """Lists the stored patients who need attention.

    Args:
        as_of: The day to judge by, in place of today. Later reports and actions are ignored.
        settings: In place of those in the environment.
        handled: Add the patients whose items have all been dealt with in the workspace.
        filter: Keeps only some patients. With `due_within` or the status `open`, they need not be listed yet.

    Returns:
        The patients and their items, the most pressing first.

    Example:
        >>> import datetime, radline
        >>> _ = radline.run_timelines("examples/reports.csv")
        >>> radline.worklist(datetime.date(2026, 1, 1)).patients[0].section
        'act'
        >>> overdue = radline.worklist(filter=radline.WorkFilter(status="overdue", organ="lung"))
        >>> all("overdue" in [item.status for item in entry.items] for entry in overdue.patients)
        True
    """
    today, asked = as_of or datetime.date.today(), known_filter(filter)
    looks_ahead = bool(asked.due_within) or asked.status == "open"
    with open_cohort(settings := settings or Settings()) as cohort:
        timelines, said = cohort.shown, cohort.notices
        newest = timelines.standings.newest_report()
        # The index holds for any day that is past all reports and actions.
        if today >= max(newest or today, datetime.date.today()):
            found = timelines.column("agenda", timelines.standings.listed(today, asked, looks_ahead))
        else:
            found, newest = timelines.agendas(), None
        stored = list(map(Agenda.model_validate_json, found))
        later = {one.patient_id for one in stored if _last_day(one) > today}
        waiting = sorted(later - cohort.store.begun_after(today))
    agendas = [one for one in stored if one.patient_id not in later] + agendas_on(today, waiting, settings)
    agendas = [_without_later_arrivals(one, today) for one in agendas]
    newest = newest or max((one.last_date for one in agendas), default=None)
    entries = [one for one in rank(agendas, today, looks_ahead) if meets(one, asked, today)]
    if asked.due_within:
        entries.sort(key=lambda entry: marks(entry, today).next_due)
    shown = tuple(entry for entry in entries if handled or entry.section != "handled")
    record(settings, "saw in a list", (entry.patient_id for entry in shown))
    return Worklist(
        as_of=today, newest_report=newest, patients=shown, left_out=len(entries) - len(shown), notices=said
    )


def known_filter(filter: WorkFilter | None) -> WorkFilter:
    if filter and filter.organ and filter.organ not in profiles():
        raise InputError(f"There is no organ {filter.organ!r}; use one of {', '.join(profiles())}.")
    return filter or WorkFilter()


def _last_day(agenda: Agenda) -> datetime.date:
    return max([agenda.last_date, *((line.undone or line.signed).at.date() for line in agenda.log)])


def _without_later_arrivals(agenda: Agenda, today: datetime.date) -> Agenda:
    """An earlier day is judged as if each report had been imported on its own date."""
    items = (
        item.model_copy(update={"arrived": None}) if item.arrived and item.arrived > today else item
        for item in agenda.items
    )
    return agenda.model_copy(update={"items": tuple(items)})


def write_worklist(found: Worklist, path: Path) -> None:
    """A CSV file has the first sheet alone."""
    claim_worklist(path)
    with with_checksum(path) as draft:
        if path.suffix.lower() == ".csv":
            with csv_file(draft, HEADER) as add:
                list(map(add, csv_rows(found)))
        else:
            with xlsx_file(draft) as book:
                for name, (header, rows) in SHEETS.items():
                    list(map(book.sheet(name, titles(header)), rows(found)))
