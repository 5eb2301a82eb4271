"""Extraction by an LLM, as in the RadTimeline paper. What it claims is verified in the next step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from langchain_core.messages import HumanMessage, SystemMessage
from pydantic import BaseModel, Field

from radline.agents.prompting import (
    Piece,
    ShortName,
    in_parts,
    pieces,
    show_reports,
    step_fingerprint,
)
from radline.domain.findings import AdviceClaim, AdviceKind, Change, Claim, Reading, Side
from radline.domain.reports import Report
from radline.models.llm import Llm
from radline.prompts import prompt

_Quote = Annotated[str, Field(json_schema_extra={"maxLength": 400})]


class _Found(BaseModel):
    quote: _Quote
    type: ShortName
    side: Side | None = None
    size_mm: float | None = None
    change: Change | None = None


class _Advised(BaseModel):
    quote: _Quote
    kind: AdviceKind


class Extraction(BaseModel):
    findings: list[_Found]
    recommendations: list[_Advised] = []


@dataclass(frozen=True)
class LlmExtractor:
    llm: Llm

    @property
    def fingerprint(self) -> str:
        return step_fingerprint(self.llm, __name__, prompt("extract"))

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
