"""Series and properties: the published cases beside BoNesis, and noisy series simulated from published models."""

import argparse
import logging
import statistics
import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import pyinfer
from benchmarks.common import DATA, cpu_time, geometric_mean, print_table, run_cli
from pyinfer.evidence.properties import Properties
from pyinfer.evidence.series import Series
from pyinfer.formats.models.networks import read_prior
from pyinfer.model.knowledge import Prior

CASES = DATA / "dynamics"
NAMED = "graph.sif observations.csv properties.tsv --allow-constants"
COMMANDS = [
    ("bonesis_cns", f"enumerate {NAMED} --count"),
    ("sketch_tlgl", "enumerate sketch.aeon --count"),
    ("sketch_nsp4", "enumerate sketch.aeon --count"),
    ("bonesis_hematopoiesis_39", f"infer {NAMED}"),
    ("bonesis_hematopoiesis_39", f"enumerate {NAMED} --diverse --limit 100"),
    ("rein_pluripotency", "infer graph.sif observations.csv --steps sync"),
    ("rein_myeloid", "explain edges.csv observations.csv --steps async"),
    ("caspots_bt549", "infer pkn.sif dataset.csv --time-point all --allow-constants"),
    ("modrev_toy", "infer model.bnet sync.csv --steps sync --flip-signs --minimise changes"),
    ("modrev_cell_cycle", "infer model_async.bnet async.csv --steps async --flip-signs --minimise changes"),
]


def commands(_: argparse.Namespace) -> None:
    def rows() -> Iterator[tuple[object, ...]]:
        for case, command in COMMANDS:
            with tempfile.TemporaryDirectory() as folder:
                run = run_cli(*command.split(), *["--out", folder] * command.startswith("infer"), cwd=CASES / case)
            answer = {key: run.fields[key] for key in ("count", "exact", "fits", "mse") if key in run.fields}
            answer |= {"changed": len(run.fields["changes"]["rules"])} if run.fields.get("changes") else {}
            yield case, command.split()[0], answer, run.cpu, run.megabytes

    print_table(("case", "command", "answer", "CPU s", "MB"), rows())


def with_bonesis(study: Any, graph: Prior) -> bool:
    """With 8 clauses, and told which states are fixed points, which is its quickest form."""
    import bonesis

    edges = [(source, target, {"sign": sign}) for source, target, sign in graph.edges]
    problem = bonesis.BoNesis(bonesis.InfluenceGraph(edges, maxclause=8, canonic=False))
    problem.settings["quiet"] = True
    for course in series.courses.values() if (series := study.block(Series)) else ():
        clamps = dict(course.condition)
        with problem.mutant(clamps) as mutant:
            seen = ({n: int(v) for n, v in point.values if n not in clamps} for point in course.points)
            for one, other in pairwise([~mutant.obs(values) for values in seen]):
                _ = one >= other
    rows = block.rows if (block := study.block(Properties)) else ()
    seen = {state: problem.obs(dict(state.values)) for row in rows for state in (*row.states, *row.ends)}
    states = {state: ~observation for state, observation in seen.items()}
    for row in rows:
        x, y, listed = states.get(row.start), states[row.ends[0]], {seen[end] for end in row.ends}
        if row.kind in ("fixed_point", "trap_space"):
            states[row.ends[0]] = problem.fixed(y if row.kind == "fixed_point" else seen[row.ends[0]])
        elif row.kind == "all_fixed_points":
            problem.all_fixpoints(listed)
        elif row.kind == "all_reachable_fixed_points":
            _ = x >> "fixpoints" ^ listed
        else:
            _ = x >= y if row.kind == "reach" else x / y if row.kind == "no_reach" else x != y
    return bool(list(problem.boolean_networks(limit=1)))


def peers(_: argparse.Namespace) -> None:
    """The first fit, after reading and imports; the median of three runs that follow a first."""
    rows = []
    for case, graph, evidence, options in (
        ("bonesis_cns", "graph.sif", ["observations.csv", "properties.tsv"], {}),
        ("bonesis_hematopoiesis_39", "graph.sif", ["observations.csv", "properties.tsv"], {}),
        ("caspots_bt549", "pkn.sif", ["dataset.csv"], {"time_point": "all"}),
    ):
        tables = [CASES / case / name for name in evidence]
        prior = read_prior(CASES / case / graph)
        study = pyinfer.load(prior, tables, allow_constants=True, **options)
        study = study.rounded or study
        times = []
        for seed in range(4):
            ours = cpu_time(lambda: pyinfer.infer(study, jobs=1, seed=seed, parameters={"simplify": False}).fits)  # noqa: B023
            theirs = cpu_time(lambda: with_bonesis(study, prior))  # noqa: B023
            assert ours[0] and theirs[0]
            times.append((ours[1], theirs[1]))
        ours, theirs = map(statistics.median, zip(*times[1:]))
        rows.append((case, ours, theirs, theirs / ours))
    print_table(("case", "pyinfer s", "BoNesis s", "ratio"), rows)
    print(f"geometric mean: {geometric_mean(row[3] for row in rows):.2f}")


def noise(given: argparse.Namespace) -> None:
    """From the corpus's models of 20 to 100 nodes, in the order of their names; only their graphs are given."""
    truths = [
        p for p in sorted((DATA / "corpus" / "models").glob("*.bnet")) if given.least <= len(read_prior(p).nodes) <= 100
    ]

    def rows() -> Iterator[tuple[object, ...]]:
        for truth in truths[given.first :: given.every][: given.models]:
            with tempfile.TemporaryDirectory() as folder:
                table, steps = Path(folder, "series.tsv"), {"steps": given.steps}
                pyinfer.simulate(
                    truth, table, series=given.series, times=given.times, noise=0.1, seed=given.seed, **steps
                )
                pyinfer.convert(truth, Path(folder, "graph.sif"))
                true = pyinfer.score(truth, table, **steps)
                options = ("--steps", given.steps, "--allow-constants", "--jobs", 1, "--effort", given.effort)
                run = run_cli("infer", Path(folder, "graph.sif"), table, *options, "--out", Path(folder, "r"))
            found = run.fields["score"]
            yield (
                truth.stem[:28],
                len(true.rows[0].values),
                true.score,
                found,
                found >= true.score - 1e-9,
                run.fields["best_runs_proved"],
                run.cpu,
            )

    print_table(("model", "nodes", "true", "found", "as good", "runs proved", "CPU s"), rows())


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["commands", "peers", "noise"])
    parser.add_argument("--steps", default="any", choices=["any", "sync", "async"])
    parser.add_argument("--effort", type=float, default=1.0)
    for name, default in (
        ("series", 10),
        ("times", 8),
        ("seed", 0),
        ("models", 10),
        ("first", 0),
        ("every", 1),
        ("least", 20),
    ):
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args(arguments)
    logging.getLogger("pyinfer").setLevel(logging.ERROR)
    {"commands": commands, "peers": peers, "noise": noise}[given.job](given)
