import os
from pathlib import Path, PurePath

import pytest
from support.reading import CLEAR, NODULE, docx, intake, save, zipped

from radline.readers.files import is_hidden


def written(head="", date="2023-03-14", text=NODULE):
    return f"{head}\nExam date: {date}\nExam: CT CHEST    Room: 4\nFINDINGS: {text}"


def patients(files, **options):
    for name, head in files.items():
        save(f"in/{name}", written(head))
    found = intake("in", **options)
    return [report.patient_id for report in found.documents], len(found.skipped), len(found.doubts)


@pytest.mark.parametrize(
    "inner",
    [
        "2023-03-14",
        "20230314",
        "2023/03/14",
        "14 Mar 2023",
        "Reports",
        "radiology/CT chest 2023-03-14",
        "visit 2",
    ],
)
def test_the_patients_folder_is_found_through_others(inner):
    assert patients({f"P1/{inner}/a.txt": "", f"Roe/{inner}/a.txt": ""}) == (["P1", "Roe"], 0, 0)


@pytest.mark.parametrize("name", ["2002", "20100312", "7", "patient 12", "LUNG01", "Wu, Li"])
def test_a_folder_that_is_one_patient_keeps_its_id(name):
    assert patients({f"{name}/a.txt": "MRN: H77", f"{name}/b.txt": ""}) == ([name] * 2, 0, 0)


@pytest.mark.parametrize(
    "name", ["inbox", "New folder (2)", "Downloads", "export_2023", "2023-03", "unknown"]
)
def test_a_generic_folder_is_no_patient(name):
    files = {f"{name}/a.txt": "Patient: Jane Invented MRN: 1001", f"{name}/b.txt": ""}
    assert patients(files) == (["1001"], 1, 0)


@pytest.mark.parametrize(
    "head",
    [
        "Wu, Li (MRN {})",
        "Name: Li Wu, Medical Record Number: {}",
        "MR# {}",
        "| Hosp No: | {} |",
        "NHS No: {}",
    ],
)
def test_a_stated_number_is_found_anywhere_in_the_header(head):
    assert patients({"clinic/a.txt": head.format(1001), "clinic/b.txt": head.format(2002)})[0] == [
        "1001",
        "2002",
    ]


@pytest.mark.parametrize(
    ("files", "result"),
    [
        ({"1001/a.txt": "MRN: 001001", "Wu_2002/a.txt": "MRN: 2002"}, (["1001", "Wu_2002"], 0, 0)),
        ({"1001/a.txt": "", "1001/b.txt": "MRN: 2002"}, (["1001", "2002"], 0, 1)),
        ({"1001/a.txt": "MRN: 1001", "1001/reports/b.txt": "MRN: 2002"}, (["1001", "2002"], 0, 1)),
        ({"P1/a.txt": "MRN: 2002", "P2/a.txt": "MRN: 2002"}, (["P1", "P2"], 0, 1)),
    ],
)
def test_a_number_that_contradicts_the_folder_is_a_doubt(files, result):
    assert patients(files) == result


def test_a_number_that_contradicts_the_typed_id_wins_with_a_doubt():
    files = {"a.txt": "", "reports/b.txt": "MRN: 000777"}
    assert patients(files, loose=Path("in").resolve(), patient="P5") == (["P5", "000777"], 0, 1)


def test_a_header_gives_the_person_and_a_files_name_is_no_real_id():
    head = (
        "Tel: 555 010 0000\nPatient: Wu, Li DOB: 25/12/1950 Sex: F\nPhone: 555 010 4477\nOrdered by: Dr. Roe"
    )
    (report,) = intake(save("P1/ct.txt", written(head))).documents
    assert list(report.person.model_dump().values()) == ["Wu, Li", "1950-12-25", "female", "555 010 4477"]
    assert report.exam == "CT CHEST"
    assert (report.report_id, report.has_own_id, report.clinician) == ("ct", False, "Dr. Roe")


@pytest.mark.parametrize("between", ["\n", "\n\n-----\n", "\n\f"])
def test_several_reports_in_one_file_are_split(between):
    parts = [written("MRN: 1001", "2022-03-14"), written("MRN: 1001"), written("MRN: 2002", text=CLEAR)]
    found = intake(save("inbox/all.txt", between.join(parts))).documents
    assert [(r.patient_id, r.date.year, r.text.count("FINDINGS")) for r in found] == [
        ("1001", 2022, 1),
        ("1001", 2023, 1),
        ("2002", 2023, 1),
    ]


@pytest.mark.parametrize(
    "more",
    [
        written("MRN: 1001", text=CLEAR),
        "COMPARISON:\nExam: XR CHEST\nExam date: 2021-01-01\nStable.",
        "Patient ID: 5566778\nPage 2",
        "Exam: CT of the thorax\nExam date: 14 March 2023\nStable.",
        "Signed by Dr Roe.\nDate: 2023-03-16",
        "ADDENDUM\nDate: 2023-03-16\nExam: CT CHEST\nCalled.",
    ],
)
def test_one_report_stays_whole(more):
    text = f"{written('MRN: 1001')}\n{more}"
    assert [report.text for report in intake(save("P1/a.txt", text)).documents] == [text]


def test_ambiguous_dates_skip_only_their_report():
    save("in/P1/a.txt", written(date="03/04/2023"))
    save("in/P2/a.txt", written(date="03/04/2023"))
    save("in/P2/2023/b.txt", written(date="25/04/2023"))
    found = intake("in")
    assert ([r.date.month for r in found.documents], "--dates" in found.skipped[0]) == ([4, 4], True)
    assert "25/04/2023" in intake("in", dates="month-first").skipped[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.docx", docx("Exam date: 2023-03-14", NODULE, header="MRN: 1001")),
        ("a.rtf", rf"{{\rtf1{{\header MRN: 1001\par}}Exam date: 2023-03-14\par {NODULE}}}"),
        ("a.doc", rf"{{\rtf1 MRN: 1001\par Exam date: 2023-03-14\par {NODULE}}}"),
        ("a.html", f"<table><tr><th>MRN:<td>1001<tr><th>Exam date:<td>2023-03-14</table><p>{NODULE}"),
        ("a.zip", zipped({"reports/a.docx": docx("MRN: 1001", "Exam date: 2023-03-14", NODULE)})),
    ],
    ids=lambda value: value[:6] if value[:2] == "a." else "",
)
def test_each_kind_of_document_is_read(name, content):
    (report,) = intake(save(f"inbox/{name}", content)).documents
    assert (report.patient_id, str(report.date), report.text.endswith(NODULE)) == ("1001", "2023-03-14", True)


@pytest.mark.parametrize("name", ["a.doc", "a.png", "a.tif", "a.odt", "a.docx", "a.xls", "a.zip", "a"])
def test_what_may_be_a_report_is_skipped_not_set_aside(name):
    save("P1/script.py", "")
    save(f"P1/{name}", b"\xd0\xcf\x11\xe0 damaged")
    assert [problem.kind for problem in intake("P1").problems] == ["skipped", "set aside"]


def test_an_archive_is_read_in_place():
    members = {
        "P1/a.txt": written(),
        "../../P2/a.txt": written(),
        "t.csv": f"MRN,date,text\nP3,2023-03-14,{NODULE}",
        "__MACOSX/P1/._a.txt": "",
        "inner.zip": zipped({"a.txt": ""}),
    }
    found = intake(save("all.zip", zipped(members)))
    assert [report.patient_id for report in found.documents] == ["P2", "P1", "P3"]
    assert [Path(opened.source).as_posix() for opened in found.opened][:2] == [
        "all.zip/P2/a.txt",
        "all.zip/P1/a.txt",
    ]
    assert (len(found.skipped), [path.name for path in Path().iterdir()]) == (1, ["all.zip"])
    assert "expands" in intake(save("big.zip", zipped({"a.txt": " " * 101 * 10**6}))).skipped[0]


def test_content_includes_whatever_gave_the_patient_or_the_date():
    def contents(text, *names):
        return len({opened.content for opened in intake(*(save(name, text) for name in names)).opened})

    assert contents(written(), "P1/a.txt", "P1/reports/b.txt") == 1
    assert contents(written(), "P1/reports/a.txt", "P2/reports/a.txt") == 2
    assert contents(CLEAR, "P3/2023-03-14/a.txt", "P3/2023-06-14/a.txt") == 2
    assert contents(written("MRN: 1001"), "inbox/a.txt", "Downloads/b.txt") == 1
    assert contents(f"MRN,date,text\nP3,2023-03-14,{NODULE}", "a/t.txt", "b/u.csv") == 1


@pytest.mark.parametrize("name", [b"caf\xe9", b"a\x1b[31m\n"])
def test_an_odd_file_name_gives_a_plain_message(radline, name):
    try:
        save(f"in/{os.fsdecode(name)}.csv", f"MRN,date,text\n1,2023-03-14,{NODULE}\n1,bad,{NODULE}")
        save(f"in/P1{os.fsdecode(name)}/{os.fsdecode(name)}.txt", written())
    except (OSError, UnicodeError):
        pytest.skip("this file system refuses the name")
    result = radline("timeline", "in")
    assert (result.status, "\x1b" in result.err, "?.csv, line 3" in result.err) == (1, False, True)


def test_hidden_files():
    hidden = [".DS_Store", "a/.git/config", "~$report.docx", "__MACOSX/a.txt", "P1/Thumbs.db"]
    assert [is_hidden(PurePath(name)) for name in [*hidden, "P1/a.txt"]] == [True] * 5 + [False]


def test_a_folder_far_above_says_less_than_the_reports_own_number():
    files = {"run1/reports/a.txt": "MRN: 1001", "P2/2023-03/a.txt": "MRN: 2002", "P2/2023-04/a.txt": ""}
    assert patients(files) == (["P2", "P2", "1001"], 0, 0)
    assert not intake(save("run2/inbox/a.txt", written())).documents


def test_a_printout_gives_its_number_once_and_a_letterhead_is_no_report():
    head = "St Invented Hospital.\nSurname: Wu  First name: Li\nMRN: 1001\nDate: 2024-01-01\nReason: cough\n"
    found = intake(save("inbox/a.txt", head + written(date="2022-03-14") + written())).documents
    assert [(r.patient_id, r.date.year) for r in found] == [("1001", 2022), ("1001", 2023)]
    assert found[0].person.name == "Wu, Li"
