"""Best scores where nothing fits, by each method that proves or seeks them, against brute force."""

import random
from dataclasses import replace
from functools import cache
from itertools import product
from math import prod

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from networks import step
from studies import agreements, all_models, allowed_rules, brute_score, rule_spaces, studies

import pyinfer
from pyinfer import Network, Rule
from pyinfer.asp.core.engine import Engine
from pyinfer.asp.queries import fitting
from pyinfer.asp.queries.optimum import Bounder
from pyinfer.asp.states.solving import StateSolver
from pyinfer.evidence.outcomes import CATEGORIES, Experiment, Outcome, Outcomes
from pyinfer.evidence.steady_states import SteadyState, SteadyStates
from pyinfer.heuristics.states.search import anneal, board_of
from pyinfer.model.evidence import MUST
from pyinfer.model.learning import misses, short_rule
from pyinfer.model.listing import all_rules
from pyinfer.model.space import ModelSpace, RuleSpace
from pyinfer.model.study import Study
from pyinfer.runtime.run import Run
from pyinfer.runtime.stopping import Stop
from pyinfer.scoring import state_table
from pyinfer.scoring.state_table import StateTable, is_plain

NODES = "ABCD"


def engine():
    return Engine(Run().stage("test", 1e8))


def random_space(rng, nodes, shaped, feedback=True):
    def space(node):
        sources = nodes if feedback else nodes[: nodes.index(node)]
        if not sources or rng.random() < 0.1:
            return RuleSpace(node, ((node, 1),), may_be_input=True, choices=(Rule.copy_of(node),), bare=True)
        names = rng.sample(sources, rng.randint(1, min(3, len(sources))))
        literals = tuple((name, sign) for name in names for sign in rng.choice([(1,), (1,), (-1,), (1, -1)]))
        some = {key: frozenset(rng.sample(names, 1)) for key in ("required", "necessary") if rng.random() < shaped}
        groups = (frozenset(rng.sample(literals, min(2, len(literals)))),) * (rng.random() < shaped)
        constants = frozenset(rng.choice([(), (), (0, 1), (1,)]))
        flags = {"may_be_input": rng.random() > shaped, "canalising": rng.random() < shaped}
        return RuleSpace(node, literals, groups=groups, constants=constants, **some, **flags)

    while True:
        spaces = {node: space(node) for node in nodes}
        if (
            all(map(RuleSpace.repair, spaces.values()))
            and 4 < prod(map(len, map(allowed_rules, spaces.values()))) < 500
        ):
            return ModelSpace(spaces)


def clamps(rng, nodes, chance):
    return frozenset((node, rng.randrange(2)) for node in nodes if rng.random() < chance)


@cache
def state_study(seed):
    """Its states have blanks, numbers, clamps, weights, confidences and hard values; some have a draft."""
    rng = random.Random(seed)
    space, rows = random_space(rng, NODES, shaped=0.25 * (seed % 2)), []
    for number in range(rng.randint(2, 5)):
        seen = {
            node: rng.choice([0, 1] * 5 + [0.2, 0.7] * (seed % 3 == 0)) for node in rng.sample(NODES, rng.randint(2, 4))
        }
        bits, numbers = ([x for x in seen.items() if (x[1] in (0, 1)) == side] for side in (True, False))
        row = SteadyState(
            f"s{number}", frozenset(bits), clamps(rng, NODES, 0.06), rng.choice([1.0, 2.5]), None, tuple(numbers)
        )
        weights = {
            node: rng.choice([0.3, 1.0, 0.0, 2.0, MUST if value in (0, 1) else 1.0]) for node, value in seen.items()
        }
        rows += [row.value(node, seen[node], weights[node]) for node in seen] if seed % 5 == 0 else [row]
    draft = Network({node: rng.choice(allowed_rules(rules)) for node, rules in space.items()})
    return Study(space, (SteadyStates(tuple(rows)),), draft if seed % 4 == 0 else None)


def state_score(model, study):
    """From the manual; None if the model breaks a hard value."""
    total = 0
    for name in {row.part_of or row.id for row in study.experiments}:
        rows = [row for row in study.experiments if name in (row.part_of, row.id)]
        states = [s for s in product((0, 1), repeat=len(model)) if step(model, dict(rows[0].condition), s) == s]
        points = [dict(zip(model.nodes, state)) for state in states]
        hard = [row for row in rows if row.weight is MUST]
        points = [point for point in points if all(row.values <= point.items() for row in hard)]
        if hard and not points:
            return None
        errors = [[np.mean([(p[n] - v) ** 2 for n, v in (*r.values, *r.numbers)]) for r in rows] for p in points]
        total += max((sum(row.weight * (1 - e) for row, e in zip(rows, own)) for own in errors), default=0)
    return total


@cache
def best_states(seed):
    """The best score, and the fewest changes at it."""
    study = state_study(seed)
    ranks = [
        (round(score, 9), -len(model.changed_from(study.draft)) if study.draft else 0)
        for model in all_models(study)
        if (score := state_score(model, study)) is not None
    ]
    return max(ranks, default=(None, 0))


SEEDS = pytest.mark.parametrize("seed", range(40))


@SEEDS
def test_states_score_as_the_manual_says(seed):
    for model in all_models(study := state_study(seed))[::40]:
        found, expected = pyinfer.score(model, study), state_score(model, study)
        assert bool(found.broken) == bool(found.violations) == (expected is None)
        assert expected is None or found.score == pytest.approx(expected)


@SEEDS
@pytest.mark.parametrize("listed", [20, 0])
def test_maxsat_proves_the_best_score_and_the_fewest_changes(seed, listed, monkeypatch):
    monkeypatch.setattr(state_table, "LISTED_AT_ONCE", listed)
    study, (best, changes) = state_study(seed), best_states(seed)
    found = StateSolver(StateTable(study), engine()).best()
    if best is None:
        assert found.model is None
        return
    assert not study.space.violations(found.model)
    assert state_score(found.model, study) == pytest.approx(best) == found.ceiling
    assert not study.draft or len(found.model.changed_from(study.draft)) == -changes


def test_the_annealer_nearly_always_reaches_what_maxsat_does():
    reached = []
    for seed in range(60):
        table = StateTable(study := state_study(seed))
        solver = StateSolver(table, engine())
        solver.pairs.clauses += [[alive] for alive in solver.pairs.alive]  # the annealer gives up no state
        least, true = solver._cheapest()
        found = anneal(board_of(table), None, 3e5, seed, Stop())
        against_clamp = any(table.clamps[cell] == 1 - table.values[cell] for cell in table.hard)  # refused beforehand
        assert against_clamp or (true is None) == (found.cost == np.inf)
        if true and not (built := table.build(found.cells)).failed:
            assert state_score(built.model, study) >= study.ceiling - table.loss(found.cells) - 1e-9
            reached.append(table.loss(found.cells) == pytest.approx(float(least)))
    assert len(reached) > 30 and np.mean(reached) > 0.9


@SEEDS
@pytest.mark.parametrize("large", [False, True])
def test_infer_and_explain_on_states(seed, large, monkeypatch):
    study, (best, _) = state_study(seed), best_states(seed)
    if large:
        monkeypatch.setattr(fitting, "MOST_ENCODED", 0)
    result = pyinfer.infer(study, jobs=1, effort=0.2)
    if best is None:
        assert result.model is None and result.details["hard_rows"] == "unsatisfiable"
        assert result.conflicts and all(set(conflict.rows) <= set(study.hard) for conflict in result.conflicts)
        return
    assert result.score == pytest.approx(best) == state_score(result.model, study) and not result.after.violations
    assert result.fits or result.ceiling == result.score
    found, split, models = pyinfer.explain(study, jobs=1, effort=0.1), study.split(), all_models(study)

    def can_hold(rows):
        part = split.only(rows).softened()
        part = part.subset(replace(row, weight=1.0) for row in part.experiments)
        return any(state_score(model, part) == len(rows) for model in models)

    assert found.ceiling >= best - 1e-9
    for conflict in found.conflicts[:1]:
        rows = {f"{state}:{node}" for state, node, _ in conflict.values}
        assert not can_hold(rows) and (not conflict.minimal or all(can_hold(rows - {row}) for row in rows))
    if found.details.get("drop_proved") and not study.noisy:
        assert set(found.drop).isdisjoint(study.hard)
        assert sum(split.rows[row].weight for row in found.drop) == pytest.approx(study.max_score - best)


def test_the_annealer_takes_more_states_than_a_word_has_bits():
    rng, inputs = random.Random(0), [f"I{n}" for n in range(8)]
    edges = [*((name, "Mid", 1) for name in inputs), ("Mid", "Out", -1), ("I0", "Out", 1)]
    states = {}
    for number in range(150):
        state = {name: rng.randrange(2) for name in inputs}
        middle = state["I1"] & state["I2"] | state["I3"]
        states[f"s{number}"] = state | {"Mid": middle, "Out": state["I0"] & (1 - middle)}
    states["s140"] = states["s3"] | {"Out": 1 - states["s3"]["Out"]}

    table = StateTable(study := pyinfer.load(nx.DiGraph((a, b, {"sign": sign}) for a, b, sign in edges), states))
    model, failed = table.build(anneal(board_of(table), None, 3e6, 0, Stop()).cells)
    assert not failed and pyinfer.score(model, study).score == pytest.approx(150 - 1 / 10)


@settings(max_examples=150)
@given(rule_spaces("a", ["a", "b", "c"], 3))
def test_rules_are_listed_and_learnt_within_their_space(space):
    allowed = allowed_rules(space)
    assert set(all_rules(space)) == set(allowed) and len(all_rules(space)) == len(allowed)
    rng = random.Random(len(allowed))
    for _ in range(10):
        columns, on, care = {name: rng.getrandbits(5) for name in "abc"}, rng.getrandbits(5), rng.getrandbits(5)
        wanted = (columns, on & care, ~on & care)
        rule = short_rule(space, *wanted, space.literals)
        assert rule is None or (rule in allowed and not misses(rule, *wanted))
        assert rule or not is_plain(space) or all(misses(other, *wanted) for other in allowed)


@settings(max_examples=40)
@given(studies())
def test_infer_proves_the_best_score_of_outcomes(study):
    models = all_models(study)
    best, result = max(brute_score(model, study) for model in models), pyinfer.infer(study, jobs=1)
    assert result.score == pytest.approx(best) == brute_score(result.model, study)
    if not result.fits:
        ties = (model for model in models if brute_score(model, study) > best - 1e-9)
        assert result.ceiling == result.score
        assert study.space.tie_break(result.model, study.draft)[:2] == min(
            study.space.tie_break(model, study.draft)[:2] for model in ties
        )


def outcome_study(seed):
    rng = random.Random(seed)
    space, rows = random_space(rng, NODES, 0.1, feedback=seed % 3 == 0), []
    for number in range(rng.randint(4, 9)):
        value = round(rng.random(), rng.choice([1, 12]))
        outcome = Outcome(value, value, "", True) if seed % 2 else rng.choice(list(CATEGORIES.values()))
        weight = MUST if not outcome.noisy and rng.random() < 0.1 else rng.choice([1.0, 2.5])
        rows.append(
            Experiment(str(number), clamps(rng, NODES, 0.3), rng.choice("BCDD"), outcome, weight, flat=seed % 4 == 1)
        )
    return Study(space, (Outcomes(tuple(rows)),))


@SEEDS
def test_the_solver_proves_the_best_score_of_outcomes(seed):
    study = outcome_study(seed)
    scores = {score.score: model for model in all_models(study) if not (score := pyinfer.score(model, study)).broken}
    if scores and (bounder := Bounder(study)).applies(solver := engine(), loosely=True):
        found = bounder.improve(scores[min(scores)], solver)
        assert pyinfer.score(found.model, study).score == pytest.approx(max(scores), abs=1e-12) == found.ceiling


@pytest.mark.parametrize("method", ["auto", "genetic"])
@pytest.mark.parametrize("seed", range(0, 60, 2))
def test_hard_outcomes_hold_in_every_model(seed, method):
    study = outcome_study(seed)
    study = study.subset([replace(study.experiments[0], weight=MUST), *study.experiments[1:]])
    allowed = [m for m in all_models(study) if all(agreements(m, study.only(study.hard))[r] == 1 for r in study.hard)]
    result = pyinfer.infer(study, method=method, models=3, jobs=1, effort=0.02)
    assert bool(result.models) == bool(allowed) and all(model in allowed for model in result.models)
    assert not allowed or result.score == pytest.approx(max(brute_score(model, study) for model in allowed))
    assert allowed or all(set(conflict.rows) <= set(study.hard) for conflict in result.conflicts or [None])
