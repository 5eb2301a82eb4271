"""A real workspace server, and shorthands for its API."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx


@contextmanager
def serving(*options):
    command = [sys.executable, "-m", "radline", "serve", "--port", "0", *options]
    with (
        open("server.log", "w") as log,  # noqa: PTH123
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as server,
    ):
        try:
            url = re.search(r"http\S+", server.stdout.readline())[0]
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                yield client
        finally:
            server.terminate()


def imported(client, files, **options):
    state = client.post("/api/imports", files=[("files", file) for file in files], data=options).json()
    while state["state"] == "running":
        time.sleep(0.1)
        state = client.get(f"/api/imports/{state['id']}").json()
    return state
