import datetime
import io
import json
import zipfile
from pathlib import Path

import pytest
from support import read_jsonl, reports, store_histories
from support.correcting import change, correct, patient, row_id, rows
from support.servers import sentence_model

from radline import RadlineError, Settings, ask, build_timeline, worklist
from radline.domain.corrections import Correction, Signature
from radline.domain.errors import ConflictError, InputError
from radline.domain.findings import Finding
from radline.domain.reports import Span
from radline.history.corrections.anchors import Anchors
from radline.history.corrections.replay import apply_corrections
from radline.service.batch.building import Building
from radline.service.batch.exports import export_gold
from radline.service.review import actions, edits
from radline.service.review.lists import list_patients, list_work

HISTORY = [
    (
        "2020-01-01",
        "CT CHEST",
        "A 6 mm right upper lobe nodule. A 4 mm left lower lobe nodule. Small right effusion.",
    ),
    (
        "2021-01-01",
        "CT CHEST",
        "The right upper lobe nodule measures 6 mm. A funny streak 😀 in the lingula.",
    ),
    (
        "2022-01-01",
        "CT CHEST",
        "The right upper lobe nodule measures 7 mm. Follow-up CT in 6 months is recommended.",
    ),
]
NEWER = ("2023-01-01", "XR CHEST", "The right upper lobe nodule measures 9 mm.")
TODAY = datetime.date.today()


@pytest.fixture(autouse=True)
def _stored(_own_folder_and_settings):
    store_histories(P1=HISTORY)


def act(kind, **fields):
    item = next(item for item in patient().items if item.kind == "followup")
    actions.act(change(actions.Acting, item_id=item.id, kind=kind, **fields), Settings())


def followup(day=None):
    (entry,) = worklist(day, handled=True).patients
    return next(item for item in entry.items if item.kind == "followup")


def test_a_fixed_size_reaches_chat_growth_the_worklist_and_the_exports(radline):
    assert ask("P1", "Has the right upper lobe nodule grown?").verdict == "no"
    (logged,) = correct("resize", "right upper", "R3", size_mm=17).timeline.corrections
    assert (logged.signed.by, logged.signed.at.date()) == ("Tester", TODAY)
    assert ask("P1", "Has the right upper lobe nodule grown?").verdict == "yes"
    assert "growing" in [item.status for item in worklist().patients[0].items]
    radline("timeline", "in.csv", "--format", "jsonl,html,csv")
    assert read_jsonl("out/timelines.jsonl")[0]["groups"][0]["findings"][2]["size_mm"] == 17
    assert all("17" in Path("out", name).read_text() for name in ("findings.csv", "tracked.csv"))
    assert "17 mm" in Path("out/patients/P1.html").read_text()


def test_each_correction_does_what_it_says_and_survives_a_new_report():
    start = HISTORY[1][2].index("in the lingula")
    correct("dismiss", "effusion", "R1")
    correct("rename", "left lower", name="the small one")
    correct("split", "right upper", "R3")
    correct("add", report="R2", start=start - 15, end=start + 14, name="scar", size_mm=3)
    store_histories(P1=[*HISTORY, NEWER])
    assert rows() == {
        "right upper lobe nodule (1)": [("R1", 6), ("R2", 6)],
        "right upper lobe nodule (2)": [("R3", 7), ("R4", 9)],
        "the small one": [("R1", 4)],
        "lingular scarring": [("R2", 3)],
    }
    assert patient().timeline.groups[-1].findings[0].text == "funny streak 😀 in the lingula"
    correct("merge", "(2)", to="(1)")
    correct("move", "right upper", "R2", to="small one")
    assert rows()["the small one"] == [("R1", 4), ("R2", 6)]
    assert rows()["right upper lobe nodule"] == [("R1", 6), ("R3", 7), ("R4", 9)]


def test_a_report_that_comes_after_a_move_is_offered_for_review_until_confirmed():
    correct("move", "right upper", "R3", to="left lower")
    store_histories(P1=[*HISTORY, NEWER])
    assert list_patients(Settings()).patients[0].doubts == 1
    correct("confirm", "right upper", "R4")
    assert list_patients(Settings()).patients[0].doubts == 0


def test_corrections_survive_a_change_of_model(radline, model_server, monkeypatch):
    correct("resize", "right upper", "R3", size_mm=17)
    correct("resize", "effusion", "R1", size_mm=20)
    correct("dismiss", "left lower", "R1")
    model_server(sentence_model)
    monkeypatch.setenv("RADLINE_ADD_MISSED", "false")
    assert radline("timeline", "in.csv").status == 0
    assert patient().timeline.groups[0].findings[0].method != "builtin"
    assert list(rows().values()) == [[("R1", 6), ("R2", 6), ("R3", 17)], [("R1", 20)]]


def test_a_correction_whose_report_changed_is_flagged_and_never_dropped():
    correct("resize", "right upper", "R3", size_mm=17)
    correct("dismiss", "effusion", "R1")
    amended = [(*HISTORY[0][:2], HISTORY[0][2].replace("Small", "Large")), HISTORY[1]]
    store_histories(P1=[*amended, (*HISTORY[2][:2], f"The heart is normal. {HISTORY[2][2]}")])
    moved, lost = patient().timeline.corrections
    assert ("has changed" in moved.flag, "not applied" in lost.flag) == (True, True)
    assert (rows()["right upper lobe nodule"][-1], "right pleural effusion" in rows()) == (("R3", 17), True)
    assert edits.recheck(change(edits.Revisiting, number=1), Settings()).timeline.corrections[0].flag is None


def test_one_sentence_in_two_rows_is_corrected_in_the_chosen_row_alone():
    both = (
        "A 4 mm nodule in the right upper lobe (image 10). A 9 mm nodule in the right upper lobe (image 80)."
    )
    store_histories(
        P1=[
            (*HISTORY[0][:2], both),
            (*HISTORY[1][:2], "The nodules are stable."),
            (*HISTORY[2][:2], "Clear."),
        ]
    )
    for group in patient().timeline.groups:
        edits.correct(change(edits.Correcting, kind="dismiss", row_id=group.id, report_id="R2"), Settings())
        assert [len(g.findings) for g in patient().timeline.groups if g.id == group.id] == [1]
        assert sum(len(g.findings) for g in patient().timeline.groups) == 3
        edits.undo(change(edits.Revisiting), Settings())


def test_a_change_made_on_a_stale_view_is_refused():
    stale = change(edits.Correcting, kind="rename", row_id=row_id("left"), name="theirs")
    correct("rename", "left", name="mine")
    with pytest.raises(ConflictError):
        edits.correct(stale, Settings())
    assert "mine" in rows()


def test_a_correction_made_while_an_import_runs_is_kept(monkeypatch):
    keep = Building.keep
    monkeypatch.setattr(Building, "keep", lambda *both: (correct("rename", "left", name="mine"), keep(*both)))
    store_histories(P1=[*HISTORY, NEWER])
    assert ("mine" in rows(), len(patient().reports)) == (True, 4)


def test_reviewed_timelines_are_gold_as_they_stood(radline):
    with pytest.raises(RadlineError, match="No timeline has been marked"):
        export_gold(Settings())
    correct("dismiss", "effusion", "R1")
    edits.review(change(edits.Change), Settings())
    store_histories(P1=[*HISTORY, NEWER])
    assert patient().changed_since_review
    zipfile.ZipFile(io.BytesIO(export_gold(Settings()))).extractall("gold")
    scores = json.loads(radline("eval", "gold/gold.jsonl", "--json").out.splitlines()[0])
    assert (scores["missed"], scores["unnecessary"]) == (0, 20)


def test_no_name_or_typed_word_is_in_pseudonymised_output_and_forget_takes_all(radline, monkeypatch):
    correct("rename", "left", name="Secret row")
    correct("resected", "Secret", date=TODAY)
    correct("change-advice", advice=patient().timeline.followups[0], test="MRI")
    correct("add", report="R2", start=45, end=57, name="Secret nodule", to="right upper")
    act("declined", note="Secret note")
    edits.review(change(edits.Change), Settings())
    monkeypatch.setenv("RADLINE_PSEUDONYM_KEY", "sixteen characters")
    radline("timeline", "in.csv", "--pseudonymise", "--out", "study")
    radline("forget", "P1", "--yes")
    for file in [*Path("study").iterdir(), *Path().glob("radline.db*")]:
        assert b"Secret" not in file.read_bytes()
        assert b"Tester" not in file.read_bytes()


@pytest.mark.parametrize(
    ("kind", "days", "returns_after"),
    [("snoozed", 10, 10), ("scheduled", 10, 41), ("scheduled", None, 91), ("declined", None, None)],
)
def test_an_action_holds_until_it_lapses(kind, days, returns_after, radline):
    act(kind, date=days and TODAY + datetime.timedelta(days), note="Rang them.")
    assert followup(TODAY + datetime.timedelta((returns_after or 9999) - 1)).status == kind
    assert followup(TODAY - datetime.timedelta(1)).status == "overdue"
    assert "Rang them." in radline("worklist", "--json", "--all").out
    if returns_after:
        back = followup(TODAY + datetime.timedelta(returns_after))
        assert (back.status, bool(back.reopened)) == ("overdue", True)


def test_answers_and_the_summary_know_what_people_did(radline):
    correct("rename", "right upper", name="Target 1")
    correct("resize", "Target", "R3", size_mm=17)
    act("done elsewhere")
    grown, done = ask("P1", "Has target 1 grown?"), ask("P1", "Was the CT done?")
    assert (grown.verdict, "to 17 mm (Tester)" in grown.note) == ("yes", True)
    assert (done.verdict, "done elsewhere, as Tester recorded" in done.answer) == ("yes", True)
    assert ask("P1", "Is anything overdue?").verdict == "no"
    radline("timeline", "in.csv")
    assert all(
        words in Path("out/patients/P1.html").read_text() for words in ("done elsewhere", "Corrected by hand")
    )
    act(None)
    assert ask("P1", "Is anything overdue?").verdict == "yes"


def test_two_lesions_are_never_fused_in_silence():
    with pytest.raises(InputError, match="already has 4 mm, against 6 mm"):
        correct("move", "right upper", "R1", to="left lower")
    with pytest.raises(InputError, match="opposite sides"):
        correct("merge", "right upper", to="left lower")
    correct("split", "right upper", "R3")
    correct("rename", "(2)", name="Target 1")
    correct("merge", "Target", to="right upper")
    assert rows()["Target 1"] == [("R1", 6), ("R2", 6), ("R3", 7)]


def test_new_evidence_reopens_an_item_and_a_rerun_does_not():
    act("done elsewhere")
    store_histories(P1=HISTORY)
    assert followup().status == "done elsewhere"
    store_histories(P1=[*HISTORY, NEWER])
    assert (followup().status, followup().action.kind) == ("overdue", "done elsewhere")


def test_a_death_closes_every_item_even_when_old_reports_arrive_and_can_be_taken_back(radline):
    act("deceased")
    store_histories(P1=[*HISTORY, NEWER])
    assert "1 more have been handled" in radline("worklist").out
    assert "deceased" in radline("worklist", "--all").out
    assert list_work(Settings()).sections == {"handled": 1}
    act(None)
    assert list_work(Settings()).patients[0].items == worklist().patients[0].items
    assert "deceased" not in radline("worklist", "--all").out


def test_the_workspace_and_the_command_list_the_same_patients_in_the_same_order(radline, cases):
    radline("timeline", cases("B*") / "reports.csv", "--format", "jsonl")
    listed = [p.patient_id for p in list_patients(Settings(), limit=1000).patients if p.section]
    assert listed == [entry.patient_id for entry in worklist().patients]
    assert len(listed) > 5


BODY = [
    (
        "2020-01-01",
        "CT CHEST ABDOMEN",
        "A 6 mm RUL nodule. A 14 mm lesion in liver segment VII. Odd left kidney.",
    ),
    ("2021-01-01", "CT CHEST ABDOMEN", "A 9 mm RLL nodule. The liver segment VII lesion is 18 mm."),
]


def selection(words, at=0):
    start = BODY[at][2].index(words)
    return {"report": f"R{at + 1}", "start": start, "end": start + len(words)}


def organs():
    return {g.name: [f.organ for f in g.findings] for g in patient().timeline.groups}


@pytest.fixture
def _body():
    Path("radline.db").unlink()
    store_histories(P1=BODY)


@pytest.mark.usefixtures("_body")
def test_an_added_finding_has_the_organ_of_its_words_or_of_its_row():
    correct("add", name="duplex", **selection("Odd left kidney"))
    assert organs()["left renal duplex"] == ["kidney"]
    correct("add", to="liver", name="blemish", **selection("Odd"))
    assert [own for name, own in organs().items() if "liver" in name] == [["liver"] * 3]


@pytest.mark.usefixtures("_body")
def test_a_cell_may_move_to_another_organ_but_rows_may_not_merge():
    with pytest.raises(InputError, match="different organs"):
        correct("merge", "lower lobe", to="liver")
    correct("dismiss", "liver", "R1")
    correct("move", "upper lobe", "R1", to="liver")
    (group,) = (g for g in patient().timeline.groups if len(g.findings) == 2)
    assert (group.organ, [(f.organ, f.place.side) for f in group.findings]) == (
        "liver",
        [("liver", None)] * 2,
    )


@pytest.mark.parametrize(
    ("kind", "concept"), [("liver met", "liver met"), ("lesion", "lesion"), ("hepatic SOL", "hepatic sol")]
)
def test_what_was_added_by_hand_to_a_lung_timeline_is_not_doubled(kind, concept):
    own = reports(*(text for _, _, text in BODY))
    proposal, words = build_timeline(own), "14 mm lesion in liver segment VII"
    span = Span(start=own[0].text.index(words), end=own[0].text.index(words) + len(words))
    added = Finding(
        report_id="R1", text=words, evidence=[span], type=kind, concepts=[concept], method="person"
    )
    correction = Correction(
        kind="add",
        description="Added",
        signed=Signature(by="Tester", at=datetime.datetime(2021, 1, 1)),
        cell=[Anchors(own).anchor_of(added)],
        known_until=own[-1].date,
    )
    corrected = apply_corrections(proposal, own, [correction])
    assert [(g.id, g.organ, len(g.findings)) for g in corrected.groups] == [
        (g.id, g.organ, len(g.findings)) for g in proposal.groups
    ]


def test_a_denial_still_shows_as_absent_after_a_correction():
    Path("radline.db").unlink()
    films = ["Small right pneumothorax. Left effusion.", "No pneumothorax."]
    store_histories(P1=[(f"2020-01-0{n}", "XR CHEST", text) for n, text in enumerate(films, 1)])
    correct("rename", "effusion", name="Fluid")
    absent = {g.name: [a.report_id for a in g.absent] for g in patient().timeline.groups}
    assert absent == {"right pneumothorax": ["R2"], "Fluid": []}


def test_a_dispute_heads_the_page_until_a_person_confirms_the_cell(model_server, radline):
    def script(request):
        reply = sentence_model(request)
        return reply | {
            "findings": [
                one | {"change": "resolved"} for one in reply.get("findings", ()) if "7 mm" in one["quote"]
            ]
        }

    model_server(script, lead="model")
    radline("timeline", "in.csv")
    assert (
        "the model reads its trend as resolved" in Path("out/patients/P1.html").read_text().split("<table")[0]
    )
    (group,) = patient().timeline.groups
    assert group.findings[0].disputes
    correct("confirm", group.name, "R3")
    assert [f.disputes for f in patient().timeline.groups[0].findings] == [[]]
