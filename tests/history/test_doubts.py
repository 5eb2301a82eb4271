from support import chart

from radline.history.doubts import open_doubts
from radline.history.overview import Overview


def doubting(*exams):
    """As if the linker had doubted every link."""
    made = chart(*exams)
    stored = made.timeline.model_dump()
    for group in stored["groups"]:
        for finding in group["findings"][1:]:
            finding["link"]["doubtful"] = True
    made.timeline = type(made.timeline).model_validate(stored)
    return open_doubts(Overview(made))


def test_doubts_are_ranked_by_what_is_at_stake():
    doubts = doubting(
        (
            "2020-01-01",
            "CT CHEST ABDOMEN",
            "A 9 mm liver cyst. Small left effusion. A 6 mm right upper lobe nodule.",
        ),
        (
            "2020-07-01",
            "CT CHEST ABDOMEN",
            "The 9 mm liver cyst is stable. Small left effusion is stable. The right upper lobe nodule"
            " has grown to 11 mm. To be correlated with PET.",
        ),
    )
    assert [(one.kind, one.about.split()[-1], one.level) for one in doubts] == [
        ("unplaced", "PET", "high"),
        ("link", "nodule", "high"),
        ("link", "effusion", "low"),
        ("link", "cyst", "low"),
    ]
    assert len({one.id for one in doubts}) == 4


def test_words_matter_less_once_a_later_exam_has_covered_them():
    first = ("2020-01-01", "CT CHEST", "Presumed Warthin's 13 mm.")
    (alone,) = doubting(first)
    (covered,) = doubting(first, ("2021-01-01", "CT CHEST", "The lungs are clear."))
    assert (alone.level, covered.level) == ("high", "low")
    assert alone.id == covered.id


def test_a_sure_timeline_has_none():
    assert not open_doubts(Overview(chart(("2020-01-01", "CT CHEST", "A 6 mm right upper lobe nodule."))))
