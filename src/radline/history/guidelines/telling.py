"""Assessments in sentences, which always name the guideline as the speaker."""

from radline.domain.answers import Statement
from radline.domain.dates import day
from radline.domain.guidelines import Agreement, Assessment
from radline.history.chart import Chart
from radline.history.guidelines.tables import table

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
        _AGREEMENTS[assessment.agreement] if assessment.agreement else "",
    ]
    return Statement(text=" ".join(filter(None, parts)), citations=assessment.citations)


def of_follow_up(chart: Chart) -> tuple[list[Assessment], list[Assessment]]:
    """The latest for the lungs and for each finding elsewhere; and the earlier ones. Newest first."""
    newest_first = [one for one in reversed(chart.timeline.assessments) if one.agreement]
    subjects: dict[str | None, Assessment] = {}
    for one in newest_first:
        subjects.setdefault(one.group_id if one.guideline == "incidental" else "lung", one)
    current = set(map(id, subjects.values()))
    return list(subjects.values()), [one for one in newest_first if id(one) not in current]
