"""A progress bar with the time left, on standard error."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as rich
from rich.console import Console

from radline.domain.runs import Progress
from radline.service.stores import WAITING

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
    bar = rich.Progress(
        *columns,
        console=console,
        transient=True,
        auto_refresh=False,  # a drawing thread would not survive the fork of the workers
        redirect_stdout=False,
        speed_estimate_period=math.inf,  # a slow model may finish a patient only every few minutes
    )
    stages: dict[str, rich.TaskID] = {}
    shown = console.get_time()

    def update(stage: str, done: int, total: int | None) -> None:
        nonlocal shown
        if stage == WAITING:
            console.print(f"{stage}.")
            return
        if stage not in stages:
            for earlier in stages.values():
                bar.update(earlier, visible=False)
            stages[stage] = bar.add_task(stage, total=total)
        bar.update(stages[stage], completed=done)
        if console.get_time() - shown > (_REDRAW_SECONDS if console.is_terminal else _LOG_SECONDS):
            shown = console.get_time()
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
