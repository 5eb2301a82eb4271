import pytest
from support import read

from radline.domain.reports import Report
from radline.nlp.aims import is_for
from radline.nlp.reading import ParsedReport, read_report
from radline.nlp.recommendations import unread_advice


def advice(title, text):
    report = Report(patient_id="P1", report_id="R1", date="2020-01-01", exam=title, text=text)
    return read_report(report).recommendations


@pytest.mark.parametrize(
    ("title", "text", "expected"),
    [
        ("CT CHEST", "Pericardial effusion. Suggest echocardiogram.", ("heart", "echocardiogram", None)),
        ("CT CHEST", "RUL mass. Recommend brain MRI.", ("brain", "MRI", None)),
        ("CT CHEST", "IMPRESSION:\n1. RUL nodule.\n2. Adrenal nodule. CT in 6 months.", ("adrenal", "CT", 6)),
        ("CT CHEST", "IMPRESSION: RUL nodule. Fatty liver. CT in 6 months.", ("lung", "CT", 6)),
        (
            "CT CHEST",
            "RUL nodule. A 2 cm thyroid nodule. Ultrasound is advised.",
            ("neck", "ultrasound", None),
        ),
        (
            "CT CHEST",
            "IMPRESSION: Breast mass. Outpatient diagnostic mammogram.",
            ("breast", "mammogram", None),
        ),
        ("CT CHEST", "RUL nodule. Urology referral is advised.", ("kidney", "referral", None)),
        ("CT CHEST", "RUL nodule. Biopsy of the thyroid nodule is advised.", ("neck", "biopsy", None)),
        ("CT CHEST", "2 cm thyroid nodule. Recommend endocrine review.", ("neck", "referral", None)),
        ("CT ABDOMEN", "Thickened sigmoid colon. Colonoscopy is advised.", ("bowel", "colonoscopy", None)),
        ("CT ABDOMEN", "IMPRESSION: 12 mm pancreatic cyst. MRCP in 2 years.", ("pancreas", "MRCP", 24)),
        ("CT ABDOMEN", "2 cm liver lesion. Recommend MRI of the abdomen.", ("liver", "MRI", None)),
        ("CT ABDOMEN", "6 mm right lower lobe nodule. Chest CT in 6 months.", ("lung", "CT", 6)),
        ("CT ABDOMEN", "3 cm liver mass. Ultrasound-guided biopsy is advised.", ("liver", "biopsy", None)),
        ("MAMMOGRAM", "Annual screening mammography is recommended.", ("breast", "mammogram", 12)),
        ("MAMMOGRAM", "IMPRESSION: Continue annual screening.", ("breast", "imaging", 12)),
        ("MRI PELVIS", "CT is poor for brain lesions and MRI is recommended.", ("brain", "MRI", None)),
        ("CT CHEST", "Aortic aneurysm warrants cardiothoracic referral.", ("vessel", "referral", None)),
        ("CT ABDOMEN", "2 cm liver lesion. Further evaluation with MRI.", ("liver", "MRI", None)),
        ("CT ABDOMEN", "Pancreatic cyst. Biennial MRI is advised.", ("pancreas", "MRI", 24)),
        (
            "CT ABDOMEN",
            "IMPRESSION:\n1. Liver mass.\n2. Renal mass.\n3. Suggest MDT.",
            ("liver", "referral", None),
        ),
        ("MRI BRAIN", "IMPRESSION: No change. Follow-up in half a year.", ("brain", "imaging", 6)),
        ("US AORTA", "IMPRESSION: No change. Suggest 2 yearly ultrasound.", ("vessel", "ultrasound", 24)),
    ],
)
def test_advice_has_its_organ_test_and_interval(title, text, expected):
    assert [(a.organ, a.test, a.months) for a in advice(title, text)] == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Recommend chest CT in 3 months and thyroid ultrasound.", {"lung": 3, "neck": None}),
        ("Recommend thyroid ultrasound now, and chest CT in 3 months.", {"lung": 3, "neck": None}),
        ("Recommend chest CT and brain MRI in 3 months.", {"lung": 3, "brain": 3}),
        ("Recommend renal ultrasound or CT in 6 months.", {"kidney": 6}),
    ],
)
def test_one_sentence_may_advise_for_several_organs(text, expected):
    assert {a.organ: a.months for a in advice("CT CHEST", text)} == expected


@pytest.mark.parametrize(
    "words",
    [
        "Please let us know.",
        "The MRI features suggest a haemangioma.",
        "A normal result should not delay a biopsy.",
        "Interval growth at 3 months.",
        "Correlate with MRI of 3/4/2019.",
        "Aneurysms of 3 cm, every 3 years; 4 cm, every 12 months; 5.5 cm or more, refer for repair.",
        "Normal renal ultrasound.",
        "Ultrasound shows a cyst.",
        "No follow-up ultrasound is needed.",
        "Duplex kidney, as one should expect.",
    ],
)
def test_a_test_that_is_only_named_is_not_advised(words):
    assert advice("US ABDOMEN", f"IMPRESSION: {words}") == ()


def test_an_addendum_withdraws_only_its_own_organs_advice():
    text = "Recommend chest CT and thyroid ultrasound.\nADDENDUM: The thyroid ultrasound is no longer needed."
    assert [a.organ for a in advice("CT CHEST", text)] == ["lung"]


@pytest.mark.parametrize(
    ("text", "is_kept"),
    [("Enlarged subcarinal node, for which CT is advised.", True), ("Adrenal CT is advised.", False)],
)
def test_advice_of_a_chest_scan_concerns_the_lung_service(text, is_kept):
    assert [is_for(a, {"lung"}) for a in advice("CT CHEST", text)] == [is_kept]


ORIGINAL = "FINDINGS: 8 mm lingular nodule.\nIMPRESSION: Recommend chest CT in 6 months."


@pytest.mark.parametrize(
    "layout",
    [
        "MRN: 1\n======== ADDENDUM 1 ========\n{added}\n======== Original Report ========\n{original}",
        "Addendum:\n{added}\n\n{original}",
        "Addendum Begins\nIMPRESSION: {added}\nAddendum Ends\n{original}",
        "ADDENDUM: {added}\nORIGINAL REPORT: 8 mm lingular nodule. Recommend chest CT in 6 months.",
        "{original}\n******** ADDENDUM #2 ********\n{added}",
    ],
)
@pytest.mark.parametrize(
    ("added", "months"),
    [
        ("Old films show no growth. The chest CT is no longer required.", []),
        ("Recommend chest CT in 3 months instead.", [3]),
        ("The referrer was told by phone.", [6]),
    ],
)
def test_an_addendum_wins_wherever_it_is_printed(layout, added, months):
    assert [a.months for a in advice("CT CHEST", layout.format(added=added, original=ORIGINAL))] == months


def unread(text):
    report = Report(patient_id="P1", report_id="R1", date="2020-01-01", exam="CT CHEST", text=text)
    parsed = ParsedReport(report)
    passages = [one for one, _ in unread_advice(report, parsed.passages, parsed.reading().recommendations)]
    return [text[p.sentence.start : p.sentence.end] for p in passages]


@pytest.mark.parametrize(
    "sentence",
    [
        "It might be wise to keep an eye on this",
        "Excision should be discussed",
        "A mediastinoscopy will be needed to settle it",
        "This deserves to be investigated further",
        "MRI on completion of therapy",
        "PET post cycle 4",
        "Another modality would be better suited to evaluate this",
    ],
)
def test_advice_that_is_not_understood_is_listed(sentence):
    assert unread(f"A 9 mm nodule in the lingula. {sentence}.") == [sentence]


@pytest.mark.parametrize(
    "sentence",
    [
        "CT in 3 months is advised",
        "No follow-up is needed",
        "Biopsy is not warranted",
        "A PET was recommended last year",
        "Clinical correlation is recommended",
        "Infection should be considered",
        "Stable CT after therapy",
        "CT in 3 months is advised.\nADDENDUM: The CT is no longer needed",
    ],
)
def test_advice_that_is_understood_is_not_listed(sentence):
    assert unread(f"A 9 mm nodule in the lingula. {sentence}.") == []


def advised(sentence):
    return [(a.test, a.days) for a in advice("CT CHEST", f"A 9 mm nodule in the lingula. {sentence}")]


@pytest.mark.parametrize(
    "sentence",
    [
        "Please refer to the cardiac report.",
        "Please refer to the abdominal CT for the liver.",
        "It is not considered enlarged by CT criteria.",
        "It is considered harmless on MRI.",
        "Infection is suggested on this CT.",
        "The PET advised by the other clinic is unnecessary.",
        "I disagree with the proposed biopsy.",
        "A PET would not add anything, and should be avoided.",
        "He did not attend for the scheduled CT.",
        "Follow-up with her physician is recommended.",
        "Clinical follow-up is advised.",
        "This scan fulfils the recommendation for CT in 12 months.",
    ],
)
def test_what_only_looks_like_advice(sentence):
    assert advised(sentence) == unread(f"A 9 mm nodule in the lingula. {sentence}") == []


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Recommend follow-up to show clearing.", [("imaging", None)]),
        ("Follow until resolution.", [("imaging", None)]),
        ("Follow-up is advised. CT in 6 months is recommended.", [("CT", 182)]),
        ("It can be followed up in 6 months.", [("imaging", 182)]),
        ("F/U CXR 6-8 WKS.", [("X-ray", 56)]),
        ("Rpt CT 3/12.", [("CT", 91)]),
        ("In a former smoker CT is advised.", [("CT", None)]),
        ("A granuloma; needs no further imaging.", []),
        ("CT suggested.", [("CT", None)]),
        ("Thyroid cyst, outpatient ultrasound. Bones intact.", [("ultrasound", None)]),
        ("Refer to pulmonology.", [("referral", None)]),
        ("A scan is booked for 6 months time.", [("imaging", 182)]),
        ("Please arrange a CT for two weeks from now.", [("CT", 14)]),
        ("Recommend CT at 3, 12 and 24 months.", [("CT", 91)]),
        ("Recommend CT, since MRI is contraindicated.", [("CT", None)]),
        ("It is too small for PET or biopsy, so CT in a year is advised.", [("CT", 365)]),
    ],
)
def test_advice_in_few_words_or_with_a_test_rejected(sentence, expected):
    assert advised(sentence) == expected


@pytest.mark.parametrize(
    ("sentence", "urgent"),
    [
        ("Recommend an urgent CT.", True),
        ("If it does not clear, urgent CT is advised.", True),
        ("Recommend a non-emergent CT.", False),
        ("CT is advised, but need not be done immediately.", False),
        ("This should prompt a CT.", False),
        ("The opacity immediately below the hilum needs a CT.", False),
    ],
)
def test_urgency_must_be_meant(sentence, urgent):
    assert [a.urgent for a in advice("XR CHEST", sentence)] == [urgent]


@pytest.mark.parametrize(
    ("first", "added", "expected"),
    [
        ("CT in 6 months.", "PET is advised instead.", ["PET/CT"]),
        ("Continue annual screening.", "Upgraded to Lung-RADS 4B. Biopsy is advised.", ["biopsy"]),
        ("Biopsy is advised.", "The biopsy is no longer needed.", []),
        ("CT in 6 months.", "The size is revised. A biopsy is also advised.", ["CT", "biopsy"]),
    ],
)
def test_an_addendum_replaces_advice_of_any_kind(first, added, expected):
    assert [test for test, _ in advised(f"\nIMPRESSION: {first}\nADDENDUM: {added}")] == expected


@pytest.mark.parametrize(
    ("words", "months"),
    [
        *((f"{length} years", 18) for length in ("1 1/2", "1-1/2", "1½", "one and a half", "1.5")),
        ("a year and a half", 18),
        ("1/2 year", 6),
        ("1-2 years", 24),
    ],
)
def test_an_interval_may_have_a_half(words, months):
    assert [a.months for a in advice("CT CHEST", f"5 mm RUL nodule. CT in {words} is advised.")] == [months]


@pytest.mark.parametrize(
    ("sentence", "tests"),
    [
        ("It meets ACR TI-RADS criteria for FNA.", ["biopsy"]),
        ("It does not meet criteria for FNA.", []),
        ("Biopsy proven benign, stable five years.", []),
        ("MDT agrees that no more scans are needed.", []),
        ("Ultrasound is recommended at 15 mm or more in patients over 35.", []),
        ("Any clinically suspicious lump should be biopsied.", []),
        ("Your doctor may recommend further imaging or a biopsy.", []),
    ],
)
def test_a_rule_for_everyone_is_not_this_patients_advice(sentence, tests):
    assert [one.test for one in advice("US THYROID", f"IMPRESSION: Left thyroid nodule. {sentence}")] == tests


@pytest.mark.parametrize(
    ("sentence", "months"),
    [
        ("I have assigned Lung-RADS 3 and suggest a CT in six months.", [6]),
        ("Advice: control CT over 12 months.", [12]),
        ("Further imaging isn't warranted.", []),
        ("For reference: under 6 mm, no follow-up; over 8 mm, consider CT at 3 months.", []),
    ],
)
def test_the_readers_own_advice_is_told_from_a_rule_and_from_none(sentence, months):
    assert [one.months for one in advice("CT CHEST", f"7 mm RUL nodule. {sentence}")] == months


@pytest.mark.parametrize(
    ("words", "organs"),
    [
        ("Iliac aneurysm, vascular surgery consult", ["vessel"]),
        ("Renal mass - refer to urology", ["kidney"]),
        ("Renal mass; urgent urology opinion", ["kidney"]),
        ("Renal mass, urology consult was obtained", []),
        ("Renal mass, as in the urology referral", []),
        ("Renal cyst, no urology referral", []),
        ("Renal cyst, urology referral not needed", []),
    ],
)
def test_a_referral_needs_no_verb(words, organs):
    reading = read(f"IMPRESSION: {words}.")
    assert [one.organ for one in reading.recommendations if one.kind == "referral"] == organs
    assert not (organs and reading.unplaced)


OPENING = (
    "The study is of good quality, and is compared with the one before it. The lungs are clear throughout. "
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A 9 mm cyst lies in the pancreatic tail (MRCP 2 yrs).", ("MRCP", 24)),
        ("The collection can be drained, with repeat CT 4/52 afterwards.", ("CT", 1)),
        ("The vascular team will want an MRA at one year.", ("MRA", 12)),
    ],
)
def test_terse_advice_in_the_middle_of_a_report_is_read(text, expected):
    found = advice("CT ABDOMEN", f"{OPENING}{text} The bones are normal.")
    assert [(one.test, one.months) for one in found] == [expected]


@pytest.mark.parametrize(
    ("text", "is_listed"),
    [
        ("The heart is large, echo if not already done", True),
        ("A 12 mm thyroid nodule - US when convenient, which need not delay treatment", True),
        ("Rebooked for 6/12", True),
        ("MUGA suggested", True),
        ("I would not leave it longer than 6 months before the next scan", True),
        ("Pneumonia is suggested", False),
        ("The cyst was on the CT 6 months ago", False),
    ],
)
def test_a_request_in_passing_is_never_lost(text, is_listed):
    text = f"{OPENING}{text}. The bones are normal."
    reading = read_report(Report(patient_id="P1", report_id="R1", date="2020-01-01", exam="CT", text=text))
    assert bool(reading.recommendations or [u for u in reading.unplaced if u.may_be == "advice"]) == is_listed


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I would not wait 6 months; repeat CT in 2 months.", [("CT", 2)]),
        ("Recommend against biopsy; CT in 6 months instead.", [("CT", 6)]),
        ("Do not delay biopsy.", [("biopsy", None)]),
    ],
)
def test_what_advice_turns_down_is_not_advised(text, expected):
    assert [(one.test, one.months) for one in advice("CT CHEST", f"{OPENING}{text}")] == expected
