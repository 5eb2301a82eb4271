"""A timeline as rows of cells, which every view draws in its own way."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from math import isclose
from typing import overload

from radline.domain.findings import Change, Finding, Recommendation
from radline.domain.timelines import Absence, Exam, Group, Timeline
from radline.nlp.layout.exams import in_view, lies_in
from radline.nlp.linking.groups import is_focal, main_family
from radline.nlp.words.patterns import phrases
from radline.nlp.words.profiles import profiles

_MARKS = {
    "new": "+",
    "stable": "=",
    "worse": "▲",
    "better": "▼",
    "resolved": "✓",
    "present": "●",
    "failed": "!",
    "silent": "–",
    "unimaged": "·",
    "absent": "∅",
    "recurrent": "↻",
    "malpositioned": "⚠",
}
_WORDS = {"failed": "report failed", "silent": "not mentioned", "unimaged": "not imaged"}
_DEVICE_WORDS = {"new": "placed", "resolved": "removed"}
_REMEASURED = phrases("wording", "remeasured", package=__package__)
_Regions = frozenset[tuple[str, ...]]
"""Those of several exams."""


@dataclass(frozen=True)
class Cell:
    """What one report says about one row."""

    exam: Exam
    findings: tuple[Finding, ...]
    organ: str = "lung"
    absence: Absence | None = None
    """The report's denial of it, when the report has no finding for this row."""
    was_gone: bool = False
    """The last report to speak of it called it resolved or absent."""
    is_in_view: bool = True
    """False when the exam shows its organ only in another region, or its report says that it misses it."""
    remeasured_mm: float | None = None
    """Its size at this exam, as the next report to give a size measured it again."""

    @property
    def is_imaged(self) -> bool:
        """A report that speaks of it has seen it, whatever the exam's title says."""
        return bool(self.findings or self.absence) or (self.is_in_view and _covers(self.exam, self.organ))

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
    def short_axis_mm(self) -> float | None:
        return next((f.short_axis_mm for f in self.findings if f.short_axis_mm), None)

    @property
    def suv(self) -> float | None:
        return next((f.suv for f in self.findings if f.suv), None)

    @property
    def scores(self) -> list[str]:
        """Such as "LI-RADS 5"."""
        stated = (score for finding in self.findings for score in finding.scores)
        # "Partial response" and "stable disease" name their own scheme.
        return list(dict.fromkeys(s.value if s.name == "response" else f"{s.name} {s.value}" for s in stated))

    @property
    def tip(self) -> str | None:
        return next((f.device.tip for f in self.findings if f.device and f.device.tip), None)

    @property
    def is_malpositioned(self) -> bool:
        return self.change != "resolved" and any(
            f.device and f.device.is_malpositioned for f in self.findings
        )

    @cached_property
    def attributes(self) -> list[str]:
        """What is stated besides the size, the change and a tip."""
        stated = []
        if short := self.short_axis_mm:
            stated.append("short axis" if short == self.size_mm else f"short axis {short:g} mm")
        if self.remeasured_mm:
            stated.append(f"remeasured as {self.remeasured_mm:g} mm")
        if self.suv:
            stated.append(f"SUV {self.suv:g}")
        if any(f.is_merged for f in self.findings):
            stated.append("merged")
        return [*stated, *self.scores]

    @cached_property
    def change(self) -> Change | None:
        """What is said of this lesion alone outranks what is said of several."""
        is_singled_out = not all(f.plural for f in self.findings)
        said = [f for f in self.findings if not (is_singled_out and f.plural and f.change == "resolved")]
        return next((f.change for f in sorted(said, key=lambda f: f.plural) if f.change), None)

    @cached_property
    def state(self) -> str:
        if self.absence:
            return "absent"
        if not self.findings:
            return "failed" if self.exam.status == "failed" else "silent" if self.is_imaged else "unimaged"
        if self.is_malpositioned:
            return "malpositioned"
        # What a report calls stable or better was there all along.
        if self.was_gone and self.organ != "device" and self.change in (None, "new", "worse"):
            return "recurrent"
        return self.change or "present"

    @property
    def mark(self) -> str:
        return _MARKS[self.state]

    @property
    def word(self) -> str:
        if self.state == "present" and self.is_uncertain:
            return "possible"
        if self.organ == "device" and self.state in _DEVICE_WORDS:
            return _DEVICE_WORDS[self.state]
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

    @cached_property
    def disputes(self) -> list[str]:
        """Where a leading model and the rules read it differently. The cell shows the model's reading."""
        return list(dict.fromkeys(dispute for finding in self.findings for dispute in finding.disputes))

    @property
    def needs_a_look(self) -> bool:
        return self.is_doubtful or bool(self.disputes)

    def graded(self, grade: str) -> list[str]:
        """The values that have this grade, such as its size."""
        return list(dict.fromkeys(one.of for f in self.findings for one in f.grades if one.grade == grade))


class Cells(Sequence[Cell]):
    """Some columns of a row. A silent cell is made when asked for, as a long history is mostly those."""

    def __init__(self, columns: Sequence[int], cell_at: Callable[[int], Cell]) -> None:
        self._columns, self._cell_at = columns, cell_at

    def __len__(self) -> int:
        return len(self._columns)

    def __iter__(self) -> Iterator[Cell]:
        return map(self._cell_at, self._columns)

    @overload
    def __getitem__(self, at: int) -> Cell: ...
    @overload
    def __getitem__(self, at: slice) -> "Cells": ...
    def __getitem__(self, at: int | slice) -> "Cell | Cells":
        if isinstance(at, slice):
            return Cells(self._columns[at], self._cell_at)
        return self._cell_at(self._columns[at])


class _Columns:
    """What all the rows of a timeline share."""

    def __init__(self, exams: Sequence[Exam]) -> None:
        self.exams, self.of = exams, {exam.report_id: at for at, exam in enumerate(exams)}
        self.regions = {exam.regions for exam in exams if exam.regions}
        self._showing: dict[tuple[str, _Regions], list[int]] = {}

    def showing(self, organ: str, elsewhere: _Regions) -> list[int]:
        if (organ, elsewhere) not in self._showing:
            self._showing[organ, elsewhere] = [
                at
                for at, exam in enumerate(self.exams)
                if _covers(exam, organ) and exam.regions not in elsewhere
            ]
        return self._showing[organ, elsewhere]


@dataclass(frozen=True, eq=False)
class Row:
    group: Group
    _columns: _Columns
    merged_into: Group | None = None
    """The row that stands for both, since a report said that they had fused."""

    @cached_property
    def is_lesion(self) -> bool:
        return is_focal(self.group.findings[0]) or is_focal(self.group.findings[-1])

    @property
    def cells(self) -> Cells:
        return Cells(range(len(self._columns.exams)), self._cell_at)

    @cached_property
    def spoken(self) -> dict[int, Cell]:
        """By column and in order, the cells whose reports mention it, or deny it after that."""
        by_report: dict[str, list[Finding]] = {}
        for finding in self.group.findings:
            by_report.setdefault(finding.report_id, []).append(finding)
        absences = {absence.report_id: absence for absence in self.group.absent}
        columns, remeasured = self._columns, dict(_remeasured(by_report))
        found: dict[int, Cell] = {}
        was_gone = False
        for at in sorted(columns.of[key] for key in {*by_report, *absences} if key in columns.of):
            exam = columns.exams[at]
            findings = tuple(by_report.get(exam.report_id, ()))
            if findings or found:
                absence, again_mm = (
                    None if findings else absences[exam.report_id],
                    remeasured.get(exam.report_id),
                )
                found[at] = Cell(exam, findings, self.group.organ, absence, was_gone, remeasured_mm=again_mm)
                was_gone = bool(absence) or found[at].change == "resolved"
        return found

    def _cell_at(self, at: int) -> Cell:
        if at in self.spoken:
            return self.spoken[at]
        exam = self._columns.exams[at]
        is_in_view = exam.regions not in self._elsewhere and at not in self._unseen
        return Cell(exam, (), self.group.organ, is_in_view=is_in_view)

    @cached_property
    def _unseen(self) -> set[int | None]:
        """The columns whose reports say that they miss it."""
        return {self._columns.of.get(words.report_id) for words in self.group.not_imaged}

    @cached_property
    def _elsewhere(self) -> _Regions:
        """The regions of the exams that miss it, when its organ lies in many regions.

        Its own words place it, or else the exams that have seen it. A tube runs beyond its words' place.
        """
        group = self.group
        if not profiles()[group.organ].is_scattered:
            return frozenset()
        seen_on = {cell.exam.regions for cell in self.mentioned if cell.exam.regions}
        # An exam that takes in all that one of those did sees it too, be it only at its edge.
        others = [one for one in self._columns.regions if not any({*own} <= {*one} for own in seen_on)]
        if not others:
            return frozenset()
        words = " ".join({group.name, *(path for f in group.findings for path in f.place.structures)})
        where = frozenset() if group.organ == "device" else lies_in(words) - {"spine"}
        if views := [in_view(own) for own in seen_on]:
            where = where or frozenset.intersection(*views) or frozenset.union(*views)
        return frozenset(regions for regions in others if where and where.isdisjoint(in_view(regions)))

    @cached_property
    def mentioned(self) -> list[Cell]:
        return [cell for cell in self.spoken.values() if cell.findings]

    @cached_property
    def _imaged(self) -> list[int]:
        """The columns of the exams that show it."""
        showing = self._columns.showing(self.group.organ, self._elsewhere)
        return sorted({*showing}.difference(self._unseen).union(self.spoken))

    @cached_property
    def _repeated_tips(self) -> set[str]:
        """The exams that give the same tip as the one before, except the last to give one."""
        placed = [cell for cell in self.mentioned if cell.tip][:-1]
        return {
            cell.exam.report_id
            for before, cell in pairwise(placed)
            if cell.tip == before.tip and not cell.is_malpositioned
        }

    def attributes(self, cell: Cell) -> list[str]:
        """What a view writes in the cell. A tip is written where it changes, so that a change stands out."""
        if cell.tip and cell.exam.report_id not in self._repeated_tips:
            return [f"tip {cell.tip}", *cell.attributes]
        return cell.attributes

    @cached_property
    def since(self) -> Cells:
        """The exams that show its organ, after its last mention."""
        return Cells(self._imaged[self._imaged.index(self._last) + 1 :], self._cell_at)

    @cached_property
    def before(self) -> Cells:
        """The exams that show its organ, before its last mention."""
        return Cells(self._imaged[: self._imaged.index(self._last)], self._cell_at)

    @property
    def _last(self) -> int:
        return self._columns.of[self.mentioned[-1].exam.report_id]

    @cached_property
    def denial(self) -> Cell | None:
        """The first report to deny it after its last mention."""
        return next((cell for at, cell in self.spoken.items() if at > self._last), None)

    @cached_property
    def outcome(self) -> str:
        """As of the last exam that shows its organ: present, resolved, resected, removed, merged,
        absent or not mentioned. The last two never mean resolved."""
        last, known = self.mentioned[-1], self.group.outcome
        if last.change == "resolved" and last.word != "resolved":
            return last.word
        if known and known.resected and (not known.resected_by or known.resected_by >= last.exam.date):
            return "resected"
        if last.change == "resolved":
            return "resolved"
        if self.merged_into:
            return "merged"
        if self.denial:
            return "absent"
        return "not mentioned" if self.since else "present"

    @cached_property
    def measured(self) -> list[Cell]:
        return [cell for cell in self.mentioned if cell.size_mm is not None and not cell.is_bound]

    @cached_property
    def plotted(self) -> list[Cell]:
        """The measured cells, and any between them where it was gone, so that no line runs over the gap."""
        days = [cell.exam.date for cell in self.measured]
        gone = [
            c for c in self.mentioned if c.change == "resolved" and days and days[0] < c.exam.date < days[-1]
        ]
        return sorted([*self.measured, *gone], key=lambda cell: cell.exam.date)


def is_nodule(row: Row) -> bool:
    ends = row.group.findings[0], row.group.findings[-1]
    return row.group.organ == "lung" and row.is_lesion and "nodule" in map(main_family, ends)


def is_gone(row: Row) -> bool:
    """Or has become part of another row's lesion."""
    return row.outcome in ("resolved", "resected", "removed", "merged")


def grid(timeline: Timeline) -> list[Row]:
    groups, columns = timeline.groups, _Columns(timeline.reports)
    return [Row(group, columns, _host(group, islice(groups, at))) for at, group in enumerate(groups)]


def _host(group: Group, above: Iterable[Group]) -> Group | None:
    """A row that has all of this one's findings from the merger on."""
    first = next((at for at, finding in enumerate(group.findings) if finding.is_merged), None)
    if first is None:
        return None
    since = {(f.report_id, f.span) for f in group.findings[first:]}
    return next((one for one in above if since <= {(f.report_id, f.span) for f in one.findings}), None)


def _covers(exam: Exam, organ: str) -> bool:
    return exam.covers is None or organ in exam.covers


def _remeasured(by_report: dict[str, list[Finding]]) -> Iterator[tuple[str, float]]:
    """A bare "previously 12 mm" may be of an exam that we lack, so the report must say that it remeasured."""
    sized = [(key, own) for key, own in by_report.items() if any(f.size_mm for f in own)]
    for (report_id, earlier), (_, later) in pairwise(sized):
        for finding in later:
            size = finding.measurement and finding.measurement.previous_mm
            if size and _REMEASURED.search(finding.text) and all(f.size_mm != size for f in earlier):
                yield report_id, size


def advice_label(advice: Recommendation) -> str:
    """Such as "CT in 6 months", or "CT in 6 to 12 months"."""
    if advice.days is None:
        return f"urgent {advice.test}" if advice.urgent else advice.test
    if advice.hours is not None:
        wait = (
            f"in {advice.hours:g} hour{'' if advice.hours == 1 else 's'}" if advice.hours else "the same day"
        )
        return f"{'urgent ' if advice.urgent else ''}{advice.test} {wait}"
    if advice.earliest_days and advice.earliest_days < advice.days:
        return f"{advice.test} in {_range_words(advice.earliest_days, advice.days)}"
    is_short = advice.months is None or (advice.days < 90 and advice.days % 7 == 0)
    count, unit = (
        (advice.months, "month")
        if not is_short
        else (advice.days / 7, "week")
        if advice.days % 7 == 0
        else (advice.days, "day")
    )
    return f"{advice.test} in {count:g} {unit}{'' if count == 1 else 's'}"


def _range_words(*ends: int) -> str:
    """In the largest unit of which both ends, which were rounded to days, are whole numbers."""
    for unit, length in (("months", 365 / 12), ("weeks", 7)):
        if all(isclose(round(end / length) * length, end, rel_tol=0.002, abs_tol=0.7) for end in ends):
            return f"{round(ends[0] / length)} to {round(ends[1] / length)} {unit}"
    return f"{ends[0]} to {ends[1]} days"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
