import pytest
from support import chart, read

from radline.history.remarks import lung_rads

BODY = "FINDINGS: 8 mm solid nodule in the right upper lobe.\nIMPRESSION: Right upper lobe nodule."
LAYOUTS = [
    "{body}\nADDENDUM: {added}",
    "Addendum by the reader on 3/4/2024 09:30: {added}\n\nHISTORY: pneumonia\n{body}",
    "*** ADDENDUM ***\n{added}\n*** END OF ADDENDUM ***\n{body}",
]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("added", "side", "level", "size"),
    [
        ("The nodule is in the left upper lobe, not the right.", "left", "upper", 8),
        ("The nodule lies in the lower lobe rather than the upper lobe.", "right", "lower", 8),
        (
            "Dictation error. The nodule is in the left upper lobe and is 18 mm, not 8 mm.",
            "left",
            "upper",
            18,
        ),
        ('"Right" should read "left".', "left", "upper", 8),
        ("The size should read 18 mm.", "right", "upper", 18),
        ("The nodule measures 18 mm.", "right", "upper", 18),
        ("The result was telephoned to the ward.", "right", "upper", 8),
    ],
)
def test_a_correction_leaves_one_lesion(layout, added, side, level, size):
    findings = read(layout.format(body=BODY, added=added)).findings
    assert {(site.side, site.level) for f in findings for site in f.place.sites} == {(side, level)}
    assert {f.size_mm for f in findings} - {None} == {size}


@pytest.mark.parametrize(
    "added",
    [
        "There is also a 5 mm nodule in the left lower lobe.",
        "The 5 mm left lower lobe nodule was not mentioned in error.",
    ],
)
def test_an_added_lesion_corrects_nothing(added):
    assert {f.size_mm for f in read(f"{BODY}\nADDENDUM: {added}").findings} - {None} == {8, 5}


def test_the_category_is_the_addendums():
    text = "IMPRESSION: Lung-RADS 2.\nADDENDUM: Changed from Lung-RADS 2 to Lung-RADS 4A."
    assert lung_rads(chart(("2020-01-01", "CT CHEST", text))).text == "Lung-RADS 4A"


@pytest.mark.parametrize(
    ("added", "is_listed"),
    [
        ("7 mm should read 17 mm.", True),
        ("Correction: left, not right.", True),
        ("The side is incorrect, and should be left.", True),
        ("The measurement above is incorrect.", True),
        ("The referring doctor's name was corrected.", False),
        ("The right upper lobe nodule is 17 mm, not 7 mm.", False),
    ],
)
def test_a_correction_that_could_be_about_several_findings_is_listed(added, is_listed):
    body = "FINDINGS: A 7 mm nodule in the right upper lobe. A 7 mm nodule in the left lower lobe."
    reasons = [one.reason for one in read(f"{body}\nADDENDUM: {added}").unplaced]
    assert ("a correction that fits no one finding" in reasons) == is_listed
