import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support import EXAMPLES, HEADER, read_jsonl, report, write_csv

import radline as api
from radline.domain.dates import day

FIRST = [
    "P1",
    "R1",
    "2021-04-12",
    "CT CHEST",
    "Café — 😀 note.\r\n6 mm RUL nodule. CT in 6 months is advised.",
]
SECOND = ["P1", "R2", "2022-01-20", "CT CHEST", "The RUL nodule has grown to 9 mm. New 12 mm LLL nodule."]


def counts():
    return json.loads(Path("out/run.json").read_text())


def test_the_output_has_the_fixed_fields_and_true_offsets(radline):
    assert radline("timeline", write_csv("in.csv", [SECOND, FIRST])).status == 0
    (line,) = read_jsonl("out/timelines.jsonl")
    assert [(r["report_id"], r["date"], r["status"]) for r in line["reports"]] == [
        ("R1", "2021-04-12", "ok"),
        ("R2", "2022-01-20", "ok"),
    ]
    first, second = line["groups"][1]["findings"]
    span = first["evidence"][0]
    assert FIRST[4].replace("\r", "")[span["start"] : span["end"]] == first["text"] == "6 mm RUL nodule"
    assert (second["type"], second["size_mm"], second["change"]) == ("nodule", 9, "worse")
    assert [(f["report_id"], f["months"]) for f in line["followups"]] == [("R1", 6)]


def test_one_patient_is_shown_in_the_terminal(radline):
    shown = radline("timeline", write_csv("in.csv", [FIRST, SECOND])).out
    assert "right upper lobe nodule" in shown
    assert "▲ 9 mm" in shown


def test_a_long_history_shows_a_row_only_beside_exams_that_mention_it(radline):
    later = [["P1", f"L{year}", f"{year}-05-01", "CT CHEST", "Emphysema."] for year in range(1990, 2020)]
    shown = radline("timeline", write_csv("in.csv", [FIRST, *later])).out
    assert shown.count("right upper lobe nodule") == 1 < shown.count("emphysema")
    assert all(day(exam[2]) in shown for exam in later)


def test_one_more_report_is_the_only_one_read_and_rows_keep_their_ids(radline):
    radline("timeline", write_csv("in.csv", [FIRST]))
    (before,) = read_jsonl("out/timelines.jsonl")[0]["groups"]
    radline("timeline", write_csv("in.csv", [FIRST, SECOND]))
    after = {group["id"]: group["name"] for group in read_jsonl("out/timelines.jsonl")[0]["groups"]}
    assert (counts()["read"], counts()["reused"]) == (1, 1)
    assert after[before["id"]] == "right upper lobe nodule"


def test_an_edited_report_is_read_again(radline):
    radline("timeline", write_csv("in.csv", [FIRST]))
    radline("timeline", write_csv("in.csv", [[*FIRST[:4], "7 mm RUL nodule."]]))
    assert read_jsonl("out/timelines.jsonl")[0]["groups"][0]["findings"][0]["size_mm"] == 7


def test_bad_rows_are_named_by_line_and_the_rest_are_done(radline):
    rows = [
        FIRST,
        ["P2", "R3", "2021-01-01", "", " "],
        ["", "R4", "2021-01-01", "", "x"],
        ["P3", "R5", "May 2021", "", "x"],
    ]
    result = radline("timeline", write_csv("in.csv", rows))
    assert result.status == 1
    for expected in (
        "line 4: no text",
        "line 5: no patient",
        "line 6: the date is missing or cannot be read",
    ):
        assert expected in result.err
    assert (counts()["patients"], counts()["skipped"]) == (1, 3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "in.csv"),
        ("", "empty"),
        (",".join(HEADER), "no reports"),
        ("patient_id,date\nP1,2021-01-01", "no text column"),
    ],
)
def test_unusable_input_is_one_sentence_and_exit_2(radline, content, cause):
    if content is not None:
        Path("in.csv").write_text(content)
    result = radline("timeline", "in.csv")
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert cause in result.err


def test_any_patient_id_stays_inside_the_output_folder(radline, tmp_path):
    ids = ["../x", "/etc/x", "a", "A", "NUL", "index", "é" * 300]
    radline("timeline", write_csv("in.csv", [[patient, *FIRST[1:]] for patient in ids]), "--out", "deep/out")
    pages = [path for path in tmp_path.rglob("*.html") if path.name != "index.html"]
    assert {path.parent for path in pages} == {tmp_path / "deep/out/patients"}
    assert len({path.name.lower() for path in pages}) == len(ids)


@pytest.mark.parametrize("setup", ["PRAGMA user_version = 99", "PRAGMA application_id = 7"])
def test_a_newer_or_foreign_store_is_refused_untouched(radline, setup):
    radline("timeline", write_csv("in.csv", [FIRST]))
    with closing(sqlite3.connect("radline.db")) as db:
        db.execute(setup)
    before = Path("radline.db").read_bytes()
    assert radline("timeline", "in.csv").status == 2
    assert Path("radline.db").read_bytes() == before


def test_the_store_is_named_by_the_environment_before_the_env_file(radline, monkeypatch):
    Path(".env").write_text("RADLINE_DB=from-file.db\n")
    radline("timeline", write_csv("in.csv", [FIRST]))
    monkeypatch.setenv("RADLINE_DB", "from-variable.db")
    radline("timeline", "in.csv")
    assert sorted(path.name for path in Path().glob("*.db")) == ["from-file.db", "from-variable.db"]


def test_the_python_api_does_what_the_command_does():
    run = api.run_timelines(EXAMPLES, formats=["jsonl"])
    assert run.patients == 12
    assert api.load_timeline("A01").model_dump(mode="json") == read_jsonl("out/timelines.jsonl")[0]
    with pytest.raises(api.RadlineError, match="no timeline"):
        api.load_timeline("nobody")
    with pytest.raises(api.RadlineError, match="exactly one patient"):
        api.build_timeline([report("x"), report("y", 2, patient="P2")])


def test_help_loads_no_heavy_library():
    code = (
        "import sys, radline.cli.main as m; m.parser(); print({'pydantic', 'langgraph'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_an_ascii_terminal_still_gets_the_grid():
    command = [sys.executable, "-m", "radline", "timeline", write_csv("in.csv", [FIRST, SECOND])]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, b"9 mm" in done.stdout) == (0, True)
