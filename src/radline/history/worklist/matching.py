"""Finds an item that was stored earlier among a patient's items as they now stand."""

import datetime
from collections.abc import Sequence
from os.path import commonprefix

from radline.domain.corrections import Action
from radline.domain.findings import Finding, Recommendation
from radline.domain.worklists import WorkItem
from radline.history.advice.followups import FollowUp
from radline.history.advice.tracking import follow_ups
from radline.history.chart import Chart
from radline.history.grid import Row
from radline.nlp.text.quotes import QuoteFinder

_BROUGHT_FORWARD = datetime.timedelta(days=14)
"""An exam this long before an appointment may be the one that was booked."""


def place_of(chart: Chart, then: WorkItem, items: Sequence[WorkItem], is_of_0_1: bool) -> int | None:
    """Release 0.1 stored neither an item's organ nor its row."""
    then = _relocated(chart, then)
    fitting = [now for now in items if _may_be(chart, then, now, is_of_0_1)]
    fitting = fitting or _heirs(chart, then, items, is_of_0_1)

    def likeness(now: WorkItem) -> list[int]:
        same = [getattr(then, name) == getattr(now, name) for name in ("organ", "basis", "finding_id", "due")]
        return [*same, len(commonprefix([then.reason, now.reason]))]  # noqa: RUF071

    return items.index(max(fitting, key=likeness)) if fitting else None


def successor_of(chart: Chart, then: WorkItem, items: Sequence[WorkItem]) -> int | None:
    """The place of later advice for the same test and organ, once this advice is done or replaced."""
    later = [now for now in items if then.test and (now.test, now.organ) == (then.test, then.organ)]
    own = follow_up_of(_relocated(chart, then), follow_ups(chart)) if later else None
    if not (own and own.outcome):
        return None
    rows = {row.group.id for row in own.rows}
    later = [now for now in later if chart.exam(now.report_id).date >= own.exam.date]
    first = min(later, key=lambda now: (now.finding_id not in rows, now.step), default=None)
    return items.index(first) if first else None


def is_spent(chart: Chart, then: WorkItem, action: Action) -> bool:
    """Whether the test has been done since. One that was done long before a booking is not the booked one."""
    since = action.signed.at.date()
    if action.kind == "done elsewhere":
        since = then.citation.date if then.citation else datetime.date.min
    elif action.kind == "scheduled" and action.date:
        since = max(action.date, datetime.date.min + _BROUGHT_FORWARD) - _BROUGHT_FORWARD
    return any(
        one.closed_on and one.closed_on >= since and one.outcome != "superseded"
        for one in follow_ups(chart)
        if (one.advice.test, one.advice.known_organ) == (then.test, then.organ)
    )


def is_of_a_lesion(item: WorkItem) -> bool:
    """As against a report's advice, or words that were not read."""
    return item.kind in ("nodule", "lesion")


def rows_of(chart: Chart, item: WorkItem) -> list[Row]:
    """A row's id changes when an older report arrives, and then the item's words find it."""
    named = [row for row in chart.rows if row.group.id == item.finding_id]
    rows = [
        row
        for row in chart.rows
        if row.group.organ == item.organ and any(f.report_id == item.report_id for f in row.group.findings)
    ]
    if named and named[0] in rows:
        return named
    quoted = [row for row in rows if any(is_quoted(finding, item) for finding in row.group.findings)]
    if is_of_a_lesion(item):
        return [row for row in quoted if row.group.name == item.lesion] or quoted or named
    return named or quoted or [row for row in rows if row.is_lesion] or rows


def follow_up_of(item: WorkItem, tracked: Sequence[FollowUp]) -> FollowUp | None:
    own = [
        one
        for one in tracked
        if (one.advice.test, one.step) == (item.test, item.step) and is_quoted(one.advice, item)
    ]
    return max(own, key=lambda one: (one.advice.known_organ == item.organ, one.due == item.due), default=None)


def is_quoted(said: Finding | Recommendation, item: WorkItem) -> bool:
    cited, span = item.citation, said.evidence[0]
    if cited is None or said.report_id != cited.report_id:
        return False
    return span.start < cited.end and cited.start < span.end


def _relocated(chart: Chart, item: WorkItem) -> WorkItem:
    """Its words move when a report is sent again with a header, and a report may change its id."""
    cited = item.citation
    if cited is None or chart.texts.get(cited.report_id, "")[cited.start : cited.end] == cited.quote:
        return item
    for advice in (one for report in chart.timeline.pathology for one in report.advice):
        if (
            again := chart.cite_item(advice)
        ).date == cited.date and again.quote.split() == cited.quote.split():
            return item.model_copy(update={"report_id": again.report_id, "citation": again})
    own = [exam for exam in chart.exams if exam.report_id == cited.report_id]
    for exam in own or [exam for exam in chart.exams if exam.date == cited.date]:
        if places := QuoteFinder(chart.texts[exam.report_id]).find(cited.quote):
            span = min(places, key=lambda place: abs(place.start - cited.start))
            moved = {"report_id": exam.report_id, "citation": chart.cite(exam, span.start, span.end)}
            return item.model_copy(update=moved)
    return item


def _may_be(chart: Chart, then: WorkItem, now: WorkItem, is_of_0_1: bool) -> bool:
    """A lesion's item goes with its row, and advice with its words, which outlast a change of method."""
    if is_of_a_lesion(then) and is_of_a_lesion(now):
        rows = rows_of(chart, then)
        return not set(rows).isdisjoint(rows_of(chart, now)) if rows else _has_its_words(then, now)
    if not (then.test and now.test):
        return then.kind == now.kind and (then.kind == "unplaced" or then.report_id == now.report_id)
    # One sentence may advise a test for each of two organs, or at two intervals.
    is_for_the_same = then.due == now.due or bool(then.finding_id and then.finding_id == now.finding_id)
    is_another = not is_of_0_1 and not (then.organ == now.organ and is_for_the_same)
    return (then.test, then.step) == (now.test, now.step) and _has_its_words(then, now) and not is_another


def _heirs(chart: Chart, then: WorkItem, items: Sequence[WorkItem], is_of_0_1: bool) -> list[WorkItem]:
    """Advice may now be an alternative, a repeat, urged by later advice, or replaced by a guideline's plan.

    Advice that was done, replaced or withdrawn has no heir.
    """
    advice = [now for now in items if now.test and now.step == then.step]
    planned = [now for now in advice if now.basis == "guideline" and now.report_id == then.report_id]
    if is_of_a_lesion(then):  # release 0.1 read no plan in a bare category
        had_no_plan = is_of_0_1 and then.status != "growing"
        rows = {row.group.id for row in rows_of(chart, then)} if had_no_plan else set()
        return [now for now in planned if now.finding_id in rows]
    if not (then.test and advice):
        return []
    tracked = follow_ups(chart)
    if own := follow_up_of(then, tracked):
        return [now for now in advice if _urges(follow_up_of(now, tracked), own)]
    if not any(is_quoted(one, then) for one in chart.timeline.advice):
        return []
    # What was done about one test says nothing of another that a person put in its place.
    advice = [now for now in advice if now.test == then.test or not _is_corrected(follow_up_of(now, tracked))]
    quoting = [now for now in advice if (now.organ == then.organ or is_of_0_1) and _has_its_words(then, now)]
    return quoting or [
        now for now in advice if now.organ == then.organ and (now.test == then.test or now in planned)
    ]


def _is_corrected(item: FollowUp | None) -> bool:
    return bool(item and item.advice.corrected_by)


def _urges(later: FollowUp | None, earlier: FollowUp) -> bool:
    return later is not None and (later.urges is earlier or _urges(later.urges, earlier))


def _has_its_words(then: WorkItem, now: WorkItem) -> bool:
    one, other = then.citation, now.citation
    if not (one and other) or one.report_id != other.report_id:
        return False
    return one.start < other.end and other.start < one.end
