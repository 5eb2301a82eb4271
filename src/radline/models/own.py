"""A LangChain chat model that a Python caller made: where it sends text, and what tells it from another."""

import json
import re
from contextlib import suppress
from operator import attrgetter
from typing import Any, cast
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from langchain_core.language_models import BaseChatModel

from radline.domain.errors import SettingsError
from radline.domain.settings import Settings, is_this_machine, refuse_unless_allowed
from radline.models.endpoints import LOCAL_CONTEXT, Call, Endpoint, Prepared, Provider

_ADDRESSES = (
    "root_client.base_url",  # OpenAI's, and those built on it
    "_client.base_url",  # Anthropic's
    "_client._client.base_url",  # Ollama's
    "client.meta.endpoint_url",  # Bedrock's
    "client._api_client._http_options.base_url",  # Google's
)
"""Read from the client that sends, as a model's own fields may leave it to the environment."""
_NAMES = ("deployment_name", "model_name", "model", "model_id")
_NO_PART_OF_IDENTITY = re.compile(
    r"key|secret|token(?!s)|password|credential|auth|header|url|base$|proxy|timeout|retries|^metadata$", re.I
)


def with_llm(settings: Settings | None, llm: BaseChatModel | str | None) -> Settings:
    """The settings in force, with this as their main model: a chat model, or a name as RADLINE_LLM takes."""
    settings = settings or Settings()
    if llm is None:
        return settings
    if isinstance(llm, str):
        return settings.with_model(llm, None)
    if not isinstance(llm, BaseChatModel):
        raise SettingsError(f"llm takes a LangChain chat model or a name, not a {type(llm).__name__}.")
    return settings.with_model(f"langchain:{_first(llm, _NAMES) or type(llm).__name__}", llm)


def own_endpoint(settings: Settings) -> Endpoint:
    chat = cast("BaseChatModel", settings.own_model)
    url = _first(chat, _ADDRESSES)
    if url is None:
        refuse_unless_allowed(f"wherever {type(chat).__name__} sends them", settings)
    elif is_this_machine(url) and _has_a_proxy(chat, url):
        refuse_unless_allowed("the proxy that the model's client uses", settings)
    context = getattr(chat, "num_ctx", None) or settings.llm_context
    return Endpoint(
        _OWN,
        settings.llm,
        settings.llm.partition(":")[2],
        url,
        key=None,
        context=context or (chat.profile or {}).get("max_input_tokens") or LOCAL_CONTEXT,
        timeout=settings.llm_timeout,
        is_hosted=not is_this_machine(url or ""),
        is_context_set=bool(context),
        own=chat,
    )


def identity(endpoint: Endpoint) -> str:
    """Its class, address and plain settings: the same in every process, and when a key changes."""
    chat = cast("BaseChatModel", endpoint.own)
    fields = {name: getattr(chat, name, None) for name in chat.model_fields_set} | {
        **chat._identifying_params
    }
    kind = f"{type(chat).__module__}.{type(chat).__qualname__}"
    return json.dumps(
        [kind, endpoint.where, urlsplit(endpoint.url or "").path, _plain(fields)], sort_keys=True
    )


def _plain(value: object) -> object:
    if isinstance(value, dict):
        return {str(k): _plain(v) for k, v in value.items() if not _NO_PART_OF_IDENTITY.search(str(k))}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | int | float) else None


def _first(chat: BaseChatModel, paths: tuple[str, ...]) -> str | None:
    for path in paths:
        with suppress(AttributeError):
            if value := attrgetter(path)(chat):
                return str(value)
    return None


def _has_a_proxy(chat: BaseChatModel, url: str) -> bool:
    address = urlsplit(url)
    is_in_environment = bool({address.scheme, "all"} & getproxies().keys())
    return bool(_first(chat, ("openai_proxy", "anthropic_proxy"))) or (
        is_in_environment and not proxy_bypass(address.hostname or "")
    )


def _options(endpoint: Endpoint, call: Call) -> dict[str, Any]:
    """Sampling and the reply's limit stay as the caller set them."""
    return call.allowed(schema=call.schema)


def _prepare(chat: BaseChatModel, options: dict[str, Any]) -> Prepared:
    if not options:
        return chat
    return chat.with_structured_output(options["schema"], include_raw=True).pick("raw")


_OWN = Provider(lambda endpoint: cast("BaseChatModel", endpoint.own), _options, _prepare)
