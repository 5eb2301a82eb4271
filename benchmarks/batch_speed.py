"""Times batch jobs on simulated cohorts: scaling, workers, a rerun, a long history, a kill and a resume.
Then times a question and the worklist on the largest store.

Usage: batch_speed.py [REPORTS]   (default 100,000; the smaller runs take a tenth of it)
Linux only, since memory is read from /proc.
"""

import csv
import datetime
import filecmp
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count, islice
from pathlib import Path

from compile_cases import read_case

HISTORIES = [read_case(path)[0] for path in sorted(Path(__file__).parent.glob("cases/tuning/*.case"))]


def cohort() -> Iterator[list[str]]:
    """The tuning cases over and over, each time with other sizes and a text of its own."""
    chance = random.Random(0)
    for patient in count():
        shift = chance.randrange(9)
        for _, report, date, exam, text in chance.choice(HISTORIES):
            resized = re.sub(r"\b\d+(?= ?mm)", lambda size, by=shift: str(int(size[0]) + by), text)
            yield [f"P{patient}", report, date, exam, f"Order number: {patient}{report}\n{resized}"]


def long_history() -> Iterator[list[str]]:
    for day, (*_, exam, text) in enumerate(islice(cohort(), 300)):
        yield ["P", f"R{day}", str(datetime.date(2010, 1, 1) + datetime.timedelta(10 * day)), exam, text]


def write(path: Path, rows: Iterable[list[str]]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["patient_id", "report_id", "date", "exam", "text"], *rows])
    return path


def megabytes(pid: int | str) -> float:
    """Resident memory of a process and all under it. Shared pages count once for each."""
    with suppress(OSError, TypeError):
        own = int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
        children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
        return own + sum(map(megabytes, children.split()))
    return 0


def run(label: str, reports: Path, name: str, workers: int = 2, kill_after: float = float("inf")) -> Path:
    folder = reports.with_name(name)
    folder.mkdir(exist_ok=True)
    command = [sys.executable, "-m", "radline", "timeline", reports, "--workers", str(workers)]
    started, peak = time.perf_counter(), 0.0
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, megabytes(process.pid))
            if time.perf_counter() - started > kill_after:
                process.kill()
            time.sleep(0.1)
    outcome = f"exit {process.returncode}"
    if process.returncode == 0:
        outcome = "{read} read, {reused} reused".format(**json.loads((folder / "out/run.json").read_text()))
    print(f"{label}: {time.perf_counter() - started:.1f} s, {peak:.0f} MB, {outcome}", flush=True)
    return folder / "out/timelines.jsonl"


def query(folder: Path, *arguments: str) -> None:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "radline", *arguments], cwd=folder, check=True, capture_output=True)
    print(f"radline {' '.join(arguments)}: {time.perf_counter() - started:.1f} s", flush=True)


def main(size: int) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        small = write(folder / "small.csv", islice(cohort(), size // 10))
        large = write(folder / "large.csv", islice(cohort(), size))
        run("One patient, 300 reports", write(folder / "long.csv", long_history()), "long")
        one, two = (run(f"{size // 10:,} reports, {n} worker(s)", small, f"small{n}", n) for n in (1, 2))
        print("Identical:", filecmp.cmp(one, two, shallow=False))
        started = time.perf_counter()
        whole = run(f"{size:,} reports", large, "whole")
        halfway = (time.perf_counter() - started) / 2
        run("Unchanged rerun", large, "whole")
        query(folder / "whole", "ask", "P7", "has the nodule grown?")
        query(folder / "whole", "worklist")
        query(folder / "whole", "worklist", "--as-of", "2023-06-30")
        run("Killed halfway", large, "killed", kill_after=halfway)
        print("Identical:", filecmp.cmp(whole, run("Resumed", large, "killed"), shallow=False))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
