"""Prints, as SQL, a store with one of each kind of work in it, made by the Radline on PYTHONPATH.

Usage, in tests: python -m release.make_store RELEASE > release/store-RELEASE.sql   (once for each release)
"""

import contextlib
import sqlite3
import sys
import tempfile
from pathlib import Path

from support import HEADER, write_csv
from support.correcting import change, correct, undo
from support.images import save_xray

import radline
from radline.service.audit import reading_as, record
from radline.service.review import edits
from radline.service.review.conversations import Conversations
from radline.service.review.filing import Filer

CHEST, BODY = "CT CHEST", "CT CHEST ABDOMEN PELVIS"
FIRST = (
    "A 6 mm right upper lobe nodule. A 14 mm lesion in liver segment VII. Chest CT in 6 months is advised."
)
SECOND = "The right upper lobe nodule measures 9 mm. The segment VII lesion is stable at 14 mm."
ROWS = [
    ["P1", "R1", "2020-01-10", BODY, FIRST, "Lind, Per"],
    ["P1", "R2", "2021-01-10", BODY, SECOND, "Lind, Per"],
    ["P1", "R3", "2021-02-10", CHEST, "Patient: ROY, ANNE\nFINDINGS: A 30 mm mass.", "Lind, Per"],
    ["P1", "R4", "2021-03-10", CHEST, "A small left pleural effusion.", "Lind, Per"],
    ["P2", "R5", "2020-02-10", "MRI BRAIN", "A 12 mm left frontal meningioma. MRI in 1 year.", "Sato, Emi"],
]
LATER = [["P3", "R6", "2020-05-10", "XR CHEST", "A right PICC, with its tip in the SVC.", "Sato, Emi"]]


def read(requests):
    return [{"trained_on": "nothing", "report": "A toy draft."} for _ in requests]


def work():
    settings, by = radline.Settings(cxr_model=f"python:{__name__}:read", workers=1), "Tester"
    for name, rows in (("first.csv", ROWS), ("later.csv", LATER)):
        radline.run_timelines(write_csv(name, rows, [*HEADER, "patient name"]), settings=settings)
    Filer(settings, by).merge("P3", "P2")
    Filer(settings, by).remove("P1", "R4")
    correct("resize", "nodule", "R2", size_mm=11, by=by)
    correct("rename", "nodule", name="a mistake", by=by)
    undo(by=by)
    correct("rename", "segment", name="index lesion", by=by)
    edits.review(change(edits.Change, by=by), settings)
    radline.log_call("P2", "no answer", by=by)
    radline.write_letter("P2", by=by)
    radline.record_action("P2", "declined", note="Prefers to wait.", by=by)
    image = radline.attach("P1", save_xray(Path("film.png")), "2021-04-10")
    Conversations(settings).draft("P1", image.id)
    record(settings, "opened the record", ["P1"], by)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), reading_as(None):
        work()
        with contextlib.closing(sqlite3.connect("radline.db")) as db:
            print(f"-- A store as release {sys.argv[1]} wrote it. Never edit it.")
            for name in ("application_id", "user_version"):
                print(f"PRAGMA {name} = {db.execute(f'PRAGMA {name}').fetchone()[0]};")
            db.execute("UPDATE imports SET signed = json_set(signed, '$.by', 'Tester')")
            # Python's dump of a full-text index does not load, so each is made anew.
            indexes = db.execute(
                "SELECT name, sql FROM sqlite_schema WHERE sql LIKE 'CREATE VIRTUAL%'"
            ).fetchall()
            db.executescript("".join(f"DROP TABLE {name};" for name, _ in indexes))
            print(*db.iterdump(), sep="\n")
            for name, sql in indexes:
                print(f"{sql};\nINSERT INTO {name} ({name}) VALUES ('rebuild');")
