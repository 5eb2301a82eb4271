import io
import json
import signal
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path
from threading import Timer

import pytest
from support import restore_release, stored_reports, write_csv
from support.imports import overdue

from radline import RadlineError, Settings, ask, load_timeline, run_timelines, worklist
from radline.domain.hashing import digest
from radline.service.batch.exports import export_gold
from radline.service.review.patients import open_patient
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
    assert "11 mm" in load_timeline("P1").summary[1].text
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
    assert "2 new patient(s); also 1 superseded" in radline("imports").out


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


def test_a_releases_actions_apply_to_their_items_as_they_now_are():
    restore_release("store-0.1-actions.sql")

    def states(patient_id):
        return [(i.status, i.reopened) for i in open_patient(patient_id, Settings()).items if i.action]

    assert {one: states(one) for one in ("category", "unplanned", "urged", "alive", "grown", "either")} == {
        **{one: [("declined", None)] for one in ("category", "unplanned", "urged", "alive", "grown")},
        "either": [("done elsewhere", None)],
    }
    assert states("half") == [
        ("outcome unknown", "it is now one item with an alternative that was left open")
    ]
    assert states("reopened") == [("overdue", "a report has come since")]
    line_check = ["grown", "X", "2021-03-01", "XR CHEST", "Right PICC tip in the SVC."]
    run_timelines(write_csv("in.csv", [line_check]), settings=Settings(workers=1))
    assert states("grown") == [("declined", None)]


def with_a_liver_lesion():
    """In the release's store, whose engine read past it."""
    restore_release()
    added = " There is a 21 mm hypodense lesion in the liver."
    last = "json_extract(document, '$.date') = (SELECT max(json_extract(document, '$.date')) FROM documents)"
    with closing(sqlite3.connect(STORE)) as db, db:
        query = f"SELECT json_extract(document, '$.text') FROM documents WHERE {last}"
        (text,) = db.execute(query).fetchone()
        old, new = (json.dumps(one) for one in (text, text + added))
        db.execute("UPDATE documents SET document = replace(document, ?, ?)", (old, new))
        for before, after in ((old, new), (digest(text, length=12), digest(text + added, length=12))):
            db.execute("UPDATE acts SET act = replace(act, ?, ?)", (before, after))


def organs():
    return sorted({group.organ for group in load_timeline("P1").groups})


def as_a_model_made_it():
    for table in ("timelines", "proposals"):
        execute(f"UPDATE {table} SET timeline = json_set(timeline, '$.grouped_by', 'openai:m')")


def test_an_old_store_gains_its_other_organs_and_keeps_what_people_did():
    with_a_liver_lesion()
    ((released,),) = execute("SELECT timeline FROM timelines")
    patient = open_patient("P1", Settings())
    assert (organs(), patient.timeline.organs, patient.notices) == (["liver", "lung"], None, ())
    lung_rows = {(g.id, g.name) for g in patient.timeline.groups if g.organ == "lung"}
    assert lung_rows == {(g["id"], g["name"]) for g in json.loads(released)["groups"]}
    assert [c.flag for c in patient.timeline.corrections] == [None] * 4
    assert (patient.reviewed_organs, patient.changed_since_review) == (("lung",), False)
    gold = json.loads(zipfile.ZipFile(io.BytesIO(export_gold(Settings()))).read("gold.jsonl"))
    assert gold["organs"] == ["lung"]


def test_an_upgrade_that_is_killed_carries_on():
    with_a_liver_lesion()
    assert subprocess.run([sys.executable, "-c", KILLED_AFTER, "save"]).returncode == -signal.SIGKILL
    assert (contents()[0], execute("SELECT organs FROM timelines")) == (MIGRATIONS[-1].version, [("lung",)])
    assert organs() == ["liver", "lung"]


def test_a_slow_upgrade_says_how_far_it_is(monkeypatch, caplog):
    restore_release()
    monkeypatch.setattr("radline.service.stores._QUIET_SECONDS", 0)
    worklist()
    assert [line.partition(":")[0] for line in caplog.messages] == [
        "Upgrading the store",
        "Bringing the stored timelines up to date",
    ]


def test_a_models_timeline_is_kept_and_says_what_it_covers_until_it_is_made_again(radline):
    with_a_liver_lesion()
    as_a_model_made_it()
    assert "1 timeline(s) cover no organ but lung" in radline("worklist").out
    brain = ["P1", "B", "2024-01-01", "MRI BRAIN", "No acute infarct."]
    reports = write_csv("in.csv", [*stored_reports("P1"), brain])
    assert radline("timeline", reports).status == 0
    timeline = load_timeline("P1")
    assert (timeline.organs, timeline.grouped_by, organs()) == (("lung",), "openai:m", ["lung"])
    page = next(Path("out/patients").iterdir()).read_text("utf-8")
    assert all("covers no organ but lung" in said for said in (page, ask("P1", "Any nodule?").note))
    radline("timeline", reports, "--llm", "builtin")
    assert (load_timeline("P1").organs, organs(), worklist().notices) == (None, ["liver", "lung"], ())


def test_a_new_chest_report_brings_a_models_timeline_the_other_organs_of_its_old_reports(radline):
    with_a_liver_lesion()
    as_a_model_made_it()
    later = ["P1", "C", "2024-01-01", "CT CHEST", "The lungs are clear."]
    assert radline("timeline", write_csv("in.csv", [later])).status == 1
    assert (load_timeline("P1").organs, organs()) == (None, ["liver", "lung"])


def test_a_new_store_waits_for_another_run_that_is_making_it():
    with closing(sqlite3.connect(STORE, check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        (release := Timer(0.2, other.rollback)).start()
        with open_store(STORE):
            release.join()
    assert execute("PRAGMA journal_mode") == [("wal",)]
