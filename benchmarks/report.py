"""Size and CPU time of `pyinfer report` on published cases."""

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.common import DATA, cpu_time, print_table, run_cli

CASES = {
    "ABA": ("aba", "data/ABA_A.json"),
    "melanoma": ("qualitative/melanoma", "network.json", "spec.csv"),
    "bbm-001": ("large/bbm-001", "graph.sif", "train-1.tsv"),
}


def measure(scratch: Path) -> Iterator[tuple[object, ...]]:
    for name, (directory, *files) in CASES.items():
        run_cli("infer", *files, "--out", scratch / name, "--effort", 0.02, "--jobs", 1, cwd=DATA / directory)
        command = [sys.executable, "-m", "pyinfer", "report", str(scratch / name)]
        build = partial(subprocess.run, command, check=True, capture_output=True)
        seconds = statistics.median(cpu_time(build)[1] for _ in range(3))
        yield name, round((scratch / name / "report.html").stat().st_size / 1e6, 2), round(seconds, 2)


def main(arguments: list[str]) -> None:
    argparse.ArgumentParser(description=__doc__).parse_args(arguments)
    with tempfile.TemporaryDirectory() as scratch:
        print_table(("Case", "MB", "CPU s"), measure(Path(scratch)))
