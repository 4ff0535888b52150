"""The fewest edges that would allow a model."""

from dataclasses import replace
from itertools import combinations, product

import pytest
from hypothesis import assume, given, settings
from studies import all_models, brute_fits, studies

import pyinfer
from pyinfer.asp.queries.missing_edges import fewest_edges, with_edges
from pyinfer.inference.exact import new_engine
from pyinfer.model.network import Edge
from pyinfer.runtime.run import Run


def cures(study, work=2e7):
    with Run({"jobs": 1}) as run:
        return fewest_edges(study, new_engine(study, run.stage("cures", work)))


def has_model(study):
    return any(brute_fits(model, study) for model in all_models(study))


def test_emt_lacks_one_edge_into_mir200(tmp_path):
    study = pyinfer.load(pyinfer.example("emt", tmp_path))
    explanation = pyinfer.explain(study)
    assert explanation.exact == "unsatisfiable"
    assert explanation.details["missing_edges"] == {
        "cures": [[{"source": "miR200", "target": "miR200", "sign": 1}]],
        "minimal": True,
        "complete": True,
    }
    text = "\n".join(explanation.claims)
    assert "miR200: hybrid and mesenchymal differ in it, yet agree on all its regulators (Snail, Zeb)" in text
    assert "Adding 1 edge to the graph would allow a model (proved minimal): miR200 -> miR200" in text
    assert cures(study, work=1) is None


def test_lac_operon_with_every_edge_lacks_one_into_b_and_one_into_m(tmp_path):
    found = cures(pyinfer.load(pyinfer.example("lac-operon", tmp_path), require_edges=True, states="fixed"))
    assert found.minimal and found.complete
    expected = {frozenset([Edge(b, "B", 1), Edge(m, "M", 1)]) for b, m in product("ABL", "BLM")}
    assert set(map(frozenset, found.cures)) == expected


def test_a_long_chain_is_cured_from_its_states_alone(tmp_path):
    (graph := tmp_path / "chain.sif").write_text("".join(f"n{i} 1 n{i + 1}\n" for i in range(29)))
    states = {"off": {f"n{i}": 0 for i in range(30)}, "part": {f"n{i}": int(i in (10, 20)) for i in range(30)}}
    found = cures(pyinfer.load(graph, states))
    assert found.minimal and not found.complete
    assert {tuple(sorted(edge.target for edge in cure)) for cure in found.cures} == {("n10", "n11", "n20", "n21")}


@pytest.mark.parametrize("states", [False, True])
def test_against_brute_force(states):
    @settings(max_examples=12)
    @given(studies(states=states).filter(lambda study: len(study.space) == 2))
    def check(study):
        study = replace(study, draft=None)
        assume(not has_model(study))
        absent = [
            Edge(source, node, sign)
            for (node, rules), source, sign in product(study.space.items(), study.space, (1, -1))
            if rules.takes_edges and (source, sign) not in rules.literals
        ]
        sizes = (
            {frozenset(edges) for edges in combinations(absent, size) if has_model(with_edges(study, edges))}
            for size in range(1, len(absent) + 1)
        )
        found = cures(study)
        assert found.minimal and found.complete
        assert set(map(frozenset, found.cures)) == next(filter(None, sizes), set())

    check()
