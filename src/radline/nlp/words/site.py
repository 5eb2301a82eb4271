"""Puts a site's words in force. What is derived from words is cached, so a process has one set at a time."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from radline.domain.errors import SettingsError
from radline.domain.settings import Settings, WordFiles
from radline.nlp.words import lexicon
from radline.nlp.words.additions import read_additions

_READ_WORDS = tuple(
    f"radline.{name}." for name in ("nlp", "history", "imaging.labels", "tools", "agents", "views")
)


class _InForce:
    def __init__(self) -> None:
        self.files: WordFiles = ()
        self.users: list[int] = []
        """A thread's id for each block that it is inside."""
        self.turn = threading.Condition()


_IN_FORCE = _InForce()


@contextmanager
def using_words(settings: Settings) -> Iterator[None]:
    """Threads with the same words run together, and one with others waits for them to finish.

    The words stay loaded afterwards, since the next caller nearly always wants the same.
    """
    files, me, now = settings.word_files(), threading.get_ident(), _IN_FORCE
    with now.turn:
        if files != now.files and me in now.users:
            raise SettingsError(
                "A call with one RADLINE_WORDS cannot be made from inside a call with another."
            )
        now.turn.wait_for(lambda: files == now.files or not now.users)
        if files != now.files:
            _switch(files)
        now.users.append(me)
    try:
        yield
    finally:
        with now.turn:
            now.users.remove(me)
            now.turn.notify_all()


def _switch(files: WordFiles) -> None:
    additions = read_additions(files)  # a fault leaves the earlier words whole
    lexicon.ADDITIONS.clear()
    lexicon.ADDITIONS.update(additions)
    for name, module in list(sys.modules.items()):
        for member in vars(module).values() if name.startswith(_READ_WORDS) else ():
            if isinstance(member, type(lexicon.concepts)):
                member.cache_clear()
    _IN_FORCE.files = files
