import pytest
from support import read

OWN = "IMPRESSION: 4 mm lingular nodule. Lung-RADS 2. CT in 12 months.\n"


@pytest.mark.parametrize(
    "quoted",
    [
        "Lung-RADS categories: 2 benign, CT in 12 months. 3 likely benign, CT in 6 months. 4B: biopsy.",
        "\nLung-RADS 1: no nodules\nLung-RADS 3: needs CT in 6 months\nLung-RADS 4B: biopsy advised",
        "Grade I: mild stenosis. Grade II: moderate stenosis. Grade III: occlusion. Surgery consult advised.",
        "\nFleischner guidelines:\n\nOne nodule of 6-8 mm: CT at 6 months.\n\nNodule >8 mm: do PET.",
        "Nodules under 6 mm need no follow-up. Nodules over 8 mm should have a PET or a biopsy.",
    ],
)
def test_a_legend_is_neither_finding_nor_advice(quoted):
    reading = read(OWN + quoted)
    assert [f.size_mm for f in reading.findings] == [4]
    assert [a.months for a in reading.recommendations] == [12]


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("Fleischner guidelines apply.\nA 12 mm adrenal nodule is present.", [12]),
        ("Lung-RADS category 4A: 9 mm nodule, previously 6 mm.", [9]),
        ("LR-3: 8 mm liver lesion.\nLR-4: 14 mm liver lesion.\nLR-5: 25 mm liver lesion.", [8, 14, 25]),
    ],
)
def test_the_patients_own_findings_are_no_legend(text, sizes):
    assert [f.size_mm for f in read(text).findings] == sizes
