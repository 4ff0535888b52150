"""`attractors --from`, held to brute force."""

import json
import random
from itertools import product

import pytest
from click.testing import CliRunner

import pyinfer
from pyinfer.cli.commands.attractors import command
from pyinfer.formats.models.networks import read_network
from pyinfer.runtime.errors import InputError


def random_case(rng):
    nodes = list("ABCDE")[: rng.randint(2, 5)]

    def rule():
        names = rng.sample(nodes, rng.randint(1, min(3, len(nodes))))
        rows = [row for row in product(("!", ""), repeat=len(names)) if rng.random() < 0.5]
        return " | ".join(" & ".join(sign + name for sign, name in zip(row, names)) for row in rows) or "0"

    def some(share):
        return {node: rng.randint(0, 1) for node in nodes if rng.random() < share}

    return {node: rule() for node in nodes}, some(0.15), some(rng.choice([0.4, 0.7, 1]))


def brute_force(rules, clamps, start, kind):
    network = read_network(rules)

    def states(space):
        return set(map("".join, product(*("01" if value == "*" else value for value in space))))

    def step(state):
        values = dict(zip(network, map(int, state)))
        return "".join(str(clamps.get(node, rule(values))) for node, rule in network.items())

    after = {state: step(state) for state in states("*" * len(network))}
    starts = states([str((clamps | start).get(node, "*")) for node in network])
    if kind == "sync":
        cycles = set()
        for state in starts:
            run = [state]
            while len(run) < 2 * len(after):
                run.append(after[run[-1]])
            cycle = [min(run[len(after) :])]
            while after[cycle[-1]] != cycle[0]:
                cycle.append(after[cycle[-1]])
            cycles.add(tuple(cycle))
        return cycles
    spaces = {space: states(space) for space in map("".join, product("01*", repeat=len(network)))}
    traps = {space: inside for space, inside in spaces.items() if all(after[state] in inside for state in inside)}
    around = [min((inside for inside in traps.values() if state in inside), key=len) for state in starts]
    minimal = [space for space, inside in traps.items() if not any(other < inside for other in traps.values())]
    return {m for m in minimal if any(traps[m] <= each for each in around) and (kind == "trap" or "*" not in m)}


@pytest.mark.parametrize("kind", ["trap", "fixed", "sync"])
def test_they_are_those_of_brute_force(kind):
    rng = random.Random(1)
    for _ in range(250):
        rules, clamps, start = case = random_case(rng)
        found, expected = pyinfer.attractors(rules, clamps, start=start, kind=kind), brute_force(*case, kind)
        assert (sorted(found), found.count) == (sorted(expected), len(expected)), case


@pytest.mark.parametrize("kind", ["trap", "fixed", "sync"])
def test_many_unknown_values_are_not_tried_one_by_one(kind):
    chain = {f"X{i}": f"X{i - 1}" for i in range(1, 60)}
    rules = {"X0": "0", **chain, "Memory": "Memory | X59", "Other": "Other | X0"}
    found = pyinfer.attractors(rules, start="X0=1, Memory=0", kind=kind)
    assert found.count == len(list(found)) == (1 if kind == "sync" else 4)


def test_independent_parts_are_counted_without_listing():
    rules = {"Pulse": "0", "Memory": "Memory | Pulse"} | {f"In{i}": f"In{i}" for i in range(80)}
    assert pyinfer.attractors(rules, start={"Pulse": 1, "In0": 1}).count == 2**80


def test_the_command(tmp_path):
    (model := tmp_path / "toggle.bnet").write_text("A, !B & Signal\nB, !A\n")
    arguments = [str(model), "--from", "A=1", "--from", "B=0", "--set", "Signal=1", "--json"]
    assert json.loads(CliRunner().invoke(command, arguments).stdout)["attractors"] == ["101"]


def test_unknown_nodes_and_levels_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"--from.*'Z' is not a node"):
        pyinfer.attractors({"A": "A"}, start="Z=1")
    pyinfer.convert({"A": "A"}, tmp_path / "levels.json")
    with pytest.raises(InputError, match="--from is for Boolean models"):
        pyinfer.attractors(tmp_path / "levels.json", start="A=1")
