"""Series and properties, read from files, against brute force from the manual's definitions."""

import random
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import product

import numpy as np
import pytest
from networks import brute_trap_spaces, rule_from_table
from studies import all_rules
from trajectory_cases import follow

import pyinfer
from pyinfer import Network
from pyinfer.evidence.properties import WITH_LIST, WITH_START, WORDING
from pyinfer.scoring import series as series_scoring

NODES = "ABC"
STATES = list(product((0, 1), repeat=3))
RISING, FALLING = 2, 3


@cache
def table_of(rules, clamps, nodes=NODES):
    held = dict(clamps)
    states = product((0, 1), repeat=len(nodes))
    return {s: tuple(held.get(n, rule(dict(zip(nodes, s)))) for n, rule in zip(nodes, rules)) for s in states}


@cache
def permissive(rules, clamps, start, nodes=NODES):
    """The states that can be reached, by the definition of Paulevé et al. (2020), with rising and falling nodes."""
    after, seen, stack = table_of(rules, clamps, nodes), {start}, [start]
    while stack:
        state = stack.pop()
        results = [after[view] for view in product(*((value,) if value < 2 else (0, 1) for value in state))]
        for i, value in enumerate(state):
            moves = {RISING: [1], FALLING: [0]}.get(value, [])
            moves += [RISING] * (value in (0, FALLING) and any(result[i] for result in results))
            moves += [FALLING] * (value in (1, RISING) and not all(result[i] for result in results))
            stack += (new := [s for move in moves if (s := (*state[:i], move, *state[i + 1 :])) not in seen])
            seen.update(new)
    return frozenset(state for state in seen if max(state) < 2)


def obeys(state, values):
    return all(state[NODES.index(node)] == value for node, value in dict(values).items())


@cache
def successors(rules, clamps, start, steps, gap):
    if steps == "any":
        return frozenset(state for state in permissive(rules, clamps, start) if obeys(state, clamps))
    after, states = table_of(rules, clamps), {start}
    for _ in range(gap):
        if steps == "sync":
            states = {after[state] for state in states}
        else:
            moved = {(*s[:i], after[s][i], *s[i + 1 :]) for s in states for i in range(3)} | states
            states = {tuple(dict(clamps).get(node, value) for node, value in zip(NODES, s)) for s in moved}
    return frozenset(states)


@cache
def minimal_spaces(rules, clamps):
    return brute_trap_spaces(Network(dict(zip(NODES, rules))), dict(clamps))


@dataclass(frozen=True)
class Case:
    graph: frozenset
    steps: str = "any"
    points: dict = field(default_factory=dict)  # ID: series, clamps, time, values, fixed, weight
    states: dict = field(default_factory=dict)  # name: values
    properties: dict = field(default_factory=dict)  # ID: kind, start, ends, clamps, weight

    @cached_property
    def models(self):
        def rules(node):
            literals = {(source, sign) for source, target, sign in self.graph if target == node}
            return [r for r in all_rules(tuple(sorted(dict(literals)))) if set(r.literals) <= literals]

        return list(product(*map(rules, NODES)))

    @property
    def weights(self):
        return {row: fields[-1] for row, fields in (self.points | self.properties).items()}

    def only(self, rows):
        parts = (
            {row: fields for row, fields in part.items() if row in rows} for part in (self.points, self.properties)
        )
        return replace(self, **dict(zip(("points", "properties"), parts)))

    def best_run(self, rules, name):
        """Fewest states that are not fixed but should be, then most points; and whether every row is met."""
        points = sorted((fields for fields in self.points.values() if fields[0] == name), key=lambda p: p[2])
        clamps, best, before = points[0][1], None, None
        for _, _, time, values, fixed, weight in points:
            reached = {}
            if best is None:
                held = [(n, v) for n, v in clamps if abs(values.get(n, v) - v) < 0.5]
                reached = {state: (0, 0, True) for state in STATES if obeys(state, held)}
            for state, merit in (best or {}).items():
                for new in successors(rules, clamps, state, self.steps, time - before):
                    reached[new] = max(reached.get(new, merit), merit)
            best, before = {}, time
            for state, (lapses, total, met) in reached.items():
                after = table_of(rules, clamps)[state]
                moves = fixed and any(a != b for n, a, b in zip(NODES, state, after) if n not in dict(clamps))
                agreed = 0 if moves else 1 - np.mean([(state[NODES.index(n)] - v) ** 2 for n, v in values.items()])
                best[state] = (lapses - moves, round(total + weight * agreed, 9), met and agreed == 1)
        return max(best.values())[1:]

    def holds(self, rules, row, completion):
        kind, start, ends, clamps, _ = self.properties[row]
        x, y, after = completion.get(start), completion.get(ends[0]), table_of(rules, clamps)
        if kind in WITH_LIST:
            points = (s for s in (permissive(rules, clamps, x) if start else STATES) if after[s] == s)
            return all(any(obeys(point, self.states[end]) for end in ends) for point in points)
        if kind in ("reach", "no_reach"):
            return (y in successors(rules, clamps, x, "any", 1)) == (kind == "reach")
        if kind == "in_attractor":
            return any(all(v in (2, own) for v, own in zip(space, y)) for space in minimal_spaces(rules, clamps))
        if kind == "trap_space":
            return all(obeys(state, self.states[ends[0]]) for state in permissive(rules, clamps, y))
        return x != y if kind == "differ" else after[y] == y

    def best_completion(self, rules):
        options = ([state for state in STATES if obeys(state, values)] for values in self.states.values())
        held = (
            [r for r in self.properties if self.holds(rules, r, dict(zip(self.states, c)))] for c in product(*options)
        )
        return max((sum(self.weights[row] for row in rows), len(rows) == len(self.properties)) for rows in held)

    def judge(self, rules):
        parts = [self.best_run(rules, name) for name in {fields[0] for fields in self.points.values()}]
        parts += [self.best_completion(rules)] * bool(self.properties)
        return sum(points for points, _ in parts), all(met for _, met in parts)

    @cached_property
    def fits(self):
        return [rules for rules in self.models if self.judge(rules)[1]]

    def load(self, folder):
        def spelt(clamps):
            return "; ".join(f"{node}={value}" for node, value in sorted(clamps))

        def cells(values):
            return [values.get(node, "") for node in NODES]

        named = {name for _, start, ends, *_ in self.properties.values() for name in (start, *ends)}
        tables = {
            "t.tsv": [("ID", "Series", "Perturbation", "Time", "Fixed point", "Weight", *NODES)]
            + [(row, s, spelt(c), t, "yes" * f, w, *cells(v)) for row, (s, c, t, v, f, w) in self.points.items()],
            "s.tsv": [("name", *NODES)] + [(name, *cells(v)) for name, v in self.states.items() if name in named],
            "p.tsv": [("ID", "Property", "From", "To", "Perturbation", "Weight")]
            + [(row, k, x or "", " ".join(ys), spelt(c), w) for row, (k, x, ys, c, w) in self.properties.items()],
            "g.sif": [(source, sign, target) for source, target, sign in sorted(self.graph)],
        }
        for name, rows in tables.items():
            (folder / name).write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
        evidence = [folder / name for name, rows in tables.items() if name != "g.sif" and rows[1:]]
        return pyinfer.load(
            folder / "g.sif", evidence, allow_constants=True, **{"steps": self.steps} if self.points else {}
        )


def random_case(seed, measured=False):
    rng = random.Random(seed)

    def some_values(least=1):
        return {
            node: rng.choice([0, 1, 0.2, 0.5, 0.9][: 5 if measured else 2])
            for node in rng.sample(NODES, rng.randint(least, 3))
        }

    def some_clamps():
        return frozenset([(rng.choice(NODES), rng.randrange(2))] * (rng.random() < 0.3))

    graph = frozenset(
        (source, node, sign)
        for node, width in zip(NODES, rng.sample([1, 2, 2], 3))
        for source in rng.sample(NODES, width)
        for sign in rng.choice([[1], [1], [-1], [-1], [1, -1][: 3 - width]])
    )
    case = Case(graph, ("any", "sync", "async")[seed % 3])
    for name in "uv"[: rng.randint(1, 2) if measured or seed % 4 else 0]:
        clamps = some_clamps()
        for time in sorted(rng.sample(range(6), rng.randint(2, 3))):
            case.points[f"{name}{time}"] = (
                name,
                clamps,
                time,
                some_values(),
                rng.random() < 0.15,
                rng.choice([1, 1, 2.5]),
            )
    if seed % 4 < 2 and not measured:
        case.states.update({name: some_values(2 - (name == "x")) for name in "xyz"})
        for number in range(rng.randint(1, 4)):
            kind, (start, *ends) = rng.choice(list(WORDING)), rng.sample("xyz", 3)
            ends, start = ends if kind in WITH_LIST else ends[:1], start if kind in WITH_START else None
            case.properties[f"p{number}"] = (kind, start, ends, some_clamps(), rng.choice([1, 1, 3]))
    return case


def rules_of(model):
    return tuple(model[node] for node in NODES)


SEEDS = range(48)


@pytest.mark.parametrize("measured", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_scores(seed, measured, tmp_path, monkeypatch):
    """Half of them start from the kernel's runs, as large studies do."""
    monkeypatch.setattr(series_scoring, "SMALL", 1000 * (seed // 12 % 2))
    study = (case := random_case(seed, measured)).load(tmp_path)
    for rules in random.Random(seed).sample(case.models, 6):
        found, (points, fits) = pyinfer.score(dict(zip(NODES, rules)), study), case.judge(rules)
        assert (found.score, found.fits) == (pytest.approx(points), fits)


@pytest.mark.parametrize("seed", range(150))
def test_the_kernel_gives_only_runs_that_exist(seed, tmp_path):
    (block,) = (case := random_case(seed, measured=True)).load(tmp_path).evidence
    for rules in random.Random(seed).sample(case.models, 6):
        for name, run in series_scoring._decoded(Network(dict(zip(NODES, rules))), block).items():
            course, states = block.courses[name], [tuple(state[node] for node in NODES) for state in run.states]
            for before, after, gap in zip(states, states[1:], np.diff(course.ticks).tolist()):
                assert after in successors(rules, course.condition, before, case.steps, gap)


@pytest.mark.parametrize("seed", SEEDS)
def test_enumerate(seed, tmp_path):
    study = (case := random_case(seed)).load(tmp_path)
    counted = pyinfer.enumerate_models(study, count=True, parameters={"solver": "sat" if seed % 5 == 0 else "clingo"})
    listed = pyinfer.enumerate_models(study)
    assert counted.complete and listed.complete and counted.count == listed.count == len(case.fits)
    assert set(map(rules_of, listed.models)) == set(case.fits)


@pytest.mark.parametrize("seed", SEEDS)
def test_explain(seed, tmp_path):
    found = pyinfer.explain((case := random_case(seed)).load(tmp_path))
    assert found.exact == ("satisfiable" if case.fits else "unsatisfiable")
    assert bool(found.conflicts) != bool(case.fits)
    for conflict in found.conflicts:
        assert conflict.minimal and not case.only(conflict.rows).fits
        assert all(case.only(set(conflict.rows) - {row}).fits for row in conflict.rows)
    assert case.only(case.weights.keys() - set(found.drop)).fits
    for edge in found.details.get("required_edges", ()):
        assert all((edge["source"], edge["sign"]) in rules[NODES.index(edge["target"])].literals for rules in case.fits)


@pytest.mark.parametrize(("method", "measured"), [("auto", True), ("auto", False), ("genetic", False)])
@pytest.mark.parametrize("seed", range(24))
def test_infer_finds_the_best_score(seed, method, measured, tmp_path):
    study = (case := random_case(seed, measured)).load(tmp_path)
    result, best = (
        pyinfer.infer(study, method=method, effort=1 if method == "auto" else 0.02, jobs=1),
        max(case.judge(m)[0] for m in case.models),
    )
    assert result.score == pytest.approx(case.judge(rules_of(result.model))[0])
    assert result.ceiling is None or result.ceiling >= best - 1e-9
    assert result.score == pytest.approx(best)
    assert method == "genetic" or result.fits or result.ceiling == result.score


@pytest.mark.parametrize("seed", range(0, 36, 2))
def test_beside_other_evidence(seed, tmp_path):
    """The fits of a mix are those that its parts share; the other kinds have their own tests."""
    case, rng = random_case(seed), random.Random(seed)
    case.load(tmp_path)
    rules, start = rng.choice(case.fits or case.models), rng.choice(STATES)
    cycle = ["".join(map(str, state)) for state in follow(table_of(rules, frozenset()).get, start)[0]]
    others = [
        {"species": list(NODES), "initial_states": ["".join(map(str, start))], "attractors": [{"states": cycle}]},
        {"on": {"ID": "on", "Perturbation": "A=1", "Node": "B", "Outcome": ""}}
        | {"off": {"ID": "off", "Perturbation": "A=0", "Node": "B", "Outcome": "same as on"}},
    ][seed % 3 == 0 : 1 + (seed % 3 < 2)]
    own = [tmp_path / name for name in ("t.tsv",) * bool(case.points) + ("s.tsv", "p.tsv") * bool(case.properties)]
    options = {"allow_constants": True, "family": "monotone"} | ({"steps": case.steps} if case.points else {})
    apart = pyinfer.load(tmp_path / "g.sif", others, allow_constants=True, family="monotone")
    expected = {rules for rules in case.fits if pyinfer.score(dict(zip(NODES, rules)), apart).fits}
    found = pyinfer.enumerate_models(tmp_path / "g.sif", [*own, *others], **options)
    assert found.complete and set(map(rules_of, found.models)) == expected
    assert pyinfer.infer(tmp_path / "g.sif", [*own, *others], method="exact", **options).fits == bool(expected)


def random_network(rng, size):
    nodes = [f"n{i}" for i in range(size)]
    return Network(
        {n: rule_from_table(rng.sample(nodes, 3), rng.getrandbits(8) & rng.getrandbits(8) ^ 128) for n in nodes}
    )


@pytest.mark.parametrize("seed", range(8))
def test_reachability_is_that_of_mpbn(seed):
    """On networks large enough for a test of several rounds; by the solver, for both signs, and by the kernel."""
    mpbn, rng = pytest.importorskip("mpbn"), random.Random(seed)
    network = random_network(rng, 7)
    peer = mpbn.MPBooleanNetwork(network.formulas())
    states = {f"s{i}": {node: rng.randrange(2) for node in network} for i in range(7)}
    pairs = [(x, y) for x in states for y in states if x != y]
    expected = [bool(peer.reachability(states[x], states[y])) for x, y in pairs]
    for kind in ("reach", "no_reach"):
        table = {f"{x}{y}": {"Property": kind, "From": x, "To": y} for x, y in pairs}
        assert [row.met == (kind == "reach") for row in pyinfer.score(network, [states, table]).rows] == expected
    table = {(x, y, t): {"Series": x + y, "Time": t, **states[s]} for x, y in pairs for t, s in enumerate((x, y))}
    (block,) = pyinfer.load(network, table).evidence
    assert [run.best for run in series_scoring._decoded(network, block).values()] == expected
