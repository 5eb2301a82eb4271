"""Asks a self-hosted server what it is, before it gets any text. One that does not tell is taken as it is."""

import re
from dataclasses import replace
from typing import Any

import httpx

from radline.domain.settings import Settings, refuse_unless_allowed
from radline.models.endpoints import Endpoint
from radline.models.providers import PROVIDERS

_OLLAMA_CONTEXT = 4096
"""Its smallest default, past which it cuts a prompt silently. Only its own protocol can raise it."""


def examine(endpoint: Endpoint, settings: Settings) -> Endpoint:
    """The endpoint, with what its server tells. Refuses a model that Ollama would run in its cloud."""
    if endpoint.is_hosted or not endpoint.url:
        return endpoint
    with _client(endpoint) as client:
        is_ollama = "version" in _get(client, "api/version")
        if is_ollama or endpoint.provider is PROVIDERS["ollama"]:
            shown = _show(client, endpoint.model)
            if is_ollama or not shown.is_client_error:  # a gateway may pass on chat alone
                return _on_ollama(client, endpoint, _json(shown.raise_for_status()), settings)
            return endpoint
        props = _get(client, "props")
        if window := props.get("default_generation_settings", {}).get("n_ctx"):
            calls_tools = props.get("chat_template_caps", {}).get("supports_tool_calls", True)
            told = {"slots": props.get("total_slots"), "calls_tools": calls_tools}
            return _within(replace(endpoint, software="llama-server", **told), window)
        for model in _get(client, "v1/models").get("data") or ():
            if model.get("id") == endpoint.model and (window := model.get("max_model_len")):
                return _within(replace(endpoint, software="vllm"), window)
    return endpoint


def count_on_server(endpoint: Endpoint, text: str) -> int | None:
    """The text's exact length in tokens, which llama-server alone is asked for."""
    if endpoint.software != "llama-server":
        return None
    try:
        with _client(endpoint) as client:
            return len(_json(client.post("tokenize", json={"content": text})).get("tokens", ())) or None
    except httpx.TransportError:  # the call that follows will name the cause
        return None


def _on_ollama(
    client: httpx.Client, endpoint: Endpoint, shown: dict[str, Any], settings: Settings
) -> Endpoint:
    if shown.get("remote_host") or shown.get("remote_model"):
        refuse_unless_allowed("Ollama's cloud", settings)
    endpoint = replace(endpoint, software="ollama")
    # With this suffix, a newer Ollama itself refuses to forward, even if the model is replaced meanwhile.
    has_tag = ":" in endpoint.model.rpartition("/")[2]
    pinned = f"{endpoint.model}{'' if has_tag else ':latest'}:local"
    if not settings.allow_remote and _show(client, pinned).is_success:
        endpoint = replace(endpoint, model=pinned)
    if endpoint.provider is not PROVIDERS["ollama"]:
        if built_with := re.search(r"^num_ctx\s+(\d+)", shown.get("parameters", ""), re.MULTILINE):
            endpoint = _within(endpoint, int(built_with[1]))
        elif not endpoint.is_context_set:
            endpoint = replace(endpoint, context=_OLLAMA_CONTEXT)
    facts = shown.get("model_info") or {}
    trained = facts.get(f"{facts.get('general.architecture')}.context_length") or endpoint.context
    return replace(endpoint, context=min(endpoint.context, trained))


def _within(endpoint: Endpoint, window: int) -> Endpoint:
    return replace(endpoint, context=min(endpoint.context, window) if endpoint.is_context_set else window)


def _client(endpoint: Endpoint) -> httpx.Client:
    root = (endpoint.url or "").rstrip("/").removesuffix("/v1")
    # Loading the certificates takes longer than a question to a server that needs none.
    return httpx.Client(
        base_url=root, headers=endpoint.bearer, verify=root.startswith("https:"), **endpoint.http_options
    )


def _show(client: httpx.Client, model: str) -> httpx.Response:
    return client.post("api/show", json={"model": model})


def _get(client: httpx.Client, path: str) -> dict[str, Any]:
    try:
        response = client.get(path)
    except httpx.RemoteProtocolError:
        return {}
    if response.status_code == httpx.codes.SERVICE_UNAVAILABLE:  # it may tell once it has loaded
        response.raise_for_status()
    return _json(response) if response.is_success else {}


def _json(response: httpx.Response) -> dict[str, Any]:
    try:
        told = response.json()
    except ValueError:
        return {}
    return told if isinstance(told, dict) else {}
