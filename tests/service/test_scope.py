import io
import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from support import read_jsonl, report, store_histories
from support.imports import store_bytes
from support.workspace import serving

from radline import RadlineError, Settings, ask, build_timeline, load_timeline, worklist
from radline.service.batch.exports import export_gold
from radline.service.review import actions, edits
from radline.service.review.lists import list_patients, list_work
from radline.service.review.patients import open_patient

CHEST = (
    "There is a 9 mm right upper lobe nodule. There is a 21 mm hypodense lesion in the liver."
    " Recommend chest CT in 3 months. Recommend liver MRI in 3 months."
)
BRAIN = ("2020-02-01", "MRI BRAIN", "There is a 12 mm enhancing mass in the left frontal lobe of the brain.")
BOTH = [("2020-01-01", "CT CHEST ABDOMEN", CHEST), BRAIN]
ALL, LUNG, LIVER = (Settings.model_construct(organs=organs) for organs in (None, ("lung",), ("liver",)))


@pytest.fixture(autouse=True)
def _stored(_own_folder_and_settings):
    store_histories(P1=BOTH, HEAD7=[BRAIN])


def organs_of(timeline):
    return sorted(group.organ for group in timeline.groups)


def change(shape, settings, /, **fields):
    return shape(patient_id="P1", revision=list_patients(settings, "P1").patients[0].revision, **fields)


def rename(settings, name):
    row = open_patient("P1", settings).timeline.groups[0]
    return edits.correct(
        change(edits.Correcting, settings, kind="rename", row_id=row.id, name=name), settings
    )


def gold(settings=ALL):
    return json.loads(zipfile.ZipFile(io.BytesIO(export_gold(settings))).read("gold.jsonl"))


def test_a_narrowed_timeline_has_only_those_organs_and_says_so():
    whole, lungs = load_timeline("P1"), load_timeline("P1", Settings(organs="lung"))
    assert (whole.organs, organs_of(whole), len(whole.reports)) == (None, ["brain", "liver", "lung"], 2)
    assert (lungs.organs, organs_of(lungs), len(lungs.reports)) == (("lung",), ["lung"], 1)
    assert [advice.organ for advice in lungs.followups] == ["lung"]
    assert "21 mm" not in " ".join(statement.text for statement in lungs.summary)
    assert lungs.groups[0] in whole.groups


def test_a_timeline_that_is_built_in_memory_is_narrowed_too():
    assert organs_of(build_timeline([report(CHEST)], Settings(organs=["Liver"]))) == ["liver"]
    with pytest.raises(RadlineError, match="concerns lung"):
        build_timeline([report(BRAIN[2], exam=BRAIN[1])], LUNG)


@pytest.mark.parametrize(
    "command",
    [["timeline", "in.csv"], ["export"], ["worklist"], ["ask", "P1", "Any?"], ["chat", "P1"], ["serve"]],
)
def test_a_wrong_name_lists_the_right_ones(command, radline):
    result = radline(*command, "--organs", "lung,lever")
    assert (result.status, "'lever'" in result.err, "liver, biliary" in result.err) == (2, True, True)


@pytest.mark.parametrize("command", [["timeline", "in.csv"], ["export"]])
def test_the_files_leave_out_a_patient_with_no_exam_in_scope(command, radline, monkeypatch):
    monkeypatch.setenv("RADLINE_ORGANS", "lung")
    assert radline(*command).status == 0
    run = json.loads(Path("out/run.json").read_text())
    assert (run["patients"], run["out_of_scope"]) == (1, 1)
    assert [(t["patient_id"], t["organs"]) for t in read_jsonl("out/timelines.jsonl")] == [("P1", ["lung"])]
    (page,) = Path("out/patients").iterdir()
    assert "MRI BRAIN" not in page.read_text("utf-8")
    assert radline(*command, "--organs", "all").status == 0
    assert "MRI BRAIN" in page.read_text("utf-8")


def test_the_store_keeps_everything_whatever_the_flag_was(radline, monkeypatch):
    whole = load_timeline("P1")
    monkeypatch.setenv("RADLINE_DB", "other.db")
    radline("timeline", "in.csv", "--organs", "lung")
    first = Path("out/timelines.jsonl").read_text()
    assert (load_timeline("P1"), organs_of(load_timeline("HEAD7"))) == (whole, ["brain"])
    assert first == load_timeline("P1", Settings(organs="lung")).model_dump_json() + "\n"


def test_lists_searches_and_the_worklist_are_narrowed():
    assert [(p.patient_id, p.rows, p.exams) for p in list_patients(LUNG).patients] == [("P1", 1, 1)]
    assert (list_patients(ALL, "liver").total, list_patients(LUNG, "liver").total) == (1, 0)
    for settings in (LUNG, LIVER):
        (entry,), (listed,) = worklist(settings=settings).patients, list_work(settings).patients
        assert entry.items == listed.items
        assert {item.organ for item in entry.items} == set(settings.organs)


def test_an_answer_knows_only_the_organs_in_scope():
    question = "Is there a liver lesion?"
    assert ask("P1", question).verdict == "yes"
    assert ask("P1", question, settings=LUNG).verdict in ("unknown", "not_understood")
    with pytest.raises(RadlineError, match="concerns lung"):
        ask("HEAD7", question, settings=LUNG)


def test_pathology_is_narrowed_to_its_organs():
    core = "SPECIMEN: Liver, core biopsy.\nDIAGNOSIS: Hepatocellular carcinoma."
    store_histories(P1=[*BOTH, ("2020-03-01", "SURGICAL PATHOLOGY", core)])
    assert [len(open_patient("P1", s).pathology) for s in (ALL, LIVER, LUNG)] == [1, 1, 0]
    assert "Hepatocellular" in load_timeline("P1", LIVER).groups[0].outcome.diagnosis.text
    assert "Hepatocellular" not in load_timeline("P1", LUNG).model_dump_json()


def test_a_narrowed_list_follows_an_import():
    assert list_patients(LUNG).total == 1
    store_histories(HEAD7=[BRAIN, ("2021-01-01", "CT CHEST", "A 5 mm lingular nodule.")])
    assert list_patients(LUNG, "lingula").patients[0].patient_id == "HEAD7"


def test_corrections_in_a_narrowed_workspace_go_to_the_whole_timeline():
    rename(LUNG, "Target 1")
    assert [c.number for c in rename(LIVER, "Target 2").timeline.corrections] == [2]
    assert {"Target 1", "Target 2"} < {group.name for group in load_timeline("P1").groups}
    edits.undo(change(edits.Revisiting, LUNG), LUNG)
    assert [bool(c.undone) for c in load_timeline("P1").corrections] == [True, False]


def test_an_action_holds_in_every_scope_until_there_is_news_of_its_item():
    def statuses():
        items = (item for s in (LUNG, ALL) for item in open_patient("P1", s).items if item.action)
        return [item.status for item in items]

    (item,) = open_patient("P1", LUNG).items
    actions.act(change(actions.Acting, LUNG, item_id=item.id, kind="declined"), LUNG)
    later = [*BOTH, ("2020-03-01", *BRAIN[1:])]
    store_histories(P1=later)
    assert statuses() == ["declined"] * 2
    store_histories(P1=[*later, ("2020-03-02", "XR CHEST", "The right upper lobe nodule is larger.")])
    assert statuses() == ["overdue"] * 2


def test_a_review_vouches_for_what_was_shown_and_displaces_no_other():
    edits.review(change(edits.Change, LUNG, by="Lu"), LUNG)
    assert (open_patient("P1", ALL).reviewed_organs, open_patient("P1", LIVER).reviewed) == (("lung",), None)
    assert (gold()["organs"], len(gold()["groups"])) == (["lung"], 1)
    rename(LIVER, "Target 2")
    edits.review(change(edits.Change, LIVER, by="Li"), LIVER)
    lungs = open_patient("P1", LUNG)
    assert (lungs.reviewed.by, lungs.reviewed_organs, lungs.changed_since_review) == ("Lu", None, False)
    assert (
        sorted(gold()["organs"]) == sorted(group["organ"] for group in gold()["groups"]) == ["liver", "lung"]
    )
    assert rename(LUNG, "Target 1").changed_since_review
    edits.review(change(edits.Change, ALL), ALL)
    assert (gold()["organs"], gold(LUNG)["organs"]) == (None, ["lung"])


def test_a_forgotten_patient_leaves_no_narrowed_copy(radline):
    assert list_patients(Settings(organs="brain")).total == 2
    radline("forget", "HEAD7", "--yes")
    assert b"HEAD7" not in store_bytes()


def test_only_the_latest_scopes_are_kept():
    for organ in ("lung", "liver", "brain", "bone", "node", "heart"):
        list_patients(Settings(organs=organ))
    with closing(sqlite3.connect("radline.db")) as db:
        assert {s for (s,) in db.execute("SELECT scope FROM narrowed")} == {"brain", "bone", "node", "heart"}


def test_a_read_only_store_can_be_narrowed(monkeypatch):
    before = store_bytes()
    monkeypatch.setattr("radline.store.database.os.access", lambda *_: False)  # permissions do not bind root
    assert [one.patient_id for one in list_patients(LUNG).patients] == ["P1"]
    assert store_bytes() == before


def test_the_workspace_serves_one_scope():
    with serving("--organs", "lung") as client:
        assert "Only these organs are shown: lung" in client.get("/").text
        assert "MRI BRAIN" not in client.get("/patient?id=P1").text
        missing = client.get("/patient?id=HEAD7")
        assert (missing.status_code, "is left out." in missing.text) == (404, True)
        assert client.get("/api/exports/patient?patient_id=P1&format=jsonl").json()["organs"] == ["lung"]
