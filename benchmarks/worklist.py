"""Scores the worklist on labelled histories: who needs action on 2026-06-01, for any kind of item.

Usage: worklist.py HISTORIES.jsonl... [--errors]
"""

import datetime
import json
import sys
import tempfile
from pathlib import Path

import radline

AS_OF = datetime.date(2026, 6, 1)


def listed(histories, as_of=AS_OF, **settings):
    """By patient, their items."""
    with tempfile.TemporaryDirectory() as folder:
        reports = Path(folder, "reports.jsonl")
        settings = radline.Settings(db=Path(folder, "store.db"), workers=1, **settings)
        rows = [{"patient_id": h["patient_id"], **report} for h in histories for report in h["reports"]]
        reports.write_text("".join(json.dumps(row) + "\n" for row in rows))
        radline.run_timelines(reports, out=folder, formats=["jsonl"], settings=settings)
        return {entry.patient_id: entry.items for entry in radline.worklist(as_of, settings).patients}


def score(path, show_errors):
    histories = [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]
    found, needy = listed(histories), {h["patient_id"] for h in histories if h["needs_action"]}
    for history in histories:
        if show_errors and (patient := history["patient_id"]) in found.keys() ^ needy:
            print("MISSED" if patient in needy else "FALSE", patient, history["why"])
            print(*(f"  {r['date']} {r['exam']}: {r['text']!r}" for r in history["reports"]), sep="\n")
            print(*(f"  -> {item.status}: {item.reason}" for item in found.get(patient, ())), sep="\n")
    right = len(needy & found.keys())
    print(f"{path}: listed {right} of {len(needy)} who need action; {right} of {len(found)} listed need it")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        if name != "--errors":
            score(name, "--errors" in sys.argv)
