"""Node names: finding the node that a user means, and renaming where a format needs it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from pyinfer.formats.formula import BRACKETS, NOT_IN_NAMES, is_name
from pyinfer.formats.table import refuse_date
from pyinfer.formats.text import excerpt
from pyinfer.model.knowledge import Prior
from pyinfer.model.network import Edge
from pyinfer.model.readouts import Readout
from pyinfer.model.rule import Rule
from pyinfer.runtime.errors import InputError, Location, did_you_mean, listing, notice

MOST_REPORTED = 20


class Names:
    """Resolves names to nodes, and keeps those it cannot resolve to report them all at once."""

    def __init__(self, prior: Prior) -> None:
        self._prior, self.nodes = prior, prior.nodes
        self._exact = {**prior.aliases, **{node: (node,) for node in prior.nodes}}
        self._folded: dict[str, tuple[str, ...]] = {}
        for name, nodes in self._exact.items():
            self._folded[name.casefold()] = tuple(dict.fromkeys(self._folded.get(name.casefold(), ()) + nodes))
        self._unknown: dict[str, Location | str | None] = {}
        self._recased: dict[str, str] = {}
        self.readouts: dict[str, Readout] = {}  # they can be observed, and are no nodes

    def readout(self, name: str) -> Readout | None:
        alike = (readout for known, readout in self.readouts.items() if known.casefold() == name.casefold())
        return self.readouts.get(name) or next(alike, None)

    def observable(self, name: str, where: Location | str | None) -> str:
        """Like `node`, but it may be a readout."""
        return readout.name if (readout := self.readout(name)) else self.node(name, where)

    @cached_property
    def regulated(self) -> set[str]:
        """The nodes that have a regulator other than themselves."""
        return {target for source, target, _ in self._prior.edges if source != target}

    def candidates(self, name: str) -> tuple[str, ...]:
        return self._exact.get(name) or self._folded.get(name.casefold(), ())

    def __contains__(self, name: str) -> bool:
        return bool(self.candidates(name))

    def node(self, name: str, where: Location | str | None) -> str:
        """The node of that name or alias, in any letter case that is not ambiguous. Call `check` afterwards."""
        nodes = self.candidates(name)
        if len(nodes) != 1:
            refuse_date(name, where)
            self._unknown.setdefault(name, where)
            return name
        if name not in self._exact:
            self._recased[name] = nodes[0]
        return nodes[0]

    def check(self) -> None:
        lines = []
        for name, where in list(self._unknown.items())[:MOST_REPORTED]:
            if nodes := self.candidates(name):
                problem = f"{excerpt(name)} may mean any of {listing(nodes)}; use one of these names"
            elif self.readout(name):
                problem = f"{excerpt(name)} is a readout; experiments may observe it, but here a node is needed"
            else:
                hint = did_you_mean(name, [*self._exact, *self.readouts])
                problem = f"{excerpt(name)} is not a node of {self._prior.source}{hint}"
            lines.append(str(InputError(problem, where)))
        if len(self._unknown) > MOST_REPORTED:
            lines.append(f"and {len(self._unknown) - MOST_REPORTED} more unknown names")
        if lines:
            raise InputError("\n".join(lines))
        if self._recased:
            notice(f"letter case differs: read {listing(f'{a} as {b}' for a, b in self._recased.items())}")
            self._recased.clear()


class Species:
    """Finds the species that a name means, or says that there is none."""

    def __init__(self, species: Sequence[str], source: str) -> None:
        self.names = Names(Prior(tuple(species), (), source=source))

    def __call__(self, name: str, where: Location | str) -> str:
        found = self.names.node(name, where)
        if len(self.names.candidates(name)) != 1:
            self.names.check()
        return found


def plain_name(name: str) -> str:
    """The nearest name that a formula can hold.

    >>> plain_name("IL-2 (free)"), plain_name("or")
    ('IL-2__free_', '_or')
    """
    name = name if is_name(name) else re.sub(f"[{NOT_IN_NAMES}]", "_", name)
    name = name if is_name(name) else re.sub(f"[{BRACKETS}]", "_", name)
    return name if is_name(name) else f"_{name}"


def original_names(prior: Prior) -> dict[str, str]:
    """The names as the file has them, of the nodes that `plain_name` respelt."""
    return {nodes[0]: old for old, nodes in prior.aliases.items() if nodes == (plain_name(old),)}


def identifier(name: str) -> str:
    """The nearest name of letters, digits and _ that starts with no digit."""
    return re.sub(r"^(?=\d)", "_", plain_name(re.sub(r"\W", "_", name, flags=re.ASCII)))


def renaming(nodes: Iterable[str], spell: Callable[[str], str]) -> dict[str, str]:
    """A new and distinct name for each node whose name `spell` changes."""
    spelt = {node: spell(node) for node in nodes}
    taken = {node for node, name in spelt.items() if node == name}
    renamed, copies = {}, dict.fromkeys(spelt.values(), 1)
    for node, stem in spelt.items():
        if node != stem:
            name = stem
            while name in taken:
                copies[stem] += 1
                name = f"{stem}_{copies[stem]}"
            taken.add(name)
            renamed[node] = name
    return renamed


def rename_rule(rule: Rule, renamed: Mapping[str, str]) -> Rule:
    return Rule.from_postfix(renamed.get(item, item) if isinstance(item, str) else item for item in rule.postfix())


def rename(prior: Prior, renamed: Mapping[str, str]) -> Prior:
    """The same network under other names; the old ones stay as aliases. Covers what network files can state."""
    if not renamed:
        return prior

    def new(name: str) -> str:
        return renamed.get(name, name)

    def rules(old: Mapping[str, Rule]) -> dict[str, Rule]:
        return {new(node): rename_rule(rule, renamed) for node, rule in old.items()}

    known = prior.knowledge
    knowledge = replace(
        known,
        rules=rules(known.rules),
        choices={new(n): tuple(rename_rule(rule, renamed) for rule in old) for n, old in known.choices.items()},
        regulate={new(node): tuple(map(new, names)) for node, names in known.regulate.items()},
        necessary={new(node): tuple(map(new, names)) for node, names in known.necessary.items()},
        gates={
            new(node): tuple(frozenset((new(name), sign) for name, sign in gate) for gate in gates)
            for node, gates in known.gates.items()
        },
        possible_constant=tuple(map(new, known.possible_constant)),
        resting={new(node): level for node, level in known.resting.items()},
        locations={(key, new(node)): where for (key, node), where in known.locations.items()},
    )
    aliases = {old: (old,) for old in renamed} | dict(prior.aliases)
    return Prior(
        tuple(map(new, prior.nodes)),
        tuple(Edge(new(source), new(target), sign) for source, target, sign in prior.edges),
        rules(prior.rules),
        knowledge,
        frozenset(map(new, prior.unknown)),
        {alias: tuple(map(new, nodes)) for alias, nodes in aliases.items()},
        prior.source,
        prior.annotations,
    )
