import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import report

from radline.nlp.procedures.results import result_of
from radline.nlp.procedures.specimens import read_specimens

SURGICAL = """SURGICAL PATHOLOGY REPORT
Clinical diagnosis: Carcinoma of the breast.

FINAL DIAGNOSIS:
A. LUNG, RIGHT UPPER LOBE, LOBECTOMY:
   - INVASIVE ADENOCARCINOMA, ACINAR PREDOMINANT, 2.1 CM (SEE COMMENT).
   - Visceral pleura: not involved.
   - Bronchial margin: negative for carcinoma.
B. LYMPH NODE, STATION 7, EXCISION:
   - Three lymph nodes, negative for metastatic carcinoma (0/3).

COMMENT: A metastasis from the breast is excluded.
GROSS DESCRIPTION:
A. Received fresh is a lobe of lung.
"""
BRITISH = """Specimen:
1. Left kidney core
2. Liver core, segment 6

Microscopy:
The first shows no carcinoma.

Conclusion:
1. Oncocytoma.
2. Insufficient for diagnosis.
Reported by: Dr A. Reader
"""


def specimens(text, title="SURGICAL PATHOLOGY"):
    return [sample.specimen for sample in read_specimens(report(text, exam=title))]


def told(text, title="SURGICAL PATHOLOGY"):
    return [(s.organ, s.place.side, s.procedure, s.diagnosis, s.result) for s in specimens(text, title)]


def test_lettered_specimens_are_read_one_by_one():
    assert told(SURGICAL) == [
        ("lung", "right", "LOBECTOMY", "INVASIVE ADENOCARCINOMA, ACINAR PREDOMINANT, 2.1 CM", "malignant"),
        ("node", None, "EXCISION", "Three lymph nodes, negative for metastatic carcinoma (0/3)", "negative"),
    ]
    lung, node = specimens(SURGICAL)
    assert (lung.place.sites[0].level, node.place.structures) == ("upper", ("node/mediastinal/subcarinal",))


def test_a_numbered_diagnosis_takes_its_site_from_the_list_of_specimens():
    assert told(BRITISH) == [
        ("kidney", "left", "core", "Oncocytoma", "benign"),
        ("liver", None, "core", "Insufficient for diagnosis", "non-diagnostic"),
    ]


@pytest.mark.parametrize(
    ("text", "title", "expected"),
    [
        (
            "Core biopsy of the liver shows metastatic adenocarcinoma of lung origin.",
            "HISTOLOGY",
            [("liver", None, "Core biopsy", "metastatic adenocarcinoma of lung origin", "malignant")],
        ),
        (
            "Pre-Operative Diagnosis: Cancer. Final Diagnosis: Lingula, transbronchial biopsies: Granuloma.",
            "PATH",
            [("lung", "left", "transbronchial biopsies", "Granuloma", "benign")],
        ),
        (
            "Diagnosis: Negative for malignant cells.",
            "CYTOLOGY, LEFT PLEURAL FLUID",
            [("pleura", "left", "CYTOLOGY", "Negative for malignant cells", "negative")],
        ),
        (
            "Right breast, core biopsy - fibroadenoma.\nLeft breast, core biopsy - ductal carcinoma.",
            "PATH",
            [
                ("breast", "right", "core biopsy", "fibroadenoma", "benign"),
                ("breast", "left", "core biopsy", "ductal carcinoma", "malignant"),
            ],
        ),
        (
            "DIAGNOSIS\nThyroid, left, FNA:\n1. Benign follicular nodule.\n2. No atypia.",
            "PATH",
            [("neck", "left", "FNA", "Benign follicular nodule. 2. No atypia", "benign")],
        ),
        (
            "Diagnosis: Liver metastasis, core biopsy: no viable tumour.",
            "PATH",
            [("liver", None, "core biopsy", "no viable tumour", "negative")],
        ),
        (
            "Source: EBUS-TBNA 4R\nInterpretation: Positive for malignant cells. Small cell carcinoma.",
            "PATH",
            [
                (
                    "node",
                    "right",
                    "EBUS-TBNA",
                    "Positive for malignant cells. Small cell carcinoma",
                    "malignant",
                )
            ],
        ),
        (
            "Diagnosis: Metastatic lung adenocarcinoma.",
            "PATH",
            [(None, None, None, "Metastatic lung adenocarcinoma", "malignant")],
        ),
        (
            "Diagnosis: Liver, biopsy: carcinoma.\n\nAmended diagnosis: Liver, biopsy: adenoma.",
            "PATH",
            [("liver", None, "biopsy", "adenoma", "benign")],
        ),
        (
            "Clinical history: lung carcinoma.\nSpecimen: RLL biopsy",
            "PATH",
            [("lung", "right", "biopsy", None, None)],
        ),
    ],
)
def test_other_voices(text, title, expected):
    assert told(text, title) == expected


@pytest.mark.parametrize(
    ("sentence", "result"),
    [
        ("Non-small cell carcinoma, favor adenocarcinoma", "malignant"),
        ("Positive for malignant cells", "malignant"),
        ("Squamous cell carcinoma, margins free of carcinoma", "malignant"),
        ("No necrosis, but adenocarcinoma is present", "malignant"),
        ("Metastatic carcinoma in 1 of 10 nodes", "malignant"),
        ("Invasive ductal carcinoma, ER negative", "malignant"),
        ("Triple negative invasive carcinoma", "malignant"),
        ("No evidence of dysplasia, atypia or malignancy", "negative"),
        ("Carcinoma is not identified", "negative"),
        ("Malignant cells: absent", "negative"),
        ("Metastatic carcinoma (0/4)", "negative"),
        ("No granulomas or malignancy", "negative"),
        ("Necrotizing granulomas, negative for malignancy", "benign"),
        ("Benign breast tissue in a patient with a history of carcinoma", "benign"),
        ("Atypical cells, suspicious for adenocarcinoma", "indeterminate"),
        ("Stains are pending to rule out lymphoma", "indeterminate"),
        ("Pre-malignant polyp", "indeterminate"),
        ("Carcinoma is unlikely", "indeterminate"),
        ("Lymphoma cannot be excluded", "indeterminate"),
        ("This does not exclude malignancy", "indeterminate"),
        ("Non-diagnostic: insufficient cells to assess for carcinoma", "non-diagnostic"),
        ("Scant benign bronchial cells, inadequate for diagnosis", "non-diagnostic"),
        ("No vascular invasion, invasive carcinoma 2 cm", "malignant"),
        ("No atypia, carcinoma, or lymphoma", "negative"),
        ("Solitary fibrous tumour", "other"),
    ],
)
def test_a_denied_or_doubted_cancer_is_no_cancer(sentence, result):
    assert result_of(sentence) == result


@given(st.lists(st.sampled_from([*SURGICAL.splitlines(), *BRITISH.splitlines(), ":", "A.", "(see note)"])))
def test_every_citation_is_cut_from_the_report(lines):
    text = "\n".join(lines)
    for citation in (one for specimen in specimens(text) for one in specimen.citations):
        assert citation.quote == text[citation.start : citation.end] != ""


@pytest.mark.parametrize(
    ("text", "organ", "result"),
    [
        ("Clinical history: lung nodule.\nA. Colon, biopsy: Hyperplastic polyp, benign.", "bowel", "benign"),
        (
            "Specimen: Lung, core biopsy.\nDiagnosis: Skeletal muscle, blood. Nondiagnostic.",
            "lung",
            "non-diagnostic",
        ),
    ],
)
def test_the_site_is_the_specimens_and_not_the_historys_or_the_tissues(text, organ, result):
    (sample,) = read_specimens(report(text))
    assert (sample.specimen.organ, sample.specimen.result) == (organ, result)


def test_a_comment_can_make_benign_tissue_non_diagnostic():
    text = "DIAGNOSIS: Lung, core biopsy: Benign parenchyma.\nCOMMENT: This does not account for a mass."
    assert read_specimens(report(text))[0].specimen.result == "non-diagnostic"


def test_a_diagnosis_that_names_the_organ_opens_no_specimen():
    text = "DIAGNOSIS:\nA. LUNG, CORES:\n- PULMONARY HAMARTOMA (cartilage, fat).\n- No malignancy."
    assert [one.specimen.result for one in read_specimens(report(text))] == ["benign"]
