"""Questions that a flat yes or no would mislead on, and answers about a corrected timeline."""

from datetime import date

import pytest
from support import store_histories
from support.correcting import correct

from radline.domain.settings import Settings
from radline.service.chat import Chat

GROWING = [
    ("2020-01-10", "CT CHEST", "12 mm part-solid lingular nodule with a 3 mm solid component."),
    (
        "2021-01-10",
        "CT CHEST",
        "The part-solid lingular nodule has grown to 16 mm, with a 7 mm solid component."
        " Indeterminate 25 mm left renal lesion. Recommend renal MRI.",
    ),
]
SAMPLED = [GROWING[0], (*GROWING[1][:2], f"{GROWING[1][2]} Recommend PET/CT and biopsy of the nodule.")]
QUIET = ("2020-01-10", "CT CHEST", "4 mm solid right upper lobe nodule.")
STABLE = "The right upper lobe nodule is stable at 4 mm."
BREAST = [QUIET, ("2021-01-10", "CT CHEST", f"{STABLE} 14 mm spiculated density in the right breast.")]
THYROID = [("2020-01-10", "PET/CT", "Hypermetabolic 13 mm left thyroid nodule, SUV 6.")]
OPERATED = [
    ("2020-01-10", "CT CHEST", "18 mm left upper lobe nodule, suspicious for lung cancer."),
    ("2020-09-10", "CT CHEST", "HISTORY: VATS in March 2020.\nFINDINGS: Staple line in the left lung."),
]


def closing(words):
    return [QUIET, ("2021-01-10", "CT CHEST", f"{STABLE} {words}")]


def spleen(words):
    return [("2020-01-10", "CT ABDOMEN", "Splenomegaly, 16 cm."), ("2021-01-10", "CT ABDOMEN", words)]


def ask(turns):
    chat = Chat("P1", date(2022, 1, 1), Settings(), None)
    return [chat.ask(question) for question in turns.split(" / ")][-1]


@pytest.mark.parametrize(
    ("exams", "turns", "verdict", "words"),
    [
        (GROWING, "Does he need a biopsy?", "not_understood", "No report advises a biopsy"),
        (GROWING, "Does he need a PET?", "not_understood", "Outstanding: MRI, advised on 10 Jan 2021"),
        (
            GROWING,
            "Does he need an MRI? / another CT?",
            "not_understood",
            "Worked out by Radline, for the lin",
        ),
        (SAMPLED, "Does he need a biopsy? / a PET?", "yes", "PET/CT"),
        (SAMPLED, "Does he need a PET? / a biopsy?", "yes", "iopsy"),
        (SAMPLED, "Does he need a biopsy? / how big is the solid part now?", None, "7 mm"),
        (closing(""), "Does she need another CT?", "not_understood", "clinical judgement"),
        (closing(""), "Was another CT recommended?", "no", "does not recommend a CT"),
        (closing("No further follow-up is needed."), "Does she need another CT?", "no", "No further follow"),
        (closing("No further follow-up is needed."), "Does she need a biopsy?", "not_understood", "a biopsy"),
        (closing("Biopsy is not indicated."), "Does she need a biopsy?", "no", "not indicated"),
        (closing("PET is not needed."), "Does she need another CT?", "not_understood", "a CT"),
        (
            closing("No further follow-up of the nodule is needed. Recommend renal MRI."),
            "Does she need another CT?",
            "not_understood",
            "Outstanding: MRI",
        ),
        (
            BREAST,
            "Anything suspicious for cancer?",
            "not_understood",
            "spiculated density in the right breast",
        ),
        (BREAST, "Any cancer?", "not_understood", "Of concern: Right breast"),
        (THYROID, "Anything in the thyroid I should worry about?", "not_understood", "(13 mm, PET-avid)"),
        (OPERATED, "Was the cancer taken out?", "not_understood", "Staple line in the left lung"),
        (OPERATED, "When was his surgery?", "not_understood", "VATS in March 2020"),
        (spleen("Spleen normal."), "Is the spleen still enlarged?", "no", '"Spleen normal"'),
        (spleen("Spleen normal."), "Is the spleen enlarged?", "no", '"Spleen normal"'),
        (spleen("Liver normal."), "Is the spleen still enlarged?", "not_understood", "No later report"),
        (
            spleen("Splenic vein normal."),
            "Is the spleen still enlarged?",
            "not_understood",
            "No later report",
        ),
        (closing("Lung-RADS 2."), "How big is the wibble? / what's her Lung-RADS?", None, "Lung-RADS 2"),
        (closing(""), "How big is the wibble? / how big now?", "not_understood", "which finding is meant"),
    ],
)
def test_an_answer_is_right_or_shows_what_leaves_it_open(exams, turns, verdict, words):
    store_histories(P1=exams)
    answer = ask(turns)
    assert (answer.verdict, words in answer.answer) == (verdict, True), answer.answer


def test_a_worry_in_one_organ_is_not_given_for_another():
    store_histories(P1=BREAST)
    assert "breast" not in ask("Anything suspicious in the lungs?").answer


def test_a_worrying_lesion_opens_the_summary_though_no_report_calls_it_new():
    store_histories(P1=BREAST)
    told = ask("Summarise").answer
    assert told.startswith("The CT of 10 Jan 2021 shows a newly reported right breast density (14 mm, spic")
    assert told.count("breast density (") == 1


def test_a_recorded_resection_dates_the_surgery():
    store_histories(P1=[OPERATED[0], ("2020-09-10", "CT CHEST", "Small left pleural effusion.")])
    correct("resected", "nodule", date=date(2020, 3, 5))
    assert "resected by 5 Mar 2020, as Tester recorded" in ask("When was his surgery?").answer
    assert ask("Did he have surgery?").verdict == "yes"


def test_a_count_doubts_only_what_no_person_decided():
    misplaced = ("2021-01-10", "CT CHEST", "Unchanged 9 mm left lower lobe nodule.")
    store_histories(P1=closing(""), P2=[QUIET, misplaced])
    correct("split", "nodule", "R2")
    answer = ask("How many lung nodules does she have?")
    assert (answer.verdict, answer.answer[:2]) == (None, "2,")
    doubted = Chat("P2", None, Settings(), None).ask("How many lung nodules does she have?")
    assert doubted.answer.startswith("2 on the timeline, but the left lower lobe")


def test_a_note_has_the_corrections_that_bear_on_its_answer_and_the_summary_has_all():
    store_histories(P1=[("2020-01-10", "CT", "7 mm lingular nodule. 2 cm left renal mass. 3 cm liver mass.")])
    correct("resize", "lingular", "R1", size_mm=8.0)
    correct("rename", "lingular", name="index nodule")
    correct("dismiss", "liver", "R1")
    assert ask("How big is the renal mass?").note is None
    note = ask("How big is the index nodule?").note
    assert ("to 8 mm" in note, "renamed" in note, "dismissed" in note) == (True, True, False)
    assert ask("Any liver mass?").note.startswith("Corrected by hand: dismissed")
    assert all(word in ask("Summarise").answer for word in ("to 8 mm", "renamed", "dismissed"))
