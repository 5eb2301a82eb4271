"""Times about 1,000 calls to a scripted server that takes 0.5 s each: 16 at a time, then one at a time.

The clock runs from the first request to the end of the run, so start-up is left out.
"""

import sys
import tempfile
import time
from pathlib import Path

from radline import Settings, run_timelines

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import write_csv
from support.servers import scripted_server, sentence_model

ROWS = [
    [f"P{patient}", f"R{exam}", f"202{exam}-03-01", "CT CHEST", f"A {patient + exam + 1} mm RUL nodule."]
    for patient in range(167)
    for exam in range(4)
]


def seconds_at(concurrency: int) -> float:
    arrivals = []

    def slow_model(request):
        arrivals.append(time.perf_counter())
        time.sleep(0.5)
        return sentence_model(request)

    with scripted_server(slow_model) as server, tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        reports = write_csv(folder / "reports.csv", ROWS)
        settings = Settings(
            db=folder / "store.db", llm="openai:scripted", llm_url=server.url, llm_concurrency=concurrency
        )
        first = run_timelines(reports, out=folder / "out", settings=settings)
        seconds = time.perf_counter() - arrivals[0]
        second = run_timelines(reports, out=folder / "out", settings=settings)
    print(
        f"{concurrency} at a time: {first.calls} calls in {seconds:.1f} s; {second.calls} on a rerun",
        flush=True,
    )
    return seconds


if __name__ == "__main__":
    many, one = seconds_at(16), seconds_at(1)
    print(f"{one / many:.1f} times as fast")
