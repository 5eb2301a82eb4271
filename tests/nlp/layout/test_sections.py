import pytest
from support import read

from radline.nlp.text.sentences import split_sentences


def types(text):
    return [finding.concepts[0] for finding in read(text).findings]


@pytest.mark.parametrize(
    "text",
    [
        "Technique: Plain scan.\n\nDiagnosis:\n\nThe lingula holds a 9 mm nodule.",
        "[Diagnosis]\n9 mm lingular nodule.",
        "Dx: 9 mm lingular nodule.",
        "Findings: The heart is normal.\nDiagnosis: 9 mm lingular nodule.",
        "HISTORY: Wheeze. There is a 9 mm nodule in the lingula.\nIMPRESSION: See above.",
        "TECHNIQUE: Plain scan. 9 mm lingular nodule.\nIMPRESSION: See above.",
        "Indication: wheeze\nComparison: None. The lingula shows a 9 mm nodule.",
        "FINDINGS: The heart is normal.\nNote: There is a 9 mm nodule in the lingula.",
        "FINDINGS: The heart is normal.\nComparison: The lingular nodule is now 9 mm.",
        "Reference: liver SUV 2.1.\nAvid 9 mm nodule in the left upper lobe.",
        "Recommendation: CT in a year.\nThere is a 9 mm nodule in the left upper lobe.",
        "There is a 9 mm nodule in the lingula.\nFindings: Nothing else.",
        "HISTORY: pneumonia TECHNIQUE: plain FINDINGS: no effusion IMPRESSION: 9 mm lingular nodule",
        "Indication: Effusion. Pneumonia last month. Report: 9 mm lingular nodule",
        "INDICATION: pneumothorax FINDINGS No effusion IMPRESSION 9 mm lingular nodule",
        "FINDINGS: Pleura: No effusion Lungs: 9 mm lingular nodule",
        "IMPRESSION: 1.No effusion.2.Lingular nodule of 9 mm.3.No pneumothorax.",
        "IMPRESSION: (1) no effusion (2) lingular nodule of 9 mm",
    ],
)
def test_no_heading_swallows_a_finding(text):
    assert [(f.concepts[0], f.size_mm) for f in read(text).findings] == [("nodule", 9)]


@pytest.mark.parametrize(
    "opening",
    [
        "Diagnosis: pneumonia",
        "Background: emphysema",
        "Injection site: left wrist",
        "Cannula position: right hand",
        "HISTORY:\n1. Pneumonia.\n2. Left effusion.\n",
        "History: An outside CT showed a nodule. The patient has emphysema.",
        "REASON FOR THE TEST: pneumonia",
        "PMH: emphysema",
        "Technique: Thin slices, lung nodule protocol.",
    ],
)
def test_the_story_and_the_method_are_no_findings(opening):
    assert types(f"{opening}\nThe lungs are clear.") == []


def test_the_background_of_a_liver_template_is_a_finding():
    assert "cirrhosis" in types("Background: Cirrhosis.\nObservation 1: segment 4, 18 mm, LR-4.")


def test_a_bracket_that_closes_on_a_number_is_no_list():
    text = "1) A nodule (see image 2) lies in the lingula"
    assert [text[s.start : s.end] for s in split_sentences(text)] == [text[3:]]


@pytest.mark.parametrize(
    "text",
    [
        "The follow-up film revealed a new left effusion.",
        "On this follow-up study, a new left effusion.",
        "Compared with the patient's prior film, a new left effusion.",
    ],
)
def test_naming_the_follow_up_exam_drops_nothing(text):
    assert types(text) == ["pleural effusion"]


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("IMPRESSION: 1.No effusion.2.5 mm lingular nodule.", 5),
        ("1.No effusion.\n2.5 mm lingular nodule.", 5),
        ("1. No effusion. 2.5 mm lingular nodule.", 2.5),
        ("1.No effusion.7.5 mm lingular nodule.", 7.5),
        ("No effusion.2.5 mm lingular nodule.", 2.5),
    ],
)
def test_a_number_is_an_items_only_where_the_list_expects_it(text, size):
    assert [finding.size_mm for finding in read(text).findings] == [size]
