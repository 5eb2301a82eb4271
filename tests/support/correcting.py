"""Shorthands for correcting the stored patient P1."""

from radline import Settings
from radline.service.review import edits
from radline.service.review.patients import open_patient


def patient():
    return open_patient("P1", Settings())


def rows():
    return {g.name: [(f.report_id, f.size_mm) for f in g.findings] for g in patient().timeline.groups}


def row_id(name):
    return name and next(group.id for group in patient().timeline.groups if name in group.name)


def change(shape, /, **fields):
    return shape(**{"patient_id": "P1", "revision": patient().revision, "by": "Tester", **fields})


def correct(kind, row=None, report=None, to=None, **fields):
    edit = change(
        edits.Correcting, kind=kind, row_id=row_id(row), report_id=report, to_row_id=row_id(to), **fields
    )
    return edits.correct(edit, Settings())


def undo(**fields):
    return edits.undo(change(edits.Revisiting, **fields), Settings())


def redo(**fields):
    return edits.redo(change(edits.Revisiting, **fields), Settings())
