"""The index for questions across patients. Its rows are narrow, so one pass over them is quick."""

import datetime
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, get_args

from radline.domain.cohorts import Facts, Filter
from radline.domain.programme import Event, Period
from radline.history.cohort.terms import needs_a_lesion, wanted
from radline.history.scope import Organs
from radline.history.worklist.ranking import statuses
from radline.store.programme import Events, event_rows

INDEX_TABLES = ("facts", "statuses", "evidence", "events")
Verdict = Literal["hit", "gone", "unstated", "unplaced", "failed"]
"""What a filter makes of a fact that it does not rule out."""
_VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


class Indexed(NamedTuple):
    """One patient's rows in each table, without their id. It is plain data, so a worker can return it."""

    facts: list[tuple[Any, ...]]
    statuses: list[tuple[Any, ...]]
    evidence: list[tuple[Any, ...]]
    events: list[tuple[Any, ...]]

    @classmethod
    def of(cls, own: Facts, events: Iterable[Event]) -> "Indexed":
        facts = []
        for number, fact in enumerate(own.facts):
            hit, terms = fact.hit, "\n".join(["", *fact.terms, ""])
            days = [str(hit.citations[at].date) for at in fact.grounds["mention"]] or [str(hit.first_date)]
            ends = str(hit.first_date), str(hit.last_date)
            facts.append((number, hit.kind, hit.organ, hit.size_mm, *ends, json.dumps(days), terms))
        numbers = {fact.hit.finding_id: at for at, fact in enumerate(own.facts)} | {None: None}
        stretches = [
            (
                at,
                str(since),
                str(until),
                status,
                one.item.organ,
                one.is_for_the_lung,
                numbers.get(one.finding_id),
            )
            for at, one in enumerate(own.pending)
            for since, until, status in statuses(one.item)
        ]
        evidence = [(str(own.holds_from), own.model_dump_json(exclude_defaults=True))]
        return cls(facts, stretches, evidence, list(event_rows(events)))


class Search:
    """A filter as SQL. Every value is bound, and none is written into it."""

    def __init__(self, asked: Filter, day: datetime.date, scope: Organs) -> None:
        self.values: dict[str, object] = {}
        self._asked, self._scope = asked, scope
        self._wanted = wanted(asked)
        self.is_of_items = bool(asked.follow_up) and set(asked.conditions) <= {
            "follow_up",
            "organ",
            "include_gone",
        }
        """It asks for worklist items, and for no finding."""
        today = self._bind(str(day))
        self._status = f"status IN {self._among(asked.follow_up)} AND since <= {today} AND {today} < until"
        self.verdict = self._verdict()
        """A fact's place among the verdicts, or null."""
        scoped = f"({self._in_scope()} OR is_for_the_lung AND {'lung' in (scope or ())})"
        named = f"organ IN {self._among(asked.organ)}" if asked.organ else "true"
        self.items = f"{self._status} AND {named} AND {scoped}"

    def _bind(self, value: object) -> str:
        self.values[name := f"v{len(self.values)}"] = value
        return f":{name}"

    def _among(self, values: Iterable[str]) -> str:
        return f"({', '.join(map(self._bind, values))})"

    def _has(self, *terms: str) -> str:
        return " AND ".join("instr(terms, {})".format(self._bind(f"\n{term}\n")) for term in terms)

    def _in_scope(self) -> str:
        return f"(organ IS NULL OR organ IN {self._among(self._scope)})" if self._scope else "true"

    def _verdict(self) -> str:
        asked = self._asked
        named = f"organ IN {self._among(asked.organ)}" if asked.organ else "true"
        cases = [
            f"WHEN NOT {self._in_scope()} THEN NULL",
            f"WHEN kind = 'unplaced' THEN iif(coalesce({named}, true) AND ({self._may_hide()}), 3, NULL)",
            f"WHEN kind = 'failed' THEN iif({self._in_time('any')}, 4, NULL)",
        ]
        if not self.is_of_items:
            sure, unstated = self._conditions()
            is_gone = "false" if asked.include_gone else self._has("gone")
            possible = _all(f"({sure[name]}) OR ({silent})" for name, silent in unstated.items())
            firm = _all([named, *(sql for name, sql in sure.items() if name not in unstated)])
            cases += [  # IS NOT TRUE stops at the first condition that fails, and coalesce would try them all
                f"WHEN ({firm}) IS NOT TRUE THEN NULL",
                f"WHEN {_all(sure[name] for name in unstated)} THEN iif({is_gone}, 1, 0)",
                f"WHEN {possible} AND NOT ({is_gone}) THEN 2",
            ]
        return f"CASE {' '.join(cases)} END"

    def _may_hide(self) -> str:
        """Whether unplaced words may be what is asked for."""
        is_advice = self._has("may be:advice")
        if self.is_of_items:
            return is_advice
        is_finding = self._has("may be:lesion") if needs_a_lesion(self._asked) else f"NOT {is_advice}"
        in_time = f"{is_finding} AND {self._in_time('any')}"
        return f"{in_time} OR {is_advice}" if self._asked.follow_up else in_time

    def _conditions(self) -> tuple[dict[str, str], dict[str, str]]:
        """By field: when it is met and, for some, when the reports leave it open."""
        asked = self._asked
        sure = {
            field: " OR ".join(f"({self._has(*terms)})" for terms in alternatives)
            for field, alternatives in self._wanted.items()
        }
        kinds = ["finding", *(["category"] if asked.category else ["specimen"] if asked.diagnosis else [])]
        sure["kind"], sure["dates"] = f"kind IN {self._among(kinds)}", self._in_time(asked.mention)
        if ends := [
            (sign, mm) for sign, mm in ((">=", asked.min_mm), ("<=", asked.max_mm)) if mm is not None
        ]:
            sure["size"] = _all(f"size_mm {sign} {self._bind(mm)}" for sign, mm in ends)
        if asked.follow_up:
            sure["follow_up"] = (
                "EXISTS (SELECT 1 FROM statuses WHERE statuses.patient_id = facts.patient_id"
                f" AND statuses.organ = facts.organ AND coalesce(fact = number, true) AND {self._status})"
            )
        # Emphysema has no size to leave out, and a liver lesion no density.
        could = "true" if asked.type else f"kind <> 'finding' OR {self._has('type:lesion')}"
        no_density = "organ = 'lung' AND NOT instr(terms, 'density:')"
        if {"ground-glass", "part-solid"} & {*asked.density}:
            named = " OR ".join(self._has(f"density:{name}") for name in ("ground-glass", "part-solid"))
            no_density = f"{no_density} OR {self._has('density:subsolid')} AND NOT ({named})"
        silent = {"size": "size_mm IS NULL", "side": "NOT instr(terms, 'side:')", "density": no_density}
        return sure, {name: _all([could, sql]) for name, sql in silent.items() if name in sure}

    def _in_time(self, mention: str) -> str:
        since, until = self._asked.since, self._asked.until
        if not (since or until):
            return "true"
        low, high = self._bind(str(since or datetime.date.min)), self._bind(str(until or datetime.date.max))
        if mention != "any":
            return f"{'first_date' if mention == 'first' else 'last_date'} BETWEEN {low} AND {high}"
        return (
            f"last_date >= {low} AND first_date <= {high} AND (first_date >= {low} OR last_date <= {high}"
            f" OR EXISTS (SELECT 1 FROM json_each(dates) WHERE value BETWEEN {low} AND {high}))"
        )


def _all(conditions: Iterable[str]) -> str:
    return " AND ".join(f"({sql})" for sql in conditions) or "true"


class Index:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def replace(self, patient_id: str, indexed: Indexed) -> None:
        for table, rows in zip(INDEX_TABLES, indexed, strict=True):
            self._db.execute(f"DELETE FROM {table} WHERE patient_id = ?", (patient_id,))
            if rows:
                insert = f"INSERT INTO {table} VALUES (?{', ?' * len(rows[0])})"
                self._db.executemany(insert, ((patient_id, *row) for row in rows))

    def facts(self, patient_id: str) -> Facts | None:
        rows = self._db.execute("SELECT facts FROM evidence WHERE patient_id = ?", (patient_id,))
        return next((Facts.model_validate_json(text) for (text,) in rows), None)

    def events(self, patient_id: str) -> list[Event]:
        rows = self._db.execute(
            "SELECT event FROM events WHERE patient_id = ? ORDER BY number", (patient_id,)
        )
        return [Event.model_validate_json(text) for (text,) in rows]

    def events_in(
        self, period: Period, organs: Organs, day: datetime.date, without: Sequence[str] = ()
    ) -> Events:
        return Events(self._db, period, organs, day, without)

    def newest_report(self) -> datetime.date | None:
        (day,) = self._db.execute("SELECT max(last_date) FROM standings").fetchone()
        return datetime.date.fromisoformat(day) if day else None

    def untrue_on(self, day: datetime.date) -> list[str]:
        """The patients with a later report or action, and those whom an upgrade has not yet reached."""
        query = (
            "SELECT patient_id FROM timelines"
            " EXCEPT SELECT patient_id FROM evidence INDEXED BY evidence_by_day WHERE holds_from <= ?"
        )
        return [one for (one,) in self._db.execute(query, (str(day),))]

    def has(self, term: str) -> bool:
        query = "SELECT 1 FROM facts WHERE instr(terms, ?)"
        return bool(self._db.execute(query, (f"\n{term}\n",)).fetchone())

    def verdicts(self, search: Search) -> Iterator[tuple[str, Verdict]]:
        """Each patient, with each verdict that some fact of theirs earns."""
        query = f"SELECT patient_id, sum(DISTINCT 1 << {search.verdict}) FROM facts"
        for one, bits in self._db.execute(
            f"{query} WHERE {search.verdict} NOT NULL GROUP BY 1", search.values
        ):
            yield from ((one, verdict) for at, verdict in enumerate(_VERDICTS) if bits >> at & 1)
        if search.is_of_items:
            rows = self._db.execute(f"SELECT patient_id FROM statuses WHERE {search.items}", search.values)
            yield from ((one, "hit") for (one,) in rows)

    def met(self, search: Search, patient_id: str, verdicts: Sequence[Verdict]) -> list[tuple[int, Verdict]]:
        """The numbers of the patient's facts that earn one of these verdicts."""
        query = f"SELECT number, {search.verdict} AS own FROM facts WHERE patient_id = :id AND own NOT NULL"
        rows = self._db.execute(f"{query} ORDER BY own, number", {**search.values, "id": patient_id})
        return [(number, _VERDICTS[at]) for number, at in rows if _VERDICTS[at] in verdicts]

    def items(self, search: Search, patient_id: str) -> list[int]:
        """The numbers of the patient's items that have a wanted status."""
        query = f"SELECT item FROM statuses WHERE patient_id = :id AND {search.items}"
        return [at for (at,) in self._db.execute(query, {**search.values, "id": patient_id})]
