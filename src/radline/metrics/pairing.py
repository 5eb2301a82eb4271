"""One-to-one pairing of two lists."""

from collections.abc import Sequence

from scipy.optimize import linear_sum_assignment


def best_pairs(weights: Sequence[Sequence[float]]) -> list[tuple[int, int]]:
    """The pairs with the greatest total weight, leaving out those of none."""
    if not weights or not weights[0]:
        return []
    rows, columns = linear_sum_assignment(weights, maximize=True)
    return [(i, j) for i, j in zip(map(int, rows), map(int, columns), strict=True) if weights[i][j] > 0]
