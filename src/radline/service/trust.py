"""Decides whether the configured models lead, by a setting or by an exam that they sit once."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from platformdirs import user_cache_path
from pydantic import ValidationError

from radline.agents.timeline.assign import LlmAssigner
from radline.agents.timeline.exam import (
    MOST_FALSE_VALUES,
    PASS_MARK,
    Mark,
    history_to_group,
    mark_grouping,
    mark_reading,
    papers,
)
from radline.agents.timeline.extract import LlmExtractor
from radline.domain.errors import StepError, TooLongError, UnusableReplyError
from radline.domain.findings import Reading
from radline.domain.hashing import digest
from radline.domain.settings import Settings
from radline.domain.timelines import Grouping
from radline.models.llm import Llm
from radline.models.tracing import tracing

_HOPELESS = 40
"""In percent, on the first report. Full marks on the others would not make up for it."""


class Verdict(NamedTuple):
    leads: bool
    reason: str


class Trust:
    """The LLMs that extract and assign each sit their own part, and both lead or neither does."""

    def __init__(
        self, reader: Llm | None, grouper: Llm | None, settings: Settings, stops_early: bool = True
    ) -> None:
        """`stops_early` spares a slow model the rest of an exam that it can no longer pass."""
        self._stops_early = stops_early
        self._reader, self._grouper, self._settings = reader, grouper, settings
        self._lock = threading.Lock()
        self._verdict: Verdict | None = None

    @property
    def _models(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(llm.spec for llm in (self._reader, self._grouper) if llm))

    def leaders(self) -> tuple[str, ...]:
        return self._models if self._models and self.verdict().leads else ()

    def describe(self) -> str | None:
        if not self._models:
            return None
        leads, reason = self.verdict()
        return f"{' with '.join(self._models)} {'leads' if leads else 'is held by the rules'}: {reason}."

    def verdict(self) -> Verdict:
        if self._settings.lead != "exam":
            return Verdict(self._settings.lead == "model", f"RADLINE_LEAD={self._settings.lead} says so")
        with self._lock:
            self._verdict = self._verdict or self._sit()
        return self._verdict

    def questions_left(self) -> list[Callable[[], Reading | Grouping]]:
        """The calls that the exam would make now."""
        questions = self._questions() if self._settings.lead == "exam" else []
        is_over = questions and questions[0].file.exists() and self._early_end(questions[0].answer())
        return [question.ask for question in questions if not (is_over or question.file.exists())]

    def _early_end(self, first: object) -> Verdict | None:
        if not (self._stops_early and isinstance(first, Reading)):
            return None
        mark = mark_reading([first])
        is_lost = mark.model < _HOPELESS or mark.false_values > MOST_FALSE_VALUES
        return Verdict(False, f"its exam ended after one report, with {_told(mark)}") if is_lost else None

    def _questions(self) -> list["_Question"]:
        questions = []
        if self._reader:
            reader = LlmExtractor(self._reader)
            questions += [
                _Question(Reading, reader.fingerprint, p, partial(reader.extract, p)) for p in papers()
            ]
        if self._grouper:
            grouper, history = LlmAssigner(self._grouper), history_to_group()
            shown = [(f.text, f.type) for f in history.findings]
            questions.append(
                _Question(Grouping, grouper.fingerprint, shown, partial(grouper.assign, history, Grouping()))
            )
        return questions

    def _sit(self) -> Verdict:
        def answer(question: _Question) -> Reading | Grouping | StepError:
            try:
                with tracing(self._settings):
                    return question.answer()
            except StepError as error:
                return error

        first, *rest = self._questions()
        answers = [answer(first)]
        if not all(question.file.exists() for question in rest) and (verdict := self._early_end(answers[0])):
            return verdict
        with ThreadPoolExecutor(self._settings.llm_concurrency) as pool:
            answers += pool.map(answer, rest)
        if error := next((one for one in answers if isinstance(one, StepError)), None):
            return Verdict(False, f"its exam could not be read ({error}), and is set again on the next run")
        readings = [one for one in answers if isinstance(one, Reading)]
        marks = [mark_reading(readings)] if readings else []
        marks += [mark_grouping(one) for one in answers if isinstance(one, Grouping)]
        return Verdict(all(mark.passes for mark in marks), f"its exam gave {'; '.join(map(_told, marks))}")


class _Question:
    """Answers hold no patient's text, so they are kept in the user's cache, for every store."""

    def __init__(
        self, kind: type[Reading | Grouping], step: str, shown: object, ask: Callable[[], Reading | Grouping]
    ) -> None:
        self._kind, self.ask = kind, ask
        self.file = user_cache_path("radline") / "exams" / f"{digest(step, shown)}.json"

    def answer(self) -> Reading | Grouping:
        with suppress(OSError, ValidationError):
            return self._kind.model_validate_json(self.file.read_bytes())
        try:
            answer = self.ask()
        except (UnusableReplyError, TooLongError):
            answer = self._kind()
        with suppress(OSError):  # without a cache, it is sat once a run
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.file.write_text(answer.model_dump_json(exclude_defaults=True), "utf-8")
        return answer


def _told(mark: Mark) -> str:
    false = (
        f", with {mark.false_values} false value(s) ({MOST_FALSE_VALUES} allowed)"
        if mark.false_values
        else ""
    )
    return f"{mark.model}% for {mark.part} (the rules {mark.rules}%, the pass mark {PASS_MARK}%){false}"
