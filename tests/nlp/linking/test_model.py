import fit_linker
import pytest
from support import timeline

from radline.domain.hashing import sources
from radline.nlp.linking.linker import link_findings
from radline.nlp.linking.model import Model, softmax


def links(*texts):
    """Of the last report, by size."""
    last = f"R{len(texts)}"
    return {f.size_mm: f.link for g in timeline(*texts).groups for f in g.findings if f.report_id == last}


def curves(*texts):
    return sorted([f.size_mm for f in group.findings] for group in timeline(*texts).groups)


def test_a_choice_scores_its_features_in_each_table_of_its_setting():
    model = Model({"join": {"a": 1.5, "b": -1}, "lung": {"a": 0.25}, "elsewhere": {"a": 9}}, [])
    assert model.score(("join", "lung"), ["a", "b", "unknown"]) == 0.75
    assert softmax([1000, 1000]) == [0.5, 0.5]


def test_the_weights_are_in_the_cache_key():
    assert fit_linker.WEIGHTS in sources(link_findings.__module__)


def test_a_plain_link_is_likely_and_a_toss_up_is_not():
    plain = links("8 mm solid RUL nodule.", "The solid RUL nodule is 9 mm, previously 8 mm.")[9]
    toss_up = links("8 mm RUL nodule, image 30. 8 mm RUL nodule, image 70.", "An RUL nodule is 9 mm.")[9]
    assert (plain.doubtful, toss_up.doubtful) == (False, True)
    assert toss_up.probability < 0.9 < 0.95 < plain.probability
    assert "its previous size matches" in plain.reason


def test_a_restatement_shares_the_doubt_of_its_cell():
    groups = timeline(
        "8 mm RUL nodule, image 30. 8 mm RUL nodule, image 70.",
        "FINDINGS: An RUL nodule has grown to 11 mm.\nIMPRESSION: Growing 11 mm RUL nodule.",
    ).groups
    assert [f.link.doubtful for g in groups for f in g.findings if f.report_id == "R2"] == [True, True]


@pytest.mark.parametrize(
    "later",
    [
        "Liver: Lesion 2 is 19 mm. Lesion 1 is 23 mm.",
        "Liver: One lesion is 19 mm, previously 22 mm. Another lesion is 23 mm, previously 20 mm.",
    ],
)
def test_a_number_or_a_previous_size_outweighs_the_nearest_size(later):
    assert curves("Liver: Lesion 1 is 20 mm. Lesion 2 is 22 mm.", later) == [[20, 23], [22, 19]]


def test_a_previous_size_gives_the_organ_that_a_sentence_leaves_out():
    found = curves("Left adrenal nodule 14 mm. 6 mm RLL nodule.", "The nodule is 17 mm, previously 14 mm.")
    assert found == [[6], [14, 17]]


def test_a_row_takes_the_organ_that_a_later_report_names_and_keeps_its_id():
    first = "A 32 mm seroma lies in the operative bed."
    (before,) = timeline(first).groups
    (after,) = timeline(first, "The left breast seroma is 20 mm, previously 32 mm.").groups
    assert (before.organ, after.organ) == ("soft-tissue", "breast")
    assert [f.organ for f in after.findings] == ["breast", "breast"]
    assert after.id == before.id


def test_fitting_learns_which_cue_the_labels_follow():
    def example(patient):
        cue = ["helps", "misleads"][patient % 2]
        choices = [(("new",), ["bias"]), (("join",), ["bias", cue])]
        return fit_linker.Example(patient, choices, [1 - patient % 2])

    weights = fit_linker.Problem([example(patient) for patient in range(200)]).fit()["join"]
    assert weights["misleads"] < -1 < 1 < weights["helps"]
