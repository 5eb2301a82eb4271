"""Every version of every report, filed under its patient."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from radline.domain.documents import Details, Document
from radline.domain.hashing import digest
from radline.domain.ledger import Misfit
from radline.store.contradictions import misfits
from radline.store.same_exam import Stored
from radline.store.versions import Record, Settled, settle

_OF_A_PATIENT = """
SELECT document, digest, report_id, fate, group_concat(nullif(import, 0)), is_removed, home <> origin,
    nullif(home, patient_id)
FROM documents JOIN items USING (digest) JOIN files ON files.number = items.file
WHERE patient_id = ? AND NOT is_replaced GROUP BY digest ORDER BY max(items.number)
"""
"""Import 0 holds all that came before there was a ledger, so it does not show what came together."""
_MISFITS = """
SELECT patient_id, report_id, json_extract(document, '$.date'), misfit FROM documents
WHERE misfit NOT NULL AND (patient_id, report_id) NOT IN (
    SELECT patient_id, json_extract(filing, '$.report_id') FROM filings
    WHERE kind = 'accept' AND json_extract(filing, '$.undone') IS NULL
)"""


class Transfer(NamedTuple):
    """The documents of one home, on their way from one patient to another."""

    home: str
    source: str
    target: str


class Documents:
    """A document counts for as long as some import's standing reading of a file holds it."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def add(self, document: Document, home: str) -> str:
        """Returns its digest. One that is here already stays wherever a person has put it."""
        text = document.model_dump_json(exclude_defaults=True)
        self._db.execute(
            "INSERT OR IGNORE INTO documents (digest, patient_id, home, origin, document, is_removed)"
            " VALUES (?1, ?2, ?2, ?2, ?3, ?4)",
            (key := digest(text), home, text, bool(document.held)),
        )
        return key

    def count(self, patient_id: str) -> int:
        rows = self._db.execute("SELECT count(*) FROM documents WHERE patient_id = ?", (patient_id,))
        return int(rows.fetchone()[0])

    def patient_ids(self) -> list[str]:
        return [one for (one,) in self._db.execute("SELECT DISTINCT patient_id FROM documents")]

    def record(self, patient_id: str) -> Record:
        rows = self._db.execute(_OF_A_PATIENT, (patient_id,))
        documents = [
            Stored(Document.model_validate_json(text), key, report_id, fate, _set(imports), *filed)
            for text, key, report_id, fate, imports, *filed in rows
        ]
        record = settle(patient_id, documents)
        if doubted := tuple(one.report_id for one in self.misfits(patient_id)):
            details = (record.details or Details()).model_copy(update={"doubted": doubted})
            return record._replace(details=details)
        return record

    def settle(self, patient_id: str) -> Record:
        """Also writes down each document's fate, the id of its exam, and why it may not belong here."""
        record = self.record(patient_id)
        changed = (
            (report_id, fate, stored.digest)
            for stored, report_id, fate in record.documents
            if (report_id, fate) != (stored.report_id, stored.fate)
        )
        self._db.executemany("UPDATE documents SET report_id = ?, fate = ? WHERE digest = ?", changed)
        self._db.execute(
            "UPDATE documents SET misfit = NULL WHERE patient_id = ? AND misfit NOT NULL", (patient_id,)
        )
        reasons = ((reason, documents[0].digest) for documents, reason in misfits(record))
        self._db.executemany("UPDATE documents SET misfit = ? WHERE digest = ? AND misfit IS NULL", reasons)
        return record

    def misfits(self, patient_id: str | None = None) -> list[Misfit]:
        """Those that nobody has accepted, of one patient or of all."""
        whose = "" if patient_id is None else "AND patient_id = :patient"
        rows = self._db.execute(f"{_MISFITS} {whose} ORDER BY 1, 2", {"patient": patient_id})
        return [Misfit(**dict(zip(Misfit.model_fields, row, strict=True))) for row in rows]

    def set_removed(self, versions: Iterable[Settled], is_removed: bool) -> None:
        rows = ((is_removed, version.stored.digest) for version in versions)
        self._db.executemany("UPDATE documents SET is_removed = ? WHERE digest = ?", rows)

    def set_home(self, versions: Iterable[Settled], home: str) -> None:
        rows = ((home, version.stored.digest) for version in versions)
        self._db.executemany("UPDATE documents SET home = ? WHERE digest = ?", rows)

    def follow_moves(self) -> None:
        """A new version of a report that a person moved goes where that report went."""
        self._db.execute(
            """
            UPDATE documents AS new SET home = moved.home FROM documents AS moved
            WHERE moved.home <> moved.origin AND new.patient_id = moved.origin AND new.fate IS NULL
            AND json_extract(new.document, '$.report_id') = json_extract(moved.document, '$.report_id')
            AND (json_extract(new.document, '$.date') = json_extract(moved.document, '$.date')
                OR json_extract(new.document, '$.status') IN ('addendum', 'cancelled'))
            """
        )

    def follow_identities(self) -> None:
        """When a report comes again saying whose it is, its nameless copy leaves a namesake's record."""
        self._db.execute(
            """
            UPDATE documents AS old SET home = new.home, origin = new.home
            FROM documents AS new INDEXED BY documents_unsettled
            WHERE new.fate IS NULL AND new.home <> json_extract(new.document, '$.patient_id')
            AND old.patient_id = json_extract(new.document, '$.patient_id') AND old.home = old.origin
            AND json_extract(old.document, '$.person', '$.issuer') = '[null,null]'
            AND json_extract(new.document, '$.person', '$.issuer') <> '[null,null]'
            AND json_extract(old.document, '$.report_id', '$.date', '$.text')
                = json_extract(new.document, '$.report_id', '$.date', '$.text')
            """
        )

    def misfiled(self, owners: dict[str, str]) -> list[Transfer]:
        """What is not under the patient who now owns its home."""
        query = "SELECT DISTINCT home, patient_id FROM documents WHERE "
        places = set(self._db.execute(f"{query} home <> patient_id"))
        places.update(place for home in owners for place in self._db.execute(f"{query} home = ?", (home,)))
        transfers = (Transfer(home, source, owners.get(home, home)) for home, source in sorted(places))
        return [transfer for transfer in transfers if transfer.source != transfer.target]

    def transfer(self, transfer: Transfer) -> dict[str, str]:
        """Returns each moved exam's id, before and after. The target's own exams keep theirs."""
        theirs = "home = :home AND patient_id = :source"
        before = dict(
            self._db.execute(f"SELECT digest, report_id FROM documents WHERE {theirs}", transfer._asdict())
        )
        self._db.execute(
            f"""
            UPDATE documents SET patient_id = :target, report_id = iif(
                report_id IN (SELECT report_id FROM documents WHERE patient_id = :target), NULL, report_id
            ) WHERE {theirs}
            """,
            transfer._asdict(),
        )
        after = self.settle(transfer.target).documents
        return {before[one.stored.digest]: one.report_id for one in after if before.get(one.stored.digest)}


def _set(imports: str | None) -> frozenset[str]:
    return frozenset(imports.split(",") if imports else ())
