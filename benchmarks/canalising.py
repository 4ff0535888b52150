"""Count nested canalising rules and networks, time the conflicts strategy, and score such rules on unseen rows."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, stdev
from typing import NamedTuple

import pyinfer
from benchmarks.common import DATA, print_table, run_cli
from pyinfer.model.canalising import canalising_layers
from pyinfer.model.network import Network
from pyinfer.model.options import Family

CASES = DATA / "canalising"
COUNTING = ("--rules", "canalising", "--require-edges", "--count", "--jobs", 1)
MEANINGS = {
    "fixed": (),
    "only-fixed": ("--states", "only-fixed"),
    "only, sync": ("--states", "only", "--update", "sync"),
    "only, trap": ("--states", "only"),
}
Rows = Iterator[tuple[object, ...]]


def _counts(folder: Path) -> Rows:
    for signs in ("+", "+-"):
        for inputs in range(1, 7):
            edges = "".join(f"x{i},{sign},y\n" for i in range(inputs) for sign in signs)
            (graph := folder / "star.csv").write_text(f"source,sign,target\n{edges}")
            run = run_cli("enumerate", graph, *COUNTING)
            yield f"{inputs} inputs, signs {signs}", run.fields["count"], run.cpu
    for meaning, options in MEANINGS.items():
        run = run_cli("enumerate", CASES / "emt_selfloop_edges.csv", CASES / "emt_targets.csv", *COUNTING, *options)
        yield f"emt_selfloop, {meaning}", run.fields["count"], run.cpu


def _launches(folder: Path, launches: int) -> Rows:
    for graph in ("emt", "lac"):
        problem = (CASES / f"{graph}_edges.csv", CASES / f"{graph}_targets.csv", "--out", folder, "--force")
        for abandon in (False, True):
            settings = ("--param", f"launches={launches}", "--param", f"abandon={abandon}", *MEANINGS["only, sync"])
            run = run_cli("infer", *problem, "--method", "conflicts", "--jobs", 1, *settings)
            score = f"{run.fields['score']:.3g} of {run.fields['max_score']:g}"
            yield graph, abandon, run.fields["evaluations"], score, run.cpu, run.megabytes


class Fitted(NamedTuple):
    """Scores are percentages of the most that can be had."""

    fits: bool
    seen: float
    unseen: float
    unnested: int  # rules that are not nested canalising


def _fit(folder: Path, replicate: int, family: Family, effort: float, seed: int) -> Fitted:
    knowledge = {"knowledge": path} if (path := folder / "knowledge.toml").exists() else {}
    study = pyinfer.load(folder / "graph.sif", folder / f"train-{replicate}.tsv", family=family, **knowledge)
    result = pyinfer.infer(study, method="genetic", effort=effort, seed=seed, jobs=1)
    assert isinstance(result.model, Network) and result.score is not None
    unseen = pyinfer.score(result.model, folder / f"valid-{replicate}.tsv")
    unnested = sum(not canalising_layers(rule).nested for rule in result.model.values())
    return Fitted(result.fits, 100 * result.score / result.max_score, 100 * unseen.score / unseen.max_score, unnested)


def _unseen(replicates: list[int], effort: float, seed: int) -> None:
    pairs = []

    def cases() -> Rows:
        for graph in sorted((DATA / "cell_collective").glob("*/graph.sif")):
            for replicate in replicates:
                try:
                    free = _fit(graph.parent, replicate, "monotone", effort, seed)
                    nested = _fit(graph.parent, replicate, "canalising", effort, seed)
                except pyinfer.LimitError as error:
                    yield graph.parent.name, f"left out: {error}", "", "", "", ""
                    continue
                pairs.append((free, nested))
                yield graph.parent.name, free.unnested, free.seen, nested.seen, free.unseen, nested.unseen

    print_table(
        ("case", "rules not nested", "monotone %", "canalising %", "monotone unseen %", "canalising unseen %"), cases()
    )
    policies = {
        "monotone": [free for free, _ in pairs],
        "canalising": [nested for _, nested in pairs],
        "canalising if it scores as well": [b if b.seen >= a.seen - 1e-9 else a for a, b in pairs],
        "that, only in place of a model with other rules": [
            b if a.unnested and b.seen >= a.seen - 1e-9 else a for a, b in pairs
        ],
    }

    def summary() -> Rows:
        for name, chosen in policies.items():
            fits, seen, unseen, _ = zip(*chosen)
            gains = [fitted.unseen - free.unseen for fitted, (free, _) in zip(chosen, pairs)]
            gain = f"{fmean(gains):+.2f} ± {stdev(gains) / len(gains) ** 0.5:.2f}"
            record = f"{sum(g > 1e-9 for g in gains)}, {sum(g < -1e-9 for g in gains)}"
            yield name, sum(fits), fmean(seen), fmean(unseen), gain, record

    print()
    print_table(("rules", "fits", "training %", "unseen %", "gain ± s.e.", "better, worse"), summary())


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("counts", "launches", "unseen"))
    parser.add_argument("--launches", type=int, default=1_000_000)
    parser.add_argument("--replicates", type=int, nargs="+", default=[1])
    parser.add_argument("--effort", type=float, default=0.1)
    parser.add_argument("--seed", type=int, default=0)
    own = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder:
        if own.part == "counts":
            print_table(("problem", "count", "CPU s"), _counts(Path(folder)))
        elif own.part == "launches":
            header = ("graph", "abandon", "networks validated", "best score", "CPU s", "MB")
            print_table(header, _launches(Path(folder), own.launches))
        else:
            _unseen(own.replicates, own.effort, own.seed)
