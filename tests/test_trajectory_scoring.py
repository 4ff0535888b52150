"""The simulators and the similarity, against published values and slow, obvious versions."""

import json
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from trajectory_cases import all_choices, census, interaction_update, interactions_of, random_study, with_options

import pyinfer
from pyinfer.dynamics.synchronous import Simulator
from pyinfer.evidence.trajectories import Trajectories
from pyinfer.runtime.stopping import Stop
from pyinfer.scoring.interaction_circuit import score_matrix
from pyinfer.scoring.interaction_fits import check_fits
from pyinfer.scoring.study import score_evidence
from pyinfer.scoring.trajectories import mean_state, similarity


def fixed_points(**counts):
    return {(state.removeprefix("s"),): count for state, count in counts.items()}


@pytest.mark.parametrize(
    ("reached", "observed", "greedy", "transport"),
    [
        (fixed_points(s11000=3, s00111=2), fixed_points(s11000=1, s00100=2, s11011=2), 0.68, 0.68),
        (fixed_points(s11000=1, s11111=1), fixed_points(s11100=1, s00000=1), 0.4, 0.6),
        (fixed_points(s1100=1, s0000=1), fixed_points(s1000=1, s1110=1), 0.5, 0.75),
        (fixed_points(s0000=1, s1100=1), fixed_points(s1000=1, s1110=1), 0.75, 0.75),
    ],
)
def test_worked_similarities(cli, tmp_path, reached, observed, greedy, transport):
    species = list("ABCDE"[: len(next(iter(reached))[0])])
    evidence = {
        "species": species,
        "initial_states": [state for (state,), count in reached.items() for _ in range(count)],
        "attractors": [{"states": cycle, "count": count} for cycle, count in observed.items()],
    }
    (tmp_path / "data.json").write_text(json.dumps(evidence))
    (tmp_path / "still.bnet").write_text("".join(f"{name}, {name}\n" for name in reversed(species)))
    for options, expected in ((["--similarity", "greedy"], greedy), ([], transport)):
        assert json.loads(cli("score", "still.bnet", "data.json", "--json", *options).stdout)["score"] == expected


cycles = st.lists(st.text("01", min_size=4, max_size=4), min_size=1, max_size=3, unique=True).map(tuple)


@given(st.lists(st.tuples(cycles, cycles), min_size=1, max_size=5))
def test_transport_is_the_best_assignment(pairs):
    reached, observed = ({cycle: side.count(cycle) for cycle in side} for side in zip(*pairs))
    left, right = (np.array([mean_state(cycle) for cycle in side]) for side in zip(*pairs))
    cost = min(np.abs(left - right[list(order)]).sum() for order in permutations(range(len(pairs))))
    assert similarity(reached, observed) == pytest.approx(1 - cost / left.size)
    assert similarity(reached, observed, "greedy") <= similarity(reached, observed) + 1e-12


def test_equal_means_are_not_a_fit():
    evidence = {"species": ["A", "B"], "initial_states": ["01"], "attractors": [{"states": ["00", "11"], "count": 1}]}
    result = pyinfer.score({"A": "B", "B": "A"}, evidence)
    assert (result.score, result.fits) == (1, False)
    assert "cycles differ" in result.rows[0].note


@pytest.fixture
def example(tmp_path):
    return pyinfer.example("segment-polarity", tmp_path / "example")


@pytest.mark.parametrize(
    ("added", "dropped", "expected"),
    [("", "", 1), ("", "ci,-,EN\n", 0.720833), ("CIA,+,CI\n", "", 0.945833), ("CIA,+,CI\nCIA,-,CIR\n", "", 1)],
)
def test_published_variants(example, added, dropped, expected):
    model = example.with_name("variant.csv")
    model.write_text(example.with_name("reference.csv").read_text().replace(dropped, "") + added)
    result = pyinfer.score(model, example, similarity="greedy")
    assert (round(result.score, 6), result.fits) == (expected, expected == 1)
    assert result.violations == (() if added else ("the prespecified CIA + CI is missing",))


def test_reference_settles_as_published_and_fails_in_a_ring(example):
    reference = example.with_name("reference.csv")
    details = pyinfer.score(reference, example).metrics["attractors"]
    assert [condition["steps"] for condition in details] == [6, 8, 8, 15]
    assert details[0]["reached"] == details[0]["target"]
    assert details[0]["target"][0]["mean"][0] == [0, 1, 0, 0]
    assert round(pyinfer.score(example.with_name("prespecified.csv"), example).score, 6) == 0.720833
    with example.with_name("neighbours.csv").open("a") as table:
        table.write("0,3\n3,0\n")
    ring = pyinfer.score(reference, example)
    assert (ring.score, ring.rows[0].agreement) == (0.9375, 0.75)


def test_flat_reference_is_the_same_model(data, example):
    folder = data / "segment_polarity"
    study = pyinfer.load(example)
    flat = pyinfer.score(folder / "reference.bnet", study)
    assert flat.fits and len(flat.violations) == 1 and flat.violations[0].endswith("rule of CIA")
    assert pyinfer.score(folder / "reference.bnet", [folder / "states.csv", folder / "conditions.csv"]).fits


# 600 runs span two blocks of lanes, and 10 cells two tiles.
@pytest.mark.parametrize(
    ("seed", "runs", "cells"), [*((seed, 4, None) for seed in range(25)), (1, 300, 1), (2, 300, 2), (3, 2, 10)]
)
def test_all_simulators_agree_with_the_definition(seed, runs, cells):
    study = random_study(seed, candidates=5, runs=runs, cells=cells)
    space, choices = study.space, list(all_choices(study.space))[:: 4 if cells else 1]
    for chosen in choices:
        simulator = Simulator(space.model(chosen), study.space.tissue.nodes)
        for trial in study.experiments:
            expected = census(interaction_update(study.space.tissue, interactions_of(space, chosen), trial), trial)
            assert tuple(simulator.run(trial)) == expected
        found, outside = space.express(space.model(chosen))
        assert not outside and space.model(found) == space.model(chosen)
    packed = np.concatenate([space.pack(chosen) for chosen in choices])
    for matching in ("greedy", "transport"):
        judged = with_options(study, similarity=matching)
        scores = [score_evidence(space.model(chosen), judged) for chosen in choices]
        assert score_matrix(space.unpack(packed), judged) == pytest.approx([score.score for score in scores])
    fits, undecided = check_fits(space, packed, study.block(Trajectories), Stop())
    assert fits.tolist() == [score.fits for score in scores] and not undecided.any()
