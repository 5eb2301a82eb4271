"""What an image model says. None of it is a radiologist's word, and it is marked wherever it goes."""

import datetime
from typing import Annotated, Literal

from pydantic import Field

from radline.domain.reports import Frozen

NOTICE = "Model draft, for research only; not a radiologist's report."

ImageKind = Literal["cxr", "ct"]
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
    probabilities: dict[str, Probability] | None = None
    verdicts: dict[str, bool] | None = None
    """Yes or no for each class, from a model that has no probabilities to give."""
    pairs: tuple[Pair, ...] | None = None
    organs: dict[str, dict[str, Probability]] | None = None
    precedents: tuple[Precedent, ...] | None = None
    warnings: tuple[str, ...] = ()


class ImageResult(ImageReading):
    image: str
    date: datetime.date | None = None
    question: str | None = None
    notice: str = NOTICE

    def without_precedents(self) -> "ImageResult":
        """For keeping: another patient's words must not outlive their `forget`."""
        return self.model_copy(update={"precedents": None})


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
