"""Best scores where nothing fits: noisy single-cell states, and the share of tiny studies that get a proof."""

import argparse
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyinfer
from benchmarks.common import DATA, cpu_time, print_table, run_cli

STATES = DATA / "noisy_states"
CASES = [
    ("neural_308", "--allow-constants"),
    ("neural_308", "--allow-constants", "--confidence", "confidence.csv"),
    ("neural_308",),
    ("neural_full", "--allow-constants", "--time", "10"),
    ("neural_full", "--allow-constants"),
    ("neural_full",),
]


def _states(options: list[str]) -> Iterator[list[object]]:
    for case, *own in CASES:
        with tempfile.TemporaryDirectory() as out:
            run = run_cli("infer", "graph.aeon", "states.csv", *own, "--out", out, *options, cwd=STATES / case)
            weighed = own[1:] if "--confidence" in own else []
            again = run_cli("score", Path(out, "model.bnet"), "states.csv", *weighed, cwd=STATES / case)
        figures = [run.fields[key] for key in ("score", "ceiling", "max_score")]
        yield [case, " ".join(own), *figures, run.cpu, round(run.megabytes), again.fields["score"], again.cpu]


def _tiny_study(kind: str, rng: random.Random, folder: Path) -> list[Path]:
    """Three to five nodes of up to three regulators, with evidence drawn at random."""
    nodes = "ABCDE"[: rng.randint(3, 5)]
    edges = [f"{x}\t{rng.choice([1, 1, -1])}\t{n}" for n in nodes for x in rng.sample(nodes, rng.randint(1, 3))]

    def outcome() -> str:
        clamps = " ".join(f"{n}={rng.randrange(2)}" for n in rng.sample(nodes, rng.randint(0, 2)))
        label = f"{rng.random():.3f}" if kind == "numbers" else rng.choice(["ON", "OFF", "ON", "OFF", "Some"])
        return f"{clamps}\t{rng.choice(nodes)}\t{label}"

    def state(label: object) -> str:
        return "\t".join([str(label), *(rng.choice(["0", "1", "0", "1", ""] if n > "A" else "01") for n in nodes)])

    outcomes = ["Perturbation\tNode\tOutcome", *(outcome() for _ in range(rng.randint(6, 14)))]
    states = ["\t".join(["name", *nodes]), *(state(f"s{n}") for n in range(rng.randint(2, 5)))]
    series = ["\t".join(["Time", *nodes]), *map(state, range(rng.randint(4, 7)))]
    tables = {"states": [states], "series": [series], "mixed": [outcomes, states]}.get(kind, [outcomes])
    paths = [folder / "graph.sif", *(folder / f"{number}.tsv" for number in range(len(tables)))]
    for path, lines in zip(paths, [edges, *tables]):
        path.write_text("\n".join(lines) + "\n")
    return paths


def _tiny(count: int) -> Iterator[list[object]]:
    for kind in ("outcomes", "numbers", "states", "series", "mixed"):
        rng, proved, seconds = random.Random(kind), [], []
        while len(proved) < count:
            with tempfile.TemporaryDirectory() as folder:
                graph, *tables = _tiny_study(kind, rng, Path(folder))
                result, cpu = cpu_time(lambda: pyinfer.infer(graph, tables, jobs=1))  # noqa: B023
            if not result.fits:
                proved.append(result.score == result.ceiling)
                seconds.append(cpu)
        yield [kind, count, sum(proved), sorted(seconds)[count // 2], max(seconds[1:])]


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `pyinfer infer`.")
    parser.add_argument("part", choices=["states", "tiny"])
    parser.add_argument("--count", type=int, default=60, help="tiny studies of each kind")
    given, options = parser.parse_known_args(arguments)
    if given.part == "tiny":
        print_table(["evidence", "studies", "proved", "median CPU s", "most"], _tiny(given.count))
    else:
        header = ["case", "options", "score", "ceiling", "of", "CPU s", "MB", "`score`", "its CPU s"]
        print_table(header, _states(options))
