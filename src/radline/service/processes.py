"""Worker processes that end with their parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager

from radline.domain.errors import RadlineError
from radline.domain.settings import Settings


@contextmanager
def process_pool(settings: Settings) -> Iterator[ProcessPoolExecutor]:
    """After a fault or Ctrl-C, it waits for no work."""
    pool = ProcessPoolExecutor(settings.workers or None, initializer=_follow_parent)
    try:
        yield pool
        pool.shutdown()
    except BrokenProcessPool:
        raise RadlineError(
            "A worker process was killed; give the same command again. An import carries on from here."
        ) from None
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _follow_parent() -> None:
    """Ctrl-C is the parent's to handle, and a worker must not outlive a parent that was killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
