"""Answers whether a finding grew, shrank or stayed the same."""

from radline.agents.chat.rules.asking import Asking, not_understood, reply, said, unknown
from radline.agents.chat.rules.sizes import until_treated
from radline.domain.answers import Answer, Statement, Verdict
from radline.history.grid import Cell, Row
from radline.history.growth import compare, growth
from radline.history.narrative import course, seen, turning_point
from radline.history.questions.subjects import rows_meant

_DIRECTIONS = {"grew": ["worse"], "shrank": ["better"]}


def course_of(asking: Asking) -> Answer:
    if not asking.rows:
        return unknown("no such finding is described")
    return reply(course(asking.chart, row) for row in asking.rows)


def trend(asking: Asking) -> Answer:
    question, intent = asking.question, asking.question.intent or ""
    rows = _rows_asked(asking)
    if not rows:
        return unknown("no such finding is described") if question.concepts else not_understood()
    moved, still = [], []
    for row in rows:
        cells = until_treated(asking, row, asking.cells(row) if question.period else row.mentioned)
        turns = (_turn(asking, row, cells, way) for way in _DIRECTIONS.get(intent, ["worse", "better"]))
        if turn := next(filter(None, turns), None) or _new_lesion(asking, row):
            moved.append(_told(asking, row, cells, turn))
        elif _is_compared(asking, row, cells):
            still.append(_told(asking, row, cells, None))
    if not moved and not still:
        only = rows[0].mentioned[-1]
        return unknown(f"it was {seen(only)}, with nothing to compare", *asking.chart.cite_cells(only))
    verdict: Verdict = "yes" if bool(moved) != (intent == "stable") else "no"
    return reply(moved or still, None if question.is_open else verdict)


def _rows_asked(asking: Asking) -> list[Row]:
    question, chart = asking.question, asking.chart
    is_general = question.says("everything")
    is_any = question.says("any-lesion")
    if question.is_elsewhere and (
        is_general or is_any or (not question.concepts and question.says("progress"))
    ):
        return rows_meant(chart, question, strictly=True)
    if is_general:
        return chart.rows
    if _asks_of_progression(asking):
        beyond = (row for row in chart.rows if row.is_lesion and row.group.organ not in ("lung", "device"))
        return list(dict.fromkeys([*asking.rows, *beyond]))
    return rows_meant(chart, question, strictly=bool(question.concepts)) if is_any else asking.rows


def _asks_of_progression(asking: Asking) -> bool:
    question = asking.question
    return question.says("progression") and not (
        question.has_subject or question.organ or question.unknown_words
    )


def _new_lesion(asking: Asking, row: Row) -> Cell | None:
    """Disease that is stable in the lung and new in the liver has progressed."""
    is_malignant = any("metastasis" in finding.concepts for finding in row.group.findings)
    if not (is_malignant and _asks_of_progression(asking)):
        return None
    exams = asking.exams[-1:] if asking.is_now else asking.exams
    return next((cell for cell in row.mentioned if cell.change == "new" and cell.exam in exams), None)


def _is_compared(asking: Asking, row: Row, cells: list[Cell]) -> bool:
    """Whether the mentions can show that it has not changed."""
    is_stated = any(cell.change for cell in cells)
    if row.group.organ == "lung":
        return is_stated or len(cells) > 1
    is_stale = asking.is_now and row.outcome == "not mentioned"
    return not is_stale and (is_stated or len([cell for cell in cells if cell.size_mm]) > 1)


def _turn(asking: Asking, row: Row, cells: list[Cell], direction: str) -> Cell | None:
    """The mention that shows the change: by the radiologist's word, or else by comparable sizes."""
    question = asking.question
    if question.is_about_one_time:
        return next((cell for cell in reversed(cells) if cell.change == direction), None)
    is_now = question.moment == "last" or question.says("changing-now")
    # What the first exam of a period says is a change since some time before it.
    after = cells[1:] if question.period and cells[1:] else cells
    judged = [c for c in after if c.change and not (c.change == "resolved" and direction == "worse")]
    words = (direction, "resolved") if direction == "better" and row.outcome != "resected" else (direction,)
    if not is_now and (around := asking.exams_around()) and question.says("on-a-treatment"):
        judged = [c for c in judged if c.exam in around] or judged  # "on steroids"
    sized = [
        c
        for c in cells
        if c in row.measured and c.change != "resolved" and asking.chart.modality(c.exam) != "X-ray"
    ]
    stated = [c for c in (judged[-1:] if is_now else judged) if c.change in words and not _is_stray(c, sized)]
    if stated:
        return stated[-1]
    steps = [compare(sized[-2 if question.moment == "last" else 0], sized[-1])] if sized[1:] else []
    steps += [] if question.period else [growth(asking.chart, row).solid]
    return next((s.later for s in steps if s and (s.grew if direction == "worse" else s.shrank)), None)


def _is_stray(cell: Cell, sized: list[Cell]) -> bool:
    """A trend said of several lesions, where this one's own sizes, before and after, never moved."""
    is_spanned = len(sized) > 1 and sized[0].exam.date < cell.exam.date <= sized[-1].exam.date
    is_shared = all(
        f.plural or (f.link and f.link.doubtful) for f in cell.findings if f.change == cell.change
    )
    return is_spanned and is_shared and len({c.size_mm for c in sized}) == 1


def _told(asking: Asking, row: Row, cells: list[Cell], turn: Cell | None) -> Statement:
    sized = [cell for cell in cells if cell.size_mm and cell.change != "resolved"]
    last_word = [cell for cell in cells if cell.change and cell.change != "resolved"][-1:]
    told = asking.as_seen(
        row,
        *(sized[:1] or cells[:1]),
        *turning_point(sized),
        *sized[-1:],
        *([turn] if turn else last_word),
        cells[-1],
    )
    if growth(asking.chart, row).disagrees:
        return said(f"{told.text} The sizes and the stated trend disagree.", *told.citations)
    return told
