"""The `weighted` family of a study as arrays, and the way back to BioModelAnalyzer's formulas."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.multilevel import FREE, held_levels
from pyinfer.dynamics.weighted import MAX, SUM, TABLE, Topology, Weights
from pyinfer.evidence.levels import Held
from pyinfer.formats.models.target_syntax import parse_target
from pyinfer.model.multilevel import MultilevelNetwork, Relationship
from pyinfer.model.target import Target, constant_target
from pyinfer.model.weighted import WeightedStudy, wrong_signs
from pyinfer.runtime.errors import LimitError

HEAVIEST = 4  # weight, with the regulator read in its target's range
LARGEST_SUM = 15_000  # so that a sum and a bias fit in 16 bits
LARGEST_TABLE = 1 << 20
MOST_CELLS = 20_000_000  # variables times conditions


class Style(NamedTuple):
    """A plain model: one rule of thumb for all variables."""

    activation: float  # the weight of a lone activator
    inhibition: float
    sharing: float  # weights are divided by the number of like inputs to this power: 0 sums and 1 averages
    basal: float  # the share of its inhibitors' full effect that the bias of an activated variable offsets
    source: float  # the share of its range at which a variable without regulators rests


class Lattice:
    """Nodes are the variables in an order of their own: first the `relevant` ones, which can reach a reading."""

    def __init__(self, study: WeightedStudy, fineness: int = 8) -> None:
        """`fineness` is the number of steps from a weight of 0 to 1."""
        self.network = network = study.space.network
        # A draft that only has constants and empty formulas is a graph; in any other, an empty formula is a choice.
        self.repairing = bool(study.draft and any(v.target and v.target.reads for v in study.draft.variables))
        self.given = _given_targets(study, self.repairing)
        model = replace(network, variables=tuple(v._replace(target=t) for v, t in zip(network.variables, self.given)))
        self.frozen = [name in study.space.fixed or name in network.constants for name in network.nodes]
        links = [sorted(set(pairs), key=lambda pair: (-pair[1], pair[0])) for pairs in network.regulators]
        for i, target in enumerate(self.given):
            signed = set() if self.frozen[i] else {source for source, _ in links[i]}
            extra = [(source, 0) for source in model.inputs(i) if source not in signed] if target else []
            links[i] = extra if self.frozen[i] else links[i] + extra
        observed = {network.index[node] for block in study.evidence for _, node in block.measured()}
        self.order, self.relevant = _ordered(links, observed)
        self.rank = np.argsort(self.order)
        pairs = [(self.rank[source], sign, node) for node, i in enumerate(self.order) for source, sign in links[i]]
        self.source, self.sign, self.owner = np.array(pairs, np.int64).reshape(-1, 3).T
        self.low, high = np.array([network.variables[i].range for i in self.order]).T
        self.span = high - self.low
        self.start = np.searchsorted(self.owner, np.arange(len(self.order) + 1))
        widest = np.ones(len(self.order))
        np.maximum.at(widest, self.owner, self.span[self.source] / np.maximum(self.span[self.owner], 1))
        self.shift = np.log2(fineness * widest).astype(np.int64)
        # What a weight of 1 is in the kernels, whose levels are not converted between ranges.
        self.unit = (1 << self.shift[self.owner]) * self.span[self.owner] / np.maximum(self.span[self.source], 1)
        room = LARGEST_SUM // np.maximum(self.per_node(self.span[self.source]), 1)[self.owner]
        self.heaviest = np.minimum(HEAVIEST * self.unit, room).astype(np.int16) * (
            self.sign * self.span[self.source] != 0
        )
        self.wiring = self._wiring(model)

    def per_node(self, values: NDArray[Any]) -> NDArray[Any]:
        """Sums over the edges that enter each node."""
        return np.bincount(self.owner, values, len(self.order))

    def _wiring(self, model: MultilevelNetwork) -> Topology:
        tables, filled = [np.zeros(0, np.int8)], 0
        table_start, stride = np.full(len(self.order), -1), np.zeros(len(self.source), np.int32)
        for node, i in enumerate(self.order):
            if self.given[i] is None:
                continue
            if (table := model.table(i, most=LARGEST_TABLE if node < self.relevant else 0)) is None:
                if node >= self.relevant:  # it is kept, and never simulated
                    table_start[node] = 0
                elif self.frozen[i]:
                    raise LimitError(
                        f"{model.nodes[i]!r} has over {LARGEST_TABLE:,} input combinations; it cannot be fixed"
                    )
                continue
            sources = self.source[self.start[node] : self.start[node + 1]].tolist()
            varying = [self.rank[source] for source in model.inputs(i) if self.span[self.rank[source]]]
            for axis, source in enumerate(varying):
                stride[self.start[node] + sources.index(source)] = math.prod(table.shape[axis + 1 :])
            table_start[node], filled = filled, filled + table.size
            tables.append((table.ravel() - self.low[node]).astype(np.int8))
        used = self.start[self.relevant]
        by_source = np.argsort(self.source[:used], kind="stable")
        reader_start = np.searchsorted(self.source[by_source], np.arange(len(self.order) + 1))
        split = self.start[:-1] + self.per_node(self.sign > 0)
        return Topology(
            start=self.start.astype(np.uint32),
            split=split.astype(np.uint32),
            source=self.source.astype(np.uint32),
            reader_start=reader_start.astype(np.uint32),
            reader=self.owner[by_source].astype(np.uint32),
            span=self.span.astype(np.int16),
            shift=self.shift.astype(np.int16),
            table_start=table_start,
            stride=stride,
            table=np.concatenate(tables),
        )

    def held(self, conditions: Sequence[Held]) -> NDArray[np.int16]:
        """(relevant nodes, conditions), negative where a node is free."""
        if self.relevant * len(conditions) > MOST_CELLS:
            raise LimitError(f"variables times distinct conditions exceed the limit of {MOST_CELLS:,}; split the study")
        levels = held_levels(self.network, conditions).T[self.order[: self.relevant]]
        return np.where(levels == FREE, FREE, levels - self.low[: self.relevant, None]).astype(np.int16)

    def plain(self, style: Style) -> Weights:
        """The model of a style; a variable with a given formula keeps it."""
        activators, inhibitors = self.per_node(self.sign > 0), self.per_node(self.sign < 0)
        alike = np.maximum(np.where(self.sign > 0, activators[self.owner], inhibitors[self.owner]), 1)
        share = np.where(self.sign > 0, style.activation, style.inhibition) / alike**style.sharing
        weight = np.minimum(np.maximum(np.rint(share * self.unit), 1), self.heaviest)
        inhibition = self.per_node(weight * self.span[self.source] * (self.sign < 0))
        top = self.span << self.shift
        bias = np.where(activators, style.basal * inhibition, np.where(inhibitors, top, style.source * top))
        form = np.where(self.wiring.table_start >= 0, TABLE, SUM)
        return Weights(weight.astype(np.int16), np.rint(bias).astype(np.int16), form.astype(np.int16))

    def model(self, rules: Weights) -> MultilevelNetwork:
        """The network with these rules, and without the relationships that have no effect."""
        full = self._with(self.network, rules, range(len(self.order)))
        lean, essences = rules._replace(weight=rules.weight.copy()), {}
        for node, i in enumerate(self.order):
            if rules.form[node] != TABLE and isinstance(essence := full.essence(i), tuple):
                for edge in range(self.start[node], self.start[node + 1]):
                    if rules.weight[edge] and self.order[self.source[edge]] not in essence[0]:
                        lean.weight[edge], essences[node] = 0, essence
        model = self._with(full, lean, essences)
        # In a minimum, an input can matter although its level does not.
        spoilt = [node for node, essence in essences.items() if model.essence(self.order[node]) != essence]
        rules = rules._replace(weight=np.where(np.isin(self.owner, spoilt), rules.weight, lean.weight))
        model, at = self._with(model, rules, spoilt), self.network.position
        ends = zip(self.source.tolist(), self.owner.tolist(), self.sign.tolist(), rules.weight.tolist())
        alive = {(self.order[source], self.order[owner], sign) for source, owner, sign, weight in ends if weight}

        def kept(link: Relationship) -> bool:
            source, target = at[link.source], at[link.target]
            return bool(rules.form[self.rank[target]] == TABLE) or (source, target, link.sign) in alive

        return replace(model, relationships=tuple(filter(kept, model.relationships)))

    def _with(self, model: MultilevelNetwork, rules: Weights, nodes: Iterable[int]) -> MultilevelNetwork:
        variables = list(model.variables)
        for node in nodes:
            variables[self.order[node]] = variables[self.order[node]]._replace(target=self._target(rules, node))
        return replace(model, variables=tuple(variables))

    def _target(self, rules: Weights, node: int) -> Target | None:
        if rules.form[node] == TABLE:
            return self.given[self.order[node]]
        low, span, scale = int(self.low[node]), int(self.span[node]), 1 << int(self.shift[node])
        constant = Fraction(int(rules.bias[node]), scale) + low
        edges = [edge for edge in range(self.start[node], self.start[node + 1]) if rules.weight[edge]]
        if not edges:
            return constant_target(max(low, min(low + span, math.floor(constant + Fraction(1, 2)))))
        ratios = [Fraction(span, int(self.span[self.source[edge]])) for edge in edges]
        if any(ratio.denominator & (ratio.denominator - 1) for ratio in ratios):
            constant += Fraction(1, 2 * scale)  # such a conversion is inexact in binary, so no sum may end in a half
        weights = [Fraction(int(rules.weight[edge]), scale) / ratio for edge, ratio in zip(edges, ratios)]
        divisor = math.lcm(constant.denominator, *(weight.denominator for weight in weights))
        up: list[str] = []
        down: list[str] = []
        for edge, weight in zip(edges, weights):
            name = f"var({self.network.variables[self.order[self.source[edge]]].id})"
            term = ("" if weight * divisor == 1 else f"{weight * divisor}*") + (f"({name}-{low})" if low else name)
            (up if self.sign[edge] > 0 else down).append(term)
        while rules.form[node] != SUM and len(up) > 1:
            up = [*up[2:], f"{'max' if rules.form[node] == MAX else 'min'}({up[0]},{up[1]})"]
        if constant > 0 or not up:
            up.append(str(constant * divisor))
        elif constant < 0:
            down.append(str(-constant * divisor))
        text = " - ".join([" + ".join(up), *down])
        return parse_target(text if divisor == 1 else f"({text})/{divisor}")


def _given_targets(study: WeightedStudy, repairing: bool) -> list[Target | None]:
    """The formulas that a model may keep: the network's constants, and the draft's that keep its signs."""
    network, draft = study.space.network, study.draft
    given = [v.target if v.name in network.constants else None for v in network.variables]
    if draft is not None:
        wrong = {edge.target for edge in wrong_signs(draft, network)}
        for i, (name, variable) in enumerate(zip(draft.nodes, draft.variables)):
            written = variable.target or (repairing and draft.regulators[i])
            if name not in network.constants and (name in study.space.fixed or (written and name not in wrong)):
                given[i] = draft.targets[i]
    return given


def _ordered(links: list[list[tuple[int, int]]], observed: set[int]) -> tuple[list[int], int]:
    """All variables, regulators before their targets where loops allow; and how many can reach an observed one."""
    order: list[int] = []
    seen: set[int] = set()
    for root in sorted(observed):
        stack = [] if root in seen else [(root, iter(links[root]))]
        seen.add(root)
        while stack:
            pending = stack[-1][1]
            if (source := next((source for source, _ in pending if source not in seen), None)) is None:
                order.append(stack.pop()[0])
            else:
                seen.add(source)
                stack.append((source, iter(links[source])))
    return order + [i for i in range(len(links)) if i not in seen], len(order)
