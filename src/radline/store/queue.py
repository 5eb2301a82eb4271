"""Every patient's open doubts in order, so that a page of the review queue opens no timeline."""

import sqlite3
from collections.abc import Iterable

from radline.domain.doubts import DoubtKind, QueueEntry

DoubtRow = tuple[str, str, int, str, str]
_ORDER = ("importance", "date", "patient_id", "id")
_OF_A_KIND = "FROM doubts WHERE scope = :scope AND kind = coalesce(:kind, kind)"


def doubt_row(doubt: QueueEntry) -> DoubtRow:
    return doubt.id, doubt.kind, doubt.importance, doubt.stake, str(doubt.date or "")


class Queue:
    def __init__(self, connection: sqlite3.Connection, scope: str) -> None:
        """An empty scope is of the whole timelines, and any other of those that are narrowed to it."""
        self._db, self._scope = connection, scope

    def replace(self, patient_id: str, rows: Iterable[DoubtRow]) -> None:
        key = (self._scope, patient_id)
        self._db.execute("DELETE FROM doubts WHERE scope = ? AND patient_id = ?", key)
        self._db.executemany("INSERT INTO doubts VALUES (?, ?, ?, ?, ?, ?, ?)", (key + row for row in rows))

    def counts(self) -> dict[DoubtKind, int]:
        query = "SELECT kind, count(*) FROM doubts WHERE scope = ? GROUP BY kind"
        return dict(self._db.execute(query, (self._scope,)))

    def page(self, kind: DoubtKind | None, offset: int, limit: int) -> list[QueueEntry]:
        """The most important first, then the newest."""
        rows = self._db.execute(
            f"SELECT id, patient_id, kind, importance, stake, nullif(date, '') {_OF_A_KIND}"
            f" ORDER BY {' DESC, '.join(_ORDER)} DESC LIMIT :limit OFFSET :offset",
            {"scope": self._scope, "kind": kind, "limit": limit, "offset": offset},
        )
        return [QueueEntry(**dict(zip(QueueEntry.model_fields, row, strict=True))) for row in rows]

    def offset_of(self, kind: DoubtKind | None, patient_id: str, doubt_id: str) -> int | None:
        """None when it is not in the queue."""
        order = ", ".join(_ORDER)
        values = {"scope": self._scope, "kind": kind, "patient_id": patient_id, "id": doubt_id}
        own = f"SELECT {order} {_OF_A_KIND} AND patient_id = :patient_id AND id = :id"
        if not self._db.execute(own, values).fetchone():
            return None
        return int(
            self._db.execute(f"SELECT count(*) {_OF_A_KIND} AND ({order}) > ({own})", values).fetchone()[0]
        )
