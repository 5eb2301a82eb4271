"""QRad's loop on an LLM that can see: it plans questions, then answers each."""

import base64
import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage
from pydantic import BaseModel, Field

from radline.agents.prompting import fenced
from radline.domain.errors import SettingsError, StepError
from radline.domain.images import ImageReading, Pair
from radline.domain.settings import Settings
from radline.imaging.interface import Image, ImageRequest
from radline.imaging.labels.composing import spoken
from radline.imaging.labels.sentences import CHEXPERT_CLASSES
from radline.imaging.pictures import as_png
from radline.models.llm import Llm
from radline.models.replies import TokenChoices
from radline.models.tracing import tracing
from radline.prompts import prompt

_MOST_PLANNED = 12
_UNCALIBRATED = "The probabilities are the LLM's own, and have not been calibrated."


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
                return [self._read(request) for request in requests]
            except StepError as error:
                raise StepError(f"{error}; check that this model can see images") from None

    def _read(self, request: ImageRequest) -> ImageReading:
        picture = _as_block(request.image)
        reading = ImageReading(trained_on=f"data unknown to Radline: {self._llm.spec} is a general model")
        if request.task == "classify":
            return reading.model_copy(update=self._classify(picture))
        indication = f"Indication: {request.indication}\n" if request.indication else ""
        pairs: list[Pair] = []
        plan = request.questions or self._plan(picture, indication)
        for question in dict.fromkeys([*plan, *request.extra_questions]):
            earlier = "".join(f"{pair.question} {pair.answer}\n" for pair in pairs)
            words = f"{fenced('report', indication + earlier)}\nQuestion: {question}"
            answer = self._llm.ask(_messages("cxr_answer", picture, words), Told).answer
            pairs.append(Pair(question=question, answer=answer.strip()))
        text = " ".join(pair.answer for pair in pairs)
        fields = {"answer": text} if request.task == "ask" else {"report": text, "pairs": tuple(pairs)}
        return reading.model_copy(update=fields)

    def _plan(self, picture: dict[str, Any], indication: str) -> list[str]:
        plan = self._llm.ask(
            _messages("cxr_plan", picture, fenced("report", indication)), Plan, _MOST_PLANNED
        )
        if questions := [question.strip() for question in plan.questions if question.strip()]:
            return questions[:_MOST_PLANNED]
        raise StepError(f"{self._llm.spec}: it planned no question")

    def _classify(self, picture: dict[str, Any]) -> dict[str, object]:
        replies = {
            name: self._llm.weigh(_messages("cxr_class", picture, f"The finding: {spoken(name)}"), Verdict)
            for name in CHEXPERT_CLASSES[1:]
        }
        chances = {name: chance_of_yes(tokens) for name, (_, tokens) in replies.items()}
        if None in chances.values():
            verdicts = {name: verdict.answer == "yes" for name, (verdict, _) in replies.items()}
            return {"verdicts": verdicts, "warnings": ("The server gives no probabilities.",)}
        return {"probabilities": chances, "warnings": (_UNCALIBRATED,)}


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


def _messages(name: str, picture: dict[str, Any], words: str) -> list[BaseMessage]:
    """The picture comes before the words, so that a server can reuse it from one question to the next."""
    return [SystemMessage(prompt(name)), HumanMessage([picture, {"type": "text", "text": words}])]


def _as_block(image: Image) -> dict[str, Any]:
    url = f"data:image/png;base64,{base64.b64encode(as_png(image)).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}
