"""Runs the chat graph with the configured LLM."""

from collections.abc import Callable

from radline.domain.answers import Answer
from radline.domain.settings import Settings
from radline.graphs.chat import Turn, chat_graph
from radline.models.llm import Llm
from radline.models.tracing import tracing
from radline.tools.attached import AttachedImages
from radline.tools.history import HistoryTools


class ChatModel:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._llm = settings, Llm(settings.llm, settings)

    def answer(
        self, tools: HistoryTools, images: AttachedImages, turn: Turn, on_step: Callable[[str], object]
    ) -> Answer:
        with tracing(self._settings):
            for part in chat_graph(tools, images, self._llm).stream(
                turn, stream_mode=["custom", "values"], version="v2"
            ):
                if part["type"] == "custom":
                    on_step(part["data"])
                elif part["type"] == "values":
                    turn = part["data"]
        return turn["answer"]
