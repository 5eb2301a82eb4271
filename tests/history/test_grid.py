import pytest
from support import HEADER, read_jsonl, report, write_csv
from support.made import DENIED, exam, made, row, said

from radline import Report
from radline.domain.timelines import Outcome

GONE, NEW = {"change": "resolved"}, {"change": "new"}


def words(chart):
    (only,) = chart.rows
    return [cell.word for cell in only.cells], only.outcome


@pytest.mark.parametrize(
    ("cells", "shown", "outcome"),
    [
        (({}, None), ["present", "not mentioned"], "not mentioned"),
        (({}, DENIED, None), ["present", "absent", "not mentioned"], "absent"),
        (({}, GONE, DENIED), ["present", "resolved", "absent"], "resolved"),
        (({}, DENIED, None, NEW), ["present", "absent", "not mentioned", "recurrent"], "present"),
        (({}, GONE, {}, {}), ["present", "resolved", "recurrent", "present"], "present"),
        (({}, DENIED, {"change": "stable"}), ["present", "absent", "stable"], "present"),
        ((DENIED, NEW), ["not mentioned", "new"], "present"),
    ],
)
def test_absent_is_not_resolved_and_what_comes_back_is_recurrent(cells, shown, outcome):
    assert words(made(len(cells), row("pneumothorax", "lung", "pneumothorax", *cells))) == (shown, outcome)


def test_the_outcome_is_judged_on_the_last_exam_that_shows_the_organ():
    exams = [exam("2020-01-01", covers=["liver"]), exam("2020-02-01", "MRI BRAIN", covers=["brain"])]
    assert words(made(exams, row("cyst", "liver", "cyst", {}))) == (["present", "not imaged"], "present")
    assert words(made(exams, row("cyst", "liver", "cyst", {}, {}))) == (["present", "present"], "present")


def test_a_device_is_placed_malpositioned_and_removed():
    low = {"device": {"tip": "right main bronchus", "is_malpositioned": True}}
    chart = made(4, row("tube", "device", "tube", NEW, low, {}, GONE))
    assert words(chart) == (["placed", "malpositioned", "present", "removed"], "removed")


def test_a_tip_is_written_where_it_changes_and_where_it_is_last_given():
    tips = ({"device": {"tip": tip}} for tip in ("SVC", "SVC", "atrium", "atrium", "atrium"))
    (line,) = made(5, row("line", "device", "device", *tips)).rows
    assert [line.attributes(cell) for cell in line.cells] == [
        ["tip SVC"],
        [],
        ["tip atrium"],
        [],
        ["tip atrium"],
    ]


@pytest.mark.parametrize(("day", "outcome"), [("2020-03-01", "resected"), ("2019-03-01", "not mentioned")])
def test_a_resection_ends_a_row_unless_it_is_seen_afterwards(day, outcome):
    known = Outcome(resected=said("Lobectomy"), resected_by=day)
    assert words(made(2, row("nodule", "lung", "nodule", {}, outcome=known)))[1] == outcome


def test_an_exam_has_its_time_where_the_source_gives_one(radline):
    dates = ("2020-01-01 14:05", "2020-01-01 06:30", "2020-01-02")
    rows = [["P1", f"R{n}", date, "XR CHEST", f"A {n} mm RUL nodule."] for n, date in enumerate(dates, 5)]
    radline("timeline", write_csv("in.csv", rows, HEADER))
    (line,) = read_jsonl("out/timelines.jsonl")
    assert [one["time"] for one in line["reports"]] == ["06:30", "14:05", None]


def test_a_time_changes_no_cache_key():
    plain = report("A nodule.")
    assert Report(**plain.model_dump(), time="10:00").model_dump_json() == plain.model_dump_json()
