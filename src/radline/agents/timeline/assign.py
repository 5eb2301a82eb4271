"""An LLM assigns each finding to a named group, as in the RadTimeline paper."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.resources import files

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from pydantic import BaseModel

from radline.agents.asking import ask
from radline.agents.prompting import (
    TOKENS_PER_ASSIGNMENT,
    dated,
    fenced,
    in_parts,
    pieces,
    plain_name,
    show_findings,
    show_names,
    show_reports,
    step_fingerprint,
    stretches,
)
from radline.domain.errors import TooLongError
from radline.domain.findings import Link, ShortName
from radline.domain.timelines import Grouping, History, Member, ProposedGroup
from radline.models.llm import Llm
from radline.prompts import prompt


class _Assigned(BaseModel):
    finding: int
    group: ShortName


class _Renamed(BaseModel):
    group: ShortName
    name: ShortName


class Assignments(BaseModel):
    assignments: list[_Assigned]
    renamed: list[_Renamed] = []


@dataclass(eq=False)
class _Group:
    name: str
    members: set[int] = field(default_factory=set)


class _Groups:
    """The groups so far, by each name that they have had."""

    def __init__(self) -> None:
        self._by_name: dict[str, _Group] = {}
        self.alone: dict[int, None] = {}

    @property
    def named(self) -> list[_Group]:
        return list(dict.fromkeys(self._by_name.values()))

    def called(self, name: str) -> _Group:
        return self._by_name.setdefault(plain_name(name), _Group(" ".join(name.split())))

    def take(self, reply: Assignments, indices: Sequence[int]) -> None:
        for item in (item for item in reply.assignments if 1 <= item.finding <= len(indices)):
            if plain_name(item.group) in ("other", ""):
                self.alone[indices[item.finding - 1]] = None
            else:
                self.called(item.group).members.add(indices[item.finding - 1])
        for change in reply.renamed:
            group, name = self._by_name.get(plain_name(change.group)), plain_name(change.name)
            if group and name not in ("other", "") and self._by_name.setdefault(name, group) is group:
                group.name = " ".join(change.name.split())


@dataclass(frozen=True)
class LlmAssigner:
    llm: Llm
    one_per_call: bool = False
    with_examples: bool = False
    with_reports: bool = False
    described: bool = False
    """Shows how each finding was read, whoever read it."""

    @property
    def fingerprint(self) -> str:
        prompts = prompt("assign"), _examples_json() if self.with_examples else None
        return step_fingerprint(
            self.llm, __name__, *prompts, self.one_per_call, self.with_reports, self.described
        )

    def assign(self, history: History, named: Grouping) -> Grouping:
        groups = _Groups()
        for stretch in stretches(history, self.llm):
            for proposal in named.groups:
                if proposal.since < stretch.stop:
                    groups.called(proposal.name)
            own = {history.reports[at].report_id for at in stretch}
            indices = [index for index, finding in enumerate(history.findings) if finding.report_id in own]
            so_far = history.model_copy(update={"reports": history.reports[: stretch.stop]})
            for batch in ([index] for index in indices) if self.one_per_call else filter(None, [indices]):
                in_parts(batch, partial(self._assign_some, groups, so_far))
        link = Link(reason=f"assigned by {self.llm.spec}")
        alone = (_Group(history.findings[index].text, {index}) for index in groups.alone)
        proposed = (
            ProposedGroup(
                name=group.name, members=tuple(Member(index=i, link=link) for i in sorted(group.members))
            )
            for group in (*groups.named, *alone)
            if group.members
        )
        return Grouping(groups=tuple(proposed), method=self.llm.spec)

    def _assign_some(self, groups: _Groups, history: History, indices: Sequence[int]) -> None:
        if len(indices) * TOKENS_PER_ASSIGNMENT > self.llm.endpoint.reply_tokens:
            raise TooLongError("the reply would be too long for the model")
        messages = self._messages(groups.named, history, indices)
        groups.take(ask(self.llm, messages, Assignments, len(indices) * 3 // 2 + 3), indices)

    def _messages(self, groups: list[_Group], history: History, indices: Sequence[int]) -> list[BaseMessage]:
        """The prompt to assign these findings, with as much of each row's past as fits the window."""
        findings = [history.findings[index] for index in indices]
        question = _question([group.name for group in groups], dated(history, findings, self.described))
        if self.with_reports:
            own = [
                report for report in history.reports if report.report_id in {f.report_id for f in findings}
            ]
            most, least = show_reports(pieces(history.reports)), show_reports(pieces(own))
        else:
            most, least = "" if self.one_per_call else _last_mentions(groups, history), ""
        opening = [SystemMessage(prompt("assign")), *(_examples() if self.with_examples else [])]
        fuller, leaner = ([*opening, HumanMessage(f"{shown}\n{question}".strip())] for shown in (most, least))
        return fuller if most != least and self.llm.fits(fuller) else leaner


def _last_mentions(groups: list[_Group], history: History) -> str:
    used = [group for group in groups if group.members]
    last = dated(history, [history.findings[max(group.members)] for group in used])
    lines = [f"{group.name}: [{exam}] {text}" for group, (exam, text) in zip(used, last, strict=True)]
    return fenced("earlier", "\n".join(lines)) if lines else ""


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
