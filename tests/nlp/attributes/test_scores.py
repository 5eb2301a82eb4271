import pytest
from support import read


def scores(text):
    """Each scored finding's size, with its scores."""
    found = [(f.size_mm, f"{score.name} {score.value}") for f in read(text).findings for score in f.scores]
    return list(dict.fromkeys(found))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("24 mm segment VIII lesion with washout (LR-5).", [(24, "LI-RADS 5")]),
        ("Liver: 12 mm lesion in segment II. No washout. LI-RADS 3.", [(12, "LI-RADS 3")]),
        ("The 17 mm segment III lesion is upgraded from LR-3 to LR-5.", [(17, "LI-RADS 5")]),
        ("22 mm segment VI lesion, LR-4 (previously LR-3).", [(22, "LI-RADS 4")]),
        ("Treated 30 mm liver lesion, LR-TR non viable.", [(30, "LI-RADS TR nonviable")]),
        (
            "A 9 mm lesion in segment II, LR-3, and a 26 mm lesion in segment VII, LR-5.",
            [(9, "LI-RADS 3"), (26, "LI-RADS 5")],
        ),
        ("Left breast mass, 14 mm.\n\nIMPRESSION: BIRADS IVb.", [(14, "BI-RADS 4B")]),
        ("Right thyroid nodule measuring 16 mm, ACR TI-RADS category TR4.", [(16, "TI-RADS 4")]),
        ("11 mm lesion in the left peripheral zone of the prostate. PI-RADS v2.1: 4.", [(11, "PI-RADS 4")]),
        ("3.6 cm left renal cyst, Bosniak 2F.", [(36, "Bosniak IIF")]),
        ("RUL nodule 11 mm. Brock risk 18.5%, Herder 72%.", [(11, "Brock 18.5%"), (11, "Herder 72%")]),
        ("9 mm LLL nodule (malignancy risk 7% by the Brock model).", [(9, "Brock 7%")]),
        ("Left axillary node, 14 mm, Deauville score of 4.", [(14, "Deauville 4")]),
        ("38 mm RUL mass. Provisional stage cT2a N0 M0.", [(38, "TNM cT2aN0M0")]),
        ("38 mm RUL mass, in keeping with stage IB disease.", [(38, "stage IB")]),
        ("The RUL mass is now 18 mm (PR).", [(18, "response partial response")]),
        ("Partial response of the 18 mm RUL mass.", [(18, "response partial response")]),
        (
            "18 mm RUL mass. Partial response.\n9 mm liver lesion. Mixed response.",
            [(18, "response partial response"), (9, "response mixed response")],
        ),
        ("The RUL mass is now 18 mm, a partial response.", [(18, "response partial response")]),
        ("Emphysema. 7 mm RUL nodule.\n\nLung-RADS v2022 category: 3S", [(7, "Lung-RADS 3")]),
        (
            "FINDINGS: 9 mm RUL nodule. 3 mm LLL nodule.\nIMPRESSION: 9 mm RUL nodule.\nLung-RADS 4A.",
            [(9, "Lung-RADS 4A")],
        ),
        (
            "9 mm RUL nodule. Lung-RADS 4A.\n3 mm LLL nodule. Lung-RADS 2.",
            [(9, "Lung-RADS 4A"), (3, "Lung-RADS 2")],
        ),
    ],
)
def test_a_score_goes_to_its_lesion(text, expected):
    assert scores(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "9 mm RUL nodule. 3 mm LLL nodule. Lung-RADS 4A.",
        "A 9 mm RUL nodule and a 3 mm LLL nodule, Lung-RADS 4A.",
        "The RUL mass is now 18 mm.\nComment: PR.",
        "IMPRESSION: Progressive disease, with growth of the RUL mass and more pleural fluid.",
        "The RUL mass is 18 mm, and overall there is progressive disease.",
        "Mild emphysema. Lung-RADS 1.",
        "18 mm RUL mass. 12 mm liver metastasis.\nIMPRESSION: Partial response.",
        "2 cm left renal cyst.\nIMPRESSION: Complete response.",
        "14 mm right breast mass.\n\nLeft breast: BI-RADS 1.",
        "12 mm liver lesion.\nLI-RADS key: LR-1 definitely benign; LR-5 definitely HCC.",
        "12 mm liver lesion.\nLR-3 intermediate\nLR-4 probably HCC\nLR-5 definitely HCC",
        "12 mm liver lesion.\nLR-5 = definitely HCC.",
        "8 mm thyroid nodule.\nACR TI-RADS: TR4 FNA if 15 mm or more.",
        "The 12 mm liver lesion does not meet LR-5 criteria.",
        "18 mm RUL mass. No evidence of progressive disease.",
        "18 mm RUL mass, concerning for disease progression.",
        "HISTORY: Stage IV lung cancer, PR after two cycles.\nFINDINGS: 18 mm RUL mass.",
        "12 mm liver lesion, bright on T2 and dark on T1.",
        "20 mm pancreatic mass with a dilated pancreatic duct (PD).",
        "20 mm rectal mass, which explains the PR bleeding.",
    ],
)
def test_a_score_that_is_not_plainly_one_lesions_goes_to_none(text):
    assert scores(text) == []
