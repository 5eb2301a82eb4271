import pytest
from support import chart

from radline.history.growth import growth
from radline.history.narrative import growth_statements
from radline.history.remarks import lung_rads, remarks


def grown(*exams):
    history = chart(*exams)
    return growth(history, history.rows[0])


def ct(date, size):
    return date, "CT CHEST", f"Right upper lobe nodule measures {size} mm."


def test_doubling_time():
    assert grown(ct("2020-01-01", 6), ct("2020-03-31", 8)).since_last.doubling_days == pytest.approx(
        72.3, abs=0.05
    )


@pytest.mark.parametrize(
    ("before", "after", "date", "grew"),
    [
        (2.9, 4.4, "2020-07-01", False),
        (2.9, 4.5, "2020-07-01", True),
        (2.9, 4.5, "2022-07-01", False),
        (6, 8, "2022-07-01", True),
    ],
)
def test_only_change_past_the_thresholds_is_growth(before, after, date, grew):
    step = grown(ct("2020-01-01", before), ct(date, after)).since_last
    assert (step.grew, step.doubling_days is not None) == (grew, grew)


def test_slow_growth_shows_against_the_first_exam():
    found = grown(ct("2020-01-01", 5), ct("2021-01-01", 6), ct("2022-01-01", 7), ct("2023-01-01", 8))
    assert (found.since_last.grew, found.since_first.grew) == (False, True)


def test_an_x_ray_is_not_compared_with_a_ct():
    x_ray = ("2020-06-01", "XR CHEST", "Right upper lobe nodule measures 14 mm.")
    assert grown(ct("2020-01-01", 9), x_ray).steps == []
    step = grown(ct("2020-01-01", 9), x_ray, ct("2020-12-01", 9)).since_last
    assert (step.from_mm, step.to_mm) == (9, 9)


def test_a_mean_is_not_compared_with_a_long_axis():
    step = grown(ct("2020-01-01", "10 x 6"), ct("2020-06-01", 10)).since_last
    assert (step.measure, step.change_mm) == ("long axis", 0)


def test_a_bound_on_several_is_no_measurement():
    assert (
        grown(ct("2020-01-01", 4), ("2020-06-01", "CT CHEST", "Right upper lobe nodules up to 9 mm.")).steps
        == []
    )


def test_the_solid_component_is_followed_apart():
    text = "Part-solid RUL nodule measures 14 mm with a {} mm solid component."
    found = grown(("2020-01-01", "CT CHEST", text.format(3)), ("2020-07-01", "CT CHEST", text.format(7)))
    assert (found.since_last.grew, found.solid.grew) == (False, True)


def test_what_was_stated_comes_first_and_a_disagreement_is_shown():
    history = chart(ct("2020-01-01", 6), ("2020-06-01", "CT CHEST", "Stable 9 mm right upper lobe nodule."))
    stated, computed = (statement.text for statement in growth_statements(history, history.rows[0]))
    assert stated == "Reported: 9 mm (stable) on 1 Jun 2020."
    assert computed.endswith("The report's trend disagrees.")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Spiculated 12 mm RUL nodule, suspicious for malignancy.", ["suspicious", "spiculated"]),
        ("12 mm RUL nodule is FDG avid.", ["PET-avid"]),
        ("12 mm RUL nodule is not FDG avid and not spiculated.", []),
        ("12 mm RUL nodule with a volume doubling time of 310 days.", ["doubling in 310 days"]),
        ("12 mm RUL nodule. Suspicious liver lesion.", []),
    ],
)
def test_stated_risk(text, expected):
    history = chart(("2020-01-01", "CT CHEST", text))
    assert [remark.text for remark in remarks(history, history.rows[0])] == expected


def test_the_category_is_the_reports_own():
    text = "HISTORY: Lung-RADS 2 last year.\nIMPRESSION: 9 mm RUL nodule. Lung-RADS v2022 category 4A."
    assert lung_rads(chart(("2020-01-01", "CT CHEST", text))).text == "Lung-RADS 4A"


def test_what_resolved_and_came_back_starts_anew_and_fluid_has_no_doubling_time():
    sizes = [
        "Right effusion, 15 mm.",
        "The right effusion has resolved.",
        "Right effusion, 20 mm.",
        "Right effusion, 35 mm.",
    ]
    history = chart(*((f"202{year}-01-01", "CT CHEST", text) for year, text in enumerate(sizes)))
    (told,) = (s.text for s in growth_statements(history, history.rows[0]) if " to " in s.text)
    assert told == "Long axis 20 mm on 1 Jan 2022 to 35 mm on 1 Jan 2023: growth."
    assert [cell.size_mm for cell in history.rows[0].plotted] == [15, None, 20, 35]


def test_fluid_has_no_doubling_time():
    deeper = [
        (f"202{n}-01-01", "CT CHEST", f"Right pleural effusion, {size} mm deep.")
        for n, size in ((0, 9), (1, 30))
    ]
    step = grown(*deeper).since_last
    assert (step.grew, step.doubling_days) == (True, None)


def followed(sentence, *sizes, titles=("CT CHEST ABDOMEN",) * 3):
    exams = zip(range(2020, 2030), titles, sizes, strict=False)
    return grown(*((f"{year}-01-01", title, sentence.format(size)) for year, title, size in exams))


@pytest.mark.parametrize(
    ("sentence", "grew", "doubles"),
    [
        ("Segment VII liver mass measures {} mm.", False, False),
        ("Abdominal aortic aneurysm measures {} mm.", True, False),
        ("Right upper lobe mass measures {} mm.", True, True),
    ],
)
def test_each_organ_has_its_own_threshold(sentence, grew, doubles):
    step = followed(sentence, 45, 51).since_last
    assert (step.grew, step.doubling_days is not None) == (grew, doubles)


@pytest.mark.parametrize(("lesion", "doubles"), [("mass", True), ("cyst", False)])
def test_only_a_solid_lesion_has_a_doubling_time(lesion, doubles):
    step = followed(f"Segment VII liver {lesion} measures {{}} mm.", 20, 30).since_last
    assert (step.grew, step.doubling_days is not None) == (True, doubles)


def test_outside_the_lung_the_modality_that_follows_it_counts():
    found = followed(
        "Segment VII liver mass measures {} mm.", 10, 20, 21, titles=("CT ABDOMEN", "MRI LIVER", "MRI LIVER")
    )
    assert [(step.from_mm, step.to_mm) for step in found.steps] == [(20, 21)] * 2


def test_a_node_grows_by_its_short_axis():
    step = followed("Subcarinal lymph node measures {} mm.", "20 x 10", "30 x 11").since_last
    assert (step.measure, step.grew) == ("short axis", False)
