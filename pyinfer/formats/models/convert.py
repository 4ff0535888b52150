"""Writes a model or graph in another format."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from pyinfer.formats.models.aeon import format_aeon
from pyinfer.formats.models.bma import RESTING, format_bma
from pyinfer.formats.models.bnet import format_bnet, format_booleannet
from pyinfer.formats.models.boolean_encoding import from_boolean, to_boolean
from pyinfer.formats.models.graphs import format_edge_list, format_sif, sif_name
from pyinfer.formats.models.multilevel import is_multilevel, read_multilevel, resting_levels
from pyinfer.formats.models.networks import SUFFIXES, network_of, read_prior, tell_odd_regulators, tell_undefined
from pyinfer.formats.names import identifier, original_names, plain_name, rename, renaming
from pyinfer.model.knowledge import Knowledge, Prior
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.options import Source
from pyinfer.model.rule import Rule
from pyinfer.runtime.errors import InputError, listing, notice
from pyinfer.runtime.files import refuse_overwrite, write_text

TARGETS = {**SUFFIXES, ".txt": "booleannet", ".csv": "edges", ".json": "bma"}
GRAPHS = ("sif", "edges")


def convert(
    source: Source, target: str | PathLike[str], *, force: bool = False, identifiers: bool = False
) -> dict[str, str]:
    """Write `source` in the format that the suffix of `target` names, and return the renaming that this forced.

    With `identifiers`, names get only letters, digits and _ in any format, as most other tools require.
    """
    path = Path(target)
    if (kind := TARGETS.get(path.suffix.lower())) is None:
        raise InputError(f"cannot tell the format from its name; end it in {', '.join(TARGETS)}", str(path))
    refuse_overwrite(path, force)
    if kind == "bma":
        write_text(path, format_bma(_as_multilevel(source)))
        return {}
    if is_multilevel(source):
        prior = _as_boolean(read_multilevel(source), kind)
    else:
        tell_undefined(prior := read_prior(source))
    tell_odd_regulators(prior)
    if kind in ("bnet", "booleannet", "sbml"):
        network_of(prior)
    _tell_losses(prior, kind)
    spell = identifier if identifiers or kind in ("aeon", "booleannet") else plain_name
    forced = renaming(prior.nodes, (lambda name: sif_name(spell(name))) if kind in GRAPHS else spell)
    write_text(path, _format(rename(prior, forced), kind))
    if kind == "sbml" and not identifiers:  # names stay, beside these ids
        forced = renaming(prior.nodes, identifier)
    written = original_names(prior)
    changes = {written.get(node, node): forced.get(node, node) for node in prior.nodes}
    return {old: new for old, new in changes.items() if old != new}


def _as_multilevel(source: Source) -> MultilevelNetwork:
    if is_multilevel(source):
        return read_multilevel(source)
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
    inputs = {name for name in resting if kind == "sbml" and prior.rules.get(name) == Rule.copy_of(name)}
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
    return {"aeon": format_aeon, "sif": format_sif, "edges": format_edge_list}[kind](prior)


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
        "resting values": known.resting if kind != "sbml" else (),
    }
    for what, nodes in lost.items():
        if nodes:
            notice(f"the new file does not hold the {what} of {listing(nodes)}")
    _tell_annotations(prior)


def _tell_annotations(prior: Prior) -> None:
    for kind in dict.fromkeys(line.kind for line in prior.annotations):
        lost = listing(line.id for line in prior.annotations if line.kind == kind)
        notice(f"the new file does not hold Sketchbook's #!{kind} lines: {lost}")
