"""Outcomes, steady states and trajectories together, read from files, against brute force from the manual."""

import json
import random
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, cached_property
from itertools import permutations, product
from pathlib import Path

import pytest
from multilevel_cases import HEADER as LEVELS_HEADER
from multilevel_cases import bma_text
from networks import brute_trap_spaces, step
from studies import is_nested
from test_claims import HEADER, NODES, RANGES, Case, check_cures, features, files, random_case
from trajectory_cases import follow

import pyinfer
from pyinfer import Network

STATES = list(product((0, 1), repeat=3))
KINDS = [("rows", "states"), ("rows", "runs"), ("states", "runs"), ("rows", "states", "runs")]


@cache
def column(rule):
    return [rule(dict(zip(NODES, state))) for state in STATES]


def successors(model, clamps):
    return dict(zip(STATES, zip(*([clamps[n]] * 8 if n in clamps else column(model[n]) for n in NODES))))


def run_from(model, clamps, start):
    """The attractor, and the steps to it."""
    return follow(successors(model, clamps).get, tuple(clamps.get(n, v) for n, v in zip(NODES, start)))


@cache
def distance(one, other):
    means = ([Fraction(sum(values), len(cycle)) for values in zip(*cycle)] for cycle in (one, other))
    return sum(abs(a - b) for a, b in zip(*means))


@dataclass(frozen=True)
class Mix(Case):
    runs: dict = field(default_factory=dict)  # ID: clamps, initial states, as many attractors
    mode: str = "fixed"
    update: str = "trap"
    family: str = "monotone"
    as_json: bool = False

    def rules(self, node):
        return [rule for rule in super().rules(node) if self.family == "monotone" or is_nested(rule)]

    @property
    def weights(self):
        return super().weights | dict.fromkeys(self.runs, Fraction(1))

    @property
    def parts(self):
        return super().parts if self.mode == "fixed" else self.weights

    def reached(self, model, row):
        clamps, starts, _ = self.runs[row]
        return [run_from(model, clamps, start) for start in starts]

    def steps(self, model):
        return max((steps for row in self.runs for _, steps in self.reached(model, row)), default=0)

    def held(self, row):
        return frozenset((node, self.states[row][0].get(node, value)) for node, value in self.resting.items())

    def share_expected(self, model, row):
        """States seen under the row's condition, over those and the attractors that match none."""

        clamps = dict(self.held(row))
        seen = {frozenset(self.states[other][0].items()) for other in self.states if self.held(other) == self.held(row)}
        points = [set(zip(NODES, state)) for state, after in successors(model, clamps).items() if after == state]
        if self.mode != "only":
            attractors = points
        elif self.update == "sync":
            attractors = {run_from(model, clamps, state)[0] for state in STATES}
        else:
            attractors = brute_trap_spaces(model, clamps)
        surplus = len(attractors) - sum(any(values <= point for values in seen) for point in points)
        return len(seen) / (len(seen) + surplus)

    def agreement(self, model, row):
        model = Network({node: model[node] for node in NODES})
        if row in self.runs:
            ends = [cycle for cycle, _ in self.reached(model, row)]
            cost = min(sum(map(distance, ends, order)) for order in permutations(self.runs[row][2]))
            return float(1 - cost / (3 * len(ends)))
        exclusive = row in self.states and self.mode != "fixed"
        return super().agreement(model, row) * (self.share_expected(model, row) if exclusive else 1)

    def meets(self, model, row):
        if row in self.runs:
            return sorted(cycle for cycle, _ in self.reached(model, row)) == sorted(self.runs[row][2])
        return self.agreement(model, row) == 1

    def fits(self, rows=None):
        """Once a state is left out, the others under its condition are no longer the only ones."""
        rows = list(self.weights if rows is None else rows)
        if not self.weights.keys() >= set(rows):
            return super().fits(rows)
        lapsed, loose = {self.held(row) for row in self.states if row not in rows}, replace(self, mode="fixed")
        cases = {row: loose if row in self.states and self.held(row) in lapsed else self for row in rows}
        return [model for model in self.models if all(cases[row].meets(model, row) for row in rows)]

    @cached_property
    def best(self):
        return max(map(self.score, self.models))

    def write(self, folder):
        study = super().write(folder)
        tables = ["e.tsv"] * bool(self.rows) + ["s.csv"] * bool(self.states)
        tables += (self._write_json if self.as_json else self._write_tables)(folder) if self.runs else []
        keys = {"evidence": tables, "family": self.family}
        keys |= {"states": self.mode} if self.states else {}
        keys |= {"update": self.update} if self.states and self.mode == "only" else {}
        kept = [line for line in study.read_text().splitlines() if not line.startswith("evidence")]
        study.write_text("\n".join([*kept, *(f"{key} = {json.dumps(value)}" for key, value in keys.items())]))
        return study

    def _write_json(self, folder):
        """The species come in another order than in the graph."""

        def texts(states):
            return ["".join(map(str, state[::-1])) for state in states]

        conditions = [
            {"name": row, "initial_states": texts(starts), "attractors": [{"states": texts(end)} for end in ends]}
            | {f"held_at_{value}": [node for node in clamps if clamps[node] == value] for value in (0, 1)}
            for row, (clamps, starts, ends) in self.runs.items()
        ]
        (folder / "runs.json").write_text(json.dumps({"species": list(NODES[::-1]), "conditions": conditions}))
        return ["runs.json"]

    def _write_tables(self, folder):
        named, lines = {}, ["condition,perturbation,initial,target"]

        def name(state):
            return named.setdefault(state, f"x{len(named)}")

        for row, (clamps, starts, ends) in self.runs.items():
            held = " ".join(f"{node}={value}" for node, value in clamps.items())
            lines += [f"{row},{held},{name(start)},{' '.join(map(name, end))}" for start, end in zip(starts, ends)]
        (folder / "runs.csv").write_text("\n".join(lines))
        lines = [",".join(map(str, (label, *state))) for state, label in named.items()]
        (folder / "named.csv").write_text("\n".join(["state,A,B,C", *lines]))
        return ["runs.csv", "named.csv"]


def random_mix(seed):
    """Most rows are true of one model, and the others of any, so that about half of the studies have a fit."""
    rng, plain = random.Random(f"mix {seed}"), random_case(seed)
    case = Mix(plain.graph, plain.pool, plain.necessary, plain.group, plain.resting)
    case = replace(case, family=rng.choice(["monotone", "canalising"]), as_json=rng.random() < 0.5)
    case = case if case.models else replace(case, family="monotone")
    truth, noise = rng.choice(case.models), rng.choice([0, 0.3, 0.6])

    def model():
        return rng.choice(case.models) if rng.random() < noise else truth

    def values(least, most):
        return {node: rng.randint(0, 1) for node in rng.sample(NODES, rng.randint(least, most))}

    def outcome():
        clamps, node, source = values(0, 2), rng.choice("ABBCC"), model()
        asked = replace(case, rows={label: (clamps, node, label, 1) for label in RANGES})
        true = [label for label in RANGES if asked.meets(source, label)]
        return clamps, node, rng.choice(true if true and rng.random() > noise / 3 else list(RANGES)), weight()

    def state():
        source = model()
        point = rng.choice([s for s in STATES if step(source, case.resting, s) == s] or STATES)
        return {node: point[NODES.index(node)] for node in rng.sample(NODES, rng.randint(2, 3))}, weight()

    def run():
        clamps, starts, source = values(0, 1), rng.sample(STATES, rng.randint(1, 3)), model()
        return clamps, starts, [run_from(source, clamps, start)[0] for start in starts]

    def weight():
        return rng.choice([1, 1, 2.5, 0.1])

    draws = {"rows": ("r", outcome), "states": ("s", state), "runs": ("t", run)}
    evidence = {
        kind: {f"{letter}{i}": draw() for i in range(rng.randint(1, 2))}
        for kind, (letter, draw) in draws.items()
        if kind in KINDS[seed % 4]
    }
    mode, update = rng.choice(["fixed", "fixed", "only-fixed", "only"]), rng.choice(["trap", "sync"])
    return replace(case, **evidence, mode=mode, update=update)


def literals(model):
    return sum(rule.size for rule in model.values())


def keys(models):
    return sorted(tuple(str(model[node].simplified()) for node in NODES) for model in models)


SEEDS = pytest.mark.parametrize("seed", range(12))


@SEEDS
def test_score(seed, tmp_path):
    case = random_mix(seed)
    study, fits = pyinfer.load(case.write(tmp_path)), case.fits()
    for model in case.models[:: 1 + len(case.models) // 12] + fits[:1]:
        found = pyinfer.score(model, study)
        assert (found.score, found.max_score) == pytest.approx((case.score(model), float(sum(case.weights.values()))))
        assert {r.id: r.agreement for r in found.rows} == pytest.approx(
            {r: case.agreement(model, r) for r in study.rows}
        )
        assert {row.id: row.met for row in found.rows} == {row: case.meets(model, row) for row in case.weights}
        assert found.fits == (model in fits) and not found.violations
    if case.runs:
        alone, model = replace(case, rows={}, states={}, resting={}), case.models[0]
        found = pyinfer.score(model, alone.write(tmp_path))
        assert (found.score, found.max_score) == pytest.approx((alone.score(model) / len(case.runs), 1))


@SEEDS
@pytest.mark.parametrize("method", ["exact", "genetic", "auto"])
def test_infer(seed, method, tmp_path):
    case = random_mix(seed)
    result = pyinfer.infer(case.write(tmp_path), method=method, effort=0.02 if method == "genetic" else 1, jobs=1)
    fits = case.fits()
    assert result.exact == ("skipped" if method == "genetic" else "satisfiable" if fits else "unsatisfiable")
    assert result.fits == bool(fits)
    assert result.ceiling is None or result.ceiling >= case.best - 1e-9
    if fits or method != "exact":
        assert result.model in (fits or case.models)
        assert result.score == pytest.approx(case.score(result.model)) == case.best
        assert fits or method != "auto" or result.ceiling == result.score
    else:
        assert result.model is None and result.conflicts


@SEEDS
def test_minimise_and_models(seed, tmp_path):
    case = random_mix(seed)
    study, fits, draft = case.write(tmp_path), case.fits(), random.Random(seed).choice(case.models)
    result = pyinfer.infer(study, models=3, minimise="literals", effort=0.05, jobs=1)
    assert all(model in (fits or case.models) for model in result.models)
    assert len(set(keys(result.models))) == len(result.models) and result.score == pytest.approx(case.best)
    if fits:
        assert len(result.models) == min(3, len(fits))
        assert result.details["simplicity"]["literals"] == {"value": min(map(literals, fits)), "proved": True}
        assert literals(result.model) == min(map(literals, fits))
        repaired = pyinfer.infer(study, start=draft, minimise="changes", effort=0.05, jobs=1)
        assert repaired.model in fits and repaired.before.score == pytest.approx(case.score(draft))
        assert len(repaired.changes.rules) == min(len(model.changed_from(draft)) for model in fits)


@SEEDS
def test_constraints(seed, tmp_path):
    case = random_mix(seed)
    study = case.write(tmp_path)
    source = random.Random(seed).choice(sorted({name for model in case.models for name in model["C"].signs}))
    one_sign = len({sign for name, target, sign in case.graph if (name, target) == (source, "C")}) == 1
    used = (seed % 3 == 0 and one_sign) or all(source in model["C"].signs for model in case.models)
    (constraints := tmp_path / "my.lp").write_text(f':- {"not " * used}uses("C","{source}").')
    allowed = [model for model in case.models if (source in model["C"].signs) == used]
    fits = [model for model in case.fits() if model in allowed]
    result = pyinfer.infer(study, constraints=constraints, models=2, effort=0.05, jobs=1)
    assert result.exact == ("satisfiable" if fits else "unsatisfiable")
    assert all(model in (fits or allowed) for model in result.models)
    assert result.score == pytest.approx(max(map(case.score, allowed)))
    assert not fits or len(result.models) == min(2, len(fits))


@SEEDS
def test_enumerate(seed, tmp_path):
    case = random_mix(seed)
    study, fits = case.write(tmp_path), case.fits()
    listed, counted = (pyinfer.enumerate_models(study, count=count, jobs=1) for count in (False, True))
    assert keys(listed.models) == keys(fits)
    assert (listed.count, listed.complete) == (counted.count, counted.complete) == (len(fits), True)
    first = pyinfer.enumerate_models(study, limit=1, jobs=1)
    assert first.count == min(1, len(fits)) and set(keys(first.models)) <= set(keys(fits))
    assert len(fits) <= 1 or not first.complete


@pytest.mark.parametrize("seed", [1, 2, 3, 5, 6, 7, 9, 10, 11, 21])
def test_horizon(seed, tmp_path):
    case, horizon = random_mix(seed), seed % 3
    study, fits = pyinfer.load(case.write(tmp_path), horizon=horizon), case.fits()
    quick = [model for model in fits if case.steps(model) <= horizon]
    listed = pyinfer.enumerate_models(study, jobs=1)
    assert keys(listed.models) == keys(quick) and listed.complete == (len(quick) == len(fits))
    result = pyinfer.infer(study, method="exact", jobs=1)
    found = fits if study.first_model in fits else quick  # the first guess is simulated to its end
    assert result.exact == ("satisfiable" if found else "undecided" if fits else "unsatisfiable")
    assert result.model in (found or [None])


@SEEDS
def test_explain(seed, tmp_path):
    case = random_mix(seed)
    found, fits = pyinfer.explain(case.write(tmp_path), jobs=1), case.fits()
    assert found.exact == ("satisfiable" if fits else "unsatisfiable")
    if fits:
        used, edges = [set(model.edges()) for model in fits], case.graph | case.pool
        free = {target for source, target, sign in edges if (source, sign) != (target, 1)}  # the others are inputs
        required, impossible = (
            {tuple(edge.values()) for edge in found.details[name]} for name in ("required_edges", "impossible_edges")
        )
        assert required == {edge for edge in set.intersection(*used) if edge.target in free}
        assert impossible - {("A", "A", 1)} == edges - {("A", "A", 1)} - set.union(*used)
        assert all(str(m[n].simplified()) == rule for n, rule in found.details["forced_rules"].items() for m in fits)
        return
    assert found.conflicts and case.best - 1e-9 <= found.ceiling <= found.max_score
    for conflict in found.conflicts:
        loose = case if conflict.mechanisms else replace(case, necessary={}, group={}, family="monotone")
        assert not loose.fits(rows := case.blamed(conflict))
        assert conflict.minimal and all(case.fits(rows - {row}) for row in rows)
    weights = case.parts
    assert case.fits(weights.keys() - set(found.drop))
    dropped, kept = ({case.held(row) for row in case.states if (row in found.drop) == side} for side in (True, False))
    assert found.details["drop_proved"] == (case.mode == "fixed" or dropped.isdisjoint(kept))
    check_cures(case, found)


@SEEDS
def test_ensemble_and_predict(seed, tmp_path):
    case = random_mix(seed)
    study, fits = case.write(tmp_path), case.fits()
    others = random.Random(seed).sample(case.models, min(3, len(case.models)))
    listed = pyinfer.enumerate_models(study, jobs=1)
    expected = {"forced": [{True}], "impossible": [{False}], "not forced": [{False}, {False, True}]}
    for models in (fits[:2], others, listed) if fits else (others,):
        for feature in pyinfer.ensemble(models, study=study).features:
            shares = {feature.name in features(model) for model in fits}
            assert shares in expected.get(feature.proof, [shares]), feature
    asked = replace(case, rows={"q": ({"B": 1}, "C", "ON", 1)})
    truth = [asked.agreement(model, "q") for model in fits or others]
    found = pyinfer.predict(listed if fits else others, "B=1", "C", study=study)
    assert found.claims[-1].startswith("Proved") == bool(fits)
    assert (found.rows[0].low, found.rows[0].high) == pytest.approx((min(truth), max(truth)), abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_cross_validation_scores_each_row_once(seed, tmp_path):
    case = random_mix(seed)
    case = replace(case, rows=case.rows and case.rows | {"apart": ({"A": 1, "B": 1, "C": 1}, "C", "ON", 1)})
    draft, loose = case.models[-1], replace(case, mode="fixed")
    found = pyinfer.cross_validate(case.write(tmp_path), start=draft, folds=2, models=3, effort=0.02, jobs=1)
    overall = {fold.predictor: fold for fold in found.overall}
    study = pyinfer.load(case.write(tmp_path))
    kept = {row.id for block in study.evidence for row in block.wild_types(study.space.inputs)}
    held = {row.id: row for row in pyinfer.score(draft, study).rows if row.id not in kept}
    assert {"draft", "best", "ensemble"} <= set(overall)
    assert {fold.rows for fold in overall.values()} == {len(case.weights) - len(kept)} == {len(held)}
    lost = sum(row.score for row in pyinfer.score(draft, study).rows if row.id in kept)
    weight = sum(row.weight for row in held.values())
    assert overall["draft"].unseen == pytest.approx((loose.score(draft) - lost) / weight)
    assert not loose.fits() or overall["best"].seen == pytest.approx(1)


@pytest.mark.parametrize("seed", range(4))
def test_a_result_folder_holds_every_row(seed, cli, tmp_path):
    case = random_mix(seed)
    fields = json.loads(
        cli("infer", case.write(tmp_path), "--out", "r", "--effort", 0.02, "--models", 2, "--json").stdout
    )
    assert fields["score"] == pytest.approx(case.score(pyinfer.read_network("r/model.bnet"))) == case.best
    page = Path("r/report.html").read_text()
    assert [row for row in case.weights if f">{row}<" not in page] == []
    for command in (["ensemble"], ["predict"], ["screen", "--readout", "C"], ["report"]):
        assert cli(*command, "r").exit_code == 0
    assert all(row in cli("score", "r/model.bnet", "study.toml", "--json").stdout for row in case.weights)


@pytest.fixture
def tables(cli, tmp_path):
    files(
        tmp_path,
        g_sif="A 1 A / A 1 B / B 1 B",
        e_csv="ID;" + HEADER + "1;A=1;B;ON",
        s_csv="name,A,B / 1,0,0",
        runs_csv="condition,initial,target / 1,s,e",
        named_csv="state,A,B / s,1,0 / e,1,1",
        spare_csv="state,A,B / s,1,0 / e,1,1 / x,0,1",
    )


RUNS = ("runs.csv", "named.csv")


def test_ids_that_clash_between_tables_get_the_names_of_their_files(tables):
    found = pyinfer.score({"A": "A", "B": "A & B"}, ["e.csv", "s.csv", *RUNS])
    assert {row.id: row.score for row in found.rows} == {"e:1": 0.5, "s:1": 1, "runs:1": 0.5}
    files(Path(), e_csv="ID;" + HEADER + "1;A=1;B;OFF")
    (conflict,) = pyinfer.explain("g.sif", ["e.csv", "s.csv", *RUNS]).conflicts
    assert "e:1" in conflict.rows and set(conflict.rows) <= {"e:1", "s:1", "runs:1"}


def test_a_table_of_states_has_one_role_and_says_which(tables, caplog):
    assert pyinfer.enumerate_models("g.sif", ["runs.csv", "spare.csv"], family="monotone").count == 2
    assert "they are not used: x" in caplog.text
    files(Path(), rest_csv="state,A,B / x,0,1")
    found = pyinfer.score({"A": "A", "B": "A"}, [*RUNS, "rest.csv"])
    assert {row.id: row.score for row in found.rows} == {"x": 0.5, "1": 1}
    assert "s, e only name the starts and ends of runs" in caplog.text


def test_an_outcome_table_with_a_species_column_mixes(tables):
    files(Path(), e_csv="Perturbation,Readout,Outcome,Species / A=1,B,ON,mouse")
    assert pyinfer.score({"A": "A", "B": "A"}, ["e.csv", *RUNS]).score == 2


def test_states_stay_the_only_ones_when_another_condition_is_dropped(cli, tmp_path):
    files(
        tmp_path,
        g_sif="A 1 A / A 1 B / B 1 C / A 1 C",
        s_csv="ID,Perturbation,A,B,C / z,,0,0,0 / z1,,1,1,1 / k,B=0,1,0,0",
    )
    (conflict,) = pyinfer.explain("g.sif", "s.csv", states="only-fixed").conflicts
    assert conflict.rows == ("k",) and conflict.minimal and "as the only fixed points" in conflict.text


def test_against_scores_states_as_the_study_does(tables):
    model, study = {"A": "A", "B": "A"}, pyinfer.load("g.sif", "s.csv", states="only-fixed")
    assert pyinfer.predict(model, study=study, against="s.csv").quality == pyinfer.score(model, study).score == 0.5
    with pytest.raises(pyinfer.InputError, match="does not take initial states"):
        pyinfer.predict(model, study=study, against="runs.csv")


def test_what_holds_at_horizon_zero_is_not_said_of_every_horizon(tables):
    files(Path(), runs_csv="condition,initial,target / 1,e,e", named_csv="state,A,B / e,1,1")
    assert pyinfer.explain("g.sif", RUNS, family="monotone", horizon=0).details["forced_horizon"] == 0


@pytest.fixture
def tissue(tables):
    files(
        Path(),
        t_sif="D@nb 1 N / N -1 D",
        cells_csv="cell,neighbour / 0,1 / 1,0",
        pattern_csv="state,species,0,1 / s,D,1,0 / s,N,0,0 / e,D,1,0 / e,N,0,1 / x,D,0,1 / x,N,1,0",
        te_csv=HEADER + "D_0=1;N_1;ON",
        ts_csv="name,D_0,N_1 / one,1,1",
        m_json=bma_text({"A": (0, 2, "1"), "B": (0, 2, "")}, [("A", "B", 1)]),
        levels_csv=LEVELS_HEADER + "a,A,2, / a,B,,2",
    )


TISSUE = ("t.sif", "cells.csv", "runs.csv", "pattern.csv", "--rules", "monotone")
INHIBITION = ("--rules", "dominant-inhibition")


@pytest.mark.parametrize("study", [TISSUE, ("g.sif", "runs.csv", "spare.csv", *INHIBITION)])
def test_a_named_state_that_cannot_be_fitted_is_named(tissue, cli, study):
    result = cli("enumerate", *study, "--count")
    assert result.exit_code == 0 and "they are not used: x" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["infer", "g.sif", *RUNS, "e.csv", *INHIBITION], ["e.csv", "dominant-inhibition"]),
        (["infer", "g.sif", *RUNS, "s.csv", *INHIBITION], ["s.csv", "dominant-inhibition"]),
        (["infer", *TISSUE, "te.csv"], ["te.csv", "share their rules"]),
        (["infer", *TISSUE, "ts.csv"], ["ts.csv", "share their rules"]),
        (["infer", "m.json", "levels.csv", "e.csv"], ["e.csv", "multi-level"]),
        (["infer", "m.json", "levels.csv", "s.csv"], ["s.csv", "multi-level"]),
        (["infer", "m.json", "levels.csv", *RUNS], ["runs.csv", "multi-level"]),
        (["infer", "g.sif", "e.csv", "levels.csv"], ["multi-level"]),
        (["infer", "g.sif", "s.csv", "e.csv", "--method", "conflicts"], ["conflicts", "perturbation outcomes"]),
        (["infer", "g.sif", "s.csv", *RUNS, "--method", "conflicts"], ["conflicts", "initial states"]),
        (["infer", "g.sif", "e.csv", *RUNS, "--method", "mcts"], ["--method mcts", "monotone"]),
        (["infer", "g.sif", "e.csv", *RUNS, "--param", "solver=sat"], ["initial states", "solver=clingo"]),
        (["explain", "g.sif", "s.csv", *RUNS, "--param", "solver=sat"], ["initial states", "solver=clingo"]),
        (["enumerate", "g.sif", *RUNS, "--param", "solver=sat"], ["initial states", "solver=clingo"]),
        (["enumerate", "g.sif", "e.csv", *RUNS, "--diverse", "--limit", 2], ["--diverse", "alone"]),
        (["infer", "g.sif", "e.csv", *RUNS, "--minimise", "changes"], ["--minimise changes", "draft"]),
        (["encode", "g.sif", "e.csv", *RUNS], ["encode", "initial states"]),
        (["encode", "g.sif", "s.csv", *RUNS, "--format", "dimacs"], ["encode", "initial states"]),
    ],
)
def test_what_is_not_supported_is_refused_by_name(tissue, cli, arguments, words):
    result = cli(*arguments, *["--out", "r"] * (arguments[0] == "infer"))
    assert result.exit_code == 2 and [word for word in words if word not in result.stderr] == [], result.stderr
