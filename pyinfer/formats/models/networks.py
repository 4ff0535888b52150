"""Reads any Boolean model or signed graph, whatever its format."""

import re
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from pyinfer.formats.models import bnet, ginml, graphs, maboss
from pyinfer.formats.models.aeon import parse_aeon
from pyinfer.formats.models.cnet import parse_cnet
from pyinfer.formats.models.edge_table import read_edges
from pyinfer.formats.models.gitsbe import parse_gitsbe
from pyinfer.formats.models.lookalikes import resemblance
from pyinfer.formats.models.objects import prior_of
from pyinfer.formats.names import plain_name, rename, renaming
from pyinfer.formats.table import fold
from pyinfer.formats.text import File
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
    ".ginml": "ginml",
    ".zginml": "ginml",
    ".bnd": "bnd",
    ".cnet": "cnet",
    ".gitsbe": "gitsbe",
}
PARSERS: dict[str, Callable[[str, str], Prior]] = {
    "bnet": bnet.parse_bnet,
    "booleannet": bnet.parse_booleannet,
    "aeon": parse_aeon,
    "ginml": ginml.parse_ginml,
    "bnd": maboss.read_maboss,
    "cnet": parse_cnet,
    "gitsbe": parse_gitsbe,
}
PACKED = {b"\x1f\x8b": "gzip", b"BZh9": "bzip2", b"\xfd7zXZ": "xz"}


def read_prior(source: Source | File) -> Prior:
    """All that a file or Python object says of a network. Every name in the result can stand in a formula."""
    source = File.read(Path(source)) if isinstance(source, str | PathLike) else source
    prior = _read_file(source) if isinstance(source, File) else prior_of(source)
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


def kind_of(file: File) -> str:
    """The format that the suffix or else the content names. A table of edges passes for .sif or .bnet here."""
    suffix, content = Path(file.name).suffix.lower(), file.content
    if content.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        return "ginml" if suffix.endswith("ginml") or b"regulatoryGraph.ginml" in content else "workbook"
    if packing := next((name for start, name in PACKED.items() if content.startswith(start)), None):
        raise InputError(f"is packed with {packing}; unpack it first", file.name)
    if suffix in SUFFIXES and suffix != ".xml":
        return SUFFIXES[suffix]
    found = _recognise(file.text, file.name)
    return found if found == "ginml" else SUFFIXES.get(suffix, found)


def read_influences(file: File) -> tuple[list[graphs.Influence], list[str]] | None:
    """The edges of a table or SIF file, and the nodes that stand alone; None if the file is neither."""
    kind, named = kind_of(file), Path(file.name).suffix.lower() in SUFFIXES
    if kind not in ("sif", "workbook") and (named or kind in ("sbml", "ginml", "bnd", "cnet", "json")):
        return None
    guess = not _is_plain_sif(file) if kind == "sif" else kind != "aeon"
    if (influences := read_edges(file, guess)) is not None:
        return influences, []
    if kind != "sif":
        return None
    with _diagnosed(file.text, kind):
        return graphs.sif_influences(file.text, file.name)


def _is_plain_sif(file: File) -> bool:
    """Whether its first line is `source sign target...`, where more cells are more targets and no further columns."""
    cells = graphs.split_sif(next((line for _, line in bnet.statements(file.text, file.name)), ""))
    return not (cells[2:] and (fold(cells[1]) in graphs.COLUMNS["sign"] or (cells[3:] and graphs.read_sign(cells[2]))))


@contextmanager
def _diagnosed(text: str, kind: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"{error}{resemblance(text, kind)}") from None


def _read_file(file: File) -> Prior:
    if found := read_influences(file):
        return graphs.build_graph(found[0], file.name, found[1])
    if (kind := kind_of(file)) == "workbook":
        raise InputError("expected an edge list, with the columns source, sign and target", file.name)
    with _diagnosed(text := ginml.ginml_text(file) if kind == "ginml" else file.text, kind):
        if kind == "sbml":
            from pyinfer.formats.models.sbml import parse_sbml

            return parse_sbml(text, file.name)
        if kind == "json":
            raise InputError("expected a Boolean model or graph, got JSON", file.name)
        return PARSERS["booleannet" if kind == "bnet" and _starred(text) else kind](text, file.name)


def _starred(text: str) -> bool:
    return "*" in text and re.search(r"^[^#,*\n]*\*[ \t]*=", text, re.MULTILINE) is not None


def _recognise(text: str, name: str) -> str:
    """The format of a file whose suffix does not tell."""
    line = next((line for _, line in bnet.statements(text, name)), "")
    if line.startswith("<"):
        return "ginml" if re.search(r"<gxl[\s>]", text[:10_000]) else "sbml"
    if line.startswith("{"):
        return "json"
    if re.match(r"\.v\s+\d", line):
        return "cnet"
    if "{" in text and re.search(r"(?im)^[ \t]*node\s+\w+\s*\{", text):
        return "bnd"
    if re.search(r"^[ \t]*\$|-[>|?]\?", text, re.MULTILINE):
        return "aeon"
    cells = graphs.split_sif(line)
    signs = (graphs.SIGNS.keys() | graphs.UNSIGNED) - {"|", "*"}
    signed = len(cells) >= 3 and any(graphs.sign_word(cell) in signs for cell in cells[1:3])
    if signed and not cells[0].endswith(",") and "=" not in line:
        return "sif"
    return "booleannet" if "=" in line and "," not in line else "bnet"
