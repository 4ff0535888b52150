import itertools
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyinfer.report.geometry import HEAD, HEIGHT, PORT
from pyinfer.report.layout import LAYERED_EDGES, LAYERED_NODES, lay_out


def uneven(count):
    return [28 + 37 * node % 200 for node in range(count)]


def random_edges(nodes, count, seed=0):
    rng = random.Random(seed)
    return [(rng.randrange(nodes), rng.randrange(nodes)) for _ in range(count)]


def along(curve):
    """Points on a cubic spline, in no order."""
    t, points = np.linspace(0, 1, 40)[:, None], np.array(curve)
    a, b, c, d = points[:-1:3], points[1::3], points[2::3], points[3::3]
    return ((1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t**2 * c + t**3 * d).ravel()


@settings(max_examples=16)
@given(st.data(), st.sampled_from([1, 2, 9, 130]))
def test_no_node_covers_another_and_all_is_inside_the_picture(data, count):
    widths = [40 + 37 * node % 200 for node in range(count)]
    edges = data.draw(st.lists(st.tuples(*[st.integers(0, count - 1)] * 2), max_size=30))
    size, centres, curves = lay_out(widths, edges)
    for (a, wa), (b, wb) in itertools.combinations(zip(centres, widths), 2):
        assert abs((a - b).real) >= (wa + wb) / 2 or abs((a - b).imag) >= HEIGHT
    assert all(0 < p.real < size.real and 0 < p.imag < size.imag for points in (centres, *curves) for p in points)
    for ends, curve in zip(edges, curves, strict=True):
        for node, point in zip(ends, (curve[0], curve[-1])):
            assert abs(point - centres[node]) < widths[node] / 2 + HEIGHT
    for node in range(count):
        heads = [curve[-1] for (tail, head), curve in zip(edges, curves) if head == node != tail]
        if len(heads) <= widths[node] // PORT:
            assert all(abs(a - b) > PORT - 0.01 for a, b in itertools.combinations(heads, 2))


@pytest.mark.parametrize(
    ("nodes", "count"), [(2, 8), (5, 25), (12, 20), (40, 30), (40, 90), (LAYERED_NODES, LAYERED_EDGES)]
)
@pytest.mark.parametrize("seed", range(3))
def test_in_layers_an_edge_joins_its_nodes_and_runs_through_none(nodes, count, seed):
    widths, edges = np.array(uneven(nodes)), random_edges(nodes, count, seed)
    _, centres, curves = lay_out(widths.tolist(), edges)
    for (tail, head), curve in zip(edges, curves, strict=True):
        offsets = along(curve)[:, None] - np.array(centres)
        outside = np.maximum(abs(offsets.real) - widths / 2, abs(offsets.imag) - HEIGHT / 2)
        assert outside.min() > -0.01
        assert (outside[0, tail], outside[-1, head]) == pytest.approx((0, HEAD), abs=0.01)
    assert len({tuple(curve) for curve in curves}) == count


def test_signals_run_down_from_the_input_and_only_feedback_runs_up():
    _, centres, _ = lay_out([40] * 4, [(0, 1), (1, 2), (2, 0), (3, 1), (3, 3)])
    assert sorted(range(4), key=lambda node: centres[node].imag) == [3, 1, 2, 0]


def test_a_tree_has_no_crossings():
    edges = [(node // 2, node) for node in range(1, 24)]
    random.Random(0).shuffle(edges)
    for a, b in itertools.combinations(lay_out(uneven(24), edges).curves, 2):
        assert a[0].imag != b[0].imag or (a[0] - b[0]).real * (a[-1] - b[-1]).real > 0


@pytest.mark.parametrize(("nodes", "count"), [(100, 2), (80, 150), (300, 500)])
def test_the_picture_suits_a_page_and_is_the_same_each_time(nodes, count):
    placement = lay_out([70] * nodes, random_edges(nodes, count))
    assert 0.4 < placement.size.real / placement.size.imag < 2
    assert placement == lay_out([70] * nodes, random_edges(nodes, count))


def test_on_the_grid_neighbours_are_close_however_they_are_numbered():
    names = random.Random(0).sample(range(300), 300)
    edges = [(names[node // 3], names[node]) for node in range(1, 300)]
    size, centres, _ = lay_out([70] * 300, edges)
    assert np.mean([abs(centres[tail] - centres[head]) for tail, head in edges]) < abs(size) / 10
