"""Result folders: edited files, two runs at once, resuming another study, and damage."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pyinfer

RELEASED = Path(__file__).with_name("released")
INFER = ("infer", "study.toml", "--out", "out", "--effort", 0.05, "--jobs", 1)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("[!.]*.*")}


def test_edited_files_are_kept_and_no_others(cli):
    cli("example", "drought", ".")
    for command in ((*INFER, "--models", 4), ("suggest", "out"), ("report", "out", "--figures")):
        cli(*command)
    for number in (1, 2):
        Path("out/suggestions.tsv").write_text(f"bench {number}")
        assert f"was edited, so it is kept as suggestions.kept-{number}.tsv" in cli("suggest", "out").stderr
    for name in ("figures/network.svg", "experiments.tsv", "models/models.tsv"):
        Path("out", name).write_text(name)
    cli("report", "out", "--figures")
    assert cli(*INFER, "--force", "--seed", 1).exit_code == 0
    assert {path.name: text for path, text in contents("out").items() if "kept" in path.name} == {
        "suggestions.kept-1.tsv": b"bench 1",
        "suggestions.kept-2.tsv": b"bench 2",
        "network.kept-1.svg": b"figures/network.svg",
        "experiments.kept-1.tsv": b"experiments.tsv",
        "models.kept-1.tsv": b"models/models.tsv",
    }
    assert not Path("out/suggestions.tsv").exists()


def test_an_edited_model_does_not_get_the_stored_scores(cli):
    cli("example", "drought", ".")
    cli(*INFER)
    shutil.copy("draft.bnet", "out/model.bnet")
    outcome = cli(*INFER, "--resume")
    assert outcome.exit_code == 2 and "model.bnet: was edited" in outcome.stderr
    assert "model.bnet was edited" in cli("report", "out").stderr


def test_a_folder_in_use_is_refused_until_its_run_is_killed(cli):
    cli("example", "drought", ".")
    code = "import pyinfer, pyinfer.runtime.run as r; r.Run.stage = lambda *_, **__: input('in\\n'); "
    code += "pyinfer.infer('study.toml', out='out')"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        assert first.stdout.readline().strip() == b"in"
        refused = [cli(*INFER, "--force"), cli(*INFER, "--resume"), cli("enumerate", "study.toml", "--out", "out")]
        first.kill()
    assert all(outcome.exit_code == 2 and "in use by another run" in outcome.stderr for outcome in refused)
    assert cli(*INFER).exit_code == 0


@pytest.mark.parametrize(
    ("name", "file", "old", "new"),
    [
        ("outcomes", "study.toml", "Light = 1", "Light = 0"),
        ("outcomes", "study.toml", '"Oxidase", "+"', '"Oxidase", "-"'),
        ("states", "study.toml", '"only"', '"fixed"'),
        ("inhibition", "rows.csv", "10,11", "10,10"),
        ("monotone", "graph.sif", "B 1 C", "B -1 C"),
        ("levels", "study.toml", "levels = 3", "levels = 4"),
    ],
)
def test_resume_knows_a_loaded_study_from_another(cli, name, file, old, new):
    shutil.copytree(RELEASED / name, ".", dirs_exist_ok=True)
    options = {"out": "out", "resume": True, "effort": 0.01, "jobs": 1}
    first = pyinfer.infer(pyinfer.load("study.toml"), **options)
    assert pyinfer.infer(pyinfer.load("study.toml"), **options).seconds == first.seconds
    Path(file).write_text(Path(file).read_text().replace(old, new))
    with pytest.raises(pyinfer.InputError, match="other inputs or settings"):
        pyinfer.infer(pyinfer.load("study.toml"), **options)


def test_resume_knows_a_network_given_as_a_dict(cli):
    Path("e.csv").write_text("Perturbation,Node,Outcome\nA=1,B,ON\n")
    for _ in range(2):
        assert pyinfer.infer({"A": "A", "B": "A"}, "e.csv", out="out", resume=True, jobs=1).fits
    with pytest.raises(pyinfer.InputError, match="other inputs or settings"):
        pyinfer.infer({"A": "A", "B": "!A"}, "e.csv", out="out", resume=True, jobs=1)


def test_the_digest_of_a_study_is_the_same_in_every_process():
    studies = [*RELEASED.glob("*/study.toml"), *Path(pyinfer.__file__).parent.glob("examples/*/study.toml")]
    code = "import sys, pyinfer, pyinfer.runtime.digest as d; print([d.digest(pyinfer.load(s)) for s in sys.argv[1:]])"
    command = [sys.executable, "-c", code, *studies]
    assert len({subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"}) == 1


def test_a_result_outlives_the_directory_in_which_it_was_made(tmp_path, monkeypatch):
    study = pyinfer.example("lac-operon", tmp_path)
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    pyinfer.infer(study, out=tmp_path / "out", jobs=1)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gone").rmdir()
    assert pyinfer.predict("out")


def with_fields(**fields):
    return lambda content: json.dumps(json.loads(content) | fields).encode()


@pytest.mark.parametrize(
    ("file", "command", "damage"),
    [
        ("outcomes/result/result.json", "predict", lambda _: b'{"format": 1}'),
        ("outcomes/result/result.json", "predict", lambda _: b"\xff\x00\xfe"),
        ("outcomes/result/result.json", "predict", with_fields(settings={})),
        ("outcomes/result/result.json", "ensemble", with_fields(models="six")),
        ("outcomes/result/result.json", "report", with_fields(after={"rows": [{"id": 1}]})),
        ("outcomes/result/result.json", "report", with_fields(history=[["a", None]])),
        ("states/listed/enumeration.json", "report", with_fields(count=None)),
        ("states/listed/enumeration.json", "ensemble", lambda _: b"[]"),
        ("outcomes/result/ensemble.json", "report", with_fields(features=[{}])),
        ("outcomes/result/screen.json", "report", with_fields(perturbations=[])),
        ("outcomes/result/suggestions.json", "report", lambda content: content[:100]),
        ("outcomes/result/models/models.tsv", "predict", lambda content: b"".join(content.splitlines(True)[:3])),
        ("levels/result/models/models.jsonl", "predict", lambda content: content[:-20]),
        ("inhibition/result/models/models.interactions.npz", "predict", lambda c: c[:620] + bytes(40) + c[660:]),
    ],
)
def test_a_damaged_file_is_named(cli, file, command, damage):
    path = Path(file)
    shutil.copytree(RELEASED / path.parts[0], path.parts[0])
    path.write_bytes(damage(path.read_bytes()))
    outcome = cli(command, Path(*path.parts[:2]))
    assert outcome.exit_code == 2 and path.name in outcome.stderr
