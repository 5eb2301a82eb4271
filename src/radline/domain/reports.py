"""A radiology report, and positions in its text."""

import datetime

from pydantic import BaseModel, ConfigDict, Field, field_validator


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
    time: str = Field("", exclude=True)
    """Of day, as HH:MM or HH:MM:SS. It is not dumped: it has no bearing on how a report is read, so the
    cache keys and the reviews leave it out."""

    @field_validator("text")
    @classmethod
    def _with_plain_line_ends(cls, text: str) -> str:
        return text.replace("\r\n", "\n").replace("\r", "\n")
