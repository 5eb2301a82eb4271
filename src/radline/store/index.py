"""The index for questions across patients. Like facts share a description, which is judged once."""

import datetime
import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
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
            facts.append((number, hit.size_mm, *ends, json.dumps(days), hit.kind, hit.organ, terms))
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


class _Way(NamedTuple):
    """One in which a fact can earn a verdict. Both parts are SQL."""

    verdict: str
    """Of its description: a place among the verdicts, or null."""
    fits: str
    """What the fact itself must meet."""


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
        self._named = f"organ IN {self._among(asked.organ)}" if asked.organ else "true"
        self.ways = [*self._as_a_finding(), *self._as_a_gap()]
        """No fact earns a verdict in two."""
        scoped = f"({self._in_scope()} OR is_for_the_lung AND {'lung' in (scope or ())})"
        self.items = f"{self._status} AND {self._named} AND {scoped}"

    def _bind(self, value: object) -> str:
        self.values[name := f"v{len(self.values)}"] = value
        return f":{name}"

    def _among(self, values: Iterable[str]) -> str:
        return f"({', '.join(map(self._bind, values))})"

    def _has(self, *terms: str) -> str:
        return " AND ".join("instr(terms, {})".format(self._bind(f"\n{term}\n")) for term in terms)

    def _in_scope(self) -> str:
        return f"(organ IS NULL OR organ IN {self._among(self._scope)})" if self._scope else "true"

    def _as_a_finding(self) -> Iterator[_Way]:
        if self.is_of_items:
            return
        asked = self._asked
        sure = {
            field: " OR ".join(f"({self._has(*terms)})" for terms in alternatives)
            for field, alternatives in self._wanted.items()
        }
        kinds = ["finding", *(["category"] if asked.category else ["specimen"] if asked.diagnosis else [])]
        # Emphysema has no size to leave out, and a liver lesion no density.
        could = "true" if asked.type else f"(kind <> 'finding' OR {self._has('type:lesion')})"
        unstated = {name: sql for name, sql in self._unstated().items() if name in sure}
        firm = [self._in_scope(), self._named, f"kind IN {self._among(kinds)}"]
        firm += [sql for name, sql in sure.items() if name not in unstated]
        is_gone = "false" if asked.include_gone else self._has("gone")
        possible = _all(f"({sure[name]}) OR {could} AND ({silent})" for name, silent in unstated.items())
        # IS NOT TRUE stops at the first condition that fails, and coalesce would try them all.
        verdict = f"""CASE WHEN ({_all(firm)}) IS NOT TRUE THEN NULL
            WHEN {_all(sure[name] for name in unstated)} THEN iif({is_gone}, 1, 0)
            WHEN {possible} AND NOT ({is_gone}) THEN 2 END"""
        own = [self._in_time(asked.mention)]
        if asked.follow_up:
            own.append(
                "EXISTS (SELECT 1 FROM statuses WHERE statuses.patient_id = facts.patient_id"
                " AND statuses.organ = descriptions.organ AND coalesce(fact = number, true)"
                f" AND +{self._status})"
            )
        ends = ((">=", asked.min_mm), ("<=", asked.max_mm))
        size = [f"size_mm {sign} {self._bind(mm)}" for sign, mm in ends if mm is not None]
        yield _Way(verdict, _all([*size, *own]))
        if size:
            yield _Way(f"iif({verdict} IN (0, 2) AND {could}, 2, NULL)", _all(["size_mm IS NULL", *own]))

    def _unstated(self) -> dict[str, str]:
        """By field: when the reports leave it open."""
        no_density = "organ = 'lung' AND NOT instr(terms, 'density:')"
        if {"ground-glass", "part-solid"} & {*self._asked.density}:
            named = " OR ".join(self._has(f"density:{name}") for name in ("ground-glass", "part-solid"))
            no_density = f"{no_density} OR {self._has('density:subsolid')} AND NOT ({named})"
        return {"side": "NOT instr(terms, 'side:')", "density": no_density}

    def _as_a_gap(self) -> Iterator[_Way]:
        """Unplaced words, and a report that failed, may hide what is asked for."""
        is_unplaced = f"kind = 'unplaced' AND {self._in_scope()} AND coalesce({self._named}, true)"
        is_advice = self._has("may be:advice")
        is_finding = self._has("may be:lesion") if needs_a_lesion(self._asked) else f"NOT {is_advice}"
        yield _Way(
            f"CASE WHEN kind = 'failed' THEN 4 WHEN {is_unplaced} AND {not self.is_of_items} AND {is_finding}"
            " THEN 3 END",
            self._in_time("any"),
        )
        if self._asked.follow_up:
            yield _Way(f"iif({is_unplaced} AND {is_advice}, 3, NULL)", "true")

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
        facts = [(*row[:-3], self._description(*row[-3:])) for row in indexed.facts]
        for table, rows in zip(INDEX_TABLES, indexed._replace(facts=facts), strict=True):
            self._db.execute(f"DELETE FROM {table} WHERE patient_id = ?", (patient_id,))
            if rows:
                insert = f"INSERT INTO {table} VALUES (?{', ?' * len(rows[0])})"
                self._db.executemany(insert, ((patient_id, *row) for row in rows))

    def _description(self, *values: str | None) -> int | None:
        query = "SELECT id FROM descriptions WHERE kind = ? AND organ IS ? AND terms = ?"
        if known := self._db.execute(query, values).fetchone():
            return int(known[0])
        return self._db.execute("INSERT INTO descriptions VALUES (NULL, ?, ?, ?)", values).lastrowid

    def facts(self, patient_id: str) -> Facts | None:
        rows = self._db.execute("SELECT facts FROM evidence WHERE patient_id = ?", (patient_id,))
        return next((Facts.model_validate_json(text) for (text,) in rows), None)

    def events(self, patient_id: str) -> list[Event]:
        rows = self._db.execute(
            "SELECT event FROM events WHERE patient_id = ? ORDER BY number", (patient_id,)
        )
        return [Event.model_validate_json(text) for (text,) in rows]

    def events_in(
        self, period: Period, organs: Organs, day: datetime.date, without: Collection[str] = ()
    ) -> Events:
        return Events(self._db, period, organs, day, without)

    def patients(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM timelines").fetchone()[0])

    def untrue_on(self, day: datetime.date) -> list[str]:
        """The patients with a later report or action, and those whom an upgrade has not yet reached."""
        query = "SELECT patient_id FROM evidence WHERE holds_from > ?"
        if self._db.execute("SELECT count(*) FROM evidence").fetchone()[0] < self.patients():
            query = f"SELECT patient_id FROM timelines EXCEPT SELECT patient_id FROM evidence UNION {query}"
        return [one for (one,) in self._db.execute(query, (str(day),))]

    def has(self, term: str) -> bool:
        query = "SELECT 1 FROM descriptions CROSS JOIN facts ON description = id WHERE instr(terms, ?)"
        return bool(self._db.execute(query, (f"\n{term}\n",)).fetchone())

    def verdicts(self, search: Search) -> dict[Verdict, set[str]]:
        """The patients who have a fact that earns each."""
        earned: dict[Verdict, set[str]] = {verdict: set() for verdict in _VERDICTS}
        for verdict, fits in search.ways:
            theirs = f"SELECT json_group_array(patient_id) FROM facts WHERE description = id AND {fits}"
            query = f"SELECT {verdict} AS own, ({theirs}) FROM descriptions WHERE own NOT NULL"
            for at, patient_ids in self._db.execute(query, search.values):
                earned[_VERDICTS[at]].update(json.loads(patient_ids))
        if search.is_of_items:
            query = f"SELECT json_group_array(patient_id) FROM statuses WHERE {search.items}"
            earned["hit"].update(json.loads(self._db.execute(query, search.values).fetchone()[0]))
        return earned

    def met(self, search: Search, patient_id: str, verdicts: Sequence[Verdict]) -> list[tuple[int, Verdict]]:
        """The numbers of the patient's facts that earn one of these verdicts."""
        ways = ", ".join(f"iif({fits}, {verdict}, NULL)" for verdict, fits in search.ways)
        query = f"SELECT number, coalesce({ways}, NULL) AS own FROM facts CROSS JOIN descriptions"
        query += " ON description = id WHERE patient_id = :id AND own NOT NULL"
        rows = self._db.execute(f"{query} ORDER BY own, number", {**search.values, "id": patient_id})
        return [(number, _VERDICTS[at]) for number, at in rows if _VERDICTS[at] in verdicts]

    def items(self, search: Search, patient_id: str) -> list[int]:
        """The numbers of the patient's items that have a wanted status."""
        query = f"SELECT item FROM statuses WHERE patient_id = :id AND {search.items} ORDER BY item"
        return [at for (at,) in self._db.execute(query, {**search.values, "id": patient_id})]
