"""What a service's 4xx leads to: a stop with its cause, one failed report, or a call without some option."""

import json

import pytest
from support.servers import Raw

from radline.domain.errors import ModelUnavailableError, StepError, TooLongError


@pytest.mark.parametrize(
    ("llm", "refusal", "cause"),
    [
        ("openai:x", Raw("Check your plan. SECRET", 429, code="insufficient_quota"), "quota is spent"),
        ("openai:x", Raw("Insufficient Balance", 402), "quota is spent"),
        ("openai:x", Raw("API key not valid. Please pass a valid API key.", 400), "refused the key"),
        ("openai:x", Raw("SECRET", 429, headers={"Retry-After": "86400"}), "1440 minutes"),
        (
            "azure:x",
            Raw("Model o3 is enabled only for api versions 2024-12-01-preview and later", 400),
            "/openai/v1",
        ),
        ("anthropic:x", Raw("invalid x-api-key", 401), "refused the key"),
        ("anthropic:x", Raw("Your credit balance is too low to access the API.", 400), "quota is spent"),
        ("gemini:x", Raw("API key not valid. Please pass a valid API key.", 400), "refused the key"),
        ("gemini:x", Raw("models/x is not found", 404), "no such model"),
        ("bedrock:x", Raw("The security token included in the request is invalid.", 403), "refused access"),
        ("bedrock:x", Raw("The provided model identifier is invalid.", 400), "no such model"),
        ("bedrock:x", Raw("Invocation with on-demand throughput isn't supported.", 400), "inference profile"),
    ],
)
def test_what_cannot_succeed_stops_the_run_with_its_cause(model_server, asker, llm, refusal, cause):
    server = model_server(lambda _: refusal, llm)
    ask = asker()
    for _ in range(2):
        with pytest.raises(ModelUnavailableError, match=cause) as raised:
            ask()
    assert ("SECRET" in str(raised.value), len(server.requests)) == (False, 1)


def test_a_content_filter_fails_that_question_alone_and_says_so(model_server, asker):
    refusal = Raw("SECRET was filtered", 400, code="content_filter")
    model_server(lambda request: refusal if "SECRET" in request.questions[0] else Raw(asker.right), "azure:x")
    ask = asker()
    with pytest.raises(StepError, match=r"^azure:x: the service's content filter refused the text$"):
        ask()
    assert ask("other") == ["nodule"]


@pytest.mark.parametrize(
    ("llm", "option", "words"),
    [
        ("openai:x", '"json_schema"', "This response_format type is unavailable now"),
        ("openai:x", '"response_format"', "Unknown field: response_format"),
        ("openai:x", '"max_tokens"', "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'."),
        ("openai:x", '"max_completion_tokens"', "Extra inputs are not permitted: max_completion_tokens"),
        ("anthropic:x", '"output_config"', "Schemas contains too many parameters with union types"),
        ("anthropic:x", '"temperature"', "`temperature` is deprecated for this model."),
        (
            "gemini:x",
            '"responseJsonSchema"',
            "The specified schema produces a constraint with too many states",
        ),
        ("bedrock:x", '"outputConfig"', "This model doesn't support the outputConfig field."),
        ("bedrock:x", '"maxTokens"', "The maximum tokens you requested exceeds the model limit of 512."),
    ],
)
def test_a_refused_option_is_left_out_from_then_on(model_server, asker, llm, option, words):
    server = model_server(
        lambda r: Raw(words, 400) if option in json.dumps(r.body) else Raw(asker.right), llm
    )
    ask = asker()
    assert ask() == ["nodule"]
    server.requests.clear()
    assert ask() == ["nodule"]
    assert [request.step for request in server.requests] == ["Words"]


def test_an_error_that_quotes_one_report_changes_no_later_call(model_server, asker):
    refusal = Raw("Cannot process: 'the temperature was raised'", 400)
    server = model_server(lambda request: refusal if "SECRET" in request.questions[0] else Raw(asker.right))
    ask = asker()
    with pytest.raises(StepError):
        ask()
    ask("other")
    assert server.requests[-1].body["temperature"] == 0


@pytest.mark.parametrize("words", ["Invalid schema: 'maxItems' is not permitted.", "Bad request"])
def test_bounds_are_tried_after_a_cut_reply_and_dropped_if_refused(model_server, asker, words):
    def script(request):
        if "maxItems" in json.dumps(request.schema):
            return Raw(words, 400)
        return Raw(asker.right, finish="length" if len(server.requests) == 1 else "stop")

    server = model_server(script)
    ask = asker()
    assert (ask(), ask(), len(server.requests)) == (["nodule"], ["nodule"], 4)
    assert server.requests[-1].body["response_format"]["type"] == "json_schema"


def test_a_reply_that_keeps_filling_its_limit_asks_for_a_smaller_part(model_server, asker):
    server = model_server(lambda request: Raw('{"words": ["a', finish="length", written=request.limit))
    with pytest.raises(TooLongError):
        asker()()
    first, second = (request.limit for request in server.requests)
    assert (first, 8000 < second < 8192) == (8192 // 3, True)


@pytest.mark.parametrize(
    ("llm", "words"),
    [
        ("anthropic:x", "prompt is too long: 9 tokens > 8 maximum"),
        ("gemini:x", "The input token count (9) exceeds the maximum number of tokens allowed (8)."),
        ("bedrock:x", "Input is too long for requested model."),
    ],
)
def test_a_prompt_that_a_service_finds_too_long_asks_for_a_smaller_part(model_server, asker, llm, words):
    model_server(lambda _: Raw(words, 400), llm)
    with pytest.raises(TooLongError):
        asker()()
