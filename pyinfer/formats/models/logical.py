"""Multi-valued logical models, as SBML-qual and GINsim state them: a condition for each level."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from pyinfer.formats.models.bma import RESTING
from pyinfer.formats.models.target_syntax import parse_target
from pyinfer.model.multilevel import MultilevelNetwork, Relationship, Variable
from pyinfer.model.rule import Literal
from pyinfer.runtime.errors import InputError, Location, listing


class Cases(NamedTuple):
    """How one variable is set. Conditions are target formulas with the values 0 and 1."""

    default: int | None  # None: only its regulators are known
    conditions: Mapping[int, str]  # by level
    regulators: Collection[Literal]  # as the file declares them
    where: Location

    def target(self) -> str:
        base = self.default or 0
        steps = (f"{level - base:+}*{text}" for level, text in sorted(self.conditions.items()) if level != base)
        return f"{base}{''.join(steps)}".removeprefix("0+")


def level_of(source: Variable, owner: Variable) -> str:
    """A formula for a regulator's own level, which `var` would scale to the range of its reader."""
    plain = source.high == owner.high or not owner.high
    return f"var({source.id})" if plain else f"floor(var({source.id})*{source.high}/{owner.high}+1/2)"


def refuse_levels(tops: Mapping[str, int], source: str) -> None:
    if levelled := [key for key, top in tops.items() if top > 1]:
        message = f"is multi-valued ({listing(levelled)}), but a Boolean model is needed; `convert` it to .bnet first"
        raise InputError(message, source)


def logical_network(
    variables: Mapping[str, Variable],
    cases: Mapping[str, Cases],
    resting: Mapping[str, int],
    aliases: Mapping[str, str],
    source: str,
) -> MultilevelNetwork:
    """Keys are the file's ids, and the variables' own count from 1. One without cases is an input."""

    def with_targets(texts: Mapping[str, str]) -> MultilevelNetwork:
        given = (v._replace(target=parse_target(texts[key]) if key in texts else None) for key, v in variables.items())
        return MultilevelNetwork(tuple(given), (), source=source)

    sums = {key: "+".join(own.conditions.values()) + "-1" for key, own in cases.items() if len(own.conditions) > 1}
    clashes = with_targets(sums)
    for key in sums:
        if (table := clashes.table(variables[key].id - 1)) is not None and table.any():
            message = f"conditions for different levels of {key} can hold at once; make them exclusive"
            raise InputError(message, cases[key].where)
    texts = {key: f"var({variable.id})" for key, variable in variables.items() if key not in cases}
    texts |= {key: own.target() for key, own in cases.items() if own.default is not None}
    bare, links = with_targets(texts), []
    for node, key in enumerate(variables):
        effects = bare.effects(node) if key in texts else None
        reads = set(bare.inputs(node))
        if effects is None:
            effects = {(variables[name].id - 1, sign) for name, sign in cases[key].regulators}
            effects |= {(i, sign) for i in reads - dict(effects).keys() for sign in (1, -1)}
        for idle in reads - dict(effects).keys():  # BioModelAnalyzer refuses a var() without a relationship
            texts[key] = texts[key].replace(f"var({idle + 1})", "0")
        links += [(i + 1, node + 1, sign) for i, sign in sorted(effects)]
    return replace(
        with_targets(texts),
        relationships=tuple(Relationship(i, *link) for i, link in enumerate(links, len(variables) + 1)),
        extras={RESTING: {variables[key].name: level for key, level in resting.items()}} if resting else {},
        aliases=aliases,
        logical=len(texts) == len(variables),
    )
