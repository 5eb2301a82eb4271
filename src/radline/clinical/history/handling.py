"""Joins what people did about worklist items to the items as they now stand."""

import datetime
from collections.abc import Sequence

from radline.clinical.history.chart import Chart
from radline.clinical.history.followups import first_overdue_day
from radline.domain.corrections import Action
from radline.domain.hashing import digest
from radline.domain.worklists import Agenda, Handling, WorkItem

_WAIT_FOR_AN_APPOINTMENT = datetime.timedelta(days=60)


def evidence(chart: Chart) -> str:
    exams = (*chart.exams, *chart.timeline.pathology)
    return digest(*((exam.report_id, chart.texts.get(exam.report_id)) for exam in exams), length=12)


def lapses(action: Action) -> datetime.date:
    """The day on which the item comes back by itself, so that a missed appointment is not lost."""
    if action.kind == "scheduled":
        return first_overdue_day(action.date or action.signed.at.date() + _WAIT_FOR_AN_APPOINTMENT)
    return action.date if action.kind == "snoozed" and action.date else datetime.date.max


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
    """By the words that it cites, so that it outlasts a change of method. A death concerns every item."""
    then, now = handling.item.citation, item.citation
    if _is_death(handling):
        return True
    if (handling.item.kind, handling.item.report_id) != (item.kind, item.report_id):
        return False
    if then is None or now is None:
        return then == now
    is_same_test = item.kind == "nodule" or handling.item.reason == item.reason
    return is_same_test and then.start < now.end and now.start < then.end


def _is_death(handling: Handling) -> bool:
    """Or the taking back of one."""
    action = handling.action or handling.item.action
    return action is not None and action.kind == "deceased"
