"""A fault in building one patient fails that patient alone, where people can see it."""

import json
from pathlib import Path

import pytest
from support import read_jsonl, write_csv

from radline import Settings, load_timeline, worklist
from radline.history.chart import Chart
from radline.history.overview import Overview
from radline.nlp.reading import ParsedReport
from radline.service.review.lists import list_patients

ADVISED = "A 7 mm right upper lobe nodule. CT in 6 months."
FIRST = [[patient, f"{patient}-1", "2020-01-01", "CT CHEST", ADVISED] for patient in ("P1", "P2", "P3")]
FATAL = ["P2", "P2-2", "2020-02-01", "XR CHEST", "Quokka has a small left effusion."]


def break_on_quokka(patch, part):
    original = part.__init__

    def broken(self, *given, **named):
        original(self, *given, **named)
        if part is ParsedReport and "Quokka" in given[0].text:
            raise KeyError(given[0].text)
        if part is Chart and any("Quokka" in str(group) for group in given[0].groups):
            raise ValueError(FATAL[-1])

    patch.setattr(part, "__init__", broken)


def statuses(patient):
    return [exam.status for exam in load_timeline(patient).reports]


def reasons(patient):
    return [
        item.reason for entry in worklist().patients if entry.patient_id == patient for item in entry.items
    ]


@pytest.mark.parametrize("part", [ParsedReport, Chart], ids=["in reading", "in finishing"])
def test_the_others_are_kept_the_failure_shows_and_the_next_run_retries(radline, monkeypatch, caplog, part):
    write_csv("in.csv", [*FIRST, FATAL])
    with monkeypatch.context() as patch:
        break_on_quokka(patch, part)
        done = radline("timeline", "in.csv")
    run = json.loads(Path("out/run.json").read_text())
    assert (done.status, run["finished"], run["read"], run["failed"]) == (1, True, 2, 2)
    assert [len(one["groups"]) for one in read_jsonl("out/timelines.jsonl")] == [1, 0, 1]
    assert "The report of 1 Feb 2020 could not be read" in reasons("P2")
    assert {one.patient_id: one.failed for one in list_patients(Settings()).patients}["P2"] == 2
    for told in (
        done.err,
        radline("imports", "show", run["import_id"]).out,
        Path("out/problems.csv").read_text(),
    ):
        assert ("a fault in Radline" in told, "Quokka" in told) == (True, False)
    assert "Quokka" not in caplog.text
    assert (radline("timeline", "in.csv").status, statuses("P2")) == (0, ["ok", "ok"])


def test_what_was_read_before_stays_on_the_worklist_unless_its_report_changed(radline, monkeypatch):
    radline("timeline", write_csv("in.csv", FIRST))
    break_on_quokka(monkeypatch, ParsedReport)
    for _ in range(2):
        assert radline("timeline", write_csv("in.csv", [FATAL])).status == 1
        assert (statuses("P2"), "CT in 6 months" in str(reasons("P2"))) == (["ok", "failed"], True)
    radline("timeline", write_csv("in.csv", [[*FIRST[1][:4], f"Addended. {ADVISED}"]]))
    assert statuses("P2") == ["failed", "failed"]


def test_a_patient_of_whom_nothing_can_be_made_is_still_reported(radline, monkeypatch):
    def index_entry(self, original=Overview.index_entry):
        assert self.chart.timeline.patient_id != "P2"
        return original(self)

    monkeypatch.setattr(Overview, "index_entry", index_entry)
    done = radline("timeline", write_csv("in.csv", FIRST))
    assert (done.status, "Failed patient P2: a fault in Radline" in done.err) == (1, True)
    assert [one["patient_id"] for one in read_jsonl("out/timelines.jsonl")] == ["P1", "P3"]
