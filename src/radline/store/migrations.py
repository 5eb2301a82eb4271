"""The store's schema, as the ordered steps that lead to it. A released step is never edited."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from radline.domain.errors import StoreError

_APPLICATION_ID = int.from_bytes(b"RadL")


class Migration(NamedTuple):
    version: int
    sql: str
    """Statements that end in semicolons. To alter a column, copy its table into a new one."""
    rebuilds: bool = False
    """Whether to work out again what is derived from each proposal: corrections, summary and worklist."""


_FIRST_RELEASE = """
CREATE TABLE documents (
    patient_id TEXT NOT NULL, digest TEXT NOT NULL, received INTEGER NOT NULL, document TEXT NOT NULL,
    PRIMARY KEY (patient_id, digest)
);
CREATE INDEX documents_by_arrival ON documents (received);
CREATE TABLE results (
    patient_id TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (patient_id, key)
);
CREATE TABLE timelines (
    patient_id TEXT PRIMARY KEY, key TEXT NOT NULL, entry TEXT NOT NULL, agenda TEXT NOT NULL,
    rejections TEXT NOT NULL, timeline TEXT NOT NULL
);
CREATE TABLE proposals (patient_id TEXT PRIMARY KEY, timeline TEXT NOT NULL);
CREATE TABLE standings (
    patient_id TEXT NOT NULL, since TEXT NOT NULL, until TEXT NOT NULL, section TEXT, rank TEXT NOT NULL,
    last_date TEXT NOT NULL, doubts INTEGER NOT NULL, words TEXT NOT NULL, PRIMARY KEY (patient_id, since)
);
CREATE TABLE acts (
    patient_id TEXT NOT NULL, kind TEXT NOT NULL, number INTEGER NOT NULL, act TEXT NOT NULL,
    PRIMARY KEY (patient_id, kind, number)
);
CREATE TABLE images (
    patient_id TEXT NOT NULL, id TEXT NOT NULL, attachment TEXT NOT NULL, pixels BLOB NOT NULL,
    PRIMARY KEY (patient_id, id)
);
"""
_REVISIONS = """
ALTER TABLE timelines RENAME TO old_timelines;
CREATE TABLE timelines (
    patient_id TEXT PRIMARY KEY, key TEXT NOT NULL, revision TEXT NOT NULL, entry TEXT NOT NULL,
    agenda TEXT NOT NULL, rejections TEXT NOT NULL, timeline TEXT NOT NULL, proposal TEXT
);
INSERT INTO timelines
    SELECT patient_id, key, '', entry, agenda, rejections, old_timelines.timeline, proposals.timeline
    FROM old_timelines LEFT JOIN proposals USING (patient_id);
DROP TABLE old_timelines;
DROP TABLE proposals;
"""
MIGRATIONS = (Migration(2, _FIRST_RELEASE), Migration(3, _REVISIONS, rebuilds=True))


def migrate(connection: sqlite3.Connection, path: Path | None, rebuild: Callable[[], None]) -> None:
    """Takes every missing step in one transaction, so that a kill on the way leaves the old store whole.

    `rebuild` is today's code, so it runs once, after the last step.
    """
    if not _missing_steps(connection, path):
        return
    connection.execute("PRAGMA journal_mode = WAL")
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        steps = _missing_steps(connection, path)  # another process may have got there first
        for step in steps:
            for statement in step.sql.split(";\n"):  # `executescript` would commit
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {step.version}")
        connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        if any(step.rebuilds for step in steps):
            rebuild()


def _missing_steps(connection: sqlite3.Connection, path: Path | None) -> list[Migration]:
    application, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != _APPLICATION_ID:
        raise StoreError(f"{path} is not a Radline store.")
    if version > MIGRATIONS[-1].version:
        raise StoreError(f"{path} was written by a newer Radline; upgrade to open it.")
    return [step for step in MIGRATIONS if step.version > version]
