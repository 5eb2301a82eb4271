import datetime
from pathlib import Path

import pytest
from support import store_histories
from support.doubts import answer, queued

from radline import Settings
from radline.history.chart import as_of
from radline.history.doubts import open_doubts
from radline.history.grid import grid
from radline.history.overview import Overview
from radline.service.review import edits
from radline.service.review.patients import open_patient
from radline.store.database import open_store


def history(*texts):
    """Reports ten days apart; those that start with "PATH " are pathology."""
    exams = [
        (str(datetime.date(2020, 1, 1) + datetime.timedelta(10 * number)), *_titled(text))
        for number, text in enumerate(texts)
    ]
    store_histories(P1=exams)
    with open_store(Path("radline.db")) as store:
        return next(store.timelines(["P1"]))


def _titled(text):
    is_pathology = text.startswith("PATH ")
    return ("SURGICAL PATHOLOGY", text[5:]) if is_pathology else ("CT CHEST ABDOMEN PELVIS", text)


def diagnosed(timeline):
    return [
        (group.findings[0].size_mm, group.outcome.diagnosis.text, group.outcome.days_to_diagnosis)
        for group in timeline.groups
        if group.outcome and group.outcome.diagnosis
    ]


def resected(timeline):
    """The first size of each such row."""
    return sorted(g.findings[0].size_mm for g in timeline.groups if g.outcome and g.outcome.resected)


@pytest.mark.parametrize(
    ("scan", "pathology", "size"),
    [
        ("22 mm RUL nodule. 5 mm RLL nodule. Emphysema.", "Lung, right upper lobe, biopsy", 22),
        ("35 mm RUL mass. 4 mm RUL nodule.", "Right upper lobe mass, core biopsy", 35),
        ("20 mm segment VII lesion. 9 mm segment II lesion.", "Liver, right lobe, biopsy", 20),
        ("20 mm segment VII lesion. 9 mm segment VI liver cyst.", "Liver, biopsy", 20),
        ("15 mm subcarinal node. 12 mm left hilar node. 30 mm LLL mass.", "Lymph node, station 7, FNA", 15),
        ("30 mm left adrenal mass. 12 mm right adrenal nodule.", "Adrenal, right, biopsy", 12),
        ("20 mm left pleural effusion. 30 mm LLL mass.", "Pleural fluid, left, thoracentesis", 20),
    ],
)
def test_a_specimen_gives_its_row_a_diagnosis(scan, pathology, size):
    timeline = history(scan, f"PATH {pathology}: Adenocarcinoma.")
    assert diagnosed(timeline) == [(size, "Adenocarcinoma", 10)]


@pytest.mark.parametrize(
    ("scan", "note"),
    [
        ("9 mm RUL nodule. 8 mm RLL nodule.", "2 rows fit it equally, so it is tied to none."),
        ("9 mm LUL nodule. Right emphysema. 20 mm liver lesion.", "No row fits it."),
    ],
)
def test_a_specimen_that_is_no_one_rows_says_so(scan, note):
    timeline = history(scan, "PATH Lung, right, biopsy: Adenocarcinoma.")
    (exam,) = timeline.pathology
    assert (diagnosed(timeline), exam.organs, exam.specimens[0].note) == ([], ("lung",), note)


def test_a_row_that_appears_later_was_not_sampled():
    assert diagnosed(history("Clear lungs.", "PATH RUL biopsy: Carcinoma.", "New 9 mm RUL nodule.")) == []


def test_the_telling_result_counts_and_an_earlier_day_does_not_know_it():
    timeline = history(
        "22 mm RUL nodule.",
        "PATH RUL, biopsy: Non-diagnostic.",
        "PATH Lung, right upper lobe, lobectomy: Squamous cell carcinoma.",
    )
    assert (diagnosed(timeline), resected(timeline)) == ([(22, "Squamous cell carcinoma", 20)], [22])
    earlier = as_of(timeline, datetime.date(2020, 1, 15))
    assert (diagnosed(earlier), resected(earlier)) == ([(22, "Non-diagnostic", None)], [])
    assert as_of(timeline, datetime.date(2020, 1, 5)).groups[0].outcome is None


LUNGS = "25 mm RUL nodule. 4 mm RLL nodule. 6 mm LUL nodule. 10 mm right pleural effusion."
BELLY = (
    "50 mm left renal mass. 15 mm right renal cyst. 12 mm gallstone. 11 mm bladder polyp."
    " 30 mm segment VII lesion. 8 mm segment II lesion."
)


@pytest.mark.parametrize(
    ("before", "after", "sizes"),
    [
        (LUNGS, "Status post right upper lobectomy.", [25]),
        (LUNGS, "HISTORY: S/P RUL lobectomy, evaluate for recurrence.\nFINDINGS: Clear lungs.", [25]),
        (LUNGS, "Interval right upper and lower lobectomies.", [4, 25]),
        (LUNGS, "No recurrence after right pneumonectomy.", [4, 25]),
        (LUNGS, "Lobectomy of the left upper lobe.", [6]),
        (LUNGS, "Interval right upper lobe wedge resection.", [25]),
        (LUNGS, "PATH Lung, left upper lobe, wedge resection: Hamartoma.", [6]),
        (BELLY, "PATH Liver, segment 7, resection: Adenoma.", [30]),
        (BELLY, "Left radical nephrectomy.", [50]),
        (BELLY, "Interval left partial nephrectomy.", [50]),
        (BELLY, "Right hepatectomy and cholecystectomy.", [12, 30]),
        (BELLY, "The gallbladder is surgically absent.", [12]),
        (BELLY, "Liver: Wedge resection of segment II.", [8]),
        (LUNGS, "Interval right wedge resection.", []),
        (LUNGS, "Post-lobectomy changes.", []),
        (LUNGS, "Right upper lobectomy is planned.", []),
        (LUNGS, "Consider right upper lobectomy.", []),
        (LUNGS, "INDICATION: Staging prior to right upper lobectomy.\nFINDINGS: No effusion.", []),
        (LUNGS, "The nodule is resectable by right upper lobectomy.", []),
        (LUNGS, "PATH Lung, right upper lobectomy stump, biopsy: Scar.", []),
        (BELLY, "Left nephrectomy, planned for March.", []),
        (BELLY, "Future liver remnant after right hepatectomy is 28%.", []),
        (BELLY, "No prior cholecystectomy.", []),
        (LUNGS, "She declined right upper lobectomy.", []),
        (LUNGS, "Right upper lobectomy in 2012.", []),
        (LUNGS, "PATH Lymph node, right upper lobe, lobectomy: Benign.", []),
        (LUNGS, "Right upper lobectomy. The 25 mm RUL nodule is unchanged.", []),
        ("9 mm RUL nodule. Another 7 mm RUL nodule.", "Right upper lobe wedge resection.", []),
        (BELLY, "Interval right partial nephrectomy.", []),
        (BELLY, "Nephrectomy.", []),
    ],
)
def test_what_lay_in_a_resected_part_is_resected(before, after, sizes):
    assert resected(history(before, after)) == sizes


def test_an_old_operation_takes_nothing_that_came_after_it():
    assert resected(history("Left mastectomy.", "9 mm left breast mass.", "Left mastectomy.")) == []


def test_a_second_operation_at_one_place_counts_when_it_is_called_new():
    before = "Right upper lobe wedge resection.", "New 9 mm RUL nodule."
    assert resected(history(*before, "Interval right upper lobe wedge resection.")) == [9]


def test_a_diagnosis_follows_corrections():
    groups = history("9 mm RUL nodule. 8 mm RLL nodule.", "PATH Right lung, biopsy: Carcinoma.").groups
    wrong = next(group for group in groups if group.findings[0].size_mm == 8)
    dismissal = edits.Correcting(
        patient_id="P1",
        revision=open_patient("P1", Settings()).revision,
        kind="dismiss",
        row_id=wrong.id,
        report_id="R1",
    )
    assert diagnosed(edits.correct(dismissal, Settings()).timeline) == [(9, "Carcinoma", 10)]


def test_what_had_resolved_was_not_resected():
    timeline = history("9 mm RUL nodule.", "The RUL nodule has resolved.", "Right upper lobectomy.")
    assert resected(timeline) == []


def test_resection_is_a_cited_fact_about_the_row_and_no_finding():
    row = grid(history("25 mm RUL nodule.", "Status post right upper lobectomy."))[0]
    (citation,) = row.group.outcome.resected.citations
    assert (row.outcome, len(row.group.findings)) == ("resected", 1)
    assert (citation.report_id, citation.quote) == ("R2", "Status post right upper lobectomy")


def asked(*texts):
    """The first size of each row of which a person is asked whether it was resected."""
    sizes = {group.id: group.findings[0].size_mm for group in history(*texts).groups}
    doubts = open_doubts(Overview(open_patient("P1", Settings()).chart))
    return sorted(sizes[one.row_id] for one in doubts if one.kind == "resection")


@pytest.mark.parametrize(
    ("texts", "sizes"),
    [
        ([LUNGS, "HISTORY: Prior VATS.\nFINDINGS: Suture line in the right apex."], [25]),
        ([LUNGS, "HISTORY: After thoracotomy.\nFINDINGS: The RLL and LUL nodules are stable."], [25]),
        ([LUNGS, "Interval right wedge resection."], [4, 25]),
        ([LUNGS, "Status post right upper lobectomy.", "Postoperative changes in the lung."], []),
        ([LUNGS, "Staple line at the right apex. The RUL nodule is unchanged."], []),
        ([LUNGS, "VATS is planned."], []),
        ([LUNGS, "HISTORY: VATS in 2011.\nFINDINGS: No effusion."], []),
        (["Right apical staple line. 9 mm RUL nodule.", "HISTORY: Prior VATS.\nFINDINGS: No effusion."], []),
        ([LUNGS, "No effusion."], []),
    ],
)
def test_a_lesion_that_is_not_seen_after_an_unclear_operation_is_asked_about(texts, sizes):
    assert asked(*texts) == sizes


@pytest.mark.parametrize(("key", "sizes"), [("Y", [25]), ("N", [])])
def test_review_settles_an_unclear_operation(key, sizes):
    assert resected(history("25 mm RUL nodule.", "Staple line at the right apex.")) == []
    assert (
        "Was “right upper lobe nodule” resected by 11 Jan 2020?" in next(Path().rglob("P1*.html")).read_text()
    )
    answer(key)
    assert (resected(open_patient("P1", Settings()).timeline), queued()) == (sizes, [])
