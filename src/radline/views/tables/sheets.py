"""An export's sheets in order: the grid, the tables and their dictionary."""

from collections.abc import Iterator, Sequence

from radline.domain.timelines import Timeline
from radline.history.grid import Row
from radline.nlp.layout.exams import modality
from radline.views.sections import times
from radline.views.tables.findings import ABSENCES, FINDINGS, RECOMMENDATIONS, TRACKED, UNPLACED
from radline.views.tables.guidelines import ASSESSMENTS, RESPONSES, TARGETS
from radline.views.tables.patients import DETAILS, PATIENTS

TABLES = (
    PATIENTS,
    TRACKED,
    FINDINGS,
    RECOMMENDATIONS,
    DETAILS,
    ABSENCES,
    UNPLACED,
    ASSESSMENTS,
    RESPONSES,
    TARGETS,
)


def headers(most_exams: int) -> dict[str, Sequence[str]]:
    """Of every sheet, in order."""
    return {
        "grid": grid_header(most_exams),
        **{table.name: table.header for table in TABLES},
        "dictionary": ["table", "column", "meaning"],
        "settings": ["setting", "value"],
    }


def grid_header(exams: int) -> list[str]:
    return ["patient_id", "finding", *(f"exam_{number}" for number in range(1, exams + 1))]


def grid_rows(timeline: Timeline, grid: list[Row]) -> Iterator[list[object]]:
    at = times(timeline.reports)
    yield [
        timeline.patient_id,
        "(exam)",
        *(
            " ".join(filter(None, (str(e.date), at.get(e.report_id), modality(e.exam))))
            for e in timeline.reports
        ),
    ]
    for row in grid:
        cells = (
            None if c.state == "silent" else ", ".join(filter(None, (c.size, c.word))) for c in row.cells
        )
        yield [timeline.patient_id, row.group.name, *cells]


def dictionary() -> Iterator[Sequence[object]]:
    yield [
        "grid",
        None,
        "For each patient, a row of exams and then a row per finding; an empty cell is not mentioned",
    ]
    for table in TABLES:
        yield [table.name, None, table.meaning]
        yield [table.name, "patient_id", "The patient"]
        yield from ([table.name, column.name, column.meaning] for column in (*table.columns, *table.indexed))
