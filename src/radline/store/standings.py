"""The store's list of patients, by what each needs on any day. It is narrow, so a search of it is quick."""

import datetime
import sqlite3
from collections.abc import Iterable
from typing import Literal

from radline.domain.worklists import Section, Standing

Order = Literal["attention", "latest", "review", "id"]
_ORDERS = {"attention": "rank, ", "latest": "last_date DESC, ", "review": "doubts DESC, rank, ", "id": ""}
_MOST_WORDS = 8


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
            (*key, *(str(v) if isinstance(v, datetime.date) else v for v in standing))
            for standing in standings
        )
        marks = ", ".join("?" * (len(key) + len(Standing._fields)))
        self._db.executemany(f"INSERT INTO {self._table} VALUES ({marks})", rows)

    def find(
        self, day: datetime.date, search: str, section: Section | None, order: Order, offset: int, limit: int
    ) -> tuple[list[str], int]:
        """A page of patient ids, and how many there are. An id that is the whole search comes first."""
        words = search.casefold().split()[:_MOST_WORDS]
        conditions = [("instr(words, ?)", word) for word in words]
        if section:
            conditions.append(("section = ?", section))
        where = " AND ".join([self._on_the_day, *(condition for condition, _ in conditions)])
        values = [*self._scope, str(day), str(day), *(value for _, value in conditions)]
        (total,) = self._db.execute(f"SELECT count(*) {where}", values).fetchone()
        rows = self._db.execute(
            f"SELECT patient_id {where} ORDER BY patient_id <> ? COLLATE NOCASE, {_ORDERS[order]}patient_id"
            " LIMIT ? OFFSET ?",
            [*values, search.strip(), limit, offset],
        )
        return [patient_id for (patient_id,) in rows], total

    def sections(self, day: datetime.date) -> tuple[dict[Section, int], datetime.date | None]:
        """How many patients each section has, and the date of the newest report."""
        query = f"SELECT section, count(*), max(last_date) {self._on_the_day} GROUP BY section"
        rows = self._db.execute(query, [*self._scope, str(day), str(day)]).fetchall()
        newest = max((datetime.date.fromisoformat(last) for *_, last in rows), default=None)
        return {section: count for section, count, _ in rows if section}, newest
