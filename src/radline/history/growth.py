"""Growth, from like measurements on like exams."""

from dataclasses import dataclass

from radline.domain.findings import Finding
from radline.history.changes import SizeChange
from radline.history.chart import Chart, wording
from radline.history.grid import Cell, Row
from radline.nlp.linking.groups import is_focal, main_family
from radline.nlp.words.profiles import profiles

_ORDERS = {
    "mean": ("mean diameter", "long axis"),
    "long": ("long axis", "mean diameter"),
    "short": ("short axis", "long axis"),
}
"""The measures to compare, the best first, by the axis of the organ's profile."""


@dataclass(frozen=True)
class Step:
    """One measure at two exams."""

    earlier: Cell
    later: Cell
    measure: str
    from_mm: float
    to_mm: float

    @property
    def days(self) -> int:
        return (self.later.exam.date - self.earlier.exam.date).days

    @property
    def change_mm(self) -> float:
        return round(self.to_mm - self.from_mm, 2)  # in floating point, 4.4 - 2.9 exceeds 1.5

    @property
    def is_real(self) -> bool:
        profile, change = profiles()[self.later.organ], abs(self.change_mm)
        if profile.yearly_growth_mm and change > profile.yearly_growth_mm and self.days <= 366:
            return True
        return change >= profile.growth_mm and 100 * change >= profile.growth_percent * self.from_mm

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
    """The solid component, since it was first measured."""

    @property
    def steps(self) -> list[Step]:
        return [step for step in (self.since_last, self.since_first, self.solid) if step]

    @property
    def disagrees(self) -> bool:
        """The radiologist's latest trend is at odds with the sizes."""
        if not (step := self.since_last):
            return False
        stated = step.later.change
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
    solids = [(cell, size) for cell in row.mentioned if (size := solid_mm(cell))]
    solid = (
        Step(solids[0][0], solids[-1][0], "solid component", solids[0][1], solids[-1][1])
        if solids[1:]
        else None
    )
    return Growth(steps[-1] if steps else None, steps[0] if steps else None, solid)


def solid_mm(cell: Cell) -> float | None:
    return next(
        (f.measurement.solid_mm for f in cell.findings if f.measurement and f.measurement.solid_mm), None
    )


def compare(earlier: Cell, later: Cell) -> Step | None:
    before, after = _measures(earlier), _measures(later)
    shared = (Step(earlier, later, name, before[name], after[name]) for name in before if name in after)
    return next(shared, None)


def _measures(cell: Cell) -> dict[str, float]:
    """The best to compare comes first."""
    if cell.remeasured_mm:
        return {"short axis" if cell.short_axis_mm == cell.size_mm else "long axis": cell.remeasured_mm}
    sizes = [f.measurement for f in cell.findings if f.measurement and not f.measurement.is_bound]
    means = [m.mean_mm for m in sizes if m.mean_mm]
    means += [round((max(m.axes_mm) + min(m.axes_mm)) / 2, 2) for m in sizes if len(m.axes_mm) > 1]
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
    return wording("cystic").search(f"{finding.type} {finding.text}") is not None
