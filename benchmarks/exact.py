"""Time to a first perfect fit on the Cell Collective cases: exact, genetic and auto, beside BoNesis."""

import argparse
import multiprocessing
import resource
import time
from collections.abc import Iterator
from typing import Any

import pyinfer
from benchmarks.common import DATA, cpu_clock, cpu_time, geometric_mean, print_table
from benchmarks.recovery import Case, add_case_options, cases


def study_of(case: Case, all_rows: bool) -> Any:
    study = case.load()
    return study.without(name for name, row in study.rows.items() if "Some" in row.outcome.label and not all_rows)


def with_pyinfer(case: Case, all_rows: bool, method: str, limit: float) -> float | None:
    """The seconds until the first fit; simplifying it is left out, as BoNesis does none."""
    with cpu_clock():
        study, loading = cpu_time(lambda: study_of(case, all_rows))
        result = pyinfer.infer(study, method=method, time=limit, jobs=1, parameters={"simplify": False})
    return loading + result.seconds if result.fits else None


def _bonesis(case: Case, limit: float, answer: Any) -> None:
    import bonesis
    import networkx

    study = study_of(case, all_rows=False)
    began = time.process_time()
    resource.setrlimit(resource.RLIMIT_CPU, (round(began + limit), round(began + limit)))
    graph = networkx.DiGraph()
    for node, space in study.space.items():
        graph.add_node(node)
        for source, sign in space.literals:
            graph.add_edge(source, node, sign=0 if (source, -sign) in space.literals else sign)
    seen: dict[Any, dict[str, int]] = {}
    for row in study.experiments:
        seen.setdefault(row.condition, {})[row.node] = int(row.outcome.low)
    constants = {
        node: space.fixed.constant for node, space in study.space.items() if space.fixed and not space.literals
    }
    # Its default number of clauses, enough for every function, does not ground within the limit on most graphs.
    problem = bonesis.BoNesis(bonesis.InfluenceGraph(graph, maxclause=8, canonic=False))
    problem.settings["quiet"] = True
    for condition, values in seen.items():
        with problem.mutant(constants | dict(condition)) as mutant:
            mutant.fixed(observation := problem.obs(values))
            mutant.all_attractors_overlap({observation})
    if list(problem.boolean_networks(limit=1)):
        answer.value = time.process_time() - began


def with_bonesis(case: Case, limit: float) -> float | None:
    context = multiprocessing.get_context("spawn")
    process = context.Process(target=_bonesis, args=(case, limit, answer := context.Value("d", 0)))
    process.start()
    process.join()
    return answer.value or None


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", type=float, default=30, help="CPU seconds; a time-out counts as this")
    parser.add_argument("--all-rows", action="store_true", help="not only ON and OFF; BoNesis cannot take part")
    parser.add_argument("--tools", nargs="+", default=["exact", "genetic", "auto", "bonesis"])
    add_case_options(parser)
    given = parser.parse_args(arguments)
    times: dict[str, list[float | None]] = {t: [] for t in given.tools if t != "bonesis" or not given.all_rows}

    def rows() -> Iterator[list[object]]:
        for number, case in enumerate(cases(DATA / "cell_collective", given)):
            if number == 0:  # load the kernels, as BoNesis's imports are left out too
                pyinfer.infer(case.load(), method="genetic", effort=1e-4)
            for tool, seconds in times.items():
                ours = tool != "bonesis"
                seconds.append(
                    with_pyinfer(case, given.all_rows, tool, given.time) if ours else with_bonesis(case, given.time)
                )
            yield [case, *(seconds[-1] or "-" for seconds in times.values())]
        yield ["fitted", *(f"{sum(map(bool, seconds))} of {len(seconds)}" for seconds in times.values())]
        yield ["geometric mean", *(geometric_mean(s or given.time for s in seconds) for seconds in times.values())]

    print_table(["case", *times], rows())
