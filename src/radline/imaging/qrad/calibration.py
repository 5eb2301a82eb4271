"""What validation images settle: the probe's share, the temperature, and the threshold that flags a class."""

import math

import numpy as np
from scipy.optimize import minimize_scalar
from torch import Tensor
from torch.nn import functional

_COLDEST, _HOTTEST = 0.5, 10
"""A small validation set that the model gets all right would drive the temperature to zero."""
_THRESHOLDS = np.arange(50, 9, -2) / 100
_SHARES = (0.5, 0.25, 0.75, 0.0, 1.0)


def fit_temperature(logits: Tensor, truth: Tensor) -> float:
    """The divisor of the logits under which the truth is most likely."""

    def loss(log_temperature: float) -> float:
        scaled = logits.double() / math.exp(log_temperature)
        return float(functional.binary_cross_entropy_with_logits(scaled, truth.double()))

    return math.exp(
        minimize_scalar(loss, bounds=(math.log(_COLDEST), math.log(_HOTTEST)), method="bounded").x
    )


def fit_share(logits: Tensor, probed: Tensor, truth: Tensor) -> float:
    """The probe's share of the logits under which the truth is most likely."""

    def loss(share: float) -> float:
        mixed = logits.lerp(probed, share)
        return float(
            functional.binary_cross_entropy_with_logits(mixed / fit_temperature(mixed, truth), truth.float())
        )

    return min(_SHARES, key=loss)


def fit_threshold(chances: Tensor, truth: Tensor) -> float:
    """The threshold with the best micro F1, counting "no finding" as a class. A tie goes to the highest."""

    def f1(threshold: float) -> float:
        said, true = (
            np.c_[marks, ~marks.any(axis=1)] for marks in (chances.numpy() >= threshold, truth.numpy())
        )
        return float((said & true).sum() / (said.sum() + true.sum()))

    return float(max(_THRESHOLDS, key=f1))
