"""Writes a model or graph in another format."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from pyinfer.formats.models.aeon import format_aeon
from pyinfer.formats.models.bma import RESTING, format_bma
from pyinfer.formats.models.bnet import format_bnet, format_booleannet
from pyinfer.formats.models.boolean_encoding import from_boolean, to_boolean
from pyinfer.formats.models.ginml import MEMBER
from pyinfer.formats.models.ginml_writer import format_ginml, pack
from pyinfer.formats.models.graphs import format_edge_list, format_sif, sif_name
from pyinfer.formats.models.maboss import format_bnd, format_cfg, maboss_name
from pyinfer.formats.models.multilevel import is_multilevel, read_multilevel, resting_levels
from pyinfer.formats.models.networks import SUFFIXES, network_of, read_prior, tell_odd_regulators, tell_undefined
from pyinfer.formats.models.thresholds import Thresholds
from pyinfer.formats.names import identifier, original_names, plain_name, rename, renaming
from pyinfer.model.knowledge import Knowledge, Prior
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.options import Source
from pyinfer.model.rule import Rule
from pyinfer.runtime.errors import InputError, listing, notice
from pyinfer.runtime.files import atomic, refuse_overwrite, write_text

TARGETS = {suffix: kind for suffix, kind in SUFFIXES.items() if kind not in ("cnet", "gitsbe")}
TARGETS |= {".txt": "booleannet", ".csv": "edges", ".json": "bma"}
GRAPHS = ("sif", "edges")
RESTING_KINDS = ("sbml", "bnd")  # the Boolean formats that hold resting values


def convert(
    source: Source,
    target: str | PathLike[str],
    *,
    force: bool = False,
    identifiers: bool = False,
    multi_valued: bool = False,
) -> dict[str, str]:
    """Write `source` in the format that the suffix of `target` names, and return the renaming that this forced.

    With `identifiers`, names get only letters, digits and _ in any format, as most other tools require. With
    `multi_valued`, SBML-qual keeps a model's levels, as GINML and BioModelAnalyzer's JSON always do.
    """
    path = Path(target)
    if (kind := TARGETS.get(path.suffix.lower())) is None:
        raise InputError(f"cannot tell the format from its name; end it in {', '.join(TARGETS)}", str(path))
    if multi_valued and kind not in ("sbml", "ginml", "bma"):
        raise InputError(
            "cannot hold levels; with --multi-valued, end it in .sbml, .ginml, .zginml or .json", str(path)
        )
    for written in (path, *[path.with_suffix(".cfg")] * (kind == "bnd")):
        refuse_overwrite(written, force)
    if kind == "bma":
        write_text(path, format_bma(_as_multilevel(source)))
        return {}
    if not is_multilevel(source):
        tell_undefined(prior := read_prior(source))
    elif multi_valued or kind == "ginml":
        return _write_levels(read_multilevel(source), path, kind, identifiers)
    else:
        prior = _as_boolean(read_multilevel(source), kind)
    tell_odd_regulators(prior)
    if kind not in ("aeon", *GRAPHS):
        network_of(prior)
    _tell_losses(prior, kind)
    spell = identifier if identifiers or kind in ("aeon", "booleannet", "ginml") else plain_name
    spell = maboss_name if kind == "bnd" else spell
    forced = renaming(prior.nodes, (lambda name: sif_name(spell(name))) if kind in GRAPHS else spell)
    if kind == "ginml":
        _write_ginml(Thresholds.of_rules(prior), forced, path)
    else:
        write_text(path, _format(rename(prior, forced), kind))
    if kind == "bnd":
        write_text(path.with_suffix(".cfg"), format_cfg(rename(prior, forced)))
    if kind == "bnet" and not identifiers and (odd := renaming(prior.nodes, identifier)):
        notice(f"most other tools refuse names such as {listing(odd, 3)} in a .bnet; --identifiers renames them")
    if kind == "sbml" and not identifiers:  # names stay, beside these ids
        forced = renaming(prior.nodes, identifier)
    names = original_names(prior)
    changes = {names.get(node, node): forced.get(node, node) for node in prior.nodes}
    return {old: new for old, new in changes.items() if old != new}


def _write_levels(model: MultilevelNetwork, path: Path, kind: str, identifiers: bool) -> dict[str, str]:
    logic, forced = Thresholds.of_levels(model), renaming(model.nodes, identifier)
    if shifted := [variable.name for variable in model.variables if variable.low]:
        notice(f"levels start at 0 in the new file, so those of {listing(shifted)} are lowered")
    if not model.logical:
        notice("the new file predicts by its minimal trap spaces, and not by one run from the lowest levels")
    if kind == "sbml":
        from pyinfer.formats.models.sbml_writer import format_sbml

        write_text(path, format_sbml(logic._replace(labels=forced if identifiers else {})))
        return forced
    if logic.resting:
        notice(f"the new file does not hold the resting values of {listing(logic.resting)}")
    _write_ginml(logic, forced, path)
    return forced


def _write_ginml(logic: Thresholds, forced: dict[str, str], path: Path) -> None:
    content = format_ginml(logic, {node: node for node in logic.tops} | forced).encode()
    with atomic(path) as stream:
        stream.write(pack({MEMBER: content}) if path.suffix.lower() == ".zginml" else content)


def _as_multilevel(source: Source) -> MultilevelNetwork:
    if is_multilevel(source):
        if (model := read_multilevel(source)).logical:
            notice("the new file predicts by one run from the lowest levels, and not by its minimal trap spaces")
        return model
    _tell_annotations(prior := read_prior(source))
    resting = dict(prior.knowledge.resting)
    return replace(from_boolean(network_of(prior)), extras={RESTING: resting} if resting else {})


def _as_boolean(model: MultilevelNetwork, kind: str) -> Prior:
    """The graph alone, or the Boolean encoding."""
    if kind in GRAPHS:
        prior = Prior(model.nodes, tuple(model.edges()), source=model.source)
    else:
        prior = Prior.from_rules(to_boolean(model), model.source)
    resting = {name: int(level > model.variable(name).low) for name, level in resting_levels(model).items()}
    # SBML gives a resting value only to a species without a rule, and the nodes of a wider range need theirs.
    inputs = {name for name in resting if kind in RESTING_KINDS and prior.rules.get(name) == Rule.copy_of(name)}
    if lost := [name for name in resting if name not in inputs]:
        notice(f"the new file does not hold the resting values of {listing(lost)}")
    if len(prior.nodes) > len(model.nodes):
        notice("each variable X with over two levels became nodes X_b1, X_b2...; X_bK is on when X is K or more")
    rules = {node: rule for node, rule in prior.rules.items() if node not in inputs}
    return read_prior(replace(prior, rules=rules, knowledge=Knowledge(resting={n: resting[n] for n in inputs})))


def _format(prior: Prior, kind: str) -> str:
    if kind == "sbml":
        from pyinfer.formats.models.sbml_writer import format_sbml

        return format_sbml(prior)
    if kind in ("bnet", "booleannet"):
        return (format_bnet if kind == "bnet" else format_booleannet)(_written_rules(prior))
    return {"aeon": format_aeon, "sif": format_sif, "edges": format_edge_list, "bnd": format_bnd}[kind](prior)


def _written_rules(prior: Prior) -> dict[str, Rule]:
    """An input without a rule stays so, which `--inputs` relies on, unless the file would then not name it."""
    used = {name for rule in prior.rules.values() for name in rule.names}
    return {n: prior.rules.get(n) or Rule.copy_of(n) for n in prior.nodes if n in prior.rules or n not in used}


def _tell_losses(prior: Prior, kind: str) -> None:
    known = prior.knowledge
    lost = {
        "rules": prior.rules if kind in GRAPHS else (),
        "required edges": known.regulate if kind == "sif" else (),
        "half-known rules": [*known.necessary, *known.choices],
        "AND gates": known.gates if kind != "sif" else (),
        "resting values": known.resting if kind not in RESTING_KINDS else (),
    }
    for what, nodes in lost.items():
        if nodes:
            notice(f"the new file does not hold the {what} of {listing(nodes)}")
    _tell_annotations(prior)


def _tell_annotations(prior: Prior) -> None:
    for kind in dict.fromkeys(line.kind for line in prior.annotations):
        lost = listing(line.id for line in prior.annotations if line.kind == kind)
        notice(f"the new file does not hold Sketchbook's #!{kind} lines: {lost}")
