"""The stored timelines as commands read them: whole, or narrowed to some organs."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from radline.domain.timelines import Timeline
from radline.store.built import AS_TEXT, Built
from radline.store.index import Index
from radline.store.queue import Queue
from radline.store.standings import Standings

_TABLES = ("narrowed", "standings", "doubts")
_MOST_SCOPES = 4
"""Each is another copy of the timelines, so only the latest few are kept."""


class Timelines:
    def __init__(self, connection: sqlite3.Connection, scope: str | None = None) -> None:
        self._db, self.standings = connection, Standings(connection, scope or "")
        self.index, self.queue = Index(connection), Queue(connection, scope or "")
        self._scope = [scope] if scope else []
        self._rows = "narrowed WHERE scope = ? AND revision NOT NULL" if scope else "timelines WHERE true"

    def column(self, name: str, patient_ids: Iterable[str]) -> Iterator[str]:
        """One field of `Built`, for each of these patients that has a timeline."""
        return self._of_each(Built._fields[Built._fields.index(name)], patient_ids)

    def as_json(self, patient_ids: Iterable[str]) -> Iterator[bytes]:
        return self._of_each("CAST(timeline AS BLOB)", patient_ids)

    def timelines(self, patient_ids: Iterable[str]) -> Iterator[Timeline]:
        return map(Timeline.model_validate_json, self.as_json(patient_ids))

    def _of_each(self, field: str, patient_ids: Iterable[str]) -> Iterator[Any]:
        query = f"SELECT {field} FROM {self._rows} AND patient_id = ?"
        return (value for one in patient_ids for (value,) in self._db.execute(query, [*self._scope, one]))

    def patient_ids(self) -> list[str]:
        query = f"SELECT patient_id FROM {self._rows} ORDER BY patient_id"
        return [one for (one,) in self._db.execute(query, self._scope)]

    def agendas(self) -> Iterator[str]:
        return (agenda for (agenda,) in self._db.execute(f"SELECT agenda FROM {self._rows}", self._scope))


class Narrowed(Timelines):
    """A cache, so that a list is as quick for some organs as for all. Saving a timeline outdates it."""

    def __init__(self, connection: sqlite3.Connection, organs: Iterable[str]) -> None:
        super().__init__(connection, ",".join(organs))

    def outdated(self) -> list[str]:
        query = (
            "SELECT (SELECT count(*) FROM timelines) - count(*) FROM narrowed WHERE scope = ? AND is_current"
        )
        if not self._db.execute(query, self._scope).fetchone()[0]:
            return []
        query = (
            "SELECT patient_id FROM timelines"
            " EXCEPT SELECT patient_id FROM narrowed WHERE scope = ? AND is_current"
        )
        return [one for (one,) in self._db.execute(query, self._scope)]

    def leaves_out(self, patient_id: str) -> bool:
        query = (
            "SELECT 1 FROM narrowed WHERE scope = ? AND patient_id = ? AND is_current AND revision IS NULL"
        )
        return bool(self._db.execute(query, [*self._scope, patient_id]).fetchone())

    def save(self, patient_id: str, part: Built | None) -> None:
        """With None, notes that the patient is out of scope."""
        values = (
            (part.revision, part.entry, part.agenda, part.rejections, part.timeline) if part else [None] * 5
        )
        self._db.execute(
            f"REPLACE INTO narrowed VALUES (?, ?, 1, ?, ?, ?, ?, {AS_TEXT})",
            [*self._scope, patient_id, *values],
        )
        self.standings.replace(patient_id, part.standings if part else ())
        self.queue.replace(patient_id, part.doubts if part else ())

    def drop_old_scopes(self) -> None:
        query = "SELECT scope FROM narrowed WHERE scope <> ? GROUP BY scope ORDER BY max(rowid) DESC"
        old = self._db.execute(query, self._scope).fetchall()[_MOST_SCOPES - 1 :]
        for table in _TABLES:
            self._db.executemany(f"DELETE FROM {table} WHERE scope = ?", old)

    @contextmanager
    def in_private_tables(self) -> Iterator[None]:
        """For a read-only store. Temporary tables hide the store's own until the connection closes."""
        self._db.execute("PRAGMA query_only = OFF")
        for table, key in zip(_TABLES, ("", ", since", ", id"), strict=True):
            self._db.execute(
                f"CREATE TEMP TABLE {table} AS SELECT * FROM {table} WHERE scope = ?", self._scope
            )
            self._db.execute(f"CREATE UNIQUE INDEX temp.{table}_key ON {table} (patient_id, scope{key})")
        self._db.execute("CREATE INDEX temp.narrowed_by_scope ON narrowed (scope, patient_id, is_current)")
        yield
        self._db.execute("PRAGMA query_only = ON")
