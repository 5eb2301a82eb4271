import datetime

import pytest
from conversations import CASES, score
from support import chart

from radline import Report
from radline.agents.chat.rules.conversation import RuleConversation
from radline.history.chart import Chart
from radline.nlp.places import read_place
from radline.nlp.text.tags import tag
from radline.tools.history import HistoryTools
from radline.tools.search import search_words

HISTORY = [
    (
        "2020-01-10",
        "CT CHEST",
        "4 mm solid nodule in the right upper lobe. 7 mm left lower lobe nodule. Small left pleural effusion."
        " No pneumothorax. Recommend CT in 6 months.",
    ),
    (
        "2020-07-20",
        "CT CHEST",
        "The right upper lobe nodule has grown to 8 mm. Unchanged 7 mm left lower lobe nodule."
        " The left effusion has resolved. No pneumonitis.",
    ),
    (
        "2021-07-20",
        "CT CHEST",
        "The right upper lobe nodule has grown to 13 mm. Unchanged 7 mm left lower lobe nodule.",
    ),
]


def conversation(*exams):
    return RuleConversation(HistoryTools(chart(*exams), datetime.date(2030, 1, 1), search_words))


def last_answer(turns, exams=HISTORY):
    talk = conversation(*exams)
    return [talk.answer(words) for words in turns.split(" / ")][-1]


@pytest.mark.parametrize(
    ("turns", "verdict", "words"),
    [
        ("Has the LLL nodule vanished?", "no", "Left lower lobe nodule"),
        ("Has the RUL nodule tripled in size?", "yes", "+9 mm"),
        ("Has the RUL nodule quadrupled?", "no", "+225%"),
        ("Is the RUL nodule over 8 mm?", "yes", "13 mm"),
        ("Has the LLL nodule hit 1 cm?", "no", "7 mm"),
        ("didn't the effusion go away?", "yes", "Taken without the negative"),
        ("has the efusion dissappeared", "yes", "resolved by 20 Jul 2020"),
        ("Any drug pneumonitis?", "no", "absent on 20 Jul 2020"),
        ("Any pneumothorax or pneumonitis?", "no", "“pneumonitis”"),
        ("Was the effusion on the right?", "no", "Left pleural effusion"),
        ("Has the RUL nodule grown? / by how much?", None, "+9 mm"),
        ("Has the RUL nodule grown? / how fast?", None, "doubling"),
        ("Has the RUL nodule grown? / and the other one?", "no", "Left lower lobe"),
        ("RUL nodule size now? / and at baseline?", None, "nodule: 4 mm on 10 Jan 2020."),
        ("Is the RUL nodule bigger than the left one?", "yes", "differ by 6 mm"),
        ("Is the RUL nodule bigger than the left one? / was that true at baseline?", "no", "4 mm"),
        ("Did the effusion resolve? / when?", None, "20 Jul 2020"),
        ("What was recommended? / was it done?", "yes", "done on 20 Jul 2020"),
        ("RUL nodule size? / what is her CEA? / has it grown?", "yes", "Right upper lobe"),
        ("The letter mentions an effusion. Which side was it?", None, "on the left"),
        ("RUL nodule size in January 2020? / and on the next scan?", None, "nodule: 8 mm on 20 Jul 2020."),
        ("RUL nodule size? / was the CT done? / has it grown?", "yes", "Right upper lobe"),
        ("RUL nodule size? / any pneumothorax with it?", "no", "denied on 10 Jan 2020"),
        ("RUL nodule at its biggest? / when was that?", None, "13 mm on 20 Jul 2021"),
        ("What is her creatinine?", "unknown", "creatinine"),
        ("creatinine up too, known effusion?", "yes", "Left pleural effusion"),
        ("LLL nodule - any growth?", "no", "Left lower lobe"),
        ("Has the RUL nodule grown? / when was it first seen?", None, "4 mm on 10 Jan 2020"),
        ("RUL nodule size? / any pneumothorax? / has it grown?", "yes", "Right upper lobe"),
        ("RUL nodule size? / any pneumothorax? / and in January 2020?", "no", "“pneumothorax”"),
        ("Is the effusion from January 2020 still there?", "no", "resolved by 20 Jul 2020"),
        ("Did the CT show effusions?", "yes", "Left pleural effusion"),
        ("Any effusion after the tap?", "yes", "I left out “tap”."),
        ("How big is the wibbly RUL nodule now?", None, "13 mm on 20 Jul 2021. I left out “wibbly”."),
        ("Which nodule is bigger?", None, "Right upper lobe solid nodule: the largest"),
        ("RUL nodule size at baseline and now?", None, "4 mm on 10 Jan 2020, 13 mm on 20 Jul 2021"),
        ("Did she have the CT they asked for?", "yes", "done on 20 Jul 2020"),
        ("Which side is the nodule?", None, "More than one finding fits."),
        ("What was recommended? / and what did that show?", None, "has grown to 8 mm"),
    ],
)
def test_a_question_is_answered_with_all_its_words(turns, verdict, words):
    answer = last_answer(turns)
    assert (answer.verdict, words in answer.answer) == (verdict, True), answer.answer


@pytest.mark.parametrize(
    "turns",
    [
        "Has the LLL nodule fizzled?",
        "Is the RUL nodule operable?",
        "Has the RUL nodule almost doubled?",
        "Has only the RUL nodule grown?",
        "Why has the RUL nodule grown?",
        "Has the nodule grown?",
        "Any large effusion?",
        "Is she cancer free?",
        "Was the RUL nodule smaller at baseline?",
        "Was the RUL nodule bigger in 2020 than in 2021?",
        "Has the RUL nodule grown? / really?",
        "Has the 25 mm nodule grown?",
        "Is the shrinking nodule still there?",
        "How big is the RML nodule? / has it grown?",
        "Has the RUL nodule grown? / and the wibbly one?",
        "Has the wibbly RUL nodule grown?",
        "Apart from the RUL nodule, any growth?",
        "Any effusion before the tap?",
    ],
)
def test_a_word_or_a_subject_that_is_not_settled_gets_no_verdict(turns):
    answer = last_answer(turns)
    assert answer.verdict == "not_understood", answer.answer


ABDOMEN = [
    (
        "2020-01-01",
        "CT ABDOMEN",
        "FINDINGS: 20 mm liver metastasis in segment 7. 10 mm segment 2 liver cyst. The spleen is normal."
        " CBD 5 mm. No retroperitoneal haemorrhage. 4 mm gallbladder calculus. No suspicious bone lesion."
        " 15 mm left adrenal nodule, pheochromocytoma unlikely.",
    ),
    (
        "2020-06-01",
        "CT ABDOMEN",
        "FINDINGS: The segment 7 liver metastasis has been ablated and is smaller, 12 mm.",
    ),
]


@pytest.mark.parametrize(
    ("turns", "verdict", "words"),
    [
        ("Was the liver involved?", "yes", "segment VII metastasis"),
        ("Was the spleen involved?", "no", "The spleen is normal"),
        ("spleen ok?", "yes", "The spleen is normal"),
        ("How wide was the bile duct?", None, "CBD 5 mm"),
        ("Any retroperitoneal bleed?", "no", "absent on 1 Jan 2020"),
        ("Did she ever have gallstones?", "yes", "4 mm"),
        ("Any suspicious bone lesions?", "no", "No suspicious bone lesion"),
        ("Is the segment 2 lesion a met?", "no", "cyst"),
        ("Size of the liver met? / how was it treated?", None, "has been ablated"),
        ("Is the adrenal nodule a pheochromocytoma?", "not_understood", "do not settle"),
        ("Is the left kidney obstructed?", "not_understood", "obstructed"),
    ],
)
def test_an_organ_is_answered_by_its_rows_and_its_sentences(turns, verdict, words):
    answer = last_answer(turns, ABDOMEN)
    assert (answer.verdict, words in answer.answer) == (verdict, True), answer.answer


@pytest.mark.parametrize(
    ("turns", "first", "second"),
    [
        ("Initial size of the nodule?", "Lungs are hazy.", "The lingular nodule is smaller, 6 mm."),
        ("How many nodules?", "6 mm lingular nodule.", "Stable 5 mm right lower lobe nodule."),
        (
            "Has the fungus ball grown?",
            "30 mm lingular cavity.",
            "Stable 30 mm lingular cavity with a mycetoma.",
        ),
        ("Is the nodule operable? / how big is it?", "6 mm lingular nodule.", "Mild emphysema."),
    ],
)
def test_a_row_that_may_not_be_the_whole_finding_gives_no_answer(turns, first, second):
    answer = last_answer(turns, [("2020-01-01", "CT CHEST", first), ("2021-01-01", "CT CHEST", second)])
    assert answer.verdict == "not_understood", answer.answer


@pytest.mark.parametrize("question", ["Any HCC?", "Is the liver lesion an HCC?"])
@pytest.mark.parametrize(
    "text", ["20 mm FNH in liver segment 5.", "20 mm liver lesion, FNH, with HCC unlikely."]
)
def test_a_benign_tumour_is_not_taken_for_the_cancer_that_it_resembles(question, text):
    answer = last_answer(question, [("2020-01-01", "MRI LIVER", text)])
    assert answer.verdict != "yes", answer.answer


def test_what_is_not_understood_is_named_beside_the_closest_quotes():
    answer = last_answer("Who saw the effusion?")
    assert ("“who”" in answer.answer, "You can ask" in answer.answer) == (True, True)
    assert {"effusion" in cited.quote for cited in answer.citations} == {True}


def test_a_later_size_that_the_row_lacks_stops_the_answer():
    exams = [
        ("2020-01-01", "CT ABDOMEN", "There is a 94 mm pancreatic collection."),
        ("2020-02-01", "CT ABDOMEN", "Behind the stomach it now measures 131 mm, previously 94 mm."),
    ]
    answer = last_answer("How big is the pancreatic collection now?", exams)
    assert "131 mm" in answer.answer


LIVER = [
    ("2020-01-10", "US ABDOMEN", "There is a 10 mm lesion in liver segment 7."),
    ("2021-01-10", "MRI ABDOMEN", "The liver segment 7 lesion has grown to 14 mm."),
    ("2022-01-10", "CT ABDOMEN", "The liver segment 7 lesion has grown to 21 mm. Recommend MRI in 3 months."),
]
CAVITY = [("2020-01-10", "CT CHEST", "35 mm cavity in the right upper lobe. Heart not enlarged.")]
AORTA = [("2020-01-10", "CT ABDOMEN", "There is a 56 mm unruptured abdominal aortic aneurysm.")]
EMBOLUS = [("2020-01-10", "CT CHEST", "There is thrombus in the right pulmonary artery.")]
STONE = [("2020-01-10", "CT ABDOMEN", "There is an 8 mm left renal calculus; no hydronephrosis.")]
DRAINED = [
    ("2020-01-10", "XR CHEST", "Small right pneumothorax. Right chest tube in place."),
    ("2020-01-12", "XR CHEST", "The chest tube has been removed. No pneumothorax."),
]


@pytest.mark.parametrize(
    ("exams", "turns", "verdict", "words"),
    [
        (LIVER, "liver lesion size, first vs last scan", None, "10 mm on 10 Jan 2020, 21 mm on 10 Jan 2022"),
        (LIVER, "liver lesion size on the MRI compared with the first scan", None, "10 Jan 2020, 14 mm"),
        (LIVER, "how big is the liver lesion? / its last two measurements", None, "14 mm on 10 Jan 2021, 21"),
        (
            LIVER,
            "max diameter of the liver lesion on each scan",
            None,
            "10 Jan 2020, 14 mm on 10 Jan 2021, 21",
        ),
        (LIVER, "how big is the liver lesion? / how many mm has it put on?", None, "+11 mm"),
        (LIVER, "was an MRI advised? / was it done?", "unknown", "none is later than 10 Jan 2022"),
        (LIVER, "how big is the liver lesion? / was it ever biopsied?", "unknown", "biopsy"),
        (LIVER, "how big is the liver lesion? / on sorafenib or lenvatinib?", "unknown", "sorafenib"),
        (LIVER, "how big is the liver lesion? / any zorbing? / is it bigger?", "not_understood", "name it"),
        (LIVER, "white count was up - any liver lesion?", "yes", "21 mm"),
        (CAVITY, "how thick is the pleura over the cavity?", "not_understood", "no size"),
        (CAVITY, "was the heart enlarged?", "no", "stated to be absent"),
        (AORTA, "how big is the aneurysm? / has it ruptured?", "no", "denied"),
        (EMBOLUS, "which leg had the DVT?", "not_understood", "dvt"),
        (STONE, "does this farmer have a kidney stone? / causing hydro?", "no", "hydronephrosis"),
        (DRAINED, "When she came in on 10 Jan 2020, was there a pneumothorax?", "yes", "10 Jan 2020"),
    ],
)
def test_a_question_in_another_voice_is_answered_rightly_or_not_at_all(exams, turns, verdict, words):
    answer = last_answer(turns, exams)
    assert (answer.verdict, words in answer.answer) == (verdict, True), answer.answer


def test_the_tuning_conversations_keep_their_score():
    shares = score(CASES / "conversations" / "set1.jsonl")
    assert (shares["right"] >= 0.72, shares["wrong"] <= 0.05) == (True, True), shares


KIDNEYS = [
    (
        "2023-01-10",
        "CT CHEST ABDOMEN",
        "20 mm right renal mass. Non-calcified 7 mm left lower lobe nodule. Calcified plaque in the aorta.",
    ),
    (
        "2024-01-10",
        "CT CHEST ABDOMEN",
        "The right renal mass has grown to 34 mm. New 15 mm left renal mass. New liver metastases.",
    ),
]


@pytest.mark.parametrize(
    ("turns", "verdict", "words"),
    [
        ("How big is the LLL nodule? / calcified?", "no", "Left lower lobe"),
        ("Size of the right renal mass? / has it gone to the liver?", "yes", "Liver metastasis"),
        ("Is the right renal mass growing? / what was it in 2023?", None, "mass: 20 mm on 10 Jan 2023"),
        ("Size of the right renal mass? / anything in the other kidney?", "yes", "Left renal mass"),
        ("Size of the right renal mass? / anything on the other side?", "yes", "Left renal mass"),
    ],
)
def test_a_short_follow_up_goes_by_the_finding_before(turns, verdict, words):
    answer = last_answer(turns, KIDNEYS)
    assert (answer.verdict, words in answer.answer) == (verdict, True), answer.answer


def test_a_size_with_no_time_includes_where_the_course_turned():
    sizes = {"2021-01-10": 40, "2022-01-10": 15, "2023-01-10": 26}
    exams = [(day, "CT CHEST", f"Right upper lobe mass, {mm} mm.") for day, mm in sizes.items()]
    assert "15 mm on 10 Jan 2022" in last_answer("Size of the RUL mass?", exams).answer


def misread(changes, *exams):
    """A conversation on a timeline of one row, whose findings were misread so, oldest first."""
    known = chart(*exams)
    (group,) = known.timeline.groups
    findings = tuple(f.model_copy(update=c) for f, c in zip(group.findings, changes, strict=True))
    timeline = known.timeline.model_copy(
        update={"groups": (group.model_copy(update={"findings": findings}),)}
    )
    reports = [
        Report(patient_id="P", report_id=e.report_id, date=e.date, exam=e.exam, text=known.texts[e.report_id])
        for e in known.exams
    ]
    return RuleConversation(HistoryTools(Chart(timeline, reports), datetime.date(2030, 1, 1), search_words))


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ([{}, {"section": "addendum", "size_mm": 24}], "two sizes"),
        ([{}, {"size_mm": 9}], "two sizes"),
        (
            [{"type": "dilatation", "text": "Dilated, 31 mm", "concepts": ("dilatation",)}, {}],
            "something else",
        ),
    ],
)
def test_a_size_that_its_report_does_not_bear_out_is_not_given(changes, why):
    talk = misread(
        changes,
        ("2024-01-10", "CT ABDOMEN", "FINDINGS: Right renal mass, 31 mm.\nIMPRESSION: Right renal mass."),
    )
    answer = talk.answer("How big is the renal mass?")
    assert (answer.verdict, why in answer.answer) == ("not_understood", True), answer.answer


def test_a_row_that_is_new_twice_over_does_not_show_that_it_persists():
    exams = [(day, "CT CHEST", "Left lower lobe consolidation.") for day in ("2024-01-10", "2024-05-10")]
    assert (
        misread([{"change": "new"}] * 2, *exams).answer("Has the consolidation resolved?").verdict
        == "not_understood"
    )


def test_a_row_that_mixes_sides_does_not_answer_for_the_side_that_it_is_not_named_for():
    exams = [(f"{year}-01-10", "CT CHEST", "9 mm right lower lobe nodule.") for year in (2023, 2024)]
    talk = misread([{"place": read_place(tag("left upper lobe"))}, {}], *exams)
    assert "other side" in talk.answer("How big is the LUL nodule?").answer
