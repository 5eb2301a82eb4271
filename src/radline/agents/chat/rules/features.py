"""Answers on what a known finding is like: a solid part, a cavity, calcium, and the reader's worry."""

from collections.abc import Callable
from itertools import chain

from radline.agents.chat.rules.asking import Asking, not_understood, reply, said
from radline.domain.answers import Answer
from radline.domain.findings import Finding
from radline.history.chart import wording
from radline.history.grid import Cell
from radline.history.remarks import remarks

_FEATURES: dict[str, Callable[[Finding], bool]] = {
    "a solid component": lambda f: (
        f.density == "part-solid" or bool(f.measurement and f.measurement.solid_mm)
    ),
    "cavitation": lambda f: "cavitary" in f.traits or "cavity" in f.concepts,
    "calcification": lambda f: f.density == "calcified",
    "spiculation": lambda f: "spiculated" in f.traits,
}
"""By their names under [feature] in cues.toml."""


def has_feature(cell: Cell, name: str) -> bool:
    """A sentence on several lesions does not say which of them has it."""
    return any(map(_FEATURES[name], [f for f in cell.findings if not f.plural] or cell.findings))


def feature(asking: Asking, name: str) -> Answer:
    question, shown, lacking = asking.question, [], []
    for row in asking.rows:
        cells = asking.cells(row)[-1 if question.moment == "last" else 0 :]
        if having := [cell for cell in cells if has_feature(cell, name)]:
            shown.append(
                asking.about(row, f"{name} is described on {having[0].exam.date}", having[0], having[-1])
            )
        elif cells:
            lacking.append(
                asking.about(row, f"no report describes {name}, up to {cells[-1].exam.date}", cells[-1])
            )
    return reply(shown or lacking, "yes" if shown else "no") if shown or lacking else not_understood()


def avidity(asking: Asking) -> Answer:
    for row in asking.rows[:1]:
        for cell in reversed(asking.cells(row)):
            if avid := next(asking.chart.find_in(wording("avid"), cell), None):
                return reply([said(f"The {row.group.name} is reported as avid on {avid.date}.", avid)], "yes")
            not_avid = chain(
                asking.chart.denied_in(wording("uptake"), cell), asking.chart.find_in(wording("cold"), cell)
            )
            if cold := next(not_avid, None):
                return reply(
                    [said(f"The {row.group.name} is reported as not avid on {cold.date}.", cold)], "no"
                )
    return not_understood()


def nature(asking: Asking) -> Answer:
    """Only what the radiologist wrote of it. Without such a word there is no answer."""
    asks_benign = asking.question.says("benign")
    for row in asking.rows[:1]:
        name = row.group.name
        worry = next((r.citation for r in remarks(asking.chart, row) if r.text == "suspicious"), None)
        calm = [c for cell in row.mentioned for c in asking.chart.find_in(wording("benign"), cell)]
        if calm and not (worry and worry.date >= calm[-1].date):
            told = said(f"The {name} is described in benign terms on {calm[-1].date}.", calm[0], calm[-1])
            return reply([told], "yes" if asks_benign else "no")
        if worry and not asking.question.says("is-it-cancer"):
            told = said(f"The {name} is reported as suspicious on {worry.date}.", worry)
            return reply([told], "no" if asks_benign else "yes")
    return not_understood()
