"""Optional dependencies, which load only when they are used."""

import json
import shlex
from importlib import import_module
from importlib.metadata import distribution
from importlib.util import find_spec
from typing import Any

from radline.domain.errors import SettingsError

EXTRAS = {
    "local": "llama_cpp",
    "embed": "sentence_transformers",
    "imaging": "nibabel",
    "cluster": "distributed",
    "radgraph": "radgraph",
}


def is_installed(extra: str) -> bool:
    return find_spec(EXTRAS[extra]) is not None


def install_command(extra: str) -> str:
    """From wherever this copy came from. On PyPI the name is not ours."""
    origin = json.loads(distribution("radline").read_text("direct_url.json") or "{}")
    if "url" not in origin or "dir_info" in origin:
        return f"pip install '.[{extra}]' in Radline's folder"
    vcs = origin.get("vcs_info")
    url = origin["url"]
    if vcs:  # older pips refuse a repository's address that has no host
        url = f"{vcs['vcs']}+{url.replace('file:///', 'file://localhost/')}@{vcs['commit_id']}"
    return f"pip install {shlex.quote(f'radline[{extra}] @ {url}')}"


def require(extra: str) -> Any:
    """The extra's main module."""
    if not is_installed(extra):
        raise SettingsError(f"This needs the {extra} extra: run {install_command(extra)}.")
    return import_module(EXTRAS[extra])
