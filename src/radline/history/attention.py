"""Why a patient may need a call, from their whole history."""

import re
from collections.abc import Iterator
from functools import partial

from radline.domain.hashing import digest
from radline.domain.timelines import Exam
from radline.domain.worklists import Agenda, WorkItem
from radline.history.chart import Chart
from radline.history.followups import FollowUp
from radline.history.grid import Row, capital
from radline.history.growth import growth
from radline.history.remarks import is_metastatic, lung_rads, remarks
from radline.nlp.linking.groups import main_family

_NEEDS_A_PLAN_MM = 6
_SMALL_MM = 10
_LONG_STABLE_DAYS = {True: 5 * 365 - 30, False: 2 * 365 - 30}
"""By whether the nodule is subsolid."""
_DISMISSED = re.compile(
    r"\bbenign\b|\bno (?:further |routine |additional )?(?:follow|surveillance)", re.IGNORECASE
)


def is_nodule(row: Row) -> bool:
    return row.is_lesion and "nodule" in map(main_family, (row.group.findings[0], row.group.findings[-1]))


def is_gone(row: Row) -> bool:
    return row.outcome in ("resolved", "resected", "removed")


def agenda(chart: Chart, follow_ups: list[FollowUp]) -> Agenda:
    nodules = [row for row in chart.rows if is_nodule(row) and not is_gone(row) and not is_quiet(chart, row)]
    items = [
        *(_of_advice(chart, item) for item in follow_ups if not item.outcome),
        *(item for row in nodules for item in _of_nodule(chart, row, follow_ups)),
        *(_of_failure(exam) for exam in chart.exams if exam.status == "failed"),
    ]
    last_date = max(exam.date for exam in (*chart.exams, *chart.timeline.pathology))
    if not items:
        return Agenda(patient_id=chart.timeline.patient_id, last_date=last_date)
    category = lung_rads(chart)
    weights = [sum(remark.weight for remark in remarks(chart, row)) for row in nodules]
    return Agenda(
        patient_id=chart.timeline.patient_id,
        last_date=last_date,
        items=tuple(map(_with_id, items)),
        is_metastatic=is_metastatic(chart),
        suspicion=max(weights, default=0) + (category.weight if category else 0),
        size_mm=max(map(_size, nodules), default=0),
    )


def _with_id(item: WorkItem) -> WorkItem:
    return item.model_copy(update={"id": digest(item.report_id, item.reason, item.citation, length=12)})


def _of_failure(exam: Exam) -> WorkItem:
    reason = f"The report of {exam.date} could not be read"
    return WorkItem(kind="report", status="needs a decision", report_id=exam.report_id, reason=reason)


def _of_advice(chart: Chart, item: FollowUp) -> WorkItem:
    reason = f"{capital(item.label)} advised on {item.exam.date}"
    is_workup = item.rank > 1
    make = partial(
        WorkItem,
        kind="workup" if is_workup else "screening" if item.is_screening else "followup",
        report_id=item.exam.report_id,
        test=item.advice.test,
        citation=chart.cite_item(item.advice),
    )
    if not item.is_firm:
        return make(status="needs a decision", reason=reason)
    if item.advice.days is None:
        reason += f" ({item.days} days assumed)"
    if is_workup:
        return make(status="outcome unknown", reason=f"{reason}; no later trace", due=item.due)
    return make(status="open", reason=reason, due=item.due)


def _size(row: Row) -> float:
    return next((cell.size_mm for cell in reversed(row.mentioned) if cell.size_mm), 0)


def _is_growing(chart: Chart, row: Row) -> bool:
    stated = next((cell.change for cell in reversed(row.mentioned) if cell.change), None)
    grown = growth(chart, row)
    has_shrunk = stated == "better" or bool(grown.since_last and grown.since_last.shrank)
    return stated == "worse" or (not has_shrunk and any(step.grew for step in grown.steps))


def is_quiet(chart: Chart, row: Row) -> bool:
    findings = row.group.findings
    if _is_growing(chart, row):
        return False
    is_benign = any(
        f.density == "calcified" or "perifissural" in f.traits or {"granuloma", "hamartoma"} & {*f.concepts}
        for f in findings
    )
    days = (row.mentioned[-1].exam.date - row.mentioned[0].exam.date).days
    is_subsolid = any(f.density in ("ground-glass", "part-solid", "subsolid") for f in findings)
    return is_benign or (_size(row) < _SMALL_MM and days >= _LONG_STABLE_DAYS[is_subsolid])


def _of_nodule(chart: Chart, row: Row, follow_ups: list[FollowUp]) -> Iterator[WorkItem]:
    last, size = row.mentioned[-1], _size(row)
    name = capital(row.group.name) + (f", {size:g} mm" if size else "")
    make = partial(WorkItem, kind="nodule", report_id=last.exam.report_id, citation=chart.cite_cells(last)[0])
    later = [cell for cell in row.cells[row.cells.index(last) + 1 :] if cell.state == "silent"]
    has_plan = any(not item.outcome or item.exam.date >= last.exam.date for item in follow_ups)
    if omitted := [cell.exam for cell in later if chart.is_chest_ct(cell.exam)]:
        yield make(status="needs a decision", reason=f"{name}: the chest CT of {omitted[-1].date} omits it")
    elif _is_growing(chart, row):
        yield make(status="growing", reason=f"{name}, has grown")
    elif size >= _NEEDS_A_PLAN_MM and not has_plan and not any(chart.find(_DISMISSED, [last.exam])):
        yield make(status="needs a decision", reason=f"{name}, has no plan")
