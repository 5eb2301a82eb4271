"""The store's list of patients, by what each needs on any day. A page of it is read off an index."""

import datetime
import sqlite3
from collections.abc import Iterable, Sequence
from typing import Literal

from radline.domain.worklists import Section, Standing, WorkFilter, WorkMarks
from radline.history.worklist.filters import conditions, search_words

Order = Literal["attention", "latest", "review", "id"]
_ORDERS = {"attention": "rank, ", "latest": "last_date DESC, ", "review": "doubts DESC, rank, ", "id": ""}
_BY_DUE_DATE = "next_due, "
_COLUMNS = len(Standing._fields) - 1 + len(WorkMarks._fields)
_FEW = 1000
"""So many patients are sorted. Among more, going through everyone in an index's order soon fills a page."""
_TRIGRAM = 3
_MATCHING = "FROM patient_words WHERE patient_words MATCH ?"
_HAS_THE_WORDS = (
    f"patient_id IN (SELECT patient_id FROM main.standings WHERE id IN (SELECT rowid {_MATCHING}))"
)
_Tests = list[tuple[str, str]]
"""Conditions in SQL, each with its one value."""


class Standings:
    def __init__(self, connection: sqlite3.Connection, scope: str) -> None:
        """An empty scope is of the whole timelines, and any other of those that are narrowed to it."""
        self._db, self._scope = connection, scope

    def replace(self, patient_id: str, standings: Iterable[Standing]) -> None:
        key = [self._scope, patient_id]
        self._db.execute("DELETE FROM standings WHERE scope = ? AND patient_id = ?", key)
        rows = (
            (*key, *(str(v) if isinstance(v, datetime.date) else v for v in standing[:-1]), *standing.marks)
            for standing in standings
        )
        self._db.executemany(f"INSERT INTO standings VALUES ({'?, ' * (len(key) + _COLUMNS)}NULL)", rows)

    def find(
        self, day: datetime.date, search: str, order: Order, offset: int, limit: int
    ) -> tuple[list[str], int]:
        """A page of patient ids, and how many there are. An id that is the whole search comes first."""
        words, total = search_words(search), None
        tests = [("instr(words, ?)", word) for word in words]
        if indexed := [word for word in words if len(word) >= _TRIGRAM and word.isalnum()]:
            match = " ".join(f'"{word}"' for word in indexed)
            (most,) = self._db.execute(f"SELECT count(*) {_MATCHING}", (match,)).fetchone()
            # The index has the whole timelines' words, of which a narrowed one has only some.
            total = most if indexed == words and not self._scope else None
            tests += [(_HAS_THE_WORDS, match)] if most <= _FEW else []
        if total is None:
            (total,) = self._counts(day, [tests])
        return self._page(day, tests, total, search, _ORDERS[order], offset, limit), total

    def work(
        self,
        day: datetime.date,
        asked: WorkFilter,
        section: Section | None,
        total: int,
        offset: int,
        limit: int,
    ) -> list[str]:
        """A page of a worklist of `total` patients. What falls due is in the order in which it does."""
        order = _BY_DUE_DATE if asked.due_within or section == "upcoming" else _ORDERS["attention"]
        return self._page(day, _tests(day, asked, section), total, asked.search, order, offset, limit)

    def listed(self, day: datetime.date, asked: WorkFilter, looks_ahead: bool) -> list[str]:
        """Everyone on a worklist, in no order."""
        tests = [*_tests(day, asked, None), *([] if looks_ahead else [("section <> ?", "upcoming")])]
        where, values = _all([*self._on(day, tests), *tests])
        return [one for (one,) in self._db.execute(f"SELECT patient_id FROM standings WHERE {where}", values)]

    def count_work(self, day: datetime.date, lists: Iterable[tuple[WorkFilter, Section | None]]) -> list[int]:
        return self._counts(day, [_tests(day, *one) for one in lists])

    def newest_report(self) -> datetime.date | None:
        query = "SELECT last_date FROM standings WHERE +scope = ? ORDER BY last_date DESC LIMIT 1"
        return next((datetime.date.fromisoformat(d) for (d,) in self._db.execute(query, [self._scope])), None)

    def _on(self, day: datetime.date, tests: _Tests, in_order: bool = False) -> _Tests:
        """A plus sign keeps SQLite from looking rows up by the day, when there is a shorter way."""
        sign = "+" if in_order or _HAS_THE_WORDS in dict(tests) else ""
        return [(f"{sign}scope = ?", self._scope), ("+since <= ?", str(day)), (f"{sign}until > ?", str(day))]

    def _page(
        self, day: datetime.date, tests: _Tests, total: int, search: str, order: str, offset: int, limit: int
    ) -> list[str]:
        query = "SELECT 1 FROM timelines WHERE patient_id = ? COLLATE NOCASE"
        is_an_id = self._db.execute(query, [search := search.strip()]).fetchone()
        in_order = total > _FEW and order != _BY_DUE_DATE and not is_an_id
        where, values = _all([*self._on(day, tests, in_order), *tests])
        first, own = ("", []) if in_order else ("patient_id <> ? COLLATE NOCASE, ", [search])
        rows = self._db.execute(
            f"SELECT patient_id FROM standings WHERE {where}"
            f" ORDER BY {first}{order}patient_id LIMIT ? OFFSET ?",
            [*values, *own, limit, offset],
        )
        return [patient_id for (patient_id,) in rows]

    def _counts(self, day: datetime.date, lists: Sequence[_Tests]) -> list[int]:
        """In one pass, which makes a test that the lists share only once."""
        shared = [test for test in lists[0] if all(test in tests for tests in lists)]
        parts = [_all(test for test in tests if test not in shared) for tests in lists]
        where, values = _all([*self._on(day, shared), *shared])
        counted = ", ".join(f"count(*) FILTER (WHERE {sql})" for sql, _ in parts)
        values = [*(value for _, own in parts for value in own), *values]
        return list(self._db.execute(f"SELECT {counted} FROM standings WHERE {where}", values).fetchone())


def _all(tests: Iterable[tuple[str, str]]) -> tuple[str, list[str]]:
    own = list(tests)
    return " AND ".join(sql for sql, _ in own) or "true", [value for _, value in own]


def _tests(day: datetime.date, asked: WorkFilter, section: Section | None) -> _Tests:
    """With no section, they are of them all."""
    wanted = [
        ("section", ">", ""),
        *([("section", "=", section)] if section else []),
        *conditions(asked, day),
    ]
    return [
        (f"instr({mark}, ?)" if test == "has" else f"{mark} {test} ?", value) for mark, test, value in wanted
    ]
