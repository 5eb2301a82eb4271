"""What an image model is, whether ours, a vision LLM or a site's: a callable from requests to readings."""

import datetime
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from radline.domain.images import ImageKind, ImageReading, Task

if TYPE_CHECKING:  # chat loads this module, and must start quickly
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Image:
    kind: ImageKind
    name: str
    pixels: "NDArray[np.float32]"
    """From 0 to 1, with dense tissue bright.

    An X-ray is rows by columns, at its own size. A CT is 64 x 256 x 256, from -1000 to 1000 HU. Its axes run
    from head to foot, front to back, and the patient's right to left.
    """
    patient_id: str | None = None
    date: datetime.date | None = None
    warnings: tuple[str, ...] = ()
    other_id: str | None = None
    """Another by which the patient is known."""

    @property
    def patient_ids(self) -> list[str]:
        return [one for one in (self.patient_id, self.other_id) if one]


@dataclass(frozen=True)
class ImageRequest:
    image: Image
    task: Task
    indication: str = ""
    questions: tuple[str, ...] = ()
    """For `ask`, the one question. For `report`, a plan to use in place of the model's own."""
    extra_questions: tuple[str, ...] = ()
    """To answer after the plan."""
    precedents: int = 0
    """How many similar training X-rays to show."""


ImageModel = Callable[[Sequence[ImageRequest]], Sequence[ImageReading]]
"""Gives a reading for each request, in order."""
