"""A real workspace server, and shorthands for its API."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx


@contextmanager
def serving(*options):
    """Gives a client that sends the token. It also has the printed `address` and the `server` process."""
    command = [sys.executable, "-m", "radline", "serve", "--port", "0", *options]
    with (
        open("server.log", "w") as log,  # noqa: PTH123
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as server,
    ):
        try:
            address = re.search(r"http\S+", server.stdout.readline())[0]
            url, _, token = address.partition("?token=")
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            with httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=60) as client:
                client.address, client.server = address, server
                yield client
        finally:
            server.terminate()


def send(client, path, files, **options):
    return client.post(path, files=[("files", file) for file in files], data=options)


def imported(client, files, **options):
    state = send(client, "/api/imports", files, **options).json()
    while state["state"] == "running":
        time.sleep(0.1)
        state = client.get(f"/api/imports/{state['id']}").json()
    return state
