"""The store: one SQLite file with every version received, each step's results and the timelines."""

import datetime
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from radline.domain.audit import Access
from radline.domain.corrections import Correction
from radline.domain.documents import Problem
from radline.domain.errors import StoreError
from radline.domain.images import Attachment
from radline.domain.runs import Progress, no_progress
from radline.domain.timelines import Review, Timeline
from radline.domain.worklists import Acts, Contact, Handling, WorkItem
from radline.history.finishing import Finishing, finish
from radline.history.scope import in_both
from radline.history.worklist.evidence import upgraded
from radline.store.audit import AuditTrail
from radline.store.built import AS_TEXT, Built, text_keys
from radline.store.documents import Documents
from radline.store.forgetting import delete_patient, is_known
from radline.store.index import INDEX_TABLES
from radline.store.ledger import Ledger
from radline.store.migrations import migrate, missing_steps
from radline.store.refiling import refile
from radline.store.registry import Registry
from radline.store.timelines import Narrowed, Timelines
from radline.store.versions import Record

Act = TypeVar("Act", Correction, Handling, Contact, Review)
_KINDS = {Correction: "correction", Handling: "handling", Contact: "contact", Review: "review"}


@contextmanager
def open_store(path: Path | None, progress: Progress = no_progress) -> Iterator["Store"]:
    """With no path, a store that vanishes when it is closed."""
    try:
        if path and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
    except OSError as error:
        raise StoreError(f"Cannot create the store {path}: {error.strerror}.") from None
    damaged = f"The store {path} is damaged; restore a copy of it, or import your reports into a new one."
    try:
        with closing(_connect(path)) as connection:
            store = Store(connection)
            migrate(connection, path, partial(store.rebuild, bool(path and is_read_only(path)), progress))
            connection.execute("PRAGMA synchronous = NORMAL")
            if path and is_read_only(path):
                connection.execute("PRAGMA query_only = ON")
            yield store
    except sqlite3.Error as error:
        # Only SQLite's own errors have a code. Python's, like pydantic's, quote the value that they met.
        cause = f"Cannot use the store {path}: {error}." if hasattr(error, "sqlite_errorcode") else damaged
        raise StoreError(cause) from None
    except ValidationError:
        raise StoreError(damaged) from None


def is_read_only(path: Path) -> bool:
    return not (os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK))


def _connect(path: Path | None) -> sqlite3.Connection:
    if not (path and is_read_only(path)):
        return sqlite3.connect(path or "", timeout=120)
    # SQLite cannot make its log here. If there is none already, then nobody is writing.
    mode = "mode=ro" if Path(f"{path.resolve()}-wal").exists() else "immutable=1"
    connection = sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)
    if not missing_steps(connection, path):
        return connection
    with closing(connection):
        connection.backup(copy := sqlite3.connect(""))
    return copy


class Store(Timelines):
    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__(connection)
        self.documents, self.ledger, self.registry = (
            Documents(connection),
            Ledger(connection),
            Registry(connection),
        )
        self.audit = AuditTrail(connection)

    @contextmanager
    def transaction(self, writes: bool = True) -> Iterator[None]:
        """What is read inside it is of one moment, and nobody writes between that and what is written."""
        if self._db.in_transaction:
            yield
            return
        with self._db:
            self._db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield

    def log_unless_busy(self, accesses: Iterable[Access]) -> bool:
        """False at once when another connection holds the store. This one waits for none from then on."""
        self._db.execute("PRAGMA busy_timeout = 0")
        try:
            with self.transaction():
                for access in accesses:
                    self.audit.add(access)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname.startswith("SQLITE_BUSY"):
                return False
            raise
        return True

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """A transaction that is always taken back."""
        self._db.execute("BEGIN IMMEDIATE")
        try:
            yield
        finally:
            self._db.rollback()

    def record(self, patient_id: str) -> Record:
        return self.documents.record(patient_id)

    def refile(self) -> set[str]:
        return refile(self._db)

    def settle(self, patient_ids: Iterable[str]) -> None:
        """After a change outside an import, which leaves these patients, and any that it moved, stale."""
        changed = {*patient_ids, *self.refile()}
        for patient_id in changed:
            self.documents.settle(patient_id)
        self.mark_stale(sorted(changed))

    def finish_import(self, number: int, late: Iterable[Problem]) -> None:
        with self.transaction():
            self.ledger.finish(number, late)

    def mark_stale(self, patient_ids: Iterable[str], import_number: int | None = None) -> None:
        """Their timelines are to be built again: by that import, or else by whoever next opens the store."""
        self._db.executemany(
            "REPLACE INTO stale VALUES (?, ?)", ((one, import_number) for one in patient_ids)
        )

    def stale(self) -> list[str]:
        """Those that wait for no import."""
        return [one for (one,) in self._db.execute("SELECT patient_id FROM stale WHERE import IS NULL")]

    def clear_stale(self) -> None:
        with self.transaction():
            self._db.execute("DELETE FROM stale WHERE import IS NULL")

    def results(self, patient_id: str) -> dict[str, str]:
        return dict(self._db.execute("SELECT key, value FROM results WHERE patient_id = ?", (patient_id,)))

    def add_results(self, patient_id: str, results: Mapping[str, str]) -> None:
        rows = ((patient_id, key, value) for key, value in results.items())
        self._db.executemany("REPLACE INTO results VALUES (?, ?, ?)", rows)

    def save(self, built: Built) -> None:
        columns = built[: Built._fields.index("standings")]
        assert built.indexed
        self._db.execute(f"REPLACE INTO timelines VALUES ({', '.join([AS_TEXT] * len(columns))})", columns)
        self.index.replace(built.patient_id, built.indexed)
        self.standings.replace(built.patient_id, built.standings)
        self.queue.replace(built.patient_id, built.doubts)
        self._db.execute("UPDATE narrowed SET is_current = 0 WHERE patient_id = ?", (built.patient_id,))

    def proposal(self, patient_id: str) -> Timeline | None:
        query = "SELECT coalesce(proposal, timeline) FROM timelines WHERE patient_id = ?"
        return next(
            (Timeline.model_validate_json(text) for (text,) in self._db.execute(query, (patient_id,))), None
        )

    def refinish(self, patient_id: str) -> Finishing:
        """Runs the pipeline's last steps again on the stored proposal, with the acts as they now stand."""
        proposal, record = self.proposal(patient_id), self.record(patient_id)
        assert proposal
        acts = self.acts_on(patient_id)
        finished = finish(
            {
                "proposal": proposal,
                "reports": record.reports,
                "pathology": record.pathology,
                "details": record.details,
                "acts": acts,
            }
        )
        query = "SELECT key, rejections, texts FROM timelines WHERE patient_id = ?"
        key, rejections, texts = self._db.execute(query, (patient_id,)).fetchone()
        self.save(Built.of(finished, key)._replace(rejections=rejections, texts=texts))
        return finished

    def rebuild(self, is_a_copy: bool, progress: Progress) -> None:
        """After a migration. Every timeline is left stale, to be built again a few patients at a time.

        The copy of a read-only store lasts for one command, so its timelines are only finished anew.
        """
        patient_ids = self.documents.patient_ids()
        for done, patient_id in enumerate(patient_ids):
            progress("Upgrading the store", done, len(patient_ids))
            reports, proposal = self.documents.settle(patient_id).reports, self.proposal(patient_id)
            exams = {(exam.report_id, exam.date) for exam in proposal.reports} if proposal else set()
            read = [report for report in reports if (report.report_id, report.date) in exams]
            for number, handling in enumerate(self.acts(Handling, patient_id), 1):
                if proposal and not handling.seen:
                    self.put_act(patient_id, number, upgraded(handling, read, proposal.pathology))
            if not (proposal and proposal.fits(read)):
                read = []
            query = "UPDATE timelines SET texts = ? WHERE patient_id = ? AND texts = ''"
            self._db.execute(query, (text_keys(read), patient_id))
            if read and is_a_copy:
                self.refinish(patient_id)
            if proposal or reports:
                self.mark_stale([patient_id])
        self.ledger.close_items(0)

    def acts_on(self, patient_id: str, imported_on: datetime.date | None = None) -> Acts:
        query = "SELECT item.value FROM timelines, json_each(agenda, '$.items') AS item WHERE patient_id = ?"
        return Acts(
            corrections=self.acts(Correction, patient_id),
            handlings=self.acts(Handling, patient_id),
            contacts=self.acts(Contact, patient_id),
            listed=[WorkItem.model_validate_json(text) for (text,) in self._db.execute(query, (patient_id,))],
            imported_on=imported_on,
        )

    def acts(self, kind: type[Act], patient_id: str) -> list[Act]:
        """A patient's corrections, handlings, contacts or reviews, oldest first."""
        query = "SELECT act FROM acts WHERE patient_id = ? AND kind = ? ORDER BY number"
        return [
            kind.model_validate_json(text) for (text,) in self._db.execute(query, (patient_id, _KINDS[kind]))
        ]

    def put_act(self, patient_id: str, number: int, act: Correction | Handling | Contact | Review) -> None:
        row = (patient_id, _KINDS[type(act)], number, act.model_dump_json(exclude_defaults=True))
        self._db.execute(
            "INSERT INTO acts VALUES (?, ?, ?, ?, NULL) ON CONFLICT DO UPDATE SET act = excluded.act", row
        )

    def put_review(self, patient_id: str, review: Review) -> None:
        """It takes the place of the earlier ones that vouch for no other organ."""
        organs = review.timeline.organs
        earlier = self.acts(Review, patient_id) if organs else []
        kept = [one for one in earlier if in_both(one.timeline.organs, organs) != one.timeline.organs]
        self._db.execute("DELETE FROM acts WHERE patient_id = ? AND kind = ?", (patient_id, _KINDS[Review]))
        for number, one in enumerate([*kept, review], 1):
            self.put_act(patient_id, number, one)

    def reviews(self) -> Iterator[Review]:
        rows = self._db.execute(
            "SELECT act FROM acts WHERE kind = ? ORDER BY patient_id, number", (_KINDS[Review],)
        )
        return (Review.model_validate_json(text) for (text,) in rows)

    def drop_timeline(self, patient_id: str) -> None:
        with self.transaction():
            for table in ("timelines", "standings", "doubts", "narrowed", *INDEX_TABLES):
                self._db.execute(f"DELETE FROM {table} WHERE patient_id = ?", (patient_id,))
            if not self.record(patient_id).documents:
                self._db.execute("DELETE FROM results WHERE patient_id = ?", (patient_id,))

    def limited(self, patient_id: str | None = None) -> dict[str, int]:
        """How many timelines follow only some organs, by those organs. Of one patient, or of all."""
        query = "SELECT organs, count(*) FROM timelines WHERE organs NOT NULL"
        if patient_id is None:
            return dict(self._db.execute(f"{query} GROUP BY organs"))
        return dict(self._db.execute(f"{query} AND patient_id = ? GROUP BY organs", (patient_id,)))

    def begun_after(self, day: datetime.date) -> set[str]:
        """The patients whose first exam is later."""
        rows = self._db.execute("SELECT patient_id FROM timelines WHERE first_date > ?", (str(day),))
        return {one for (one,) in rows}

    def narrowed(self, organs: Iterable[str]) -> Narrowed:
        return Narrowed(self._db, organs)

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
        """Oldest first, with those of anyone who was merged into this patient."""
        query = "SELECT attachment FROM images WHERE patient_id = ? ORDER BY rowid"
        rows = (row for home in self.registry.homes(patient_id) for row in self._db.execute(query, (home,)))
        return sorted((Attachment.model_validate_json(text) for (text,) in rows), key=lambda a: a.date)

    def pixels(self, attachment: Attachment) -> bytes | None:
        key = (attachment.patient_id, attachment.id)
        rows = self._db.execute("SELECT pixels FROM images WHERE patient_id = ? AND id = ?", key)
        return next((pixels for (pixels,) in rows), None)

    def knows(self, patient_id: str) -> bool:
        return is_known(self._db, patient_id)

    def forget(self, patient_id: str) -> None:
        """Deleting leaves bytes in free pages and in the log, so the file is rebuilt and the log cut."""
        self._db.execute("PRAGMA secure_delete = ON")
        with self.transaction():
            delete_patient(self._db, patient_id)
        self._db.execute("VACUUM")
        is_blocked, *_ = self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_blocked:
            raise StoreError(
                "The patient is deleted, but a reader holds old pages; close it, then run any command."
            )
