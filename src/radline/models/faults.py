"""Sorts a provider's errors by what to do next, and rewords them, as they may quote the prompt."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Literal

from langchain_core import exceptions

OPTIONS = {
    "bounds": r"maxItems|maxLength",
    "logprobs": r"logprobs",
    "temperature": r"temperature",
    "max_tokens": r"max_?tokens|maximum tokens",
    "max_completion_tokens": r"max_completion_tokens",
    "max_output_tokens": r"max_?output_?tokens",
    "reasoning_effort": r"reasoning|think",
    "chat_template_kwargs": r"chat_template_kwargs",
    "tools": r"\btool|function.?call",
    "schema": r"schema|grammar|response_format|output[_ ]?(config|format)|json mode",
    "json mode": r"response_format|json_object|json mode",
}
"""What a call can do without, and the words by which a server refuses each."""

_BAD_KEY = "refused the key; check RADLINE_LLM_KEY"
_NO_MODEL = "knows no such model or path; check the model's name and RADLINE_LLM_URL"
_NO_CREDIT = "says that the account's quota is spent"
_FATAL_STATUSES = {
    401: _BAD_KEY,
    402: _NO_CREDIT,
    403: "refused access; check RADLINE_LLM_KEY",
    404: _NO_MODEL,
}
_FATAL_WORDS = {
    r"insufficient_quota|credit balance is too low|billing_not_active": _NO_CREDIT,
    r"API_KEY_INVALID|API key (not valid|expired)|(incorrect|invalid)[ _]api[ _]key": _BAD_KEY,
    r"model identifier is invalid|model not exist|model_not_found|invalid model": _NO_MODEL,
    r"on-demand throughput": "serves this model only through an inference profile; give that profile's id",
    r"api[ -]versions?\b": "needs another API version; end RADLINE_LLM_URL in /openai/v1",
    r"location is not supported": "does not serve this region",
}
_TOO_LONG = r"context[ _](size|length|window)|too (long|many tokens)"
_FILTERED = r"content_filter|content management policy|content exists risk"
_UNREACHABLE = {"ConnectError", "ConnectTimeout", "ConnectionRefusedError", "EndpointConnectionError"}
_STANDARD_STATUSES = {
    exceptions.ModelAuthenticationError: 401,
    exceptions.ModelPermissionDeniedError: 403,
    exceptions.ModelNotFoundError: 404,
    exceptions.ModelRateLimitError: 429,
    exceptions.ModelInvalidRequestError: 400,
}


@dataclass(frozen=True)
class Fault:
    action: Literal["stop", "split", "fail", "retry", "slow down", "await loading"]
    reason: str
    wait: float | None = None
    """Seconds, where the server gave them."""
    suspects: tuple[str, ...] = ()
    """The options that the call may succeed without, likeliest first."""


def diagnose(error: Exception, is_crowded: bool) -> Fault:
    """`is_crowded` says that other calls ran beside this one, and so may be what it suffered from."""
    causes = list(_causes(error))
    status = next(filter(None, map(_status, causes)), None)
    words = " ".join(map(_words, causes))
    if isinstance(error, exceptions.ContextOverflowError):
        return Fault("split", "the prompt is too long for the model")
    if isinstance(error, NotImplementedError):
        return Fault("fail", "the model cannot answer this call", suspects=("tools", "schema"))
    if status is None:
        return _transport_fault([type(cause).__name__ for cause in causes], is_crowded)
    if status == 500 and "--jinja" in words:  # llama-server, started without the templates that call tools
        return Fault("fail", "the server takes no tools", suspects=("tools",))
    if status == 500 and _says(_TOO_LONG, words):  # llama-server's slots share one window
        return Fault("slow down" if is_crowded else "split", "the server's window is full")
    if 300 <= status < 500 and status not in (408, 409) and (fault := _refusal(status, words)):
        return fault
    wait = next((wait for wait in map(_retry_after, causes) if wait is not None), _retry_delay(words))
    if status == 503 and _says("loading", words):
        return Fault("await loading", "the model is still loading", wait)
    return Fault("slow down" if status in (429, 503, 529) else "retry", f"the server answered {status}", wait)


def _refusal(status: int, words: str) -> Fault | None:
    if status < 400:
        return Fault("stop", "redirects elsewhere; set RADLINE_LLM_URL to its final address")
    if status in _FATAL_STATUSES:
        is_logprobs = status == 403 and "logprobs" in words
        return Fault("stop", _FATAL_STATUSES[status], suspects=("logprobs",) if is_logprobs else ())
    if status == 429:
        return Fault("stop", _NO_CREDIT) if "insufficient_quota" in words else None
    if fatal := next((why for pattern, why in _FATAL_WORDS.items() if _says(pattern, words)), None):
        return Fault("stop", fatal)
    if status == 413 or _says(_TOO_LONG, words):
        return Fault("split", "the prompt is too long for the model")
    if _says(_FILTERED, words):
        return Fault("fail", "the service's content filter refused the text")
    named = [name for name, pattern in OPTIONS.items() if _says(pattern, words)]
    # A server that dislikes bounds often blames the whole schema, or nothing.
    return Fault("fail", f"the server answered {status}", suspects=tuple(_bounds_before_schema(named)))


def _bounds_before_schema(named: list[str]) -> list[str]:
    at = named.index("schema") if "schema" in named else len(named)
    return [*named[:at], "bounds", *named[at:]]


def _transport_fault(names: list[str], is_crowded: bool) -> Fault:
    """The providers use different HTTP libraries, whose errors share names but no classes."""
    if _UNREACHABLE.intersection(names):
        return Fault("stop", "cannot be reached")
    if any("Credential" in name or "SSO" in name for name in names):
        return Fault("stop", "needs credentials; set RADLINE_LLM_KEY, or AWS's own variables")
    if any("Timeout" in name for name in names):  # in a crowd, it may have spent the time in a queue
        return Fault("slow down" if is_crowded else "retry", "no answer in time")
    return Fault("retry", f"the call broke ({names[0]})")


def _says(pattern: str, words: str) -> bool:
    return bool(re.search(pattern, words, re.IGNORECASE))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _status(error: BaseException) -> int | None:
    response = getattr(error, "response", None)
    if isinstance(response, Mapping):  # boto's
        status = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    else:
        status = getattr(error, "status_code", None) or getattr(response, "status_code", None)
    if isinstance(status, int):
        return status
    return next((status for kind, status in _STANDARD_STATUSES.items() if isinstance(error, kind)), None)


def _words(error: BaseException) -> str:
    """OpenAI's library keeps the code beside the message, and httpx keeps the message in the response."""
    response = getattr(error, "response", None)
    if type(error).__name__ == "HTTPStatusError":  # its own text is a URL, which could match anything
        return response.text if response is not None and response.is_closed else ""
    return f"{error} {getattr(error, 'code', '')} {getattr(error, 'param', '')}"


def _retry_after(error: BaseException) -> float | None:
    value = getattr(getattr(error, "response", None), "headers", {}).get("retry-after", "")
    try:
        return (
            float(value)
            if value[:1].isdigit()
            else (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
        )
    except (ValueError, TypeError):
        return None


def _retry_delay(words: str) -> float | None:
    """Google puts it in the body."""
    found = re.search(r"retryDelay\W+(\d+(?:\.\d+)?)s", words)
    return float(found[1]) if found else None
