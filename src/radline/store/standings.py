"""The store's list of patients, by what each needs on any day. It is narrow, so a search of it is quick."""

import datetime
import sqlite3
from collections.abc import Iterable, Sequence
from typing import Literal

from radline.domain.worklists import Section, Standing, WorkFilter, WorkMarks
from radline.history.worklist.filters import conditions, search_words

Order = Literal["attention", "latest", "review", "id"]
_ORDERS = {"attention": "rank, ", "latest": "last_date DESC, ", "review": "doubts DESC, rank, ", "id": ""}
_COLUMNS = len(Standing._fields) - 1 + len(WorkMarks._fields)
_Clause = tuple[str, list[str]]


class Standings:
    def __init__(self, connection: sqlite3.Connection, scope: str | None = None) -> None:
        """With a scope, those of the timelines as they are narrowed to it."""
        self._db, self._scope = connection, [scope] if scope else []
        self._table = "narrowed_standings" if scope else "standings"
        self._where = "WHERE scope = ? AND" if scope else "WHERE"
        self._on_the_day = f"FROM {self._table} {self._where} since <= ? AND ? < until"

    def replace(self, patient_id: str, standings: Iterable[Standing]) -> None:
        key = [*self._scope, patient_id]
        self._db.execute(f"DELETE FROM {self._table} {self._where} patient_id = ?", key)
        rows = (
            (*key, *(str(v) if isinstance(v, datetime.date) else v for v in standing[:-1]), *standing.marks)
            for standing in standings
        )
        marks = ", ".join("?" * (len(key) + _COLUMNS))
        self._db.executemany(f"INSERT INTO {self._table} VALUES ({marks})", rows)

    def find(
        self, day: datetime.date, search: str, order: Order, offset: int, limit: int
    ) -> tuple[list[str], int]:
        """A page of patient ids, and how many there are. An id that is the whole search comes first."""
        words = search_words(search)
        clause = " AND ".join(["true", *["instr(words, ?)"] * len(words)]), words
        (total,), _ = self._counts(day, [clause])
        return self._page(day, clause, search, _ORDERS[order], offset, limit), total

    def work(
        self, day: datetime.date, asked: WorkFilter, section: Section | None, offset: int, limit: int
    ) -> list[str]:
        """A page of the worklist. What falls due is in the order in which it does."""
        order = "next_due, " if asked.due_within or section == "upcoming" else "rank, "
        return self._page(day, _clause(day, asked, section), asked.search, order, offset, limit)

    def count_work(
        self, day: datetime.date, lists: Iterable[tuple[WorkFilter, Section | None]]
    ) -> tuple[list[int], datetime.date | None]:
        """How many patients each list has, and the date of the newest report, in one pass."""
        return self._counts(day, [_clause(day, *one) for one in lists])

    def _page(
        self, day: datetime.date, clause: _Clause, search: str, order: str, offset: int, limit: int
    ) -> list[str]:
        rows = self._db.execute(
            f"SELECT patient_id {self._on_the_day} AND {clause[0]}"
            f" ORDER BY patient_id <> ? COLLATE NOCASE, {order}patient_id LIMIT ? OFFSET ?",
            [*self._scope, str(day), str(day), *clause[1], search.strip(), limit, offset],
        )
        return [patient_id for (patient_id,) in rows]

    def _counts(
        self, day: datetime.date, clauses: Sequence[_Clause]
    ) -> tuple[list[int], datetime.date | None]:
        counted = "".join(f"count(*) FILTER (WHERE {sql}), " for sql, _ in clauses)
        values = [*(value for _, own in clauses for value in own), *self._scope, str(day), str(day)]
        *counts, newest = self._db.execute(
            f"SELECT {counted}max(last_date) {self._on_the_day}", values
        ).fetchone()
        return counts, newest and datetime.date.fromisoformat(newest)


def _clause(day: datetime.date, asked: WorkFilter, section: Section | None) -> _Clause:
    """With no section, it is of them all."""
    wanted = [*([("section", "=", section)] if section else []), *conditions(asked, day)]
    tests = (f"instr({mark}, ?)" if test == "has" else f"{mark} {test} ?" for mark, test, _ in wanted)
    return " AND ".join(["section NOT NULL", *tests]), [value for *_, value in wanted]
