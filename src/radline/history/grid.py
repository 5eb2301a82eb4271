"""A timeline as rows of cells, which every view draws in its own way."""

from dataclasses import dataclass
from functools import cached_property

from radline.domain.findings import Change, Finding, Recommendation
from radline.domain.timelines import Exam, Group, Timeline
from radline.nlp.linking.groups import is_focal

_MARKS = {
    "new": "+",
    "stable": "=",
    "worse": "▲",
    "better": "▼",
    "resolved": "✓",
    "present": "●",
    "failed": "!",
    "silent": "–",
}
_WORDS = {"failed": "report failed", "silent": "not mentioned"}


@dataclass(frozen=True)
class Cell:
    """What one report says about one row."""

    exam: Exam
    findings: tuple[Finding, ...]

    @cached_property
    def measured(self) -> Finding | None:
        """The finding whose size the cell shows: a lesion's own before a bound on several."""
        sized = [f for f in self.findings if f.size_mm is not None]
        return min(sized, key=lambda f: bool(f.measurement and f.measurement.is_bound), default=None)

    @property
    def size_mm(self) -> float | None:
        return self.measured.size_mm if self.measured else None

    @property
    def is_bound(self) -> bool:
        return bool(self.measured and self.measured.measurement and self.measured.measurement.is_bound)

    @property
    def size(self) -> str:
        return "" if self.size_mm is None else f"{'≤ ' if self.is_bound else ''}{self.size_mm:g} mm"

    @property
    def change(self) -> Change | None:
        """What is said of this lesion alone outranks what is said of several."""
        is_singled_out = not all(f.plural for f in self.findings)
        said = [f for f in self.findings if not (is_singled_out and f.plural and f.change == "resolved")]
        return next((f.change for f in sorted(said, key=lambda f: f.plural) if f.change), None)

    @property
    def state(self) -> str:
        if not self.findings:
            return "failed" if self.exam.status == "failed" else "silent"
        return self.change or "present"

    @property
    def mark(self) -> str:
        return _MARKS[self.state]

    @property
    def word(self) -> str:
        if self.state == "present" and self.is_uncertain:
            return "possible"
        if self.state == "resolved" and any("resected" in f.traits for f in self.findings):
            return "resected"
        return _WORDS.get(self.state, self.state)

    @property
    def is_uncertain(self) -> bool:
        return bool(self.findings) and all(f.uncertain for f in self.findings)

    @property
    def corrected_by(self) -> str | None:
        return next((f.corrected_by for f in self.findings if f.corrected_by), None)

    @property
    def is_doubtful(self) -> bool:
        return bool(self.findings) and all(f.link and f.link.doubtful for f in self.findings)


@dataclass(frozen=True, eq=False)
class Row:
    group: Group
    cells: list[Cell]

    @property
    def is_lesion(self) -> bool:
        return is_focal(self.group.findings[0]) or is_focal(self.group.findings[-1])

    @cached_property
    def mentioned(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.findings]

    @property
    def outcome(self) -> str:
        """ "Not mentioned" is never "resolved"."""
        last = self.mentioned[-1]
        if last.change == "resolved":
            return last.word
        return "present" if last is self.cells[-1] else "not mentioned"

    @cached_property
    def measured(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.size_mm is not None and not cell.is_bound]

    @cached_property
    def plotted(self) -> list[Cell]:
        """The measured cells, and any between them where it was gone, so that no line runs over the gap."""
        days = [cell.exam.date for cell in self.measured]
        gone = [c for c in self.cells if c.change == "resolved" and days and days[0] < c.exam.date < days[-1]]
        return sorted([*self.measured, *gone], key=lambda cell: cell.exam.date)


def grid(timeline: Timeline) -> list[Row]:
    rows = []
    for group in timeline.groups:
        by_report: dict[str, list[Finding]] = {}
        for finding in group.findings:
            by_report.setdefault(finding.report_id, []).append(finding)
        rows.append(Row(group, [Cell(e, tuple(by_report.get(e.report_id, ()))) for e in timeline.reports]))
    return rows


def advice_label(advice: Recommendation) -> str:
    """Such as "CT in 6 months"."""
    if advice.days is None:
        return f"urgent {advice.test}" if advice.urgent else advice.test
    is_short = advice.months is None or (advice.days < 90 and advice.days % 7 == 0)
    count, unit = (
        (advice.months, "month")
        if not is_short
        else (advice.days / 7, "week")
        if advice.days % 7 == 0
        else (advice.days, "day")
    )
    return f"{advice.test} in {count:g} {unit}{'' if count == 1 else 's'}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
