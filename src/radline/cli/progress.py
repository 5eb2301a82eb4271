"""A progress bar with the time left, on standard error."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as rich
from rich.console import Console

from radline.service.intake import WAITING
from radline.service.runs import Progress

_REDRAW_SECONDS, _LOG_SECONDS = 0.1, 30


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Where there is no terminal, as in a batch job's log, it writes a line now and then."""
    console = Console(stderr=True)
    columns = (
        rich.TextColumn("{task.description}"),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeRemainingColumn(),
    )
    # It redraws only when told, because a drawing thread would not survive the fork of the workers.
    bar = rich.Progress(*columns, console=console, transient=True, auto_refresh=False, redirect_stdout=False)
    stages: dict[str, rich.TaskID] = {}
    shown = time.monotonic()

    def update(stage: str, done: int, total: int | None) -> None:
        nonlocal shown
        if stage == WAITING:
            console.print(f"{stage}.")
            return
        if stage not in stages:
            for earlier in stages.values():
                bar.update(earlier, visible=False)
            stages[stage] = bar.add_task(stage, total=total)
        if time.monotonic() - shown > (_REDRAW_SECONDS if console.is_terminal else _LOG_SECONDS):
            shown = time.monotonic()
            bar.update(stages[stage], completed=done)
            if console.is_terminal:
                bar.start()
                bar.refresh()
            else:
                console.print(bar.get_renderable())

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()
