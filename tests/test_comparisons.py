"""Relative outcomes, alone and beside other evidence, against brute force from the manual."""

import random
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import combinations

import pytest
from test_claims import NODES, Case, _trap_spaces, files, random_case
from test_mixing import keys

import pyinfer
from pyinfer import InputError
from pyinfer.asp.evidence import outcomes

WORDS = {1: "higher than", -1: "lower than", 0: "same as"}
HEADER = "ID;Perturbation;Observed node;Outcome / "


@dataclass(frozen=True)
class Compared(Case):
    controls: dict = field(default_factory=dict)  # ID: clamps, node
    relative: dict = field(default_factory=dict)  # ID: clamps, node, sign, the other ID, weight

    @property
    def weights(self):
        return super().weights | {row: Fraction(repr(fields[-1])) for row, fields in self.relative.items()}

    def mean(self, model, clamps, node):
        spaces = _trap_spaces(tuple(model[n] for n in NODES), frozenset((self.resting | clamps).items()))
        return Fraction(sum((0, 2, 1)[space[NODES.index(node)]] for space in spaces), 2 * len(spaces))

    def gap(self, model, clamps, node, other):
        theirs = (self.rows | self.controls | self.relative)[other][:2]
        return self.mean(model, clamps, node) - self.mean(model, *theirs)

    def agreement(self, model, row):
        if row not in self.relative:
            return super().agreement(model, row)
        clamps, node, sign, other, _ = self.relative[row]
        gap = self.gap(model, clamps, node, other)
        return float(gap * sign > 0 if sign else 1 - abs(gap))

    @cached_property
    def best(self):
        return max(map(self.score, self.models))

    def write(self, folder):
        study = super().write(folder)
        rows = {row: (*side, "", 1) for row, side in self.controls.items()}
        rows |= {row: (c, n, f"{WORDS[sign]} {other}", w) for row, (c, n, sign, other, w) in self.relative.items()}
        with (folder / "e.tsv").open("a") as table:
            for row, (clamps, *rest) in rows.items():
                table.write("\n" + "\t".join([row, ", ".join(f"{n}={v}" for n, v in clamps.items()), *map(str, rest)]))
        return study


def random_comparisons(seed):
    """Most comparisons are true of one model, so that about half of the studies have a fit."""
    rng, plain = random.Random(f"compared {seed}"), random_case(seed)
    case = Compared(plain.graph, plain.pool, plain.necessary, plain.group, plain.resting)
    if seed % 2:
        case = replace(case, rows={row: (*fields[:3], 1) for row, fields in list(plain.rows.items())[:2]})
        case = replace(case, states={row: (values, 1) for row, (values, _) in plain.states.items()})
    truth = rng.choice(case.fits() or case.models)

    def side():
        return {node: rng.randint(0, 1) for node in rng.sample(NODES, rng.choice([0, 1, 1, 2]))}, rng.choice("BCC")

    case.controls["wt"] = side()
    for i in range(rng.randint(2, 4)):
        own, other = side(), rng.choice([*case.rows, "wt", *case.relative]) if i else "wt"
        gap = case.gap(truth, *own, other)
        sign = rng.choice(list(WORDS)) if rng.random() < 0.3 else (gap > 0) - (gap < 0)
        case.relative[f"c{i}"] = (*own, sign, other, rng.choice([1, 1, 2.5, 0.1]))
    return case


SEEDS = pytest.mark.parametrize("seed", range(20))


@SEEDS
def test_score(seed, tmp_path):
    case = random_comparisons(seed)
    study = pyinfer.load(case.write(tmp_path))
    for model in case.models[:: 1 + len(case.models) // 10]:
        found, expected = pyinfer.score(model, study), {row: case.agreement(model, row) for row in case.weights}
        assert (found.score, found.max_score) == pytest.approx((case.score(model), float(sum(case.weights.values()))))
        assert {row.id: row.agreement for row in found.rows} == pytest.approx(expected)
        assert found.fits == all(share == 1 for share in expected.values())


@SEEDS
@pytest.mark.parametrize("method", ["genetic", "auto"])
def test_infer(seed, method, tmp_path):
    case = random_comparisons(seed)
    result, fits = pyinfer.infer(case.write(tmp_path), method=method, models=2, effort=0.03, jobs=1), case.fits()
    assert result.exact != ("unsatisfiable" if fits else "satisfiable")
    assert result.ceiling is None or result.ceiling >= case.best - 1e-9
    assert result.model in (fits or case.models) and result.fits == bool(fits)
    assert result.score == pytest.approx(case.best)


@SEEDS
@pytest.mark.parametrize("censuses", [outcomes.CENSUS_SIZES, (1,)])
def test_enumerate(seed, censuses, tmp_path, monkeypatch):
    """Small censuses stand for networks with many trap spaces."""
    monkeypatch.setattr(outcomes, "CENSUS_SIZES", censuses)
    case = random_comparisons(seed)
    listed = pyinfer.enumerate_models(case.write(tmp_path), jobs=1)
    assert keys(listed.models) == keys(case.fits()) and listed.complete


@SEEDS
def test_explain(seed, tmp_path):
    case = random_comparisons(seed)
    found, fits, weights = pyinfer.explain(case.write(tmp_path), jobs=1), case.fits(), case.weights
    assert found.exact == ("satisfiable" if fits else "unsatisfiable")
    assert found.ceiling >= case.best - 1e-9 and bool(found.conflicts) != bool(fits)
    for conflict in found.conflicts:
        assert not (case if conflict.mechanisms else replace(case, necessary={}, group={})).fits(conflict.rows)
        assert conflict.minimal and all(case.fits(set(conflict.rows) - {row}) for row in conflict.rows)
    drops = (rows for size in range(len(weights) + 1) for rows in combinations(weights, size))
    least = min(sum(map(weights.get, rows)) for rows in drops if case.fits(weights.keys() - rows))
    assert sum(map(weights.get, found.drop)) == least


@pytest.mark.parametrize(
    "rows",
    [
        "a;I1=1;C;ON / b;I0=1;C;higher than a",
        "a;;C;higher than b / b;I0=1;C;same as c / c;I1=1;C;higher than a",
        "a;;C;0..0.5 / b;I0=1;C;lower than a / c;I1=1;C;same as b / d;I1=1;C;Some/ON",
    ],
)
def test_an_impossible_order_is_proved_however_many_trap_spaces_there_are(rows, tmp_path):
    files(tmp_path, g_sif=" / ".join(f"I{i} ? C" for i in range(6)), e_csv=HEADER + rows)
    found = pyinfer.explain(tmp_path / "g.sif", tmp_path / "e.csv", effort=0.2, jobs=1)
    assert found.exact == "unsatisfiable" and len(found.conflicts[0].rows) == rows.count("/ ") + 1


@pytest.fixture
def small(tmp_path):
    rows = "wt;A=1, B=1;C; / a;A=0, B=1;C;Lower  than WT / b;A=1, B=0;C;same as wt / off;A=0, B=0;C;OFF"
    files(tmp_path, g_sif="A 1 C / B 1 C", m_bnet="A, A / B, B / C, A & B", e_csv=HEADER + rows)
    return tmp_path / "g.sif", tmp_path / "e.csv"


def test_analyses_and_the_report(small, tmp_path):
    result = pyinfer.infer(*small, out=tmp_path / "out", jobs=1)
    assert str(result.model["C"]) == "A" and result.max_score == 3
    assert all("0 vs 1" in (tmp_path / "out" / name).read_text() for name in ("report.html", "experiments.tsv"))
    assert pyinfer.predict(tmp_path / "out", against=small[1]).quality == 1
    assert pyinfer.predict(tmp_path / "m.bnet", against=small[1]).quality == pytest.approx(2 / 3)
    listed = pyinfer.enumerate_models(*small, jobs=1)
    assert {feature.name: feature.proof for feature in pyinfer.ensemble(listed).features}["A -> C"] == "forced"
    assert pyinfer.cross_validate(*small, folds=3, effort=0.02, jobs=1).overall[0].rows == 3
    with pytest.raises(InputError, match="relative outcomes cannot be encoded"):
        pyinfer.encode(*small)


def test_a_row_is_looked_for_in_its_own_table_first(small, tmp_path):
    rows = "wt;A=0, B=1;C; / x;A=1, B=1;C;higher than wt / y;A=1, B=1;C;same as e:wt / z;A=1, B=0;C;same as off"
    files(tmp_path, f_csv=f"{HEADER}{rows} / a;A=1, B=1;C;ON")
    rows = pyinfer.score(tmp_path / "m.bnet", [small[1], tmp_path / "f.csv"]).rows
    assert {row.id for row in rows if row.met} == {"e:a", "e:off", "f:a", "f:x", "f:y", "f:z"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("ctrl;;C;ON / a;A=1;C;higher than ctlr", "no experiment 'ctlr'"),
        ("a;;C;ON / b;A=1;C;higher than", "no experiment ''"),
        ("a;;C;ON / b;A=1;C;same as b", "compared with itself"),
        ("a;;C;ON / b;A=1;C;lower than a / a;B=1;C;ON", "several rows have the ID 'a'"),
        ("a;;C;ON / b;A=1;C;", "expected an outcome"),
    ],
)
def test_errors_are_located(rows, message, small, tmp_path):
    files(tmp_path, e_csv=HEADER + rows)
    with pytest.raises(InputError, match=rf"e\.csv:3: .*{message}"):
        pyinfer.load(*small)
