"""What each provider is and can do, and which of them the settings let reports go to."""

import os
import re

from pydantic import SecretStr

from radline.domain.errors import SettingsError
from radline.domain.settings import BUILT_IN, Settings, is_this_machine, refuse_unless_allowed
from radline.models import clients
from radline.models.endpoints import HOSTED_CONTEXT, LOCAL_CONTEXT, Endpoint, Provider
from radline.models.own import own_endpoint

_OLLAMA_CLOUD_TAG = re.compile(r":\s*(?:[^:/]*-)?cloud\s*$", re.IGNORECASE)

PROVIDERS = {
    "openai": Provider(
        clients.openai,
        clients.openai_options,
        default_url="https://api.openai.com/v1",
        key_variables=("OPENAI_API_KEY",),
    ),
    "azure": Provider(
        clients.azure, clients.openai_options, key_variables=("AZURE_OPENAI_API_KEY",), is_always_hosted=True
    ),
    "anthropic": Provider(
        clients.anthropic,
        clients.common_options,
        default_url="https://api.anthropic.com",
        key_variables=("ANTHROPIC_API_KEY",),
        extra="anthropic",
    ),
    "gemini": Provider(
        clients.gemini,
        clients.gemini_options,
        default_url="https://generativelanguage.googleapis.com",
        key_variables=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        extra="gemini",
        is_always_hosted=True,
        thinks=True,
    ),
    "bedrock": Provider(
        clients.bedrock,
        clients.common_options,
        key_variables=("AWS_BEARER_TOKEN_BEDROCK",),
        extra="bedrock",
        is_always_hosted=True,
    ),
    "ollama": Provider(
        clients.ollama, clients.ollama_options, takes_bounds=True, default_url="http://127.0.0.1:11434"
    ),
    "llamacpp": Provider(clients.llamacpp, clients.llamacpp_options, takes_bounds=True, in_process=True),
}


def find_endpoint(spec: str, settings: Settings) -> Endpoint:
    """Refuses a model that is not on this machine, unless the settings allow it. It asks no server."""
    is_own = settings.own_model is not None and spec == settings.llm
    endpoint = own_endpoint(settings) if is_own else _named_endpoint(spec, settings)
    if endpoint.url and not is_this_machine(endpoint.url):
        refuse_unless_allowed(endpoint.where, settings)
    # Ollama also speaks OpenAI's and Anthropic's protocols.
    if endpoint.url and _OLLAMA_CLOUD_TAG.search(endpoint.model):
        refuse_unless_allowed("Ollama's cloud", settings)
    return endpoint


def _named_endpoint(spec: str, settings: Settings) -> Endpoint:
    name, _, model = spec.partition(":")
    if name not in PROVIDERS or not model:
        raise SettingsError(
            f"A model is written PROVIDER:MODEL, with a provider from {', '.join(PROVIDERS)}; got {spec!r}."
        )
    provider = PROVIDERS[name]
    # The URL and the key belong to the main model's provider, not to another that one step uses.
    is_main = (
        settings.llm == BUILT_IN or settings.own_model is not None or settings.llm.startswith(f"{name}:")
    )
    url = None if provider.in_process else (settings.llm_url if is_main else None) or _default_url(name)
    if not provider.in_process and not (url or "").startswith(("http://", "https://")):
        raise SettingsError(f"Set RADLINE_LLM_URL to the http:// or https:// address of {spec}.")
    is_hosted = provider.is_always_hosted or (bool(provider.key_variables) and url == provider.default_url)
    key = settings.llm_key if is_main else None
    if key is None and is_hosted:
        key = next((SecretStr(os.environ[v]) for v in provider.key_variables if os.environ.get(v)), None)
    return Endpoint(
        provider,
        spec,
        model,
        url,
        key,
        context=settings.llm_context or (HOSTED_CONTEXT if is_hosted else LOCAL_CONTEXT),
        timeout=settings.llm_timeout,
        is_hosted=is_hosted,
        is_context_set=bool(settings.llm_context),
    )


def _default_url(name: str) -> str | None:
    if name == "bedrock":
        return f"https://bedrock-runtime.{clients.aws_region()}.amazonaws.com"
    return PROVIDERS[name].default_url
