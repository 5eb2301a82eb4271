"""A cohort as tidy tables, each column defined once for both its value and the data dictionary."""

import datetime
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, NamedTuple

from radline.domain.answers import as_text
from radline.domain.cohorts import Facts, Hit
from radline.domain.findings import Finding, Recommendation, Unplaced
from radline.domain.guidelines import Assessment
from radline.domain.response import Response, Target, TargetSize, TimePoint
from radline.domain.timelines import Outcome, Timeline
from radline.domain.worklists import WorkItem
from radline.history.grid import Cell, Row
from radline.history.scope import may_be_of
from radline.history.worklist.ranking import item_on
from radline.nlp.layout.exams import modality
from radline.nlp.words.profiles import CHEST, whole_organ
from radline.views.sections import times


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
    indexed: tuple[Column, ...] = ()
    """The last columns, which hold what `radline find` searches."""
    look_up: Callable[[Any, Facts], Any] = lambda *_: None
    """What those columns take, given a subject."""

    @property
    def header(self) -> list[str]:
        return ["patient_id", *(column.name for column in (*self.columns, *self.indexed))]

    def rows(self, timeline: Timeline, grid: list[Row], facts: Facts | None = None) -> Iterator[list[object]]:
        for subject in self.subjects(timeline, grid):
            known = facts and self.look_up(subject, facts)
            yield [
                timeline.patient_id,
                *(column.value(subject) for column in self.columns),
                *(None if known is None else column.value(known) for column in self.indexed),
            ]


class _Indexed(NamedTuple):
    hit: Hit
    items: list[WorkItem]
    """Those of the worklist that concern it, as they stand today."""


def _of_row(row: Row, facts: Facts) -> _Indexed | None:
    if (hit := next((one.hit for one in facts.facts if one.hit.finding_id == row.group.id), None)) is None:
        return None
    today = datetime.date.today()
    return _Indexed(hit, [item_on(one.item, today) for one in facts.pending if one.concerns(hit)])


def _of_patient(pair: tuple[Timeline, list[Row]], facts: Facts) -> list[Hit]:
    organs = pair[0].organs
    present = (fact.hit for fact in facts.facts if "gone" not in fact.terms)
    return [hit for hit in present if not organs or may_be_of(hit.organ, organs)]


def _several(values: Iterable[str]) -> str:
    return " | ".join(dict.fromkeys(values))


class _Mention(NamedTuple):
    row: Row
    cell: Cell


class _Timed(NamedTuple):
    response: Response
    point: TimePoint


class _Counted(NamedTuple):
    response: Response
    point: TimePoint
    target: Target
    size: TargetSize


_STRUCTURE = "Its place in the anatomy, such as liver/right lobe/segment VII; several are parted by |"
_COARSE_OUTCOMES = {"removed": "resolved", "absent": "not mentioned", "merged": "present"}
"""Programs rely on the four values of `tracked.outcome`."""


def _structures(findings: Iterable[Finding]) -> str:
    paths = (path for finding in findings for path in finding.place.structures or _lobes(finding))
    return _several(paths)


def _lobes(finding: Finding) -> Iterator[str]:
    for site in finding.place.sites if finding.organ in CHEST else ():
        if site.level:
            yield "lung/" + " ".join(
                filter(None, (site.side, site.level, "lobe" if site.is_lobe else "zone"))
            )


def _known(row: Row) -> Outcome:
    return row.group.outcome or Outcome()


def _dated(
    timeline: Timeline, items: Iterable[Recommendation | Unplaced | Assessment]
) -> Iterator[tuple[Any, ...]]:
    dates = {exam.report_id: exam.date for exam in timeline.reports}
    return ((item, dates[item.report_id]) for item in items)


def _details(timeline: Timeline, _: list[Row]) -> Iterator[tuple[str | None, str, str]]:
    if details := timeline.details:
        for name, value in details:
            if value and name != "exams":
                yield from ((None, name, one) for one in (value if isinstance(value, tuple) else [value]))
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
        Column("corrected", "A person added or changed it", lambda s: bool(s.cell.corrected_by)),
        Column("method", "What extracted it", lambda s: s.cell.findings[0].method),
        Column(
            "quote",
            "The report's words",
            lambda s: " | ".join(filter(None, (" ".join(f.text.split()) for f in s.cell.findings))),
        ),
        Column("organ", "Such as lung, node, liver or device", lambda s: s.row.group.organ),
        Column("structure", _STRUCTURE, lambda s: _structures(s.cell.findings)),
        Column("short_axis_mm", "The short axis, if stated", lambda s: s.cell.short_axis_mm),
        Column("suv", "The standardised uptake value, if stated", lambda s: s.cell.suv),
        Column(
            "scores",
            "As stated, such as LI-RADS 5; several are parted by |",
            lambda s: " | ".join(s.cell.scores),
        ),
        Column("device_tip", "Where a line or a tube ends, in the report's words", lambda s: s.cell.tip),
        Column(
            "state",
            "The change, or present, possible, recurrent, resected, placed, removed or malpositioned",
            lambda s: s.cell.word,
        ),
        Column("time", "The exam's time of day, if known", lambda s: s.cell.exam.time),
        Column(
            "disputed",
            "The values that a leading model and the rules read differently; several are parted by |",
            lambda s: " | ".join(s.cell.graded("disputed")),
        ),
        Column(
            "model_only",
            "The values that only a leading model read",
            lambda s: " | ".join(s.cell.graded("model")),
        ),
        Column(
            "density",
            "solid, part-solid, ground-glass, subsolid or calcified, if stated",
            lambda s: next((f.density for f in s.cell.findings if f.density), None),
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
            "present, resolved, resected, or not mentioned in the latest report that shows its organ",
            lambda row: _COARSE_OUTCOMES.get(row.outcome, row.outcome),
        ),
        Column("organ", "As in findings", lambda row: row.group.organ),
        Column("structure", _STRUCTURE, lambda row: _structures(row.group.findings)),
        Column(
            "state",
            "The outcome, telling apart absent (a later report denies it), removed (a device) and merged",
            lambda row: row.outcome,
        ),
        Column(
            "absent_date",
            "The first denial after its last mention",
            lambda row: row.denial and row.denial.exam.date,
        ),
        Column(
            "resected_by",
            "When a report first says that its lobe or organ is out",
            lambda row: _known(row).resected_by,
        ),
        Column(
            "diagnosis",
            "In the pathology report's words",
            lambda row: (found := _known(row).diagnosis) and found.text,
        ),
        Column(
            "pathology_result",
            "malignant, indeterminate, benign, negative, non-diagnostic or other",
            lambda row: _known(row).result,
        ),
        Column("days_to_diagnosis", "From its first mention", lambda row: _known(row).days_to_diagnosis),
    ),
    (
        Column(
            "types",
            "All that it was called or taken for, and what those are kinds of; several are parted by |",
            lambda s: _several(s.hit.types),
        ),
        Column("side", "left, right or both, as last stated", lambda s: s.hit.side),
        Column("density", "As in findings, and as last stated", lambda s: s.hit.density),
        Column(
            "size_mm", "last_size_mm, or else its last limit, such as 'up to 6 mm'", lambda s: s.hit.size_mm
        ),
        Column("growth", "grew, smaller, stable, new or resolved: its present trend", lambda s: s.hit.growth),
        Column(
            "growth_basis",
            "The sizes that show it, or stated, or first reported",
            lambda s: s.hit.growth_basis,
        ),
        Column(
            "categories",
            "Its latest stated scores, or its exam's where no finding has them; several are parted by |",
            lambda s: _several(s.hit.categories),
        ),
        Column(
            "follow_up",
            "On the day of the export, the worklist's statuses for it and for advice on its organ;"
            " none when pseudonymised",
            lambda s: _several(item.status for item in s.items),
        ),
        Column(
            "follow_up_due",
            "The earliest day on which that advice is due; none when pseudonymised",
            lambda s: min((item.due for item in s.items if item.due), default=None),
        ),
    ),
    _of_row,
)
ABSENCES = Table(
    "absences",
    "One row per finding and later exam that denies it; these are not in findings",
    lambda _, grid: (_Mention(row, cell) for row in grid for cell in row.spoken.values() if cell.absence),
    (
        Column("finding_id", "As in findings", lambda s: s.row.group.id),
        Column("finding", "Its type and place", lambda s: s.row.group.name),
        Column("organ", "As in findings", lambda s: s.row.group.organ),
        Column("report_id", "The report", lambda s: s.cell.exam.report_id),
        Column("date", "The exam's date", lambda s: s.cell.exam.date),
        Column("quote", "The report's words", lambda s: " ".join(s.cell.absence.text.split())),
    ),
)
RECOMMENDATIONS = Table(
    "recommendations",
    "One row per piece of advice",
    lambda timeline, _: _dated(timeline, (*timeline.followups, *timeline.referrals)),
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
        Column("organ", "What it is for", lambda pair: pair[0].organ),
        Column("corrected", "A person added or changed it", lambda pair: bool(pair[0].corrected_by)),
    ),
)
UNPLACED = Table(
    "unplaced",
    "One row per passage that may hold a finding, a size or advice, and was not understood",
    lambda timeline, _: _dated(timeline, timeline.unplaced),
    (
        Column("report_id", "The report", lambda pair: pair[0].report_id),
        Column("date", "That exam's date", lambda pair: pair[1]),
        Column("may_be", "lesion or advice, if it looks like either", lambda pair: pair[0].may_be),
        Column(
            "organ",
            "The one that it seems to speak of, if any",
            lambda pair: pair[0].organ and whole_organ(pair[0].organ),
        ),
        Column("reason", "Why it is listed", lambda pair: pair[0].reason),
        Column("quote", "The report's words", lambda pair: " ".join(pair[0].text.split())),
    ),
)
ASSESSMENTS = Table(
    "assessments",
    "One row per guideline's arithmetic on an exam; it is neither the radiologist's word nor advice",
    lambda timeline, _: _dated(timeline, timeline.assessments),
    (
        Column("report_id", "The report", lambda pair: pair[0].report_id),
        Column("date", "That exam's date", lambda pair: pair[1]),
        Column(
            "guideline", "fleischner, bts, lung-rads, incidental or recist", lambda pair: pair[0].guideline
        ),
        Column("organ", "As in findings; none for RECIST", lambda pair: pair[0].organ),
        Column(
            "finding_id", "The tracked finding that decides it, if one does", lambda pair: pair[0].group_id
        ),
        Column("category", "What the findings give, such as 4A or PD", lambda pair: pair[0].category),
        Column("stated_category", "What the report itself gives", lambda pair: pair[0].stated),
        Column(
            "earliest_months",
            "To the next exam; none for no follow-up, for work-up now, and for RECIST",
            lambda pair: pair[0].months and pair[0].months[0],
        ),
        Column(
            "latest_months", "The interval's other end", lambda pair: pair[0].months and pair[0].months[1]
        ),
        Column("optional", "The guideline only offers that exam", lambda pair: pair[0].optional),
        Column(
            "work_up", "It asks for, or accepts, a PET, a biopsy or a referral", lambda pair: pair[0].work_up
        ),
        Column(
            "agreement",
            "How the report's own advice compares: agrees, sooner, later, missing or not_needed",
            lambda pair: pair[0].agreement,
        ),
        Column(
            "gives", "The plan in words; none when pseudonymised, as for the rest", lambda pair: pair[0].gives
        ),
        Column("reason", "The facts that it rests on", lambda pair: pair[0].reason),
        Column(
            "unknown",
            "What the reports leave unsaid, and could change it; several are parted by |",
            lambda pair: _several(pair[0].unknown),
        ),
        Column("source", "The guideline's publication", lambda pair: pair[0].source),
    ),
)
RESPONSES = Table(
    "responses",
    "One row per baseline and time point: RECIST 1.1's arithmetic, and not the radiologist's word",
    lambda timeline, _: (_Timed(one, point) for one in timeline.responses for point in one.points),
    (
        Column("baseline_date", "The baseline that it is compared with", lambda s: s.response.points[0].date),
        Column("report_id", "The time point's last report", lambda s: s.point.report_id),
        Column("date", "That exam's date", lambda s: s.point.date),
        Column(
            "stated", "The response that the report gives", lambda s: s.point.stated and s.point.stated.words
        ),
        Column(
            "category", "CR, PR, SD, PD or NE as worked out; none at the baseline", lambda s: s.point.category
        ),
        Column("disagrees", "The report gives another category", lambda s: s.point.disagrees),
        Column("sum_mm", "Of the targets, if each can be counted", lambda s: s.point.sum_mm),
        Column("baseline_mm", "The baseline's sum", lambda s: s.response.points[0].sum_mm),
        Column("nadir_mm", "The smallest earlier sum", lambda s: s.point.nadir_mm),
        Column("from_baseline_percent", "The sum's change", lambda s: s.point.from_baseline_percent),
        Column("from_nadir_percent", "The same from the nadir", lambda s: s.point.from_nadir_percent),
        Column(
            "new_lesions",
            "Tracked findings that are unequivocally new since the baseline",
            lambda s: sum(not one.is_equivocal for one in s.point.new_lesions),
        ),
        Column(
            "equivocal_lesions",
            "Those that are new and equivocal",
            lambda s: sum(one.is_equivocal for one in s.point.new_lesions),
        ),
        Column(
            "non_target_progression",
            "The other disease has progressed unequivocally",
            lambda s: bool(s.point.non_target_progression),
        ),
        Column("reason", "What gives the category", lambda s: s.point.reason),
        Column(
            "unknown",
            "What was assumed or unsaid; several are parted by |",
            lambda s: _several(s.point.unknown),
        ),
    ),
)
TARGETS = Table(
    "targets",
    "One row per RECIST target and row of responses",
    lambda timeline, _: (
        _Counted(one, point, *pair)
        for one in timeline.responses
        for point in one.points
        for pair in zip(one.targets, point.sizes, strict=True)
    ),
    (
        *RESPONSES.columns[:3],
        Column("finding_id", "As in findings", lambda s: s.target.group_id),
        Column("is_node", "Its short axis is counted", lambda s: s.target.is_node),
        Column("chosen", "A person made it a target; the others are proposed", lambda s: s.target.is_chosen),
        Column("counted_mm", "What it adds to the sum", lambda s: s.size.mm),
        Column(
            "basis",
            "measured, unchanged, still normal, too small, gone, merged, removed or not assessed",
            lambda s: s.size.basis,
        ),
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
        Column("summary", "The history in a few paragraphs", lambda pair: as_text(pair[0].summary)),
        Column("pathology_reports", "Pathology reports", lambda pair: len(pair[0].pathology)),
        Column(
            "organs",
            "Those that the timeline covers, when that is not all",
            lambda pair: " ".join(pair[0].organs or ()),
        ),
        Column("unplaced", "Passages that were not understood", lambda pair: len(pair[0].unplaced)),
    ),
    (
        Column(
            "categories",
            "The latest stated scores, of an exam or of a finding that is not gone; several are parted by |",
            lambda hits: _several(label for hit in hits for label in hit.categories),
        ),
    ),
    _of_patient,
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
