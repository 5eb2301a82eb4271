import csv
from pathlib import Path

import pytest
from support import store_histories
from support.made import made, reports_of, row

from radline import Settings, record_action, worklist
from radline.domain.dates import day
from radline.domain.errors import NotFoundError
from radline.domain.findings import Unplaced
from radline.history.corrections.replay import REWORDED
from radline.history.corrections.selections import finding_of
from radline.service.review import actions, edits
from radline.service.review.patients import open_patient

SIZED, ODD = "Item B is 14 mm across", "The liver has a wibbly look"
EXAM = ("2020-01-01", "CT CHEST ABDOMEN", f"{SIZED}.\n\n{ODD}.")


@pytest.fixture(autouse=True)
def _stored(_own_folder_and_settings):
    store_histories(P1=[EXAM])


def patient(**settings):
    return open_patient("P1", Settings(**settings))


def unplaced():
    return [item.text for item in patient().timeline.unplaced]


def change(shape, /, **fields):
    return shape(patient_id="P1", revision=patient().revision, by="Tester", **fields)


def settle(kind, words, **fields):
    start = patient().reports[0].text.index(words)
    edit = change(edits.Correcting, kind=kind, report_id="R1", start=start, end=start + len(words), **fields)
    return edits.correct(edit, Settings()).timeline


def test_nothing_says_no_findings_and_the_tables_list_it(radline):
    shown = radline("timeline", "in.csv", "--format", "html,csv").out
    page = Path("out/patients/P1.html").read_text("utf-8")
    assert SIZED in shown
    assert "no finding" not in (shown + page).lower().replace("belongs to no finding", "")
    with Path("out/unplaced.csv").open(encoding="utf-8-sig") as table:
        assert [(r["quote"], r["may_be"]) for r in csv.DictReader(table)] == [(SIZED, "lesion"), (ODD, "")]


def test_it_becomes_a_finding_that_its_words_name_until_that_is_undone():
    timeline = settle("add", ODD)
    (group,) = timeline.groups
    assert (group.name, group.organ, group.findings[0].corrected_by) == (ODD, "liver", "Tester")
    assert unplaced() == [SIZED]
    edits.undo(change(edits.Revisiting), Settings())
    assert (unplaced(), patient().timeline.groups) == ([SIZED, ODD], ())


def test_beside_a_known_finding_it_takes_the_size_that_was_left_over():
    words = "A 3 mm nodule is stable, with a wibble of 8 mm"
    chart = made(1, row("nodule", "lung", "nodule", {"size_mm": 3, "says": words}))
    known = chart.timeline.groups[0].findings
    item = Unplaced(report_id="R1", text=words, evidence=known[0].evidence, reason="", may_be="lesion")
    finding, _ = finding_of(reports_of(chart)[0], item, known, None, None)
    assert (finding.size_mm, finding.change) == (8, None)


def test_a_finding_on_some_of_its_words_settles_it():
    settle("add", "14 mm across", name="nodule")
    assert unplaced() == [ODD]


def test_a_dismissal_is_logged_and_follows_its_words_into_an_amended_report():
    (logged,) = settle("dismiss", SIZED).corrections
    assert (logged.description, logged.signed.by) == (
        f"Dismissed the words “{SIZED}” of 1 Jan 2020",
        "Tester",
    )
    assert worklist().patients == ()
    store_histories(P1=[(*EXAM[:2], f"The heart is normal.\n\n{EXAM[2]}")])
    assert (unplaced(), patient().timeline.corrections[0].flag) == ([ODD], REWORDED)


def test_the_dismissal_of_words_of_no_known_organ_shows_in_every_scope():
    settle("dismiss", SIZED)
    settle("dismiss", ODD)
    assert [logged.number for logged in patient(organs="lung").timeline.corrections] == [1]


def test_only_unplaced_words_can_be_dismissed_by_their_offsets():
    with pytest.raises(NotFoundError, match="no unplaced words"):
        settle("dismiss", "wibbly")


def test_its_worklist_item_is_handled_like_any_other():
    (item,) = patient().items
    actions.act(change(actions.Acting, item_id=item.id, kind="done elsewhere"), Settings())
    assert (worklist().patients, worklist().left_out) == ((), 1)
    store_histories(P1=[EXAM, ("2020-06-01", "MRI BRAIN", "Normal.")])
    assert worklist().patients == ()
    store_histories(P1=[EXAM, ("2020-06-01", "MRI BRAIN", "Normal."), ("2021-01-01", EXAM[1], "Normal.")])
    assert (worklist(handled=True).patients, unplaced()) == ((), [SIZED, ODD])


@pytest.mark.parametrize("date", ["2019-01-01", "2020-06-01"])
def test_more_such_words_reopen_the_item(date):
    record_action("P1", "declined")
    store_histories(P1=[EXAM, (date, EXAM[1], "Item C is 21 mm across.")])
    assert worklist().patients[0].items[0].reopened == f"the report of {day(date)} has news of it"
