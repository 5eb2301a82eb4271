"""Scores the worklist on labelled histories: whose lung imaging is overdue on 2025-06-30.

Usage: overdue.py HISTORIES.jsonl... [--errors]
"""

import datetime
import json
import sys
from pathlib import Path

from worklist import listed

AS_OF = datetime.date(2025, 6, 30)


def called_overdue(histories):
    return {
        patient
        for patient, items in listed(histories, AS_OF, organs=["lung"]).items()
        if any((item.kind, item.status) == ("followup", "overdue") for item in items)
    }


def main(paths, show_errors):
    histories = [json.loads(line) for path in paths for line in Path(path).read_text("utf-8").splitlines()]
    called, overdue = called_overdue(histories), {h["patient_id"] for h in histories if h["overdue"]}
    for history in histories:
        if show_errors and history["patient_id"] in called ^ overdue:
            print("missed" if history["overdue"] else "false", history["patient_id"], history["why"])
    right = len(called & overdue)
    print(
        f"{len(histories)} histories: found {right} of {len(overdue)}; {right} of {len(called)} calls right"
    )


if __name__ == "__main__":
    main([path for path in sys.argv[1:] if path != "--errors"], "--errors" in sys.argv)
