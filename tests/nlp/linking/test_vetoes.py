import random

import pytest
from support import chart, timeline


def cells(*texts):
    return sorted(
        ([(f.report_id, f.size_mm, f.change) for f in group.findings] for group in timeline(*texts).groups),
        key=str,
    )


def latest(*texts):
    """What was last said of each row, by the size that it began with."""
    return {group.findings[0].size_mm: group.findings[-1].change for group in timeline(*texts).groups}


@pytest.mark.parametrize(
    "text",
    [
        "7 mm nodule in the lingula. 4 mm nodule in the lingula.",
        "6 mm RLL nodule, image 71. 6 mm RLL nodule, image 75.",
        "6 mm RLL nodule. Another 6 mm RLL nodule.",
        "6 mm nodule in the anterior RUL. 6 mm nodule in the posterior RUL.",
        "The left lower lobe mass has regressed. A 7 mm nodule in the left lower lobe is unchanged.",
    ],
)
def test_two_lesions_of_one_lobe_never_share_a_cell(text):
    assert len(cells(text)) == 2


def test_the_impression_may_round_a_size():
    assert len(cells("FINDINGS: 19 mm RUL nodule.\nIMPRESSION: 2 cm RUL nodule.")) == 1


def test_a_lesion_stays_in_its_lobe():
    assert len(cells("Spiculated 12 mm RUL nodule.", "Spiculated 12 mm RLL nodule.")) == 2


def test_a_calcified_nodule_never_turns_to_ground_glass():
    assert len(cells("5 mm calcified LUL granuloma.", "8 mm ground-glass LUL nodule.")) == 2


def test_what_a_clearing_uncovers_has_a_row_of_its_own():
    assert cells(
        "Left lower lobe pneumonia.",
        "The left lower lobe pneumonia has resolved. It had hidden a 16 mm left lower lobe nodule.",
    ) == [[("R1", None, None), ("R2", None, "resolved")], [("R2", 16, None)]]


def test_a_resolved_row_never_hides_what_the_same_report_still_sees():
    groups = timeline(
        "Left hydropneumothorax.",
        "The left hydropneumothorax has resolved. A loculated left pleural collection may be an empyema.",
    ).groups
    states = [{f.change for f in group.findings if f.report_id == "R2"} for group in groups]
    assert {None} in states
    assert {None, "resolved"} not in states


@pytest.mark.parametrize("kind", ["consolidation", "opacity"])
def test_what_clears_beside_a_nodule_does_not_take_it_along(kind):
    assert latest("9 mm RLL nodule.", f"The RLL {kind} has resolved.")[9] is None


def test_resolved_nodules_of_one_density_leave_the_others_alone():
    found = latest(
        "7 mm solid RUL nodule. 5 mm RLL nodule. 8 mm ground-glass LLL nodule. 9 mm ground-glass LUL nodule.",
        "The ground-glass nodules have resolved.",
    )
    assert found == {7: None, 5: None, 8: "resolved", 9: "resolved"}


def test_a_satellite_resolves_beside_its_own_mass():
    found = latest(
        "Right upper lobe mass, 41 mm. A satellite nodule in the same lobe is 8 mm. 11 mm LLL nodule.",
        "The right upper lobe mass is 30 mm. The LLL nodule is stable. The satellite nodule has resolved.",
    )
    assert found == {41: None, 8: "resolved", 11: "stable"}


def test_a_tumours_response_says_nothing_of_nodules_that_the_report_leaves_out():
    found = latest(
        "FINDINGS: 52 mm right lower lobe mass. Several nodules of up to 3 mm in the lingula.",
        "FINDINGS: The right lower lobe mass is 30 mm, from 52 mm.\nIMPRESSION: The tumor is responding.",
    )
    assert found == {52: "better", 3: None}


@pytest.mark.parametrize("seed", range(20))
def test_no_row_mixes_sides_and_no_cell_contradicts_itself(seed):
    pick = random.Random(seed).choice

    def sentence():
        place, kind = pick(["RUL", "RLL", "LUL", "left", ""]), pick(["nodule", "mass", "opacity", "cavity"])
        news = pick(["has resolved", "is stable", "is seen", f"measures {pick([5, 6, 20])} mm"])
        return f"The {place} {kind} {news}."

    for group in timeline(*(" ".join(sentence() for _ in range(5)) for _ in range(4))).groups:
        assert not {"left", "right"} <= {f.place.side for f in group.findings}
        for report_id in {f.report_id for f in group.findings}:
            cell = [f for f in group.findings if f.report_id == report_id]
            assert len({f.size_mm for f in cell} - {None}) < 2
            assert len({f.change == "resolved" for f in cell}) == 1


def test_stations_in_a_list_keep_their_own_rows():
    result = timeline(
        "Multiple nodes in the celiac, aortocaval, and left para-aortic regions. Bilateral axillary nodes.",
        "Axillary and celiac nodes have grown.",
    )
    rows = {g.findings[0].place.structures[0].rpartition("/")[2]: len(g.findings) for g in result.groups}
    assert rows == {"celiac": 2, "aortocaval": 1, "para-aortic": 1, "axillary": 2}


@pytest.mark.parametrize(
    ("before", "after", "rows"),
    [
        ("The pulmonary trunk is 35 mm.", "Infrarenal aortic aneurysm of 48 mm.", 2),
        ("Abdominal aortic aneurysm, 32 mm.", "Splenic artery aneurysm, 30 mm.", 2),
        ("Ascending aorta 44 mm.", "The aorta is dilated to 45 mm.", 1),
        ("Thrombus in the left femoral vein.", "The thrombus in the left popliteal vein is smaller.", 1),
    ],
)
def test_named_vessels_exclude_each_other_unless_a_finding_can_run_along_both(before, after, rows):
    groups = timeline(before, after).groups
    assert len(groups) == rows
    assert rows == 1 or not any(f.link.doubtful for group in groups for f in group.findings)


def courses(exam, *texts):
    exams = [(f"{2020 + at}-03-01", exam, text) for at, text in enumerate(texts)]
    return {group.name: group.findings[-1].change for group in chart(*exams).timeline.groups}


@pytest.mark.parametrize(
    ("exam", "first", "then", "name"),
    [
        (
            "CT abdomen",
            "4 mm stone at the right UVJ with mild hydro.",
            "Hydronephrosis resolved.",
            "right ureteric calculus",
        ),
        (
            "CT abdomen",
            "Gallstones with gallbladder wall thickening.",
            "The wall thickening has resolved.",
            "gallstones",
        ),
        (
            "CT abdomen",
            "5 cm AAA with mural thrombus.",
            "The thrombus has resolved.",
            "abdominal aortic aneurysm",
        ),
        (
            "MRI brain",
            "Left frontal 12 mm lesion with surrounding edema.",
            "The edema has resolved.",
            "left frontal lesion",
        ),
    ],
)
def test_a_finding_outlasts_what_came_with_it(exam, first, then, name):
    rows = courses(exam, first, then)
    assert (rows.pop(name), list(rows.values())) == (None, ["resolved"])


def test_each_level_of_the_spine_has_its_own_row():
    first = "C2-3: Mild stenosis.\nC5-C6: Severe stenosis.\nC6/7: Mild stenosis."
    assert courses("MRI cervical spine", first, "C5-6 stenosis is worse.") == {
        "C2-3 stenosis": None,
        "C5-6 stenosis": "worse",
        "C6-7 stenosis": None,
    }


def test_what_is_said_of_all_the_others_is_not_said_of_the_exception():
    then = "With the exception of the RUL nodule, which is now 10 mm, all nodules are unchanged."
    assert courses("CT chest", "7 mm RUL nodule. 5 mm LLL nodule.", then) == {
        "right upper lobe nodule": None,
        "left lower lobe nodule": "stable",
    }


@pytest.mark.parametrize(
    ("texts", "name"),
    [
        (["Fractures of the left 5th to 8th ribs."], "left fifth to eighth rib fracture"),
        (["Displaced fractures of left ribs 5-8."], "left fifth to eighth rib fracture"),
        (["Left fifth through eighth rib fractures."], "left fifth to eighth rib fracture"),
        (["Fractures of left ribs 3, 4 and 9."], "left third, fourth and ninth rib fracture"),
        (["Left haemothorax.", "Left effusion.", "Left effusion, smaller."], "left hemothorax"),
    ],
)
def test_a_name_keeps_what_matters_after_an_injury(texts, name):
    assert list(courses("XR chest", *texts)) == [name]
