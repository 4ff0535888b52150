"""Boolean models, which predict a node's mean over the minimal trap spaces."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from pyinfer.analysis.adapters import Adapter, Floats, Proofs, Trait, Traits, grouped, voters
from pyinfer.dynamics import attractors
from pyinfer.dynamics.circuit import build_circuit, build_conditions
from pyinfer.dynamics.lanes import LANES, unpack
from pyinfer.dynamics.trapspaces import explore, new_exploration
from pyinfer.dynamics.wiring import Wiring, wire
from pyinfer.formats.evidence.tables import read_evidence
from pyinfer.formats.problem import resolve
from pyinfer.formats.study.reader import read_study
from pyinfer.formats.study.rules import at_rest
from pyinfer.model.evidence import Condition, Experiment
from pyinfer.model.network import Edge, Network
from pyinfer.model.options import Source
from pyinfer.model.results import RowScore
from pyinfer.model.rule import Rule, Term
from pyinfer.model.space import ModelSpace
from pyinfer.model.study import Study
from pyinfer.runtime.errors import listing, notice
from pyinfer.runtime.run import Run
from pyinfer.scoring.boolean import KERNEL_WORK
from pyinfer.scoring.outcomes import add_up, build_outcomes, new_scoresheet

PROVING_WORK = 1e7  # about microseconds


def edge_trait(edge: Edge) -> Trait:
    return Trait("edge", str(edge), edge.target, (edge.source,), edge.sign)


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


class Models(Adapter):
    UNIT = "term"
    study: Study | None

    @cached_property
    def inputs(self) -> Collection[str]:
        inputs: tuple[str, ...] = (self.study.space if self.study else self.models[0]).inputs
        return inputs

    def in_effect(self, condition: Condition) -> Condition:
        return self.study.clamps(condition) if self.study else condition

    def _wiring(self, nodes: Sequence[str]) -> Wiring:
        """One serves all models, so that conditions are packed once."""
        return wire({node: sorted({x for m in self.models for x in m[node].signs}) for node in self.nodes}, nodes)

    def activities(self, conditions: Sequence[Condition], nodes: Sequence[str]) -> Iterator[Floats]:
        conditions = [self.in_effect(condition) for condition in conditions]
        wiring = self._wiring(nodes)
        packed, memory = build_conditions(conditions, wiring), new_exploration(wiring, [wiring.index[n] for n in nodes])
        for model in self.models:
            circuit, values = build_circuit(model, wiring), np.empty((len(packed.used), LANES, len(nodes)))
            for block, means in enumerate(values):
                explore(circuit, packed, block, memory, KERNEL_WORK)
                planes = memory.sizes[1]
                counts = np.einsum("p,pcl->lc", 1 << np.arange(planes), unpack(memory.tally[:planes]))
                spaces = counts[:, -1:]
                means[:] = (spaces + counts[:, 0:-1:2] - counts[:, 1:-1:2]) / (2 * np.maximum(spaces, 1))
                for lane in np.flatnonzero(unpack(memory.unfinished[0])):
                    exact = attractors.mean_activity(model, dict(conditions[block * LANES + lane]), nodes)
                    means[lane] = [exact[node] for node in nodes]
            yield values.reshape(-1, len(nodes))[: len(conditions)]

    def caution(self, conditions: Sequence[Condition], nodes: Sequence[str]) -> None:
        relevant, resting = self._wiring(nodes).index, self.study.resting if self.study else {}
        loose = (x for x in self.inputs if x in relevant and x not in resting)
        unset = (x for x in loose if any(c.isdisjoint([(x, 0), (x, 1)]) for c in conditions))
        if free := list(unset):
            notice(f"inputs left unset: {listing(free)}. Predictions there average over both values")

    def traits(self) -> Traits:
        return network_traits(self.models, self.study.space if self.study else None)

    def given(self, trait: Trait) -> bool:
        if self.study is None:
            return trait.target in self.inputs
        rules = self.study.space[trait.target]
        if trait.kind == "edge" and trait.sources[0] in rules.required | rules.necessary:
            return (trait.sources[0], -trait.sign) not in rules.literals
        return rules.fixed is not None and trait in rule_traits(trait.target, rules.fixed)

    def prove(self, model: Network, traits: Sequence[Trait], run: Run) -> Proofs:
        from pyinfer.asp.queries.fitting import WIDEST, is_exact
        from pyinfer.asp.queries.simplest import shared_features
        from pyinfer.asp.refinement import Refiner
        from pyinfer.kinds.boolean_exact import new_engine

        assert self.study
        undecided = Proofs(
            {}, ["Undecided: what all fitting models share. More --effort may tell, if no rule is wide."]
        )
        with run.stage("proving", PROVING_WORK, 0.7) as stage:
            engine = new_engine(stage)
            if not is_exact(self.study.space, WIDEST) or not engine.can_ground(self.study, WIDEST):
                return undecided
            refiner = Refiner(self.study, WIDEST, engine)
            uses = (atom.arguments for atom in refiner.program.atoms(("uses", 3)))
            solved = {Edge(source.string, node.string, 2 * value.number - 1) for node, source, value in uses}
            if not (shared := shared_features(refiner, model)).proved:
                return undecided
        # The solver is not asked about the edges that grounding has settled.
        verdicts = {trait.name: "impossible" for trait in traits if trait.kind == "edge"}
        verdicts |= dict.fromkeys(map(str, model.edges()), "forced") | dict.fromkeys(map(str, solved), "not forced")
        verdicts |= dict.fromkeys(map(str, shared.required), "forced")
        verdicts |= dict.fromkeys(map(str, shared.impossible), "impossible")
        verdicts |= {trait.name: "forced" for node in shared.forced for trait in rule_traits(node, model[node])}
        return Proofs(verdicts, ())

    def knocked_out(self, members: Sequence[int], sets: Sequence[Sequence[Trait]]) -> Floats:
        return np.array([np.mean([self.score(without_terms(self.models[m], s)).score for m in members]) for s in sets])

    @staticmethod
    def row_groups(study: Study) -> Mapping[Any, Sequence[str]]:
        """A steady state without a perturbation is a condition of its own."""

        def key(name: str) -> object:
            row = study.rows[name]
            return (
                study.clamps(row.condition)
                if isinstance(row, Experiment) or dict(row.condition).keys() - study.resting.keys()
                else (row.values,)
            )

        return grouped(study.rows, key)

    @staticmethod
    def without(study: Study, rows: Collection[str]) -> Study:
        return study.without(rows)

    def measured(self) -> Iterable[tuple[Condition, str]]:
        return [(row.condition, row.node) for row in self.study.evidence.experiments] if self.study else []

    def with_evidence(self, table: Source) -> Any:
        if self.study is None:
            return read_study(replace(resolve(self.models[0], table, {}), scoring=True))
        evidence = read_evidence([table], self.names, {"flat": self.study.evidence.flat})
        self.names.check()
        return replace(self.study, evidence=at_rest(evidence, self.study.resting, self.study.space))

    def consensus_rows(self) -> list[RowScore]:
        """An experiment's score depends on the rows above it, so it is worked out from all the median predictions."""
        assert self.study
        by_row = list(zip(*(self.score(model).rows for model in voters(self.models))))
        count = len(self.study.evidence.experiments)
        rows = [
            sorted(votes, key=lambda row: row.predicted if position < count else row.score)[len(votes) // 2]
            for position, votes in enumerate(by_row)
        ]
        if count:
            wiring = wire(dict.fromkeys(self.nodes, ()))
            sheet = new_scoresheet(
                outcomes := build_outcomes(self.study, wiring, self.study.first_model.inputs), wiring
            )
            sheet.predicted[:] = [rows[position].predicted for position in outcomes.position]
            add_up(sheet)
            for position, support in zip(outcomes.position.tolist(), sheet.ranks[outcomes.rank, 2].tolist()):
                row = rows[position]
                rows[position] = row._replace(score=row.weight * row.agreement * support, limited_by=())
        return rows
