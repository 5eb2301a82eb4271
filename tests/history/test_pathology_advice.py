import csv
import datetime
import json
from pathlib import Path

import pytest
from support import chart, store_histories

import radline
from radline.cli.main import main
from radline.history.advice.tracking import follow_ups
from radline.history.chart import Chart, as_of
from radline.history.worklist.attention import agenda

CT = ("2025-01-10", "CT CHEST", "14 mm right upper lobe nodule. Biopsy is recommended.")
REPEAT = "Nondiagnostic. Repeat biopsy is recommended."


def sample(words, date="2025-02-01"):
    head = "CLINICAL HISTORY: Nodule, PET/CT advised.\nDIAGNOSIS: Lung, right upper lobe, core biopsy: "
    return date, "SURGICAL PATHOLOGY", head + words


def advised(*exams):
    return [item for item in follow_ups(chart(*exams)) if item.is_of_pathology]


@pytest.mark.parametrize(
    ("words", "labels"),
    [
        (REPEAT, ["biopsy"]),
        ("Blood only. Rpt bx advised.", ["biopsy"]),
        ("Benign lung.\nCOMMENT: Correlate and repeat CT in 3 months.", ["CT in 3 months"]),
        ("Atypia. Repeat FNA in 3 months is recommended.", ["biopsy in 3 months"]),
        ("Atypia.\nNote: suggest rebiopsy if clinically indicated", ["biopsy (if clinically indicated)"]),
        ("Adenocarcinoma.\nRECOMMENDATION: Discuss at tumor board", ["referral"]),
        ("Necrosis. Repeat biopsy is advised, given the radiological suspicion.", ["biopsy"]),
        ("Benign. Correlation with imaging is recommended.", []),
        ("Adenocarcinoma. Molecular testing is recommended. Sent for expert consultation.", []),
        ("Organizing pneumonia. No further biopsy is needed.", []),
        ("Hamartoma.\nEBUS stations 4L and 7: lymphocytes.", []),
    ],
)
def test_a_pathologists_advice_is_tracked_for_the_sampled_lesion(words, labels):
    items = advised(CT, sample(words))
    assert [item.label for item in items] == labels
    assert all([row.group.name for row in item.rows] == ["right upper lobe nodule"] for item in items)
    assert not any(item.outcome for item in items)


@pytest.mark.parametrize(
    ("words", "later", "outcome"),
    [
        (REPEAT, sample("Adenocarcinoma.", "2025-02-20"), "done"),
        (REPEAT, sample("Blood only."), None),
        (REPEAT, ("2025-02-20", "CT CHEST", "The biopsied right upper lobe nodule is stable."), None),
        (REPEAT, ("2025-02-20", "SURGICAL PATHOLOGY", "Skin, back, punch biopsy: Nevus."), None),
        ("Benign. Repeat CT in 3 months.", ("2025-05-01", "CT CHEST", "Stable RUL nodule."), "done"),
        ("Benign. Repeat CT in 3 months.", ("2025-05-01", "XR CHEST", "Clear lungs."), None),
        ("Atypia. Surgical referral is advised.", ("2025-02-20", "XR CHEST", "After lung biopsy."), None),
    ],
)
def test_only_the_advised_act_meets_it(words, later, outcome):
    assert [item.outcome for item in advised(CT, sample(words), later)] == [outcome]


def test_a_request_that_is_not_understood_is_listed():
    whole = chart(CT, sample("Papilloma. Complete excision is advised."))
    (item,) = (one for one in agenda(whole, follow_ups(whole)).items if one.kind == "unplaced")
    assert item.citation.quote == "Complete excision is advised"


def test_it_is_not_known_before_its_report():
    whole = chart(CT, sample(REPEAT))
    earlier = Chart(as_of(whole.timeline, datetime.date(2025, 1, 20)), [])
    assert [one.report_id for one in earlier.timeline.advice] == ["R1"]


def test_it_reaches_the_worklist_the_letters_and_the_exports(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    store_histories(P1=[CT, sample(REPEAT)])
    ((item,),) = (entry.items for entry in radline.worklist(datetime.date(2025, 6, 1)).patients)
    assert (item.report_id, item.citation.quote) == ("R2", "Repeat biopsy is recommended")
    assert "advised by pathology on 1 Feb 2025" in item.reason
    main(["letters", "write", "P1", "--to", "clinician"])
    assert "The pathologist wrote: “Repeat biopsy is recommended”" in capsys.readouterr().out
    main(["worklist", "act", "P1", "declined", "--item", item.id, "--by", "Ana", "--note", "Frail"])
    assert [one.action.kind for one in radline.load_timeline("P1").handled] == ["declined"]
    main(["export", "--format", "csv,fhir,html", "--organs", "lung", "--out", "plain"])
    assert "\n\nRepeat biopsy is recommended" in Path("plain/patients/P1.html").read_text("utf-8")
    with Path("plain/recommendations.csv").open(encoding="utf-8-sig") as file:
        assert [row["date"] for row in csv.DictReader(file)] == ["2025-01-10", "2025-02-01"]
    monkeypatch.setenv("RADLINE_PSEUDONYM_KEY", "sixteen characters or more")
    main(["export", "--format", "jsonl", "--pseudonymise", "--out", "hidden"])
    (advice,) = json.loads(Path("hidden/timelines.jsonl").read_text())["pathology"][0]["advice"]
    assert (advice["test"], advice["text"]) == ("biopsy", "")


def test_a_letter_quotes_a_sentence_once(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    store_histories(P1=[("2025-01-10", "CT CHEST", "22 mm RUL mass. Recommend PET/CT and biopsy.")])
    main(["letters", "write", "P1", "--to", "clinician"])
    letter = capsys.readouterr().out
    assert (letter.count("Recommend PET/CT and biopsy"), letter.count("We have no record")) == (1, 2)
