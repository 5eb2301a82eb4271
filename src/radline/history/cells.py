"""What one report says about one row of a timeline."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import overload

from radline.domain.findings import Change, Finding
from radline.domain.timelines import Absence, Exam
from radline.nlp.linking.groups import main_family
from radline.nlp.text.tags import tag
from radline.nlp.words.profiles import profiles, whole_organ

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
        return bool(self.findings or self.absence) or (self.is_in_view and covers(self.exam, self.organ))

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
        if self.close_earlier_size and (self.change == "stable" or self.is_change_unsure):
            stated.append(self.close_earlier_size)
        if self.suv:
            stated.append(f"SUV {self.suv:g}")
        if any(f.is_merged for f in self.findings):
            stated.append("merged")
        return [*stated, *self.scores]

    @cached_property
    def change(self) -> Change | None:
        """What is said of this lesion alone outranks what is said of several, and a word two close sizes."""
        is_singled_out = not all(f.plural for f in self.findings)
        said = [f for f in self.findings if not (is_singled_out and f.plural and f.change == "resolved")]
        return next(
            (
                f.change
                for f in sorted(
                    said, key=lambda f: (f.plural, f.change == "stable" and _has_only_close_sizes(f))
                )
                if f.change
            ),
            None,
        )

    @cached_property
    def close_earlier_size(self) -> str | None:
        """Such as "previously 4 mm", when its trend rests on that alone, and the two are close."""
        own = [f for f in self.findings if f.change == self.change]
        if own and all(map(_has_only_close_sizes, own)) and (size := own[0].measurement):
            return f"previously {size.previous_mm:g} mm"
        return None

    @cached_property
    def is_change_unsure(self) -> bool:
        """The report hedges on it, or gives only two sizes that are short of its organ's threshold."""
        own = (f for f in self.findings if f.change == self.change)
        is_unsure = (f.is_change_hedged or (_has_only_close_sizes(f) and _has_a_threshold(f)) for f in own)
        return self.change in ("worse", "better") and all(is_unsure)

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
        if self.is_change_unsure and self.state == self.change:
            return f"possibly {self.state}"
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


def _has_only_close_sizes(finding: Finding) -> bool:
    """No word gives its trend, and its two sizes differ by less than its organ's threshold."""
    before, now = finding.measurement and finding.measurement.previous_mm, finding.size_mm
    if not (before and now and finding.change) or before == now or finding.is_change_corrected:
        return False
    is_real = profiles()[whole_organ(finding.organ)].is_real_change(before, now)
    return not (is_real or tag(finding.text).has("trend", finding.change))


def _has_a_threshold(finding: Finding) -> bool:
    """A stone or a hematoma has none, and a part-solid nodule also goes by its solid part."""
    is_part_solid = finding.measurement is not None and finding.measurement.solid_mm is not None
    return not is_part_solid and (
        finding.organ == "vessel" or main_family(finding) in ("nodule", "node", "cyst")
    )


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


def covers(exam: Exam, organ: str) -> bool:
    return exam.covers is None or organ in exam.covers
