"""Where tasks run: threads on this machine, or a Dask cluster."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

from pyinfer.runtime.errors import InputError, notice

Map = Callable[..., Iterator[Any]]  # like the built-in `map`
POLL_SECONDS = 0.2
CONNECT_SECONDS = 10


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def open_workers(jobs: int, cluster: str | None, stop: object) -> Iterator[Map]:
    """Threads are enough locally, since kernels and solvers release the GIL."""
    if cluster is None:
        with ThreadPoolExecutor(jobs) as threads:
            yield threads.map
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
        yield _Cluster(client, stop).map


class _Cluster:
    def __init__(self, client: Any, stop: object) -> None:
        self.client, self.stop, self.told = client, stop, False

    def map(self, task: Callable[..., Any], *columns: Sequence[Any]) -> Iterator[Any]:
        """If the run must stop and there is no worker, the tasks run here, where they see that and return."""
        futures = self.client.map(task, *columns, pure=False)
        try:
            for future, *arguments in zip(futures, *columns):
                yield future.result() if self._wait(future) else task(*arguments)
        finally:
            self.client.cancel(futures)

    def _wait(self, future: Any) -> bool:
        while not future.done():
            if not self.client.nthreads():
                if not self.told:
                    self.told = True
                    notice(f"waiting for a worker to join {self.client.scheduler.address}; there is none yet")
                if self.stop:
                    return False
            with suppress(TimeoutError):
                future.exception(POLL_SECONDS)
        return True
