"""Speed-up with more jobs, scoring time against size, and runs that are killed or interrupted."""

import argparse
import json
import logging
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pyinfer
from benchmarks.common import DATA, cpu_time, print_table, run_cli
from benchmarks.networks import generate

ABA = ("infer", "data/ABA_A.json")


def jobs(effort: float) -> Iterator[list[object]]:
    for method in ("genetic", "auto"):
        with tempfile.TemporaryDirectory() as out:
            options = ("--method", method, "--effort", effort)
            runs = [run_cli(*ABA, *options, "--jobs", n, "--out", f"{out}/{n}", cwd=DATA / "aba") for n in (1, 2)]
            same = len({Path(out, n, "model.bnet").read_text() for n in "12"}) == 1
        yield [method, runs[0].wall, runs[1].wall, runs[0].wall / runs[1].wall, same]


def sizes() -> Iterator[list[object]]:
    for nodes, rows in ((250, 2500), (250, 2500), (1000, 2500), (4000, 2500), (250, 10_000), (250, 40_000)):
        with tempfile.TemporaryDirectory() as folder:
            generate(Path(folder), nodes, rows)
            study = pyinfer.load(Path(folder, "true.bnet"), Path(folder, "train-1.tsv"))
        yield [nodes, rows // 8, cpu_time(lambda: pyinfer.score(study.draft, study))[1]]  # noqa: B023


def faults(effort: float, moments: int, number: signal.Signals) -> list[object]:
    """Signal a run at a random moment, check that each file parses, and resume."""
    rng, torn, same, slowest = random.Random(0), 0, 0, 0.0
    with tempfile.TemporaryDirectory() as scratch:
        command = (*ABA, "--effort", str(effort), "--out")
        undisturbed = run_cli(*command, scratch, cwd=DATA / "aba")
        for moment in range(moments):
            out = Path(scratch, str(moment))
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            with subprocess.Popen([sys.executable, "-m", "pyinfer", *command, out], cwd=DATA / "aba", **quiet) as child:
                time.sleep(rng.uniform(0.1, 1) * undisturbed.wall)
                child.send_signal(number)
                sent = time.perf_counter()
            slowest = max(slowest, time.perf_counter() - sent)
            checks = {"result.json": lambda path: json.loads(path.read_text()), "model.bnet": pyinfer.read_network}
            try:
                for name in (name for name in checks if (out / name).exists() or number == signal.SIGTERM):
                    checks[name](out / name)
            except (ValueError, OSError):
                torn += 1
            run_cli(*command, out, "--resume", cwd=DATA / "aba")
            same += (out / "model.bnet").read_text() == Path(scratch, "model.bnet").read_text()
    return [number.name, moments, torn, same, slowest]


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["jobs", "sizes", "kill", "terminate"])
    parser.add_argument("--effort", type=float, default=1.0)
    parser.add_argument("--moments", type=int, default=20)
    given = parser.parse_args(arguments)
    logging.getLogger("pyinfer").setLevel(logging.ERROR)
    if given.part == "jobs":
        print_table(["method", "1 job, wall s", "2 jobs", "speed-up", "same model"], jobs(given.effort))
    elif given.part == "sizes":
        print_table(["nodes", "conditions", "CPU s"], list(sizes())[1:])  # the first loads the kernels
    else:
        row = faults(given.effort, given.moments, signal.SIGKILL if given.part == "kill" else signal.SIGTERM)
        print_table(["signal", "runs", "files torn or missing", "same model after --resume", "slowest exit s"], [row])
