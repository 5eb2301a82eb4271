"""Runs jobs in this process or on all cores, a bounded number at a time."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from functools import partial

from radline.domain.errors import RadlineError
from radline.domain.settings import Settings
from radline.service.jobs import Job, Outcome, do_jobs, do_jobs_elsewhere
from radline.service.timelines import Builder

_REPORTS_PER_TASK = 24
_WORTH_A_POOL = 100
"""Fewer reports than this are done before other processes could start."""


def run_jobs(
    jobs: Iterable[Job], reports: int, builder: Builder, settings: Settings
) -> Iterator[list[Outcome]]:
    workers = settings.workers or os.cpu_count() or 1
    tasks = _in_tasks(jobs, _REPORTS_PER_TASK)
    if workers == 1 or reports < _WORTH_A_POOL:
        yield from (do_jobs(builder, task) for task in tasks)
        return
    pool = ProcessPoolExecutor(workers, initializer=_follow_parent)
    try:
        yield from _as_finished(pool, partial(do_jobs_elsewhere, settings), tasks, 3 * workers)
    except BrokenProcessPool:
        raise RadlineError("A worker process was killed; the same command carries on from here.") from None


def _in_tasks(jobs: Iterable[Job], size: int) -> Iterator[list[Job]]:
    task: list[Job] = []
    for job in jobs:
        task.append(job)
        if sum(len(job.reports) for job in task) >= size:
            yield task
            task = []
    if task:
        yield task


def _as_finished(
    pool: Executor, work: Callable[[list[Job]], list[Outcome]], tasks: Iterator[list[Job]], at_once: int
) -> Iterator[list[Outcome]]:
    running: set[Future[list[Outcome]]] = set()
    try:
        while True:
            while len(running) < at_once and (task := next(tasks, None)):
                running.add(pool.submit(work, task))
            if not running:
                return
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
    finally:
        pool.shutdown(wait=not running, cancel_futures=True)


def _follow_parent() -> None:
    """Ctrl-C is the parent's to handle, and a worker must not outlive a parent that was killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
