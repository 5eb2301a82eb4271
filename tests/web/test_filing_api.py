import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import HEADER, write_csv
from support.workspace import serving

ROWS = [
    ["0123", "A", "2020-01-01", "CT CHEST", "A 6 mm lung nodule. <i>Draft", "preliminary", "<i>Lee, Ann"],
    ["0123", "A", "2020-01-01", "CT CHEST", "A 7 mm lung nodule.", "final", "<i>Lee, Ann"],
    ["123", "B", "2021-01-01", "CT CHEST", "A 9 mm lung nodule.", "final", ""],
]


@pytest.fixture
def client(radline):
    radline("timeline", write_csv(Path("in.csv"), ROWS, [*HEADER, "status", "name"]))
    with serving() as client:
        yield client


def test_a_doubt_and_an_unfinished_import_show_once_on_each_page(client):
    with closing(sqlite3.connect("radline.db")) as db, db:
        db.execute("UPDATE imports SET state = 'unfinished'")
    for path in ("/", "/worklist", "/patient?id=0123", "/imports"):
        page = client.get(path).text
        assert (page.count("kept apart"), "<i>" in page) == (1, False)
        assert page.count("is unfinished") == (path != "/imports")
    (doubt,) = client.get("/api/doubts").json()["doubts"]
    assert [(who["patient_id"], who["exams"]) for who in doubt["patients"]] == [("0123", 1), ("123", 1)]
    assert "&lt;i&gt;Draft" in client.get("/patient?id=0123").text


def test_each_decision_is_signed_and_has_its_opposite(client):
    def decide(path, **fields):
        return client.post(f"/api/{path}", json={"by": "Me", **fields}).json()

    assert decide("patients/merge", patient_id="123", other_id="0123")["who"]["exams"] == 2
    assert client.get("/patient?id=123").headers["location"] == "/patient?id=0123"
    assert decide("patients/part", patient_id="123")["filings"][0]["undone"]["by"] == "Me"
    assert decide("patients/distinct", patient_id="123", other_id="0123")["doubts"] == []
    assert decide("reports/remove", patient_id="123", report_id="B")["versions"][0]["fate"] == "removed"
    assert 'href="/patient?id=123"' in client.get("/?search=123").text
    assert decide("reports/restore", patient_id="123", report_id="B")["who"]["exams"] == 1
    left = decide("reports/move", patient_id="123", report_id="B", to="a/b")
    assert (left["who"]["exams"], {filing["signed"]["by"] for filing in left["filings"]}) == (0, {"Me"})
    assert client.get("/api/records/a%2Fb").json()["who"]["exams"] == 1
    assert "no patient" in decide("patients/merge", patient_id="0123", other_id="nobody")["detail"]
    assert client.get("/patient?id=nobody").status_code == 404
