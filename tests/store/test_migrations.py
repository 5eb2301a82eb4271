import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support import restore_release
from support.imports import overdue

from radline import RadlineError, load_timeline, worklist
from radline.store import migrations
from radline.store.database import open_store
from radline.store.migrations import MIGRATIONS, Migration

STORE = Path("radline.db")
KILLED_AFTER = """
import os, signal, sys, radline
from radline.store.database import Store
step = getattr(Store, sys.argv[1])
setattr(Store, sys.argv[1], lambda *given: (step(*given), os.kill(os.getpid(), signal.SIGKILL)))
radline.worklist()
"""


def contents():
    with closing(sqlite3.connect(STORE)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0], list(db.iterdump())


def execute(statement):
    with closing(sqlite3.connect(STORE)) as db, db:
        return db.execute(statement).fetchall()


def test_a_kill_in_the_middle_leaves_the_old_store_whole():
    restore_release()
    before = contents()
    assert subprocess.run([sys.executable, "-c", KILLED_AFTER, "mark_stale"]).returncode == -signal.SIGKILL
    assert contents() == before
    assert len(load_timeline("P1").corrections) == 4
    assert contents()[0] == MIGRATIONS[-1].version


def test_a_step_that_fails_takes_the_earlier_ones_back(monkeypatch):
    restore_release()
    before = contents()
    monkeypatch.setattr(migrations, "MIGRATIONS", (*MIGRATIONS, Migration(99, "DROP TABLE missing")))
    with pytest.raises(RadlineError, match="no such table"):
        worklist()
    assert contents() == before


def test_derived_data_is_rebuilt():
    restore_release()
    execute("UPDATE timelines SET timeline = json_set(timeline, '$.summary', json('[]')), agenda = '{}'")
    execute("DELETE FROM standings")
    assert "11 mm" in load_timeline("P1").summary[0].text
    assert [entry.patient_id for entry in worklist().patients] == ["P1"]
    assert execute("SELECT DISTINCT patient_id FROM standings") == [("P1",)]


def test_a_migrated_store_has_the_schema_of_a_new_one():
    restore_release()
    schemas = []
    for path in (STORE, Path("new.db")):
        with open_store(path), closing(sqlite3.connect(path)) as db:
            schemas.append(db.execute("SELECT name, sql FROM sqlite_schema ORDER BY name").fetchall())
    assert schemas[0] == schemas[1]


def test_an_exam_that_a_release_wrongly_superseded_comes_back(radline):
    restore_release("store-0.1-shared-ids.sql")
    assert overdue() == ["P1"]
    timeline = load_timeline("P1")
    assert [(e.report_id, e.exam) for e in timeline.reports] == [
        ("1~2021-03-14", "CT CHEST"),
        ("1", "XR CHEST"),
    ]
    assert [(g.name, g.findings[0].size_mm) for g in timeline.groups] == [
        ("right upper lobe nodule", 14),
        ("left pleural effusion", 12),
    ]
    assert [item.action.note for item in worklist().patients[0].items if item.action] == ["Prefers to wait."]
    assert [f.size_mm for f in load_timeline("P2").groups[0].findings] == [7]
    assert "3 report(s), 1 superseded" in radline("imports").out


@pytest.mark.parametrize("is_upgraded", [True, False])
def test_a_store_in_a_read_only_folder_can_be_read(radline, monkeypatch, is_upgraded):
    restore_release()
    if is_upgraded:
        worklist()
    before = {path: path.read_bytes() for path in Path().iterdir()}
    monkeypatch.setattr("radline.store.database.os.access", lambda *_: False)  # permissions do not bind root
    assert [entry.patient_id for entry in worklist().patients] == ["P1"]
    assert "read-only" in radline("forget", "P1", "--yes").err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
