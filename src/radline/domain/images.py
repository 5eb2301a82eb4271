"""What an image model says. None of it is a radiologist's word, and it is marked wherever it goes."""

import datetime
from typing import Annotated, Literal

from pydantic import Field

from radline.domain.reports import Citation, Frozen

NOTICE = "Model draft, for research only; not a radiologist's report."

ImageKind = Literal["cxr", "ct"]
IMAGE_NAMES: dict[ImageKind, str] = {"cxr": "X-ray", "ct": "CT"}
Task = Literal["report", "ask", "classify"]
Probability = Annotated[float, Field(ge=0, le=1)]


class Pair(Frozen):
    question: str
    answer: str


class Precedent(Frozen):
    """Another patient's case from the training data, under a pseudonym and without sizes or dates."""

    case: str
    organ: str | None = None
    similarity: float
    labels: tuple[str, ...]
    text: str


class ImageReading(Frozen):
    """A model fills in what it was asked for and can give."""

    trained_on: str
    report: str | None = None
    answer: str | None = None
    change: str | None = None
    """What differs from an earlier image that the model saw. No other field may compare."""
    probabilities: dict[str, Probability] | None = None
    verdicts: dict[str, bool] | None = None
    """Yes or no for each class, from a model that has no probabilities to give."""
    pairs: tuple[Pair, ...] | None = None
    organs: dict[str, dict[str, Probability]] | None = None
    precedents: tuple[Precedent, ...] | None = None
    warnings: tuple[str, ...] = ()


class Recalled(Frozen):
    """What the radiologists' reports said of one finding, before an image was taken."""

    group_id: str
    finding: str
    reported: str
    """Such as "reported on 1 Feb 2020", or on a checklist "6 mm on 1 Feb 2020"."""
    date: datetime.date
    """Of its last mention."""
    size_mm: float | None = None
    """The last that was given."""
    citations: tuple[Citation, ...]


class Compared(Recalled):
    flagged: tuple[str, ...]
    """The model's findings of this kind, on either side. With none, it may well be there still."""


class Comparison(Frozen):
    """Composed from the timeline as it stood before a day. No model wrote any of it."""

    before: datetime.date
    findings: tuple[Compared, ...]
    only_flagged: tuple[str, ...]
    """What the model flags, and the timeline does not list."""
    checklist: tuple[Recalled, ...]
    """The tracked lesions in view, for whoever reads the image."""
    notes: tuple[str, ...]


class ImageResult(ImageReading):
    image: str
    date: datetime.date | None = None
    question: str | None = None
    notice: str = NOTICE
    comparison: Comparison | None = None

    def for_keeping(self) -> "ImageResult":
        """Another patient's words must not outlive their `forget`, nor a quote the removal of its report."""
        return self.model_copy(update={"precedents": None, "comparison": None})


class Attachment(Frozen):
    """An image in the store."""

    id: str
    patient_id: str
    kind: ImageKind
    date: datetime.date
    name: str
    header_id: str | None = None
    """The patient's id in the file, where it is another."""
    warnings: tuple[str, ...] = ()
    draft: ImageResult | None = None
