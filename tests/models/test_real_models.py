"""The same command through real models. They are weak, so these tests ask only that nothing false gets in."""

import json
import os
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from langchain_core.messages import HumanMessage
from pydantic import BaseModel
from support import read_jsonl, write_csv

from radline import Settings
from radline.models.llamacpp import _without_thought
from radline.models.llm import Llm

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


def program(name):
    server = shutil.which("llama-server")
    if server is None and not os.environ.get("CI"):
        pytest.skip("llama-server is not on PATH")
    return Path(server).resolve().with_name(name)


@pytest.fixture
def llama_server(small_model, monkeypatch):
    """On its defaults but for a small window, which its four slots share. It may still be loading."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    monkeypatch.setenv("RADLINE_LLM_URL", f"http://127.0.0.1:{port}/v1")
    monkeypatch.setenv("LLAMA_ARG_THREADS", "1")  # on a busy machine, threads mostly wait for each other
    command = [program("llama-server"), "--model", small_model, "--port", str(port), "--ctx-size", "2048"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not _is_listening(port):
                time.sleep(0.02)
            yield
        finally:
            server.kill()


def _is_listening(port):
    with socket.socket() as caller:
        return caller.connect_ex(("127.0.0.1", port)) == 0


def test_in_process(radline, small_model, monkeypatch):
    monkeypatch.setenv("RADLINE_LLM_CONTEXT", "4096")
    _, run = run_and_check(radline, "--llm", f"llamacpp:{small_model}")
    assert run["calls"] >= 4
    assert run["input_tokens"] > run["output_tokens"] > 0


def test_over_http(radline, llama_server, monkeypatch):
    """The model only groups: on this slow build, its exam and its extraction would take many minutes."""
    monkeypatch.setenv("RADLINE_LEAD", "rules")
    monkeypatch.setenv("RADLINE_EXTRACT_WITH", "builtin")
    _, run = run_and_check(radline, "--llm", "openai:small")
    assert run["output_tokens"] > 0


def test_eight_reports_at_a_time_succeed_though_four_overfill_llama_server(llama_server):
    """The reply is one word, since writing is what takes the time."""

    class Verdict(BaseModel):
        has_a_nodule: bool

    def ask(size):
        text = f"{'The heart is of normal size. ' * 72}There is a {size} mm nodule."
        return llm.ask([HumanMessage(text)], Verdict)

    llm = Llm("openai:small", Settings())
    with ThreadPoolExecutor(8) as pool:
        assert len(list(pool.map(ask, range(4, 12)))) == 8
    assert (llm.endpoint.context, llm.endpoint.slots) == (2048, 4)


def test_a_sharded_model_loads_by_its_hub_name(small_model, monkeypatch):
    split = [program("llama-gguf-split"), "--split-max-tensors", "150", small_model, "small-Q4_K_M"]
    subprocess.run(split, check=True, capture_output=True)
    shards, cache = [path.name for path in Path().glob("*.gguf")], Path("cache")
    cache.mkdir()
    monkeypatch.setattr("huggingface_hub.list_repo_files", lambda _: [*shards, "small-Q8_0.gguf"])
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda _, name: shutil.move(name, cache))
    llm = Llm("llamacpp:owner/small", Settings())
    assert (len(shards), llm.chat.get_num_tokens("nodule") > 0) == (2, True)


@pytest.mark.parametrize(
    "opening", ["{% if enable_thinking is false %}<think>\n\n</think>\n{% endif %}", "<think>\n"]
)
def test_in_process_a_think_block_is_closed_before_the_grammar_starts(small_model, opening):
    chat = Llm(f"llamacpp:{small_model}", Settings(llm_context=1024)).chat
    chat.llama.chat_handler = _without_thought(chat.llama, "{{ messages[0].content }}" + opening)
    chat.invoke("Question", max_tokens=1)
    read = chat.llama.detokenize(chat.llama.input_ids[: chat.llama.n_tokens].tolist()).decode()
    assert read.split()[:2] == ["Question<think>", "</think>"]


@pytest.mark.parametrize("instruction", ["general", "specific"])
def test_e5(radline, monkeypatch, instruction):
    monkeypatch.setenv("RADLINE_ASSIGN_WITH", "e5:intfloat/e5-small-v2")
    monkeypatch.setenv("RADLINE_E5_INSTRUCTION", instruction)
    line, _ = run_and_check(radline)
    assert line["grouped_by"] == "e5:intfloat/e5-small-v2"
    assert [len(group["findings"]) for group in line["groups"]] == [2, 1]
