"""Sentences with a word of change that is not the finding's change today."""

import pytest
from support import report

from radline.nlp.reading import read_report


def findings(text):
    return read_report(report(text)).findings


@pytest.mark.parametrize(
    ("text", "change"),
    [
        # Overtaken by a later word
        ("The effusion resolved but has since recurred.", "new"),
        ("The effusion, which had resolved, has returned.", "worse"),
        ("The pneumothorax, previously resolved, is again seen.", None),
        ("The pneumothorax is said to have resolved but is clearly present.", None),
        ("The RUL mass had been stable but is now enlarging.", "worse"),
        ("After initial improvement the pneumonia has worsened.", "worse"),
        ("The pneumonia had worsened and is now improving.", "better"),
        ("The effusion had resolved by March.", "resolved"),
        # "No longer"
        ("The effusion is no longer loculated.", None),
        ("The RUL mass no longer abuts the aorta.", None),
        ("The nodule is no longer stable.", "worse"),
        ("The nodule is no longer growing.", "stable"),
        ("The nodule is no longer clearly visible.", "resolved"),
        ("There is no longer a pneumothorax.", "resolved"),
        ("The effusion no longer remains.", "resolved"),
        ("The left ureter is no longer dilated.", "resolved"),
        ("The nodule is no longer seen, being obscured by consolidation.", None),
        # Still to come
        ("Resolution of the pneumonia should be confirmed.", None),
        ("Expected resolution of the opacity has not occurred.", None),
        ("Once the pneumonia has cleared, repeat CT.", None),
        ("After the drainage the effusion has resolved.", "resolved"),
        ("The RUL mass is to be resected next week.", None),
        ("The RUL mass cannot be resected.", None),
        ("Stability of the 6 mm nodule cannot be assessed.", None),
        # Of something else
        ("The air bronchograms in the consolidation have disappeared.", None),
        ("The last of the effusion has gone.", "resolved"),
        ("Pain has resolved but the liver abscess persists.", None),
        ("Worsening symptoms with a stable 6 mm nodule.", "stable"),
        ("New onset cough; 9 mm RUL nodule.", None),
        ("The nodule is larger than the adjacent artery.", None),
        ("Nodules from 3 mm to 9 mm.", None),
        # Of a part
        ("Two of the three liver metastases have resolved.", "better"),
        ("The left effusion has resolved, the right has not.", "better"),
        # Two ways at once
        ("Liver metastases are fewer but larger.", "worse"),
        ("Some of the nodules are smaller and some are larger.", "worse"),
        ("No change in size of the 7 mm nodule, but it is now more solid.", "worse"),
        ("No significant change in the effusion or new pneumothorax.", "stable"),
    ],
)
def test_the_change_is_the_one_that_holds_today(text, change):
    assert [finding.change for finding in findings(text)] == [change]


def test_stable_to_larger_is_growth_in_doubt():
    [nodule] = findings("Stable to slightly increased 8 mm nodule.")
    assert (nodule.change, nodule.is_change_hedged) == ("worse", True)


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("The RUL nodule has increased 3 mm since the prior.", [(None, None)]),
        ("The RUL mass grew 1 cm.", [(None, None)]),
        ("The nodule is up 2 mm at 8 mm.", [(8, None)]),
        ("THE NODULE HAS SHRUNK TO 4 MM.", [(4, None)]),
        ("The aneurysm would be repaired at 5.5 cm; it is currently 4.9 cm.", [(49, None)]),
        ("RUL nodule 8 mm and LLL nodule 5 mm, previously 6 and 4 mm.", [(8, 6), (5, 4)]),
    ],
)
def test_an_amount_of_change_or_a_limit_is_no_size(text, sizes):
    assert [(f.size_mm, f.measurement and f.measurement.previous_mm) for f in findings(text)] == sizes
