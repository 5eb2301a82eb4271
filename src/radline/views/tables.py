"""A cohort as tidy tables, each column defined once for both its value and the data dictionary."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, NamedTuple

from radline.domain.timelines import Timeline
from radline.history.grid import Cell, Row
from radline.nlp.layout.exams import modality


class Column(NamedTuple):
    name: str
    meaning: str
    value: Callable[[Any], object]


@dataclass(frozen=True)
class Table:
    name: str
    meaning: str
    subjects: Callable[[Timeline, list[Row]], Iterable[Any]]
    columns: tuple[Column, ...]

    @property
    def header(self) -> list[str]:
        return ["patient_id", *(column.name for column in self.columns)]

    def rows(self, timeline: Timeline, grid: list[Row]) -> Iterator[list[object]]:
        for subject in self.subjects(timeline, grid):
            yield [timeline.patient_id, *(column.value(subject) for column in self.columns)]


class _Mention(NamedTuple):
    row: Row
    cell: Cell


def _advice(timeline: Timeline, _: list[Row]) -> Iterator[tuple[Any, ...]]:
    dates = {exam.report_id: exam.date for exam in timeline.reports}
    return ((item, dates[item.report_id]) for item in (*timeline.followups, *timeline.referrals))


def _details(timeline: Timeline, _: list[Row]) -> Iterator[tuple[str | None, str, str]]:
    if details := timeline.details:
        yield from ((None, name, value) for name, value in details if value and name != "exams")
        for report_id, own in details.exams.items():
            yield from ((report_id, name, value) for name, value in own.items())


FINDINGS = Table(
    "findings",
    "One row per finding and exam that mentions it",
    lambda _, grid: (_Mention(row, cell) for row in grid for cell in row.mentioned),
    (
        Column(
            "finding_id",
            "The tracked finding; it stays the same when reports are added",
            lambda s: s.row.group.id,
        ),
        Column("finding", "Its type and place", lambda s: s.row.group.name),
        Column("report_id", "The report", lambda s: s.cell.exam.report_id),
        Column("date", "The exam's date", lambda s: s.cell.exam.date),
        Column("modality", "Such as CT, PET/CT, X-ray or MRI", lambda s: modality(s.cell.exam.exam)),
        Column("type", "What this report calls it", lambda s: s.cell.findings[0].type),
        Column("side", "left, right or both, if stated", lambda s: s.cell.findings[0].place.side),
        Column("size_mm", "The largest current dimension", lambda s: s.cell.size_mm),
        Column(
            "size_is_bound",
            "The size is a limit, such as 'up to 6 mm', and no lesion's own",
            lambda s: s.cell.is_bound,
        ),
        Column(
            "change", "new, stable, worse, better or resolved, as the report says", lambda s: s.cell.change
        ),
        Column("uncertain", "The report hedges on whether it is there", lambda s: s.cell.is_uncertain),
        Column("doubtful_link", "It may belong to another tracked finding", lambda s: s.cell.is_doubtful),
        Column("corrected", "A person added, placed or resized it", lambda s: bool(s.cell.corrected_by)),
        Column("method", "What extracted it", lambda s: s.cell.findings[0].method),
        Column(
            "quote",
            "The report's words",
            lambda s: " | ".join(filter(None, (" ".join(f.text.split()) for f in s.cell.findings))),
        ),
    ),
)
TRACKED = Table(
    "tracked",
    "One row per finding over all its exams",
    lambda _, grid: grid,
    (
        Column("finding_id", "As in findings", lambda row: row.group.id),
        Column("finding", "Its type and place", lambda row: row.group.name),
        Column("is_lesion", "It is a nodule, mass, cavity or cyst", lambda row: row.is_lesion),
        Column("exams", "Exams that mention it", lambda row: len(row.mentioned)),
        Column("first_date", "Its first mention", lambda row: row.mentioned[0].exam.date),
        Column("last_date", "Its last mention", lambda row: row.mentioned[-1].exam.date),
        Column(
            "first_size_mm",
            "Its first own size",
            lambda row: row.measured[0].size_mm if row.measured else None,
        ),
        Column(
            "first_size_date",
            "When that was measured",
            lambda row: row.measured[0].exam.date if row.measured else None,
        ),
        Column(
            "last_size_mm",
            "Its last own size",
            lambda row: row.measured[-1].size_mm if row.measured else None,
        ),
        Column(
            "last_size_date",
            "When that was measured",
            lambda row: row.measured[-1].exam.date if row.measured else None,
        ),
        Column(
            "outcome",
            "present, resolved, resected, or not mentioned in the latest report",
            lambda row: row.outcome,
        ),
    ),
)
RECOMMENDATIONS = Table(
    "recommendations",
    "One row per piece of advice",
    _advice,
    (
        Column("report_id", "The report that gave it", lambda pair: pair[0].report_id),
        Column("date", "That exam's date", lambda pair: pair[1]),
        Column("kind", "imaging, biopsy or referral", lambda pair: pair[0].kind),
        Column("test", "What is advised", lambda pair: pair[0].test),
        Column("months", "The upper end of the interval, in months", lambda pair: pair[0].months),
        Column("days", "The same in days", lambda pair: pair[0].days),
        Column("condition", "What it depends on", lambda pair: pair[0].condition),
        Column("optional", "It is only offered for consideration", lambda pair: pair[0].optional),
        Column("quote", "The report's words", lambda pair: " ".join(pair[0].text.split())),
    ),
)
PATIENTS = Table(
    "patients",
    "One row per patient, with or without findings",
    lambda timeline, grid: [(timeline, grid)],
    (
        Column("reports", "Reports in the timeline", lambda pair: len(pair[0].reports)),
        Column(
            "failed_reports",
            "Those that could not be read",
            lambda pair: sum(e.status == "failed" for e in pair[0].reports),
        ),
        Column("first_date", "The first exam", lambda pair: pair[0].reports[0].date),
        Column("last_date", "The last exam", lambda pair: pair[0].reports[-1].date),
        Column("findings", "Tracked findings", lambda pair: len(pair[1])),
        Column(
            "lesions",
            "Those that are nodules, masses, cavities or cysts",
            lambda pair: sum(row.is_lesion for row in pair[1]),
        ),
        Column(
            "recommendations",
            "Pieces of advice",
            lambda pair: len(pair[0].followups) + len(pair[0].referrals),
        ),
        Column(
            "summary", "The history in a paragraph", lambda pair: " ".join(s.text for s in pair[0].summary)
        ),
        Column("pathology_reports", "Lung or pleural pathology reports", lambda pair: len(pair[0].pathology)),
    ),
)
DETAILS = Table(
    "details",
    "One row per detail that came with a patient or an exam; none when pseudonymised",
    _details,
    (
        Column("report_id", "The exam, or nothing for a detail of the patient", itemgetter(0)),
        Column(
            "field", "name, birth_date, sex, phone, issuer, clinician, or a carried column", itemgetter(1)
        ),
        Column("value", "As the newest source gave it", itemgetter(2)),
    ),
)
TABLES = (PATIENTS, TRACKED, FINDINGS, RECOMMENDATIONS, DETAILS)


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
    yield [
        timeline.patient_id,
        "(exam)",
        *(f"{exam.date} {modality(exam.exam)}" for exam in timeline.reports),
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
        yield from ([table.name, column.name, column.meaning] for column in table.columns)
