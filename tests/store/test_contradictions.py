"""Exports whose rows or messages contradict each other: each is read rightly, or named."""

import json

import openpyxl
import pytest
from openpyxl.comments import Comment
from openpyxl.styles import Font
from support import HEADER, write_csv
from support import feeds as f
from support.reading import save

from radline import Settings, run_timelines
from radline.store.database import open_store


def text(size=9):
    return (
        f"FINDINGS: There is a {size} mm solid nodule in the right upper lobe.\nIMPRESSION: CT in 3 months."
    )


def ct(*more, patient="4401", id_="A71001", date="2023-03-14", exam="CT CHEST", body=text()):  # noqa: B008
    return [patient, id_, date, exam, body, *more]


def table(*rows, more=()):
    return write_csv("in.csv", rows, [*HEADER, *more])


def doubts(*files):
    """The reasons for exit 1."""
    run = run_timelines(*files, dry_run=True)
    return [problem.reason for problem in run.problems if problem.kind in ("doubt", "skipped")]


def texts(*files):
    assert not run_timelines(*files, formats=["jsonl"]).needs_a_look
    with open_store(Settings().db) as store:
        return [report.text for one in store.patient_ids() for report in store.record(one).reports]


def marked_workbook(mark):
    book = openpyxl.Workbook()
    for row in (HEADER, ct(), ct(id_="A2", date="2023-06-14", body=f.CLEAR)):
        book.active.append(row)
    mark(book.active)
    book.save("in.xlsx")
    return "in.xlsx"


PERSON, SPLIT = ["Name", "DOB"], text().split("\n")
LATER = {"id_": "A71002", "date": "2023-06-14", "body": f.CLEAR}
NAMED = {
    "side by side": lambda: table(ct("2023-06-14", f.CLEAR), more=["Date 2", "Text 2"]),
    "same exam as": lambda: table(ct(body=SPLIT[0]), ct(body=SPLIT[1])),
    "may be of the same": lambda: table(ct(), ct(date="2023-03-20", body=text(10))),
    "be of the same exam": lambda: table(ct(id_=""), ct(id_="", body=f.CLEAR)),
    "names no stored report": lambda: table(ct(), ct(**LATER | {"body": "ADDENDUM: Told the doctor."})),
    "only a part of it": lambda: table(
        ct("Final"), ct("Corrected", body="The nodule is left, not right."), more=["Status"]
    ),
    "a note on it": lambda: table(
        ct("Prelim"), ct("Final", body="I agree with the findings."), more=["Status"]
    ),
    "also filed under": lambda: table(ct(), ct(patient="5502")),
    "under two record numbers": lambda: table(
        ct("Roe, Ann", "1950-06-07"), ct("Ann Roe", "1950-06-07", patient="5502", **LATER), more=PERSON
    ),
    "other record numbers differ": lambda: table(
        ct("9434765919"), ct("9434765870", **LATER), more=["NHS No"]
    ),
    "read as several patients": lambda: table(
        ct("770011"), ct("770011", patient="5502", **LATER), more=["MRN"]
    ),
    "age on line": lambda: table(ct("71"), ct("34", **LATER), more=["Age"]),
    "status that is unknown": lambda: table(ct("Quarantined"), more=["Report Status"]),
    "cancels a report": lambda: table(ct("Final", "Canceled"), more=["Report Status", "Order Status"]),
    "may not stand": lambda: table(ct("wrong pt, ignore"), more=["Remarks"]),
    "no row replaces it": lambda: table(ct("N"), more=["IS_CURRENT"]),
    "lines are missing": lambda: table(
        *(
            ct(n, body=line)
            for n, line in [(1, "FINDINGS:"), (2, "There is a nodule of about"), (4, "Normal.")]
        ),
        more=["Line"],
    ),
    "middle of this row": lambda: save(
        "in.csv", "MRN,Date,Text,Ward\n1,2023-03-14,Clear.,A\n2,2023-03-14,A 9"
    ),
    "above its header": lambda: save(
        "in.csv", f"1,2023-03-14,{f.NODULE}\nMRN,Date,Text\n2,2023-03-14,Clear.\n"
    ),
    "struck through": lambda: marked_workbook(lambda sheet: setattr(sheet["E3"], "font", Font(strike=True))),
    "comment": lambda: marked_workbook(lambda sheet: setattr(sheet["E3"], "comment", Comment(f.REPORT, ""))),
    "beyond the last header": lambda: marked_workbook(lambda sheet: sheet.cell(3, 7, f.REPORT)),
    "one page of several": lambda: save(
        "in.json", json.dumps({"meta": {"has_more": True}, "data": [dict(zip(HEADER, ct(), strict=True))]})
    ),
    "with findings was not done": lambda: table(ct("No Show"), more=["Exam Status"]),
    "several codes": lambda: table(ct("3"), ct("9", **LATER), more=["Report Status"]),
    "used for testing": lambda: table(ct("ZZZTEST, DO NOT USE"), more=["Name"]),
    "year of two digits": lambda: table(ct(date="24-01-03"), ct(**LATER | {"date": "23-07-22"})),
    'as the report "A71001"': lambda: table(ct(), ct(**LATER | {"id_": "A71001-A"})),
    "birth dates differ": lambda: table(
        ct(body=f"Patient: Ann Roe DOB: 1950-02-13\n{text()}"),
        ct(**LATER | {"body": f"Patient: Tom Vale DOB: 1971-03-14\n{f.CLEAR}"}),
    ),
    "a note or an extension": lambda: f.bundle(f.diagnostic_report(f.NODULE, note=[{"text": f.ADVICE}])),
    "former record number": lambda: f.hl7([f.msh("ADT^A31"), f.pid(), "MRG|701"]),
    "moves records": lambda: f.hl7(f.oru(), [f.msh("ADT^A43"), f.pid()]),
    "not a result's": lambda: f.hl7([f.msh("ORM^O01"), f.pid(), f.obr(), f.obx(SPLIT[0])]),
    "not escaped": lambda: f.hl7(f.oru(f.obx(f"{f.NODULE}|{f.ADVICE}"))),
    "ZAD segment": lambda: f.hl7([*f.oru(), f"ZAD|1|{f.ADVICE}"]),
    "middle of a segment": lambda: f.hl7(f.oru(f.obx(f.NODULE), "OBX|2|TX|||Recommend che")),
    "server's error": lambda: f.ndjson(
        {"resourceType": "OperationOutcome", "issue": [{"severity": "error"}]}
    ),
    "holds fewer": lambda: f.bundle(f.diagnostic_report(), type="searchset", total=3),
    "no report lists it": lambda: f.bundle(f.observation(valueString=f.REPORT)),
    "stated size": lambda: f.bundle(f.diagnostic_report(presentedForm=[f.form(size=4000)])),
    "SUBSETTED": lambda: f.bundle(f.diagnostic_report(meta={"tag": [{"code": "SUBSETTED"}]})),
    "is also filed": lambda: f.bundle(
        f.diagnostic_report(),
        f.diagnostic_report(subject={"reference": "Patient/p2"}, meta={"versionId": "2"}),
    ),
    "rejects other objects": lambda: f.sr(title="Rejected for Patient Safety Reasons", Modality="KO"),
}


@pytest.mark.parametrize("words", NAMED)
def test_what_cannot_be_settled_is_named(words):
    sound = write_csv("sound.csv", [ct(patient="9901", id_="B1")])
    assert [words in reason for reason in doubts(NAMED[words](), sound)] == [True]


ONE_REPORT = {
    "version numbers": lambda: table(ct("2"), ct("1", body=text(19)), more=["Version"]),
    "a deleted row": lambda: table(ct("N"), ct("Y", **LATER), more=["IS_DELETED"]),
    "a deleted copy": lambda: table(ct(""), ct("2023-04-01"), more=["deleted_at"]),
    "an old row": lambda: table(ct("1"), ct("0", body=text(19)), more=["Is Latest"]),
    "last modified": lambda: table(ct("2023-03-16"), ct("2023-03-15", body=text(19)), more=["Last Updated"]),
    "a status of two parts": lambda: table(ct("Final"), ct("Final - Retracted", **LATER), more=["Status"]),
    "a technologist's note": lambda: table(ct("Report"), ct("Tech Note", **LATER), more=["Document Type"]),
    "a preliminary banner": lambda: table(ct(id_=""), ct(id_="", body=f"PRELIMINARY\n{text(19)}")),
    "two time zones": lambda: table(ct(date="2023-03-14 21:30"), ct(date="2023-03-15 01:30")),
    "two systems' ids": lambda: table(ct(), ct(id_="88", body=text().upper()[10:-1])),
    "ids kept as text": lambda: table(ct(), ct(patient='="4401"', id_='="A71001"')),
    "pieces of one width": lambda: table(
        *(ct(n + 1, body=text()[n * 32 : n * 32 + 32]) for n in range(3)), more=["Seq"]
    ),
    "observations out of order": lambda: f.hl7(
        f.oru(f.obx(SPLIT[1], more={1: "2"}), f.obx(SPLIT[0], more={1: "1"}))
    ),
    "a report and its document": lambda: f.bundle(
        f.diagnostic_report(text()),
        f.document_reference(text=text(), context={}, date="2024-03-02T09:00:00Z"),
    ),
    "a stated character set": lambda: f.bundle(
        f.diagnostic_report(
            presentedForm=[f.form(text().encode("utf-16-le"), "text/plain; charset=UTF-16LE")]
        )
    ),
}


@pytest.mark.parametrize("export", ONE_REPORT)
def test_what_the_source_settles_gives_one_report(export):
    assert texts(ONE_REPORT[export]()) == [text()]


def test_radiographs_in_the_same_words_are_each_an_exam():
    days = ("2023-03-14 06:00", "2023-03-14 18:00", "2023-03-15 06:00")
    assert len(texts(table(*(ct(id_="", exam="XR CHEST", date=day) for day in days)))) == 3
