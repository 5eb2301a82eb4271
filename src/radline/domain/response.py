"""A cancer's response by RECIST 1.1. It is a guideline's arithmetic, and no radiologist's word."""

import datetime
from typing import Literal

from radline.domain.answers import Citation
from radline.domain.reports import Frozen

Category = Literal["CR", "PR", "SD", "PD", "NE"]
Basis = Literal[
    "measured", "unchanged", "still normal", "too small", "gone", "merged", "removed", "not assessed"
]


class TargetSize(Frozen):
    """What one target adds to the sum at one time point."""

    mm: float | None = None
    """The longest diameter, or a node's short axis. None when it cannot be counted."""
    basis: Basis = "not assessed"
    citation: Citation | None = None


class NewLesion(Frozen):
    group_id: str | None
    """None when the report only says that there are new lesions."""
    is_equivocal: bool
    citation: Citation


class Stated(Frozen):
    """The response that the radiologist gives."""

    words: str
    """Such as "partial response"."""
    category: Category | None
    """None for what RECIST has no category for, such as a mixed or a metabolic response."""
    citation: Citation


class TimePoint(Frozen):
    """An exam, or the exams of a few days, under the last of them."""

    report_id: str
    date: datetime.date
    sizes: tuple[TargetSize, ...]
    """In the order of the targets."""
    sum_mm: float | None
    """None unless every target can be counted."""
    nadir_mm: float | None = None
    """The smallest earlier sum, the baseline's included."""
    from_baseline_percent: float | None = None
    from_nadir_percent: float | None = None
    new_lesions: tuple[NewLesion, ...] = ()
    non_target_progression: Citation | None = None
    """The words that make it unequivocal."""
    is_treated: bool = False
    """A report has spoken of a treatment by now."""
    category: Category | None = None
    """None at the baseline."""
    reason: str = ""
    unknown: tuple[str, ...] = ()
    """What was assumed or left unsaid, and could change the category."""
    stated: Stated | None = None

    @property
    def disagrees(self) -> bool:
        """A category that could not be worked out disagrees with nothing."""
        stated = self.stated and self.stated.category
        return bool(stated) and self.category not in (None, "NE", stated)


class Target(Frozen):
    group_id: str
    is_node: bool = False
    is_chosen: bool = False
    """A person chose it as a target."""


class Response(Frozen):
    """One baseline, and the time points that are compared with it."""

    cancer: Citation
    """The first words to state it."""
    targets: tuple[Target, ...]
    points: tuple[TimePoint, ...]
    """The baseline first."""
    baseline_reason: str = ""

    def until(self, day: datetime.date) -> "Response | None":
        """None before its first time point after the baseline."""
        points = tuple(point for point in self.points if point.date <= day)
        return self.model_copy(update={"points": points}) if points[1:] else None


class Choices(Frozen):
    """What people chose, which outranks what is proposed."""

    targets: tuple[str, ...] = ()
    """Row ids."""
    non_targets: tuple[str, ...] = ()
    baselines: tuple[str, ...] = ()
    """Report ids."""
