"""Verifies each sentence against its quotes: figures by code, and the rest by another model call."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated

from langchain_core.messages import HumanMessage, SystemMessage
from pydantic import BaseModel, Field

from radline.agents.asking import ask
from radline.agents.claims.figures import Figures
from radline.agents.claims.record import Record, Sentence, read_sentences
from radline.agents.prompting import fenced
from radline.domain.answers import Statement
from radline.models.llm import Llm
from radline.prompts import prompt

_MOST_SENTENCES = 40


class _Judged(BaseModel):
    claim: int
    reason: Annotated[str, Field(json_schema_extra={"maxLength": 300})] = ""
    supported: bool


class Judgement(BaseModel):
    claims: list[_Judged]
    omitted: list[int] = []


@dataclass
class Checked:
    sentences: list[Sentence]
    faults: dict[int, str] = field(default_factory=dict)
    """By the sentence's position."""
    omitted: list[Statement] = field(default_factory=list)

    def feedback(self, record: Record) -> str:
        lines = [f'"{self.sentences[at].text}": {fault}' for at, fault in sorted(self.faults.items())]
        lines += [f"It leaves out: {record.lines([fact])}" for fact in self.omitted]
        listed = "\n".join(lines)
        return f"{fenced('faults', listed)}\n{prompt('rewrite')}"

    def standing(self, record: Record) -> list[Statement]:
        return [
            Statement(text=_ended(one.text), citations=record.citations(one.numbers), paragraph=one.paragraph)
            for at, one in enumerate(self.sentences)
            if at not in self.faults
        ]


@dataclass(frozen=True)
class ClaimChecker:
    llm: Llm
    record: Record
    worked: str
    """What the tools said, a statement to a line, with its marks."""
    asked: str
    """The question, after the conversation that it leans on."""

    def check(self, text: str, essentials: Sequence[Statement] = ()) -> Checked:
        """`essentials` are the facts that the text must not omit."""
        checked = Checked(read_sentences(text)[:_MOST_SENTENCES])
        checked.faults = {at: why for at, one in enumerate(checked.sentences) if (why := self._fault(one))}
        if left := [at for at in range(len(checked.sentences)) if at not in checked.faults]:
            judgement = self._judge([checked.sentences[at] for at in left], essentials)
            for number, at in enumerate(left, 1):
                own = [one for one in judgement.claims if one.claim == number]
                if not own or not all(one.supported for one in own):
                    checked.faults[at] = own[0].reason if own else "it could not be checked"
            essentials = [fact for number, fact in enumerate(essentials, 1) if number in judgement.omitted]
        checked.omitted = list(essentials)
        return checked

    def _fault(self, sentence: Sentence) -> str | None:
        if not all(map(self.record.has, sentence.numbers)):
            return "it cites a sentence that does not exist"
        lines = (line for said in self.worked.splitlines() for line in read_sentences(said))
        own = (line.text for line in lines if not line.numbers or set(line.numbers) & set(sentence.numbers))
        known = " \n".join([self.asked, *own])
        return Figures(self.record.chart, self.record.citations(sentence.numbers), known).fault(sentence.text)

    def _judge(self, sentences: list[Sentence], essentials: Sequence[Statement]) -> Judgement:
        claims = "\n".join(f"{n}. {one.text}\n{self._quotes(one)}" for n, one in enumerate(sentences, 1))
        facts = "\n".join(f"{n}. {fact.text}" for n, fact in enumerate(essentials, 1))
        parts = [fenced("findings", self.worked), fenced("question", self.asked), fenced("claims", claims)]
        shown = "\n".join([*parts, *([fenced("essentials", facts)] if facts else [])])
        messages = [
            SystemMessage(prompt("judge")),
            HumanMessage(f"{self.record.shown(self.llm, shown)}\n{shown}"),
        ]
        return ask(self.llm, messages, Judgement, max(len(sentences), len(essentials)))

    def _quotes(self, sentence: Sentence) -> str:
        cited = self.record.citations(sentence.numbers)
        return (
            "\n".join(f'   cites, of {c.date}: "{" ".join(c.quote.split())}"' for c in cited)
            or "   cites nothing"
        )


def _ended(text: str) -> str:
    return text if text[-1] in ".?!" else f"{text}."
