"""Who opened or exported which patient. An export of many has a row for each, under one number."""

import datetime
import json
import sqlite3
from collections.abc import Iterable, Iterator
from typing import get_args

from radline.domain.audit import AuditLine, Look, Use
from radline.domain.corrections import Signature
from radline.store.forgetting import is_known
from radline.store.registry import Registry

_ONE_VISIT = datetime.timedelta(minutes=10)


class AuditTrail:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def add(self, signed: Signature, what: Use, patient_ids: Iterable[str]) -> None:
        """Leaves out anyone who has been forgotten since, or their id would come back."""
        (number,) = self._db.execute("SELECT coalesce(max(number), 0) + 1 FROM audit").fetchone()
        rows = [
            (number, one, signed.at.isoformat(), signed.by, what)
            for one in set(patient_ids)
            if is_known(self._db, one) and not self._is_repeated(signed, what, one)
        ]
        self._db.executemany("INSERT INTO audit VALUES (?, ?, ?, ?, ?)", rows)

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

    def _is_repeated(self, signed: Signature, what: Use, patient_id: str) -> bool:
        if what not in get_args(Look):
            return False
        query = (
            "SELECT at FROM audit WHERE patient_id = ? AND who = ? AND what = ? ORDER BY number DESC LIMIT 1"
        )
        last = self._db.execute(query, (patient_id, signed.by, what)).fetchone()
        return bool(last) and abs(signed.at - datetime.datetime.fromisoformat(last[0])) < _ONE_VISIT
