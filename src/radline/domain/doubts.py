"""What Radline is unsure of, and asks a person to settle."""

import datetime
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from pydantic import Field

from radline.domain.corrections import Edit
from radline.domain.findings import Graded, Recommendation
from radline.domain.reports import Frozen, Span

DoubtKind = Literal["identity", "advice", "unplaced", "link", "value", "resection", "correction"]
"""`advice` and `value` are disputed by a model and the rules. A `correction` was flagged on replay.
A `resection` asks whether an operation took out a lesion that is not seen again."""
Act = Literal["correct", "undo", "recheck", "merge", "distinct", "accept", "remove"]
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
    """Of a link, a value or a resection. With `report_id`, it names the cell."""
    advice: Recommendation | None = None
    number: int | None = None
    """Of a correction."""


class Excerpt(Frozen):
    """Words of a report, with what stands around them."""

    report_id: str
    date: datetime.date
    exam: str
    reading: str = ""
    """What the timeline makes of them, such as "7 mm, stable"."""
    text: str
    start: int = 0
    """Where `text` begins in the report."""
    evidence: tuple[Span, ...]
    """In order and apart. They count from the start of the report."""

    @property
    def pieces(self) -> Iterator[tuple[str, bool]]:
        """The text, with whether each piece is evidence."""
        cuts = [0, *(at - self.start for span in self.evidence for at in (span.start, span.end)), None]
        return ((self.text[low:high], bool(at % 2)) for at, (low, high) in enumerate(pairwise(cuts)))


class Mentions(Frozen):
    """What other reports say of a row, nearest to the doubt in time."""

    name: str
    key: str | None = None
    """The answer that puts the finding in this row. None if the timeline already has it so."""
    earlier: tuple[Excerpt, ...]
    later: tuple[Excerpt, ...] = ()
    left_out: int = 0


class Dispute(Frozen):
    of: Graded
    model: str
    rules: str


class Option(Frozen):
    """One way to settle a doubt."""

    key: str
    label: str
    act: Act = "correct"
    edit: Edit | None = None
    number: int | None = None
    """Of the correction to undo or to keep."""
    keeps: str | None = None
    """Of a merge, the id that stays."""


class Question(Frozen):
    """A doubt as it is put to a person, with all that they need to settle it."""

    text: str
    about: str = ""
    reason: str
    report: Excerpt | None = None
    rows: tuple[Mentions, ...] = ()
    disputes: tuple[Dispute, ...] = ()
    was: str | None = None
    """Of a correction, the words that it was made on."""
    options: tuple[Option, ...]
