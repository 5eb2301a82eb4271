"""Runs the manual's set-up for a team. Only its addresses are changed, to loopback."""

import os
import re
import shlex
import shutil
import socket
import ssl
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect
from support import ROOT, store_histories
from support.browser import button
from support.team import OVERDUE
from support.workspace import send, serving

MANUAL = (ROOT / "docs/workspace.md").read_text("utf-8")
PASSWORD = "a password"


def openssl(arguments):
    return subprocess.run(
        ["openssl", *shlex.split(arguments)], check=True, capture_output=True, text=True
    ).stdout


@contextmanager
def nginx_before(upstream):
    program = shutil.which("nginx")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = re.search(r"```nginx\n(.*?)```", MANUAL, re.DOTALL)[1]
    server = server.replace("listen 443", f"listen 127.0.0.1:{port}").replace(":8000", f":{upstream}")
    assert re.findall(r"(?:listen |proxy_pass http://)([^ ;]+)", server) == [
        f"127.0.0.1:{p}" for p in (port, upstream)
    ]
    folders = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "scgi", "uwsgi")
    )
    own = "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}"
    if os.geteuid() == 0:  # it then looks its default account up, which not every system has
        own += " user root root;"
    Path("nginx.conf").write_text(f"{own} http {{ {folders} {server} }}")
    Path("radline.users").write_text(
        f"José Marsh:{openssl(f'passwd -apr1 {shlex.quote(PASSWORD)}')}", "utf-8"
    )
    openssl(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout radline.key -out radline.crt"
        " -subj /CN=radline -addext subjectAltName=IP:127.0.0.1"
    )
    command = [program, "-p", Path.cwd(), "-c", "nginx.conf", "-e", "stderr"]
    with Path("nginx.log").open("w") as log, subprocess.Popen(command, stderr=log) as nginx:
        try:
            while not Path("nginx.pid").exists():  # it is written once nginx listens
                assert nginx.poll() is None, Path("nginx.log").read_text()
                time.sleep(0.02)
            yield port
        finally:
            nginx.terminate()


@pytest.mark.skipif(not (shutil.which("nginx") or os.environ.get("CI")), reason="nginx is not on PATH")
def test_the_manuals_proxy(browser, monkeypatch):
    token, options, name = re.search(r"RADLINE_SERVE_TOKEN=(\S+) radline serve (.* (\S+))", MANUAL).groups()
    monkeypatch.setenv("RADLINE_SERVE_TOKEN", token)
    store_histories(P1=OVERDUE)
    with serving(*options.split()) as direct, nginx_before(direct.base_url.port) as port:
        site, trusted = f"https://127.0.0.1:{port}", ssl.create_default_context(cafile="radline.crt")
        headers = {"Host": name, "Remote-User": "Somebody else"}
        with httpx.Client(
            base_url=site, verify=trusted, headers=headers, trust_env=False, timeout=60
        ) as client:
            assert client.get("/api/patients/P1", auth=("José Marsh", "wrong")).status_code == 401
            client.auth = ("José Marsh", PASSWORD)
            assert client.get("/api/exports/patient?patient_id=P1&format=jsonl").json()["patient_id"] == "P1"
            call = {"patient_id": "P1", "outcome": "reached"}
            for origin, status in ((f"https://{name}", 200), ("https://other.example", 403)):
                assert (
                    client.post("/api/contacts", json=call, headers={"Origin": origin}).status_code == status
                )
            Path("client_body").rmdir()  # so that an upload fails if nginx keeps it in a file
            past_the_default_limit = [("notes.bin", bytes(2_000_000))]
            assert send(client, "/api/imports/preview", past_the_default_limit).status_code == 200

        person = {"username": "José Marsh", "password": PASSWORD}
        with browser.new_context(http_credentials=person, ignore_https_errors=True) as context:
            page = context.new_page()
            page.goto(f"{site}/patient?id=P1")
            expect(page.locator("#who")).not_to_be_editable()
            expect(button(page, "Sign out")).to_have_count(0)
            button(page, "Mark as reviewed").click()
            expect(page.locator("#reviewed")).to_contain_text("Reviewed by José Marsh")
            page.get_by_role("link", name="Who opened or exported").click()
            expect(page.locator("tbody tr")).to_contain_text(
                [re.compile(r"José Marsh\s+opened the record"), re.compile(r"José Marsh\s+exported as jsonl")]
            )
            page.goto(site)
            direct.server.terminate()
            direct.server.wait()
            page.get_by_label("Find a patient").fill("P1")
            expect(page.locator("#listing")).to_contain_text("cannot be reached")
    assert "P1" not in Path("nginx.log").read_text()
