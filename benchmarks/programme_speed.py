"""Times the programme's figures on a large store, from Python, the command and the server.

Usage: programme_speed.py FOLDER [REPORTS]   (default 60,000; the store is built as for find_speed.py)
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from fastapi.testclient import TestClient
from find_speed import RUNS, large_store

import radline
from radline.web.app import create_app
from radline.web.guard import Access

PAGES = ("/api/programme", "/programme", "/programme?organ=lung", "/programme/patients?measure=follow_ups")


def timed(name: str, work: Callable[[], object]) -> None:
    seconds = []
    for _ in range(RUNS):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    print(f"{statistics.median(seconds):.2f} s  {name}", flush=True)


def main(folder: Path, size: int) -> None:
    settings = large_store(folder, size)
    timed("radline.programme()", partial(radline.programme, settings=settings))
    command = [sys.executable, "-m", "radline", "programme"]
    timed("radline programme", partial(subprocess.run, command, cwd=folder, check=True, capture_output=True))
    access = Access()
    headers = {"Authorization": f"Bearer {access.token}"}
    with TestClient(create_app(settings, access), "http://127.0.0.1", headers=headers) as client:
        for path in PAGES:
            timed(path, lambda path=path: client.get(path).raise_for_status())


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 60_000)
