import datetime

import pytest
from support import store_histories

from radline import programme, worklist

SEEN = datetime.date(2024, 3, 1)
LESION = "A 28 mm liver lesion, suspicious for HCC. "


def after(days):
    return SEEN + datetime.timedelta(days)


@pytest.mark.parametrize(
    ("advice", "due", "grace"),
    [
        ("Recommend liver MRI within 2 weeks.", 14, 7),
        ("Recommend urgent liver MRI.", 7, 3),
        ("Recommend liver MRI in 4 weeks.", 28, 30),
        ("Recommend liver MRI in 6 weeks.", 42, 30),
        ("Recommend liver MRI.", 30, 30),
    ],
)
def test_urgent_or_short_advice_has_less_grace_on_the_list_and_in_the_programme(advice, due, grace):
    store_histories(P1=[(str(SEEN), "CT ABDOMEN", LESION + advice)])
    for days, status, counted in ((due + grace, "due", "pending"), (due + grace + 1, "overdue", "overdue")):
        (item,) = (one for one in worklist(after(days)).patients[0].items if one.test)
        assert (item.status, programme(as_of=after(days)).follow_ups.counts[counted]) == (status, 1)


def test_an_exam_after_a_short_grace_is_late():
    first = (str(SEEN), "CT ABDOMEN", LESION + "Recommend liver MRI within 2 weeks.")
    store_histories(P1=[first, (str(after(30)), "MRI LIVER", "The liver lesion is a haemangioma.")])
    assert programme(as_of=after(60)).follow_ups.counts["late"] == 1
