import datetime
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import store_histories
from support.images import save_xray
from support.team import AS_A_PAGE, BEARER, OVERDUE, sign_in, workspace

from radline import Settings
from radline.domain.corrections import Signature
from radline.service.review.audit import Auditor, audit_lines
from radline.service.stores import account
from radline.store.database import open_store

RARE = "Zq7<i>"
PATIENCE = "radline.service.review.audit._PATIENCE_SECONDS"


@pytest.fixture(autouse=True)
def _stored(monkeypatch):
    monkeypatch.setattr(PATIENCE, 60)  # so that a slow machine is not taken for a busy store
    store_histories(P1=OVERDUE, **{RARE: OVERDUE})


def logged(patient_id="", by=""):
    lines = audit_lines(Settings(), patient_id, by)
    return [(line.signed.by, line.what, line.patient_id or line.patients) for line in lines][::-1]


def test_each_way_to_a_patient_is_recorded_under_its_name():
    with workspace() as client:
        patient = client.get("/api/patients/P1", headers=BEARER).json()
        sign_in(client, "Ann")
        client.post("/api/reviews", json={"patient_id": "P1", "revision": patient["revision"]})
        files = {"files": save_xray(Path("a.png")).read_bytes()}
        image = client.post("/api/images", data={"patient_id": "P1"}, files=files).json()
        client.post("/api/questions", json={"patient_id": "P1", "question": "Any nodule?"})
        import_id = client.get("/api/imports").json()["imports"][0]["import_id"]
        for address in (
            *("/", "/worklist", "/patient?id=P1", "/patient?id=P1", "/letter?patient_id=P1"),
            f"/api/images?patient_id=P1&image_id={image['id']}",
            *["/api/exports/patient?patient_id=P1&format=jsonl"] * 2,
            *("/api/exports/worklist", "/api/exports/worklist?search=P1", "/api/exports/gold"),
            f"/api/exports/import?import_id={import_id}",
        ):
            assert client.get(address).status_code == 200
        assert client.get("/patient?id=nobody").status_code == 404
        sign_in(client, "Éva")
        client.get("/api/records/P1")
        client.post("/api/letters", json={"patient_id": "P1", "preview": True})
        page = client.get("/api/audit?by=ann&offset=1&limit=2").json()
        assert ([line["patients"] for line in page["lines"]], page["has_more"]) == ([1, 1], True)
        shown = client.get("/audit", params={"patient_id": RARE}).text
        assert ("exported the worklist" in shown, "opened the record" in shown, "<i>" in shown) == (
            True,
            False,
            False,
        )
    assert logged() == [
        ("API", "opened the record", "P1"),
        ("Ann", "attached an image", "P1"),
        ("Ann", "asked a question", "P1"),
        ("Ann", "opened the record", "P1"),
        ("Ann", "opened a letter", "P1"),
        ("Ann", "saw an image", "P1"),
        *[("Ann", "exported as jsonl", "P1")] * 2,
        ("Ann", "exported the worklist", 2),
        ("Ann", "exported the worklist", "P1"),
        ("Ann", "exported the reviewed timelines", "P1"),
        ("Ann", "exported an import's lines", 2),
        ("Éva", "opened the record", "P1"),
        ("Éva", "opened a letter", "P1"),
    ]
    assert logged(by="éV") == logged()[-2:]


def test_a_nameless_browser_opens_a_patient_only_on_its_own_server():
    with workspace() as client:
        sign_in(client, "")
        form = client.get("/patient?id=P1", headers=AS_A_PAGE, follow_redirects=True).text
        assert ('name="name"' in form, 'name="token"' in form, "nodule" in form) == (True, False, False)
        assert client.get("/api/exports/worklist").status_code == 428
    with workspace(is_shared=False) as client:
        sign_in(client, "")
        client.get("/patient?id=P1")
    assert logged() == [(f"{account()} (no name given)", "opened the record", "P1")]


def test_a_later_visit_is_recorded_again():
    start = datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC)
    with open_store(Settings().db) as store, store.transaction():
        for minutes in (0, 9, 11, 12):
            signed = Signature(by="Ann", at=start + datetime.timedelta(minutes=minutes))
            store.audit.add(signed, "opened the record", ["P1"])
    assert [line.signed.at.minute for line in audit_lines(Settings())] == [11, 0]


@pytest.mark.parametrize("first", ["merge", "undo"])
def test_forgetting_leaves_no_line_of_a_patient(radline, first):
    store_histories(P3=OVERDUE)
    with closing(Auditor(Settings())) as auditor:
        auditor.record("Ann", "opened the record", [RARE])
        auditor.record("Bob", "exported the worklist", ["P1", RARE])
    if first == "merge":
        radline("patients", "merge", RARE, "P3")
    else:
        radline(
            "imports",
            "undo",
            json.loads(radline("imports", "--json").out.splitlines()[-1])["import_id"],
            "--yes",
        )
    goes_by = "P3" if first == "merge" else RARE
    assert radline("audit", goes_by, "--by", "ann").out.endswith(f"  Ann  opened the record: {RARE}\n")
    assert radline("forget", goes_by, "--yes").status == 0
    with closing(Auditor(Settings())) as auditor:  # a line that was waiting its turn
        auditor.record("Ann", "opened the record", [RARE])
    assert json.loads(radline("audit", "--json").out)["patient_id"] == "P1"
    assert not any(b"Zq7" in path.read_bytes() for path in Path().glob("radline.db*"))


def test_a_busy_store_delays_the_line_and_a_refusing_one_withholds_the_patient():
    with closing(sqlite3.connect("radline.db")) as db:
        with workspace() as client, pytest.MonkeyPatch.context() as patch:
            patch.setattr(PATIENCE, 0.05)
            db.execute("BEGIN IMMEDIATE")
            assert (client.get("/api/patients/P1", headers=BEARER).status_code, logged()) == (200, [])
            db.rollback()
        assert logged() == [("API", "opened the record", "P1")]
        db.execute("CREATE TRIGGER full BEFORE INSERT ON audit BEGIN SELECT raise(FAIL, 'disk is full'); END")
    with workspace() as client:
        reply = client.get("/api/exports/patient?patient_id=P1&format=jsonl", headers=BEARER)
        assert (reply.status_code, "disk is full" in reply.json()["detail"]) == (503, True)


def test_a_read_only_store_is_still_served_and_says_that_it_records_nothing(monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)  # no file's mode stops root
    with workspace() as client:
        assert client.get("/api/patients/P1", headers=BEARER).status_code == 200
        assert "nothing is being recorded" in client.get("/audit", headers=BEARER).text
    assert logged() == []
