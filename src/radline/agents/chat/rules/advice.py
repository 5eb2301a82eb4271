"""Answers on recommendations: what was advised, whether it was done, and what is outstanding."""

from dataclasses import replace

from radline.agents.chat.rules.asking import Asking, UnsureError, reply, said, unknown, unread
from radline.agents.chat.rules.quoting import shown
from radline.domain.answers import Answer, Statement
from radline.domain.dates import day
from radline.history.advice.followups import FollowUp
from radline.history.narrative import advice_statement
from radline.history.questions.query import Time
from radline.history.questions.spelling import uses
from radline.history.questions.times import span_of
from radline.nlp.aims import modality_of_test

_SAME_MONTHS = 0.3


def advice_told(asking: Asking, items: list[FollowUp]) -> list[Statement]:
    return [advice_statement(asking.chart, item, asking.tools.today) for item in items]


def advice_meant(asking: Asking) -> list[FollowUp]:
    """The advice of that test, organ, interval and date."""
    query, subject, items = asking.query, asking.subject, asking.tools.follow_ups
    for time in query.times:
        items = _of_the_time(asking, items, time)
    if query.treatment == "biopsy":
        return [item for item in items if item.advice.kind == "biopsy"]
    if "follow-up" in query.signs and query.form == "yes/no":
        items = [item for item in items if item.advice.kind == "imaging"] or items
    if organ := asking.organ:
        sites = [site.text for site in subject.sites]
        items = [
            i
            for i in items
            if i.advice.known_organ in (organ, None) or any(uses(i.advice.text, s) for s in sites)
        ]
    if query.months:
        items = [item for item in items if abs((item.advice.months or 0) - query.months) < _SAME_MONTHS]
    if subject.words and not subject.row_ids and not asking.exact:
        items = [item for item in items if all(uses(item.advice.text, word) for word in subject.words)]
        if not items:
            raise unread(subject.words)
    if subject.head or subject.row_ids:
        rows = asking.exact or asking.rows
        seen_in = {cell.exam.report_id for row in rows for cell in row.mentioned}
        items = [i for i in items if i.exam.report_id in seen_in or not {*i.rows}.isdisjoint(rows)]
    return items


def _of_the_time(asking: Asking, items: list[FollowUp], time: Time) -> list[FollowUp]:
    """An exam that is named with a date, or as the first or the last, advised it. Any other is the test."""
    if time.period and time.relation in ("at", "from", "after"):
        return [item for item in items if time.period.holds(item.exam.date)]
    if time.period or time.events:
        raise unread([time.relation])
    if time.moment in ("first", "last"):
        exams = span_of(asking.chart, (replace(time, relation="at"),)).exams
        return [item for item in items if item.exam in (exams[:1] if time.moment == "first" else exams[-1:])]
    if time.exam not in (None, "any") and time.relation == "at":
        own = [
            i for i in items if time.exam in map(modality_of_test, (i.advice.test, *i.advice.alternatives))
        ]
        items = own or [item for item in items if item.advice.test == "imaging"]
    return [
        i
        for i in items
        if uses(asking.chart.texts.get(i.exam.report_id, i.advice.text), " ".join(time.words))
    ] or items


def advised(asking: Asking) -> Answer:
    query, items = asking.query, advice_meant(asking)
    if not items:
        raise UnsureError("I found no such advice")
    if query.form == "date" and uses(query.text, "next"):
        items = [item for item in items if not item.outcome] or items
    return reply(advice_told(asking, items[::-1]), "yes" if query.form == "yes/no" else None)


def done(asking: Asking) -> Answer:
    query = asking.query
    if not (items := advice_meant(asking)):
        raise UnsureError("I found no such advice")
    items = items[:1] if query.moment == "first" else items[-1:] if query.moment == "last" else items
    if query.form != "yes/no":
        return reply(advice_told(asking, items))
    items = [item for item in items if item.exam.date < asking.chart.exams[-1].date] or items
    items = [item for item in items if item.is_firm] or items
    verdicts = {_is_done(asking, item) for item in items}
    if len(verdicts) > 1 or None in verdicts:
        raise UnsureError("The advice that fits does not settle it", *advice_told(asking, items))
    latest = asking.chart.exams[-1]
    if verdicts == {False} and all(item.exam.date == latest.date and not item.outcome for item in items):
        why = said(f"The reports don't say: none is later than {day(latest.date)}.")
        return reply([why, *advice_told(asking, items)], "unknown")
    quiet = (
        [said(f"The last report is of {day(latest.date)}.", asking.chart.cite(latest))]
        if verdicts == {False}
        else []
    )
    return reply([*advice_told(asking, items), *quiet], "yes" if verdicts == {True} else "no")


def result(asking: Asking) -> Answer:
    """ "What did it show?", of the test that was last advised."""
    chart, items = asking.chart, advice_meant(asking)[-1:]
    for item in items:
        if item.outcome in ("done", "done late") and item.evidence and item.advice.kind == "imaging":
            return shown(asking, chart.exam(item.evidence.report_id))
        if item.exam.date == chart.days[-1]:
            return unknown(f"no report is later than {day(chart.days[-1])}")
    raise UnsureError("I found no report of it", *advice_told(asking, items))


def _is_done(asking: Asking, item: FollowUp) -> bool | None:
    """None where other advice replaced it, or a later exam may have been it."""
    tests = {time.exam for time in asking.query.times if not time.period} - {None, "any"}
    if (
        item.evidence
        and item.advice.test == "imaging"
        and tests - {asking.chart.modality(asking.chart.exam(item.evidence.report_id))}
    ):
        return None  # any exam closes such advice, but the question names one
    if item.state(asking.tools.today) in ("done", "done elsewhere"):
        return True
    if item.outcome == "done late":
        return not ("timely" in asking.query.signs or asking.query.months)
    later = [asking.chart.modality(exam) for exam in asking.chart.exams if exam.date > item.exam.date]
    may_be_it = any(
        kind == "other" or modality_of_test(item.advice.test) in (kind, None, "other") for kind in later
    )
    if item.outcome == "superseded" and item.advice.kind == "imaging" and (end := item.closed_on):
        is_missed = end >= item.late_from and not any(item.exam.date < d < end for d in asking.chart.days)
        return False if is_missed else None
    return None if item.outcome or (may_be_it and item.advice.kind == "imaging") else False


def outstanding(asking: Asking) -> Answer:
    if asking.query.form == "date":
        return advised(asking)
    query, today, items = asking.query, asking.tools.today, advice_meant(asking)
    late = [item for item in items if not item.outcome and item.state(today) != "done elsewhere"]
    if query.ask == "overdue":
        late = [item for item in late if item.state(today) == "overdue"]
    late.sort(key=lambda item: item.advice.hours is None)
    told = advice_told(asking, late or items[-1:])
    if query.form != "yes/no":
        return reply(told if late else [said("Nothing."), *told])
    return reply(told or [said("No report recommends a follow-up.")], "yes" if late else "no")
