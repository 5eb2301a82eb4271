"""Times `radline find` on a large store, and what its index adds to an import.

Usage: find_speed.py FOLDER [REPORTS]   (default 100,000; the store in FOLDER is built once, and kept)
About 2,000 reports, half of the lung cases and half of the whole-body ones, are imported. Their patients
are then copied by SQL, in every table that holds a patient, until the store has that many reports.
Like an installed Radline, it needs compiled bytecode: leave PYTHONDONTWRITEBYTECODE unset.
"""

import resource
import sqlite3
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby, islice
from pathlib import Path
from unittest.mock import patch

from batch_speed import cohort, write
from compile_cases import read_case

import radline
from radline.store import built, index

IMPORTED, RUNS = 2000, 5
COPIED = ("documents", "results", "timelines", "standings", "doubts", *index.INDEX_TABLES)
FILTERS = (
    {"type": "nodule", "density": "subsolid", "min_mm": 6, "growth": "grew"},
    {"organ": "liver", "type": "mets"},
    {"category": "Lung-RADS 4"},
    {"follow_up": "overdue"},
    {"type": "nodule", "min_mm": 8, "follow_up": "due,overdue"},
    {"diagnosis": "adenocarcinoma", "since": "2022-01-01", "until": "2022-12-31"},
    {},
)


def reports() -> Iterator[list[str]]:
    yield from islice(cohort("lungs"), IMPORTED // 2)
    cases = sorted(Path(__file__).parent.glob("cases/body/tuning/*.case"))
    yield from islice((row for path in cases for row in read_case(path)[0]), IMPORTED // 2)


def import_timed(folder: Path, settings: radline.Settings) -> None:
    """In one process, so that the index's share of the processor's time can be told."""
    spent = [0.0]

    def timed(work):
        def run(*arguments):
            started = time.process_time()
            result = work(*arguments)
            spent[0] += time.process_time() - started
            return result

        return run

    started = time.process_time()
    with (
        patch.object(built, "facts_of", timed(built.facts_of)),
        patch.object(index.Indexed, "of", timed(index.Indexed.of)),
        patch.object(index.Index, "replace", timed(index.Index.replace)),
    ):
        radline.run_timelines(write(folder / "reports.csv", reports()), settings=settings)
    whole = time.process_time() - started
    print(f"import: {whole:.1f} s of CPU, of which the index {spent[0]:.2f} s ({spent[0] / whole:.1%})")


def multiply(db: sqlite3.Connection, size: int) -> None:
    (count,) = db.execute("SELECT count(*) FROM documents").fetchone()
    db.execute("CREATE TEMP TABLE copies (n)")
    db.executemany("INSERT INTO copies VALUES (?)", ((n,) for n in range(1, -(-size // count))))
    for table in COPIED:
        names = [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]
        apart = {name: f"{name} || '-' || n" for name in ("patient_id", "home", "origin", "digest")}
        apart |= {"words": "lower(patient_id) || '-' || n || substr(words, length(patient_id) + 1)"}
        apart |= {"id": "NULL"} if table != "doubts" else {}
        own = (apart.get(name, name) for name in names)
        db.execute(f"INSERT INTO {table} SELECT {', '.join(own)} FROM copies CROSS JOIN {table}")


def describe(db: sqlite3.Connection) -> None:
    for table in ("documents", "timelines", "facts", "events"):
        print(f"{db.execute(f'SELECT count(*) FROM {table}').fetchone()[0]:,} {table}")
    sizes = db.execute("SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_schema USING (name) GROUP BY 1")
    is_index = sorted(
        (table.startswith((*index.INDEX_TABLES, "descriptions", "event_")), size) for table, size in sizes
    )
    rest, own = (
        sum(size for _, size in part) / 1e6 for _, part in groupby(is_index, key=lambda pair: pair[0])
    )
    print(f"store: {rest + own:,.0f} MB, of which the index {own:,.0f} MB")


def command(folder: Path, conditions: dict[str, object]) -> tuple[float, float]:
    """Seconds by the clock, and of the processor."""
    flags = [
        word for name, value in conditions.items() for word in (f"--{name.replace('_', '-')}", str(value))
    ]
    started, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(
        [sys.executable, "-m", "radline", "find", *flags], cwd=folder, check=True, capture_output=True
    )
    return time.perf_counter() - started, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def call(settings: radline.Settings, conditions: dict[str, object]) -> tuple[float, int]:
    started = time.perf_counter()
    total = radline.find(settings=settings, **conditions).total
    return time.perf_counter() - started, total


def large_store(folder: Path, size: int) -> radline.Settings:
    folder.mkdir(parents=True, exist_ok=True)
    settings = radline.Settings(db=folder / "radline.db", llm="builtin", workers=1)
    if is_new := not settings.db.exists():
        import_timed(folder, settings)
    with closing(sqlite3.connect(settings.db)) as db, db:
        if is_new:
            multiply(db, size)
        describe(db)
    return settings


def main(folder: Path, size: int) -> None:
    settings = large_store(folder, size)
    print(f"medians of {RUNS}: the whole command, its CPU time, the call alone; patients found")
    for conditions in FILTERS:
        wall, cpu = map(
            statistics.median, zip(*(command(folder, conditions) for _ in range(RUNS)), strict=True)
        )
        alone, total = map(
            statistics.median, zip(*(call(settings, conditions) for _ in range(RUNS)), strict=True)
        )
        print(f"{wall:.2f} s  {cpu:.2f} s  {alone:.2f} s  {total:>6,}  {conditions}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 100_000)
