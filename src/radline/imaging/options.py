"""The choices that a user has in training."""

from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from radline.domain.reports import Frozen

Precision = Literal["auto", "no", "bf16", "fp16"]
PAPER_CT_ENCODER = "facebook/vjepa2-vitl-fpc64-256"
"""A pretrained 3D transformer whose clips, of 64 frames of 256 x 256, have the very shape of a scan."""


class Options(Frozen):
    encoder: str
    recipe: Literal["small", "paper"] = "small"
    epochs: PositiveInt | None = None
    batch: PositiveInt | None = None
    micro_batch: PositiveInt | None = None
    workers: NonNegativeInt | None = None
    seed: int = 0
    precision: Precision = "auto"
    cache: Path | None = None
    """Where features are kept, and stay. Otherwise they go in the model's folder until it is finished."""

    def fingerprint(self) -> str:
        return self.model_dump_json(exclude={"precision", "cache", "micro_batch", "workers"})


class CxrOptions(Options):
    variant: Literal["qrad", "retrieval", "no-lead", "no-class-questions", "captioning"] = "qrad"

    @property
    def is_led(self) -> bool:
        """Whether the class probabilities steer the draft; see `qrad.leads`."""
        return self.variant in ("qrad", "retrieval")

    @property
    def asks_classes(self) -> bool:
        """Whether training includes a yes-or-no question for each class."""
        return self.is_led or self.variant == "no-lead"


class CtOptions(Options):
    generator: str
    stage: Literal["organs", "index", "generator"] | None = None
    smoothing: float = Field(default=1, gt=0)
    retrieval: bool = True
