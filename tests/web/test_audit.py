import datetime
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support import store_histories, write_csv
from support.images import save_xray
from support.team import AS_A_PAGE, BEARER, OVERDUE, sign_in, workspace

from radline import Settings, langchain_tools, load_table, load_timeline
from radline.domain.audit import Access
from radline.domain.corrections import Signature
from radline.service.audit import audit_lines, record
from radline.service.stores import account
from radline.store.database import open_store

RARE = "Zq7<i>"


@pytest.fixture(autouse=True)
def _stored():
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
            *(
                "/",
                "/worklist",
                "/find?type=nodule",
                "/patient?id=P1",
                "/patient?id=P1",
                "/letter?patient_id=P1",
            ),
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
            number = int(signed.at.timestamp()) * 10**9
            store.audit.add(
                Access(number=number, signed=signed, what="opened the record", patient_ids=["P1"])
            )
    assert [line.signed.at.minute for line in audit_lines(Settings())] == [11, 0]


@pytest.mark.parametrize("first", ["merge", "undo"])
def test_forgetting_leaves_no_line_of_a_patient(radline, first):
    store_histories(P3=OVERDUE, P4=OVERDUE)
    record(Settings(), "opened the record", [RARE], "Ann")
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
    with closing(sqlite3.connect("radline.db")) as db:
        db.execute("BEGIN IMMEDIATE")
        record(Settings(), "exported the worklist", ["P4", RARE], "Bob")
    assert radline("forget", goes_by, "--yes").status == 0
    assert not any(Path(".radline.db.audit").iterdir())
    record(Settings(), "opened the record", [RARE], "Ann")  # by a reader who had opened them just before
    assert json.loads(radline("audit", "--json").out)["patient_id"] == "P4"
    assert not any(b"Zq7" in path.read_bytes() for path in Path().glob("radline.db*"))


def test_each_command_and_python_call_that_hands_a_patient_out_is_recorded(radline, monkeypatch):
    monkeypatch.setenv("RADLINE_PSEUDONYM_KEY", "a secret of some length")
    write_csv("more.csv", [["P3", "R1", *OVERDUE[0]]])
    import_id = json.loads(radline("imports", "--json").out)["import_id"]
    ways = [
        (["export"], "exported to a folder", 2),
        (["export", "--pseudonymise", "--out", "other"], "exported under pseudonyms", 2),
        (["worklist", "--out", "list.csv"], "exported the worklist", 2),
        (["worklist"], "saw in a list", 2),
        (["find", "--type", "nodule"], "saw in a list", 2),
        (["programme", "--list", "follow_ups"], "saw in a list", 2),
        (["worklist", "show", "P1"], "opened the record", "P1"),
        (["reports", "list", "P1"], "opened the record", "P1"),
        (["ask", "P1", "Any nodule?"], "asked a question", "P1"),
        (["letters", "write", "P1", "--preview"], "opened a letter", "P1"),
        (["imports", "show", import_id, "--json"], "exported an import's lines", 2),
        (lambda: load_timeline("P1"), "opened the record", "P1"),
        (lambda: load_table("findings"), "loaded a table", 2),
        (lambda: langchain_tools()[-1].invoke({"filter": {"type": ["nodule"]}}), "saw in a list", 2),
        (["timeline", "more.csv", "--workers", "1"], "exported to a folder", "P3"),
    ]
    for number, (way, what, whom) in enumerate(ways):
        monkeypatch.setenv("LOGNAME", name := f"user {number}.")
        assert way() if callable(way) else radline(*way).status == 0
        assert logged(by=name) == [(name, what, whom)]
    assert radline("ask", "nobody", "Any nodule?").status == 2
    assert len(logged()) == len(ways)


def test_a_line_waits_beside_a_busy_store_and_keeps_its_place(radline):
    with closing(sqlite3.connect("radline.db")) as db, workspace() as client:
        db.execute("BEGIN IMMEDIATE")
        assert client.get("/api/patients/P1", headers=BEARER).status_code == 200
        assert (radline("export").status, logged()) == (0, [])
    waiting = {path: path.read_bytes() for path in Path(".radline.db.audit").iterdir()}
    assert [path.stat().st_mode & 0o77 for path in waiting] == [0, 0]
    record(Settings(), "opened the record", ["P1"], account())
    assert not any(path.exists() for path in waiting)
    for path, text in waiting.items():  # as after a crash between storing and removing them
        path.write_bytes(text)
    Path(".radline.db.audit/1.json").touch()
    assert logged() == [
        ("API", "opened the record", "P1"),
        (account(), "exported to a folder", 2),
        (account(), "opened the record", "P1"),
    ]


def test_a_programs_loop_writes_seldom_and_has_stored_every_line_when_it_ends():
    script = (
        "import os, radline, radline.service.audit as audit; audit._SECONDS_BETWEEN_WRITES = 1e6;"
        f"[radline.load_timeline(one) for one in ('P1', {RARE!r})];"
        "print(len(os.listdir('.radline.db.audit')))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1\n"
    assert not any(Path(".radline.db.audit").iterdir())
    assert [whom for *_, whom in logged()] == ["P1", RARE]


def test_a_store_that_refuses_the_line_withholds_the_patient(radline):
    with closing(sqlite3.connect("radline.db")) as db:
        db.execute("CREATE TRIGGER full BEFORE INSERT ON audit BEGIN SELECT raise(FAIL, 'disk is full'); END")
    with workspace() as client:
        reply = client.get("/api/exports/patient?patient_id=P1&format=jsonl", headers=BEARER)
        assert (reply.status_code, "disk is full" in reply.json()["detail"]) == (503, True)
    assert (radline("export", "--out", "new").status, Path("new/timelines.jsonl").exists()) == (2, False)


def test_a_read_only_store_is_still_served_and_says_that_it_records_nothing(monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)  # no file's mode stops root
    with workspace() as client:
        assert client.get("/api/patients/P1", headers=BEARER).status_code == 200
        assert "nothing is being recorded" in client.get("/audit", headers=BEARER).text
    assert (load_timeline("P1").patient_id, logged()) == ("P1", [])
