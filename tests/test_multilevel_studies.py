"""Specification tables, their scores, and fitting weighted rules."""

import itertools
import json
import subprocess
import sys

import numpy as np
import pytest
from multilevel_cases import HEADER, bma_text, random_model
from scipy.stats import kendalltau

import pyinfer
from pyinfer.dynamics.multilevel import settle
from pyinfer.dynamics.weighted import TABLE
from pyinfer.evidence.levels import Assay, LevelReading, Levels
from pyinfer.formats.models.bma import format_bma, parse_bma
from pyinfer.formats.results.stores import read_stored_models
from pyinfer.heuristics.weighted.fit import STYLES, Settings, levels_under, readings_of
from pyinfer.heuristics.weighted.gradient import Descent
from pyinfer.heuristics.weighted.space import Lattice
from pyinfer.model.ordinal import kappa, ordinal_metrics
from pyinfer.model.study import Study
from pyinfer.model.weighted import WeightedSpace, wrong_signs
from pyinfer.runtime.errors import InputError, Interrupted
from pyinfer.runtime.run import Run

CHAIN = {"A": (0, 2, "1"), "B": (0, 4, ""), "C": (0, 2, "")}, [("A", "B", 1), ("B", "C", 1)]
QUICK = {"effort": 0.1, "jobs": 1}


@pytest.fixture
def chain(tmp_path):
    def write(rows, model=CHAIN):
        (tmp_path / "m.json").write_text(bma_text(*model))
        (tmp_path / "s.csv").write_text(HEADER + rows.replace(" / ", "\n"))
        return tmp_path / "m.json", tmp_path / "s.csv"

    return write


@pytest.fixture
def growth(tmp_path):
    return pyinfer.example("growth-levels", tmp_path / "growth")


def judged(data, model, table):
    command = [sys.executable, data.parent / "tools" / "judge_multilevel.py", model, table, "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


@pytest.mark.parametrize(
    ("case", "accuracy", "qwk"), [("lc", 1, 1), ("melanoma", 0.889, 0.888), ("covid", 0.855, 0.901)]
)
def test_expert_models_have_their_published_scores(data, case, accuracy, qwk):
    files = data / "qualitative" / case / "expert.json", data / "qualitative" / case / "spec.csv"
    metrics, other = pyinfer.score(*files).metrics, judged(data, *files)
    assert (metrics["accuracy"], metrics["qwk"]) == pytest.approx((accuracy, qwk), abs=5e-4)
    assert (metrics["f1"], metrics["mcc"]) == pytest.approx((other["f1"], other["mcc"]))


@pytest.mark.parametrize(("case", "met", "rows"), [("brca", 76, 78), ("melanoma", 197, 198)])
def test_published_contradictions(data, case, met, rows):
    found = pyinfer.explain(data / "qualitative" / case / "network.json", data / "qualitative" / case / "spec.csv")
    assert (found.exact, found.details["most_rows_met"], found.details["rows"]) == ("unsatisfiable", met, rows)


def test_metrics_agree_with_their_definitions():
    y, p = np.random.default_rng(0).integers(0, 4, (2, 60))
    metrics = ordinal_metrics(y, p)
    assert metrics["kendall_tau"] == pytest.approx(kendalltau(y, p).statistic)
    assert metrics["qwk"] == pytest.approx(1 - ((y - p) ** 2).mean() / ((y[:, None] - p) ** 2).mean())
    assert metrics["confusion"]["counts"][1][2] == ((y == 1) & (p == 2)).sum()
    undefined = ordinal_metrics([1, 1], [1, 1])
    assert undefined["qwk"] is undefined["kendall_tau"] is None and json.dumps(undefined, allow_nan=False)


def test_every_odd_row_is_reported_with_its_line(chain, cli):
    rows = "a,A,2, / a,A,2, / a,C,,1 / a,C,,2 / a,Cc,,1 / b,Z,0, / b,C,,0 / c,A,max, / c,C,,0 / d,B,9, / d,B,,0 / d,C,,"
    result = cli("score", *chain(rows), "--json")
    for line, text in {
        3: "repeats line 2",
        5: "contradicts line 4",
        6: "the network has no variable 'Cc' (did you mean 'C'?)",
        7: "the network has no variable 'Z'",
        10: "contradicts line 5",
        11: "level 9 is outside",
        12: "contradicts line 11",
        13: "has neither",
    }.items():
        assert f"s.csv:{line}: {text}" in result.stderr
    fields = json.loads(result.stdout)
    assert "lines 7, 8" in result.stderr and len(fields["notes"]) == 9
    assert [(row["id"], row["predicted"]) for row in fields["rows"]] == [("5", 2), ("10", 2), ("12", 4)]


def test_a_slip_in_a_label_is_pointed_out(chain):
    (note,) = pyinfer.load(*chain("Drug,A,2, / Drug,B,,4 / drug.,C,,2")).block(Levels).notes
    assert "s.csv:4: '||drug.' is spelt almost like the experiment of line 2" in note


def test_tables_as_people_write_them(chain, tmp_path):
    model, clean = chain("x,A,0, / y,B,2, / x,C,,0 / y,C,,1")
    messy = ";Gene;notes;Expected_Result_BMA;Perturbation;cell_line;experiment_particular;\r\n"
    messy += "1;A ;é;NA;-0;L;x;\r\n2;B;;;MID;M;x;\r\n\r\n3;C;;0.0;NA;L;x;\r\n4;C;;mid;;M;x;\r\n"
    (tmp_path / "messy.csv").write_text(messy, "utf-8-sig")
    read = [
        [(a.held, a.readings[0][1:]) for a in pyinfer.load(model, t).experiments]
        for t in (clean, tmp_path / "messy.csv")
    ]
    assert read[0] == read[1] == [({"A": 0}, ("C", 0)), ({"B": 2}, ("C", 1))]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("a,C,,1.5", {}, "s.csv:2: expected a whole number"),
        ("a,C,,high", {}, "s.csv:2: expected a number.*min, mid or max"),
        ("a,A,1, / ,C,,1", {}, "s.csv:3: names no experiment"),
        ("a,Z,,1", {}, "no experiment is usable"),
        ("a,C,,1", {"levels": 3}, "ranges of its own"),
        ("a,C,,1", {"family": "monotone"}, "'weighted'"),
        ("a,C,,1", {"flat": True}, "--flat cannot be used"),
        ("a,C,,1", {"method": "exact"}, "use auto, gradient"),
        ("a,C,,1", {"knowledge": {"fixed": ["Bb"]}}, "did you mean 'B'"),
        ("a,C,,1", {"parameters": {"chains": 0}}, "chains must be between"),
    ],
)
def test_bad_input(chain, rows, options, message):
    with pytest.raises(InputError, match=message):
        pyinfer.infer(*chain(rows), **options)


@pytest.mark.parametrize("seed", range(8))
def test_the_ceiling_is_the_best_kappa_of_any_predictions(chain, seed):
    rng = np.random.default_rng(seed)
    groups, wanted = rng.integers(0, 3, 9), rng.integers(0, 4, 9)  # level 3 is out of range
    rows = " / ".join(f"e{i},B,{group}, / e{i},C,,{level}" for i, (group, level) in enumerate(zip(groups, wanted)))
    options = [np.array(levels)[groups] for levels in itertools.product(range(3), repeat=3)]
    limit = pyinfer.explain(*chain(rows))
    assert limit.ceiling == pytest.approx(max(kappa(wanted, option) for option in options))
    assert limit.details["most_rows_met"] == max((wanted == option).sum() for option in options)


def random_study(seed):
    model, rng = random_model(seed, 6), np.random.default_rng(seed)
    readings = tuple(LevelReading("1", name, 1) for name in model.nodes)
    held = [{name: int(rng.integers(4)) for name in model.nodes if rng.random() < 0.2} for _ in range(40)]
    assays = tuple(Assay(str(i), condition, readings) for i, condition in enumerate(held))
    return Study(WeightedSpace(model), (Levels(assays, model),), model)


@pytest.mark.parametrize("seed", range(60))
def test_the_written_file_behaves_as_the_search_believes(seed):
    study, rng = random_study(seed), np.random.default_rng(seed)
    space = Lattice(study, rng.choice([8, 64]))
    rules = space.plain(STYLES["average"][3])
    rules.weight[:] = rng.integers(0, space.heaviest // 2 + 1) * (rng.random(len(rules.weight)) < 0.8)
    rules.bias[:] += rng.integers(-8, 8, len(rules.bias), np.int16)
    free = ~np.array(space.frozen)[space.order] & ((rules.form != TABLE) | (rng.random(6) < 0.6))
    rules.form[free] = rng.integers(0, 3, free.sum())
    conditions = [assay.held for assay in study.experiments]
    written = parse_bma(format_bma(space.model(rules)))
    believed = (levels_under(space.wiring, rules, space.held(conditions)).T + space.low)[:, space.rank]
    assert (settle(written, conditions).levels == believed).all()
    assert not list(wrong_signs(written, study.space.network))


def test_the_gradient_is_the_slope_of_the_loss(growth):
    study = pyinfer.load(growth)
    space = Lattice(study, 64)
    readings = readings_of(study.block(Levels), space)
    descent = Descent(space, readings, space.plain(STYLES["sum"][0]), Settings(rounding=False))
    # Small weights and a bias of 1 keep every sum off its clamps, where the gradient leaks on purpose.
    values = np.concatenate([np.full(descent.edges, 0.1), np.ones(descent.size)])
    lanes = np.arange(readings.held.shape[1])

    def loss(values):
        descent.slope(values, readings.held, lanes)
        return ((descent.net.level[10][readings.node, readings.lane] - readings.level) ** 2).sum() / 2

    nudges = 0.01 * np.eye(len(values))
    numeric = [(loss(values + nudge) - loss(values - nudge)) / 0.02 for nudge in nudges]
    assert descent.slope(values, readings.held, lanes) == pytest.approx(numeric, abs=0.01)


def test_the_example_is_fitted_and_its_file_has_the_reported_score(growth, cli):
    fields = json.loads(cli("infer", growth, "--out", "fit", "--effort", 0.3, "--json").stdout)
    assert (fields["fits"], fields["qwk"], fields["exact"]) == (True, 1, "skipped")
    assert json.loads(cli("score", "fit/model.json", growth, "--json").stdout)["accuracy"] == 1
    assert pyinfer.infer(growth, method="gradient", effort=0.3).score > 0.85


def test_a_published_case_by_the_judge(data, tmp_path):
    folder = data / "qualitative" / "melanoma"
    result = pyinfer.infer(folder / "network.json", folder / "spec.csv", out=tmp_path, **QUICK)
    assert judged(data, tmp_path / "model.json", folder / "spec.csv")["qwk"] == pytest.approx(result.score)
    assert result.score > 0.9 and not result.after.violations and result.before.score < 0.5


def test_a_seed_gives_the_same_distinct_models_for_any_jobs(growth, tmp_path):
    one, two = (pyinfer.infer(growth, models=4, effort=0.1, jobs=n, out=tmp_path / str(n)).models for n in (1, 2))
    assert one == two == list(read_stored_models(tmp_path / "2"))
    assert all(a.changed_from(b) for a, b in itertools.combinations(one, 2)) and len(one) == 4


@pytest.mark.parametrize("stage", ["gradient", "sampling", "agreeing"])
def test_an_interrupted_run_resumes_to_the_same_model(growth, tmp_path, monkeypatch, stage):
    remember = Run.remember

    def interrupt(run, name, state):
        remember(run, name, state)
        if name == stage:
            run.stop.flag.set()

    with monkeypatch.context() as patch, pytest.raises(Interrupted) as stopped:
        patch.setattr(Run, "remember", interrupt)
        pyinfer.infer(growth, out=tmp_path / "r", **QUICK)
    assert pyinfer.score(tmp_path / "r" / "model.json", growth).score == stopped.value.result.score
    assert pyinfer.infer(growth, out=tmp_path / "r", resume=True, **QUICK).model == pyinfer.infer(growth, **QUICK).model


def test_a_draft_is_kept_where_it_works(chain):
    draft = {"A": (0, 2, "1"), "B": (0, 4, "var(1)*var(1)/4"), "C": (0, 2, "var(2)")}, CHAIN[1]
    rows = "a,B,,1 / b,A,2, / b,B,,4 / c,A,0, / c,B,,0 / b,C,,"
    assert not pyinfer.infer(*chain(rows + "2", draft), **QUICK).changes.rules
    result = pyinfer.infer(*chain(rows + "1", draft), **QUICK)
    assert result.fits and list(result.changes.rules) == ["C"]
    kept = pyinfer.infer(*chain(rows + "1", draft), knowledge={"fixed": ["C"]}, **QUICK)
    assert not kept.fits and kept.model.formulas()["C"] == "var(B)"


def test_a_draft_against_its_signs_is_repaired(chain):
    files = chain("a,A,0, / a,B,,4 / b,A,2, / b,B,,0", ({**CHAIN[0], "B": (0, 4, "4-var(1)")}, CHAIN[1]))
    result = pyinfer.infer(*files, **QUICK)
    assert result.before.fits and result.before.violations == ("A -| B goes against the signs of the network",)
    assert not result.fits and not result.after.violations


def test_an_edge_that_the_readings_rule_out_is_pruned_and_a_source_gets_a_level(chain):
    model = dict.fromkeys("ABCS", (0, 2, "")), [("A", "C", 1), ("B", "C", -1)]
    grid = itertools.product(range(3), repeat=2)
    rows = " / ".join(f"{a}{b},A,{a}, / {a}{b},B,{b}, / {a}{b},C,,{a}" for a, b in grid) + " / rest,S,,2"
    result = pyinfer.infer(*chain(rows, model), **QUICK)
    assert result.fits and result.model.edges() == [("A", "C", 1)] and result.details["pruned"] == ["B -| C"]
    assert result.model.formulas()["S"] == "2"


def test_a_network_too_large_to_sample_is_mended(growth, monkeypatch):
    monkeypatch.setattr("pyinfer.heuristics.weighted.annealing.MOST_WORK", 0)
    study = pyinfer.load(growth)
    assert pyinfer.infer(study, effort=0.01).score > 0.9
