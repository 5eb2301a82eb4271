"""Where each row stands now, and which rows matter most."""

from functools import cached_property

from radline.history.cells import Cell
from radline.history.concern import is_current, is_emergency, is_passed_over, is_serious
from radline.history.grid import Row, is_nodule
from radline.history.growth import Growth, growth
from radline.history.overview import Overview
from radline.history.remarks import remarks
from radline.history.sightings import latest
from radline.history.worklist.attention import high_risk

APPEARED = ("new", "recurrent")
WORSENED = ("larger", "worse", "possibly worse", "measured larger")
IMPROVED = ("smaller", "better", "possibly better")
UNANNOUNCED = ("first reported", "reported again")
_ACUTE_DAYS, _UNANSWERED_DAYS = 30, 730
_MAIN, _NOTABLE = 3, 3
"""The most lesions that are told in full, and the points that any but the first needs."""


def remains(row: Row) -> bool:
    return row.outcome in ("present", "not mentioned")


class Trends:
    def __init__(self, overview: Overview) -> None:
        self.overview, self.chart = overview, overview.chart
        self.rows = [row for row in overview.ranked if row not in overview.minor or is_nodule(row)]
        """All but the trivial, those of most concern first."""
        self.lesions = [row for row in self.rows if _is_followed(row)]
        self.processes = [row for row in self.rows if not _is_followed(row) and row.group.organ != "device"]
        self.growth = {row: growth(self.chart, row) for row in self.rows if len(row.measured) > 1}
        self.of = {row: self._trend(row) for row in self.rows if remains(row)}
        """For the rows that remain: a word of the lists above, stable, present, malpositioned or stale."""

    def _trend(self, row: Row) -> str:
        last, news, grown = row.mentioned[-1], self.overview.news.get(row), self.growth.get(row)
        if news == "first reported" and is_nodule(row) and latest(self.chart, row).is_harmless:
            return "present"
        if news == "recurrent" and not last.change:
            return "reported again"  # the report does not call it a recurrence
        if news and news != "worse":
            return news
        if not news and not is_current(self.chart, row):
            if not self._is_unanswered(row):
                return "stale"
            if last.state != "worse":
                return last.state
            news = "worse"
        step = grown.since_last if grown and grown.since_last and grown.since_last.later is last else None
        change_mm = step.change_mm if step and _is_followed(row) else None
        if last.is_change_unsure and not (step and step.is_real):
            return last.word
        if news and last.change in ("stable", "better"):
            return "measured larger"
        if news:
            return "larger" if change_mm and change_mm > 0 else "worse"
        if last.change == "better" or (step and step.shrank and not last.change):
            return "smaller" if change_mm and change_mm < 0 else "better"
        if change_mm and change_mm > 0 and grown and _has_crept(row, grown):
            return "measured larger"
        return "stable" if last.change == "stable" or change_mm == 0 else "present"

    def _is_unanswered(self, row: Row) -> bool:
        """A lesion that was new or growing when last seen stays news until a scan looks again."""
        last = row.mentioned[-1]
        is_within_reach = (self.chart.exams[-1].date - last.exam.date).days <= _UNANSWERED_DAYS
        is_adverse = _is_followed(row) and last.state in (*APPEARED, "worse")
        is_open = row in self.overview.active or not is_passed_over(self.chart, row)
        return is_adverse and is_within_reach and is_open

    @cached_property
    def ominous(self) -> list[Row]:
        """Of high risk, and first reported lately by a report that does not call it new."""
        fresh = [row for row in self.of if self.of[row] == "first reported" and row not in self.urgent]
        worrying = high_risk(self.chart, self.overview.follow_ups) if fresh else []
        return [row for row in fresh if row in worrying]

    @cached_property
    def urgent(self) -> list[Row]:
        """Silence does not put a tube right, nor end a pneumothorax, so these stay for a month."""
        found = [row for row in self.of if self._is_urgent(row)]
        return sorted(found, key=lambda row: (row.group.organ != "device", self.of[row] == "stale"))

    def _is_urgent(self, row: Row) -> bool:
        last = row.mentioned[-1]
        if row.group.organ == "device":
            return last.is_malpositioned and (self.of[row] != "stale" or self.is_acute(last))
        if row.is_lesion or not is_emergency(row):
            return False
        onset = self.onset(row)
        is_fresh = self.is_acute(onset) and onset.change not in ("stable", "better")
        return is_fresh or self.of[row] in (*APPEARED, *WORSENED)

    @staticmethod
    def onset(row: Row) -> Cell:
        """Where its latest episode began."""
        return next((cell for cell in reversed(row.mentioned) if cell.state in APPEARED), row.mentioned[0])

    def was_misplaced(self, row: Row) -> Cell | None:
        """A recent malposition, of a device whose last report no longer says so."""
        if row.group.organ != "device" or row.mentioned[-1].is_malpositioned:
            return None
        return next((c for c in reversed(row.mentioned) if c.is_malpositioned and self.is_acute(c)), None)

    def is_acute(self, cell: Cell) -> bool:
        return (self.chart.exams[-1].date - cell.exam.date).days <= _ACUTE_DAYS

    @cached_property
    def main(self) -> list[Row]:
        """The lesions whose course is told. What has only just appeared has none yet."""
        told = [row for row in self.lesions if remains(row) or (row.outcome == "resected" and row.measured)]
        told = [row for row in told if row not in self.urgent]
        known = [
            row for row in told if len(row.mentioned) > 1 or self.of.get(row) not in (*APPEARED, *UNANNOUNCED)
        ]
        standing = {row: self._standing(row) for row in known or told}
        ranked = sorted(standing, key=standing.__getitem__, reverse=True)
        notable = [row for row in ranked[1:] if row.measured and standing[row][0] >= _NOTABLE]
        return [*ranked[:1], *notable][: _MAIN if known else 1]

    def _standing(self, row: Row) -> tuple[int, float]:
        trend, known = self.of.get(row), row.group.outcome
        result = known.result if known else None
        points = 0
        points += 4 if result == "malignant" else -2 if result == "benign" else 0
        points += 5 if trend in (*APPEARED, *WORSENED) else 1 if trend in IMPROVED else 0
        points += 2 if row.outcome == "resected" else -3 if trend == "stale" else 0
        points += 4 if trend == "present" and row in self.overview.active else 0
        points += 2 if is_serious(row) else 0
        if is_nodule(row):
            points += 1 if latest(self.chart, row).is_harmless else 2
        points += 2 if remains(row) and any(remarks(self.chart, row)) else 0
        points += min(len(row.measured), 2) or -2
        points -= 2 if row.group.organ == "node" else 0
        return points, max((cell.size_mm or 0 for cell in row.measured), default=0)


def _is_followed(row: Row) -> bool:
    """A lesion, a node or an aneurysm, as against a process such as an effusion."""
    if row.group.organ == "device":
        return False
    return row.is_lesion or any("aneurysm" in finding.concepts for finding in row.group.findings)


def _has_crept(row: Row, grown: Growth) -> bool:
    """Steps that are each too small to count have added up, and it has never been larger."""
    sizes = [cell.size_mm or 0 for cell in row.measured]
    return bool(grown.since_first and grown.since_first.grew) and sizes[-1] > max(sizes[:-1])
