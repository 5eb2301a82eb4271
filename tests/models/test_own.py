"""A LangChain chat model that the caller made."""

import re
import shutil
from pathlib import Path

import pytest
from langchain_anthropic import ChatAnthropic
from langchain_aws import ChatBedrockConverse
from langchain_core.language_models import FakeListChatModel
from langchain_google_genai import ChatGoogleGenerativeAI
from langchain_ollama import ChatOllama
from langchain_openai import ChatOpenAI
from support import HEADER, ROOT, reports, write_csv
from support.servers import Raw, scripted_server, sentence_model

import radline
from radline import RadlineError, Settings
from radline.models.llm import Llm
from radline.models.own import with_llm

MAKERS = {
    "openai": lambda url, **more: ChatOpenAI(**{"model": "mine", "base_url": url, "api_key": "hush"} | more),
    "ollama": lambda url: ChatOllama(model="mine", base_url=url, num_ctx=8192),
    "anthropic": lambda url: ChatAnthropic(model="mine", base_url=url, api_key="hush"),
    "gemini": lambda url: ChatGoogleGenerativeAI(model="mine", base_url=url, api_key="hush", vertexai=False),
    "bedrock": lambda url: ChatBedrockConverse(model="mine", endpoint_url=url),
}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with scripted_server(sentence_model) as server:
        yield server


def fingerprint(model):
    settings = with_llm(None, model)
    return Llm(settings.llm, settings).fingerprint


@pytest.mark.parametrize("kind", ["openai", "ollama", "anthropic", "gemini"])
def test_it_builds_a_timeline(server, kind):
    built = radline.build_timeline(reports("5 mm RUL nodule."), llm=MAKERS[kind](server.url))
    assert [finding.method for finding in built.groups[0].findings] == ["langchain:mine"]


def test_a_run_masks_its_prompts_and_a_second_asks_nothing_though_the_key_changed(server):
    row = ["P1", "R1", "2020-01-01", "CT", "Ottilie Vance has a 5 mm RUL nodule.", "Ottilie Vance"]
    write_csv("in.csv", [row], [*HEADER, "patient_name"])
    first = radline.run_timelines("in.csv", llm=MAKERS["openai"](server.url))
    assert (first.calls > 0, "Vance" in str(server.requests)) == (True, False)
    assert "hush" not in Path("out/run.json").read_text()
    assert radline.run_timelines("in.csv", llm=MAKERS["openai"](server.url, api_key="new")).calls == 0


def test_its_fingerprint_follows_what_could_change_a_reply(server):
    def made(**more):
        return fingerprint(MAKERS["openai"](server.url, **more))

    assert made() == made(api_key="new", timeout=5, default_headers={"X-Key": "a"})
    others = [made(model="other"), made(temperature=1), made(max_tokens=9), made(base_url=f"{server.url}/b")]
    assert len({made(), *others}) == 5


def test_it_answers_a_question(server):
    radline.run_timelines(write_csv("in.csv", [["P1", "R1", "2020-01-01", "CT", "5 mm RUL nodule."]]))
    server.script = lambda _: Raw("No idea.")
    radline.ask("P1", "What worries the radiologist?", llm=MAKERS["openai"](server.url))
    assert "What worries" in str(server.requests[0].body)


@pytest.mark.parametrize("kind", MAKERS)
def test_its_address_decides_whether_it_needs_permission(server, kind):
    assert fingerprint(MAKERS[kind](server.url))
    with pytest.raises(RadlineError, match=r"for model\.example; RADLINE_ALLOW_REMOTE"):
        fingerprint(MAKERS[kind]("https://model.example"))


def test_one_whose_address_is_unknown_needs_permission_and_no_structured_output(asker):
    model = FakeListChatModel(responses=[asker.right])
    with pytest.raises(RadlineError, match="RADLINE_ALLOW_REMOTE"):
        asker(with_llm(None, model))
    assert asker(with_llm(Settings(allow_remote=True), model))() == ["nodule"]


def test_one_that_would_go_through_a_proxy_needs_permission(server, monkeypatch):
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("http_proxy", server.url)
    with pytest.raises(RadlineError, match="proxy"):
        fingerprint(MAKERS["ollama"](server.url))


def test_one_on_ollama_is_kept_from_its_cloud(server):
    server.pages |= {"/api/version": lambda _: {"version": "1"}, "/api/show": lambda _: {"remote_host": "x"}}
    with pytest.raises(RadlineError, match="Ollama's cloud"):
        radline.build_timeline(reports("RUL nodule."), llm=MAKERS["ollama"](server.url))
    assert server.requests == []


def test_it_does_not_go_to_a_cluster(server):
    with pytest.raises(RadlineError, match="cannot travel"):
        radline.run_timelines(
            "in.csv", settings=Settings(cluster=server.url), llm=MAKERS["openai"](server.url)
        )


def test_what_is_no_chat_model_is_named():
    with pytest.raises(RadlineError, match="not a dict"):
        radline.build_timeline(reports("RUL nodule."), llm={})


def test_the_manual_s_example(server):
    shutil.copytree(ROOT / "examples", "examples")
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/servers.md").read_text("utf-8"), re.DOTALL)
    exec(example.replace("http://127.0.0.1:8080", server.url), names := {})
    assert (names["run"].failed, names["run"].calls > 0) == (0, True)
