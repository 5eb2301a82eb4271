import datetime

import pytest
from support.made import exam, made, reports_of, row, unread

from radline.domain.worklists import Acts, Agenda, WorkItem
from radline.history.chart import Chart, as_of
from radline.history.overview import Overview
from radline.history.scope import narrow
from radline.history.summary import summary
from radline.history.worklist.attention import agenda
from radline.history.worklist.ranking import rank

TODAY = datetime.date(2030, 1, 1)


def items(chart):
    return agenda(chart, []).items


def test_all_that_may_be_a_lesion_or_advice_is_one_item_which_quotes_the_newest():
    chart = made(
        2, unplaced=[unread(1, "An old blob", "lesion"), unread(2, "Odd"), unread(2, "Look again", "advice")]
    )
    (item,) = items(chart)
    assert (item.kind, item.status, item.citation.quote) == ("unplaced", "not understood", "Look again")
    assert item.reason == "Words of 1 Apr 2020 that may be advice, and 1 more"
    assert items(made(1, unplaced=[unread(1, "Odd")])) == ()


@pytest.mark.parametrize(
    ("first", "organ", "later", "clears"),
    [
        ("CT CHEST", None, exam("2021-01-01", "CT CHEST"), True),
        ("CT CHEST", None, exam("2021-01-01", "PET/CT"), True),
        ("XR CHEST", "lung", exam("2021-01-01", "XR CHEST"), True),
        ("XR CHEST", None, exam("2021-01-01", "CT CHEST"), True),
        ("CT CHEST", "liver", exam("2021-01-01", "MRI LIVER"), True),
        ("CT ABDOMEN", "lung", exam("2021-01-01", "CT ABDOMEN PELVIS"), True),
        ("CT CHEST", "lung", exam("2021-01-01", "XR CHEST"), False),
        ("CT CHEST", None, exam("2021-01-01", "MRI BRAIN"), False),
        ("CT CHEST", "bone", exam("2021-01-01", "MRI KNEE"), False),
        ("CT CHEST ABDOMEN", None, exam("2021-01-01", "CT CHEST"), False),
        ("CT CHEST", None, exam("2021-01-01", "CT CHEST", status="failed"), False),
        ("CT CHEST", None, exam("2020-01-01", "CT CHEST"), False),
    ],
)
def test_a_later_exam_of_that_region_clears_it(first, organ, later, clears):
    chart = made([exam("2020-01-01", first), later], unplaced=[unread(1, "A blob", "lesion", organ)])
    assert ("unplaced" not in [item.kind for item in items(chart)]) == clears


def test_it_counts_only_from_its_day_until_the_next_whole_reading():
    chart = made(3, unplaced=[unread(2, "A blob", "lesion"), unread(3, "Odd")])
    reports = reports_of(chart)
    assert [len(items(Chart(as_of(chart.timeline, day), reports))) for day in chart.days] == [0, 1, 0]


def test_it_ranks_below_every_other_item():
    (unplaced,) = items(made(1, unplaced=[unread(1, "A blob", "lesion")]))
    due = WorkItem(kind="followup", status="open", due=TODAY, report_id="R1", reason="CT")
    screening = due.model_copy(update={"kind": "screening"})
    agendas = [
        Agenda(patient_id="A", last_date=TODAY, items=[unplaced], suspicion=9),
        Agenda(patient_id="B", last_date=TODAY, items=[unplaced, due]),
        Agenda(patient_id="C", last_date=TODAY, items=[unplaced, screening]),
    ]
    assert [(e.patient_id, e.section, e.items[0].kind) for e in rank(agendas, TODAY)] == [
        ("B", "act", "followup"),
        ("A", "act", "unplaced"),
        ("C", "screening", "screening"),
    ]


def test_the_summary_says_no_finding_only_of_reports_that_were_read_whole():
    assert summary(Overview(made(1)))[0].text.startswith("No finding is reported")
    (told,) = summary(Overview(made(2, unplaced=[unread(1, "Odd"), unread(2, "A blob", "lesion")])))
    assert (
        told.text == "2 passages in reports up to 1 Apr 2020 were not understood, of which 1 may be a lesion."
    )
    assert [citation.quote for citation in told.citations] == ["A blob", "Odd"]


def test_narrowing_hides_only_what_is_of_another_organ_or_of_an_exam_that_is_left_out():
    chart = made(
        [exam("2020-01-01"), exam("2020-02-01", "MRI BRAIN"), exam("2020-03-01", "XR KNEE")],
        row("nodule", "lung", "nodule", {}),
        unplaced=[
            unread(1, "Of the liver", "lesion", "liver"),
            unread(1, "Of anything"),
            unread(2, "Of the head", "lesion"),
            unread(3, "Misfiled", None, "lung"),
        ],
    )
    whole = {"timeline": chart.timeline, "reports": reports_of(chart), "acts": Acts()}
    part = narrow(whole, ("lung",))
    assert [item.text for item in part["timeline"].unplaced] == ["Of anything", "Misfiled"]
    assert part["agenda"].items == ()
