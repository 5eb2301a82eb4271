from datetime import date

import pytest
from support import chart

from radline.history.advice.tracking import follow_ups
from radline.history.worklist.attention import agenda
from radline.history.worklist.lesions import lesions
from radline.history.worklist.ranking import rank
from radline.history.worklist.verdicts import verdict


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
    assert "abdominal aortic aneurysm, 60 mm" in item.reason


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
    listed = series(*map(sentence.format, sizes))
    assert [where for where, status in listed if status == "growing"] == ([organ] if organ else [])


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
        ("8 mm RUL nodule. 4 mm LLL nodule. No follow-up is needed.", True),
        ("Stable 8 mm RUL nodule. 4 mm LLL nodule. No follow-up is needed.", False),
    ],
)
def test_only_its_own_dismissal_or_plan_quiets_a_nodule(text, is_listed):
    assert any(item.kind == "nodule" for item in items(("2020-01-01", "CT CHEST", text))) == is_listed


def lung(*texts, title="CT CHEST"):
    return items(*((f"{2020 + year}-01-01", title, text) for year, text in enumerate(texts)))


@pytest.mark.parametrize(
    "text",
    [
        "Partly calcified 22 mm lingular nodule, worrying for cancer.",
        "Spiculated 15 mm nodule on the left oblique fissure.",
        "13 mm lingular nodule, either a granuloma or a carcinoma.",
        "Spiculated 18 mm lingular nodule. Thyroid cyst, which needs no follow-up.",
        "Bulky lingular mass, suspicious for malignancy.",
        "Solid lingular nodule with a volume of 500 mm3.",
        "Spiculated 13 mm lingular nodule. CT in a year is advised.",
    ],
)
def test_a_nodule_is_not_excused_by_what_only_sounds_harmless(text):
    item, *_ = (item for item in lung(text) if item.kind == "nodule")
    assert (item.status, "calcified" in item.lesion) == ("needs a decision", False)


@pytest.mark.parametrize(
    ("before", "after", "is_growing"),
    [
        ("9 mm ground-glass nodule", "9 mm part-solid nodule with a 4 mm solid component", True),
        ("15 mm nodule with a 3 mm solid component", "13 mm nodule with an 8 mm solid component", True),
        ("nodule, mean diameter 6 mm", "11 mm nodule", True),
        ("6 mm nodule, volume 120 mm3", "7 mm nodule, volume 180 mm3", True),
        ("6 mm nodule, volume 120 mm3", "6 mm nodule, volume 140 mm3", False),
        ("3 mm nodule", "nodule, 4 mm, previously 3 mm", False),
        ("9 x 9 x 3 mm nodule", "9 x 9 mm nodule", False),
        ("8 mm nodule", "10 x 6 mm nodule", False),
    ],
)
def test_growth_compares_like_with_like(before, after, is_growing):
    found = lung(f"Lingula: {before}.", f"Lingula: {after}.")
    assert any(item.status == "growing" for item in found) == is_growing


def test_growth_against_the_radiologists_word_shows_both():
    item, *_ = lung("6 mm lingular nodule.", "Unchanged 10 mm lingular nodule.")
    assert "6 mm to 10 mm" in item.reason
    assert "though the report calls it stable" in item.reason


def test_growth_counts_only_while_it_is_current():
    grew = ("4 mm lingular nodule.", "7 mm lingular nodule.")
    assert lung(*grew)[0].status == "growing"
    assert lung(*grew, *["Stable 7 mm lingular nodule."] * 3) == ()


def test_sizes_on_an_x_ray_do_not_prove_stability():
    film = ("2018-01-01", "XR CHEST", "9 mm lingular nodule.")
    (item,) = items(film, ("2021-01-01", "CT CHEST", "9 mm solid lingular nodule."))
    assert (item.basis, item.size_mm) == ("guideline", 9)


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("7 mm solid lingular nodule. Lung-RADS 3.", "2020-07-02"),
        ("9 mm solid lingular nodule. Lung-RADS 4A.", "2020-04-01"),
        ("7 mm solid lingular nodule. Follow-up according to Fleischner.", "2020-12-31"),
    ],
)
def test_a_bare_category_or_guideline_gets_its_due_date(text, due):
    (item,) = lung(text)
    assert (str(item.due), item.basis, item.size_mm is not None) == (due, "guideline", True)


@pytest.mark.parametrize(
    ("text", "is_listed"),
    [
        ("4 mm solid lingular nodule.", False),
        ("4 mm solid lingular nodule. An optional CT in 12 months.", False),
        ("Smoker. 4 mm solid lingular nodule. If high risk, CT in 12 months is recommended.", True),
    ],
)
def test_an_optional_ct_needs_no_decision(text, is_listed):
    assert bool(lung(text)) == is_listed


def test_risk_outranks_lateness():
    def of(patient, *exam):
        history = chart(exam)
        return agenda(history, follow_ups(history)).model_copy(update={"patient_id": patient})

    film = of("film", "2019-01-01", "XR CHEST", "Right lower lobe pneumonia. Repeat X-ray in 6 weeks.")
    screen = of("screen", "2020-01-01", "CT LUNG SCREENING", "17 mm solid lingular nodule. Lung-RADS 4B.")
    first, _ = rank([film, screen], date(2020, 1, 10))
    assert (first.patient_id, "Lung-RADS 4B" in first.items[0].reason) == ("screen", True)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("11 mm lingular nodule with central calcification.", "benign calcification"),
        ("7 mm solid lingular nodule. CT in 6 months is advised.", "it has a plan, CT in 6 months"),
        ("Never smoker. 4 mm solid lingular nodule.", "Fleischner 2017 gives no routine follow-up"),
    ],
)
def test_a_quiet_lesion_has_a_cited_reason(text, reason):
    history = chart(("2020-01-01", "CT CHEST", text))
    (one,) = lesions(history, follow_ups(history))
    found = verdict(one)
    assert (found.status, found.reason, found.citation.quote in text) == (None, reason, True)


@pytest.mark.parametrize(
    ("later", "is_listed"),
    [("The lingular opacity persists.", True), ("The lingular opacity has resolved.", False)],
)
def test_a_condition_is_judged_by_the_next_exam(later, is_listed):
    first = "Lingular opacity. Repeat X-ray in 6 weeks. If it has not cleared, CT should be obtained."
    assert [item.test for item in lung(first, later, title="XR CHEST")] == (["CT"] if is_listed else [])


def test_advice_in_case_of_growth_is_no_plan():
    (item,) = lung("Suspicious 15 mm lingular nodule. Biopsy is recommended if it grows.")
    assert item.reason.endswith("suspicious, with no plan")


@pytest.mark.parametrize(
    ("texts", "is_listed"),
    [
        (["9 mm lingular nodule.\n\nADDENDUM: That was dictated in error. The lungs are clear."], False),
        (["Possible 9 mm lingular nodule. On thin slices there is no pulmonary nodule."], False),
        (["9 mm lingular nodule. The lungs are otherwise clear."], True),
        (["9 mm lingular nodule. It is neither calcified nor on a fissure."], True),
    ],
)
def test_a_nodule_that_the_report_takes_back_is_not_listed(texts, is_listed):
    assert bool(lung(*texts)) == is_listed


@pytest.mark.parametrize(
    ("sentence", "is_listed"),
    [("Isthmus 3 mm.", False), ("Isthmus 9 mm, suspicious.", True), ("There is a 14 mm whorl.", True)],
)
def test_a_bare_measurement_of_anatomy_is_not_worth_a_call(sentence, is_listed):
    text = f"FINDINGS: {sentence}\nIMPRESSION: Otherwise normal thyroid."
    assert bool(series(text, title="US THYROID")) == is_listed


def test_an_aneurysm_that_a_later_exam_omits_is_listed():
    first = "45 mm abdominal aortic aneurysm. Rescan in 12 months."
    assert series(first, "Gallstones.", title="US ABDOMEN") == [("vessel", "needs a decision")]


def test_a_non_diagnostic_biopsy_settles_nothing():
    first = ("2020-01-01", "CT CHEST", "Suspicious 18 mm lingular nodule. Biopsy is recommended.")
    results = ("Nondiagnostic.", "Adenocarcinoma.")
    later = [
        ("2020-02-01", "SURGICAL PATHOLOGY", f"DIAGNOSIS: Lung, lingula, biopsy: {one}") for one in results
    ]
    assert [len(items(first, one)) for one in later] == [1, 0]


def test_negative_nodes_do_not_diagnose_the_nodule():
    first = ("2020-01-01", "CT CHEST", "Suspicious 18 mm lingular nodule. EBUS is recommended.")
    nodes = ("2020-02-01", "CYTOLOGY", "DIAGNOSIS: Lymph node, station 7, FNA: Negative for malignancy.")
    assert [item.lesion for item in items(first, nodes)] == ["lingular nodule"]


@pytest.mark.parametrize(
    "texts",
    [
        ["3 cm observation in segment VII. Small varices.\nIMPRESSION: Segment VII, LR-5."],
        ["The infrarenal aorta reaches 58 mm outer wall to outer wall."],
        ["2 cm fluid density lesion in the pancreatic body."],
        ["12 mm left adrenal nodule, probably benign.", "25 mm left adrenal nodule."],
        ["15 mm liver lesion. MRI or CT in 3 weeks.", "Scout images only. No diagnostic information."],
    ],
)
def test_a_need_outside_the_lung_is_listed_however_it_is_put(texts):
    assert series(*texts)


@pytest.mark.parametrize(
    "text",
    [
        "Bulky left hilar mass.\nIMPRESSION: Bronchogenic carcinoma until proven otherwise.",
        "Suspicious 2 cm lingular nodule. Discharged from the day unit at noon.",
    ],
)
def test_a_feared_mass_is_not_quieted_by_a_turn_of_phrase(text):
    assert [item.status for item in lung(text)] == ["needs a decision"]


def test_an_optional_exam_waits_until_it_is_time_to_book_it():
    history = chart(("2020-01-01", "MRI BRAIN", "12 mm meningioma. An MRI in two years would be reasonable."))
    found = agenda(history, follow_ups(history))
    assert [len(rank([found], day)) for day in (date(2021, 6, 1), date(2021, 12, 15))] == [0, 1]


@pytest.mark.parametrize(
    ("first", "title", "later"),
    [
        ("9 mm RUL nodule. CT in 12 months.", "CT CHEST", "No nodules in the left lung."),
        (
            "9 mm RUL nodule. CT in 12 months.",
            "CT CHEST",
            "The apices were cut off. The lung bases are clear.",
        ),
        ("9 mm RUL nodule.", "CT ABDOMEN", "Lung bases are clear. No nodules."),
        ("4.9 cm abdominal aortic aneurysm.", "CT CHEST", "No aortic aneurysm."),
        ("3 cm pancreatic head mass.", "CT ABDOMEN", "Small gallstones."),
        ("3 cm indeterminate liver mass.", "CT ABDOMEN", "Small effusion."),
        ("2 cm left renal mass. CT in 12 months.", "CT ABDOMEN", "The right kidney is normal."),
        (
            "4 cm left ovarian mass. Ultrasound in 12 months.",
            "US PELVIS",
            "The left ovary is not visualized.",
        ),
        ("2 cm liver lesion. MRI is recommended.", "MRI LIVER", "The patient could not tolerate the exam."),
    ],
)
def test_an_exam_that_says_nothing_of_a_lesion_does_not_clear_it(first, title, later):
    assert items(("2020-01-01", "CT CHEST ABDOMEN PELVIS", first), ("2021-01-01", title, later))
