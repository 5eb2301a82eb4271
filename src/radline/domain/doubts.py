"""What Radline is unsure of, and asks a person to settle."""

import datetime
from typing import Literal

from pydantic import Field

from radline.domain.findings import Recommendation
from radline.domain.reports import Frozen, Span

DoubtKind = Literal["identity", "advice", "unplaced", "link", "value", "correction"]
"""`advice` and `value` are disputed by a model and the rules. A `correction` was flagged on replay."""
Level = Literal["high", "medium", "low"]


class QueueEntry(Frozen):
    """What the store keeps of a doubt. It holds no words of a report."""

    id: str
    patient_id: str
    kind: DoubtKind
    importance: int = Field(description="Up to 100. From 70 it is high, and from 40 medium.")
    stake: str = Field(description="Why it has that importance.")
    date: datetime.date | None = Field(None, description="Of its report.")

    @property
    def level(self) -> Level:
        return "high" if self.importance >= 70 else "medium" if self.importance >= 40 else "low"


class OpenDoubt(QueueEntry):
    about: str
    """The row's name, the advice, the unplaced words or the correction's description."""
    reason: str
    """Why it is in doubt."""
    report_id: str | None = None
    evidence: tuple[Span, ...] = ()
    row_id: str | None = None
    """Of a link or a value. With `report_id`, it names the cell."""
    advice: Recommendation | None = None
    number: int | None = None
    """Of a correction."""
