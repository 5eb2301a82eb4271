"""Why a patient may need a call, from their whole history."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from radline.domain.dates import day
from radline.domain.hashing import digest
from radline.domain.timelines import Exam
from radline.domain.worklists import Agenda, WorkItem
from radline.history.advice.conditions import is_live
from radline.history.advice.followups import FollowUp
from radline.history.advice.plans import is_only_feared
from radline.history.cancer import is_metastatic
from radline.history.chart import Chart
from radline.history.grid import Row, capital
from radline.history.growth import volume_mm3
from radline.history.narrative import MAY_BE, UNNAMED_ORGAN
from radline.history.remarks import Remark, lung_rads, remarks
from radline.history.sightings import latest
from radline.history.worklist.lesions import lesions
from radline.history.worklist.passages import worth_a_look
from radline.history.worklist.verdicts import Verdict, verdict
from radline.nlp.linking.groups import behaves
from radline.nlp.subjects import organs_named
from radline.nlp.words.profiles import profiles, whole_organ

_RAISED = "cancer is raised"
_NOTABLE_MM = {"lung": 6}
_NOTABLE_ELSEWHERE_MM = 10


class _Risk(NamedTuple):
    level: int = 0
    reason: str = ""


def agenda(chart: Chart, follow_ups: list[FollowUp]) -> Agenda:
    advised = [item for item in follow_ups if not item.outcome and is_live(chart, item, follow_ups)]
    needs = [(one.row, found) for one in lesions(chart, follow_ups) if (found := verdict(one)).status]
    items = [
        *(_of_advice(chart, item) for item in advised),
        *(_of_lesion(chart, row, need) for row, need in needs),
        *(_of_failure(exam) for exam in chart.exams if exam.status == "failed"),
        *_of_unplaced(chart, follow_ups),
    ]
    last_date = max(exam.date for exam in (*chart.exams, *chart.timeline.pathology))
    if not items:
        return Agenda(patient_id=chart.timeline.patient_id, last_date=last_date)
    category = lung_rads(chart)
    rows = {*(row for row, _ in needs), *(row for item in advised for row in item.rows[:1])}
    weights = [sum(remark.weight for remark in remarks(chart, row)) for row in rows]
    return Agenda(
        patient_id=chart.timeline.patient_id,
        last_date=last_date,
        items=tuple(map(_with_id, items)),
        is_metastatic=is_metastatic(chart),
        suspicion=max(weights, default=0) + (category.weight if category else 0),
        size_mm=max(item.size_mm or 0 for item in items),
    )


def unlisted(chart: Chart, follow_ups: list[FollowUp]) -> list[WorkItem]:
    """Optional advice that earns no call by itself. Its lesion is only a guess, so none is named."""
    offered = (
        i for i in follow_ups if i.advice.optional and not (i.outcome or i.after or i.guideline or i.action)
    )
    return [
        _of_advice(chart, replace(item, rows=()))
        for item in offered
        if not (item.advice.condition or is_live(chart, item, follow_ups))
    ]


def high_risk(chart: Chart, follow_ups: list[FollowUp]) -> list[Row]:
    """The rows that remain and are at the worklist's highest risk, by their looks or by their advice."""
    pending = (item for item in follow_ups if not item.outcome and item.rows)
    pressing = {item.rows[0] for item in pending if _of_advice(chart, item).risk == 2}
    rows = (row for row in chart.rows if row.outcome in ("present", "not mentioned"))
    return [row for row in rows if row in pressing or _risk(chart, row).level == 2]


def _with_id(item: WorkItem) -> WorkItem:
    return item.model_copy(update={"id": digest(item.report_id, item.reason, item.citation, length=12)})


def _of_failure(exam: Exam) -> WorkItem:
    reason = f"The report of {day(exam.date)} could not be read"
    return WorkItem(
        kind="report", organ=None, status="needs a decision", report_id=exam.report_id, reason=reason
    )


def _of_unplaced(chart: Chart, follow_ups: list[FollowUp]) -> Iterator[WorkItem]:
    """One item for them all, which quotes a pathologist's or else the newest."""
    if not (items := [*chart.unread_pathology, *worth_a_look(chart, follow_ups)]):
        return
    cited, organs = chart.cite_item(items[0]), {item.organ and whole_organ(item.organ) for item in items}
    more = f", and {len(items) - 1} more" if items[1:] else ""
    yield WorkItem(
        kind="unplaced",
        organ=organs.pop() if len(organs) == 1 else None,
        status="not understood",
        report_id=cited.report_id,
        reason=f"Words of {day(cited.date)} that may be {MAY_BE[items[0].may_be or 'lesion']}{more}",
        citation=cited,
    )


def _naming(organ: str | None, row: Row | None) -> str:
    """What ends a reason, unless its organ is the lung or is plain from the lesion's name."""
    if organ is None:
        return f" ({UNNAMED_ORGAN})"
    is_plain = organ == "lung" or (row and organ in organs_named(row.group.name))
    return "" if is_plain else f" ({profiles()[organ].title.lower()})"


def _of_advice(chart: Chart, item: FollowUp) -> WorkItem:
    organ, row = item.advice.known_organ, next(iter(item.rows), None)
    about = f", for the {_named(row)}" if row else ""
    what = capital(item.label) + ("," if item.guideline else "")
    reason = f"{what} {item.origin} {day(item.exam.date)}{about}{_naming(organ, row)}"
    is_workup = item.rank > 1
    category = lung_rads(chart, [item.exam]) if organ == "lung" and not item.is_of_pathology else None
    risks = (_risk(chart, row) if row and not item.is_screening else _Risk(), _risk_of_advice(item, category))
    risk = max(risks, key=lambda one: one.level)
    if category and category.weight and not item.guideline:
        reason += f", {category.text}"
    if item.is_corrected:
        reason += ", as corrected by a person"
    make = partial(
        WorkItem,
        kind="workup" if is_workup else "screening" if item.is_screening else "followup",
        report_id=item.exam.report_id,
        organ=organ,
        test=item.advice.test,
        basis=item.basis,
        step=item.step,
        grace_days=item.grace_days,
        finding_id=row and row.group.id,
        lesion=row and row.group.name,
        size_mm=row and _size(row),
        risk=risk.level if item.is_firm else min(risk.level, 1),
        risk_reason=risk.reason,
        citation=chart.cite_item(item.advice),
        doubted_report=item.held_by and item.held_by.date,
    )
    if not item.is_firm:
        is_dated = item.advice.days and not item.advice.condition
        return make(status="needs a decision", reason=reason, due=item.due if is_dated else None)
    if item.urges:
        reason += f" (first advised on {day(item.urges.exam.date)})"
    elif item.advice.days is None:
        reason += f" ({item.days} days assumed)"
    elif item.due_at:
        reason += f" (by {item.due_at:%H:%M})"
    if is_workup:
        return make(status="outcome unknown", reason=f"{reason}; no later trace", due=item.due)
    return make(status="open", reason=reason, due=item.due)


def _of_lesion(chart: Chart, row: Row, need: Verdict) -> WorkItem:
    organ, risk = row.group.organ, _risk(chart, row)
    return WorkItem(
        kind="nodule" if organ == "lung" else "lesion",
        organ=organ,
        status=need.status or "open",
        report_id=need.citation.report_id,
        reason=f"{capital(_named(row))}: {need.reason}{_naming(organ, row)}",
        basis="guideline" if need.is_by_guideline else "report",
        finding_id=row.group.id,
        lesion=row.group.name,
        size_mm=_size(row),
        risk=risk.level,
        risk_reason=risk.reason,
        citation=need.citation,
    )


def _size(row: Row) -> float | None:
    """An effusion's depth no longer holds once a report has called it larger or smaller."""
    for cell in reversed(row.mentioned):
        if cell.size_mm or (cell.change in ("better", "worse") and behaves("recurring", cell.findings[0])):
            return cell.size_mm
    return None


def _named(row: Row) -> str:
    volume = next(filter(None, map(volume_mm3, reversed(row.mentioned))), None)
    size = f", {mm:g} mm" if (mm := _size(row)) else f", {volume:g} mm³" if volume else ""
    return row.group.name + size


def _risk_of_advice(item: FollowUp, category: Remark | None) -> _Risk:
    if category and category.weight > 2:
        return _Risk(2, category.text)
    if item.advice.urgent or item.advice.hours is not None:
        return _Risk(2, "the advice is urgent")
    if item.advice.kind == "biopsy" or item.rank == 2:
        return _Risk(2, f"{item.advice.test} is advised")
    if category and category.weight:
        return _Risk(1, category.text)
    if item.rank > 1:
        return _Risk(1, f"{item.advice.test} is advised")
    return _Risk(1, _RAISED) if any(map(is_only_feared, item.rows)) else _Risk()


def _risk(chart: Chart, row: Row) -> _Risk:
    seen = latest(chart, row)
    if seen.benignity:
        return _Risk()
    fears = [remark.text for remark in remarks(chart, row) if remark.weight]
    if row.is_lesion and seen.growing:
        fears.append(seen.growing)
    if fears:
        return _Risk(2, ", ".join(fears))
    if any("metastasis" in finding.concepts for finding in seen.cell.findings):
        return _Risk(2, "the report speaks of metastasis")
    own = (one for one in chart.timeline.assessments if one.group_id == row.group.id)
    if any(one.work_up and not one.months and one.report_id == seen.exam.report_id for one in own):
        return _Risk(2, "a guideline gives a work-up")
    notable = _NOTABLE_MM.get(row.group.organ, _NOTABLE_ELSEWHERE_MM)
    if (seen.size_mm or 0) >= notable:
        return _Risk(1, f"{notable} mm or more")
    return _Risk(1, _RAISED) if is_only_feared(row) or seen.words.raises("malignancy") else _Risk()
