import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import chart

from radline import Report, Settings, build_timeline
from radline.history.guidelines.tables import table
from radline.history.guidelines.telling import assessment_statement

SCREEN = "LOW DOSE CT LUNG SCREENING"


def last(*exams):
    history = chart(*exams)
    return [one for one in history.timeline.assessments if one.report_id == history.exams[-1].report_id]


def of_ct(text, title="CT CHEST"):
    return last(("2024-01-10", title, text))


@pytest.mark.parametrize(
    ("text", "months"),
    [
        ("Never smoker. Solid right lower lobe nodule, 7 x 3 mm.", None),
        ("Solid right lower lobe nodule, 7 x 3 mm.", (12, 12)),
        ("Solid right lower lobe nodule, 7 x 4 mm.", (6, 12)),
        ("Solid right lower lobe nodule, 8.4 mm.", (6, 12)),
        ("Solid right lower lobe nodule, 8.5 mm.", (3, 3)),
        ("Solid right lower lobe nodule with a volume of 180 mm3.", (6, 12)),
        ("7 mm solid right lower lobe nodule. 3 mm solid lingular nodule.", (3, 6)),
        ("7 mm solid right lower lobe nodule. 3 mm calcified lingular granuloma.", (6, 12)),
        ("5 mm ground-glass nodule in the lingula.", None),
        ("15 mm ground-glass nodule in the lingula.", (6, 12)),
        ("9 mm part-solid nodule in the lingula, with a 3 mm solid component.", (3, 6)),
        ("7 mm triangular perifissural nodule in the right middle lobe.", None),
        ("12 mm lingular nodule with popcorn calcification.", None),
        ("12 mm lingular nodule with eccentric calcification.", (3, 3)),
    ],
)
def test_fleischner_goes_by_the_rounded_mean_the_density_the_number_and_the_risk(text, months):
    assert [(one.guideline, one.months) for one in of_ct(text)] == [("fleischner", months)]


@pytest.mark.parametrize(
    "history",
    ["Woman aged 29.", "History of colon cancer.", "Renal transplant, on tacrolimus."],
)
def test_fleischner_leaves_out_the_young_those_with_cancer_and_the_immunosuppressed(history):
    assert of_ct(f"HISTORY: {history}\nFINDINGS: 7 mm solid lingular nodule.") == []


@pytest.mark.parametrize(
    ("advice", "agreement"),
    [
        ("CT in 9 months is advised.", "agrees"),
        ("CT in 3 months is advised.", "sooner"),
        ("CT in 2 years is advised.", "later"),
        ("A chest X-ray in 6 months is advised.", "missing"),
        ("Adrenal CT in 6 months is advised.", "missing"),
        ("Follow-up per Fleischner guidelines.", "agrees"),
        ("", "missing"),
    ],
)
def test_the_reports_own_advice_is_compared(advice, agreement):
    assert of_ct(f"7 mm solid lingular nodule. {advice}")[0].agreement == agreement


def test_an_assessment_says_what_it_rests_on_and_what_was_unknown():
    history = chart(("2024-01-10", "CT CHEST", "Lingular nodule, 4 mm."))
    (one,) = history.timeline.assessments
    assert one.unknown == ("the patient's risk", "the patient's age", "its density")
    assert (one.optional, one.citations[0].quote) == (True, "Lingular nodule, 4 mm")
    assert "Radiology 2017" in one.source
    assert "Fleischner 2017 gives an optional CT" in assessment_statement(history, one).text


@pytest.mark.parametrize(
    ("earlier", "text", "category"),
    [
        (None, "No nodules.", "1"),
        (None, "5.9 mm solid lingular nodule.", "2"),
        (None, "6 mm solid lingular nodule.", "3"),
        (None, "8 mm solid lingular nodule.", "4A"),
        (None, "15 mm solid lingular nodule.", "4B"),
        (None, "9 mm spiculated solid lingular nodule.", "4X"),
        (None, "22 mm ground-glass lingular nodule.", "2"),
        (None, "12 mm part-solid lingular nodule with a 6 mm solid component.", "4A"),
        (None, "4 mm endobronchial nodule in the left main bronchus.", "4A"),
        ("No nodules.", "4 mm solid lingular nodule.", "3"),
        ("No nodules.", "8 mm solid lingular nodule.", "4B"),
        ("4 mm solid lingular nodule.", "5.5 mm solid lingular nodule.", "2"),
        ("4 mm solid lingular nodule.", "5.6 mm solid lingular nodule.", "4A"),
        ("7 mm solid lingular nodule.", "Unchanged 7 mm solid lingular nodule.", "2"),
        ("10 mm solid lingular nodule.", "Unchanged 10 mm solid lingular nodule.", "3"),
    ],
)
def test_lung_rads_goes_by_size_and_by_the_last_screen(earlier, text, category):
    before = [("2023-07-10", SCREEN, earlier)] if earlier else []
    found = last(*before, ("2024-01-10", SCREEN, text))
    assert [(one.guideline, one.category) for one in found] == [("lung-rads", category)]


def test_a_stated_category_is_kept_beside_one_that_differs():
    history = chart(("2024-01-10", SCREEN, "9 mm solid lingular nodule. Lung-RADS 2."))
    (one,) = history.timeline.assessments
    assert (one.stated, one.category, one.agreement) == ("2", "4A", "later")
    assert "the report states category 2, and Lung-RADS" in assessment_statement(history, one).text


@pytest.mark.parametrize(
    ("text", "months"),
    [
        ("4 mm solid lingular nodule.", None),
        ("5 mm solid lingular nodule.", (12, 12)),
        ("7 mm solid lingular nodule.", (3, 3)),
        ("7 mm solid lingular nodule, volume 70 mm3.", None),
        ("5 mm ground-glass lingular nodule.", (3, 3)),
    ],
)
def test_bts_is_chosen_by_a_setting(text, months):
    report = Report(patient_id="P1", report_id="R1", date="2024-01-10", exam="CT CHEST", text=text)
    (one,) = build_timeline([report], Settings(nodule_guideline="bts")).assessments
    assert (one.guideline, one.months) == ("bts", months)


@pytest.mark.parametrize(
    ("text", "gives"),
    [
        ("Infrarenal abdominal aortic aneurysm, 4.3 cm.", "imaging at 12 months"),
        ("Infrarenal abdominal aortic aneurysm, 5.8 cm.", "a surgical opinion"),
        ("2 cm left adrenal nodule.", "adrenal CT"),
        ("2 cm left adrenal nodule, 4 HU.", None),
        ("7 mm left adrenal nodule.", None),
        ("2 cm left thyroid nodule.", "ultrasound"),
        ("12 mm left thyroid nodule.", None),
        ("25 mm enhancing left renal mass.", "a urologist's opinion"),
        ("25 mm simple left renal cyst.", None),
        ("2 cm cyst in the pancreatic tail.", "imaging at 6 to 12 months"),
        ("Subcarinal node, 17 mm in short axis.", "CT at 3 to 6 months, or PET/CT"),
    ],
)
def test_an_incidental_finding_needs_a_plan_past_its_threshold(text, gives):
    assert [one.gives for one in of_ct(text, "CT NECK CHEST ABDOMEN")] == ([gives] if gives else [])


def test_no_assessment_looks_at_a_later_report():
    exams = [
        ("2023-01-10", "CT CHEST", "7 mm solid lingular nodule."),
        (
            "2023-09-10",
            "CT CHEST",
            "HISTORY: Lymphoma.\nFINDINGS: The lingular nodule is a benign hamartoma.",
        ),
    ]
    assert chart(*exams).timeline.assessments == chart(exams[0]).timeline.assessments


@pytest.mark.parametrize("name", ["fleischner", "bts"])
@settings(derandomize=True, deadline=None)
@given(
    density=st.sampled_from(["solid", "part-solid", "ground-glass"]),
    sizes=st.lists(st.integers(1, 30), min_size=2, max_size=2).map(sorted),
    several=st.booleans(),
    risk=st.sampled_from([None, "low", "high"]),
)
def test_a_larger_new_nodule_never_waits_longer(name, density, sizes, several, risk):
    facts = {"density": density, "several": several, "risk": risk, "steady": 0}
    smaller, larger = (table(name).rule_for({**facts, "mm": size}).months or (99, 99) for size in sizes)
    assert larger[1] <= smaller[1]


@pytest.mark.parametrize(
    ("history", "months"),
    [
        ("Tobacco: never. Family history of lung cancer: no.", None),
        ("HIV negative, not on immunosuppressants. Smoker.", (12, 12)),
        ("Declined lung cancer screening last year. Smoker.", (12, 12)),
    ],
)
def test_a_history_that_says_no_does_not_count_as_yes(history, months):
    found = of_ct(f"HISTORY: {history}\nFINDINGS: 4 mm solid lingular nodule.")
    assert [(one.guideline, one.months) for one in found] == [("fleischner", months)]


@pytest.mark.parametrize(
    ("text", "months"),
    [
        ("Solid lingular nodule, 8 x 6 mm. So there is a 7 mm lingular nodule.", (6, 12)),
        ("Two ground glass nodules, 5 mm in the lingula and 4 mm in the right lower lobe.", (3, 6)),
    ],
)
def test_nodules_are_counted_once_each_and_with_their_density(text, months):
    assert of_ct(text)[0].months == months
