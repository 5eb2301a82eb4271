from pathlib import Path

import pytest
from support import read_jsonl, store_histories
from support.cancer import BASELINE, REGROWING, RESPONDING, scans

from radline import Settings, load_table
from radline.domain.errors import InputError
from radline.service.review import edits
from radline.service.review.patients import open_patient


@pytest.fixture(autouse=True)
def _stored(_own_folder_and_settings):
    store_histories(P1=scans(BASELINE, RESPONDING, REGROWING))


def patient():
    return open_patient("P1", Settings())


def sums():
    return [[point.sum_mm for point in one.points] for one in patient().timeline.responses]


def choose(kind, row=None, **fields):
    now = patient()
    row_id = row and next(group.id for group in now.timeline.groups if row in group.name)
    change = edits.Correcting(patient_id="P1", revision=now.revision, kind=kind, row_id=row_id, **fields)
    edits.correct(change, Settings())


def undo():
    edits.undo(edits.Revisiting(patient_id="P1", revision=patient().revision), Settings())


def test_targets_are_changed_outlast_a_new_report_and_are_undone():
    choose("non-target", "segment VII")
    assert sums() == [[42, 20, 24]]
    choose("target", "segment V ")
    assert sums() == [[54, 31, 35]]
    assert [one.category for one in patient().timeline.assessments if one.guideline == "recist"] == [
        "PR",
        "PR",
    ]
    store_histories(P1=scans(BASELINE, RESPONDING, REGROWING, REGROWING))
    assert sums() == [[54, 31, 35, 35]]
    undo()
    undo()
    assert sums() == [[80, 40, 50, 50]]


def test_a_chosen_target_displaces_a_proposed_one_but_never_a_chosen_one():
    choose("target", "segment V ")
    assert sums() == [[68, 39, 46]]
    choose("target", "segment III")
    with pytest.raises(InputError, match="2 in one organ"):
        choose("target", "segment VII")
    assert sums() == [[54, 31, 35]]


def test_a_baseline_is_set_and_undone():
    choose("baseline", report_id="R2")
    assert sums() == [[80, 40], [32, 41]]
    undo()
    assert sums() == [[80, 40, 50]]


def test_a_fixed_size_reaches_the_sum():
    choose("resize", "segment VII", report_id="R3", size_mm=21)
    assert patient().timeline.responses[0].points[-1].category == "PR"


@pytest.mark.parametrize(
    ("kind", "fields", "why"),
    [
        ("non-target", {"row": "segment V "}, "not a RECIST target"),
        ("target", {"row": "ascites"}, "its own size at the baseline"),
        ("baseline", {"report_id": "R3"}, "a later exam"),
    ],
)
def test_a_choice_with_no_effect_is_refused(kind, fields, why):
    with pytest.raises(InputError, match=why):
        choose(kind, **fields)
    assert not patient().timeline.corrections


def test_the_tables_hold_each_time_point_and_target(radline, monkeypatch):
    last = load_table("responses")[-1]
    assert (last["stated"], last["category"], last["disagrees"]) == ("stable disease", "PD", True)
    assert (last["sum_mm"], last["baseline_mm"], last["nadir_mm"], last["from_nadir_percent"]) == (
        50,
        80,
        40,
        25,
    )
    assert sorted(row["counted_mm"] for row in load_table("targets") if row["report_id"] == "R3") == [
        9,
        15,
        26,
    ]

    monkeypatch.setenv("RADLINE_PSEUDONYM_KEY", "sixteen characters or more")
    assert radline("export", "--out", "hidden", "--format", "csv,jsonl", "--pseudonymise").status == 0
    (hidden,) = read_jsonl("hidden/timelines.jsonl")
    (response,) = hidden["responses"]
    assert {one["group_id"] for one in response["targets"]} <= {group["id"] for group in hidden["groups"]}
    assert [point["date"] for point in response["points"]] == [exam["date"] for exam in hidden["reports"]]
    written = str(response) + Path("hidden/responses.csv").read_text("utf-8")
    assert [word for word in ("colon", "segment", "2024-01-08", "R3") if word in written] == []
    assert ",PD," in written
