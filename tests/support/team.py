"""A shared workspace inside the test's own process, which is quick to start."""

from contextlib import contextmanager

from fastapi.testclient import TestClient

from radline import Settings
from radline.web.app import create_app
from radline.web.guard import Access

TOKEN = "a long enough token"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
AS_A_PAGE = {"Accept": "text/html"}
OVERDUE = [
    ("2020-01-01", "CT CHEST", "A 6 mm right upper lobe nodule. Follow-up CT in 6 months is recommended.")
]


@contextmanager
def workspace(is_shared=True):
    app = create_app(Settings(), Access(TOKEN, is_configured=is_shared))
    with TestClient(app, "http://127.0.0.1", follow_redirects=False) as client:
        yield client


def sign_in(client, name="Ann Lee", **fields):
    return client.post("/sign-in", data={"token": TOKEN, "name": name, **fields})
