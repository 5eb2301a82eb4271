import json

import pytest
from support import ROOT

from radline.metrics.coreference import Coreference
from radline.metrics.rouge import Alignment, rouge_l

REFERENCE_CASES = ROOT.parent / "shared/data/coreference/cases.json"


def scored(key, response):
    coreference = Coreference()
    coreference.add([set(cluster) for cluster in key], [set(cluster) for cluster in response])
    return coreference


def test_coreference_on_a_case_worked_out_on_paper():
    # The response splits abc and adds a stray x to de.
    result = scored(["abc", "de"], ["ab", "c", "dex"])
    assert [result.share("muc", m) for m in ("recall", "precision")] == pytest.approx([2 / 3, 2 / 3])
    assert [result.share("b3", m) for m in ("recall", "precision")] == pytest.approx([11 / 15, 13 / 18])
    assert [result.share("ceafe", m) for m in ("recall", "precision")] == pytest.approx([0.8, 1.6 / 3])


@pytest.mark.skipif(
    not REFERENCE_CASES.exists(), reason="the reference scorer's cases are not part of the project"
)
def test_coreference_agrees_with_the_reference_scorer():
    cases = [
        case for case in json.loads(REFERENCE_CASES.read_text()) if not case["response_repeats_a_mention"]
    ]
    compared = 0
    for case in cases:
        for ours, theirs in (("muc", "muc"), ("b3", "bcub"), ("ceafe", "ceafe")):
            if expected := case["expected"].get(theirs):
                assert scored(case["key"], case["response"]).f1(ours) == pytest.approx(
                    expected["f1"], abs=1e-4
                ), case["id"]
                compared += 1
    assert compared > 40


def test_rouge_l():
    assert rouge_l("New RUL nodule, 5 mm", "5 mm rul nodule") == pytest.approx(2 * 2 / 9)
    assert rouge_l("", "x") == 0


def test_alignment_counts_missed_duplicate_and_unnecessary():
    alignment = Alignment()
    alignment.add(["left effusion", "emphysema"], ["left effusion", "small left effusion", "cardiomegaly"])
    assert alignment.scores() == pytest.approx(
        {"rouge_l": 60, "missed": 50, "duplicate": 50, "unnecessary": 200 / 3}
    )
