import json
import socket
import threading
import time
from pathlib import Path

import pytest
from support import read_jsonl, timeline, write_csv
from support.servers import Raw, sentence_model

ROWS = [["P1", f"R{n}", f"202{n}-01-01", "CT", f"RUL nodule, {n + 4} mm. SECRET{n}."] for n in (1, 2, 3)]


def statuses():
    return [report["status"] for report in read_jsonl("out/timelines.jsonl")[0]["reports"]]


def hang(_):
    time.sleep(1.5)
    return Raw()


@pytest.mark.parametrize("llm", ["openai:scripted", "ollama:scripted"])
@pytest.mark.parametrize(
    "fault",
    [
        lambda _: Raw("I would be glad to help with SECRET2."),
        lambda _: Raw('{"findings": [{"quote": "RUL'),
        lambda _: Raw('{"findings": []}', finish="length"),
        lambda _: Raw('{"findings": []}', finish="content_filter"),
        lambda _: Raw(refusal="No."),
        lambda _: Raw("SECRET2", 500),
        hang,
    ],
    ids=["prose", "cut", "length", "filter", "refusal", "500", "hang"],
)
def test_a_report_that_keeps_failing_is_marked_and_alone_is_retried(
    model_server, radline, monkeypatch, fault, llm
):
    monkeypatch.setenv("RADLINE_LLM_TIMEOUT", "1" if fault is hang else "60")
    server = model_server(
        lambda r: fault(r) if r.step == "Extraction" and "SECRET2" in r.prompt else sentence_model(r), llm
    )
    result = radline("timeline", write_csv("in.csv", ROWS))
    assert (result.status, statuses()) == (1, ["ok", "failed", "ok"])
    # A wait beside other calls may have been spent in a queue, and is no attempt.
    assert sum(r.step == "Extraction" for r in server.requests) in ((5, 6) if fault is hang else (5,))
    cause = read_jsonl("out/timelines.jsonl")[0]["reports"][1]["error"]
    assert "SECRET" not in result.out + result.err + cause

    server.script, server.requests[:] = sentence_model, []
    assert (radline("timeline", "in.csv").status, statuses()) == (0, ["ok"] * 3)
    assert [r.reports for r in server.requests if r.step == "Extraction"] == [[ROWS[1][4]]]

    server.requests.clear()
    radline("timeline", "in.csv", "--out", "elsewhere")
    assert server.requests == []


@pytest.mark.parametrize("llm", ["openai:scripted", "ollama:scripted"])
def test_retry_after_is_honoured(model_server, llm):
    times = []

    def script(request):
        times.append(time.monotonic())
        return Raw(status=429, headers={"Retry-After": "1"}) if len(times) == 1 else sentence_model(request)

    model_server(script, llm)
    assert timeline("RUL nodule.").reports[0].status == "ok"
    assert times[1] - times[0] >= 1


def test_a_model_that_refuses_a_temperature_is_asked_without_one(model_server):
    model_server(
        lambda r: Raw("Unsupported: 'temperature'", 400) if "temperature" in r.body else sentence_model(r)
    )
    assert timeline("RUL nodule.").reports[0].status == "ok"


@pytest.mark.parametrize("step", ["Names", "Assignments"])
def test_when_grouping_fails_the_findings_are_kept_and_the_output_says_how(model_server, radline, step):
    server = model_server(
        lambda request: Raw(status=500) if request.step == step else sentence_model(request)
    )
    assert radline("timeline", write_csv("in.csv", ROWS)).status == 1
    (line,) = read_jsonl("out/timelines.jsonl")
    assert (len(line["groups"][0]["findings"]), line["grouped_by"]) == (3, "builtin")
    assert "answered 500" in line["grouping_note"]
    server.script = sentence_model
    assert radline("timeline", "in.csv").status == 0
    assert read_jsonl("out/timelines.jsonl")[0]["grouped_by"] == "openai:scripted"


def test_a_wrong_key_stops_the_run_at_once(model_server, radline, monkeypatch):
    monkeypatch.setenv("RADLINE_LLM_CONCURRENCY", "2")
    server = model_server(lambda _: Raw("bad key", 401))
    result = radline("timeline", write_csv("in.csv", [[f"P{n}", *ROWS[0][1:]] for n in range(50)]))
    assert (result.status, "RADLINE_LLM_KEY" in result.err) == (2, True)
    assert len(server.requests) <= 4


@pytest.mark.parametrize("llm", ["openai:any", "ollama:any", "anthropic:x", "gemini:x", "bedrock:x"])
def test_a_dead_server_stops_the_run_with_its_address(radline, monkeypatch, llm):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        monkeypatch.setenv("RADLINE_LLM_URL", f"http://{address}")
        result = radline("timeline", write_csv("in.csv", ROWS), "--llm", llm)
    assert (result.status, result.err) == (2, f"radline: {llm} at {address} cannot be reached.\n")


def test_answers_before_a_fatal_error_are_not_asked_for_again(model_server, radline, monkeypatch):
    monkeypatch.setenv("RADLINE_LLM_CONCURRENCY", "1")
    server = model_server(
        lambda request: Raw(status=401) if request.step == "Names" else sentence_model(request)
    )
    assert radline("timeline", write_csv("in.csv", ROWS)).status == 2
    server.script, server.requests[:] = sentence_model, []
    radline("timeline", "in.csv")
    assert [request.step for request in server.requests] == ["Names", "Assignments"]


def test_calls_run_together_up_to_the_limit_and_are_counted(model_server, radline, monkeypatch):
    monkeypatch.setenv("RADLINE_LLM_CONCURRENCY", "4")
    together, running, most = threading.Barrier(4, timeout=30), set(), []

    def script(request):
        running.add(id(request))
        most.append(len(running))
        if request.step == "Extraction":
            together.wait()
        running.remove(id(request))
        return sentence_model(request)

    model_server(script)
    radline(
        "timeline",
        write_csv("in.csv", [[*ROWS[0][:1], f"R{n}", *ROWS[0][2:4], f"{n} nodule"] for n in range(12)]),
    )
    run = json.loads(Path("out/run.json").read_text())
    assert (max(most), run["calls"], run["input_tokens"], run["output_tokens"]) == (4, 14, 140, 42)
