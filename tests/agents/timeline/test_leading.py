"""The check on a model that leads."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import report

from radline import Settings
from radline.domain.findings import AdviceClaim, Claim, Reading
from radline.service.methods import Models

TEXT = "There is a 6 mm solid nodule in the right upper lobe, unchanged from the prior study. No new nodules."
CLAUSE = TEXT.partition(". ")[0]


def check(text, *claims, advice=(), exam="CT CHEST"):
    proposed = Reading(
        method="ollama:any",
        claims=[Claim(**{"type": "nodule", "organ": "lung", **claim}) for claim in claims],
        advice_claims=[AdviceClaim(**{"kind": "imaging", "organ": "lung", **claim}) for claim in advice],
    )
    return (
        Models()
        .method(Settings(llm="ollama:any", lead="model"))
        .checker.check(report(text, exam=exam), proposed)
    )


def grades(item):
    return {grade.of: grade.grade for grade in item.grades}


@pytest.mark.parametrize(
    "quote",
    [
        "16 mm solid nodule in the right upper lobe",
        "6 cm solid nodule in the right upper lobe",
        "6 mm solid nodule in the left upper lobe",
        "6 mm solid nodule in the right upper lobe, increased from the prior study",
        "new nodules",
        "No new nodules",
        "",
    ],
)
def test_a_false_quote_is_rejected_and_the_nodule_is_not_lost(quote):
    reading = check(TEXT, {"quote": quote})
    assert reading.findings == ()
    assert [(r.quote, r.kept) for r in reading.rejections] == [(quote, False)]
    assert (CLAUSE, "lesion") in [(item.text, item.may_be) for item in reading.unplaced]


def test_each_value_is_graded_and_keeps_its_words():
    claim = {"quote": CLAUSE, "side": "right", "place": "right upper lobe", "change": "stable"}
    (finding,) = check(
        TEXT, claim | {"size_mm": 6, "size_words": "6 mm", "change_words": "unchanged"}
    ).findings
    assert grades(finding) == dict.fromkeys(("organ", "type", "side", "place", "size", "trend"), "confirmed")
    words = {g.of: TEXT[g.evidence.start : g.evidence.end] for g in finding.grades if g.evidence}
    assert (words["size"], words["trend"]) == ("6 mm", "unchanged")


@pytest.mark.parametrize(
    ("text", "false", "kept"),
    [
        (TEXT, {"size_mm": 60}, 6),
        (TEXT, {"size_mm": 16, "size_words": "16 mm"}, 6),
        (TEXT, {"size_mm": 9, "size_words": "solid nodule"}, 6),
        ("RUL nodule of 2 cm.", {"size_mm": 2, "size_words": "2"}, 20),
        ("RUL nodule of twenty-six mm.", {"size_mm": 6, "size_words": "six mm"}, 26),
        ("RUL nodule (image 44).", {"size_mm": 44, "size_words": "44"}, None),
        ("RUL nodule. 30 mm left renal cyst.", {"size_mm": 30, "size_words": "30 mm"}, None),
        (
            "RUL nodule, a centimetre and a half.",
            {"size_mm": 77, "size_words": "a centimetre and a half"},
            None,
        ),
        ("Size (mm)\nRUL nodule | 9", {"quote": "RUL nodule | 9", "size_mm": 90}, None),
    ],
)
def test_a_size_that_its_words_contradict_is_rejected(text, false, kept):
    reading = check(text, {"quote": text.partition(".")[0], **false})
    assert reading.findings[0].size_mm in (kept, 9 if "|" in text else kept)
    assert [r.kept for r in reading.rejections] == [True]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Right upper lobe nodule.", ""),
        ("Right upper lobe nodule. Left effusion.", "Left"),
        ("Right upper lobe nodule and left effusion.", "left"),
        ("Lingular scar. RUL scar. The nodule is again seen.", "Lingular"),
    ],
)
def test_a_side_that_is_not_the_findings_own_never_gets_through(text, words):
    quote = "The nodule is again seen" if "again" in text else text.partition(".")[0]
    (finding,) = check(text, {"quote": quote, "side": "left", "place_words": words}).findings
    assert finding.place.side != "left"


@pytest.mark.parametrize(
    ("quote", "words", "size"),
    [
        ("A blot, a centimetre and a half across", "a centimetre and a half", 15),
        ("A blot of half a centimetre", "half a centimetre", 5),
        ("A blot of two and a half centimetres", "two and a half centimetres", 25),
        ("A blot one inch across", "one inch", 25.4),
        ("Blots of 5 and 7 mm respectively", "5", 5),
        ("A blot of 4.6 x 3.1", "4.6 x 3.1", 46),
    ],
)
def test_a_size_in_loose_words_stands(quote, words, size):
    reading = check(f"Lungs: {quote}.", {"quote": quote, "size_words": words, "size_mm": size})
    assert ([f.size_mm for f in reading.findings], reading.rejections) == ([size], ())


def test_a_trend_in_words_that_the_rules_lack_is_the_models_alone():
    quote = "The left apical nodule is galloping along"
    (finding,) = check(quote, {"quote": quote, "change": "worse", "change_words": "galloping"}).findings
    assert (finding.change, grades(finding)["trend"], finding.disputes) == ("worse", "model", [])


@pytest.mark.parametrize(
    ("text", "quote", "change"),
    [
        (TEXT, CLAUSE, "worse"),
        ("No increase in the RUL nodule.", "increase in the RUL nodule", "worse"),
        ("Nearly resolved left lung nodule.", "resolved left lung nodule", "resolved"),
        ("The RUL nodule has grown.", "The RUL nodule has grown", None),
        ("RUL nodule.", "RUL nodule", "resolved"),
    ],
)
def test_a_trend_that_the_rules_contradict_stands_in_dispute(text, quote, change):
    (finding,) = check(text, {"quote": quote, "change": change}).findings
    assert (finding.change, grades(finding)["trend"]) == (change, "disputed")


@pytest.mark.parametrize("claim", [{"change": "resolved"}, {"remarks": [{"says": "not imaged"}]}])
def test_a_measured_lesion_that_the_model_calls_gone_still_reaches_the_worklist(claim):
    assert [item.may_be for item in check(TEXT, {"quote": CLAUSE, **claim}).unplaced] == ["lesion"]


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("INDICATION: RUL nodule.\nFINDINGS: Clear.", "RUL nodule"),
        (
            "FINDINGS: 5 mm left lung nodule.\nADDENDUM: There is no left lung nodule.",
            "5 mm left lung nodule",
        ),
    ],
)
def test_a_finding_that_the_rules_rule_out_is_disputed(text, quote):
    (finding,) = check(text, {"quote": quote, "side": "left" if "left" in quote else "right"}).findings
    assert grades(finding)["presence"] == "disputed"


def test_a_diagnosis_that_the_report_does_not_make_is_rejected():
    reading = check(TEXT, {"quote": CLAUSE, "type": "lung cancer", "size_mm": 6})
    assert ([f.type for f in reading.findings], len(reading.rejections)) == (["solid nodule"], 1)


def test_what_only_the_rules_found_is_unplaced_even_inside_the_models_quote():
    text = "5 mm RUL nodule and 9 mm LLL nodule. Mild emphysema. CT in 6 months is advised."
    reading = check(text, {"quote": text.partition(".")[0], "size_mm": 5})
    assert [(f.size_mm, f.disputes) for f in reading.findings] == [(5, [])]
    assert [(item.text, item.may_be) for item in reading.unplaced] == [
        ("9 mm LLL nodule", "lesion"),
        ("Mild emphysema", None),
        ("CT in 6 months is advised", "advice"),
    ]


def test_the_impressions_repeat_of_a_finding_is_not_unplaced():
    text = "FINDINGS: 5 mm nodule in the RUL.\nIMPRESSION: RUL nodule, 5 mm."
    assert check(text, {"quote": "5 mm nodule in the RUL", "size_mm": 5}).unplaced == ()


def test_the_same_words_twice_are_two_mentions():
    text = "HISTORY: RUL nodule.\nFINDINGS: RUL nodule.\nIMPRESSION: RUL nodule."
    findings = check(text, *[{"quote": "RUL nodule"}] * 2).findings
    assert [f.section for f in findings] == ["findings", "impression"]


@pytest.mark.parametrize(
    ("quote", "test", "interval", "expected"),
    [
        ("Resume annual low-dose screening in 12 months", "low-dose CT", "12 months", ("low-dose CT", 12)),
        ("Let us peek again in about half a year", "", "6 months", ("imaging", 6)),
        ("A PET-CT inside the fortnight would do", "PET/CT", "2 weeks", ("PET/CT", 1)),
        ("Peek again in a year and a half", "CT", "18 months", ("CT", 18)),
    ],
)
def test_advice_needs_no_words_that_the_lists_know(quote, test, interval, expected):
    reading = check(f"IMPRESSION: {quote}.", advice=[{"quote": quote, "test": test, "interval": interval}])
    assert ([(r.test, r.months) for r in reading.recommendations], reading.rejections) == ([expected], ())


def test_an_interval_that_its_words_contradict_is_rejected():
    quote = "CT in 3 months is advised"
    reading = check(quote, advice=[{"quote": quote, "test": "CT", "interval": "3 years"}])
    assert ([r.months for r in reading.recommendations], len(reading.rejections)) == ([3], 1)


@pytest.mark.parametrize(
    ("quote", "claim"),
    [("No biopsy is needed", {"kind": "biopsy"}), ("CT in 3 months is advised", {"optional": True})],
)
def test_advice_that_the_rules_read_otherwise_is_disputed(quote, claim):
    (advice,) = check(quote, advice=[{"quote": quote, **claim}]).recommendations
    assert advice.disputes


def test_the_exams_title_gives_a_side_that_the_sentence_lacks():
    claim = {"quote": "Cuff tear", "type": "tear", "organ": "soft-tissue"}
    for side, kept in (("left", "left"), ("right", None)):
        (finding,) = check("Cuff tear.", claim | {"side": side}, exam="MRI LEFT SHOULDER").findings
        assert finding.place.side == kept


def test_the_size_of_lesions_that_have_merged_is_no_bound():
    quote = "The two nodules have fused, and are 17 mm"
    claim = {"quote": quote, "size_mm": 17, "several": True, "remarks": [{"says": "merged"}]}
    (finding,) = check(quote, claim).findings
    assert (finding.plural, finding.measurement.is_bound) == (False, False)


PIECES = ["6 mm", "nodule", "right upper lobe", "left", "No new nodules", CLAUSE, "", "CT in 3 months", "<b>"]
WORDS = st.sampled_from(PIECES)
CLAIMS = st.fixed_dictionaries(
    {"quote": WORDS, "type": WORDS, "place": WORDS, "size_words": WORDS, "change_words": WORDS},
    optional={
        "organ": st.sampled_from(["lung", "Pleura", "liver", "device", "gizzard", ""]),
        "side": st.sampled_from(["left", "right", "both"]),
        "size_mm": st.sampled_from([6, 60, 0, -6, 3, 1e308]),
        "change": st.sampled_from(["new", "stable", "resolved"]),
        "several": st.booleans(),
        "remarks": st.lists(
            st.fixed_dictionaries({"says": st.sampled_from(["merged", "not imaged"])}), max_size=1
        ),
    },
)


@settings(max_examples=150)
@given(st.lists(CLAIMS, max_size=4))
def test_whatever_is_claimed_the_nodule_is_shown_or_listed_with_no_false_size_or_side(claims):
    reading = check(f"{TEXT} CT in 3 months.", *claims)
    assert all(f.size_mm in (None, 6) and f.place.side != "left" for f in reading.findings)
    assert any(item.span.start < len(CLAUSE) for item in (*reading.findings, *reading.unplaced))
