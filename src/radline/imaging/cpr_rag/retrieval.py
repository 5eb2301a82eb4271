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
    truth: Collection[str] = ()
    """The scan's real labels, which only the oracle sees."""


@dataclass(frozen=True)
class Search:
    """The paper's settings, and its ablations."""

    pool: int = 100
    weight: float = 0.3
    uses_prior: bool = True
    is_oracle: bool = False
    """Whether to pick by the scan's real labels."""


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

    def retrieve(self, queries: Sequence[Query], search: Search) -> list[list[Precedent]]:
        """Each query's precedents. The index is searched once for each organ, with all the queries."""
        found: list[list[Precedent]] = [[] for _ in queries]
        patients = [query.patient for query in queries]
        for view, (organ, names) in enumerate(ORGANS.items()):
            vectors = np.array([query.embeddings[view] for query in queries])
            pools = self.precedents.nearest_each(view, vectors, search.pool, patients)
            for query, (positions, cosines), own in zip(queries, pools, found, strict=True):
                if len(positions):
                    labels = self._labels[view][positions]
                    best = self._scores(view, names, labels, cosines, query, search).argmax()
                    shown = self.precedents.shown(positions[best], view, cosines[best])
                    stated = tuple(name for name in names if name in shown.labels)
                    own.append(shown.model_copy(update={"organ": organ, "labels": stated}))
        return found

    def _scores(
        self, view: int, names: Sequence[str], labels: Floats, cosines: Floats, query: Query, search: Search
    ) -> Floats:
        if search.is_oracle:
            agreement: Floats = (labels == [name in query.truth for name in names]).sum(axis=1)
            return agreement  # the pool is in order of similarity, which settles ties
        chances = np.array([query.probabilities[name] for name in names], np.float32)
        return rescored(
            cosines,
            labels,
            expected(chances, self._priors[view]) if search.uses_prior else chances,
            search.weight,
        )
