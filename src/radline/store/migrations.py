"""The store's schema, as the ordered steps that lead to it. A released step is never edited."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from radline.domain.errors import StoreError
from radline.store.identity import plain_number

_TRIES = 20
_APPLICATION_ID = int.from_bytes(b"RadL")


class Migration(NamedTuple):
    version: int
    sql: str
    """Statements that end in semicolons. To alter a column, copy its table into a new one."""
    rebuilds: bool = False
    """Whether to settle each patient's reports again, and to have their timeline built anew."""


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
_LEDGER = """
CREATE TABLE imports (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, signed TEXT NOT NULL, state TEXT NOT NULL,
    inputs TEXT NOT NULL, outcomes TEXT, undone TEXT
);
CREATE TABLE files (
    number INTEGER PRIMARY KEY, import INTEGER NOT NULL, source TEXT NOT NULL, content TEXT NOT NULL,
    notes TEXT NOT NULL DEFAULT '[]', is_usable INTEGER NOT NULL DEFAULT 0,
    is_replaced INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX files_by_import ON files (import);
CREATE INDEX files_by_content ON files (content);
CREATE TABLE items (
    number INTEGER PRIMARY KEY, file INTEGER NOT NULL, line INTEGER, outcome TEXT, reason TEXT NOT NULL,
    digest TEXT, record_number TEXT NOT NULL
);
CREATE INDEX items_by_file ON items (file);
CREATE INDEX items_by_document ON items (digest);
CREATE TABLE effects (import INTEGER NOT NULL, digest TEXT NOT NULL, fate TEXT NOT NULL);
CREATE TABLE mappings (file INTEGER NOT NULL, key TEXT NOT NULL, columns TEXT NOT NULL);
CREATE TABLE identities (
    plain TEXT NOT NULL, identity TEXT NOT NULL, home TEXT NOT NULL, file INTEGER NOT NULL,
    PRIMARY KEY (plain, home, identity, file)
) WITHOUT ROWID;
CREATE INDEX identities_by_home ON identities (home);
CREATE TABLE shared_numbers (plain TEXT PRIMARY KEY);
CREATE TABLE filings (
    number INTEGER PRIMARY KEY, kind TEXT NOT NULL, patient_id TEXT NOT NULL, other_id TEXT NOT NULL,
    file INTEGER, filing TEXT NOT NULL
);
CREATE TABLE stale (patient_id TEXT PRIMARY KEY, import INTEGER);
ALTER TABLE acts ADD COLUMN home TEXT;
ALTER TABLE timelines ADD COLUMN texts TEXT NOT NULL DEFAULT '';

ALTER TABLE documents RENAME TO old_documents;
CREATE TABLE documents (
    digest TEXT PRIMARY KEY, patient_id TEXT NOT NULL, home TEXT NOT NULL, origin TEXT NOT NULL,
    report_id TEXT, fate TEXT, is_removed INTEGER NOT NULL DEFAULT 0, document TEXT NOT NULL
);
CREATE INDEX documents_by_patient ON documents (patient_id);
CREATE INDEX documents_by_home ON documents (home);
CREATE INDEX documents_away ON documents (home, patient_id) WHERE home <> patient_id;
CREATE INDEX documents_moved ON documents (origin) WHERE home <> origin;
CREATE INDEX documents_unsettled ON documents (home) WHERE fate IS NULL;
-- Of the exams that share an id, the one in the timeline keeps it, and with it its corrections.
INSERT INTO documents (digest, patient_id, home, origin, report_id, document)
    SELECT digest, patient_id, patient_id, patient_id, (
        SELECT json_extract(exam.value, '$.report_id')
        FROM timelines, json_each(timeline, '$.reports') AS exam
        WHERE timelines.patient_id = old_documents.patient_id
        AND json_extract(exam.value, '$.report_id', '$.date', '$.exam')
            = json_extract(document, '$.report_id', '$.date', '$.exam')
    ), document FROM old_documents;
INSERT INTO imports (number, id, signed, state, inputs)
    SELECT 0, 'earlier', json_object('by', 'release 0.1', 'at', strftime('%Y-%m-%dT%H:%M:%SZ')), 'done', ''
    FROM old_documents LIMIT 1;
INSERT INTO files (number, import, source, content) SELECT 0, 0, 'all earlier imports', '' FROM imports;
INSERT INTO items (file, reason, digest, record_number)
    SELECT 0, '', digest, '' FROM old_documents ORDER BY received;
INSERT INTO identities
    SELECT DISTINCT plain_number(patient_id), json_object('number', patient_id), patient_id, 0
    FROM old_documents;
INSERT INTO shared_numbers SELECT plain FROM identities GROUP BY plain HAVING count(*) > 1;
DROP TABLE old_documents;
"""
_EVERY_ORGAN = """
CREATE TABLE narrowed (
    scope TEXT NOT NULL, patient_id TEXT NOT NULL, is_current INTEGER NOT NULL, revision TEXT, entry TEXT,
    agenda TEXT, rejections TEXT, timeline TEXT, PRIMARY KEY (patient_id, scope)
);
CREATE INDEX narrowed_by_scope ON narrowed (scope, patient_id, is_current);
-- All that was made or reviewed until now is of the lungs alone.
ALTER TABLE timelines ADD COLUMN organs TEXT;
UPDATE timelines SET organs = 'lung', entry = json_set(entry, '$.organs', json_array('lung')),
    timeline = json_set(timeline, '$.organs', json_array('lung')),
    proposal = json_set(proposal, '$.organs', json_array('lung'));
CREATE INDEX timelines_limited ON timelines (organs, patient_id) WHERE organs NOT NULL;
UPDATE acts SET act = json_set(act, '$.timeline.organs', json_array('lung')) WHERE kind = 'review';
"""
_INDEX = """
CREATE TABLE descriptions (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, organ TEXT, terms TEXT NOT NULL);
CREATE INDEX descriptions_by_terms ON descriptions (terms, kind, organ);
CREATE TABLE facts (
    patient_id TEXT NOT NULL, number INTEGER NOT NULL, size_mm REAL, first_date TEXT NOT NULL,
    last_date TEXT NOT NULL, dates TEXT NOT NULL, description INTEGER NOT NULL,
    PRIMARY KEY (patient_id, number)
) WITHOUT ROWID;
CREATE INDEX facts_by_description ON facts (description, size_mm, first_date, last_date);
CREATE TABLE statuses (
    patient_id TEXT NOT NULL, item INTEGER NOT NULL, since TEXT NOT NULL, until TEXT NOT NULL,
    status TEXT NOT NULL, organ TEXT, is_for_the_lung INTEGER NOT NULL, fact INTEGER,
    PRIMARY KEY (patient_id, item, since)
) WITHOUT ROWID;
CREATE INDEX statuses_by_day ON statuses (status, until, since, organ, is_for_the_lung);
CREATE TABLE evidence (patient_id TEXT PRIMARY KEY, holds_from TEXT NOT NULL, facts TEXT NOT NULL);
CREATE INDEX evidence_by_day ON evidence (holds_from, patient_id);
"""
_PROGRAMME = """
CREATE TABLE events (
    patient_id TEXT NOT NULL, number INTEGER NOT NULL, measure TEXT NOT NULL, date TEXT NOT NULL,
    value TEXT NOT NULL, kind TEXT NOT NULL, organ TEXT, is_for_the_lung INTEGER NOT NULL, late_from TEXT,
    overdue_from TEXT, lost_from TEXT, final_from TEXT, final_value TEXT NOT NULL, days INTEGER,
    event TEXT NOT NULL, PRIMARY KEY (patient_id, number)
);
CREATE INDEX events_by_date ON events (
    measure, date, value, kind, organ, is_for_the_lung, late_from, overdue_from, lost_from, days,
    final_value, patient_id, number
);
CREATE INDEX events_turning ON events (measure, final_from) WHERE final_from NOT NULL;
CREATE TABLE event_totals (
    measure TEXT, month TEXT, value TEXT, kind TEXT, organ TEXT, is_for_the_lung INTEGER, events INTEGER,
    PRIMARY KEY (measure, month, value, kind, organ, is_for_the_lung)
) WITHOUT ROWID;
""" + "".join(
    f"""CREATE TRIGGER totals_after_{change.lower()} AFTER {change} ON events BEGIN
    INSERT INTO event_totals VALUES (
        {row}.measure, substr({row}.date, 1, 7), {row}.final_value, {row}.kind, coalesce({row}.organ, ''),
        {row}.is_for_the_lung, {step}
    ) ON CONFLICT DO UPDATE SET events = events + excluded.events; END;\n"""
    for change, row, step in (("INSERT", "new", 1), ("DELETE", "old", -1))
)
_STANDINGS = """
ALTER TABLE standings RENAME TO old_standings;
CREATE TABLE standings (
    scope TEXT NOT NULL, patient_id TEXT NOT NULL, since TEXT NOT NULL, until TEXT NOT NULL, section TEXT,
    rank TEXT NOT NULL, last_date TEXT NOT NULL, doubts INTEGER NOT NULL, words TEXT NOT NULL,
    listed_on TEXT NOT NULL, next_due TEXT NOT NULL, terms TEXT NOT NULL, text TEXT NOT NULL,
    id INTEGER PRIMARY KEY, UNIQUE (patient_id, scope, since)
);
CREATE INDEX standings_by_day ON standings (scope, until, since, section, listed_on, next_due);
CREATE INDEX standings_to_filter ON standings (
    scope, until, since, section, listed_on, next_due, rank, patient_id, last_date, doubts, words, terms, text
);
CREATE INDEX standings_by_rank ON standings (rank, patient_id, scope, since, until, section);
CREATE INDEX standings_by_doubts ON standings (doubts DESC, rank, patient_id, scope, since, until);
CREATE INDEX standings_by_last_date ON standings (last_date DESC, patient_id, scope, since, until);
CREATE INDEX timelines_in_any_case ON timelines (patient_id COLLATE NOCASE);
-- A patient's words are the same in every stretch, so the last stands for them.
CREATE VIEW searched AS SELECT id, words FROM standings WHERE scope = '' AND until = '9999-12-31';
CREATE VIRTUAL TABLE patient_words USING fts5(
    words, content = searched, content_rowid = id, columnsize = 0, tokenize = "trigram case_sensitive 1"
);
CREATE TRIGGER standing_added AFTER INSERT ON standings WHEN new.scope = '' AND new.until = '9999-12-31' BEGIN
    INSERT INTO patient_words (rowid, words) VALUES (new.id, new.words); END;
CREATE TRIGGER standing_gone AFTER DELETE ON standings WHEN old.scope = '' AND old.until = '9999-12-31' BEGIN
    INSERT INTO patient_words (patient_words, rowid, words) VALUES ('delete', old.id, old.words); END;
INSERT INTO standings SELECT '', *, '', '9999-12-31', '', '', NULL FROM old_standings;
DROP TABLE old_standings;
ALTER TABLE timelines ADD COLUMN first_date TEXT NOT NULL DEFAULT '';
CREATE INDEX timelines_by_first_date ON timelines (first_date, patient_id);
"""
_AUDIT = """
CREATE TABLE audit (
    number INTEGER NOT NULL, patient_id TEXT NOT NULL, at TEXT NOT NULL, who TEXT NOT NULL,
    what TEXT NOT NULL, PRIMARY KEY (number, patient_id)
) WITHOUT ROWID;
CREATE INDEX audit_by_patient ON audit (patient_id, number);
"""
_QUEUE = """
CREATE TABLE doubts (
    scope TEXT NOT NULL, patient_id TEXT NOT NULL, id TEXT NOT NULL, kind TEXT NOT NULL,
    importance INTEGER NOT NULL, stake TEXT NOT NULL, date TEXT NOT NULL, PRIMARY KEY (patient_id, scope, id)
) WITHOUT ROWID;
CREATE INDEX doubts_in_order ON doubts (scope, importance, date, patient_id, id, kind);
CREATE INDEX doubts_by_kind ON doubts (scope, kind, importance);
"""
_MISFITS_AND_TALLIES = """
ALTER TABLE documents ADD COLUMN misfit TEXT;
CREATE INDEX documents_misfit ON documents (patient_id, report_id) WHERE misfit NOT NULL;
CREATE INDEX documents_by_report ON documents (report_id, patient_id) WHERE fate = 'report';
ALTER TABLE imports ADD COLUMN tally TEXT;
"""
MIGRATIONS = (
    Migration(2, _FIRST_RELEASE),
    Migration(3, _REVISIONS, rebuilds=True),
    Migration(4, _LEDGER, rebuilds=True),
    Migration(5, _EVERY_ORGAN, rebuilds=True),
    Migration(6, "", rebuilds=True),  # an earlier timeline does not say what was not understood
    Migration(7, _INDEX, rebuilds=True),
    Migration(8, _PROGRAMME, rebuilds=True),
    Migration(9, _STANDINGS, rebuilds=True),
    Migration(10, _AUDIT),
    Migration(11, _QUEUE, rebuilds=True),
    Migration(12, _MISFITS_AND_TALLIES, rebuilds=True),
)


def migrate(connection: sqlite3.Connection, path: Path | None, rebuild: Callable[[], None]) -> None:
    """Takes every missing step in one transaction, so that a kill on the way leaves the old store whole.

    `rebuild` is today's code, so it runs once, after the last step.
    """
    if not missing_steps(connection, path):
        return
    _start_log(connection)
    connection.create_function("plain_number", 1, plain_number)
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        steps = missing_steps(connection, path)  # another process may have got there first
        for step in steps:
            for statement in step.sql.split(";\n"):  # `executescript` would commit
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {step.version}")
        connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        if any(step.rebuilds for step in steps):
            rebuild()


def _start_log(connection: sqlite3.Connection) -> None:
    """SQLite does not wait for another writer before this pragma, as it does before a transaction."""
    for _ in range(_TRIES):
        with suppress(sqlite3.OperationalError):
            connection.execute("PRAGMA journal_mode = WAL")
            return
        connection.execute("BEGIN IMMEDIATE")
        connection.rollback()
    connection.execute("PRAGMA journal_mode = WAL")


def missing_steps(connection: sqlite3.Connection, path: Path | None) -> list[Migration]:
    application, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != _APPLICATION_ID:
        raise StoreError(f"{path} is not a Radline store.")
    if version > MIGRATIONS[-1].version:
        raise StoreError(f"{path} was written by a newer Radline; upgrade to open it.")
    return [step for step in MIGRATIONS if step.version > version]
