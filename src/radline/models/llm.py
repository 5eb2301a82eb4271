"""Asks a chat model for a reply of a given shape: checks that the prompt fits, retries, and validates."""

import json
import math
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from contextvars import Context
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from pydantic import BaseModel

from radline.domain.errors import (
    ModelUnavailableError,
    NoToolsError,
    RadlineError,
    StepError,
    TooLongError,
    UnusableReplyError,
)
from radline.domain.extras import require
from radline.domain.hashing import digest
from radline.domain.settings import Settings
from radline.models.endpoints import Call
from radline.models.faults import Fault, diagnose
from radline.models.masking import masked
from radline.models.own import identity
from radline.models.probes import count_on_server, examine
from radline.models.providers import find_endpoint
from radline.models.replies import Reply, ReplyTooLongError, Shape, TokenChoices
from radline.models.schemas import flat_schema
from radline.models.throttle import Throttle

Result = TypeVar("Result")

ATTEMPTS = 3
_TRIES = {"retry": ATTEMPTS, "slow down": 9, "await loading": 25}
"""By the kind of fault. With their pauses, the last two come to two minutes and to ten."""
_FIRST_PAUSE, _PAUSE_GROWTH, _LONGEST_WAIT = 1.0, 30, 120.0
_BYTES_PER_TOKEN = 2.5
"""Estimates tokens when the tokenizer is on a server. It is low enough for capitals and numbers."""
_TOKENS_PER_MESSAGE = 8
_HOSTED_MARGIN, _LOCAL_MARGIN = 1000, 4000
"""A reply's first limit, beyond twice the question. A hosted service may charge it all to a rate limit."""
_USUAL_THOUGHT, _LONGEST_REPLY = 1000, 32_000
_SAMPLING = 0.6
"""The temperature for a model that thinks or has looped: decoding greedily, such a one repeats itself."""
_REMINDER = HumanMessage("Reply with the JSON object alone, complete, and list nothing twice.")


@dataclass
class _Exchange:
    """One question, and what its attempts have shown."""

    messages: list[BaseMessage] = field(default_factory=list)
    shape: type[BaseModel] | None = None
    tools: Sequence[dict[str, Any]] = ()
    most_items: int | None = None
    with_logprobs: bool = False
    room: int = 0
    """What the prompt leaves of the window."""
    refused: frozenset[str] = frozenset()
    failures: Counter[str] = field(default_factory=Counter)
    cuts: int = 0
    is_reminded: bool = False


class Llm:
    def __init__(self, spec: str, settings: Settings) -> None:
        self.spec, self._settings = spec, settings
        self.endpoint = find_endpoint(spec, settings)
        """From the first call on, it has the window that the server tells."""
        if self.endpoint.provider.extra:
            require(self.endpoint.provider.extra)
        self.fingerprint = digest(spec, self._version(), self.endpoint.context)
        self._throttle = Throttle(1 if self.endpoint.provider.in_process else settings.llm_concurrency)
        self._lock, self._connecting = threading.Lock(), threading.Lock()
        self._chat: BaseChatModel | None = None
        self._usage = Counter[str]()
        self._refused = frozenset[str]()
        self._has_run_on = self._has_given_up = self._takes_no_tools = False
        self._thought = 0
        """The most tokens that a reply has spent on thinking."""

    def _version(self) -> object:
        if self.endpoint.own is not None:
            return identity(self.endpoint)
        file = Path(self.endpoint.model).expanduser()
        is_file = self.endpoint.provider.in_process and file.is_file()
        return (file.stat().st_size, file.stat().st_mtime_ns) if is_file else self.endpoint.url

    @property
    def chat(self) -> BaseChatModel:
        """LangChain's model, once its server has passed the privacy guard. It neither masks nor retries."""
        with self._connecting:
            if self._chat is None:
                self._chat = self._connect()
            return self._chat

    def take_usage(self) -> Counter[str]:
        """Calls and tokens since the last time this was asked."""
        with self._lock:
            usage, self._usage = self._usage, Counter()
        return usage

    def stop(self) -> None:
        """Makes every call that has not yet been sent fail at once."""
        self._throttle.stop("The run was stopped.")

    def ask(
        self, messages: Sequence[BaseMessage], shape: type[Shape], most_items: int | None = None
    ) -> Shape:
        """`most_items` bounds the reply's lists where the provider can, which ends a small model's loops."""
        return self._converse(messages, shape, most_items, False)[0]

    def weigh(self, messages: Sequence[BaseMessage], shape: type[Shape]) -> tuple[Shape, list[TokenChoices]]:
        """The reply, and each of its tokens with its likeliest alternatives, if the server gives them."""
        parsed, reply = self._converse(messages, shape, None, True)
        return parsed, reply.token_choices()

    def converse(self, messages: Sequence[BaseMessage], tools: Sequence[dict[str, Any]]) -> AIMessage:
        """A reply in prose, or with native calls of these tools. Raises NoToolsError if it can make none."""
        chat, sent = self.chat, list(map(masked, messages))
        if self.endpoint.provider.in_process or self._takes_no_tools or not self.endpoint.calls_tools:
            raise NoToolsError
        exchange = _Exchange(sent, tools=tools, room=self._room([*sent, HumanMessage(json.dumps(tools))]))
        while True:
            reply = self._persist(lambda: self._call(chat, exchange), exchange)
            if reply.is_cut:
                self._note_cut(reply, exchange)
            elif reply.message.tool_calls:
                return reply.message
            elif reply.answer.strip():
                return AIMessage(reply.answer)
            self._count(Fault("retry", "the reply was empty or cut"), exchange, UnusableReplyError)

    @property
    def window(self) -> int:
        """In tokens, as the server tells it once it has been asked."""
        _ = self.chat
        return self.endpoint.context

    def count_tokens(self, messages: Sequence[BaseMessage]) -> int:
        """The prompt's length: exact in process, and otherwise a high estimate that asks no server."""
        text, is_exact = _text(messages), self.endpoint.provider.in_process
        return (self.chat.get_num_tokens(text) if is_exact else _estimate(text)) + _framing(messages)

    def fits(self, messages: Sequence[BaseMessage]) -> bool:
        """Whether the window has room for the messages and a full reply."""
        return self.count_tokens(messages) + self.endpoint.reply_tokens <= self.endpoint.context

    def _connect(self) -> BaseChatModel:
        try:
            self.endpoint = self._persist(lambda: examine(self.endpoint, self._settings), _Exchange())
        except StepError as error:  # a server that cannot be checked gets no text
            self._stop_for(f"cannot be checked: {str(error).removeprefix(f'{self.spec}: ')}")
        if self.endpoint.slots:
            self._throttle.cap(self.endpoint.slots)
        # In an empty context, since a caller's may tell LangChain to route every new model through a gateway.
        chat = Context().run(self.endpoint.provider.connect, self.endpoint)
        if self.endpoint.provider.thinks or (chat.profile or {}).get("temperature") is False:
            self._thought, self._refused = _USUAL_THOUGHT, frozenset({"temperature"})
        # A reply is judged whole, and a graph that streams must not pass on an unchecked one.
        return chat.model_copy(update={"disable_streaming": True})

    def _converse(
        self, messages: Sequence[BaseMessage], shape: type[Shape], most_items: int | None, with_logprobs: bool
    ) -> tuple[Shape, Reply]:
        chat, sent = self.chat, list(map(masked, messages))
        exchange = _Exchange(sent, shape, (), most_items, with_logprobs, self._room(sent))
        while True:
            reply = self._persist(lambda: self._call(chat, exchange), exchange)
            try:
                return reply.parse(shape, must_tell_end=self.endpoint.own is None), reply
            except UnusableReplyError as error:
                if reply.is_cut:
                    self._note_cut(reply, exchange)
                exchange.is_reminded = True
                self._count(Fault("retry", str(error)), exchange, UnusableReplyError)

    def _room(self, messages: Sequence[BaseMessage]) -> int:
        tokens = self.count_tokens(messages)
        if exact := count_on_server(self.endpoint, _text(messages)):
            tokens = exact + _framing(messages)
        if tokens + self.endpoint.reply_tokens > self.endpoint.context:
            raise TooLongError("the prompt is too long for the model")
        return self.endpoint.context - tokens

    def _note_cut(self, reply: Reply, exchange: _Exchange) -> None:
        """The next attempt gets more room, and bounds. When neither is left to give, less must be asked."""
        ceiling = self._ceiling(exchange)
        if exchange.cuts and reply.written >= 0.9 * ceiling:
            raise ReplyTooLongError("the reply would be too long for the model") from None
        exchange.cuts += 1
        self._has_run_on |= not self.endpoint.is_hosted and not reply.thought

    def _ceiling(self, exchange: _Exchange) -> int:
        """Some servers refuse a limit that the window might not hold, so theirs starts well inside it."""
        stops_by_itself = self.endpoint.provider.in_process or self.endpoint.software == "llama-server"
        if stops_by_itself or self._thought or exchange.cuts:
            return min(_LONGEST_REPLY, exchange.room)
        return self.endpoint.reply_tokens

    def _request(
        self, exchange: _Exchange, refused: frozenset[str]
    ) -> tuple[list[BaseMessage], dict[str, Any]]:
        """The messages and options of the next attempt."""
        endpoint, messages = self.endpoint, list(exchange.messages)
        takes_bounds = endpoint.provider.takes_bounds or endpoint.software is not None or self._has_run_on
        is_bounded = takes_bounds and "bounds" not in refused
        schema = flat_schema(exchange.shape, exchange.most_items, is_bounded) if exchange.shape else None
        question = _estimate(_text([message for message in messages if message.type != "system"]))
        margin = _HOSTED_MARGIN if endpoint.is_hosted else _LOCAL_MARGIN
        limit = min(self._ceiling(exchange), (margin + 2 * (question + self._thought)) * 4**exchange.cuts)
        temperature = _SAMPLING if self._thought or exchange.cuts > 1 else 0
        if schema and "schema" in refused:
            messages.append(HumanMessage(f"Reply with JSON alone, in this schema: {json.dumps(schema)}"))
        if exchange.is_reminded:
            messages.append(_REMINDER)
        call = Call(schema, limit, temperature, exchange.with_logprobs, refused)
        return messages, endpoint.provider.options(endpoint, call)

    def _call(self, chat: BaseChatModel, exchange: _Exchange) -> Reply:
        exchange.refused |= self._refused
        messages, options = self._request(exchange, exchange.refused)
        is_free = exchange.shape is None
        model = (
            chat.bind_tools(exchange.tools).bind(**options)
            if is_free
            else self.endpoint.provider.prepare(chat, options)
        )
        with self._lock:
            self._usage["calls"] += 1
        reply = Reply(model.invoke(messages))
        with self._lock:
            # Only an answer proves that what was left out was the fault, and not this one report.
            self._refused |= exchange.refused
            self._thought = max(self._thought, reply.thought)
            if usage := reply.message.usage_metadata:
                self._usage.update(input_tokens=usage["input_tokens"], output_tokens=usage["output_tokens"])
        return reply

    def _persist(self, work: Callable[[], Result], exchange: _Exchange) -> Result:
        """Does the work in its turn, and again after each fault that may pass."""
        while True:
            with self._throttle.turn() as turn:
                try:
                    result = work()
                except RadlineError:
                    raise
                except Exception as error:  # each provider has its own errors
                    fault = diagnose(error, is_crowded=turn.crowd > 1)
                else:
                    self._throttle.answered()
                    self._has_given_up = False
                    return result
                if exchange.tools and "tools" in fault.suspects:
                    self._takes_no_tools = True
                    raise NoToolsError
                if self._leaves_out(fault.suspects, exchange):
                    continue
                self._raise_if_final(fault)
                if fault.action == "slow down":
                    self._throttle.overloaded(turn, fault.wait or 0)
            pause = _FIRST_PAUSE * min(_PAUSE_GROWTH, 2 ** (self._count(fault, exchange) - 1))
            self._throttle.sleep(pause if fault.wait is None else max(fault.wait, _FIRST_PAUSE))

    def _leaves_out(self, suspects: Sequence[str], exchange: _Exchange) -> bool:
        """Drops the first of these options that the call has. False when it has none."""
        for name in suspects if exchange.messages else ():
            fewer = exchange.refused | {name}
            if self._request(exchange, fewer) != self._request(exchange, exchange.refused):
                exchange.refused = fewer
                return True
        return False

    def _raise_if_final(self, fault: Fault) -> None:
        if fault.action == "stop":
            self._stop_for(fault.reason)
        if fault.action == "split":
            raise TooLongError(fault.reason)
        if fault.action == "fail":
            raise StepError(f"{self.spec}: {fault.reason}")
        if fault.wait and fault.wait > _LONGEST_WAIT:
            self._stop_for(f"asks for a wait of {math.ceil(fault.wait / 60)} minutes; run again after that")

    def _count(self, fault: Fault, exchange: _Exchange, failure: type[StepError] = StepError) -> int:
        """How often the question has met this kind of fault. Raises when that is too often."""
        exchange.failures[fault.action] += 1
        if (tries := exchange.failures[fault.action]) < _TRIES[fault.action]:
            return tries
        if fault.action != "retry":
            if self._has_given_up:  # on another question too, with no answer in between
                self._stop_for(f"stays unavailable: {fault.reason}")
            self._has_given_up = True
        raise failure(f"{self.spec}: {fault.reason}, after {tries} attempts") from None

    def _stop_for(self, reason: str) -> NoReturn:
        message = f"{self.spec} at {self.endpoint.where} {reason}."
        self._throttle.stop(message)
        raise ModelUnavailableError(message) from None


def _text(messages: Sequence[BaseMessage]) -> str:
    return "".join(message.text for message in messages)


def _estimate(text: str) -> int:
    return math.ceil(len(text.encode()) / _BYTES_PER_TOKEN)


def _framing(messages: Sequence[BaseMessage]) -> int:
    """The template's own tokens, and room for a reminder."""
    return _TOKENS_PER_MESSAGE * (len(messages) + 4)
