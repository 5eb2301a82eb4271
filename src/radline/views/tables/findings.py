"""The tables of what the reports say: findings, denials, advice and unplaced passages."""

import datetime
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from radline.domain.cohorts import Facts, Hit
from radline.domain.findings import Finding
from radline.domain.timelines import Outcome
from radline.domain.worklists import WorkItem
from radline.history.cells import Cell
from radline.history.grid import Row
from radline.history.worklist.ranking import item_on
from radline.nlp.layout.exams import modality
from radline.nlp.words.profiles import CHEST, whole_organ
from radline.views.tables.columns import Column, Table, dated, several


class _Indexed(NamedTuple):
    hit: Hit
    items: list[WorkItem]
    """Those of the worklist that concern it, as they stand today."""


def _of_row(row: Row, facts: Facts) -> _Indexed | None:
    if (hit := next((one.hit for one in facts.facts if one.hit.finding_id == row.group.id), None)) is None:
        return None
    today = datetime.date.today()
    return _Indexed(hit, [item_on(one.item, today) for one in facts.pending if one.concerns(hit)])


class _Mention(NamedTuple):
    row: Row
    cell: Cell


_STRUCTURE = "Its place in the anatomy, such as liver/right lobe/segment VII; several are parted by |"
_COARSE_OUTCOMES = {"removed": "resolved", "absent": "not mentioned", "merged": "present"}
"""Programs rely on the four values of `tracked.outcome`."""


def _structures(findings: Iterable[Finding]) -> str:
    paths = (path for finding in findings for path in finding.place.structures or _lobes(finding))
    return several(paths)


def _lobes(finding: Finding) -> Iterator[str]:
    for site in finding.place.sites if finding.organ in CHEST else ():
        if site.level:
            yield "lung/" + " ".join(
                filter(None, (site.side, site.level, "lobe" if site.is_lobe else "zone"))
            )


def _known(row: Row) -> Outcome:
    return row.group.outcome or Outcome()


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
            "The change, possibly worse or better, or present, possible,"
            " recurrent, resected, placed, removed or malpositioned",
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
            lambda s: several(s.hit.types),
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
            lambda s: several(s.hit.categories),
        ),
        Column(
            "follow_up",
            "On the day of the export, the worklist's statuses for it and for advice on its organ;"
            " none when pseudonymised",
            lambda s: several(item.status for item in s.items),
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
    lambda timeline, _: dated(timeline, timeline.advice),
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
        Column("organ", "What it is for, if that is known", lambda pair: pair[0].known_organ),
        Column("corrected", "A person added or changed it", lambda pair: bool(pair[0].corrected_by)),
    ),
)
UNPLACED = Table(
    "unplaced",
    "One row per passage that may hold a finding, a size or advice, and was not understood",
    lambda timeline, _: dated(timeline, timeline.unplaced),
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
