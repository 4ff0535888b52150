"""Workers, clusters, signals, checkpoints and disks."""

import errno
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numba.core import caching, config, event

import pyinfer
from benchmarks.networks import generate
from pyinfer.asp.core import sat
from pyinfer.heuristics.genetic.search import Genetics
from pyinfer.inference import enumerating
from pyinfer.runtime import checkpoint, clock, executors, files, jit, run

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
        monkeypatch.setattr(enumerating, "UNSPLIT_WORK", 0)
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


def test_a_checkpoint_of_numpy_2_0_loads_and_saves(tmp_path):
    path = tmp_path / "checkpoint.npz"
    np.savez(path, format=1, fingerprint="f", **{"search/best": [7]})
    with zipfile.ZipFile(path, "a") as archive, archive.open("allow_pickle.npy", "w") as member:
        np.save(member, False)
    saved = checkpoint.Checkpoint(path, "f")
    saved.load()
    saved.save()
    saved.load()
    assert saved.get("search")["best"].tolist() == [7]


def test_a_cluster_without_workers_says_so_and_obeys_a_signal_and_the_time(case, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    notes = []
    monkeypatch.setattr(executors, "notice", lambda text: (notes.append(text), signal.raise_signal(signal.SIGTERM)))
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        with pytest.raises(pyinfer.Interrupted) as stopped:
            search(case[0], cluster=cluster.scheduler_address, out=tmp_path)
        assert pyinfer.read_network(tmp_path / "model.bnet") == stopped.value.result.model
        assert len(notes) == 1 and "waiting for a worker" in notes[0]
        monkeypatch.setattr(executors, "notice", notes.append)
        with run.Run({"cluster": cluster.scheduler_address, "time": 0.5}) as job:
            assert list(job.map(abs, [-1, -2])) == [1, 2]


def test_the_sat_solver_leaves_ctrl_c_to_the_run(cli, monkeypatch):
    """python-sat replaces the handler of Ctrl-C whenever it solves on the main thread."""
    cli("example", "drought", ".")
    threads, solve = [], sat.solve_in_slices

    def spy(*arguments):
        threads.append(threading.current_thread())
        return solve(*arguments)

    monkeypatch.setattr(sat, "solve_in_slices", spy)
    assert pyinfer.explain("study.toml", parameters={"solver": "sat"}).ceiling == 18
    assert threads and threading.main_thread() not in threads


def test_compiling_is_not_charged_to_the_time(monkeypatch):
    wall = [time.time()]
    monkeypatch.setattr(time, "time", lambda: wall[0])
    monkeypatch.setattr(clock, "_state", clock._state)
    job = run.Run({"time": 100})
    stage, dispatcher = job.stage("search", 1, share=0.5), {"dispatcher": jit.subroutine(lambda: 0)}
    with event.trigger_event("numba:compile", dispatcher):
        with event.trigger_event("numba:compile", dispatcher):
            wall[0] += 500
        wall[0] += 500
        assert not stage.stop
    wall[0] += 24
    assert (stage.fraction, stage.affordable(1), job.elapsed) == pytest.approx((0.5, 24, 1024), abs=1e-3)
    assert pickle.loads(pickle.dumps(stage.stop)).seconds_left == pytest.approx(24, abs=1e-3)
    wall[0] += 25
    assert stage.stop and not job.stop


def increment(number):
    return number + 1


@pytest.mark.parametrize("damaged", ["*.nbi", "*.nbc"])
def test_a_damaged_kernel_cache_is_filled_again(tmp_path, monkeypatch, damaged):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    jit.kernel(increment)(1)
    next(tmp_path.rglob(damaged)).write_bytes(b"")
    assert jit.kernel(increment)(1) == 2
    assert (cached := jit.kernel(increment))(1) == 2 and cached.stats.cache_hits


def test_kernels_run_without_a_writable_cache(monkeypatch):
    def refuse(locator):
        raise PermissionError

    early = jit.kernel(increment)
    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    assert early(1) == jit.kernel(increment)(1) == 2


def test_a_kernel_in_a_subpackage_renews_the_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(pyinfer, "__path__", [str(tmp_path)])
    (tmp_path / "a" / "b").mkdir(parents=True)
    before = jit._sources.__wrapped__()
    (tmp_path / "a" / "b" / "c.py").write_text("from pyinfer.runtime.jit import kernel")
    assert jit._sources.__wrapped__() != before


def test_piped_output_is_utf_8_under_any_code_page(tmp_path):
    (tmp_path / "m.bnet").write_text("TGFβ, TGFβ\nSMAD, TGFβ\n", "utf-8")
    command = [sys.executable, "-m", "pyinfer", "attractors", tmp_path / "m.bnet"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, check=True)
    assert "TGFβ" in done.stdout.decode()


def test_parameters_take_the_type_of_their_defaults():
    given = {"refine": "off", "hot": ".5", "offspring": 4.0}
    assert run.Run({"parameters": given}).settings(Genetics()) == Genetics(refine=False, hot=0.5, offspring=4)
    with pytest.raises(pyinfer.InputError, match="offspring must be a whole number"):
        run.Run({"parameters": {"offspring": 2.5}}).settings(Genetics())


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "pyinfer", *map(str, arguments)]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())


def test_help_imports_nothing_heavy():
    loaded = imported_by("--help")
    assert "click" in loaded
    assert not {"numpy", "numba", "clingo", "networkx"} & loaded


def test_the_exact_engine_alone_starts_without_numba(tmp_path):
    pyinfer.example("segment-polarity", tmp_path / "study")
    loaded = imported_by("enumerate", tmp_path / "study/study.toml", "--limit", 1)
    assert "clingo" in loaded
    assert "numba" not in loaded
