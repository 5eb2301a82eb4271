from datetime import date, timedelta

import pytest
from rich.console import Console
from support.made import DENIED, crowd, exam, made, row

from radline import Report, build_timeline
from radline.history.grid import grid
from radline.history.overview import Overview
from radline.views.sections import sections, stretches
from radline.views.terminal import print_timeline


def section_of(subject, exams=2, **fields):
    found = sections(Overview(made(exams, subject, *crowd(), **fields)))
    return next(section.title for section in found if any(r.group.id == "g0" for r in section.rows))


@pytest.mark.parametrize(
    ("before", "latest", "title"),
    [
        ({}, {}, "Minor and unchanged"),
        ({}, {"says": "A non-enhancing cyst, with no septation"}, "Minor and unchanged"),
        ({"concepts": ["neoplasm"], "type": "hemangioma"}, None, "Minor and unchanged"),
        (None, {"change": "new"}, "New or worse"),
        ({}, {"change": "worse"}, "New or worse"),
        ({"size_mm": 10}, {"size_mm": 20, "change": "stable"}, "New or worse"),
        ({"change": "resolved"}, {}, "New or worse"),
        ({"change": "worse"}, {}, "Liver"),
        ({}, {"size_mm": 90}, "Liver"),
        ({}, {"uncertain": True}, "Liver"),
        ({}, {"says": "A complex cyst"}, "Liver"),
        ({}, {"says": "A cyst, suspicious for malignancy"}, "Liver"),
        ({}, {"concepts": ["cyst", "metastasis"]}, "Liver"),
        ({"corrected_by": "Tester"}, {}, "Liver"),
        ({"link": {"reason": "", "doubtful": True}}, {}, "Liver"),
    ],
)
def test_a_cyst_is_folded_only_while_nothing_about_it_calls_for_a_look(before, latest, title):
    assert section_of(row("cyst", "liver", "cyst", before, latest)) == title


@pytest.mark.parametrize(
    ("later", "cell", "title"),
    [
        (exam("2020-05-01", "XR CHEST"), None, "New or worse"),
        (exam("2020-05-01", "MRI BRAIN", covers=["brain"]), None, "New or worse"),
        (exam("2022-05-01", "MRI BRAIN", covers=["brain"]), None, "Lungs and pleura"),
        (exam("2020-05-01"), None, "Lungs and pleura"),
        (exam("2020-05-01", "XR CHEST"), DENIED, "Lungs and pleura"),
    ],
)
def test_news_lasts_until_an_exam_could_have_outdated_it(later, cell, title):
    subject = row("effusion", "lung", "pleural effusion", None, {"change": "new"}, cell)
    assert section_of(subject, [exam("2020-01-01"), exam("2020-04-01"), later]) == title


def test_a_pneumothorax_that_a_film_names_after_silent_ones_is_news():
    assert section_of(row("pneumothorax", "lung", "pneumothorax", {}, None, {}), 3) == "New or worse"


def test_a_cyst_that_pending_advice_must_be_about_is_not_folded():
    spans = [{"start": 0, "end": 8}]
    advice = {
        "report_id": "R2",
        "text": "",
        "evidence": spans,
        "kind": "imaging",
        "test": "MRI",
        "organ": "liver",
    }
    assert section_of(row("cyst", "liver", "cyst", {}, {}), followups=[advice]) == "Liver"


@pytest.mark.parametrize("width", [60, 80, 100, 132])
def test_the_terminal_cuts_off_no_cell(capsys, width):
    tips = [{"device": {"tip": "at the cavoatrial junction", "is_malpositioned": n % 2}} for n in range(25)]
    print_timeline(
        made(25, row("a line with a name that is longer than its column", "device", "device", *tips)),
        Console(width=width),
    )
    out = capsys.readouterr().out
    assert (out.count("⚠ malpositioned"), out.count("● present")) == (12, 13 + 1)  # and the legend's


def test_the_terminal_puts_news_first_and_minor_rows_on_a_line(capsys):
    print_timeline(made(2, *crowd(), organs=["lung", "kidney", "brain"]), Console(width=100))
    out = capsys.readouterr().out
    order = ["covers only", "NEW OR WORSE", "frontal lesion", "LUNGS AND PLEURA", "unchanged: renal cyst 0; "]
    assert sorted(order, key=out.index) == order


def test_a_failed_report_is_never_folded_into_a_silence():
    days = (date(2020, 1, 1) + timedelta(7 * week) for week in range(70))
    reports = [
        Report(
            patient_id="P", report_id=str(at), date=day, text="Normal heart." if at else "9 mm RUL nodule."
        )
        for at, day in enumerate(days)
    ]
    (row,) = grid(build_timeline(reports))
    widths = {column: width for column, width, _ in stretches(row, 0, 70, failed=[25])}
    assert (widths[1], widths[25], widths[26], sum(widths.values())) == (24, 1, 24, 70)
