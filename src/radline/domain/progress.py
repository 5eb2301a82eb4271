"""How a long job tells of its progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with a stage's name, how much of it is done, and how much there is if that is known."""


def no_progress(stage: str, done: int, total: int | None) -> None:
    pass
