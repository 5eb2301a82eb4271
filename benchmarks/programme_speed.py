"""Times the programme's figures on a large store, from Python, the command and the server.

Usage: programme_speed.py FOLDER [REPORTS]   (default 60,000; the store is built as for find_speed.py)
"""

import sqlite3
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from fastapi.testclient import TestClient
from find_speed import RUNS, import_timed, multiply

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
    folder.mkdir(parents=True, exist_ok=True)
    settings = radline.Settings(db=folder / "radline.db", llm="builtin", workers=1)
    if is_new := not settings.db.exists():
        import_timed(folder, settings)
    with closing(sqlite3.connect(settings.db)) as db, db:
        if is_new:
            multiply(db, size)
        for table in ("timelines", "events"):
            print(f"{db.execute(f'SELECT count(*) FROM {table}').fetchone()[0]:,} {table}")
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
