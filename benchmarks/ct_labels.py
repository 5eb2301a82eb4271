"""Scores the CT report labeller on every third row of a table with CT-RATE's reports and 18 labels.
Its rules were written on the other rows.

Usage: ct_labels.py CSV
"""

import csv
import sys
from pathlib import Path

from radline.imaging.labels.ct_rate import LABELS, read_ct_report
from radline.metrics.classification import label_scores

if __name__ == "__main__":
    with Path(sys.argv[1]).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))[::3]
    truths = [{name for name in LABELS if row[name] == "1"} for row in rows]
    print(
        len(rows), label_scores(truths, [read_ct_report(row["report_text"]).labels for row in rows], LABELS)
    )
