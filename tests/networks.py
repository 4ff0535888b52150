"""Random networks and studies, and slow, obvious versions of what the kernels and encodings compute."""

from itertools import product

from hypothesis import strategies as st

from pyinfer.model.network import Network
from pyinfer.model.rule import Rule


def rule_from_table(names, table):
    points = product((-1, 1), repeat=len(names))
    return Rule.from_terms([list(zip(names, point)) for i, point in enumerate(points) if table >> i & 1])


@st.composite
def networks(draw, most=5, degree=3):
    """Any functions, unate or not, constants and inputs included."""
    nodes = [f"n{i}" for i in range(draw(st.integers(1, most)))]
    rules = {}
    for node in nodes:
        names = draw(st.lists(st.sampled_from(nodes), min_size=1, max_size=degree, unique=True))
        rules[node] = rule_from_table(names, draw(st.integers(0, 2 ** (2 ** len(names)) - 1)))
    return Network(rules)


def clamps_on(nodes, most=2):
    return st.dictionaries(st.sampled_from(nodes), st.integers(0, 1), max_size=most)


def step(network, clamps, state):
    values = dict(zip(network.nodes, state))
    return tuple(clamps[node] if node in clamps else network[node](values) for node in network.nodes)


def brute_trap_spaces(network, clamps):
    """Minimal trap spaces as tuples of 0, 1 and 2 (free)."""
    successor = {state: step(network, clamps, state) for state in product((0, 1), repeat=len(network))}

    def inside(small, large):
        return all(b in (2, a) for a, b in zip(small, large))

    def states(cube):
        return product(*[(0, 1) if value == 2 else (value,) for value in cube])

    cubes = product((0, 1, 2), repeat=len(network))
    traps = [cube for cube in cubes if all(inside(successor[state], cube) for state in states(cube))]
    return sorted(t for t in traps if not any(other != t and inside(other, t) for other in traps))
