"""The fitted weights of weights.toml, which turn features into probabilities."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import repeat
from math import exp
from typing import NamedTuple

from radline.nlp.words.lexicon import shipped_list


class Choice(NamedTuple):
    """One thing that the linker could do with a mention."""

    setting: tuple[str, ...]
    """The tables of weights that apply, such as ("join", "lung", "focal", "earlier report")."""
    features: list[str]


class Joining(NamedTuple):
    """The tables that open the setting of each choice to continue a row."""

    action: str
    region: str
    shape: str
    when: str


NOTHING = Choice((), [])
"""The other half of a choice between doing a thing and not. It scores 0."""


class Model:
    """A conditional logit: a choice scores the sum of its features' weights in each table of its setting."""

    def __init__(self, tables: Mapping[str, Mapping[str, float]], common_words: Iterable[str]) -> None:
        self.tables = tables
        self.common_words = {word: f"word {word}" for word in common_words}
        """Each with its feature."""
        self._summed: dict[tuple[str, ...], dict[str, float]] = {}

    def score(self, setting: tuple[str, ...], features: Iterable[str]) -> float:
        """In whole hundredths, so that the order in which a set gives its features cannot break a tie."""
        if (weights := self._summed.get(setting)) is None:
            weights = {}
            for table in setting:
                for feature, weight in self.tables.get(table, {}).items():
                    weights[feature] = weights.get(feature, 0) + round(100 * weight)
            self._summed[setting] = weights
        return sum(map(weights.get, features, repeat(0))) / 100


@cache
def shipped_model() -> Model:
    data = shipped_list("weights", __package__)
    return Model(data["weights"], data["common_words"].split())


def softmax(scores: Sequence[float]) -> list[float]:
    top = max(scores)
    odds = [exp(score - top) for score in scores]
    total = sum(odds)
    return [one / total for one in odds]
