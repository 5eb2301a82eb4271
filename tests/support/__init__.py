"""Shorthands that many tests share."""

import csv
import json
import sqlite3
from contextlib import closing
from pathlib import Path

from radline import Report, Settings, build_timeline, run_timelines
from radline.history.chart import Chart
from radline.nlp.reading import read_report
from radline.service.audit import reading_as
from radline.store.database import open_store

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples" / "reports.csv"
HEADER = ["patient_id", "report_id", "date", "exam", "text"]


def report(text, number=1, exam="CT CHEST", patient="P1"):
    return Report(
        patient_id=patient, report_id=f"R{number}", date=f"{2000 + number}-03-01", exam=exam, text=text
    )


def reports(*texts):
    return [report(text, number) for number, text in enumerate(texts, 1)]


def read(text):
    return read_report(report(text))


def timeline(*texts, settings=None):
    return build_timeline(reports(*texts), settings)


def write_csv(path, rows, header=HEADER, encoding="utf-8", **dialect):
    with Path(path).open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows([header, *rows])
    return path


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").split("\n") if line]


def stored_reports(patient):
    with open_store(Path("radline.db")) as store:
        return [
            [r.patient_id, r.report_id, str(r.date), r.exam, r.text] for r in store.record(patient).reports
        ]


def chart(*exams):
    """Each exam is (date, title, text)."""
    history = [
        Report(patient_id="P1", report_id=f"R{number}", date=date, exam=title, text=text)
        for number, (date, title, text) in enumerate(exams, 1)
    ]
    return Chart(build_timeline(history), history)


def store_histories(**patients):
    """Runs the timeline job on exams given as for `chart`."""
    rows = [
        [patient, f"R{number}", *exam]
        for patient, exams in patients.items()
        for number, exam in enumerate(exams, 1)
    ]
    with reading_as(None):
        return run_timelines(write_csv("in.csv", rows), settings=Settings(llm="builtin", workers=1))


def restore_release(name="store-0.1.sql"):
    """Makes radline.db a store that a release wrote."""
    with closing(sqlite3.connect("radline.db")) as db:
        db.executescript((ROOT / "tests/release" / name).read_text("utf-8"))
