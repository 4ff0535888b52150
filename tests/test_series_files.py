"""Series and properties as people write them, and the published cases."""

from pathlib import Path

import pytest
from test_claims import files

import pyinfer
from pyinfer import InputError

MODEL = {"A": "A", "B": "A", "C": "B"}
CLEAN = "Series,Time,A,B,C / s,0,1,0,0 / s,1,1,1,0 / s,2,1,1,1 / t,0,0,0,0 / t,1,0,0,1"


@pytest.fixture(autouse=True)
def folder(cli):
    files(Path(), g_sif="A 1 B / B 1 C", s_csv="name,A,B,C / start,1,0,0 / end,1,1,1 / off,0,0,0")


def scores(text, model=MODEL, **options):
    files(Path(), t_csv=text)
    return [round(row.score, 3) for row in pyinfer.score(model, "t.csv", **options).rows]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        ",,A,B,C / s,0,1,0,0 / s,1,1,1,0 / s,2,1,1,1 / t,0,0,0,0 / t,1,0,0,1",
        "My runs / c;b;a;STEP (min);experiment / 0;0;1;0;s / 1;1;1;2,0;s /  / 0;1;1;1;s / 0;0;0;0;t / 1;0;0;1;t",
        "Series,Time,A,B,C / s,0,on,off,off / ,1,1,1,0 / ,2,1,1,1 / t,0,0,0,0 / ,1,0,0,1",
        "Replicate,Time,A,B,C / 1,0,1,0,0 / 1,1,1,1,0 / 1,2,1,1,1 / 2,0,0,0,0 / 2,1,0,0,1",
    ],
)
def test_a_series_as_people_save_it(text):
    assert scores(text, steps="sync") == [1, 1, 1, 1, 0.667]


def test_a_table_of_states_two_columns_to_the_right_is_no_series():
    assert scores(",,A,B,C / ,,1,1,1 / ,,1,0,1") == [1, 0.667]


@pytest.mark.parametrize(("steps", "total"), [("any", 2), ("sync", 1.667), ("async", 1.667)])
def test_two_changes_in_one_step(steps, total):
    assert sum(scores("Time,A,B,C / 0,1,0,0 / 1,1,1,1", steps=steps)) == total


def test_a_clamp_waits_only_in_a_first_state_that_says_so():
    text = "Time,Perturbation,A,B,C / 0,B KO,1,{},0 / 1,B KO,1,0,1"
    assert scores(text.format(1), steps="sync") == [1, 1] and sum(scores(text.format(""), steps="sync")) == 1.667


@pytest.mark.parametrize("small", [0, 3000])
def test_the_first_update_reads_the_value_before_a_clamp(small, monkeypatch):
    monkeypatch.setattr("pyinfer.scoring.series.SMALL", small)
    text = f"Series,Perturbation,Time,A,B,C / s{small},A=1,0,0,0,0 / s{small},A=1,1,1,1,0"
    assert sum(scores(text, steps="async")) == 1.667


@pytest.mark.parametrize(
    "labels", ["Name,Time,A,B,C / x,48,1,0,0 / y,late,1,1,1", "Perturbation,Time,A,B,C / ,48,1,0,0 / A=1,48,1,1,1"]
)
def test_states_with_a_time_each_are_steady(labels):
    assert scores(labels) == [0.667, 1]


def test_merged_cells_keep_their_series_replicate_and_perturbation():
    files(Path(), t_csv="Series,Perturbation,Replicate,Time,C / x,B KO,1,0,0 / ,,,1,0 / ,,2,0,0 / ,,,1,1")
    rows = pyinfer.score(MODEL, "t.csv").rows
    assert [(row.id, row.condition) for row in rows] == [(f"x {r}@{t}", "B=0") for r in (1, 2) for t in (0, 1)]


def test_a_series_too_long_for_the_solver_is_said_to_be_estimated(monkeypatch):
    monkeypatch.setattr("pyinfer.scoring.series.LARGEST", 10)
    files(Path(), t_csv="Time,A,B,C / 0,1,0,0 / 2000,1,1,0")
    found = pyinfer.score(MODEL, "t.csv", steps="sync")
    assert found.score == pytest.approx(5 / 3) and not found.metrics["best_runs_proved"]


def test_light_properties_count_beside_a_very_heavy_one():
    files(Path(), s_csv="name,A,B,C / x,,0,0 / on,1,1,1 / off,0,0,0")
    files(
        Path(), p_csv="Property,From,To,Weight / fixed_point,,on,1e7 / fixed_point,,x,1 / reach,x,off,1 / reach,x,on,9"
    )
    assert pyinfer.score(MODEL, ["s.csv", "p.csv"]).score == 1e7 + 9


def test_an_input_that_is_set_along_a_path_does_not_rest_at_its_end():
    files(
        Path(),
        s_csv="name,A,B,C / x,1,0,0 / y,,1,0 / z,,1,1",
        p_csv="Property,From,To / reach,x,y / reach,y,z / fixed_point,,z",
    )
    assert pyinfer.score(MODEL, ["s.csv", "p.csv"], knowledge={"resting": {"A": 0}}).fits
    assert pyinfer.predict(MODEL, against=["s.csv", "p.csv"]).table().count("holds") == 3


def test_an_input_rests_in_a_series_that_never_gives_it():
    text = "Series,Time,A,B / s,0,,0 / s,1,,1 / t,0,1,0 / t,1,,1"
    assert sum(scores(text)) == 4 and sum(scores(text, knowledge={"resting": {"A": 0}})) == 3


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Time,A / 0,1 / 2,1 / 2,0", ["t.csv:4", "line 3"]),
        ("Time,A / 0,1 / late,1", ["t.csv:3", "number", "late"]),
        ('Time,A / 0,1 / "1,000",1', ["t.csv:3", "ambiguous"]),
        ("Perturbation,Time,A / B KO,0,1 / ,1,1", ["t.csv:3", "repeat the perturbation"]),
        ("Time,A / 0,1 / ,1", ["t.csv:3", "number"]),
        ("Time,A / 0,1 / 0.5,1", ["t.csv:3", "whole"]),
        ("Time,A / 0,1 / 99999,1", ["t.csv:3", "10,000"]),
        ("Time,A / 0,1 / 1,7", ["t.csv:3", "'7'"]),
        ("Time,A,Bx / 0,1,1", ["t.csv:1", "Bx"]),
        ("Time,A,Fixed point / 0,1,maybe", ["t.csv:2", "yes or no"]),
        ("Series,Time,Perturbation,A / s,0,,1 / s,1,,1 / s,2,B KO,1", ["t.csv:4", "throughout"]),
        ("Property,From,To / reach,start,ned", ["t.csv:2", "'ned'", "'end'"]),
        ("Property,From,To / reaches,start,end", ["t.csv:2", "'reaches'", "'reach'"]),
        ("Property,From,To / reach,,end", ["t.csv:2", "From"]),
        ("Property,From,To / fixed_point,,end off", ["t.csv:2", "To"]),
    ],
)
def test_errors_are_located(text, words):
    files(Path(), t_csv=text)
    with pytest.raises(InputError) as caught:
        pyinfer.load("g.sif", ["s.csv", "t.csv"], steps="sync")
    assert [word for word in words if word not in str(caught.value)] == []


def test_states_that_no_property_names_stay_steady():
    files(Path(), p_csv="PROPERTY;from;to / Reach;START;end / fixed point;end;")
    assert {row.id: row.kind for row in pyinfer.score(MODEL, ["p.csv", "s.csv"]).rows} == {
        "1": "properties",
        "2": "properties",
        "off": "steady_states",
    }


MIDAS = "TR:A,TR:Bi,DA:ALL,DV:B,DV:C / 0,0,0,0.1,0.2 / 1,0,10,0.9,0.3 / 1,0,10,0.4,0.3 / 1,0,30,0.8,1 / 1,1,10,0.7,0.1"


def test_a_midas_time_course_reaches_its_least_error():
    files(Path(), m_csv=MIDAS)
    result = pyinfer.infer("g.sif", "m.csv", time_point="all")
    errors = [(0.1, 0.2), (0.1, 0.3), (0.6, 0.3), (0.2, 0), (0.1, 0.2), (0.7, 0.1)]  # the control starts both series
    assert result.score == pytest.approx(sum(1 - (a * a + b * b) / 2 for a, b in errors)) == result.ceiling
    assert not result.conflicts and [c.status for c in result.claims if "least error" in c.text] == ["proved"]
    assert not pyinfer.explain("g.sif", "m.csv", time_point="all").conflicts


def test_a_series_conflicts_with_an_outcome():
    files(Path(), t_csv="Time,A,B / 0,0,0 / 1,0,1", e_csv="ID,Perturbation,Node,Outcome / e,A=0,B,OFF")
    (conflict,) = pyinfer.explain("g.sif", ["t.csv", "e.csv"], allow_constants=True).conflicts
    assert set(conflict.rows) == {"series@0", "series@1", "e"}


def test_cross_validation_holds_out_whole_series():
    files(Path(), t_csv=CLEAN)
    assert sorted(fold.rows for fold in pyinfer.cross_validate("g.sif", "t.csv", folds=2, effort=0.01).folds) == [2, 3]


@pytest.mark.parametrize(("stage", "count"), [(1, 98_136), (2, 2240), (4, 1120), (6, 88)])
def test_bonesis_counts(data, stage, count):
    case = data / "dynamics" / "bonesis_cns"
    header, *rows = (case / "properties.tsv").read_text().splitlines()
    rows, states = [row for row in rows if int(row[0]) <= stage], (case / "observations.csv").read_text().splitlines()
    named = {"name", *" ".join(rows).split()}
    Path("p.tsv").write_text("\n".join([header, *rows]))
    Path("o.csv").write_text("\n".join(state for state in states if state.split(",")[0] in named))
    found = pyinfer.enumerate_models(case / "graph.sif", ["o.csv", "p.tsv"], allow_constants=True, count=True)
    assert (found.count, found.complete) == (count, True)


def test_diverse_fits_of_a_blood_differentiation_tree(data):
    case = data / "dynamics" / "bonesis_hematopoiesis_39"
    study = pyinfer.load(case / "graph.sif", [case / "observations.csv", case / "properties.tsv"], allow_constants=True)
    models = list(pyinfer.enumerate_models(study, limit=10, diverse=True).models)
    assert all(pyinfer.score(model, study).fits for model in models)
    assert min(len(one.changed_from(other)) for i, one in enumerate(models) for other in models[:i]) >= 10


def test_pluripotency_runs(data):
    case = data / "dynamics" / "rein_pluripotency"
    result = pyinfer.infer(case / "graph.sif", case / "observations.csv", steps="sync")
    assert result.fits and len(result.after.metrics["series"]) == 23


def test_the_solver_confirms_the_kernel_on_a_published_time_course(data, monkeypatch):
    case = data / "dynamics" / "caspots_bt549"
    study = pyinfer.load(case / "pkn.sif", case / "dataset.csv", time_point="all", allow_constants=True)
    result = pyinfer.infer(study)
    assert result.after.metrics["mse"] ** 0.5 == pytest.approx(0.369, abs=5e-4)
    monkeypatch.setattr("pyinfer.scoring.series.SMALL", float("inf"))
    assert pyinfer.score(result.model, study.rounded).fits
