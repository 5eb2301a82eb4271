"""Growth, from like measurements on like exams."""

import math
from dataclasses import dataclass
from itertools import takewhile

from radline.domain.findings import Finding
from radline.history.cells import Cell
from radline.history.changes import SizeChange
from radline.history.chart import Chart, wording
from radline.history.grid import Row
from radline.nlp.linking.groups import is_focal, main_family
from radline.nlp.words.profiles import profiles

_ORDERS = {
    "mean": ("mean diameter", "long axis"),
    "long": ("long axis", "mean diameter"),
    "short": ("short axis", "long axis"),
}
"""The measures to compare, the best first, by the axis of the organ's profile."""
_VOLUME_PERCENT, _SMALLEST_VOLUME_MM3 = 25, 80
"""BTS 2015 takes a quarter more as growth, and follows no smaller nodule."""


def ball_diameter(volume_mm3: float) -> float:
    return math.cbrt(6 * volume_mm3 / math.pi)


@dataclass(frozen=True)
class Step:
    """One measure at two exams."""

    earlier: Cell
    later: Cell
    measure: str
    from_mm: float
    to_mm: float
    volumes_mm3: tuple[float, float] | None = None
    """When the measure is the volume. The lengths are then those of balls of these volumes."""

    @property
    def amounts(self) -> tuple[str, str]:
        (before, after), unit = (
            self.volumes_mm3 or (self.from_mm, self.to_mm),
            "mm³" if self.volumes_mm3 else "mm",
        )
        return f"{before:g} {unit}", f"{after:g} {unit}"

    @property
    def days(self) -> int:
        return (self.later.exam.date - self.earlier.exam.date).days

    @property
    def change_mm(self) -> float:
        return round(self.to_mm - self.from_mm, 2)  # in floating point, 4.4 - 2.9 exceeds 1.5

    @property
    def is_real(self) -> bool:
        if self.volumes_mm3:
            before, after = self.volumes_mm3
            is_large = max(before, after) >= _SMALLEST_VOLUME_MM3
            return is_large and 100 * abs(after - before) >= _VOLUME_PERCENT * before
        return profiles()[self.later.organ].is_real_change(self.from_mm, self.to_mm, self.days)

    @property
    def grew(self) -> bool:
        return self.is_real and self.change_mm > 0

    @property
    def shrank(self) -> bool:
        return self.is_real and self.change_mm < 0

    @property
    def doubling_days(self) -> float | None:
        """Only a solid lesion has one: fluid does not grow by doubling, nor a vessel as a ball."""
        findings = (*self.earlier.findings, *self.later.findings)
        is_lesion = any(map(is_focal, findings)) and (
            self.later.organ == "lung" or all(map(_is_solid, findings))
        )
        change = SizeChange(self.from_mm, self.to_mm, self.days)
        return change.doubling_days if is_lesion and self.grew and self.from_mm else None


@dataclass(frozen=True)
class Growth:
    since_last: Step | None
    since_first: Step | None
    solid: Step | None
    """The solid component, since it was first measured or was absent."""
    volume: Step | None
    """Between the last two volumes."""

    @property
    def steps(self) -> list[Step]:
        return [step for step in (self.since_last, self.since_first, self.solid, self.volume) if step]

    @property
    def disagrees(self) -> bool:
        """The radiologist's latest trend is at odds with the sizes."""
        if not (step := self.since_last):
            return False
        stated = None if step.later.close_earlier_size else step.later.change
        return (stated in ("stable", "better") and step.grew) or (
            stated in ("stable", "worse") and step.shrank
        )


def growth(chart: Chart, row: Row) -> Growth:
    """On one modality: CT for the lung, and otherwise the last to have measured it twice."""
    by_kind: dict[str, list[Cell]] = {}
    ends = [cell.exam.date for cell in row.mentioned if cell.change == "resolved"]
    back = max((day for day in ends if any(c.exam.date > day for c in row.measured)), default=None)
    for cell in row.measured:
        if cell.change != "resolved" and (
            back is None or cell.exam.date > back
        ):  # what came back starts anew
            by_kind.setdefault(chart.modality(cell.exam).removeprefix("PET/"), []).append(cell)
    cells = max(by_kind.values(), key=lambda own: (len(own) > 1, own[-1].exam.date), default=[])
    if row.group.organ == "lung":
        cells = by_kind.get("CT", cells)
    steps = [step for cell in cells[:-1] if (step := compare(cell, cells[-1]))]
    solids = [cell for cell in row.mentioned if solid_mm(cell)]
    before = takewhile(lambda cell: cell is not solids[-1], row.mentioned) if solids else ()
    solid = next((step for cell in before if (step := compare_solid(cell, solids[-1]))), None)
    volumes = [cell for cell in row.mentioned if volume_mm3(cell)]
    volume = compare_volume(*volumes[-2:]) if volumes[1:] else None
    return Growth(steps[-1] if steps else None, steps[0] if steps else None, solid, volume)


def solid_mm(cell: Cell) -> float | None:
    return next(
        (f.measurement.solid_mm for f in cell.findings if f.measurement and f.measurement.solid_mm), None
    )


def volume_mm3(cell: Cell) -> float | None:
    """Of a lung lesion. Elsewhere a volume is mostly an organ's or a fluid's."""
    sizes = (f.measurement for f in cell.findings if f.measurement and cell.organ == "lung" and is_focal(f))
    return next((size.volume_mm3 for size in sizes if size.volume_mm3), None)


def compare_solid(earlier: Cell, later: Cell) -> Step | None:
    """A nodule of ground glass alone has a solid component of nothing."""
    before, after = solid_mm(earlier), solid_mm(later)
    densities = {finding.density for finding in earlier.findings} - {None}
    if after and (before or densities == {"ground-glass"}):
        return Step(earlier, later, "solid component", before or 0, after)
    return None


def compare_volume(earlier: Cell, later: Cell) -> Step | None:
    before, after = volume_mm3(earlier), volume_mm3(later)
    if before and after:
        return Step(earlier, later, "volume", ball_diameter(before), ball_diameter(after), (before, after))
    return None


def compare(earlier: Cell, later: Cell) -> Step | None:
    """By the best measure that both give."""
    if later.remeasured_mm and (stated := _compare(earlier, later, stated_measures(later, False))):
        # It was remeasured beside the next exam, which says nothing of the one before.
        return stated
    return _compare(earlier, later, measures(later))


def _compare(earlier: Cell, later: Cell, after: dict[str, float]) -> Step | None:
    before = measures(earlier)
    shared = [Step(earlier, later, name, before[name], after[name]) for name in before if name in after]
    is_lopsided = before and after and ("mean diameter" in before) != ("mean diameter" in after)
    if is_lopsided and profiles()[later.organ].axis == "mean":
        # A report that gives one number may mean either measure, so only a change in both readings counts.
        shared.append(
            Step(earlier, later, "diameter", next(iter(before.values())), next(iter(after.values())))
        )
        return min(shared, key=lambda step: step.is_real)
    return shared[0] if shared else None


def measures(cell: Cell) -> dict[str, float]:
    """The best to compare comes first."""
    if cell.remeasured_mm:
        return {"short axis" if cell.short_axis_mm == cell.size_mm else "long axis": cell.remeasured_mm}
    return stated_measures(cell, with_bounds=False)


def stated_measures(cell: Cell, with_bounds: bool) -> dict[str, float]:
    """As its own report gave them. A third axis is out of the plane in which the mean is taken."""
    sizes = [f.measurement for f in cell.findings if f.measurement]
    sizes = [size for size in sizes if not size.is_bound] or (sizes if with_bounds else [])
    means = [m.mean_mm for m in sizes if m.mean_mm]
    means += [round(sum(m.axes_mm[:2]) / 2, 2) for m in sizes if len(m.axes_mm) > 1]
    longest = [max(m.axes_mm) for m in sizes if m.axes_mm]
    shortest = [f.short_axis_mm for f in cell.findings if f.short_axis_mm]
    axis = profiles()[cell.organ].axis
    if axis == "short":
        longest = [size for size in longest if size not in shortest]
    found = {"mean diameter": means, "long axis": longest, "short axis": shortest}
    return {name: found[name][0] for name in _ORDERS[axis] if found[name]}


def _is_solid(finding: Finding) -> bool:
    return finding.organ != "vessel" and main_family(finding) in ("nodule", "node") and not is_cystic(finding)


def is_cystic(finding: Finding) -> bool:
    return wording("cystic").search(f"{finding.type} {finding.naming}") is not None
