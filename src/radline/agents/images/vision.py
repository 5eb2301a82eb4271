"""Reads X-rays with the configured LLM, on a server."""

import base64
import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage
from pydantic import BaseModel, Field

from radline.agents.prompting import fenced
from radline.domain.errors import SettingsError, StepError
from radline.domain.images import ImageReading
from radline.domain.settings import Settings
from radline.imaging.interface import Image, ImageRequest
from radline.imaging.pictures import as_png
from radline.imaging.published import loop
from radline.models.llm import Llm
from radline.models.replies import TokenChoices
from radline.models.tracing import tracing
from radline.prompts import prompt


class Plan(BaseModel):
    questions: list[Annotated[str, Field(max_length=200)]]


class Told(BaseModel):
    answer: Annotated[str, Field(min_length=1, max_length=600)]


class Verdict(BaseModel):
    answer: Literal["yes", "no"]


class VisionLlm:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._llm = settings, Llm(settings.llm, settings)
        if self._llm.endpoint.provider.in_process:
            raise SettingsError(
                "llamacpp: cannot see images; run the model in llama-server and use openai:MODEL."
            )

    def __call__(self, requests: Sequence[ImageRequest]) -> list[ImageReading]:
        with tracing(self._settings):
            try:
                return [
                    loop.read(
                        request, _View(self._llm, request.image), self._llm.spec, classifies_drafts=False
                    )
                    for request in requests
                ]
            except StepError as error:
                raise StepError(f"{error}; check that this model can see images") from None


class _View:
    def __init__(self, llm: Llm, image: Image) -> None:
        self._llm, self._picture = llm, _as_block(image)

    def plan(self, indication: str) -> list[str]:
        messages = _messages("cxr_plan", [self._picture], fenced("report", indication))
        plan = self._llm.ask(messages, Plan, loop.MOST_PLANNED)
        if questions := [question.strip() for question in plan.questions if question.strip()]:
            return questions
        raise StepError(f"{self._llm.spec}: it planned no question")

    def answer(self, so_far: str, question: str) -> str:
        words = f"{fenced('report', so_far)}\nQuestion: {question}"
        return self._llm.ask(_messages("cxr_answer", [self._picture], words), Told).answer

    def judge(self, finding: str) -> float | bool:
        verdict, tokens = self._llm.weigh(
            _messages("cxr_class", [self._picture], f"The finding: {finding}"), Verdict
        )
        chance = chance_of_yes(tokens)
        return verdict.answer == "yes" if chance is None else chance

    def compare(self, prior: Image, question: str) -> str:
        pictures = [_as_block(prior), self._picture]
        return self._llm.ask(_messages("cxr_change", pictures, f"Question: {question}"), Told).answer


def chance_of_yes(tokens: Sequence[TokenChoices]) -> float | None:
    """The softmax over "yes" and "no" at the verdict's token. A server lists only the likeliest tokens, so
    if it omits one of the two words, that word gets all the remaining probability."""
    for written, choices in reversed(tokens):
        if _word(written) in ("yes", "no"):
            yes, no = (sum(math.exp(p) for token, p in choices if _word(token) == w) for w in ("yes", "no"))
            if yes and no:
                return yes / (yes + no)
            return min(1, yes) if yes else max(0, 1 - no)
    return None


def _word(token: str) -> str:
    return token.strip(' \n":}').lower()


def _messages(name: str, pictures: list[dict[str, Any]], words: str) -> list[BaseMessage]:
    """Pictures come before the words, so that a server can reuse them from one question to the next."""
    return [SystemMessage(prompt(name)), HumanMessage([*pictures, {"type": "text", "text": words}])]


def _as_block(image: Image) -> dict[str, Any]:
    url = f"data:image/png;base64,{base64.b64encode(as_png(image)).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}
