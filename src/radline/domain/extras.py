"""Optional dependencies, which load only when they are used."""

import json
import os
import shlex
from importlib import import_module
from importlib.metadata import distribution
from importlib.util import find_spec
from typing import Any

from radline.domain.errors import SettingsError

EXTRAS = {
    "parquet": ("pyarrow",),
    "eval": ("scipy", "rapidfuzz"),
    "local": ("llama_cpp",),
    "anthropic": ("langchain_anthropic",),
    "gemini": ("langchain_google_genai",),
    "bedrock": ("langchain_aws",),
    "embed": ("sentence_transformers",),
    "imaging": ("nibabel", "imagecodecs"),
    "mcp": ("mcp",),
    "cluster": ("distributed",),
    "radgraph": ("radgraph",),
}
"""The modules that show each extra to be installed, its main one first."""


def is_installed(extra: str) -> bool:
    return all(find_spec(module) for module in EXTRAS[extra])


def install_command(extra: str) -> str:
    """Installs from the source that this copy came from, since "radline" on PyPI is not this project."""
    origin = json.loads(distribution("radline").read_text("direct_url.json") or "{}")
    if "url" not in origin or "dir_info" in origin:
        return f"pip install '.[{extra}]' in Radline's folder"
    vcs = origin.get("vcs_info")
    url = origin["url"]
    if vcs:  # older pips refuse a repository's address that has no host
        url = f"{vcs['vcs']}+{url.replace('file:///', 'file://localhost/')}@{vcs['commit_id']}"
    return f"pip install {shlex.quote(f'radline[{extra}] @ {url}')}"


def require(extra: str) -> Any:
    """Imports the extra's main module, or raises an error that gives its install command."""
    if not is_installed(extra):
        raise SettingsError(f"This needs the {extra} extra: run {install_command(extra)}.")
    # On a GPU, transformers would fetch compiled kernels from the hub and run them, and fail when offline.
    os.environ.setdefault("USE_HUB_KERNELS", "0")
    return import_module(EXTRAS[extra][0])
