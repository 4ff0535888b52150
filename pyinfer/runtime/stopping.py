"""How a deadline or Ctrl-C reaches the work.

A search looks at its `Stop` and returns what it has. Work that has no partial result, such as grounding or counting
attractors, is given none. It calls `tick` or runs in `abandonable`, and ends with `Stopped` soon after the stop that
its thread is `obeying`.
"""

import math
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar, cast

from pyinfer.runtime import clock

P = ParamSpec("P")
T = TypeVar("T")

POLL_SECONDS = 0.05
GRACE_SECONDS = 0.25  # in which work may still finish, so that a search can hand in what it has
WORKER = "pyinfer-abandonable"


class Stop:
    """Tells a task to return early. The deadline is on `clock`, and it alone reaches a remote worker."""

    def __init__(self, deadline: float = math.inf, flag: threading.Event | None = None) -> None:
        self.deadline = deadline
        self.flag = flag or threading.Event()

    def __bool__(self) -> bool:
        return self.flag.is_set() or clock.now() >= self.deadline

    @property
    def seconds_left(self) -> float:
        return self.deadline - clock.now()

    def __getstate__(self) -> tuple[float]:
        return (self.deadline + clock.lag(),)  # processes share only the wall clock

    def __setstate__(self, state: tuple[float]) -> None:
        self.deadline, self.flag = state[0] - clock.lag(), threading.Event()


class Stopped(BaseException):
    """Ends work that has no partial result. Like KeyboardInterrupt, it passes through handlers of errors."""


@dataclass
class _Watch:
    stop: Stop
    grace: float
    work: float  # that `tick` may still spend
    on_tick: Callable[[], object] = bool
    final: bool = False
    overdue: float = math.inf  # on the clock; known once the stop has been seen

    def check(self) -> None:
        if self.stop:
            self.overdue = min(self.overdue, clock.now() + self.grace)
        if self.work < 0 or clock.now() >= self.overdue:
            raise Stopped


_UNWATCHED = _Watch(Stop(), 0, math.inf)
_watch = ContextVar("watch", default=_UNWATCHED)


@contextmanager
def obeying(
    stop: Stop,
    grace: float = GRACE_SECONDS,
    work: float = math.inf,
    on_tick: Callable[[], object] | None = None,
    final: bool = False,
) -> Iterator[None]:
    """`work` limits the ticks inside, whatever the time; so it ends them at the same point in every run.

    What is `final` goes to the user, and no proof rests on it; it may leave out what is `optional`.
    """
    token = _watch.set(_Watch(stop, grace, work, on_tick or _watch.get().on_tick, final))
    try:
        yield
    finally:
        _watch.reset(token)


@contextmanager
def optional() -> Iterator[None]:
    """For work that only improves on an answer. In a `final` one it is the first to end, and the rest goes on."""
    with ExitStack() as stack:
        if _watch.get().final:
            stack.enter_context(suppress(Stopped))
            stack.enter_context(obeying(current_stop()))
        yield


def current_stop() -> Stop:
    return _watch.get().stop


def tick(microseconds: float = 0) -> None:
    """Tell of about so much work done, a few times a second at least."""
    watch = _watch.get()
    watch.work -= microseconds
    watch.on_tick()
    watch.check()


def ticking(items: Iterable[T], every: int = 2000) -> Iterator[T]:
    """For a long run of small jobs, such as the lines of a file."""
    for number, item in enumerate(items, 1):
        if not number % every:
            tick()
        yield item


def if_stopped(fallback: Any) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Makes a function return this in place of raising `Stopped`."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def call(*arguments: P.args, **keywords: P.kwargs) -> T:
            try:
                return function(*arguments, **keywords)
            except Stopped:
                return cast(T, fallback)

        return call

    return decorate


def obedient(task: Callable[..., T]) -> Callable[..., T]:
    """For another thread or machine, where it obeys what this thread does."""
    return partial(_obey, task, current_stop())


def _obey(task: Callable[..., T], stop: Stop, *arguments: Any) -> T:
    with obeying(stop):
        return task(*arguments)


def abandonable(call: Callable[[], T]) -> T:
    """For a library call that nothing can cut short. After `Stopped` it runs on, so its objects must be left alone."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name=WORKER).start()
    while not wait([outcome], POLL_SECONDS).done:
        tick()
    return outcome.result()


@contextmanager
def alarmed() -> Iterator[None]:
    """For a library call that only a signal can end. That takes the main thread, and a system with alarms."""

    def ring(*_: object) -> None:
        stack.callback(stop)  # whatever the library makes of the exception
        stop()

    def stop() -> None:
        raise Stopped

    with ExitStack() as stack:
        seconds = max(0.0, current_stop().seconds_left) + GRACE_SECONDS
        if (
            seconds < math.inf
            and hasattr(signal, "setitimer")
            and threading.current_thread() is threading.main_thread()
        ):
            stack.callback(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, ring))
            stack.callback(signal.setitimer, signal.ITIMER_REAL, *signal.setitimer(signal.ITIMER_REAL, seconds))
        yield


def has_abandoned_work() -> bool:
    """Python would wait for it before it exits."""
    return any(thread.name == WORKER for thread in threading.enumerate())
