"""The configured LLM as the chat model that `create_agent` takes, behind Radline's masking and retries."""

import json
import uuid
from collections.abc import Callable, Sequence
from typing import Any, Literal

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import ConfigDict, Field, create_model

from radline.domain.errors import NoToolsError
from radline.models.llm import Llm
from radline.prompts import prompt

_LONGEST_ANSWER, _LONGEST_ARGUMENT = 900, 100


class GuardedChat(BaseChatModel):
    """It calls tools natively. For a model that cannot, each move is a JSON object under a schema."""

    model_config = ConfigDict(arbitrary_types_allowed=True)
    llm: Llm = Field(repr=False, exclude=True)

    @property
    def _llm_type(self) -> str:
        return "radline"

    def bind_tools(
        self, tools: Sequence[dict[str, Any] | type | Callable[..., Any] | BaseTool], **options: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **options: Any,
    ) -> ChatResult:
        try:
            reply = self.llm.converse(messages, options["tools"])
        except NoToolsError:
            reply = self._move(messages, [tool["function"] for tool in options["tools"]])
        return ChatResult(generations=[ChatGeneration(message=reply)])

    def _move(self, messages: list[BaseMessage], tools: list[dict[str, Any]]) -> AIMessage:
        arguments = {tool["name"]: list(tool["parameters"].get("properties", ())) for tool in tools}
        lengths = {name: _LONGEST_ARGUMENT for own in arguments.values() for name in own} | {
            "text": _LONGEST_ANSWER
        }
        fields: dict[str, Any] = {"action": (Literal[("answer", *arguments)], ...)}
        fields |= {
            name: (str, Field("", json_schema_extra={"maxLength": most})) for name, most in lengths.items()
        }
        described = (
            f"- {one['name']}({', '.join(arguments[one['name']])}): {one['description']}" for one in tools
        )
        system, *rest = messages
        opening = SystemMessage(
            f"{system.text}\n\n{prompt('chat_moves').format(tools=chr(10).join(described))}"
        )
        move = self.llm.ask([opening, *map(_as_text, rest)], create_model("Move", **fields)).model_dump()
        if (action := move["action"]) == "answer":
            return AIMessage(move["text"])
        given = {name: move[name] for name in arguments[action] if move[name]}
        return AIMessage("", tool_calls=[{"name": action, "args": given, "id": uuid.uuid4().hex}])


def _as_text(message: BaseMessage) -> BaseMessage:
    if isinstance(message, AIMessage):
        call = next(iter(message.tool_calls), None)
        move = (
            {"action": call["name"], **call["args"]} if call else {"action": "answer", "text": message.text}
        )
        return AIMessage(json.dumps(move))
    return HumanMessage(message.text) if isinstance(message, ToolMessage) else message
