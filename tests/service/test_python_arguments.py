"""What a notebook passes to the public functions."""

import datetime
import tempfile
from pathlib import Path

import pyarrow
import pytest
from support import write_csv

import radline
from radline import RadlineError, Report, Settings

ROWS = [
    {
        "MRN": "007",
        "Exam Date": datetime.date(2022, 1, 5),
        "Report Text": "A 6 mm RUL nodule. CT in 3 months.",
    },
    {"MRN": "007", "Exam Date": datetime.date(2023, 2, 6), "Report Text": "The RUL nodule is now 9 mm."},
]
REPORTS = [
    Report(patient_id="007", report_id=f"R{n}", date=row["Exam Date"], text=row["Report Text"], time="09:30")
    for n, row in enumerate(ROWS)
]


def sizes():
    return [one.size_mm for group in radline.load_timeline("007").groups for one in group.findings]


@pytest.mark.parametrize(
    "inputs",
    [
        lambda: [ROWS],
        lambda: [iter(ROWS)],
        lambda: [REPORTS],
        lambda: [pyarrow.Table.from_pylist(ROWS)],
        lambda: [[ROWS[0] | {"Accession": float("nan")}, ROWS[1] | {"Ward": "North"}]],
        lambda: [[write_csv("in.csv", [row.values() for row in ROWS], list(ROWS[0]))]],
        lambda: [write_csv("in.csv", [ROWS[0].values()], list(ROWS[0])), ROWS[1:]],
    ],
)
def test_reports_in_memory_are_imported_as_a_file_is_and_leave_no_copy(inputs, monkeypatch):
    Path("temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(Path("temporary").resolve()))
    assert radline.run_timelines(*inputs(), dry_run=True).read == 2
    run = radline.run_timelines(*inputs(), formats="csv")
    assert (run.patient_ids, run.problems, sizes()) == (["007"], [], [6, 9])
    assert (Path("out/findings.csv").exists(), list(Path("temporary").iterdir())) == (True, [])


def test_a_bad_row_in_memory_is_named_by_its_place():
    (problem,) = radline.run_timelines([*ROWS, ROWS[0] | {"Exam Date": None}]).problems
    assert (problem.kind, problem.source, problem.line) == ("skipped", "rows-1.jsonl", 3)


@pytest.mark.parametrize("day", ["2022-06-01", datetime.datetime(2022, 6, 1, 14, 30)])
def test_a_date_may_be_text_or_a_datetime(day):
    radline.run_timelines(ROWS, formats="jsonl, csv")
    assert radline.find(min_mm=7, as_of=day).total == 0
    assert "9 mm" not in radline.ask("007", "How big is the nodule?", day).answer
    assert radline.worklist(day).as_of == radline.programme(as_of=day).as_of == datetime.date(2022, 6, 1)


@pytest.mark.parametrize(
    ("call", "fault"),
    [
        (lambda: radline.run_timelines(3), "holds int"),
        (lambda: radline.run_timelines([]), "no report"),
        (lambda: radline.run_timelines(ROWS, dates="european"), "dates: "),
        (lambda: radline.worklist("01/02/2023"), "as_of: "),
        (lambda: radline.worklist(filter={"staus": "due"}), "filter.staus: "),
        (lambda: radline.ask("007", "Any nodule?", Settings()), "as_of: "),
        (lambda: radline.build_timeline([{"patient_id": "1"}]), "reports.report_id: "),
        (lambda: Settings(database="x.db"), "no setting 'database'"),
        (lambda: Settings(workers=0), "RADLINE_WORKERS"),
    ],
)
def test_an_unusable_argument_is_named(call, fault):
    with pytest.raises(RadlineError, match=fault):
        call()
