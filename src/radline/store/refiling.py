"""Puts documents under the patient who now owns them. A report's corrections go with it."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any

from radline.store.documents import Documents, Transfer
from radline.store.registry import Registry

_MOVABLE = "kind IN ('correction', 'handling', 'contact')"
"""A review is of a whole timeline as it stood, so it stays."""


def refile(db: sqlite3.Connection) -> set[str]:
    """After a merge, a parting or a move. Returns the patients whose documents changed."""
    documents, owners, changed = Documents(db), Registry(db).owners(), set()
    for transfer in documents.misfiled(owners):
        ids = documents.transfer(transfer)
        staying = {one.report_id for one in documents.settle(transfer.source).documents}
        _transfer_acts(db, transfer, ids, staying, is_merged_whole=transfer.source in owners and not staying)
        changed |= {transfer.source, transfer.target}
    return changed


def _transfer_acts(
    db: sqlite3.Connection, transfer: Transfer, ids: dict[str, str], staying: set[str], is_merged_whole: bool
) -> None:
    """An act remembers the patient whom a merge took it from, since both may have a copy of its report."""
    query = f"SELECT rowid, kind, home, act FROM acts WHERE patient_id = ? AND {_MOVABLE} ORDER BY number"
    for row, kind, home, text in db.execute(query, (transfer.source,)).fetchall():
        act = json.loads(text)
        about = {part["report_id"] for part in _with_report_ids(act.get("cell"))}
        # A booking or a call is the person's, and does not go with a report that proves to be another's.
        is_of_the_report = kind == "correction" and about <= ids.keys() - staying
        if not (home == transfer.home or is_merged_whole or is_of_the_report):
            continue
        for part in _with_report_ids(act):
            part["report_id"] = ids.get(part["report_id"], part["report_id"])
        db.execute(
            "UPDATE acts SET patient_id = ?1, home = ?2, act = ?3,"
            " number = (SELECT coalesce(max(number), 0) + 1 FROM acts WHERE patient_id = ?1 AND kind = ?4)"
            " WHERE rowid = ?5",
            (transfer.target, transfer.home, json.dumps(act), kind, row),
        )
    # Acts are numbered without gaps. Going upwards, each new number is free.
    query = f"SELECT rowid, row_number() OVER (PARTITION BY kind ORDER BY number) FROM acts WHERE {_MOVABLE}"
    numbers = db.execute(f"{query} AND patient_id = ? ORDER BY number", (transfer.source,)).fetchall()
    db.executemany("UPDATE acts SET number = ?2 WHERE rowid = ?1", numbers)


def _with_report_ids(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and "report_id" in value:
        yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _with_report_ids(inner)
