import json

import pytest
from support.servers import Raw

THOUGHT = 'Perhaps {"words": ["mass"]}? No, that is wrong.'


@pytest.mark.parametrize(
    "form",
    [
        "<think>\nTHOUGHT\n</think>\n\nANSWER",
        "THOUGHT</think>ANSWER",
        "<think>THOUGHT</think>\n```json\nANSWER\n```",
        "[THINK]THOUGHT[/THINK]ANSWER",
        "Here it is:\n```json\nANSWER\n```",
    ],
)
def test_the_answer_is_read_from_among_other_words(model_server, asker, form):
    model_server(lambda _: Raw(form.replace("THOUGHT", THOUGHT).replace("ANSWER", asker.right)))
    assert asker()() == ["nodule"]


def test_tags_and_fences_inside_an_answer_are_its_own_text(model_server, asker):
    words = ["</think>", "```", "```"]
    model_server(lambda _: Raw(f" \n{json.dumps({'words': words})}"))
    assert asker()() == words


@pytest.mark.parametrize("provider", ["openai", "ollama", "anthropic", "gemini", "bedrock"])
def test_a_reasoning_block_is_no_part_of_the_answer(model_server, asker, provider):
    model_server(lambda _: Raw(asker.right, thought=THOUGHT), f"{provider}:x")
    assert asker()() == ["nodule"]


@pytest.mark.parametrize("llm", ["ollama:x", "openai:x", "azure:x"])
@pytest.mark.parametrize("shown", ["", f"<think>{THOUGHT}"])
def test_thought_that_fills_the_limit_gets_more_room_from_then_on(model_server, asker, llm, shown):
    def script(request):
        return (
            Raw(asker.right) if request.limit > 3000 else Raw(shown, finish="length", written=request.limit)
        )

    server = model_server(script, llm)
    ask = asker()
    assert (ask(), ask(), len(server.requests)) == (["nodule"], ["nodule"], 3)


def test_a_model_that_thinks_though_asked_not_to_is_no_longer_decoded_greedily(model_server, asker):
    server = model_server(lambda _: Raw(f"<think>{THOUGHT}</think>{asker.right}"), "ollama:x")
    ask = asker()
    assert ask() == ask()
    sent = [(request.body["think"], request.body["options"]["temperature"]) for request in server.requests]
    assert sent == [(False, 0), (False, 0.6)]


def test_an_empty_think_block_is_no_thought(model_server, asker):
    server = model_server(lambda _: Raw(f"<think>\n\n</think>\n{asker.right}"))
    ask = asker()
    assert ask() == ask()
    assert server.requests[1].body["temperature"] == 0
