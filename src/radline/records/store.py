"""The store: one SQLite file with every version received, each step's results and the timelines."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from radline.domain.errors import StoreError
from radline.domain.hashing import digest
from radline.domain.images import Attachment
from radline.domain.reports import Document
from radline.domain.timelines import Timeline
from radline.records.versions import Record, settle

SCHEMA_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"RadL")
_TABLES = ("documents", "results", "timelines", "images")
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS documents (
    patient_id TEXT NOT NULL, digest TEXT NOT NULL, received INTEGER NOT NULL, document TEXT NOT NULL,
    PRIMARY KEY (patient_id, digest)
);
CREATE INDEX IF NOT EXISTS documents_by_arrival ON documents (received);
CREATE TABLE IF NOT EXISTS results (
    patient_id TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (patient_id, key)
);
CREATE TABLE IF NOT EXISTS timelines (
    patient_id TEXT PRIMARY KEY, key TEXT NOT NULL, entry TEXT NOT NULL, agenda TEXT NOT NULL,
    rejections TEXT NOT NULL, timeline TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS images (
    patient_id TEXT NOT NULL, id TEXT NOT NULL, attachment TEXT NOT NULL, pixels BLOB NOT NULL,
    PRIMARY KEY (patient_id, id)
);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""


class Built(NamedTuple):
    """A patient's finished timeline, as JSON."""

    patient_id: str
    key: str
    """A hash of the reports and the method that made it."""
    entry: str
    """The few facts that a list of patients shows."""
    agenda: str
    """What the worklist needs, so that it opens no timeline."""
    rejections: str
    """What a model claimed and the check turned down, an object a line."""
    timeline: str


@contextmanager
def open_store(path: Path | None) -> Iterator["Store"]:
    """With no path, a store that vanishes when it is closed."""
    try:
        if path and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
    except OSError as error:
        raise StoreError(f"Cannot create the store {path}: {error.strerror}.") from None
    try:
        with closing(sqlite3.connect(path or "", timeout=30)) as connection:
            _prepare(connection, path)
            yield Store(connection)
    except sqlite3.Error as error:
        raise StoreError(f"Cannot use the store {path}: {error}.") from None


def _prepare(connection: sqlite3.Connection, path: Path | None) -> None:
    application, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != _APPLICATION_ID:
        raise StoreError(f"{path} is not a Radline store.")
    if version > SCHEMA_VERSION:
        raise StoreError(f"{path} was written by a newer Radline; upgrade to open it.")
    if version < SCHEMA_VERSION:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.executescript(_SCHEMA)
    connection.execute("PRAGMA synchronous = NORMAL")


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def transaction(self) -> AbstractContextManager[object]:
        return self._db

    def add_documents(self, documents: Iterable[Document]) -> int:
        """All of them, or none if reading them fails. Returns how many were not repeats of one another."""
        (latest,) = self._db.execute("SELECT coalesce(max(received), 0) FROM documents").fetchone()
        written = ((document.patient_id, document.model_dump_json()) for document in documents)
        rows = (
            (patient, digest(text), number, text)
            for number, (patient, text) in enumerate(written, latest + 1)
        )
        with self._db:
            self._db.executemany(
                "INSERT INTO documents VALUES (?, ?, ?, ?)"
                " ON CONFLICT DO UPDATE SET received = excluded.received",
                rows,
            )
        return int(
            self._db.execute("SELECT count(*) FROM documents WHERE received > ?", (latest,)).fetchone()[0]
        )

    def count_documents(self, patient_id: str) -> int:
        rows = self._db.execute("SELECT count(*) FROM documents WHERE patient_id = ?", (patient_id,))
        return int(rows.fetchone()[0])

    def record(self, patient_id: str) -> Record:
        rows = self._db.execute(
            "SELECT document FROM documents WHERE patient_id = ? ORDER BY received", (patient_id,)
        )
        return settle(Document.model_validate_json(text) for (text,) in rows)

    def results(self, patient_id: str) -> dict[str, str]:
        return dict(self._db.execute("SELECT key, value FROM results WHERE patient_id = ?", (patient_id,)))

    def add_results(self, patient_id: str, results: Mapping[str, str]) -> None:
        rows = ((patient_id, key, value) for key, value in results.items())
        self._db.executemany("REPLACE INTO results VALUES (?, ?, ?)", rows)

    def save(self, built: Built) -> None:
        self._db.execute("REPLACE INTO timelines VALUES (?, ?, ?, ?, ?, ?)", built)

    def drop_timeline(self, patient_id: str) -> None:
        with self._db:
            self._db.execute("DELETE FROM timelines WHERE patient_id = ?", (patient_id,))

    def column(self, name: str, patient_ids: Iterable[str]) -> Iterator[str]:
        """One field of `Built`, for each of these patients that has a timeline."""
        query = f"SELECT {Built._fields[Built._fields.index(name)]} FROM timelines WHERE patient_id = ?"
        return (value for patient_id in patient_ids for (value,) in self._db.execute(query, (patient_id,)))

    def timelines(self, patient_ids: Iterable[str]) -> Iterator[Timeline]:
        return map(Timeline.model_validate_json, self.column("timeline", patient_ids))

    def agendas(self) -> Iterator[str]:
        return (agenda for (agenda,) in self._db.execute("SELECT agenda FROM timelines"))

    def add_attachment(self, attachment: Attachment, pixels: bytes) -> None:
        row = (attachment.patient_id, attachment.id, attachment.model_dump_json(), pixels)
        with self._db:
            self._db.execute("REPLACE INTO images VALUES (?, ?, ?, ?)", row)

    def update_attachment(self, attachment: Attachment) -> None:
        row = (attachment.model_dump_json(), attachment.patient_id, attachment.id)
        with self._db:
            self._db.execute("UPDATE images SET attachment = ? WHERE patient_id = ? AND id = ?", row)

    def attachments(self, patient_id: str) -> list[Attachment]:
        """Oldest first."""
        rows = self._db.execute(
            "SELECT attachment FROM images WHERE patient_id = ? ORDER BY rowid", (patient_id,)
        )
        return sorted((Attachment.model_validate_json(text) for (text,) in rows), key=lambda a: a.date)

    def pixels(self, attachment: Attachment) -> bytes | None:
        key = (attachment.patient_id, attachment.id)
        rows = self._db.execute("SELECT pixels FROM images WHERE patient_id = ? AND id = ?", key)
        return next((pixels for (pixels,) in rows), None)

    def forget(self, patient_id: str) -> None:
        """Deleting leaves bytes in free pages and in the log, so the file is rebuilt and the log cut."""
        self._db.execute("PRAGMA secure_delete = ON")
        with self._db:
            for table in _TABLES:
                self._db.execute(f"DELETE FROM {table} WHERE patient_id = ?", (patient_id,))
        self._db.execute("VACUUM")
        is_blocked, *_ = self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_blocked:
            raise StoreError(
                "The patient is deleted, but a reader holds old pages; close it, then run any command."
            )
