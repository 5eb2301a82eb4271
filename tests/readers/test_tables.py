import csv
import datetime
import gzip
import json
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from support import HEADER, read_jsonl, stored_reports, write_csv

ROWS = [
    ["007", "0012", "2021-04-13", "CT CHEST", 'Café note, "quoted".\n6 mm RUL nodule.'],
    ["007", "0013", "2022-01-02", "CT CHEST", "The RUL nodule is now 9 × 7 mm."],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def dated(spelling):
    return [[*row[:2], datetime.date.fromisoformat(row[2]).strftime(spelling), *row[3:]] for row in ROWS]


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["About this export"])
    sheet = book.create_sheet()
    for row in (["Chest reports"], [], HEADER):
        sheet.append(row)
    for patient, number, date, *rest in ROWS:
        sheet.append([int(patient), number, datetime.datetime.fromisoformat(date), *rest])
        sheet.cell(sheet.max_row, 1).number_format = "000"
    book.save("in.xlsx")


def numbered_lines():
    rows = [[*row[:4], line, n] for row in ROWS for n, line in enumerate(row[4].split("\n"), 1)]
    write_csv("in.csv", rows[::-1], [*HEADER, "LINE"])


SAVED = {
    "tabs": lambda: write_csv("in.tsv", ROWS, delimiter="\t"),
    "semicolons": lambda: write_csv("in.csv", ROWS, delimiter=";"),
    "byte order mark": lambda: write_csv("in.csv", ROWS, encoding="utf-8-sig"),
    "Windows": lambda: write_csv("in.csv", ROWS, encoding="cp1252"),
    "Unicode text": lambda: write_csv("in.txt", ROWS, encoding="utf-16", delimiter="\t"),
    "title": lambda: write_csv("in.csv", [[], HEADER, ROWS[0], [""] * 5, ROWS[1]], ["Chest reports"]),
    "Epic": lambda: write_csv("in.csv", ROWS, ["MRN", "Accession #", "Exam Date", "Procedure", "Narrative"]),
    "MIMIC": lambda: write_csv("in.csv", ROWS, ["subject_id", "note_id", "charttime", "exam_name", "text"]),
    "day first": lambda: write_csv("in.csv", dated("%d/%m/%Y")),
    "month first": lambda: write_csv("in.csv", dated("%m/%d/%y %I:%M %p")),
    "month names": lambda: write_csv("in.csv", dated("%d-%b-%Y")),
    "digits": lambda: write_csv("in.csv", dated("%Y%m%d")),
    "sent twice": lambda: write_csv("in.csv", ROWS * 2),
    "numbered lines": numbered_lines,
    "workbook": workbook,
    "JSON lines": lambda: Path("in.jsonl").write_text("\n".join(map(json.dumps, RECORDS))),
    "Parquet": lambda: pyarrow.parquet.write_table(pyarrow.Table.from_pylist(RECORDS), "in.parquet"),
    "gzip": lambda: Path("in.csv.gz").write_bytes(gzip.compress(Path(write_csv("x", ROWS)).read_bytes())),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_table_reads_the_same_however_it_was_saved(radline, save):
    save()
    assert radline("timeline", "in.*").status == 0
    assert stored_reports("007") == ROWS


def test_padding_does_not_hide_the_next_sentence(radline):
    radline("timeline", write_csv("in.csv", [[*ROWS[0][:4], "RUL nodule.\0\nSmall left effusion."]]))
    assert len(read_jsonl("out/timelines.jsonl")[0]["groups"]) == 2


def test_dates_that_could_be_either_order_name_the_flag(radline):
    write_csv("in.csv", [["P", "1", "01/02/2021", "CT", "RUL nodule."]])
    assert "--dates" in radline("timeline", "in.csv").err
    assert radline("timeline", "in.csv", "--dates", "day-first").status == 0
    assert stored_reports("P")[0][2] == "2021-02-01"


def test_a_flag_names_a_column_and_the_impression_joins_its_narrative(radline):
    write_csv(
        "in.csv", [["P", "2021-04-13", "Clear.", "Normal."]], ["Who", "Date", "Narrative", "Impression"]
    )
    assert "--column patient=" in radline("timeline", "in.csv").err
    assert radline("timeline", "in.csv", "--column", "patient=Who").status == 0
    assert stored_reports("P")[0][4] == "Clear.\n\nIMPRESSION: Normal."


def version(status, text):
    return ["P", "1", "2021-04-13", "CT CHEST", text, status]


@pytest.mark.parametrize(
    ("versions", "sizes"),
    [
        ([version("Preliminary", "5 mm RUL nodule."), version("Final", "6 mm RUL nodule.")], [6]),
        ([version("Corrected", "7 mm RUL nodule."), version("Final", "6 mm RUL nodule.")], [7]),
        ([version("F", "6 mm RUL nodule."), version("Addendum", "The RUL nodule is 8 mm, not 6 mm.")], [8]),
        ([version("Final", "6 mm RUL nodule."), version("Cancelled", "")], []),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_versions_settle_in_any_order_and_across_runs(radline, versions, sizes, order):
    for row in versions[::order]:
        assert radline("timeline", write_csv("in.csv", [row], [*HEADER, "status"])).status == 0
    groups = [group for line in read_jsonl("out/timelines.jsonl") for group in line["groups"]]
    assert [group["findings"][-1]["size_mm"] for group in groups] == sizes


def test_other_documents_are_counted_and_pathology_stays_off_the_timeline(radline):
    ecg = ["007", "K", "2021-05-01", "ECG", "Sinus rhythm."]
    biopsy = ["007", "B", "2022-02-01", "SURGICAL PATHOLOGY", "Lung, RUL nodule: adenocarcinoma."]
    result = radline("timeline", write_csv("in.csv", [*ROWS, ecg, biopsy]))
    assert (result.status, "1 set aside, 1 pathology" in result.out) == (0, True)
    (line,) = read_jsonl("out/timelines.jsonl")
    assert (len(line["reports"]), line["pathology"][0]["date"]) == (2, "2022-02-01")


def test_a_dry_run_explains_and_leaves_nothing(radline):
    result = radline("timeline", write_csv("in.csv", dated("%d/%m/%Y")), "--dry-run")
    assert all(said in result.out for said in ("patient=patient_id", "day-first", "2 to read"))
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


def test_what_is_damaged_or_past_a_limit_is_named_and_the_rest_goes_on(radline):
    write_csv("in.csv", [*ROWS, ["L", "1", "2021-01-01", "CT CHEST", "nodule " * 30_000]])
    write_csv("in.tsv", [["M", n, "2021-01-01", "CXR", f"Clear {n}."] for n in range(2001)], delimiter="\t")
    Path("in.json.gz").write_bytes(gzip.compress(b" " * 101 * 2**20, 6))
    for suffix in ("xlsx", "parquet", "pdf", "dcm", "json", "hl7"):
        Path(f"in.{suffix}").write_bytes(b"damaged")
    assert radline("timeline", "in.*").status == 1
    with Path("out/problems.csv").open(encoding="utf-8-sig") as file:
        reasons = {row["source"]: row["reason"] for row in csv.DictReader(file)}
    assert len(reasons) == 9
    assert "200,000" in reasons["in.csv"]
    assert "2,000" in reasons["patient M"]
    assert "MB" in reasons["in.json.gz"]
    assert stored_reports("007") == ROWS


@pytest.mark.parametrize(
    ("exam", "text", "is_overdue"),
    [
        ("CT", "No acute intracranial hemorrhage.", True),
        ("CT", "CT ABDOMEN AND PELVIS\nLung bases are clear. Liver normal.", True),
        ("CT", "The RUL nodule is stable at 5 mm. No follow-up is needed.", False),
        ("CT CH W CON", "The RUL nodule is stable at 5 mm. No follow-up is needed.", False),
    ],
)
def test_only_a_scan_of_the_chest_completes_chest_advice(radline, exam, text, is_overdue):
    first = ["P", "1", "2023-03-14", "CT", "CT CHEST\n5 mm RUL nodule. Recommend chest CT in 3 months."]
    radline("timeline", write_csv("in.csv", [first, ["P", "2", "2023-06-14", exam, text]]))
    assert ('"overdue"' in radline("worklist", "--json").out) == is_overdue


@pytest.mark.parametrize(
    ("header", "statuses"),
    [
        ("Status", ["No-Show", "Cancelled"]),
        ("Status", ["Scheduled", "Ordered"]),
        ("Exam Status", ["Cancelled"]),
    ],
)
def test_an_exam_that_did_not_take_place_is_no_report(radline, header, statuses):
    unseen = [
        ["007", f"B{n}", "2022-05-06", "CT CHEST", "Desk to ring the insurer.", s]
        for n, s in enumerate(statuses)
    ]
    local = ["Final", "Final"] if header == "Status" else ["With consultant", "Sent to GP"]
    rows = [[*row, status] for row, status in zip(ROWS, local, strict=True)]
    assert radline("timeline", write_csv("in.csv", rows + unseen, [*HEADER, header])).status == 0
    assert stored_reports("007") == ROWS
