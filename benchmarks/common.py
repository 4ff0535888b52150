"""What all benchmarks share: the published cases, timing and tables."""

import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from unittest import mock

T = TypeVar("T")
DATA = Path(os.environ.get("PYINFER_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


class Process(NamedTuple):
    output: str
    errors: str
    code: int
    cpu: float
    wall: float
    megabytes: float

    @property
    def fields(self) -> dict[str, Any]:
        """What --json printed."""
        if not self.output:
            raise RuntimeError(self.errors)
        return json.loads(self.output)


def run_process(arguments: Sequence[object], cwd: Path | None = None, interrupt: float | None = None) -> Process:
    """Run a pyinfer command as a process of its own. It gets Ctrl-C after `interrupt` seconds, and is killed later."""
    command = [sys.executable, "-m", "pyinfer", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        child = subprocess.Popen(command, cwd=cwd, stdout=output, stderr=errors)
        signals = ((interrupt, signal.SIGINT), (interrupt + 20, signal.SIGKILL)) if interrupt else ()
        timers = [threading.Timer(delay, os.kill, (child.pid, number)) for delay, number in signals]
        for timer in timers:
            timer.start()
        _, status, usage = os.wait4(child.pid, 0)
        wall, child.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
        for timer in timers:
            timer.cancel()
        output.seek(0)
        errors.seek(0)
        cpu = usage.ru_utime + usage.ru_stime
        return Process(output.read(), errors.read(), child.returncode, cpu, wall, usage.ru_maxrss / 1024)


def run_cli(*arguments: object, cwd: Path | None = None) -> Process:
    return run_process([*arguments, "--json"], cwd)


def cpu_time(job: Callable[[], T]) -> tuple[T, float]:
    """A job's result and its CPU seconds, child processes included."""
    began = time.process_time() + sum(os.times()[2:4])
    result = job()
    return result, time.process_time() + sum(os.times()[2:4]) - began


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, printed row by row as results arrive."""
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(f'{c:.5g}' if isinstance(c, float) else str(c) for c in row)} |", flush=True)


def cpu_clock() -> AbstractContextManager[object]:
    """Inside, a `time` limit counts this process's CPU seconds: with one job, what an idle machine would give."""
    return mock.patch("time.time", time.process_time)


def geometric_mean(values: Iterable[float]) -> float:
    return statistics.geometric_mean(max(value, 1e-6) for value in values)
