"""Infer models from graphs and simulated rows (Cell Collective, or large), and score them on unseen rows."""

import argparse
import csv
import logging
import random
import resource
import statistics
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import pyinfer
from benchmarks.common import DATA, cpu_clock, cpu_time, print_table
from benchmarks.networks import generate
from pyinfer.formats.models.networks import read_prior


class Case(NamedTuple):
    folder: Path
    replicate: int
    graph: Path | None = None  # in place of the true one

    def __str__(self) -> str:
        return f"{self.folder.name[:32]} {self.replicate}"

    def load(self, part: str = "train") -> Any:
        knowledge = {"knowledge": path} if (path := self.folder / "knowledge.toml").exists() else {}
        return pyinfer.load(
            self.graph or self.folder / "graph.sif", self.folder / f"{part}-{self.replicate}.tsv", **knowledge
        )


def add_case_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--replicates", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the names of graphs")


def cases(collection: Path, given: argparse.Namespace) -> Iterator[Case]:
    logging.getLogger("pyinfer").setLevel(logging.ERROR)
    for folder in sorted(collection.iterdir()):
        if any(part in folder.name for part in given.only):
            yield from (Case(folder, r) for r in given.replicates if (folder / f"train-{r}.tsv").exists())


def with_false_edges(case: Case, share: float, scratch: Path) -> Case:
    """With that many more edges, drawn at random, into the nodes that have regulators."""
    prior, rng = read_prior(case.folder / "graph.sif"), random.Random(str(case))
    edges, linked = list(prior.edges), {edge[:2] for edge in prior.edges}
    absent = [pair for pair in product(prior.nodes, prior.undetermined()) if pair not in linked]
    count = min(len(absent), round(share * sum(source != target for source, target, _ in edges)))
    false = [(source, target, rng.choice([1, -1])) for source, target in rng.sample(absent, count)]
    lines = [*(f"{source}\t{sign}\t{target}" for source, target, sign in [*edges, *false]), *prior.nodes]
    (scratch / "false.sif").write_text("\n".join(lines) + "\n")
    return case._replace(graph=scratch / "false.sif")


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collection", choices=["cell_collective", "large", "generated"])
    parser.add_argument("--time", type=float, default=10, help="CPU seconds per case")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--false-edges", type=float, default=0, help="to add, as a share of the true ones")
    parser.add_argument("--nodes", type=int, default=1000, help="of the generated case, which has 10 rows per node")
    parser.add_argument("--param", action="append", default=[], metavar="NAME=VALUE")
    add_case_options(parser)
    given = parser.parse_args(arguments)
    options = {"time": given.time, "method": given.method, "parameters": dict(p.split("=") for p in given.param)}
    results = []

    def rows(collection: Path) -> Iterator[list[object]]:
        for number, case in enumerate(cases(collection, given)):
            case = with_false_edges(case, given.false_edges, Path(scratch)) if given.false_edges else case
            if number == 0:  # compile the kernels, or load them
                pyinfer.infer(case.load(), method="genetic", effort=1e-4)
            with cpu_clock():
                result, seconds = cpu_time(lambda: pyinfer.infer(case.load(), jobs=1, **options))  # noqa: B023
            unseen = pyinfer.score(result.model, case.load("valid"))
            results.append([result.fits, 100 * result.score / result.max_score, 100 * unseen.score / unseen.max_score])
            yield [case, result.method, *results[-1], seconds]

    with tempfile.TemporaryDirectory() as scratch:
        if given.collection == "generated":
            generate(Path(scratch, "generated"), given.nodes, 10 * given.nodes)
        collection = Path(scratch) if given.collection == "generated" else DATA / given.collection
        print_table(["case", "found by", "fits", "training %", "unseen %", "CPU s"], rows(collection))
    fits, training, unseen = zip(*results)
    summary = [["pyinfer", len(fits), sum(fits), statistics.mean(training), statistics.mean(unseen)]]
    if given.collection == "cell_collective":
        peer = list(csv.DictReader((collection / "boolmore.tsv").read_text().splitlines(), delimiter="\t"))
        shares = [[100 * float(row[part]) / float(row[f"{part}_max"]) for row in peer] for part in ("train", "valid")]
        summary.append(["boolmore, as published", len(peer), shares[0].count(100), *map(statistics.mean, shares)])
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB\n")
    print_table(["tool", "cases", "perfect fits", "training %", "unseen %"], summary)
