import networkx
import pytest
import sympy
from hypothesis import given, settings
from random_networks import clamped_networks

from pyinfer import InputError, attractors
from pyinfer.analysis.interop import to_networkx, to_pandas, to_primes, to_sympy
from pyinfer.formats.models.bnet import format_bnet
from pyinfer.formats.models.networks import read_network, read_prior
from pyinfer.model.network import Edge


@settings(max_examples=40)
@given(clamped_networks())
def test_every_object_reads_back(case):
    network = read_network(case[0])
    for export in (to_primes, to_sympy, to_pandas):
        assert read_network(export(network)) == network
    assert set(read_prior(to_networkx(network)).edges) == set(network.edges())


def test_primes_are_those_of_pyboolnet():
    exchange = pytest.importorskip("pyboolnet.file_exchange")
    network = read_network({"A": "1", "B": "A & !C | C & D", "C": "C", "D": "0"})
    theirs = exchange.bnet2primes(format_bnet(network))

    def canonical(primes):
        return {node: [sorted(sorted(p.items()) for p in side) for side in sides] for node, sides in primes.items()}

    assert canonical(to_primes(network)) == canonical(theirs)
    assert read_network(theirs) == network


def test_sympy_operators():
    a, b, c = sympy.symbols("a b c")
    given = {"a": sympy.Xor(a, b), "b": sympy.ITE(a, b, c), "c": sympy.Implies(a, b)}
    assert read_network(given) == read_network({"a": "a ^ b", "b": "a & b | !a & c", "c": "!a | b"})
    with pytest.raises(InputError, match="the rule of a: expected a Boolean expression"):
        read_network({"a": a + b})


def test_graphs():
    graph = networkx.MultiDiGraph([("a", "b", {"sign": "+"}), ("a", "b", {"sign": -1}), ("b", "c", {"sign": {1}})])
    edges = {Edge("a", "b", 1), Edge("a", "b", -1), Edge("b", "c", 1)}
    assert set(read_prior(graph).edges) == set(read_prior(to_pandas(graph)).edges) == edges
    with pytest.raises(InputError, match="from a to b: has no attribute `sign`"):
        read_prior(networkx.DiGraph([("a", "b")]))


def test_attractors_as_a_table():
    table = to_pandas(attractors({"A": "1", "B": "!B"}))
    assert (table.loc[1, "A"], table["B"].isna().all()) == (1, True)
