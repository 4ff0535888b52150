"""Monotone and canalising rules on a signed graph."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from pyinfer.evidence.trajectories import Trajectories
from pyinfer.families.family import BaseFamily, Remarks, Trait, Traits, edge_trait
from pyinfer.formats.models.bnet import format_bnet
from pyinfer.formats.models.networks import read_network
from pyinfer.formats.results.model_table import write_models
from pyinfer.formats.study.tissue import read_model
from pyinfer.model.canalising import describe_layers
from pyinfer.model.findings import Claim
from pyinfer.model.network import Edge, Network
from pyinfer.model.options import Source
from pyinfer.model.rule import Rule, Term
from pyinfer.model.space import ModelSpace
from pyinfer.runtime.errors import InputError, listing


def _term_trait(node: str, term: Term) -> Trait:
    return Trait("term", f"{node} <- {Rule.from_terms([term])}", node, tuple(name for name, _ in sorted(term)), 1)


def rule_traits(node: str, rule: Rule) -> list[Trait]:
    """A rule with too many prime implicants to list has only its edges."""
    edges = [edge_trait(Edge(source, node, sign)) for source, sign in rule.literals]
    return edges + [_term_trait(node, term) for term in rule.primes() or ()]


def network_traits(models: Iterable[Network], space: ModelSpace | None) -> Traits:
    of_text = cache(lambda node, names, program: rule_traits(node, Rule(names, program)))
    possible = (edge_trait(Edge(x, node, sign)) for node, rules in (space or {}).items() for x, sign in rules.literals)
    return Traits.of(([t for n, r in m.items() for t in of_text(n, r.names, r.program)] for m in models), possible)


def without_terms(model: Network, traits: Sequence[Trait]) -> Network:
    rules = dict(model)
    for node in {trait.target for trait in traits}:
        if primes := model[node].primes():
            rules[node] = Rule.from_terms(term for term in primes if _term_trait(node, term) not in traits)
    return Network(rules)


class Family(BaseFamily[ModelSpace, Network]):
    title = "monotone or canalising rules"
    searches = {"auto": "genetic", "exact": "genetic", "genetic": "genetic", "conflicts": "conflicts"}  # noqa: RUF012

    def read(self, source: Source) -> Network:
        if runs := self.study.block(Trajectories):
            return read_model(source, runs.tissue)
        model, space = read_network(source), self.space
        for problem, nodes in (
            ("lacks the study's nodes", [node for node in space if node not in model and node not in space.inputs]),
            ("has nodes that the study lacks:", [node for node in model if node not in space]),
        ):
            if nodes:
                message = f"the model {problem} {listing(nodes)}; score it against the table, with --knowledge"
                raise InputError(message, str(source) if isinstance(source, str | Path) else None)
        return Network({node: model.get(node) or Rule.copy_of(node) for node in space})

    def format(self, model: Network) -> str:
        return format_bnet(model)

    def save(self, models: Iterable[Network], folder: Path) -> None:
        write_models(folder / "models.tsv", self.space.flatten(self.study.first_model).nodes, models)

    def remarks(self, model: Network) -> Remarks:
        pruned = self.space.unused(model)
        if self.space.tissue:
            return Remarks(pruned=pruned)
        nested = [node for node, rules in self.space.items() if rules.canalising and not rules.fixed]
        steps = [Claim("step", f"{node}: {describe_layers(model[node])}") for node in nested]
        claims = [Claim("note", "Canalising layers:"), *steps] if steps else []
        return Remarks(claims, added=self.space.beyond_graph(model), pruned=pruned)

    def traits(self, models: Sequence[Network]) -> Traits:
        return network_traits(models, None if self.space.tissue else self.space)

    def imposes(self, trait: Trait) -> bool:
        if self.space.tissue:
            return trait.target in self.space.tissue.constant_nodes
        rules = self.space[trait.target]
        if trait.kind == "edge" and trait.sources[0] in rules.required | rules.necessary:
            return (trait.sources[0], -trait.sign) not in rules.literals
        return rules.fixed is not None and trait in rule_traits(trait.target, rules.fixed)

    def without(self, model: Network, traits: Sequence[Trait]) -> Network:
        return without_terms(model, traits)
