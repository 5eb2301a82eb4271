import pytest
from support import store_histories, timeline
from support.correcting import correct, patient, rows
from support.doubts import answer, queued


def slips(*texts):
    firsts = (group.findings[0] for group in timeline(*texts).groups)
    return [f.place.side for f in firsts if f.link.doubtful and "a side may be wrong" in f.link.reason]


@pytest.mark.parametrize(
    ("before", "after", "side"),
    [
        ("8 mm LUL nodule.", "The 8 mm RUL nodule is unchanged.", "right"),
        ("8 mm RLL nodule.", "LLL nodule of 14 mm, previously 8 mm.", "left"),
        ("8 mm lingular nodule.", "The known middle lobe nodule is 8 mm.", "right"),
        ("20 mm left adrenal nodule.", "The right adrenal nodule has grown.", "right"),
        ("8 mm LUL nodule.", "FINDINGS: Stable 8 mm LUL nodule.\nIMPRESSION: Stable RUL nodule.", "right"),
    ],
)
def test_a_past_that_only_the_other_side_has_is_doubted_and_not_merged(before, after, side):
    assert (slips(before, after), len(timeline(before, after).groups)) == ([side], 2)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("8 mm LUL nodule.", "New 8 mm RUL nodule."),
        ("8 mm LUL nodule.", "8 mm RUL nodule."),
        ("8 mm LUL nodule.", "Stable 8 mm RLL nodule."),
        ("25 mm LUL nodule.", "Stable 4 mm RUL nodule."),
        ("8 mm LUL nodule.", "Stable 8 mm LUL nodule. Stable 7 mm RUL nodule."),
        ("8 mm LUL nodule. 8 mm RUL nodule.", "Stable 8 mm RUL nodule."),
    ],
)
def test_a_second_finding_is_no_slip(before, after):
    assert slips(before, after) == []


def store_a_slip():
    later = "FINDINGS: The 8 mm RUL nodule is unchanged.\nIMPRESSION: Stable RUL nodule."
    store_histories(P1=[("2020-01-01", "CT CHEST", "8 mm LUL nodule."), ("2021-01-01", "CT CHEST", later)])
    assert queued() == [("P1", "link")]


@pytest.mark.parametrize(("key", "left"), [("1", 1), ("Y", 2)])
def test_review_settles_a_slip_either_way(key, left):
    store_a_slip()
    answer(key)
    assert (len(rows()), queued()) == (left, [])


def test_the_doubt_goes_when_the_earlier_side_is_corrected():
    store_a_slip()
    correct("place", "left upper", place="right upper lobe")
    assert not any("may be wrong" in f.link.reason for g in patient().timeline.groups for f in g.findings)
