import csv
import json
from pathlib import Path

import pytest
from openpyxl import load_workbook
from support import store_histories


def ct(text, date="2020-01-01"):
    return date, "CT CHEST", text


OVERDUE = ct("7 mm RUL nodule. Recommend CT in 6 months.")


@pytest.fixture
def listed(radline):
    def run(as_of="2021-01-01"):
        result = radline("worklist", "--json", "--as-of", as_of)
        assert result.status == 0
        return [json.loads(line) for line in result.out.splitlines()]

    return run


def test_the_most_pressing_patient_comes_first(listed):
    store_histories(
        unplanned=[ct("8 mm RUL nodule.")],
        small=[OVERDUE],
        screening=[
            ("2019-01-01", "CT LUNG SCREENING", "Lung-RADS 1. Continue annual screening CT in 12 months.")
        ],
        spiculated=[ct("Spiculated 7 mm RUL nodule. Recommend CT in 6 months.")],
        metastatic=[
            ct("HISTORY: Known metastatic melanoma.\nFINDINGS: 9 mm RUL nodule. Recommend CT in 3 months.")
        ],
        biopsy=[ct("3 cm RUL mass. Biopsy is recommended.")],
        growing=[ct("5 mm RUL nodule.", "2019-01-01"), ct("The RUL nodule has grown to 12 mm.")],
        waiting=[ct("7 mm RUL nodule. Recommend CT in 6 months.", "2020-12-01")],
    )
    assert [(line["patient_id"], line["section"], line["items"][0]["status"]) for line in listed()] == [
        ("biopsy", "act", "outcome unknown"),
        ("spiculated", "act", "overdue"),
        ("growing", "act", "growing"),
        ("small", "act", "overdue"),
        ("unplanned", "act", "needs a decision"),
        ("screening", "screening", "overdue"),
        ("metastatic", "metastatic", "overdue"),
    ]


def test_harmless_nodules_make_no_noise(listed):
    store_histories(
        calcified=[ct("8 mm calcified RUL nodule.")],
        perifissural=[ct("7 mm perifissural nodule in the right middle lobe.")],
        resected=[ct("9 mm RUL nodule.", "2019-01-01"), ct("The RUL nodule has been resected.")],
        resolved=[ct("9 mm RUL nodule.", "2019-01-01"), ct("The RUL nodule has resolved.")],
        stable=[ct("7 mm RUL nodule.", "2017-01-01"), ct("Unchanged 7 mm RUL nodule.")],
        tiny=[ct("3 mm RUL nodule.")],
    )
    assert listed() == []


def test_a_nodule_that_the_latest_ct_omits_needs_a_decision(listed):
    store_histories(P1=[OVERDUE, ct("Mild emphysema.", "2020-07-01")])
    ((item,),) = (line["items"] for line in listed())
    assert (item["status"], "1 Jul 2020 omits it" in item["reason"]) == ("needs a decision", True)


def test_a_pathology_report_shows_that_the_biopsy_was_done(listed):
    pathology = ("2020-02-01", "SURGICAL PATHOLOGY", "Lung, right upper lobe, biopsy: granuloma.")
    store_histories(P1=[ct("3 cm RUL mass. Biopsy is recommended."), pathology])
    assert listed() == []
    assert listed("2020-01-20")[0]["items"][0]["status"] == "outcome unknown"


def test_later_reports_are_ignored_and_the_newest_is_named(listed):
    store_histories(P1=[OVERDUE, ct("The RUL nodule has resolved.", "2021-06-01")])
    (line,) = listed()
    item = line["items"][0]
    assert (item["kind"], item["status"], item["due"][:7], item["report_id"]) == (
        "followup",
        "overdue",
        "2020-07",
        "R1",
    )
    assert (item["citation"]["quote"], line["newest_report"]) == ("Recommend CT in 6 months", "2020-01-01")
    assert listed("2021-06-01") == listed("2019-01-01") == []


def test_text_and_tables(radline):
    store_histories(**{"=1+1": [OVERDUE]})
    dateline, *_, line = radline("worklist", "--as-of", "2021-01-01").out.splitlines()
    assert dateline == "As of 1 Jan 2021. The newest report is of 1 Jan 2020."
    assert line.endswith('"Recommend CT in 6 months"')
    assert [radline("worklist", "--out", name).status for name in ("w.csv", "w.xlsx", "w.txt")] == [0, 0, 2]
    (row,) = csv.DictReader(Path("w.csv").read_text("utf-8-sig").splitlines())
    assert (row["patient_id"], row["status"]) == ("'=1+1", "overdue")
    cell = load_workbook("w.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


@pytest.mark.parametrize(
    ("stated", "shown"),
    [
        ("6-12 months", "6 to 12 months"),
        ("3 to 6 months", "3 to 6 months"),
        ("12-16 weeks", "12 to 16 weeks"),
        ("10-14 days", "10 to 14 days"),
        ("1-2 years", "12 to 24 months"),
    ],
)
def test_a_range_is_shown_whole(listed, stated, shown):
    store_histories(P1=[ct(f"5 mm RUL nodule. Recommend CT in {stated}.")])
    assert listed("2023-01-01")[0]["items"][0]["reason"].startswith(f"CT in {shown} advised")


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("Spiculated 9 mm RUL nodule. Recommend CT in 3 months.", "high risk: spiculated"),
        ("5 mm RUL nodule. Biopsy is recommended.", "high risk: biopsy is advised"),
        ("7 mm RUL nodule. Recommend CT in 6 months.", "raised risk: 6 mm or more"),
    ],
)
def test_a_risk_says_why(radline, text, why):
    store_histories(P1=[ct(text)])
    assert why in radline("worklist").out


def test_what_is_not_yet_due_is_listed_and_exported_when_asked_for(radline):
    store_histories(P1=[OVERDUE])
    asked = ("worklist", "--as-of", "2020-02-01", "--status", "open")
    assert "  not yet due " in radline(*asked).out
    radline(*asked, "--out", "w.xlsx")
    row = dict(zip(*load_workbook("w.xlsx").active.values, strict=True))
    assert (row["Record number"], row["Section"], row["Status"]) == ("P1", "Not yet due", "not yet due")


def test_a_work_up_is_awaited_until_it_is_due(radline):
    store_histories(P1=[ct("3 cm RUL mass. Biopsy is recommended.")])
    assert "  awaiting work-up " in radline("worklist", "--as-of", "2020-01-30").out
    assert "  outcome unknown " in radline("worklist", "--as-of", "2020-01-31").out


def test_a_missing_store_is_named_and_not_created(radline):
    result = radline("worklist")
    assert (result.status, "no store" in result.err, Path("radline.db").exists()) == (2, True, False)
