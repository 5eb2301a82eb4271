"""Times batch jobs on simulated cohorts, and holds each ratio against its target.

Usage: batch_speed.py FOLDER [REPORTS] [--kill]   (default 100,000; other runs take a tenth and a hundredth)
The stores stay in FOLDER, for workspace_speed.py. With --kill, the tenth is also killed halfway and resumed.
Linux only, since memory is read from /proc.
"""

import argparse
import csv
import datetime
import filecmp
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from subprocess import DEVNULL
from typing import NamedTuple

from compile_cases import read_case

CASES = {"body": "cases/body/tuning", "lungs": "cases/tuning"}
RADLINE = [sys.executable, "-m", "radline"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cohort(kind: str = "body") -> Iterator[list[str]]:
    """The tuning cases over and over, each time with other sizes and a text of its own."""
    paths, chance = sorted(Path(__file__).parent.glob(f"{CASES[kind]}/*.case")), random.Random(0)
    histories = [read_case(path)[0] for path in paths]
    for patient in count():
        shift = chance.randrange(9)
        for _, report, date, exam, text in chance.choice(histories):
            resized = re.sub(r"\b\d+(?= ?mm)", lambda size, by=shift: str(int(size[0]) + by), text)
            yield [f"P{patient}", report, date, exam, f"Order number: {patient}{report}\n{resized}"]


def long_history(kind: str, reports: int) -> Iterator[list[str]]:
    """Many patients' reports as one's, which is harder than a real history: it keeps gaining findings."""
    for day, (*_, exam, text) in enumerate(islice(cohort(kind), reports)):
        yield ["P", f"R{day}", str(datetime.date(2010, 1, 1) + datetime.timedelta(2 * day)), exam, text]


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


def run(folder: Path, *arguments: str | Path, kill_after: float = float("inf")) -> Cost:
    folder.mkdir(exist_ok=True)
    started, peak = time.perf_counter(), 0.0
    with subprocess.Popen([*RADLINE, *arguments], cwd=folder, stdout=DEVNULL, stderr=DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, megabytes(process.pid))
            if time.perf_counter() - started > kill_after:
                process.kill()
            time.sleep(0.05)
    cost, words = Cost(time.perf_counter() - started, peak), (Path(one).name for one in arguments)
    print(f"{folder.name}: {' '.join(words)}: {cost.seconds:.1f} s, {peak:.0f} MB, exit {process.returncode}")
    return cost


def hold(name: str, figure: float, most: float) -> None:
    print(f"  {name}: {figure:.1f}, at most {most:g}: {'met' if figure <= most else 'MISSED'}")


def main(folder: Path, size: int, kills: bool) -> None:
    def build(name: str, rows: Iterable[list[str]]) -> Cost:
        return run(folder / name, "timeline", write(folder / f"{name}.csv", rows))

    folder.mkdir(parents=True)
    for kind in CASES:
        short, long = (build(f"{kind}{reports}", long_history(kind, reports)) for reports in (200, 2000))
        hold("One patient's 2,000 reports, against 200", long.seconds / short.seconds, 12)
        hold("Their memory in MB", long.megabytes, 400)

    _, tenth, whole = (build(str(n), islice(cohort(), n)) for n in (size // 100, size // 10, size))
    hold("Ten times the reports", whole.seconds / tenth.seconds, 12)
    hold("Their memory in MB", whole.megabytes, 1000)

    large, more = folder / str(size), ([f"N{row[0]}", *row[1:]] for row in islice(cohort(), 100))
    alone, added = build("more", more), run(large, "timeline", folder / "more.csv", "--out", "more")
    hold("100 new reports into that store, against an empty one", added.seconds / alone.seconds, 2)

    run(large, "ask", "P7", "what has grown?")
    today, early = run(large, "worklist"), run(large, "worklist", "--as-of", "2021-06-30")
    hold("The worklist of an early day, against today's", early.seconds / today.seconds, 3)

    again, reports = folder / str(size // 10), folder / f"{size // 10}.csv"
    run(again, "timeline", reports)
    if kills:
        run(folder / "killed", "timeline", reports, kill_after=tenth.seconds / 2)
        run(folder / "killed", "timeline", reports)
        both = (one / "out/timelines.jsonl" for one in (again, folder / "killed"))
        print("Identical after a kill:", filecmp.cmp(*both, shallow=False))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("reports", type=int, nargs="?", default=100_000)
    parser.add_argument("--kill", action="store_true")
    options = parser.parse_args()
    main(options.folder.resolve(), options.reports, options.kill)
