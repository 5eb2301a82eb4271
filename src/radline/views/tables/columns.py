"""A table whose columns are each defined once, for both their values and the data dictionary."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from radline.domain.cohorts import Facts
from radline.domain.findings import Recommendation, Unplaced
from radline.domain.guidelines import Assessment
from radline.domain.timelines import Timeline
from radline.history.grid import Row


class Column(NamedTuple):
    name: str
    meaning: str
    value: Callable[[Any], object]


@dataclass(frozen=True)
class Table:
    name: str
    meaning: str
    subjects: Callable[[Timeline, list[Row]], Iterable[Any]]
    columns: tuple[Column, ...]
    indexed: tuple[Column, ...] = ()
    """The last columns, which hold what `radline find` searches."""
    look_up: Callable[[Any, Facts], Any] = lambda *_: None
    """What those columns take, given a subject."""

    @property
    def header(self) -> list[str]:
        return ["patient_id", *(column.name for column in (*self.columns, *self.indexed))]

    def rows(self, timeline: Timeline, grid: list[Row], facts: Facts | None = None) -> Iterator[list[object]]:
        for subject in self.subjects(timeline, grid):
            known = facts and self.look_up(subject, facts)
            yield [
                timeline.patient_id,
                *(column.value(subject) for column in self.columns),
                *(None if known is None else column.value(known) for column in self.indexed),
            ]


def several(values: Iterable[str]) -> str:
    return " | ".join(dict.fromkeys(values))


def dated(
    timeline: Timeline, items: Iterable[Recommendation | Unplaced | Assessment]
) -> Iterator[tuple[Any, ...]]:
    dates = {exam.report_id: exam.date for exam in (*timeline.reports, *timeline.pathology)}
    return ((item, dates[item.report_id]) for item in items)
