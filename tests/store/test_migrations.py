import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support import restore_release

from radline import RadlineError, load_timeline, worklist
from radline.store import migrations
from radline.store.database import open_store
from radline.store.migrations import MIGRATIONS, Migration

STORE = Path("radline.db")
KILLED_WHILE_REBUILDING = """
import os, signal, radline
from radline.store.database import Store
save = Store.save
Store.save = lambda *both: (save(*both), os.kill(os.getpid(), signal.SIGKILL))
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
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_REBUILDING]).returncode == -signal.SIGKILL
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
