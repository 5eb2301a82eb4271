"""An LLM's moves in a conversation.

A move is a JSON object that names a tool, so every model that can follow a schema can call tools.
"""

import inspect
from collections.abc import Sequence
from typing import Annotated, Literal, get_args

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from pydantic import BaseModel, Field

from radline.agents.prompting import fenced
from radline.domain.answers import Statement
from radline.models.llm import Llm
from radline.prompts import prompt
from radline.tools.history import HistoryTools

ToolName = Literal[
    "list_findings",
    "follow_finding",
    "compute_growth",
    "compare_exams",
    "list_recommendations",
    "read_report",
    "search_reports",
]
_MOST_CITED = 6
_TURNS_SHOWN = 6


class Move(BaseModel):
    action: Literal["answer", ToolName]
    text: Annotated[str, Field(max_length=450)] = ""
    verdict: Literal["yes", "no", "open", "unknown"] = "open"
    evidence: list[int] = []


def next_move(
    llm: Llm,
    tools: HistoryTools,
    turns: Sequence[tuple[str, str]],
    question: str,
    evidence: Sequence[Statement],
    calls: Sequence[str],
) -> Move:
    described = "\n".join(f"- {name}: {inspect.getdoc(getattr(tools, name))}" for name in get_args(ToolName))
    messages: list[BaseMessage] = [SystemMessage(prompt("chat").format(tools=described))]
    for asked, answered in turns[-_TURNS_SHOWN:]:
        messages += [HumanMessage(asked), AIMessage(answered)]
    exams = "\n".join(
        f"Exam: {exam.date} {exam.exam}{' (not read)' * (exam.status == 'failed')}"
        for exam in tools.chart.exams
    )
    numbered = "\n".join(f"{number}. {statement.text}" for number, statement in enumerate(evidence, 1))
    facts = fenced("findings", f"{exams}\n{numbered}")
    messages.append(
        HumanMessage(
            f"{facts}\nToday is {tools.today}. Already called: {'; '.join(calls)}.\nQuestion: {question}"
        )
    )
    return llm.ask(messages, Move, _MOST_CITED)


def call_tool(tools: HistoryTools, move: Move) -> list[Statement]:
    tool = getattr(tools, move.action)
    statements: list[Statement] = tool(move.text) if inspect.signature(tool).parameters else tool()
    return statements
