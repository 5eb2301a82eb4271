"""Turns marked-up cases into reports.csv, gold.jsonl and questions.jsonl. README.md gives the marks.

Usage: compile_cases.py OUT_DIR CASE...
"""

import csv
import json
import re
import sys
from pathlib import Path

from radline.nlp.words.profiles import profiles

MARK = re.compile(r"\{([^{}|]+)\|([^{}]*)\}")
GROUP = re.compile(r"^group (\w+)(?: \[(.*?)\])?: (.+)", re.MULTILINE)


def read_report(marked, report_id, groups, followups):
    """Adds the report's marks to the groups and the follow-ups, and returns its plain text."""
    text, cursor = "", 0
    for mark in MARK.finditer(marked):
        text += marked[cursor : mark.start()]
        head, *pairs = mark[1].split()
        given = dict(pair.split("=") for pair in pairs)
        span = {"start": len(text), "end": len(text) + len(mark[2])}
        quote = {"report_id": report_id, "evidence": [span], "text": mark[2]}
        if head == "followup":
            months = float(given["months"]) if "months" in given else None
            followups.append({**quote, "months": months, "organ": given.get("organ", "lung")})
        else:
            size = float(given["size"]) if "size" in given else None
            for key in head.split("+"):
                groups[key]["findings"].append({**quote, "size_mm": size, "change": given.get("change")})
        text, cursor = text + mark[2], mark.end()
    return text + marked[cursor:]


def read_question(patient, line):
    question, *fields = (part.strip() for part in line.removeprefix("Q:").split(" | "))
    given = dict(field.split("=", 1) for field in fields)
    lists = {key: [v.strip() for v in given.get(key, "").split(",") if v.strip()] for key in ("has", "cites")}
    return {"patient_id": patient, "question": question, "answer": given.get("answer"), **lists}


def read_case(path):
    header, *blocks = re.split(r"^=== ", Path(path).read_text("utf-8"), flags=re.MULTILINE)
    patient = re.search(r"^patient: (\S+)", header, re.MULTILINE)[1]
    groups = {
        key: {"name": name, "organ": organ or "lung", "findings": []}
        for key, organ, name in GROUP.findall(header)
    }
    reports, followups, questions = [], [], []
    for title, _, body in (block.partition("\n") for block in blocks):
        if title.strip() == "questions":
            questions = [read_question(patient, line) for line in body.splitlines() if line.startswith("Q:")]
        else:
            date, exam = (part.strip() for part in title.split("|"))
            report_id = f"{patient}-{len(reports) + 1}"
            reports.append(
                [patient, report_id, date, exam, read_report(body.strip(), report_id, groups, followups)]
            )
    if unknown := {item["organ"] for item in (*groups.values(), *followups)} - set(profiles()):
        sys.exit(f"{path}: there is no organ {min(unknown)!r}; choose from {', '.join(profiles())}.")
    return (
        reports,
        {"patient_id": patient, "groups": list(groups.values()), "followups": followups},
        questions,
    )


def compile_cases(out, paths):
    cases = [read_case(path) for path in sorted(paths)]
    out.mkdir(parents=True, exist_ok=True)
    with (out / "reports.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["patient_id", "report_id", "date", "exam", "text"])
        writer.writerows(row for reports, _, _ in cases for row in reports)
    (out / "gold.jsonl").write_text("".join(json.dumps(gold) + "\n" for _, gold, _ in cases))
    (out / "questions.jsonl").write_text("".join(json.dumps(q) + "\n" for *_, asked in cases for q in asked))


if __name__ == "__main__":
    compile_cases(Path(sys.argv[1]), sys.argv[2:])
