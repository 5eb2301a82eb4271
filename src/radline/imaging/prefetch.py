"""Reads images on spare cores, so that the network does not wait for them."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from radline.imaging.manifest import Case

Read = TypeVar("Read")
_MOST_WORKERS = 16


def read_ahead(
    cases: Sequence[Case], read: Callable[[Case], Read], batch: int, workers: int
) -> Iterator[Read]:
    """Threads read on while the caller encodes, a batch and one image each ahead, which bounds the memory."""
    if not workers:
        yield from map(read, cases)
        return
    readers, pending = ThreadPoolExecutor(workers), deque[Future[Read]]()
    try:
        for case in cases:
            pending.append(readers.submit(read, case))
            if len(pending) > batch + workers:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
    finally:
        readers.shutdown(cancel_futures=True)


def spare_cores() -> int:
    """This process's share of the machine's cores, less the one that drives the network."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(1, min(_MOST_WORKERS, cores // int(os.environ.get("LOCAL_WORLD_SIZE", "1")) - 1))
