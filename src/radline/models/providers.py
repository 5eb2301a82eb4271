"""What each provider is and can do. A provider's library loads only when it is chosen."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from radline.domain.errors import SettingsError
from radline.domain.settings import BUILT_IN, Settings, is_this_machine, refuse_unless_allowed

_HOSTED_CONTEXT, _LOCAL_CONTEXT = 128_000, 8192
_LONGEST_REPLY = 16_000
_AZURE_API_VERSION = "2024-10-21"


@dataclass(frozen=True)
class Endpoint:
    """One model, and how to reach it."""

    provider: "Provider"
    spec: str
    model: str
    url: str | None
    key: SecretStr | None
    context: int
    timeout: float
    is_hosted: bool

    @property
    def reply_tokens(self) -> int:
        return min(_LONGEST_REPLY, self.context // 3)

    @property
    def where(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2] if self.url else "this process"

    @property
    def http_options(self) -> dict[str, Any]:
        """Neither a proxy nor a redirect may carry text meant for this machine away from it."""
        return {
            "trust_env": not is_this_machine(self.url or ""),
            "follow_redirects": False,
            "timeout": self.timeout,
        }


@dataclass(frozen=True)
class Provider:
    connect: Callable[[Endpoint], BaseChatModel]
    constrain: Callable[[dict[str, Any]], dict[str, Any]]
    """The call's arguments that make the reply follow a JSON schema."""
    takes_bounds: bool = True
    default_url: str | None = None
    key_variable: str | None = None
    in_process: bool = False


def _openai_options(endpoint: Endpoint) -> dict[str, Any]:
    from openai import DefaultHttpxClient

    return {
        "api_key": endpoint.key or SecretStr("none"),
        "http_client": DefaultHttpxClient(**endpoint.http_options),
        "timeout": endpoint.timeout,
        "max_retries": 0,
        "max_completion_tokens": endpoint.reply_tokens,
        "temperature": 0,
        "use_responses_api": False,
        "openai_proxy": None,
    }


def _openai(endpoint: Endpoint) -> BaseChatModel:
    from langchain_openai import ChatOpenAI

    return ChatOpenAI(model=endpoint.model, base_url=endpoint.url, **_openai_options(endpoint))


def _azure(endpoint: Endpoint) -> BaseChatModel:
    from langchain_openai import AzureChatOpenAI

    version = os.environ.get("OPENAI_API_VERSION", _AZURE_API_VERSION)
    return AzureChatOpenAI(
        azure_deployment=endpoint.model,
        azure_endpoint=endpoint.url,
        api_version=version,
        **_openai_options(endpoint),
    )


def _ollama(endpoint: Endpoint) -> BaseChatModel:
    from langchain_ollama import ChatOllama

    headers = {"Authorization": f"Bearer {endpoint.key.get_secret_value()}"} if endpoint.key else {}
    # Without num_ctx, Ollama cuts a long prompt and says nothing.
    return ChatOllama(
        model=endpoint.model,
        base_url=endpoint.url,
        num_ctx=endpoint.context,
        num_predict=endpoint.reply_tokens,
        temperature=0,
        client_kwargs={**endpoint.http_options, "headers": headers},
    )


def _llamacpp(endpoint: Endpoint) -> BaseChatModel:
    from radline.models.llamacpp import InProcessChat

    return InProcessChat(
        source=endpoint.model,
        context=endpoint.context,
        reply_tokens=endpoint.reply_tokens,
        timeout=endpoint.timeout,
    )


def _response_format(schema: dict[str, Any]) -> dict[str, Any]:
    # As an extra field it is sent as it is, and the reply comes back unparsed for us to judge.
    form = {"type": "json_schema", "json_schema": {"name": schema["title"], "schema": schema, "strict": True}}
    return {"extra_body": {"response_format": form}}


PROVIDERS = {
    "openai": Provider(
        _openai,
        _response_format,
        takes_bounds=False,
        default_url="https://api.openai.com/v1",
        key_variable="OPENAI_API_KEY",
    ),
    "azure": Provider(_azure, _response_format, takes_bounds=False, key_variable="AZURE_OPENAI_API_KEY"),
    "ollama": Provider(_ollama, lambda schema: {"format": schema}, default_url="http://127.0.0.1:11434"),
    "llamacpp": Provider(_llamacpp, lambda schema: {"schema": schema}, in_process=True),
}


def find_endpoint(spec: str, settings: Settings) -> Endpoint:
    """Refuses a model that is not on this machine, unless the settings allow it."""
    name, _, model = spec.partition(":")
    if name not in PROVIDERS or not model:
        raise SettingsError(
            f"A model is written PROVIDER:MODEL, with a provider from {', '.join(PROVIDERS)}; got {spec!r}."
        )
    provider = PROVIDERS[name]
    # The URL and the key belong to the main model's provider, not to another that one step uses.
    is_main = settings.llm == BUILT_IN or settings.llm.startswith(f"{name}:")
    url = None if provider.in_process else (settings.llm_url if is_main else None) or provider.default_url
    if not provider.in_process and not (url or "").startswith(("http://", "https://")):
        raise SettingsError(f"Set RADLINE_LLM_URL to the http:// or https:// address of {spec}.")
    is_hosted = name == "azure" or (name == "openai" and url == provider.default_url)
    key = settings.llm_key if is_main else None
    if key is None and is_hosted and (from_environment := os.environ.get(provider.key_variable or "")):
        key = SecretStr(from_environment)
    context = settings.llm_context or (_HOSTED_CONTEXT if is_hosted else _LOCAL_CONTEXT)
    endpoint = Endpoint(provider, spec, model, url, key, context, settings.llm_timeout, is_hosted)
    if name == "ollama" and model.lower().endswith((":cloud", "-cloud")):
        refuse_unless_allowed("Ollama's cloud", settings)
    if url and not is_this_machine(url):
        refuse_unless_allowed(endpoint.where, settings)
    return endpoint
