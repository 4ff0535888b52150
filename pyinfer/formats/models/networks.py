"""Reads any Boolean model or signed graph, whatever its format."""

import re
from collections.abc import Container
from os import PathLike
from pathlib import Path

from pyinfer.formats.models import bnet, graphs
from pyinfer.formats.models.aeon import parse_aeon
from pyinfer.formats.models.objects import prior_of
from pyinfer.formats.names import plain_name, rename, renaming
from pyinfer.formats.text import decode, read_bytes
from pyinfer.model.knowledge import Prior
from pyinfer.model.network import MAX_NODES, Network
from pyinfer.model.options import Source
from pyinfer.runtime.errors import InputError, LimitError, listing, notice

SUFFIXES = {
    ".bnet": "bnet",
    ".aeon": "aeon",
    ".sbml": "sbml",
    ".xml": "sbml",
    ".booleannet": "booleannet",
    ".sif": "sif",
}


def read_prior(source: Source) -> Prior:
    """All that a file or Python object says of a network. Every name in the result can stand in a formula."""
    prior = _read_file(Path(source)) if isinstance(source, str | PathLike) else prior_of(source)
    if len(prior.nodes) > MAX_NODES:
        raise LimitError(f"the network has {len(prior.nodes):,} nodes; the limit is {MAX_NODES:,}", prior.source)
    if renamed := renaming(prior.nodes, plain_name):
        changes = listing((f"{old!r} is {new}" for old, new in renamed.items()), most=4)
        notice(f"{prior.source}: rules cannot hold some names, so {changes}; data may use either spelling")
    return rename(prior, renamed)


def read_network(source: Source) -> Network:
    """A model with a rule for every node; see docs/formats.md for what `source` may be."""
    return network_of(read_prior(source))


def network_of(prior: Prior) -> Network:
    if (network := prior.network()) is None:
        raise InputError(
            f"gives no rule for {listing(prior.undetermined())}; use a complete model, or `infer` one from this graph",
            prior.source,
        )
    return network


def tell_undefined(prior: Prior, clamped: Container[str] = ()) -> None:
    """A name without a rule may be a misspelling."""
    if prior.rules and (inputs := [node for node in prior.ruleless_inputs() if node not in clamped]):
        notice(f"{prior.source}: no rule for {listing(inputs)}; read as inputs, which keep their value")


def tell_odd_regulators(prior: Prior) -> None:
    """Signs come from a rule's function, which may differ from what its text suggests."""
    idle = [(name, node) for node, rule in prior.rules.items() for name in rule.names if name not in rule.signs]
    linked = {edge[:2] for edge in prior.edges} if idle else set()
    for stays in (True, False):
        if pairs := [f"{name} has no effect on {node}" for name, node in idle if ((name, node) in linked) == stays]:
            fate = "stays a candidate edge" if stays else "is not a candidate edge unless edge_pool lists it"
            notice(f"{prior.source}: {listing(pairs)}; such a regulator {fate}")
    if dual := [f"{name}->{node}" for node, rule in prior.rules.items() for name, s in rule.signs.items() if not s]:
        notice(f"{prior.source}: non-monotone edges, which both activate and inhibit: {listing(dual)}")


def _read_file(path: Path) -> Prior:
    name, content = str(path), read_bytes(path)
    if content.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        if path.suffix.lower() == ".zginml":
            raise InputError("GINsim's own format is not supported; export the model as SBML-qual", name)
        if prior := graphs.read_edge_list(path, name):
            return prior
        raise InputError("expected an edge list, with the columns source, sign and target", name)
    text = decode(content, name)
    kind = SUFFIXES.get(path.suffix.lower())
    if kind in (None, "sif") and (prior := graphs.read_edge_list(path, name)):
        return prior
    match kind or _recognise(text, name):
        case "sbml":
            from pyinfer.formats.models.sbml import parse_sbml

            return parse_sbml(text, name)
        case "aeon":
            return parse_aeon(text, name)
        case "sif":
            return graphs.parse_sif(text, name)
        case "booleannet":
            return bnet.parse_booleannet(text, name)
    return bnet.parse_booleannet(text, name) if _starred(text) else bnet.parse_bnet(text, name)


def _starred(text: str) -> bool:
    return "*" in text and re.search(r"^[^#,*\n]*\*[ \t]*=", text, re.MULTILINE) is not None


def _recognise(text: str, name: str) -> str:
    """The format of a file whose suffix does not tell."""
    line = next((line for _, line in bnet.statements(text, name)), "")
    if line.startswith("<"):
        return "sbml"
    if line.startswith("{"):
        raise InputError("expected a Boolean model or graph, got JSON; `convert` a BMA model to .bnet first", name)
    if re.search(r"^[ \t]*\$|-[>|?]\?", text, re.MULTILINE):
        return "aeon"
    cells = graphs.split_sif(line)
    signed = len(cells) >= 3 and any(cell.lower() in graphs.SIGNS.keys() - {"|"} for cell in cells[1:3])
    if signed and not cells[0].endswith(",") and "=" not in line:
        return "sif"
    return "booleannet" if "=" in line and "," not in line else "bnet"
