"""Finds each organ's precedent: by similarity first, then by how well its labels fit the scan."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from radline.domain.images import Precedent
from radline.imaging.cpr_rag.texts import headed
from radline.imaging.labels.ct_rate import ORGANS
from radline.imaging.precedents import Precedents

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Query:
    embeddings: Floats
    """An embedding for each organ."""
    probabilities: Mapping[str, float]
    patient: Sequence[str]
    """The patient's pseudonyms, so that their own cases are never retrieved."""


@dataclass(frozen=True)
class Search:
    """The paper's settings, and its ablations."""

    pool: int = 100
    weight: float = 0.3
    uses_prior: bool = True
    truth: Collection[str] | None = None
    """For the oracle, which picks by the scan's real labels."""


def prior(labels: Floats, smoothing: float) -> Floats:
    """Equation 4: row j is how often each finding comes with finding j. `labels` is cases by findings."""
    together = labels.T @ labels
    matrix = (together + smoothing) / (together.diagonal()[:, None] + smoothing * len(together))
    return matrix.astype(np.float32)


def expected(probabilities: Floats, matrix: Floats) -> Floats:
    """Equation 5: how likely each finding is, given the predicted ones and their co-occurrence."""
    return probabilities @ matrix


def rescored(cosines: Floats, labels: Floats, expectation: Floats, weight: float) -> Floats:
    """Equation 6: similarity, plus a bonus for having the expected findings."""
    return (cosines + weight * (labels @ expectation)).astype(np.float32)


def refined(precedents: Sequence[Precedent]) -> list[Precedent]:
    """Equation 7: the text of an organ that was normal in its precedent is dropped."""
    return [p if p.labels else p.model_copy(update={"text": ""}) for p in precedents]


def context_of(precedents: Sequence[Precedent], is_headed: bool = False) -> dict[str, str]:
    return {p.organ: headed(p.labels if is_headed else (), p.text) for p in precedents if p.organ and p.text}


class Retriever:
    def __init__(self, precedents: Precedents, smoothing: float) -> None:
        """The prior comes from the index, and so from training cases alone, less any that are forgotten."""
        self.precedents = precedents
        self._labels = [
            np.array([[name in e.labels for name in names] for e in precedents.entries], np.float32).reshape(
                -1, len(names)
            )
            for names in ORGANS.values()
        ]
        self._priors = [prior(labels, smoothing) for labels in self._labels]

    def retrieve(self, query: Query, search: Search) -> list[Precedent]:
        found = []
        for view, (organ, names) in enumerate(ORGANS.items()):
            positions, cosines = self.precedents.nearest(
                view, query.embeddings[view], search.pool, query.patient
            )
            if len(positions):
                best = self._scores(
                    view, names, self._labels[view][positions], cosines, query, search
                ).argmax()
                shown = self.precedents.shown(positions[best], view, cosines[best])
                own = tuple(name for name in names if name in shown.labels)
                found.append(shown.model_copy(update={"organ": organ, "labels": own}))
        return found

    def _scores(
        self, view: int, names: Sequence[str], labels: Floats, cosines: Floats, query: Query, search: Search
    ) -> Floats:
        if search.truth is not None:
            agreement: Floats = (labels == [name in search.truth for name in names]).sum(axis=1)
            return agreement  # the pool is in order of similarity, which settles ties
        chances = np.array([query.probabilities[name] for name in names], np.float32)
        return rescored(
            cosines,
            labels,
            expected(chances, self._priors[view]) if search.uses_prior else chances,
            search.weight,
        )
