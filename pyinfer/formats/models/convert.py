"""Writes a model or graph in another format."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

from pyinfer.formats.models.aeon import format_aeon
from pyinfer.formats.models.bnet import format_bnet, format_booleannet
from pyinfer.formats.models.graphs import format_edge_list, format_sif, sif_name
from pyinfer.formats.models.multilevel import is_multilevel
from pyinfer.formats.models.networks import SUFFIXES, network_of, read_prior, tell_odd_regulators, tell_undefined
from pyinfer.formats.names import identifier, plain_name, rename, renaming
from pyinfer.model.knowledge import Prior
from pyinfer.model.options import Source
from pyinfer.model.rule import Rule
from pyinfer.runtime.errors import InputError, listing, notice
from pyinfer.runtime.files import refuse_overwrite, write_text

TARGETS = {**SUFFIXES, ".txt": "booleannet", ".csv": "edges"}


def convert(
    source: Source, target: str | PathLike[str], *, force: bool = False, identifiers: bool = False
) -> dict[str, str]:
    """Write `source` in the format that the suffix of `target` names, and return the renaming that this forced.

    With `identifiers`, names get only letters, digits and _ in any format, as most other tools require.
    """
    path = Path(target)
    if path.suffix.lower() == ".json" or is_multilevel(source):
        from pyinfer.analysis import multilevel

        return multilevel.convert(source, path, force, identifiers)
    if (kind := TARGETS.get(path.suffix.lower())) is None:
        raise InputError(f"cannot tell the format from its name; end it in {', '.join(TARGETS)} or .json", str(path))
    refuse_overwrite(path, force)
    prior = read_prior(source)
    tell_undefined(prior)
    tell_odd_regulators(prior)
    if kind in ("bnet", "booleannet", "sbml"):
        network_of(prior)
    _tell_losses(prior, kind)
    spell = identifier if identifiers or kind in ("aeon", "booleannet") else plain_name
    forced = renaming(prior.nodes, (lambda name: sif_name(spell(name))) if kind in ("sif", "edges") else spell)
    write_text(path, _writer(kind)(rename(prior, forced)))
    if kind == "sbml" and not identifiers:  # names stay, beside these ids
        forced = renaming(prior.nodes, identifier)
    written = {node: old for old, (node, *others) in prior.aliases.items() if not others and plain_name(old) == node}
    changes = {written.get(node, node): forced.get(node, node) for node in prior.nodes}
    return {old: new for old, new in changes.items() if old != new}


def _writer(kind: str) -> Callable[[Prior], str]:
    if kind == "sbml":
        from pyinfer.formats.models.sbml import format_sbml

        return format_sbml
    writers: dict[str, Callable[[Prior], str]] = {
        "bnet": lambda prior: format_bnet(_written_rules(prior)),
        "booleannet": lambda prior: format_booleannet(_written_rules(prior)),
        "aeon": format_aeon,
        "sif": format_sif,
        "edges": format_edge_list,
    }
    return writers[kind]


def _written_rules(prior: Prior) -> dict[str, Rule]:
    """An input without a rule stays so, which `--inputs` relies on, unless the file would then not name it."""
    used = {name for rule in prior.rules.values() for name in rule.names}
    return {n: prior.rules.get(n) or Rule.copy_of(n) for n in prior.nodes if n in prior.rules or n not in used}


def _tell_losses(prior: Prior, kind: str) -> None:
    known = prior.knowledge
    lost = {
        "rules": prior.rules if kind in ("sif", "edges") else (),
        "required edges": known.regulate if kind in ("sif", "edges") else (),
        "half-known rules": [*known.necessary, *known.choices],
        "AND gates": known.gates if kind != "sif" else (),
        "resting values": known.resting if kind != "sbml" else (),
    }
    for what, nodes in lost.items():
        if nodes:
            notice(f"the new file does not hold the {what} of {listing(nodes)}")
