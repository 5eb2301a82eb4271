"""Answers on recommendations: what was advised, whether it was done, and whether more is asked for."""

from radline.agents.chat.rules.asking import Asking, reply, said, unknown
from radline.domain.answers import Answer
from radline.history.chart import wording
from radline.history.followups import FollowUp
from radline.history.narrative import advice_statement
from radline.history.questions.intents import cue


def plan(asking: Asking) -> Answer:
    """Whether more is asked for: by the report meant, or else by any advice still pending."""
    question, tools, exam = asking.question, asking.tools, asking.exams[-1]
    if question.says("what-the-report-asks"):
        exam = asking.exams[0] if question.period else exam
        items = [item for item in tools.follow_ups if item.exam is exam]
    else:
        items = [item for item in tools.follow_ups if not item.outcome and item.is_firm]
    items = [item for item in items if asking.organ in (None, item.advice.organ)]
    if items := [item for item in items if not (question.concepts and item.is_screening)]:
        return reply((advice_statement(asking.chart, item, tools.today) for item in items), "yes")
    cited = [c for c in asking.chart.statements(exam) if wording("more-to-do").search(c.quote)]
    text = f"The report of {exam.date} recommends no further test for it."
    return reply([said(text, *(cited[-1:] or [asking.chart.cite(exam)]))], "no")


def advice(asking: Asking) -> Answer:
    question, tools = asking.question, asking.tools
    if question.says("outstanding") and not question.says("past-tense"):
        return _outstanding(asking)
    items = _items_meant(asking)
    if not items and question.says("done") and not question.is_open:
        return unknown("no report recommends that")
    if not items:
        return reply([said("No report recommends that.")], None if question.is_open else "no")
    if question.is_open or not question.says("done"):
        told = (advice_statement(asking.chart, item, tools.today) for item in reversed(items))
        return reply(told, None if question.is_open else "yes")
    item = items[0] if question.period or question.moment == "first" else items[-1]
    is_done = item.state(tools.today) in ("done", "done elsewhere") or (
        item.outcome == "done late" and not question.says("on-time")
    )
    return reply([advice_statement(asking.chart, item, tools.today)], "yes" if is_done else "no")


def _outstanding(asking: Asking) -> Answer:
    question, tools = asking.question, asking.tools
    late = [
        item for item in tools.follow_ups if not item.outcome and item.state(tools.today) != "done elsewhere"
    ]
    if question.says("overdue"):
        late = [item for item in late if item.state(tools.today) == "overdue"]
    told = [advice_statement(asking.chart, item, tools.today) for item in late or tools.follow_ups[-1:]]
    if question.is_open:
        return reply(told if late else [said("Nothing."), *told])
    return reply(told or [said("No report recommends a follow-up.")], "yes" if late else "no")


def _items_meant(asking: Asking) -> list[FollowUp]:
    question, items = asking.question, asking.tools.follow_ups
    if question.period:
        items = [item for item in items if question.period.holds(item.exam.date)]
    if question.organ:
        own = [item for item in items if item.advice.organ == question.organ]
        items = own if own or question.is_elsewhere else items
    test = question.first_of("test") or ""
    is_plain = test in ("CT", "X-ray")
    items = [i for i in items if test in i.advice.test or (i.advice.test == "imaging" and is_plain)]
    if not test and question.says("follow-up"):
        items = [item for item in items if item.advice.kind == "imaging"] or items
    if question.moment == "last" and question.says("a-report") and question.is_open:
        items = [item for item in items if item.exam is asking.chart.exams[-1]] or items
    if months := cue("months").search(question.text):
        items = [item for item in items if item.advice.months == int(months["months"])] or items
    if question.concepts:
        seen_in = {cell.exam for row in asking.rows for cell in row.mentioned}
        items = [item for item in items if item.exam in seen_in] or items
    around = asking.exams_around()
    return [item for item in items if item.exam in around] or items
