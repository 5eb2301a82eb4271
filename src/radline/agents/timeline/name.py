"""An LLM names the groups of a history, as in the RadTimeline paper."""

from dataclasses import dataclass

from langchain_core.messages import HumanMessage, SystemMessage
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
        names: dict[str, str] = {}

        def ask(shown: str) -> None:
            messages = [
                SystemMessage(prompt("name")),
                HumanMessage(f"{shown}\n{show_names(list(names.values()))}".strip()),
            ]
            for name in self.llm.ask(
                messages, Names, most_items=max(_MOST_NAMES, len(history.findings) // 2)
            ).names:
                names.setdefault(plain_name(name), " ".join(name.split()))

        if history.findings and self.from_reports:
            in_parts(pieces(history.reports), lambda part: ask(show_reports(part)))
        elif history.findings:
            in_parts(dated(history, history.findings), lambda part: ask(show_findings(part)))
        return Grouping(
            groups=tuple(ProposedGroup(name=name) for name in names.values() if name), method=self.llm.spec
        )


class NoNames:
    """Leaves naming to the assigner."""

    fingerprint = "no names"

    def name(self, history: History) -> Grouping:
        return Grouping()
