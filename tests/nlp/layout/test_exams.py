import pytest

from radline.nlp.layout.exams import covers_chest, exam_title, triage


@pytest.mark.parametrize(
    ("exam", "text", "kind"),
    [
        ("CT THORAX ECG GATED", "Lungs are clear.", "imaging"),
        ("CT CHEST", "Normal.", "imaging"),
        ("", "No acute disease.", "imaging"),
        ("PET/CT SKULL BASE TO THIGH", "Chest: avid 9 mm nodule.", "imaging"),
        ("CT ABDOMEN PELVIS", "Lung bases: 5 mm right lower lobe nodule.", "imaging"),
        ("CTA BRAIN AND CAROTIDS", "FINDINGS: A 7 mm nodule in the left lung apex.", "imaging"),
        ("CT GUIDED LUNG BIOPSY", "Three specimens were taken from the RUL mass.", "imaging"),
        ("SURGICAL PATHOLOGY", "Lung, right upper lobe: adenocarcinoma.", "pathology"),
        ("SURGICAL PATHOLOGY", "Colon polyp: tubular adenoma.", None),
        ("CT ABDOMEN PELVIS", "A 12 mm adrenal nodule.", None),
        ("MRI KNEE", "HISTORY: Right upper lobe cancer.\nFINDINGS: Joint effusion.", None),
        ("MRI BRAIN", "The basilar artery is patent.", None),
        ("CBC", "Haemoglobin 13.1.", None),
    ],
)
def test_a_document_is_kept_when_it_reports_on_the_lungs(exam, text, kind):
    assert triage(exam, "", text)[0] == kind


@pytest.mark.parametrize(
    ("exam", "category", "kind"),
    [
        *(
            (title, "", "imaging")
            for title in (
                "CT CH W CON",
                "XR CHEST POST CATH LAB",
                "CT CHEST SP LOBECTOMY",
                "CHEST 2 VIEWS CP",
                "CHEST PAT",
                "CT CHEST - PATH CORRELATION",
            )
        ),
        ("CT CHEST", "Clinical Note", "imaging"),
        ("", "SP", "pathology"),
        ("CT GUIDED LUNG BIOPSY", "SP", "pathology"),
        ("CYTOLOGY, CT GUIDED FNA", "", "pathology"),
        ("Panel", "CH", None),
        ("LAB BLOOD FILM", "", None),
    ],
)
def test_a_code_counts_only_in_its_own_field(exam, category, kind):
    assert triage(exam, category, "Diagnosis: right upper lobe nodule.")[0] == kind


@pytest.mark.parametrize(
    ("exam", "text", "covers"),
    [
        ("CT CH W CON", "Normal.", True),
        ("CT", "CT CHEST WITHOUT CONTRAST\nNormal.", True),
        ("CT", "The lungs are clear.", True),
        ("CT", "Scarring at the lung bases. Normal mediastinum. The liver has a cyst.", True),
        ("CT", "No acute intracranial hemorrhage.", False),
        ("CT", "HISTORY: Lung cancer.\nFINDINGS: No brain mass. Recommend chest CT.", False),
        ("CT", "CT ABDOMEN AND PELVIS\nThe lungs are clear.", False),
        ("CT W CONTRAST", "Lung bases are clear. Liver normal.", False),
        ("CT", "COMPARISON:\nCT chest of May\nFINDINGS: The visualized lungs are clear. Normal neck.", False),
        ("", "EXAM: CT HEAD COMPARISON: CT chest.", False),
    ],
)
def test_a_bare_title_covers_the_chest_only_if_the_report_shows_it(exam, text, covers):
    assert covers_chest(exam, text) == covers


def test_a_title_is_completed_from_the_opening_and_never_from_advice():
    assert exam_title("CT", "Exam: CT ABDOMEN\nLiver normal.") == "Exam: CT ABDOMEN"
    assert exam_title("", "A nodule. Recommend chest CT in 3 months.") == ""
    assert exam_title("XR", "CT CHEST\nClear.") == "XR"
