import pytest

from radline.nlp.layout.exams import triage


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
