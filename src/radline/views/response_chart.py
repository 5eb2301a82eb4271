"""Where a response's sums, and the two thresholds that they are judged by, fall on its chart."""

import math
from itertools import pairwise
from typing import NamedTuple

from radline.domain.response import Response, TimePoint
from radline.history.response.rules import nadir, progression_from, response_up_to

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM, _INSET = 440, 170, 46, 66, 14, 18, 14


class Mark(NamedTuple):
    x: float
    y: float
    """On the axis, for a time point that has no sum."""
    point: TimePoint


class Plot(NamedTuple):
    marks: list[Mark]
    levels: list[tuple[float, str]]
    progression: list[tuple[float, float]]
    """The corners of a line that steps down with the nadir."""
    progression_mm: float
    response_y: float
    response_mm: float
    width: int = _WIDTH
    height: int = _HEIGHT
    left: int = _LEFT
    right: int = _WIDTH - _RIGHT


def response_chart(response: Response) -> Plot:
    points = response.points
    limits = [progression_from(nadir(points[:at])) for at in range(1, len(points))]
    top = 20 * math.ceil(max(limits[0], *(point.sum_mm or 0 for point in points)) / 20)
    days = max(1, (points[-1].date - points[0].date).days)

    def height(size: float) -> float:
        return round(_HEIGHT - _BOTTOM - (_HEIGHT - _BOTTOM - _TOP) * size / top, 1)

    def along(point: TimePoint) -> float:
        room = _WIDTH - _LEFT - _RIGHT - 2 * _INSET
        return round(_LEFT + _INSET + room * (point.date - points[0].date).days / days, 1)

    marks = [Mark(along(point), height(point.sum_mm or 0), point) for point in points]
    # A nadir counts from the next time point, so the line steps midway between them.
    steps = [round((one.x + other.x) / 2, 1) for one, other in pairwise(marks[1:])]
    edges = [_LEFT, *steps, _WIDTH - _RIGHT]
    corners = [(x, height(limit)) for at, limit in enumerate(limits) for x in edges[at : at + 2]]
    most = response_up_to(points[0].sum_mm or 0)
    levels = [(height(size), f"{size:g} mm") for size in (0, top / 2, top)]
    return Plot(marks, levels, corners, limits[-1], height(most), most)
