"""Random formulas and networks, and brute force to judge them by."""

from itertools import product

from hypothesis import strategies as st


def formulas(names, max_leaves=8):
    """Text that Python evaluates too, once ! & | are spelt as words."""
    return st.recursive(
        st.sampled_from([*names, *names, *names, "0", "1"]),
        lambda inner: inner.map("(!{})".format) | st.builds("({} {} {})".format, inner, st.sampled_from("&|"), inner),
        max_leaves=max_leaves,
    )


def evaluate(formula, state):
    return int(eval(formula.replace("!", " not ").replace("&", "and").replace("|", "or"), {}, dict(state)))


@st.composite
def clamped_networks(draw, most=6):
    nodes = list("ABCDEFGH"[: draw(st.integers(1, most))])
    literal = st.builds("{}{}".format, st.sampled_from(["", "", "!"]), st.sampled_from(nodes))
    terms = st.lists(st.lists(literal, min_size=1, max_size=3).map(" & ".join), min_size=1, max_size=3).map(" | ".join)
    rules = {node: draw(terms | literal | formulas(nodes, 5)) for node in nodes}
    return rules, draw(st.dictionaries(st.sampled_from(nodes), st.integers(0, 1), max_size=1))


def brute_attractors(rules, clamps):
    """Minimal trap spaces, fixed points and synchronous cycles, from the successor of every state."""
    rules = rules | {node: str(value) for node, value in clamps.items()}
    step = {
        "".join(map(str, bits)): "".join(str(evaluate(rule, zip(rules, bits))) for rule in rules.values())
        for bits in product((0, 1), repeat=len(rules))
    }
    spaces = {
        "".join(space): set(map("".join, product(*(value.replace("*", "01") for value in space))))
        for space in product("01*", repeat=len(rules))
    }
    traps = {space: states for space, states in spaces.items() if all(step[state] in states for state in states)}
    cycles = set()
    for state in step:
        path = [state]
        while step[path[-1]] not in path:
            path.append(step[path[-1]])
        if step[path[-1]] == state == min(path):
            cycles.add(tuple(path))
    return {
        "trap": sorted(space for space, states in traps.items() if not any(other < states for other in traps.values())),
        "fixed": sorted(state for state in step if step[state] == state),
        "sync": sorted(cycles),
    }
