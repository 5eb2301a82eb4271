"""Joins what people did about worklist items to the items as they now stand."""

from collections.abc import Sequence
from functools import cache, partial

from radline.domain.hashing import digest
from radline.domain.worklists import Agenda, Handling, WorkItem
from radline.history.chart import Chart
from radline.nlp.layout.exams import concerns


def evidence(chart: Chart, organ: str | None) -> str:
    """A hash of the reports on an organ, or of all, by which an action knows that one has come or changed."""
    exams = [(exam, chart.texts[exam.report_id]) for exam in chart.exams]
    imaging = ((e.report_id, text) for e, text in exams if not organ or concerns(e.exam, text, [organ]))
    tissue = (p for p in chart.timeline.pathology if not organ or not p.organs or organ in p.organs)
    return digest(*imaging, *((exam.report_id, None) for exam in tissue), length=12)


def with_actions(agenda: Agenda, chart: Chart, handlings: Sequence[Handling]) -> Agenda:
    now = cache(partial(evidence, chart))

    def joined(item: WorkItem) -> WorkItem:
        last = next((h for h in reversed(handlings) if _is_for(h, item, agenda)), None)
        if last is None or last.action is None:
            return item
        if is_death(last):
            is_stale = agenda.last_date > last.signed.at.date()
        else:  # the first release hashed every report that it kept
            is_stale = last.evidence not in (now(item.organ), now(None))
        reopened = "a report has come or changed since" if is_stale else None
        return item.model_copy(update={"action": last.action, "reopened": reopened})

    return agenda.model_copy(update={"items": tuple(map(joined, agenda.items))})


def _is_for(handling: Handling, item: WorkItem, agenda: Agenda) -> bool:
    """One sentence may advise a CT for each of two organs, and then the organ tells the items apart."""
    if not _concerns(handling, item):
        return False
    if is_death(handling) or handling.item.organ == item.organ:
        return True
    return not any(
        other.organ == handling.item.organ and _concerns(handling, other) for other in agenda.items
    )


def _concerns(handling: Handling, item: WorkItem) -> bool:
    """Items match by the words that they cite, which outlast a change of method. A death concerns all."""
    then, now = handling.item.citation, item.citation
    if is_death(handling):
        return True
    if (handling.item.test, handling.item.report_id) != (item.test, item.report_id):
        return False
    if (handling.item.kind == "unplaced") != (item.kind == "unplaced"):
        return False
    if then is None or now is None:
        return then == now
    return then.start < now.end and now.start < then.end


def is_death(handling: Handling) -> bool:
    """Whether it records a death, or reopens an item that a death had closed."""
    action = handling.action or handling.item.action
    return action is not None and action.kind == "deceased"
