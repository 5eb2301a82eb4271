"""What the radiologist stated about risk. Nothing here is inferred."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from radline.domain.answers import Citation
from radline.domain.timelines import Exam
from radline.history.chart import Chart, wording
from radline.history.grid import Row
from radline.history.sightings import latest


class Remark(NamedTuple):
    text: str
    weight: int
    """How far it moves a patient up the worklist."""
    citation: Citation


_OF_A_LESION = (("PET-avid", 2, "avid"), ("spiculated", 2, "spiculated"))
"""A remark, its weight and its list in descriptions.toml."""
_WEIGHT_OF_WORRY = 3
_RADS_WEIGHTS = {"3": 1, "4A": 2, "4B": 4, "4X": 4}


def remarks(chart: Chart, row: Row) -> Iterator[Remark]:
    """From the row's last two mentions, so that an old worry does not outlive its answer."""
    seen = latest(chart, row)
    recent = [one.words for one in islice(seen.so_far(), 2)]
    if seen.worry:
        yield Remark(seen.worry.text, _WEIGHT_OF_WORRY, seen.worry.citations[0])
    for text, weight, name in _OF_A_LESION:
        if citation := next(filter(None, (words.says(name) for words in recent)), None):
            yield Remark(text, weight, citation)
    for words in recent:
        if (citation := words.says("doubling")) and (stated := next(words.matches("doubling"))):
            yield Remark(f"doubling in {stated['number']} {stated['unit'].lower()}s", 0, citation)
            break


def lung_rads(chart: Chart, exams: Sequence[Exam] | None = None) -> Remark | None:
    """The latest category given; a legend of all the categories is none."""
    for exam in reversed(chart.exams if exams is None else exams):
        text = chart.texts[exam.report_id]
        is_bare = not wording("lung-rads").search(text) and _is_a_lung_screen(chart, exam)
        pattern = wording("bare-category" if is_bare else "lung-rads")
        passages = chart.passages(exam) if pattern.search(text) else []
        for passage in [p for p in reversed(passages) if p.section == "addendum"] + passages:
            given = [*pattern.finditer(text, passage.start, passage.sentence.end)]
            found = given[-1 if passage.section == "addendum" else 0] if given else None  # "from 2 to 4B"
            if found and passage.section not in ("context", "footer"):
                category = re.sub(r"^(4|FOU?R)\s?", "4", found["category"].upper())  # as dictation spells it
                citation = chart.cite(exam, passage.start, passage.sentence.end)
                return Remark(f"Lung-RADS {category}", _RADS_WEIGHTS.get(category, 0), citation)
    return None


def _is_a_lung_screen(chart: Chart, exam: Exam) -> bool:
    return bool(wording("screening").search(exam.exam)) and chart.is_chest_ct(exam)
