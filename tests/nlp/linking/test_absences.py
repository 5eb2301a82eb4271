import pytest
from support import reports

from radline import build_timeline


def denials(first, later, exams=("CT chest", "CT chest")):
    history = [r.model_copy(update={"exam": e}) for r, e in zip(reports(first, later), exams, strict=True)]
    return [absence.text for group in build_timeline(history).groups for absence in group.absent]


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("Small right pneumothorax.", "No pneumothorax."),
        ("Left effusion.", "No focal consolidation, effusion or pneumothorax."),
        ("Moderate ascites.", "No free fluid."),
        ("Left axillary lymph node, 15 mm.", "No axillary lymphadenopathy."),
        ("5 mm RUL nodule.", "No pulmonary nodules."),
    ],
)
def test_a_later_denial_is_tied_to_its_row(first, later):
    assert denials(first, later) == [later.rstrip(".")]


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("5 mm RUL nodule.", "No new nodules."),
        ("5 mm RUL nodule.", "No suspicious nodule."),
        ("5 mm RUL nodule.", "No other nodules."),
        ("5 mm RUL nodule.", "No nodule larger than 6 mm."),
        ("5 mm RUL nodule.", "No lung mass."),
        ("5 mm RUL nodule.", "The liver is fatty without focal lesion."),
        ("5 mm RUL nodule.", "No focal lesion."),
        ("Small left effusion.", "No large effusion."),
        ("Small left effusion.", "No right effusion."),
        ("Small left effusion.", "No pericardial effusion."),
        ("Old left rib fracture.", "No acute fracture."),
        ("Subcarinal lymph node, 15 mm.", "No axillary lymphadenopathy."),
        ("No pneumothorax.", "Small right pneumothorax."),
    ],
)
def test_a_denial_of_something_narrower_or_earlier_is_not(first, later):
    assert denials(first, later) == []


def test_a_film_cannot_deny_what_a_ct_found():
    assert denials("5 mm RUL nodule.", "No nodules.", ("CT chest", "XR chest")) == []
    assert denials("Left effusion.", "No effusion.", ("XR chest", "CT chest")) == ["No effusion"]
