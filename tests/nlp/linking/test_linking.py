import pytest
from support import timeline


def rows(*texts):
    """Each row's name, with what each report says of it."""
    return {
        group.name: [(f.report_id, f.size_mm, f.change) for f in group.findings]
        for group in timeline(*texts).groups
    }


def test_two_nodules_in_one_lobe_are_told_apart_by_segment():
    assert rows(
        "5 mm nodule in the anterior RUL. 6 mm nodule in the posterior RUL.",
        "The posterior RUL nodule is 5 mm. The anterior RUL nodule has grown to 8 mm.",
    ) == {
        "anterior right upper lobe nodule": [("R1", 5, None), ("R2", 8, "worse")],
        "posterior right upper lobe nodule": [("R1", 6, None), ("R2", 5, None)],
    }


def test_or_by_image_number_density_or_previous_size():
    first = "Solid RUL nodule, 5 mm, image 40. Ground-glass RUL nodule, 9 mm, image 90."
    for later in (
        "RUL nodule, image 92.",
        "The nonsolid RUL nodule persists.",
        "RUL nodule 5 mm, previously 9 mm.",
    ):
        assert len(rows(first, later)["right upper lobe ground-glass nodule"]) == 2, later


def test_a_nodule_called_new_gets_its_own_row():
    assert len(rows("5 mm RUL nodule.", "New 5 mm RUL nodule.")) == 2


def test_findings_and_impression_share_a_cell():
    assert rows("FINDINGS: 9 x 7 mm nodule in the left lower lobe.\nIMPRESSION: Left basal nodule.") == {
        "left lower lobe nodule": [("R1", 9, None), ("R1", None, None)]
    }


def test_an_opacity_that_becomes_a_scar_keeps_its_row():
    found = rows("Right basilar opacity.", "RLL pneumonia.", "Thin scar in the right lower lobe.")
    assert list(found) == ["right lower lobe pneumonia, later scarring"]


def test_a_nodule_that_one_report_omits_keeps_its_row():
    assert rows("4 mm lingular nodule.", "Clear lungs.", "The lingular nodule is stable.") == {
        "lingular nodule": [("R1", 4, None), ("R3", None, "stable")]
    }


def test_a_plural_statement_reaches_each_row_that_it_covers():
    found = rows(
        "4 mm RUL nodule. 5 mm RLL nodule. 6 mm LLL nodule.", "The right lung nodules are unchanged."
    )
    assert {name: len(cells) for name, cells in found.items()} == {
        "right upper lobe nodule": 2,
        "right lower lobe nodule": 2,
        "left lower lobe nodule": 1,
    }


def test_the_other_nodules_are_those_not_just_described():
    found = rows(
        "4 mm RUL nodule. 5 mm RLL nodule. 6 mm LLL nodule.",
        "The LLL nodule is 9 mm. The other nodules are stable.",
    )
    assert found["left lower lobe nodule"] == [("R1", 6, None), ("R2", 9, None)]
    assert found["right upper lobe nodule"][-1] == ("R2", None, "stable")


def test_bilateral_effusions_divide_once_a_report_follows_one_side():
    assert list(rows("Small bilateral effusions.")) == ["bilateral pleural effusion"]
    assert rows("Small bilateral effusions.", "The left effusion has resolved.") == {
        "right pleural effusion": [("R1", None, None)],
        "left pleural effusion": [("R1", None, None), ("R2", None, "resolved")],
    }


def test_a_link_gives_its_reason_and_admits_doubt():
    groups = timeline(
        "5 mm RUL nodule, image 40. 5 mm RUL nodule, image 90.", "A 5 mm RUL nodule is stable."
    ).groups
    (link,) = [f.link for group in groups for f in group.findings if f.report_id == "R2"]
    assert link.doubtful
    assert "same lobe" in link.reason
    assert "another row fits as well" in link.reason


def test_with_no_side_given_and_one_row_on_each_no_side_is_guessed():
    groups = timeline("5 mm RUL nodule. 5 mm LUL nodule.", "The upper lobe nodule is stable.").groups
    assert [len(group.findings) for group in groups] == [1, 1, 1]


def test_no_residual_pneumothorax_resolves_a_row_and_never_opens_one():
    assert rows("No residual left pneumothorax.") == {}
    assert (
        rows("Left pneumothorax.", "No residual left pneumothorax.")["left pneumothorax"][-1][2] == "resolved"
    )


def test_nodules_come_first_and_the_largest_on_top():
    found = rows("Emphysema. 4 mm RUL nodule. Left effusion. 3 cm left upper lobe mass.")
    assert list(found)[:2] == ["left upper lobe mass", "right upper lobe nodule"]


def test_a_row_is_named_for_both_lobes_once_a_report_puts_it_in_both():
    names = rows("Middle lobe bronchiectasis.", "Bronchiectasis in the middle lobe and lingula.")
    assert list(names) == ["right middle lobe and lingular bronchiectasis"]


def test_unrelated_findings_of_one_sentence_keep_their_own_rows():
    assert (
        len(timeline("There is osteopenia along with degenerative change of the lumbar spine.").groups) == 2
    )


def test_nodules_in_both_lungs_do_not_hide_in_the_rows_of_one():
    text = "Two left lower lobe nodules measure 6 and 4 mm. In addition, tiny nodules are seen in both lungs."
    assert len(timeline(text).groups) == 3


def test_a_diagnosis_that_is_only_feared_does_not_name_a_row():
    text = "FINDINGS: 2 cm left renal cyst.\nIMPRESSION: Left renal cell carcinoma cannot be excluded."
    assert "left renal cyst" in [group.name for group in timeline(text).groups]


def test_bronchiectasis_shows_in_a_name_whichever_row_it_is_in():
    names = " ".join(
        group.name for group in timeline("Stable scarring and bronchiectasis in the lingula.").groups
    )
    assert "scarring" in names
    assert "bronchiectasis" in names


@pytest.mark.parametrize(
    "texts",
    [
        ("A 4 mm left apical nodule.", "A 5 cm left hilar mass."),
        ("A 4 mm left apical nodule.", "A left hilar mass."),
        ("Left lower lobectomy.", "Left lower lobe metastasis."),
        ("A 5 cm left hilar mass. Left lower lobe metastasis.",),
        ("Right hilar adenopathy.", "A stable gastrosplenic node."),
        ("Smaller left basal opacity and effusion.",),
        ("Abdominal aortic aneurysm graft.", "Mild cardiomegaly."),
    ],
)
def test_two_things_keep_two_rows(texts):
    assert len(timeline(*texts).groups) >= 2


def test_the_mass_of_the_next_sentence_is_the_one_just_described():
    first = "A 4 cm left upper lobe mass. A daughter mass measures 1 cm."
    rows = timeline(first, "The left upper lobe mass is 4.5 cm. The SUV max of the mass is 6.2.").groups
    assert [f.size_mm for group in rows for f in group.findings if f.suv] == [45]


def test_smaller_than_the_other_side_is_no_trend_on_a_first_exam():
    rows = timeline("Large right effusion with smaller left basal opacity and effusion.").groups
    assert {f.change for group in rows for f in group.findings} == {None}


def test_the_members_of_a_new_pair_are_new():
    text = "Two new liver lesions. One in segment II is 9 mm, and one in segment VI is 14 mm."
    rows = timeline("Normal liver.", f"FINDINGS: {text}\nIMPRESSION: Progressive disease.").groups
    assert {(f.size_mm, f.change) for row in rows for f in row.findings if f.size_mm} == {
        (9, "new"),
        (14, "new"),
    }
    assert all(f.change != "worse" for row in rows for f in row.findings)


def test_a_lucency_is_named_for_its_lobe():
    assert [row.name for row in timeline("A lucency in the left lower lobe.").groups] == [
        "left lower lobe lucency"
    ]


def test_numbered_lesions_past_the_ninth_each_have_a_row():
    text = " ".join(f"Liver lesion #{number} measures 12 mm." for number in range(1, 15))
    assert len(timeline(text).groups) == 14


def test_a_tumor_that_is_only_not_excluded_is_not_a_rows_plain_name():
    text = "Masslike consolidation in the RLL, 3.5 cm.\nIMPRESSION:\nRLL consolidation, probably pneumonia. "
    text += "Would repeat the CT in 8 weeks as underlying neoplasm not excluded."
    names = [group.name for group in timeline(text).groups]
    assert all("tumor" not in name or "possible tumor" in name for name in names)
    assert "right lower lobe consolidation" in names


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("Fibrosis in a UIP pattern.", "fibrosis (UIP)"),
        ("Fibrosis, probable usual interstitial pneumonia.", "fibrosis (probable UIP)"),
        ("Fibrosis, possibly NSIP.", "fibrosis (possible NSIP)"),
        ("Fibrosis, indeterminate for UIP.", "fibrosis (indeterminate for UIP)"),
        ("Fibrosis, inconsistent with UIP.", "fibrosis"),
    ],
)
def test_a_fibrosis_is_named_with_its_pattern(words, name):
    assert [group.name for group in timeline(words).groups] == [name]
