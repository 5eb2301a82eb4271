"""Times the main features through each interface that offers them, on a small store and a larger one.

Usage: interface_speed.py FOLDER [REPORTS]   (default 2,000; the small store has a twentieth. Both are kept)
It gives milliseconds for one use, by the clock and of CPU in all processes. A command's include starting
Python; the other interfaces are warm. Work on one patient should cost the same in both stores.
Linux only, since CPU time is read from /proc.
"""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import partial
from itertools import count, islice
from pathlib import Path

import httpx
from anyio.from_thread import start_blocking_portal
from batch_speed import RADLINE, cohort, write
from mcp import Client, StdioServerParameters
from workspace_speed import connect

import radline

PATIENT, QUESTION, FILTER = "P1", "What has grown?", {"type": "nodule", "growth": "grew"}
LEAST_SECONDS = 0.5
"""A quick use is repeated for this long, as the system counts CPU time in hundredths of a second."""
Use = Callable[[], object]


def cpu_seconds(pid: int | str = "self") -> float:
    """Of a process and all under it, whether running or ended."""
    with suppress(OSError):
        ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
        children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + sum(map(cpu_seconds, children.split()))
    return 0


def cost(use: Use, warms_up: bool) -> tuple[float, float]:
    if warms_up:
        use()
    started, spent, uses = time.perf_counter(), cpu_seconds(), 0
    while time.perf_counter() - started < LEAST_SECONDS:
        use()
        uses += 1
    return 1000 * (time.perf_counter() - started) / uses, 1000 * (cpu_seconds() - spent) / uses


def http_client(folder: Path, stack: ExitStack) -> httpx.Client:
    server = subprocess.Popen(
        [*RADLINE, "serve", "--port", "0"], cwd=folder, stdout=subprocess.PIPE, text=True
    )
    stack.enter_context(server)
    stack.callback(server.terminate)
    return stack.enter_context(closing(connect(re.search(r"http\S+", server.stdout.readline())[0])))


def mcp_client(folder: Path, stack: ExitStack) -> Callable[..., None]:
    variables = {**os.environ, "RADLINE_ALLOW_REMOTE": "true"}
    server = StdioServerParameters(command=RADLINE[0], args=[*RADLINE[1:], "mcp"], cwd=folder, env=variables)
    portal = stack.enter_context(start_blocking_portal())
    client = stack.enter_context(portal.wrap_async_context_manager(Client(server)))

    def call(tool: str, **arguments: object) -> None:
        if (result := portal.call(client.call_tool, tool, arguments)).is_error:
            raise RuntimeError(result.content)

    return call


def features(folder: Path, stack: ExitStack) -> Iterator[tuple[str, dict[str, Use]]]:
    """Each with its use by each interface. The import is last, since it changes the store."""
    settings = radline.Settings(db=folder / "radline.db", llm="builtin")
    http, mcp, numbers = http_client(folder, stack), mcp_client(folder, stack), count(time.time_ns())
    history = [row[1:] for row in islice(cohort(), 100) if row[0] == PATIENT]

    def command(*arguments: str | Path) -> None:
        subprocess.run([*RADLINE, *arguments], cwd=folder, check=True, capture_output=True)

    def get(path: str, **parameters: object) -> httpx.Response:
        return http.get(f"/api/{path}", params=parameters).raise_for_status()

    def post(path: str, **request: object) -> httpx.Response:
        return http.post(f"/api/{path}", **request).raise_for_status()

    def new_patient() -> Path:
        number = next(numbers)
        return write(folder / "new.csv", ([f"N{number}", f"{number}{id_}", *rest] for id_, *rest in history))

    def upload() -> None:
        job = post("imports", files={"files": ("new.csv", new_patient().read_bytes())}).json()["id"]
        while get(f"imports/{job}").json()["state"] == "running":
            time.sleep(0.05)

    yield from {
        "one timeline": {
            "Python": partial(radline.load_timeline, PATIENT, settings),
            "HTTP": partial(get, f"patients/{PATIENT}"),
            "MCP": partial(mcp, "list_findings", patient_id=PATIENT),
        },
        "a question": {
            "command": partial(command, "ask", PATIENT, QUESTION),
            "Python": partial(radline.ask, PATIENT, QUESTION, settings=settings),
            "HTTP": partial(post, "questions", json={"patient_id": PATIENT, "question": QUESTION}),
            "MCP": partial(mcp, "search_reports", patient_id=PATIENT, words="larger"),
        },
        "20 patients found": {
            "command": partial(command, "find", "--limit=20", *(f"--{k}={v}" for k, v in FILTER.items())),
            "Python": partial(radline.find, settings=settings, limit=20, **FILTER),
            "HTTP": partial(get, "find", limit=20, **FILTER),
            "MCP": partial(mcp, "find_patients", filter=FILTER),
        },
        "the worklist": {
            "command": partial(command, "worklist"),
            "Python": partial(radline.worklist, settings=settings),
            "HTTP, a page": partial(get, "worklist"),
        },
        "the worklist as XLSX": {
            "command": partial(command, "worklist", "--all", "--out", "calls.xlsx"),
            "HTTP": partial(get, "exports/worklist"),
        },
        "tables": {
            "command, all": partial(command, "export", "--format", "csv", "--out", "tables"),
            "Python, findings": partial(radline.load_table, "findings", settings),
            "HTTP, a patient": partial(get, "exports/patient", patient_id=PATIENT),
        },
        "importing a patient": {
            "command": lambda: command("timeline", new_patient(), "--out", "new"),
            "Python": lambda: radline.run_timelines(new_patient(), out=folder / "new", settings=settings),
            "HTTP": upload,
        },
    }.items()


def measure(folder: Path, size: int) -> dict[tuple[str, str], tuple[float, float]]:
    if not (folder / "out/run.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        reports = write(folder / "reports.csv", islice(cohort(), size))
        subprocess.run([*RADLINE, "timeline", reports, "--format", "jsonl"], cwd=folder, capture_output=True)
    with ExitStack() as stack:
        return {
            (feature, interface): cost(use, warms_up=not interface.startswith("command"))
            for feature, uses in features(folder, stack)
            for interface, use in uses.items()
        }


def main(folder: Path, size: int) -> None:
    small, large = (measure(folder / str(reports), reports) for reports in (size // 20, size))
    print(f"{'ms by the clock, and of CPU':<40}{f'{size // 20:,} reports':>16}{f'{size:,}':>16}  CPU's ratio")
    for key, (_, cpu) in small.items():
        figures = "".join(f"{figure:8.0f}" for figure in (*small[key], *large[key]))
        print(f"{key[0]:<22}{key[1]:<18}{figures}{large[key][1] / cpu:8.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 2000)
