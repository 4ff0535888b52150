import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from networks import brute_trap_spaces, clamps_on, networks

from pyinfer.dynamics import circuit
from pyinfer.dynamics.trapspaces import list_trap_spaces
from pyinfer.model.network import Network
from pyinfer.model.rule import Rule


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
