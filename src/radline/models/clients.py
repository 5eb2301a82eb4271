"""LangChain's chat model for each provider, and a call in its terms. A library loads only when it is chosen.

The libraries' own retries are off: each would retry alone, where a busy server needs all calls to slow down.
"""

import os
from typing import Any

from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from radline.domain.errors import SettingsError
from radline.domain.settings import is_this_machine
from radline.models.endpoints import Call, Endpoint

_AZURE_API_VERSION = "2025-04-01-preview"
"""No dated version that is not a preview serves reasoning models."""
_NO_KEY = SecretStr("none")
"""Keeps a library from sending a key in the environment to a server that it is not meant for."""
_USUAL_REPLY = 4096
_ALTERNATIVES = 20


def openai(endpoint: Endpoint) -> BaseChatModel:
    from langchain_openai import ChatOpenAI

    return ChatOpenAI(model=endpoint.model, base_url=endpoint.url, **_openai_settings(endpoint))


def azure(endpoint: Endpoint) -> BaseChatModel:
    from langchain_openai import AzureChatOpenAI

    if (endpoint.url or "").rstrip("/").endswith("/openai/v1"):
        return openai(endpoint)
    return AzureChatOpenAI(
        azure_deployment=endpoint.model,
        azure_endpoint=endpoint.url,
        api_version=os.environ.get("OPENAI_API_VERSION", _AZURE_API_VERSION),
        **_openai_settings(endpoint),
    )


def _openai_settings(endpoint: Endpoint) -> dict[str, Any]:
    from openai import DefaultHttpxClient

    limit = "max_completion_tokens" if endpoint.is_hosted else "max_tokens"
    return {
        "api_key": endpoint.key or _NO_KEY,
        "http_client": DefaultHttpxClient(**endpoint.http_options),
        "timeout": endpoint.timeout,
        "max_retries": 0,
        "extra_body": {limit: min(_USUAL_REPLY, endpoint.reply_tokens)},
        "use_responses_api": False,
        "openai_proxy": None,
    }


def openai_options(endpoint: Endpoint, call: Call) -> dict[str, Any]:
    json_mode = None if "json mode" in call.refused or not call.schema else {"type": "json_object"}
    body = call.allowed(
        response_format=_response_format(call) or json_mode,
        temperature=call.temperature,
        max_completion_tokens=call.limit,
        max_tokens=None if endpoint.is_hosted else call.limit,  # many other servers know only this name
    )
    if endpoint.software == "ollama":
        body |= call.allowed(reasoning_effort="none")
    elif endpoint.software:
        body |= call.allowed(chat_template_kwargs={"enable_thinking": False})
    # As extra fields they are sent as they are, and the reply comes back unparsed for us to judge.
    return {"extra_body": body | _logprobs(call)}


def ollama(endpoint: Endpoint) -> BaseChatModel:
    from langchain_ollama import ChatOllama

    # Without num_ctx, Ollama cuts a long prompt and says nothing.
    return ChatOllama(
        model=endpoint.model,
        base_url=endpoint.url,
        num_ctx=endpoint.context,
        num_predict=endpoint.reply_tokens,
        reasoning=False,
        client_kwargs={**endpoint.http_options, "headers": endpoint.bearer},
    )


def ollama_options(endpoint: Endpoint, call: Call) -> dict[str, Any]:
    return {
        "format": "json" if call.schema and "schema" in call.refused else call.schema,
        "options": call.allowed(
            num_ctx=endpoint.context, num_predict=call.limit, temperature=call.temperature
        ),
        **_logprobs(call),
    }


def anthropic(endpoint: Endpoint) -> BaseChatModel:
    from anthropic import DefaultHttpxClient
    from langchain_anthropic import ChatAnthropic

    return ChatAnthropic(
        model=endpoint.model,
        base_url=endpoint.url,
        api_key=endpoint.key or _NO_KEY,
        auth_token=None,
        http_client=DefaultHttpxClient(**endpoint.http_options),
        anthropic_proxy=None,
        timeout=endpoint.timeout,
        max_retries=0,
        max_tokens=min(_USUAL_REPLY, endpoint.reply_tokens),
    )


def gemini(endpoint: Endpoint) -> BaseChatModel:
    from langchain_google_genai import ChatGoogleGenerativeAI

    return ChatGoogleGenerativeAI(
        model=endpoint.model,
        base_url=endpoint.url,
        api_key=endpoint.key or _NO_KEY,
        vertexai=False,  # which would look for the machine's credentials
        use_interactions_api=False,  # which keeps conversations on the server
        client_args=endpoint.http_options,
        temperature=None,
        timeout=endpoint.timeout,
        max_retries=1,  # it counts the first attempt
    )


def gemini_options(endpoint: Endpoint, call: Call) -> dict[str, Any]:
    return call.allowed(
        response_format=_response_format(call), max_output_tokens=call.limit, temperature=call.temperature
    )


def bedrock(endpoint: Endpoint) -> BaseChatModel:
    from langchain_aws import ChatBedrockConverse

    if endpoint.model.startswith("arn:"):
        raise SettingsError("bedrock: takes the id of a model or of an inference profile, not an ARN.")
    client = _bedrock_client(endpoint)
    return ChatBedrockConverse(
        model_id=endpoint.model, client=client, bedrock_client=client, disable_streaming=True
    )


def aws_region() -> str:
    if region := os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION"):
        return region
    raise SettingsError("Set AWS_REGION to the region that Bedrock should run the model in.")


def _bedrock_client(endpoint: Endpoint) -> Any:
    import botocore.config
    import botocore.session

    session, is_here = botocore.session.get_session(), is_this_machine(endpoint.url or "")
    # Asking the instance's metadata address for credentials is a choice here, where boto makes it a default.
    if os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() != "false":
        session.get_component("credential_provider").remove("iam-role")
    config = botocore.config.Config(
        signature_version=botocore.UNSIGNED if endpoint.key or is_here else "v4",
        proxies={} if is_here else None,
        read_timeout=endpoint.timeout,
        retries={"total_max_attempts": 1},
        defaults_mode="legacy",  # "auto" asks that address too
        max_pool_connections=64,
    )
    client = session.create_client("bedrock-runtime", aws_region(), endpoint_url=endpoint.url, config=config)
    client.meta.events.register("before-send", lambda request, **_: request.headers.update(endpoint.bearer))
    return client


def common_options(endpoint: Endpoint, call: Call) -> dict[str, Any]:
    """LangChain puts these into Anthropic's and Bedrock's own terms."""
    return call.allowed(
        response_format=_response_format(call), max_tokens=call.limit, temperature=call.temperature
    )


def llamacpp(endpoint: Endpoint) -> BaseChatModel:
    from radline.models.llamacpp import InProcessChat

    return InProcessChat(
        source=endpoint.model,
        context=endpoint.context,
        reply_tokens=endpoint.reply_tokens,
        timeout=endpoint.timeout,
    )


def llamacpp_options(endpoint: Endpoint, call: Call) -> dict[str, Any]:
    return call.allowed(schema=call.schema, max_tokens=call.limit, temperature=call.temperature)


def _response_format(call: Call) -> dict[str, Any] | None:
    if call.schema is None or "schema" in call.refused:
        return None
    return {
        "type": "json_schema",
        "json_schema": {"name": call.schema["title"], "schema": call.schema, "strict": True},
    }


def _logprobs(call: Call) -> dict[str, Any]:
    is_wanted = call.with_logprobs and "logprobs" not in call.refused
    return {"logprobs": True, "top_logprobs": _ALTERNATIVES} if is_wanted else {}
