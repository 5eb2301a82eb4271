"""Stage one: a learned query gathers each organ's embedding, and a classifier reads its labels from it."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from radline.imaging.features import Standardiser
from radline.imaging.labels.ct_rate import ORGANS

ORGAN_LABELS = tuple(label for labels in ORGANS.values() for label in labels)
_WIDTH, _HEADS, _DROPOUT = 256, 16, 0.1


class OrganReader(nn.Module):
    def __init__(self, tokens: int, width: int) -> None:
        super().__init__()
        self.standardise = Standardiser(tokens, width)
        self.places = nn.Parameter(torch.randn(tokens, _WIDTH) * 0.1)
        self.projection = nn.Sequential(nn.Linear(width, _WIDTH), nn.GELU(), nn.Dropout(_DROPOUT))
        self.queries = nn.Parameter(torch.randn(len(ORGANS), _WIDTH))
        self.attention = nn.MultiheadAttention(_WIDTH, _HEADS, batch_first=True)
        self.classifiers = nn.ModuleList(nn.Linear(_WIDTH, len(labels)) for labels in ORGANS.values())

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Each organ's embedding, and a logit for each of `ORGAN_LABELS`."""
        embeddings = self.attend(self.projection(self.standardise(features)) + self.places)
        logits = [classifier(embeddings[:, at]) for at, classifier in enumerate(self.classifiers)]
        return embeddings, torch.cat(logits, dim=1)

    def attend(self, tokens: Tensor) -> Tensor:
        """Equation 1: each organ's query attends to the scan's tokens."""
        embeddings: Tensor = self.attention(
            self.queries.expand(len(tokens), -1, -1), tokens, tokens, need_weights=False
        )[0]
        return embeddings


def organ_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """Equation 2, as a mean over the batch."""
    return functional.binary_cross_entropy_with_logits(logits.float(), truth, reduction="sum") / len(truth)


class OrganLearner(nn.Module):
    def __init__(self, reader: OrganReader) -> None:
        super().__init__()
        self.reader = reader

    def forward(self, batch: Sequence[Tensor]) -> Tensor:
        features, truth = batch
        return organ_loss(self.reader(features)[1], truth)
