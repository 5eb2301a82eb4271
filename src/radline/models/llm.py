"""Asks a chat model for a reply of a given shape: checks that the prompt fits, retries, and validates."""

import math
import threading
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, HumanMessage
from pydantic import BaseModel, ValidationError

from radline.domain.errors import (
    ModelUnavailableError,
    RadlineError,
    StepError,
    TooLongError,
    UnusableReplyError,
)
from radline.domain.hashing import digest
from radline.domain.settings import Settings
from radline.models.faults import Fault, diagnose
from radline.models.masking import masked
from radline.models.providers import find_endpoint
from radline.models.schemas import flat_schema

Reply = TypeVar("Reply", bound=BaseModel)
TokenChoices = tuple[str, list[tuple[str, float]]]
"""A token, and the log-probability of each that could have stood in its place."""

ATTEMPTS = 3
_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 120.0
_BYTES_PER_TOKEN = 2.5
"""Estimates tokens when the tokenizer is on a server. It is low enough for capitals and numbers."""
_TOKENS_PER_MESSAGE = 8
_REMINDER = HumanMessage("Reply with the JSON object alone, complete, and list nothing twice.")


class _UnusableError(Exception):
    """The model answered, but not with what was asked."""


class Llm:
    def __init__(self, spec: str, settings: Settings) -> None:
        self.spec, self.endpoint = spec, find_endpoint(spec, settings)
        self._slots = threading.Semaphore(
            1 if self.endpoint.provider.in_process else settings.llm_concurrency
        )
        self._lock = threading.Lock()
        self._usage = Counter[str]()
        self._bounded = self.endpoint.provider.takes_bounds
        self._logprobs: dict[str, Any] = {"logprobs": True, "top_logprobs": 20}
        self._stopped = threading.Event()
        self._stop_reason = "The run was stopped."

    @cached_property
    def fingerprint(self) -> str:
        file = Path(self.endpoint.model).expanduser()
        is_file = self.endpoint.provider.in_process and file.is_file()
        version = (file.stat().st_size, file.stat().st_mtime_ns) if is_file else self.endpoint.url
        return digest(self.spec, version, self.endpoint.context)

    @cached_property
    def chat(self) -> BaseChatModel:
        return self.endpoint.provider.connect(self.endpoint)

    def take_usage(self) -> Counter[str]:
        """Calls and tokens since the last time this was asked."""
        with self._lock:
            usage, self._usage = self._usage, Counter()
        return usage

    def stop(self) -> None:
        """Makes every call that has not yet been sent fail at once."""
        self._stopped.set()

    def ask(
        self, messages: Sequence[BaseMessage], shape: type[Reply], most_items: int | None = None
    ) -> Reply:
        """`most_items` bounds the reply's lists where the provider can, which ends a small model's loops."""
        return self._exchange(messages, shape, most_items, False)[0]

    def weigh(self, messages: Sequence[BaseMessage], shape: type[Reply]) -> tuple[Reply, list[TokenChoices]]:
        """The reply, and each of its tokens with its likeliest alternatives, if the server gives them."""
        parsed, reply = self._exchange(messages, shape, None, True)
        given = reply.response_metadata.get("logprobs") or []
        tokens = (given.get("content") or []) if isinstance(given, dict) else given
        return parsed, [
            (t["token"], [(other["token"], other["logprob"]) for other in t.get("top_logprobs") or [t]])
            for t in tokens
        ]

    def _exchange(
        self, messages: Sequence[BaseMessage], shape: type[Reply], most_items: int | None, with_logprobs: bool
    ) -> tuple[Reply, BaseMessage]:
        if not self.fits(messages):
            raise TooLongError("the prompt is too long for the model")
        reason, failure = "", StepError
        for attempt in range(ATTEMPTS):
            try:
                options = self.endpoint.provider.constrain(flat_schema(shape, most_items, self._bounded))
                reply = self._call(messages, options | (self._logprobs if with_logprobs else {}))
                return _parse(reply, shape), reply
            except _UnusableError as error:
                failure = UnusableReplyError
                reason, messages = str(error), [*(m for m in messages if m is not _REMINDER), _REMINDER]
                # After a reply cut for length, put limits in the schema; only hosted APIs refuse them.
                self._bounded |= "length" in reason and not self.endpoint.is_hosted
            except RadlineError:
                raise
            except Exception as error:  # each provider has its own errors
                reason, failure = self._recover(diagnose(error), attempt), StepError
        raise failure(f"{self.spec}: {reason}, after {ATTEMPTS} attempts")

    def count_tokens(self, messages: Sequence[BaseMessage]) -> int:
        """The prompt's length: exact in process, and otherwise a high estimate that asks no server."""
        text = "".join(message.text for message in messages)
        is_exact = self.endpoint.provider.in_process
        tokens = self.chat.get_num_tokens(text) if is_exact else len(text.encode()) / _BYTES_PER_TOKEN
        return math.ceil(tokens) + _TOKENS_PER_MESSAGE * (len(messages) + 4)

    def fits(self, messages: Sequence[BaseMessage]) -> bool:
        """Whether the window has room for the messages and a full reply."""
        return self.count_tokens(messages) + self.endpoint.reply_tokens <= self.endpoint.context

    def _call(self, messages: Sequence[BaseMessage], options: dict[str, Any]) -> BaseMessage:
        with self._slots:
            if self._stopped.is_set():
                raise ModelUnavailableError(self._stop_reason)
            with self._lock:
                self._usage["calls"] += 1
                chat = self.chat
            reply = chat.invoke(list(map(masked, messages)), **options)
        if usage := reply.usage_metadata:
            with self._lock:
                self._usage.update(input_tokens=usage["input_tokens"], output_tokens=usage["output_tokens"])
        return reply

    def _recover(self, fault: Fault, attempt: int) -> str:
        """Gets ready for another attempt, or raises when there should be none."""
        if fault.action == "stop":
            self._stop_reason = f"{self.spec} at {self.endpoint.where} {fault.reason}."
            self.stop()
            raise ModelUnavailableError(self._stop_reason) from None
        if fault.action == "split":
            raise TooLongError(fault.reason) from None
        if fault.action == "fail" or (fault.wait or 0) > _LONGEST_PAUSE:
            raise StepError(f"{self.spec}: {fault.reason}") from None
        if fault.action == "drop temperature":
            self.chat = self.chat.model_copy(update={"temperature": None})
        elif fault.action == "drop logprobs":
            self._logprobs = {}
        elif attempt + 1 < ATTEMPTS:
            self._stopped.wait(_FIRST_PAUSE * 2**attempt if fault.wait is None else fault.wait)
        return fault.reason


def _parse(reply: BaseMessage, shape: type[Reply]) -> Reply:
    finish = reply.response_metadata.get("finish_reason") or reply.response_metadata.get("done_reason")
    if reply.additional_kwargs.get("refusal"):
        raise _UnusableError("the model refused")
    if finish != "stop":
        raise _UnusableError(
            f"the reply was cut ({finish if finish in ('length', 'content_filter') else 'no normal end'})"
        )
    # A server that ignores the schema often wraps the object in a code fence.
    text = reply.text.strip().removeprefix("```").removeprefix("json").removesuffix("```")
    try:
        return shape.model_validate_json(text)
    except ValidationError:
        raise _UnusableError("the reply was not the JSON asked for") from None
