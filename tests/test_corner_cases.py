"""Options and files that meet in unusual ways."""

from pathlib import Path

import pytest

import pyinfer


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, text):
    Path(name).write_text(text.replace(" / ", "\n") + "\n", encoding="utf-8")
    return name


@pytest.mark.parametrize(
    ("off", "resting", "rule", "count"), [("A=0", "", "A", 1), ("", "resting = {A = 0}", "A", 1), ("", "", "0", 1)]
)
def test_an_input_drawn_as_a_loop_is_constant_only_if_a_row_shows_it(caplog, off, resting, rule, count):
    saved("g.sif", "A 1 A / A 1 B")
    saved("e.csv", f"Perturbation,Node,Outcome / A=1,B,ON / {off},B,OFF")
    study = saved("s.toml", f'network = "g.sif" / evidence = ["e.csv"] / allow_constants = true / {resting}')
    assert pyinfer.infer(study, method="exact", jobs=1).model.formulas() == {"A": rule, "B": "A"}
    assert pyinfer.enumerate_models(study, count=True, jobs=1).count == count
    assert "gain regulators" not in caplog.text


@pytest.mark.parametrize(("horizon", "later"), [(1, True), (2, False)])
def test_a_fit_that_settles_later_is_not_called_one_within_the_horizon(horizon, later):
    """The draft needs two steps. D = C is simpler but needs three, and nothing settles in one."""
    saved("g.sif", "A 1 B / B 1 C / B 1 D / C 1 D")
    saved("draft.bnet", "A, A / B, A / C, B / D, B | C")
    tables = [saved("s.csv", "state,A,B,C,D / s,1,0,0,0 / t,1,1,1,1"), saved("r.csv", "initial,target / s,t")]
    saved("s.toml", f'network = "g.sif" / evidence = {tables} / regulate = {{D = ["C"]}}')
    found = pyinfer.infer(
        "s.toml", family="monotone", start="draft.bnet", horizon=horizon, minimise="literals", method="exact", jobs=1
    )
    (claim,) = found.claims
    assert found.fits and not found.changes.rules and claim.scope == horizon
    assert claim.startswith("This model settles later" if later else "Among models that fit within")
    assert found.details.get("settles_later", False) == later


def test_a_required_regulator_of_both_signs_reaches_the_genetic_search():
    saved("g.sif", "A ? C / B 1 C")
    rows = " / ".join(f"A={a};B={b},C,{b}" for a in (0, 1) for b in (0, 1))
    table, rule = saved("e.csv", f"Perturbation,Node,Outcome / {rows}"), saved("c.lp", ':- not uses("C","A").')
    found = pyinfer.infer("g.sif", table, constraints=rule, method="genetic", effort=0.05, jobs=1)
    assert set(found.model["C"].signs) == {"A", "B"} and found.score == 3


def test_states_of_runs_may_have_a_column_of_perturbations(caplog):
    states = saved("s.csv", "state,Perturbation,A,B / s,,1,0 / t,WT,1,1")
    assert pyinfer.score({"A": "A", "B": "A"}, [states, saved("r.csv", "initial,target / s,t")]).fits
    assert "column 'Perturbation' is not used" in caplog.text


def test_the_solver_keeps_its_remarks_to_itself(capfd):
    tables = [saved("s.csv", "state,A,B / s,1,1"), saved("r.csv", "initial,target / s,s")]
    assert pyinfer.enumerate_models({"A": "A", "B": "B"}, tables, limit=3, jobs=1).count == 1
    assert "domRec" not in "".join(capfd.readouterr())


def test_a_sketch_is_not_taken_for_a_table():
    with pytest.raises(pyinfer.InputError, match="give it before the tables"):
        pyinfer.score({"A": "A", "B": "A"}, [saved("s.csv", "name,A,B / s,1,1"), saved("k.aeon", "A -> B")])
