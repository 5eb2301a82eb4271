"""Why a patient may need a call, from their whole history."""

from collections.abc import Iterator
from functools import partial

from radline.domain.hashing import digest
from radline.domain.timelines import Exam
from radline.domain.worklists import Agenda, Status, WorkItem
from radline.history.advice.followups import FollowUp
from radline.history.cancer import is_metastatic
from radline.history.chart import Chart, wording
from radline.history.grid import Row, capital, is_gone, is_nodule
from radline.history.growth import growth
from radline.history.narrative import MAY_BE
from radline.history.remarks import lung_rads, remarks
from radline.nlp.layout.exams import lies_in
from radline.nlp.linking.groups import main_family
from radline.nlp.subjects import is_complex
from radline.nlp.words.profiles import profiles, whole_organ

_NEEDS_A_PLAN_MM = 6
_SMALL_MM = 10
_LONG_STABLE_DAYS = {True: 5 * 365 - 30, False: 2 * 365 - 30}
"""By whether the nodule is subsolid."""


def agenda(chart: Chart, follow_ups: list[FollowUp]) -> Agenda:
    nodules = [row for row in chart.rows if is_nodule(row) and not is_gone(row) and not is_quiet(chart, row)]
    lesions = {row: item for row in chart.rows if (item := _of_lesion(chart, row))}
    items = [
        *(_of_advice(chart, item) for item in follow_ups if not item.outcome),
        *(item for row in nodules for item in _of_nodule(chart, row, follow_ups)),
        *lesions.values(),
        *(_of_failure(exam) for exam in chart.exams if exam.status == "failed"),
        *_of_unplaced(chart),
    ]
    last_date = max(exam.date for exam in (*chart.exams, *chart.timeline.pathology))
    if not items:
        return Agenda(patient_id=chart.timeline.patient_id, last_date=last_date)
    category = lung_rads(chart)
    weights = [sum(remark.weight for remark in remarks(chart, row)) for row in (*nodules, *lesions)]
    return Agenda(
        patient_id=chart.timeline.patient_id,
        last_date=last_date,
        items=tuple(map(_with_id, items)),
        is_metastatic=is_metastatic(chart),
        suspicion=max(weights, default=0) + (category.weight if category else 0),
        size_mm=max(map(_size, (*nodules, *lesions)), default=0),
    )


def _with_id(item: WorkItem) -> WorkItem:
    return item.model_copy(update={"id": digest(item.report_id, item.reason, item.citation, length=12)})


def _of_failure(exam: Exam) -> WorkItem:
    reason = f"The report of {exam.date} could not be read"
    return WorkItem(
        kind="report", organ=None, status="needs a decision", report_id=exam.report_id, reason=reason
    )


def _of_unplaced(chart: Chart) -> Iterator[WorkItem]:
    """One item for them all, which quotes the newest."""
    if not (items := chart.unsettled):
        return
    cited, organs = chart.cite_item(items[0]), {item.organ and whole_organ(item.organ) for item in items}
    more = f", and {len(items) - 1} more" if items[1:] else ""
    yield WorkItem(
        kind="unplaced",
        organ=organs.pop() if len(organs) == 1 else None,
        status="not understood",
        report_id=cited.report_id,
        reason=f"Words of {cited.date} that may be {MAY_BE[items[0].may_be or 'lesion']}{more}",
        citation=cited,
    )


def _naming(organ: str) -> str:
    """What ends a reason. The lung's are bare."""
    return "" if organ == "lung" else f" ({profiles()[organ].title.lower()})"


def _of_advice(chart: Chart, item: FollowUp) -> WorkItem:
    organ = item.advice.organ
    reason = f"{capital(item.label)} advised on {item.exam.date}{_naming(organ)}"
    is_workup = item.rank > 1
    make = partial(
        WorkItem,
        kind="workup" if is_workup else "screening" if item.is_screening else "followup",
        report_id=item.exam.report_id,
        organ=organ,
        test=item.advice.test,
        citation=chart.cite_item(item.advice),
    )
    if not item.is_firm:
        return make(status="needs a decision", reason=reason)
    if item.urges:
        reason += f" (first advised on {item.urges.exam.date})"
    elif item.advice.days is None:
        reason += f" ({item.days} days assumed)"
    if is_workup:
        return make(status="outcome unknown", reason=f"{reason}; no later trace", due=item.due)
    return make(status="open", reason=reason, due=item.due)


def _size(row: Row) -> float:
    return next((cell.size_mm for cell in reversed(row.mentioned) if cell.size_mm), 0)


def is_growing(chart: Chart, row: Row) -> bool:
    stated = next((cell.change for cell in reversed(row.mentioned) if cell.change), None)
    grown = growth(chart, row)
    has_shrunk = stated == "better" or bool(grown.since_last and grown.since_last.shrank)
    return stated == "worse" or (not has_shrunk and any(step.grew for step in grown.steps))


def is_quiet(chart: Chart, row: Row) -> bool:
    findings = row.group.findings
    if is_growing(chart, row):
        return False
    is_benign = any(
        f.density == "calcified" or "perifissural" in f.traits or {"granuloma", "hamartoma"} & {*f.concepts}
        for f in findings
    )
    days = (row.mentioned[-1].exam.date - row.mentioned[0].exam.date).days
    is_subsolid = any(f.density in ("ground-glass", "part-solid", "subsolid") for f in findings)
    return is_benign or (_size(row) < _SMALL_MM and days >= _LONG_STABLE_DAYS[is_subsolid])


def _about(chart: Chart, row: Row, status: Status, news: str) -> WorkItem:
    last, size, organ = row.mentioned[-1], _size(row), row.group.organ
    return WorkItem(
        kind="nodule" if organ == "lung" else "lesion",
        organ=organ,
        status=status,
        report_id=last.exam.report_id,
        reason=capital(row.group.name) + (f", {size:g} mm" if size else "") + news + _naming(organ),
        citation=chart.cite_cells(last)[0],
    )


def _of_nodule(chart: Chart, row: Row, follow_ups: list[FollowUp]) -> Iterator[WorkItem]:
    last = row.mentioned[-1]
    plans = (item for item in follow_ups if item.advice.organ == "lung")
    has_plan = any(not item.outcome or item.exam.date >= last.exam.date for item in plans)
    if omitted := [
        c.exam for c in row.since if c.state in ("silent", "absent") and chart.is_chest_ct(c.exam)
    ]:
        yield _about(chart, row, "needs a decision", f": the chest CT of {omitted[-1].date} omits it")
    elif is_growing(chart, row):
        yield _about(chart, row, "growing", ", has grown")
    elif _size(row) >= _NEEDS_A_PLAN_MM and not has_plan and not _is_dismissed(chart, row):
        yield _about(chart, row, "needs a decision", ", has no plan")


def _is_dismissed(chart: Chart, row: Row) -> bool:
    """Whether its last report calls it benign, or waives its follow-up, or that of the lungs as a whole."""
    last = row.mentioned[-1]
    subjects = chart.subjects(last.exam)
    for cited in chart.find(wording("dismissed"), [last.exam]):
        for found in wording("dismissed").finditer(subjects.text, cited.start, cited.end):
            meant = subjects.meant(cited.start, cited.end, found.start(), looks_back=bool(found["benign"]))
            if any(finding.span == own.span for finding in meant for own in last.findings):
                return True
            if not meant and next(subjects.likeliest(cited.start, cited.end, found.start())) == "lung":
                return True
    return False


def _of_lesion(chart: Chart, row: Row) -> WorkItem | None:
    """Outside the lung, only news is listed: growth, or something new that the report fears."""
    organ, last = row.group.organ, row.mentioned[-1]
    if organ in ("lung", "device") or is_gone(row) or row.denial or not _is_watched(row):
        return None
    where = lies_in(row.group.name) or chart.regions(last.exam)
    if any(chart.can_judge(cell.exam, organ, where) for cell in row.since):
        return None
    if _is_growing_now(chart, row):
        return _about(chart, row, "growing", ", has grown")
    is_first = len(row.mentioned) == 1 and last.change is None
    was_clear = is_first and any(
        chart.can_judge(cell.exam, organ, where) for cell in row.cells if cell.exam.date < last.exam.date
    )
    is_new = last.change == "new" or last.state == "recurrent" or was_clear
    if row.group.outcome and row.group.outcome.diagnosis:
        return None
    if is_new and any("metastasis" in finding.concepts for finding in last.findings):
        return _about(chart, row, "needs a decision", ", is new and called metastatic")
    if (is_new or is_first) and any(remark.text == "suspicious" for remark in remarks(chart, row)):
        return _about(chart, row, "needs a decision", ", is new and suspicious")
    return None


def _is_watched(row: Row) -> bool:
    """A lesion, a node or an aneurysm. A cyst counts only in the pancreas, or when it is not simple."""
    findings = row.group.findings
    if main_family(findings[-1]) == "cyst" and row.group.organ != "pancreas":
        return any(map(is_complex, row.mentioned[-1].findings))
    return row.is_lesion or any("aneurysm" in finding.concepts for finding in findings)


def _is_growing_now(chart: Chart, row: Row) -> bool:
    """Slow growth counts while it goes on, and old growth does not."""
    last, grown = row.mentioned[-1], growth(chart, row)
    step = grown.since_last
    if step is None or step.later is not last:
        return last.change == "worse"
    is_creeping = step.change_mm > 0 and last.change not in ("stable", "better")
    return step.grew or (is_creeping and (last.change == "worse" or any(s.grew for s in grown.steps)))
