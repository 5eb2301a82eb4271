"""Answers on what was stated of a lesion besides its size: its SUV, its score and its pathology."""

import re
from collections.abc import Callable

from radline.agents.chat.rules.asking import Asking, reply, said, unknown
from radline.domain.answers import Answer, Statement
from radline.domain.timelines import Pathology, Specimen
from radline.history.grid import Cell, Row, capital
from radline.nlp.linking.geometry import are_opposite


def result(asking: Asking) -> Answer | None:
    """None when the question asks for none of these, or the timeline holds none."""
    question = asking.question
    if question.topics and question.topics[0].value == "uptake":
        return _stated(
            asking, lambda cell: f"SUV {cell.suv:g}" if cell.suv else "", lambda cell: cell.suv or 0
        )
    if names := _scores_asked(asking):
        return _stated(asking, lambda cell: _scores(cell, names))
    is_tissue = question.topics.has("topic", "tissue") or question.topics.has("setting", "test")
    if is_tissue and question.says("tissue") and not question.says("no-diagnosis"):
        return None if question.topics.has("topic", "genes", "microbes") else _pathology(asking)
    return None


def _scores_asked(asking: Asking) -> set[str]:
    """In "the size of the LI-RADS 5 lesion" the score only says which lesion."""
    if asking.question.intent not in (None, "trend", "rads"):
        return set()
    names = {score.name for row in asking.chart.rows for f in row.group.findings for score in f.scores}
    if asking.question.intent == "rads" and not asking.question.place.sites:
        return set()  # the exam's own category is meant
    text = asking.question.text
    return {name for name in names if re.search(rf"\b{re.sub(r'[^a-z0-9]', '.?', name.lower())}\b", text)}


def _scores(cell: Cell, names: set[str]) -> str:
    stated = (f"{s.name} {s.value}" for f in cell.findings for s in f.scores if s.name in names)
    return " and ".join(dict.fromkeys(stated))


def _stated(
    asking: Asking, words: Callable[[Cell], str], height: Callable[[Cell], float] = lambda cell: 0
) -> Answer | None:
    question, is_named = asking.question, asking.question.has_subject
    rows = asking.rows if is_named else asking.chart.rows
    stated = [(row, cells) for row in rows if (cells := [c for c in asking.cells(row) if words(c)])]
    if not stated:
        return unknown("none is given for it") if is_named and asking.organ not in ("lung", None) else None
    stated.sort(key=lambda pair: (pair[1][-1].exam.date, max(map(height, pair[1]))), reverse=True)
    is_highest = question.says("highest")
    if is_highest:
        stated = [max(stated, key=lambda pair: max(map(height, pair[1])))]

    def told(row: Row, cells: list[Cell]) -> Statement:
        ends = {"first": cells[:1], "last": cells[-1:]}.get(question.moment or "", cells[:1] + cells[1:][-1:])
        chosen = [max(cells, key=height)] if is_highest else ends
        return asking.about(row, ", ".join(f"{words(c)} on {c.exam.date}" for c in chosen), *chosen)

    return reply(told(row, cells) for row, cells in stated)


def _pathology(asking: Asking) -> Answer | None:
    question = asking.question
    reports = [
        r for r in asking.chart.timeline.pathology if not question.period or question.period.holds(r.date)
    ]
    found = [(report, one) for report in reversed(reports) for one in report.specimens if one.diagnosis]
    if not found:
        return None
    tied = [
        pair
        for pair in found
        if question.has_subject and pair[1].group_id in {r.group.id for r in asking.rows}
    ]
    found = tied or [pair for pair in found if _may_be_meant(asking, pair[1])]
    if not found:
        return unknown("no pathology report is of that site")
    found = found[::-1] if question.moment == "first" else found
    return reply(_diagnosis(asking, report, specimen) for report, specimen in found)


def _may_be_meant(asking: Asking, specimen: Specimen) -> bool:
    question = asking.question
    is_its_organ = question.organ is None or specimen.organ == question.organ
    return is_its_organ and not are_opposite(question.place.side, specimen.place.side)


def _diagnosis(asking: Asking, report: Pathology, specimen: Specimen) -> Statement:
    row = next((row.group.name for row in asking.chart.rows if row.group.id == specimen.group_id), None)
    what = ", ".join(filter(None, (row or specimen.organ, specimen.procedure))) or "pathology"
    return said(f'{capital(what)}, {report.date}: "{specimen.diagnosis}".', *specimen.citations)
