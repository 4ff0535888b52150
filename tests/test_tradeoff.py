"""The best score for each number of changes, and what each change earns."""

import csv
import json
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from networks import rule_from_table
from studies import all_models, brute_score, studies
from test_optima import outcome_study, state_score, state_study

import pyinfer
from pyinfer import InputError, Network
from pyinfer.asp.queries import fitting
from pyinfer.formats.models.networks import read_network
from pyinfer.inference.searches import genetic
from pyinfer.model.rewording import in_words, respelt
from pyinfer.model.study import Study


def brute_curve(study, score):
    best = {}
    for model in all_models(study):
        if (points := score(model, study)) is not None:
            changes = len(model.changed_from(study.draft))
            best[changes] = max(best.get(changes, -1), round(points, 9))
    return [(k, best[k]) for k in sorted(best) if all(best[k] > best[fewer] for fewer in best if fewer < k)]


def curve_of(result):
    return [(point.changes, round(point.score, 9)) for point in result.tradeoff]


@settings(max_examples=40)
@given(studies())
def test_the_curve_equals_brute_force_and_is_proved(study):
    result, expected = pyinfer.infer(study, jobs=1), brute_curve(study, brute_score)
    if not result.fits:
        assert curve_of(result) == expected and all(point.proved for point in result.tradeoff)
        assert all(brute_score(point.model, study) == pytest.approx(point.score) for point in result.tradeoff)
    for changes, score in expected[-2:-1]:
        capped = pyinfer.infer(study, max_changes=changes, jobs=1)
        assert (len(capped.changes.rules), capped.score) == (changes, pytest.approx(score))
        assert "simplicity" not in capped.details and capped.claims[0].status == "proved"


@pytest.mark.parametrize("engine", ["genetic", "solver"])
@pytest.mark.parametrize("seed", range(14))
def test_each_engine_finds_the_curve(seed, engine, monkeypatch):
    plain = outcome_study(seed)
    study = Study(plain.space, plain.softened().evidence, all_models(plain)[seed % 5])
    monkeypatch.setattr(genetic, "take_census", lambda *_: None)
    result = pyinfer.infer(study, method="genetic" if engine == "genetic" else "auto", effort=0.3, jobs=1)
    expected = brute_curve(study, lambda model, _: pyinfer.score(model, study).score)

    def without_new_inputs(model, _):
        inputs = [node for node in model.changed_from(study.draft) if model[node] == pyinfer.Rule.copy_of(node)]
        return None if inputs else pyinfer.score(model, study).score

    searched = engine == "genetic" and curve_of(result) == brute_curve(study, without_new_inputs)
    assert result.fits or searched or curve_of(result) == expected
    assert engine == "genetic" or seed % 3 == 0 or all(point.proved for point in result.tradeoff)


@pytest.mark.parametrize("seed", range(0, 48, 4))
def test_large_studies_of_states_have_true_points(seed, monkeypatch):
    monkeypatch.setattr(fitting, "MOST_ENCODED", 0)
    result, expected = pyinfer.infer(study := state_study(seed), jobs=1, effort=0.1), brute_curve(study, state_score)
    assert set(curve_of(result)) <= set(expected)
    assert result.fits or not expected or curve_of(result)[-1] == expected[-1]


@pytest.fixture(scope="module")
def repaired(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repaired")
    return pyinfer.infer(pyinfer.example("drought", folder), out=folder / "out", jobs=1), folder / "out"


def test_each_change_has_the_points_and_rows_of_a_rescoring(repaired):
    result, study = repaired[0], repaired[0].study

    def undone(*nodes):
        return pyinfer.score(Network({**result.model, **{node: study.draft[node] for node in nodes}}), study)

    ranked, met = result.changes.ranked, {row.id for row in result.after.rows if row.met}
    assert {change.node for change in ranked} == set(result.changes.rules) and len(ranked) > 1
    assert [change.points for change in ranked] == sorted((change.points for change in ranked), reverse=True)
    for change in ranked:
        assert change.points == pytest.approx(result.score - undone(change.node).score) and change.points > 0
        assert set(change.rows) == met - {row.id for row in undone(change.node).rows if row.met}
    for one, other in combinations(ranked, 2):
        overlap = one.points + other.points - (result.score - undone(one.node, other.node).score)
        assert (other.node in one.works_with) == (overlap > one.points / 4)


def test_changes_that_need_each_other_and_the_row_that_one_breaks(tmp_path):
    (tmp_path / "e.tsv").write_text(
        "ID\tPerturbation\tNode\tOutcome\tWeight\nboth\tX=1, Y=0\tOut\tON\t5\nlost\tX=1, Y=0\tA\tOFF\t1\n"
    )
    draft = {"A": "X & Y", "B": "X & Y", "Out": "A & B"}
    result = pyinfer.infer(draft, tmp_path / "e.tsv", knowledge={"fixed": ["Out"]}, jobs=1)
    changes = {change.node: change for change in result.changes.ranked}
    assert curve_of(result) == [(0, 1), (2, 5)] and result.changes.newly_wrong == ("lost",)
    assert changes["A"][4:8] == (4, ("both",), ("lost",), ("B",)) and changes["B"][4:8] == (5, ("both",), (), ("A",))
    assert changes["A"].words.startswith("Y no longer activates A")


def test_the_folder_has_every_point_and_each_command_can_use_one(repaired, cli):
    result, folder = repaired
    with (folder / "tradeoff.tsv").open() as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    assert [int(row["changes"]) for row in rows] == [point.changes for point in result.tradeoff] and len(rows) > 2
    assert all(pyinfer.score(folder / row["model"], result.study).score == float(row["score"]) for row in rows)
    assert (folder / "changes.tsv").read_text().startswith("node\tpoints\trows\t")
    again = pyinfer.infer(folder.parent / "study.toml", out=folder, resume=True)
    assert (again.tradeoff, again.changes) == (result.tradeoff, result.changes)
    point = result.tradeoff[1]
    assert pyinfer.at(folder, point.changes).model == pyinfer.at(result, point.changes).model == point.model
    asked = ("--against", folder.parent / "experiments.tsv", "--json")
    by_file = cli("predict", folder / rows[1]["model"], "--study", folder.parent / "study.toml", *asked).stdout
    assert json.loads(cli("predict", folder, "--max-changes", point.changes, *asked).stdout) == json.loads(by_file)
    for command in (["screen", "--readout", "Closure"], ["control", "--target", "Closure=1"], ["report"]):
        assert cli(command[0], folder, *command[1:], "--max-changes", point.changes).exit_code == 0
    assert f"{point.score:g} of" in (folder / f"report-{point.changes}.html").read_text()


def test_a_later_run_removes_old_points_but_never_its_own_draft(cli):
    cli("example", "drought", ".")
    assert "of the gain, proved" in cli("infer", "study.toml", "--out", "out").stdout
    refusal = cli("infer", "study.toml", "--start", "out/tradeoff/1.bnet", "--out", "out", "--force")
    assert refusal.exit_code == 2 and "is an input" in refusal.stderr
    cli("infer", "study.toml", "--start", Path("out/model.bnet").rename("best.bnet"), "--out", "out", "--force")
    assert [path.name for path in Path("out/tradeoff").iterdir()] == ["0.bnet"] and not Path("out/changes.tsv").exists()


def test_max_changes_binds_an_ensemble_and_is_refused_without_a_draft(repaired, tmp_path):
    study = repaired[0].study
    result = pyinfer.infer(study, max_changes=2, models=4, jobs=1, effort=0.1)
    assert len(result.models) > 1 and all(len(model.changed_from(study.draft)) <= 2 for model in result.models)
    with pytest.raises(InputError, match="needs a draft"):
        pyinfer.infer(pyinfer.example("lac-operon", tmp_path), max_changes=1)


def test_cross_validation_follows_the_curve_and_keeps_the_wild_types(repaired, caplog):
    found = pyinfer.cross_validate(repaired[0].study, folds=3, jobs=1)
    overall = {fold.predictor: fold for fold in found.overall}
    assert overall["draft"].seen < overall["1 change"].seen < overall["best"].seen
    assert overall["best"].rows < len(repaired[0].study.rows) and "wild-type" in caplog.text


@given(st.integers(0, 65535), st.integers(0, 255))
def test_a_rule_is_respelt_as_the_same_function_and_no_longer(table, other):
    rule, old = rule_from_table(tuple("ABCD"), table).simplified(), rule_from_table(tuple("CAE"), other)
    short = respelt(rule, old)
    assert short == rule == read_network({"X": str(short)})["X"] and len(short.program) <= 2 * len(rule.program)
    assert sum(code >= 0 for code in short.program) <= sum(code >= 0 for code in rule.program)


@pytest.mark.parametrize(
    ("old", "new", "spelt", "words"),
    [
        ("(B | A) & !R", "A & !PA & !R | B & !PA & !R", "(B | A) & !R & !PA", "PA now inhibits X"),
        ("A | B", "A & B", "A & B", "X now needs A and B"),
        ("A & !B", "0", "0", "X is now always off"),
        ("A", "!A", "!A", "A now inhibits X"),
        (
            "A & B | C & D",
            "A & B | C & D | A & D",
            "A & (B | D) | C & D",
            "X is now on for more combinations of its regulators",
        ),
    ],
)
def test_changes_in_words(old, new, spelt, words):
    rules = read_network({"old": old, "new": new})
    assert (str(respelt(rules["new"], rules["old"])), in_words("X", rules["old"], rules["new"])) == (spelt, words)


@pytest.mark.parametrize("seed", range(0, 48, 4))
def test_large_studies_of_states_have_the_best_model_within_each_limit(seed, monkeypatch):
    monkeypatch.setattr(fitting, "MOST_ENCODED", 0)
    for changes, score in brute_curve(study := state_study(seed), state_score):
        assert pyinfer.infer(study, max_changes=changes, jobs=1, effort=0.1).score == pytest.approx(score)


@pytest.fixture
def hard_study(tmp_path):
    (tmp_path / "n.bnet").write_text("A, A\nB, B\nC, A & B\nD, C | A\nE, D & B\n")
    rows = ["ID,Perturbation,Node,Outcome,Weight", "1,A=1;B=0,C,ON,must", "2,A=1;B=0,E,ON,must", "3,A=0;B=0,E,ON,1"]
    (tmp_path / "h.csv").write_text("\n".join(rows))
    return tmp_path / "n.bnet", tmp_path / "h.csv"


def test_changes_that_hard_rows_need_come_first_and_have_no_points(hard_study, cli):
    ranked = pyinfer.infer(*hard_study, jobs=1).changes.ranked
    assert [(c.node, c.points, c.needed_for) for c in ranked[:2]] == [("C", None, ("1",)), ("E", None, ("2",))]
    printed = cli("infer", *hard_study, "--out", "out").stdout
    assert "needed for 2 (must)" in printed and "(misses must: 1, 2)" in printed


def test_too_few_changes_for_the_hard_rows_is_proved(hard_study, cli):
    answer = cli("infer", *hard_study, "--max-changes", 1, "--out", "out")
    assert answer.exit_code == 3
    assert "Proved: no model with at most 1 changed rules meets the hard rows; one with 2 does" in answer.stdout


def test_contradictory_constraints_are_not_blamed_on_hard_rows(hard_study, tmp_path):
    (tmp_path / "c.lp").write_text(':- uses("C","A").\n:- not uses("C","A").\n')
    with pytest.raises(InputError, match="obeys the constraints"):
        pyinfer.infer(*hard_study, constraints=tmp_path / "c.lp", jobs=1)
