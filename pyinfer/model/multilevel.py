"""Multi-level (qualitative) networks, as BioModelAnalyzer defines them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.model.display import Displayed
from pyinfer.model.network import Edge
from pyinfer.model.options import Loaded
from pyinfer.model.target import Range, Target, conversion, default_target, evaluate, table_size
from pyinfer.runtime.errors import InputError, did_you_mean, listing

MAX_LEVEL = 100
MAX_TABLE = 1 << 23  # input combinations of one target function that are ever listed


class Variable(NamedTuple):
    id: int
    name: str  # unique: a label that several variables bear is followed by '#' and the id
    low: int
    high: int
    target: Target | None = None  # None: the default function of its relationships

    @property
    def range(self) -> Range:
        return self.low, self.high

    @property
    def label(self) -> str:
        return self.name.removesuffix(f"#{self.id}")

    def clamp(self, level: int) -> int:
        return max(self.low, min(self.high, level))


class Relationship(NamedTuple):
    id: int
    source: int  # the ids of variables
    target: int
    sign: int


@dataclass(frozen=True, repr=False)
class MultilevelNetwork(Loaded, Displayed):
    """Variables with ranges and target functions. Methods number the variables by position, not by id."""

    variables: tuple[Variable, ...]
    relationships: tuple[Relationship, ...]
    title: str = ""
    extras: Mapping[str, Any] = field(default_factory=dict, compare=False)  # layout and ltl, kept for writing
    source: str = field(default="<network>", compare=False)
    aliases: Mapping[str, str] = field(default_factory=dict, compare=False)  # other names, such as SBML's ids
    logical: bool = field(default=False, compare=False)  # it predicts by minimal trap spaces, and not by one run

    def __repr__(self) -> str:
        return f"MultilevelNetwork({self.formulas()})"

    @classmethod
    def from_graph(cls, nodes: Sequence[str], edges: Sequence[Edge], levels: int) -> "MultilevelNetwork":
        """Every node gets the levels 0 to `levels` - 1 and the default target function."""
        if not 2 <= levels <= MAX_LEVEL + 1:
            raise InputError(f"--levels must be between 2 and {MAX_LEVEL + 1}, got {levels}")
        ids = {node: i for i, node in enumerate(nodes, 1)}
        links = enumerate(dict.fromkeys(edges), len(ids) + 1)
        return cls(
            tuple(Variable(i, node, 0, levels - 1) for node, i in ids.items()),
            tuple(Relationship(i, ids[source], ids[target], sign) for i, (source, target, sign) in links),
        )

    @cached_property
    def nodes(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @cached_property
    def index(self) -> dict[str, int]:
        """The position of each name."""
        return {name: i for i, name in enumerate(self.nodes)}

    @cached_property
    def position(self) -> dict[int, int]:
        """The position of each id."""
        return {variable.id: i for i, variable in enumerate(self.variables)}

    @cached_property
    def shared_labels(self) -> dict[str, list[str]]:
        """Labels that name no variable because several bear them."""
        bearers: dict[str, list[str]] = {}
        for variable in self.variables:
            if variable.label not in self.index:
                bearers.setdefault(variable.label, []).append(variable.name)
        return bearers

    def variable(self, name: str) -> Variable:
        name = self.aliases.get(name, name)
        if name in self.shared_labels:
            raise InputError(f"several variables are called {name!r}; use one of {listing(self.shared_labels[name])}")
        if name not in self.index:
            raise InputError(f"the model has no variable {name!r}{did_you_mean(name, self.nodes)}")
        return self.variables[self.index[name]]

    @cached_property
    def regulators(self) -> list[list[tuple[int, int]]]:
        """For each variable, the position and sign of the source of each of its relationships."""
        found: list[list[tuple[int, int]]] = [[] for _ in self.variables]
        for link in self.relationships:
            found[self.position[link.target]].append((self.position[link.source], link.sign))
        return found

    @cached_property
    def targets(self) -> list[Target]:
        """Every target function, with the default ones spelt out."""

        def side(node: int, sign: int) -> list[int]:
            return [self.variables[source].id for source, way in self.regulators[node] if way == sign]

        return [v.target or default_target(side(i, 1), side(i, -1), v.low) for i, v in enumerate(self.variables)]

    @cached_property
    def constants(self) -> dict[str, int]:
        """The level of each variable whose formula is given and reads nothing."""
        given = (i for i, v in enumerate(self.variables) if v.target and not v.target.reads)
        return {self.nodes[i]: int(np.asarray(self.table(i))) for i in given}

    @cached_property
    def free_inputs(self) -> list[str]:
        """The variables that keep whatever level they have."""
        return [v.name for v in self.variables if v.target and v.target.text == f"var({v.id})"]

    def condition(self, held: Mapping[str, int]) -> tuple[tuple[str, int], ...]:
        """Perturbations in one order, without those that hold a constant where it is anyway."""
        return tuple(sorted(item for item in held.items() if self.constants.get(item[0]) != item[1]))

    def inputs(self, node: int) -> list[int]:
        """The variables that a target function reads."""
        return [self.position[i] for i in self.targets[node].reads]

    def table(self, node: int, box: Sequence[Range] | None = None, most: int = MAX_TABLE) -> NDArray[np.int8] | None:
        """A variable's target level, with an axis for each of its `inputs` that can vary; None if over `most` entries.

        `box` narrows the range of every variable.
        """
        owner, inputs = self.variables[node], self.inputs(node)
        spans = [box[i] if box else self.variables[i].range for i in inputs]
        if table_size(spans) > most:
            return None
        axes, values = iter(np.indices([high - low + 1 for low, high in spans if high > low], sparse=True)), {}
        for source, (low, high) in zip((self.variables[i] for i in inputs), spans):
            factor, offset = conversion(source.range, owner.range)
            values[source.id] = (low - source.low + (next(axes) if high > low else 0)) * factor + offset
        try:
            exact = evaluate(self.targets[node].program, values)
        except ZeroDivisionError:
            raise self.division_error(node) from None
        return np.asarray(np.clip(np.floor(exact + 0.5), owner.low, owner.high), np.int8)

    def effects(self, node: int, most: int = MAX_TABLE) -> set[tuple[int, int]] | None:
        """Each input and sign with which a target function really acts; None if its `table` is too large."""
        if (table := self.table(node, most=most)) is None:
            return None
        varying = [i for i in self.inputs(node) if self.variables[i].low < self.variables[i].high]
        rises = ((source, np.diff(table, axis=axis)) for axis, source in enumerate(varying))
        return {(source, sign) for source, rise in rises for sign in (1, -1) if (rise * sign > 0).any()}

    def essence(self, node: int) -> tuple[tuple[int, ...], bytes] | str:
        """What tells target functions apart: the inputs that matter and their table or, if that is large, the text."""
        try:
            table = self.table(node, most=1 << 12)
        except InputError:  # it divides by zero at some levels
            table = None
        if table is None:
            return self.targets[node].text
        varying = [i for i in self.inputs(node) if self.variables[i].low < self.variables[i].high]
        table = table.transpose(np.argsort(varying).tolist())
        matters = [bool(np.diff(table, axis=axis).any()) for axis in range(table.ndim)]
        core = table[tuple(slice(None) if matter else 0 for matter in matters)]
        return tuple(i for i, matter in zip(sorted(varying), matters) if matter), core.tobytes()

    def division_error(self, node: int) -> InputError:
        name = self.nodes[node]
        return InputError(
            f"the formula of {name!r}, {self.formulas()[name]}, divides by zero at some levels; use max(1, ...)",
            self.source,
        )

    def edges(self) -> list[Edge]:
        pairs = enumerate(self.regulators)
        return list(dict.fromkeys(Edge(self.nodes[i], self.nodes[n], sign) for n, links in pairs for i, sign in links))

    def formulas(self) -> dict[str, str]:
        """Target functions with names in place of ids."""

        def named(match: re.Match[str]) -> str:
            return f"var({self.nodes[self.position[int(match[1])]]})"

        return {name: re.sub(r"var\((\d+)\)", named, t.text) for name, t in zip(self.nodes, self.targets)}

    def changed_from(self, other: "MultilevelNetwork") -> list[str]:
        """The variables whose target functions differ. Wide ones are compared as text."""
        old, alike = other.formulas(), self.nodes == other.nodes
        respelt = [(i, name) for i, (name, text) in enumerate(self.formulas().items()) if old.get(name) != text]
        return [name for i, name in respelt if not alike or self.essence(i) != other.essence(i)]
