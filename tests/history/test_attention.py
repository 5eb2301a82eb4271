import pytest
from support import chart

from radline.history.advice.followups import follow_ups
from radline.history.worklist.attention import agenda


def items(*exams):
    history = chart(*exams)
    return agenda(history, follow_ups(history)).items


def series(*texts, title="CT ABDOMEN"):
    exams = [(f"{2020 + year}-01-01", title, text) for year, text in enumerate(texts)]
    return [(item.organ, item.status) for item in items(*exams)]


def test_an_urgent_referral_for_an_aneurysm_is_listed():
    text = "IMPRESSION: 6 cm abdominal aortic aneurysm. Urgent vascular surgery referral is recommended."
    (item,) = items(("2020-01-01", "CT ABDOMEN", text))
    assert (item.organ, item.kind, str(item.due)) == ("vessel", "workup", "2020-01-08")
    assert "vessels" in item.reason


@pytest.mark.parametrize(
    ("sentence", "sizes", "organ"),
    [
        ("Left renal mass measures {} mm.", (20, 27), "kidney"),
        ("Left renal mass measures {} mm.", (20, 23, 26), "kidney"),
        ("Left renal mass measures {} mm.", (20, 23), None),
        ("Left renal mass measures {} mm.", (20, 27, 27), None),
        ("Simple left renal cyst measures {} mm.", (20, 35), None),
        ("Pancreatic head cyst measures {} mm.", (10, 18), "pancreas"),
        ("Abdominal aortic aneurysm measures {} mm.", (45, 51), "vessel"),
        ("Left adrenal nodule measures {} mm.", (12,), None),
    ],
)
def test_a_lesion_outside_the_lung_is_listed_while_it_grows(sentence, sizes, organ):
    assert series(*map(sentence.format, sizes)) == ([(organ, "growing")] if organ else [])


@pytest.mark.parametrize(
    ("text", "is_listed"),
    [
        ("New 15 mm liver metastasis.", True),
        ("New 15 mm liver lesion, suspicious for malignancy.", True),
        ("New 15 mm liver cyst.", False),
        ("New biliary stent.", False),
    ],
)
def test_a_new_lesion_is_listed_when_the_report_fears_it(text, is_listed):
    assert series("Normal liver.", text) == ([("liver", "needs a decision")] if is_listed else [])


def test_an_exam_of_elsewhere_does_not_end_the_news():
    new = ("2020-01-01", "CT ABDOMEN", "New 15 mm liver metastasis.")
    history = chart(new, ("2020-02-01", "MRI BRAIN", "Normal."))
    found = agenda(history, [])
    assert ([item.organ for item in found.items], found.is_metastatic) == (["liver"], True)


@pytest.mark.parametrize(
    ("text", "is_listed"),
    [
        ("8 mm RUL nodule. A benign 4 mm LLL nodule.", True),
        ("8 mm RUL nodule and a benign 4 mm LLL nodule.", True),
        ("8 mm RUL nodule.\n4 mm LLL nodule. It looks benign.", True),
        ("8 mm RUL nodule. Benign liver cyst.", True),
        ("8 mm RUL nodule. Left adrenal nodule, for which adrenal CT is advised in 12 months.", True),
        ("Benign 8 mm RUL nodule. 4 mm LLL nodule.", False),
        ("8 mm RUL nodule. It looks benign.", False),
        ("8 mm RUL nodule. 4 mm LLL nodule. No follow-up is needed.", False),
    ],
)
def test_only_its_own_dismissal_or_plan_quiets_a_nodule(text, is_listed):
    assert any("has no plan" in item.reason for item in items(("2020-01-01", "CT CHEST", text))) == is_listed
