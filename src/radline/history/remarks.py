"""What the radiologist stated about risk. Nothing here is inferred."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from radline.domain.answers import Citation
from radline.domain.timelines import Exam
from radline.history.chart import Chart, wording
from radline.history.grid import Row


class Remark(NamedTuple):
    text: str
    weight: int
    """How far it moves a patient up the worklist."""
    citation: Citation


_OF_A_LESION = (("suspicious", 3, "suspicious"), ("PET-avid", 2, "avid"), ("spiculated", 2, "spiculated"))
"""A remark, its weight and its list in wording.toml."""
_RADS_WEIGHTS = {"3": 1, "4A": 2, "4B": 4, "4X": 4}
_KNOWN: WeakKeyDictionary[Row, tuple[Remark, ...]] = WeakKeyDictionary()
"""The worklist, the ranking and the summary each ask for every row's."""


def remarks(chart: Chart, row: Row) -> Iterator[Remark]:
    """From the sentences of the row's last two mentions, so that an old worry does not outlive its answer."""
    if row not in _KNOWN:
        _KNOWN[row] = tuple(_remarks(chart, row))
    return iter(_KNOWN[row])


def _remarks(chart: Chart, row: Row) -> Iterator[Remark]:
    def said(name: str) -> Iterator[Citation]:
        return (found for cell in row.mentioned[:-3:-1] for found in chart.find_in(wording(name), cell))

    for text, weight, name in _OF_A_LESION:
        if citation := next(said(name), None):
            yield Remark(text, weight, citation)
    if (citation := next(said("doubling"), None)) and (stated := wording("doubling").search(citation.quote)):
        yield Remark(f"doubling in {stated['number']} {stated['unit'].lower()}s", 0, citation)


def lung_rads(chart: Chart, exams: Sequence[Exam] | None = None) -> Remark | None:
    """The latest category given; a legend of all the categories is none."""
    for exam in reversed(chart.exams if exams is None else exams):
        text = chart.texts[exam.report_id]
        passages = chart.passages(exam) if wording("lung-rads").search(text) else []
        for passage in [p for p in reversed(passages) if p.section == "addendum"] + passages:
            given = [*wording("lung-rads").finditer(text, passage.start, passage.sentence.end)]
            found = given[-1 if passage.section == "addendum" else 0] if given else None  # "from 2 to 4B"
            if found and passage.section not in ("context", "footer"):
                category = found["category"].upper()
                citation = chart.cite(exam, passage.start, passage.sentence.end)
                return Remark(f"Lung-RADS {category}", _RADS_WEIGHTS.get(category, 0), citation)
    return None
