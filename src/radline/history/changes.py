"""The arithmetic of a change in size, which no model and no question's rule works out for itself."""

import datetime
import math
from dataclasses import dataclass

from radline.domain.answers import Statement
from radline.domain.dates import day
from radline.history.cells import Cell
from radline.history.chart import Chart
from radline.history.grid import Row, capital

DAYS_IN_A_MONTH = 365.25 / 12


@dataclass(frozen=True)
class SizeChange:
    from_mm: float
    to_mm: float
    days: int

    @property
    def mm(self) -> float:
        return round(self.to_mm - self.from_mm, 2)

    @property
    def ratio(self) -> float:
        return self.to_mm / self.from_mm

    @property
    def percent(self) -> float:
        return 100 * (self.ratio - 1)

    @property
    def doubling_days(self) -> float | None:
        """Of the volume, were it a ball."""
        return self.days * math.log(2) / (3 * math.log(self.ratio)) if self.mm > 0 and self.days else None


def size_change(earlier: Cell, later: Cell) -> SizeChange | None:
    """Of the largest dimension, as the grid shows it. `growth.compare` chooses the best measure instead."""
    if not (earlier.size_mm and later.size_mm):
        return None
    return SizeChange(earlier.size_mm, later.size_mm, (later.exam.date - earlier.exam.date).days)


def change_statement(chart: Chart, row: Row, earlier: Cell, later: Cell) -> Statement | None:
    if (change := size_change(earlier, later)) is None:
        return None
    kinds = chart.modality(earlier.exam), chart.modality(later.exam)
    unlike = f" One is from {kinds[0]} and the other from {kinds[1]}." if kinds[0] != kinds[1] else ""
    way = "larger" if change.mm > 0 else "smaller"
    amount = f"{abs(change.mm):g} mm {way} ({change.percent:+.0f}%)" if change.mm else "the same size"
    return Statement(
        text=f"{capital(row.group.name)}: {earlier.size} on {day(earlier.exam.date)} to {later.size} on"
        f" {day(later.exam.date)}, {amount}"
        f" after {interval_words(earlier.exam.date, later.exam.date)}.{unlike}",
        citations=chart.cite_cells(earlier, later),
    )


def interval_words(earlier: datetime.date, later: datetime.date) -> str:
    days = abs((later - earlier).days)
    months = f" ({days / DAYS_IN_A_MONTH:.1f} months)" if days > 2 * DAYS_IN_A_MONTH else ""
    return f"{days} day{'' if days == 1 else 's'}{months}"
