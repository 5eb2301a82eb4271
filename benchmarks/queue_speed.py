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

from radline.web.app import create_app
from radline.web.guard import Access

ROUNDS = 60


def main(folder: Path, size: int) -> None:
    settings, access, chance = large_store(folder, size), Access(), random.Random(0)
    headers, spent = {"Authorization": f"Bearer {access.token}"}, defaultdict(list)
    with TestClient(create_app(settings, access), "http://127.0.0.1", headers=headers) as client:

        def timed(name: str, path: str, body: object = None) -> httpx.Response:
            started = time.perf_counter()
            reply = (client.post(path, json=body) if body else client.get(path)).raise_for_status()
            spent[name].append((time.perf_counter() - started) * 1000)
            return reply

        total = client.get("/api/queue").json()["total"]
        print(f"{total:,} doubts")
        for _ in range(ROUNDS):
            timed("a list of 50", "/api/queue")
            timed("the page, near the top", f"/review?offset={chance.randrange(200)}")
            timed("the page, anywhere", f"/review?offset={chance.randrange(total)}")
            item = client.get(f"/api/queue/item?offset={chance.randrange(total)}").json()["item"]
            asked = {name: item[name] for name in ("patient_id", "id", "revision")}
            key = item["question"]["options"][0]["key"]
            settled = timed("an answer", "/api/queue/answers", {**asked, "key": key}).json()
            timed("its undo", "/api/queue/undo", settled["receipt"])
    for name, times in spent.items():
        slow = statistics.quantiles(times, n=20)[-1]
        print(f"{name}: median {statistics.median(times):.0f} ms, 95th percentile {slow:.0f} ms")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 100_000)
