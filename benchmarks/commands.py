"""Time every command through the CLI and the API, on simulated studies of several shapes and two sizes."""

import argparse
import contextlib
import logging
import math
import multiprocessing
import random
import shlex
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyinfer
from benchmarks.common import Process, cpu_time, print_table, run_process
from benchmarks.corpus import with_aeon, with_mpbn
from benchmarks.networks import SHAPES, count_inputs, generate
from pyinfer.cli.main import cli

STUDY = ("graph.sif", "train-1.tsv")
PEER_SECONDS, QUICK_SECONDS = 10, 3
Call = Callable[[], object]


class Job(NamedTuple):
    line: str
    twin: Call
    peers: tuple[Call, ...] = ()
    sampled: int = 1  # the peers do one in so many of the conditions


def with_mpbn_clamped(conditions: Callable[[], list[dict[str, int]]]) -> Call:
    """mpbn is the fastest trap space solver that takes clamps."""

    def call() -> None:
        import mpbn

        network = mpbn.MPBooleanNetwork("true.bnet")
        for clamps in conditions():
            saved = {node: network[node] for node in clamps}
            for node, value in clamps.items():
                network[node] = value
            list(network.attractors())
            for node, rule in saved.items():
                network[node] = rule

    return call


def prepare(nodes: int, shape: str) -> None:
    generate(Path(), nodes, 10 * nodes, shape=shape)
    rules, rng = pyinfer.read_network("true.bnet").formulas(), random.Random(0)
    Path("free.bnet").write_text("".join(f"{node}, {rule}\n" for node, rule in rules.items() if node != rule))
    spoilt = rng.sample([node for node, rule in rules.items() if "&" in rule], 3)
    draft = rules | {node: rules[node].replace("&", "|") for node in spoilt}
    Path("draft.bnet").write_text("".join(f"{node}, {rule}\n" for node, rule in draft.items()))
    pyinfer.simulate("true.bnet", rows=10 * nodes, noise=0.05, out="noisy.tsv")
    pyinfer.simulate("true.bnet", series=5, steps="sync", noise=0.02, out="series.tsv")
    Path("drugs.tsv").write_text("".join(f"D{i}\tinhibits\tn{nodes // 2 + i}\n" for i in range(10)))


def jobs(nodes: int, shape: str) -> dict[str, Job]:
    """Later ones read what earlier ones wrote. Under the shape `inputs`, the analyses leave all but two free."""
    study, last, kept = " ".join(STUDY), f"n{nodes - 1}", {"out": "other", "force": True}
    held = {f"n{i}": 0 for i in range(2 if shape == "inputs" else count_inputs(nodes, shape))}
    resting = ",".join(f"{node}=0" for node in held)
    some = ",".join(f"n{i}" for i in range(nodes // 2, nodes // 2 + 10))
    within, scope = f"--background {resting}", {"backgrounds": resting}
    rows = with_mpbn_clamped(lambda: [*map(dict, {row.condition for row in pyinfer.load(*STUDY).experiments})][::10])
    singles = with_mpbn_clamped(lambda: [held | {f"n{i}": i % 2} for i in range(0, nodes, 5)])
    free = Path("free.bnet")
    return {
        "example": Job("example drought e --force", lambda: pyinfer.example("drought", "e", force=True)),
        "score": Job("score true.bnet train-1.tsv", lambda: pyinfer.score("true.bnet", STUDY[1]), (rows,), 10),
        "attractors": Job(
            "attractors free.bnet --inputs 0",
            lambda: list(pyinfer.attractors(free, inputs=0)),
            (lambda: with_mpbn(free, 0), lambda: with_aeon(free, 0, reduced=True)),
        ),
        "attractors --count": Job("attractors true.bnet --count", lambda: pyinfer.attractors("true.bnet").count),
        "attractors --from": Job(
            f"attractors free.bnet --inputs 0 --from {last}=1",
            lambda: list(pyinfer.attractors(free, inputs=0, start=f"{last}=1")),
        ),
        "convert": Job("convert true.bnet m.sbml --force", lambda: pyinfer.convert("true.bnet", "m.sbml", force=True)),
        "graph": Job("graph graph.sif --out g.sif --force", lambda: pyinfer.graph(STUDY[0], out="g.sif", force=True)),
        "rules": Job("rules true.bnet", lambda: pyinfer.rules("true.bnet")),
        "simulate": Job("simulate true.bnet", lambda: pyinfer.simulate("true.bnet")),
        "infer --models 10": Job(
            f"infer {study} --models 10 --out out --force", lambda: pyinfer.infer(*STUDY, models=10, **kept)
        ),
        "infer, noisy draft": Job(
            "infer draft.bnet noisy.tsv --out other --force", lambda: pyinfer.infer("draft.bnet", "noisy.tsv", **kept)
        ),
        "infer, series": Job(
            "infer graph.sif series.tsv --steps sync --out other --force",
            lambda: pyinfer.infer(STUDY[0], "series.tsv", steps="sync", **kept),
        ),
        "explain": Job(f"explain {study}", lambda: pyinfer.explain(*STUDY)),
        "enumerate --count": Job(
            f"enumerate {study} --count --limit 100", lambda: pyinfer.enumerate_models(*STUDY, count=True, limit=100)
        ),
        "encode": Job(f"encode {study} --out s.lp --force", lambda: pyinfer.encode(*STUDY, out="s.lp", force=True)),
        "solve --limit 1": Job("solve s.lp --limit 1", lambda: pyinfer.solve(["s.lp"], limit=1)),
        "crossvalidate": Job(f"crossvalidate {study} --folds 2", lambda: pyinfer.cross_validate(*STUDY, folds=2)),
        "report": Job("report out", lambda: pyinfer.write_report("out")),
        "ensemble": Job("ensemble out", lambda: pyinfer.ensemble("out")),
        "predict": Job(f"predict out --set {resting}", lambda: pyinfer.predict("out", resting)),
        "screen --singles": Job(
            f"screen true.bnet --readout {last} --singles {within}",
            lambda: pyinfer.screen("true.bnet", last, singles=True, **scope),
            (singles,),
            10,
        ),
        "screen --drugs": Job(
            f"screen out --readout {last} --drugs drugs.tsv {within}",
            lambda: pyinfer.screen("out", last, drugs="drugs.tsv", **scope),
        ),
        "control": Job(
            f"control true.bnet --target {last}=1 {within}", lambda: pyinfer.control("true.bnet", f"{last}=1", **scope)
        ),
        "suggest": Job(f"suggest out --perturb {some} {within}", lambda: pyinfer.suggest("out", perturb=some, **scope)),
    }


def takes(line: str, option: str) -> bool:
    return any(option in parameter.opts for parameter in cli.commands[line.split()[0]].params)


def apart(call: Call, patience: float | None = None) -> float:
    """Its CPU seconds in a process of its own, which keeps this one small; infinite if it was ended.

    With `patience` a quick one is run twice, to leave out the imports.
    """
    processes = multiprocessing.get_context("fork")
    seconds = processes.Value("d", math.inf)

    def run() -> None:
        seconds.value = cpu_time(call)[1]
        if patience and seconds.value < patience / 2:
            seconds.value = cpu_time(call)[1]

    (child := processes.Process(target=run)).start()
    child.join(patience)
    child.kill()
    return float(seconds.value)


def speed(job: Job, patience: float) -> list[object]:
    """A command that has not ended by then is interrupted. Only a quick one is repeated through the API."""
    process = run_process(shlex.split(job.line) + ["--jobs=1"] * takes(job.line, "--jobs"), interrupt=patience)
    best = job.sampled * min((apart(peer, PEER_SECONDS) for peer in job.peers), default=0)
    peer = f"over {PEER_SECONDS * job.sampled}" if best == math.inf else best or "-"
    if process.code:
        end = f"over {patience:g}" if process.code == 130 else f"exit {process.code} at {process.cpu:.2g}"
        return [end, round(process.megabytes), "-", peer]
    api = apart(job.twin, patience) if process.cpu < QUICK_SECONDS else "-"
    return [process.cpu, round(process.megabytes), api, peer]


def limits(job: Job, seconds: float) -> list[object]:
    """The wall seconds under --time, and from Ctrl-C at that moment to the end."""

    def told(process: Process, since: float, most: float) -> str:
        return f"{process.wall - since:.1f}{' LATE' * (process.wall - since > most)}, exit {process.code}"

    line = shlex.split(job.line)
    cut = run_process(line, interrupt=seconds)
    timed = run_process([*line, f"--time={seconds}"], interrupt=10 * seconds) if takes(job.line, "--time") else None
    return [told(timed, 0, 1.2 * seconds + 1) if timed else "-", told(cut, seconds, 2) if cut.wall > seconds else "-"]


def measure(nodes: int, shape: str, given: argparse.Namespace) -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        apart(partial(prepare, nodes, shape))
        for name, job in jobs(nodes, shape).items():
            if not given.only or job.line.split()[0] in given.only:
                yield [name, shape, nodes, *(limits(job, given.limits) if given.limits else speed(job, given.patience))]
            if name == "infer --models 10" and not Path("out/models").exists():
                apart(partial(pyinfer.infer, *STUDY, models=10, time=10, out="out", force=True))


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="; ".join(map(": ".join, SHAPES.items())))
    parser.add_argument("--nodes", type=int, nargs="+", default=[30, 300], help="a study has 10 rows per node")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--only", nargs="+", metavar="COMMAND")
    parser.add_argument("--patience", type=float, default=60, help="seconds after which a command is given up")
    parser.add_argument("--limits", type=float, metavar="SECONDS", help="test --time and Ctrl-C instead")
    given = parser.parse_args(arguments)
    logging.getLogger("pyinfer").setLevel(logging.ERROR)
    header = ["--time", "Ctrl-C"] if given.limits else ["CLI CPU s", "MB", "API CPU s", "best peer"]
    rows = (row for shape in given.shapes for nodes in given.nodes for row in measure(nodes, shape, given))
    print_table(["command", "shape", "nodes", *header], rows)
