import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import ROOT, read_jsonl, restore_release, stored_reports, write_csv
from support.surface import surface

from radline import Settings, ask, find, worklist
from radline.service.audit import audit_lines
from radline.service.batch.exports import export_gold
from radline.service.images.attachments import stored_image
from radline.service.ledger import list_imports
from radline.service.review.lists import list_patients
from radline.service.review.patients import open_patient

HERE = Path(__file__).parent


@pytest.mark.parametrize("release", sorted(HERE.glob("surface-*.txt")), ids=lambda path: path.stem)
def test_all_that_was_released_is_still_there(release):
    """A deliberate break needs an upgrade step in the changelog, marked with the line that it breaks."""
    steps = "".join(
        re.findall(r"### To upgrade(.*?)\n##", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.DOTALL)
    )
    gone = set(release.read_text().splitlines()) - set(surface())
    assert [line for line in gone if f"<!-- breaks: {line} -->" not in steps] == []


def test_nothing_is_public_without_being_listed():
    listed = (ROOT / "docs/compatibility.md").read_text("utf-8") + (ROOT / ".env.example").read_text()
    for kind, *words in map(str.split, surface()):
        if kind == "flag":
            assert re.search(rf"^\| `{' '.join(words[1:-1])}` \|.*`{words[-1]}`", listed, re.MULTILINE), words
        elif kind in ("name", "route", "setting"):
            assert re.search(rf"{re.escape(words[-1])}[`=]", listed), words


@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_the_first_releases_store_opens_whole(is_rebuilt, radline):
    restore_release()
    if is_rebuilt:
        with closing(sqlite3.connect("radline.db")) as db, db:
            db.execute("UPDATE timelines SET key = 'of an older engine'")
        assert radline("timeline", write_csv("in.csv", stored_reports("P1"))).status == 0
    patient = open_patient("P1", Settings())
    assert {g.name: [f.size_mm for f in g.findings] for g in patient.timeline.groups} == {
        "index nodule": [6, 11],
        "right pleural effusion": [None],
        "lingular scarring": [None],
    }
    log = patient.timeline.corrections
    assert [(c.signed.by, bool(c.undone), c.flag) for c in log] == [
        ("Tester", n == 1, None) for n in range(4)
    ]
    assert log[0].description == "Set “right upper lobe nodule” of 1 Jan 2021 to 11 mm"
    assert patient.images[0].draft.report == "A toy draft."
    assert stored_image(patient.images[0], Settings()).pixels.mean() == 0.5
    assert (patient.reviewed.by, export_gold(Settings())[:2]) == ("Tester", b"PK")
    assert [(i.status, i.action and i.action.note) for i in patient.items] == [
        ("growing", None),
        ("declined", "Prefers to wait."),
    ]
    assert list_patients(Settings()).total == len(worklist().patients) == 1
    assert ask("P1", "Has the nodule grown?").verdict == "yes"
    radline("export")
    assert len(read_jsonl("out/timelines.jsonl")[0]["corrections"]) == 4


@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_the_second_releases_store_opens_whole(is_rebuilt, radline):
    """What `make_store.py` did is all there."""
    restore_release("store-0.2.sql")
    if is_rebuilt:
        with closing(sqlite3.connect("radline.db")) as db, db:
            db.execute("UPDATE timelines SET key = 'of an older engine'")
        assert radline("timeline", write_csv("in.csv", stored_reports("P1"))).status == 0
    first, second = (open_patient(one, Settings()) for one in ("P1", "P2"))
    assert {g.name: (g.organ, [f.size_mm for f in g.findings]) for g in first.timeline.groups} == {
        "right upper lobe nodule": ("lung", [6, 11]),
        "index lesion": ("liver", [14, 14]),
    }
    assert [(bool(c.undone), c.flag) for c in first.timeline.corrections] == [
        (n == 1, None) for n in range(3)
    ]
    assert sorted(one.fate for one in first.versions) == ["removed", "skipped"]
    assert (first.timeline.details.name, first.reviewed.by) == ("Lind, Per", "Tester")
    assert first.images[0].draft.report == "A toy draft."
    assert ([r.report_id for r in second.reports], second.timeline.details.other_ids) == (
        ["R5", "R6"],
        ("P3",),
    )
    assert [(i.status, i.action.note) for i in second.items] == [("declined", "Prefers to wait.")]
    assert len(second.log) == 3
    assert [line.what for line in audit_lines(Settings(), "P1", "Tester")] == ["opened the record"]
    assert [one.patient_id for one in find(organ="liver").patients] == ["P1"]
    later = list_imports(Settings())[-2]
    assert radline("imports", "undo", later.import_id, "--yes").status == 0
    assert [r.report_id for r in open_patient("P2", Settings()).reports] == ["R5"]


@pytest.mark.parametrize(
    "command", [["worklist"], ["export"], ["serve", "--port", "0"], ["forget", "P1", "--yes"]]
)
def test_a_newer_store_is_refused_untouched(command, radline):
    restore_release()
    with closing(sqlite3.connect("radline.db")) as db:
        db.execute("PRAGMA user_version = 999")
    before = Path("radline.db").read_bytes()
    result = radline(*command)
    assert (result.status, "newer Radline" in result.err, Path("radline.db").read_bytes()) == (
        2,
        True,
        before,
    )
