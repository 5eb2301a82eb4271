import csv
import datetime
import stat
from pathlib import Path

import openpyxl
import pytest
from support import read_jsonl, write_csv
from support.servers import sentence_model

ROWS = [
    ["=1+SECRET", "ACC1", "2021-04-12", "CT CHEST", "Quokka 6 mm RUL nodule. CT in 6 months is advised."],
    ["=1+SECRET", "ACC2", "2022-01-20", "CT CHEST", "The RUL nodule has grown to 9 mm. Small left effusion."],
    [
        "=1+SECRET",
        "ACC3",
        "2022-06-20",
        "CT CHEST",
        "The RUL nodule was resected. The left effusion has resolved.",
    ],
    ["007", "ACC4", "2022-01-20", "CT CHEST", "The lungs are clear."],
]


def table(name):
    with Path(f"out/{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def all_bytes(pattern):
    return b"".join(path.read_bytes() for path in Path().glob(pattern) if path.is_file())


def test_the_tables_are_tidy_explained_and_safe_to_open(radline):
    assert radline("timeline", write_csv("in.csv", ROWS), "--format", "csv,xlsx").status == 0
    assert [row["patient_id"] for row in table("patients")] == ["'=1+SECRET", "007"]
    assert [(row["first_size_mm"], row["last_size_mm"], row["outcome"]) for row in table("tracked")] == [
        ("6", "9", "resected"),
        ("", "", "resolved"),
    ]
    explained = {(row["table"], row["column"]) for row in table("dictionary")}
    for name in ("patients", "tracked", "findings", "recommendations"):
        assert {(name, column) for column in table(name)[0]} <= explained
    cells = [row[0] for row in openpyxl.load_workbook("out/timelines.xlsx")["patients"].iter_rows(min_row=2)]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=1+SECRET", "s"), ("007", "s")]


def test_pseudonymised_output_keeps_intervals_and_nothing_that_identifies(radline, monkeypatch):
    write_csv("in.csv", ROWS)
    assert "RADLINE_PSEUDONYM_KEY" in radline("timeline", "in.csv", "--pseudonymise").err
    monkeypatch.setenv("RADLINE_PSEUDONYM_KEY", "sixteen characters or more")
    assert radline("timeline", "in.csv", "--pseudonymise").status == 0
    written = all_bytes("out/**/*")
    assert not any(word in written for word in (b"SECRET", b"ACC1", b"Quokka", b"2021-04-12", b"sixteen"))
    line = max(read_jsonl("out/timelines.jsonl"), key=lambda line: len(line["reports"]))
    first, second, _ = (datetime.date.fromisoformat(report["date"]) for report in line["reports"])
    assert (second - first).days == 283
    monkeypatch.setenv("RADLINE_PSEUDONYM_KEY", "another key altogether")
    radline("timeline", "in.csv", "--pseudonymise")
    assert line["patient_id"].encode() not in all_bytes("out/**/*")


def test_forget_leaves_no_byte_of_the_patient_and_keeps_the_others(radline):
    radline("timeline", write_csv("in.csv", ROWS))
    assert b"Quokka" in all_bytes("radline.db*")
    assert radline("forget", "=1+SECRET", "--yes").status == 0
    left = all_bytes("radline.db*")
    assert [word in left for word in (b"Quokka", b"SECRET", b"ACC2", b"ACC4")] == [False, False, False, True]
    assert radline("forget", "=1+SECRET", "--yes").status == 2


def test_only_the_owner_can_read_the_store_and_the_output(radline):
    radline("timeline", write_csv("in.csv", ROWS), "--format", "jsonl,html,csv,xlsx")
    made = [*Path().glob("radline.db*"), Path("out"), *Path("out").rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in made} == {0}


def test_export_writes_each_patient_as_their_own_method_left_them(radline, model_server, monkeypatch):
    radline("timeline", write_csv("a.csv", [["A", "1", "2020-01-01", "CT", "A right upper lobe nodule."]]))
    server = model_server(sentence_model)
    radline("timeline", write_csv("b.csv", [["B", "1", "2020-01-01", "CT", "A right upper lobe nodule."]]))
    calls = len(server.requests)
    assert radline("export", "--out", "all").status == 0
    methods = [t["groups"][0]["findings"][0]["method"] for t in read_jsonl("all/timelines.jsonl")]
    assert (methods, len(server.requests)) == (["builtin", "openai:scripted"], calls)
    monkeypatch.setenv("RADLINE_PSEUDONYM_KEY", "sixteen characters")
    assert "identified output" in radline("export", "--out", "all", "--pseudonymise").err


def test_a_run_replaces_the_earlier_runs_files_whole_and_leaves_other_peoples(radline):
    radline("timeline", write_csv("a.csv", ROWS[:3]), "--format", "jsonl,html,csv,xlsx")
    for name in ("notes.txt", "patients/notes.html", "tracked.csv"):
        Path("out", name).write_text("mine")
    assert radline("timeline", write_csv("b.csv", ROWS[3:])).status == 0
    assert {path.relative_to("out").as_posix() for path in Path("out").rglob("*.*")} == {
        *("index.html", "timelines.jsonl", "run.json", "problems.csv", "patients/007.html"),
        ".radline-checksums.json",
        *("notes.txt", "patients/notes.html", "tracked.csv"),
    }


@pytest.mark.parametrize("name", ["findings.csv", "patients.csv", "index.html", "run.json", "timelines.xlsx"])
def test_someone_elses_file_is_never_overwritten(radline, name):
    radline("timeline", write_csv("in.csv", ROWS))
    before = Path(write_csv(name, ROWS)).read_bytes()
    everything = ["--out", ".", "--format", "jsonl,html,csv,xlsx"]
    for command in (
        ["timeline", "in.csv", *everything],
        ["export", *everything],
        ["worklist", "--out", name],
    ):
        assert (radline(*command).status, Path(name).read_bytes()) == (2, before)


@pytest.mark.parametrize("name", ["findings.csv", "timelines.jsonl", "timelines.xlsx", "calls.csv"])
def test_a_file_that_was_edited_is_neither_overwritten_nor_removed(radline, name):
    radline("timeline", write_csv("in.csv", ROWS), "--format", "jsonl,csv,xlsx")
    radline("worklist", "--out", "out/calls.csv")
    path = Path("out", name)
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        book["findings"]["A2"] = "mine"
        book.save(path)
    else:
        path.write_bytes(path.read_bytes() + b"mine\n")
    before = all_bytes("out/*")
    runs = [["export", "--format", "jsonl,csv,xlsx"], ["export", "--format", "html"], ["timeline", "in.csv"]]
    for command in [["worklist", "--out", path]] if name == "calls.csv" else runs:
        result = radline(*command)
        assert (result.status, f"{name} was edited" in result.err, all_bytes("out/*")) == (2, True, before)
    path.rename(path.with_stem("mine"))
    assert (
        radline("export", "--format", "csv").status
        == radline("worklist", "--out", "out/calls.csv").status
        == 0
    )


def test_an_input_folder_can_take_the_output_again_and_again(radline):
    Path("both").mkdir()
    write_csv("both/in.csv", ROWS)
    for name in ("calls.xlsx", "calls.xlsx", "calls.csv", "calls.csv"):
        assert radline("timeline", "both", "--out", "both", "--format", "jsonl,html,csv,xlsx").status == 0
        assert radline("worklist", "--out", name).status == 0


def test_identified_output_never_joins_pseudonymised(radline, monkeypatch):
    monkeypatch.setenv("RADLINE_PSEUDONYM_KEY", "sixteen characters")
    radline("timeline", write_csv("in.csv", ROWS), "--pseudonymise")
    before = all_bytes("out/**/*")
    for command in (["timeline", "in.csv"], ["export"], ["worklist", "--out", "out/calls.csv"]):
        assert ("pseudonymised output" in radline(*command).err, all_bytes("out/**/*")) == (True, before)
