import datetime
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import write_csv
from support.imports import last_import

from radline import RadlineError, Settings, log_call, record_action, run_timelines, undo_logged, worklist
from radline.domain.dates import day
from radline.service.review import actions, edits
from radline.service.review.patients import open_patient

TODAY = datetime.date.today()
FINDINGS = (
    "There is a 7 mm right upper lobe nodule. Recommend chest CT in 6 months.\n"
    "There is a 15 mm indeterminate lesion in the liver. Recommend liver MRI in 3 months."
)
FIRST = ("R1", "2021-01-01", "CT CHEST ABDOMEN", FINDINGS)


def imported(*reports, patient="P1"):
    run_timelines(write_csv("in.csv", [(patient, *one) for one in reports]), settings=Settings(workers=1))


def items(patient="P1"):
    return open_patient(patient, Settings()).items


def advice(organ):
    return next(item for item in items() if item.test and item.organ == organ)


def act(organ, kind, **fields):
    return record_action("P1", kind, item_id=advice(organ).id, **fields)


def undo(line):
    return undo_logged("P1", line.kind, line.number)


def statuses():
    return advice("lung").status, advice("liver").status


@pytest.fixture(autouse=True)
def _stored(_own_folder_and_settings):
    imported(FIRST)


@pytest.mark.parametrize(
    "report",
    [
        ("R2", "2021-02-01", "XR CHEST", "Right PICC tip in the SVC. No pneumothorax."),
        ("R2", "2021-02-01", "XR CHEST", "PICC tip in the SVC. The right upper lobe nodule is again seen."),
        ("R2", "2021-02-01", "MRI KNEE", "Small joint effusion."),
        ("R0", "2018-01-01", "XR CHEST", "The lungs are clear."),
        ("R0", "2020-11-01", "CT CHEST", "A 7 mm right upper lobe nodule."),
        ("R0", "2020-12-01", "CT CHEST", "A 7 mm right upper lobe nodule. Recommend chest CT in 6 months."),
        (*FIRST[:3], f"{FINDINGS} "),
        (*FIRST[:3], FINDINGS.replace(". ", ".  ")),
        (*FIRST[:3], f"{'Sent again by the archive after a change of system. ' * 2}\n{FINDINGS}"),
        (*FIRST[:3], f"{FINDINGS}\nADDENDUM: There is an old left rib fracture."),
    ],
)
def test_an_action_outlasts_a_report_that_tells_nothing_new_of_its_item(report):
    act("lung", "declined")
    act("liver", "done elsewhere")
    imported(report)
    assert statuses() == ("declined", "done elsewhere")


@pytest.mark.parametrize(
    "report",
    [
        ("R2", "2021-02-01", "XR CHEST", "The right upper lobe nodule now measures 12 mm."),
        (
            "R2",
            "2021-02-01",
            "CT CHEST",
            "Unchanged right upper lobe nodule. Recommend chest CT in 6 months.",
        ),
        (*FIRST[:3], FINDINGS.replace("7 mm", "9 mm")),
        (*FIRST[:3], FINDINGS.replace("6 months", "3 months")),
        (
            "R2",
            "2021-11-01",
            "XR CHEST",
            "The advised chest CT is overdue. Chest CT should be obtained promptly.",
        ),
    ],
)
def test_news_of_one_item_reopens_it_alone(report):
    act("lung", "declined", note="Not keen")
    act("liver", "done elsewhere")
    imported(report)
    lung = advice("lung")
    assert (statuses(), lung.action.note) == (("overdue", "done elsewhere"), "Not keen")
    assert (lung.reopened, lung.listed_on) == (f"the report of {day(report[1])} has news of it", TODAY)


def test_undoing_the_import_that_reopened_an_item_closes_it_again(radline):
    act("lung", "declined")
    later = ["P1", "R2", "2021-02-01", "XR CHEST", "The right upper lobe nodule now measures 12 mm."]
    radline("timeline", write_csv("next.csv", [later]))
    assert statuses()[0] == "overdue"
    radline("imports", "undo", last_import(), "--yes")
    assert statuses()[0] == "declined"


def test_an_action_on_a_lesion_follows_its_row_and_not_its_neighbour():
    first = "A 9 mm right upper lobe nodule."
    imported(("A", "2021-01-01", "CT CHEST", first), patient="P2")
    record_action("P2", "declined")
    imported(("B", "2021-02-01", "XR CHEST", "A new 20 mm nodule in the left lower lobe."), patient="P2")
    assert {"upper" in item.reason: item.is_handled for item in items("P2")} == {True: True, False: False}
    imported(("C", "2021-09-01", "CT CHEST", "The right upper lobe nodule has grown to 14 mm."), patient="P2")
    grown = next(item for item in items("P2") if "upper" in item.reason)
    assert (grown.status, grown.action.kind) == ("growing", "declined")


def test_an_action_in_place_of_another_knows_what_the_item_was():
    first = ("A", "2020-01-01", "CT CHEST", "A 7 mm right upper lobe nodule.")
    imported(first, ("B", "2021-01-01", "CT CHEST", "The right upper lobe nodule is 12 mm."), patient="P2")
    for kind in ("scheduled", "declined"):
        record_action("P2", kind)
    assert [item.status for item in items("P2")] == ["declined"]


def test_a_correction_that_shows_growth_reopens_an_action():
    scans = [
        (f"A{year}", f"{year}-01-01", "CT CHEST", "A 9 mm right upper lobe nodule.") for year in (2020, 2021)
    ]
    imported(*scans, patient="P2")
    record_action("P2", "declined")
    patient = open_patient("P2", Settings())
    where = {"row_id": patient.timeline.groups[0].id, "report_id": "A2021", "revision": patient.revision}
    edits.correct(edits.Correcting(patient_id="P2", kind="resize", size_mm=19, **where), Settings())
    assert [(item.status, item.reopened) for item in items("P2")] == [
        ("growing", "it is now read as worse than it was then")
    ]


def test_an_action_on_a_test_that_is_then_done_does_not_pass_to_another():
    text = "A 3 cm right upper lobe mass. Recommend PET/CT and biopsy."
    imported(("A", "2021-01-01", "CT CHEST", text), patient="P2")
    record_action("P2", "scheduled", item_id=next(item.id for item in items("P2") if item.test == "PET/CT"))
    imported(("B", "2021-01-20", "PET/CT", "The right upper lobe mass is avid."), patient="P2")
    assert [(item.test, item.action) for item in items("P2") if item.test] == [("biopsy", None)]


@pytest.mark.parametrize("by_reopening", [False, True])
def test_taking_back_a_mistaken_death_restores_each_item(by_reopening):
    act("lung", "declined", note="Not keen")
    before = items()
    death = act("liver", "deceased")
    assert statuses() == ("deceased", "deceased")
    if by_reopening:
        whose = {"patient_id": "P1", "revision": open_patient("P1", Settings()).revision}
        actions.act(actions.Acting(item_id=advice("liver").id, kind=None, **whose), Settings())
    else:
        undo(death)
    assert items() == before


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(st.sampled_from(["lung", "liver"]), st.sampled_from(["scheduled", "declined", "deceased"])),
        min_size=1,
        max_size=4,
    )
)
def test_each_undo_gives_back_the_state_before_its_action(done):
    states = [(items(), act(organ, kind)) for organ, kind in done]
    for before, line in reversed(states):
        undo(line)
        assert items() == before


def test_a_line_is_undone_once():
    act("lung", "declined")
    line = act("lung", "scheduled")
    undo(line)
    with pytest.raises(RadlineError, match="No such action stands"):
        undo(line)
    assert statuses()[0] == "declined"


@pytest.mark.parametrize("kind", ["done elsewhere", "declined", "deceased"])
def test_the_date_of_what_has_happened_is_kept(kind, radline):
    with pytest.raises(RadlineError, match="cannot be after today"):
        act("lung", kind, date=TODAY + datetime.timedelta(1))
    act("lung", kind, date=datetime.date(2021, 8, 2))
    assert advice("lung").action.date == datetime.date(2021, 8, 2)
    assert f"{kind} on 2 aug 2021" in radline("worklist", "--all").out.lower()


def test_only_an_exam_after_a_death_reopens_the_items():
    act("lung", "deceased", date=datetime.date(2021, 3, 1))
    imported(("R2", "2021-02-01", "XR CHEST", "The right upper lobe nodule now measures 12 mm."))
    assert {item.status for item in items()} == {"deceased"}
    imported(("R3", "2021-04-01", "MRI KNEE", "Small joint effusion."))
    assert (statuses()[1], advice("liver").reopened) == ("overdue", "an exam of 1 Apr 2021 has come since")


def test_a_call_closes_nothing_and_says_how_far_contact_has_got():
    def contact(day=None):
        return worklist(day).patients[0].contact

    assert contact() == "untried"
    log_call("P1", "no answer")
    assert contact() == "tried"
    reached = log_call("P1", "reached", whom="clinician", note="Will order it", by="Jo")
    assert (contact(), contact(TODAY - datetime.timedelta(1))) == ("reached", "untried")
    assert (undo(reached).note, contact(), statuses()) == ("Will order it", "tried", ("overdue", "overdue"))


def test_calls_stay_with_the_person_through_a_merge_and_its_parting(radline):
    imported(("A", "2019-01-01", "XR CHEST", "The lungs are clear."), patient="P2")
    log_call("P1", "no answer", note="First")
    log_call("P2", "reached", note="Second")

    def notes(patient):
        return sorted(line.note for line in open_patient(patient, Settings()).log)

    radline("patients", "merge", "P1", "P2")
    assert notes("P2") == ["First", "Second"]
    radline("patients", "part", "P1")
    assert (notes("P1"), notes("P2")) == (["First"], ["Second"])
    radline("reports", "move", "P1", "R1", "P2")
    assert notes("P2") == ["Second"]


def test_a_forgotten_patients_calls_are_gone(radline):
    log_call("P1", "reached", note="A secret note")
    radline("forget", "P1", "--yes")
    assert not any(b"secret" in path.read_bytes() for path in Path().glob("radline.db*"))


def test_the_list_is_worked_from_the_command_line(radline):
    def work(*arguments):
        result = radline("worklist", *arguments)
        return result.out + result.err

    assert "name one of" in work("act", "P1", "declined")
    assert advice("liver").id in work("show", "P1")
    said = work(
        "act", "P1", "done-elsewhere", "--item", advice("liver").id, "--note", "In Leeds", "--by", "Jo"
    )
    assert said.startswith(f"action 1, {day(TODAY)} by Jo: done elsewhere: In Leeds [MRI in 3 months")
    assert work("call", "P1", "no-answer").startswith("contact 1, ")
    assert "call to the patient, no answer" in work()
    assert work("undo", "P1", "action", 1, "--by", "Al").endswith("]; undone by Al\n")
    assert statuses() == ("overdue", "overdue")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["call", "P9", "reached"], "no timeline for that patient"),
        (["call", "P1", "busy"], "outcome: choose from reached"),
        (["call", "P1", "reached", "--note", "x" * 1001], "note: "),
        (["act", "P1", "declined", "--item", "wrong"], "no worklist item with that id"),
        (["undo", "P1", "contact", "1"], "No such contact"),
        (["--as-of", "2021-01-01", "call", "P1", "reached"], "takes no --as-of"),
    ],
)
def test_a_wrong_command_names_its_fault_and_logs_nothing(arguments, cause, radline):
    result = radline("worklist", *arguments)
    assert (result.status, cause in result.err, open_patient("P1", Settings()).log) == (2, True, ())


def test_a_booking_stays_with_the_person_when_a_report_proves_to_be_anothers(radline):
    act("lung", "scheduled", date=TODAY + datetime.timedelta(9))
    imported(("R0", "2020-01-01", "MRI KNEE", "Small joint effusion."))
    radline("reports", "move", "P1", "R1", "P2")
    assert [(item.status, item.action) for item in items("P2")] == [("overdue", None)] * 2
    assert [len(open_patient(one, Settings()).log) for one in ("P1", "P2")] == [1, 0]
    radline("reports", "move", "P2", "R1", "P1")
    assert statuses() == ("scheduled", "overdue")
    radline("reports", "move", "P1", "R1", "P2")
    radline("forget", "P2", "--yes")
    assert not any(b"Recommend chest CT" in path.read_bytes() for path in Path().glob("radline.db*"))


LARGER = ("R2", "2021-07-05", "CT CHEST", "A 9 mm right upper lobe nodule. Recommend chest CT in 3 months.")


@pytest.mark.parametrize("patient", ["P1", "P2"])
def test_advice_that_takes_over_shows_a_booking_that_is_still_to_come(radline, patient):
    booked = TODAY + datetime.timedelta(9)
    act("lung", "scheduled", date=booked)
    imported(LARGER, patient=patient)
    if patient == "P2":
        radline("patients", "merge", "P2", "P1")
    item = advice("lung")
    assert (item.report_id, item.status, item.action.date) == ("R2", "overdue", booked)
    assert "5 Jul 2021" in item.reopened
    act("lung", "scheduled", date=booked)
    assert advice("lung").status == "scheduled"


def test_a_booking_that_was_kept_is_not_shown_on_the_next_advice():
    act("lung", "scheduled", date=TODAY)
    imported((LARGER[0], str(TODAY), *LARGER[2:]))
    assert (advice("lung").report_id, advice("lung").action) == ("R2", None)


@pytest.mark.parametrize("kind", ["scheduled", "snoozed"])
def test_a_mistyped_year_hides_nobody(kind):
    with pytest.raises(RadlineError, match=r"too far off.*Check the year"):
        act("lung", kind, date=datetime.date(TODAY.year + 45, 1, 15))
    assert advice("lung").status == "overdue"
    act("lung", kind, date=TODAY + datetime.timedelta(365))
    assert advice("lung").status == kind


def test_an_exam_that_is_due_in_two_years_can_be_booked_for_then():
    imported(
        ("R9", str(TODAY), "MRI ABDOMEN", "A 12 mm pancreatic cyst. Recommend MRI in 2 years."), patient="P2"
    )
    (item,) = items("P2")
    assert record_action("P2", "scheduled", date=item.due).date == item.due


def test_whoever_comes_second_is_told_who_did_what_to_whom():
    stale = {"patient_id": "P1", "revision": open_patient("P1", Settings()).revision}
    change = actions.Acting(item_id=advice("lung").id, kind="declined", **stale)
    act("lung", "scheduled", note="At the annexe", by="Jo Marsh")
    log_call("P1", "reached", by="Sam Reed")
    told = r"(?s)P1 has changed.*Sam Reed, .*reached.*Jo Marsh, .*scheduled: At the annexe \[CT in 6 months"
    with pytest.raises(RadlineError, match=told):
        actions.act(change, Settings())
