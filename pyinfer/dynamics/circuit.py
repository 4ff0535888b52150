"""Rules and clamps as arrays, and a rule's value in all lanes at once.

A state has two rows per node: 2n holds the lanes in which node n may be fixed on, 2n + 1 those in
which it may be fixed off. One more node, always on, comes last.
"""

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.lanes import LANES, Lanes, Rows, load, new_rows, no_lanes, pack, store
from pyinfer.dynamics.wiring import Wiring
from pyinfer.model.rule import Rule
from pyinfer.runtime.jit import inline

MAX_LISTED_TERMS = 64  # past this walking the BDD is faster, and past so many literals it may be


class Circuit(NamedTuple):
    """A rule is all its prime implicants, or its BDD.

    A term list has a code per literal: twice its state row, plus 1 if it ends a term. A BDD has three
    per decision: the state row of its variable, then its low and its high child.
    """

    span: NDArray[np.int32]  # (nodes, 3) where a node's codes start and end, and 1 if they are a BDD
    code: NDArray[np.int32]
    decisions: Rows  # (2 * (largest BDD + 2),) scratch
    feedback: NDArray[np.int32]
    near: NDArray[np.int64]  # (nodes,) in the bit set of the nodes that n regulates, the word that n itself is in
    target_start: NDArray[np.int32]  # (nodes + 1,) node n owns targets[target_start[n]:target_start[n + 1]]
    targets: NDArray[np.int64]  # (entries, 2) the number and the value of each other word


class Conditions(NamedTuple):
    """Conditions in blocks of LANES."""

    initial: Rows  # (blocks, 2 * nodes + 2) the state before any rule is applied
    clamped: Rows  # (blocks, nodes)
    used: Rows  # (blocks,) the lanes that hold a condition


def own_copy(circuit: Circuit) -> Circuit:
    """A circuit that a task may write to."""
    return copy.deepcopy(circuit)._replace(decisions=new_rows(len(circuit.decisions)))


def encode_rule(rule: Rule, index: Mapping[str, int]) -> tuple[list[int], bool]:
    """A rule's codes, and whether they are a BDD."""
    rows = [2 * index.get(name, 0) for name in rule.names]
    cubes = rule.function.primes(MAX_LISTED_TERMS)
    if cubes is None or ((size := sum(map(len, cubes))) > MAX_LISTED_TERMS and size > 4 * len(rule.function.diagram)):
        return [code for v, low, high in rule.function.diagram for code in (rows[v], low, high)], True
    codes: list[int] = []
    for cube in cubes:
        codes += [2 * (rows[v] + (sign < 0)) for v, sign in cube] or [4 * len(index)]
        codes[-1] += 1
    return codes, False


def build_circuit(rules: Mapping[str, Rule], wiring: Wiring, spare: int = 0) -> Circuit:
    """`spare` codes are left free at the end, for a search to write rules into."""
    span, largest = [], 0
    code: list[int] = []
    targets: list[dict[int, int]] = [{} for _ in wiring.nodes]
    for n, node in enumerate(wiring.nodes):
        codes, is_bdd = encode_rule(rules[node], wiring.index)
        span.append((len(code), len(code) + len(codes), is_bdd))
        code += codes
        largest = max(largest, is_bdd * len(codes) // 3)
        for source in wiring.regulators[node]:
            words = targets[wiring.index[source]]
            words[n >> 6] = words.get(n >> 6, 0) | 1 << (n & 63)
    near = [words.pop(n >> 6, 0) for n, words in enumerate(targets)]
    return Circuit(
        np.array(span, np.int32).reshape(-1, 3),
        np.concatenate([np.array(code, np.int32), np.zeros(spare, np.int32)]),
        new_rows(2 * largest + 4),
        np.array(wiring.feedback, np.int32),
        np.array(near, np.uint64).view(np.int64),
        np.cumsum([0, *map(len, targets)], dtype=np.int32),
        np.array([entry for words in targets for entry in words.items()], np.uint64).reshape(-1, 2).view(np.int64),
    )


def build_conditions(conditions: Sequence[Iterable[tuple[str, int]]], wiring: Wiring) -> Conditions:
    """Condition c is lane c % LANES of block c // LANES. Clamps on nodes outside the wiring have no effect."""
    nodes, blocks, index = len(wiring.nodes), -(-len(conditions) // LANES), wiring.index
    clamps = [
        (c, 2 * index[node] + value) for c, pairs in enumerate(conditions) for node, value in pairs if node in index
    ]
    lane, row = np.array(clamps, np.int64).reshape(-1, 2).T
    ruled_out = new_rows(blocks, 2 * nodes + 2)
    np.bitwise_or.at(ruled_out, (lane // LANES, row, lane % LANES // 64), np.uint64(1) << (lane % 64).astype(np.uint64))
    ruled_out[:, -1] = ~np.uint64(0)
    clamped = np.bitwise_or(ruled_out[:, 0:-2:2], ruled_out[:, 1:-2:2], out=new_rows(blocks, nodes))
    used = pack((np.arange(blocks * LANES) < len(conditions)).reshape(blocks, LANES))
    return Conditions(np.invert(ruled_out, out=ruled_out), clamped, used)


@inline
def apply_rule(circuit: Circuit, node: int, state: Rows, base: int) -> tuple[Lanes, Lanes]:
    """The lanes in which the rule may be fixed on, and off, in the state that starts at row `base`.

    This is exact in a lane where no regulator has both bits, and monotone everywhere.
    """
    code, start, end = circuit.code, circuit.span[node, 0], circuit.span[node, 1]
    on, off = no_lanes(), ~no_lanes()
    if circuit.span[node, 2]:
        below = circuit.decisions
        store(below, 0, on), store(below, 1, off), store(below, 2, off), store(below, 3, on)
        for i in range((end - start) // 3):
            row, low, high = code[start + 3 * i], 2 * code[start + 3 * i + 1], 2 * code[start + 3 * i + 2]
            up, down = load(state, base + row), load(state, base + row + 1)
            on = (up & load(below, high)) | (load(below, low) & (down | load(below, high)))
            off = (up & load(below, high + 1)) | (load(below, low + 1) & (down | load(below, high + 1)))
            store(below, 2 * i + 4, on), store(below, 2 * i + 5, off)
        return on, off
    holds, fails = off, on
    for i in range(start, end):
        literal = code[np.uint32(i)]
        holds &= load(state, base + (literal >> 1))
        fails |= load(state, base + (literal >> 1 ^ 1))
        if literal & 1:
            on |= holds
            off &= fails
            holds, fails = ~no_lanes(), no_lanes()
    return on, off
