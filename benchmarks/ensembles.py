"""Ensembles: unseen rows, 200,000 models, a full screen, suggested experiments and cross-validation."""

import argparse
import contextlib
import csv
import logging
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import pyinfer
from benchmarks.common import DATA, cpu_time, print_table, run_cli
from pyinfer.analysis.cross_validation import cross_validate
from pyinfer.analysis.predict import predict
from pyinfer.analysis.screen import screen
from pyinfer.analysis.suggest import suggest
from pyinfer.formats.table import format_tsv
from pyinfer.model.knowledge import Prior

Rows = Iterator[list[object]]
LOOP_NETWORKS, LOOP_NODES, LOOP_INPUTS = 12, range(12, 27), 4
BATCH, BATCHES, RANDOM_ROWS = 5, 4, (10, 20, 40, 80, 160)


def unseen(given: argparse.Namespace) -> None:
    """The cell_collective cases: infer on the training rows, and predict the others."""
    figures, votes = [], []
    folders = sorted(path.parent for path in (DATA / "cell_collective").glob("*/graph.sif"))[:: given.every]
    for folder, replicate in product(folders, (1, 2, 3)):
        knowledge = next(folder.glob("knowledge.toml"), None)
        study = pyinfer.load(folder / "graph.sif", folder / f"train-{replicate}.tsv", knowledge=knowledge)
        result, cpu = cpu_time(lambda: pyinfer.infer(study, models=given.models, effort=given.effort, jobs=1))  # noqa: B023
        best, found = (
            predict(s, against=folder / f"valid-{replicate}.tsv", study=study) for s in (result.model, result)
        )
        figures.append((replicate, result.fits, best.quality, found.quality, len(result.models), cpu))
        votes += [(p.agreement, row.agreement == 1) for p, row in zip(found.rows, found.scored) if row.weight]
    table, (agreement, right) = np.array(figures), np.array(votes).T
    parts = {f"replicate {r}": table[table[:, 0] == r] for r in (1, 2, 3)} | {"all": table}
    header = ["cases", "count", "fit", "best model", "consensus", "models", "CPU s"]
    print_table(header, ([name, len(part), *part[:, 1:].mean(0).tolist()] for name, part in parts.items()))
    _print_bands(agreement, right)


def _print_bands(agreement: Any, right: Any) -> None:
    bands = {"all": agreement == 1, "90% to 99%": (agreement >= 0.9) & (agreement < 1)}
    bands |= {"70% to 89%": (agreement >= 0.7) & (agreement < 0.9), "fewer": agreement < 0.7}
    print_table(["models that agree", "rows", "right"], ([k, int(v.sum()), right[v].mean()] for k, v in bands.items()))


def many(given: argparse.Namespace) -> None:
    """`ensemble` on 200,000 segment polarity models."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.folder or Path(scratch, "many")
        if not folder.exists():
            run_cli("enumerate", pyinfer.example("segment-polarity", scratch), "--limit", 200_000, "--out", folder)
        run = run_cli("ensemble", folder)
    proofs = {feature["name"]: feature["proof"] for feature in run.fields["features"]}
    figures = [run.fields["models"], run.cpu, round(run.megabytes), len(run.fields["clusters"])]
    header = ["models", "CPU s", "MB", "clusters", "distance", "CIA - CIR", "ci - EN"]
    print_table(header, [[*figures, run.fields["mean_jaccard_distance"], proofs["CIA - CIR"], proofs["ci - EN"]]])


def by_pyboolnet(primes: Any, clamps: dict[str, int], node: str) -> float:
    from pyboolnet.trap_spaces import compute_trap_spaces

    held = {name: [[{}], []][:: 1 - 2 * value] for name, value in clamps.items()}
    return float(np.mean([space.get(node, 0.5) for space in compute_trap_spaces(primes | held, "min")]))


def doubles(given: argparse.Namespace) -> None:
    """All double perturbations of the ABA model, and a sample of them by pyboolnet."""
    path = DATA / "aba" / "baseline_models" / "ABA_GA_base_A.bnet"
    screen(path, "Closure", perturb="ABI1", backgrounds="ABA=1")  # loads the kernels
    found, cpu = cpu_time(lambda: screen(path, "Closure", backgrounds="ABA=1", jobs=1))
    whole = run_cli("screen", path, "--readout", "Closure", "--background", "ABA=1")
    rows, primes = list(found.rows()), pyinfer.to_primes(path)
    sample = [rows[i] for i in np.random.default_rng(0).permutation(len(rows))[: given.sample]]
    clamps = [{"ABA": 1} | {text[:-2]: int(text[-1]) for text in row[1:3] if text} for row in sample]
    theirs, slow = cpu_time(lambda: [by_pyboolnet(primes, each, "Closure") for each in clamps])
    same = sum(abs(row[3] - value) < 1e-5 for row, value in zip(sample, theirs))
    header = ["conditions", "CPU s", "with start-up", "sample", "same", "pyboolnet CPU s for all"]
    print_table(header, [[found.conditions, cpu, whole.cpu, len(sample), same, slow * len(rows) / len(sample)]])


class Bench:
    """A known model that answers experiments: up to four settings of its inputs, one perturbation, one node."""

    def __init__(self, path: Path, folder: Path, given: argparse.Namespace) -> None:
        self.truth, self.table, self.given = pyinfer.read_network(path), folder / "rows.tsv", given
        inputs, rng = self.truth.inputs, np.random.default_rng(given.seed)
        self.nodes = [node for node in self.truth if node not in inputs]
        settings = [dict(zip(inputs, bits)) for bits in rng.permutation(list(product((0, 1), repeat=len(inputs))))[:4]]
        self.backgrounds = [", ".join(f"{node}={value}" for node, value in each.items()) for each in settings]
        self.conditions = [s | p for s in settings for p in [{}, *({n: v} for n in self.nodes for v in (0, 1))]]
        self.answers = self.outcomes(self.truth)
        self.shuffled = [list(self.answers)[i] for i in rng.permutation(len(self.answers))]

    def outcomes(self, source: Any) -> dict[tuple[str, str], str]:
        rows = predict(source, self.conditions, self.nodes).rows
        return {row[:2]: row.outcome for row in rows if f" {row.node}=" not in f" {row.condition}"}

    def learn(self, done: list[tuple[str, str]]) -> tuple[Any, Any, float]:
        """The study, its models, and the share of all experiments that their consensus gets right."""
        rows = ((*experiment, self.answers[experiment]) for experiment in done)
        self.table.write_text(format_tsv(("Perturbation", "Observed node", "Outcome"), rows))
        study = pyinfer.load(Prior(self.truth.nodes, self.truth.edges()), self.table)
        result = pyinfer.infer(study, method="genetic", models=self.given.models, effort=self.given.effort, jobs=1)
        return study, result, float(np.mean([self.answers[key] == seen for key, seen in self.outcomes(result).items()]))

    def curves(self) -> list[float]:
        """Both arms start from the same few random experiments."""
        done, figures = self.shuffled[:BATCH], []
        for batch in range(BATCHES + 1):
            study, result, accuracy = self.learn(done)
            figures.append(accuracy)
            if batch < BATCHES and len(result.models) > 1:
                found = suggest(
                    result, BATCH, perturb=self.nodes, measure=self.nodes, backgrounds=self.backgrounds, study=study
                )
                done += [(each.condition, each.node) for each in found.experiments]
        return figures + [self.learn(self.shuffled[: BATCH + count])[2] for count in RANDOM_ROWS]


def loop(given: argparse.Namespace) -> None:
    """Suggested experiments against random ones, on the first small models of the corpus."""
    with (DATA / "corpus" / "answers.tsv").open() as stream:
        listed = [row for row in csv.DictReader(stream, delimiter="\t") if row["file_included"] == "yes"]
    small = (row["id"] for row in listed if int(row["nodes"]) in LOOP_NODES and int(row["inputs"]) <= LOOP_INPUTS)

    def rows(folder: Path) -> Rows:
        curves = []
        for name in list(dict.fromkeys(small))[:LOOP_NETWORKS]:
            curves.append(Bench(DATA / "corpus" / "models" / f"{name}.bnet", folder, given).curves())
            yield [name, *np.round(curves[-1], 3).tolist()]
        yield ["mean", *np.mean(curves, axis=0).round(4).tolist()]

    header = [*(f"suggested {BATCH * i}" for i in range(BATCHES + 1)), *(f"random {n}" for n in RANDOM_ROWS)]
    with tempfile.TemporaryDirectory() as folder:
        print_table(["network", *header], rows(Path(folder)))


def folds(given: argparse.Namespace) -> None:
    """Five-fold cross-validation on ABA."""
    parameters = dict(text.split("=") for text in given.param)
    with contextlib.chdir(DATA / "aba"):
        study = pyinfer.load("data/ABA_A.json")
    found = cross_validate(
        study, models=given.models, effort=given.effort, seed=given.seed, jobs=1, parameters=parameters
    )
    print_table(found.overall[0]._fields, [*found.folds, *found.overall])


def unanimity(given: argparse.Namespace) -> None:
    """How often the models are right where they agree, on conditions of ABA that they have not seen."""
    with contextlib.chdir(DATA / "aba"):
        study = pyinfer.load("data/ABA_A.json")
    (block,), votes = study.evidence, []
    wild = {row.condition for row in block.wild_types(study.space.inputs)}
    conditions = [
        condition for condition in dict.fromkeys(row.condition for row in block.rows) if condition not in wild
    ]
    order = np.random.default_rng(given.seed).permutation(len(conditions))
    for fold in range(5):
        held = {row.id for n in order[fold::5] for row in block.rows if row.condition == conditions[n]}
        result = pyinfer.infer(study.without(held), models=given.models, effort=given.effort, seed=given.seed)
        found = predict(result.models, against=DATA / "aba/data/data_A.tsv", study=study)
        votes += [(p.agreement, row.met) for p, row in zip(found.rows, found.scored) if row.id in held]
    _print_bands(*np.array(votes).T)


def main(arguments: list[str]) -> None:
    jobs = {job.__name__: job for job in (unseen, many, doubles, loop, folds, unanimity)}
    parser = argparse.ArgumentParser(prog="python -m benchmarks ensembles", description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--models", type=int, default=25)
    parser.add_argument("--effort", type=float, default=1.0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--every", type=int, default=1, help="unseen: take every n-th graph")
    parser.add_argument("--folder", type=Path, help="many: keep the models here, or use those that are")
    parser.add_argument("--sample", type=int, default=200, help="doubles: conditions checked by pyboolnet")
    parser.add_argument("--param", action="append", default=[], help="folds: NAME=VALUE, as for infer")
    given = parser.parse_args(arguments)
    logging.getLogger("pyinfer").setLevel(logging.ERROR)
    jobs[given.job](given)
