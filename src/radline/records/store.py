"""The store: one SQLite file with the reports, each step's cached results and the timelines."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from radline.domain.errors import StoreError
from radline.domain.reports import Report
from radline.domain.timelines import Timeline

SCHEMA_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"RadL")
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS reports (
    patient_id TEXT NOT NULL, report_id TEXT NOT NULL, date TEXT NOT NULL, exam TEXT NOT NULL,
    text TEXT NOT NULL, PRIMARY KEY (patient_id, report_id)
);
CREATE TABLE IF NOT EXISTS results (
    patient_id TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (patient_id, key)
);
CREATE TABLE IF NOT EXISTS timelines (
    patient_id TEXT PRIMARY KEY, key TEXT NOT NULL, entry TEXT NOT NULL, rejections TEXT NOT NULL,
    timeline TEXT NOT NULL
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
    timeline: str
    entry: str
    """The few facts that a list of patients shows."""
    rejections: str
    """What a model claimed and the check turned down, an object a line."""


@contextmanager
def open_store(path: Path) -> Iterator["Store"]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        raise StoreError(f"Cannot create the store {path}: {error.strerror}.") from None
    try:
        with closing(sqlite3.connect(path, timeout=30)) as connection:
            _prepare(connection, path)
            yield Store(connection)
    except sqlite3.Error as error:
        raise StoreError(f"Cannot use the store {path}: {error}.") from None


def _prepare(connection: sqlite3.Connection, path: Path) -> None:
    application, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != _APPLICATION_ID:
        raise StoreError(f"{path} is not a Radline store.")
    if version > SCHEMA_VERSION:
        raise StoreError(f"{path} was written by a newer Radline; upgrade to open it.")
    if not tables:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.executescript(_SCHEMA)
    connection.execute("PRAGMA synchronous = NORMAL")


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def add_reports(self, reports: Iterable[Report]) -> None:
        """All of them, or none if reading them fails."""
        rows = ((r.patient_id, r.report_id, r.date.isoformat(), r.exam, r.text) for r in reports)
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO reports VALUES (?, ?, ?, ?, ?)", rows)

    def reports(self, patient_id: str) -> list[Report]:
        rows = self._db.execute(
            "SELECT report_id, date, exam, text FROM reports WHERE patient_id = ?"
            " ORDER BY date, length(report_id), report_id",
            (patient_id,),
        )
        return [Report(patient_id=patient_id, report_id=i, date=d, exam=e, text=t) for i, d, e, t in rows]

    def results(self, patient_id: str) -> dict[str, str]:
        return dict(self._db.execute("SELECT key, value FROM results WHERE patient_id = ?", (patient_id,)))

    def transaction(self) -> AbstractContextManager[object]:
        return self._db

    def add_results(self, patient_id: str, results: Mapping[str, str]) -> None:
        rows = ((patient_id, key, value) for key, value in results.items())
        self._db.executemany("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", rows)

    def save(self, built: Built) -> None:
        self._db.execute(
            "REPLACE INTO timelines (patient_id, key, timeline, entry, rejections) VALUES (?, ?, ?, ?, ?)",
            built,
        )

    def built_key(self, patient_id: str) -> str | None:
        row = self._db.execute("SELECT key FROM timelines WHERE patient_id = ?", (patient_id,)).fetchone()
        return row[0] if row else None

    def built(self, patient_ids: Iterable[str]) -> Iterator[Built]:
        query = "SELECT patient_id, key, timeline, entry, rejections FROM timelines WHERE patient_id = ?"
        return (Built(*row) for patient_id in patient_ids for row in self._db.execute(query, (patient_id,)))

    def timeline(self, patient_id: str) -> Timeline | None:
        return next(
            (Timeline.model_validate_json(built.timeline) for built in self.built([patient_id])), None
        )
