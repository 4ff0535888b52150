"""Each search and analysis gives on a cluster what it gives here."""

import pytest

import pyinfer
from benchmarks.networks import generate
from pyinfer.asp.queries import fitting
from pyinfer.inference.searches import states
from pyinfer.runtime import executors, run

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def address():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **loopback) as cluster:
        yield cluster.scheduler_address


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    for name in ("drought", "differentiation", "emt", "growth-levels", "segment-polarity"):
        pyinfer.example(name, folder / name)
    generate(folder, nodes=30, rows=80)
    pyinfer.simulate(folder / "true.bnet", folder / "series.tsv", series=3, steps="sync", noise=0.1)
    (folder / "tiny.sif").write_text("A 1 C\nB 1 C\nC 1 D\nB -1 D\n")
    (folder / "tiny.tsv").write_text("Perturbation\tNode\tOutcome\nA=1,B=0\tD\tOFF\nA=0,B=0\tD\tON\nA=1,B=1\tC\tON\n")
    names = [f"n{i}" for i in range(30)]
    rows = [",".join([f"s{s}", *(str(s * (i + 3) // 5 % 2) for i in range(30))]) for s in range(6)]
    (folder / "states.csv").write_text("\n".join([",".join(["name", *names]), *rows]))
    return folder


@pytest.fixture
def sent(monkeypatch, folder):
    """The names of the stages that have sent tasks."""
    names, entered, enter, send = set(), [], run.Stage.__enter__, executors._Cluster.map
    monkeypatch.setattr(run.Stage, "__enter__", lambda stage: entered.append(stage.name) or enter(stage))
    monkeypatch.setattr(executors._Cluster, "map", lambda *given: names.add(entered[-1]) or send(*given))
    monkeypatch.chdir(folder)
    return names


GENETIC = {"method": "genetic", "effort": 0.05}
SEARCHES = {
    "repairing": (["drought/study.toml"], {"method": "genetic"}),
    "weighing changes": (["drought/study.toml"], {"method": "genetic", "max_changes": 1}),
    "choosing a typical model": (["graph.sif", "train-1.tsv"], GENETIC),
    "more models": (["graph.sif", "train-1.tsv"], GENETIC | {"models": 3, "family": "link"}),
    "genetic search": (["graph.sif", "series.tsv"], GENETIC | {"steps": "sync", "effort": 0.005}),
    "simplifying": (["differentiation/study.toml"], GENETIC | {"minimise": "literals"}),
    "trying every model": (["tiny.sif", "tiny.tsv"], {}),
    "annealing": (["graph.sif", "states.csv"], {"effort": 0.02}),
    "resolving conflicts": (["emt/study.toml"], {"method": "conflicts", "effort": 0.02}),
    "tree search": (["segment-polarity/study.toml"], {"method": "mcts", "effort": 0.02}),
    "sampling": (["growth-levels/study.toml"], {"effort": 0.02}),
}


@pytest.mark.parametrize("stage", SEARCHES)
def test_a_search(stage, address, sent, monkeypatch):
    if stage == "annealing":  # as for a genome-wide graph
        monkeypatch.setattr(fitting, "MOST_ENCODED", 0)
        monkeypatch.setattr(states, "suits_pairs", lambda study: True)
        monkeypatch.setattr(states, "affordable_part", lambda table, engine: None)
    problem, options = SEARCHES[stage]
    here, there = (pyinfer.infer(*problem, **options, **how) for how in ({"jobs": 1}, {"cluster": address}))
    assert stage in sent
    assert [model.formulas() for model in there.models] == [model.formulas() for model in here.models] != []
    assert (there.score, there.evaluations) == (here.score, here.evaluations)


MODELS = [{"A": "1", "B": "1", "C": rule, "Growth": "C"} for rule in ("A | B", "A & B", "A", "B")]
ANALYSES = {
    "screen": lambda **how: pyinfer.screen(MODELS, "Growth", **how),
    "control": lambda **how: pyinfer.control(MODELS, "Growth=0", **how),
    "asking the models": lambda **how: pyinfer.suggest(MODELS, doubles=True, **how),
    "genetic search": lambda **how: pyinfer.cross_validate("graph.sif", "train-1.tsv", folds=2, **GENETIC, **how),
}


@pytest.mark.parametrize("stage", ANALYSES)
def test_an_analysis(stage, address, sent):
    assert ANALYSES[stage](cluster=address) == ANALYSES[stage](jobs=1)
    assert stage in sent
