"""Answers that rest on arithmetic: a guideline's, RECIST's, and growth in volume or in a solid component."""

import pytest
from support import store_histories

from radline.domain.settings import Settings
from radline.service.chat import Chat

LATE = [
    ("2020-01-10", "CT CHEST", "7 mm solid right upper lobe nodule. Recommend CT in 6 to 12 months."),
    ("2020-09-10", "CT CHEST", "The right upper lobe nodule has grown to 12 mm. Recommend CT in 12 months."),
]
SCREENED = [
    ("2020-01-10", "CT LUNG CANCER SCREENING", "7 mm solid lingular nodule. Lung-RADS 2. CT in 12 months.")
]
TINY = [("2020-01-10", "CT CHEST", "HISTORY: Never smoker.\nFINDINGS: 3 mm solid lingular nodule.")]
VOLUMES = [
    ("2020-01-10", "CT CHEST", "7 mm solid right lower lobe nodule, volume 150 mm3."),
    ("2020-04-10", "CT CHEST", "The right lower lobe nodule is 8 mm, volume 320 mm3."),
]
PART_SOLID = [
    ("2020-01-10", "CT CHEST", "15 mm part-solid lingular nodule with a 3 mm solid component."),
    ("2021-01-10", "CT CHEST", "15 mm part-solid lingular nodule with a 7 mm solid component."),
]
CANCER = [
    ("2020-01-10", "CT CHEST ABDOMEN", "HISTORY: Colon cancer.\nFINDINGS: 40 mm segment 7 liver metastasis."),
    (
        "2020-04-10",
        "CT CHEST ABDOMEN",
        "HISTORY: On chemotherapy.\nFINDINGS: The segment 7 liver metastasis is smaller, 20 mm.\n"
        "IMPRESSION: Partial response.",
    ),
    ("2020-07-10", "CT CHEST ABDOMEN", "FINDINGS: The segment 7 liver metastasis has grown to 30 mm."),
]
DISPUTED = [*CANCER[:2], (*CANCER[2][:2], f"{CANCER[2][2]}\nIMPRESSION: Stable disease.")]


@pytest.mark.parametrize(
    ("exams", "turns", "verdict", "words"),
    [
        (LATE, "What does Fleischner say?", None, "Worked out by Radline, for the right upper lobe"),
        (LATE, "What would the guidelines recommend for the RUL nodule?", None, "For 10 Sep 2020"),
        (LATE, "Does the advice agree?", "no", "The report advises a later date"),
        (LATE, "Did the January 2020 recommendation follow Fleischner?", "yes", "The report agrees"),
        (
            LATE,
            "What did Fleischner give in January 2020? / does the advice agree?",
            "yes",
            "For 10 Jan 2020",
        ),
        (LATE, "What was recommended? / is that in line with the guidelines?", "no", "Worked out by Radline"),
        (LATE, "Does she need follow-up per Fleischner?", "yes", "Worked out by Radline"),
        (LATE, "What does Lung-RADS say?", "not_understood", "no such assessment"),
        (LATE, "Does Fleischner apply?", "not_understood", "I can only tell"),
        (SCREENED, "What does Lung-RADS say?", None, "the report states category 2, and"),
        (SCREENED, "What is the Lung-RADS?", None, "Lung-RADS 2 on"),
        (SCREENED, "What does Fleischner say?", "not_understood", "no such assessment"),
        (TINY, "Is follow-up needed by Fleischner?", "no", "Worked out by Radline"),
        (CANCER, "What is the response by RECIST?", None, "worked out by Radline, gives progressive disease"),
        (CANCER, "RECIST category in April 2020?", None, 'says: "Partial response" RECIST 1.1, worked out'),
        (CANCER, "What was the best response?", None, "gives partial response"),
        (CANCER, "Has he progressed by RECIST?", "yes", "For 10 Jul 2020"),
        (CANCER, "Is it still a partial response?", "no", "progressive disease"),
        (CANCER, "Is that PD?", "yes", "progressive disease"),
        (CANCER, "Did he ever achieve a partial response?", "yes", "10 Apr 2020"),
        (CANCER, "When was progressive disease first seen?", None, "For 10 Jul 2020"),
        (CANCER, "Sum of diameters at baseline?", None, "a sum of 40 mm: liver segment VII metastasis 40 mm"),
        (CANCER, "Sum of diameters at baseline? / and in April 2020?", None, "a sum of 20 mm"),
        (CANCER, "How big is the liver met? / is that progressive disease?", "yes", "worked out by Radline"),
        (DISPUTED, "Is it progressive disease?", "not_understood", '"Stable disease" By contrast, RECIST'),
        (LATE, "What is the response by RECIST?", "not_understood", "worked out no response"),
        (VOLUMES, "What is the volume of the nodule now?", None, "volume 320 mm³ on 10 Apr 2020"),
        (VOLUMES, "Has the nodule grown in volume?", "yes", "growth (+113%)"),
        (VOLUMES, "Has the nodule grown?", "yes", "150 mm³ on 10 Jan 2020 to 320 mm³"),
        (VOLUMES, "Has the nodule's volume increased? / by how much?", None, "+170 mm³"),
        (VOLUMES, "Has the nodule doubled in volume?", "yes", "+113%"),
        (VOLUMES, "Has the nodule doubled in diameter?", "no", "+1 mm"),
        (VOLUMES, "What is the nodule's volume doubling time?", None, "doubling in about 83 days"),
        (LATE, "Has the nodule grown in volume?", "not_understood", "nothing to compare"),
        (
            PART_SOLID,
            "Has the solid part of the nodule grown?",
            "yes",
            "solid component 3 mm on 10 Jan 2020 to 7 mm",
        ),
        (PART_SOLID, "Is the nodule stable?", "no", "Solid component 3 mm"),
        (PART_SOLID, "Is the solid component bigger? / by how much?", None, "+4 mm"),
    ],
)
def test_arithmetic_is_shown_with_what_it_rests_on(exams, turns, verdict, words):
    store_histories(P1=exams)
    chat = Chat("P1", None, Settings(), None)
    answer = [chat.ask(question) for question in turns.split(" / ")][-1]
    assert (answer.verdict, words in answer.answer) == (verdict, True), answer.answer
