"""The settings that a command runs with."""

import os
from argparse import Namespace

from radline.domain.settings import Settings, load_settings
from radline.history.scope import chosen_organs
from radline.nlp.words.site import using_words

_FLAGS = ("llm", "send", "organs", "workers", "cluster")


def settings_of(options: Namespace) -> Settings:
    """A command owns its process, so an upgrade of the store may use every core too."""
    settings = load_settings(**{name: getattr(options, name, None) for name in _FLAGS})
    with using_words(settings):  # a fault shows before any work, and the words stay for the whole command
        return settings.model_copy(
            update={"organs": chosen_organs(settings.organs), "workers": settings.workers or os.cpu_count()}
        )
