"""Answers on size."""

from radline.agents.chat.rules.asking import Asking, not_understood, reply, unknown
from radline.domain.answers import Answer, Statement
from radline.history.grid import Cell, Row
from radline.history.growth import solid_mm
from radline.history.narrative import growth_statements, seen
from radline.history.questions.subjects import rows_meant


def until_treated(asking: Asking, row: Row, cells: list[Cell]) -> list[Cell]:
    """The mentions before it shrank or went, when the question asks about the time before treatment."""
    if not asking.question.says("before-treatment"):
        return cells
    is_surgery = asking.question.says("surgery")
    endings = ("resolved",) if is_surgery else ("better", "resolved")
    ends = (c.exam.date for c in row.mentioned if c.change in endings)
    end = next(ends, None)
    return [cell for cell in cells if end is None or cell.exam.date < end] or cells


def size(asking: Asking) -> Answer:
    question, told = asking.question, []
    is_solid = question.says("solid-part")
    for row in asking.rows:
        cells = [
            cell
            for cell in asking.cells(row)
            if (solid_mm(cell) if is_solid else cell.size_mm) and cell.change != "resolved"
        ]
        around = [] if question.moment or question.says("before-treatment") else asking.exams_around()
        cells = [cell for cell in cells if cell.exam in around] or until_treated(asking, row, cells)
        if not cells:
            continue
        peak = max(cells, key=lambda cell: (solid_mm(cell) if is_solid else cell.size_mm) or 0)
        nadir = min(cells, key=lambda cell: cell.size_mm or 0)
        chosen = {"peak": [peak], "nadir": [nadir], "first": cells[:1], "last": cells[-1:]}.get(
            question.moment or "", [cells[0], peak, cells[-1]]
        )
        if question.moment is None and question.says("before-treatment"):
            chosen = cells[-1:]
        chosen = [cell for cell in cells if any(cell is one for one in chosen)]
        sizes = [
            f"solid component {solid_mm(c):g} mm on {c.exam.date}"
            if is_solid
            else f"{_axes(c)} on {c.exam.date}"
            for c in chosen
        ]
        last = row.mentioned[-1]
        since = f"; {seen(last)}" if question.moment in ("last", None) and last.change == "resolved" else ""
        told.append(asking.about(row, ", ".join(sizes) + since, *chosen))
    if told:
        return reply(told[:2])
    if asking.rows and not question.unknown_words:
        return unknown("no size is given for it there")
    return not_understood()


def _axes(cell: Cell) -> str:
    measured = cell.measured.measurement if cell.measured else None
    if measured is None or len(measured.axes_mm) < 2 or measured.is_bound:
        return cell.size
    return " x ".join(f"{axis:g}" for axis in measured.axes_mm) + " mm"


def largest(asking: Asking) -> Answer:
    moment = asking.question.moment
    rows = (
        rows_meant(asking.chart, asking.question, strictly=True) if asking.question.concepts else asking.rows
    )
    sized = [
        (row, cell)
        for row in rows
        for cell in asking.cells(row)
        if cell.size_mm and cell.change != "resolved"
    ]
    if not sized:
        return unknown("no such finding is measured")
    if not asking.question.says("ever"):
        day = (min if moment == "first" else max)(cell.exam.date for _, cell in sized)
        sized = [(row, cell) for row, cell in sized if cell.exam.date == day]
    row, cell = max(sized, key=lambda pair: pair[1].size_mm or 0)
    return reply([asking.about(row, f"the largest, {_axes(cell)} on {cell.exam.date}", cell)])


def doubling(asking: Asking) -> Answer:
    """A rate that the radiologist stated comes before one that the sizes give."""
    told = [s for row in asking.rows[:1] for s in growth_statements(asking.chart, row)]
    if not (rates := [s for s in told if "doubling" in s.text] or told):
        return unknown("no two like sizes are given")
    return reply([Statement(text=f"For the {asking.rows[0].group.name}:"), *rates])
