import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import HEADER, read_jsonl, write_csv
from support.imports import CLEAR, NODULE, RESOLVED, exams, last_import, overdue, problems, store_bytes
from support.servers import sentence_model

from radline import Settings, ask, load_timeline, run_timelines, worklist
from radline.service.ledger import show_import, undo_import
from radline.service.review import edits
from radline.service.review.patients import open_patient
from radline.store import database

CT = ["P1", "A1", "2023-03-14", "CT CHEST", NODULE]
FOLLOW_UP = ["P1", "A2", "2023-06-14", "CT CHEST", RESOLVED]
KILLED = """
import os, signal, radline
def progress(stage, done, total):
    if stage == {stage!r}:
        os.kill(os.getpid(), signal.SIGKILL)
radline.run_timelines("in.csv", progress=progress)
"""


def ledger(radline):
    return [json.loads(line) for line in radline("imports", "--json").out.splitlines()]


def test_an_import_is_recorded_with_what_became_of_each_row(radline):
    rows = [
        [*CT[:4], "A 9 mm nodule.", "Preliminary", "x"],
        [*CT, "Final", "x"],
        [*CT, "Final", "x"],
        ["P2", "B1", "2023-01-01", "CT CHEST", CLEAR, "Cancelled", "x"],
        ["P3", "C1", "never", "CT CHEST", CLEAR, "Final", "x"],
        ["P4", "D1", "2023-01-01", "ECG", "Sinus rhythm.", "Final", "x"],
    ]
    result = radline("timeline", write_csv("in.csv", rows, [*HEADER, "Report Status", "Scanner"]))
    assert (result.status, "Not used from in.csv: Scanner" in result.out) == (1, True)
    (entry,) = ledger(radline)
    assert (entry["import_id"], entry["state"], entry["sources"]) == (last_import(), "done", ["in.csv"])
    lines = show_import(last_import(), Settings()).lines
    assert {line.line: line.outcome for line in lines} == dict(
        enumerate(["superseded", "report", "repeated", "withdrawn", "skipped", "set aside"], 2)
    )
    assert {row["kind"] for row in problems()} == {"superseded", "withdrawn", "skipped", "set aside"}
    assert "Not used: Scanner" in radline("imports", "show", last_import()).out
    assert "A 9 mm nodule." in radline("reports", "list", "P1").out


ROWS = st.lists(
    st.tuples(
        st.sampled_from(["P1", "P2", "01", "1", ""]),
        st.sampled_from(["A", "B", ""]),
        st.sampled_from(["2023-03-14", "2023-06-14", "soon"]),
        st.sampled_from(["CT CHEST", "XR CHEST", "CBC"]),
        st.sampled_from([NODULE, CLEAR, RESOLVED, ""]),
        st.sampled_from(["Final", "Preliminary", "Corrected", "Addendum", "Cancelled"]),
    ),
    min_size=1,
    max_size=6,
)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(ROWS, min_size=2, max_size=3), st.data())
def test_counts_add_up_and_an_undo_leaves_what_the_other_imports_alone_would(tmp_path_factory, files, data):
    folder = tmp_path_factory.mktemp("stores")

    def imported(name, numbers):
        own = Settings(db=folder / name, workers=1)
        paths = [write_csv(folder / f"{n}.csv", files[n], [*HEADER, "Report Status"]) for n in numbers]
        return own, [
            run_timelines(path, out=folder / "out", formats=["jsonl"], settings=own) for path in paths
        ]

    def contents(own):
        with database.open_store(own.db) as store:
            timelines = list(store.timelines(store.patient_ids()))
            texts = {
                t.patient_id: sorted((r.date, r.text) for r in store.record(t.patient_id).reports)
                for t in timelines
            }
            return texts, [len(t.reports) for t in timelines], store.registry.doubts()

    everything, runs = imported("all.db", range(len(files)))
    for rows, run in zip(files, runs, strict=True):
        assert sum(run.outcomes.values()) == show_import(run.import_id, everything).items == len(rows)
    wrong = data.draw(st.integers(0, len(files) - 1))
    undo_import(runs[wrong].import_id, everything)
    assert contents(everything) == contents(
        imported("rest.db", [n for n in range(len(files)) if n != wrong])[0]
    )


def test_an_undo_restores_what_was_superseded_and_keeps_peoples_work(radline):
    radline("timeline", write_csv("a.csv", [CT]))
    patient = open_patient("P1", Settings())
    rename = {"kind": "rename", "row_id": patient.timeline.groups[0].id, "name": "index nodule"}
    edits.correct(edits.Correcting(patient_id="P1", revision=patient.revision, **rename), Settings())
    before = worklist(), load_timeline("P1")
    radline("timeline", write_csv("b.csv", [[*CT[:4], CLEAR], ["P2", *CT[1:]]]))
    assert [(row["kind"], row["source"]) for row in problems()] == [
        ("superseded", "a.csv (imported earlier)")
    ]
    assert overdue() == ["P2"]
    assert "--yes" in radline("imports", "undo", last_import()).err
    assert radline("imports", "undo", last_import(), "--yes").status == 0
    assert (worklist(), load_timeline("P1")) == before
    assert [entry["state"] for entry in ledger(radline)] == ["undone", "done"]
    assert radline("imports", "undo", last_import(), "--yes").status == 2


def test_reading_the_same_bytes_otherwise_replaces_the_earlier_reading(radline):
    write_csv("uk.csv", [["P1", "", "03/04/2023", "CT CHEST", NODULE]])
    radline("timeline", "uk.csv", "--dates", "month-first")
    radline("timeline", shutil.copy("uk.csv", "copy.csv"), "--dates", "day-first")
    second = last_import()
    assert (exams(), overdue()) == ({"P1": ["2023-04-03"]}, ["P1"])
    assert radline("timeline", "uk.csv").status == 2
    assert exams() == {"P1": ["2023-04-03"]}
    radline("imports", "undo", second, "--yes")
    assert exams() == {"P1": ["2023-03-04"]}


def test_another_patient_column_leaves_no_patient_of_the_first_reading(radline):
    write_csv("in.csv", [["W7", *CT]], ["Ward", *HEADER])
    radline("timeline", "in.csv", "--column", "patient=Ward")
    radline("timeline", "in.csv")
    assert (list(exams()), [path.name for path in Path("out/patients").iterdir()]) == (["P1"], ["P1.html"])
    radline("forget", "P1", "--yes")
    assert b"spiculated" not in store_bytes()


def test_a_new_export_under_the_name_of_an_unfinished_one_does_not_take_its_place(radline):
    write_csv("in.csv", [CT])
    subprocess.run([sys.executable, "-c", KILLED.format(stage="Reading")])
    radline("timeline", write_csv("in.csv", [["P2", *CT[1:]]]))
    assert (overdue(), len(worklist().notices)) == (["P1", "P2"], 1)


@pytest.mark.parametrize("stage", ["Importing", "Reading"])
def test_an_unfinished_import_is_said_wherever_results_show(radline, stage):
    radline("timeline", write_csv("first.csv", [["P0", *FOLLOW_UP[1:]]]))
    write_csv("in.csv", [[f"P{n}", *CT[1:]] for n in range(1, 40)])
    assert subprocess.run([sys.executable, "-c", KILLED.format(stage=stage)]).returncode == -signal.SIGKILL
    said = [radline("worklist").out, radline("export").out, ask("P0", "Any nodule?").note]
    said += [Path("out", name).read_text() for name in ("index.html", "run.json", "patients/P0.html")]
    assert all("is unfinished" in words and "Nobody needs" not in words for words in said)
    radline("timeline", "in.csv")
    assert (worklist().notices, len(overdue())) == ((), 39)
    radline("imports", "undo", last_import(), "--yes")
    assert list(exams()) == ["P0"]


def test_a_dry_run_sees_the_store_and_changes_nothing(radline):
    radline("timeline", write_csv("a.csv", [["00123", *CT[1:]]]))
    result = radline("timeline", write_csv("b.csv", [["123", *FOLLOW_UP[1:]]]), "--dry-run")
    assert (result.status, "patients 00123 and 123" in result.out) == (1, True)
    assert (len(ledger(radline)), b"has resolved" in store_bytes()) == (1, False)


def test_a_run_without_a_model_leaves_its_timelines_or_says_so(radline, model_server, monkeypatch):
    def methods():
        return [
            f["method"] for group in read_jsonl("out/timelines.jsonl")[0]["groups"] for f in group["findings"]
        ]

    model_server(sentence_model)
    radline("timeline", write_csv("a.csv", [CT]))
    monkeypatch.delenv("RADLINE_LLM")
    result = radline("timeline", "a.csv")
    assert (result.status, "left as they are" in result.out, methods()) == (0, True, ["openai:scripted"])
    result = radline("timeline", write_csv("b.csv", [FOLLOW_UP]))
    assert (result.status, "a model had made" in result.err) == (1, True)
    assert methods() == ["openai:scripted", "builtin"]
    radline("timeline", "a.csv", "--llm", "builtin")
    assert methods() == ["builtin", "builtin"]


@pytest.mark.parametrize(
    "damage", ["replace(timeline, 'groups', 'grOups')", "timeline || CAST(x'ff' AS TEXT)"]
)
def test_a_damaged_value_is_named_and_not_quoted(radline, damage):
    radline("timeline", write_csv("in.csv", [CT]))
    with closing(sqlite3.connect("radline.db")) as db, db:
        db.execute(f"UPDATE timelines SET timeline = {damage}")
    result = radline("ask", "P1", "Any nodule?")
    assert (result.status, "is damaged" in result.err, "nodule" in result.err) == (2, True, False)
