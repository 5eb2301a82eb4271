"""Times the worklist of a simulated store, in the workspace and as a command.

Usage: worklist_speed.py FOLDER [PATIENTS]   (default 10,000; the store in FOLDER is built once, and kept)
Each patient has a name, a phone number and the first two reports of a tuning case.
"""

import csv
import datetime
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import groupby, islice
from pathlib import Path

import httpx
from batch_speed import cohort
from workspace_speed import RADLINE, connect

REQUESTS = 40
NAMES = ("Okafor", "Lee", "Novak", "Haddad", "Silva", "Kowalski", "Murphy", "Tanaka")


def write(path: Path, patients: int) -> None:
    chance = random.Random(0)
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["patient_id", "report_id", "date", "exam", "text", "name", "dob", "phone"])
        for number, (_, rows) in enumerate(islice(groupby(cohort("lungs"), lambda row: row[0]), patients)):
            born = datetime.date(1935, 1, 1) + datetime.timedelta(number)
            person = [", ".join(chance.sample(NAMES, 2)), born, f"555 {number:06}"]
            table.writerows([*row, *person] for row in islice(rows, 2))


def report(name: str, work: Callable[[], object], runs: int = REQUESTS) -> None:
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        work()
        times.append((time.perf_counter() - started) * 1000)
    print(f"{name}: median {statistics.median(times):,.0f} ms, slowest {max(times):,.0f}", flush=True)


def measure(client: httpx.Client) -> None:
    def get(address: str) -> None:
        client.get(address).raise_for_status()

    def post(address: str, **fields: str) -> None:
        client.post(address, json={"patient_id": next(listed), **fields}).raise_for_status()

    first = client.get("/api/worklist?limit=200").json()
    listed = (one["patient_id"] for one in first["patients"] if one["items"][0]["test"])
    print(first["sections"])
    for query in ("", "search=novak+lee", "status=overdue&organ=lung&contact=untried", "due_within=30"):
        report(f"page ?{query}", partial(get, f"/worklist?{query}"))
    report("a call", partial(post, "/api/contacts", outcome="no answer"))
    report("a letter", partial(post, "/api/letters"))
    report("the workbook", partial(get, "/api/exports/worklist"), 3)


def main(folder: Path, patients: int) -> None:
    run = partial(subprocess.run, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "out/run.json").exists():
        write(folder / "reports.csv", patients)
        run([*RADLINE, "timeline", "reports.csv", "--format", "jsonl"])
    for arguments in (["--json"], [], ["--search", "555 000123"], ["call", "P1", "no-answer"]):
        command = [*RADLINE, "worklist", *arguments]
        report(" ".join(command[2:]), partial(run, command, check=True), 3)
    command = [*RADLINE, "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            with closing(connect(re.search(r"http\S+", server.stdout.readline())[0])) as client:
                measure(client)
        finally:
            server.terminate()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 10_000)
