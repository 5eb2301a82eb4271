"""A site's own code, named in the configuration as python:MODULE:CALLABLE."""

import pkgutil
from typing import Any

from radline.domain.errors import SettingsError

PLUG_IN = "python:"


def load_plug_in(name: str) -> Any:
    try:
        return pkgutil.resolve_name(name.removeprefix(PLUG_IN))
    except (ImportError, AttributeError, ValueError) as error:
        raise SettingsError(f"Cannot load {name}: {error}. Is its folder on PYTHONPATH?") from None
