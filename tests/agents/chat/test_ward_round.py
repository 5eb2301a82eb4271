import pytest
from support import store_histories

from radline import ask

WARD = [
    (
        "2024-03-01",
        "CT CHEST ABDOMEN",
        "ETT 4 cm above the carina. Pacemaker. 9 mm LUL nodule, recommend CT in 3 months.\n"
        "Incidental findings: 3 cm right renal mass. Gallstones.\nImpression: Small left effusion.",
    ),
    ("2024-03-02", "XR CHEST", "Extubated. Left drain in situ. NG tube in the stomach. Left PICC."),
    ("2024-03-03", "XR CHEST", "The drain has slipped and its side hole is outside the chest."),
    ("2024-03-03", "XR CHEST AP", "Left drain out. No pneumothorax. PICC unchanged."),
    (
        "2024-03-04",
        "XR CHEST",
        "New right base atelectasis. New right pneumothorax. NG tube tip is in the oesophagus.",
    ),
]
SPINE = (
    "New collapse of T8 with 40% height loss and soft tissue extending into the spinal canal;"
    " cord compression cannot be excluded."
)


@pytest.fixture(autouse=True)
def _stored(_own_folder_and_settings):
    store_histories(P1=WARD, P2=[WARD[1], WARD[4]], P3=[("2024-03-01", "CT CHEST", SPINE)])


@pytest.mark.parametrize("patient", ["P1", "P2"])
@pytest.mark.parametrize(
    "question", ["What changed since yesterday?", "Anything new today?", "Any change overnight?"]
)
def test_a_misplaced_tube_comes_first_and_then_an_emergency(patient, question):
    told = ask(patient, question).answer
    assert 0 <= told.find("malpositioned") < told.find("pneumothorax") < told.find("atelectasis")


@pytest.mark.parametrize(
    "question", ["What lines and tubes are still in?", "Which lines does he have?", "list devices"]
)
def test_the_devices_are_listed_by_whether_they_are_in(question):
    left, out = ask("P1", question).answer.split("Out: ")
    assert left.startswith("Nasogastric tube: malpositioned")
    assert "Left PICC: stable on 3 Mar 2024, and not mentioned since" in left
    assert sorted(out.rstrip(".").split(", ")) == ["endotracheal tube", "left chest tube"]


def test_incidental_findings_are_those_called_so_and_those_with_advice():
    answer = ask("P1", "Any incidental findings?")
    called, others = answer.answer.split("Not called incidental")
    assert (answer.verdict, "effusion" in called, "nodule" in others) == ("yes", False, True)
    assert "renal mass" in called and "Gallstones" in called


@pytest.mark.parametrize(
    ("patient", "question", "verdict", "words"),
    [
        ("P1", "Was there a pneumothorax yesterday?", "no", "3 Mar 2024"),
        ("P1", "Does she still have a chest drain?", "no", "removed by 3 Mar 2024"),
        ("P1", "What needs to go in the discharge letter?", None, "CT in 3 months"),
        ("P2", "Any incidental findings?", "unknown", "No report calls"),
        ("P3", "Is there cord compression?", "not_understood", "possible"),
        ("P3", "Summarise", None, "ossible cord compression"),
    ],
)
def test_other_questions_of_the_ward(patient, question, verdict, words):
    answer = ask(patient, question)
    assert (answer.verdict, words in answer.answer) == (verdict, True), answer.answer
