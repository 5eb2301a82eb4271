"""Sorts a provider's errors by what to do next, and rewords them, as they may quote the prompt."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Literal

from langchain_core.exceptions import ContextOverflowError

_TOO_LONG = re.compile(r"context[ _](size|length|window)|too (long|many tokens)", re.IGNORECASE)
_FATAL = {
    401: "refused the key; check RADLINE_LLM_KEY",
    403: "refused access; check RADLINE_LLM_KEY",
    404: "knows no such model or path; check the model's name and RADLINE_LLM_URL",
}


@dataclass(frozen=True)
class Fault:
    action: Literal["stop", "split", "retry", "fail", "drop temperature", "drop logprobs"]
    reason: str
    wait: float | None = None


def diagnose(error: Exception) -> Fault:
    status, message = getattr(error, "status_code", None), str(error)
    if isinstance(error, ContextOverflowError) or (status in (400, 413) and _TOO_LONG.search(message)):
        return Fault("split", "the prompt is too long for the model")
    if not isinstance(status, int):
        return _transport_fault(error)
    if status in (400, 403) and "logprobs" in message:
        return Fault("drop logprobs", "the model gives no log-probabilities")
    if status in _FATAL or 300 <= status < 400:
        return Fault(
            "stop", _FATAL.get(status, "redirects elsewhere; set RADLINE_LLM_URL to its final address")
        )
    if "insufficient_quota" in message:
        return Fault("stop", "says that the account's quota is spent")
    if status == 400 and "temperature" in message:
        return Fault("drop temperature", "the model takes no temperature")
    is_transient = status in (408, 409, 429) or not 400 <= status < 500
    return Fault("retry" if is_transient else "fail", f"the server answered {status}", _retry_after(error))


def _transport_fault(error: BaseException) -> Fault:
    """The providers use different HTTP libraries, whose errors share names but no classes."""
    names = []
    cause: BaseException | None = error
    while cause:
        names.append(type(cause).__name__)
        cause = cause.__cause__ or cause.__context__
    if {"ConnectError", "ConnectTimeout", "ConnectionRefusedError"} & set(names):
        return Fault("stop", "cannot be reached")
    if any("Timeout" in name for name in names):
        return Fault("retry", "no answer in time")
    return Fault("retry", f"the call broke ({names[0]})")


def _retry_after(error: Exception) -> float | None:
    # Ollama's error drops the response, but keeps the HTTP error that it replaced.
    response = getattr(error, "response", None) or getattr(error.__context__, "response", None)
    value = response.headers.get("retry-after", "") if response is not None else ""
    try:
        return (
            float(value)
            if value[:1].isdigit()
            else (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
        )
    except (ValueError, TypeError):
        return None
