"""A Dask cluster as an executor. Jobs and outcomes travel through it, so workers need no shared disk."""

import logging
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager, suppress
from typing import Any

from radline.domain.errors import RadlineError
from radline.domain.extras import require
from radline.domain.settings import Settings, is_this_machine, refuse_unless_allowed

_CONNECT_SECONDS = 15
_WATCH_SECONDS = 2.0
_FEWEST_SLOTS = 16
"""Work is queued for this many even while fewer workers have joined."""


@contextmanager
def cluster_executor(address: str, settings: Settings) -> Iterator[tuple[Executor, int]]:
    """The executor, and how many tasks it can run at once."""
    if not is_this_machine(address if "://" in address else f"tcp://{address}"):
        refuse_unless_allowed(f"the cluster at {address}", settings)
    distributed = require("cluster")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise RadlineError(f"No Dask scheduler answers at {address}.") from None
    with client, _saying_when_idle(client, address):
        try:
            yield client.get_executor(pure=False), max(_FEWEST_SLOTS, sum(client.nthreads().values()))
        except (distributed.KilledWorker, CancelledError, distributed.comm.CommClosedError):
            raise RadlineError("The cluster lost its work; the same command carries on from here.") from None


@contextmanager
def _saying_when_idle(client: Any, address: str) -> Iterator[None]:
    """Dask waits for a worker in silence. Waiting is right, as a batch system may start them late."""
    is_over = threading.Event()

    def watch() -> None:
        had_workers = True
        with suppress(OSError, CancelledError):  # the run itself reports a lost scheduler
            while not is_over.wait(_WATCH_SECONDS):
                has_workers = bool(client.nthreads())
                if had_workers and not has_workers:
                    logging.getLogger("radline").warning(
                        "The cluster has no worker, so the run waits for one: dask worker %s", address
                    )
                had_workers = has_workers

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        is_over.set()
        watcher.join(_WATCH_SECONDS)
