"""Who a line is about, search, filters and exports. The command and the workspace must agree."""

import csv
import datetime
import json
from pathlib import Path

import pytest
from openpyxl import load_workbook
from support import HEADER, write_csv

from radline import Settings, WorkFilter, log_call, record_action, run_timelines, worklist
from radline.domain.corrections import Signature
from radline.domain.worklists import Agenda
from radline.service.review.lists import list_work

TODAY = datetime.date.today()
COLUMNS = [*HEADER, "name", "dob", "phone", "ordering provider"]
NODULE = "A 7 mm right upper lobe nodule. Recommend chest CT in 6 months."
LIVER = "A 15 mm indeterminate lesion in the liver. Recommend liver MRI in 3 months."
PEOPLE = {
    "late": ("O'Brien, José", "1950-03-04", "(555) 010-2233", "Dr Amin"),
    "both": ("Okafor, Grace", "1961-11-30", "555 0199", "Dr Weiss"),
    "due": ("", "", "", ""),
    "soon": ("Lee, Ann", "1970-01-02", "", "Dr Amin"),
    "later": ("Lee, Bo", "1971-01-02", "", ""),
}


def ago(days):
    return TODAY - datetime.timedelta(days)


def imported(*reports):
    rows = [(one, f"R{date}", date, "CT CHEST ABDOMEN", text, *PEOPLE[one]) for one, date, text in reports]
    run_timelines(write_csv("in.csv", rows, COLUMNS), settings=Settings(workers=1))


@pytest.fixture(autouse=True)
def _stored(_own_folder_and_settings, monkeypatch):
    """By an import of ten days ago."""
    with monkeypatch.context() as patch:
        then = Signature(by="Jo", at=datetime.datetime.now() - datetime.timedelta(10))
        patch.setattr("radline.service.batch.building.sign", lambda: then)
        imported(
            ("late", ago(500), NODULE),
            ("both", ago(150), f"{LIVER}\n{NODULE.replace('6 months', '7 months')}"),
            ("due", ago(182), NODULE),
            ("soon", ago(170), NODULE),
            ("later", ago(20), NODULE),
        )


def listed(**asked):
    """By Python, and by the store's index, which serves the workspace."""
    wanted = WorkFilter(**asked)
    ids = [entry.patient_id for entry in worklist(filter=wanted).patients]
    assert [entry.patient_id for entry in list_work(Settings(), filter=wanted).patients] == ids
    return sorted(ids)


def test_a_line_says_whom_to_call(radline):
    line = json.loads(radline("worklist", "--json", "--search", "late").out)
    assert tuple(line[name] for name in ("name", "birth_date", "phone", "clinician")) == PEOPLE["late"]
    assert (
        "late | O'Brien, José | born 4 Mar 1950 | (555) 010-2233 | ordered by Dr Amin"
        in radline("worklist").out
    )


def test_a_search_finds_what_people_type():
    found = {
        "late": [
            "obrien",
            "JOSE o’brien",
            "555-010-2233",
            "5550102233",
            "4 Mar 1950",
            "04/03/1950",
            "3/4/1950",
        ],
        "both": ["Okafor,Grace", "weiss", "liver", "555 0199", "1961-11-30"],
    }
    for patient, searches in found.items():
        assert [search for search in searches if listed(search=search) != [patient]] == []
    assert listed(search="%") == listed(search="okafor amin") == []


def test_status_and_organ_are_asked_of_one_item():
    assert (listed(status="overdue"), listed(status="due")) == (["both", "late"], ["due"])
    assert (listed(status="overdue", organ="lung"), listed(organ="liver")) == (["late"], ["both"])


def test_what_falls_due_is_listed_ahead_and_soonest_first():
    assert (listed(), listed(due_within=30), listed(due_within=5)) == (["both", "due", "late"], ["soon"], [])
    ahead = worklist(filter=WorkFilter(due_within=365)).patients
    assert [entry.patient_id for entry in ahead] == ["soon", "both", "later"]
    record_action("soon", "scheduled")
    assert listed(due_within=30) == []


def test_new_is_what_an_import_or_the_calendar_has_just_brought(radline):
    assert (listed(new_since=ago(1)), listed(new_since=ago(10))) == (["due"], ["both", "due", "late"])
    imported(("late", ago(500), f"{NODULE} "), ("later", ago(15), "A 3 cm left lung mass. Recommend biopsy."))
    assert listed(new_since=ago(1)) == ["due", "later"]
    work = list_work(Settings())
    assert (work.new, work.due_soon, work.sections) == (2, 2, {"act": 4, "upcoming": 1})
    assert len(radline("worklist", "--new", "--json").out.splitlines()) == 2


def test_an_item_is_new_again_when_its_snooze_ends():
    record_action("late", "snoozed", date=ago(-3))
    then = worklist(ago(-3), filter=WorkFilter(new_since=ago(-2)))
    assert [entry.patient_id for entry in then.patients] == ["late"]


def test_those_not_yet_reached_can_be_picked_out():
    log_call("late", "reached")
    log_call("due", "left a message")
    assert [listed(contact=one) for one in ("reached", "tried", "untried")] == [["late"], ["due"], ["both"]]


@pytest.mark.parametrize(
    ("option", "cause"),
    [("--organ=spleem", "no organ 'spleem'"), ("--status=late", "'overdue'"), ("--risk=3", "risk: ")],
)
def test_a_wrong_filter_is_refused(radline, option, cause):
    result = radline("worklist", option)
    assert (result.status, cause in result.err) == (2, True)


def test_an_export_holds_every_item_and_note(radline):
    liver, lung = worklist(filter=WorkFilter(search="okafor")).patients[0].items
    record_action("both", "declined", item_id=lung.id, note="=Not keen")
    record_action("both", "snoozed", item_id=liver.id, date=ago(-9), note="Away")
    record_action("both", "done elsewhere", item_id=liver.id, date=ago(3), note="In Leeds")
    log_call("both", "reached", note="Spoke to her son")
    for name in ("w.csv", "w.xlsx"):
        radline("worklist", "--all", "--search", "okafor", "--out", name)
    (row,) = csv.DictReader(Path("w.csv").read_text("utf-8-sig").splitlines())
    notes = ["=Not keen", "Away", "In Leeds", "Spoke to her son"]
    assert (row["phone"], [note for note in notes if note in row["notes"]]) == ("555 0199", notes)
    assert all(item.reason in row["reason"] + row["also"] for item in (liver, lung))
    book = load_workbook("w.xlsx")

    def column(sheet, name):
        header, *rows = book[sheet].values
        return [row[header.index(name)] for row in rows]

    assert sorted(column("items", "Note")) == ["=Not keen", "In Leeds"]
    assert column("log", "Note") == notes
    assert datetime.datetime.combine(ago(3), datetime.time()) in column("items", "Action date")
    assert {cell.data_type for sheet in book for row in sheet for cell in row}.isdisjoint("f")


def test_a_filtered_list_opens_only_the_agendas_that_it_shows(monkeypatch):
    opened, read = [], Agenda.model_validate_json
    monkeypatch.setattr(Agenda, "model_validate_json", lambda text: opened.append(text) or read(text))
    found = worklist(filter=WorkFilter(search="okafor"))
    assert ([entry.patient_id for entry in found.patients], len(opened)) == (["both"], 1)
    assert found.newest_report == ago(20)
