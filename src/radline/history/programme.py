"""The events of one history that a programme counts."""

import datetime
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial

from radline.domain.corrections import Action
from radline.domain.programme import LOST_AFTER_DAYS, WAITS, Course, Event
from radline.domain.worklists import Handling, WorkItem
from radline.history.advice.followups import FollowUp, lapses
from radline.history.advice.labels import advice_label
from radline.history.chart import Chart
from radline.history.overview import Overview
from radline.nlp.aims import is_for
from radline.nlp.attributes.scores import schemes, stated_scores
from radline.nlp.words.profiles import whole_organ


def events(overview: Overview, handlings: Sequence[Handling]) -> list[Event]:
    chart = overview.chart
    urged = {id(item.urges) for item in overview.follow_ups}
    advised = (
        _of_advice(chart, item, item.action or _done_elsewhere(item, handlings), id(item) in urged)
        for item in overview.follow_ups
    )
    return [*advised, *_categories(chart), *_assessments(chart), *_diagnoses(chart), *_unread(chart)]


def of_organs(events: Iterable[Event], organs: Collection[str] | None) -> list[Event]:
    return [
        one
        for one in events
        if organs is None or (is_for(one.course.advice, organs) if one.course else one.organ in organs)
    ]


def _of_advice(chart: Chart, item: FollowUp, action: Action | None, is_urged: bool) -> Event:
    # Advice that is repeated with urgency hands its clock on, so its lateness is counted there.
    state = "replaced" if is_urged and item.is_firm else _state(item, action)
    course = Course(
        advice=item.advice,
        others=tuple(one.advice for one in item.others),
        step=item.step,
        due=item.due,
        outcome=item.outcome,
        closed_on=item.closed_on,
        closed_by=item.evidence and item.evidence.report_id,
        action=action and action.kind,
        action_date=action and action.date,
    )
    return Event(
        measure="follow_ups",
        value=state,
        kind="guideline" if item.guideline else "assumed" if item.advice.days is None else "report",
        date=item.exam.date,
        report_id=item.exam.report_id,
        organ=item.advice.known_organ,
        words=item.label,
        group_ids=tuple(row.group.id for row in item.rows),
        lesion=item.rows[0].group.name if item.rows else None,
        citation=chart.cite_item(item.advice),
        course=course,
        turns=_turns(item) if state == "pending" else None,
    )


def _done_elsewhere(item: FollowUp, handlings: Sequence[Handling]) -> Action | None:
    """A later exam takes the item off the worklist, and must not make late a test that was already done."""
    own = [one.action for one in handlings if not one.undone and _is_about(one.item, item)]
    return own[-1] if item.outcome and own and own[-1] and own[-1].kind == "done elsewhere" else None


def _is_about(listed: WorkItem, item: FollowUp) -> bool:
    return listed.citation is not None and any(
        (listed.report_id, listed.organ, listed.test, listed.citation.start, listed.step)
        == (one.report_id, one.known_organ, one.test, one.evidence[0].start, item.step)
        for one in (offered.advice for offered in (item, *item.others))
    )


def _state(item: FollowUp, action: Action | None) -> str:
    # To count the optional ones that were done, and not the others, would flatter the share done on time.
    if not item.is_firm:
        return "optional"
    late_from = item.late_from
    is_closed_in_time = item.closed_on is not None and item.closed_on < late_from
    if action and action.kind == "done elsewhere":
        if is_closed_in_time or (action.date or action.signed.at.date()) < late_from:
            return "on_time"
        return "late" if action.date else "undated"
    if item.outcome == "superseded":
        return "replaced" if is_closed_in_time else "replaced_late"
    if item.outcome:
        return "late" if item.outcome == "done late" else "on_time" if is_closed_in_time else "undated"
    return action.kind if action and action.kind in ("declined", "deceased") else "pending"


def _turns(item: FollowUp) -> tuple[datetime.date, datetime.date, datetime.date | None]:
    late_from = item.late_from
    overdue_from = max(late_from, lapses(item.action)) if item.action else late_from
    # A visit to a clinic leaves no report, so silence does not show that it was missed.
    if any(one.advice.kind != "imaging" for one in (item, *item.others)):
        return late_from, overdue_from, None
    return late_from, overdue_from, max(overdue_from, item.due + datetime.timedelta(LOST_AFTER_DAYS + 1))


def _categories(chart: Chart) -> Iterator[Event]:
    """Of a report that gives each nodule its own, the highest, which is the exam's."""
    lung_rads = [scheme for scheme in schemes() if scheme.name == "Lung-RADS"]
    for exam in chart.exams:
        findings = [finding for _, cell in chart.cells_in[exam.report_id] for finding in cell.findings]
        found = stated_scores(chart.texts[exam.report_id], findings, lung_rads)
        if stated := {value: span for _, value, span in found}:
            value = max(stated)
            yield Event(
                measure="lung_rads",
                value=value,
                date=exam.date,
                report_id=exam.report_id,
                citation=chart.cite(exam, stated[value].start, stated[value].end),
            )


def _assessments(chart: Chart) -> Iterator[Event]:
    names = {group.id: group.name for group in chart.timeline.groups}
    labels: dict[tuple[str, str | None], list[str]] = defaultdict(list)
    for advice in (*chart.timeline.followups, *chart.timeline.referrals):
        labels[advice.report_id, advice.organ].append(advice_label(advice))
    for one in chart.timeline.assessments:
        if one.agreement:
            advised = ", ".join(dict.fromkeys(labels[one.report_id, one.organ]))
            yield Event(
                measure="agreement",
                value="optional" if one.optional and one.agreement in ("missing", "later") else one.agreement,
                kind=one.guideline,
                date=chart.exam(one.report_id).date,
                report_id=one.report_id,
                organ=one.organ,
                words=one.gives + (f". The report advises {advised}" if advised else ""),
                group_ids=(one.group_id,) if one.group_id else (),
                lesion=names.get(one.group_id or ""),
                citation=next(iter(one.citations), None),
            )


def _diagnoses(chart: Chart) -> Iterator[Event]:
    for group in chart.timeline.groups:
        known = group.outcome
        if known and known.diagnosis and (days := known.days_to_diagnosis) is not None:
            cited = known.diagnosis.citations[-1]
            yield Event(
                measure="diagnoses",
                value=next(name for name, longest in WAITS.items() if days <= longest),
                kind=known.result or "other",
                date=cited.date,
                report_id=cited.report_id,
                organ=group.organ,
                words=known.diagnosis.text,
                group_ids=(group.id,),
                lesion=group.name,
                citation=cited,
                days=days,
            )


def _unread(chart: Chart) -> Iterator[Event]:
    unread = partial(Event, measure="unread")
    for exam in chart.exams:
        if exam.status == "failed":
            yield unread(value="report", date=exam.date, report_id=exam.report_id, organ=None)
    for item in chart.timeline.unplaced:
        if item.may_be == "advice":
            cited, organ = chart.cite_item(item), item.organ and whole_organ(item.organ)
            yield unread(
                value="advice", date=cited.date, report_id=cited.report_id, organ=organ, citation=cited
            )
