"""MUC, B-cubed and CEAF-e, as Pradhan et al. (2014) define them for predicted mentions."""

from collections import defaultdict
from collections.abc import Hashable, Sequence, Set

from scipy.optimize import linear_sum_assignment

Clusters = Sequence[Set[Hashable]]
METRICS = ("muc", "b3", "ceafe")


class Coreference:
    """Sums counts over documents before dividing, as the reference scorer does."""

    def __init__(self) -> None:
        self._sums: dict[tuple[str, str], float] = defaultdict(float)

    def add(self, key: Clusters, response: Clusters) -> None:
        similarity = [[2 * len(a & b) / (len(a) + len(b)) for b in response] for a in key]
        aligned = sum(similarity[i][j] for i, j in best_pairs(similarity))
        for measure, these, those in (("recall", key, response), ("precision", response, key)):
            for cluster in these:
                shared = [size for other in those if (size := len(cluster & other))]
                self._count("muc", measure, sum(shared) - len(shared), len(cluster) - 1)
                self._count("b3", measure, sum(size**2 for size in shared) / len(cluster), len(cluster))
            self._count("ceafe", measure, aligned, len(these))

    def _count(self, metric: str, measure: str, right: float, total: float) -> None:
        self._sums[metric, measure] += right
        self._sums[metric, f"{measure} total"] += total

    def share(self, metric: str, measure: str) -> float:
        total = self._sums[metric, f"{measure} total"]
        return self._sums[metric, measure] / total if total else 0.0

    def f1(self, metric: str) -> float:
        return harmonic_mean(self.share(metric, "recall"), self.share(metric, "precision"))

    def scores(self) -> dict[str, float]:
        f1s = {metric: 100 * self.f1(metric) for metric in METRICS}
        return f1s | {"conll_f1": sum(f1s.values()) / len(f1s)}


def harmonic_mean(one: float, other: float) -> float:
    return 2 * one * other / (one + other) if one + other else 0.0


def best_pairs(weights: Sequence[Sequence[float]]) -> list[tuple[int, int]]:
    """The one-to-one pairing of rows and columns with the greatest total weight, less pairs of weight 0."""
    if not weights or not weights[0]:
        return []
    rows, columns = linear_sum_assignment(weights, maximize=True)
    return [(i, j) for i, j in zip(map(int, rows), map(int, columns), strict=True) if weights[i][j] > 0]
