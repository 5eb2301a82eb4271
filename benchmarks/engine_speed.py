"""Times the built-in engine: the whole command, its start-up, and text made to be slow.

Usage: engine_speed.py REPORTS.csv [--medspacy PYTHON]
PYTHON is an interpreter with medspaCy installed, to time on the same reports.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time

from radline import Report, build_timeline

MEDSPACY = """
import csv, sys, time, medspacy
from loguru import logger
from medspacy.ner import TargetRule
logger.remove()
nlp = medspacy.load()
nlp.add_pipe("medspacy_sectionizer")
words = "nodule nodules mass opacity consolidation atelectasis effusion emphysema bronchiectasis".split()
nlp.get_pipe("medspacy_target_matcher").add([TargetRule(word, "FINDING") for word in words])
texts = [row["text"] for row in csv.DictReader(open(sys.argv[1], encoding="utf-8"))]
started = time.perf_counter()
for text in texts:
    nlp(text)
print(time.perf_counter() - started)
"""
REPEATED = [
    "nodule ",
    "no ",
    "5 mm x ",
    "1",
    " ",
    "\n",
    "(",
    "5 mm RUL nodule. ",
    "Size: 5 mm\n",
    "RUL  5 mm  6 mm\n",
]


def timed(*arguments: str, **environment: str) -> float:
    started = time.perf_counter()
    command = [sys.executable, "-m", "radline", *arguments]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
    return time.perf_counter() - started


def seconds_for(text: str) -> float:
    started = time.perf_counter()
    build_timeline([Report(patient_id="P", report_id="R", date="2020-01-01", text=text)])
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports")
    parser.add_argument("--medspacy", metavar="PYTHON")
    options = parser.parse_args()
    print(f"radline --help: {timed('--help'):.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        seconds = timed("timeline", options.reports, "--out", folder, RADLINE_DB=f"{folder}/store.db")
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"radline timeline: {seconds:.1f} s, {megabytes:.0f} MB")
    if options.medspacy:
        theirs = float(subprocess.check_output([options.medspacy, "-c", MEDSPACY, options.reports]))
        print(
            f"medspaCy sections and ConText: {theirs:.1f} s, {theirs / seconds:.1f} times; the target is 12"
        )
    seconds_for("Warm-up nodule.")
    for unit in REPEATED:
        short, long = (seconds_for(unit * (length // len(unit))) for length in (25_000, 100_000))
        print(f"{unit!r:22} 25,000 characters {short:.2f} s, 100,000 characters {long:.2f} s")


if __name__ == "__main__":
    main()
