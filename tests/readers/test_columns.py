import json
import random
from pathlib import Path

import openpyxl
import pytest
from support import HEADER, write_csv
from support.reading import CLEAR, NODULE, intake, save

ROW = ["P1", "A1", "2023-03-14", "CT CHEST", NODULE]


def table(*records, **options):
    return intake(write_csv("in.csv", [record.values() for record in records], records[0]), **options)


def row(**more):
    return {"MRN": "007", "Date": "2023-03-14", "Exam": "CT CHEST", "Report": NODULE, **more}


@pytest.mark.parametrize(
    "header",
    [
        "Patient|Med Rec #|Birth Date|Gender|Home Phone|Ordering Provider|Performed Dt|Study Desc|Rad Result",
        "Pt Name|MR#|DOB|Sex|Phone|Ordered By|DOS|Exam Desc|Result Text",
        "PAT_NAME|PAT_MRN_ID|BIRTH_DATE|SEX|HOME_PHONE|REFERRING_PROV_NAME|END_EXAM_DTTM|PROC_NAME|NARRATIVE",
        "Patient ID|Chart No|D.O.B.|Patient Sex|Tel No|Referrer|Event Date (ISO)|Exam|Radiology Report",
    ],
)
def test_the_headers_of_real_exports(header):
    cells = ["Wu, Li", "007", "1950-01-02", "F", "555 0100", "Dr Roe", "2023-03-14", "CT CHEST", NODULE]
    found = intake(write_csv("in.csv", [[*cells, "2024-01-01"]], [*header.split("|"), "Date"]))
    (report,) = found.documents
    assert (report.patient_id, str(report.date), report.exam, report.text) == ("007", *cells[-3:])
    assert (report.person.birth_date, report.person.sex, report.person.phone) == (
        "1950-01-02",
        "female",
        "555 0100",
    )
    assert (report.person.name in ("Wu, Li", ""), report.clinician, found.problems) == (True, "Dr Roe", [])


def test_a_name_may_be_in_two_columns_and_is_a_doubtful_id():
    assert table(row(**{"First Name": "Li", "Last Name": "Wu"})).documents[0].person.name == "Wu, Li"
    found = table({"Patient": "Wu, Li", "Date": "2023-03-14", "Report": NODULE})
    assert (found.documents[0].patient_id, "name alone" in found.doubts[0]) == ("Wu, Li", True)


def test_the_issuer_is_never_just_where_the_exam_was_done():
    def issuers(header, *names, **options):
        found = table(
            *(row(**{header: at}, Name=name) for at, name in zip("NS", names, strict=True)), **options
        )
        return [report.issuer for report in found.documents], len(found.doubts)

    assert issuers("Assigning Authority", "", "") == (["N", "S"], 0)
    assert issuers("Facility", "Wu", "Roe") == (["N", "S"], 0)
    assert issuers("Facility", "", "") == (["N", "S"], 1)
    assert issuers("Facility", "", "", columns={"issuer": "none"}) == ([None, None], 0)
    assert issuers("Facility", "Wu", "Wu") == issuers("Performing Site", "", "") == ([None, None], 0)


@pytest.mark.parametrize(
    ("more", "text"),
    [
        ({"Report": "See findings.", "Findings": NODULE}, f"REPORT: See findings.\n\nFINDINGS: {NODULE}"),
        ({"Report": "NULL", "Findings": NODULE}, NODULE),
        ({"Report": f"{NODULE} {CLEAR}", "Findings": NODULE}, f"{NODULE} {CLEAR}"),
        ({"Report Text 2": CLEAR}, f"{NODULE}\n{CLEAR}"),
        (
            {"Addendum": "Called.", "Recommendations": "CT.", "Conclusion": "<p>Nodule.</p>"},
            f"{NODULE}\n\nIMPRESSION: Nodule.\n\nRECOMMENDATION: CT.\n\nADDENDUM: Called.",
        ),
    ],
)
def test_every_column_of_report_text_is_read(more, text):
    assert table(row(**more)).documents[0].text == text


def test_unread_prose_is_a_doubt_until_a_person_decides():
    record = row(
        Extra="Recommend CT in 3 months.", Indication="Lung nodule on X-ray", Note="Called the ward twice"
    )
    found = table(record)
    assert ['"Extra"' in doubt and "months" not in doubt for doubt in found.doubts] == [True]
    carried = table(record, carry=["extra"])
    assert (carried.documents[0].carried, carried.doubts) == ({"Extra": record["Extra"]}, [])
    mapping = {"MRN": "patient", "Date": "date", "Extra": "text", "Note": "carry"}
    confirmed = table(record, mappings={found.layouts[0].key: mapping})
    (report,) = confirmed.documents
    assert (report.text, report.exam, list(report.carried)) == (record["Extra"], "", ["Note"])
    assert (confirmed.layouts[0].columns, confirmed.doubts) == (mapping, [])


@pytest.mark.parametrize(
    ("header", "values", "statuses"),
    [
        ("Status", ["D", "A"], ["final", "final"]),
        ("Status", ["Withdrawn", "Enrolled"], ["final", "final"]),
        ("Status", ["Prelim", "Cancelled", "D"], ["preliminary", "cancelled", "final"]),
        ("Result Status", ["D", "P"], ["cancelled", "preliminary"]),
    ],
)
def test_a_status_is_believed_only_if_it_is_a_reports(header, values, statuses):
    assert [report.status for report in table(*(row(**{header: v}) for v in values)).documents] == statuses


def test_a_missing_column_lists_headers_and_never_data():
    found = table({"Who": "007", "When": "2023-03-14", "What": NODULE * 9})
    assert "its headers are Who, When, What" in found.skipped[0]
    assert (found.layouts[0].missing, len(found.layouts[0].rows[0][2]) < 130) == (
        ("patient", "date", "text"),
        True,
    )
    found = intake(write_csv("in.csv", [], ["Wu, Li", "007", "2023-03-14", NODULE]))
    assert "Wu" not in found.skipped[0] + found.layouts[0].model_dump_json()
    named = {"patient": "Column 2", "date": "Column 3", "text": "Column 4"}
    assert intake("in.csv", columns=named).documents[0].text == NODULE


def test_ambiguous_dates_skip_their_file_alone():
    write_csv("a.csv", [[*ROW[:2], "06/07/2023", *ROW[3:]]])
    found = intake("a.csv", write_csv("b.csv", [ROW]))
    assert (len(found.documents), "--dates" in found.skipped[0]) == (1, True)
    assert [layout.dates for layout in found.layouts] == ["ambiguous", "unambiguous"]


def test_a_date_that_contradicts_the_chosen_order_refuses_its_file():
    found = table(row(Date="06/07/2023"), row(Date="03/14/2023"), dates="day-first")
    assert (found.documents, "03/14/2023" in found.skipped[0]) == ([], True)
    assert "mix" in table(*(row(Date=d) for d in ("06/07/2023", "03/14/2023", "14/03/2023"))).skipped[0]


def test_an_ambiguous_birth_date_blocks_nothing():
    assert table(row(DOB="01/02/1950")).documents[0].person.birth_date == "01/02/1950"


def test_shifted_dates():
    def counts(found):
        return len(found.documents), len(found.skipped), len(found.doubts)

    assert counts(table({"subject_id": "1", "charttime": "2180-05-06 21:19:00", "text": NODULE})) == (1, 0, 0)
    assert counts(table(row(Date="2180-05-06"), row(Date="2181-05-06"))) == (2, 0, 1)
    assert counts(table(row(Date="2180-05-06"), row())) == (1, 1, 0)
    assert "9999-12-31" in table(row(Date="9999-12-31")).skipped[0]


@pytest.mark.parametrize("header", ["Seq", "SEQ_NO", "Line Seq", "Segment", "Set ID"])
@pytest.mark.parametrize("accession", ["A1", "NULL"])
def test_numbered_rows_are_joined_for_each_exam(header, accession):
    parts = [("2023-03-14", 2, "Signed."), ("2023-03-14", 1, NODULE), ("2023-06-14", 1, CLEAR)]
    found = table(*(row(Accession=accession, Date=d, Report=text, **{header: n}) for d, n, text in parts))
    assert [(r.text, r.lines) for r in found.documents] == [(f"{NODULE}\nSigned.", (3, 2)), (CLEAR, (4,))]


@pytest.mark.parametrize("seed", range(30))
def test_every_row_is_accounted_for_once(seed):
    pick = random.Random(seed).choice
    choices = [
        ["P1", "P2", "P2", "NULL", ""],
        ["A1", "A1", "A2", "", "N/A"],
        ["2023-03-14", "2023-03-14", "2023-06-20", "", "2099-01-01"],
        ["CT CHEST", "CT CHEST", "MRI KNEE"],
        [NODULE, CLEAR, "See PACS", ""],
        ["1", "2", "3", ""],
        [""] * 9 + ["a stray cell"],
    ]
    rows = [list(map(pick, choices)) for _ in range(60)]
    found = intake(write_csv("in.csv", rows, [*HEADER, pick(["Line", "Ward"])]))
    lines = [line for report in found.documents for line in report.lines]
    lines += [line for p in found.problems if p.kind != "doubt" for line in (p.line, *p.more_lines)]
    assert sorted(lines) == list(range(2, 62))


def test_a_sheet_that_may_hold_reports_is_skipped_and_a_cover_sheet_set_aside():
    book = openpyxl.Workbook()
    book.active.append(["About", "Lung nodule follow-up export"])
    for header, cells in ((HEADER, ROW), (["Who", *HEADER[1:4], "What"], ROW), (HEADER, [10**17, *ROW[1:]])):
        sheet = book.create_sheet()
        sheet.append(header)
        sheet.append(cells)
    book.save("in.xlsx")
    found = intake("in.xlsx")
    assert [problem.kind for problem in found.problems] == ["set aside", "skipped", "skipped"]
    assert (len(found.documents), len(found.layouts), "rounded" in found.skipped[1]) == (1, 4, True)


def marked_up(row_tag, cell_tag):
    cells = ("".join(f"<{cell_tag}>{cell}</{cell_tag}>" for cell in cells) for cells in (HEADER, ROW))
    return "<table>" + "".join(f"<{row_tag}>{one}</{row_tag}>" for one in cells) + "</table>"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.xls", (Path(__file__).parent / "reports.xls").read_bytes()),
        ("in.xls", marked_up("tr", "td")),
        (
            "in.xls",
            f'<?xml version="1.0"?><Workbook><Worksheet>{marked_up("Row", "Cell")}</Worksheet></Workbook>',
        ),
        ("in.xls", "\n".join(map("\t".join, (HEADER, ROW)))),
        ("in.html", marked_up("tr", "td").replace("14 mm", "<b>14</b>&nbsp;mm")),
        ("in.json", json.dumps({"count": 1, "reports": [dict(zip(HEADER, ROW, strict=True))]})),
        ("in.json", json.dumps([{"patient": {"id": "P1"}, **dict(zip(HEADER[1:], ROW[1:], strict=True))}])),
    ],
    ids=["Excel 97", "HTML", "XML", "tabs", "page", "wrapped", "nested"],
)
def test_other_containers_of_a_table(name, content):
    found = intake(save(name, content))
    assert [[r.patient_id, r.report_id, str(r.date), r.exam, r.text] for r in found.documents] == [ROW]
    assert not found.problems


def test_a_line_in_another_encoding_is_named_and_the_rest_is_read():
    line = "P1,2023-03-14,A 5 × 4 mm nodule.\n"
    found = intake(save("in.csv", f"MRN,date,text\n{line}".encode() + line.encode("cp1252") + line.encode()))
    assert [report.text for report in found.documents] == ["A 5 × 4 mm nodule."] * 2
    assert [(problem.line, "encoding" in problem.reason) for problem in found.problems] == [(3, True)]


def test_a_table_saved_as_text_is_never_one_report():
    found = intake(save("P1/2023-03-14.txt", f"Who\tDate\tReport\n1\t2023-03-14\t{NODULE}\n"))
    assert (found.documents, "no patient column" in found.skipped[0]) == ([], True)


def test_rows_that_name_their_section_are_joined_and_an_unknown_counter_is_a_doubt():
    parts = {"Indication": "Pneumonia.", "Findings": NODULE}
    (report,) = table(*(row(Accession="A1", Report=t, Section=name) for name, t in parts.items())).documents
    assert report.text == f"INDICATION: Pneumonia.\nFINDINGS: {NODULE}"
    for header, doubts in (("Ordinal", 1), ("Version", 0)):
        found = table(
            *(row(Accession="A1", Report=t, **{header: n}) for n, t in enumerate([NODULE, CLEAR], 1))
        )
        assert len(found.doubts) == doubts
