"""Times the review queue on a large store, through the server.

Usage: queue_speed.py FOLDER [REPORTS]   (default 100,000; the store is built as for find_speed.py)
"""

import random
import statistics
import sys
import time
from collections import defaultdict
from pathlib import Path

import httpx
from fastapi.testclient import TestClient
from find_speed import large_store

from radline.service.review.queue import list_queue
from radline.web.app import create_app
from radline.web.guard import Access

ROUNDS = 20


def main(folder: Path, size: int) -> None:
    settings, access, chance = large_store(folder, size), Access(), random.Random(0)
    headers, spent = {"Authorization": f"Bearer {access.token}"}, defaultdict(list)
    with TestClient(create_app(settings, access), "http://127.0.0.1", headers=headers) as client:

        def timed(name: str, path: str, body: object = None) -> httpx.Response:
            started, used = time.perf_counter(), time.process_time()
            reply = (client.post(path, json=body) if body else client.get(path)).raise_for_status()
            spent[name].append(((time.perf_counter() - started) * 1000, (time.process_time() - used) * 1000))
            return reply

        entries = list_queue(settings, limit=size).entries
        print(f"{len(entries):,} doubts")
        # A copied patient has a place in the queue, but cannot be opened.
        offsets = [at for at, one in enumerate(entries) if "-" not in one.patient_id]
        for _ in range(ROUNDS):
            timed("a list of 50", "/api/queue")
            timed("the page, near the top", f"/review?offset={chance.choice(offsets[:20])}")
            timed("the page, anywhere", f"/review?offset={chance.choice(offsets)}")
            item = client.get(f"/api/queue/item?offset={chance.choice(offsets)}").json()["item"]
            asked = {name: item[name] for name in ("patient_id", "id", "revision")}
            key = item["question"]["options"][0]["key"]
            settled = timed("an answer", "/api/queue/answers", {**asked, "key": key}).json()
            timed("its undo", "/api/queue/undo", settled["receipt"])
    for name, times in spent.items():
        clock, cpu = map(statistics.median, zip(*times, strict=True))
        print(f"{name}: a median of {clock:.0f} ms by the clock, and {cpu:.0f} ms of CPU")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 100_000)
