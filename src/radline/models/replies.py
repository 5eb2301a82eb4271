"""Reads a reply, whichever provider gave it: its answer without its thought, and how it ended."""

import json
import re
from dataclasses import dataclass
from typing import TypeVar

from langchain_core.messages import AIMessage
from pydantic import BaseModel, ValidationError

from radline.domain.errors import TooLongError, UnusableReplyError

Shape = TypeVar("Shape", bound=BaseModel)
TokenChoices = tuple[str, list[tuple[str, float]]]
"""A token, and the log-probability of each that could have stood in its place."""

_END_FIELDS = ("finish_reason", "done_reason", "stop_reason", "stopReason")
_NORMAL_ENDS = {"stop", "end_turn", "tool_calls", "tool_use"}
_FULL_ENDS = {"length", "max_tokens", "model_context_window_exceeded"}
_FILTERED = re.compile("filter|safety|guardrail|prohibited|blocklist|spii")
_THOUGHT = re.compile(
    r"\s*(?![\s{`]).*?(?:</think(?:ing)?>|\[/think\])|\s*(?:<think(?:ing)?>|\[think\]).*", re.DOTALL | re.I
)
"""A template may open the block itself, and a cut reply never closes it."""
_FENCED = re.compile(r"[^{]*?```(?:json)?(.*)```", re.DOTALL)
_BYTES_PER_THOUGHT_TOKEN = 4


class ReplyTooLongError(TooLongError, UnusableReplyError):
    """The reply kept filling all its room: the model loops, or too much was asked at once."""


@dataclass(frozen=True)
class Reply:
    message: AIMessage

    @property
    def end(self) -> str | None:
        told = (self.message.response_metadata.get(name) for name in _END_FIELDS)
        return next((str(end).lower() for end in told if end), None)

    @property
    def is_cut(self) -> bool:
        """Whether the reply stopped at a limit of tokens."""
        return self.end in _FULL_ENDS

    @property
    def written(self) -> int:
        return self.message.usage_metadata["output_tokens"] if self.message.usage_metadata else 0

    @property
    def answer(self) -> str:
        """LangChain keeps reasoning blocks out of `text`; thought in plain text is taken off here."""
        if self.message.tool_calls:
            return json.dumps(self.message.tool_calls[0]["args"])
        return self.message.text[len(self._thought_text) :]

    @property
    def thought(self) -> int:
        """About how many tokens went on thinking. Many servers count them, but neither show nor name them."""
        usage = self.message.usage_metadata
        named = usage.get("output_token_details", {}).get("reasoning", 0) if usage else 0
        shown = len(re.sub(r"</?think\w*>|\s", "", self._thought_text)) // _BYTES_PER_THOUGHT_TOKEN
        hidden = self.written if self.is_cut and not self.answer.strip() else 0
        return max(named, shown, hidden)

    @property
    def _thought_text(self) -> str:
        found = _THOUGHT.match(self.message.text)
        return found[0] if found else ""

    def parse(self, shape: type[Shape], must_tell_end: bool) -> Shape:
        if self.message.additional_kwargs.get("refusal") or self.end == "refusal":
            raise UnusableReplyError("the model refused")
        if self.is_cut:
            raise UnusableReplyError("the reply was cut (length)")
        if self.end not in _NORMAL_ENDS and (self.end or must_tell_end):
            why = "content_filter" if _FILTERED.search(self.end or "") else "no normal end"
            raise UnusableReplyError(f"the reply was cut ({why})")
        fenced = _FENCED.match(self.answer)  # as a model that is held to no schema often writes it
        try:
            return shape.model_validate_json(fenced[1] if fenced else self.answer)
        except ValidationError:
            raise UnusableReplyError("the reply was not the JSON asked for") from None

    def token_choices(self) -> list[TokenChoices]:
        given = self.message.response_metadata.get("logprobs") or []
        tokens = (given.get("content") or []) if isinstance(given, dict) else given
        return [
            (t["token"], [(other["token"], other["logprob"]) for other in t.get("top_logprobs") or [t]])
            for t in tokens
        ]
