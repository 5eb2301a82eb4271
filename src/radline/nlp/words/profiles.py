"""How each organ is followed."""

from dataclasses import dataclass
from functools import cache

from radline.nlp.words.lexicon import word_list

CHEST = ("lung", "airway", "pleura")
"""The parts of the lung that findings tell apart."""


@dataclass(frozen=True)
class Profile:
    """profiles.toml explains the fields."""

    title: str


@cache
def profiles() -> dict[str, Profile]:
    return {organ: Profile(**entry) for organ, entry in word_list("profiles").items()}


def whole_organ(organ: str) -> str:
    """The organ of a group, given that of a finding."""
    return "lung" if organ in CHEST else organ
