import io
import json
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import store_histories

from radline import ask
from radline.service.chat import Chat

HISTORY = [
    (
        "2020-01-10",
        "CT CHEST",
        "6 mm solid nodule in the right upper lobe. 4 mm left lower lobe nodule. Small left pleural effusion."
        " No pneumothorax. 12 mm thyroid nodule. Recommend CT in 6 months.",
    ),
    (
        "2020-07-20",
        "CT CHEST",
        "The right upper lobe nodule has grown to 9 mm. Unchanged 4 mm left lower lobe nodule."
        " The left effusion has resolved. New lingular atelectasis."
        " Gallstones. Recommend CT in 3 months.",
    ),
]


@pytest.fixture(autouse=True)
def _stored(_own_folder_and_settings):
    store_histories(P1=HISTORY, P2=[("2020-01-10", "CT CHEST", "33 mm mass in the right lower lobe.")])


@pytest.mark.parametrize(
    ("question", "verdict", "words"),
    [
        ("Has the RUL nodule grown?", "yes", "9 mm (worse) on 20 Jul 2020"),
        ("LLL nodule bigger?", "no", "4 mm"),
        ("Did she ever have an effusion?", "yes", "10 Jan 2020"),
        ("Is there an effusion now?", "no", "resolved by 20 Jul 2020"),
        ("any ptx?", "no", "absent on 10 Jan 2020"),
        ("RUL nodule size in January 2020?", None, "6 mm"),
        ("Which nodule is the largest?", None, "Right upper lobe"),
        ("How many nodules?", None, "2."),
        ("When was the atelectasis first seen?", None, "20 Jul 2020"),
        ("Which side was the effusion on?", None, "on the left"),
        ("Has the effusion resolved?", "yes", "20 Jul 2020"),
        ("What is new?", None, "atelectasis"),
        ("What was recommended?", None, "CT in 3 months"),
        ("Was the 6 month CT done?", "yes", "done on 20 Jul 2020"),
        ("Is anything overdue?", "yes", "CT in 3 months"),
        ("Doubling time of the RUL nodule?", None, "109 days"),
        ("summarise", None, "Overdue"),
        ("Any brain metastases?", "unknown", "The reports don't say"),
        ("How big is the thyroid nodule?", None, "Thyroid nodule: 12 mm"),
        ("Any nodule over 2 cm?", "no", "9 mm on 20 Jul 2020"),
        ("Is the RUL nodule cavitary?", "no", "cavitation"),
        ("What was her FEV1?", "unknown", "The reports don't say"),
        ("Has the RUL nodule grown since it was first seen?", "yes", "9 mm"),
        ("Atelectasis, first seen when?", None, "20 Jul 2020"),
        ("How far back does the RUL nodule go?", None, "10 Jan 2020"),
        ("Any progression on the last CT?", "yes", "9 mm"),
        ("Which side was the most recent effusion?", None, "on the left"),
        ("Did the July 2020 atelectasis clear?", "unknown", "no report is later"),
        ("Is she on nintedanib?", "unknown", "nintedanib"),
        ("The LLL nodule was small in Jan 2020. Is it still there?", "yes", "20 Jul 2020"),
        ("Did she have surgery?", "not_understood", "I found no “surgery”"),
        ("How big was the RUL nodule at its smallest?", None, "nodule: 6 mm on 10 Jan 2020."),
        ("flibber the wug", "not_understood", "You can ask"),
    ],
)
def test_the_common_questions_need_no_model(question, verdict, words):
    answer = ask("P1", question)
    assert (answer.verdict, words in answer.answer) == (verdict, True), answer.answer
    assert answer.citations or verdict in ("unknown", "not_understood")
    texts = {day: text for day, _, text in HISTORY}
    assert all(texts[str(c.date)][c.start : c.end] == c.quote for c in answer.citations)


WORDS = (
    "has is was when how many big which side the it RUL left nodule effusion ptx cavity grown resolved new "
    "first last ever since before 2020 July 31/2/2020 0/0/00 0000-00 CT x-ray recommended done largest "
    "doubling recurred resected suspicious avid solid component show a and biopsy "
    'liver line tube tip out SUV node enlarged spread to FEV1 9 mm ? " ( 😀'
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=7).map(" ".join))
def test_any_words_get_an_answer_about_this_patient_alone(question):
    answer = ask("P1", question)
    assert answer.answer
    assert "33 mm" not in answer.model_dump_json()


@pytest.mark.parametrize(
    ("question", "verdict", "words"),
    [
        ("Any PE?", "no", "absent"),
        ("Was the RUL nodule avid?", "no", "not avid"),
        ("Nodule size on the c-spine CT?", None, "7 mm"),
    ],
)
def test_denials_in_fields_and_exams_of_other_parts(question, verdict, words):
    exams = [
        ("2020-01-01", "CT CERVICAL SPINE", "7 mm RUL nodule."),
        ("2020-02-01", "CT CHEST", "Vessels: Negative for embolism.\nLungs: 8 mm RUL nodule."),
        ("2020-03-01", "PET/CT", "The RUL nodule shows no significant uptake."),
    ]
    store_histories(P3=exams)
    answer = ask("P3", question)
    assert (answer.verdict, words in answer.answer) == (verdict, True), answer.answer


def test_a_clear_x_ray_does_not_end_a_nodule():
    store_histories(P3=[HISTORY[0], ("2020-03-01", "XR CHEST", "The lungs are clear.")])
    assert ask("P3", "Is the RUL nodule still there?").verdict == "unknown"


def test_a_course_shows_its_turning_point():
    sizes = [(f"202{n}-01-01", "CT CHEST", f"RUL mass, {size} mm.") for n, size in enumerate((32, 18, 26))]
    store_histories(P3=sizes)
    assert "32 mm in Jan 2020, 18 mm at its smallest in Jan 2021 and 26 mm" in ask("P3", "summarise").answer


def test_as_of_ignores_later_reports():
    answer = ask("P1", "How big is the RUL nodule now?", as_of=date(2020, 6, 1))
    assert ("6 mm" in answer.answer, "9 mm" in answer.answer) == (True, False)


def test_the_answer_comes_first_then_the_dated_quotes(radline):
    answer, *quotes = radline("ask", "P1", "has the RUL nodule grown?").out.splitlines()
    assert answer.startswith("Yes.")
    assert quotes[-1] == '  20 Jul 2020  "The right upper lobe nodule has grown to 9 mm"'


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["P9", "any nodule?"], "no timeline for that patient"),
        (["P1"], "QUESTION"),
        (["P1", "a" * 5000], "at most"),
        (["P1", "any nodule?", "--as-of", "1999-01-01"], "no report by 1 Jan 1999"),
        (["--batch", "missing.jsonl"], "missing.jsonl"),
    ],
)
def test_an_unusable_call_names_its_cause(radline, arguments, cause):
    result = radline("ask", *arguments)
    assert (result.status, cause in result.err) == (2, True)


def test_a_batch_keeps_in_step_past_a_bad_line(radline):
    lines = [json.dumps({"patient_id": patient, "question": "any mass?"}) for patient in ("P2", "P9", "P2")]
    Path("q.jsonl").write_text("\r\n".join(lines), "utf-16")
    result = radline("ask", "--batch", "q.jsonl")
    assert [json.loads(line)["verdict"] for line in result.out.splitlines()] == [
        "yes",
        "not_understood",
        "yes",
    ]
    assert (result.status, "line 2" in result.err) == (1, True)


def test_a_fault_on_one_question_does_not_stop_a_batch(radline, monkeypatch):
    def failing(chat, words, step, answer=Chat._answer):
        return {}[words] if "secret" in words else answer(chat, words, step)

    monkeypatch.setattr(Chat, "_answer", failing)
    lines = [json.dumps({"patient_id": "P2", "question": words}) for words in ("a secret?", "any mass?")]
    Path("q.jsonl").write_text("\n".join(lines))
    result = radline("ask", "--batch", "q.jsonl")
    assert [json.loads(line)["verdict"] for line in result.out.splitlines()] == ["not_understood", "yes"]
    assert (result.status, "KeyError" in result.err, "secret" in result.err) == (1, True, False)


def test_a_chat_remembers_what_was_asked(radline, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("has the right nodule grown?\nand the left one?\n"))
    _, right, left, _ = radline("chat", "P1").out.split("> ")
    assert right.startswith("Yes. Right upper lobe")
    assert left.startswith("No. Left lower lobe")


def test_an_answer_without_a_model_does_not_wait_for_langchain_to_load():
    code = "import radline.cli.main as m; m.main(['ask', 'P1', 'ptx?'])"
    code += "; import radline.service.toolkit, sys; print('langchain_core' in sys.modules)"
    answer, *_, is_loaded = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert ("absent on 10 Jan 2020" in answer, is_loaded) == (True, "False")


def test_a_batch_names_a_line_s_fault_and_loses_no_character(radline):
    lines = ['{"patient_id": "P2", "question": "any mass?"},', '{"patient_id": "P2"}']
    lines += [json.dumps({"patient_id": "P2", "question": f"any {word}?"}) for word in ("vë", "ve\u0308")]
    Path("q.jsonl").write_text("\n".join(lines), "utf-8")
    result = radline("ask", "--batch", "q.jsonl")
    comma, missing, composed, decomposed = (json.loads(line)["answer"] for line in result.out.splitlines())
    assert ("trailing characters" in comma, "question: Field required" in missing) == (True, True)
    assert (composed, "“vë”" in composed, result.out.isascii()) == (decomposed, True, True)
