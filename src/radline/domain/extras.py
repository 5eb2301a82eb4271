"""Optional dependencies, which load only when they are used."""

from importlib import import_module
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
    return f"pip install '.[{extra}]'"


def require(extra: str) -> Any:
    """The extra's main module."""
    if not is_installed(extra):
        raise SettingsError(
            f"This needs the {extra} extra: run {install_command(extra)} in Radline's folder."
        )
    return import_module(EXTRAS[extra])
