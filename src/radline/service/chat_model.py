"""Chat with an LLM: for Radline's own front ends, for a caller's program, and for `langgraph dev`."""

import datetime
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import cached_property

import langsmith
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.types import Checkpointer

from radline.agents.claims.summary import written_summary
from radline.domain.answers import Answer, as_text
from radline.domain.arguments import checked_arguments
from radline.domain.errors import InputError, SettingsError, StepError
from radline.domain.images import Pair
from radline.domain.settings import BUILT_IN, Settings, load_settings
from radline.graphs.chat import ChatGraph, chat_graph
from radline.models.llm import Llm
from radline.models.own import with_llm
from radline.models.tracing import refuse_if_traced, tracing
from radline.service.images.attachments import lazy_models
from radline.service.patients import open_patient
from radline.service.trust import Trust
from radline.tools.catalog import Patient

_PATIENT: ContextVar[Patient] = ContextVar("patient")


class ChatModel:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._llm = settings, Llm(settings.llm, settings)
        self._trust = Trust(self._llm, self._llm, settings)

    def graph(self, opener: Callable[[str | None], Patient], checkpointer: Checkpointer = None) -> ChatGraph:
        return chat_graph(self._llm, lambda: self._trust.verdict().leads, opener, checkpointer)

    @cached_property
    def _graph(self) -> ChatGraph:
        """One for all conversations, since compiling it takes longer than the rest of a turn."""
        return self.graph(lambda _: _PATIENT.get())

    def answer(
        self, patient: Patient, earlier: Sequence[Pair], words: str, on_step: Callable[[str], object]
    ) -> Answer:
        talk = [said for turn in earlier for said in (HumanMessage(turn.question), AIMessage(turn.answer))]
        token, state = _PATIENT.set(patient), {"messages": [*talk, HumanMessage(words)]}
        try:
            with tracing(self._settings):
                for part in self._graph.stream(state, stream_mode=["custom", "values"], version="v2"):
                    if part["type"] == "custom":
                        on_step(part["data"])
                    elif part["type"] == "values":
                        state = part["data"]
        finally:
            _PATIENT.reset(token)
        return Answer.model_validate(state["answer"])

    def summary(self, patient: Patient, composed: Answer) -> Answer:
        """Only a trusted model writes it, and only if it has not yet."""
        timeline = patient.history.chart.timeline
        try:
            with tracing(self._settings):
                if not self._trust.verdict().leads:
                    return composed
                is_stored = timeline.summary_by == self._llm.spec
                told = timeline.summary if is_stored else written_summary(self._llm, patient.history)
        except StepError as error:
            return composed.model_copy(update={"note": f"The model's summary was not used: {error}."})
        citations = tuple(dict.fromkeys(citation for one in told for citation in one.citations))
        return Answer(answer=as_text(told), citations=citations, method=self._llm.spec)


@checked_arguments
def chat_agent(
    patient_id: str | None = None,
    as_of: datetime.date | None = None,
    settings: Settings | None = None,
    *,
    llm: BaseChatModel | str | None = None,
    checkpointer: Checkpointer = None,
) -> ChatGraph:
    """Radline's chat as a LangGraph agent, to invoke or stream, with or without `await`.

    Args:
        patient_id: The stored patient that it is about. Without one, each input needs a `patient_id`.
        as_of: Answer as on this day, ignoring later reports.
        settings: The store and the model.
        llm: A LangChain chat model of your own, or a name such as "ollama:qwen3", in place of the settings'.
        checkpointer: Keeps conversations by `thread_id`. It holds patient text, out of `forget`'s reach.

    Returns:
        A graph from `messages` to `messages`. Its output also has the last `answer`, as an `Answer`'s JSON.

    Raises:
        SettingsError: No model is configured.

    Example:
        >>> import radline
        >>> radline.chat_agent("A01", llm="ollama:qwen3").name
        'chat'
    """
    chosen = with_llm(settings, llm)
    if chosen.llm == BUILT_IN:
        raise SettingsError("The agent needs a model; set RADLINE_LLM, or use `radline.ask` without one.")
    images = lazy_models(chosen)

    def opener(named: str | None) -> Patient:
        refuse_if_traced(chosen)
        if not (wanted := patient_id or named) or named not in (None, wanted):
            raise InputError("Give the agent one patient_id, when it is made or in its input.")
        return open_patient(wanted, as_of, chosen, images)[0]

    return ChatModel(chosen).graph(opener, checkpointer)


def studio_chat() -> ChatGraph:
    """The agent that `langgraph.json` serves, built from the settings in force."""
    settings = load_settings()
    if not settings.tracing:
        langsmith.configure(enabled=False)
    return chat_agent(settings=settings)
