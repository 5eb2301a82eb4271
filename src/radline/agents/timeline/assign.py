"""An LLM assigns each finding to a named group, as in the RadTimeline paper."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from pydantic import BaseModel

from radline.agents.prompting import (
    ShortName,
    dated,
    in_parts,
    pieces,
    plain_name,
    show_findings,
    show_names,
    show_reports,
    step_fingerprint,
)
from radline.domain.errors import TooLongError
from radline.domain.findings import Link
from radline.domain.timelines import Grouping, History, Member, ProposedGroup
from radline.models.llm import Llm
from radline.prompts import prompt

_TOKENS_PER_ASSIGNMENT = 30


class _Assigned(BaseModel):
    finding: int
    group: ShortName


class Assignments(BaseModel):
    assignments: list[_Assigned]


@dataclass(frozen=True)
class LlmAssigner:
    llm: Llm
    one_per_call: bool
    with_examples: bool
    with_reports: bool

    @property
    def fingerprint(self) -> str:
        prompts = prompt("assign"), _examples_json() if self.with_examples else None
        return step_fingerprint(self.llm, __name__, *prompts, self.one_per_call, self.with_reports)

    def assign(self, history: History, named: Grouping) -> Grouping:
        by_name: dict[str, tuple[str, list[int]]] = {
            plain_name(group.name): (group.name, []) for group in named.groups
        }
        alone: list[int] = []

        def ask(indices: Sequence[int]) -> None:
            if len(indices) * _TOKENS_PER_ASSIGNMENT > self.llm.endpoint.reply_tokens:
                raise TooLongError("the reply would be too long for the model")
            messages = self._messages(history, indices, [name for name, _ in by_name.values()])
            for item in self.llm.ask(messages, Assignments, most_items=len(indices) * 3 // 2 + 3).assignments:
                if 1 <= item.finding <= len(indices):
                    name = " ".join(item.group.split())
                    members = (
                        alone
                        if plain_name(name) in ("other", "")
                        else by_name.setdefault(plain_name(name), (name, []))[1]
                    )
                    members.append(indices[item.finding - 1])

        everything = range(len(history.findings))
        for batch in ([index] for index in everything) if self.one_per_call else filter(None, [everything]):
            in_parts(batch, ask)
        link = Link(reason=f"assigned by {self.llm.spec}")
        groups = [
            *by_name.values(),
            *((history.findings[index].text, [index]) for index in dict.fromkeys(alone)),
        ]
        proposed = (
            ProposedGroup(name=name, members=tuple(Member(index=i, link=link) for i in sorted(set(own))))
            for name, own in groups
            if own
        )
        return Grouping(groups=tuple(proposed), method=self.llm.spec)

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


def _question(names: Sequence[str], findings: Sequence[Sequence[str]]) -> str:
    return f"{show_names(names)}\n{show_findings(findings)}".strip()


def _examples() -> list[BaseMessage]:
    messages: list[BaseMessage] = []
    for example in json.loads(_examples_json()):
        answer = [
            _Assigned(finding=n, group=group)
            for n, groups in enumerate(example["groups"], 1)
            for group in groups
        ]
        messages.append(HumanMessage(_question(example["names"], example["findings"])))
        messages.append(AIMessage(Assignments(assignments=answer).model_dump_json()))
    return messages


def _examples_json() -> str:
    return (files("radline.prompts") / "assign_examples.json").read_text("utf-8")
