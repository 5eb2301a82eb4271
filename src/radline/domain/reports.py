"""A radiology report, and positions in its text."""

import datetime

from pydantic import BaseModel, ConfigDict, field_validator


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
