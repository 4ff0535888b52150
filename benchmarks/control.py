"""`control` on published models, beside BoNesis's `marker_reprogramming`: the sets and the CPU time of each."""

import argparse
import logging
import multiprocessing
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

import pyinfer
from benchmarks.common import DATA, cpu_time, geometric_mean, print_table, run_cli

MODELS = DATA / "corpus" / "models"
NAMED = {"070": {"v_Apoptosis": 1, "v_Proliferation": 0}, "014": {"v_Apoptosis": 1}}
Sets = set[frozenset[tuple[str, int]]]


def cases(step: int) -> Iterator[tuple[Path, Mapping[str, int]]]:
    """Besides the named ones, every `step`th model of 20 to 200 nodes, whose most regulated node is to be on."""
    yield from ((MODELS / f"{name}.bnet", target) for name, target in NAMED.items())
    for path in sorted(MODELS.glob("*.bnet"))[::step]:
        if 20 <= len(network := pyinfer.read_network(path)) <= 200 and path.stem not in NAMED:
            yield path, {max(sorted(network), key=lambda node: len(network[node].signs)): 1}


def with_bonesis(rules: Mapping[str, str], target: Mapping[str, int], size: int) -> tuple[Sets, float, float]:
    """The sets, the seconds of the call, and those of the whole process."""
    import bonesis
    from bonesis.reprogramming import marker_reprogramming

    bonesis.settings["quiet"] = True

    def job() -> Sets:
        sets = marker_reprogramming(bonesis.BooleanNetwork(rules), target, size, exclude=list(target))
        return {frozenset(clamps.items()) for clamps in sets}

    return *cpu_time(job), time.process_time()


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks control", description=__doc__)
    parser.add_argument("--max-size", type=int, default=3)
    parser.add_argument("--step", type=int, default=12, help="take every so many models of the corpus")
    parser.add_argument("--patience", type=float, default=100, help="seconds for BoNesis; 0 leaves it out")
    options = parser.parse_args(arguments)
    logging.disable()
    pyinfer.control({"A": "1", "B": "A"}, "B=0")  # loads the kernels
    ratios: list[tuple[float, float]] = []

    def row(path: Path, target: Mapping[str, int]) -> tuple[object, ...]:
        found, seconds = cpu_time(lambda: pyinfer.control(path, target, max_size=options.max_size, time=100))
        spelt = ",".join(f"{node}={value}" for node, value in target.items())
        whole = run_cli("control", path, "--target", spelt, "--max-size", options.max_size, "--time", 100).cpu
        network = pyinfer.read_network(path)
        count = f"{len(found.interventions)}{'' if found.complete else '+'}"
        own = (path.stem, len(network), len(network.inputs), count, seconds, whole)
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            try:
                asked = (network.formulas(), target, options.max_size)
                sets, theirs, their_whole = pool.apply_async(with_bonesis, asked).get(options.patience)
            except multiprocessing.TimeoutError:
                return *own, "unfinished", "", ""
        ratios.append((theirs / seconds, their_whole / whole))
        return *own, theirs, their_whole, sets == {frozenset(each.clamps.items()) for each in found.interventions}

    header = (
        "model",
        "nodes",
        "inputs",
        "sets",
        "control, s",
        "whole command, s",
        "BoNesis, s",
        "its process, s",
        "same sets",
    )
    print_table(header, (row(*case) for case in cases(options.step)))
    if ratios:
        call, command = map(geometric_mean, zip(*ratios))
        print(f"\nWhere BoNesis finished ({len(ratios)}): {call:.1f}x faster, or {command:.1f}x as whole processes")
