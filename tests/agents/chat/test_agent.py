"""Chat with a model, through a scripted server."""

import asyncio
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from support import HEADER, read_jsonl, store_histories, write_csv
from support.chat import GREW, HISTORY, chatting
from support.servers import Raw, sentence_model

from radline import RadlineError, Settings, ask, chat_agent, run_timelines

QUESTION = "Has the RUL nodule grown?"


@pytest.fixture(autouse=True)
def _stored(_own_folder_and_settings):
    store_histories(P1=HISTORY, P2=[("2020-01-10", "CT CHEST", "33 mm mass in the right lower lobe.")])


@pytest.fixture
def trusted(model_server):
    return lambda *replies, **judge: model_server(chatting(*replies, **judge), lead="model")


def steps(server):
    return [request.step for request in server.requests]


def test_a_model_gets_the_whole_history_and_a_separate_call_checks_it(trusted):
    server = trusted(GREW)
    answer = ask("P1", QUESTION)
    assert (answer.answer, answer.verdict, answer.method) == (
        GREW.replace(" [1, 6]", ""),
        "yes",
        "openai:scripted",
    )
    assert [c.quote[:9] for c in answer.citations] == ["7 mm soli", "The right"]
    assert steps(server) == ["Chat", "Judgement"]
    assert "No pneumothorax [4]" in server.requests[0].prompt


@pytest.mark.parametrize(
    ("call", "returned"),
    [
        (("follow_finding", {"finding": "RUL nodule"}), "has grown to 10 mm"),
        (("compute_growth", {"finding": "RUL nodule"}), "3 mm larger (+43%) after 176 days"),
        (("compute_growth", {"finding": "RUL nodule", "start": "2020-02-01"}), "fewer than two sizes"),
        (("compute_interval", {"start": "2020-01-26", "end": "2020-07-20"}), "176 days (5.8 months)"),
        (
            ("compare_exams", {"earlier": "2020-01-26", "later": "2020-07-20"}),
            "resolved by 20 Jul 2020. [3, 8]",
        ),
        (("list_recommendations", {}), "done on 20 Jul 2020"),
        (("list_findings", {"organ": "biliary"}), "allstone"),
        (("list_findings", {"organ": "gizzard"}), "gizzard"),
        (("read_report", {"date": "2020-01-26"}), "No pneumothorax"),
        (("read_report", {"date": "2020-01-27"}), "there are 2020-01-26, 2020-07-20"),
        (("read_report", {"date": "last May"}), "date"),
        (("search_reports", {"words": 'pneumothorax OR "mass', "patient_id": "P2"}), "No pneumothorax"),
    ],
)
def test_a_model_calls_a_tool_natively_and_sees_only_this_patient(trusted, call, returned):
    server = trusted(call, GREW)
    assert ask("P1", QUESTION).verdict == "yes"
    result = server.requests[1].body["messages"][-1]
    assert (result["role"], returned in result["content"]) == ("tool", True)
    assert "33 mm" not in json.dumps([request.body for request in server.requests])


@pytest.mark.parametrize(
    "said",
    [
        "Yes, from 7 mm on 2020-01-26 to 10 mm [1, 6].",
        "Yes. It grew by 3 mm, or 43%, in about 6 months [1, 6].",
        "Yes: 0.7 cm on 26 Jan 2020 [1] and 1.0 cm on July 20, 2020 [6].",
        "Yes, to 1.4 times its size in 176 days, a doubling time of about 114 days [1][6].",
        "Yes, and a CT was due by October 2020 [6, 10].",
        "Yes, 1 of the 2 nodules has, the one on the right. [6]",
        f"Yes, {'and this is said at some length, ' * 16}it has [6].",
    ],
)
def test_right_figures_and_right_arithmetic_pass(trusted, said):
    trusted(said)
    answer = ask("P1", QUESTION)
    assert (answer.verdict, answer.note, "[" in answer.answer) == ("yes", None, False)


@pytest.mark.parametrize(
    ("said", "reason"),
    [
        ("Yes, to 19 mm [1, 6].", "does not give 19 mm"),
        ("Yes, to 10 cm [6].", "does not give 10 cm"),
        ("Yes, by 4 mm [1, 6].", "does not give 4 mm"),
        ("Yes, by 80% [1, 6].", "the figure 80"),
        ("Yes, in 14 months [1, 6].", "the figure 14"),
        ("Yes, by 2021-07-20 [6].", "no date of 2021-07-20"),
        ("Yes, by March 2020 [6].", "no date of 2020-03"),
        ("Yes, by 21 July [6].", "no date of 07-21"),
        ("Yes, the left one [6].", "does not say left"),
        ("Yes [99].", "does not exist"),
        ("Yes, and it was removed [6].", "No report says so"),
    ],
)
def test_a_false_sentence_goes_back_once_with_its_reason(trusted, said, reason):
    server = trusted(said, GREW, false=["removed"])
    assert ask("P1", QUESTION).answer.endswith("to 10 mm.")
    assert reason in [one for one in server.requests if one.step == "Chat"][1].body["messages"][-1]["content"]


def test_what_fails_twice_is_withheld_and_the_rest_stands(trusted):
    server = trusted(f"{GREW} It was removed [6].", false=["removed"])
    answer = ask("P1", QUESTION)
    assert (answer.verdict, "removed" in answer.answer, "withheld" in answer.note) == ("yes", False, True)
    assert steps(server) == ["Chat", "Judgement"] * 2


def test_a_trusted_models_answer_is_withheld_or_stands_but_is_never_replaced(trusted):
    trusted("No, it was removed [6].", false=["removed"])
    answer = ask("P1", QUESTION)
    assert (answer.verdict, answer.method, "removed" in answer.answer) == (
        "not_understood",
        "openai:scripted",
        False,
    )
    trusted("No, not by much [6].")
    assert ask("P1", QUESTION).answer == "No, not by much."
    trusted("The reports don't say what her PSA is.")
    assert ask("P1", "PSA?").verdict == "unknown"


@pytest.mark.parametrize(
    ("question", "said", "shown"),
    [
        (QUESTION, "No, it did not [6].", "yes"),
        ("Is she on nintedanib?", "Yes, she is [1].", "unknown"),
        ("How big is the RUL nodule now?", "7 mm [1].", None),
        ("When was the RUL nodule first seen?", "In July 2020 [6].", None),
    ],
)
def test_the_rules_lead_a_model_that_is_held_and_it_is_heard(model_server, question, said, shown):
    model_server(chatting(said))
    answer = ask("P1", question)
    assert (answer.verdict, answer.method, answer.note[:19]) == (shown, "builtin", "The model disagrees")


def test_a_held_models_no_does_not_stand_beside_a_sentence_that_was_not_understood(model_server):
    store_histories(P9=[("2020-01-01", "CT CHEST", "Emphysema.\n\nThe liver has a wibbly look.")])
    model_server(chatting("No [1]."))
    assert ask("P9", "Is anything wibbly?").method == "builtin"


@pytest.mark.parametrize(
    ("reply", "cause"), [(("list_exams", {}), "kept calling tools"), (Raw("no", 400), "answered 400")]
)
def test_when_a_model_gives_no_answer_the_rules_do(trusted, reply, cause):
    trusted(reply)
    answer = ask("P1", QUESTION)
    assert (answer.verdict, answer.method, cause in answer.note) == ("yes", "builtin", True)


def test_a_model_that_takes_no_tools_moves_under_a_schema(model_server):
    moves = chatting(
        {"action": "compute_growth", "finding": "RUL nodule"}, {"action": "answer", "text": GREW}
    )
    refusal = Raw("this model does not support tools", 400)
    server = model_server(lambda request: refusal if request.step == "Chat" else moves(request), lead="model")
    assert ask("P1", QUESTION).method == "openai:scripted"
    assert steps(server) == ["Chat", "Move", "Move", "Judgement"]
    assert "3 mm larger" in server.requests[2].prompt


def test_a_history_that_does_not_fit_is_left_to_the_tools(trusted, monkeypatch):
    store_histories(
        P3=[(f"{2000 + n}-01-01", "CT", "The heart is normal. " * 40 + "RUL nodule.") for n in range(20)]
    )
    server = trusted("The reports don't say.")
    assert ask("P3", "PSA?").method == "openai:scripted"
    assert ("<exams>" in server.requests[0].prompt, "heart is normal [" in server.requests[0].prompt) == (
        True,
        False,
    )


def test_a_model_sees_the_conversation_and_its_steps_are_shown(trusted, radline, monkeypatch):
    server = trusted(GREW, ("list_exams", {}), "No, it is 4 mm [7].")
    monkeypatch.setattr("sys.stdin", io.StringIO("has the right nodule grown?\nand the left one?\nexit\n"))
    result = radline("chat", "P1")
    earlier = [message["content"] for message in server.requests[2].body["messages"][1:]]
    assert (earlier[0].endswith("has the right nodule grown?"), earlier[2]) == (True, "and the left one?")
    assert ("it is 4 mm." in result.out, "(list exams)" in result.err) == (True, True)


def test_a_batch_keeps_each_conversation_apart(radline):
    asked = [("a", "How big is the RUL nodule?"), ("b", "How big is the LLL nodule?"), ("a", "Has it grown?")]
    lines = (
        json.dumps({"patient_id": "P1", "conversation": name, "question": words}) for name, words in asked
    )
    Path("in.jsonl").write_text(
        "\n".join(
            [*lines, json.dumps({"patient_id": "P1", "conversation": "b", "question": "Has it grown?"})]
        )
    )
    answers = map(json.loads, radline("ask", "--batch", "in.jsonl").out.splitlines())
    assert [answer["verdict"] for answer in answers] == [None, None, "yes", "no"]


def test_the_agent_is_async_keeps_threads_masks_and_streams_nothing_unchecked(trusted):
    text = "Patient name: Zebedee Quillfeather\nMr Quillfeather has a 7 mm RUL nodule."
    write_csv(
        "named.csv",
        [["P4", "R1", "2020-01-26", "CT", text, "Zebedee Quillfeather"]],
        [*HEADER, "patient name"],
    )
    run_timelines("named.csv", settings=Settings(llm="builtin"))
    server = trusted("It was removed [2].", "It is 7 mm [2].", false=["removed"])
    agent, thread = chat_agent(checkpointer=InMemorySaver()), {"configurable": {"thread_id": "1"}}

    async def talk():
        first = {"patient_id": "P4", "messages": ["How big is Mr Quillfeather's nodule?"]}
        parts = [part async for part in agent.astream(first, thread, stream_mode=["messages", "updates"])]
        return parts, await agent.ainvoke({"messages": ["Sure?"]}, thread)

    parts, state = asyncio.run(talk())
    assert "removed" not in repr(parts)
    assert [message.text for message in state["messages"][1:]] == ["It is 7 mm.", "Sure?", "It is 7 mm."]
    assert state["answer"]["citations"][0]["report_id"] == "R1"
    assert "Quillfeather" not in json.dumps([request.body for request in server.requests])
    with pytest.raises(RadlineError, match="another patient"):
        agent.invoke({"patient_id": "P1", "messages": ["And this one?"]}, thread)


def test_the_agent_refuses_to_run_where_it_would_be_traced(trusted, monkeypatch):
    server = trusted(GREW)
    monkeypatch.setattr("radline.models.tracing.tracing_is_enabled", lambda: True)
    with pytest.raises(RadlineError, match="RADLINE_TRACING"):
        chat_agent("P1").invoke({"messages": [QUESTION]})
    assert server.requests == []


def test_langgraph_json_names_graphs_that_build(trusted):
    trusted(GREW)
    listed = json.loads((Path(__file__).parents[3] / "langgraph.json").read_text())["graphs"]
    imports = (
        path.removeprefix("./src/").replace("/", ".").replace(".py:", " import ") for path in listed.values()
    )
    code = "; ".join(f"from {one} as made; print(made().name)" for one in imports)
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == list(listed)


SUMMARY = {
    "paragraphs": ["The right upper lobe nodule grew to 10 mm [6]. It was removed [6].", "CT is due [10]."]
}


def test_a_trusted_models_summary_is_checked_for_claims_and_omissions(trusted):
    server = trusted(SUMMARY, false=["removed"], omitted=[1])
    answer = ask("P1", "summarise")
    first, second, added = answer.answer.split("\n\n")
    assert (first, second, "10 mm" in added) == (
        "The right upper lobe nodule grew to 10 mm.",
        "CT is due.",
        True,
    )
    assert steps(server) == ["Summary", "Judgement"] * 2
    assert "It leaves out" in server.requests[2].prompt


def test_otherwise_the_summary_is_composed(model_server):
    server = model_server(chatting(SUMMARY))
    assert (ask("P1", "summarise").method, server.requests) == ("builtin", [])


def test_a_leading_model_writes_the_timelines_summary_until_a_run_without_it(model_server, radline):
    writer = chatting(SUMMARY, false=["removed"])
    failing = [Raw("pending", 400)]

    def script(request):
        if request.step == "Summary" and failing:
            return failing[0]
        return writer(request) if request.step in ("Summary", "Judgement") else sentence_model(request)

    model_server(script, lead="model", writes_summary=True)
    write_csv("one.csv", [["P1", f"R{n}", *exam] for n, exam in enumerate(HISTORY, 1)])
    writers = []
    for flags in ([], [], ["--llm", "builtin"]):
        radline("timeline", "one.csv", *flags)
        writers.append(read_jsonl("out/timelines.jsonl")[0]["summary_by"])
        assert ("CT is due." in Path("out/patients/P1.html").read_text()) == (writers[-1] != "builtin")
        failing.clear()
    assert writers == ["builtin", "openai:scripted", "builtin"]


def test_search_by_meaning_on_real_e5(trusted, monkeypatch):
    monkeypatch.setenv("RADLINE_SEARCH_WITH", "e5:intfloat/e5-small-v2")
    server = trusted(("search_reports", {"words": "cholelithiasis"}), "Yes [9].")
    assert ask("P1", "Choleliths?").citations[0].quote == "Gallstones"
    assert "Gallstones" in server.requests[1].body["messages"][-1]["content"].splitlines()[1]


@pytest.mark.parametrize(("written", "said"), [("on 9/4/2020", "on 4 Sep 2020"), ("in June", "in June 2020")])
def test_a_date_may_be_given_more_plainly_than_its_report_gives_it(trusted, written, said):
    store_histories(P5=[("2021-01-01", "CT", f"Radiation change, after treatment ended {written}.")])
    trusted(f"It ended {said} [1].")
    assert ask("P5", "When did treatment end?").answer == f"It ended {said}."


def test_a_server_that_says_its_template_makes_no_calls_is_offered_no_tools(trusted):
    server = trusted({"action": "answer", "text": GREW})
    props = {
        "default_generation_settings": {"n_ctx": 8192},
        "chat_template_caps": {"supports_tool_calls": False},
    }
    server.pages["/props"] = lambda _: props
    assert (ask("P1", QUESTION).verdict, steps(server)) == ("yes", ["Move", "Judgement"])
