"""Time every command through the CLI and the API, on a simulated study and on one ten times its size."""

import argparse
import contextlib
import logging
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pyinfer
from benchmarks.common import cpu_time, print_table
from benchmarks.corpus import with_mpbn
from benchmarks.recovery import generate

STUDY = ("graph.sif", "train-1.tsv")
Job = Callable[[], object]


def mpbn_predictions() -> None:
    """What `score` needs, by the fastest trap space solver that takes clamps; a tenth of the conditions, times ten."""
    import mpbn

    network = mpbn.MPBooleanNetwork("true.bnet")
    for condition in list({row.condition for row in pyinfer.load(*STUDY).experiments})[::10]:
        saved = {node: network[node] for node, _ in condition}
        for node, value in condition:
            network[node] = value
        list(network.attractors())
        for node, rule in saved.items():
            network[node] = rule


def jobs(nodes: int) -> dict[str, Job]:
    """Each command line with its Python twin. Later ones read what earlier ones wrote."""
    study, last = " ".join(STUDY), f"n{nodes - 1}"
    resting = ",".join(f"n{i}=0" for i in range(max(2, nodes // 25)))
    some = ",".join(f"n{i}" for i in range(nodes // 2, nodes // 2 + 10))
    among, scope = f"--perturb {some} --background {resting}", {"perturb": some, "backgrounds": resting}
    return {
        "example drought e --force": lambda: pyinfer.example("drought", "e", force=True),
        "score true.bnet train-1.tsv": lambda: pyinfer.score("true.bnet", STUDY[1]),
        "attractors free.bnet --inputs 0": lambda: list(pyinfer.attractors("free.bnet", inputs=0)),
        "convert true.bnet m.sbml --force": lambda: pyinfer.convert("true.bnet", "m.sbml", force=True),
        "rules true.bnet": lambda: pyinfer.rules("true.bnet"),
        "simulate true.bnet": lambda: pyinfer.simulate("true.bnet"),
        f"infer {study} --models 10 --out out --force": lambda: pyinfer.infer(*STUDY, models=10, out="out", force=True),
        f"explain {study}": lambda: pyinfer.explain(*STUDY),
        "enumerate graph.sif --count": lambda: pyinfer.enumerate_models("graph.sif", count=True),
        f"encode {study} --out s.lp --force": lambda: pyinfer.encode(*STUDY, out="s.lp", force=True),
        "report out": lambda: pyinfer.write_report("out"),
        "ensemble out": lambda: pyinfer.ensemble("out"),
        f"predict out --set {resting}": lambda: pyinfer.predict("out", resting),
        f"screen out --readout {last} {among}": lambda: pyinfer.screen("out", last, **scope),
        f"suggest out {among}": lambda: pyinfer.suggest("out", **scope),
        "solve s.lp --limit 1 --time 5": lambda: pyinfer.solve(["s.lp"], limit=1, time=5),
        f"crossvalidate {study} --folds 2": lambda: pyinfer.cross_validate(*STUDY, folds=2),
    }


def measure(nodes: int, only: list[str] | None) -> Iterator[list[object]]:
    peers = {"score": (mpbn_predictions, 10), "attractors": (lambda: with_mpbn(Path("free.bnet"), 0), 1)}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        generate(Path(), nodes, 10 * nodes)
        rules = pyinfer.read_network("true.bnet").formulas()
        Path("free.bnet").write_text("".join(f"{node}, {rule}\n" for node, rule in rules.items() if node != rule))
        for line, twin in jobs(nodes).items():
            if (name := line.split()[0]) in (only or [name]):
                command = [sys.executable, "-m", "pyinfer", *line.split()]
                _, cli = cpu_time(partial(subprocess.run, command, check=True, capture_output=True))
                if cli < 2:  # leave out imports where they would be most of the time
                    twin()
                peer, factor = peers.get(name, (None, 0))
                if peer:
                    peer()
                yield [name, nodes, cli, cpu_time(twin)[1], factor * cpu_time(peer)[1] if peer else "-"]


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, nargs="+", default=[30, 300], help="a study has 10 rows per node")
    parser.add_argument("--only", nargs="+", metavar="COMMAND")
    given = parser.parse_args(arguments)
    logging.getLogger("pyinfer").setLevel(logging.ERROR)
    rows = (row for nodes in given.nodes for row in measure(nodes, given.only))
    print_table(["command", "nodes", "CLI CPU s", "API CPU s", "mpbn CPU s"], rows)
