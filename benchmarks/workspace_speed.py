"""Times the workspace on a simulated store, then has 20 clients use it during an import.

Usage: workspace_speed.py FOLDER [REPORTS]   (default 100,000; the store in FOLDER is built once, and kept)
The target: with 100,000 reports, a page takes at most twice as long as with 1,000.
"""

import datetime
import random
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from pathlib import Path
from urllib.parse import urlencode

import httpx
from batch_speed import RADLINE, cohort, write
from find_speed import FILTERS

CLIENTS, REQUESTS, IMPORTED = 20, 60, 300
SEARCHES = ("left effusion", "nodule", "liver", "adrenal nodule", "aneurysm")
WORK_FILTERS = ("", "", "status=overdue", "organ=lung", "due_within=30", "search=biopsy")


def addresses(chance: random.Random, patients: int) -> dict[str, str]:
    patient, order = f"P{chance.randrange(patients)}", chance.choice(["attention", "latest", "id"])
    since = datetime.date(2019, 1, 1) + datetime.timedelta(chance.randrange(2000))
    period = chance.choice(["", f"since={since}", f"since={since}&until={since + datetime.timedelta(365)}"])
    return {
        "patient list": f"/?order={order}&offset={chance.randrange(3) * 50}",
        "search": f"/?search={chance.choice([patient, chance.choice(SEARCHES)])}",
        "a patient": f"/patient?id={patient}",
        "worklist": f"/worklist?offset={chance.randrange(3) * 50}&{chance.choice(WORK_FILTERS)}",
        "review": "/review",
        "find": f"/find?{urlencode(chance.choice([one for one in FILTERS if one]))}",
        "programme": f"/programme?{period}&organ={chance.choice(['', 'lung', 'liver'])}",
    }


def connect(address: str) -> httpx.Client:
    """Opening the printed address signs it in, and a change needs a name."""
    client = httpx.Client(base_url=address.partition("?")[0], timeout=120, trust_env=False)
    client.get(address)
    client.post("/sign-in", data={"name": "Benchmark"})
    return client


def timed(client: httpx.Client, address: str) -> float:
    started = time.perf_counter()
    client.get(address).raise_for_status()
    return (time.perf_counter() - started) * 1000


def use(url: str, number: int, patients: int, job: str) -> Counter[int]:
    """Reads pages, asks, and corrects a patient of its own, until the import ends."""
    chance, statuses, own = random.Random(number), Counter[int](), f"P{number}"
    with closing(connect(url)) as client:
        while client.get(f"/api/imports/{job}").json()["state"] == "running":
            replies = [client.get(address) for address in addresses(chance, patients).values()]
            patient = client.get(f"/api/patients/{own}").json()
            edit = {"kind": "rename", "row_id": patient["timeline"]["groups"][0]["id"], "name": "renamed"}
            replies += [
                client.post(
                    "/api/corrections", json={"patient_id": own, "revision": patient["revision"], **edit}
                ),
                client.post("/api/questions", json={"patient_id": own, "question": "Has it grown?"}),
            ]
            statuses.update(reply.status_code for reply in replies)
            time.sleep(chance.uniform(0, 4))
    return statuses


def measure(url: str, folder: Path, size: int) -> None:
    with closing(connect(url)) as client:
        patients, chance = size // 10, random.Random(0)
        print(f"{client.get('/api/patients').json()['total']:,} patients", flush=True)
        for name in addresses(chance, patients):
            times = [timed(client, addresses(chance, patients)[name]) for _ in range(REQUESTS)]
            print(
                f"{name}: {statistics.quantiles(times, n=20)[-1]:.0f} ms at the 95th percentile", flush=True
            )
        prefix = f"N{time.time():.0f}"  # new patients on every run
        more = ([prefix + row[0], *row[1:]] for row in islice(cohort(), IMPORTED))
        job = client.post(
            "/api/imports", files={"files": write(folder / "more.csv", more).open("rb")}
        ).json()["id"]
        started = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            statuses = sum(
                pool.map(lambda number: use(url, number, patients, job), range(CLIENTS)), Counter()
            )
        state = client.get(f"/api/imports/{job}").json()["state"]
        seconds = time.perf_counter() - started
        print(
            f"{CLIENTS} clients during an import of {IMPORTED:,} ({state}, {seconds:.0f} s): {dict(statuses)}"
        )


def main(folder: Path, size: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "out/run.json").exists():
        write(folder / "reports.csv", islice(cohort(), size))
        subprocess.run([*RADLINE, "timeline", "reports.csv", "--format", "jsonl"], cwd=folder, check=True)
    with subprocess.Popen(
        [*RADLINE, "serve", "--port", "0"], cwd=folder, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            measure(re.search(r"http\S+", server.stdout.readline())[0], folder, size)
        finally:
            server.terminate()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 100_000)
