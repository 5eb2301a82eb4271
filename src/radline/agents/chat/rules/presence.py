"""Answers whether a lung finding is there, or ever was."""

from radline.agents.chat.rules.asking import Asking, reply, said, unknown
from radline.domain.answers import Answer, Citation
from radline.domain.timelines import Exam
from radline.history.chart import wording
from radline.history.grid import Cell, Row
from radline.history.narrative import seen
from radline.history.questions.mentions import mentions
from radline.history.questions.subjects import is_of_kind, rows_meant
from radline.nlp.syntax.negation import denial_of
from radline.nlp.text.quantities import lengths_mm


def presence(asking: Asking) -> Answer:
    question, chart, is_now, chosen = asking.question, asking.chart, asking.is_now, asking.chosen
    denials = mentions(chart, chosen, question.concepts[:1]).denied
    # "The nodule" is a known row, whatever it has turned into; "a nodule" is anything called one.
    is_known = question.says("known") and not question.says("not-known")
    rows = asking.rows if is_known else rows_meant(chart, question, strictly=True)
    found = []
    for row in rows:
        if cells := [c for c in row.mentioned if c.exam in chosen and _shows(asking, c, is_known)]:
            exact = [c for c in cells if any(question.concepts[0] in f.concepts for f in c.findings)]
            firm = [c for c in exact or cells if not c.is_uncertain] or exact or cells
            found.append(asking.as_seen(row, firm[0], firm[-1]))
    if found:
        return reply(found, "yes")
    if is_now and rows:
        return last_word(asking, rows, is_known, denials, chosen[0])
    return _absent(asking, chosen, denials)


def _shows(asking: Asking, cell: Cell, any_kind: bool) -> bool:
    if asking.question.concepts[:1] == ("cavity",) and any(_has_closed(f.text) for f in cell.findings):
        return False
    if (least := least_mm(asking)) and (cell.size_mm or 0) < least:
        return False
    return cell.change != "resolved" and (
        any_kind or any(is_of_kind(asking.question, f) for f in cell.findings)
    )


def _has_closed(text: str) -> bool:
    return any(not denial_of(text, found.span()) for found in wording("closed").finditer(text))


def least_mm(asking: Asking) -> float | None:
    """As in "any nodule over 2 cm?"."""
    size = asking.question.tags.first("size")
    is_a_floor = asking.question.says("at-least")
    return max(lengths_mm(size.text)) if size and is_a_floor else None


def _absent(asking: Asking, exams: list[Exam], denials: list[Citation]) -> Answer:
    if failed := [exam for exam in exams if exam.status == "failed"]:
        return unknown(f"the report of {failed[-1].date} could not be read")
    around = {exam.report_id for exam in asking.exams_around()}
    denials = [c for c in denials if c.report_id in around] or denials
    cited = tuple({c.date: c for c in (*denials[:2], *denials[-2:])}.values())
    scope = (
        f"The report of {exams[0].date} does not describe"
        if len(exams) == 1
        else f"None of the {len(exams)} reports describes"
    )
    stated = f"; it is stated to be absent on {cited[-1].date}" if cited else ""
    return reply([said(f"{scope} it{stated}.", *(cited or [asking.chart.cite(exams[-1])]))], "no")


def last_word(asking: Asking, rows: list[Row], any_kind: bool, denials: list[Citation], exam: Exam) -> Answer:
    """The exam is silent on rows that were there before, and silence is not absence."""
    before = [(row, cells[-1]) for row in rows if (cells := _up_to(row, exam))]
    standing = [cell for _, cell in before if _shows(asking, cell, any_kind)]
    if exam.status == "failed":
        return unknown(f"the report of {exam.date} could not be read")
    if standing and not denials:
        last = max(standing, key=lambda cell: cell.exam.date)
        why = f"it was {seen(last)}, and the report of {exam.date} does not mention it"
        return unknown(why, *asking.chart.cite_cells(last))
    gone = [asking.as_seen(row, cell) for row, cell in before if cell not in standing]
    cited = denials[-1] if denials else asking.chart.cite(exam)
    return reply(
        [*gone[:2], said(f"The report of {exam.date} does not describe it as present.", cited)], "no"
    )


def _up_to(row: Row, exam: Exam) -> list[Cell]:
    return [cell for cell in row.mentioned if cell.exam.date <= exam.date]
