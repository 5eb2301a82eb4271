"""A conversation about one stored patient."""

import datetime
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from radline.agents.chat.images import answer_from_image, image_hint, image_tool
from radline.agents.chat.rules.conversation import RuleConversation
from radline.domain.answers import Answer
from radline.domain.arguments import checked_arguments
from radline.domain.errors import InputError
from radline.domain.images import Pair
from radline.domain.limits import MAX_QUESTION_CHARACTERS
from radline.domain.settings import BUILT_IN, Settings
from radline.models.masking import masking
from radline.nlp.words.site import using_words
from radline.service.patients import open_patient
from radline.tools.attached import KINDS, Models

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

    from radline.service.chat_model import ChatModel


def chat_model(settings: Settings) -> "ChatModel | None":
    if settings.llm == BUILT_IN:
        return None
    from radline.service.chat_model import ChatModel  # importing LangGraph is slow

    return ChatModel(settings)


class Chat:
    """It remembers what was asked, so "and the left one?" works. `as_of` ignores later reports."""

    def __init__(
        self,
        patient_id: str,
        as_of: datetime.date | None,
        settings: Settings,
        model: "ChatModel | None",
        image_models: Models | None = None,
    ) -> None:
        self._patient, self._notices = open_patient(patient_id, as_of, settings, image_models)
        self._tools, self._images = self._patient
        self._settings = settings
        self._model, self._rules = model, RuleConversation(self._tools)
        self._earlier: list[Pair] = []

    def ask(self, words: str, on_step: Callable[[str], object] = lambda step: None) -> Answer:
        """`on_step` is called with the name of each tool used. The answer comes whole, once checked."""
        if len(words) > MAX_QUESTION_CHARACTERS:
            raise InputError(f"A question may have {MAX_QUESTION_CHARACTERS:,} characters at most.")
        with using_words(self._settings), masking(self._tools.chart.timeline.details):
            return self._answer(words, on_step)

    def _answer(self, words: str, on_step: Callable[[str], object]) -> Answer:
        if tool := image_tool(words, self._images, self._tools.chart):
            on_step(tool.replace("_", " "))
            return answer_from_image(self._images, tool, words)
        listing, answer = self._rules.listing_asked_for(words), self._rules.answer(words)
        if self._model and listing == "summary":
            answer = self._model.summary(self._patient, answer)
        elif self._model and not listing:
            answer = self._model.answer(self._patient, self._earlier, words, on_step)
        if answer.method in KINDS:
            return answer  # and is not remembered, so that no later answer can lean on a draft
        corrected = self._rules.corrections_note(answer) if listing != "summary" else None
        notes = (*self._notices, answer.note, image_hint(words, self._images), corrected)
        answer = answer.model_copy(update={"note": " ".join(filter(None, notes)) or None})
        self._earlier.append(Pair(question=words, answer=answer.answer))
        return answer

    def after(self, turns: Iterable[Pair]) -> "Chat":
        """Takes in the earlier turns of a conversation that is kept elsewhere."""
        with using_words(self._settings):
            for turn in turns:
                self._rules.answer(turn.question)
                self._earlier.append(turn)
        return self


@checked_arguments
def ask(
    patient_id: str,
    question: str,
    as_of: datetime.date | None = None,
    settings: Settings | None = None,
    *,
    llm: "BaseChatModel | str | None" = None,
) -> Answer:
    """Answers one question about a stored patient, citing the reports.

    Args:
        patient_id: A patient whose timeline is in the store.
        question: In plain English.
        as_of: Answer as on this day, ignoring later reports. By default, today.
        settings: The store and the model. By default, the built-in rules and the default store.
        llm: A LangChain chat model of your own, or a name such as "ollama:qwen3", in place of the settings'.

    Returns:
        The answer's text and citations. Its `verdict` is "yes", "no", "unknown" when the reports do not
        say, "not_understood", or None for an open question.

    Raises:
        InputError: The patient is not stored or has no report by `as_of`, or the question is too long.

    Example:
        >>> import radline
        >>> _ = radline.run_timelines("examples/reports.csv")
        >>> answer = radline.ask("A01", "Was there ever a right upper lobe nodule?")
        >>> answer.verdict
        'yes'
        >>> "nodule" in answer.citations[0].quote
        True
    """
    settings = settings or Settings()
    if llm is not None:
        from radline.models.own import with_llm  # importing LangChain is slow

        settings = with_llm(settings, llm)
    return Chat(patient_id, as_of, settings, chat_model(settings)).ask(question)
