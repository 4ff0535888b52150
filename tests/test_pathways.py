"""The conflicts strategy."""

import random
from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pyinfer
from pyinfer.evidence.steady_states import SteadyState, SteadyStates
from pyinfer.formats.study.priorities import read_priorities
from pyinfer.heuristics.pathways.launch import RESOLVED
from pyinfer.heuristics.pathways.search import Launching, build_circuitry, play
from pyinfer.heuristics.pathways.trace import read_rules, read_trace
from pyinfer.heuristics.pathways.validation import ADDED, END, new_validation
from pyinfer.model.network import Edge, Network
from pyinfer.model.rule import Rule
from pyinfer.model.space import ModelSpace, RuleSpace
from pyinfer.model.study import Study
from pyinfer.runtime.errors import InputError, LimitError
from pyinfer.scoring.study import score_evidence


def infer(study, models=1, priorities=None, jobs=1, seed=0, **parameters):
    options = {"jobs": jobs, "seed": seed, "parameters": {"launches": 20_000} | parameters}
    result = pyinfer.infer(study, method="conflicts", models=models, priorities=priorities, **options)
    return replace(result, seconds=0, history=())


@pytest.fixture
def emt(tmp_path):
    return pyinfer.load(pyinfer.example("emt", tmp_path))


def worked_example(data, tmp_path, matrix):
    """The model and trace from Equation 8 as the prenetwork and the pathways of Equation 9."""
    folder = data / "canalising"
    study = pyinfer.load(
        folder / "example_edges.csv", folder / "example_targets.csv", start=folder / "example_eq8.bnet"
    )
    (path := tmp_path / "priorities.csv").write_text(matrix)
    found = infer(study, 5, path, triggers="on", draft_share=1, abandon=True, launches=50)
    assert found.models[0] == study.draft  # it fits
    return found.models[1:], found.details["traces"][1:]


def test_worked_example_gives_table_3_and_equation_17(data, tmp_path):
    (model,), (trace,) = worked_example(data, tmp_path, ",B,C\nB,0,2\nC,3,0\n")
    assert trace["conflicts"] == [
        "[C => D=0] overrides [B => D=1], which becomes [B & !C => D=1]; its effect is delayed by [B & C => C=0]"
    ]
    rows = [dict(zip("ABCD", state)) for state in product((0, 1), repeat=4)]
    assert "".join(str(pyinfer.read_network(trace["prenetwork"])["D"](row)) for row in rows) == "1100111111001111"
    assert "".join(str(model["D"](row)) for row in rows) == "1100110011001100"
    assert model == pyinfer.read_network(data / "canalising" / "example_resolved.bnet")
    assert trace["edges_added"] == [Edge("B", "C", -1)._asdict(), Edge("C", "C", -1)._asdict()]


def test_the_opposite_priority_lets_the_activator_win(data, tmp_path):
    _, traces = worked_example(data, tmp_path, ",B,C\nB,0,3\nC,2,0\n")
    assert {trace["conflicts"][0].split(",")[0] for trace in traces} == {"[B => D=1] overrides [C => D=0]"}


def test_equation_20_gives_table_7(data):
    found = pyinfer.attractors(data / "canalising" / "lac_eq20.bnet", kind="sync")
    assert tuple(found.nodes) == ("A", "B", "L", "M")
    assert sorted(map(sorted, found)) == [["0000", "0101"], ["0001", "1100"], ["1111"]]


def random_study(seed, size, states, update):
    rng, nodes = random.Random(seed), [f"n{i}" for i in range(size)]
    spaces = {}
    for node in nodes:
        literals = tuple({(rng.choice(nodes), rng.choice((1, -1))): 0 for _ in range(rng.randint(1, 3))})
        spaces[node] = RuleSpace(node, literals, may_be_input=literals == ((node, 1),))
        if rng.random() < 0.2:
            spaces[node] = RuleSpace(node, ((node, 1),), may_be_input=True, choices=(Rule.copy_of(node),))
        elif rng.random() < 0.15:
            spaces[node] = replace(spaces[node], **{rng.choice(["required", "necessary"]): frozenset([literals[0][0]])})

    def some(share):
        return frozenset((node, rng.randrange(2)) for node in nodes if rng.random() < share)

    rows = [SteadyState(str(i), some(rng.choice((0.6, 1))), some(rng.choice((0, 0, 0.3))), i + 0.5) for i in range(3)]
    return Study(ModelSpace(spaces), (SteadyStates(tuple(rows), states, update),))


def launches(study, count, **settings):
    circuitry, check = (
        build_circuitry(study, {}, Launching(**settings)),
        new_validation(study.space, study.block(SteadyStates)),
    )
    for number in range(count):
        harvest, launch = play(circuitry, check, [number])
        if harvest.rows[0, END] == RESOLVED:
            yield read_rules(study, circuitry, launch.tables), harvest, circuitry, launch


MEANINGS = st.sampled_from([("fixed", "trap"), ("only-fixed", "trap"), ("only", "trap"), ("only", "sync")])


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from([2, 3, 5, 6, 8]), MEANINGS)
def test_launches_are_scored_as_by_the_scorer_and_keep_mechanisms(seed, size, meaning):
    study = random_study(seed, size, *meaning)
    for model, harvest, _, _ in launches(study, 4):
        assert harvest.scores[0] == pytest.approx(score_evidence(model, study).score)
        broken = study.space.violations(model)
        assert len(broken) == harvest.rows[0, ADDED] == sum(text.endswith("is not in the graph") for text in broken)


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([3, 5, 8]), st.booleans())
def test_a_trace_rebuilds_its_model(seed, size, abandon):
    study = random_study(seed, size, "fixed", "trap")
    for model, _, circuitry, launch in launches(study, 2, abandon=abandon):
        trace = read_trace(study, circuitry, launch)
        assert all(
            replace(s, canalising=True, necessary=frozenset(), may_be_input=True).allows(trace.prenetwork[n])
            for n, s in study.space.items()
        )
        rules, pathways = dict(trace.prenetwork), list(trace.pathways)

        def impose(condition, node, value, rules=rules):
            rules[node] = (rules[node] | condition if value else rules[node] & ~condition).simplified()

        for winner, loser, narrowed, delayed, obstacle in trace.resolutions:
            assert winner in pathways and narrowed.condition == loser.condition & ~winner.condition
            pathways[pathways.index(loser)] = narrowed
            impose(*winner), impose(*narrowed)
            assert bool(delayed) != bool(obstacle) and not (abandon and obstacle)
            if delayed:
                later = rules[loser.node].substitute({node: Rule.always(value) for _, node, value in delayed})
                assert later.constant == loser.value
            for new in delayed:
                assert new.condition == winner.condition & loser.condition
                if not any(old[1:] == new[1:] and (new.condition & ~old.condition).constant == 0 for old in pathways):
                    pathways.append(new)
        for one, other in product(pathways, repeat=2):
            if one.node == other.node and one.value > other.value:
                assert (one.condition & other.condition).constant == 0
        for pathway in pathways:
            impose(*pathway)
        assert Network(rules) == model


def test_emt_fits_with_one_added_edge_whatever_the_jobs(emt):
    found = infer(emt, models=30)
    traces = found.details["traces"]
    assert found.details["launches"] == 20_000 and len({tuple(m.values()) for m in found.models}) == len(traces) == 30
    assert traces[0]["fits"] and traces[0]["edges_added"] == [Edge("miR200", "miR200", 1)._asdict()]
    order = [(-trace["score"], len(trace["edges_added"])) for trace in traces]
    assert order == sorted(order)
    assert infer(emt, models=30, jobs=2) == found != replace(infer(emt, models=30, seed=1), seed=0)


def test_abandoning_launches_leaves_a_partial_fit(emt):
    details = infer(emt, abandon=True).details
    assert 0 < details["traces"][0]["score"] < 3
    assert 0 < details["launch_ends"]["resolved"] < sum(details["launch_ends"].values()) == 20_000


def test_refusals(emt, tmp_path):
    with pytest.raises(InputError, match="triggers must be one of"):
        infer(emt, triggers="high")
    with pytest.raises(LimitError, match="at most 16 nodes"):
        infer(random_study(0, 17, "fixed", "trap"))
    (table := tmp_path / "rows.csv").write_text("Perturbation,Observed node,Categorization\nZeb KO,miR200,ON\n")
    with pytest.raises(InputError, match="only steady states"):
        infer(pyinfer.load(tmp_path / "edges.csv", table))


@pytest.mark.parametrize("pair", ["AB", "A & B", "b+a", "A B"])
def test_priorities_name_sets_of_nodes(tmp_path, pair):
    (path := tmp_path / "p.csv").write_text(f"My matrix\n\nNodes;C;{pair}\nC;;1,5\n{pair};2;NA\n")
    c, ab = frozenset("C"), frozenset("AB")
    assert read_priorities(path, "ABC") == {(c, ab): 1.5, (ab, c): 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",Snail,Zeb\nSnail,0,high\n", r"p.csv:2: expected a number as the priority in column 'Zeb'"),
        (",Snail,Zeb\nSnial,0,1\n", r"p.csv:2: 'Snial' is not a node .*did you mean 'Snail'"),
        (",Snail,Zeb\nZeb,1,0\nzeb,2,0\n", r"p.csv:3: there is a second row"),
        (",Snail,Zeb\n", "holds no numbers"),
        ("1,2\n3,4\n", "expected a priority matrix"),
    ],
)
def test_bad_priorities(tmp_path, text, message):
    (path := tmp_path / "p.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_priorities(path, ["Snail", "Zeb"])
