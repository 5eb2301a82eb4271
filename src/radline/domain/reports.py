"""A radiology report, and positions in its text."""

import datetime
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, field_validator

Status = Literal["preliminary", "final", "corrected", "addendum", "cancelled"]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Span(Frozen):
    """Character offsets into a report's text, whose line ends are `\\n`."""

    start: int
    end: int

    def overlap(self, other: "Span") -> int:
        return max(0, min(self.end, other.end) - max(self.start, other.start))


class Report(Frozen):
    patient_id: str
    report_id: str
    date: datetime.date
    exam: str = ""
    text: str

    @field_validator("text")
    @classmethod
    def _with_plain_line_ends(cls, text: str) -> str:
        return text.replace("\r\n", "\n").replace("\r", "\n")


class Document(Report):
    """One version of a report, as a source sent it."""

    time: str = ""
    """The exam's time of day, which orders the exams of one date."""
    status: Status = "final"
    issued: str = ""
    kind: Literal["imaging", "pathology"] = "imaging"


class Problem(Frozen):
    """Something in the input that was not used, and where to find it."""

    source: str
    line: int | None = None
    reason: str
    kind: Literal["skipped", "set aside", "failed"] = "skipped"
    """What is set aside is sound, but no report of the chest."""

    def __str__(self) -> str:
        where = f"{self.source}, line {self.line}" if self.line else self.source
        return f"{where}: {self.reason}"


class Note(NamedTuple):
    """How a source was understood."""

    source: str
    text: str
