"""The exact engine and the heuristics on trajectories, against brute force and published values."""

import csv
import json
from itertools import product

import numpy as np
import pytest
from trajectory_cases import all_choices, census, network_update, random_study, settling_times, with_options

import pyinfer
from pyinfer.evidence.trajectories import Trajectories
from pyinfer.formats.interaction_store import read_store
from pyinfer.formats.results.stores import read_stored_models
from pyinfer.heuristics.mcts.search import TreeSearch
from pyinfer.model.rule import Rule
from pyinfer.runtime.errors import InputError
from pyinfer.runtime.run import Run
from pyinfer.scoring.interaction_circuit import score_matrix
from pyinfer.scoring.study import score_evidence


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return pyinfer.example("segment-polarity", tmp_path_factory.mktemp("example"))


def choices(models):
    return [tuple(np.flatnonzero(row).tolist()) for row in models.matrix]


@pytest.mark.parametrize("seed", range(18))
def test_exact_engine_matches_brute_force(seed):
    study = random_study(seed, truthful=seed % 3 > 0)
    fits = settling_times(study)
    listed = pyinfer.enumerate_models(study)
    assert sorted(choices(listed.models)) == sorted(fits) and listed.complete
    counted = pyinfer.enumerate_models(study, count=True)
    assert (counted.count, counted.complete) == (len(fits), True)

    quick = {chosen for chosen, steps in fits.items() if steps <= 1}
    bounded = pyinfer.enumerate_models(with_options(study, horizon=1))
    assert sorted(choices(bounded.models)) == sorted(quick) and bounded.complete == (len(quick) == len(fits))

    result, explanation = pyinfer.infer(study, method="exact"), pyinfer.explain(study)
    assert result.exact == explanation.exact == ("satisfiable" if fits else "unsatisfiable")
    if fits:
        assert result.fits and len(result.details["added"]) == min(map(len, fits))
        within = [set(chosen) for chosen, steps in fits.items() if steps <= explanation.details["forced_horizon"]]
        forced = sorted(study.space.candidates[i] for i in set.intersection(*within))
        assert explanation.details["forced"] == list(map(str, forced))
        assert pyinfer.enumerate_models(study, limit=1).complete == (len(fits) == 1)
    else:
        assert explanation.conflicts
    for conflict in explanation.conflicts:
        trials = tuple(trial for trial in study.experiments if trial.id in conflict.rows)
        assert not settling_times(study.subset(trials))
        assert len(trials) == 1 or all(settling_times(study.subset([trial])) for trial in trials)


def test_example_has_the_published_minimum(cli, example, tmp_path):
    fields = json.loads(cli("infer", example, "--out", "result", "--json").stdout)
    assert fields["fits"] and len(fields["details"]["added"]) == 9 and fields["details"]["every_horizon"]
    assert (tmp_path / "result" / "model.bnet").read_text().splitlines()[1].startswith("wg_0, ")
    rescored = json.loads(cli("score", "result/model.bnet", example, "--json").stdout)
    assert rescored["fits"] and not rescored["violations"]
    again = pyinfer.infer(example, start=tmp_path / "result" / "model.bnet")
    assert again.method == "draft" and not again.changes.rules


def test_minimum_is_one_of_those_published(data, example):
    with (data / "segment_polarity" / "minimum_models.csv").open() as table:
        known = [set(row["interactions"].split(";")) for row in csv.DictReader(table)]
    assert set(pyinfer.infer(example).details["added"]) in known


def test_claims_name_their_horizon(example):
    short = pyinfer.infer(example, method="exact", horizon=4)
    assert (short.exact, short.details["no_fit_within"]) == ("undecided", 4)
    longer = pyinfer.infer(example, method="exact", horizon=6)
    assert len(longer.details["added"]) == 12 and longer.after.metrics["steps"] <= 6
    assert not longer.details["every_horizon"] and any("horizon of 6" in claim for claim in longer.claims)
    assert pyinfer.explain(example, horizon=15).details["forced"] == ["CIA - CIR"]


def test_enumerated_fits_are_diverse_and_stored(example, tmp_path):
    found = pyinfer.enumerate_models(example, limit=50, out=tmp_path)
    models, study = read_store(tmp_path / "models")
    matrix = models.matrix
    assert (found.count, found.complete, len(np.unique(matrix, axis=0))) == (50, False, 50)
    pairs = np.triu_indices(50, 1)
    shared, either = (matrix[pairs[0]] & matrix[pairs[1]]), (matrix[pairs[0]] | matrix[pairs[1]])
    assert 1 - (shared.sum(axis=1) / either.sum(axis=1)).mean() > 0.7
    assert (score_matrix(matrix, study) == 1).all()
    matrix[:, models.names.index("CIA - CIR")] = False
    assert (score_matrix(matrix, study) < 1).all()
    assert read_stored_models(tmp_path)[0] == next(iter(found.models))
    (tmp_path / "models" / "models.interactions.npz").write_bytes(b"torn")
    with pytest.raises(InputError, match="not a readable store"):
        read_store(tmp_path / "models")


def test_tree_search_gives_the_same_fits_on_any_number_of_jobs(example):
    one, two = (pyinfer.infer(example, method="mcts", models=60, seed=3, jobs=jobs) for jobs in (1, 2))
    assert choices(one.models) == choices(two.models) and one.evaluations == two.evaluations
    assert len(set(choices(one.models))) == 60 and (one.method, one.exact) == ("mcts", "skipped")
    study = pyinfer.load(example)
    assert all(score_evidence(model, study).fits for model in one.models[::10])
    assert not any(pyinfer.score(model, study).violations for model in one.models[::10])


@pytest.mark.parametrize("seed", range(8))
def test_tree_search_reaches_the_best_score_of_a_small_space(seed):
    study = with_options(random_study(seed, truthful=False), similarity="greedy")
    best = max(score_evidence(study.space.model(chosen), study).score for chosen in all_choices(study.space))
    parameters = (
        {"walk": 0, "least": 0, "rounds": 200, "nested": seed < 4, "retention": seed % 4 > 1} if seed % 2 else {}
    )
    with Run({"effort": 0.01, "jobs": 1, "parameters": parameters | {"trees": 1}}) as run:
        packed, scores = TreeSearch(study.space, study.block(Trajectories), [], run).search(1)
    assert scores[0] == pytest.approx(best, abs=1e-6)
    assert score_matrix(study.space.unpack(packed[:1]), study)[0] == pytest.approx(best)


def test_contradiction_falls_back_to_the_best_partial_fit(cli, tmp_path):
    (tmp_path / "study.toml").write_text('species = ["A", "B"]\nevidence = "rows.csv"\n')
    (tmp_path / "rows.csv").write_text("condition,initial,target\nup,10,11\ndown,10,10\nrest,00,00\n")
    result = pyinfer.infer(tmp_path / "study.toml", effort=0.1)
    assert (result.exact, result.method, result.fits) == ("unsatisfiable", "mcts", False)
    assert result.score == pytest.approx(5 / 6) and [conflict.rows for conflict in result.conflicts] == [("up", "down")]
    assert cli("infer", "study.toml", "--method", "exact", "--out", "result").exit_code == 3


GRAPH = "A 1 B\nC -1 B\nB 1 B\nB 1 C\nA 1 C\nC -1 A\nB 1 A\n"


def rules_of(space):
    """Every function of a node's regulators that the space allows."""
    rows = [list(zip(space.regulators, signs)) for signs in product((1, -1), repeat=len(space.regulators))]
    tables = product((0, 1), repeat=len(rows))
    return list(filter(space.allows, (Rule.from_terms(r for r, bit in zip(rows, table) if bit) for table in tables)))


def assert_matches_brute_force(study):
    tissue = study.block(Trajectories).tissue
    species = tissue.species
    candidates = (dict(zip(species, rules)) for rules in product(*(rules_of(study.space[name]) for name in species)))
    fits = [
        network
        for network in map(tissue.flatten, candidates)
        if all(census(network_update(network, tissue.nodes, t), t)[0] == t.attractors for t in study.experiments)
    ]
    listed = pyinfer.enumerate_models(study)
    assert fits and listed.complete and listed.count == len(fits) and all(model in fits for model in listed.models)
    assert pyinfer.enumerate_models(study, count=True).count == len(fits)
    for method in ("exact", "genetic"):
        result = pyinfer.infer(study, method=method, effort=0.01 if method == "genetic" else 1, jobs=1)
        assert result.model in fits and not result.after.violations


@pytest.mark.parametrize("family", ["monotone", "canalising"])
def test_rule_families_take_this_evidence(tmp_path, family):
    (tmp_path / "graph.sif").write_text(GRAPH)
    evidence = {
        "species": list("ABC"),
        "initial_states": ["110", "111"],
        "attractors": [{"states": ["111"], "count": 2}],
    }
    study = pyinfer.load(tmp_path / "graph.sif", evidence, family=family)
    assert_matches_brute_force(study)
    found = pyinfer.enumerate_models(study, out=tmp_path / "all")
    assert list(read_stored_models(tmp_path / "all")) == list(found.models)


def test_monotone_rules_are_shared_between_cells(tmp_path):
    (tmp_path / "graph.sif").write_text("D@nb 1 N\nN 1 N\nN -1 D\nD 1 D\n")
    (tmp_path / "cells.csv").write_text("cell,neighbour\n0,1\n1,0\n1,2\n2,1\n")
    (tmp_path / "rows.csv").write_text("initial,target\nstart,end\n")
    (tmp_path / "states.csv").write_text(
        "state,species,0,1,2\nstart,D,0,1,0\nstart,N,0,0,0\nend,D,0,1,0\nend,N,1,0,1\n"
    )
    tables = [tmp_path / name for name in ("cells.csv", "rows.csv", "states.csv")]
    assert_matches_brute_force(pyinfer.load(tmp_path / "graph.sif", tables, family="monotone"))


def test_synthetic_sixteen_species_are_fitted(data):
    result = pyinfer.infer(data / "segment_polarity" / "synthetic16.json", method="mcts", effort=0.02, jobs=1)
    assert result.score >= 0.97


def test_one_state_with_two_fates_is_a_conflict_at_every_horizon(tmp_path):
    study = pyinfer.example("segment-polarity", tmp_path)
    with (tmp_path / "conditions.csv").open("a") as table:
        table.write("replicate,,initial,knockout_target\n")
    explanation = pyinfer.explain(study)
    assert explanation.exact == "unsatisfiable"
    assert [conflict.rows for conflict in explanation.conflicts] == [("wild_type", "replicate")]
