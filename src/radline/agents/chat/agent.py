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
from radline.tools import images as image_tools
from radline.tools.attached import NAMES, AttachedImages, ImageTool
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
    action: Literal["answer", ToolName, ImageTool]
    text: Annotated[str, Field(max_length=450)] = ""
    verdict: Literal["yes", "no", "open", "unknown"] = "open"
    evidence: list[int] = []


class _MoveWithoutImages(Move, title="Move"):
    action: Literal["answer", ToolName]


def next_move(
    llm: Llm,
    tools: HistoryTools,
    images: AttachedImages,
    turns: Sequence[tuple[str, str]],
    question: str,
    evidence: Sequence[Statement],
    calls: Sequence[str],
) -> Move:
    offered = [
        *(getattr(tools, n) for n in get_args(ToolName)),
        *(getattr(image_tools, n) for n in images.tools),
    ]
    described = "\n".join(f"- {tool.__name__}: {_summary(tool)}" for tool in offered)
    messages: list[BaseMessage] = [SystemMessage(prompt("chat").format(tools=described))]
    for asked, answered in turns[-_TURNS_SHOWN:]:
        messages += [HumanMessage(asked), AIMessage(answered)]
    exams = "\n".join(
        f"Exam: {exam.date} {exam.exam}{' (not read)' if exam.status == 'failed' else ''}"
        for exam in tools.chart.exams
    )
    exams += "".join(f"\nAttached, with no report: {a.date} {NAMES[a.kind]}" for a in images.attachments)
    numbered = "\n".join(f"{number}. {statement.text}" for number, statement in enumerate(evidence, 1))
    facts = fenced("findings", f"{exams}\n{numbered}")
    messages.append(
        HumanMessage(
            f"{facts}\nToday is {tools.today}. Already called: {'; '.join(calls)}.\nQuestion: {question}"
        )
    )
    return llm.ask(messages, Move if images.tools else _MoveWithoutImages, _MOST_CITED)


def _summary(tool: object) -> str:
    """The first paragraph of its docstring. The rest is for programmers."""
    return (inspect.getdoc(tool) or "").partition("\n\n")[0]


def call_tool(tools: HistoryTools, move: Move) -> list[Statement]:
    tool = getattr(tools, move.action)
    statements: list[Statement] = tool(move.text) if inspect.signature(tool).parameters else tool()
    return statements
