"""The programme's events. Their index holds all that is counted, so a count reads no event."""

import datetime
import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from radline.domain.programme import Event, Measure, Period
from radline.history.scope import Organs
from radline.nlp.aims import is_for

_VALUE = """CASE WHEN late_from IS NULL OR :day < late_from THEN value WHEN lost_from <= :day THEN 'lost'
    WHEN overdue_from <= :day THEN iif(lost_from IS NULL, 'untraced', 'overdue') ELSE 'in_hand' END"""
_WITHIN = """events INDEXED BY events_by_date WHERE measure = :measure AND date BETWEEN :since AND :until
    AND (:organs = '' OR organ IS NULL OR instr(:organs, ',' || organ || ',')
        OR is_for_the_lung AND instr(:organs, ',lung,'))
    AND (:without = '[]' OR patient_id NOT IN (SELECT value FROM json_each(:without)))"""


class Count(NamedTuple):
    month: str
    """As YYYY-MM."""
    value: str
    kind: str
    events: int


class Member(NamedTuple):
    date: str
    patient_id: str
    number: int
    """Among the patient's events."""
    value: str


def event_rows(events: Iterable[Event]) -> Iterator[tuple[Any, ...]]:
    """One patient's rows, without their id."""
    for number, event in enumerate(events):
        yield (
            number,
            event.measure,
            str(event.date),
            event.value,
            event.kind,
            event.organ,
            bool(event.course and is_for(event.course.advice, ["lung"])),
            *(day and str(day) for day in event.turns or (None, None, None)),
            event.days,
            event.model_dump_json(exclude_defaults=True),
        )


class Events:
    """Those of a period and some organs, as they stand on a day."""

    def __init__(
        self,
        connection: sqlite3.Connection,
        period: Period,
        organs: Organs,
        day: datetime.date,
        without: Collection[str],
    ) -> None:
        self._db = connection
        self._values = {
            "day": str(day),
            "since": str(period.since or datetime.date.min),
            "until": str(period.until or datetime.date.max),
            "organs": ",".join(["", *organs, ""]) if organs else "",
            "without": json.dumps([*without]),
        }

    def _rows(self, query: str, **values: object) -> sqlite3.Cursor:
        return self._db.execute(query, {**self._values, **values})

    def counts(self, measure: Measure) -> list[Count]:
        query = f"SELECT substr(date, 1, 7), {_VALUE}, kind, count(*) FROM {_WITHIN} GROUP BY 1, 2, 3"
        return list(map(Count._make, self._rows(query, measure=measure)))

    def days_to_diagnosis(self) -> list[tuple[str, int]]:
        """Each with its kind."""
        return self._rows(f"SELECT kind, days FROM {_WITHIN}", measure="diagnoses").fetchall()

    def members(self, measure: Measure, value: str | None, kind: str | None) -> list[Member]:
        query = (
            f"SELECT date, patient_id, number, {_VALUE} AS own FROM {_WITHIN}"
            " AND own = coalesce(:value, own) AND kind = coalesce(:kind, kind)"
        )
        return list(map(Member._make, self._rows(query, measure=measure, value=value, kind=kind)))
