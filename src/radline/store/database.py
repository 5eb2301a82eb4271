"""The store: one SQLite file with every version received, each step's results and the timelines."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from radline.domain.corrections import Correction
from radline.domain.documents import Document
from radline.domain.errors import StoreError
from radline.domain.hashing import digest
from radline.domain.images import Attachment
from radline.domain.timelines import Review, Timeline
from radline.domain.worklists import Acts, Handling
from radline.history.finishing import Finishing, finish
from radline.store.built import Built
from radline.store.migrations import migrate
from radline.store.standings import Standings
from radline.store.versions import Record, settle

Act = TypeVar("Act", Correction, Handling, Review)
_KINDS = {Correction: "correction", Handling: "handling", Review: "review"}
_TABLES_OF_PATIENTS = """
SELECT tables.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
WHERE tables.type = 'table' AND columns.name = 'patient_id'
"""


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
        with closing(sqlite3.connect(path or "", timeout=120)) as connection:
            store = Store(connection)
            migrate(connection, path, store.refinish_all)
            connection.execute("PRAGMA synchronous = NORMAL")
            yield store
    except sqlite3.Error as error:
        raise StoreError(f"Cannot use the store {path}: {error}.") from None


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db, self.standings = connection, Standings(connection)

    @contextmanager
    def transaction(self, writes: bool = True) -> Iterator[None]:
        """What is read inside it is of one moment, and nobody writes between that and what is written."""
        if self._db.in_transaction:
            yield
            return
        with self._db:
            self._db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield

    def add_documents(self, documents: Iterable[Document]) -> int:
        """All of them, or none if reading them fails. Returns how many were not repeats of one another."""
        (latest,) = self._db.execute("SELECT coalesce(max(received), 0) FROM documents").fetchone()
        written = ((document.patient_id, document.model_dump_json()) for document in documents)
        rows = (
            (patient, digest(text), number, text)
            for number, (patient, text) in enumerate(written, latest + 1)
        )
        with self.transaction():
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
        self._db.execute(f"REPLACE INTO timelines VALUES ({', '.join('?' * len(built[:-1]))})", built[:-1])
        self.standings.replace(built.patient_id, built.standings)

    def refinish(self, patient_id: str) -> Finishing:
        """Runs the pipeline's last steps again on the stored proposal, with the acts as they now stand."""
        query = "SELECT key, rejections, coalesce(proposal, timeline) FROM timelines WHERE patient_id = ?"
        key, rejections, proposal = self._db.execute(query, (patient_id,)).fetchone()
        reports, acts = self.record(patient_id).reports, self.acts_on(patient_id)
        finished = finish(Timeline.model_validate_json(proposal), reports, acts)
        self.save(Built.of(finished, key, rejections))
        return finished

    def refinish_all(self) -> None:
        """A timeline that a stopped import left behind its reports waits for that import."""
        for patient_id in self.patient_ids():
            if next(self.timelines([patient_id])).fits(self.record(patient_id).reports):
                self.refinish(patient_id)

    def acts_on(self, patient_id: str) -> Acts:
        return Acts(corrections=self.acts(Correction, patient_id), handlings=self.acts(Handling, patient_id))

    def acts(self, kind: type[Act], patient_id: str) -> list[Act]:
        """A patient's corrections, handlings or reviews, oldest first."""
        query = "SELECT act FROM acts WHERE patient_id = ? AND kind = ? ORDER BY number"
        return [
            kind.model_validate_json(text) for (text,) in self._db.execute(query, (patient_id, _KINDS[kind]))
        ]

    def put_act(self, patient_id: str, number: int, act: Correction | Handling | Review) -> None:
        row = (patient_id, _KINDS[type(act)], number, act.model_dump_json(exclude_defaults=True))
        self._db.execute("REPLACE INTO acts VALUES (?, ?, ?, ?)", row)

    def reviews(self) -> Iterator[Review]:
        rows = self._db.execute("SELECT act FROM acts WHERE kind = ? ORDER BY patient_id", (_KINDS[Review],))
        return (Review.model_validate_json(text) for (text,) in rows)

    def drop_timeline(self, patient_id: str) -> None:
        with self.transaction():
            for table in ("timelines", "standings"):
                self._db.execute(f"DELETE FROM {table} WHERE patient_id = ?", (patient_id,))

    def column(self, name: str, patient_ids: Iterable[str]) -> Iterator[str]:
        """One field of `Built`, for each of these patients that has a timeline."""
        query = f"SELECT {Built._fields[Built._fields.index(name)]} FROM timelines WHERE patient_id = ?"
        return (value for patient_id in patient_ids for (value,) in self._db.execute(query, (patient_id,)))

    def timelines(self, patient_ids: Iterable[str]) -> Iterator[Timeline]:
        return map(Timeline.model_validate_json, self.column("timeline", patient_ids))

    def patient_ids(self) -> list[str]:
        return [one for (one,) in self._db.execute("SELECT patient_id FROM timelines ORDER BY patient_id")]

    def agendas(self) -> Iterator[str]:
        return (agenda for (agenda,) in self._db.execute("SELECT agenda FROM timelines"))

    def add_attachment(self, attachment: Attachment, pixels: bytes) -> None:
        row = (attachment.patient_id, attachment.id, attachment.model_dump_json(), pixels)
        with self.transaction():
            self._db.execute("REPLACE INTO images VALUES (?, ?, ?, ?)", row)

    def update_attachment(self, attachment: Attachment) -> None:
        row = (attachment.model_dump_json(), attachment.patient_id, attachment.id)
        with self.transaction():
            self._db.execute("UPDATE images SET attachment = ? WHERE patient_id = ? AND id = ?", row)

    def drop_drafts(self, kind: str) -> None:
        with self.transaction():
            self._db.execute(
                "UPDATE images SET attachment = json_remove(attachment, '$.draft')"
                " WHERE json_extract(attachment, '$.kind') = ?",
                (kind,),
            )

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
        with self.transaction():
            for (table,) in self._db.execute(_TABLES_OF_PATIENTS).fetchall():
                self._db.execute(f"DELETE FROM {table} WHERE patient_id = ?", (patient_id,))
        self._db.execute("VACUUM")
        is_blocked, *_ = self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_blocked:
            raise StoreError(
                "The patient is deleted, but a reader holds old pages; close it, then run any command."
            )
