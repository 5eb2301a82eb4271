"""An LLM writes the question that each sentence of a training report answers."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

from langchain_core.messages import HumanMessage, SystemMessage
from pydantic import BaseModel, Field

from radline.agents.prompting import fenced, step_fingerprint
from radline.domain.errors import StepError
from radline.domain.hashing import digest
from radline.domain.images import Pair
from radline.domain.runs import Progress
from radline.domain.settings import Settings
from radline.imaging.labels.topics import (
    body_sentences,
    gives_answer_away,
    join_neighbours,
    question_on,
    topics_of,
)
from radline.models.llm import Llm
from radline.models.tracing import tracing
from radline.prompts import prompt
from radline.store.writing import replacing


class _Asked(BaseModel):
    sentence: int
    question: Annotated[str, Field(max_length=200)]


class Questions(BaseModel):
    questions: list[_Asked]


class LlmConverter:
    """The answers are always the report's own sentences. Where the model gives no question, or one that
    gives its answer away, the rules' question stands."""

    def __init__(self, settings: Settings, cache: Path) -> None:
        self._settings, self._llm, self._cache = settings, Llm(settings.llm, settings), cache

    def convert_all(self, reports: Sequence[str], progress: Progress) -> list[list[Pair]]:
        distinct, converted = list(dict.fromkeys(reports)), {}
        pool = ThreadPoolExecutor(self._settings.llm_concurrency)
        try:
            for report, pairs in zip(distinct, pool.map(self._convert, distinct), strict=True):
                converted[report] = pairs
                progress("Writing questions", len(converted), len(distinct))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return [converted[report] for report in reports]

    def _convert(self, report: str) -> list[Pair]:
        sentences = [sentence.text for sentence in body_sentences(report)]
        given = (
            {q.sentence: q.question.strip() for q in self._questions(sentences).questions}
            if sentences
            else {}
        )
        sound = {number: question for number, question in given.items() if not gives_answer_away(question)}
        return join_neighbours(
            (sound.get(number) or question_on(topics_of(text)), text)
            for number, text in enumerate(sentences, 1)
        )

    def _questions(self, sentences: Sequence[str]) -> Questions:
        step = step_fingerprint(self._llm, __name__, prompt("cxr_questions"))
        kept = self._cache / f"{digest(step, *sentences)}.json"
        if kept.exists():
            return Questions.model_validate_json(kept.read_bytes())
        numbered = fenced("report", "\n".join(f"{n}. {text}" for n, text in enumerate(sentences, 1)))
        try:
            with tracing(self._settings):
                reply = self._llm.ask(
                    [SystemMessage(prompt("cxr_questions")), HumanMessage(numbered)],
                    Questions,
                    len(sentences),
                )
        except StepError:
            return Questions(questions=[])
        with replacing(kept) as partial:
            partial.write_text(reply.model_dump_json(), "utf-8")
        return reply
