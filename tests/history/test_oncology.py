"""A cancer's history, from the reports' words to the rows, the response, the summary and the answers."""

from datetime import date

import pytest
from support import chart, store_histories
from support.cancer import BASELINE, scans

from radline import ask


def answer(question, *texts):
    store_histories(P1=scans(*texts))
    return ask("P1", question, as_of=date(2027, 1, 1))


def summary(*texts):
    return " ".join(one.text for one in chart(*scans(*texts)).timeline.summary)


MARKERS = (
    "SURGICAL PATHOLOGY::DIAGNOSIS: Liver, segment 7, core biopsy: Metastatic adenocarcinoma.\n"
    "COMMENT: NRAS is wild type. A KRAS mutation is present. PD-L1 CPS 12. Mismatch repair is intact."
)


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("KRAS status?", "KRAS mutation is present"),
        ("Is he NRAS positive?", "NRAS is wild type"),
        ("PD-L1?", "CPS 12"),
        ("Any biomarkers?", "NRAS is wild type"),
        ("What is the EGFR result?", "don't say"),
    ],
)
def test_a_biomarker_is_quoted_from_the_pathology(question, words):
    assert words in answer(question, BASELINE, MARKERS).answer


def test_the_summary_gives_the_biomarkers():
    assert "NRAS is wild type; A KRAS mutation is present; PD-L1 CPS 12; Mismatch" in summary(
        BASELINE, MARKERS
    )
