import pytest
from support import chart

from radline.history.cancer import known_cancer


def stated(text):
    history = chart(("2024-01-01", "CT CHEST", f"{text}\nA 7 mm nodule in the right lower lobe."))
    return known_cancer(history, history.exams[0])


@pytest.mark.parametrize(
    "text",
    [
        "HISTORY: Breast cancer, assess response.",
        "INDICATION: Assessment of response in stage IV NSCLC.",
        "Known invasive bladder carcinoma, diagnosed last month.",
        "Clinical details: Ca rectum. ? metastases",
        "History: melanoma of the skin of the back.",
        "Several liver metastases.",
        "Evaluate for metastases in known colon cancer.",
        "History: lung cancer; family history of diabetes.",
    ],
)
def test_a_cancer_is_stated(text):
    assert stated(text).quote in text


@pytest.mark.parametrize(
    "text",
    [
        "INDICATION: Lung cancer screening.",
        "Nonsmoker, low risk for lung cancer.",
        "Family history: lung cancer.",
        "History: lung cancer in her father.",
        "Mother diagnosed with breast cancer.",
        "No known malignancy.",
        "No history of smoking, cancer or immunosuppression.",
        "Cancer history: none.",
        "History: weight loss, ?lung cancer.",
        "History: weight loss. Lung cancer?",
        "A spiculated mass, suspicious for primary lung carcinoma.",
        "Adenocarcinoma cannot be excluded.",
        "No evidence of metastatic disease.",
        "History: basal cell carcinoma of the nose.",
        "History: squamous cell skin cancer.",
        "These guidelines do not apply to patients with known cancer.",
    ],
)
def test_no_cancer_is_stated(text):
    assert stated(text) is None


def test_a_cancer_is_known_from_the_report_that_states_it():
    texts = "A 7 mm lung nodule.", "HISTORY: Colon cancer.\nThe nodule is 7 mm.", "The nodule is 7 mm."
    history = chart(*((f"202{year}-01-01", "CT CHEST", text) for year, text in enumerate(texts)))
    found = [known_cancer(history, exam) for exam in history.exams]
    assert [one and one.quote for one in found] == [None, "Colon cancer", "Colon cancer"]
