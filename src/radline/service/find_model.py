"""Turns questions across patients into filters, with the configured LLM."""

import datetime
import threading

from radline.agents.cohort.question import to_filter
from radline.domain.cohorts import Filter
from radline.domain.errors import InputError, ModelUnavailableError, StepError
from radline.domain.limits import MAX_QUESTION_CHARACTERS
from radline.domain.settings import BUILT_IN, Settings
from radline.models.llm import Llm
from radline.models.tracing import tracing
from radline.nlp.words.site import using_words


class Questions:
    """It keeps its model between questions, and tries one that was down afresh."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._loading = settings, threading.Lock()
        self._llm: Llm | None = None
        self.has_a_model = settings.llm != BUILT_IN

    def to_filter(self, question: str, today: datetime.date) -> Filter:
        if not self.has_a_model:
            raise InputError(
                "A question needs a model (--llm or RADLINE_LLM). Without one, give filters, as in"
                " `radline find --type nodule --density subsolid --min-mm 6 --growth grew`. They are "
                + " ".join(f"--{name.replace('_', '-')}" for name in Filter.model_fields)
                + "."
            )
        if not question.strip() or len(question) > MAX_QUESTION_CHARACTERS:
            raise InputError(f"A question has from 1 to {MAX_QUESTION_CHARACTERS:,} characters.")
        with self._loading:
            llm = self._llm = self._llm or Llm(self._settings.llm, self._settings)
        try:
            with using_words(self._settings), tracing(self._settings):
                return to_filter(question, llm, today)
        except (ModelUnavailableError, StepError) as error:
            self._llm = None
            raise ModelUnavailableError(f"The model gave no filter: {str(error).rstrip('.')}.") from None
