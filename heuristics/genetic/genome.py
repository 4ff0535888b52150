"""Candidate models as arrays, and the model space in the same terms.

Each edge that a rule may use has a slot, and a term is a bit mask of slots. Since a slot carries its
edge's sign, no term can break one. A genome has a row per node: the number of prime implicants, then
their masks in ascending order, which are the ones of the rule's min-form bitstring.
"""

from collections.abc import Iterable
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.circuit import Circuit, build_circuit
from pyinfer.dynamics.lanes import lowest_bit
from pyinfer.dynamics.wiring import Wiring
from pyinfer.model.network import Network
from pyinfer.model.rule import Literal, Rule
from pyinfer.model.space import ModelSpace, RuleSpace
from pyinfer.runtime.jit import inline

MAX_SLOTS = 63
MAX_PRIMES = 64
WIDE = -1  # as a count: the first model's rule, which is too large for a row

Genome = NDArray[np.int64]  # (nodes, 1 + most primes)
Masks = NDArray[np.int64]

# The columns of `Loci.facts`.
SLOTS = 0  # how many
PAIRS = 1  # the even slots whose regulator has its other sign in the next slot
REQUIRED, NECESSARY = 2, 3  # regulators, a pair counting as its even slot
POOL, GROUPED = 4, 5
CONSTANTS = 6  # bit v: the rule may be constant v
INPUT = 7  # the term that would turn the node into an input, or -1 if it may become one
CANALISING = 8
DRAFTED = 9  # 1 if leaving the first model's rule counts as a change
GROUPS, CHOICES = 10, 12  # each the start and the end of the node's entries
CODE = 14  # where in the circuit the node's terms are written
FIRST_SPAN = 15  # three columns: the span of the first model's rule
FIRST_SIZE = 18  # its literals
INHIBITORS = 19


class Loci(NamedTuple):
    """What each node's rule may be."""

    facts: NDArray[np.int64]  # (nodes, 20)
    rows: NDArray[np.int32]  # (nodes, most slots) the state row in which a slot's literal holds
    groups: Masks
    choices: Genome  # the rules of nodes that must take one from a list
    first: Genome
    lottery: NDArray[np.int32]  # the nodes that can change, those with more edges more often
    # If not empty, these count in place of a rule's literals: the entry for its number of regulators and its form,
    # the last of that row for each repeat, and the very first for each edge of the graph that it leaves idle.
    rarity: NDArray[np.int64]  # (most regulators + 1, forms + 1)


class Codec:
    """Translates between networks and genomes. Nodes outside the wiring keep the first model's rules."""

    def __init__(self, space: ModelSpace, first: Network, draft: Network | None, wiring: Wiring) -> None:
        self.space, self.first, self.wiring = space, first, wiring
        self.slots = [_slots(space[node], first[node]) for node in wiring.nodes]
        self.primes = max((_most_primes(slots) for slots in self.slots), default=1)
        self.circuit: Circuit = build_circuit(first, wiring, spare=sum(map(self._room, self.slots)))
        self.loci = self._build_loci(draft)

    def _room(self, slots: list[Literal]) -> int:
        return _most_primes(slots) * len(slots) + 1

    def _mask(self, n: int, literals: Iterable[Literal]) -> int:
        present = set(literals)
        return sum(1 << slot for slot, literal in enumerate(self.slots[n]) if literal in present)

    def row(self, n: int, rule: Rule) -> list[int]:
        primes = rule.primes(limit=self.primes)
        if primes is None or not set(self.slots[n]).issuperset(rule.literals):
            return [WIDE] + [0] * self.primes
        return [len(primes), *sorted(self._mask(n, term) for term in primes)] + [0] * (self.primes - len(primes))

    def encode(self, network: Network) -> Genome:
        """A rule that is too large for a row is replaced by the first model's."""
        rows = np.array([self.row(n, network[node]) for n, node in enumerate(self.wiring.nodes)], np.int64)
        return np.where(rows[:, :1] == WIDE, self.loci.first, rows)

    def decode(self, genome: Genome) -> Network:
        rules = dict(self.first)
        for n, (count, *masks) in enumerate(genome.tolist()):
            if [count, *masks[:count]] != self.loci.first[n, : count + 1].tolist() and count != WIDE:
                terms = ([x for slot, x in enumerate(self.slots[n]) if mask >> slot & 1] for mask in masks[:count])
                rules[self.wiring.nodes[n]] = Rule.from_terms(terms)
        return Network(rules)

    def _build_loci(self, draft: Network | None) -> Loci:
        nodes, index = self.wiring.nodes, self.wiring.index
        facts, rows = [], np.zeros((len(nodes), max(1, *map(len, self.slots))), np.int32)
        groups: list[int] = []
        choices: list[list[int]] = []
        lottery: list[int] = []
        code = len(self.circuit.code) - sum(map(self._room, self.slots))
        for n, (node, slots) in enumerate(zip(nodes, self.slots)):
            space, rule = self.space[node], self.first[node]
            rows[n, : len(slots)] = [2 * index[name] + (sign < 0) for name, sign in slots]
            first_slot = {name: (name, sign) for name, sign in reversed(slots)}
            own_groups = [self._mask(n, group) for group in space.groups if group.issubset(slots)]
            own_choices = [row for choice in space.choices or () if (row := self.row(n, choice))[0] != WIDE]
            needed = space.required | space.necessary
            changeable = slots and needed <= first_slot.keys() and (space.choices is None or own_choices)
            lottery += [n] * min(len(slots), 8) * bool(changeable and (len(slots) > 1 or space.constants))
            facts.append([
                len(slots) if lottery[-1:] == [n] else 0,
                self._mask(n, (x for x in first_slot.values() if (x[0], -x[1]) in slots)),
                self._mask(n, (first_slot[name] for name in needed & first_slot.keys())),
                self._mask(n, (first_slot[name] for name in space.necessary & first_slot.keys())),
                self._mask(n, space.pool),
                self._mask(n, frozenset().union(*space.groups)),
                sum(1 << value for value in space.constants),
                -1 if space.may_be_input else self._mask(n, [(node, 1)]) or -1,
                space.canalising,
                draft is not None and draft[node] == rule,
                len(groups), len(groups) + len(own_groups),
                len(choices), len(choices) + len(own_choices),
                code,
                *self.circuit.span[n],
                rule.size,
                self._mask(n, (x for x in slots if x[1] < 0)),
            ])  # fmt: skip
            groups += own_groups
            choices += own_choices
            code += self._room(slots)
        return Loci(
            np.array(facts, np.int64),
            rows,
            np.array(groups, np.int64),
            np.array(choices, np.int64).reshape(-1, 1 + self.primes),
            np.array([self.row(n, self.first[node]) for n, node in enumerate(nodes)], np.int64),
            np.array(lottery, np.int32),
            np.zeros((0, 0), np.int64),
        )


def tidy(genomes: Genome) -> Genome:
    """Without what earlier rules left behind in the unused columns."""
    return np.where(np.arange(genomes.shape[-1]) <= np.maximum(genomes[..., :1], 0), genomes, 0)


def _slots(space: RuleSpace, first: Rule) -> list[Literal]:
    """Pairs come first. If edges outnumber slots, those named by mechanisms or used by the draft get one."""
    if space.fixed:
        return []
    needed = space.required | space.necessary
    literals = sorted(space.literals, key=lambda x: (x[0] not in needed, x[0] not in first.signs))[:MAX_SLOTS]
    return sorted(literals, key=lambda x: ((x[0], -x[1]) not in literals, x[0], -x[1]))


def _most_primes(slots: list[Literal]) -> int:
    """Prime implicants form an antichain."""
    return min(MAX_PRIMES, comb(len(slots), len(slots) // 2))


@inline
def express(loci: Loci, node: int, row: Masks, circuit: Circuit) -> None:
    """Write a node's rule into the circuit."""
    if row[0] == WIDE:
        for column in range(3):
            circuit.span[node, column] = loci.facts[node, FIRST_SPAN + column]
        return
    end = loci.facts[node, CODE]
    for t in range(1, row[0] + 1):
        mask = row[t]
        if mask == 0:
            circuit.code[end] = 4 * len(circuit.span)
            end += 1
        while mask:
            circuit.code[end] = 2 * loci.rows[node, lowest_bit(mask)]
            end += 1
            mask &= mask - 1
        circuit.code[end - 1] += 1
    circuit.span[node, 0], circuit.span[node, 1], circuit.span[node, 2] = loci.facts[node, CODE], end, 0


@inline
def copy_rule(source: Masks, target: Masks) -> None:
    for t in range(max(source[0], 0) + 1):
        target[t] = source[t]


@inline
def same_rule(one: Masks, other: Masks) -> bool:
    differing = 0
    for t in range(max(min(one[0], other[0]), 0) + 1):
        differing |= one[t] ^ other[t]
    return differing == 0
