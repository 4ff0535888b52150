"""Folders that release 0.1.0 wrote open whole in every later one. Never write those in `released/` again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import pyinfer
from pyinfer.formats.results.stored import read_stored
from pyinfer.formats.results.stores import read_stored_models
from pyinfer.model.findings import ROW_COLUMNS

RUNS = {
    "outcomes": {"models": 6, "effort": 0.2},
    "states": {},
    "inhibition": {"models": 3, "effort": 0.1},
    "monotone": {"models": 2, "effort": 0.1},
    "levels": {"models": 3, "effort": 0.05},
}


@pytest.fixture
def enter(cli, tmp_path):
    return lambda name: shutil.copytree(Path(__file__).with_name("released") / name, tmp_path, dirs_exist_ok=True)


def stored(path):
    return json.loads(Path(path).read_text("utf-8"))


def as_json(value):
    return json.loads(json.dumps(value))


@pytest.mark.parametrize("name", RUNS)
def test_resume_returns_the_stored_result(enter, cli, name):
    enter(name)
    fields = stored("result/result.json")
    result = pyinfer.infer("study.toml", out="result", resume=True, **RUNS[name])
    assert len({str(model.formulas()) for model in result.models}) == fields["models"] == RUNS[name].get("models", 1)
    assert as_json(result.history) == fields["history"]
    for when in ("before", "after"):
        if score := getattr(result, when):
            totals = {key: getattr(score, key) for key in ("score", "max_score", "fits", "violations")}
            score = {**totals, **score.metrics, "rows": [dict(zip(ROW_COLUMNS, row)) for row in score.rows]}
        assert as_json(score) == fields[when]
    options = [word for key, value in RUNS[name].items() for word in (f"--{key}", value)]
    printed = json.loads(cli("infer", "study.toml", "--out", "result", "--resume", "--json", *options).stdout)
    printed["conflicts"] = [{k: v for k, v in c.items() if k != "values"} for c in printed["conflicts"]]
    if printed["changes"]:
        printed["changes"] = {key: printed["changes"][key] for key in fields["changes"]}
    about = {"format", "version", "kind", "title", "inputs", "settings", "directory", "history", "before", "after"}
    assert {key: printed[key] for key in fields.keys() - about} == {key: fields[key] for key in fields.keys() - about}
    assert stored("result/result.json") == fields
    assert pyinfer.score(result.model, "study.toml").score == pytest.approx(fields["score"])


@pytest.mark.parametrize(("name", "folder"), [*((name, "result") for name in RUNS), ("states", "listed")])
def test_the_analyses_open_every_model(enter, cli, name, folder):
    enter(name)
    for command in ("report", "predict"):
        outcome = cli(command, folder)
        assert outcome.exit_code == 0, outcome.stderr
    assert pyinfer.ensemble(folder).models == RUNS[name].get("models", 1)


@pytest.mark.parametrize("name", RUNS)
def test_migrated_rows_are_those_of_a_new_score_and_claims_keep_their_words(enter, name):
    enter(name)
    record = read_stored(Path("result"))
    assert list(record.claims) == stored("result/result.json")["claims"]
    assert [c.status == "proved" for c in record.claims] == [c.startswith("Proved: ") for c in record.claims]
    now = pyinfer.score(pyinfer.infer("study.toml", out="result", resume=True, **RUNS[name]).model, "study.toml")
    assert [(r.kind, r.met, r.values) for r in record.after.rows] == [(r.kind, r.met, r.values) for r in now.rows]


def test_cycles_that_agree_only_in_their_means_are_not_met(enter):
    enter("inhibition")
    fields = stored("result/result.json")
    fields["after"]["rows"][0]["note"] += "; the mean states agree, but the cycles differ"
    Path("result/result.json").write_text(json.dumps(fields))
    assert [row.met for row in read_stored(Path("result")).after.rows] == [False, True]


@pytest.mark.parametrize("name", ["outcomes", "inhibition", "levels"])
def test_every_store_opens_and_is_counted(enter, name):
    enter(name)
    assert len(read_stored_models(Path("result"))) == RUNS[name]["models"]
    with pytest.raises(pyinfer.InputError, match="but 9 were stored"):
        read_stored_models(Path("result"), 9)
    shutil.rmtree("result/models")
    with pytest.raises(pyinfer.InputError, match="has lost its models"):
        read_stored_models(Path("result"))


def test_an_enumeration_is_still_complete(enter):
    enter("states")
    assert "Exactly 1 model fits" in pyinfer.write_report("listed").read_text("utf-8")
    assert pyinfer.ensemble("listed").complete


def test_the_report_shows_the_stored_analyses(enter):
    enter("outcomes")
    page = pyinfer.write_report("result").read_text("utf-8")
    assert stored("result/suggestions.json")["experiments"][1]["condition"] in page
    assert all(name in page for name in stored("result/screen.json")["perturbations"])
    assert f"{stored('result/ensemble.json')['mean_jaccard_distance']:.2f}" in page


def test_a_result_of_python_objects_opens_with_its_study(enter):
    enter("objects")
    assert pyinfer.write_report("result").is_file()
    assert pyinfer.ensemble("result", study=pyinfer.load("graph.sif", "rows.tsv")).models == 1


def test_a_checkpoint_resumes_to_the_score_of_an_undisturbed_run(enter):
    enter("outcomes")
    reached = dict(np.load("interrupted/checkpoint.npz"))
    result = pyinfer.infer("study.toml", method="genetic", effort=0.2, jobs=1, out="interrupted", resume=True)
    assert not result.interrupted and result.score >= stored("undisturbed/result.json")["score"]
    assert result.evaluations > reached["genetic search/ledger"][2] > 0


def test_an_edit_survives_though_the_folder_has_no_record_of_its_files(enter, cli):
    enter("outcomes")
    for name in ("suggestions.tsv", "model.bnet", "figures/network.svg"):
        with Path("result", name).open("a") as file:
            file.write("# mine\n")
    assert "suggestions.kept-1.tsv" in cli("suggest", "result", "--count", 3).stderr
    cli("report", "result", "--figures")
    cli("infer", "study.toml", "--out", "result", "--force", "--effort", 0.05)
    mine = {path.name for path in Path("result").rglob("*.*") if path.read_bytes().endswith(b"# mine\n")}
    assert mine == {"suggestions.kept-1.tsv", "model.kept-1.bnet", "network.kept-1.svg"}
