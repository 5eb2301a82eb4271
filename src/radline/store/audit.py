"""Who opened or exported which patient. An export of many has a row for each, under one number."""

import json
import sqlite3
from collections.abc import Iterator
from typing import get_args

from radline.domain.audit import Access, AuditLine, Look
from radline.domain.corrections import Signature
from radline.store.forgetting import is_known
from radline.store.registry import Registry

_ONE_VISIT_NANOSECONDS = 600 * 10**9
_WITHOUT_DOCUMENTS = """
SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM documents WHERE patient_id = value)
"""
_ADD = """
INSERT OR IGNORE INTO audit SELECT :number, value, :at, :who, :what FROM json_each(:patients)
WHERE NOT EXISTS (
    SELECT 1 FROM audit INDEXED BY audit_by_patient
    WHERE patient_id = value AND number BETWEEN :number - :visit AND :number AND who = :who AND what = :what
)
"""


class AuditTrail:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def add(self, access: Access) -> None:
        """Leaves out anyone who has been forgotten since, or their id would come back."""
        unfiled = self._db.execute(_WITHOUT_DOCUMENTS, (json.dumps(access.patient_ids),)).fetchall()
        forgotten = {one for (one,) in unfiled if not is_known(self._db, one)}
        self._db.execute(
            _ADD,
            {
                "number": access.number,
                "patients": json.dumps(sorted({*access.patient_ids} - forgotten)),
                "at": access.signed.at.isoformat(),
                "who": access.signed.by,
                "what": access.what,
                "visit": _ONE_VISIT_NANOSECONDS if access.what in get_args(Look) else 0,
            },
        )

    def lines(self, patient_id: str, by: str) -> Iterator[AuditLine]:
        """The newest first. A patient's include those of anyone merged with them. `by` is part of a name."""
        self._db.create_function("casefold", 1, str.casefold, deterministic=True)
        conditions, homes = ["instr(casefold(who), :by)" if by else "TRUE"], []
        if patient_id:
            registry = Registry(self._db)
            homes = registry.homes(registry.owners().get(patient_id, patient_id))
            conditions.append("patient_id IN (SELECT value FROM json_each(:homes))")
        rows = self._db.execute(
            f"SELECT at, who, what, patient_id, count(*) FROM audit WHERE {' AND '.join(conditions)}"
            f" GROUP BY number{', patient_id' if patient_id else ''} ORDER BY number DESC",
            {"by": by.casefold(), "homes": json.dumps(homes)},
        )
        for at, who, what, one, count in rows:
            signed = Signature(by=who, at=at)
            yield AuditLine(signed=signed, what=what, patient_id=one if count == 1 else None, patients=count)
