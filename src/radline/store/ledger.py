"""Every import: who made it, which files it read and how, and what became of each item."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import get_args

from pydantic import TypeAdapter

from radline.domain.corrections import Signature
from radline.domain.documents import Note, Opened, Problem
from radline.domain.errors import NotFoundError
from radline.domain.ledger import (
    REPORTS,
    WHY_FALLEN,
    Fate,
    ImportState,
    LedgerEntry,
    LedgerFile,
    LedgerLine,
    Outcome,
    Remark,
    Tally,
)
from radline.store.identity import plain_number

_NOTES = TypeAdapter(tuple[Note, ...])
_SOURCES_NAMED = 3
_FILES = "SELECT number FROM files WHERE import = :import"
_ITEMS = "FROM files JOIN items ON items.file = files.number"
_LINES = f"""
SELECT items.number, source, line, outcome, reason, digest {_ITEMS} WHERE import = ?1 UNION ALL
SELECT min(items.number), source || ' (imported earlier)', line, fate, '', digest
FROM effects JOIN items USING (digest) JOIN files ON files.number = items.file
WHERE effects.import = ?1 GROUP BY digest
"""
_TALLY = f"""
WITH texts AS (
    SELECT patient_id, total(import = :import AND outcome IN {REPORTS}) AS ours,
        max(import <> :import) AS is_shared
    FROM documents JOIN items USING (digest) JOIN files ON files.number = items.file
    WHERE patient_id IN (SELECT patient_id {_ITEMS} JOIN documents USING (digest) WHERE import = :import)
    GROUP BY patient_id, report_id,
        replace(replace(replace(json_extract(document, '$.text'), ' ', ''), char(10), ''), char(13), '')
), patients AS (
    SELECT total(ours) AS ours, total(ours AND NOT is_shared) AS new, max(is_shared) AS is_known
    FROM texts GROUP BY patient_id
)
SELECT total(new), total(ours - new), count(*), total(NOT is_known) FROM patients WHERE ours
"""
_LONG_ID = "new.report_id GLOB '*[0-9][0-9][0-9][0-9]*'"
_WORST_FIRST = ("skipped", "failed", "doubt", "withdrawn", "superseded", "replaced", "removed", "set aside")


class Ledger:
    """Imports and files are known here by their row numbers; people know an import by its id."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def begin(self, import_id: str, signed: Signature, inputs: str) -> int:
        """`inputs` hashes the files' names and sizes, so that a rerun is known."""
        return self._insert(
            "imports (id, signed, state, inputs)", import_id, signed.model_dump_json(), "unfinished", inputs
        )

    def number(self, import_id: str) -> int:
        for (number,) in self._db.execute("SELECT number FROM imports WHERE id = ?", (import_id,)):
            return int(number)
        raise NotFoundError("There is no such import (`radline imports` lists them).")

    def resumed_by(self, number: int) -> list[int]:
        """Unfinished imports whose files have all been read again, or that stopped while reading these."""
        rows = self._db.execute(
            """
            SELECT number FROM imports WHERE state = 'unfinished' AND number < ?1 AND iif(
                outcomes IS NULL,
                inputs = (SELECT inputs FROM imports WHERE number = ?1),
                number NOT IN (SELECT import FROM files WHERE is_usable AND NOT is_replaced)
            )
            """,
            (number,),
        )
        return [earlier for (earlier,) in rows]

    def add_file(self, number: int, opened: Opened) -> int:
        return self._insert("files (import, source, content)", number, opened.source, opened.content)

    def add_note(self, file: int, note: Note, is_confirmed: bool) -> None:
        """A layout that a person confirmed is used again for tables with the same headers."""
        self._db.execute(
            "UPDATE files SET notes = json_insert(notes, '$[#]', json(?)) WHERE number = ?",
            (note.model_dump_json(exclude_none=True), file),
        )
        if is_confirmed and note.table and not note.table.missing:
            self._insert("mappings", file, note.table.key, json.dumps(note.table.columns))

    def mappings(self) -> dict[str, dict[str, str]]:
        rows = self._db.execute("SELECT key, columns FROM mappings ORDER BY file")
        return {key: json.loads(columns) for key, columns in rows}

    def add_item(
        self,
        file: int,
        line: int | None,
        outcome: Outcome | Remark | None,
        reason: str = "",
        digest: str | None = None,
        record_number: str = "",
    ) -> None:
        """A document has no outcome until its patient is settled."""
        row = (file, line, outcome, reason, digest, record_number)
        self._db.execute("INSERT INTO items VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)

    def add_effect(self, number: int, digest: str, fate: Fate) -> None:
        """This import superseded or withdrew a document of an earlier one."""
        self._insert("effects", number, digest, fate)

    def replace_readings(self, file: int) -> set[str]:
        """This reading takes the place of earlier ones of the same bytes. Returns whose those were."""
        earlier = "content = (SELECT content FROM files WHERE number = :file) AND content <> ''"
        earlier += " AND import < (SELECT import FROM files WHERE number = :file) AND NOT is_replaced"
        self._db.execute("UPDATE files SET is_usable = 1 WHERE number = ?", (file,))
        patients = self._patients(f"SELECT number FROM files WHERE {earlier}", {"file": file})
        self._db.execute(f"UPDATE files SET is_replaced = 1 WHERE {earlier}", {"file": file})
        return set(patients)

    def patients(self, number: int) -> Counter[str]:
        """How many of its items each patient has, in the order in which they came."""
        return Counter(self._patients(_FILES, {"import": number}))

    def filed_twice(self, number: int) -> list[tuple[str, str, str]]:
        """Its reports whose exam also stands under another record number: the digest, and both patients.

        An id that is short, or that many have, is shared by chance; but a later version's is not.
        """
        of = "json_extract({}.document, '$.{}')".format
        rows = self._db.execute(
            f"""
            SELECT new.digest, new.patient_id, old.patient_id,
                {of("new", "patient_id")}, {of("old", "patient_id")}
            FROM (
                SELECT report_id, min(patient_id) AS one, max(patient_id) AS other FROM documents
                WHERE fate = 'report' AND report_id IN (
                    SELECT report_id FROM items JOIN documents USING (digest) WHERE file IN ({_FILES})
                )
                GROUP BY report_id HAVING count(DISTINCT patient_id) = 2
            ) AS pair
            CROSS JOIN documents AS new ON new.patient_id IN (one, other) AND +new.report_id = pair.report_id
            CROSS JOIN documents AS old ON old.patient_id IN (one, other) AND +old.report_id = pair.report_id
            WHERE +new.digest IN (SELECT digest FROM items WHERE file IN ({_FILES})) AND new.fate = 'report'
            AND ({of("new", "status")} = 'corrected' OR {of("new", "version")} > 1 OR {_LONG_ID})
            AND old.fate = 'report' AND old.patient_id <> new.patient_id AND {of("new", "has_own_id")} IS NULL
            AND {of("old", "date")} = {of("new", "date")} AND {of("old", "exam")} IS {of("new", "exam")}
            AND iif(
                {of("old", "status")} IS {of("new", "status")}
                    AND {of("old", "version")} IS {of("new", "version")},
                {_LONG_ID} AND {of("old", "text")} = {of("new", "text")},
                {of("old", "time")} = {of("new", "time")} AND ({_LONG_ID}
                    OR {of("new", "time")} <> '00:00:00' OR {of("old", "resource")} = {of("new", "resource")})
            )
            """,
            {"import": number},
        )
        pairs = {
            frozenset((patient_id, other_id)): (digest, patient_id, other_id)
            for digest, patient_id, other_id, *numbers in rows
            if len(set(map(plain_number, numbers))) > 1
        }
        return list(pairs.values())

    def place_of(self, number: int, digest: str) -> tuple[int, str, int | None]:
        """The file, its name and the line in which this import first met a document."""
        query = "SELECT file, source, line FROM items JOIN files ON files.number = file"
        rows = self._db.execute(
            f"{query} WHERE digest = ? AND import = ? ORDER BY items.number", (digest, number)
        )
        file, source, line = rows.fetchone()
        return file, source, line

    def close_items(self, number: int) -> None:
        """Gives each document its outcome, and counts them."""
        self._db.execute(
            f"""
            UPDATE items SET outcome = iif(
                EXISTS (
                    SELECT 1 FROM items AS earlier WHERE earlier.digest = items.digest
                    AND earlier.number < items.number AND earlier.file >= (SELECT min(number) FROM ({_FILES}))
                ),
                'repeated',
                (SELECT fate FROM documents WHERE documents.digest = items.digest)
            ) WHERE file IN ({_FILES}) AND outcome IS NULL
            """,
            {"import": number},
        )
        counts = self._db.execute(f"SELECT outcome, count(*) {_ITEMS} WHERE import = ? GROUP BY 1", (number,))
        outcomes = {outcome: count for outcome, count in counts if outcome in get_args(Outcome)}
        row = (json.dumps(outcomes), self.tally(number).model_dump_json(), number)
        self._db.execute("UPDATE imports SET outcomes = ?, tally = ? WHERE number = ?", row)

    def set_state(self, number: int, state: ImportState, undone: Signature | None = None) -> None:
        row = (state, undone and undone.model_dump_json(), number)
        self._db.execute("UPDATE imports SET state = ?, undone = ? WHERE number = ?", row)

    def finish(self, number: int, late: Iterable[Problem]) -> None:
        """`late` arose while building. A stopped import is finished too, once all its patients are built."""
        (file,) = self._db.execute("SELECT min(number) FROM files WHERE import = ?", (number,)).fetchone()
        for problem in late:
            remark: Remark = "replaced" if problem.kind == "replaced" else "failed"
            self.add_item(file, None, remark, str(problem), record_number=problem.patient)
        self._db.execute("DELETE FROM stale WHERE import = ?", (number,))
        self._db.execute(
            "UPDATE imports SET state = 'done' WHERE state = 'unfinished' AND outcomes NOT NULL"
            " AND NOT EXISTS (SELECT 1 FROM stale WHERE import = imports.number)"
        )

    def tally(self, number: int) -> Tally:
        """Against the other imports as they are now, so it is also what undoing this one takes away."""
        counts = self._db.execute(_TALLY, {"import": number}).fetchone()
        return Tally(**dict(zip(Tally.model_fields, counts, strict=True)))

    def withdraw(self, number: int) -> set[str]:
        """Deletes an import's items, and lets the readings that it replaced stand. Returns whose all were."""
        alike = "SELECT number FROM files WHERE content <> '' AND content IN"
        alike += " (SELECT content FROM files WHERE import = :import)"
        arguments = {"import": number}
        patients = {*self.patients(number), *self._patients(alike, arguments)}
        for table in ("items", "identities", "filings", "mappings"):
            self._db.execute(f"DELETE FROM {table} WHERE file IN ({_FILES})", arguments)
        self._db.execute("DELETE FROM effects WHERE import = :import", arguments)
        self._db.execute("UPDATE files SET is_usable = 0 WHERE import = :import", arguments)
        self._db.execute(
            f"""
            UPDATE files SET is_replaced = EXISTS (
                SELECT 1 FROM files AS later
                WHERE later.content = files.content AND later.import > files.import AND later.is_usable
            ) WHERE number IN ({alike})
            """,
            arguments,
        )
        return patients

    def drop_unheld_documents(self, patient_ids: Iterable[str]) -> None:
        self._db.executemany(
            "DELETE FROM documents WHERE patient_id = ?"
            " AND NOT EXISTS (SELECT 1 FROM items WHERE items.digest = documents.digest)",
            ((patient_id,) for patient_id in patient_ids),
        )

    def entries(self, offset: int = 0, limit: int = -1) -> list[LedgerEntry]:
        """The newest first."""
        return self._entries("ORDER BY number DESC LIMIT ? OFFSET ?", limit, offset)

    def entry(self, number: int) -> LedgerEntry:
        return self._entries("WHERE number = ?", number)[0]

    def unfinished(self) -> list[LedgerEntry]:
        return self._entries("WHERE state = 'unfinished'")

    def files(self, number: int, limit: int = -1) -> list[LedgerFile]:
        query = "SELECT source, notes, is_replaced FROM files WHERE import = ? ORDER BY number LIMIT ?"
        return [
            LedgerFile(source=source, notes=_NOTES.validate_json(notes), is_replaced=is_replaced)
            for source, notes, is_replaced in self._db.execute(query, (number, limit))
        ]

    def lines(self, number: int, only_problems: bool = False, limit: int = -1) -> Iterator[LedgerLine]:
        """The worst first, so that many harmless lines cannot bury them."""
        rank = " ".join(f"WHEN '{outcome}' THEN {at}" for at, outcome in enumerate(_WORST_FIRST))
        rows = self._db.execute(
            f"SELECT source, line, outcome, reason, patient_id, report_id, CASE outcome {rank} END AS rank"
            f" FROM ({_LINES}) LEFT JOIN documents USING (digest)"
            " WHERE rank NOT NULL OR NOT ?2 ORDER BY rank NULLS LAST, number LIMIT ?3",
            (number, only_problems, limit),
        )
        for source, line, outcome, reason, patient_id, report_id, _ in rows:
            if outcome == "skipped" and patient_id:
                reason += "; move it, or restore it to accept it"
                reason += f' (`radline reports restore "{patient_id}" "{report_id}"`)'
            elif patient_id:
                reason = WHY_FALLEN.get(outcome, "")
            yield LedgerLine(
                source=source,
                line=line,
                outcome=outcome,
                reason=reason,
                patient_id=patient_id,
                report_id=report_id,
            )

    def _entries(self, which: str, *arguments: int) -> list[LedgerEntry]:
        query = "SELECT number, id, signed, state, undone, coalesce(outcomes, '{}'), tally FROM imports"
        entries = []
        rows = self._db.execute(f"{query} {which}", arguments).fetchall()
        for number, import_id, signed, state, undone, counts, tally in rows:
            (files,) = self._db.execute("SELECT count(*) FROM files WHERE import = ?", (number,)).fetchone()
            outcomes = json.loads(counts)
            entries.append(
                LedgerEntry(
                    import_id=import_id,
                    signed=Signature.model_validate_json(signed),
                    state=state,
                    undone=undone and Signature.model_validate_json(undone),
                    files=files,
                    sources=tuple(file.source for file in self.files(number, _SOURCES_NAMED)),
                    items=sum(outcomes.values()),
                    outcomes=outcomes,
                    tally=Tally.model_validate_json(tally) if tally else self.tally(number),
                )
            )
        return entries

    def _patients(self, files: str, arguments: dict[str, int]) -> dict[str, int]:
        query = (
            f"SELECT patient_id, count(*) FROM items JOIN documents USING (digest) WHERE file IN ({files})"
        )
        return dict(self._db.execute(f"{query} GROUP BY patient_id ORDER BY min(items.number)", arguments))

    def _insert(self, table: str, *values: object) -> int:
        cursor = self._db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values)
        return cursor.lastrowid or 0
