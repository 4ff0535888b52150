"""Refine the stomatal closure and C. elegans models, beside boolmore's results and pyboolnet's speed."""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import pyinfer
from benchmarks.common import DATA, cpu_time, print_table, run_cli

CASES = {  # folder, study, boolmore's best score
    "A": ("aba", "data/ABA_A.json", 426.94),
    "B": ("aba", "data/ABA_B.json", 407.92),
    "c_elegans": ("c_elegans", "data/config_corrected.json", 69.5),
}
CHANGES = {"A": (2, 9, 16), "B": (4, 11, 18)}


def judged(model: Path, folder: Path, study: str) -> str:
    """The verdict of the independent scorer that comes with the cases."""
    config = json.loads((folder / study).read_text())
    command = [DATA.parent / "tools/judge.py", model, config["data"], "--config", study, "--base", config["base"]]
    verdict = json.loads(subprocess.run([sys.executable, *command], cwd=folder, capture_output=True).stdout)
    return f"{verdict['score']:.5g}, {len(verdict['violations'])} violations"


def refine(case: str, seed: int, judge: bool, options: list[str]) -> list[object]:
    name, study, boolmore = CASES[case]
    with tempfile.TemporaryDirectory() as out:
        run = run_cli("infer", study, "--out", out, "--seed", seed, *options, cwd=DATA / name)
        verdict = judged(Path(out, "model.bnet"), DATA / name, study) if judge else "-"
        along = []
        for most in CHANGES.get(case, ()):
            point = [point for point in run.fields["tradeoff"] if point["changes"] <= most][-1]
            again = f" ({judged(Path(out, point['model']), DATA / name, study)})" if judge else ""
            along.append(f"{most}: {point['score']:.1f}{again}")
    figures = [run.fields[key] for key in ("score", "exact", "ceiling", "evaluations")]
    return [case, seed, boolmore, *figures, "; ".join(along), run.cpu, run.wall, round(run.megabytes), verdict]


def with_pyboolnet(model: Any, study: Any) -> None:
    """One solver call per condition, as boolmore scores a candidate; making the primes is not counted."""
    from pyboolnet.trap_spaces import compute_trap_spaces

    for clamps in {block.condition(row) for block in study.evidence for row in block.rows}:
        compute_trap_spaces(model | {node: [[{}], []][:: 1 - 2 * value] for node, value in clamps}, "min")


def scoring_speed(case: str) -> list[object]:
    with contextlib.chdir(DATA / CASES[case][0]):
        study = pyinfer.load(CASES[case][1])
    pyinfer.infer(study, method="genetic", effort=0.001, jobs=1)  # loads the kernels
    result, ours = cpu_time(lambda: pyinfer.infer(study, method="genetic", effort=0.2, jobs=1))
    primes = pyinfer.to_primes(result.model)
    _, theirs = cpu_time(lambda: with_pyboolnet(primes, study))
    each = ours / result.evaluations
    return [case, result.evaluations, each * 1e6, theirs, round(theirs / each)]


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `pyinfer infer`.")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--judge", action="store_true", help="score each result again with mpbn")
    parser.add_argument("--speed", action="store_true", help="time one candidate instead")
    given, options = parser.parse_known_args(arguments)
    if given.speed:
        print_table(["case", "candidates", "pyinfer µs", "pyboolnet s", "ratio"], map(scoring_speed, given.cases))
        return
    header = ["case", "seed", "boolmore", "score", "exact", "ceiling", "candidates", "by changes"]
    header += ["CPU s", "wall s", "MB", "judge"]
    print_table(header, (refine(c, seed, given.judge, options) for c in given.cases for seed in range(given.seeds)))
