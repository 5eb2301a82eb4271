import re

import pytest
from support import read, reports

from radline.nlp.reading import ParsedReport
from radline.nlp.syntax.negation import denial_of, says_not_done


@pytest.mark.parametrize(
    ("marked", "cue"),
    [
        ("No displaced, acute rib [fracture]", "no"),
        ("No pathologically sized and shaped [lymph nodes]", "no"),
        ("The [heart is not enlarged]", "not"),
        ("No [increase in the cardiac] size", "no"),
        ("The nodule is not [suspicious for malignancy]", "not"),
        ("[Recurrence] is not seen", "not seen"),
        ("A non-[spiculated] nodule", "non"),
        ("A non-FDG-[avid] nodule", "non fdg"),
        ("The nodule is no longer [avid]", "no longer"),
        ("A [spiculated] nodule, biopsy not performed", None),
        ("A non-calcified [spiculated] nodule", None),
        ("No change in the [spiculated] nodule", None),
        ("No mass, but there is a [hypermetabolic] nodule", None),
        ("The nodule needs [no follow-up]", None),
    ],
)
def test_a_stretch_is_denied_by_its_cue(marked, cue):
    denial = denial_of(re.sub(r"[][]", "", marked), (marked.index("["), marked.index("]") - 1))
    assert (denial and denial.text) == cue


def test_a_procedure_that_was_not_done_is_told_from_one_that_was():
    assert says_not_done("Biopsy was discussed but has not yet been performed")
    assert not says_not_done("Biopsy was performed and not complicated")


def test_a_denied_clause_keeps_its_cue():
    (report,) = reports("FINDINGS: Left nodule.\nADDENDUM: Negative for nodule.")
    assert [c.denial and c.denial.text for c in ParsedReport(report).clauses] == [None, "negative for"]


@pytest.mark.parametrize(
    "text",
    [
        "No follow-up imaging is recommended.",
        "The nodule needs no more imaging.",
        "None warrants a follow-up CT.",
        "None of these small nodules warrants a follow-up chest CT.",
        "Neither of the nodules needs a follow-up CT.",
        "I would not recommend a further chest CT.",
        "This does not require follow-up CT.",
    ],
)
def test_a_denied_test_is_not_advice(text):
    assert read(f"IMPRESSION: {text}").recommendations == ()


@pytest.mark.parametrize(
    "text", ["No effusion, CT is advised in 3 months.", "Recommend in no more than 3 months CT."]
)
def test_another_denial_leaves_the_advice(text):
    assert [advice.test for advice in read(f"IMPRESSION: {text}").recommendations] == ["CT"]
