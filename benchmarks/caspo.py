"""Fit caspo's four MIDAS cases, and compare the mean squared error with caspo's optimum."""

import argparse
import csv
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import DATA, print_table, run_cli

CASES = ("caspo_toy", "caspo_livertoy", "caspo_liverdream", "caspo_extliver")


def caspo_error(folder: Path) -> float:
    with (folder / "expected_optimal_networks.csv").open() as stream:
        return min(float(row["mse"]) for row in csv.DictReader(stream))


def _rows(seeds: int, options: list[str]) -> Iterator[tuple[object, ...]]:
    for case in CASES:
        folder, runs = DATA / "peers" / case, []
        for seed in range(seeds):
            with tempfile.TemporaryDirectory() as out:
                problem = (folder / "pkn.sif", folder / "dataset.csv", "--allow-constants")
                runs.append(run_cli("infer", *problem, "--out", out, "--seed", seed, "--jobs", 1, *options))
        errors = [run.fields["mse"] for run in runs]
        yield (
            case,
            caspo_error(folder),
            min(errors),
            max(errors),
            all(run.fields["ceiling"] == run.fields["score"] for run in runs),
            max(run.cpu for run in runs),
        )


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=f"{__doc__} Other options go to `pyinfer infer`.")
    parser.add_argument("--seeds", type=int, default=1)
    own, options = parser.parse_known_args(arguments)
    print_table(("case", "caspo", "best seed", "worst seed", "proved", "most CPU s"), _rows(own.seeds, options))
