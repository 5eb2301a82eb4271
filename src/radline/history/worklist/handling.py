"""Joins what people did, and what was listed before, to the worklist's items as they now stand."""

import re
from collections.abc import Iterable, Iterator, Sequence

from radline.domain.dates import day
from radline.domain.worklists import Acts, Agenda, Contact, Handling, LogLine, WorkItem
from radline.history.advice.tracking import follow_ups
from radline.history.chart import Chart
from radline.history.worklist.evidence import why_reopened
from radline.history.worklist.matching import follow_up_of, is_spent, place_of, successor_of


def with_actions(agenda: Agenda, chart: Chart, acts: Acts) -> Agenda:
    """Also with what a caller needs: who the patient is, and the log of what was done."""
    items = _dated(chart, list(_acted_on(chart, agenda.items, acts.handlings)), acts)
    log = sorted(_log(acts, chart.timeline.organs), key=lambda line: line.signed.at)
    changes: dict[str, object] = {"items": tuple(items), "log": tuple(log)}
    details = chart.timeline.details
    imported = details.phone_in_the_input if details else ""
    changes["phone"], changes["is_wrong_number"] = _phone(imported, acts.contacts)
    if agenda.items and details:
        ordered = ((item.report_id, details.exams.get(item.report_id, {})) for item in agenda.items)
        changes |= details.model_dump(include={"name", "birth_date", "other_names", "other_ids"})
        changes["clinicians"] = {key: own["clinician"] for key, own in ordered if "clinician" in own}
    return agenda.model_copy(update=changes)


def _phone(imported: str, contacts: Iterable[Contact]) -> tuple[str, bool]:
    """The number to call, and whether a call found it wrong."""
    phone, is_wrong = imported, dict[str, bool]()
    for one in (one for one in contacts if not one.undone):
        if one.phone and one.outcome in ("wrong number", "reached"):
            is_wrong[_digits(one.phone)] = one.outcome == "wrong number"
        if one.new_phone:
            is_wrong[_digits(one.new_phone)] = False
            if _digits(imported) in ("", _digits(one.imported_phone)) or is_wrong.get(_digits(imported)):
                phone = one.new_phone
    return phone, is_wrong.get(_digits(phone), False)


def _digits(phone: str) -> str:
    return re.sub(r"\D", "", phone)


def _acted_on(chart: Chart, items: Sequence[WorkItem], handlings: Sequence[Handling]) -> Iterator[WorkItem]:
    """A death lies over the items' own actions, so taking it back uncovers them."""
    standing = {number: one for number, one in enumerate(handlings, 1) if not one.undone}
    death = max((number for number, one in standing.items() if one.is_death), default=0)
    places = {
        n: place_of(chart, one.item, items, one.is_of_0_1) for n, one in standing.items() if not one.is_death
    }
    latest = {place: number for number, place in places.items()}
    inherited = _inherited(chart, items, {n: standing[n] for n, place in places.items() if place is None})

    def after(number: int, item: WorkItem) -> WorkItem:
        handling = standing[number]
        reopened = why_reopened(chart, handling, item, items)
        if not reopened and _leaves_an_alternative(chart, handling, item, standing.values()):
            reopened = "it is now one item with an alternative that was left open"
        if number in inherited.values():
            reopened = (
                f"the advice of {day(chart.exam(item.report_id).date)} has taken the earlier one's place"
            )
        return item.model_copy(
            update={"action": handling.action, "action_number": number, "reopened": reopened}
        )

    for place, item in enumerate(items):
        own = latest.get(place) or inherited.get(place, 0)
        layers = [
            number for number in (death if death > own else 0, own) if number and standing[number].action
        ]
        yield min((after(n, item) for n in layers), key=lambda state: bool(state.reopened), default=item)


def _inherited(chart: Chart, items: Sequence[WorkItem], orphans: dict[int, Handling]) -> dict[int, int]:
    """By an item's place, the action on the advice that it replaced. It is shown, but closes nothing."""
    latest = {successor_of(chart, one.item, items): number for number, one in orphans.items()}
    return {
        place: number
        for place, number in latest.items()
        if place is not None
        and (action := orphans[number].action)
        and not is_spent(chart, orphans[number].item, action)
    }


def _leaves_an_alternative(
    chart: Chart, handling: Handling, item: WorkItem, standing: Iterable[Handling]
) -> bool:
    """Release 0.1 listed "PET/CT or biopsy" as two items, and to decline one is not to decline both."""
    if not (handling.is_of_0_1 and handling.action and handling.action.kind == "declined" and item.test):
        return False
    own = follow_up_of(item, follow_ups(chart))
    offered = (
        {one.advice.test for one in (own, *own.others)} if own and not own.guideline and own.others else set()
    )
    return not offered <= {one.item.test for one in standing if one.item.report_id == item.report_id}


def _dated(chart: Chart, items: Sequence[WorkItem], acts: Acts) -> Iterator[WorkItem]:
    """An item keeps the day on which it arrived, until an import changes its status or reopens it."""
    before = {place_of(chart, then, items, is_of_0_1=not then.arrived): then for then in acts.listed}
    for place, item in enumerate(items):
        then = before.get(place)
        is_news = then is None or then.status != item.status or bool(item.reopened and not then.reopened)
        arrived = (acts.imported_on if is_news else None) or (then and then.arrived)
        yield item.model_copy(update={"arrived": arrived})


def _log(acts: Acts, organs: Sequence[str] | None) -> Iterator[LogLine]:
    for number, handling in enumerate(acts.handlings, 1):
        action = handling.action
        if organs is None or handling.item.organ in (*organs, None) or handling.is_death:
            yield LogLine(
                kind="action",
                number=number,
                what=action.kind if action else "reopened",
                about="" if handling.is_death else handling.item.reason,
                date=action and action.date,
                note=action.note if action else "",
                signed=handling.signed,
                undone=handling.undone,
            )
    for number, contact in enumerate(acts.contacts, 1):
        yield LogLine(kind="contact", number=number, what=contact.outcome, **dict(contact))
