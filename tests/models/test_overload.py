import threading
from contextlib import ExitStack

import pytest
from support.servers import Raw

from radline.domain.errors import ModelUnavailableError, StepError
from radline.models.throttle import Throttle


class Cramped:
    """Answers only so many calls at once, once the first eight have all arrived."""

    def __init__(self, seats, answer, refusal):
        self.seats, self.answer, self.refusal = threading.Semaphore(seats), answer, refusal
        self.first, self.is_open = threading.Barrier(8, timeout=30), threading.Event()

    def __call__(self, request):
        is_seated = self.seats.acquire(blocking=False)
        if not self.is_open.is_set():
            self.first.wait()
            self.is_open.set()
        if not is_seated:
            return self.refusal
        threading.Event().wait(0.02)
        self.seats.release()
        return self.answer


@pytest.mark.parametrize(
    ("llm", "refusal"),
    [
        ("openai:any", Raw("Context size has been exceeded.", 500)),
        ("azure:any", Raw("Token rate limit exceeded", 429)),
        ("ollama:any", Raw("server busy, please try again", 503)),
        ("anthropic:any", Raw("Overloaded", 529)),
        ("gemini:any", Raw("You exceeded your current quota. 'retryDelay': '0.1s'", 429)),
        ("bedrock:any", Raw("Too many tokens, please wait before trying again.", 429)),
    ],
)
def test_every_call_gets_through_a_server_with_room_for_one(model_server, asker, llm, refusal):
    server = model_server(Cramped(1, Raw(asker.right), refusal), llm)
    assert asker().at_once(24) == [["nodule"]] * 24
    assert len(server.requests) < 48


def test_time_in_a_queue_is_no_failed_attempt(model_server, asker, monkeypatch):
    """Until the first few calls have given up, the server is taken up with something else."""
    is_free = threading.Event()

    def queue(request):
        if len(server.requests) > 14:
            is_free.set()
        is_free.wait(30)
        return Raw(asker.right)

    server = model_server(queue, "ollama:any")
    monkeypatch.setenv("RADLINE_LLM_TIMEOUT", "0.5")
    monkeypatch.setattr("radline.models.llm._TRIES", {"retry": 1, "slow down": 9})
    assert asker().at_once(8) == [["nodule"]] * 8


def test_a_short_question_reserves_little_of_a_rate_limit_and_a_cut_reply_gets_more(model_server, asker):
    server = model_server(
        lambda r: Raw(asker.right, finish="stop" if r.limit > 3000 else "length"), "azure:x"
    )
    assert asker()() == ["nodule"]
    assert [request.limit // 1000 for request in server.requests] == [1, 4]


def test_a_server_that_stays_busy_fails_one_question_and_then_stops_the_run(model_server, asker):
    model_server(lambda _: Raw("SECRET", 429, headers={"Retry-After": "0"}))
    ask = asker()
    with pytest.raises(StepError, match="answered 429, after 9 attempts"):
        ask()
    with pytest.raises(ModelUnavailableError, match="stays unavailable"):
        ask()


def admits(throttle, calls):
    """Whether so many calls can run at once."""
    together = threading.Barrier(calls, timeout=0.5)

    def run():
        with throttle.turn():
            try:
                together.wait()
            except threading.BrokenBarrierError:
                return

    threads = [threading.Thread(target=run) for _ in range(calls)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    return not together.broken


def test_calls_that_fail_together_halve_the_limit_once_and_answers_restore_it():
    throttle = Throttle(8)
    with ExitStack() as running:
        for turn in [running.enter_context(throttle.turn()) for _ in range(8)]:
            throttle.overloaded(turn, 0)
    assert (admits(throttle, 4), admits(throttle, 5)) == (True, False)
    for _ in range(100):
        throttle.answered()
    assert (admits(throttle, 8), admits(throttle, 9)) == (True, False)
