"""Beyond the QRad paper: a linear probe of the frozen features, whose logits join the decoder's.

It is solved exactly, and its classes share their evidence, which counts for much with a few thousand images.
"""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

MOST_IMAGES = 8192
"""Solving takes the cube of their number, so a larger set is sampled."""
_FILE = "probe.safetensors"
_PENALTY = 3
"""Of the ridge regression, in units of an image's mean squared length."""
_TINY = 1e-6


class Probe(nn.Module):
    weight: Tensor
    bias: Tensor

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.register_buffer("weight", weight.contiguous())
        self.register_buffer("bias", bias)

    def forward(self, standardised: Tensor) -> Tensor:
        return standardised.flatten(1) @ self.weight + self.bias

    @classmethod
    def fit(cls, standardised: Tensor, truth: Tensor) -> "Probe":
        """`truth` is images by classes."""
        centre, labels = standardised.flatten(1).mean(dim=0), truth.float()
        inputs = standardised.flatten(1) - centre
        targets = (labels - labels.mean(dim=0)) / (labels.std(dim=0, correction=0) + _TINY)
        kernel = inputs @ inputs.T
        kernel.diagonal().add_(_PENALTY * kernel.diagonal().mean() + _TINY)
        inverse = torch.cholesky_inverse(torch.linalg.cholesky(kernel))
        duals = inverse @ targets
        # What each image would score if it had been left out of the fit.
        unseen = targets - duals / inverse.diagonal()[:, None]
        sharing = _square_root(unseen.T @ unseen / len(unseen))
        slope, bias = _as_logits(unseen @ sharing, labels)
        weight = inputs.T @ (duals @ sharing * slope)
        return cls(weight, bias - centre @ weight)

    @classmethod
    def load(cls, folder: Path) -> "Probe":
        return cls(**load_file(folder / _FILE))

    def save(self, folder: Path) -> None:
        save_file(self.state_dict(), folder / _FILE)


def _square_root(covariance: Tensor) -> Tensor:
    """Scores times this lean on the classes that look alike, so a rare class borrows from common ones."""
    values, vectors = torch.linalg.eigh(covariance)
    root: Tensor = vectors * values.clamp(min=0).sqrt() @ vectors.T
    return root


def _as_logits(scores: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Each class's slope and bias, by linear discriminant analysis. Useless scores get no slope.

    The variance is that of all the scores, so that the slope stays finite when a few images part cleanly.
    """
    present, absent = labels.sum(dim=0) + 0.5, (1 - labels).sum(dim=0) + 0.5
    high, low = (scores * labels).sum(dim=0) / present, (scores * (1 - labels)).sum(dim=0) / absent
    slope = (high - low).clamp(min=0) / (scores.var(dim=0, correction=0) + _TINY)
    return slope, (present / absent).log() - slope * (high + low) / 2
