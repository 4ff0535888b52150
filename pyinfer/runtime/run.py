"""One run's seed, budget, workers, progress and checkpoints, and the loop that every search uses."""

import dataclasses
import math
import signal
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypedDict, TypeVar

import click
import numpy as np

from pyinfer.runtime import clock
from pyinfer.runtime.checkpoint import Arrays, Checkpoint
from pyinfer.runtime.errors import InputError, TimedOut, did_you_mean, notice
from pyinfer.runtime.executors import Map, available_cores, open_workers
from pyinfer.runtime.stopping import Stop, Stopped, obedient, obeying

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

T = TypeVar("T")
Settings = TypeVar("Settings", bound="DataclassInstance")

CHECKPOINT_SECONDS = 2.0
LONG_SECONDS, UNITS = 10, ((86_400, "days"), (3600, "hours"), (60, "minutes"), (1, "seconds"))
CLOSING_SECONDS = 0.4
LAST_SECONDS = 0.7  # past the stop, for work without which there is no result
CLOSING_SHARE, MOST_CLOSING_SHARE = 0.04, 0.2  # of --time, kept for scoring and writing the result


class RunOptions(TypedDict, total=False):
    """How much to search, and where."""

    seed: int  # default 0
    effort: float  # multiplies the default amount of work
    time: float  # seconds for the whole run; overrides `effort`
    jobs: int  # default: all cores
    cluster: str  # address of a Dask scheduler
    progress: bool  # draw progress bars on stderr
    parameters: Mapping[str, str | float | bool]  # settings of the search method


class Round(NamedTuple):
    """What one round of a search hands back."""

    state: Arrays  # all that the next round needs
    work: float  # in the search's own unit; never derived from a clock
    evaluations: int  # candidates really scored
    score: float  # the best so far
    finished: bool = False


class Stage:
    """A part of a run with a budget: an amount of work or, under ``--time``, a share of the time left."""

    def __init__(self, run: "Run", name: str, work: float, share: float, parent: "Stage | None" = None) -> None:
        self.run, self.name, self.work = run, name, math.inf if run.timed else max(work, 1e-9)
        self.began = clock.now()
        self.stop: Stop = Stop(self.began + share * ((parent or run).stop.deadline - self.began), run.stop.flag)
        self.spent = 0.0
        self.round = 0
        self._parent = parent
        self._resumed_at = 0.0
        self._bar: Any = None
        self._exit = ExitStack()

    def __enter__(self) -> Self:
        """Inside, `show` draws a progress bar, and work that has no partial result obeys the stop."""
        self._exit.enter_context(obeying(self.stop, on_tick=self.show))
        if self.run.progress:
            from tqdm import tqdm

            layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
            self._bar = self._exit.enter_context(
                tqdm(desc=self.run.label + self.name, total=1.0, bar_format=layout, leave=False, miniters=0)
            )
        return self

    def __exit__(self, *exception: Any) -> None:
        self._exit.close()

    def show(self, best: float | None = None, note: str = "") -> None:
        if self._parent:
            self._parent.show(best, note)
        elif self._bar is not None:
            if best is not None or note:
                self._bar.set_postfix_str(note or f"best {best:.6g}", refresh=False)
            self._bar.update(self.fraction - self._bar.n)

    @contextmanager
    def part(self, share: float) -> Iterator["Stage"]:
        """A stage with this share of what is left; what it spends counts here too."""
        part = Stage(self.run, self.name, share * self.allowance, share, self)
        yield part
        self.spent += part.spent

    @property
    def fraction(self) -> float:
        """The part of the budget that is used."""
        if self.run.timed:
            return min(1.0, (clock.now() - self.began) / max(self.stop.deadline - self.began, 1e-9))
        return min(1.0, self.spent / self.work)

    @property
    def remaining(self) -> float:
        """The work left. Under ``--time`` it is estimated from the pace so far, and is infinite at first."""
        if not self.run.timed:
            return max(0.0, self.work - self.spent)
        done, used = self.spent - self._resumed_at, self.fraction
        return done * (1 - used) / used if done and used else math.inf

    @property
    def allowance(self) -> float:
        """The work that may still be done; under ``--time`` only the clock limits it."""
        return self.work - self.spent

    def affordable(self, per_second: float) -> float:
        """Like `allowance`, but under ``--time`` what the seconds left would buy at this pace."""
        return max(0.0, self.stop.seconds_left * per_second if self.run.timed else self.allowance)

    def rng(self) -> np.random.Generator:
        """Random numbers that depend only on the seed, the stage and the round."""
        return np.random.default_rng([self.run.seed, zlib.crc32(self.name.encode()), self.round])

    def search(self, state: Arrays, advance: Callable[[Arrays, "Stage"], Round]) -> Arrays:
        """Advance `state` round by round until the search finishes, the budget is spent or the user interrupts.

        A round must depend only on its state and `rng`, never on the number of workers; then a resumed
        run repeats an undisturbed one. Its tasks should look at `stop` about ten times a second.
        """
        run, evaluations, finished, best = self.run, 0, False, -math.inf
        if saved := run.checkpoint and run.checkpoint.get(self.name):
            self.spent, self.round, evaluations, finished = saved.pop("ledger").tolist()
            state, self.round, evaluations, self._resumed_at = saved, int(self.round), int(evaluations), self.spent
        with self, suppress(Stopped):
            while not finished and self.fraction < 1 and not self.stop:
                state, work, scored, score, finished = advance(state, self)
                self.spent, self.round, evaluations = self.spent + work, self.round + 1, evaluations + scored
                if score > best:
                    best = score
                    run.history.append((round(run.elapsed, 3), float(score)))
                self.show(best)
                # A round that was cut short may improve the result, but a resumed run must play it again.
                if not self.stop:
                    run.remember(
                        self.name, state | {"ledger": np.array([self.spent, self.round, evaluations, finished])}
                    )
        run.evaluations += evaluations
        return state


class Run:
    """Entered once around a job. While it is open, Ctrl-C and SIGTERM ask the job to stop."""

    def __init__(
        self, options: RunOptions | None = None, checkpoint: Checkpoint | None = None, label: str = ""
    ) -> None:
        """`label` stands before the names of its stages."""
        options = options or {}
        self.seed, self.effort = options.get("seed", 0), options.get("effort", 1.0)
        self.jobs, seconds = options.get("jobs", available_cores()), options.get("time", math.inf)
        for name, value in (("effort", self.effort), ("time", seconds), ("jobs", self.jobs), ("seed", self.seed + 1)):
            if not value > 0 or (name == "effort" and math.isinf(value)):
                raise InputError(f"--{name} must be a positive number, got {options.get(name)}")
        self.began, self.label = time.time(), label
        self.timed = math.isfinite(seconds)
        usable = min(seconds * (1 - CLOSING_SHARE), max(seconds - CLOSING_SECONDS, seconds * (1 - MOST_CLOSING_SHARE)))
        self.stop: Stop = Stop(clock.now() + usable)
        self.progress = options.get("progress", False)
        self.checkpoint = checkpoint
        self.evaluations = 0
        self.history: list[tuple[float, float]] = []  # (seconds, best score)
        self.options = options
        self._parameters = {name.replace("-", "_"): value for name, value in options.get("parameters", {}).items()}
        self._parameters_checked = False
        self._saved_at = time.time()
        self._map: Map = map
        self._exit = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if self.jobs > 1 or "cluster" in self.options:
                self._map = stack.enter_context(open_workers(self.jobs, self.options.get("cluster"), self.stop))
            if threading.current_thread() is threading.main_thread():
                for number in (signal.SIGINT, signal.SIGTERM):
                    stack.callback(signal.signal, number, signal.signal(number, self._interrupt) or signal.SIG_DFL)
            self._exit = stack.pop_all()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._exit.close()

    @contextmanager
    def needing(self, what: str) -> Iterator[None]:
        """For work without which the job has no result; it gets a moment more than the time."""
        try:
            with obeying(self.stop, LAST_SECONDS, final=True):
                yield
        except Stopped:
            raise self.cut_short(what) from None

    def cut_short(self, what: str) -> BaseException:
        """To raise if the stop came before `what`."""
        return KeyboardInterrupt() if self.interrupted else TimedOut(f"--time ran out before {what}; allow more")

    @property
    def cause(self) -> str:
        """Why a result is not complete."""
        return "interrupted" if self.interrupted else "out of --time"

    def _interrupt(self, *_: object) -> None:
        if self.interrupted:  # asked twice: do not wait for the result
            raise KeyboardInterrupt
        self.stop.flag.set()

    @property
    def interrupted(self) -> bool:
        return self.stop.flag.is_set()

    @property
    def elapsed(self) -> float:
        return time.time() - self.began

    def part(self, share: float, parameters: Mapping[str, str | float | bool]) -> "Run":
        """A job within this one, with a share of its effort or of the time left. It is not to be entered."""
        seconds = max(share * self.stop.seconds_left, 1e-3)
        part = Run(self.options | {"effort": share * self.effort, "time": seconds, "parameters": parameters})
        part.stop.flag, part._map = self.stop.flag, self._map
        return part

    def foretell(self, seconds: float, what: str, advice: str) -> None:
        """Tell how long something will take, if that is long."""
        if seconds >= LONG_SECONDS:
            count, unit = next((seconds / size, unit) for size, unit in UNITS if seconds >= 2 * size)
            cut = ", more than --time allows" * (seconds > self.stop.seconds_left)
            notice(f"{what} will take about {float(f'{count:.2g}'):,.0f} {unit}{cut}; {advice}")

    def stage(self, name: str, work: float, share: float = 1.0) -> Stage:
        """`work` is the budget at effort 1. `name` is shown to the user, and is unique within the run."""
        return Stage(self, name, work * self.effort, share)

    def closing(self, name: str, work: float) -> Stage:
        """For a description of the result, which gets some work at any effort, and a moment even if the time is up."""
        stage = Stage(self, name, work * max(1, self.effort), 1.0)
        stage.stop.deadline = max(stage.stop.deadline, clock.now() + CLOSING_SECONDS)
        return stage

    def map(self, task: Callable[..., T], *arguments: Iterable[Any]) -> Iterator[T]:
        """Results in order. `task` is a pure module-level function whose arguments pickle.

        Tasks that have not started are dropped when the iterator is.
        """
        columns = list(zip(*zip(*arguments)))  # Dask takes no endless iterators
        return self._map(obedient(task), *columns) if columns else iter(())

    def resumes(self, stage: str) -> bool:
        return bool(self.checkpoint and self.checkpoint.get(stage))

    def remember(self, stage: str, state: Arrays) -> None:
        if self.checkpoint:
            self.checkpoint.put(stage, state)
            if time.time() - self._saved_at > CHECKPOINT_SECONDS:
                self._saved_at = time.time()
                try:
                    self.checkpoint.save()
                except InputError as error:  # space may be freed before the result is due
                    notice(f"{error}; the search goes on without checkpoints")
                    self._saved_at = math.inf

    def check_parameters(self, *defaults: "DataclassInstance") -> None:
        """For a job with several dataclasses of settings: refuse a ``--param`` that none of them has."""
        known = [field.name for settings in defaults for field in dataclasses.fields(settings)]
        for name in self._parameters:
            if name not in known:
                raise InputError(f"unknown parameter {name!r}{did_you_mean(name, known)}; use {', '.join(known)}")
        self._parameters_checked = True

    def settings(self, defaults: Settings) -> Settings:
        """A method's dataclass of settings, with the user's ``--param NAME=VALUE`` applied."""
        if not self._parameters_checked:
            self.check_parameters(defaults)
        given = {}
        for name, default in dataclasses.asdict(defaults).items():
            if name in self._parameters:
                text = str(self._parameters[name]).removesuffix(".0")
                try:
                    given[name] = click.types.convert_type(type(default))(text)
                except click.BadParameter:
                    expected = {bool: "true or false", int: "a whole number"}.get(type(default), "a number")
                    raise InputError(f"parameter {name} must be {expected}, got {text!r}") from None
        return dataclasses.replace(defaults, **given)
