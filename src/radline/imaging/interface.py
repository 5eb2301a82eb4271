"""What an image model is, whether ours, a vision LLM or a site's: a callable from requests to readings."""

import datetime
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from radline.domain.errors import SettingsError
from radline.domain.images import ImageKind, ImageReading, Task
from radline.domain.timelines import Timeline

if TYPE_CHECKING:  # chat loads this module, and numpy comes only with an extra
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
    """A second id of the same patient, such as the store's when the file's header has another."""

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
    """Questions to answer after the plan's."""
    precedents: int = 0
    """How many similar training X-rays to show."""
    timeline: Timeline | None = None
    """The patient's, as it stood before the image's date, without their name, birth date or phone."""
    prior: Image | None = None
    """An earlier image of the same patient and kind."""
    prior_findings: str | None = None
    """What the last earlier report of such an exam found, as sentences: empty if it found nothing, and None
    if there is no such report. `labels.sentences.chexpert_labels` turns it into classes."""


ImageModel = Callable[[Sequence[ImageRequest]], Sequence[ImageReading]]
"""Gives a reading for each request, in order."""


PUBLISHED = "hf:"
"""Starts the name of a published image-text model: hf:OWNER/NAME, or hf:FOLDER."""
PLUG_IN = "python:"
"""Starts the name of a site's own model or encoder: python:MODULE:CALLABLE."""


def load_plug_in(name: str) -> Any:
    try:
        return pkgutil.resolve_name(name.removeprefix(PLUG_IN))
    except (ImportError, AttributeError, ValueError) as error:
        raise SettingsError(f"Cannot load {name}: {error}. Is its folder on PYTHONPATH?") from None
