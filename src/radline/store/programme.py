"""The programme's events. A count starts from totals for each month, which triggers keep."""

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
_OF_THE_ORGANS = """(:organs = '' OR coalesce(organ, '') = '' OR instr(:organs, ',' || organ || ',')
    OR is_for_the_lung AND instr(:organs, ',lung,'))"""
_LEFT_OUT = "(SELECT value FROM json_each(:without))"
_COUNTS_NOW = f"date BETWEEN :since AND :until AND (:without = '[]' OR patient_id NOT IN {_LEFT_OUT})"
_WITHIN = f"events INDEXED BY events_by_date WHERE measure = :measure AND {_COUNTS_NOW} AND {_OF_THE_ORGANS}"
_TAKEN_OFF = f"SELECT substr(date, 1, 7), final_value, kind, -1 FROM events WHERE {_OF_THE_ORGANS}"
_COUNTS = f"""
WITH exceptions AS (
    SELECT substr(date, 1, 7) AS month, kind, final_value, iif({_COUNTS_NOW}, {_VALUE}, NULL) AS value_now
    FROM events NOT INDEXED WHERE rowid IN (
        SELECT rowid FROM events WHERE measure = :measure AND final_from > :day
        UNION ALL SELECT rowid FROM events WHERE patient_id IN {_LEFT_OUT} AND +measure = :measure
    ) AND date BETWEEN :since AND :until AND {_OF_THE_ORGANS}
)
SELECT month, value, kind, sum(events) FROM (
    SELECT month, value, kind, sum(events) AS events FROM event_totals
    WHERE measure = :measure AND month BETWEEN substr(:since, 1, 7) AND substr(:until, 1, 7)
        AND {_OF_THE_ORGANS} GROUP BY 1, 2, 3
    UNION ALL {_TAKEN_OFF} AND measure = :measure AND date < :since AND date > substr(:since, 1, 7)
    UNION ALL {_TAKEN_OFF} AND measure = :measure AND date > :until AND date < substr(:until, 1, 7) || '-32'
    UNION ALL SELECT month, final_value, kind, -1 FROM exceptions
    UNION ALL SELECT month, value_now, kind, 1 FROM exceptions WHERE value_now NOT NULL
) GROUP BY 1, 2, 3 HAVING sum(events)"""
"""The totals are of whole months, so the days outside the period are taken off. They have each event in the
class that time alone leaves it in. The exceptions are not yet in it, or are of a patient who is left out."""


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
        turns = event.turns or (None, None, None)
        yield (
            number,
            event.measure,
            str(event.date),
            event.value,
            event.kind,
            event.organ,
            bool(event.course and is_for(event.course.advice, ["lung"])),
            *(day and str(day) for day in (*turns, turns[2] or turns[1])),
            "lost" if turns[2] else "untraced" if event.turns else event.value,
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
        return list(map(Count._make, self._rows(_COUNTS, measure=measure)))

    def days_to_diagnosis(self) -> list[tuple[str, int]]:
        """Each with its kind."""
        return self._rows(f"SELECT kind, days FROM {_WITHIN}", measure="diagnoses").fetchall()

    def members(self, measure: Measure, value: str | None, kind: str | None) -> list[Member]:
        query = (
            f"SELECT date, patient_id, number, {_VALUE} AS own FROM {_WITHIN}"
            " AND own = coalesce(:value, own) AND kind = coalesce(:kind, kind)"
        )
        return list(map(Member._make, self._rows(query, measure=measure, value=value, kind=kind)))
