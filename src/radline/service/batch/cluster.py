"""A Dask cluster as an executor. Jobs and outcomes travel through it, so workers need no shared disk."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager

from radline.domain.errors import RadlineError
from radline.domain.extras import require
from radline.domain.settings import Settings, is_this_machine, refuse_unless_allowed

_CONNECT_SECONDS = 15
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
    with client:
        try:
            yield client.get_executor(pure=False), max(_FEWEST_SLOTS, sum(client.nthreads().values()))
        except (distributed.KilledWorker, CancelledError, distributed.comm.CommClosedError):
            raise RadlineError("The cluster lost its work; the same command carries on from here.") from None
