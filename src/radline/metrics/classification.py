"""Scores of probabilities and of label sets."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

Floats = NDArray[np.floating]
_RESAMPLES, _BINS = 500, 10


def auc(truth: Floats, scores: Floats) -> Floats:
    """For each column, the chance that a positive outranks a negative. NaN where either is missing."""
    positives = truth.sum(axis=0)
    pairs = positives * (len(truth) - positives)
    wins = (rankdata(scores, axis=0) * truth).sum(axis=0) - positives * (positives + 1) / 2
    return np.asarray(wins / np.where(pairs > 0, pairs, np.nan))


def auc_intervals(truth: Floats, scores: Floats, patients: Sequence[str]) -> Floats:
    """95% intervals as rows of low and high: one for each column, then one for their mean.

    Patients are resampled, not images, because one patient's images are much alike.
    """
    owners = np.unique(patients, return_inverse=True)[1]
    random, count, drawn = np.random.default_rng(0), owners.max() + 1, []
    for _ in range(_RESAMPLES):
        times = np.bincount(random.integers(count, size=count), minlength=count)
        rows = np.repeat(np.arange(len(truth)), times[owners])
        areas = auc(truth[rows], scores[rows])
        if not np.isnan(areas).all():
            drawn.append([*areas, np.nanmean(areas)])
    return np.asarray(np.nanpercentile(drawn, [2.5, 97.5], axis=0).T)


def calibration_error(truth: Floats, probabilities: Floats) -> float:
    """ECE of one class, over ten bins of equal width."""
    bins = np.minimum((probabilities * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, weights=probabilities - truth)).sum() / len(truth))


def label_scores(
    truths: Sequence[Collection[str]], guesses: Sequence[Collection[str]], classes: Sequence[str]
) -> dict[str, float]:
    """Micro precision, recall and F1, and macro F1 over the classes that the truth has."""
    true, guessed = (
        np.array([[name in labels for name in classes] for labels in sets], bool).reshape(
            len(sets), len(classes)
        )
        for sets in (truths, guesses)
    )
    hits, wanted, given = (true & guessed).sum(axis=0), true.sum(axis=0), guessed.sum(axis=0)
    each = 2 * hits[wanted > 0] / (wanted + given)[wanted > 0]
    return {
        "precision": float(hits.sum() / max(1, given.sum())),
        "recall": float(hits.sum() / max(1, wanted.sum())),
        "micro_f1": float(2 * hits.sum() / max(1, wanted.sum() + given.sum())),
        "macro_f1": float(each.sum() / max(1, len(each))),
    }


def best_constant(truths: Sequence[Collection[str]], classes: Sequence[str]) -> list[str]:
    """The labels that, asserted of every case, have the highest micro F1: some number of the commonest."""
    common = sorted(classes, key=lambda name: -sum(name in labels for labels in truths))
    options = (common[:count] for count in range(1, len(common) + 1))
    return max(options, key=lambda option: label_scores(truths, [option] * len(truths), classes)["micro_f1"])
