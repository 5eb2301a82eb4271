"""The order in which a page or the terminal shows a timeline's rows and exams."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from radline.domain.timelines import Exam, Timeline
from radline.history.cells import Cell
from radline.history.grid import Row
from radline.history.narrative import organ_names
from radline.history.overview import Overview
from radline.nlp.layout.exams import modality
from radline.nlp.words.profiles import profiles

_FITS_A_SCREEN = 10
"""Rows. So few are never folded."""
_LONGEST_SILENCE = 20
"""Exams. The newest so many always have their own cells."""
_WIDEST_CELL = 1000
"""HTML's limit on `colspan`."""


class Section(NamedTuple):
    title: str
    rows: list[Row]
    kind: str = "organ"
    """Or "news" or "minor", which mix organs."""


def sections(overview: Overview) -> list[Section]:
    """What is new or worse, then each organ, then what is folded away. Each row is in one of them."""
    rows = overview.chart.rows
    organs = sorted({row.group.organ for row in rows}, key=list(profiles()).index)
    news = [row for row in overview.ranked if row in overview.active] if len(organs) > 1 else []
    minor = overview.minor if len(rows) > _FITS_A_SCREEN else set()
    rest = sorted(
        (row for row in rows if row not in news and row not in minor),
        key=lambda row: (row not in overview.news, _is_long_gone(row), not row.is_lesion, bool(row.since)),
    )
    found = [
        Section("New or worse", news, "news"),
        *(Section(profiles()[one].title, [row for row in rest if row.group.organ == one]) for one in organs),
        Section(
            "Minor and unchanged",
            [row for one in organs for row in rows if row in minor and row.group.organ == one],
            "minor",
        ),
    ]
    return [section for section in found if section.rows]


def _is_long_gone(row: Row) -> bool:
    """What has only just gone keeps its place, since that is a change."""
    if row.outcome in ("present", "not mentioned"):
        return False
    return bool(row.since) and row.since[-1] is not row.denial


def sheets(exams: int, per_sheet: int) -> list[slice]:
    """The newest exams first, so that the sheet that matters most is the full one."""
    return [slice(max(0, end - per_sheet), end) for end in range(exams, 0, -per_sheet)]


def spoken_of(rows: list[Row], span: slice) -> list[Row]:
    columns = range(span.start, span.stop)
    return [row for row in rows if not row.spoken.keys().isdisjoint(columns)]


def stretches(row: Row, start: int, stop: int, failed: Sequence[int]) -> Iterator[tuple[int, int, Cell]]:
    """Each cell with its column and width. A long silence is one cell, which keeps a page small."""
    cells, at = row.cells, start
    kept = {
        *(one for one in (*row.spoken, *failed) if start <= one < stop),
        *range(max(start, stop - _LONGEST_SILENCE), stop),
    }
    for column in sorted(kept):
        while at < column:
            width = min(column - at, _WIDEST_CELL) if column - at > _LONGEST_SILENCE else 1
            yield at, width, cells[at]
            at += width
        yield column, 1, cells[column]
        at += 1


def times(exams: Sequence[Exam]) -> dict[str, str]:
    """By report id, for the exams that share their day. Those that no time tells apart are numbered."""
    days: dict[date, list[Exam]] = defaultdict(list)
    for exam in exams:
        days[exam.date].append(exam)
    found = {}
    for own in (own for own in days.values() if own[1:]):
        alike = Counter((exam.time, modality(exam.exam)) for exam in own)
        for number, exam in enumerate(own, 1):
            is_twin = alike[exam.time, modality(exam.exam)] > 1
            found[exam.report_id] = " ".join(filter(None, (exam.time, f"({number})" if is_twin else "")))
    return {report_id: words for report_id, words in found.items() if words}


def scope_notice(timeline: Timeline) -> str | None:
    if timeline.organs is None:
        return None
    return f"This timeline covers only: {organ_names(timeline.organs)}. Other organs' findings are not shown."
