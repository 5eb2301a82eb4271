"""Scores the guideline assessments. A case is right when one of its last report's has all four fields right.

Usage: guidelines.py CASES.jsonl... [--errors]
"""

import json
import sys
from collections import Counter
from pathlib import Path

import radline

FIELDS = ("guideline", "category", "months", "agreement")


def assessed(case):
    reports = [
        radline.Report(patient_id=case["id"], report_id=str(number), **report)
        for number, report in enumerate(case["reports"])
    ]
    found = radline.build_timeline(reports).assessments
    return [one.model_dump(mode="json") for one in found if one.report_id == reports[-1].report_id]


def is_right(case, found):
    if case["guideline"] == "none":
        return not found
    return any(all(one[field] == case[field] for field in FIELDS) for one in found)


def score(path, show_errors):
    cases, right = Counter(), Counter()
    for case in map(json.loads, Path(path).read_text("utf-8").splitlines()):
        found = assessed(case)
        cases[case["guideline"]] += 1
        right[case["guideline"]] += is_right(case, found)
        if show_errors and not is_right(case, found):
            print(case["id"], [case[field] for field in FIELDS], case["why"])
            print(
                *(f"  {report['date']} {report['exam']}: {report['text']!r}" for report in case["reports"]),
                sep="\n",
            )
            print(*(f"  got {[one[field] for field in (*FIELDS, 'reason')]}" for one in found), sep="\n")
    parts = ", ".join(f"{name} {right[name]} of {count}" for name, count in sorted(cases.items()))
    print(f"{path}: {right.total()} of {cases.total()} right ({parts})")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        if name != "--errors":
            score(name, "--errors" in sys.argv)
