"""Answers whether a finding resolved, was removed or came back."""

from itertools import pairwise

from radline.agents.chat.rules.asking import Asking, not_understood, reply, said, unknown
from radline.agents.chat.rules.organs import denial_of
from radline.domain.answers import Answer, Statement
from radline.history.chart import wording
from radline.history.grid import Cell, Row
from radline.history.narrative import course, seen
from radline.history.questions.mentions import mentions
from radline.nlp.phrases import phrase_organ
from radline.nlp.text.tags import tag
from radline.nlp.words.kinship import family


def resolved(asking: Asking) -> Answer:
    if not asking.rows:
        return unknown("no such finding is described")
    endings = [_ending(asking, row) for row in asking.rows]
    gone = [statement for statement in endings if statement]
    left = [row for row, statement in zip(asking.rows, endings, strict=True) if not statement]
    still = [row for row in left if row.outcome == "present" or not gone]
    if not still or (gone and asking.question.says("one-of-them")):
        return reply(gone, "yes")
    origin, latest = asking.question.origin, asking.chart.exams[-1]
    if origin and all(exam is latest for exam in asking.chart.exams if exam.date >= origin.start):
        return unknown(f"no report is later than {latest.date}", asking.chart.cite(latest))
    if all(
        row.outcome != "present" and (len(row.mentioned) == 1 or row.group.organ != "lung") for row in still
    ):
        last = still[0].mentioned[-1]
        return unknown(f"it was {seen(last)} and is not mentioned again", *asking.chart.cite_cells(last))
    return reply([*(course(asking.chart, row) for row in still), *gone], "no")


def _ending(asking: Asking, row: Row) -> Statement | None:
    question, chart = asking.question, asking.chart
    start = question.origin or question.period
    cells = [c for c in row.mentioned if not start or c.exam.date >= start.start] or row.mentioned
    is_now = question.moment == "last" or question.says("present-or-perfect")
    if ending := next((c for c in (cells[-1:] if is_now else cells) if c.change == "resolved"), None):
        again = "" if cells[-1].change == "resolved" else f", but again {seen(cells[-1])}"
        return asking.about(row, seen(ending) + again, ending, cells[-1])
    if row.outcome == "resected":
        return _removal(asking, row)
    left = {family(concept) for finding in cells[-1].findings for concept in finding.concepts[:1]}
    if left == {"scar"} and question.concepts and family(question.concepts[0]) == "airspace":
        return asking.about(row, f"only scarring is described on {cells[-1].exam.date}", cells[-1])
    later = [exam for exam in chart.exams if exam.date > cells[-1].exam.date]
    is_lung = row.group.organ == "lung"
    denials = mentions(chart, later, cells[-1].findings[0].concepts).denied if is_lung else []
    if denials := denials or denial_of(asking, row):
        text = f"{seen(cells[-1])}; the report of {denials[0].date} states that there is none"
        told = asking.about(row, text, cells[-1])
        return said(told.text, *told.citations, denials[0])
    return None


def resected(asking: Asking) -> Answer:
    if removed := [row for row in asking.rows if row.outcome == "resected"]:
        return reply((_removal(asking, row) for row in removed), "yes")
    if standing := [row for row in asking.rows if row.outcome == "present"]:
        return reply((asking.as_seen(row, row.mentioned[-1]) for row in standing), "no")
    return not_understood()


def _removal(asking: Asking, row: Row) -> Statement:
    """Its own last mention, and the operation where only that says that it is gone."""
    last, operation = asking.as_seen(row, row.mentioned[-1]), row.group.outcome and row.group.outcome.resected
    if not operation or row.mentioned[-1].change == "resolved":
        return last
    return said(f"{last.text} {operation.text}", *last.citations, *operation.citations)


def recurred(asking: Asking) -> Answer:
    chart, question = asking.chart, asking.question
    if question.concepts and (rows := asking.rows) and not question.says("recurrence"):
        since = min(exam.date for exam in asking.exams_around() or asking.exams)
        pairs = [(row, pair) for row in rows for pair in returns(row) if pair[1].exam.date >= since]
        if found := [asking.as_seen(row, *pair) for row, pair in pairs]:
            return reply(found, "yes")
        if all(row.outcome in ("resolved", "resected") for row in rows):
            latest = chart.exams[-1]
            quiet = said(f"No report up to {latest.date} describes it again.", chart.cite(latest))
            return reply([*(asking.as_seen(row, row.mentioned[-1]) for row in rows), quiet], "no")
    exams = asking.exams[-1:] if question.moment == "last" and asking.organ != "lung" else asking.exams
    spoken = [c for exam in exams for c in chart.statements(exam) if wording("recurrence").search(c.quote)]
    if question.is_elsewhere:
        spoken = [c for c in spoken if phrase_organ(tag(c.quote)) in (None, question.organ)]
    if not spoken:
        return not_understood()
    last = spoken[-1]
    if any(
        c.start < last.end and last.start < c.end
        for c in chart.find(wording("recurrence"), [chart.exam(last.report_id)])
    ):
        return reply([said(f"The report of {last.date} raises or describes recurrence.", last)], "yes")
    return reply([said(f"The report of {last.date} finds no recurrence.", last)], "no")


def returns(row: Row) -> list[tuple[Cell, Cell]]:
    return [
        (before, after)
        for before, after in pairwise(row.mentioned)
        if after.state == "recurrent"
        or (before.change == "resolved" and after.change != "resolved")
        or (before.change == "better" and after.change in ("worse", "new"))
    ]
