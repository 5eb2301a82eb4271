"""LangSmith tracing uploads prompts, so it is off unless Radline's own setting asks for it."""

from contextlib import AbstractContextManager

import langsmith

from radline.domain.settings import Settings


def tracing(settings: Settings) -> AbstractContextManager[None]:
    """Outranks LANGCHAIN_TRACING_V2 and LANGSMITH_TRACING, which other programs leave set."""
    return langsmith.tracing_context(enabled=settings.tracing)
