"""What the radiologist stated about risk. Nothing here is inferred."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from radline.domain.answers import Citation
from radline.domain.timelines import Exam
from radline.history.chart import Chart
from radline.history.grid import Row


class Remark(NamedTuple):
    text: str
    weight: int
    """How far it moves a patient up the worklist."""
    citation: Citation


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_WORRY = r"(?:suspicious|concerning|worrisome|suspicion|concern) (?:for|of)(?: \w+){0,3} "
AVID = _pattern(r"\b(?:avid|hypermetabolic|(?:intense|marked|increased)\w* (?:\w+ )?uptake)\b")
_OF_A_LESION = (
    (
        "suspicious",
        3,
        _pattern(rf"{_WORRY}(?:malignan|\w*carcinoma|cancer|neoplas|metasta)|\bsuspicious\b(?! for| of)"),
    ),
    ("PET-avid", 2, AVID),
    ("spiculated", 2, _pattern(r"\bspiculat")),
)
_DOUBLING = _pattern(r"\b(?:VDT|doubling time)\b[^.\d]{0,40}(\d{1,4}) ?(day|month)")
_LUNG_RADS = _pattern(
    r"lung.?rads\W{0,3}(?:v(?:ersion)? ?(?:2022|1\.[01])\W{0,3})?"
    r"(?:(?:category|score|assessment)\W{0,4}){0,2}(4[ABX]|[0-3])S?\b(?!\.\d)"
)
_RADS_WEIGHTS = {"3": 1, "4A": 2, "4B": 4, "4X": 4}
_METASTATIC = _pattern(
    r"\b(?:known|history of|with) (?:\w+ )?metastatic\b"
    r"|\bstage (?:IV|4)[ABC]?\b(?! (?:CKD|COPD|sarcoid|chronic))"
    r"|(?:history|indication|clinical\w*): metastatic\b"
)


def remarks(chart: Chart, row: Row) -> Iterator[Remark]:
    """From the sentences of the row's last two mentions, so that an old worry does not outlive its answer."""

    def said(pattern: re.Pattern[str]) -> Iterator[Citation]:
        return (found for cell in row.mentioned[:-3:-1] for found in chart.find_in(pattern, cell))

    for text, weight, pattern in _OF_A_LESION:
        if citation := next(said(pattern), None):
            yield Remark(text, weight, citation)
    if (citation := next(said(_DOUBLING), None)) and (stated := _DOUBLING.search(citation.quote)):
        yield Remark(f"doubling in {stated[1]} {stated[2].lower()}s", 0, citation)


def lung_rads(chart: Chart, exams: Sequence[Exam] | None = None) -> Remark | None:
    """The latest category given; a legend of all the categories is none."""
    for exam in reversed(chart.exams if exams is None else exams):
        text = chart.texts[exam.report_id]
        for passage in chart.passages(exam) if _LUNG_RADS.search(text) else ():
            found = _LUNG_RADS.search(text, passage.start, passage.sentence.end)
            if found and passage.section not in ("context", "footer"):
                category = found[1].upper()
                citation = chart.cite(exam, passage.start, passage.sentence.end)
                return Remark(f"Lung-RADS {category}", _RADS_WEIGHTS.get(category, 0), citation)
    return None


def is_metastatic(chart: Chart) -> bool:
    """Known, not feared: a finding whose head is a metastasis, or a history that says so."""
    findings = (f for row in chart.rows if row.outcome == "present" for f in row.mentioned[-1].findings)
    return any(f.concepts[:1] == ("metastasis",) and not f.uncertain for f in findings) or any(
        chart.find(_METASTATIC, chart.exams)
    )
