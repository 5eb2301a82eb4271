import pytest
from support import chart, read


def devices(text):
    found = (f for f in read(text).findings if f.organ == "device")
    return [(f.place.side, f.place.structures[0].rpartition("/")[2], f.change) for f in found]


@pytest.mark.parametrize(
    "text",
    [
        "The right IJ line has been exchanged for a left arm PICC, with tip at the cavoatrial junction.",
        "Right IJ catheter replaced with left PICC.",
        "Right IJ line was changed to a left PICC ending in the SVC.",
        "Interval exchange of the right IJ line for a left PICC.",
        "A left PICC has replaced the right IJ line.",
        "The right IJ line has been removed and replaced by a left PICC.",
    ],
)
def test_an_exchange_is_a_removal_and_an_insertion(text):
    assert sorted(devices(text)) == [("left", "PICC", "new"), ("right", "jugular line", "resolved")]


@pytest.mark.parametrize(
    ("text", "change"),
    [
        ("ETT has been withdrawn and now ends 4.5 cm above the carina.", None),
        ("The endotracheal tube was withdrawn. Its tip is 3 cm above the carina.", None),
        ("Interval withdrawal of the PICC, now in good position.", None),
        ("ET tube withdrawn from the right main bronchus.", None),
        ("The drain has slipped back and the side hole now lies outside the rib cage.", None),
        ("The NG tube has been withdrawn.", "resolved"),
        ("Chest tube pulled. Right IJ line ends in the SVC.", "resolved"),
        ("The PICC that ended in the SVC has been withdrawn.", "resolved"),
    ],
)
def test_a_tube_that_was_moved_is_still_in(text, change):
    assert devices(text)[0][2] == change


@pytest.mark.parametrize(
    "text",
    [
        "Urology consultation for stent is recommended.",
        "Recommend chest tube placement.",
        "Consider insertion of a pigtail catheter.",
        "An IVC filter should be considered.",
        "The collection is amenable to percutaneous drain placement.",
        "She may need a nephrostomy if this worsens.",
    ],
)
def test_a_device_that_is_asked_for_is_not_there(text):
    assert devices(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "Suggest advancing NG tube.",
        "Urology referral for stent exchange.",
        "Removal of the chest tube is recommended.",
        "Repositioning of PICC is advised.",
    ],
)
def test_a_device_that_is_to_be_handled_is_there(text):
    assert len(devices(text)) == 1


def rows(*texts):
    found = chart(*((f"2024-03-{day:02}", "XR CHEST", text) for day, text in enumerate(texts, 1))).rows
    return sorted((row.group.name, len(row.mentioned), row.outcome) for row in found)


def test_a_drain_is_the_chest_tube_by_a_shorter_name():
    assert rows(
        "Post drain. Left intercostal drain in situ, tip at the left base.",
        "The drain has slipped back.",
        "The left basal drain has been removed.",
    ) == [("left chest tube", 3, "removed")]


def test_a_line_never_joins_the_row_of_a_tube():
    found = rows("Feeding tube in the stomach.", "PICC and feeding tube in stable position.")
    assert found == [("PICC", 1, "present"), ("enteric tube", 2, "present")]


def test_a_side_has_one_pneumothorax():
    found = rows("Small left anterior pneumothorax.", "New left apical pneumothorax.", "No pneumothorax.")
    assert found == [("left pneumothorax", 2, "absent")]


@pytest.mark.parametrize(
    ("ending", "outcome"),
    [
        ("Mediastinum is back in the midline.", "resolved"),
        ("The mediastinum has returned to midline.", "resolved"),
        ("The mediastinal shift has resolved.", "resolved"),
        ("No mediastinal shift.", "absent"),
    ],
)
def test_a_shift_in_the_chest_is_not_the_brains(ending, outcome):
    ((name, _, found),) = rows("Slight leftward mediastinal shift.", ending)
    assert (name, found) == ("mediastinal shift", outcome)


def test_treatment_is_not_radiation_unless_it_is_said():
    assert rows("Expected post-treatment change.") == []
    assert rows("Post-treatment change in the right upper lobe.")[0][0].endswith("post-treatment change")
