import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import HEADER, read_jsonl, timeline, write_csv
from support.servers import Raw, scripted_server, sentence_model

from radline import RadlineError, Settings
from radline.domain.extras import EXTRAS
from radline.domain.findings import Claim
from radline.domain.settings import is_this_machine
from radline.models.e5 import E5
from radline.models.providers import find_endpoint
from radline.service.methods import Models

ROW = ["P1", "R1", "2020-01-01", "CT", "5 mm RUL nodule."]
EVERY_PROTOCOL = ["openai:x", "azure:x", "ollama:x", "anthropic:x", "gemini:x", "bedrock:x"]


def test_openai_gets_a_strict_flat_schema_and_only_the_key_meant_for_it(model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-openai")
    server = model_server(sentence_model)
    timeline(ROW[4])
    request = server.requests[0]
    item = request.schema["properties"]["findings"]["items"]
    assert (item["required"], item["additionalProperties"]) == (list(item["properties"]), False)
    assert not any(
        word in json.dumps(request.schema) for word in ("$ref", "maxItems", "maxLength", "default")
    )
    assert "meant-for-openai" not in request.headers["authorization"]


def test_azure_is_called_by_deployment_and_its_key_is_never_shown(model_server, monkeypatch, radline):
    monkeypatch.setenv("RADLINE_LLM_KEY", "hush")
    server = model_server(sentence_model, "azure:lungs")
    assert radline("timeline", write_csv("in.csv", [ROW])).status == 0
    assert server.requests[0].path.startswith("/openai/deployments/lungs/chat/completions?api-version=")
    assert server.requests[0].headers["api-key"] == "hush"
    assert "hush" not in Path("out/run.json").read_text() + radline("doctor").out


def test_azure_is_also_called_at_its_v1_address(model_server, monkeypatch, asker):
    server = model_server(lambda _: Raw(asker.right), "azure:lungs")
    monkeypatch.setenv("RADLINE_LLM_URL", f"{server.url}/openai/v1/")
    asker()()
    assert [(r.path, r.body["model"]) for r in server.requests] == [("/openai/v1/chat/completions", "lungs")]


@pytest.mark.parametrize(
    ("llm", "header", "key"),
    [
        ("anthropic:x", "authorization", "Bearer hush"),
        ("gemini:x", "x-goog-api-key", "hush"),
        ("bedrock:x", "authorization", "Bearer hush"),
    ],
)
def test_an_extra_provider_builds_a_timeline_from_masked_text(
    model_server, monkeypatch, radline, llm, header, key
):
    monkeypatch.setenv("RADLINE_LLM_KEY", "hush")
    server = model_server(sentence_model, llm)
    row = [*ROW[:4], "Ottilie Vance has a 5 mm RUL nodule.", "Ottilie Vance"]
    assert radline("timeline", write_csv("in.csv", [row], [*HEADER, "patient_name"])).status == 0
    assert read_jsonl("out/timelines.jsonl")[0]["groups"][0]["findings"][0]["method"] == llm
    assert {request.headers[header] for request in server.requests} == {key}
    assert ("[name]" in server.requests[0].prompt, "Vance" in str(server.requests)) == (True, False)
    assert 1000 < server.requests[0].limit < 5000
    run = Path("out/run.json").read_text()
    assert ("hush" in run, json.loads(run)["input_tokens"]) == (False, 10 * len(server.requests))


@pytest.mark.parametrize("llm", EVERY_PROTOCOL)
def test_no_variable_of_a_library_sends_the_text_elsewhere(model_server, monkeypatch, asker, llm):
    server = model_server(lambda _: Raw(asker.right), llm)
    with scripted_server(lambda _: {}) as other:
        elsewhere = (
            "http_proxy HTTP_PROXY all_proxy ANTHROPIC_BASE_URL ANTHROPIC_PROXY GOOGLE_GEMINI_BASE_URL"
        )
        for name in f"{elsewhere} AWS_ENDPOINT_URL LANGSMITH_GATEWAY OLLAMA_HOST OPENAI_PROXY".split():
            monkeypatch.setenv(name, other.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.setenv(name, "")
        for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "AWS_ACCESS_KEY_ID"):
            monkeypatch.setenv(name, "not-for-this-server")
        assert (asker()(), other.requests + other.probes) == (["nodule"], [])
    assert "not-for-this-server" not in str(server.requests)


@pytest.mark.parametrize("extra", ["anthropic", "gemini", "bedrock"])
def test_a_provider_whose_extra_is_missing_names_it(model_server, monkeypatch, asker, extra):
    model_server(sentence_model, f"{extra}:x")
    monkeypatch.setitem(sys.modules, EXTRAS[extra][0], None)
    with pytest.raises(RadlineError, match=f"the {extra} extra"):
        asker()


def test_ollama_is_told_its_window(model_server):
    server = model_server(sentence_model, "ollama:small:1b")
    assert timeline(ROW[4]).grouped_by == "ollama:small:1b"
    assert (server.requests[0].body["model"], server.requests[0].body["options"]["num_ctx"]) == (
        "small:1b",
        8192,
    )


@pytest.mark.parametrize(
    "url", ["http://localhost:1/v1", "http://127.0.0.1", "http://127.8.9.1:80", "https://[::1]:9/"]
)
def test_addresses_on_this_machine(url):
    assert is_this_machine(url)


@pytest.mark.parametrize(
    "host",
    [
        "example.org",
        "localhost.example.org",
        "127.0.0.1.example.org",
        "localhost@example.org",
        "192.0.2.1",
        "[",
        "",
    ],
)
def test_addresses_elsewhere(host):
    assert not is_this_machine(f"http://{host}/v1")


@pytest.mark.parametrize(
    ("spec", "url"),
    [
        ("openai:any", None),
        ("azure:any", "https://example.org"),
        ("anthropic:any", None),
        ("gemini:any", None),
        ("bedrock:any", None),
        ("ollama:big:cloud", None),
        ("ollama:big:7b-cloud", None),
    ],
)
def test_a_remote_model_needs_the_setting_that_its_refusal_names(spec, url):
    with pytest.raises(RadlineError, match="RADLINE_ALLOW_REMOTE"):
        find_endpoint(spec, Settings(llm=spec, llm_url=url))
    assert find_endpoint(spec, Settings(llm=spec, llm_url=url, allow_remote=True)).spec == spec


@pytest.mark.parametrize(
    ("llm", "cause"),
    [("gpt", "PROVIDER:MODEL"), ("azure:x", "RADLINE_LLM_URL"), ("llamacpp:./no.gguf", "no.gguf")],
)
def test_a_model_that_cannot_be_used_is_exit_2(radline, llm, cause):
    result = radline("timeline", write_csv("in.csv", [ROW]), "--llm", llm)
    assert (result.status, cause in result.err) == (2, True)


def test_neither_tracing_nor_a_proxy_in_the_environment_gets_the_text(model_server):
    model_server(sentence_model)
    with scripted_server(lambda _: {}) as listener:
        leaks = {"LANGCHAIN_TRACING_V2": "true", "LANGSMITH_API_KEY": "x", "NO_PROXY": "", "no_proxy": ""}
        leaks |= dict.fromkeys(
            ("LANGSMITH_ENDPOINT", "http_proxy", "HTTP_PROXY", "OPENAI_BASE_URL"), listener.url
        )
        command = [sys.executable, "-m", "radline", "timeline", write_csv("in.csv", [ROW])]
        subprocess.run(command, env=os.environ | leaks, check=True, capture_output=True)
        assert listener.requests == []
        subprocess.run(
            [*command, "--out", "traced"], env=os.environ | leaks | {"RADLINE_TRACING": "true"}, check=True
        )
        assert listener.requests


@pytest.mark.parametrize("llm", EVERY_PROTOCOL)
def test_a_redirect_is_not_followed(model_server, llm):
    with scripted_server(sentence_model) as other:
        model_server(lambda request: Raw(status=307, headers={"Location": other.url + request.path}), llm)
        with pytest.raises(RadlineError, match="redirects"):
            timeline(ROW[4])
        assert other.requests == []


def test_a_missing_extra_names_its_install_command(radline, monkeypatch):
    monkeypatch.setitem(sys.modules, "llama_cpp", None)
    result = radline("timeline", write_csv("in.csv", [ROW]), "--llm", "llamacpp:model.gguf")
    assert (result.status, "pip install '.[local]'" in result.err) == (2, True)


def test_doctor_says_whether_the_model_follows_a_schema(model_server, radline):
    server = model_server(sentence_model)
    result = radline("doctor")
    assert (result.status, "follows the schema" in result.out, server.url in result.out) == (0, True, True)
    server.script = lambda _: Raw("Hello!")
    result = radline("doctor")
    assert (result.status, "not the JSON asked for" in result.out) == (1, True)


def test_each_e5_family_gets_its_own_format():
    small, mistral = E5("intfloat/e5-small-v2"), E5("intfloat/e5-mistral-7b-instruct")
    assert (small.as_query("x", "Do"), small.as_passage("x")) == ("query: Do: x", "passage: x")
    assert (mistral.as_query("x", "Do"), mistral.as_passage("x")) == ("Instruct: Do\nQuery: x", "x")


@pytest.mark.parametrize(
    ("labels", "weak", "aggressive"),
    [
        (["Observation::definitely absent"], True, True),
        (["Anatomy::definitely present", "Observation::definitely absent"], False, True),
        (["Observation::measurement::definitely present", "Observation::definitely absent"], False, True),
        (["Observation::uncertain", "Observation::definitely absent"], False, False),
        (None, False, False),
    ],
)
def test_the_radgraph_adapter_on_its_documented_output(capsys, labels, weak, aggressive):
    def annotate(sentences):
        print("noise")
        entities = {
            str(n): {"tokens": "x", "label": label, "relations": []}
            for n, label in enumerate(labels or [], 1)
        }
        return {"0": {"text": sentences[0], "entities": entities}} if labels else {}

    for strength, expected in (("weak", weak), ("aggressive", aggressive)):
        absent = Models().absent_filter(Settings(absent_parser="radgraph", absent_filter=strength))
        absent.parse.annotate = annotate
        assert absent.drops(Claim(quote="x")) == expected
    assert capsys.readouterr().out == ""
