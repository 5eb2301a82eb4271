"""The store's tables, and which files may be opened as one."""

import sqlite3
from pathlib import Path

from radline.domain.errors import StoreError

SCHEMA_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"RadL")
TABLES = ("documents", "results", "timelines", "proposals", "standings", "acts", "images")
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
CREATE TABLE IF NOT EXISTS proposals (patient_id TEXT PRIMARY KEY, timeline TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS standings (
    patient_id TEXT NOT NULL, since TEXT NOT NULL, until TEXT NOT NULL, section TEXT, rank TEXT NOT NULL,
    last_date TEXT NOT NULL, doubts INTEGER NOT NULL, words TEXT NOT NULL, PRIMARY KEY (patient_id, since)
);
CREATE TABLE IF NOT EXISTS acts (
    patient_id TEXT NOT NULL, kind TEXT NOT NULL, number INTEGER NOT NULL, act TEXT NOT NULL,
    PRIMARY KEY (patient_id, kind, number)
);
CREATE TABLE IF NOT EXISTS images (
    patient_id TEXT NOT NULL, id TEXT NOT NULL, attachment TEXT NOT NULL, pixels BLOB NOT NULL,
    PRIMARY KEY (patient_id, id)
);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""


def prepare(connection: sqlite3.Connection, path: Path | None) -> None:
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
