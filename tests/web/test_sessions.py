import re
import time
from pathlib import Path

import pytest
from support import store_histories
from support.team import AS_A_PAGE, BEARER, OVERDUE, TOKEN, sign_in, workspace

from radline.web.sessions import Sessions


@pytest.fixture
def client():
    store_histories(P1=OVERDUE)
    with workspace() as client:
        yield client


def call(client, headers=None, **fields):
    """Logs a phone call, and gives who signed it, or else the status."""
    asked = {"patient_id": "P1", "outcome": "no answer", **fields}
    reply = client.post("/api/contacts", json=asked, headers=headers)
    return reply.json()["log"][-1]["signed"]["by"] if reply.is_success else reply.status_code


@pytest.mark.parametrize(
    ("minutes_between", "requests_answered"), [([59, 59, 60, 1], 2), ([50] * 20, 14)], ids=["idle", "old"]
)
def test_a_session_ends_when_it_is_idle_or_old(minutes_between, requests_answered):
    now = [0]
    sessions = Sessions(60, lambda: now[0])
    key, answered = sessions.start().key, 0
    for minutes in minutes_between:
        now[0] += 60 * minutes
        answered += bool(sessions.resume(key))
    assert answered == requests_answered


def test_the_setting_says_when_a_browser_is_signed_out_but_not_a_program(monkeypatch):
    now = [time.time()]
    monkeypatch.setenv("RADLINE_SERVE_IDLE_MINUTES", "5")
    monkeypatch.setattr("radline.web.app.Sessions", lambda minutes: Sessions(minutes, lambda: now[0]))
    store_histories(P1=OVERDUE)
    with workspace() as client:
        sign_in(client)
        now[0] += 299
        assert call(client) == "Ann Lee"
        for left in (200, 100, 0):
            now[0] += 100
            asked = client.get("/session", headers={"Radline-Unattended": "true"})
            assert asked.json()["seconds_left"] == pytest.approx(left, abs=0.01)
        now[0] += 1
        assert (call(client), call(client, BEARER)) == (401, "API")
        assert client.post("/sign-in", data={"name": "Ann Lee"}).status_code == 401


def test_signing_out_or_in_again_ends_that_session_and_no_other(client):
    def cookie_of(name):
        client.cookies.clear()
        sign_in(client, name)
        return {"Cookie": f"radline={client.cookies['radline']}"}

    ann, bob = cookie_of("Ann"), cookie_of("Bob")
    client.post("/sign-out")
    assert (dict(client.cookies), call(client, bob), call(client, ann)) == ({}, 401, "Ann")
    client.post("/sign-in", data={"token": TOKEN, "name": "Cy"}, headers=ann)
    assert (call(client, ann), call(client)) == (401, "Cy")


def test_the_printed_address_may_be_pasted_whole_for_its_token(client):
    for token, signed in (("wrong", 401), (TOKEN, "Ann")):
        client.cookies.clear()
        client.post("/sign-in", data={"token": f" http://127.0.0.1:8000/?token={token} ", "name": "Ann"})
        assert call(client) == signed


def test_who_signs_a_change(client):
    assert (call(client, BEARER), call(client, BEARER, by="A script")) == ("API", "A script")
    assert call(client, {**BEARER, "Remote-User": "José".encode()}, by="Another") == "José"
    assert call(client, {**BEARER, "Sec-Fetch-Site": "same-origin"}) == 428
    sign_in(client, "")
    assert call(client) == 428
    client.post("/sign-in", data={"name": "  Ann \t Lee "})
    assert call(client, {"Remote-User": "Another"}, by="An earlier tab") == "Ann Lee"


def test_every_route_that_takes_a_name_asks_a_nameless_browser_for_one(client):
    sign_in(client, "")
    spec = client.get("/api/openapi.json").json()
    samples = {"number": 1, "kind": "declined"}
    statuses = {}
    for path, methods in spec["paths"].items():
        body = methods.get("post", {}).get("requestBody", {}).get("content", {}).get("application/json")
        schema = spec["components"]["schemas"][body["schema"]["$ref"].split("/")[-1]] if body else {}
        if "by" in schema.get("properties", ()):
            fields = {name: schema["properties"][name] for name in schema.get("required", ())}
            sent = {name: field.get("enum", [samples.get(name, "x")])[0] for name, field in fields.items()}
            statuses[path] = client.post(path, json=sent).status_code
    statuses["upload"] = client.post("/api/imports", files={"files": ("a.txt", b"A nodule.")}).status_code
    assert len(statuses) > 15
    assert statuses == dict.fromkeys(statuses, 428)
    assert not list(Path().glob(".*uploads*/*"))


@pytest.mark.parametrize("name", ["123", "-", "x" * 121, "A\x00n"])
def test_what_is_no_name_is_refused(name):
    with workspace() as client:
        reply = sign_in(client, name)
        assert (reply.status_code, "A name needs a letter" in reply.text, dict(client.cookies)) == (
            400,
            True,
            {},
        )


def test_signing_in_returns_to_the_page_that_was_asked_for_and_stays_on_this_site(client):
    def way_back(address, **headers):
        form = client.get(address, headers=AS_A_PAGE | headers, follow_redirects=True).text
        return re.search(r'name="next" value="(.*?)"', form)[1]

    assert way_back("/worklist?search=a+b") == "/worklist?search=a+b"
    assert way_back("/api/exports/gold", Referer="http://127.0.0.1/?order=id") == "/?order=id"
    assert way_back("/api/exports/gold") == "/api/exports/gold"
    assert 'value="/find"' in sign_in(client, token="wrong", next="/find").text
    asked = [
        "/find?type=nodule",
        "//else.example",
        "https://else.example",
        "/\\else.example",
        "/\t/else.example",
    ]
    assert [sign_in(client, next=address).headers["location"] for address in asked] == [
        "/find?type=nodule",
        "/else.example",
        "/https://else.example",
        "/%5Celse.example",
        "/%09/else.example",
    ]
