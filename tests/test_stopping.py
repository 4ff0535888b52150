"""One deadline and one signal reach every stage. No test here depends on how long anything takes."""

import json
import logging
import math
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import pyinfer
from benchmarks.networks import generate
from pyinfer.analysis import committee, control
from pyinfer.asp import refinement
from pyinfer.asp.core.engine import Engine
from pyinfer.asp.queries.optimum import Bounder
from pyinfer.dynamics import means, misses
from pyinfer.inference.searches.search import BaseSearch
from pyinfer.runtime import clock, driver, run, stopping
from pyinfer.runtime.stopping import Stop, Stopped, abandonable, obeying, optional, tick
from pyinfer.scoring import outcomes, series

MODELS = [{"A": "1", "B": "1", "C": rule} for rule in ("A | B", "A & B", "A", "B", "!A")]


@pytest.fixture
def hurried(monkeypatch):
    """Each look at the clock takes a second, so that a grace is over at the second tick."""
    seconds = iter(range(10**9))
    monkeypatch.setattr(clock, "now", lambda: next(seconds))


@pytest.fixture
def endless():
    """A call that returns only after the test."""
    released = threading.Event()
    yield lambda *_: released.wait()
    released.set()


def forever(*_, **__):
    while True:
        tick()


def test_work_ends_only_after_its_grace(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(clock, "now", lambda: now[0])
    with obeying(Stop(10), grace=1):
        for now[0] in (5, 20, 20.9):
            tick()
        now[0] = 21
        with pytest.raises(Stopped):
            tick()
    tick()


def test_a_limit_of_work_ends_it_at_the_same_tick_whatever_the_time():
    done = []
    with obeying(Stop(), work=10), pytest.raises(Stopped):
        for _ in range(100):
            done.append(tick(3))
    assert len(done) == 3


def test_a_call_that_never_returns_is_abandoned(endless):
    with obeying(Stop(0), grace=0), pytest.raises(Stopped):
        abandonable(endless)
    assert stopping.has_abandoned_work()
    with pytest.raises(ZeroDivisionError):
        abandonable(lambda: 1 / 0)


def test_tasks_obey_the_stage_that_gave_them():
    with run.Run({"jobs": 2}) as job, job.stage("work", 1), pytest.raises(Stopped):
        job.stop.flag.set()
        list(job.map(forever, range(2)))


def test_only_a_final_answer_leaves_out_what_is_optional(hurried):
    with obeying(Stop(0), grace=math.inf, final=True), optional():
        forever()
    with obeying(Stop(0)), pytest.raises(Stopped), optional():
        forever()


@pytest.mark.parametrize("call", ["ground", "grow"])
def test_grounding_that_never_ends_proves_nothing(cli, monkeypatch, endless, call):
    cli("example", "drought", ".")
    pyinfer.encode("study.toml", out="study.lp")
    monkeypatch.setattr(driver, call, lambda *_: abandonable(endless))
    assert pyinfer.explain("study.toml", time=0.3).exact == "undecided"
    assert not pyinfer.enumerate_models("study.toml", count=True, time=0.3).complete
    result = pyinfer.infer("study.toml", time=0.3)
    assert result.exact == "undecided" and result.score >= result.before.score


def test_the_program_does_not_wait_for_abandoned_work(tmp_path):
    pyinfer.encode(pyinfer.load(pyinfer.example("drought", tmp_path)).without(["19", "20"]), out=tmp_path / "study.lp")
    (tmp_path / "own.lp").write_text("n(1..9999). :- n(A), n(B), n(C), A*B*C = 0.")
    command = [sys.executable, "-m", "pyinfer", "solve", "study.lp", "own.lp", "--time=0.2", "--json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True, timeout=300)
    assert json.loads(done.stdout) | {"claims": []} == {"count": 0, "complete": False, "claims": [], "models": []}


@pytest.mark.parametrize(
    ("command", "before"),
    [
        ("infer study.toml --out result", "the draft was scored"),
        ("score draft.bnet study.toml", "the model was scored"),
        ("predict draft.bnet", "one model was asked"),
        ("screen draft.bnet --readout Closure", "one model was screened"),
        ("suggest draft.bnet draft.bnet", "two models were asked"),
    ],
)
def test_counting_that_never_ends_is_named(cli, monkeypatch, command, before):
    cli("example", "drought", ".")
    monkeypatch.setattr(outcomes, "predict_block", forever)
    monkeypatch.setattr(means.TrapMeans, "_explore", forever)
    monkeypatch.setattr(run, "LAST_SECONDS", 0)
    result = cli(*command.split(), "--time", 0.2)
    assert (result.exit_code, result.stdout) == (4, "")
    assert f"--time ran out before {before}" in result.stderr


def test_reading_keeps_to_the_time(tmp_path, hurried):
    (tmp_path / "rows.tsv").write_text("Perturbation\tNode\tOutcome\n" + "A=1\tC\tON\n" * 5000)
    with pytest.raises(pyinfer.TimedOut, match="before the files were read"):
        pyinfer.explain(MODELS[0], tmp_path / "rows.tsv", time=1)


@pytest.mark.parametrize("stopped", [False, True])
def test_no_rival_is_scored_once_the_time_is_up(stopped, tmp_path, monkeypatch):
    generate(tmp_path, 30, 32)
    pyinfer.simulate(tmp_path / "true.bnet", series=3, steps="sync", noise=0.2, out=tmp_path / "series.tsv")
    scored, score = set(), BaseSearch.score

    def counting(search, model):
        scored.add(id(model))
        search.run.stop.deadline = -math.inf if stopped else math.inf
        return score(search, model)

    monkeypatch.setattr(BaseSearch, "score", counting)
    given = tmp_path / "graph.sif", tmp_path / "series.tsv"
    pyinfer.infer(*given, steps="sync", method="genetic", effort=0.01, jobs=1, parameters={"simplify": False})
    assert (len(scored) == 1) == stopped


def test_a_series_is_scored_by_the_best_run_so_far_when_the_time_is_up(tmp_path, monkeypatch):
    (tmp_path / "series.tsv").write_text("Time\tA\tB\n0\t1\t0\n1\t0\t1\n2\t1\t1\n")
    given = {"A": "A", "B": "A"}, tmp_path / "series.tsv"
    monkeypatch.setattr(series, "_solved", forever)
    cut = pyinfer.score(*given, steps="sync", time=0.01)
    monkeypatch.undo()
    whole = pyinfer.score(*given, steps="sync")
    assert (cut.score, cut.metrics["best_runs_proved"]) == (2.5, False)
    assert (whole.score, whole.metrics["best_runs_proved"]) == (2.5, True)


@pytest.mark.parametrize("job", [pyinfer.predict, lambda models: pyinfer.suggest(models, jobs=1)])
def test_ctrl_c_keeps_the_models_that_were_asked(job, monkeypatch):
    whole, asked, ask = job(MODELS[:3]), [], means.TrapMeans.__call__

    def interrupting(self, model):
        asked.append(values := ask(self, model))
        if len(asked) == 3:
            signal.raise_signal(signal.SIGINT)
        return values

    monkeypatch.setattr(means.TrapMeans, "__call__", interrupting)
    with pytest.raises(pyinfer.Interrupted) as caught:
        job(MODELS)
    part = caught.value.result
    assert vars(part) | {"claims": ()} == vars(whole) | {"claims": ()}
    assert any("only 3 of the 5 models were asked (interrupted)" in claim for claim in part.claims)


@pytest.mark.parametrize("command", ["enumerate study.toml", "explain study.toml", "ensemble draft.bnet"])
def test_ctrl_c_prints_what_there_is(cli, monkeypatch, command):
    cli("example", "drought", ".")
    enter = run.Run.__enter__
    monkeypatch.setattr(run.Run, "__enter__", lambda job: (enter(job), signal.raise_signal(signal.SIGINT))[0])
    result = cli(*command.split(), "--json")
    printed = json.loads(result.stdout)
    assert result.exit_code == 130 and not printed.get("complete") and printed.get("exact") in (None, "undecided")


def test_a_list_of_attractors_that_is_cut_says_so(cli, hurried):
    Path("free.bnet").write_text("".join(f"x{i}, x{i}\n" for i in range(14)))
    result = cli("attractors", "free.bnet", "--time", 1, "--json")
    printed = json.loads(result.stdout)
    assert 0 < printed["count"] == len(printed["attractors"]) < 2**14
    assert not printed["counted"] and not printed["complete"] and "out of --time" in result.stderr


def test_a_dense_graph_is_searched(tmp_path):
    generate(tmp_path, nodes=120, rows=80, shape="dense")
    study = pyinfer.load(tmp_path / "graph.sif", tmp_path / "train-1.tsv")
    result = pyinfer.infer(study, effort=0.01, jobs=1)
    assert result.score > pyinfer.score(study.first_model, study).score + 10


@pytest.mark.parametrize(
    ("seconds", "limit", "told"),
    [(9, None, None), (95.4, None, "95 seconds; "), (7777, 60, "2 hours, more than --time allows; ")],
)
def test_only_a_long_time_is_foretold(seconds, limit, told, caplog):
    with caplog.at_level(logging.WARNING):
        run.Run({"time": limit or math.inf}).foretell(seconds, "it", "less")
    assert caplog.messages == [f"it will take about {told}less"] * bool(told)


@pytest.mark.parametrize(
    ("job", "told"),
    [
        # The sample is the last 6 of 12 pairs, and there are 19 conditions.
        (lambda models: pyinfer.screen(models, "D", jobs=1), "the screen will take about 95 seconds"),
        (lambda models: pyinfer.suggest(models, jobs=1), "asking the models will take about 45 seconds"),
    ],
)
def test_the_time_is_foretold_from_a_sample(job, told, monkeypatch, caplog):
    now, ask = [0], means.TrapMeans.__call__

    def slowly(self, model):
        now[0] += len(values := ask(self, model))  # a second for each condition
        return values

    monkeypatch.setattr(clock, "now", lambda: now[0])
    monkeypatch.setattr(means.TrapMeans, "__call__", slowly)
    monkeypatch.setattr(committee, "FORECAST_FROM", 0)
    job([model | {"D": "C"} for model in MODELS])
    assert [message.split(";")[0] for message in caplog.messages] == [told]


def test_control_foretells_each_size_that_is_slow(hurried, monkeypatch, caplog):
    monkeypatch.setattr(control, "PACED_SECONDS", 0)
    monkeypatch.setattr(run, "LONG_SECONDS", 2)
    pyinfer.control(MODELS[:2], "C=0", jobs=1)
    assert [message.split(" will")[0] for message in caplog.messages] == [f"trying the sets of {n}" for n in range(3)]


@pytest.mark.parametrize(
    ("command", "bar"),
    [
        ("predict draft.bnet", "predicting"),
        ("suggest draft.bnet draft.bnet", "asking the models"),
        ("ensemble draft.bnet", "knocking out"),
        ("solve study.lp", "solving"),
        ("crossvalidate study.toml --folds 2 --effort 0.02", "fold 2 of 2: "),
    ],
)
def test_progress_is_drawn(cli, command, bar):
    cli("example", "drought", ".")
    cli("encode", "study.toml", "--out", "study.lp")
    assert bar in cli(*command.split(), "--progress").stderr


def stop_at(monkeypatch, name):
    """Ctrl-C comes as the stage of this name begins."""
    enter = run.Stage.__enter__
    monkeypatch.setattr(run.Stage, "__enter__", lambda s: (s.name == name and s.run.stop.flag.set(), enter(s))[1])


def test_a_stop_is_not_blamed_on_the_constraints(cli, monkeypatch):
    cli("example", "drought", ".")
    Path("own.lp").write_text(':- uses("Channel","Calcium").')
    stop_at(monkeypatch, "applying constraints")
    result = cli("infer", "study.toml", "--constraints", "own.lp", "--out", "result")
    assert result.exit_code == 130 and "loosen" not in result.stderr


def test_a_stop_keeps_the_diverse_models(tmp_path, monkeypatch):
    study = pyinfer.load(pyinfer.example("drought", tmp_path)).without(["19", "20"])
    solve, calls = refinement.Refiner.solve, iter(range(5))

    def interrupting(refiner):
        if next(calls, None) is None:
            refiner.engine.stage.stop.flag.set()
        return solve(refiner)

    monkeypatch.setattr(refinement.Refiner, "solve", interrupting)
    with pytest.raises(pyinfer.Interrupted) as caught:
        pyinfer.enumerate_models(study, limit=20, diverse=True)
    assert (caught.value.result.count, caught.value.result.complete) == (5, False)


def test_a_proof_that_is_stopped_keeps_its_model_and_proves_nothing(tmp_path):
    study = pyinfer.load(pyinfer.example("drought", tmp_path))
    engine, bounder = Engine(run.Run().stage("proving", 1e9)), Bounder(study)
    assert bounder.applies(engine, loosely=True)
    engine.stage.stop.flag.set()
    found = bounder.improve(study.first_model, engine)
    assert (found.model, found.ceiling) == (study.first_model, study.ceiling)


def test_control_never_returns_to_a_solver_that_it_abandoned(monkeypatch):
    used = []

    def abandoned(solver, held, stop):
        used.append(solver)
        raise Stopped

    monkeypatch.setattr(misses, "FULL_LOOK", 0)
    monkeypatch.setattr(misses, "GLANCE", 0)
    monkeypatch.setattr(misses.MissSolver, "miss", abandoned)
    model = misses.Misses(pyinfer.read_network(MODELS[0]), frozenset([("C", 0)]), {}, [frozenset([("A", 0)])])
    for _ in range(2):
        with pytest.raises(Stopped):
            model.works(np.array([[0]]), Stop())
    assert used[0] is not used[1]


def test_the_time_ends_a_search_for_asynchronous_attractors(cli, data):
    pytest.importorskip("biodivine_aeon")
    result = cli("attractors", data / "corpus/models/243.bnet", "--kind", "async", "--time", 0.3)
    assert result.exit_code == 4 and "before an attractor was found" in result.stderr
