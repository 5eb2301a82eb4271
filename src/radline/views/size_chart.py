"""Where a finding's sizes fall on its chart."""

import datetime
import math
from typing import NamedTuple

from radline.domain.dates import day
from radline.history.chart import Chart
from radline.history.grid import Row

_WIDTH, _HEIGHT, _LEFT, _TOP, _BOTTOM, _INSET = 280, 104, 40, 16, 16, 6


class Point(NamedTuple):
    x: float
    y: float
    kind: str
    """Each kind of exam has its own line, since an X-ray magnifies."""
    title: str


class Plot(NamedTuple):
    points: list[Point]
    levels: list[tuple[float, str]]
    first: datetime.date
    last: datetime.date
    width: int = _WIDTH
    height: int = _HEIGHT
    left: int = _LEFT


def size_chart(chart: Chart, row: Row) -> Plot:
    """The scale starts at zero, so that a millimetre of rounding does not look like growth."""
    first, last = row.measured[0].exam.date, row.measured[-1].exam.date
    top = 10 * math.ceil(max(cell.size_mm or 1 for cell in row.measured) / 10)

    def height(size: float) -> float:
        return round(_HEIGHT - _BOTTOM - (_HEIGHT - _BOTTOM - _TOP) * size / top, 1)

    points = []
    for cell in row.plotted:
        along = (cell.exam.date - first).days / max(1, (last - first).days)
        kind = chart.modality(cell.exam).removeprefix("PET/")
        x = round(_LEFT + _INSET + (_WIDTH - _LEFT - 2 * _INSET) * along, 1)
        points.append(
            Point(
                x,
                height(cell.size_mm or 0),
                kind,
                f"{cell.size or cell.word} on {day(cell.exam.date)}, {kind}",
            )
        )
    return Plot(points, [(height(size), f"{size:g} mm") for size in (0, top / 2, top)], first, last)
