"""Every rule that a node may have, where they are few."""

import math
from functools import cache
from itertools import product

from pyinfer.model.rule import Rule
from pyinfer.model.space import RuleSpace

MOST_FUNCTIONS = 8000  # five regulators of one sign each have 7,581
Signs = tuple[int, ...]  # of each regulator; 0 if it may act both ways


def functions(space: RuleSpace) -> float:
    """How many respect its signs; infinite if they are too many to list. Mechanisms may allow far fewer."""
    if space.choices is not None:
        return len(space.choices)
    tables = _tables(tuple(sorted(space.signs.values(), key=abs, reverse=True)))
    return math.inf if tables is None else len(tables)


def all_rules(space: RuleSpace) -> tuple[Rule, ...]:
    """Shortest first. Ask `functions` before.

    >>> list(map(str, all_rules(RuleSpace("C", (("A", 1), ("B", -1))))))
    ['!B', 'A', 'A & !B', 'A | !B']
    """
    if space.choices is not None:
        return space.choices
    signs = space.signs
    names = sorted(signs, key=lambda name: abs(signs[name]), reverse=True)
    shapes = _shapes(tuple(signs[name] for name in names))
    rules = (Rule.from_terms([(names[v], sign) for v, sign in term] for term in shape) for shape in shapes)
    return tuple(sorted(filter(space.allows, rules), key=lambda rule: (rule.size, str(rule))))


@cache
def _tables(signs: Signs) -> list[int] | None:
    """Truth tables, in which the last regulator tells the upper half from the lower."""
    if not signs:
        return [0, 1]
    if len(signs) > 5 or (halves := _tables(signs[:-1])) is None or len(halves) ** 2 > 4 * MOST_FUNCTIONS:
        return None
    width, sign = 1 << len(signs) - 1, signs[-1]
    pairs = ((low, high) for low, high in product(halves, repeat=2) if not (0, low & ~high, high & ~low)[sign])
    tables = [low | high << width for low, high in pairs]
    return tables if len(tables) <= MOST_FUNCTIONS else None


@cache
def _shapes(signs: Signs) -> list[list[list[tuple[int, int]]]]:
    """The prime implicants of each table, over numbered regulators."""
    rows = range(1 << len(signs))
    cubes = {}  # and the rows in which they hold
    for ways in product(*((0, sign) if sign else (0, 1, -1) for sign in signs)):
        cube = tuple((v, way) for v, way in enumerate(ways) if way)
        cubes[cube] = sum(1 << row for row in rows if all((row >> v & 1) == (way > 0) for v, way in cube))

    def primes(table: int) -> list[list[tuple[int, int]]]:
        implicants = {cube: None for cube, held in cubes.items() if not held & ~table}
        return [list(c) for c in implicants if all(c[:i] + c[i + 1 :] not in implicants for i in range(len(c)))]

    return list(map(primes, _tables(signs) or ()))
