"""Answers on a line, a tube or an implant: whether it is in, and where it ends."""

from radline.agents.chat.rules.asking import Asking, not_understood, quoted, reply, said, unknown
from radline.domain.answers import Answer, Verdict
from radline.history.grid import Row
from radline.history.narrative import seen
from radline.history.questions.intents import cue
from radline.history.questions.other_organs import unmatched
from radline.history.questions.subjects import rows_meant


def device(asking: Asking) -> Answer | None:
    """None for a question that is answered as for any finding."""
    question = asking.question
    rows = rows_meant(asking.chart, question, strictly=True) or asking.rows
    rows = sorted(
        (row for row in rows if asking.cells(row)), key=lambda r: asking.cells(r)[-1].exam.date, reverse=True
    )
    rows = [row for row in rows if row.group.organ == "device"]
    if not rows or question.intent in ("when", "count"):
        return None
    if question.says("position"):
        return _position(asking, rows[0])
    if question.says("tip"):
        return _tip(asking, rows)
    if question.is_open or not (question.says("out") or question.says("in")) or question.period:
        return None
    # "The plastic stent" is not just any stent.
    if not (rows := [row for row in rows if all(map(cue("out").search, unmatched(question, row)))]):
        return not_understood()
    return _in_place(asking, rows, asks_if_out=question.says("out"))


def _in_place(asking: Asking, rows: list[Row], asks_if_out: bool) -> Answer:
    """`rows` come with the last mentioned first. One that the reports stop naming may be in or out."""
    present = [row for row in rows if row.outcome == "present"]
    gone = [row for row in rows if row.outcome not in ("present", "not mentioned")]
    last = rows[0].mentioned[-1]
    if present:
        told = [asking.as_seen(row, row.mentioned[-1]) for row in (*present, *gone)]
        # Of several that fit, some are in and some are out, so neither word would be true.
        is_mixed = any(row.mentioned[-1].exam.date >= present[0].mentioned[0].exam.date for row in gone)
        return reply(told, None if is_mixed and asks_if_out else "no" if asks_if_out else "yes")
    if gone and gone[0].mentioned[-1].exam.date >= last.exam.date:
        cells = [gone[0].mentioned[-1], *([gone[0].denial] if gone[0].denial else [])]
        told = [asking.about(gone[0], ", ".join(map(seen, cells)), *cells)]
        return reply(told, "yes" if asks_if_out else "no")
    why = f"the {rows[0].group.name} was {seen(last)}, and no later report mentions it"
    return unknown(why, *asking.chart.cite_cells(last))


def _tip(asking: Asking, rows: list[Row]) -> Answer:
    told = []
    for row in [row for row in rows if row.outcome == "present"] or rows[:1]:
        cells = [cell for cell in asking.cells(row) if cell.tip]
        if cells:
            cell, last = cells[0 if asking.question.moment == "first" else -1], row.mentioned[-1]
            since = f"; {seen(last)}" if last is not cell else ""
            told.append(asking.about(row, f"tip {cell.tip} on {cell.exam.date}{since}", cell, last))
    return reply(told or [quoted(asking.chart.cite_cells(asking.cells(rows[0])[-1])[0])])


def _position(asking: Asking, row: Row) -> Answer:
    """Only a stated malposition gives a verdict. Whether a tip lies well is for the reader to judge."""
    cells = asking.cells(row)[-1 if asking.is_now else 0 :]
    if wrong := [cell for cell in cells if cell.is_malpositioned]:
        told = asking.about(row, f"malpositioned on {wrong[-1].exam.date}", wrong[-1])
        verdict: Verdict = "yes" if asking.question.says("badly-placed") else "no"
        return reply([told, quoted(told.citations[0])], None if asking.question.is_open else verdict)
    return reply([said("No malposition is described."), quoted(asking.chart.cite_cells(cells[-1])[0])])
