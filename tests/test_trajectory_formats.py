"""Reading studies of trajectories: the ways to state them, and located errors."""

import json

import pytest

import pyinfer
from pyinfer.formats.study.tissue import read_model
from pyinfer.runtime.errors import InputError

EVIDENCE = {
    "species": ["A", "B"],
    "initial_states": ["10", "01", "11"],
    "attractors": [{"states": ["10", "01"], "count": 2}, {"states": ["11"], "count": 1}],
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Write files, whose names have _ for the dot, and load the first with `evidence`."""
    monkeypatch.chdir(tmp_path)

    def write_and_load(evidence=None, options=None, **files):
        for name, text in files.items():
            (tmp_path / name.replace("_", ".")).write_text(text)
        return pyinfer.load(next(iter(files)).replace("_", "."), evidence, **options or {})

    return write_and_load


def names(interactions):
    return sorted(map(str, interactions))


def test_json_strings_and_named_states_say_the_same(load):
    expected = load(data_json=json.dumps(EVIDENCE))
    assert len(expected.space.candidates) == 8
    strings = load(
        study_toml='species = ["A", "B"]\nevidence = "rows.csv"',
        rows_csv="Results\n\nCondition;Initial;Target;Count\ncondition 1;10 01 11;10 01;2\ncondition 1;;11;1\n",
    )
    named = load(
        study_toml='evidence = ["rows.csv", "states.csv"]',
        rows_csv="condition,initial,target\ncondition 1,a b,b a\ncondition 1,both,both\n",
        states_csv="state,A,B\na,ON,0\nb,0,1\nboth,1,1\n",
    )
    assert strings.experiments == named.experiments == expected.experiments


@pytest.mark.parametrize(
    ("change", "marker", "message"),
    [
        ({"initial_states": ["10", "011", "11"]}, '"011"', "has length 3"),
        ({"initial_states": ["10", "02", "11"]}, '"02"', "needs a 0 or 1"),
        ({"initial_states": ["10", "01"]}, '"attractors"', "add up to 3, but it has 2 initial states"),
        ({"held_at_0": ["Bb"]}, '"Bb"', "'Bb' is not a node .* mean 'B'"),
        ({"initial_states": [10, 1, 11]}, '"initial_states"', "must be a list such as"),
        ({"attractors": [{"states": ["11"], "count": 2.5}]}, '"attractors"', "whole number"),
        ({"attractors": [{"states": ["11", "11"], "count": 3}]}, '"attractors"', "each of its states once"),
    ],
)
def test_json_errors_are_located(load, change, marker, message):
    text = json.dumps(EVIDENCE | change, indent=1)
    line = text[: text.index(marker)].count("\n") + 1
    with pytest.raises(InputError, match=rf"data.json:{line}: .*{message}"):
        load(data_json=text)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("states.csv", "initial,WG,0,0,0,0", "initial,WG,0,0,0", r"states.csv:2: .*59 of 60 values; add WG_3"),
        ("states.csv", "initial,WG,0,0,0,0", "initial,WG,0,0,0,0,1", r"states.csv:3: .*past the last"),
        ("states.csv", "initial,WG,0,0,0,0\n", "", r"states.csv:2: state 'initial' has 56 of 60 values; add WG_0"),
        ("states.csv", "initial,SMO,", "initial,SMOO,", r"states.csv:11: 'SMOO' .* mean 'SMO'"),
        ("states.csv", "initial,SLP,1,1", "initial,SLP,0,1", r"conditions.csv:2: SLP is constant at 1100"),
        ("conditions.csv", "en EN", "en ENN", r"conditions.csv:4: 'ENN' is not a node"),
        ("conditions.csv", "HH,initial,", "HH,initail,", r"conditions.csv:5: .*mean 'initial'"),
        (
            "conditions.csv",
            "wild_type,,initial,wild_type_target",
            "wild_type,,initial,",
            r"conditions.csv:2: .*add up to 0",
        ),
        ("candidates.csv", "wg,+,CI\n", "wg,+,CI|EN\n", r"candidates.csv:2: expected a term"),
        ("candidates.csv", "wg,+,CI\n", "SLP,+,CI\n", r"candidates.csv:2: .*constant species"),
        ("prespecified.csv", "WG,+,wg", "WG,+,wgg", r"prespecified.csv:2: 'wgg'"),
        ("neighbours.csv", "3,2", "4,2", r"neighbours.csv:7: there is no cell '4'"),
        ("species.csv", "1100", "110", r"species.csv:16: SLP needs a 0 or 1 for each of 4 cells"),
        ("study.toml", "candidates =", "candidats =", r"study.toml:13: unknown key .* mean 'candidates'"),
    ],
)
def test_table_errors_are_located(tmp_path, file, old, new, message):
    study = pyinfer.example("segment-polarity", tmp_path)
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        pyinfer.load(study)


def test_a_species_that_the_network_lacks_is_located(load, cli):
    with pytest.raises(InputError, match=r"data.json:4: unknown species: 'B'"):
        load("data.json", graph_sif="A 1 C\nC 1 A\n", data_json=json.dumps(EVIDENCE, indent=1))
    assert cli("score", "graph.sif", "data.json").exit_code == 2


def test_clamps_hold_a_species_everywhere_or_a_node(tmp_path):
    study = pyinfer.example("segment-polarity", tmp_path)
    rows = "held at 1,perturbation,initial,target\nWG_2,wg KO,initial,knockout_target\n"
    (tmp_path / "conditions.csv").write_text(rows)
    assert pyinfer.load(study).experiments[0].clamps == {0: 0, 1: 0, 2: 0, 3: 0, 6: 1}


def test_kinds_generate_the_published_candidates_of_one_literal(tmp_path):
    study = pyinfer.example("segment-polarity", tmp_path)
    listed = pyinfer.load(study).space.candidates
    targets = pyinfer.load(study).space.tissue.species
    excluded = [f"{target} {term}" for target in targets for term in ("+ CIR", "- CIA")]
    blocks = f"""
        exclude = {excluded}
        generate = [
            {{ sources = "internal", targets = ["gene", "internal", "membrane"], self = false }},
            {{ sources = "membrane", targets = ["internal", "membrane"], self = false }},
            {{ sources = "membrane", targets = "membrane", neighbour = true, self = false }},
        ]"""
    study.write_text(study.read_text().replace('candidates = "candidates.csv"', blocks))
    assert names(pyinfer.load(study).space.candidates) == names(i for i in listed if len(i.term) == 1)


def test_a_graph_gives_candidates_with_and_terms(load):
    study = load(
        study_toml='network = "graph.sif"\nevidence = "data.json"\nterm_size = 2\n[rules]\nA = "!B"',
        graph_sif="A 1 B\nB 1 B\nB -1 A\n",
        data_json=json.dumps(EVIDENCE),
    )
    assert names(study.space.prespecified) == ["A + !B"]
    assert names(study.space.candidates) == ["B + A", "B + A&B", "B + B"]


@pytest.mark.parametrize("family", ["dominant-inhibition", "monotone"])
def test_a_draft_is_repaired_with_one_change(load, family):
    study = load("data.json", {"family": family}, draft_bnet="A, B\nB, A & B\n", data_json=json.dumps(EVIDENCE))
    result = pyinfer.infer(study)
    assert result.fits and not result.before.fits and not result.before.violations
    assert list(result.changes.rules) == ["B"] and result.model["B"].signs == {"A": 1}


def test_odd_names_stay_text(load):
    species = ["p53'.", "%x:-y"]
    result = pyinfer.infer(load(data_json=json.dumps(EVIDENCE | {"species": species})))
    assert result.fits and list(result.model) == species


def test_cell_columns_may_come_in_any_order_among_remarks(tmp_path):
    study = pyinfer.example("segment-polarity", tmp_path)
    expected = pyinfer.load(study)
    header, *rows = (line.split(",") for line in (tmp_path / "states.csv").read_text().splitlines())
    lines = [[*header[::-1], "source"], *([f"{row[-1]}.0", *row[-2::-1], "figure 2"] for row in rows)]
    (tmp_path / "states.csv").write_text("\n".join(map("\t".join, lines)))
    assert pyinfer.load(study) == expected


def test_a_flat_draft_of_a_tissue_is_repaired_cell_by_cell(tmp_path):
    study = pyinfer.example("segment-polarity", tmp_path)
    tables = [tmp_path / "states.csv", tmp_path / "conditions.csv"]
    rules = read_model(tmp_path / "reference.csv", pyinfer.load(study).space.tissue).formulas()
    result = pyinfer.infer(rules | {"wg_1": "CIA_1 & SLP_1 & wg_1 & !CIR_1"}, tables, method="exact", effort=0.05)
    assert result.fits and not result.before.fits and list(result.changes.rules) == ["wg_1"]
