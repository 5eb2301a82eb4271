import sqlite3
from contextlib import closing

import pytest
from support import HEADER, restore_release, store_histories, write_csv
from support.correcting import correct, patient, rows, undo
from support.doubts import ADVISED, GROWING, SLIGHT, queued, store_a_pair, store_flags
from support.imports import last_import
from support.team import BEARER, workspace

from radline import Settings, run_timelines
from radline.domain.findings import Grade
from radline.service.audit import audit_lines
from radline.service.review import queue
from radline.store.timelines import Timelines

ALL = [("P2", "unplaced"), ("P1", "link"), ("P3", "unplaced")]


@pytest.fixture
def client():
    with workspace() as client:
        client.headers.update(BEARER)
        yield client


@pytest.fixture
def stored():
    store_histories(P1=GROWING, P2=ADVISED, P3=SLIGHT)


def item(client, **query):
    return client.get("/api/queue/item", params=query).json()["item"]


def answer(client, shown, key, by="Ann"):
    asked = {name: shown[name] for name in ("patient_id", "id", "revision")}
    return client.post("/api/queue/answers", json={**asked, "key": key, "by": by})


def take_back(client, settled, by="Ann"):
    return client.post("/api/queue/undo", json={**settled.json()["receipt"], "by": by})


def test_the_queue_is_in_order_and_opens_only_the_timeline_that_it_shows(
    stored, radline, client, monkeypatch
):
    store_a_pair(radline)
    opened, timelines = [], Timelines.timelines
    monkeypatch.setattr(Timelines, "timelines", lambda own, ids: opened.extend(ids) or timelines(own, ids))
    listed = client.get("/api/queue").json()
    assert [(one["patient_id"], one["kind"]) for one in listed["entries"]] == [("0123", "identity"), *ALL]
    assert {kind: n for kind, n in listed["kinds"].items() if n} == {"identity": 1, "unplaced": 2, "link": 1}
    pages = [client.get(f"/api/queue?limit=3&offset={at}").json()["entries"] for at in (0, 3)]
    assert pages[0] + pages[1] == listed["entries"]
    assert (opened, list(audit_lines(Settings(), by="API"))) == ([], [])

    assert item(client, kind="unplaced", offset=99)["patient_id"] == "P3"
    assert opened == ["P3"]
    assert [(one.what, one.patient_id) for one in audit_lines(Settings(), by="API")] == [
        ("opened a doubt", "P3")
    ]
    for offset, one in enumerate(listed["entries"]):
        found = client.get(
            "/api/queue/item", params={"patient_id": one["patient_id"], "id": one["id"]}
        ).json()
        assert (found["offset"], found["item"]["importance"]) == (offset, one["importance"])
    assert client.get("/api/queue?kind=other").status_code == 422


def test_an_answer_acts_once_and_only_on_what_was_shown(stored, client):
    shown = item(client, kind="link")
    assert "must be one of Y, N" in answer(client, shown, "Q").json()["detail"]
    correct("rename", "cyst", name="Cyst A")
    assert answer(client, shown, "N").status_code == 409
    shown = item(client, kind="link")
    settled = answer(client, shown, "n")
    assert answer(client, shown, "N").status_code == 409
    assert [(one.kind, one.signed.by) for one in patient().timeline.corrections[1:]] == [("move", "Ann")]
    assert (len(rows()), ALL[1] in queued()) == (3, False)

    assert take_back(client, settled, by="Bob").status_code == 404
    assert take_back(client, settled).status_code == 200
    assert take_back(client, settled).status_code == 404
    assert queued() == ALL


def test_undo_spares_a_colleagues_correction_that_rests_on_the_answer(client):
    store_histories(P1=SLIGHT)
    settled = answer(client, item(client), "Y")
    correct("resize", next(iter(rows())), "R1", size_mm=5)
    assert "rests on that answer" in take_back(client, settled).json()["detail"]
    assert not any(one.undone for one in patient().timeline.corrections)


def test_a_pair_is_decided_once(radline, client):
    store_a_pair(radline)
    shown = item(client)
    settled = answer(client, shown, "N")
    assert answer(client, shown, "1", by="Bob").status_code == 409
    assert take_back(client, settled, by="Bob").status_code == 404
    assert "Doubt again" in client.get("/patient?id=123").text
    again = client.post("/api/patients/distinct/undo", json={"patient_id": "0123", "other_id": "123"}).json()
    assert (again["filings"][0]["undone"]["by"], queued()) == ("API", [("0123", "identity")])


def test_it_follows_corrections_imports_merges_and_forget(stored, radline):
    correct("confirm", "adrenal", "R2")
    assert queued() == [ALL[0], ALL[2]]
    undo()
    store_histories(P4=ADVISED)
    assert ("P4", "unplaced") in queued()
    radline("imports", "undo", last_import(), "--yes")
    assert queued() == ALL
    radline("patients", "merge", "P3", "P2")
    assert queued() == [*ALL[:2], ("P2", "unplaced")]
    assert queued(organs=["adrenal"]).count(("P1", "link")) == 1
    radline("forget", "P1", "--yes")
    with closing(sqlite3.connect("radline.db")) as db:
        assert db.execute("SELECT DISTINCT patient_id FROM doubts").fetchall() == [("P2",)]


def test_it_is_narrowed_to_the_organs_that_are_shown(stored, monkeypatch):
    assert queued(organs=["lung"]) == [ALL[0]]
    settings = Settings(organs=["adrenal"])
    shown = queue.focus(settings, "link").item
    queue.answer(queue.Answering(patient_id="P1", id=shown.id, revision=shown.revision, key="Y"), settings)
    assert ALL[1] not in queued(organs=["adrenal"]) + queued()
    monkeypatch.setattr("radline.store.database.os.access", lambda *_: False)  # as if it were read-only
    assert ALL[2] in queued(organs=["liver"])


def test_a_released_store_gets_its_queue():
    restore_release()
    with closing(sqlite3.connect("radline.db")) as db, db:
        text = "json_extract(document, '$.text') || ' To be correlated with PET.'"
        db.execute(f"UPDATE documents SET document = json_set(document, '$.text', {text})")
    assert ("P1", "unplaced") in queued()


def test_a_patient_whom_an_import_is_changing_can_be_skipped(stored, client):
    with closing(sqlite3.connect("radline.db")) as db, db:
        db.execute("UPDATE documents SET document = replace(document, 'A 7 mm', 'An 8 mm') WHERE home = 'P2'")
    assert "An import is changing patient P2" in client.get("/review").text
    assert item(client, offset=1)["patient_id"] == "P1"


def test_undoing_a_correction_that_no_longer_fits_can_be_taken_back(client):
    store_flags()
    settled = answer(client, item(client), "1")
    assert len(queued()) == 1
    assert take_back(client, settled).json()["description"].startswith("In doubt again: Dismissed")
    assert "not applied" in item(client)["question"]["reason"]


def test_a_dispute_gives_back_both_readings():
    assert Grade.disputed("size", "5 mm", "8 mm").readings == ("5 mm", "8 mm")
    assert Grade.disputed("presence", None, "denied").readings == ("it is stated", "denied")


def test_every_option_settles_its_doubt_and_undo_brings_it_back(cases):
    settings = Settings(llm="builtin", workers=1)
    run_timelines(cases("FA0[2-5]", "body/tuning") / "reports.csv", settings=settings)
    before = queue.list_queue(settings).entries
    assert {"link", "unplaced"} <= {one.kind for one in before}
    for entry in before:
        for option in queue.focus(settings, None, 0, entry.patient_id, entry.id).item.question.options:
            shown = queue.focus(settings, None, 0, entry.patient_id, entry.id).item
            asked = queue.Answering(
                key=option.key, **shown.model_dump(include={"patient_id", "id", "revision"})
            )
            receipt = queue.answer(asked, settings).receipt
            assert entry.id not in {one.id for one in queue.list_queue(settings).entries}
            queue.take_back(receipt, settings)
    assert queue.list_queue(settings).entries == before


@pytest.mark.parametrize(("key", "exams"), [("Y", 2), ("N", 1)])
def test_a_report_of_another_sex_is_asked_about_and_the_answer_can_be_undone(client, key, exams):
    texts = ["A 7 mm lung nodule.", "HISTORY: Man with a cough.\nFINDINGS: The lungs are clear."]
    rows = [["P1", f"R{at}", f"202{at}-01-01", "CT CHEST", text, "F"] for at, text in enumerate(texts)]
    run_timelines(write_csv("in.csv", rows, [*HEADER, "sex"]))
    assert "1 report(s) may be incomplete, misfiled" in client.get("/worklist").text
    assert "Man with a cough" in client.get("/review").text
    shown = item(client)
    assert (shown["kind"], shown["question"]["report"]["report_id"]) == ("identity", "R1")
    settled = answer(client, shown, key)
    assert (queued(), len(client.get("/api/patients/P1").json()["reports"])) == ([], exams)
    assert answer(client, shown, key).status_code == 409
    assert [take_back(client, settled, by).status_code for by in ("Bob", "Ann", "Ann")] == [404, 200, 404]
    assert item(client) == shown
