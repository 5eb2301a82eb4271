"""An LLM names the groups of a history, as in the RadTimeline paper."""

from dataclasses import dataclass

from langchain_core.messages import HumanMessage, SystemMessage
from pydantic import BaseModel

from radline.agents.asking import ask
from radline.agents.prompting import (
    dated,
    in_parts,
    pieces,
    plain_name,
    show_findings,
    show_names,
    show_reports,
    step_fingerprint,
    stretches,
)
from radline.domain.findings import ShortName
from radline.domain.timelines import Grouping, History, ProposedGroup
from radline.models.llm import Llm
from radline.prompts import prompt

_MOST_NAMES = 20


class Names(BaseModel):
    names: list[ShortName]


@dataclass(frozen=True)
class LlmNamer:
    llm: Llm
    from_reports: bool

    @property
    def fingerprint(self) -> str:
        return step_fingerprint(self.llm, __name__, prompt("name"), self.from_reports)

    def name(self, history: History) -> Grouping:
        groups: dict[str, ProposedGroup] = {}
        for stretch in stretches(history, self.llm):
            self._add_names(groups, history, stretch)
        return Grouping(groups=tuple(group for group in groups.values() if group.name), method=self.llm.spec)

    def _add_names(self, groups: dict[str, ProposedGroup], history: History, stretch: range) -> None:
        reports = history.reports[stretch.start : stretch.stop]
        own = {report.report_id for report in reports}
        findings = [finding for finding in history.findings if finding.report_id in own]

        def add(shown: str) -> None:
            in_use = show_names([group.name for group in groups.values()])
            messages = [SystemMessage(prompt("name")), HumanMessage(f"{shown}\n{in_use}".strip())]
            for name in ask(self.llm, messages, Names, max(_MOST_NAMES, len(findings) // 2)).names:
                groups.setdefault(
                    plain_name(name), ProposedGroup(name=" ".join(name.split()), since=stretch.start)
                )

        if findings and self.from_reports:
            in_parts(pieces(reports), lambda part: add(show_reports(part)))
        elif findings:
            in_parts(dated(history, findings), lambda part: add(show_findings(part)))


class NoNames:
    """Leaves naming to the assigner."""

    fingerprint = "no names"

    def name(self, history: History) -> Grouping:
        return Grouping()
