"""The chat LLM drafts a CT's findings from passages and probabilities, for a model with no generator."""

from collections.abc import Mapping
from typing import Annotated

from langchain_core.messages import HumanMessage, SystemMessage
from pydantic import BaseModel, Field

from radline.agents.prompting import fenced
from radline.domain.settings import Settings
from radline.models.llm import Llm
from radline.models.tracing import tracing
from radline.prompts import prompt


class Findings(BaseModel):
    sentences: Annotated[list[Annotated[str, Field(max_length=300)]], Field(min_length=1)]


class LlmWriter:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._llm, self.name = settings, Llm(settings.llm, settings), settings.llm

    def __call__(self, context: Mapping[str, str], organs: Mapping[str, Mapping[str, float]]) -> str:
        facts = "\n".join(
            f"{organ}: {', '.join(f'{label} {chance:.2f}' for label, chance in chances.items())}."
            + (f" Passage: {context[organ]}" if organ in context else "")
            for organ, chances in organs.items()
        )
        with tracing(self._settings):
            messages = [SystemMessage(prompt("ct_writer")), HumanMessage(fenced("findings", facts))]
            sentences = self._llm.ask(messages, Findings, 24).sentences
        return " ".join(f"{sentence.strip().rstrip('.')}." for sentence in sentences)
