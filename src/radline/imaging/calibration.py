"""Temperature scaling."""

import math

from scipy.optimize import minimize_scalar
from torch import Tensor
from torch.nn import functional

_COLDEST, _HOTTEST = 0.5, 10
"""A small validation set that the model gets all right would drive the temperature to nothing."""


def fit_temperature(logits: Tensor, truth: Tensor) -> float:
    """The divisor of the logits under which the truth is most likely."""

    def loss(log_temperature: float) -> float:
        scaled = logits.double() / math.exp(log_temperature)
        return float(functional.binary_cross_entropy_with_logits(scaled, truth.double()))

    return math.exp(
        minimize_scalar(loss, bounds=(math.log(_COLDEST), math.log(_HOTTEST)), method="bounded").x
    )
