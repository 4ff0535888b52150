"""CaDiCaL and RC2 (python-sat) within a budget."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar

from pysat.examples.rc2 import RC2Stratified
from pysat.formula import WCNF

from pyinfer.runtime.stopping import Stop

P = ParamSpec("P")
T = TypeVar("T")

BACK_END = "cadical195"
SLICE = 2000  # conflicts between two looks at the clock


class OutOfBudget(Exception):
    pass


class Cheapest(NamedTuple):
    cost: int  # no solution costs less
    true: frozenset[int] | None  # one that costs that much, if the budget sufficed


def in_a_thread(function: Callable[P, T]) -> Callable[P, T]:
    """On the main thread python-sat takes Ctrl-C for itself, and jumps out of the solver with an error."""

    @wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> T:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(function, *arguments, **keywords).result()

    return call


def solve_in_slices(solver: Any, assumptions: Sequence[int], until: float, stop: Stop) -> bool:
    """`until` counts all the conflicts that the solver has ever had."""
    while not stop and (left := until - solver.accum_stats()["conflicts"]) > 0:
        solver.conf_budget(int(min(SLICE, left + 1)))
        if (verdict := solver.solve_limited(assumptions)) is not None:
            return bool(verdict)
    raise OutOfBudget


@in_a_thread
def least_cost(
    clauses: Iterable[Sequence[int]], costs: Mapping[int, int], solve: Callable[[Any, Sequence[int]], bool]
) -> Cheapest:
    """`costs` are paid for true literals. `solve` asks the solver under assumptions, or raises `OutOfBudget`."""
    formula = WCNF()
    formula.hard = list(clauses)
    formula.nv = max(max(map(abs, clause), default=0) for clause in [*formula.hard, costs])
    for literal, cost in costs.items():
        formula.append([-literal], weight=cost)
    with RC2Stratified(formula, solver=BACK_END, minz=True) as maxsat:
        oracle, true = maxsat.oracle, None
        maxsat._call_oracle = lambda assumptions=(), **_: solve(oracle, assumptions)
        with suppress(OutOfBudget):
            true = maxsat.compute() if costs else solve(oracle, ()) and oracle.get_model()
        return Cheapest(maxsat.cost, frozenset(true) if true else None)
