import json

import pytest
from support import timeline, write_csv
from support.servers import Raw, sentence_model

from radline import RadlineError
from radline.domain.errors import TooLongError

ON_OLLAMA = ["ollama:mine", "openai:mine", "anthropic:mine"]
CLOUD = {"remote_model": "big:120b", "remote_host": "https://cloud.example:443"}


def as_ollama(server, shown, knows_suffix=False):
    def show(request):
        is_unknown = request.body["model"].endswith(":local") and not knows_suffix
        return Raw("invalid model name", 400) if is_unknown else shown

    server.pages |= {"/api/version": lambda _: {"version": "0.12.0"}, "/api/show": show}
    return server


@pytest.mark.parametrize("llm", ON_OLLAMA)
def test_a_model_made_from_a_cloud_model_gets_no_text(model_server, radline, monkeypatch, llm):
    server = as_ollama(model_server(sentence_model, llm), CLOUD)
    result = radline("timeline", write_csv("in.csv", [["P1", "R1", "2020-01-01", "CT", "RUL nodule."]]))
    assert (result.status, "RADLINE_ALLOW_REMOTE" in result.err, server.requests) == (2, True, [])
    assert "nodule" not in str(server.probes)
    monkeypatch.setenv("RADLINE_ALLOW_REMOTE", "true")
    radline("timeline", "in.csv")
    assert server.requests


def test_the_bare_chat_model_is_guarded_too(model_server, asker):
    as_ollama(model_server(sentence_model, "ollama:mine"), CLOUD)
    with pytest.raises(RadlineError, match="Ollama's cloud"):
        asker().llm.chat.invoke("SECRET")


@pytest.mark.parametrize("llm", ["openai:big:cloud", "openai:big:120b-CLOUD", "anthropic:big:cloud "])
def test_a_cloud_tag_is_refused_in_every_protocol(model_server, llm):
    server = model_server(sentence_model, llm)
    with pytest.raises(RadlineError, match="Ollama's cloud"):
        timeline("RUL nodule.")
    assert server.requests == []


@pytest.mark.parametrize("llm", ON_OLLAMA)
@pytest.mark.parametrize(("status", "cause"), [(500, "cannot be checked"), (404, "no such model")])
def test_an_ollama_that_does_not_say_where_a_model_runs_gets_no_text(model_server, asker, llm, status, cause):
    server = as_ollama(model_server(sentence_model, llm), Raw(status=status))
    with pytest.raises(RadlineError, match=cause):
        asker()()
    assert server.requests == []


@pytest.mark.parametrize(("knows_suffix", "name"), [(True, "mine:latest:local"), (False, "mine")])
def test_an_ollama_that_can_be_is_told_not_to_forward(model_server, asker, knows_suffix, name):
    server = as_ollama(model_server(lambda _: Raw(asker.right), "ollama:mine"), {}, knows_suffix)
    asker()()
    assert server.requests[0].body["model"] == name


@pytest.mark.parametrize(
    ("llm", "shown", "window"),
    [
        ("openai:mine", {}, 4096),
        ("openai:mine", {"parameters": "top_k    20\nnum_ctx    16384"}, 16384),
        ("ollama:mine", {"model_info": {"general.architecture": "x", "x.context_length": 2048}}, 2048),
        ("ollama:mine", {"model_info": {"general.architecture": "x", "x.context_length": 99999}}, 8192),
    ],
)
def test_ollama_gets_no_prompt_that_it_would_cut(model_server, asker, llm, shown, window):
    server = as_ollama(model_server(lambda _: Raw(asker.right), llm), shown)
    ask = asker()
    with pytest.raises(TooLongError):
        ask("word " * window)
    assert (ask.llm.endpoint.context, server.requests) == (window, [])


def test_ollama_on_v1_gets_a_limit_that_it_knows_and_is_asked_not_to_think(model_server, asker):
    server = as_ollama(model_server(lambda _: Raw(asker.right), "openai:mine"), {})
    asker()()
    assert (server.requests[0].body["max_tokens"], server.requests[0].body["reasoning_effort"]) == (
        1365,
        "none",
    )


@pytest.mark.parametrize(("setting", "window"), [("", 32768), ("4096", 4096), ("99999", 32768)])
@pytest.mark.parametrize(
    "pages",
    [
        {"/props": lambda _: {"default_generation_settings": {"n_ctx": 32768}, "total_slots": 4}},
        {"/v1/models": lambda _: {"data": [{"id": "scripted", "max_model_len": 32768}]}},
    ],
    ids=["llama-server", "vllm"],
)
def test_a_server_that_tells_its_window_is_believed(model_server, asker, monkeypatch, pages, setting, window):
    server = model_server(lambda _: Raw(asker.right))
    server.pages |= pages
    monkeypatch.setenv("RADLINE_LLM_CONTEXT", setting)
    ask = asker()
    before = ask.llm.fingerprint
    ask()
    assert (ask.llm.endpoint.context, ask.llm.fingerprint) == (window, before)
    assert "maxItems" in json.dumps(server.requests[0].schema)


def test_a_server_that_is_loading_is_waited_for(model_server, asker):
    server = model_server(lambda _: Raw(asker.right))
    loaded = {"default_generation_settings": {"n_ctx": 2048}}
    server.pages["/props"] = lambda _: Raw("Loading model", 503) if len(server.probes) < 12 else loaded
    ask = asker()
    assert (ask(), ask.llm.endpoint.context) == (["nodule"], 2048)


def test_counting_tokens_asks_no_server(model_server, asker):
    server = model_server(sentence_model, "ollama:mine")
    llm = asker().llm
    assert (llm.count_tokens([]) > 0, llm.fits([]), bool(llm.fingerprint)) == (True, True, True)
    assert server.probes + server.requests == []


def test_a_server_that_tells_nothing_and_refuses_without_a_cause_gets_each_report_once(model_server):
    server = model_server(lambda _: Raw("pending", 400))
    server.pages |= dict.fromkeys(["/api/version", "/props", "/v1/models"], lambda _: Raw(status=501))
    failed = timeline(*(f"{size} mm RUL nodule." for size in range(4, 24))).reports
    assert ({report.status for report in failed}, len(server.requests)) == ({"failed"}, 20)
    assert [probe for probe in server.probes if probe.body] == []
