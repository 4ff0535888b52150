"""Multi-level fits: the published cases, held-out experiments, a Lasso baseline and simulated sweeps."""

import argparse
import logging
import tempfile
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

import pyinfer
from benchmarks.common import DATA, cpu_time, print_table, run_cli
from pyinfer.dynamics.multilevel import held_levels, settle
from pyinfer.evidence.levels import Assay, LevelReading, Levels
from pyinfer.heuristics.weighted.fit import STYLES, levels_under, readings_of
from pyinfer.heuristics.weighted.space import Lattice
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.network import Edge
from pyinfer.model.study import Study
from pyinfer.model.weighted import WeightedSpace, WeightedStudy
from pyinfer.scoring.study import score_evidence

CASES = DATA / "qualitative"
NAMES = ("lc", "brca", "melanoma", "covid")
LASSO_PENALTIES, LASSO_ROUNDS = (0.001, 0.01, 0.1), 8
SWEEPS: dict[str, list[dict[str, Any]]] = {
    "large": [{"size": 1000, "experiments": 250}],
    "size": [{"size": size, "experiments": size // 4} for size in (120, 240, 480, 960)],
    "experiments": [{"experiments": count} for count in (15, 30, 60, 120, 240)],
    "noise": [{"experiments": 100, "noise": noise} for noise in (0, 0.04, 0.08, 0.16)],
    "spurious": [{"experiments": 100, "spurious": 20, "readings": (n, n)} for n in (4, 30, 90)],
}
Rows = Iterator[list[object]]
TOP, STEPS = 2, 100
Weights = NDArray[np.float64]  # (targets, sources), signed


class Simulated(NamedTuple):
    train: WeightedStudy
    test: WeightedStudy  # a tenth of the experiments
    spurious: frozenset[Edge]


def simulated(
    seed_graph: MultilevelNetwork,
    size: int = 0,
    experiments: int = 30,
    readings: tuple[int, int] = (1, 4),
    noise: float = 0.0,
    spurious: int = 0,
    seed: int = 42,
) -> Simulated:
    """A study after the recipe of MAGELLAN's benchmarks. `noise` is the chance that a training reading is wrong."""
    rng = np.random.default_rng(seed)
    weights = _grown(seed_graph, size, rng)
    names = [f"n{i}" for i in range(len(weights))]
    inputs, outputs = (weights != 0).sum(1), (weights != 0).sum(0)
    degree = inputs + outputs
    to_perturb = (outputs > 0) * np.where(inputs, 1, 10) * np.exp(5 * degree / degree.max())
    to_observe = (inputs > 0) * np.where(outputs, 1.0, 100)
    perturbed, observed = np.ones((2, len(names)))
    held, watched = np.full((len(names), experiments), -1), []
    for column in held.T:
        chosen = _draw(to_perturb, perturbed, rng.integers(2, 9), rng)
        column[chosen] = rng.integers(0, TOP + 1, len(chosen))
        watched.append(_draw(to_observe * (column < 0), observed, rng.integers(readings[0], readings[1] + 1), rng))
    levels, tested = _truth(weights, held), set(rng.permutation(experiments)[: max(1, experiments // 10)])
    parts: tuple[list[Assay], list[Assay]] = [], []
    for k, nodes in enumerate(watched):
        wrong = (rng.random(len(nodes)) < noise) * (k not in tested) * rng.integers(1, TOP + 1, len(nodes))
        rows = (
            LevelReading(f"{k}.{i}", names[i], int(levels[i, k] + shift) % (TOP + 1)) for i, shift in zip(nodes, wrong)
        )
        clamps = {names[i]: int(held[i, k]) for i in np.flatnonzero(held[:, k] >= 0)}
        parts[k in tested].append(Assay(f"||e{k}", clamps, tuple(rows)))
    edges = [Edge(names[j], names[i], int(np.sign(weights[i, j]))) for i, j in zip(*np.nonzero(weights))]
    free = np.argwhere((weights == 0) & (weights.T == 0) & ~np.eye(len(names), dtype=bool))
    false = [Edge(names[j], names[i], _sign(rng)) for i, j in rng.choice(free, spurious, replace=False)]
    network = MultilevelNetwork.from_graph(names, edges + false, TOP + 1)
    study: WeightedStudy = Study(WeightedSpace(network), (Levels(tuple(parts[0]), network),))
    return Simulated(study, study.subset(parts[1]), frozenset(false))


def _sign(rng: np.random.Generator) -> int:
    return -1 if rng.random() < 0.3 else 1


def _grown(graph: MultilevelNetwork, size: int, rng: np.random.Generator) -> Weights:
    """Each new variable copies another, and inherits, redraws or loses each of its edges."""
    first = len(graph.nodes)
    weights = np.zeros((max(size, first),) * 2)
    for source, target, sign in graph.edges():
        weights[graph.index[target], graph.index[source]] = sign * rng.uniform(0.1, 1)
    for new in range(first, size):
        parent = rng.integers(new)
        for side in (weights, weights.T):
            for other in np.flatnonzero(side[parent, :new]):
                if rng.random() < 0.7:
                    side[new, other] = side[parent, other]
                elif rng.random() >= 0.4:
                    side[new, other] = _sign(rng) * rng.uniform(0.1, 1)
    return weights


def _draw(appeal: NDArray[Any], uses: NDArray[Any], count: Any, rng: np.random.Generator) -> NDArray[np.int64]:
    odds = appeal / uses
    chosen = rng.choice(len(odds), min(count, np.count_nonzero(odds)), replace=False, p=odds / odds.sum())
    uses[chosen] += 1
    return chosen


def _truth(weights: Weights, held: NDArray[Any]) -> NDArray[np.int64]:
    """Weighted sums without the limit of one level a step, so not the dynamics that are fitted."""
    base = TOP * ((weights < 0).any(1) & ~(weights > 0).any(1))[:, None]
    state = previous = np.maximum(held, 0)
    for _ in range(STEPS):
        previous, state = state, np.where(held < 0, np.clip(np.floor(base + weights @ state + 0.5), 0, TOP), held)
    return np.floor((state + previous) / 2 + 0.5).astype(np.int64)


def load_case(name: str) -> WeightedStudy:
    study = pyinfer.load(CASES / name / "network.json", CASES / name / "spec.csv")
    assert isinstance(study.space, WeightedSpace)
    return cast(WeightedStudy, study)


def held_out(name: str) -> tuple[WeightedStudy, WeightedStudy]:
    study, names = load_case(name), (CASES / name / "heldout.txt").read_text("utf-8").splitlines()
    train, test = (study.subset(a for a in study.experiments if (a.id in names) == side) for side in (False, True))
    return train, test


def lasso(study: WeightedStudy) -> MultilevelNetwork:
    """Regress each variable on its regulators, with simulated levels standing in for those not observed; repeat."""
    from sklearn.linear_model import Lasso

    space, candidates = Lattice(study, 64), []
    block = study.block(Levels)
    assert block
    readings = readings_of(block, space)
    for penalty in LASSO_PENALTIES:
        rules = space.plain(STYLES["average"][-1])
        for _ in range(LASSO_ROUNDS):
            levels = levels_under(space.wiring, rules, readings.held).astype(float)
            levels[readings.node, readings.lane] = readings.level - readings.low
            rules = rules._replace(weight=rules.weight.copy(), bias=rules.bias.copy())
            for node in range(space.relevant):
                edges, rows = slice(*space.start[node : node + 2]), readings.held[node] < 0
                if node in readings.node:
                    rows &= np.isin(np.arange(len(rows)), readings.lane[readings.node == node])
                if edges.start < edges.stop and rows.any():
                    inputs = levels[space.source[edges]][:, rows].T * space.sign[edges]
                    fit = Lasso(penalty, positive=True, max_iter=100_000).fit(inputs, levels[node, rows])
                    scale = 1 << space.shift[node]
                    rules.weight[edges] = np.minimum(np.rint(fit.coef_ * scale), space.heaviest[edges])
                    rules.bias[node] = np.rint(fit.intercept_ * scale)
            candidates.append(rules)
    return space.model(max(candidates, key=lambda rules: readings.judge(space.wiring, rules)))


def fitted(study: WeightedStudy, seed: int, options: argparse.Namespace) -> tuple[Any, float]:
    if options.method == "lasso":
        return cpu_time(lambda: lasso(study))
    return cpu_time(lambda: pyinfer.infer(study, method=options.method, seed=seed, effort=options.effort, jobs=1).model)


def command_rows(options: argparse.Namespace) -> Rows:
    for name in NAMES:
        for seed in range(options.seeds):
            with tempfile.TemporaryDirectory() as out:
                settings = "--method", options.method, "--seed", seed, "--effort", options.effort, "--jobs", 1
                run = run_cli(
                    "infer", CASES / name / "network.json", CASES / name / "spec.csv", "--out", out, *settings
                )
            yield [name, seed, run.fields["qwk"], run.fields["accuracy"], run.cpu, round(run.megabytes)]


def case_rows(options: argparse.Namespace) -> Rows:
    for name in NAMES[options.part == "heldout" :]:  # the held-out rows of lc all expect 0
        train, test = held_out(name) if options.part == "heldout" else (load_case(name),) * 2
        for seed in range(options.seeds):
            model, seconds = fitted(train, seed, options)
            result = score_evidence(model, test)
            yield [name, seed, result.score, result.metrics["accuracy"], seconds]


def sweep_rows(options: argparse.Namespace) -> Rows:
    graph = load_case("brca").space.network
    for setting in SWEEPS[options.part]:
        for seed in range(42, 42 + options.seeds):
            train, test, false = simulated(graph, seed=seed, **setting)
            model, seconds = fitted(train, seed, options)
            edges = set(train.space.network.edges())
            lost = edges - set(model.edges())
            label = ", ".join(f"{key} {value}" for key, value in setting.items())
            pruned = f"{len(lost - false)} of {len(edges - false)}", f"{len(lost & false)} of {len(false)}"
            yield [label, seed, score_evidence(model, train).score, score_evidence(model, test).score, *pruned, seconds]


def simulator_rows(options: argparse.Namespace) -> Rows:
    for name in ("lc", "melanoma", "covid"):
        model = pyinfer.load(CASES / name / "expert.json", CASES / name / "spec.csv").draft
        assert isinstance(model, MultilevelNetwork)
        held = held_levels(model, [{a: 0, b: 0} for i, a in enumerate(model.nodes) for b in model.nodes[:i]])
        settle(model, held[:1])
        yield [name, len(held), 1e6 * cpu_time(lambda: settle(model, held))[1] / len(held)]  # noqa: B023


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks multilevel", description=__doc__)
    parser.add_argument("part", nargs="?", default="cli", choices=["cli", "cases", "heldout", "simulator", *SWEEPS])
    parser.add_argument("--method", default="auto", choices=["auto", "gradient", "lasso"])
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--effort", type=float, default=1.0)
    options = parser.parse_args(arguments)
    logging.getLogger("pyinfer").setLevel(logging.ERROR)
    if options.part == "cli":
        if options.method == "lasso":
            parser.error("the Lasso baseline is no command; use the part `cases`")
        print_table(["Case", "Seed", "Kappa", "Accuracy", "CPU s", "MB"], command_rows(options))
    elif options.part == "simulator":
        print_table(["Case", "Double knock-outs", "CPU microseconds each"], simulator_rows(options))
    elif options.part in SWEEPS:
        header = ["Study", "Seed", "Kappa", "Held-out kappa", "True edges pruned", "Spurious pruned", "CPU s"]
        print_table(header, sweep_rows(options))
    else:
        print_table(["Case", "Seed", "Kappa", "Accuracy", "CPU s"], case_rows(options))
