import pytest
from support import store_histories

from radline import Settings, ask
from radline.service.chat import Chat

ONCOLOGY = [
    (
        "2020-01-10",
        "CT CHEST ABDOMEN PELVIS",
        "22 mm right upper lobe nodule. Subcarinal lymph node measures 18 x 12 mm. 9 mm thyroid nodule."
        " 14 mm left adrenal adenoma. 8 mm hypodense lesion in liver segment II. The spleen is normal."
        " No suspicious bone lesion. No ascites.",
    ),
    ("2020-01-20", "PET/CT", "The right upper lobe nodule is avid, SUVmax 8.4. Subcarinal node, SUVmax 5.1."),
    ("2020-02-01", "SURGICAL PATHOLOGY", "DIAGNOSIS:\nLung, right upper lobe, core biopsy: Adenocarcinoma."),
    (
        "2020-07-20",
        "CT CHEST ABDOMEN PELVIS",
        "The right upper lobe nodule has grown to 30 mm. The subcarinal lymph node has grown to 25 x 19 mm."
        " New 21 mm metastasis in liver segment VII."
        " The segment II liver lesion is unchanged at 8 mm, LI-RADS 2."
        " Unchanged 14 mm left adrenal adenoma. New 11 mm lesion in the pancreatic tail.",
    ),
    ("2020-08-01", "XR RIGHT KNEE", "Small right knee effusion."),
]
ICU = [
    (
        "2021-03-01",
        "XR CHEST",
        "Endotracheal tube tip in the right main bronchus. New right internal jugular line with its"
        " tip in the SVC. Left chest tube in place.",
    ),
    (
        "2021-03-02",
        "XR CHEST",
        "Endotracheal tube tip 4 cm above the carina. The right internal jugular line has been removed.",
    ),
]


@pytest.fixture(autouse=True)
def _stored(_own_folder_and_settings):
    store_histories(P1=ONCOLOGY, P2=ICU)


@pytest.mark.parametrize(
    ("patient", "question", "verdict", "words"),
    [
        ("P1", "Any new liver lesions?", "yes", "segment VII metastasis: 21 mm"),
        ("P1", "How big is the subcarinal node now?", None, "25 x 19 mm on 20 Jul 2020"),
        ("P1", "Did it spread to the liver?", "yes", "segment VII"),
        ("P1", "Has the seg 2 lesion grown?", "no", "8 mm"),
        ("P1", "Which adrenal has the adenoma?", None, "on the left"),
        ("P1", "How big is the nodule?", None, "Right upper lobe"),
        ("P1", "How big is the thyroid nodule?", None, "9 mm"),
        ("P1", "Is the RUL nodule still there?", "yes", "20 Jul 2020"),
        ("P1", "What was the SUV of the subcarinal node?", None, "SUV 5.1 on 20 Jan 2020"),
        ("P1", "Highest SUV?", None, "SUV 8.4"),
        ("P1", "LI-RADS category?", None, "LI-RADS 2 on 20 Jul 2020"),
        ("P1", "What did the biopsy show?", None, "Adenocarcinoma"),
        ("P1", "What did the liver biopsy show?", "unknown", "no pathology report is of that site"),
        ("P1", "Did she ever have ascites?", "no", "absent on 10 Jan 2020"),
        ("P1", "Any bone mets?", "no", "absent on 10 Jan 2020"),
        ("P1", "Any renal stones?", "no", "covers that organ"),
        ("P1", "Any brain mets?", "unknown", "The reports don't say"),
        ("P1", "Any liver lesion on the X-ray?", "unknown", "no such exam shows that organ"),
        ("P1", "Any DVT?", "unknown", "no report describes “dvt” or denies it"),
        ("P1", "Did it spread to the pancreas?", "not_understood", "No report calls it that"),
        ("P1", "Is the segment VII metastasis necrotic?", "not_understood", "You can ask"),
        ("P1", "Was there ever a mass?", "no", "None of the"),
        ("P1", "Which node is the largest?", None, "the largest, 25 x 19 mm"),
        ("P1", "Is anything in the adrenals growing?", "no", "adrenal adenoma"),
        ("P1", "Any effusion?", "no", "None of the"),
        ("P2", "Is the line out?", "yes", "removed by 2 Mar 2021"),
        ("P2", "Is the ETT still in?", "yes", "2 Mar 2021"),
        ("P2", "Where is the ET tube tip?", None, "4 cm above the carina on 2 Mar 2021"),
        ("P2", "Was the ETT ever malpositioned?", "yes", "1 Mar 2021"),
        ("P2", "Is the chest tube out?", "unknown", "no later report mentions it"),
        ("P2", "Any liver mets?", "unknown", "The reports don't say"),
    ],
)
def test_questions_on_any_organ_need_no_model(patient, question, verdict, words):
    answer = ask(patient, question)
    assert (answer.verdict, words in answer.answer) == (verdict, True), answer.answer


def test_a_timeline_that_leaves_the_organ_out_says_so():
    answer = ask("P1", "Any liver mets?", settings=Settings(organs=("lung",)))
    assert (answer.verdict, "leaves out “Liver”" in answer.answer) == ("unknown", True)
    assert "21 mm metastasis" in answer.citations[0].quote


def test_a_conversation_keeps_its_organ_until_another_is_named():
    chat = Chat("P1", None, Settings(), None)
    chat.ask("How big is the subcarinal node?")
    assert chat.ask("Has it grown?").answer.startswith("Yes. Subcarinal lymph node")
    chat.ask("Any metastasis in the liver?")
    assert chat.ask("and in the brain?").verdict == "unknown"


def test_the_tools_reach_every_organ_and_the_pathology():
    tools = Chat("P1", None, Settings(), None)._tools
    assert len(tools.follow_finding("liver")) == 3
    assert "Adenocarcinoma" in tools.search_reports("adenocarcinoma")[0].text
    assert "knee effusion" in tools.search_reports("knee")[0].text


@pytest.mark.parametrize("question", ["Any mets?", "Has it spread?", "Any progression?"])
def test_a_stable_lung_does_not_hide_a_new_metastasis_elsewhere(question):
    store_histories(
        P3=[
            ("2020-01-01", "CT CHEST", "9 mm RUL nodule."),
            ("2020-06-01", "MRI BRAIN", "New 12 mm left frontal metastasis."),
            ("2020-07-01", "CT CHEST", "Unchanged 9 mm RUL nodule."),
        ]
    )
    answer = ask("P3", question)
    assert (answer.verdict, "frontal metastasis" in answer.answer) == ("yes", True), answer.answer
