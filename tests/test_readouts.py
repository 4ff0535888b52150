"""Link rules, named readouts as evidence, and Gitsbe's training data."""

import random
from fractions import Fraction
from itertools import product

import pytest
from networks import brute_trap_spaces

import pyinfer
from pyinfer.model.network import Network

EDGES = [("A", "B", 1), ("C", "B", -1), ("B", "C", 1), ("A", "C", -1), ("B", "D", 1), ("D", "D", 1), ("C", "D", -1)]
EDGES += [("D", "E", 1), ("B", "E", -1), ("C", "E", -1)]
LINKS = {
    "A": ["A"],
    "B": ["A & !C", "A | !C"],
    "C": ["B & !A", "B | !A"],
    "D": ["(B | D) & !C", "B | D | !C"],
    "E": ["D & !(B | C)", "D | !(B | C)"],
}
MODELS = [pyinfer.read_network(dict(zip(LINKS, rules))) for rules in product(*LINKS.values())]
WEIGHTS = {"B": 1, "E": 2, "C": -1}
GROWTH = {"growth": "B + 2*E - C"}
CONDITIONS = ["", "A=0", "A=1", "C=0", "A=1, B=0", "A=0, D=1", "A=1, D=0"]


def write(path, *lines):
    path.write_text("\n".join(lines) + "\n")
    return path


@pytest.fixture
def graph(tmp_path):
    return write(tmp_path / "graph.sif", *(f"{a}\t{'->' if sign > 0 else '-|'}\t{b}" for a, b, sign in EDGES))


def growth(model: Network, condition: str) -> Fraction:
    spaces = brute_trap_spaces(model, {part[0]: int(part[-1]) for part in condition.split(", ") if part})
    halves = (w * (0, 2, 1)[space[model.nodes.index(node)]] for space in spaces for node, w in WEIGHTS.items())
    return (Fraction(sum(halves), 2 * len(spaces)) + 1) / 4


def same(found, expected):
    def keys(models):
        return [frozenset(model.items()) for model in models]

    return len(found) == len(expected) and set(keys(found)) == set(keys(expected))


def test_link_rules_are_the_two_forms(graph, tmp_path):
    table = write(tmp_path / "rows.tsv", "Perturbation\tObserved node\tOutcome", "A=1\tA\tON")
    assert same(list(pyinfer.enumerate_models(graph, table, family="link").models), MODELS)
    pooled = pyinfer.load(graph, table, family="link", knowledge={"edge_pool": ["E -| B"]}).space["B"].choices
    assert set(map(str, pooled)) == {"A & !C", "A | !C", "A & !(C | E)", "A | !(C | E)"}
    with pytest.raises(pyinfer.InputError, match="leave out --flip-signs"):
        pyinfer.load(graph, table, family="link", flip_signs=True)


@pytest.mark.parametrize("seed", range(12))
def test_every_engine_agrees_with_brute_force(seed, graph, tmp_path):
    rng = random.Random(seed)
    truth, (first, second, third) = rng.choice(MODELS), rng.sample(CONDITIONS, 3)
    low = rng.choice([0, 0.25, 0.5])
    value = round(float(growth(truth, first)) * 8) / 8
    sign = rng.choice([-1, 0, 1])
    rows = [f"one\t{first}\tgrowth\t{value}", f"two\t{second}\tGrowth\t{low}..{low + 0.5}"]
    rows += [f"three\t{third}\tgrowth\t{('same as', 'higher than', 'lower than')[sign]} two"] * (seed % 3 > 0)
    table = write(tmp_path / "rows.tsv", "ID\tPerturbation\tObserved node\tOutcome", *rows)
    study = pyinfer.load(graph, table, family="link", readouts=GROWTH, flat=True)

    def score(model):
        one, two, three = (growth(model, condition) for condition in (first, second, third))
        order = (sign * (three - two) > 0) if sign else 1 - abs(three - two)
        return 2 - (one - value) ** 2 - max(low - two, two - low - 0.5, 0) ** 2 + order * (len(rows) > 2)

    scores = list(map(score, MODELS))
    assert [pyinfer.score(model, study).score for model in MODELS] == pytest.approx(scores)
    fits = [model for model, points in zip(MODELS, scores) if points == len(rows)]
    listed = pyinfer.enumerate_models(study)
    assert listed.complete and same(list(listed.models), fits)
    if seed < 4:
        found = pyinfer.infer(study, method="genetic", models=3, effort=0.05, jobs=1)
        assert found.after.score == pytest.approx(max(scores))
        assert all(model in (fits or MODELS) for model in found.models)


@pytest.mark.parametrize(("condition", "end"), [("A=1", 1), ("A=0", 0), ("A=0, D=0", 0), ("", 1)])
def test_an_extreme_readout_needs_each_of_its_nodes(condition, end, graph, tmp_path):
    table = write(tmp_path / "rows.tsv", "Perturbation\tObserved node\tOutcome", f"{condition}\tgrowth\t{end}")
    listed = pyinfer.enumerate_models(graph, table, family="link", readouts=GROWTH)
    assert listed.complete and same(list(listed.models), [m for m in MODELS if growth(m, condition) == end])


def test_a_readout_of_one_node_scores_as_that_node(tmp_path):
    rows = ["A=1\t{}\tON", "A=1, C=1\t{}\tSome", "A=0\t{}\tOFF", "A=0, C=0\t{}\t0.3"]
    for model in MODELS[::3]:
        node, named = (
            pyinfer.score(
                model,
                write(tmp_path / "rows.tsv", "Perturbation\tObserved node\tOutcome", *(r.format(name) for r in rows)),
                readouts={"out": {"E": 3}},
            )
            for name in ("E", "out")
        )
        assert [(r.score, r.limited_by) for r in named.rows] == [(r.score, r.limited_by) for r in node.rows]


def test_gitsbes_blocks(tmp_path, caplog):
    model = {"A": "1", "B": "1", "C": "A | B", "D": "!A"}
    blocks = [
        ("-", "A:1\tB:1\tC:1\tD:1\tElsewhere:0", 4),  # a steady state, of which three values in four agree
        ("A:0\tB:1", "C:0.25\tD:1", 2),
        ("Drug(a)", "globaloutput:0", 1),
        ("Drug(a+b) < min(Drug(a),Drug(b))", "globaloutput:-0.5", 1),
        ("Drug(a+b) < product(Drug(a), Drug(b))", "globaloutput:0.5", 1),
    ]
    lines = (line for c, r, w in blocks for line in ("Condition", c, "Response", r, f"Weight:{w}", ""))
    options = {
        "readouts": write(tmp_path / "modeloutputs", "# Name\tWeight", "C\t1", "D\t-1"),
        "drugs": write(tmp_path / "drugpanel", "#Name\tTarget", "a\tinhibits\tA\tA2", "b\tinhibits\tB"),
    }
    found = pyinfer.score(model, training := write(tmp_path / "training", "# a comment", *lines), **options)
    assert {row.id: row.score for row in found.rows} == {
        "1": 3,
        "2:C": 1 - 0.75**2,
        "2:D": 1,
        "3": 0.75,
        "4": 1,
        "5": 0.75,
    }
    assert "skipped: Elsewhere" in caplog.text and "do nothing: A2" in caplog.text
    for option, message in (
        ("readouts", "training:17: globaloutput is not defined"),
        ("drugs", "training:15: .* --drugs"),
    ):
        with pytest.raises(pyinfer.InputError, match=message):
            pyinfer.score(model, training, **{key: value for key, value in options.items() if key != option})


def test_a_study_names_readouts_for_every_command(graph, tmp_path, cli):
    write(tmp_path / "rows.tsv", "Perturbation\tObserved node\tOutcome", "A=1\tgrowth\tON")
    keys = ('network = "graph.sif"', 'evidence = "rows.tsv"', 'family = "link"', "[readouts]", 'growth = "B + 2*E - C"')
    write(tmp_path / "study.toml", *keys)
    assert cli("infer", "study.toml", "--method", "exact", "--out", "fit").exit_code == 0
    model = pyinfer.read_network(tmp_path / "fit/model.bnet")
    assert pyinfer.predict(tmp_path / "fit", "A=0", "growth").rows[0].mean == pytest.approx(growth(model, "A=0"))
    assert pyinfer.predict(tmp_path / "fit", against=tmp_path / "rows.tsv").quality == 1
    assert pyinfer.screen(tmp_path / "fit", backgrounds="A=1").backgrounds[0].baseline == 1
    assert pyinfer.control(tmp_path / "fit", "growth=0").target == {"B": 0, "C": 1, "E": 0}
    assert "is a readout" in cli("predict", "fit", "--set", "growth=0").output


@pytest.mark.parametrize(
    ("readouts", "message"),
    [
        ({"B": "A"}, "a name that no node has"),
        ({"g": "B + Q"}, "'Q' is not a node"),
        ({"g": "B - B"}, "no node with a weight"),
        ({"g": {"B": "much"}}, "expected the form"),
    ],
)
def test_bad_readouts_are_refused(readouts, message, graph):
    with pytest.raises(pyinfer.InputError, match=message):
        pyinfer.load(graph, readouts=readouts)
