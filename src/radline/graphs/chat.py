"""The chat graph: LangChain's standard agent, with Radline's tools and its check on each answer."""

from collections.abc import Callable
from typing import Any

from langchain.agents import create_agent
from langgraph.constants import TAG_NOSTREAM
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer

from radline.agents.chat.agent import CheckedAnswers, chat_tools
from radline.agents.chat.model import GuardedChat
from radline.models.llm import Llm
from radline.prompts import prompt
from radline.tools.catalog import Patient

ChatGraph = CompiledStateGraph[Any, None, Any, Any]


def chat_graph(
    llm: Llm,
    is_trusted: Callable[[], bool],
    open_patient: Callable[[str | None], Patient],
    checkpointer: Checkpointer = None,
) -> ChatGraph:
    """`open_patient` is called at the start of each turn, with the state's `patient_id` if it has one."""
    agent = create_agent(
        GuardedChat(llm=llm),
        chat_tools(),
        system_prompt=prompt("chat"),
        middleware=[CheckedAnswers(llm, is_trusted, open_patient)],
        checkpointer=checkpointer,
        name="chat",
    )
    return agent.with_config(tags=[TAG_NOSTREAM])  # tokens would reach the user before the check
