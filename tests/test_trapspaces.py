import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from networks import brute_trap_spaces, clamps_on, networks

from benchmarks.networks import generate
from pyinfer import read_network
from pyinfer.dynamics import circuit, means
from pyinfer.dynamics.attractors import mean_activity
from pyinfer.dynamics.circuit import build_circuit, build_conditions
from pyinfer.dynamics.trapspaces import explore, new_exploration
from pyinfer.dynamics.wiring import wire
from pyinfer.model.network import Network
from pyinfer.model.rule import Rule


def list_trap_spaces(network, clamps, work):
    """The minimal trap spaces as rows of 0, 1 and 2 (free) over `network.nodes`.

    None if that takes more than `work` rule applications, or if there are thousands.
    """
    wiring = wire({node: rule.signs for node, rule in network.items()})
    memory = new_exploration(wiring, keep_all=True)
    explore(build_circuit(network, wiring), build_conditions([clamps.items()], wiring), 0, memory, work)
    if memory.unfinished.any():
        return None
    bits = (memory.leaves[: memory.sizes[0], :-1, 0] & 1).astype(np.uint8)
    columns = np.argsort(memory.kept)[[wiring.index[node] for node in network.nodes]]
    return (2 - bits[:, 0::2] - 2 * bits[:, 1::2])[:, columns]


def listed(network, clamps):
    return sorted(map(tuple, list_trap_spaces(network, clamps, 10**8).tolist()))


@pytest.mark.parametrize("terms", [64, 1], ids=["term lists", "BDDs"])
@settings(max_examples=300)
@given(networks(), st.data())
def test_kernel_equals_brute_force(terms, network, data):
    clamps = data.draw(clamps_on(network.nodes))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(circuit, "MAX_LISTED_TERMS", terms)
        assert listed(network, clamps) == brute_trap_spaces(network, clamps)


@settings(max_examples=40)
@given(networks(most=14), st.data())
def test_kernel_equals_pyboolnet(network, data):
    solver = pytest.importorskip("pyboolnet.trap_spaces")
    clamps = data.draw(clamps_on(network.nodes))
    rules = dict(network) | {node: Rule.always(value) for node, value in clamps.items()}
    primes = {
        node: [[{name: int(sign > 0) for name, sign in term} for term in rule.primes(value)] for value in (0, 1)]
        for node, rule in rules.items()
    }
    spaces = solver.compute_trap_spaces(primes, "min", max_output=10**6) or [{}]
    assert listed(network, clamps) == sorted(tuple(s.get(node, 2) for node in network.nodes) for s in spaces)


def test_too_many_trap_spaces_are_refused_and_never_cut():
    inputs = Network({f"x{i}": Rule.copy_of(f"x{i}") for i in range(14)})
    assert list_trap_spaces(inputs, {}, 10**9) is None
    assert len(list_trap_spaces(inputs, {f"x{i}": 0 for i in range(3)}, 10**9)) == 2**11
    assert list_trap_spaces(inputs, {f"x{i}": 0 for i in range(3)}, 100) is None


def brute_means(network, clamps):
    spaces = np.array(brute_trap_spaces(network, clamps))
    return np.where(spaces == 2, 0.5, spaces).mean(0)


@pytest.mark.parametrize("terms", [64, 1], ids=["term lists", "BDDs"])
@settings(max_examples=200)
@given(networks(), st.data())
def test_deduction_equals_brute_force_even_in_slices(terms, network, data):
    conditions = data.draw(st.lists(clamps_on(network.nodes), min_size=1, max_size=3))
    wiring = wire({node: rule.signs for node, rule in network.items()})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(circuit, "MAX_LISTED_TERMS", terms)
        patch.setattr(means, "SLICE_WORK", 1)
        patch.delattr(means, "mean_activity")
        found = means.TrapMeans(wiring, [frozenset(c.items()) for c in conditions], network.nodes, True)(network)
    assert found == pytest.approx(np.array([brute_means(network, clamps) for clamps in conditions]))


@pytest.mark.parametrize("seed", range(4))
def test_deduction_equals_the_solver_on_tangled_networks(seed, tmp_path, monkeypatch):
    generate(tmp_path, nodes=150, rows=32, seed=seed, shape="tangled")
    network = read_network(tmp_path / "true.bnet")
    conditions = [{"n0": 1, "n1": 0, "n2": 1, "n3": 0, f"n{i}": i % 2} for i in range(10, 150, 20)]
    wiring = wire({node: rule.signs for node, rule in network.items()})
    monkeypatch.delattr(means, "mean_activity")
    found = means.TrapMeans(wiring, [frozenset(c.items()) for c in conditions], network.nodes, True)(network)
    expected = [list(map(mean_activity(network, c, network.nodes).get, network.nodes)) for c in conditions]
    assert found == pytest.approx(np.array(expected))
