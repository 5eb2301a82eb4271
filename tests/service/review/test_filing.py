from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import HEADER, write_csv
from support.imports import CLEAR, NODULE, RESOLVED, exams, last_import, overdue, problems, store_bytes
from support.servers import sentence_model

from radline import Filter, RadlineError, Settings, ask, find, load_timeline, run_timelines, worklist
from radline.domain.worklists import WorkFilter
from radline.models.masking import without
from radline.service.review import edits
from radline.service.review.filing import Filer, read_record
from radline.service.review.lists import list_patients, list_work
from radline.service.review.patients import open_patient

WITH_DETAILS = [*HEADER, "Patient Name", "DOB", "Phone", "Ordering Provider", "Ward"]
ANN = ["Quokka, Ann", "1950-02-21", "555-0100", "Dr Wombat", "West"]
TOM = ["Brook, Tom", "1971-09-19", "", "", ""]


def ct(patient, text=NODULE, report_id="A1", date="2023-03-14"):
    return [patient, report_id, date, "CT CHEST", text]


def follow_up(patient, report_id="A2"):
    return ct(patient, RESOLVED, report_id, "2023-06-14")


def resize(patient_id, size):
    patient = open_patient(patient_id, Settings())
    group = patient.timeline.groups[0]
    cell = {"row_id": group.id, "report_id": group.findings[0].report_id, "size_mm": size}
    edits.correct(
        edits.Correcting(patient_id=patient_id, revision=patient.revision, kind="resize", **cell), Settings()
    )


def sizes(patient_id):
    return sorted(
        f.size_mm for group in load_timeline(patient_id).groups for f in group.findings if f.size_mm
    )


@pytest.mark.parametrize("ids", [("00123", "123"), ("123", "123.0"), ("AB123", "ab123")])
def test_ids_that_may_be_one_person_stay_apart_until_someone_decides(radline, ids):
    radline("timeline", write_csv("a.csv", [ct(ids[0])]))
    assert radline("timeline", write_csv("b.csv", [follow_up(ids[1])])).status == 1
    assert [(row["kind"], row["source"]) for row in problems()] == [
        ("doubt", "patients {} and {}".format(*ids))
    ]
    assert (overdue(), len(worklist().notices)) == ([ids[0]], 1)
    assert "kept apart" in ask(ids[0], "Was the CT done?").note
    assert radline("patients", "merge", ids[1], ids[0]).status == 0
    assert (overdue(), worklist().notices) == ([], ())
    assert radline("timeline", write_csv("c.csv", [ct(ids[1], CLEAR, "A3", "2024-01-01")])).status == 0
    assert {patient: len(dates) for patient, dates in exams().items()} == {ids[0]: 3}
    assert radline("patients", "part", ids[1]).status == 0
    assert (overdue(), exams()[ids[1]]) == ([ids[0]], ["2023-06-14", "2024-01-01"])
    assert "kept apart" in radline("patients", "doubts").out
    radline("patients", "distinct", *ids)
    assert (radline("timeline", "b.csv").status, worklist().notices) == (0, ())


def test_two_people_under_one_id_complete_nothing_for_each_other(radline):
    assert (
        radline("timeline", write_csv("a.csv", [ct("7") + ANN, follow_up("7") + TOM], WITH_DETAILS)).status
        == 1
    )
    assert (list(exams()), overdue()) == (["7", "7~2"], ["7"])
    assert "birth dates differ" in problems()[0]["reason"]
    assert radline("timeline", write_csv("b.csv", [ct("7", RESOLVED, "A3", "2023-07-01")])).status == 1
    assert (list(exams()), overdue()) == (["7", "7~2", "7~3"], ["7"])
    radline("timeline", "a.csv", "--dates", "day-first")
    assert load_timeline("7~2").details.name == "Brook, Tom"


def test_an_export_that_now_names_its_patients_parts_those_whom_one_id_had_joined(radline):
    radline("timeline", write_csv("a.csv", [ct("7"), follow_up("7")]))
    radline("timeline", write_csv("b.csv", [ct("7") + ANN, follow_up("7") + TOM], WITH_DETAILS))
    assert (exams(), overdue()) == ({"7": ["2023-03-14"], "7~2": ["2023-06-14"]}, ["7"])


def test_details_reach_the_outputs_and_no_prompt_or_pseudonym_and_are_forgotten(
    radline, model_server, monkeypatch
):
    secrets = ["Quokka", "555-0100", "Wombat", "West"]
    server = model_server(sentence_model)
    write_csv(
        "in.csv", [ct("MRN77") + ANN, ct("MRN077") + ANN, ct("MRN77", date="2091-01-01") + ANN], WITH_DETAILS
    )
    radline("timeline", "in.csv", "--carry", "Ward", "--format", "html,csv")
    radline("ask", "MRN77", "Is there a nodule?")
    for name, born in (("details.csv", "1950-02-21"), ("patients/MRN77.html", "21 Feb 1950")):
        assert all(secret in Path("out", name).read_text() for secret in [*secrets, born])
    secrets += ["1950-02-21", "21 Feb 1950"]
    monkeypatch.setenv("RADLINE_PSEUDONYM_KEY", "sixteen characters")
    radline("timeline", "in.csv", "--carry", "Ward", "--pseudonymise", "--out", "study")
    shared = "".join(path.read_text() for path in Path("study").iterdir())
    assert [secret for secret in [*secrets, "MRN", "2091"] if secret in shared] == []
    assert [secret for secret in secrets if secret in str(server.requests)] == []
    for patient in ("MRN77", "MRN077"):
        radline("forget", patient, "--yes")
    assert [secret for secret in [*secrets, "MRN77", "mrn77"] if secret.encode() in store_bytes()] == []


def test_corrections_go_with_their_patient_through_a_merge_and_a_parting(radline):
    radline(
        "timeline",
        write_csv("in.csv", [ct("P1"), ct("P2", "A 5 mm left lower lobe nodule.", date="2022-01-01")]),
    )
    resize("P1", 15)
    resize("P2", 6)
    radline("patients", "merge", "P2", "P1")
    assert (sizes("P1"), "merged into P1" in radline("ask", "P2", "Any nodule?").err) == ([6, 15], True)
    radline("patients", "part", "P2")
    assert (sizes("P1"), sizes("P2")) == ([15], [6])
    assert [c.flag for patient in ("P1", "P2") for c in load_timeline(patient).corrections] == [None, None]


def test_a_moved_report_takes_its_corrections_and_later_versions_along(radline):
    radline(
        "timeline",
        write_csv("in.csv", [ct("WRONG") + ANN, ct("WRONG", CLEAR, "A0", "2020-01-01") + ANN], WITH_DETAILS),
    )
    resize("WRONG", 15)
    assert radline("reports", "move", "WRONG", "A1", "P2").status == 0
    radline("timeline", "in.csv", write_csv("more.csv", [ct("WRONG", "ADDENDUM: The referrer was told.")]))
    assert (exams(), sizes("P2")) == ({"P2": ["2023-03-14"], "WRONG": ["2020-01-01"]}, [15])
    assert "referrer" in read_record("P2", Settings()).reports[0].text
    assert load_timeline("P2").details.name == ""
    radline("forget", "WRONG", "--yes")
    assert (overdue(), b"Quokka" in store_bytes(), b"WRONG" in store_bytes()) == (["P2"], False, False)


@pytest.mark.parametrize(
    ("header", "has_a_record"),
    [
        ("Patient: OKAFOR, ADAEZE\nMRN: 700202\nDOB: 07/21/1968", True),
        ("Patient name: Adaeze Okafor", True),
        ("MRN: 0700202", True),
        ("Patient: OKAFOR, ADAEZE\nMRN: 700202", False),
    ],
)
def test_forgetting_a_patient_takes_their_report_that_waits_under_another(radline, header, has_a_record):
    rows = [
        ["700101", "A1", "2024-01-15", "CT CHEST", "A 9 mm RUL nodule.", "Lind, Per"],
        ["700101", "A2", "2024-04-20", "CT CHEST", f"{header}\nFINDINGS: Quokka liver mass.", "Lind, Per"],
        ["700101", "A3", "2024-05-20", "CT CHEST", "Patient: ROY, ANNE\nFINDINGS: Wombat mass.", "Lind, Per"],
        ["700202", "A4", "2024-01-15", "CT CHEST", "A 7 mm LUL nodule.", "Okafor, Adaeze"],
    ]
    radline("timeline", write_csv("in.csv", rows if has_a_record else rows[:3], [*HEADER, "Patient Name"]))
    assert "Quokka" in radline("reports", "list", "700101").out
    assert radline("forget", "700202", "--yes").status == 0
    stored = b"".join(path.read_bytes() for path in Path().glob("radline.db*")).lower()
    assert [word for word in (b"quokka", b"okafor", b"700202") if word in stored] == []
    assert "Wombat" in radline("reports", "list", "700101").out
    assert "9 mm" in radline("ask", "700101", "How big is the nodule?").out


@pytest.mark.parametrize(
    ("first", "second", "is_one_patient"),
    [
        ("Patient: LIND, PER", "Patient: OKAFOR, ADAEZE", False),
        ("Name: Per Lind", "Last name: Okafor  First name: Adaeze", False),
        ("Patient: LIND, PER", "Pt: Okafor, Adaeze\nMRN: 700202\nDOB: 07/21/1968", False),
        ("Patient: LIND, PER", "Patient name: Per A. Lind", True),
        ("Patient: LIND, PER", "Patient: Known smoker.", True),
    ],
)
def test_with_no_name_column_a_header_that_names_another_closes_no_advice(
    radline, first, second, is_one_patient
):
    rows = [
        ["700101", "A1", "2024-01-15", "CT CHEST", f"{first}\nFINDINGS: 9 mm RUL nodule. CT in 3 months."],
        ["700101", "A2", "2024-04-20", "CT CHEST", f"{second}\nFINDINGS: The RUL nodule has resolved."],
    ]
    assert radline("timeline", write_csv("in.csv", rows)).status == (0 if is_one_patient else 1)
    assert ("overdue" in radline("worklist").out) != is_one_patient


def test_forgetting_a_patient_reaches_where_their_report_once_was(radline):
    radline("timeline", write_csv("in.csv", [ct("P1"), ct("P1", CLEAR, "A0", "2020-01-01")]))
    edits.review(edits.Change(patient_id="P1", revision=open_patient("P1", Settings()).revision), Settings())
    radline("reports", "move", "P1", "A1", "P2")
    radline("forget", "P2", "--yes")
    assert (list(exams()), b"spiculated" in store_bytes()) == (["P1"], False)


def test_a_removed_report_stays_out_until_it_is_restored(radline):
    radline("timeline", write_csv("in.csv", [ct("P1"), follow_up("P1")]))
    radline("reports", "remove", "P1", "A2")
    radline("timeline", "in.csv")
    assert (overdue(), "removed" in problems()[0]["reason"]) == (["P1"], True)
    radline("reports", "restore", "P1", "A2")
    assert overdue() == []


def test_undoing_an_import_drops_a_merge_into_one_of_its_patients(radline):
    radline("timeline", write_csv("a.csv", [ct("00123")]))
    radline("timeline", write_csv("b.csv", [follow_up("123")]))
    radline("patients", "merge", "00123", "123")
    radline("imports", "undo", last_import(), "--yes")
    assert (list(exams()), overdue()) == (["00123"], ["00123"])


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.randoms(use_true_random=False))
def test_no_series_of_decisions_loses_a_report_or_a_correction(tmp_path_factory, monkeypatch, random):
    monkeypatch.chdir(tmp_path_factory.mktemp("store"))
    patients = ["P1", "P2", "P3"]
    rows = [
        ct(p, f"A {n + 4} mm right upper lobe nodule.", f"A{n % 2}", f"{2010 + n}-01-01")
        for n, p in enumerate(patients * 2)
    ]
    run_timelines(write_csv("in.csv", rows), formats=["jsonl"])
    for n, patient in enumerate(patients):
        resize(patient, 50 + n)
    filer = Filer(Settings())
    for _ in range(6):
        one, other = random.choice(list(exams())), random.choice([*patients, "NEW"])
        report = random.choice(load_timeline(one).reports).report_id
        deed, *arguments = random.choice(
            [(filer.merge, one, other), (filer.part, other), (filer.move, one, report, other)]
        )
        with suppress(RadlineError):
            deed(*arguments)
        assert sorted(size for patient in exams() for size in sizes(patient)) == [7, 8, 9, 50, 51, 52]


def test_a_nameless_report_goes_to_neither_once_its_number_is_known_to_be_shared(radline):
    radline("timeline", write_csv("a.csv", [ct("7")]))
    radline(
        "timeline",
        write_csv("b.csv", [ct("7") + ANN, ct("7", CLEAR, "B1", "2020-01-01") + TOM], WITH_DETAILS),
    )
    radline("timeline", write_csv("c.csv", [follow_up("7")]))
    radline(
        "timeline",
        write_csv("d.csv", [[*ct("7", CLEAR, "B2", "2021-01-01"), "Tom J Brook", *TOM[1:]]], WITH_DETAILS),
    )
    assert exams() == {"7": ["2023-03-14"], "7~2": ["2020-01-01", "2021-01-01"], "7~3": ["2023-06-14"]}


def test_one_person_spelt_in_two_ways_is_one_patient(radline):
    rows = [ct("7") + ANN, [*follow_up("7"), "ANN M QUOKKA", *ANN[1:]]]
    for _ in range(2):
        assert radline("timeline", write_csv("in.csv", rows, WITH_DETAILS)).status == 0
        assert (list(exams()), overdue()) == (["7"], [])


def test_a_correction_of_an_exam_that_another_patient_has_is_a_doubt(radline):
    def version(patient, status):
        return write_csv(
            "in.csv", [[*ct(patient, date="2023-03-14 09:30"), status]], [*HEADER, "Report Status"]
        )

    radline("timeline", version("P1", "Final"))
    assert radline("timeline", version("P2", "Corrected")).status == 1
    assert 'filed under patient "P1"' in radline("imports", "show", last_import()).out


@pytest.mark.parametrize(("action", "owner"), [(["restore"], "4401"), (["move", "4402"], "4402")])
def test_a_report_that_names_another_patient_waits_for_a_person(radline, action, owner):
    rows = [ct("4401"), ct("4401", f"MRN: 4402\n{RESOLVED}", "A2", "2023-06-14")]
    first = radline("timeline", write_csv("in.csv", rows))
    assert (first.status, overdue()) == (1, ["4401"])
    assert 'radline reports restore "4401" "A2"' in first.err
    radline("reports", action[0], "4401", "A2", *action[1:])
    assert radline("timeline", "in.csv").status == 0
    assert "2023-06-14" in exams()[owner]


def test_a_waiting_report_does_not_take_out_the_one_whose_id_it_has():
    run_timelines(write_csv("in.csv", [ct("4401"), ct("4401", f"MRN: 4402\n{CLEAR}")]))
    assert sizes("4401") == [14]


@pytest.mark.parametrize(
    ("report_id", "date", "kinds"),
    [
        ("A1", "2023-03-14", ["withdrawn", "withdrawn"]),
        ("A7", "2023-03-14", ["set aside"]),
        ("A1", "2023-09-14", ["doubt", "set aside"]),
    ],
)
def test_only_a_cancellation_that_finds_its_report_withdraws(report_id, date, kinds):
    rows = [[*ct("P1"), "Final"], [*ct("P1", "", report_id, date), "Cancelled"]]
    run = run_timelines(write_csv("in.csv", rows, [*HEADER, "Report Status"]))
    assert sorted(problem.kind for problem in run.problems) == kinds


def aged(years):
    text = f"HISTORY: {years} year old, cough.\nFINDINGS: {RESOLVED}"
    return write_csv("in.csv", [ct("P1") + ANN, ct("P1", text, "A2", "2023-06-14") + ANN], WITH_DETAILS)


@pytest.mark.parametrize("decision", [["restore"], ["move", "P2"], ["remove"]])
def test_a_report_of_someone_of_another_age_is_a_doubt_until_a_person_decides(radline, decision):
    assert radline("timeline", aged(45)).status == 1
    assert "45 years old, which does not fit their record" in problems()[0]["reason"]
    assert [one.report_id for one in open_patient("P1", Settings()).misfits] == ["A2"]
    assert "another patient's" in ask("P1", "Was the CT done?").note
    assert radline("reports", "list", "P1").out.splitlines()[1].endswith("(in doubt)")
    assert radline("reports", decision[0], "P1", "A2", *decision[1:]).status == 0
    radline("timeline", "in.csv")
    assert open_patient("P1", Settings()).notices == ()
    assert "doubt" not in [row["kind"] for row in problems()]


DONE = "FINDINGS: The right upper lobe nodule is unchanged. No follow-up is needed."
IN_DOUBT = {
    "another age": ct("P1", f"HISTORY: 45 year old, cough.\n{DONE}", "A2", "2023-06-14"),
    "withdrawn": ct("P1", f"{DONE} Dictated on the wrong patient.", "A2", "2023-06-14"),
    "an old one, sent again": ct("P1", f"Exam date: 2023-01-02\n{DONE}", "A2", "2023-06-14"),
    "a copy": ct("P1", f"{NODULE} Signed.", "A1", "2023-06-14"),
    "cut short": ct("P1", f"{DONE} The liver has a [truncated]", "A2", "2023-06-14"),
    "redacted": ct("P1", f"{DONE} A hepatic cyst measures [**9**] mm.", "A2", "2023-06-14"),
    "no report": ct("P1", "Error 504: the gateway timed out.", "A2", "2023-06-14"),
}


@pytest.mark.parametrize("row", IN_DOUBT.values(), ids=IN_DOUBT)
def test_a_report_in_doubt_closes_no_advice_until_it_is_accepted(row):
    def is_first_advice_open():
        return any(i.report_id == "A1" and i.kind == "followup" for e in worklist().patients for i in e.items)

    run_timelines(write_csv("in.csv", [ct("P1") + ANN, row + ANN], WITH_DETAILS), out="out")
    (misfit,) = open_patient("P1", Settings()).misfits
    assert is_first_advice_open()
    assert misfit.date in [item.doubted_report for item in worklist().patients[0].items]
    assert "completes no follow-up" in next(Path("out/patients").glob("*.html")).read_text()
    Filer(Settings()).restore("P1", misfit.report_id)
    assert not is_first_advice_open()
    Filer(Settings()).doubt_again("accept", "P1", misfit.report_id)
    assert is_first_advice_open()


def test_the_silence_of_a_report_that_was_cut_short_proves_nothing():
    def said(second):
        rows = [
            ct("P1", "FINDINGS: A 9 mm solid right upper lobe nodule."),
            ct("P1", second, "A2", "2023-09-14"),
        ]
        run_timelines(write_csv("in.csv", rows), formats=["jsonl"])
        asked = ("Is there emphysema?", "Any new nodules?", "Is there a pleural effusion?")
        (item,) = worklist().patients[0].items
        unsure = find(Filter(type="emphysema")).unsure["failed"]
        return [ask("P1", one).verdict for one in asked], "omits it" in item.reason, unsure

    start = "FINDINGS: There is no pleural effusion. The heart is normal in size."
    assert said(f"{start} In the lungs there is a") == (["unknown", "unknown", "no"], False, 1)
    assert "cut short" in ask("P1", "How big is the nodule?").note
    assert said(f"{start} In the lungs there is a scar, as before.")[1:] == (True, 0)
    assert ask("P1", "Is there emphysema?").verdict == "no"


def test_a_screening_report_that_was_cut_short_is_not_negative():
    texts = {
        "P1": "FINDINGS: The heart is normal.",
        "P2": "FINDINGS: The heart is normal. The lungs show the",
    }
    rows = [[one, one, "2023-03-14", "CT LUNG SCREENING", text] for one, text in texts.items()]
    run_timelines(write_csv("in.csv", rows), formats=["jsonl"])
    given = [[a.category for a in open_patient(one, Settings()).timeline.assessments] for one in texts]
    assert given == [["1"], []]


def test_an_age_that_was_copied_from_an_earlier_order_is_no_doubt(radline):
    assert radline("timeline", aged(71)).status == 0


def test_a_nickname_is_a_doubt_and_after_the_merge_both_names_find_the_kept_patient(radline):
    later = [*ct("9002", NODULE, "A2", "2023-09-01"), "Quokka, Nancy", *ANN[1:]]
    assert radline("timeline", write_csv("in.csv", [ct("7001") + ANN, later], WITH_DETAILS)).status == 1
    assert (list(exams()), "twins" in problems()[0]["reason"]) == (["7001", "9002"], True)
    radline("patients", "merge", "9002", "7001")
    details = load_timeline("7001").details
    assert (details.name, without(details, "Nancy was told.")) == (ANN[0], "[name] was told.")
    for words in ("ann", "Nancy Quokka", "9002"):
        assert list_patients(Settings(), words).total == 1
        assert list_work(Settings(), filter=WorkFilter(search=words)).total == 1
    radline("patients", "part", "9002")
    assert list_patients(Settings(), "nancy").patients[0].patient_id == "9002"
    assert load_timeline("7001").details.other_names == ()


def test_a_removed_report_that_is_moved_stands_for_its_new_patient():
    run_timelines(aged(45))
    Filer(Settings()).remove("P1", "A2")
    Filer(Settings()).move("P1", "A2", "P2")
    assert exams() == {"P1": ["2023-03-14"], "P2": ["2023-06-14"]}
