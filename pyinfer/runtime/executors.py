"""Where tasks run: threads on this machine, or a Dask cluster."""

import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from pyinfer.runtime.errors import InputError

CONNECT_SECONDS = 10


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def open_executor(jobs: int, cluster: str | None) -> Iterator[Executor]:
    """Threads are enough locally, since kernels and solvers release the GIL."""
    if cluster is None:
        with ThreadPoolExecutor(jobs) as threads:
            yield threads
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--cluster needs Dask; install pyinfer with its 'cluster' extra") from None
    try:
        client = Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {cluster!r} ({error}); expected tcp://HOST:PORT") from None
    with client:
        yield client.get_executor(pure=False)
