"""A radiology report, and positions in its text."""

import datetime
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from radline.domain.errors import InputError


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


Shape = TypeVar("Shape", bound=BaseModel)


def checked(shape: type[Shape], **fields: object) -> Shape:
    """From what a person typed or a program passed. A fault is an `InputError` that names the field."""
    try:
        return shape.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
    raise InputError(f"{fault['loc'][0]}: {fault['msg']}.")


class Span(Frozen):
    """Character offsets into a report's text, whose line ends are `\\n`."""

    start: int
    end: int

    def overlap(self, other: "Span") -> int:
        return max(0, min(self.end, other.end) - max(self.start, other.start))


class Citation(Frozen):
    report_id: str
    date: datetime.date
    start: int
    end: int
    quote: str


class Report(Frozen, extra="forbid"):
    patient_id: str
    report_id: str
    date: datetime.date
    exam: str = ""
    text: str
    time: str = Field("", exclude=True)
    """Of day, as HH:MM or HH:MM:SS. It is not dumped: it has no bearing on how a report is read, so the
    cache keys and the reviews leave it out."""

    @field_validator("text")
    @classmethod
    def _with_plain_line_ends(cls, text: str) -> str:
        return text.replace("\r\n", "\n").replace("\r", "\n")
