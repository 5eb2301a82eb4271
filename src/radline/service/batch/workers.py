"""Runs jobs on all cores, on a cluster, or on threads that wait for a model, a bounded number at a time."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from functools import partial
from typing import Protocol

from radline.service.batch.cluster import cluster_executor
from radline.service.batch.jobs import Failure, Job, Outcome, do_jobs, do_jobs_elsewhere, worker_version
from radline.service.processes import process_pool
from radline.service.timelines import Builder

_REPORTS_PER_TASK = 24
_WORTH_A_POOL = 100
"""Fewer reports than this are done before other processes could start."""
_SAVE_EVERY_SECONDS = 0.25


class Keeper(Protocol):
    def keep(self, done: list[Outcome | Failure]) -> None: ...

    def keep_partial(self, jobs: Iterable[Job]) -> None:
        """Saves the finished steps of jobs that are still running in this process."""


def run_jobs(jobs: Iterable[Job], weights: Counter[str], builder: Builder, keeper: Keeper) -> None:
    """`weights` has each patient's number of reports."""
    settings = builder.settings
    workers = settings.workers or os.cpu_count() or 1
    elsewhere = partial(do_jobs_elsewhere, builder.settings_for_workers(), worker_version())
    if settings.cluster:
        with cluster_executor(settings.cluster, settings) as (cluster, slots):
            tasks = _in_tasks(jobs, 1 if builder.models.llms else _REPORTS_PER_TASK)
            _drain(cluster, elsewhere, tasks, 3 * slots, keeper)
    elif builder.models.llms or builder.models.embedders or settings.own_model is not None:
        # A caller's model holds open connections, so the settings that carry it cannot go to another process.
        threads = settings.llm_concurrency
        try:
            _drain(
                ThreadPoolExecutor(threads),
                partial(do_jobs, builder),
                _in_tasks(jobs, 1),
                2 * threads,
                keeper,
            )
        finally:
            builder.models.stop()
    elif workers == 1 or len(weights) == 1 or weights.total() < _WORTH_A_POOL:
        for task in _in_tasks(jobs, _REPORTS_PER_TASK):
            keeper.keep(do_jobs(builder, task))
    else:
        with process_pool(settings) as pool:
            _drain(pool, elsewhere, _in_tasks(jobs, _REPORTS_PER_TASK), 3 * workers, keeper)


def _in_tasks(jobs: Iterable[Job], size: int) -> Iterator[list[Job]]:
    task: list[Job] = []
    for job in jobs:
        task.append(job)
        if sum(len(job.record.reports) for job in task) >= size:
            yield task
            task = []
    if task:
        yield task


def _drain(
    pool: Executor,
    work: Callable[[list[Job]], list[Outcome | Failure]],
    tasks: Iterator[list[Job]],
    at_once: int,
    keeper: Keeper,
) -> None:
    running: dict[Future[list[Outcome | Failure]], list[Job]] = {}
    try:
        while True:
            while len(running) < at_once and (task := next(tasks, None)):
                running[pool.submit(work, task)] = task
            if not running:
                return
            try:
                done, _ = wait(running, _SAVE_EVERY_SECONDS, FIRST_COMPLETED)
            finally:
                keeper.keep_partial(job for task in running.values() for job in task)
            for future in done:
                keeper.keep(future.result())
                del running[future]
    finally:
        for future in running:
            future.cancel()
        pool.shutdown(wait=not running)
