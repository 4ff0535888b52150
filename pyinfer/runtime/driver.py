"""Runs clingo on our encodings, within a budget."""

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal

import clingo

from pyinfer.runtime.stopping import POLL_SECONDS, Stop, abandonable, tick

Answer = Literal["satisfiable", "unsatisfiable", "undecided"]


@cache
def encoding(*names: str) -> str:
    """The text of files in encodings/, named without ``.lp``."""
    return "\n".join((files("pyinfer.encodings") / f"{name}.lp").read_text("utf-8") for name in names)


@lru_cache(maxsize=1 << 16)
def quoted(text: str) -> str:
    r"""A user's text as an ASP string, whatever it contains.

    >>> print(quoted('a"). b'))
    "a\"). b"
    """
    return str(clingo.String(text.replace("\0", "")))


def fact(predicate: str, *arguments: object) -> str:
    """Arguments are numbers or ASP terms; pass users' text through `quoted`."""
    return f"{predicate}({','.join(map(str, arguments))})." if arguments else f"{predicate}."


def _tell_errors(code: clingo.MessageCode, message: str) -> None:
    """The solver's remarks on its options, which `--warn=none` lets through, mean nothing to a user."""
    if code == clingo.MessageCode.RuntimeError:
        print(message, file=sys.stderr)


def new_control(program: str, facts: Iterable[str] = (), arguments: Sequence[str] = ()) -> clingo.Control:
    """A solver with the program and facts added, not yet ground."""
    control = clingo.Control(["--warn=none", *arguments], logger=_tell_errors)
    control.add("base", [], "\n".join(facts))
    control.add("base", [], program)
    return control


def ground(control: clingo.Control) -> None:
    """The base program. After `Stopped`, here or in `grow` or `solve`, the control must not be used again."""
    abandonable(control.ground)


def grow(control: clingo.Control, step: int, facts: Iterable[str]) -> None:
    """Ground new facts with the program `stepwise`. In both, the constant `step` stands for this number."""
    name, number = f"facts{step}", [clingo.Number(step)]
    control.add(name, ["step"], "".join(facts))
    abandonable(lambda: control.ground([(name, number), ("stepwise", number)]))


def solve(
    control: clingo.Control,
    stop: Stop | None,
    on_model: Callable[[clingo.Model], bool | None] | None = None,
    assumptions: Sequence[int] = (),
    conflicts: float | None = None,
    on_core: Callable[[Sequence[int]], None] | None = None,
) -> clingo.SolveResult:
    """Solve until done, until `conflicts` are used up (which is repeatable) or until `stop`.

    Without one, an unfinished answer is of no use, and ends in `Stopped`.
    """
    limit = "umax" if conflicts is None or conflicts >= 2**32 - 1 else str(max(1, int(conflicts)))
    control.configuration.solve.solve_limit = limit  # type: ignore[union-attr]
    # The call itself preprocesses the program, which cannot be cancelled.
    with abandonable(lambda: control.solve(assumptions=list(assumptions), on_model=on_model, async_=True)) as handle:
        while not handle.wait(POLL_SECONDS):
            if stop is None:
                tick()
            elif stop:
                handle.cancel()
        result: clingo.SolveResult = handle.get()
        if on_core and result.unsatisfiable:
            on_core(handle.core())
        return result


def answer(result: clingo.SolveResult) -> Answer:
    return "satisfiable" if result.satisfiable else "unsatisfiable" if result.unsatisfiable else "undecided"


def conflicts_spent(control: clingo.Control) -> int:
    """The conflicts of the last solve call."""
    return int(control.statistics["solving"]["solvers"]["conflicts"])
