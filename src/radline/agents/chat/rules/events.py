"""Answers when, where and how many, and what is new."""

import re

from radline.agents.chat.rules.asking import Asking, not_understood, reply, said, unknown
from radline.agents.chat.rules.features import has_feature
from radline.agents.chat.rules.outcomes import returns
from radline.domain.answers import Answer
from radline.history.grid import Cell, Row
from radline.history.narrative import seen
from radline.history.questions.subjects import is_of_kind, rows_meant
from radline.nlp.text.tags import tag
from radline.nlp.words.kinship import family
from radline.nlp.words.profiles import profiles


def when(asking: Asking) -> Answer:
    question = asking.question
    is_any = question.concepts and question.says("any-one") and not question.says("the")
    rows = rows_meant(asking.chart, question, strictly=True) if is_any else asking.rows
    events = [(row, cell) for row in rows for cell in _events(asking, row)]
    if not events:
        return (
            unknown("no report describes that") if rows and not question.unknown_words else not_understood()
        )
    row, cell = (max if question.says("last") else min)(events, key=lambda pair: pair[1].exam.date)
    return reply([asking.about(row, f'{seen(cell)}, as "{cell.findings[0].type}"', cell)])


def _events(asking: Asking, row: Row) -> list[Cell]:
    question, cells = asking.question, asking.cells(row)
    if change := question.first_of("change"):
        return [cell for cell in cells if cell.change == change]
    if question.says("came-back"):
        return [after for _, after in returns(row)]
    if name := question.first_of("feature"):
        return [cell for cell in cells if has_feature(cell, name)]
    cells = [cell for cell in cells if cell.change != "resolved"]
    if question.says("came-to-show"):
        wanted = question.text[question.text.rindex(" a") :]
        return _worded(cells, re.findall(r"[a-z]{4,}", wanted))
    worded = _worded(cells, list(question.unknown_words)) if question.unknown_words else []
    if worded or not question.concepts or (row.is_lesion and family(question.concepts[0]) == "nodule"):
        return worded or cells
    return [c for c in cells if any(is_of_kind(question, f) for f in c.findings)] or cells


def _worded(cells: list[Cell], words: list[str]) -> list[Cell]:
    return [c for c in cells if any(all(word[:5] in f.text.lower() for word in words) for f in c.findings)]


def side(asking: Asking) -> Answer:
    question, change = asking.question, asking.question.first_of("change")
    if question.says("which-is-larger"):
        return not_understood()
    if not (question.concepts or asking.organ not in ("lung", None)) or not asking.rows:
        return _side_by_words(asking)
    rows = rows_meant(asking.chart, question, strictly=True) if change else asking.rows
    told, latest = [], asking.exams[-1].date
    if question.says("latest-one"):
        rows = rows_meant(asking.chart, question, strictly=True)
        present = (c.exam.date for row in rows for c in asking.cells(row) if c.change != "resolved")
        latest = max(present, default=latest)
    for row in rows:
        cells = [c for c in asking.cells(row) if (c.change == change if change else c.change != "resolved")]
        if change == "resolved" and family(row.group.findings[0].concepts[0]) == "operation":
            cells = row.mentioned  # a nephrectomy says which kidney was removed
        elif question.moment == "last":
            cells = [cell for cell in cells if cell.exam.date == latest]
        elif change == "resolved" and cells:
            cells = row.mentioned
        cells = [
            c for c in cells if any({*question.concepts[:1]} & {*f.concepts} for f in c.findings)
        ] or cells
        if sides := [f.place.side for cell in cells for f in cell.findings if f.place.side]:
            most = max(sides, key=sides.count)
            where = "on both sides" if most == "both" else f"on the {most}"
            told.append(asking.about(row, where, *cells[: 1 if rows[1:] else 2], cells[-1]))
        elif cells and row.group.organ != "lung" and question.says("where"):
            told.append(asking.as_seen(row, cells[-1]))  # its name gives the structure
    return reply(told) if told else _side_by_words(asking)


def _side_by_words(asking: Asking) -> Answer:
    """For a thing with no row, such as a drain. Every sentence that names it must give the same side."""
    words = [*asking.question.unknown_words, *(t.text for t in asking.question.tags.of("organ"))]
    sentences = [c for exam in asking.exams for c in asking.chart.statements(exam)]
    sided = [
        (cited, sides)
        for cited in sentences
        if words and all(word[:5] in cited.quote.lower() for word in words)
        if len(sides := {t.value for t in tag(cited.quote).of("side", "left", "right")}) == 1
    ]
    if not sided or any(sides != sided[0][1] for _, sides in sided):
        return not_understood()
    return reply([said(f"On the {min(sided[0][1])}.", sided[0][0], sided[-1][0])])


def count(asking: Asking) -> Answer:
    if not asking.question.concepts or asking.question.says("how-many-times"):
        return not_understood()
    last = [
        (row, cells[-1])
        for row in rows_meant(asking.chart, asking.question, strictly=True)
        if (cells := asking.cells(row))
    ]
    if asking.question.moment != "ever":
        last = [(row, cell) for row, cell in last if cell.change != "resolved"]
    if not last:
        return reply([said("None is described as present.", asking.chart.cite(asking.exams[-1]))])
    numbers = [_number(row) for row, _ in last]
    least = sum(number or 2 for number in numbers)  # a plural with no count is two or more
    total = f"At least {least}." if None in numbers else f"{least}."
    return reply([said(total), *(asking.as_seen(row, cell) for row, cell in last)])


def _number(row: Row) -> int | None:
    """A row with a mention in the singular is one lesion, whatever was said of it along with others."""
    findings = row.group.findings
    return (
        next((f.count for f in reversed(findings) if f.count), None) if all(f.plural for f in findings) else 1
    )


def new(asking: Asking) -> Answer:
    question = asking.question
    exams = asking.exams if question.period or question.moment == "ever" else asking.exams[-1:]
    if failed := [exam for exam in exams if exam.status == "failed"]:
        return unknown(f"the report of {failed[-1].date} could not be read")
    rows = rows_meant(asking.chart, question, strictly=True) if question.has_subject else asking.chart.rows
    rows = [row for row in rows if question.organ in (None, row.group.organ) or question.is_elsewhere]
    words = ("new", "worse", "better", "resolved") if question.intent == "changed" else ("new",)
    told = [
        asking.about(row, seen(cell) if cell.change else f"first mentioned on {cell.exam.date}", cell)
        for row in rows
        for cell in row.mentioned
        if cell.exam in exams
        and (
            cell.change in words or (cell is row.mentioned[0] and not cell.change and _was_imaged_before(row))
        )
    ]
    what = "changed" if question.intent == "changed" else "new"
    nothing = said(
        f"The report of {exams[-1].date} describes no such finding as {what}.", asking.chart.cite(exams[-1])
    )
    titles = ", ".join(profiles()[organ].title.lower() for organ in asking.chart.timeline.organs or ())
    scope = [said(f"This covers only: {titles}.")] if titles and not question.has_subject else []
    return reply([*(told or [nothing]), *scope], None if question.is_open else "yes" if told else "no")


def _was_imaged_before(row: Row) -> bool:
    """What the first exam of an organ shows is not new for that."""
    return next(cell for cell in row.cells if cell.is_imaged) is not row.mentioned[0]
