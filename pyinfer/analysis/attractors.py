"""The attractors of a model under clamps."""

from collections.abc import Mapping
from typing import get_args

from pyinfer.analysis.boolean_attractors import Attractors as Attractors
from pyinfer.analysis.level_spaces import LevelSpaces
from pyinfer.analysis.multilevel import LevelAttractors, level_attractors
from pyinfer.dynamics.attractors import AttractorKind
from pyinfer.dynamics.level_bounds import final_bounds
from pyinfer.formats.evidence.conditions import LEVELS, parse_condition
from pyinfer.formats.evidence.levels import parse_level
from pyinfer.formats.models.boolean_encoding import LevelEncoding
from pyinfer.formats.models.multilevel import is_multilevel, read_multilevel
from pyinfer.formats.models.networks import network_of, read_prior, tell_undefined
from pyinfer.formats.names import Names
from pyinfer.model.knowledge import Prior
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.options import Source
from pyinfer.model.target import table_size
from pyinfer.runtime.errors import InputError, LimitError, Location, notice

MOST_ENCODED = 1 << 18  # input combinations of an arithmetic function, past which its formula takes minutes


def attractors(
    model: Source,
    clamps: Mapping[str, int] | str | None = None,
    *,
    start: Mapping[str, int] | str | None = None,
    inputs: int | None = None,
    kind: AttractorKind | None = None,
    effort: float = 1.0,
) -> Attractors | LevelAttractors | LevelSpaces:
    """The minimal trap spaces, fixed points (`kind="fixed"`), synchronous cycles or asynchronous attractors of a model.

    `inputs` clamps the nodes that have no rule in the file, unless `clamps` or `start` does. A multi-level model is
    clamped at levels; for BioModelAnalyzer's the default kind is `"sync"`. With `start`, a partly known state, only
    those are given that some completion reaches: by most permissive paths, or by the update that `kind` names.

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
        held = _read_levels(clamps or {}, levelled)
        return _of_levels(levelled, held, kind or ("trap" if levelled.logical else "sync"), effort)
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


def _of_levels(
    model: MultilevelNetwork, held: Mapping[str, int], kind: AttractorKind, effort: float
) -> LevelAttractors | LevelSpaces:
    if kind == "sync":
        return level_attractors(model, held, kind)
    box = final_bounds(model, held)
    try:
        for node in (node for node, (low, high) in enumerate(box) if low < high and not model.logical):
            if table_size([box[i] for i in model.inputs(node)]) > (most := int(min(MOST_ENCODED * effort, 2**40))):
                raise LimitError(f"{model.nodes[node]!r} has over {most:,} input combinations; see --effort")
        encoding = LevelEncoding(model, box)
        return LevelSpaces(encoding, held, Attractors(encoding.network, {}, kind, effort))
    except InputError as error:  # too wide, or a division by zero that no run may meet
        if kind != "fixed":
            raise
        notice(f"the fixed points are simulated, since the model has no Boolean encoding: {error}")
        return level_attractors(model, held, kind)


def _read_levels(clamps: Mapping[str, int] | str, model: MultilevelNetwork) -> dict[str, int]:
    pieces = clamps.split(",") if isinstance(clamps, str) else [f"{name}={level}" for name, level in clamps.items()]
    levels: dict[str, int] = {}
    for piece in filter(str.strip, pieces):
        if "=" not in piece:  # as in `A KO`
            names = Names(Prior((*model.nodes, *model.aliases), (), source=model.source))
            ends = parse_condition([piece], names, "--set")
            names.check()
            pieces += [f"{node}={'max' if on else 'min'}" for node, on in ends]
            continue
        name, _, text = map(str.strip, piece.rpartition("="))
        level = parse_level(text, variable := model.variable(name), Location("--set")) if name else None
        if level is None or levels.setdefault(variable.name, level) != level:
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
