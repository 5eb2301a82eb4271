"""Extraction, naming and assignment by an LLM, as in the RadTimeline paper. Nothing here is checked."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Annotated

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from pydantic import BaseModel, Field

from radline.agents.prompting import (
    Piece,
    dated,
    in_parts,
    pieces,
    show_findings,
    show_names,
    show_reports,
    step_fingerprint,
)
from radline.domain.errors import TooLongError
from radline.domain.findings import AdviceClaim, AdviceKind, Change, Claim, Link, Reading, Side
from radline.domain.reports import Report
from radline.domain.timelines import Grouping, History, Member, ProposedGroup
from radline.models.llm import Llm
from radline.prompts import prompt

_Quote = Annotated[str, Field(json_schema_extra={"maxLength": 400})]
_Name = Annotated[str, Field(json_schema_extra={"maxLength": 80})]
_TOKENS_PER_ASSIGNMENT = 30
_MOST_NAMES = 20


class _Found(BaseModel):
    quote: _Quote
    type: _Name
    side: Side | None = None
    size_mm: float | None = None
    change: Change | None = None


class _Advised(BaseModel):
    quote: _Quote
    kind: AdviceKind


class Extraction(BaseModel):
    findings: list[_Found]
    recommendations: list[_Advised] = []


class Names(BaseModel):
    names: list[_Name]


class _Assigned(BaseModel):
    finding: int
    group: _Name


class Assignments(BaseModel):
    assignments: list[_Assigned]


@dataclass(frozen=True)
class LlmExtractor:
    llm: Llm

    @property
    def fingerprint(self) -> str:
        return step_fingerprint(self.llm)

    def extract(self, report: Report) -> Reading:
        replies: list[Extraction] = []

        def ask(part: Sequence[Piece]) -> None:
            messages = [SystemMessage(prompt("extract")), HumanMessage(show_reports(part))]
            replies.append(self.llm.ask(messages, Extraction, most_items=max(3, len(part))))

        in_parts(pieces([report]), ask)
        return Reading(
            method=self.llm.spec,
            claims=tuple(Claim(**found.model_dump()) for reply in replies for found in reply.findings),
            advice_claims=tuple(
                AdviceClaim(**item.model_dump()) for reply in replies for item in reply.recommendations
            ),
        )


@dataclass(frozen=True)
class LlmNamer:
    llm: Llm
    from_reports: bool

    @property
    def fingerprint(self) -> str:
        return step_fingerprint(self.llm, self.from_reports)

    def name(self, history: History) -> Grouping:
        names: dict[str, str] = {}

        def ask(shown: str) -> None:
            messages = [
                SystemMessage(prompt("name")),
                HumanMessage(f"{shown}\n{show_names(list(names.values()))}".strip()),
            ]
            for name in self.llm.ask(
                messages, Names, most_items=max(_MOST_NAMES, len(history.findings) // 2)
            ).names:
                names.setdefault(_plain(name), " ".join(name.split()))

        if history.findings and self.from_reports:
            in_parts(pieces(history.reports), lambda part: ask(show_reports(part)))
        elif history.findings:
            in_parts(dated(history, history.findings), lambda part: ask(show_findings(part)))
        return Grouping(
            groups=tuple(ProposedGroup(name=name) for name in names.values() if name), method=self.llm.spec
        )


@dataclass(frozen=True)
class LlmAssigner:
    llm: Llm
    one_per_call: bool
    with_examples: bool
    with_reports: bool

    @property
    def fingerprint(self) -> str:
        return step_fingerprint(self.llm, self.one_per_call, self.with_examples, self.with_reports)

    def assign(self, history: History, named: Grouping) -> Grouping:
        rows: dict[str, tuple[str, list[int]]] = {_plain(row.name): (row.name, []) for row in named.groups}
        alone: list[int] = []

        def ask(indices: Sequence[int]) -> None:
            if len(indices) * _TOKENS_PER_ASSIGNMENT > self.llm.endpoint.reply_tokens:
                raise TooLongError("the reply would be too long for the model")
            messages = self._messages(history, indices, [name for name, _ in rows.values()])
            for item in self.llm.ask(messages, Assignments, most_items=len(indices) * 3 // 2 + 3).assignments:
                if 1 <= item.finding <= len(indices):
                    name = " ".join(item.group.split())
                    members = (
                        alone
                        if _plain(name) in ("other", "")
                        else rows.setdefault(_plain(name), (name, []))[1]
                    )
                    members.append(indices[item.finding - 1])

        everything = range(len(history.findings))
        for batch in ([index] for index in everything) if self.one_per_call else filter(None, [everything]):
            in_parts(batch, ask)
        link = Link(reason=f"assigned by {self.llm.spec}")
        groups = [
            *rows.values(),
            *((history.findings[index].text, [index]) for index in dict.fromkeys(alone)),
        ]
        drafts = (
            ProposedGroup(name=name, members=tuple(Member(index=i, link=link) for i in sorted(set(own))))
            for name, own in groups
            if own
        )
        return Grouping(groups=tuple(drafts), method=self.llm.spec)

    def _messages(self, history: History, indices: Sequence[int], names: list[str]) -> list[BaseMessage]:
        findings = [history.findings[index] for index in indices]
        question = _question(names, dated(history, findings))
        messages = [SystemMessage(prompt("assign")), *(_examples() if self.with_examples else [])]
        if self.with_reports:
            # The whole history where it fits; otherwise the reports that these findings come from.
            own = [
                report for report in history.reports if report.report_id in {f.report_id for f in findings}
            ]
            whole = HumanMessage(f"{show_reports(pieces(history.reports))}\n{question}")
            return [
                *messages,
                whole
                if self.llm.fits([*messages, whole])
                else HumanMessage(f"{show_reports(pieces(own))}\n{question}"),
            ]
        return [*messages, HumanMessage(question)]


def _plain(name: str) -> str:
    return " ".join(name.lower().replace("-", " ").split()).strip(".")


def _question(names: Sequence[str], findings: Sequence[Sequence[str]]) -> str:
    return f"{show_names(names)}\n{show_findings(findings)}".strip()


def _examples() -> list[BaseMessage]:
    messages: list[BaseMessage] = []
    for example in json.loads((files("radline.prompts") / "assign_examples.json").read_text("utf-8")):
        answer = [
            _Assigned(finding=n, group=group)
            for n, groups in enumerate(example["groups"], 1)
            for group in groups
        ]
        messages.append(HumanMessage(_question(example["names"], example["findings"])))
        messages.append(AIMessage(Assignments(assignments=answer).model_dump_json()))
    return messages


class NoNames:
    """Leaves naming to the assigner."""

    fingerprint = "no names"

    def name(self, history: History) -> Grouping:
        return Grouping()
