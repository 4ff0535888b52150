"""Every proof that a command states, against brute force from the manual's definitions, on studies read from files."""

import json
import random
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, cached_property
from itertools import combinations, product
from math import prod

import pytest
from networks import brute_trap_spaces, step
from studies import all_rules

import pyinfer
from pyinfer import InputError, Network, Rule

NODES = "ABC"
RANGES = {"OFF": (0, 0), "Some": (0.25, 0.75), "Some/ON": (0.5, 1), "ON": (1, 1)}


@dataclass(frozen=True)
class Case:
    graph: frozenset  # of (source, target, sign)
    pool: frozenset = frozenset()
    necessary: dict = field(default_factory=dict)
    group: dict = field(default_factory=dict)
    resting: dict = field(default_factory=dict)
    rows: dict = field(default_factory=dict)  # ID: clamps, node, outcome, weight
    states: dict = field(default_factory=dict)  # ID: values, weight
    kept: dict = field(default_factory=dict)  # ID: the nodes of a state that count

    def rules(self, node):
        own = {(source, sign) for source, target, sign in self.graph if target == node}
        pooled = {(source, sign) for source, target, sign in self.pool if target == node}
        literals = frozenset((own or {(node, 1)}) | pooled)
        return _rules(node, literals, own <= {(node, 1)}, self.necessary.get(node), self.group.get(node, ()))

    @cached_property
    def models(self):
        return [Network(dict(zip(NODES, rules))) for rules in product(*map(self.rules, NODES))]

    def agreement(self, model, row):
        model = Network({node: model[node] for node in NODES})
        if row in self.states:
            values = self.states[row][0]
            clamps = {node: values.get(node, value) for node, value in self.resting.items()}
            values = {node: values[node] for node in self.kept.get(row, values)}
            points = [s for s in product((0, 1), repeat=3) if step(model, clamps, s) == s]
            return max(
                (sum(s[NODES.index(n)] == v for n, v in values.items()) / len(values) for s in points), default=0
            )
        clamps, node, outcome, _ = self.rows[row]
        spaces = _trap_spaces(tuple(model.values()), frozenset((self.resting | clamps).items()))
        p, (low, high) = sum((0, 1, 0.5)[s[NODES.index(node)]] for s in spaces) / len(spaces), RANGES[outcome]
        return p / low if p < low else (1 - p) / (1 - high) if p > high else 1

    @property
    def weights(self):
        return {row: Fraction(repr(fields[-1])) for row, fields in (self.rows | self.states).items()}

    def score(self, model):
        rest = set((self.resting or dict.fromkeys(model.inputs, 0)).items())
        place = {row: (node, set(clamps.items()) - rest) for row, (clamps, node, *_) in self.rows.items()}
        total = 0
        for row, weight in self.weights.items():
            above = [o for o in place if row in place and place[o][0] == place[row][0] and place[o][1] < place[row][1]]
            total += float(weight) * prod(self.agreement(model, other) for other in (row, *above))
        return total

    def blamed(self, conflict):
        """The rows of a conflict, with its values in place of their states."""
        return {*conflict.rows, *(f"{s}:{n}" for s, n, _ in conflict.values)} - {s for s, _, _ in conflict.values}

    @property
    def parts(self):
        """The weights, with those of a state's values in its place."""
        values = {f"{row}:{n}": self.weights[row] / len(s) for row, (s, _) in self.states.items() for n in s}
        return {row: weight for row, weight in self.weights.items() if row not in self.states} | values

    def cut(self, rows):
        """A case and its rows, from rows of which some are values."""
        kept = {row: {n for n in s if row in rows or f"{row}:{n}" in rows} for row, (s, _) in self.states.items()}
        return replace(self, kept=kept), [row for row in self.weights if row in rows or kept.get(row)]

    def fits(self, rows=None):
        rows = self.weights if rows is None else rows
        if not self.weights.keys() >= set(rows):
            case, rows = self.cut(rows)
            return case.fits(rows)
        return [model for model in self.models if all(self.agreement(model, row) == 1 for row in rows)]

    def write(self, folder):
        lines = [f"{source}\t{sign}\t{target}" for source, target, sign in sorted(self.graph)]
        (folder / "g.sif").write_text("\n".join([*lines, *NODES]) + "\n")
        lines = [
            f"{row}\t{', '.join(f'{n}={v}' for n, v in clamps.items())}\t{node}\t{outcome}\t{weight!r}"
            for row, (clamps, node, outcome, weight) in self.rows.items()
        ]
        (folder / "e.tsv").write_text("\n".join(["ID\tPerturbation\tObserved node\tOutcome\tWeight", *lines]))
        lines = [f"{row},{w!r}," + ",".join(str(s.get(n, "")) for n in NODES) for row, (s, w) in self.states.items()]
        (folder / "s.csv").write_text("\n".join(["name,Weight,A,B,C", *lines]))
        keys = {"network": "g.sif", "evidence": ["e.tsv", "s.csv"][: 1 + bool(self.states)]}
        keys |= {"edge_pool": sorted(self.pool)} | {f"resting.{node}": value for node, value in self.resting.items()}
        keys |= {f"necessary.{node}": [name] for node, name in self.necessary.items()}
        keys |= {f"group.{node}": [names] for node, names in self.group.items()}
        (folder / "study.toml").write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items()))
        return folder / "study.toml"


@cache
def _trap_spaces(rules, clamps):
    return brute_trap_spaces(Network(dict(zip(NODES, rules))), dict(clamps))


@cache
def _rules(node, literals, may_be_input, necessary, group):
    def keeps(rule):
        terms = [{name for name, _ in term} for term in rule.primes()]
        return (
            rule.signs
            and set(rule.literals) <= literals
            and (may_be_input or rule != Rule.copy_of(node))
            and all(necessary in (None, *term) and (term >= set(group) or term.isdisjoint(group)) for term in terms)
        )

    return list(filter(keeps, all_rules(tuple(sorted({name for name, _ in literals})))))


def random_case(seed):
    """A is an input, perhaps at rest or with edges on offer."""
    rng = random.Random(seed)

    def edges(target, count):
        ways = [(1,), (1,), (-1,), (1, -1)]
        return {(source, target, sign) for source in rng.sample(NODES, count) for sign in rng.choice(ways)}

    def values(least, most):
        return {node: rng.randint(0, 1) for node in rng.sample(NODES, rng.randint(least, most))}

    def weight():
        return rng.choice([1, 1, 2.5, 0.1, 1e7, 1e-7])

    while True:
        graph = frozenset(edges("B", rng.randint(1, 2)) | edges("C", rng.randint(2, 3)))
        resting = {"A": rng.randint(0, 1)} if rng.random() < 0.3 else {}
        pool = edges(rng.choice("B" if resting else "AAB"), 1) - graph - {("A", "A", 1)} if rng.random() < 0.5 else ()
        names = sorted({source for source, target, _ in graph if target == "C"})
        case = Case(
            graph,
            frozenset(pool),
            {"C": rng.choice(names)} if rng.random() < 0.5 else {},
            {"C": tuple(rng.sample(names, 2))} if rng.random() < 0.5 else {},
            resting,
            {
                f"r{i}": (values(0, 2), rng.choice(NODES), rng.choice([*RANGES, "ON", "OFF"]), weight())
                for i in range(rng.randint(1, 3))
            },
            {"s": (values(2, 3), weight())} if rng.random() < 0.4 else {},
        )
        if 1 < prod(len(case.rules(node)) for node in NODES) <= 300:
            return case


def features(model):
    terms = (f"{node} <- {Rule.from_terms([term])}" for node, rule in model.items() for term in rule.primes())
    return {*map(str, model.edges()), *terms}


SEEDS = pytest.mark.parametrize("seed", range(60))


@SEEDS
def test_infer(seed, tmp_path):
    case = random_case(seed)
    result, fits = pyinfer.infer(case.write(tmp_path), models=3, minimise="literals", effort=0.02, jobs=1), case.fits()
    assert all(model in case.models for model in result.models)
    assert result.score == pytest.approx(case.score(result.model), rel=1e-12)
    assert result.exact != ("unsatisfiable" if fits else "satisfiable")
    if result.ceiling is not None:
        assert result.ceiling >= max(map(case.score, case.models)) * (1 - 1e-12)
    if result.fits:
        assert all(model in fits for model in result.models) and len(result.models) == min(3, len(fits))
        literals = result.details["simplicity"]["literals"]
        assert literals["proved"] and literals["value"] == min(sum(r.size for r in m.values()) for m in fits)


@SEEDS
def test_explain(seed, tmp_path):
    case = random_case(seed)
    found, fits = pyinfer.explain(case.write(tmp_path), jobs=1), case.fits()
    assert found.exact == ("satisfiable" if fits else "unsatisfiable")
    if fits:
        used = [set(model.edges()) for model in fits]
        assert {tuple(edge.values()) for edge in found.details["required_edges"]} <= set.intersection(*used)
        assert {tuple(edge.values()) for edge in found.details["impossible_edges"]}.isdisjoint(set.union(*used))
        assert all(str(m[n].simplified()) == rule for n, rule in found.details["forced_rules"].items() for m in fits)
        return
    assert found.ceiling >= max(map(case.score, case.models)) * (1 - 1e-12)
    for conflict in found.conflicts:
        rows = case.blamed(conflict)
        assert not (case if conflict.mechanisms else replace(case, necessary={}, group={})).fits(rows)
        assert conflict.minimal and all(case.fits(rows - {row}) for row in rows)
    assert found.details["drop_proved"]
    check_cures(case, found)


def check_cures(case, found):
    """The rows to drop are the lightest, and the edges to add are as the explanation says."""
    weights = case.parts
    drops = (rows for size in range(len(weights) + 1) for rows in combinations(weights, size))
    least = min(sum(map(weights.get, rows)) for rows in drops if case.fits(weights.keys() - rows))
    assert sum(map(weights.get, found.drop)) == least
    if missing := found.details.get("missing_edges"):
        absent = set(product(NODES, NODES, (1, -1))) - case.graph - case.pool
        single = {edge for edge in absent if replace(case, pool=case.pool | {edge}).fits()}
        cures = [{tuple(edge.values()) for edge in cure} for cure in missing["cures"]]
        assert all(replace(case, pool=case.pool | cure).fits() for cure in cures[:2] if len(cure) < 3)
        if missing["minimal"]:
            assert bool(single) == (len(cures[0]) == 1 if cures else False)
        if missing["complete"] and single:
            assert set.union(*cures) == single


@SEEDS
def test_ensemble_and_predict(seed, tmp_path):
    case, rng = random_case(seed), random.Random(seed)
    study, fits = case.write(tmp_path), case.fits()
    stranger = {"A": "A", "B": "A & C | !A & !C", "C": "A | B | C"}
    listed = pyinfer.enumerate_models(study, jobs=1)
    assert (listed.count, listed.complete) == (len(fits), True)
    for models in (fits[:2], rng.sample(case.models, 2), [stranger, *fits[:1]], [*fits[:1], stranger], listed):
        for feature in (
            pyinfer.ensemble(models, study=study).features if fits or (models and models is not listed) else ()
        ):
            shares = {feature.name in features(model) for model in fits}
            expected = {"forced": [{True}], "impossible": [{False}], "not forced": [{False}, {False, True}]}
            assert shares in expected.get(feature.proof, [shares]), feature
    if 0 < len(fits) <= 200:
        found = pyinfer.predict(listed, "B=1", "C")
        asked = replace(case, rows={"q": ({"B": 1}, "C", "ON", 1)})
        truth = [asked.agreement(model, "q") for model in fits]
        assert found.claims[-1].startswith("Proved")
        assert (found.rows[0].low, found.rows[0].high) == pytest.approx((min(truth), max(truth)), abs=1e-6)
        fewer = pyinfer.load(replace(case, rows={"r": ({"C": 1}, "C", "ON", 1)}).write(tmp_path))
        assert not pyinfer.predict(listed, "B=1", "C", study=fewer).claims[-1].startswith("Proved")


def files(folder, **texts):
    """Files named by their keywords, with `_` for the dot and ` / ` between lines."""
    for name, text in texts.items():
        (folder / name.replace("_", ".")).write_text(text.replace(" / ", "\n") + "\n")


HEADER = "Perturbation;Observed node;Outcome / "
STUDY = 'network = "g.sif" / evidence = "e.csv" / '


@pytest.mark.parametrize("graph", ["g.sif", "input.bnet", "constant.bnet"])
@pytest.mark.parametrize("method", ["exact", "genetic"])
def test_inputs_and_constants_take_pool_edges(cli, tmp_path, graph, method):
    files(tmp_path, g_sif="A 1 C / B 1 C", input_bnet="A, A / B, B / C, A | B", constant_bnet="A, A / B, 0 / C, A | B")
    files(tmp_path, e_csv=HEADER + "A=1;B;ON / A=0;B;OFF")
    assert pyinfer.infer(graph, "e.csv", knowledge={"edge_pool": ["A -> B"]}, method=method).model["B"].signs == {
        "A": 1
    }
    assert pyinfer.explain(graph, "e.csv").details["missing_edges"]["cures"][0][0]["target"] == "B"


def test_what_cannot_take_effect_is_named(cli, tmp_path):
    files(
        tmp_path,
        g_sif="A 1 C / B",
        e_csv=HEADER + "A=1;C;ON",
        study_toml=STUDY + 'edge_pool = ["B -> C"] / rules.C = "A"',
    )
    said = cli("enumerate", "study.toml", "--states", "only", "--horizon", 3).stderr
    assert all(text in said for text in ("cannot gain B -> C", "--states has no effect", "--horizon has no effect"))


@pytest.mark.parametrize(
    ("network", "keys", "blamed"),
    [
        ("A, A / B, 0 / C, A & B", "", "B has the fixed rule 0"),
        ("A, A / B, A / C, B", 'rules.B = "B"', "B has the fixed rule B"),
        ("A, A / B, B / C, B", "resting.B = 0", "B rests at 0"),
    ],
)
def test_a_conflict_names_what_is_given(cli, tmp_path, network, keys, blamed):
    files(tmp_path, m_bnet=network, e_csv=HEADER + "A=1;B;ON", study_toml=STUDY.replace("g.sif", "m.bnet") + keys)
    assert blamed in pyinfer.explain("study.toml").conflicts[0].text


def test_noise_is_no_contradiction(cli, tmp_path):
    files(tmp_path, g_sif="A 1 B", e_csv=HEADER + "A=1;B;0.93 / A=0;B;0.04", more_csv=HEADER + "A=0;B;ON")
    result = pyinfer.infer("g.sif", "e.csv", out="r", effort=0.01)
    assert not result.conflicts and not pyinfer.explain("g.sif", "e.csv").drop
    assert "mean squared error of 0.003" in (tmp_path / "r" / "report.html").read_text()
    found = pyinfer.explain("g.sif", ["e.csv", "more.csv"])
    assert [conflict.rows for conflict in found.conflicts] == [("more:1",)] and found.ceiling == 2


def test_each_table_keeps_its_own_way_of_scoring(cli, tmp_path):
    files(tmp_path, e_csv=HEADER + "A=1;C;ON / A=1, B=1;C;ON", md_csv="TR:A,TR:B,DA:ALL,DV:C / 0,0,10,1 / 1,1,10,1")
    found = pyinfer.score({"A": "A", "B": "B", "C": "A & B"}, ["e.csv", "md.csv"])
    assert [row.score for row in found.rows] == [0.5, 0.5, 0, 1]


def test_a_result_predicts_with_its_resting_values(tmp_path):
    result = pyinfer.infer(pyinfer.example("drought", tmp_path), out=tmp_path / "r", effort=0.1)
    assert pyinfer.predict(result, "Light=1").rows == pyinfer.predict(tmp_path / "r", "Light=1").rows
    assert pyinfer.predict(result, "Light=1", "Drought").rows[0].mean == 0


@pytest.mark.parametrize("rows", ["A=1, B=1, C=0;D;ON", "A=1, B=1, C=0;D;ON / A=0, B=0, C=1;D;ON"])
def test_constraints_do_not_thin_an_ensemble(cli, tmp_path, rows):
    files(tmp_path, g_sif="A 1 D / B 1 D / C -1 D", e_csv=HEADER + rows, my_lp=':- #count { J : term("D",J) } != 3.')
    files(tmp_path, more_lp=':- not uses("D","A"). / :- literal("D",J,"B",_), not literal("D",J,"C",0).')
    for constraints in ["more.lp", "my.lp"][: 1 + ("/" not in rows)]:
        pyinfer.encode("g.sif", out="s.lp", force=True)
        allowed = pyinfer.solve(["s.lp", constraints]).models
        result = pyinfer.infer("g.sif", "e.csv", constraints=constraints, models=2, effort=0.05)
        assert len(result.models) == 2 and all(model in allowed for model in result.models)
    assert pyinfer.solve("s.lp").count == 18


def test_weights_reach_a_maxsat_solver_unrounded(cli, tmp_path):
    files(tmp_path, g_sif="A 1 B", e_csv="Weight;" + HEADER + "1e7;A=1;B;ON / 0.5;A=0;B;ON")
    soft = pyinfer.encode("g.sif", "e.csv", format="wcnf").text.splitlines()[-2:]
    assert sorted(int(line.split()[0]) for line in soft) == [1, 20_000_000]


def test_summaries_name_what_was_done(cli, tmp_path):
    files(tmp_path, m_bnet="A, 1 / B, 1 / Out, A | B", s_csv="name,A,B / one,1,1", g_sif="A 1 B")
    assert "pairs" not in cli("screen", "m.bnet", "--readout", "Out", "--singles").stdout
    assert "1 pairs" in cli("screen", "m.bnet", "--readout", "Out", "--perturb", "A KO, B KO").stdout
    pyinfer.convert("m.bnet", "m.json")
    assert cli("attractors", "m.json", "--kind", "fixed", "--count").stdout.startswith("1 fixed point")
    with pytest.raises(InputError, match="dominant-inhibition"):
        pyinfer.infer("g.sif", "s.csv", family="dominant-inhibition")
    with pytest.raises(InputError, match="minimise must be"):
        pyinfer.infer("g.sif", "s.csv", minimise="rules")


def test_an_enumeration_proves_nothing_once_its_study_or_models_change(cli, tmp_path):
    files(tmp_path, g_sif="A 1 C / B 1 C", e_csv=HEADER + "A=0, B=1;C;ON / A=1, B=0;C;ON", study_toml=STUDY)
    files(tmp_path, fewer_csv=HEADER + "A=0, B=1;C;ON", other_csv=HEADER + "A=0, B=1;C;OFF / A=1, B=0;C;OFF")
    pyinfer.enumerate_models("study.toml", out="all")
    assert pyinfer.ensemble("all").complete and pyinfer.ensemble("all", study="study.toml").complete
    for table in ("fewer.csv", "other.csv"):  # the second has one fit too, but another
        assert not pyinfer.ensemble("all", study=pyinfer.load("g.sif", table)).complete
    store = tmp_path / "all" / "models" / "models.tsv"
    store.write_text(store.read_text().replace("A | B", "A"))
    assert not pyinfer.ensemble("all").complete


def test_states_that_no_run_uses_are_named(cli, tmp_path):
    files(
        tmp_path, g_sif="A 1 A / A 1 B", runs_csv="initial,target / s,e", named_csv="state,A,B / s,1,0 / e,1,1 / x,0,1"
    )
    said = cli("enumerate", "g.sif", "runs.csv", "named.csv", "--rules", "dominant-inhibition").stderr
    assert "they are not used: x" in said


def test_a_steady_state_has_its_inputs_at_rest(cli, tmp_path):
    files(tmp_path, s_csv="name,S,B / rest,,0 / on,1,1 / wrong,,1")
    found = pyinfer.score({"S": "S", "B": "S"}, "s.csv", knowledge={"resting": {"S": 0}}, states="only")
    assert [row.agreement for row in found.rows] == [1, 1, 0]


@pytest.mark.parametrize("method", ["auto", "genetic"])
def test_a_necessary_regulator_stays_when_its_group_is_dropped(cli, tmp_path, method):
    files(tmp_path, g_sif="A 1 C / B 1 C / D 1 C", e_csv=HEADER + "A=1, B=1, D=0;C;0.9 / A=0, B=0, D=1;C;0.9")
    known = {"necessary": {"C": ["A"]}, "group": {"C": [["A", "B"]]}}
    found = pyinfer.infer("g.sif", "e.csv", knowledge=known, method=method, models=3, effort=0.05)
    assert {str(model["C"].simplified()) for model in found.models} <= {"A & B", "A & B & D"} and found.models
