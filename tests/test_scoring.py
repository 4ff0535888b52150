import csv
import random

import pytest
from hypothesis import given, settings
from studies import agreements, brute_fits, brute_score, studies

import pyinfer
from pyinfer.dynamics import attractors
from pyinfer.dynamics.lanes import LANES
from pyinfer.evidence.outcomes import CATEGORIES, Experiment, Outcomes
from pyinfer.model.study import Study
from pyinfer.scoring.study import score_evidence

HEADER = "ID\tWeight\tPerturbation\tObserved node\tOutcome\n"


@pytest.fixture
def table(tmp_path):
    def write(*rows):
        (tmp_path / "rows.tsv").write_text(HEADER + "".join("\t".join(map(str, row)) + "\n" for row in rows))
        return tmp_path / "rows.tsv"

    return write


@settings(max_examples=150)
@given(studies())
def test_the_score_equals_brute_force(study):
    scored = score_evidence(study.draft, study)
    assert {row.id: row.agreement for row in scored.rows} == pytest.approx(agreements(study.draft, study))
    assert scored.score == pytest.approx(brute_score(study.draft, study))


@settings(max_examples=100)
@given(studies(states=True))
def test_fitting_steady_states_equals_brute_force(study):
    assert score_evidence(study.draft, study).fits == brute_fits(study.draft, study)


def test_many_nodes_and_several_blocks_of_conditions_agree_with_counting():
    rng, nodes = random.Random(1), [f"n{i}" for i in range(150)]
    pick = lambda: rng.choice(["", "!"]) + rng.choice(nodes)  # noqa: E731
    model = pyinfer.read_network(
        {node: f"{pick()} {rng.choice('&|')} {pick()} | {pick()} & {pick()}" for node in nodes}
    )
    conditions = [frozenset((node, rng.randrange(2)) for node in rng.sample(nodes, 40)) for _ in range(2 * LANES + 9)]
    rows = tuple(Experiment(str(i), c, rng.choice(nodes), CATEGORIES["ON"]) for i, c in enumerate(conditions))
    scored = score_evidence(model, Study(pyinfer.load(model).space, (Outcomes(rows),)))
    for row, result in list(zip(rows, scored.rows))[::13]:
        assert result.predicted == attractors.mean_activity(model, dict(row.condition), [row.node])[row.node]


def test_a_mean_depends_on_rules_downstream(table):
    rows, loop = table((1, 1, "", "X", "Some")), {"X": "W", "W": "X"}
    assert pyinfer.score(loop, rows).rows[0].predicted == 0.5
    assert pyinfer.score(loop | {"Y": "X & Y", "Z": "X & Z"}, rows).rows[0].predicted == 0.8


def test_a_row_of_weight_zero_still_stands_above_others(table):
    model, rows = {"A": "!A", "B": "1", "C": "A & B"}, table((1, 0, "", "C", "ON"), (2, 3, "B KO", "C", "OFF"))
    scored = pyinfer.score(model, rows)
    assert (scored.score, scored.max_score, scored.rows[1].limited_by) == (1.5, 3, ("1",))
    assert pyinfer.score(model, rows, flat=True).score == 3


def test_measured_outcomes_are_judged_by_squared_distance(table):
    scored = pyinfer.score({"A": "!A"}, table((1, 1, "", "A", "0.9"), (2, 1, "", "A", "0.2..0.6")))
    assert [row.agreement for row in scored.rows] == pytest.approx([0.84, 1])
    assert scored.metrics["mse"] == pytest.approx(0.08)


def test_more_trap_spaces_than_the_kernel_holds_are_counted(table):
    inputs = [f"x{i}" for i in range(14)]
    model = {name: name for name in inputs} | {"Y": " & ".join(inputs)}
    assert pyinfer.score(model, table((1, 1, "", "Y", "ON"))).score == 2**-14


def test_surplus_attractors_scale_steady_states_down():
    toggle, seen = {"A": "!B", "B": "!A"}, {"s": {"A": 1, "B": 0}}
    assert pyinfer.score(toggle, seen).score == 1
    assert pyinfer.score(toggle, seen, states="only-fixed").score == 1 / 2
    assert pyinfer.score(toggle, seen, states="only", update="sync").score == 1 / 3
    assert pyinfer.score(toggle, {"s": {"A": 1, "B": 1}}).score == 1 / 2


def test_published_stomatal_closure_scores_row_by_row(data):
    tables = {"2006": "2006_Li", "2018": "2018_Waidyarathne", "2019": "2019_Maheshwari"}
    results = sorted((data / "aba/analysis_result").glob("*_score.tsv"))
    assert len(results) == 14
    for result in results:
        name = result.name.removesuffix("_score.tsv")
        suffix = "B" if name.endswith("_B") else tables.get(name[4:8], "A")
        model = next((data / "aba").glob(f"*_models/{name}.bnet"))
        scored = pyinfer.score(model, data / f"aba/data/data_{suffix}.tsv", knowledge={"resting": {"ABA": 0}})
        published = {row["id"]: row for row in csv.DictReader(result.read_text().splitlines(), delimiter="\t")}
        assert scored.score == pytest.approx(float(published["total"]["hierarchy"]), abs=1e-9)
        for row in scored.rows:
            expected = [float(published[row.id][key]) for key in ("predict_value", "attractor_agreement", "score")]
            found = [row.predicted, row.agreement, row.score]
            assert found == pytest.approx(expected, abs=5.1e-4), (name, row.id)  # some files give three decimals


def test_published_c_elegans_scores(data, monkeypatch):
    monkeypatch.chdir(data / "c_elegans")
    start = pyinfer.score("data/start.bnet", "data/data.tsv", knowledge="data/config_corrected.json")
    assert (start.score, start.violations) == (42.125, ("MXL-3_high must regulate HLH-30_high",))
    assert pyinfer.score("results/20231121_6870_gen68.bnet", "data/config_corrected.json").score == 69.5
