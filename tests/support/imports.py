"""Shorthands for tests of what an import does to the store."""

import csv
import json
from pathlib import Path

from radline import Settings, load_timeline, worklist
from radline.store.database import open_store

NODULE = "There is a 14 mm spiculated nodule in the right upper lobe. Recommend CT in 3 months."
CLEAR = "The lungs are clear. No pleural effusion."
RESOLVED = "The right upper lobe nodule has resolved. No follow-up is needed."


def last_import():
    return json.loads(Path("out/run.json").read_text())["import_id"]


def problems(folder="out"):
    with Path(folder, "problems.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def exams():
    """Each stored patient's exam dates."""
    with open_store(Settings().db) as store:
        patients = store.patient_ids()
    return {one: [str(exam.date) for exam in load_timeline(one).reports] for one in patients}


def overdue():
    return sorted(e.patient_id for e in worklist().patients if any(i.status == "overdue" for i in e.items))


def store_bytes():
    return b"".join(path.read_bytes() for path in Path().glob("radline.db*") if path.is_file())
