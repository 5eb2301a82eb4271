"""Extraction by an LLM, as in the RadTimeline paper. What it claims is verified in the next step."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from langchain_core.messages import HumanMessage, SystemMessage
from pydantic import BaseModel, Field

from radline.agents.asking import ask, window_of
from radline.agents.prompting import Piece, fenced, in_parts, pieces, show_reports, step_fingerprint
from radline.domain.errors import TooLongError, UnusableReplyError
from radline.domain.findings import AdviceClaim, Claim, Reading, Rejection
from radline.domain.reports import Report
from radline.models.llm import Llm
from radline.models.schemas import flat_schema
from radline.nlp.words.profiles import profiles
from radline.prompts import prompt

_Entry = TypeVar("_Entry", bound=Claim | AdviceClaim)
_TOKENS_PER_ENTRY = 250
"""Twice the usual, since a model that loops fills every list of every entry."""


def _list_organs(schema: dict[str, Any]) -> None:
    schema["enum"] = list(profiles())


_Organ = Annotated[str, Field(json_schema_extra=_list_organs)]


class _Found(Claim):
    organ: _Organ = ""


class _Advised(AdviceClaim):
    organ: _Organ = ""


class Extraction(BaseModel):
    findings: list[_Found]
    recommendations: list[_Advised] = []


@dataclass(frozen=True)
class LlmExtractor:
    llm: Llm

    @property
    def fingerprint(self) -> str:
        return step_fingerprint(self.llm, __name__, prompt("extract"), flat_schema(Extraction, None, True))

    def extract(self, report: Report) -> Reading:
        replies: list[Extraction] = []

        def read(part: Sequence[Piece]) -> None:
            # A bound that fits the window ends a small model's loop sooner than a cut reply does.
            wanted, room = max(3, 2 * len(part)), window_of(self.llm) // 2 // _TOKENS_PER_ENTRY
            reply = self._ask(show_reports(part), min(wanted, room))
            if part[1:] and len({found.quote for found in reply.findings}) == room < wanted:
                raise TooLongError("the reply would be too long for the model")
            replies.append(reply)

        in_parts(pieces([report]), read)
        return Reading(
            method=self.llm.spec,
            claims=tuple(found for reply in replies for found in reply.findings),
            advice_claims=tuple(item for reply in replies for item in reply.recommendations),
        )

    def revise(self, report: Report, proposed: Reading, faults: Sequence[Rejection]) -> Reading:
        """The faulty entries go back with their reasons. Without a usable answer, the first try stands."""
        reasons: dict[str, list[str]] = {}
        for fault in faults:
            reasons.setdefault(fault.quote, []).append(fault.reason)
        entries: list[Claim | AdviceClaim] = [*proposed.claims, *proposed.advice_claims]
        lines = [
            f"{json.dumps(entry.model_dump(exclude_defaults=True), ensure_ascii=False)}: {'; '.join(own)}"
            for entry in entries
            if (own := reasons.get(entry.quote))
        ]
        shown = [show_reports(pieces([report])), fenced("faults", "\n".join(lines)), prompt("revise")]
        with suppress(TooLongError, UnusableReplyError):
            reply = self._ask("\n".join(shown), 2 * len(lines) + 1)
            return Reading(
                method=proposed.method,
                claims=_revised(proposed.claims, reply.findings, faults),
                advice_claims=_revised(proposed.advice_claims, reply.recommendations, faults),
                rejections=tuple(faults),
            )
        return proposed

    def _ask(self, shown: str, most_items: int) -> Extraction:
        return ask(self.llm, [SystemMessage(prompt("extract")), HumanMessage(shown)], Extraction, most_items)


def _revised(
    first: Sequence[_Entry], second: Sequence[_Entry], faults: Sequence[Rejection]
) -> tuple[_Entry, ...]:
    """An entry whose quote held stays, less its faulty value, unless the second try has those words."""
    is_kept = {fault.quote: fault.kept for fault in faults}

    def stands(entry: _Entry) -> bool:
        if entry.quote not in is_kept:
            return True
        return is_kept[entry.quote] and not any(
            entry.quote in other.quote or other.quote in entry.quote for other in second
        )

    standing = [entry for entry in first if stands(entry)]
    return (*standing, *second)
