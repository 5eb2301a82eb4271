from pathlib import Path

import pytest
from support import read

from radline.nlp.words.profiles import CHEST

LINES = Path(__file__).with_name("sentences.txt").read_text("utf-8").splitlines()
CASES = [line.split(" => ") for line in LINES if line and not line.startswith("#")]


def summary(finding):
    size = f"{finding.size_mm:g}" if finding.size_mm else None
    return " | ".join(part or "-" for part in (finding.type, finding.place.side, size, finding.change))


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_what_a_sentence_says_of_the_lungs(text, expected):
    findings = [f for f in read(text.replace("\\n", "\n")).findings if f.organ in CHEST]
    assert ("; ".join(map(summary, findings)) or "none") == expected


def test_the_quote_is_the_whole_clause():
    findings = read("IMPRESSION:\n1. Small left effusion, unchanged, and a new 4 mm RUL nodule.").findings
    assert [f.text for f in findings] == ["Small left effusion, unchanged", "a new 4 mm RUL nodule"]


def test_all_that_a_measurement_says_is_kept():
    text = "RUL nodule (series 4, image 88), 13 x 10 mm, mean 11.5 mm, 620 mm3, with a 3 mm solid component."
    (finding,) = read(text).findings
    size = finding.measurement
    assert (size.axes_mm, size.mean_mm, size.solid_mm, size.volume_mm3) == ((13, 10), 11.5, 3, 620)
    assert (finding.series, finding.image, size.is_bound) == (4, 88, False)


def test_a_size_for_several_nodules_is_a_bound():
    (finding,) = read("Bilateral pulmonary nodules up to 6 mm.").findings
    assert (finding.size_mm, finding.measurement.is_bound) == (6, True)


@pytest.mark.parametrize(
    ("text", "uncertain"),
    [
        ("Possible left effusion.", True),
        ("Possible 9 mm lingular nodule.", True),
        ("Pneumonia is not excluded.", True),
        ("RLL opacity, likely pneumonia.", False),
    ],
)
def test_hedged_findings_are_kept_and_marked(text, uncertain):
    assert [f.uncertain for f in read(text).findings] == [uncertain]


@pytest.mark.parametrize(
    ("text", "kind", "test", "months", "days", "condition"),
    [
        ("Low-dose CT in 6 months is recommended.", "imaging", "low-dose CT", 6, 182, None),
        ("Recommend radiographs in 6-8 weeks.", "imaging", "X-ray", 2, 56, None),
        ("Please repeat CXR in 6/52.", "imaging", "X-ray", 2, 42, None),
        ("IMPRESSION: Continue annual screening.", "imaging", "low-dose CT", 12, 365, None),
        ("Follow-up in three months is advised.", "imaging", "imaging", 3, 91, None),
        ("If high risk, chest CT at 12 months is advised.", "imaging", "CT", 12, 365, "If high risk"),
        ("Suggest CT in 1 year, or sooner if symptomatic.", "imaging", "CT", 12, 365, None),
        ("PET/CT is recommended.", "imaging", "PET/CT", None, None, None),
        ("CT-guided biopsy is advised.", "biopsy", "biopsy", None, None, None),
        ("Thoracic surgery consultation is advised.", "referral", "referral", None, None, None),
    ],
)
def test_recommendation(text, kind, test, months, days, condition):
    (advice,) = read(text).recommendations
    assert (advice.kind, advice.test, advice.months, advice.days, advice.condition) == (
        kind,
        test,
        months,
        days,
        condition,
    )


@pytest.mark.parametrize(
    "text",
    [
        "No further imaging follow-up is needed.",
        "Follow-up CT is not required.",
        "The CT recommended in 2018 was not performed.",
        "INDICATION: CT recommended in 6 months.\nFINDINGS: Clear.",
        "Clear.\n\nLung-RADS key: 3, probably benign, 6 month LDCT is recommended.",
    ],
)
def test_what_is_no_advice(text):
    assert read(text).recommendations == ()


@pytest.mark.parametrize("gap", [" ", "\n"])
def test_a_bare_trend_does_not_cross_a_heading(gap):
    (finding,) = read(f"A 5 mm lingular nodule.{gap}CONCLUSION: Worsening.").findings
    assert (finding.text, finding.change) == ("A 5 mm lingular nodule", None)


@pytest.mark.parametrize(
    ("text", "types"),
    [
        ("Nodules: RUL 4 mm. Pulmonary trunk 34 mm.", ["nodule", "enlargement"]),
        ("Nodules: RUL 4 mm; ascending aorta 45 mm.", ["nodule", "enlargement"]),
        ("Nodules: RUL 4 mm. Spleen 16 cm.", ["nodule", "enlargement"]),
        ("Nodules: RUL 4 mm. Left adrenal 14 mm.", ["nodule", "nodule"]),
        ("Metastases: Spleen 22 mm.", ["metastasis"]),
    ],
)
def test_a_header_lends_no_noun_to_a_structure_that_is_only_measured(text, types):
    assert [finding.type for finding in read(text).findings] == types


@pytest.mark.parametrize(
    ("diagnosis", "is_listed"),
    [("Probable sarcoid", True), ("Favor lymphoma", True), ("Likely infection", False)],
)
def test_a_named_disease_that_no_finding_holds_is_listed(diagnosis, is_listed):
    unplaced = read(f"Enlarged hilar nodes. IMPRESSION: {diagnosis}.").unplaced
    assert [item.text for item in unplaced] == [diagnosis] * is_listed
