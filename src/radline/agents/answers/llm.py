"""An LLM's moves in a conversation, and the check on its answer.

A move is a JSON object that names a tool, so every model that can follow a schema can call tools.
"""

import calendar
import inspect
import re
from collections.abc import Sequence
from typing import Annotated, Literal, get_args

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from pydantic import BaseModel, Field

from radline.agents.prompting import fenced
from radline.clinical.quantities import lengths_mm
from radline.clinical.tags import tag
from radline.domain.answers import Answer, Statement
from radline.domain.errors import StepError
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
_MONTH = "|".join(calendar.month_abbr[1:])
_MONTH_AND_YEAR = re.compile(
    rf"\b(?:(\d\d?)\w{{0,2}} )?({_MONTH})[a-z]*\.? (?:(\d\d?)\w{{0,2}},? )?(\d{{4}})"
)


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


def checked_answer(move: Move, evidence: Sequence[Statement], question: str, method: str) -> Answer:
    """Each citation must be evidence that a tool gave, and must hold each size, date and side claimed."""
    if not all(1 <= number <= len(evidence) for number in move.evidence):
        raise StepError("it cited evidence that does not exist")
    cited = [evidence[number - 1] for number in move.evidence]
    if not move.text.strip() or not (cited or move.verdict == "unknown"):
        raise StepError("it gave no answer with evidence")
    citations = tuple(dict.fromkeys(c for statement in cited for c in statement.citations))
    support = " ".join([*(s.text for s in cited), *(f"{c.date} {c.quote}" for c in citations)])
    if not _sizes(move.text) <= _sizes(support):
        raise StepError("it gave a size that its evidence lacks")
    known = _dates(f"{support} {question}")
    if not all(any(date.startswith(claimed) for date in known) for claimed in _dates(move.text)):
        raise StepError("it gave a date that its evidence lacks")
    if not _sides(move.text) <= _sides(f"{support} {question}"):
        raise StepError("it gave a side that its evidence lacks")
    verdict = None if move.verdict == "open" else move.verdict
    return Answer(answer=move.text, verdict=verdict, citations=citations, method=method)


def with_dissent(answer: Answer, by_rules: Answer) -> Answer:
    """No quote can prove a yes or a no, and either side may be the one in error, so the reader sees both."""
    if by_rules.verdict in ("yes", "no") and answer.verdict not in (by_rules.verdict, None):
        return answer.model_copy(update={"note": f"The built-in rules disagree: {by_rules.answer}"})
    return answer


def _sizes(text: str) -> set[float]:
    return {round(mm, 1) for size in tag(text).of("size") for mm in lengths_mm(size.text)}


def _sides(text: str) -> set[str]:
    return {side.value for side in tag(text).of("side", "left", "right")}


def _dates(text: str) -> set[str]:
    """As much of YYYY-MM-DD as each date gives. One in digits and slashes must be quoted as it is."""
    months = list(calendar.month_abbr)
    named = {
        f"{year}-{months.index(month):02}{f'-{int(lead or day):02}' if lead or day else ''}"
        for lead, month, day, year in _MONTH_AND_YEAR.findall(text)
    }
    return named | set(re.findall(r"\b\d\d?/\d\d?/\d{2,4}\b|\b(?:19|20)\d\d(?:-\d\d){0,2}\b", text))
