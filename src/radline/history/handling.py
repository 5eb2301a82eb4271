"""Joins what people did about worklist items to the items as they now stand."""

from collections.abc import Sequence

from radline.domain.hashing import digest
from radline.domain.worklists import Agenda, Handling, WorkItem
from radline.history.chart import Chart


def evidence(chart: Chart) -> str:
    """A hash of the reports, by which an action later knows that one has come or changed."""
    exams = (*chart.exams, *chart.timeline.pathology)
    return digest(*((exam.report_id, chart.texts.get(exam.report_id)) for exam in exams), length=12)


def with_actions(agenda: Agenda, chart: Chart, handlings: Sequence[Handling]) -> Agenda:
    now = evidence(chart) if handlings else ""

    def joined(item: WorkItem) -> WorkItem:
        last = next((h for h in reversed(handlings) if _concerns(h, item)), None)
        if last is None or last.action is None:
            return item
        is_stale = agenda.last_date > last.signed.at.date() if _is_death(last) else last.evidence != now
        reopened = "a report has come or changed since" if is_stale else None
        return item.model_copy(update={"action": last.action, "reopened": reopened})

    return agenda.model_copy(update={"items": tuple(map(joined, agenda.items))})


def _concerns(handling: Handling, item: WorkItem) -> bool:
    """Items match by the words that they cite, which outlast a change of method. A death concerns all."""
    then, now = handling.item.citation, item.citation
    if _is_death(handling):
        return True
    if (handling.item.test, handling.item.report_id) != (item.test, item.report_id):
        return False
    if then is None or now is None:
        return then == now
    return then.start < now.end and now.start < then.end


def _is_death(handling: Handling) -> bool:
    """Whether it records a death, or reopens an item that a death had closed."""
    action = handling.action or handling.item.action
    return action is not None and action.kind == "deceased"
