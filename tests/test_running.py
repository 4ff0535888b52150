"""Workers, clusters, signals, checkpoints and disks."""

import errno
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import pyinfer
from benchmarks.recovery import generate
from pyinfer.kinds import boolean_exact
from pyinfer.runtime import checkpoint, files, run

EFFORT = 0.02


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    """A study that the search neither fits nor finishes at once, and its undisturbed result."""
    folder = tmp_path_factory.mktemp("case")
    generate(folder, nodes=120, rows=400)
    with (folder / "train-1.tsv").open("a") as table:
        table.write("n0=1,n1=1,n2=1,n3=1\tn50\tON\nn0=1,n1=1,n2=1,n3=1\tn50\tOFF\n")
    problem = (folder / "graph.sif", folder / "train-1.tsv")
    return problem, search(problem, jobs=1)


def search(problem, **options):
    return pyinfer.infer(*problem, method="genetic", effort=EFFORT, **options)


def same(one, other):
    return (one.model.formulas(), one.evaluations) == (other.model.formulas(), other.evaluations)


def test_the_seed_decides_and_the_number_of_jobs_does_not(case):
    problem, undisturbed = case
    assert same(search(problem, jobs=3), undisturbed)
    assert not same(search(problem, seed=1), undisturbed)


def test_a_cluster_gives_the_same_model_even_if_a_worker_is_killed(case, monkeypatch, tmp_path):
    distributed = pytest.importorskip("distributed")
    problem, undisturbed = case
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        victims, show = [cluster.workers[0].pid], run.Stage.show

        def kill_midway(stage, best=None):
            if stage.round == 2 and victims:
                os.kill(victims.pop(), signal.SIGKILL)
            show(stage, best)

        monkeypatch.setattr(run.Stage, "show", kill_midway)
        assert same(search(problem, cluster=cluster.scheduler_address), undisturbed)
        assert not victims
        monkeypatch.setattr(boolean_exact, "UNSPLIT_WORK", 0)
        study = pyinfer.load(pyinfer.example("drought", tmp_path)).without(["19", "20"])
        here, there = (pyinfer.enumerate_models(study, **how) for how in ({}, {"cluster": cluster.scheduler_address}))
        assert list(there.models) == list(here.models) != []


@pytest.mark.parametrize("rounds", [1, 3])
def test_an_interrupted_run_is_saved_and_resumes_to_the_same_model(case, tmp_path, monkeypatch, rounds):
    problem, undisturbed = case
    with monkeypatch.context() as patch:
        patch.setattr(run.Stage, "show", lambda stage, best=None: stage.round == rounds and signal.raise_signal(15))
        with pytest.raises(pyinfer.Interrupted) as stopped:
            search(problem, out=tmp_path)
    assert pyinfer.read_network(tmp_path / "model.bnet") == stopped.value.result.model
    with pytest.raises(pyinfer.InputError, match="other inputs or settings"):
        search(problem, out=tmp_path, resume=True, seed=1)
    assert same(search(problem, out=tmp_path, resume=True), undisturbed)
    assert not (tmp_path / "checkpoint.npz").exists()


def test_a_killed_run_resumes_to_the_same_model(case, tmp_path):
    problem, undisturbed = case
    code = "from pyinfer.runtime import run; run.CHECKPOINT_SECONDS = 0; from pyinfer.cli.main import main; main()"
    arguments = ["infer", *problem, "--method", "genetic", "--effort", str(EFFORT), "--out", tmp_path]
    with subprocess.Popen([sys.executable, "-c", code, *arguments]) as process:
        while process.poll() is None and not has_progress(tmp_path / "checkpoint.npz"):
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert same(search(problem, out=tmp_path, resume=True), undisturbed)


def has_progress(path):
    try:
        return path.stat().st_size > 5000
    except FileNotFoundError:
        return False


def test_an_interrupt_in_the_exact_stage_saves_the_draft(cli, monkeypatch):
    cli("example", "drought", ".")
    monkeypatch.setattr(run.Stage, "show", lambda stage, best=None: stage.run.interrupted or signal.raise_signal(2))
    for method in ("auto", "exact"):
        result = cli("infer", "study.toml", "--method", method, "--out", method, "--json")
        assert (result.exit_code, json.loads(result.stdout)["interrupted"]) == (130, True)
        assert pyinfer.read_network(f"{method}/model.bnet") == pyinfer.read_network("draft.bnet")


def test_an_unwritable_folder_is_refused_before_the_search(cli, monkeypatch):
    cli("example", "drought", ".")
    monkeypatch.delattr(run.Run, "stage")
    result = cli("infer", "study.toml", "--out", "draft.bnet/out")
    assert result.exit_code == 2
    assert "cannot write" in result.stderr


def test_a_result_never_replaces_an_input(cli):
    cli("example", "drought", ".")
    before = Path("experiments.tsv").read_text()
    assert cli("infer", "study.toml", "--out", ".", "--force").exit_code == 2
    assert Path("experiments.tsv").read_text() == before


@pytest.mark.parametrize("name", ["screen.tsv", "models/models.tsv"])
def test_files_of_the_user_are_not_taken_for_stale_results(cli, name):
    cli("example", "drought", ".")
    Path("out/models").mkdir(parents=True)
    for own in (name, "models/models.txt"):
        Path("out", own).write_text("mine")
    command = ("infer", "study.toml", "--out", "out", "--effort", 0.1)
    assert cli(*command).exit_code == 2
    assert Path("out", name).read_text() == "mine"
    assert cli(*command, "--force").exit_code == 0
    assert Path("out/models/models.txt").read_text() == "mine"


def test_a_disk_that_fills_up_loses_no_model(cli, monkeypatch):
    cli("example", "drought", ".")
    writes = iter([None])

    def sync(descriptor):
        if next(writes, True):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(files.os, "fsync", sync)
    monkeypatch.setattr(run, "CHECKPOINT_SECONDS", 0)
    result = cli("infer", "study.toml", "--out", "out", "--effort", 0.1)
    assert (result.exit_code, list(Path("out").iterdir())) == (2, [])
    assert "No space left" in result.stderr
    Path("printed.bnet").write_text(result.stdout)
    assert pyinfer.score("printed.bnet", "study.toml").score == 18


def test_a_damaged_checkpoint_is_named(tmp_path):
    (tmp_path / "checkpoint.npz").write_text("rubbish")
    with pytest.raises(pyinfer.InputError, match="not a readable checkpoint"):
        checkpoint.Checkpoint(tmp_path / "checkpoint.npz", "").load()


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "pyinfer", "--help"], capture_output=True, text=True
    )
    loaded = set(done.stderr.split())
    assert "click" in loaded
    assert not {"numpy", "numba", "clingo", "networkx"} & loaded
