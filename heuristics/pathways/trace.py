"""A launch's network and conflicts as formulas."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pyinfer.heuristics.pathways.launch import ENDLESS, GIVEN_RULE, NO_TERM, RECURRING, Circuitry, Launch, Words
from pyinfer.model.network import Network
from pyinfer.model.rule import Rule
from pyinfer.model.space import RuleStudy

MINIMISED_NODES = 7  # sympy takes seconds on wider functions, which are written as all their prime implicants
OBSTACLES = {
    RECURRING: "the conflict recurs",
    NO_TERM: "the rule never has that value",
    GIVEN_RULE: "that would change an input or a given rule",
    ENDLESS: "the launch has reached its limit of delays",
}


class Pathway(NamedTuple):
    """Where `condition` holds, `node` takes `value` at the next step."""

    condition: Rule
    node: str
    value: int

    def __str__(self) -> str:
        return f"{self.condition} => {self.node}={self.value}"


class Resolution(NamedTuple):
    winner: Pathway
    loser: Pathway
    narrowed: Pathway  # the loser, without the shared states
    delayed: tuple[Pathway, ...]  # from the shared states, they lead to where the rule gives the loser's value
    obstacle: str | None  # why there are none

    def __str__(self) -> str:
        fate = "is dropped" if self.narrowed.condition.constant == 0 else f"becomes [{self.narrowed}]"
        delayed = ", ".join(f"[{pathway}]" for pathway in self.delayed)
        effect = f"is not delayed, as {self.obstacle}" if self.obstacle else f"is delayed by {delayed}"
        return f"[{self.winner}] overrides [{self.loser}], which {fate}; its effect {effect}"


class Trace(NamedTuple):
    prenetwork: Network
    pathways: tuple[Pathway, ...]  # one per edge
    resolutions: tuple[Resolution, ...]


def read_rules(study: RuleStudy, circuitry: Circuitry, tables: Words) -> Network:
    """A rule that is as in the draft keeps its text."""
    nodes, first, kept = study.space.nodes, study.first_model, (tables == circuitry.draft).all(axis=1)
    return Network({n: first[n] if same else formula(row, nodes) for n, row, same in zip(nodes, tables, kept)})


def read_trace(study: RuleStudy, circuitry: Circuitry, launch: Launch) -> Trace:
    """Of a launch that resolved all its conflicts."""
    nodes = study.space.nodes
    pathways = [
        Pathway(formula(circuitry.literals[source, trigger], nodes), nodes[target], int(trigger == activates))
        for (source, target, activates), trigger in zip(circuitry.edges, launch.triggers)
    ]
    resolutions = []
    conflicts = launch.conflicts[: launch.tally[0]].tolist()
    for (node, value, mask, state, obstacle), rivals in zip(conflicts, launch.rivals):
        won, lost = rivals[value], rivals[1 - value]
        shared = formula(won & lost, nodes)
        resolutions.append(
            Resolution(
                Pathway(formula(won, nodes), nodes[node], value),
                Pathway(formula(lost, nodes), nodes[node], 1 - value),
                Pathway(formula(lost & ~won, nodes), nodes[node], 1 - value),
                tuple(Pathway(shared, name, state >> n & 1) for n, name in enumerate(nodes) if mask >> n & 1),
                OBSTACLES.get(obstacle),
            )
        )
    return Trace(read_rules(study, circuitry, launch.prenetwork), tuple(pathways), tuple(resolutions))


def formula(states: Words, nodes: Sequence[str]) -> Rule:
    """A short OR of ANDs that holds in exactly these states."""
    return _formula_of_bits(states.tobytes(), tuple(nodes))


@lru_cache(maxsize=1 << 12)
def _formula_of_bits(states: bytes, nodes: tuple[str, ...]) -> Rule:
    table = np.unpackbits(np.frombuffer(states, np.uint8), count=1 << len(nodes), bitorder="little")
    names: list[str] = []
    for name in reversed(nodes):  # from the highest bit down
        low, high = table.reshape(1 << len(names), 2, -1).swapaxes(0, 1)
        if np.array_equal(low, high):
            table = low
        else:
            names.append(name)
    return _minimise(table.tobytes(), names)


def _minimise(table: bytes, names: Sequence[str]) -> Rule:
    rule = _expand(table, names).simplified()
    if all(rule.signs.values()) or len(names) > MINIMISED_NODES:
        return rule  # a rule with one sign per regulator needs all its prime implicants
    from sympy import And, Not, Or, SOPform, symbols

    named = dict(zip(symbols(f"x:{len(names)}"), names))
    minimal = SOPform(list(named), [row for row, value in enumerate(table) if value])
    return Rule.from_terms(
        [(named[x.args[0]], -1) if isinstance(x, Not) else (named[x], 1) for x in And.make_args(term)]
        for term in Or.make_args(minimal)
    )


def _expand(table: bytes, names: Sequence[str]) -> Rule:
    """Shannon's expansion, on the first name."""
    if 0 not in table or 1 not in table:
        return Rule.always(table[0])
    low, high, name = table[: len(table) // 2], table[len(table) // 2 :], Rule.copy_of(names[0])
    if low == high:
        return _expand(low, names[1:])
    return ~name & _expand(low, names[1:]) | name & _expand(high, names[1:])
