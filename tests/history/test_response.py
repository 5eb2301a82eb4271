import datetime
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import chart
from support.cancer import BASELINE, REGROWING, RESPONDING, scans

from radline.domain.answers import as_text
from radline.history.chart import as_of
from radline.history.scope import only_rows_of
from radline.tools.history import HistoryTools
from radline.tools.search import search_words

TWO = "Lung cancer, baseline. Targets: left upper lobe mass 40 mm; liver segment 6 metastasis 20 mm."
SMALLER = "Left upper lobe mass 20 mm. Segment 6 metastasis 10 mm."
SAME = "Left upper lobe mass 40 mm. Segment 6 metastasis 20 mm."
GONE = "The left upper lobe mass has resolved. The segment 6 metastasis has resolved."
NODULES = " Non-target: several small lung metastases."


def responses(*texts):
    return chart(*scans(*texts)).timeline.responses


def last(*texts):
    return responses(*texts)[-1].points[-1]


def targets(*texts):
    timeline = chart(*scans(*texts)).timeline
    names = {group.id: group.name for group in timeline.groups}
    return {names[target.group_id] for target in timeline.responses[-1].targets}


@pytest.mark.parametrize(
    ("cancer", "treatment", "caveat"),
    [("Lymphoma", "chemotherapy", "criteria of their own"), ("Melanoma", "pembrolizumab", "iRECIST")],
)
def test_a_cancer_or_a_treatment_with_other_criteria_makes_the_category_unsure(cancer, treatment, caveat):
    point = last(TWO.replace("Lung cancer", cancer), f"On {treatment}. {SAME.replace('40', '60')}")
    assert (point.category, [caveat in one for one in point.unknown]) == ("PD", [True])


def test_each_follow_up_has_its_sum_nadir_category_and_assessment():
    history = chart(*scans(BASELINE, RESPONDING, REGROWING))
    (response,) = history.timeline.responses
    assert [(p.sum_mm, p.nadir_mm, p.category, p.disagrees) for p in response.points] == [
        (80, None, None, False),
        (40, 80, "PR", False),
        (50, 40, "PD", True),
    ]
    assessed = [one for one in history.timeline.assessments if one.guideline == "recist"]
    assert [(one.report_id, one.category, one.stated) for one in assessed] == [
        ("R2", "PR", "PR"),
        ("R3", "PD", "SD"),
    ]
    assert all(history.texts[c.report_id][c.start : c.end] == c.quote for c in assessed[-1].citations)


def test_the_summary_and_the_tool_give_the_reports_word_first_and_name_the_arithmetic():
    history = chart(*scans(BASELINE, RESPONDING, REGROWING))
    told = HistoryTools(history, history.days[-1], search_words).assess_response()
    for text in (as_text(history.timeline.summary).lower(), " ".join(one.text for one in told).lower()):
        worked_out = "by contrast, recist 1.1, worked out by radline, gives progressive disease"
        assert text.index("stable disease") < text.index(worked_out)
    assert all(one.citations for one in told)


def test_the_summary_leaves_it_out_when_no_treatment_is_judged():
    history = chart(*scans("Known melanoma. A 20 mm liver metastasis.", "The liver metastasis is 21 mm."))
    assert history.timeline.responses[0].points[-1].unknown == ("no report speaks of a treatment",)
    assert "RECIST" not in as_text(history.timeline.summary)


@pytest.mark.parametrize(
    ("later", "category", "sum_mm"),
    [
        ("Left upper lobe mass 2.8 cm, previously 4.0 cm. Segment 6 metastasis 1.4 cm (2.0 cm).", "PR", 42),
        (
            "Lesion | Baseline | Wk 6 | Wk 12\nLUL mass | 40 | 20 | 48\nLiver segment 6 | 20 | 10 | 24",
            "PD",
            72,
        ),
        ("The left upper lobe mass has resolved. The segment 6 metastasis is too small to measure.", "PR", 5),
        ("The left upper lobe mass and the segment 6 metastasis are unchanged.", "SD", 60),
        ("All target lesions have disappeared.", "CR", 0),
        (GONE, "CR", 0),
        (f"{SAME}\n\nATTENDING ADDENDUM: The left upper lobe mass is 14 mm, not 40 mm.", "PR", 34),
        ("The 40 mm left upper lobe mass cannot be measured. Segment 6 metastasis 9 mm.", "NE", None),
        ("The left upper lobe mass could not be delineated. Segment 6 metastasis 9 mm.", "NE", None),
        ("LUL mass 20 mm. The liver metastasis is not visible, so no measurement can be given.", "NE", None),
        ("CT CHEST::Left upper lobe mass 20 mm.", "NE", None),
        ("CT CHEST::Left upper lobe mass 72 mm.", "PD", None),
        (f"{SMALLER} A new 15 mm left adrenal metastasis.", "PD", 30),
        (f"{SMALLER} New peritoneal carcinomatosis.", "PD", 30),
        (f"{SMALLER}\nNew lesions: yes.", "PD", 30),
        (f"{SMALLER}\nNew lesions: none.", "PR", 30),
        (f"{SMALLER} A new 4 mm lingular nodule. This is equivocal, and may be inflammatory.", "PR", 30),
        (f"{SMALLER} A new 8 mm short axis left axillary node.", "PR", 30),
        (f"{SMALLER} A new 20 mm left renal cyst. A new small effusion.", "PR", 30),
        (f"{SAME} There is unequivocal progression of the non-target disease.", "PD", 60),
        (f"{SAME} There is no unequivocal progression of the non-target disease.", "SD", 60),
        (f"{SAME} The change falls short of unequivocal progression.", "SD", 60),
        (f"{SAME}\nUnequivocal progression of non-target lesions: No", "SD", 60),
    ],
)
def test_a_time_point(later, category, sum_mm):
    point = last(TWO, later)
    assert (point.category, point.sum_mm) == (category, sum_mm)


@pytest.mark.parametrize(
    ("rest", "category"),
    [
        ("The small lung metastases persist.", "PR"),
        ("", "PR"),
        ("The small lung metastases have all resolved.", "CR"),
        ("The small lung metastases have markedly increased in size and number.", "PD"),
    ],
)
def test_when_the_targets_have_gone_the_rest_decides(rest, category):
    assert last(TWO + NODULES, f"{GONE} {rest}").category == category


def test_a_node_counts_by_its_short_axis_and_is_normal_under_10_mm():
    sizes = "34 x 20 mm", "30 x 10 mm", "25 x 4 mm", "25 x 9 mm", "25 x 12 mm"
    (response,) = responses(*(f"Melanoma, on nivolumab. Left axillary node {size}." for size in sizes))
    assert [(p.sum_mm, p.category) for p in response.points] == [
        (20, None),
        (10, "PR"),
        (4, "CR"),
        (9, "CR"),
        (12, "PD"),
    ]


def test_a_node_that_became_normal_need_not_be_mentioned_again_but_an_enlarged_one_must():
    first = "Lung cancer, baseline. Left upper lobe mass 40 mm. Subcarinal node 20 mm short axis."
    mass = "Left upper lobe mass 20 mm."
    assert last(first, f"{mass} Subcarinal node 7 mm short axis.", mass).sum_mm == 27
    assert last(first, f"{mass} No lymphadenopathy.").sum_mm == 25
    assert last(first, f"{mass} Subcarinal node 12 mm short axis.", mass).category == "NE"


def test_a_tumour_that_is_never_measured_again_is_not_proposed():
    first = "Colon cancer, baseline. A 55 mm sigmoid mass. A 30 mm segment 7 metastasis."
    later = "The sigmoid mass is less bulky. The segment 7 metastasis is 18 mm."
    assert targets(first, later) == {"liver segment VII metastasis"}


def test_targets_that_merge_are_counted_once():
    first = "Cholangiocarcinoma, baseline. Targets: segment 5 mass 44 mm, segment 8 mass 30 mm."
    assert last(first, "The segment 5 and segment 8 masses have coalesced, and measure 50 mm.").sum_mm == 50


def test_an_equivocal_lesion_is_progression_once_it_is_confirmed():
    doubted = f"{SMALLER} A new 6 mm indeterminate left adrenal nodule."
    (response,) = responses(TWO, doubted, f"{SMALLER} The left adrenal nodule is now a 19 mm metastasis.")
    _, unsure, sure = response.points
    assert (unsure.category, sure.category) == ("PR", "PD")
    assert any("equivocal new lesion" in words for words in unsure.unknown)
    assert any("dates progression" in words for words in sure.unknown)


def test_proposed_targets_are_the_largest_measurable_tumours_two_to_an_organ():
    others = (
        " A 45 mm left renal cyst. A 20 mm left adrenal adenoma. A 9 mm lingular metastasis."
        " A 25 x 12 mm subcarinal node. A 30 mm sclerotic L2 metastasis."
    )
    assert targets(BASELINE + others, RESPONDING) == {
        "liver segment VII metastasis",
        "liver segment III metastasis",
        "right lower lobe metastasis",
    }


@pytest.mark.parametrize(
    "baseline",
    [
        "Targets (RECIST 1.1):\n1. Lingular met 12 mm\n\nNon-target:\n- Left adrenal met 30 mm",
        "A 12 mm lingular met is the target. A left adrenal met is 30 mm.",
        "The target lesion is a 12 mm lingular metastasis. A left adrenal metastasis is 30 mm.",
        "No non-target disease in the chest. Lingular met 12 mm.\nNon-target: left adrenal met 30 mm.",
    ],
)
def test_the_radiologists_targets_outrank_larger_lesions(baseline):
    later = "Lingular metastasis 11 mm. Left adrenal metastasis 10 mm."
    assert targets(f"Known melanoma.\n{baseline}", later) == {"lingular metastasis"}


def test_a_sum_that_is_not_the_reports_own_is_flagged():
    assert "the report's own sum is 45 mm" in last(TWO, f"{SMALLER} Sum of diameters: 45 mm.").unknown
    assert last(TWO, f"On chemotherapy. {SMALLER} Sum 30 mm, previously 60 mm.").unknown == ()


def test_the_response_of_the_targets_alone_is_not_the_stated_response():
    point = last(
        TWO + NODULES, f"{GONE} The small lung metastases persist. Complete response of the target lesions."
    )
    assert (point.category, point.stated) == ("PR", None)


@pytest.mark.parametrize(
    "texts",
    [
        ("A 20 mm left upper lobe nodule.", "The left upper lobe nodule is 30 mm."),
        ("Mother had lung cancer. A 40 mm left upper lobe mass.", "The left upper lobe mass is 50 mm."),
        ("History of breast cancer. A 12 mm lingular nodule.", "The lingular nodule is 12 mm."),
        ("Colon cancer, on FOLFOX. A 7 mm lingular metastasis.", "The lingular metastasis is 5 mm."),
        (TWO,),
    ],
)
def test_no_response_without_a_cancer_a_measurable_tumour_and_a_second_exam(texts):
    assert responses(*texts) == ()


def test_the_baseline_is_the_last_exam_before_treatment_and_a_new_treatment_has_its_own():
    def mass(size, lead=""):
        return f"{lead} The left upper lobe mass measures {size} mm."

    first, second = responses(
        mass(30, "Known lung cancer."),
        mass(40),
        mass(26, "After 2 cycles."),
        mass(50, "After 4 cycles."),
        mass(34, "Switched to docetaxel."),
    )[-2:]
    assert [[(p.sum_mm, p.category) for p in one.points] for one in (first, second)] == [
        [(40, None), (26, "PR"), (50, "PD")],
        [(50, None), (34, "PR")],
    ]


def test_exams_of_a_few_days_are_one_time_point_and_a_film_is_none():
    history = chart(
        *scans(TWO),
        ("2024-02-01", "XR CHEST", "The left upper lobe mass measures 55 mm."),
        ("2024-03-18", "CT CHEST", "Left upper lobe mass 20 mm."),
        ("2024-03-20", "MRI LIVER", "Segment 6 metastasis 10 mm."),
    )
    assert [(p.report_id, p.sum_mm) for p in history.timeline.responses[0].points] == [("R1", 60), ("R4", 30)]


def test_an_earlier_day_and_a_few_organs_show_no_more_than_they_hold():
    timeline = chart(*scans(BASELINE, RESPONDING, REGROWING)).timeline
    assert [p.category for p in as_of(timeline, datetime.date(2024, 4, 1)).responses[0].points] == [
        None,
        "PR",
    ]
    assert as_of(timeline, datetime.date(2024, 2, 1)).responses == ()
    lungs = only_rows_of(timeline, ("lung",))
    assert not lungs.responses
    assert all(one.guideline != "recist" for one in lungs.assessments)


VOICES = (
    lambda a, b, c: (
        f"Left upper lobe mass {a} mm. Segment 6 metastasis {b} mm. Subcarinal node {c} mm short axis."
    ),
    lambda a, b, c: (
        f"The subcarinal node measures {(c + 9) / 10} x {c / 10} cm."
        f" The left upper lobe mass measures {a / 10} cm and the segment 6 liver metastasis {b / 10} cm."
    ),
    lambda a, b, c: (
        f"Targets: LUL {a} mm; liver segment 6, {b} mm; subcarinal node {c} mm SA. Sum {a + b + c} mm."
    ),
    lambda a, b, c: f"Lesion | Size (mm)\nLUL mass | {a}\nLiver segment 6 | {b}\nSubcarinal node (SA) | {c}",
)
SIZES = st.tuples(st.integers(20, 45), st.integers(12, 30), st.integers(15, 25))


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.tuples(SIZES, st.sampled_from(VOICES)), min_size=2, max_size=4))
def test_any_series_in_any_voice_gets_the_category_of_exact_arithmetic(series):
    texts = [voice(*sizes) for sizes, voice in series]
    (response,) = responses(f"Metastatic lung cancer, baseline.\n{texts[0]}", *texts[1:])
    sums = [sum(sizes) for sizes, _ in series]

    def expected(at):
        least = min(sums[:at])
        if sums[at] - least >= 5 and Fraction(sums[at], least) >= Fraction(6, 5):
            return "PD"
        return "PR" if Fraction(sums[at], sums[0]) <= Fraction(7, 10) else "SD"

    assert [point.sum_mm for point in response.points] == sums
    assert [point.category for point in response.points[1:]] == [expected(at) for at in range(1, len(sums))]


@pytest.mark.parametrize(
    ("sizes", "category"),
    [((2.5, 3.0), "PD"), ((2.5, 2.9), "SD"), ((2.0, 2.4), "SD"), ((3.3, 2.31), "PR"), ((3.3, 2.32), "SD")],
)
def test_a_threshold_is_reached_exactly(sizes, category):
    assert (
        last(*(f"Colon cancer. The liver metastasis measures {size} cm." for size in sizes)).category
        == category
    )
