import csv
import io
import json
import os
import re
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest
from filelock import FileLock
from support import HEADER, restore_release, store_histories, write_csv
from support.workspace import imported, send, serving

NODULE = "A 6 mm right upper lobe nodule."
ODD_TABLE = ("x.csv", b"who,date,text,ward\nP2,01/02/2024,Lung nodule.,North\n")


@pytest.fixture
def client():
    store_histories(P1=[("2020-01-01", "CT CHEST", NODULE)])
    with serving() as client:
        yield client
    assert Path("server.log").read_text() == ""


def table(rows, name="t.csv"):
    content = Path(write_csv(name, rows)).read_bytes()
    Path(name).unlink()
    return name, content


def ct_of(patient_id, report_id, text):
    return [patient_id, report_id, "2021-01-01", "CT CHEST", text]


def files_that_hold(words):
    return [path for path in Path().rglob("*") if path.is_file() and words in path.read_bytes()]


def wait_until(condition):
    for _ in range(600):
        with suppress(OSError):
            if condition():
                return
        time.sleep(0.1)
    raise AssertionError("It never happened.")


def children_of(server):
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (path / "stat").read_text().rpartition(")")[2].split()[1] == str(server.pid):
                yield path


def test_loose_text_reports_need_an_owner_and_a_name_cannot_climb_out(client):
    text = b"Exam date: 2022-01-01\nCT chest: 5 mm lung nodule."
    state = imported(client, [("../../a.txt", text), ("P7/b.txt", text), (".git/P8/c.txt", text)])
    assert state["problems"][0].startswith("Skipped: a.txt: it names no patient")
    assert (len(state["problems"]), state["run"]["patients"]) == (1, 1)
    imported(client, [("a.txt", text)], patient="P1")
    assert [len(client.get(f"/api/patients/{one}").json()["reports"]) for one in ("P1", "P7")] == [2, 1]


def test_columns_and_dates_are_named_for_one_import(client):
    assert imported(client, [ODD_TABLE], columns="patient=who", dates="day-first")["run"]["read"] == 1
    assert client.get("/api/patients/P2").json()["reports"][0]["date"] == "2024-02-01"
    refused = imported(client, [ODD_TABLE])
    assert refused["error"].startswith("x.csv: it has no patient column")
    assert (refused["state"], refused["ledger"]["state"]) == ("failed", "failed")


def test_a_preview_keeps_nothing_and_an_imported_mapping_is_remembered(client):
    def previewed(**options):
        return send(
            client, "/api/imports/preview", [ODD_TABLE, ("y.csv", ODD_TABLE[1] + b"\n")], **options
        ).json()

    (shown,) = previewed()["tables"]
    assert (shown["layout"]["missing"], shown["layout"]["dates"]) == (["patient"], "ambiguous")
    assert (shown["sources"], shown["rows"][0][3]) == (["x.csv", "y.csv"], "North")
    columns = {"who": "patient", "date": "date", "text": "text", "ward": "carry"}
    options = {"mappings": json.dumps({shown["layout"]["key"]: columns}), "dates": "month-first"}
    settled = previewed(**options)
    assert settled["tables"][0]["first_dates"] == [{"written": "01/02/2024", "read": "2024-01-02"}]
    assert (settled["outcomes"], settled["patients"]) == ({"report": 1, "repeated": 1}, 1)
    assert (files_that_hold(b"North"), len(client.get("/api/imports").json()["imports"])) == ([], 1)
    imported(client, [ODD_TABLE], **options)
    assert "ward: North" in client.get("/patient?id=P2").text
    assert previewed()["tables"][0]["layout"]["columns"] == columns


def test_a_preview_sees_the_store_and_bad_options_are_named(client):
    files = [table([["p1", "R9", "2021-01-01", "CT CHEST", NODULE]])]
    assert (
        send(client, "/api/imports/preview", files)
        .json()["problems"][0]
        .startswith("Doubt: patients P1 and p1")
    )
    for options in ({"mappings": "[1]"}, {"mappings": '{"k": {"a": "b"}}'}, {"columns": "hue=x"}):
        assert send(client, "/api/imports/preview", files, **options).status_code == 400


def test_an_import_is_in_the_ledger_after_a_restart_with_every_line():
    rows = [[f"K{n}", "R1", "2021-01-01", "CBC", "Normal count."] for n in range(250)]
    rows += [["P1", "R1", "2021-01-01", "CT CHEST", NODULE], ["P2", "R2", "never", "CT CHEST", NODULE]]
    with serving() as client:
        made = imported(client, [table(rows, "=t.csv")], by="<b>Me")
    with serving() as client:
        state = client.get(f"/api/imports/{made['id']}").json()
        assert (state["state"], state["run"]["outcomes"]) == ("done", made["run"]["outcomes"])
        assert (state["understood"], state["ledger"]) == (made["understood"], made["ledger"])
        assert state["problems"][0] == made["problems"][0]
        assert state["problems"][0].startswith("Skipped: =t.csv, line 253")
        page = client.get("/import", params={"id": made["id"]}).text
        assert "Only the first 200 are shown" in page
        assert "by &lt;b&gt;Me" in page
        export = client.get("/api/exports/import", params={"import_id": made["id"]}).content
        lines = list(csv.DictReader(io.StringIO(export.decode("utf-8-sig"))))
        assert (len(lines), lines[0]["source"], lines[0]["outcome"]) == (252, "'=t.csv", "skipped")

        undo = f"/api/imports/{made['id']}/undo"
        assert (client.get(undo).json()["removed"], client.get("/api/patients").json()["total"]) == (1, 1)
        assert [client.post(undo).status_code for _ in range(2)] == [200, 400]
        assert client.get("/api/patients").json()["total"] == 0
        assert client.get("/api/imports/nothing").status_code == 404


def test_the_preview_the_import_its_page_and_undo_agree_on_what_is_new(client):
    imported(client, [table([["P1", "A1", "2021-01-01", "CT CHEST", NODULE]])])
    rows = [
        ["P1", "A1", "2021-01-01", "CT CHEST", NODULE.replace(" right", "\nright")],
        ["P1", "A2", "2022-01-01", "CT CHEST", NODULE],
        *[["P2", "B1", "2022-01-01", "CT CHEST", NODULE]] * 2,
        ["P3", "C1", "never", "CT CHEST", NODULE],
    ]
    words = "4 report(s) of 2 patient(s): 2 new report(s), 2 repeat(s), 1 new patient(s); also 1 skipped"
    assert send(client, "/api/imports/preview", [table(rows)]).json()["summary"] == words
    made = imported(client, [table(rows)])
    assert made["summary"] == words

    def loss():
        undone = client.get(f"/api/imports/{made['id']}/undo").json()
        return undone["removed"], undone["kept"], undone["patients"]

    assert loss() == (2, 2, 1)
    assert "0 new report(s), 4 repeat(s), 0 new patient(s)" in imported(client, [table(rows)])["summary"]
    assert loss() == (0, 4, 0)
    assert words in client.get("/import", params={"id": made["id"]}).text


def test_a_browser_is_told_of_no_option_or_command(client):
    rows = [
        ct_of("4401", "A1", NODULE),
        ct_of("4401", "A2", f"MRN: 4402\n{NODULE}"),
        ct_of("p1", "A3", NODULE),
    ]
    files = [table(rows), ODD_TABLE, ("d.csv", b"patient_id,date,text\nP2,01/02/2024,Lung nodule.\n")]
    made = imported(client, files)
    said = [
        *made["problems"],
        *send(client, "/api/imports/preview", files).json()["problems"],
        imported(client, [ODD_TABLE])["error"],
        *(
            client.get(path).text
            for path in (f"/import?id={made['id']}", "/import?id=none", "/", "/worklist")
        ),
    ]
    for words in (
        "say which is which",
        "choose day-first",
        "restore it",
        "no such import",
        "kept apart until",
    ):
        assert any(words in one for one in said)
    assert [one for one in said if re.search(r"--[a-z]|`radline|<code>radline", one)] == []


def test_what_a_release_stored_has_its_pages():
    restore_release()
    with serving() as client:
        (entry,) = client.get("/api/imports").json()["imports"]
        paths = ("/imports", f"/import?id={entry['import_id']}", f"/api/imports/{entry['import_id']}")
        assert {client.get(path).status_code for path in paths} == {200}


def test_an_upload_is_kept_privately_until_its_import_ends(client, radline):
    files = [table([["P5", "R1", "2021-01-01", "CBC", "An uploaded count."]])]
    with FileLock("radline.db.lock"):  # the import waits for this
        state = send(client, "/api/imports", files).json()
        (held,) = files_that_hold(b"An uploaded count")
        assert Path(held.parts[0]).stat().st_mode & 0o077 == 0
        assert client.post("/api/patients/part", json={"patient_id": "P1"}).status_code == 409
        assert radline("forget", "P1", "--model", "nowhere").status == 2
        with serving():
            assert held.exists()
    wait_until(lambda: client.get(f"/api/imports/{state['id']}").json()["state"] == "done")
    assert files_that_hold(b"An uploaded count") == []


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="it finds a process's children in /proc")
@pytest.mark.parametrize("then", ["nothing", "serve", "forget"])
def test_a_killed_server_leaves_no_process_and_in_the_end_no_upload(client, radline, then):
    def is_running(process):
        return process.exists() and ") Z " not in (process / "stat").read_text()

    with FileLock("radline.db.lock"):
        state = send(client, "/api/imports", [table([["P5", *HEADER[1:4], "Secret words"]])]).json()
        wait_until(lambda: "Waiting" in client.get(f"/api/imports/{state['id']}").json()["stage"])
        children = list(children_of(client.server))
        if then != "nothing":  # as in a power cut, nobody is left to tidy up
            for child in children:
                os.kill(int(child.name), signal.SIGSTOP)
        client.server.kill()
        client.server.wait()
        for child in children if then != "nothing" else ():
            os.kill(int(child.name), signal.SIGKILL)
        wait_until(lambda: not any(map(is_running, children)))
    assert children
    assert bool(files_that_hold(b"Secret words")) == (then != "nothing")
    if then == "serve":
        with serving():
            assert files_that_hold(b"Secret words") == []
    else:
        radline("forget", "P5", "--yes")
        assert list(Path().glob(".*uploads*")) == []


def test_what_a_route_does_not_take_is_refused_and_nothing_is_done(client):
    asked = {"patient_id": "P1", "question": "Any nodule?", "as_of": "2019-01-01"}
    replies = {
        "pseudonymise": client.get("/api/exports/patient?patient_id=P1&pseudonymise=true"),
        "dry_run": client.post("/api/imports", files={"files": ODD_TABLE}, data={"dry_run": "true"}),
        "preview": client.post("/api/imports/demo?preview=true"),
        "as_of": client.post("/api/questions", json=asked),
        "staus": client.get("/api/worklist?staus=due"),
        "patient_id": client.get("/api/patients/P1?patient_id=P2"),
    }
    for name, reply in replies.items():
        assert (reply.status_code, f"'{name}'" in reply.json()["detail"]) == (422, True)
    assert len(client.get("/api/imports").json()["imports"]) == 1
