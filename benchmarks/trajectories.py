"""Initial states to attractors: the segment polarity case, the synthetic cases, and recovery of random models."""

import argparse
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import pyinfer
from benchmarks.common import DATA, cpu_time, print_table, run_cli
from pyinfer.dynamics.synchronous import Simulator
from pyinfer.evidence.trajectories import Trajectories
from pyinfer.formats.interaction_store import read_store
from pyinfer.model.interactions import InteractionSpace
from pyinfer.model.results import Result
from pyinfer.model.study import BooleanStudy, Study
from pyinfer.model.tissue import Factor, Interaction, Tissue
from pyinfer.model.trajectories import Census, Trial

CASES = DATA / "segment_polarity"
PUBLISHED = {"walk": 0, "rounds": 10_000, "patience": 30, "rave": 400_000}
REMOVED = (0.0, 0.1, 0.25, 0.5, 0.75, 0.9)  # shares of the wrong interactions that prior knowledge rules out


def mean_jaccard_distance(folder: Path, pairs: int = 100_000) -> float:
    matrix = read_store(folder / "models")[0].matrix
    rng = np.random.default_rng(0)
    first = rng.integers(len(matrix), size=pairs)
    one, other = matrix[first], matrix[(first + rng.integers(1, len(matrix), size=pairs)) % len(matrix)]
    return float(1 - ((one & other).sum(axis=1) / (one | other).sum(axis=1)).mean())


def commands(study: Path) -> Iterator[Sequence[object]]:
    out = study.parent / "out"
    done = run_cli("infer", study, "--out", out, "--jobs", 1)
    yield "infer", f"fits: {done.fields['fits']}, adds {len(done.fields['details']['added'])}", done.cpu, done.megabytes
    done = run_cli("score", out / "model.bnet", study)
    yield "score", done.fields["score"], done.cpu, done.megabytes
    done = run_cli("explain", study)
    yield "explain", f"forced: {', '.join(done.fields['details']['forced'])}", done.cpu, done.megabytes
    for limit in (1000, 200_000):
        done = run_cli("enumerate", study, "--limit", limit, "--out", out, "--force", "--jobs", 1)
        found = f"{done.fields['count']} fits, Jaccard distance {mean_jaccard_distance(out):.2f}"
        yield f"enumerate --limit {limit}", found, done.cpu, done.megabytes
    for name in ("synthetic8", "synthetic16"):
        done = run_cli("infer", CASES / f"{name}.json", "--similarity", "greedy", "--out", out, "--force", "--jobs", 1)
        yield f"infer {name}", f"{done.fields['score']:.4f} by {done.fields['method']}", done.cpu, done.megabytes


def timed(source: object, **options: Any) -> tuple[Result, float]:
    return cpu_time(lambda: pyinfer.infer(source, jobs=1, **options))


def searches(study: Path, runs: int, effort: float) -> Iterator[Sequence[object]]:
    methods: dict[str, dict[str, Any]] = {
        "mcts": {"method": "mcts"},
        "mcts, uniform rollouts": {"method": "mcts", "parameters": PUBLISHED},
        "genetic, monotone": {"method": "genetic", "family": "monotone"},
    }
    for case in (study, CASES / "synthetic8.json", CASES / "synthetic16.json"):
        for name, options in methods.items():
            if "parameters" in options and case != study:
                continue
            timed(case, effort=1e-4, **options)  # compiles
            results = [timed(case, seed=seed, effort=effort, similarity="greedy", **options) for seed in range(runs)]
            times, scores = [cpu for _, cpu in results], [result.score or 0.0 for result, _ in results]
            fitted, rate = sum(r.fits for r, _ in results), sum(r.evaluations for r, _ in results) / sum(times)
            label = "segment polarity" if case == study else case.stem
            yield label, name, f"{fitted} of {runs}", statistics.median(times), min(scores), round(rate)


def is_interesting(attractors: Census, test: int) -> bool:
    """The paper's nine tests, of which one is picked for each model."""
    points = sum(len(cycle) == 1 for cycle in attractors)
    cycles, (kind, level) = len(attractors) - points, divmod(test, 3)
    return (points > level + 1, level + 1 < cycles < 10, not cycles and points < level + 4)[kind]


def random_case(size: int, rng: np.random.Generator) -> tuple[BooleanStudy, set[Interaction]]:
    """A study simulated from a random model, over all signed edges, and that model's interactions."""
    tissue = Tissue(tuple(f"x{i}" for i in range(size)))
    edges = [Interaction(t, sign, (Factor(s),)) for t in tissue.species for s in tissue.species for sign in (1, -1)]
    space, test = InteractionSpace(tissue, (), tuple(edges)), int(rng.integers(9))
    while True:
        density, chance = rng.uniform(0.01, 0.6), rng.uniform(0.2, 0.8)
        chosen: set[int] = set()
        for i in rng.permutation(len(edges)).tolist():
            if rng.random() < density and space.opposites[i] not in chosen:
                chosen.add(i)
        states: dict[str, None] = {}
        while len(states) < (100 if size < 16 else 1000):
            states["".join("01"[on] for on in (rng.random(size) < chance).tolist())] = None
        trial = Trial("random", {}, tuple(states), {})
        reached = Simulator(space.model(chosen), tissue.nodes).run(trial).attractors
        if chosen and is_interesting(reached, test):
            runs = Trajectories((replace(trial, attractors=reached),), tissue)
            return Study(space, (runs,)), {edges[i] for i in chosen}


def recovery(models: int, effort: float) -> Iterator[Sequence[object]]:
    for size in (8, 16):
        rng = np.random.default_rng(size)
        cases = [random_case(size, rng) for _ in range(models)]
        for removed in REMOVED:
            results, overlaps = [], []
            for study, truth in cases:
                assert isinstance(study.space, InteractionSpace)
                kept = tuple(i for i in study.space.candidates if i in truth or rng.random() >= removed)
                narrowed = replace(study, space=replace(study.space, candidates=kept))
                results.append(result := timed(narrowed, method="mcts", effort=effort)[0])
                found, true = set(result.details["added"]), set(map(str, truth))
                overlaps.append(len(found & true) / len(found | true))
            fitted, scores = sum(result.fits for result in results), [result.score or 0.0 for result in results]
            yield size, f"{removed:.0%}", f"{fitted} of {models}", min(scores), round(statistics.mean(overlaps), 2)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks trajectories", description=__doc__)
    parser.add_argument("part", choices=["commands", "searches", "recovery"], nargs="?", default="commands")
    parser.add_argument("--runs", type=int, default=10, help="seeds per search, or random models per size")
    parser.add_argument("--effort", type=float, default=1, help="of each search")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder:
        study = pyinfer.example("segment-polarity", folder)
        if options.part == "commands":
            print_table(["Command", "Result", "CPU s", "MB"], commands(study))
        elif options.part == "searches":
            header = ["Case", "Search", "Exact fits", "Median CPU s", "Lowest similarity", "Models per CPU s"]
            print_table(header, searches(study, options.runs, options.effort))
        else:
            header = ["Species", "Wrong edges removed", "Exact fits", "Lowest similarity", "Mean Jaccard index"]
            print_table(header, recovery(options.runs, options.effort))
