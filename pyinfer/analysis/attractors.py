"""The attractors of a model under clamps."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, get_args

from pyinfer.analysis.multilevel import LevelAttractors, level_attractors
from pyinfer.dynamics.attractors import Attractor, AttractorKind, count_attractors, iter_attractors
from pyinfer.formats.evidence.conditions import LEVELS, parse_condition
from pyinfer.formats.evidence.levels import parse_level
from pyinfer.formats.models.multilevel import is_multilevel, read_multilevel
from pyinfer.formats.models.networks import network_of, read_prior, tell_undefined
from pyinfer.formats.names import Names
from pyinfer.model.knowledge import Prior
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.network import Network
from pyinfer.model.options import Source
from pyinfer.runtime.errors import InputError, Location, notice

if TYPE_CHECKING:
    from pyinfer.dynamics.reachable import Reachable


@dataclass(frozen=True)
class Attractors:
    """Iterate to get them as they are found, or ask for their `count`, which does not list them.

    Each is a string over 0, 1 and * (free) in the order of `nodes`; a synchronous cycle is a tuple of states.
    """

    network: Network
    clamps: Mapping[str, int]
    kind: AttractorKind = "trap"
    effort: float = 1.0
    start: Mapping[str, int] | None = None  # only those that some completion of these values reaches

    @property
    def nodes(self) -> tuple[str, ...]:
        return self.network.nodes

    @cached_property
    def count(self) -> int:
        """Exact; LimitError if it takes more than some seconds, times `effort`."""
        if self.start:
            return self._reachable.count(self.effort)
        return count_attractors(self.network, self.clamps, self.kind, self.effort)

    def __iter__(self) -> Iterator[Attractor]:
        return iter(self._reachable) if self.start else iter_attractors(self.network, self.clamps, self.kind)

    @property
    def _reachable(self) -> "Reachable":
        from pyinfer.dynamics.reachable import Reachable  # it loads clingo

        return Reachable(self.network, self.clamps, self.start or {}, self.kind)

    def __repr__(self) -> str:
        return f"<{self.kind} attractors of {len(self.nodes)} nodes; iterate, or see .count>"


def attractors(
    model: Source,
    clamps: Mapping[str, int] | str | None = None,
    *,
    start: Mapping[str, int] | str | None = None,
    inputs: int | None = None,
    kind: AttractorKind | None = None,
    effort: float = 1.0,
) -> Attractors | LevelAttractors:
    """The minimal trap spaces, fixed points (`kind="fixed"`) or synchronous cycles (`"sync"`) of a model.

    `inputs` clamps the nodes that have no rule in the file, unless `clamps` or `start` does. A multi-level
    model has synchronous attractors only, and its clamps are levels. With `start`, a partly known state,
    only those are given that some completion of it reaches: by most permissive paths, or for cycles synchronously.

    >>> found = attractors({"A": "A", "B": "A & !B"})
    >>> found.nodes, sorted(found), found.count
    (('A', 'B'), ['00', '1*'], 2)
    >>> list(attractors({"A": "A", "B": "A & !B"}, "A OE", kind="sync"))
    [('10', '11')]
    >>> list(attractors({"A": "A", "B": "A & !B"}, start="A=0"))
    ['00']
    """
    if kind not in (None, *get_args(AttractorKind)):
        raise InputError(f"kind must be one of {', '.join(get_args(AttractorKind))}, got {kind!r}")
    if inputs not in (None, 0, 1):
        raise InputError(f"inputs must be 0 or 1, got {inputs!r}")
    if not effort > 0:
        raise InputError(f"--effort must be a positive number, got {effort}")
    if is_multilevel(model):
        if inputs is not None:
            raise InputError("--inputs is for Boolean models; give the levels with --set, such as A=2,B=0")
        if start:
            raise InputError("--from is for Boolean models; `convert` this multi-level one to .bnet first")
        levelled = read_multilevel(model)
        return level_attractors(levelled, _read_levels(clamps or {}, levelled), kind or "sync")
    prior = read_prior(model)
    network, given = network_of(prior), _read_values(clamps, prior, "--set") if clamps else {}
    first = _read_values(start, prior, "--from") if start else {}
    if inputs is None:
        tell_undefined(prior, given | first)
    elif ruleless := prior.ruleless_inputs():
        given = {node: int(inputs) for node in ruleless if node not in first} | given
    elif any(node not in given for node in network.inputs):
        notice(f"{prior.source}: --inputs has no effect, since every node has a rule; clamp `x, x` nodes with --set")
    return Attractors(network, given, kind or "trap", effort, first or None)


def _read_levels(clamps: Mapping[str, int] | str, model: MultilevelNetwork) -> dict[str, int]:
    pieces = clamps.split(",") if isinstance(clamps, str) else [f"{name}={level}" for name, level in clamps.items()]
    levels: dict[str, int] = {}
    for piece in filter(str.strip, pieces):
        name, _, text = map(str.strip, piece.rpartition("="))
        level = parse_level(text, variable := model.variable(name), Location("--set")) if name else None
        if level is None or levels.setdefault(name, level) != level:
            raise InputError(f"expected each variable once, as in A=2,B=0, got {piece.strip()!r}", "--set")
        if level != variable.clamp(level):
            notice(f"{name} ranges from {variable.low} to {variable.high}, so it is held at {variable.clamp(level)}")
    return levels


def _read_values(clamps: Mapping[str, int] | str, prior: Prior, option: str) -> dict[str, int]:
    names = Names(prior)
    if isinstance(clamps, str):
        given = dict(parse_condition([clamps], names, option))
    else:
        if odd := [name for name, value in clamps.items() if str(value).lower() not in LEVELS]:
            raise InputError(f"expected 0 or 1 for {odd[0]}, got {clamps[odd[0]]!r}")
        given = {names.node(str(name), None): LEVELS[str(value).lower()] for name, value in clamps.items()}
    names.check()
    return given
