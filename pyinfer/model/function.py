"""Boolean functions of numbered variables, held as BDDs.

Variables are positions, not names, so all rules of one shape share one `Function` and its analysis.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple, cast

from oxidd.bdd import BDDFunction, BDDManager
from oxidd.util import DDMemoryError

from pyinfer.runtime.errors import LimitError

MAX_REGULATORS = 256
MAX_BDD_NODES = 1 << 22
MAX_DIAGRAM = 200_000

# A program is a formula in postfix order: a number >= 0 pushes that variable.
FALSE, TRUE, NOT, AND, OR = -1, -2, -3, -4, -5
Program = tuple[int, ...]
Cube = tuple[tuple[int, int], ...]  # (variable, sign): +1 needs it on, -1 off


class Decision(NamedTuple):
    """A BDD node. Children index the diagram shifted by two: 0 is false and 1 is true."""

    variable: int
    low: int
    high: int


@cache
def _operands() -> list[BDDFunction]:
    """Indexed by a program's code, so the constants come last."""
    manager = BDDManager(MAX_BDD_NODES, 1 << 16, 1)
    return [*map(manager.var, manager.add_vars(MAX_REGULATORS)), manager.true(), manager.false()]


def variable_bdd(variable: int) -> BDDFunction:
    return _operands()[variable]


def _too_large() -> LimitError:
    return LimitError(f"the rule needs a decision diagram of over {MAX_DIAGRAM:,} nodes; split it over helper nodes")


def run_program(program: Iterable[int], operands: Sequence[Any]) -> Any:
    """A formula's value for any operands with ~, & and |: one for each variable, then true and false.

    >>> run_program((0, 1, NOT, AND), [0b1100, 0b1010, 0b1111, 0]) == 0b0100
    True
    """
    stack: list[Any] = []
    for code in program:
        if code >= TRUE:
            stack.append(operands[code])
        elif code == NOT:
            stack[-1] = ~stack[-1]
        else:
            right = stack.pop()
            stack[-1] = stack[-1] & right if code == AND else stack[-1] | right
    return stack[0]


def build_bdd(program: Iterable[int]) -> BDDFunction:
    with suppress(DDMemoryError):  # its traceback holds the parts, so they can be freed only afterwards
        return cast(BDDFunction, run_program(program, _operands()))
    _operands()[TRUE].manager.gc()
    raise _too_large()


class Function:
    """What is known about one function. Get it from `function_of`."""

    def __init__(self, bdd: BDDFunction) -> None:
        if bdd.node_count() > MAX_DIAGRAM:
            raise _too_large()
        self.bdd = bdd
        self.constant: int | None = 1 if bdd.valid() else None if bdd.satisfiable() else 0
        self._primes: dict[tuple[int, int], tuple[Cube, ...] | None] = {}

    @cached_property
    def _nodes(self) -> dict[BDDFunction, tuple[int, BDDFunction, BDDFunction]]:
        """Inner nodes with their variable, low and high child; children come first."""
        nodes: dict[BDDFunction, tuple[int, BDDFunction, BDDFunction]] = {}

        def visit(node: BDDFunction) -> None:
            if node not in nodes and (children := node.cofactors()):
                high, low = children
                visit(low)
                visit(high)
                nodes[node] = (node.node_var() or 0, low, high)

        visit(self.bdd)
        return nodes

    @cached_property
    def diagram(self) -> tuple[Decision, ...]:
        """The BDD as plain data, root last; empty for a constant."""
        index = {_operands()[FALSE]: 0, _operands()[TRUE]: 1} | {node: i for i, node in enumerate(self._nodes, 2)}
        return tuple(Decision(variable, index[low], index[high]) for variable, low, high in self._nodes.values())

    @cached_property
    def signs(self) -> dict[int, int]:
        """For each variable with an effect: +1 if it only activates, -1 if it only inhibits, else 0."""
        signs: dict[int, int] = {}
        for variable, low, high in self._nodes.values():
            sign = 1 if low.imp(high).valid() else -1 if high.imp(low).valid() else 0
            signs[variable] = sign if signs.get(variable, sign) == sign else 0
        return dict(sorted(signs.items()))

    def primes(self, limit: int, value: int = 1) -> tuple[Cube, ...] | None:
        """All prime implicants of the function (or, for value 0, of its negation); None if more than `limit`."""
        if (limit, value) not in self._primes:
            self._primes[limit, value] = _primes(self.bdd if value else ~self.bdd, limit, {})
        return self._primes[limit, value]

    def __call__(self, values: Sequence[int]) -> int:
        node = len(self.diagram) + 1 if self.constant is None else self.constant
        while node > 1:
            variable, low, high = self.diagram[node - 2]
            node = high if values[variable] else low
        return node


def _primes(node: BDDFunction, limit: int, known: dict[BDDFunction, tuple[Cube, ...]]) -> tuple[Cube, ...] | None:
    """A prime either ignores the top variable, or is a prime of just one cofactor joined with its literal."""
    if not (children := node.cofactors()):
        return ((),) if node.valid() else ()
    if node not in known:
        high, low = children
        if (shared := _primes(low & high, limit, known)) is None:
            return None
        found, seen = list(shared), set(shared)
        for sign, child in ((1, high), (-1, low)):
            if (cubes := _primes(child, limit, known)) is None:
                return None
            found += [((node.node_var() or 0, sign), *cube) for cube in cubes if cube not in seen]
        if len(found) > limit:
            return None
        known[node] = tuple(found)
    return known[node]


_cached_nodes = [0]


@lru_cache(maxsize=1 << 14)
def function_of(program: Program) -> Function:
    function = Function(build_bdd(program))
    # This cache keeps its BDDs alive, so it must never come near filling the manager.
    _cached_nodes[0] += function.bdd.node_count()
    if _cached_nodes[0] > MAX_BDD_NODES // 4:
        _cached_nodes[0] = 0
        function_of.cache_clear()
        function.bdd.manager.gc()
    return function
