"""The dynamic properties of a Sketchbook file as rows of a study, as far as their meaning is one of ours."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from itertools import pairwise

from pyinfer.evidence.properties import NamedState, Property, PropertyKind
from pyinfer.formats.evidence.cells import Rows
from pyinfer.formats.evidence.properties import MAX_PROPERTIES
from pyinfer.formats.models.sketchbook import field
from pyinfer.formats.names import Names
from pyinfer.formats.text import excerpt
from pyinfer.model.findings import Claim
from pyinfer.model.knowledge import Annotation, Prior
from pyinfer.runtime.errors import InputError, LimitError, did_you_mean, listing, notice

KINDS: dict[str, PropertyKind] = {
    "ExistsFixedPoint": "fixed_point",
    "ExistsTrapSpace": "trap_space",
    "HasAttractor": "in_attractor",
    "ExistsTrajectory": "reach",
}
KEYS = {"id", "name", "annotation", "variant", "dataset", "observation", "minimal", "nonpercolable"}
DIFFERENCES: dict[PropertyKind, str] = {
    "in_attractor": "HasAttractor is read as in_attractor, a state in a minimal trap space. Sketchbook means an "
    "asynchronous attractor, which is mostly but not always the same, so counts may differ",
    "reach": "ExistsTrajectory is read as reach, a most permissive path. Sketchbook means an asynchronous path, "
    "so more models may fit here",
    "trap_space": "ExistsTrapSpace is read as trap_space: from some completion, the given values never change (and, if "
    "minimal, as in_attractor too). Sketchbook asks it of every completion, and its flags minimal and nonpercolable "
    "also keep the other nodes free, so more models may fit here",
}


def read_properties(prior: Prior, names: Names) -> tuple[list[Rows], tuple[Claim, ...]]:
    """Tell what is read with another meaning, and what is left out; results repeat that as their caveats."""
    datasets = {line.id: line for line in prior.annotations if line.kind == "dataset"}
    stated = {line.id: (line, _states(line, datasets, names)) for line in prior.annotations if _is_supported(line)}
    uses = Counter(state.name for _, states in stated.values() for state in states)
    if uses.total() > MAX_PROPERTIES:
        raise LimitError(f"its properties speak of over {MAX_PROPERTIES:,} states", prior.source)
    rows: list[Property] = []
    differing = defaultdict(list)
    for line, states in stated.values():
        # States of one name would share a completion, whereas each of Sketchbook's properties has its own.
        states = [
            state._replace(name=f"{state.name} of {line.id}") if uses[state.name] > 1 else state for state in states
        ]
        rows += (own := _rows(line, states, len(prior.nodes)))
        if (kind := KINDS[line.fields["variant"]]) in DIFFERENCES and any(row.kind == kind for row in own):
            differing[kind].append(line.id)
    for kind, ids in differing.items():
        notice(f"{prior.source}: {DIFFERENCES[kind]} ({listing(ids)})")
    caveats = tell_unsupported(prior, stated)
    if differing:
        changed = listing(f"{name} as {kind}" for kind, ids in differing.items() for name in ids)
        caveats += (Claim("note", f"Counts and proofs read {changed}, which is not quite what Sketchbook means"),)
    used = {line.fields["dataset"] for line, _ in stated.values()}
    if idle := [name for name in datasets if name not in used]:
        notice(f"{prior.source}: no supported property uses the data of {listing(idle)}")
    return [(prior.source, rows)] if rows else [], caveats


def tell_unsupported(prior: Prior, read: Container[str] = ()) -> tuple[Claim, ...]:
    """All but the dynamic properties that were `read`."""
    lines = (line for line in prior.annotations if line.kind != "dataset")
    if not (left := [_label(line) for line in lines if line.kind != "dynamic_property" or line.id not in read]):
        return ()
    notice(f"{prior.source}: not supported, so models need not satisfy: {', '.join(left)}")
    return (Claim("note", f"Fits, counts and proofs are of the sketch without {listing(left)}"),)


def _is_supported(line: Annotation) -> bool:
    return line.kind == "dynamic_property" and line.fields["variant"] in KINDS and not _strange_keys(line)


def _strange_keys(line: Annotation) -> list[str]:
    """They may change the meaning, as a perturbation would."""
    return [key for key, value in line.fields.items() if value and key not in KEYS]


def _label(line: Annotation) -> str:
    what = {"function": "the form of this function", "variable": "a rule without its $ line"}.get(line.kind)
    if not what and (what := line.fields["variant"]) in KINDS and _strange_keys(line):
        what = f"{what} with {listing(_strange_keys(line))}"
    return f"{line.id} ({what}, line {line.where.line})"


def _states(line: Annotation, datasets: Mapping[str, Annotation], names: Names) -> list[NamedState]:
    if (name := field(line.fields, "dataset", str, line.where)) not in datasets:
        raise InputError(f"there is no dataset {excerpt(name)}{did_you_mean(name, datasets)}", line.where)
    _, _, data, where = datasets[name]
    nodes = [names.node(str(variable), where) for variable in field(data, "variables", list, where)]
    if twice := [node for node, count in Counter(nodes).items() if count > 1]:
        raise InputError(f"the dataset has the variable {listing(twice)} twice; keep one", where)
    states: dict[str, NamedState] = {}
    for observation in field(data, "observations", list, where):
        label, values = (field(observation, key, str, where) for key in ("id", "values"))
        if len(values) != len(nodes) or set(values) - set("01*"):
            raise InputError(f"expected {len(nodes)} of 0, 1 and * for {label}, got {excerpt(values)}", where)
        if label in states:
            raise InputError(f"two observations are called {excerpt(label)}; rename one", where)
        states[label] = NamedState(label, frozenset((n, int(v)) for n, v in zip(nodes, values) if v != "*"))
    if not states:
        raise InputError(f"the dataset {name} has no observations", where)
    if not (only := str(line.fields.get("observation") or "")):
        return list(states.values())
    if only not in states:
        raise InputError(f"{name} has no observation {excerpt(only)}{did_you_mean(only, states)}", line.where)
    return [states[only]]


def _rows(line: Annotation, states: Sequence[NamedState], nodes: int) -> list[Property]:
    kind = KINDS[line.fields["variant"]]
    parts: list[tuple[str, PropertyKind, NamedState | None, NamedState]] = []
    if kind == "reach":
        parts += [(end.name, kind, start, end) for start, end in pairwise(states)]
    for state in states if kind != "reach" else ():
        # A trap space of one state is a fixed point, whatever the flags.
        own: PropertyKind = "fixed_point" if kind == "trap_space" and len(state.values) == nodes else kind
        parts.append((state.name, own, None, state))
        if own == "trap_space" and line.fields.get("minimal"):
            parts.append((f"{state.name}:minimal", "in_attractor", None, state))
    rows = []
    for part, own, start, end in parts:
        label = f"{line.id}:{part.replace(f' of {line.id}', '')}" if len(parts) > 1 else line.id
        rows.append(Property(label, own, start, (end,), where=line.where))
    return rows
