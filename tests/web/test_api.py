import io
import sqlite3
from contextlib import closing
from pathlib import Path

import httpx
import openpyxl
import pytest
from support import store_histories
from support.servers import Raw
from support.workspace import serving

HISTORY = [
    ("2020-01-01", "CT CHEST", "A 6 mm right upper lobe nodule. Follow-up CT in 6 months is recommended.")
]
TOKEN = "a long enough token"
ODD_ID = "../a b/<i>?#"


@pytest.fixture
def client():
    store_histories(P1=HISTORY, **{ODD_ID: [("2021-01-01", "XR CHEST", "Left effusion.")]})
    with serving() as client:
        yield client


def rename(client, headers=None, **fields):
    patient = client.get("/api/patients/P1", headers=headers).json()
    edit = {"patient_id": "P1", "revision": patient["revision"], "kind": "rename", "name": "x"}
    return client.post(
        "/api/corrections",
        json={**edit, "row_id": patient["timeline"]["groups"][0]["id"], **fields},
        headers=headers,
    )


def test_reading_searching_changing_and_exporting(client):
    def found(**query):
        return [
            patient["patient_id"] for patient in client.get("/api/patients", params=query).json()["patients"]
        ]

    assert (found(), found(order="latest"), found(search="LEFT eff"), found(search="%")) == (
        ["P1", ODD_ID],
        [ODD_ID, "P1"],
        [ODD_ID],
        [],
    )
    assert client.get("/api/patients/..%2Fa%20b%2F%3Ci%3E%3F%23").json()["timeline"]["patient_id"] == ODD_ID
    assert "<i>" not in client.get("/patient", params={"id": ODD_ID}).text
    assert rename(client, name="=1+1").status_code == 200
    book = openpyxl.load_workbook(io.BytesIO(client.get("/api/exports/patient?patient_id=P1").content))
    assert {cell.data_type for row in book["tracked"] for cell in row if "1+1" in str(cell.value)} == {"s"}
    assert client.get("/api/worklist").json()["patients"][0]["items"][0]["status"] == "overdue"
    assert client.get("/api/exports/worklist").content.startswith(b"PK")
    assert "/api/corrections/undo" in client.get("/api/docs").text


def test_unplaced_words_are_dismissed_and_brought_back(client):
    store_histories(P2=[("2020-01-01", "CT CHEST", "Item B is 14 mm across.")])
    patient = client.get("/api/patients/P2").json()
    (item,) = patient["timeline"]["unplaced"]
    edit = {"patient_id": "P2", "revision": patient["revision"], "report_id": item["report_id"]}
    patient = client.post("/api/corrections", json={**edit, **item["evidence"][0], "kind": "dismiss"}).json()
    assert (patient["timeline"]["unplaced"], patient["items"]) == ([], [])
    undoing = {"patient_id": "P2", "revision": patient["revision"]}
    assert client.post("/api/corrections/undo", json=undoing).json()["timeline"]["unplaced"] == [item]


def test_each_fault_has_its_status_and_a_sentence(client):
    replies = [
        client.get("/api/patients/nobody"),
        rename(client, revision="stale"),
        rename(client, name=None),
        rename(client, kind="resize", size=12),
        client.post(
            "/api/questions",
            content=b'{"patient_id": "P1", "question": "\\ud800"}',
            headers={"Content-Type": "application/json"},
        ),
        client.post("/api/questions", content=b" " * 1_000_001),
        client.post("/api/images", data={"patient_id": "P1"}, files={"files": ("a.png", b"no image")}),
    ]
    assert [reply.status_code for reply in replies] == [404, 409, 400, 422, 422, 413, 400]
    assert all(isinstance(reply.json()["detail"], str) for reply in replies)
    assert client.post("/api/questions", content=iter([b" " * 600_000] * 2)).status_code == 413
    assert Path("server.log").read_text() == ""


def test_a_crash_is_logged_without_the_patients_words(client):
    with closing(sqlite3.connect("radline.db")) as db, db:
        db.execute("UPDATE imports SET outcomes = 'secret words'")
    assert client.get("/api/imports").status_code == 500
    log = Path("server.log").read_text()
    assert ("JSONDecodeError" in log, "secret" in log) == (True, False)


def test_a_foreign_host_and_a_cross_site_write_are_refused(client):
    assert client.get("/api/patients", headers={"Host": "rebound.example"}).status_code == 400
    for headers in ({"Origin": "http://other.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert rename(client, headers).status_code == 403
    assert (
        rename(client, {"Origin": str(client.base_url).rstrip("/"), "Remote-User": "forged"}, by="Me").json()[
            "timeline"
        ]["corrections"][0]["signed"]["by"]
        == "Me"
    )
    assert "script-src 'self';" in client.get("/").headers["content-security-policy"]


@pytest.mark.parametrize("options", [["--host", "0.0.0.0"], ["--allow-host", "radline.example"]])
def test_any_other_address_needs_a_token(radline, options):
    result = radline("serve", *options)
    assert (result.status, "RADLINE_SERVE_TOKEN" in result.err) == (2, True)


def test_with_no_setting_only_the_printed_address_gets_in(client):
    token = client.address.partition("?token=")[2]
    with httpx.Client(base_url=client.base_url, trust_env=False) as visitor:
        assert visitor.get("/api/patients").status_code == 401
        assert visitor.post("/api/imports/demo").status_code == 401
        assert visitor.get("/api/patients?token=wrong").status_code == 401
        assert "<code>radline serve</code> printed" in visitor.get("/", follow_redirects=True).text
        assert (
            visitor.get(f"{str(client.base_url).rstrip('/')}//else?token={token}").headers["location"]
            == "/else"
        )
        entry = visitor.get("/patient", params={"token": token, "id": "P1"})
        assert (entry.headers["location"], token in entry.headers["set-cookie"]) == ("/patient?id=P1", False)
        with serving() as second:
            assert token not in second.address
            visitor.get(second.address)
            assert visitor.get(second.base_url.join("/api/patients")).status_code == 200
            assert visitor.get("/api/patients").status_code == 200


def test_a_token_admits_a_proxy_or_a_browser_and_nobody_else(monkeypatch):
    store_histories(P1=HISTORY)
    monkeypatch.setenv("RADLINE_SERVE_TOKEN", TOKEN)
    with serving("--allow-host", "radline.example") as client:
        assert "token" not in client.address
        assert "RADLINE_SERVE_TOKEN" in client.get("/sign-in").text
        assert client.get("/api/patients", headers={"Authorization": "Bearer wrong"}).status_code == 401
        assert client.get("/patient?id=P1").headers["location"] == "/sign-in?next=%2Fpatient%3Fid%3DP1"
        proxy = {
            "Authorization": f"Bearer {TOKEN}",
            "Host": "radline.example",
            "Origin": "https://radline.example",
        }
        (logged,) = rename(client, {**proxy, "Remote-User": "signed-in"}, by="Me").json()["timeline"][
            "corrections"
        ]
        assert logged["signed"]["by"] == "signed-in"
        assert client.post("/sign-in", data={"token": "wrong"}).status_code == 401
        assert TOKEN not in client.post("/sign-in", data={"token": TOKEN}).headers["set-cookie"]
        assert client.get("/api/patients").status_code == 200


def test_a_model_that_is_down_gives_a_message_and_is_tried_again(model_server):
    store_histories(P1=HISTORY)
    server = model_server(lambda request: Raw(status=401))
    with serving() as client:
        asking = {
            "patient_id": "P1",
            "question": "How big is it?",
            "earlier": [{"question": "Any nodule?", "answer": "Yes."}],
        }
        answers = [client.post("/api/questions", json=asking).json() for _ in range(2)]
        assert all("refused the key" in answer["note"] and "6 mm" in answer["answer"] for answer in answers)
        assert (len(server.requests), client.get("/patient?id=P1").status_code) == (2, 200)
