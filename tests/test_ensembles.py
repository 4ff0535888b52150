import json
import math
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from networks import brute_trap_spaces, clamps_on, networks
from scipy.sparse import csr_array
from studies import all_models, brute_fits, studies

import pyinfer
from pyinfer.analysis import clusters
from pyinfer.analysis.clusters import distinguishing_sets
from pyinfer.analysis.cross_validation import cross_validate
from pyinfer.analysis.ensemble import ensemble
from pyinfer.analysis.predict import predict
from pyinfer.analysis.screen import screen
from pyinfer.analysis.simulate import simulate
from pyinfer.analysis.suggest import suggest
from pyinfer.dynamics.synchronous import Simulator
from pyinfer.formats.results.analyses import read_analysis
from pyinfer.formats.study.tissue import read_model
from pyinfer.model.analyses import EnsembleSummary, Screen, Suggestions
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.network import Edge
from pyinfer.model.results import Enumeration
from pyinfer.model.trajectories import Trial, state_matrix

INPUTS = {name: name for name in "ABC"}
GATES = {"A": "1", "B": "1", "C": "1", "Grow": "A | B", "Cell-death": "!C"}


def write(path, *lines):
    path.write_text("\n".join(lines) + "\n")
    return path


@pytest.fixture
def small(tmp_path):
    """X and Y each have the inputs as possible activators, and one row says that A alone turns X on."""
    graph = write(tmp_path / "graph.sif", *(f"{a} 1 {b}" for a in "ABC" for b in "XY"))
    rows = write(tmp_path / "rows.tsv", "Perturbation\tNode\tOutcome", "A=1,B=0,C=0\tX\tON", "A=0,B=1,C=0\tX\tOFF")
    return graph, rows


@pytest.fixture(scope="module")
def fly(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fly")
    study = pyinfer.example("segment-polarity", folder)
    pyinfer.enumerate_models(study, limit=40, out=folder / "many", jobs=1)
    return folder


@pytest.fixture(scope="module")
def levels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("levels")
    pyinfer.infer(pyinfer.example("growth-levels", folder), models=6, out=folder / "out", effort=0.05, jobs=1)
    return folder


def test_sampled_models_fit_differ_and_vary_where_no_row_looks(small):
    result = pyinfer.infer(*small, models=30, jobs=1)
    study = pyinfer.load(*small)
    assert len({tuple(model.values()) for model in result.models}) == 30
    assert all((scored := pyinfer.score(model, study)).fits and not scored.violations for model in result.models)
    assert len({model["Y"] for model in result.models}) > 3
    assert pyinfer.infer(*small, models=30, jobs=2).models == result.models


def test_sampling_a_small_space_finds_it_all_and_ends(small, caplog):
    graph = write(small[0], "A 1 X", "B 1 X", "C 1 X")
    everything = {str(m["X"].simplified()) for m in pyinfer.enumerate_models(graph, small[1]).models}
    assert {str(m["X"].simplified()) for m in pyinfer.infer(graph, small[1], models=50).models} == everything
    assert f"found {len(everything)} of the 50" in caplog.text


def test_the_solver_adds_the_fits_that_sampling_misses(data):
    assert len(pyinfer.infer(data / "cad" / "CAD.bnet", data / "cad" / "CAD_data.tsv", models=30, jobs=1).models) == 24


def test_without_a_fit_the_best_model_still_comes_first(tmp_path):
    study = pyinfer.load(pyinfer.example("drought", tmp_path))
    result = pyinfer.infer(study, models=8, effort=0.1, jobs=1)
    scores = [round(pyinfer.score(model, study).score, 9) for model in result.models]
    assert len(scores) == 8 and scores == sorted(scores, reverse=True) and scores[-1] > result.before.score


@settings(max_examples=40)
@given(st.data())
def test_predictions_are_means_over_minimal_trap_spaces(data):
    model = data.draw(networks(4))
    clamps = data.draw(clamps_on(model.nodes))
    expected = np.array([0, 1, 0.5])[np.array(brute_trap_spaces(model, clamps))].mean(0)
    assert [row.mean for row in predict(model, clamps).rows] == pytest.approx(expected, abs=1e-6)


def test_conditions_past_the_kernel_are_counted_exactly():
    rules = {f"x{i}": f"x{i}" for i in range(14)}
    assert predict(rules | {"Y": " | ".join(rules)}, nodes="Y").rows[0].mean == pytest.approx(1 - 2**-14, abs=1e-6)


def test_spread_and_consensus():
    (row,) = predict([INPUTS | {"X": rule} for rule in ("A", "B", "A | C", "A")], "A=1 B=0 C=0", "X").rows
    assert row[2:] == ("ON", 1, 0.75, 0.75, pytest.approx(math.sqrt(3) / 4, abs=1e-6), 0, 1)


def test_the_consensus_is_scored_with_the_rows_above(tmp_path):
    rows = write(tmp_path / "t.tsv", "Perturbation,Node,Outcome", ",X,ON", "A=0,X,OFF", "B=0,X,OFF")
    models = [{"A": "1", "B": "1", "X": rule} for rule in ("A & B", "0", "A")]
    assert predict(models, against=rows).quality == 1
    assert predict([models[1], models[1], models[0]], against=rows).quality == 0


def test_proofs_agree_with_a_complete_enumeration(small, tmp_path):
    pyinfer.enumerate_models(*small, out=tmp_path / "all")
    pyinfer.infer(*small, models=6, out=tmp_path / "some", jobs=1)
    exact, sampled = ensemble(tmp_path / "all"), ensemble(tmp_path / "some")
    truth = {feature.name: feature for feature in exact.features}
    assert exact.complete and exact.models == 3 * 18 and not sampled.complete
    assert set(exact.common) == {"A -> X", "X <- A"} and truth["C -> X"].frequency == pytest.approx(2 / 3)
    assert "A -> X" in sampled.proved("forced") and "C -> X" in sampled.proved("not forced")
    assert all(feature.proof in ("", truth[feature.name].proof) for feature in sampled.features)
    assert read_analysis(EnsembleSummary, tmp_path / "some") == sampled
    assert "not forced" in (tmp_path / "some" / "report.html").read_text()


@settings(max_examples=25)
@given(study=studies(outcomes=("ON", "OFF")))
def test_proofs_hold_of_every_fitting_model(monkeypatch, study):
    monkeypatch.setattr("pyinfer.families.rules.Family.read", lambda _, model: model)  # it would respell the odd names
    fits = [model for model in all_models(study) if brute_fits(model, study)]
    assume(fits)
    shares = {feature.name: feature.frequency for feature in ensemble(Enumeration(len(fits), True, fits)).features}
    allowed = {1: ("given", "forced"), 0: ("impossible",)}
    for feature in ensemble(fits[:2], study=study).features:
        assert feature.proof in ("", *allowed.get(shares.get(feature.name, 0), ["not forced"]))
        assert feature.proof or feature.kind == "term"


def test_planted_clusters_are_found_and_ranked_by_their_knock_outs(tmp_path):
    names = "ABCDEF"
    graph = write(tmp_path / "g.sif", *(f"{a} 1 {b}" for a in names for b in "WXYZ"))
    rows = write(tmp_path / "t.tsv", "Perturbation\tNode\tOutcome", f"{'=1,'.join(names)}=1\tX\tON")
    models = [
        {n: n for n in names} | {"X": x, "Y": y, "Z": y, "W": w}
        for x, y, options in (("A", "B", names[:5]), ("C", "D", names[:4]))
        for w in options
    ]
    found = ensemble(models, study=pyinfer.load(graph, rows), layout="tsne")
    assert [point.cluster for point in found.points] == [1] * 5 + [2] * 4
    assert set(found.clusters[0].common) == {"X <- A", "Y <- B", "Z <- B"}
    sets = found.clusters[1].distinguishing
    assert sets[0].features == ["X <- C"] and all(s.score_loss == ("X <- C" in s.features) for s in sets)
    terms = [{(node, model[node]) for node in "WXYZ"} for model in models]
    distances = [1 - len(a & b) / len(a | b) for a, b in combinations(terms, 2)]
    assert found.mean_jaccard_distance == pytest.approx(np.mean(distances), abs=1e-6)


def test_distinguishing_sets_against_brute_force():
    inside = np.arange(200) < 50
    has = np.random.default_rng(0).random((200, 7)) < np.where(inside, 0.96, 0.4)[:, None]
    sets = (chosen for size in range(1, 6) for chosen in combinations(range(7), size))
    wanted = {s for s in sets if has[inside][:, s].all(1).mean() >= 0.8 and has[~inside][:, s].all(1).mean() <= 0.05}
    assert wanted and {f.features for size in distinguishing_sets(has, inside, [0] * 7) for f in size} == wanted


def test_a_screen_equals_its_predictions_and_finds_the_synergy():
    found = screen(GATES, "Grow-Cell-death", backgrounds=["", "mutant: A KO"])
    assert found.conditions == 2 * (1 + 6 + 12)
    for background, first, second, level, *_ in found.rows():
        clamps = dict(x.split("=") for x in ("A=0" * (background == "mutant"), first, second) if x)
        grow, die = predict(GATES, clamps, "Grow, Cell-death").rows
        assert level == grow.mean - die.mean
    added = {row[1:3]: row[6] for row in found.rows() if row[0] == "none" and row[6]}
    assert added == {("A=0", "B=0"): -1}
    assert screen(GATES, "Grow", goal="raise", perturb="A KO, B KO").backgrounds[0].additivity[0][1] == -1
    assert found.strongest(3).perturbations == ["A=0", "B=0", "C=0"]


def test_a_screen_is_the_same_on_threads_and_on_a_cluster(monkeypatch, fly, levels):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("pyinfer.analysis.screen.BATCH", 7)
    jobs = [(GATES, "Grow", "A, B, C"), (fly / "many", "WG", "wg, en, hh"), (levels / "out", "ERK", "RAS, EGF, PTEN")]
    with distributed.LocalCluster(
        n_workers=1, host="127.0.0.1", processes=False, protocol="tcp", dashboard_address=None
    ) as pool:
        for source, readout, perturb in jobs:
            ways = ({"jobs": 1}, {"jobs": 2}, {"cluster": pool.scheduler_address})
            one, *others = (screen(source, readout, perturb=perturb, models=2, **way) for way in ways)
            assert others == [one, one] and one.conditions == 19


def test_measured_effects_give_the_roc_area(tmp_path):
    effects = {"C KO": -2, "A KO + B KO": -0.3, "A KO": -0.5, "B KO": 0.1, "C OE": 0.2, "A OE": ""}
    table = write(tmp_path / "m.csv", "Perturbation,Effect", *(f"{k},{v}" for k, v in effects.items()))
    (found,) = screen(GATES, "Grow - Cell-death", measured=table).separation
    # Of the 10 ways to pick two of five ranks, 2 are as low as these.
    assert (found.rows, found.hits, found.roc_area, found.p_value) == (5, 2, pytest.approx(5 / 6), pytest.approx(0.4))
    write(table, "First,Second,HSA", "A KO,B KO,-1", "A KO,C KO,0", "B KO,C KO,0.2")
    (found,) = screen(GATES, "Grow - Cell-death", measured=table).separation
    assert (found.hits, found.roc_area) == (1, 1)


def test_the_aba_screen_agrees_with_pyboolnet(data):
    from pyboolnet.trap_spaces import compute_trap_spaces

    path = data / "aba" / "baseline_models" / "ABA_GA_base_A.bnet"
    rows, primes = list(screen(path, "Closure", backgrounds="ABA=1").rows()), pyinfer.to_primes(path)
    assert len(rows) == 1 + 162 + 162 * 160 // 2 and len({row[3] for row in rows[::500]}) > 2
    for row in rows[::500]:
        clamps = {"ABA": 1} | {text[:-2]: int(text[-1]) for text in row[1:3] if text}
        spaces = compute_trap_spaces(primes | {n: [[{}], []][:: 1 - 2 * v] for n, v in clamps.items()}, "min")
        assert row[3] == pytest.approx(np.mean([space.get("Closure", 0.5) for space in spaces]), abs=1e-5)


def test_a_batch_does_not_repeat_itself_and_keeps_to_what_can_be_done():
    gates = list(product(("A | B", "A & B"), ("C | D", "C & D")))
    models = [dict.fromkeys("ABCD", "1") | {"X": x, "Copy": "X", "Y": y} for x, y in gates]
    batch = suggest(models).experiments
    assert [(s.condition, s.node, s.gain) for s in batch] == [("A=0", "X", 0.6667), ("C=0", "Y", 0.3333)]
    assert [(s.condition, s.node) for s in suggest(models, perturb="B KO, C", measure="Copy").experiments] == [
        ("B=0", "Copy")
    ]
    assert not suggest(models, perturb="A OE").experiments


def test_what_was_measured_is_not_suggested(small):
    models = [INPUTS | {"X": rule, "Y": "A"} for rule in ("A", "A & B")]
    options = {"backgrounds": "A=1,B=0,C=0", "perturb": "Y KO", "measure": "X"}
    assert suggest(models, **options).experiments[0].condition == "A=1, B=0, C=0"
    assert suggest(models, study=pyinfer.load(*small), **options).experiments[0].condition == "A=1, B=0, C=0, Y=0"


def test_simulated_tables_fit_their_model_but_for_the_noise(tmp_path):
    boolean = pyinfer.example("drought", tmp_path).with_name("draft.bnet")
    edges = [Edge("A", "B", 1), Edge("C", "B", -1), Edge("B", "D", 1), Edge("C", "D", 1)]
    for model in (boolean, MultilevelNetwork.from_graph("ABCD", edges, 3)):
        for noise in (0, 0.3):
            made = simulate(model, tmp_path / "t.tsv", rows=30, noise=noise, force=True)
            rows = pyinfer.score(model, tmp_path / "t.tsv").rows
            assert len(rows) == 30 and sum(row.agreement < 1 for row in rows) == made.changed
            assert (made.changed > 2) == (noise > 0)
    for noise in (0, 0.1):
        simulate(boolean, tmp_path / "t.json", initial_states=6, noise=noise, force=True)
        assert pyinfer.score(boolean, tmp_path / "t.json").fits == (noise == 0)


def test_cross_validation_holds_out_whole_conditions(tmp_path):
    """Each condition has a node of its own, measured twice against the draft: only a leak could predict it."""
    draft = write(tmp_path / "d.bnet", "A, 1", "B, 0", *(f"{x}, A | B" for x in "XYZ"), "K, 1", "L, 1", "M, 1")
    rows = [f"{k}=0,{x},OFF" for k, x in zip("KLM", "XYZ")] * 2
    table = write(tmp_path / "t.csv", "Perturbation,Node,Outcome", *rows)
    found = cross_validate(draft, table, jobs=1)
    assert [fold[1:] for fold in found.overall] == [
        ("draft", 3, 6, 0, 0),
        ("best", 3, 6, 1, 0),
        ("1 change", 3, 6, 0.5, 0),
    ]
    assert {fold.rows for fold in found.folds} == {2}


def test_trajectory_predictions_match_the_simulator(fly):
    study = pyinfer.load(fly / "study.toml")
    nodes, model = study.space.tissue.nodes, read_model(fly / "reference.csv", study.space.tissue)
    clamps = {i: 0 for i, node in enumerate(nodes) if node.startswith("ptc_")} | {nodes.index("wg_1"): 1}
    (cycle,) = Simulator(model, nodes).run(Trial("", clamps, study.experiments[0].initial, {})).attractors
    assert [row.mean for row in predict(model, "ptc KO, wg_1=1", study=study).rows] == state_matrix(cycle).mean(
        0
    ).tolist()
    assert {row.agreement for row in predict(fly / "many", "wg_ko").rows} == {1}
    assert predict(fly / "many", nodes="WG").rows[0].consensus == 0.25


def test_segment_polarity_from_the_command_line(fly, cli):
    found = json.loads(cli("ensemble", fly / "many", "--json").stdout)
    proofs = {feature["name"]: feature["proof"] for feature in found["features"]}
    assert (proofs["CIA - CIR"], proofs["ci - EN"], proofs["WG + wg"]) == ("forced", "not forced", "given")
    assert found["models"] == sum(cluster["size"] for cluster in found["clusters"]) == 40
    assert cli("screen", fly / "many", "--readout", "WG", "--singles", "--models", 3).exit_code == 0
    assert read_analysis(Screen, fly / "many").backgrounds[0].baseline == 0.25
    assert cli("suggest", fly / "many", "--count", 3, "--models", 8).exit_code == 0
    assert len(read_analysis(Suggestions, fly / "many").experiments) == 3


def test_multilevel_from_the_command_line(levels, cli):
    out = levels / "out"
    printed = cli("predict", out, "--set", "RAS OE, EGF=min", "--node", "RAS").stdout
    assert printed.splitlines()[1].split("\t")[:3] == ["EGF=0, RAS=2", "RAS", "2"]
    own = json.loads(cli("predict", out / "model.json", "--against", levels / "specification.csv", "--json").stdout)
    assert own["quality"] == json.loads((out / "result.json").read_text())["score"]
    assert (
        "RAS mutant"
        in cli("screen", out, "--readout", "Proliferation - Apoptosis", "--background", "RAS mutant").stdout
    )
    assert json.loads(cli("ensemble", out, "--clusters", 2, "--json").stdout)["models"] > 1
    assert cli("suggest", out, "--doubles").stdout.startswith("Rank\t")
    assert "ranges from 0 to 2" in cli("predict", out, "--set", "RAS=3").stderr
    found = cli("crossvalidate", levels / "study.toml", "--folds", 2, "--effort", 0.02, "--models", 3, "--json")
    assert [fold["predictor"] for fold in json.loads(found.stdout)["overall"]] == ["best", "ensemble"]


def test_a_suggestion_table_can_be_predicted_and_the_answers_read_as_evidence(small, cli, tmp_path):
    cli("infer", *small, "--models", 12, "--out", "out", "--jobs", 1)
    cli("suggest", "out", "--count", 4)
    cli("predict", "out/model.bnet", "--table", "out/suggestions.tsv", "--out", "answers.tsv")
    scored = pyinfer.score("out/model.bnet", "answers.tsv")
    assert scored.fits and len(scored.rows) == 4
    small[1].unlink()
    assert "--study" in cli("predict", "out").stderr and cli("ensemble", "out").exit_code == 0
    (tmp_path / "out" / "ensemble.json").write_text('{"format": 1, "models": "x"}')
    with pytest.raises(pyinfer.InputError, match="damaged"):
        read_analysis(EnsembleSummary, tmp_path / "out")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["predict", "m.bnet", "--node", "Grwo"], "did you mean 'Grow'"),
        (["predict", "m.bnet", "--set", "A KO, A OE"], "both off and on"),
        (["predict", "."], "holds no result"),
        (["predict", "m.bnet", "--out", "m.bnet"], "exists already"),
        (["predict", "m.bnet", "--table", "m.bnet"], "no header row"),
        (["screen", "m.bnet", "--readout", "Grow - Dead"], "'Dead' is not a node"),
        (["screen", "m.bnet", "--readout", "Grow", "--perturb", "Q"], "'Q' is not a node"),
        (["suggest", "m.bnet"], "only one model"),
        (["simulate", "m.bnet", "--noise", "2"], "from 0 to 1"),
        (["ensemble", "m.bnet", "--clusters", "0"], "at least 1"),
    ],
)
def test_bad_input_is_named(cli, tmp_path, arguments, message):
    write(tmp_path / "m.bnet", *(f"{node}, {rule}" for node, rule in GATES.items()))
    result = cli(*arguments)
    assert result.exit_code == 2 and message in result.stderr


@pytest.mark.parametrize("seed", range(3))
def test_the_silhouette_and_the_map_equal_those_of_scikit_learn(seed):
    from sklearn.decomposition import KernelPCA
    from sklearn.metrics import silhouette_score

    rng = np.random.default_rng(seed)
    distances = clusters.jaccard_distances(csr_array((rng.random((30, 12)) < 0.4).astype(float)))
    labels = np.array([0, 1, 2, 3, *rng.integers(3, size=26)])  # one cluster has a single member
    expected = silhouette_score(distances, labels, metric="precomputed")
    assert clusters.silhouette(distances, labels) == pytest.approx(expected)
    places = KernelPCA(2, kernel="precomputed").fit_transform(-distances / 2)
    assert clusters.lay_out(distances, "mds", 0)[1] == pytest.approx(places)
