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
from support.servers import Raw

from radline import ask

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
        ("Has the RUL nodule grown?", "yes", "9 mm (worse) on 2020-07-20"),
        ("LLL nodule bigger?", "no", "4 mm"),
        ("Did she ever have an effusion?", "yes", "2020-01-10"),
        ("Is there an effusion now?", "no", "resolved by 2020-07-20"),
        ("any ptx?", "no", "absent on 2020-01-10"),
        ("RUL nodule size in January 2020?", None, "6 mm"),
        ("Which nodule is the largest?", None, "Right upper lobe"),
        ("How many nodules?", None, "2."),
        ("When was the atelectasis first seen?", None, "2020-07-20"),
        ("Which side was the effusion on?", None, "on the left"),
        ("Has the effusion resolved?", "yes", "2020-07-20"),
        ("What is new?", None, "atelectasis"),
        ("What was recommended?", None, "CT in 3 months"),
        ("Was the 6 month CT done?", "yes", "done on 2020-07-20"),
        ("Is anything overdue?", "yes", "CT in 3 months"),
        ("Doubling time of the RUL nodule?", None, "109 days"),
        ("summarise", None, "Overdue"),
        ("Any brain metastases?", "unknown", "The reports don't say"),
        ("How big is the thyroid nodule?", None, "Thyroid nodule: 12 mm"),
        ("Any nodule over 2 cm?", "no", "None of the 2 reports"),
        ("Is the RUL nodule cavitary?", "no", "cavitation"),
        ("What was her FEV1?", "unknown", "The reports don't say"),
        ("Has the RUL nodule grown since it was first seen?", "yes", "9 mm"),
        ("Atelectasis, first seen when?", None, "2020-07-20"),
        ("How far back does the RUL nodule go?", None, "2020-01-10"),
        ("Any progression on the last CT?", "yes", "9 mm"),
        ("Which side was the most recent effusion?", None, "on the left"),
        ("Did the July 2020 atelectasis clear?", "unknown", "no report is later"),
        ("Is she on nintedanib?", "unknown", "nintedanib"),
        ("The LLL nodule was small in Jan 2020. Is it still there?", "yes", "2020-07-20"),
        ("Did she have surgery?", "unknown", "The reports don't say"),
        ("How big was the RUL nodule at its smallest?", None, "nodule: 6 mm on 2020-01-10."),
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
    assert quotes[-1] == '  2020-07-20  "The right upper lobe nodule has grown to 9 mm"'


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["P9", "any nodule?"], "no timeline for that patient"),
        (["P1"], "QUESTION"),
        (["P1", "a" * 5000], "at most"),
        (["P1", "any nodule?", "--as-of", "1999-01-01"], "no report by 1999-01-01"),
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


def test_a_chat_remembers_what_was_asked(radline, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("has the right nodule grown?\nand the left one?\n"))
    _, right, left, _ = radline("chat", "P1").out.split("> ")
    assert right.startswith("Yes. Right upper lobe")
    assert left.startswith("No. Left lower lobe")


def moves(*replies):
    remaining = iter(replies)
    return lambda request: next(remaining)


def answer_of(text, *evidence, verdict="yes"):
    return {"action": "answer", "text": text, "verdict": verdict, "evidence": evidence}


@pytest.mark.parametrize(
    ("tool", "argument", "returned"),
    [
        ("follow_finding", "RUL nodule", "has grown to 9 mm"),
        ("compute_growth", "RUL nodule", "doubling in about 109 days"),
        ("compare_exams", "2020-01-10 2020-07-20", "The left effusion has resolved"),
        ("list_recommendations", "", "done on 2020-07-20"),
        ("read_report", "2020-01-10", "No pneumothorax"),
        ("search_reports", 'pneumothorax OR "mass', "No pneumothorax"),
    ],
)
def test_a_model_calls_a_tool_and_sees_only_this_patient(model_server, tool, argument, returned):
    server = model_server(moves({"action": tool, "text": argument}, answer_of("It is 9 mm.", 1)))
    answer = ask("P1", "Has the RUL nodule grown?")
    before, after = (request.prompt for request in server.requests)
    assert (returned in before, returned in after, "33 mm" in after) == (False, True, False)
    assert (answer.answer, answer.method) == ("It is 9 mm.", "openai:scripted")
    assert [str(citation.date) for citation in answer.citations] == ["2020-01-10", "2020-07-20"]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (answer_of("It grew to 19 mm.", 1), "a size"),
        (answer_of("It grew to 9 cm.", 1), "a size"),
        (answer_of("It grew by 2021-07-20.", 1), "a date"),
        (answer_of("It grew by March 2020.", 1), "a date"),
        (answer_of("It grew by 21 July 2020.", 1), "a date"),
        (answer_of("It was 9 mm on 2020-01-10.", 1), "another exam's date"),
        (answer_of("No, it did not grow.", 1), "its own verdict"),
        (answer_of("Yes", 1, verdict="unknown"), "its own verdict"),
        (answer_of("The left one grew.", 1), "a side"),
        (answer_of("It grew.", 99), "does not exist"),
        (answer_of("It grew."), "no answer with evidence"),
        (Raw("Certainly! It grew to 19 mm."), "not the JSON"),
        ({"action": "read_report", "text": "2020-01-10"}, "kept calling tools"),
    ],
)
def test_an_unsupported_answer_gives_way_to_the_rules(model_server, reply, cause):
    model_server(lambda request: reply)
    answer = ask("P1", "Has the RUL nodule grown?")
    assert (answer.verdict, answer.method, cause in answer.note) == ("yes", "builtin", True)


@pytest.mark.parametrize(
    ("question", "said", "verdict", "shown"),
    [
        ("Has the RUL nodule grown?", "It did not grow.", "no", "yes"),
        ("Has the RUL nodule grown?", "No, it did not.", "open", "yes"),
        ("Is she on nintedanib?", "She is not.", "no", "unknown"),
        ("Is she on nintedanib?", "She is.", "yes", "unknown"),
        ("How big is the RUL nodule now?", "6 mm", "open", None),
        ("How big is the RUL nodule now?", "It is not stated.", "unknown", None),
        ("When was the RUL nodule first seen?", "In July 2020.", "open", None),
        ("Which side was the effusion on?", "On the right.", "open", None),
    ],
)
def test_in_a_dispute_the_rules_lead_and_the_model_is_heard(model_server, question, said, verdict, shown):
    model_server(lambda request: answer_of(said, 1, verdict=verdict))
    answer = ask("P1", question)
    assert (answer.verdict, answer.method, answer.note) == (shown, "builtin", f"The model disagrees: {said}")


def test_a_models_no_does_not_stand_beside_a_sentence_that_was_not_understood(model_server):
    store_histories(P9=[("2020-01-01", "CT CHEST", "Emphysema.\n\nThe liver has a wibbly look.")])
    model_server(lambda request: answer_of("No.", 1, verdict="no"))
    answer = ask("P9", "Is anything wibbly?")
    assert (answer.verdict, answer.citations[0].quote) == ("not_understood", "The liver has a wibbly look")


def test_what_a_model_finds_under_another_word_stands_but_is_marked(model_server):
    model_server(moves({"action": "search_reports", "text": "gallstones"}, answer_of("Yes, gallstones.", 7)))
    answer = ask("P1", "Does she have choleliths?")
    assert (answer.verdict, answer.note.startswith("The built-in rules disagree")) == ("yes", True)


@pytest.mark.parametrize("said", ["In 2020.", "In January 2020, at 6 mm.", "On 2020-01-10, on the right."])
def test_a_model_may_be_less_exact_than_the_rules(model_server, said):
    model_server(lambda request: answer_of(said, 1, verdict="open"))
    assert ask("P1", "When was the RUL nodule first seen?").answer == said


@pytest.mark.parametrize(
    "said", ["Yes: 6 mm on 2020-01-10, then 0.9 cm on 2020-07-20.", "No doubt is stated; it grew to 9 mm."]
)
def test_a_supported_answer_stands(model_server, said):
    model_server(lambda request: answer_of(said, 1))
    answer = ask("P1", "Has the RUL nodule grown?")
    assert (answer.answer, answer.verdict, answer.note) == (said, "yes", None)


def test_a_model_that_never_answers_is_stopped(model_server):
    server = model_server(lambda request: {"action": "search_reports", "text": str(len(server.requests))})
    assert "kept calling tools" in ask("P1", "Any nodule?").note
    assert len(server.requests) == 6


def test_a_model_sees_the_conversation_and_its_steps_are_shown(model_server, radline, monkeypatch):
    server = model_server(moves(answer_of("It is 9 mm.", 1), answer_of("It is 4 mm.", 2, verdict="no")))
    monkeypatch.setattr("sys.stdin", io.StringIO("has the right nodule grown?\nand the left one?\nexit\n"))
    result = radline("chat", "P1")
    earlier = [message["content"] for message in server.requests[1].body["messages"][1:3]]
    assert earlier == ["has the right nodule grown?", "It is 9 mm."]
    assert ("It is 4 mm." in result.out, "(list findings)" in result.err) == (True, True)


def test_the_summary_is_composed_even_with_a_model(model_server):
    server = model_server(lambda request: answer_of("All is well.", 1))
    assert ("left lower lobe nodule" in ask("P1", "summarise").answer, server.requests) == (True, [])


def test_search_by_meaning_on_real_e5(model_server, monkeypatch):
    monkeypatch.setenv("RADLINE_SEARCH_WITH", "e5:intfloat/e5-small-v2")
    server = model_server(moves({"action": "search_reports", "text": "cholelithiasis"}, answer_of("Yes.", 7)))
    (citation,) = ask("P1", "Choleliths?").citations
    assert (citation.quote.rstrip("."), len(server.requests)) == ("Gallstones", 2)


def test_an_answer_without_a_model_does_not_wait_for_langgraph_to_load():
    code = (
        "import sys, radline.cli.main as m; m.main(['ask', 'P1', 'ptx?']); print('langgraph' in sys.modules)"
    )
    answer, *_, is_loaded = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert ("absent on 2020-01-10" in answer, is_loaded) == (True, "False")
