"""ROUGE-L, and the RadTimeline paper's alignment by it."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from rapidfuzz.distance import LCSseq


def rouge_l(reference: str, prediction: str) -> float:
    """The F1 of the longest common subsequence of words, in lower case and without stemming."""
    one, other = (re.findall(r"[a-z0-9]+", text.lower()) for text in (reference, prediction))
    return 2 * LCSseq.similarity(one, other) / (len(one) + len(other)) if one and other else 0.0


class Alignment:
    """Each prediction goes to its best gold, and each gold to its best prediction.

    A gold that no prediction chose is missed, and one that several chose is duplicated.
    A prediction that no gold chose is unnecessary.
    """

    def __init__(self) -> None:
        self._scores: list[float] = []
        self._counts = Counter[str]()

    def add(self, golds: Sequence[str], predictions: Sequence[str]) -> None:
        table = [[rouge_l(gold, prediction) for prediction in predictions] for gold in golds]
        columns = list(zip(*table, strict=True))
        chosen = Counter(column.index(max(column)) for column in columns if max(column))
        wanted = {row.index(max(row)) for row in table if any(row)}
        self._scores += [max(column) for column in columns]
        self._counts.update(
            golds=len(golds),
            predictions=len(predictions),
            missed=len(golds) - len(chosen),
            duplicate=sum(times > 1 for times in chosen.values()),
            unnecessary=len(predictions) - len(wanted),
        )

    def scores(self) -> dict[str, float]:
        rates = {"missed": "golds", "duplicate": "golds", "unnecessary": "predictions"}
        shares = {
            name: 100 * self._counts[name] / max(1, self._counts[total]) for name, total in rates.items()
        }
        return {"rouge_l": 100 * fmean(self._scores or [0]), **shares}
