"""How each organ is followed."""

from collections.abc import Collection, Sequence, Set
from dataclasses import dataclass
from functools import cache
from typing import Literal

from radline.nlp.words.lexicon import word_list

CHEST = ("lung", "airway", "pleura")
"""The parts of the lung that findings tell apart."""
A_YEAR_DAYS = 456
"""Yearly exams drift, so fifteen months count as a year."""
_CROSS_SECTIONAL = ("CT", "PET/CT", "MRI")


@dataclass(frozen=True)
class Profile:
    """profiles.toml explains the fields."""

    title: str
    regions: Collection[str] = ()
    modalities: Collection[str] = ()
    edges: Collection[str] = ()
    glimpsed_by: Collection[str] = ()
    ladder: Sequence[str] = ()
    is_scattered: bool = False
    axis: Literal["long", "short", "mean"] = "long"
    growth_mm: float = 5
    growth_percent: float = 20
    yearly_growth_mm: float | None = None

    def is_real_change(self, from_mm: float, to_mm: float, days: int = 0) -> bool:
        change = round(abs(to_mm - from_mm), 2)
        if self.yearly_growth_mm and change > self.yearly_growth_mm and days <= A_YEAR_DAYS:
            return True
        return change >= self.growth_mm and 100 * change >= self.growth_percent * from_mm

    def at_least(self, modality: str) -> set[str]:
        """The modalities that do for advice of this one."""
        enough = set(self.ladder[self.ladder.index(modality) :]) if modality in self.ladder else {modality}
        return enough | {"PET/CT"} if "CT" in enough else enough

    def is_shown(self, regions: Set[str], modalities: Set[str]) -> bool:
        """Whether it shows any of the organ. An exam of unknown modality may."""
        if not regions.isdisjoint(self.regions):
            return not modalities or not modalities.isdisjoint((*self.modalities, *self.glimpsed_by))
        return not (regions.isdisjoint(self.edges) or modalities.isdisjoint(_CROSS_SECTIONAL))


@cache
def profiles() -> dict[str, Profile]:
    return {organ: Profile(**entry) for organ, entry in word_list("profiles").items()}


def whole_organ(organ: str) -> str:
    """The organ of a group, given that of a finding."""
    return "lung" if organ in CHEST else organ
