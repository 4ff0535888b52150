"""Flipped signs and definite edges."""

from dataclasses import replace

import pytest
from test_claims import HEADER, files, random_case
from test_mixing import keys

import pyinfer
from pyinfer import InputError


def rules_of(node, *arguments, **options):
    return {str(model[node].simplified()) for model in pyinfer.enumerate_models(*arguments, jobs=1, **options).models}


@pytest.mark.parametrize("seed", range(16))
def test_flipping_is_a_pool_of_the_opposites(seed, tmp_path):
    case = random_case(seed)
    kept = sorted({source for source, target, _ in case.graph if target == "C"})[:2]  # so that the models stay few
    graph = frozenset(edge for edge in case.graph if edge[1] == "B" or edge[0] in kept)
    case = replace(case, graph=graph, necessary={}, group={"C": tuple(kept)} if seed % 2 else {})
    inputs = {node for node in "ABC" if {edge for edge in graph if edge[1] == node} <= {(node, node, 1)}}
    pooled = replace(case, pool=case.pool | {(a, b, -sign) for a, b, sign in graph if b not in inputs} - graph)
    study = pyinfer.load(case.write(tmp_path), flip_signs=True)
    assert {(a, node, sign) for node, rules in study.space.items() for a, sign in rules.pool} == pooled.pool
    assert keys(pyinfer.enumerate_models(study, jobs=1).models) == keys(pooled.fits())


def test_inputs_and_given_rules_gain_nothing(tmp_path, caplog):
    study = 'network = "m.bnet" / flip_signs = true / fixed = ["B"] / rules.C = "B"'
    files(tmp_path, m_bnet="A, A / B, A / C, A & B / D, !C / E, 1", s_toml=study)
    space = pyinfer.load(tmp_path / "s.toml").space
    assert "gain" not in caplog.text.replace(str(tmp_path), "")
    assert space.inputs == ("A",) and {n: rules.pool for n, rules in space.items() if rules.pool} == {"D": {("C", 1)}}


def test_a_flipped_input_stays_in_its_gate(tmp_path):
    files(tmp_path, g_sif="A 1 and1 / B 1 and1 / and1 1 C", e_csv=HEADER + "A=0, B=1;C;ON / A=1, B=1;C;OFF")
    found = rules_of("C", tmp_path / "g.sif", tmp_path / "e.csv", flip_signs=True)
    assert "!A & B" in found and "!A" not in found


@pytest.mark.parametrize("example", ["segment-polarity", "growth-levels"])
def test_other_families_refuse_flipping(example, cli, tmp_path):
    cli("example", example, "study")
    with pytest.raises(InputError, match="--flip-signs"):
        pyinfer.load(tmp_path / "study" / "study.toml", flip_signs=True)


@pytest.mark.parametrize(
    ("case", "draft", "steps", "changes"),
    [("modrev_toy", "model.bnet", "sync", 2), ("modrev_cell_cycle", "model_async.bnet", "async", 1)],
)
def test_repairs_are_as_small_as_modrevs(case, draft, steps, changes, data):
    folder = data / "dynamics" / case
    result = pyinfer.infer(folder / draft, folder / f"{steps}.csv", steps=steps, flip_signs=True, minimise="changes")
    assert result.fits and len(result.changes.rules) <= changes


EDGES = "source,sign,target,Definite / "


def test_definite_edges_regulate(tmp_path):
    files(tmp_path, g_csv=EDGES + "A,1,A,yes / A,1,C,TRUE / B,1,C, / A,1,and1,0 / B,1,and1,no / and1,1,D,1")
    space = pyinfer.load(tmp_path / "g.csv").space
    assert set(space.inputs) == {"A", "B"} and space["D"].required == {"A", "B"}
    assert rules_of("C", tmp_path / "g.csv") == {"A", "A & B", "A | B"}
    files(tmp_path, g_csv=EDGES + "A,1,C,yes / B,1,C,maybe")
    with pytest.raises(InputError, match=r"g\.csv:3: expected yes, no"):
        pyinfer.load(tmp_path / "g.csv")


def test_convert_keeps_definite_edges_or_says_so(tmp_path, caplog):
    files(tmp_path, g_csv=EDGES + "A,1,A,yes / A,1,C,yes / B,1,C,no")
    for name in ("copy.csv", "copy.aeon"):
        pyinfer.convert(tmp_path / "g.csv", tmp_path / name)
        assert rules_of("C", tmp_path / name) == {"A", "A & B", "A | B"}
    assert "does not hold" not in caplog.text
    pyinfer.convert(tmp_path / "g.csv", tmp_path / "copy.sif")
    assert "does not hold the required edges of A, C" in caplog.text
