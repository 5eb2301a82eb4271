"""Assessments in sentences, which always name the guideline as the speaker."""

from radline.domain.answers import Statement
from radline.domain.dates import day
from radline.domain.guidelines import Agreement, Assessment
from radline.history.advice.traces import waiver
from radline.history.chart import Chart
from radline.history.grid import is_nodule
from radline.history.guidelines.tables import table
from radline.history.sightings import sighting

_AGREEMENTS: dict[Agreement, str] = {
    "agrees": "The report agrees.",
    "sooner": "The report advises a test sooner.",
    "later": "The report advises a later date.",
    "missing": "The report advises none.",
    "not_needed": "The report advises a test all the same.",
}


def verdict(assessment: Assessment) -> str:
    """Such as "Lung-RADS v2022 gives category 3, low-dose CT at 6 months"."""
    name = assessment.guideline
    title = "the incidental findings guidance" if name == "incidental" else table(name).title
    category = f"category {assessment.category}, " if assessment.category else ""
    return f"{title} gives {category}{assessment.gives}"


def assessment_statement(chart: Chart, assessment: Assessment) -> Statement:
    """The report's own category comes first, where it differs."""
    differs = assessment.stated not in (None, assessment.category)
    stated = f"the report states category {assessment.stated}, and " if differs else ""
    parts = [
        f"For {day(chart.exam(assessment.report_id).date)}, {stated}{verdict(assessment)}.",
        f"{assessment.reason}.",
        f"Not known: {', '.join(assessment.unknown)}." if assessment.unknown else "",
        _agreement_words(chart, assessment),
    ]
    return Statement(text=" ".join(filter(None, parts)), citations=assessment.citations)


def _agreement_words(chart: Chart, own: Assessment) -> str:
    if own.agreement is None:
        return ""
    advice = [one for one in chart.advice.get(own.report_id, ()) if one.organ == own.organ]
    if any(one.corrected_by for one in advice):
        return _AGREEMENTS[own.agreement].replace("The report", "As corrected by hand, the report")
    if own.agreement == "agrees" and own.months and not (own.optional or advice):
        cells = ((row, cell) for row, cell in chart.cells_in[own.report_id] if row.group.id == own.group_id)
        if any(waiver(sighting(chart, row, cell)) for row, cell in cells):
            return "The report asks for none, which the guideline allows only at low risk."
    return _AGREEMENTS[own.agreement]


def of_follow_up(chart: Chart) -> tuple[list[Assessment], list[Assessment]]:
    """The latest for the lungs and for each finding elsewhere; and the earlier ones. Newest first."""
    newest_first = [one for one in reversed(chart.timeline.assessments) if one.agreement]
    subjects: dict[str | None, Assessment] = {}
    for one in newest_first:
        subjects.setdefault(one.group_id if one.guideline == "incidental" else "lung", one)
    current = [one for one in subjects.values() if not _is_overtaken(chart, one)]
    return current, [one for one in newest_first if all(one is not other for other in current)]


def _is_overtaken(chart: Chart, assessment: Assessment) -> bool:
    """A later CT describes a nodule, and no guideline applied to it, as when a cancer has become known."""
    since = chart.exam(assessment.report_id).date
    cells = (cell for row in chart.rows if is_nodule(row) for cell in row.mentioned)
    return assessment.organ == "lung" and any(
        cell.exam.date > since and chart.modality(cell.exam) == "CT" for cell in cells
    )
