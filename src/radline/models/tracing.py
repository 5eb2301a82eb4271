"""LangSmith tracing uploads prompts, so it is off unless Radline's own setting asks for it."""

from contextlib import AbstractContextManager

import langsmith
from langsmith.utils import tracing_is_enabled

from radline.domain.errors import SettingsError
from radline.domain.settings import Settings


def tracing(settings: Settings) -> AbstractContextManager[None]:
    """Outranks LANGCHAIN_TRACING_V2 and LANGSMITH_TRACING, which other programs leave set."""
    return langsmith.tracing_context(enabled=settings.tracing)


def refuse_if_traced(settings: Settings) -> None:
    """For what runs inside a caller's own graph, whose tracing is not ours to turn off."""
    if tracing_is_enabled() and not settings.tracing:
        raise SettingsError(
            "LangSmith tracing is on, and would upload reports; RADLINE_TRACING=true allows that."
        )
