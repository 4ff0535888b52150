"""What every fitting model must meet, ground at once: quick proofs, conflicts and the ceiling on the score."""

from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction

from pyinfer.asp.core.engine import GROUNDING_SLICE, Engine
from pyinfer.asp.core.facts import BASE, STEPWISE, EvidenceFacts, is_definite
from pyinfer.asp.core.rules import MAX_TABLE, Width, rule_facts
from pyinfer.model.evidence import Condition
from pyinfer.model.study import Study
from pyinfer.runtime.driver import encoding, fact, quoted
from pyinfer.scoring.hierarchy import rank_experiments

# Conflicts times ground rules. Cores come within a few conflicts, while finding that none is left takes very many.
CORE_WORK, CEILING_WORK = 5e7, 5e8
COST_SCALE = 1000  # the largest cost of half a row


def ask_witnesses(facts: EvidenceFacts, clamps: Condition, parents: Collection[str] = (), judged: bool = True) -> int:
    """Add one condition and return its number. `parents` are the rows with others below; `judged` is for ceiling.lp."""
    rows, condition = facts.experiments[clamps], facts.experiment_condition(clamps, whole=False)
    definite = [row for row in rows if is_definite(row)]
    sharing = [row for row in definite if row.id not in parents]
    shared = facts.witness(condition) if sharing else None
    for row in definite:
        witness = shared if row.id not in parents else facts.witness(condition)
        if judged and not row.outcome.measured:
            facts.add("holds", "step", quoted(row.id), witness, facts.names[row.node], int(row.outcome.low))
    panel = []
    for row in (row for row in rows if not is_definite(row)):
        for value in [1] * (row.outcome.low > 0) + [0] * (row.outcome.high < 1):
            panel.append(witness := facts.witness(condition))
            if judged and not row.outcome.measured:
                facts.add("allows", "step", quoted(row.id), witness, facts.names[row.node], value)
    if panel:
        facts.team("panel", condition, panel)
    return condition


class Relaxation:
    """Covers as many conditions as `size` ground rules allow, in the order given; other rows count as met."""

    def __init__(self, study: Study, engine: Engine, conditions: Sequence[Condition], size: float) -> None:
        self.study, self.engine = study, engine
        experiments = study.evidence.experiments
        ranks, above = rank_experiments(study, study.space.inputs)
        # Should a node become an input, knocking it out would no longer put a row below others.
        free = (rules for rules in study.space.values() if rules.may_be_input and not rules.fixed)
        movable = {(rules.node, 0) for rules in free if (rules.node, 1) in rules.literals}
        if not study.resting and any(not movable.isdisjoint(row.condition) for row in experiments):
            above = []
        upper = {rank for others in above for rank in others}
        parents = {row.id for row, rank in zip(experiments, ranks) if rank in upper}
        # Small tables for all conditions prove more than large tables for a few.
        for table in (MAX_TABLE, 256, 64, 32, 16):
            facts = EvidenceFacts(study, width := Width(table))
            views = len(study.evidence.states) + sum(len(facts.experiments[clamps]) for clamps in conditions)
            if facts.view_size * views <= size:
                break
        self.rows = [state.id for state in study.evidence.states]
        own = [*rule_facts(study.space, width), *(fact("selectable", quoted(row)) for row in study.rows)]
        self.program = engine.program(encoding(*BASE), encoding(*STEPWISE, "queries/ceiling"), own, ())
        for clamps in facts.states:
            facts.state_condition(clamps)
        ground = 0
        for clamps in conditions:
            if facts.size >= size or engine.stage.stop:
                break
            ask_witnesses(facts, clamps, parents)
            self.rows += [row.id for row in facts.experiments[clamps]]
            if facts.size > ground + GROUNDING_SLICE:
                ground = facts.size
                self.program.grow(facts.take())
        for row, rank in zip(experiments, ranks):
            facts.add("rank", quoted(row.id), rank)
        for rank, others in enumerate(above):
            for other in others:
                facts.add("above", other, rank)
        self.program.grow(facts.take())
        self.size = max(facts.size, 1)
        self.first_core: list[str] = []
        engine.charge_grounding(self.size)
        self._switches = {self.program.literal(f"active({quoted(row)})"): row for row in self.rows}

    def core(self, without: Iterable[str] = ()) -> list[str] | None:
        """Rows that no model meets together, or None if none were found quickly."""
        dropped = set(without)
        if not dropped and self.first_core:
            return self.first_core
        if self.engine.exhausted:
            return None
        assumed = [switch for switch, row in self._switches.items() if row not in dropped]
        reply = self.engine.solve(self.program, assumed, self.size, conflicts=CORE_WORK / self.size)
        if reply.answer != "unsatisfiable":
            return None
        core = [self._switches[switch] for switch in assumed if switch in reply.core]
        self.first_core = self.first_core or core
        return core

    def ceiling(self) -> float:
        """A score that no model exceeds. This is the last use of the relaxation."""
        study, engine = self.study, self.engine
        weights = study.weights
        unit = max((weights[row.id] for row in study.evidence.experiments), default=Fraction()) / 2 / COST_SCALE
        costs: dict[int, int] = {}
        certain = 0
        for atom in self.program.control.symbolic_atoms.by_signature("short", 2) if unit else ():
            cost = int(weights[atom.symbol.arguments[0].string] / 2 / unit)  # rounded down, which keeps the bound true
            if atom.is_fact:
                certain += cost
            elif cost and atom.literal:
                costs[atom.literal] = costs.get(atom.literal, 0) + cost
        if costs and not engine.exhausted:
            self.program.forbid([switch] for switch in self._switches)
            price = engine.conflict_price(self.size)
            conflicts = min(engine.stage.allowance / price, CEILING_WORK / self.size)
            bound = self.program.least_cost(costs, conflicts, engine.stage.stop)
            engine.stage.spent += bound.conflicts * price
            certain += bound.cost
        return float(sum(weights.values()) - certain * unit) if certain else study.max_score
