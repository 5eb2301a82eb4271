"""One model, how to reach it, and what is asked of it in one call."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlsplit

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable
from pydantic import SecretStr

from radline.domain.settings import is_this_machine

HOSTED_CONTEXT, LOCAL_CONTEXT = 128_000, 8192
_LONGEST_REPLY = 16_000

Prepared = Runnable[LanguageModelInput, AIMessage]


@dataclass(frozen=True)
class Endpoint:
    provider: "Provider"
    spec: str
    model: str
    url: str | None
    key: SecretStr | None
    context: int
    timeout: float
    is_hosted: bool
    is_context_set: bool
    """By the user, so that what a server tells can only lower it."""
    software: Literal["ollama", "llama-server", "vllm"] | None = None
    """What serves it, once that has been asked."""
    slots: int | None = None
    """How many calls the server works on at once, if it tells."""
    calls_tools: bool = True
    """False when the server tells that it would take tools, and never pass a call on."""
    own: BaseChatModel | None = field(default=None, repr=False)
    """The model that a Python caller passed."""

    @property
    def reply_tokens(self) -> int:
        return min(_LONGEST_REPLY, self.context // 3)

    @property
    def where(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2] if self.url else "this process"

    @property
    def bearer(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key.get_secret_value()}"} if self.key else {}

    @property
    def http_options(self) -> dict[str, Any]:
        """Neither a proxy nor a redirect may carry text meant for this machine away from it."""
        return {
            "trust_env": not is_this_machine(self.url or ""),
            "follow_redirects": False,
            "timeout": self.timeout,
        }


@dataclass(frozen=True)
class Call:
    schema: dict[str, Any] | None
    """None for a reply in prose."""
    limit: int
    """Of the reply, in tokens."""
    temperature: float | None
    with_logprobs: bool
    refused: frozenset[str]
    """The options to leave out, by their names in `faults.OPTIONS`."""

    def allowed(self, **options: Any) -> dict[str, Any]:
        """Those that have a value and that the server has not refused."""
        return {name: v for name, v in options.items() if v is not None and name not in self.refused}


@dataclass(frozen=True)
class Provider:
    connect: Callable[[Endpoint], BaseChatModel]
    options: Callable[[Endpoint, Call], dict[str, Any]]
    """The call in the library's own terms."""
    prepare: Callable[[BaseChatModel, dict[str, Any]], Prepared] = lambda chat, options: chat.bind(**options)
    takes_bounds: bool = False
    """On the lengths of lists and strings, in a schema."""
    default_url: str | None = None
    key_variables: tuple[str, ...] = ()
    extra: str | None = None
    is_always_hosted: bool = False
    thinks: bool = False
    in_process: bool = False
