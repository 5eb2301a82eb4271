"""The settings that a command runs with."""

import os
from argparse import Namespace

from radline.domain.settings import Settings, load_settings
from radline.history.scope import chosen_organs

_FLAGS = ("llm", "organs", "workers", "cluster")


def settings_of(options: Namespace) -> Settings:
    """A command owns its process, so an upgrade of the store may use every core too."""
    settings = load_settings(**{name: getattr(options, name, None) for name in _FLAGS})
    return settings.model_copy(
        update={"organs": chosen_organs(settings.organs), "workers": settings.workers or os.cpu_count()}
    )
