from support import timeline


def sizes(*texts):
    return {group.name: [f.size_mm for f in group.findings] for group in timeline(*texts).groups}


def test_each_station_segment_and_side_has_its_own_row():
    assert sizes(
        "Subcarinal node 15 mm. Right paratracheal node 18 mm. Liver: 9 mm lesion in segment II."
        " Right adrenal nodule 12 mm.",
        "Right paratracheal node 13 mm. Subcarinal node 12 mm. Liver: 9 mm lesion in segment VII."
        " Left adrenal nodule 12 mm.",
    ) == {
        "subcarinal lymph node": [15, 12],
        "right paratracheal lymph node": [18, 13],
        "liver segment II lesion": [9],
        "liver segment VII lesion": [9],
        "right adrenal nodule": [12],
        "left adrenal nodule": [12],
    }


def test_a_structure_continues_in_the_one_that_holds_it():
    found = sizes("20 mm mass in the right lobe of the liver.", "Segment VII mass, 24 mm.")
    assert found == {"liver segment VII mass": [20, 24]}


def test_growth_that_no_report_states_is_one_row():
    assert list(sizes("Left adrenal nodule 12 mm.", "Left adrenal mass 40 mm.").values()) == [[12, 40]]


def test_the_history_gives_an_organ_that_a_sentence_leaves_out():
    found = sizes("Hepatic hemangioma, 20 mm.", "Gallstones. The hemangioma is unchanged at 21 mm.")
    assert found["liver hemangioma"] == [20, 21]


def test_a_nodule_with_no_organ_stays_in_the_lung():
    found = sizes("13 mm RLL nodule. 8 mm left adrenal nodule.", "The treated nodule has shrunk to 8 mm.")
    assert found == {"right lower lobe nodule": [13, 8], "left adrenal nodule": [8]}


def test_the_impressions_diagnosis_joins_its_description():
    (group,) = timeline(
        "FINDINGS: Marrow edema in the left sacral ala.\nIMPRESSION: Left sacral fracture."
    ).groups
    assert [f.section for f in group.findings] == ["findings", "impression"]


def test_a_word_that_is_not_listed_never_resolves_another_finding():
    groups = timeline("3 mm right MCA aneurysm.", "Right MCA aneurysm, 4 mm. The wobble has resolved.").groups
    assert [[f.change for f in group.findings] for group in groups] == [[None, None]]


def test_a_replaced_line_is_a_new_row():
    groups = timeline("Right PICC.", "The right PICC has been removed.", "New right PICC.").groups
    assert sorted([f.change for f in group.findings][-1] for group in groups) == ["new", "resolved"]


def test_a_measured_finding_with_no_organ_is_kept_and_marked():
    (group,) = timeline("A 32 mm seroma lies in the operative bed.").groups
    assert (group.findings[0].size_mm, group.findings[0].link.doubtful) == (32, True)


def test_what_has_shrunk_was_measured_before_whatever_it_was_called():
    (group,) = timeline("Splenic laceration, 40 mm.", "The splenic scar has decreased to 20 mm.").groups
    assert [f.size_mm for f in group.findings] == [40, 20]
    assert "its size follows the stated trend" in group.findings[1].link.reason


def test_size_tells_which_aneurysm_is_meant():
    found = sizes(
        "Abdominal aortic aneurysm, 55 mm. Right iliac artery aneurysm, 20 mm.", "The aneurysm is 58 mm."
    )
    assert found["abdominal aortic aneurysm"] == [55, 58]
