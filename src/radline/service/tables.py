"""The tidy tables, for a program."""

from radline.domain.arguments import checked_arguments
from radline.domain.errors import InputError
from radline.domain.settings import Settings
from radline.history.grid import grid
from radline.service.audit import record
from radline.service.charts import open_cohort
from radline.views.tables.sheets import TABLES


@checked_arguments
def load_table(name: str, settings: Settings | None = None) -> list[dict[str, object]]:
    """Reads one tidy table of all the stored patients, ready for `pandas.DataFrame` or `polars.DataFrame`.

    Args:
        name: patients, tracked, findings, recommendations, details, absences, unplaced, assessments,
            responses or targets.
        settings: In place of those in the environment.

    Returns:
        A dict for each row, with the CSV's columns. Dates, numbers and flags have their own types, text is
        unchanged, and an empty cell is None.

    Example:
        >>> import radline
        >>> _ = radline.run_timelines("examples/reports.csv")
        >>> type(radline.load_table("tracked")[0]["first_date"])
        <class 'datetime.date'>
    """
    table = next((table for table in TABLES if table.name == name), None)
    if table is None:
        raise InputError(f"There is no table {name!r}; choose from {', '.join(one.name for one in TABLES)}.")
    with open_cohort(settings := settings or Settings()) as (_, shown, _, _):
        record(settings, "loaded a table", patient_ids := shown.patient_ids())
        return [
            {column: None if value == "" else value for column, value in zip(table.header, row, strict=True)}
            for timeline in shown.timelines(patient_ids)
            for row in table.rows(timeline, grid(timeline), shown.index.facts(timeline.patient_id))
        ]
