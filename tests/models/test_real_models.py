"""The same command through real models. They are weak, so these tests ask only that nothing false gets in."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest
from support import read_jsonl, write_csv

ROWS = [
    [
        "P1",
        "R1",
        "2020-01-01",
        "CT",
        "There is a 5 mm nodule in the right upper lobe. Small left pleural effusion.",
    ],
    ["P1", "R2", "2021-01-01", "CT", "The right upper lobe nodule has grown to 8 mm. No effusion."],
]


def run_and_check(radline, *flags):
    result = radline("timeline", write_csv("in.csv", ROWS), *flags)
    (line,) = read_jsonl("out/timelines.jsonl")
    assert [report["status"] for report in line["reports"]] == ["ok", "ok"], result
    cells = {(f["report_id"], f["type"], f["size_mm"]) for group in line["groups"] for f in group["findings"]}
    assert cells == {("R1", "nodule", 5), ("R1", "pleural effusion", None), ("R2", "nodule", 8)}
    return line, json.loads(Path("out/run.json").read_text())


@pytest.fixture
def llama_server(small_model):
    if shutil.which("llama-server") is None and not os.environ.get("CI"):
        pytest.skip("llama-server is not on PATH")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [
        "llama-server",
        "--model",
        small_model,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--ctx-size",
        "4096",
    ]
    with subprocess.Popen(
        [*command, "--parallel", "1"], stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    ) as server:
        try:
            for _ in range(300):
                if _is_ready(port):
                    break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def _is_ready(port):
    try:
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
    except OSError:
        return False


def test_in_process(radline, small_model, monkeypatch):
    monkeypatch.setenv("RADLINE_LLM_CONTEXT", "4096")
    _, run = run_and_check(radline, "--llm", f"llamacpp:{small_model}")
    assert run["calls"] >= 4
    assert run["input_tokens"] > run["output_tokens"] > 0


def test_over_http(radline, llama_server, monkeypatch):
    monkeypatch.setenv("RADLINE_LLM_URL", llama_server)
    # So small a model runs on until its reply is cut, and only then is it sent bounds.
    monkeypatch.setenv("RADLINE_LLM_CONTEXT", "2400")
    monkeypatch.setenv("RADLINE_LLM_CONCURRENCY", "1")
    _, run = run_and_check(radline, "--llm", "openai:small")
    assert run["output_tokens"] > 0


@pytest.mark.parametrize("instruction", ["general", "specific"])
def test_e5(radline, monkeypatch, instruction):
    monkeypatch.setenv("RADLINE_ASSIGN_WITH", "e5:intfloat/e5-small-v2")
    monkeypatch.setenv("RADLINE_E5_INSTRUCTION", instruction)
    line, _ = run_and_check(radline)
    assert line["grouped_by"] == "e5:intfloat/e5-small-v2"
    assert [len(group["findings"]) for group in line["groups"]] == [2, 1]
