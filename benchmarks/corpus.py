"""Parse each published model and list its trap spaces and fixed points, beside mpbn and AEON."""

import argparse
import csv
import hashlib
import logging
import math
import statistics
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.common import DATA, cpu_time, print_table

CORPUS = DATA / "corpus"
Listings = tuple[list[str], list[str], list[str]]  # nodes, minimal trap spaces, fixed points


def answer_rows(corpus: Path = CORPUS) -> list[dict[str, str]]:
    with (corpus / "answers.tsv").open() as stream:
        return [row for row in csv.DictReader(stream, delimiter="\t") if row["file_included"] == "yes"]


def digest(nodes: list[str], listing: Iterable[str]) -> str:
    order = sorted(range(len(nodes)), key=nodes.__getitem__)
    lines = sorted("".join(space[i] for i in order) + "\n" for space in listing)
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def matches(row: Mapping[str, str], listings: Listings) -> bool:
    nodes, spaces, points = listings
    return (digest(nodes, spaces), digest(nodes, points)) == (row["sha256_min_trap_spaces"], row["sha256_fixed_points"])


def with_pyinfer(path: Path, value: int) -> Listings:
    from pyinfer import attractors
    from pyinfer.formats.models.networks import read_prior

    model = read_prior(path)
    spaces, points = (attractors(model, inputs=value, kind=kind) for kind in ("trap", "fixed"))
    return list(spaces.nodes), list(spaces), list(points)


def _strings(nodes: list[str], spaces: Iterable[Mapping[str, Any]]) -> list[str]:
    return ["".join("*" if (v := space.get(node, "*")) == "*" else "01"[v] for node in nodes) for space in spaces]


def with_mpbn(path: Path, value: int) -> Listings:
    import mpbn

    network = mpbn.MPBooleanNetwork(str(path))
    for name in {str(symbol) for rule in network.values() for symbol in rule.get_symbols()} - network.keys():
        network[name] = value
    nodes = list(network)
    return nodes, _strings(nodes, network.attractors()), _strings(nodes, network.fixedpoints())


def with_aeon(path: Path, value: int, reduced: bool = False) -> Listings:
    """If `reduced`, AEON first removes the constant nodes, and does not list them."""
    import biodivine_aeon as aeon

    network = aeon.BooleanNetwork.from_file(str(path))
    for variable in network.implicit_parameters():
        network.set_update_function(variable, "true" if value else "false")
    network = network.infer_valid_graph()
    if reduced and not (network := network.inline_constants(infer_constants=True, repair_graph=True)).variables():
        return [], [""], [""]
    context = aeon.SymbolicSpaceContext(network)
    graph = aeon.AsynchronousGraph(network, context)
    spaces, points = aeon.TrapSpaces.minimal_symbolic(context, graph), aeon.FixedPoints.symbolic(graph)
    nodes = network.variable_names()
    listed = [[model.to_named_dict() for model in found] for found in (spaces.spaces(), points.vertices())]
    return nodes, *(_strings(nodes, ({k: v for k, v in m.items() if v is not None} for m in ms)) for ms in listed)


def _seconds(tool: Callable[[Path, int], Listings], row: Mapping[str, str]) -> tuple[Listings, float]:
    from pyinfer.model.function import function_of

    function_of.cache_clear()  # no row may profit from an earlier one
    return cpu_time(lambda: tool(CORPUS / "models" / f"{row['id']}.bnet", int(row["inputs_fixed_to"])))


def _peer_seconds(row: Mapping[str, str]) -> float:
    """The best time of mpbn, AEON and reduced AEON. What the answer key shows to be far slower is not run."""
    keyed: dict[Callable[[Path, int], Listings], str] = {with_mpbn: row["cpu_mpbn"], with_aeon: row["cpu_aeon"]}
    keyed[partial(with_aeon, reduced=True)] = row["cpu_aeon" if row["cpu_aeon_reduced"] == "-" else "cpu_aeon_reduced"]
    known = {tool: float(text) if text[0].isdigit() else math.inf for tool, text in keyed.items()}
    cutoff = min(3 * min(known.values()) + 0.05, 1e9)
    return min((_seconds(tool, row)[1] for tool in known if known[tool] <= cutoff), default=3.0)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth row")
    parser.add_argument("--alone", action="store_true", help="do not run the peers")
    options = parser.parse_args(arguments)
    logging.disable()
    rows = answer_rows()[:: options.every]
    for tool in [with_pyinfer] + [with_mpbn, with_aeon] * (not options.alone):  # imports are not timed
        _seconds(tool, answer_rows()[2 if tool is with_pyinfer else 4])
    ours, peers, right = [], [], 0
    for row in rows:
        listings, seconds = _seconds(with_pyinfer, row)
        right += matches(row, listings)
        ours.append(seconds)
        peers.append(math.nan if options.alone else _peer_seconds(row))
    mean, slowest = statistics.geometric_mean, max(range(len(rows)), key=ours.__getitem__)
    figures = {
        "rows that match the key": f"{right} of {len(rows)}",
        "pyinfer, geometric mean (ms)": 1000 * mean(ours),
        "faster peer, geometric mean (ms)": 1000 * mean(peers),
        "speed-up": mean(peers) / mean(ours),
        "rows on which a peer is faster": sum(theirs < own for own, theirs in zip(ours, peers)),
        f"slowest row, model {rows[slowest]['id']} (s)": ours[slowest],
    }
    print_table(("figure", "value"), figures.items())
