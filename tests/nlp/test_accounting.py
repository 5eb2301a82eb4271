import random

import pytest
from support import report, timeline

from radline import Report
from radline.nlp.reading import read_report

NORMAL = [
    "The lungs are clear.",
    "No effusion or pneumothorax.",
    "The liver enhances homogenously.",
    "Heart size is upper normal.",
    "There is no disease progression in the liver.",
    "Contrast was injected through the left arm.",
    "The spleen measures 10 cm.",
    "Findings were discussed with the referrer.",
]
READ = [
    "A 6 mm nodule lies in the right upper lobe.",
    "Small left effusion.",
    "Chest CT in 6 months is advised.",
]
UNREAD = ["The left kidney droops and wanders.", "The right hilum is drawn skywards.", "Gibbous pancreas."]


def unplaced(*texts):
    return [(item.text, item.may_be) for item in timeline(*texts).unplaced]


@pytest.mark.parametrize("text", NORMAL + READ)
def test_what_is_understood_is_not_listed(text):
    assert unplaced(text) == []


@pytest.mark.parametrize("text", UNREAD)
def test_unknown_words_about_the_body_are_listed(text):
    assert unplaced(text) == [(text.rstrip("."), None)]


def test_a_normal_statement_does_not_excuse_the_rest_of_its_sentence():
    assert len(unplaced("The liver is normal, but the spleen has wandered.")) == 1


def test_a_size_that_no_finding_holds_may_be_a_lesion():
    assert unplaced("Normal heart.\n\nA whorl of 23 mm is noted.") == [
        ("A whorl of 23 mm is noted", "lesion")
    ]


def test_a_finding_that_joins_no_row_is_listed():
    assert unplaced("Normal heart.\n\nThe mass has grown.") == [("The mass has grown", "lesion")]
    assert unplaced("3 cm RUL mass.", "The mass has grown.") == []


def test_a_diagnosis_for_a_finding_of_the_same_report_is_not_listed():
    assert unplaced("FINDINGS: 15 mm RUL nodule.\nIMPRESSION: Highly suspicious for adenocarcinoma.") == []


def test_a_relative_word_is_no_trend_on_a_first_exam():
    first, second = (
        timeline("Increased opacity at the left base.", "Increased opacity at the left base.")
        .groups[0]
        .findings
    )
    assert (first.change, second.change) == (None, "worse")


def test_no_sentence_is_lost_whatever_stands_around_it():
    rng = random.Random(3)
    for _ in range(200):
        sentences = rng.sample(NORMAL + READ + UNREAD, rng.randint(1, 8))
        text = "FINDINGS:\n" + rng.choice([" ", "\n", "\n\n"]).join(sentences)
        reading = read_report(report(text))
        quoted = [item.text for item in (*reading.findings, *reading.recommendations, *reading.unplaced)]
        for sentence in set(sentences) - set(NORMAL):
            assert any(sentence.rstrip(".") in quote for quote in quoted), text
        for item in reading.unplaced:
            assert text[item.span.start : item.span.end] == item.text
            assert f"{item.text}." in sentences


def test_a_denial_does_not_excuse_what_stands_before_it():
    assert len(unplaced("There is a whorl beside the trachea, and no mass.")) == 1


def test_a_size_on_the_other_side_is_not_swallowed_by_the_last_finding():
    result = timeline("A 30 mm right upper lobe mass. It has a twin in the left upper lobe measuring 18 mm.")
    assert sorted(f.size_mm for group in result.groups for f in group.findings) == [18, 30]


def test_a_list_of_places_and_sizes_after_its_noun_gives_a_row_for_each():
    result = timeline(
        "Several nodules. For example right lower lobe 18 mm, left upper lobe 14 mm, lingula 4 mm."
    )
    assert {f.size_mm for group in result.groups for f in group.findings} >= {18, 14, 4}


def test_a_finding_that_is_dropped_beside_another_is_listed():
    assert len(unplaced("There is emphysema, and there is thickening of the pulmonary whorls.")) == 1


def test_a_count_of_lesions_that_each_have_a_row_is_not_listed():
    text = (
        "Two new lesions are seen in the liver. One in segment VII is 21 mm, and one in segment V is 13 mm."
    )
    assert unplaced("Normal liver.", text) == []


def test_an_impression_in_unknown_words_is_listed_though_it_names_no_organ():
    assert unplaced("IMPRESSION:\n1. Boerhaave.\n2. Category 2.") == [("Boerhaave", None)]


@pytest.mark.parametrize(
    "text",
    [
        "The liver is normal in size with a whorled surface",
        "Liver of normal size, whorled",
        "Mild whorling of an otherwise normal liver",
        "Normal spleen and whorled pancreas",
        "Whorly pancreas and normal spleen",
        "The kidneys are normal and the bladder is puckered",
        "The bowel is normal apart from puckering",
        "The aortic valve is puckered without stenosis",
        "No effusion, mild puckering of the liver",
        "No change in the whorl in the liver",
        "Mild emphysema and a puckered liver",
        "There is a whorl in the left breast, which fits the patient's history",
        "Mildly slim canal",
        "The heart is deviated to the left",
        "Mass effect on the pons, with no edema",
        "The canal is rather tight",
    ],
)
def test_a_known_statement_excuses_no_unknown_one_beside_it(text):
    assert len(unplaced(f"Clear lungs.\n\n{text}.")) == 1


@pytest.mark.parametrize(
    "text",
    [
        "The zonules, frenula and liver are normal",
        "Normal liver, zonules and frenula",
        "Zonules of the liver: normal",
        "No whorls, frills or puckering in the liver",
        "Whorls and frills are not seen in the liver",
        "No liver mass with frilly borders is seen",
        "Within the hepatic zonules, no mass is seen",
        "It was compared with the scan of the referring hospital",
    ],
)
def test_unknown_words_that_are_denied_or_called_normal_are_not_listed(text):
    assert unplaced(f"Clear lungs.\n\n{text}.") == []


def test_the_bedside_is_passed_over_until_it_is_a_verdict():
    assert unplaced("FINDINGS: The fetal pole is floppy.") == []
    assert len(unplaced("IMPRESSION: The fetal pole is floppy.")) == 1
    assert len(unplaced("FINDINGS: The fetal pole is floppy, in keeping with demise.")) == 1


def test_an_impression_that_sums_up_no_finding_is_listed():
    assert len(unplaced("IMPRESSION: Mild bilateral lower extremity obstructive disease.")) == 1


def test_advice_of_a_control_that_names_no_test_is_listed():
    assert len(unplaced("Right upper lobe pneumonia. A control after antibiotics is advised.")) == 1


@pytest.mark.parametrize(
    "text",
    [
        "The axillary nodes have lost their normal bean shape",
        "Loss of normal texture in the left frontal lobe",
    ],
)
def test_what_has_lost_its_normal_look_is_shown_or_listed(text):
    reading = read_report(report(f"{text}."))
    assert reading.findings or reading.unplaced


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("Left renal calculus measuring 4.5 x 3.2.", [None]),
        ("Left renal cyst measuring 4.5 x 3.2.", [45]),
        ("RUL nodule measures 2.4 x 2.1, spiculated.", [None]),
        ("RUL nodule measures 8.", [None]),
        ("RUL nodule measuring one and a half centimeters.", [None]),
        ("Liver metastases in segments 2, 6 and 8, measuring 2.1 and 1.2 cm.", [None, None, None]),
        ("Cysts in the liver and left kidney measure 12 and 30 mm respectively.", [None, 30]),
        ("Target lesions:\n1. Spleen 1.9 cm; 2.4 cm", [19]),
        ("Lesion | 05/02/2000 | 01/04/2000\nRUL nodule | 6 mm | 11 mm", [6]),
    ],
)
def test_a_size_that_cannot_be_told_is_listed(text, sizes):
    reading = read_report(report(text))
    assert [f.size_mm for f in reading.findings] == sizes
    assert [item.may_be for item in reading.unplaced] == ["lesion"]


@pytest.mark.parametrize(("day", "size"), [("2024-06-03", 11), ("2024-05-02", 6)])
def test_the_exams_date_tells_whether_a_table_puts_the_day_first(day, size):
    text = "Lesion | 05/02/2024 | 03/06/2024\nRUL nodule | 6 mm | 11 mm"
    reading = read_report(Report(patient_id="P1", report_id="R1", date=day, exam="CT CHEST", text=text))
    assert ([f.size_mm for f in reading.findings], reading.unplaced) == ([size], ())


@pytest.mark.parametrize(
    "line",
    [
        "Whorl A   post / sub   3.3 x 2.1 x 1.8",
        "WHL resolved",
        "A dwarf spleen of 11 mm lies beside it",
    ],
)
def test_shorthand_that_measures_or_compares_is_listed(line):
    assert [text for text, _ in unplaced(f"No effusion.\n\n{line}")] == [line]


def test_a_line_that_seems_to_wrap_into_a_row_is_still_read():
    text = (
        "The left ovary holds a simple cyst of 31 mm, color score 1\n"
        "RT KIDNEY  new calculus 4 mm  lower pole\n"
    )
    assert 31 in [finding.size_mm for finding in read_report(report(text)).findings]


@pytest.mark.parametrize(
    "line", ["B has grown", "The second has vanished", "New homogeneous marrow uptake is whorled"]
)
def test_a_change_in_something_unnamed_is_listed(line):
    assert [text for text, _ in unplaced(f"No effusion.\n\n{line}.")] == [line]


@pytest.mark.parametrize(
    "line",
    [
        "The portal vein is not patent",
        "The carotid is no longer patent",
        "There is no flow in the left testis",
        "The bowel wall does not enhance",
        "No effusion 12 mm RUL nodule",
        "The liver around the 3 cm mass is normal",
    ],
)
def test_a_denial_that_is_itself_a_finding_is_listed(line):
    assert [text for text, _ in unplaced(f"The heart is normal.\n\n{line}.")] == [line]
