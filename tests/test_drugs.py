import os
import signal
from itertools import product
from statistics import fmean

import pytest
from networks import brute_trap_spaces

import pyinfer
from pyinfer.analysis import effects
from pyinfer.formats.results.analyses import format_analysis, read_analysis
from pyinfer.model.analyses import Screen

BASE = {"A": "1", "B": "1", "C": "!D", "D": "!C & A"}
MODELS = [BASE | {"Grow": grow, "Die": die} for grow, die in product(("A | B", "A & B", "B | C"), ("!A & !B", "C"))]
PANEL = {"a": "A KO", "b": "B KO", "bc": "B KO, C KO", "d": "D OE"}
CLAMPS = {"": {}, "a": {"A": 0}, "b": {"B": 0}, "bc": {"B": 0, "C": 0}, "d": {"D": 1}}
READOUT = "Grow - 2*Die"


def write(path, *lines):
    path.write_text("\n".join(lines) + "\n")
    return path


def growths(*drugs):
    """Of each model, from 0 to 1."""
    clamps = {node: value for drug in drugs for node, value in CLAMPS[drug].items()}
    spaces = (brute_trap_spaces(pyinfer.read_network(model), clamps) for model in MODELS)
    return [fmean(((0, 1, 0.5)[s[-2]] - 2 * (0, 1, 0.5)[s[-1]] + 2) / 3 for s in own) for own in spaces]


def test_bliss_share_and_areas_are_those_of_their_definitions():
    known = [("b", "a"), ("d", "b")]
    found = pyinfer.screen(MODELS, READOUT, drugs=PANEL, synergies=known)
    pairs = [row for row in found.rows() if row.second]
    assert len(pairs) == 6 and len({row.share for row in pairs}) > 1
    for row in pairs:
        one, other, both = growths(row.first), growths(row.second), growths(row.first, row.second)
        assert row.readout == pytest.approx(3 * fmean(both) - 2, abs=1e-5)
        assert row.bliss == pytest.approx(fmean(both) - fmean(one) * fmean(other), abs=1e-6)
        assert row.share == pytest.approx(fmean(z < min(x, y) for x, y, z in zip(one, other, both)), abs=1e-6)
    for ranking, sign in zip(found.rankings, (1, -1, -1), strict=True):
        yes, no = (
            [sign * getattr(row, ranking.measure) for row in pairs if ((row.second, row.first) in known) == label]
            for label in (True, False)
        )
        assert ranking.roc_area == pytest.approx(fmean((x > y) + (x == y) / 2 for x in yes for y in no))
        precisions = (sum(y >= x for y in yes) / sum(y >= x for y in yes + no) for x in yes)
        assert ranking.pr_area == pytest.approx(fmean(precisions), abs=1e-6)
    mirrored = pyinfer.screen(MODELS, "2*Die - Grow", goal="raise", drugs=PANEL, synergies=known)
    assert [(-row.bliss, row.share) for row in mirrored.rows() if row.second] == [
        (row.bliss, row.share) for row in pairs
    ]
    assert mirrored.rankings == found.rankings


def test_a_reference_is_subtracted():
    found = pyinfer.screen(MODELS[:2], READOUT, drugs=PANEL, reference=MODELS[2:], synergies=["a~b"])
    for ours, theirs in zip(found.rows(), pyinfer.screen(MODELS[2:], READOUT, drugs=PANEL).rows(), strict=True):
        for name in ("effect", "additivity", "bliss", "share") if ours.second else ():
            assert getattr(ours, f"{name}_vs_reference") == pytest.approx(getattr(ours, name) - getattr(theirs, name))
    assert len(found.rankings) == 6 and "\tbliss\tshare\teffect_vs_reference" in format_analysis(found)
    with pytest.raises(pyinfer.InputError, match="its models lack Grow"):
        pyinfer.screen(MODELS, READOUT, drugs=PANEL, reference=BASE)


@pytest.mark.parametrize(
    "lines",
    [
        ["#Name\tTarget", "bc\tinhibits\tB\tC\tElsewhere", "d\tactivates\tD"],
        ["bc inhibits B C", "", "d Activates d"],
        ["My panel", "Targets;Drug;Effect;Note", "B, C;bc;inhibitor;A", "D;d;agonist"],
        ["drug,effect,target", "bc,inhibits,B", "bc,inhibits,C", "d,activates,D"],
    ],
)
def test_panels_as_people_type_them(lines, tmp_path):
    found = pyinfer.screen(MODELS, READOUT, drugs=write(tmp_path / "panel", *lines))
    assert found.drugs == {"bc": "B=0, C=0", "d": "D=1"}


def test_a_panel_in_an_old_workbook_is_refused_as_such(tmp_path):
    (panel := tmp_path / "panel.xls").write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500))
    with pytest.raises(pyinfer.InputError, match=r"panel\.xls: is an old Excel workbook"):
        pyinfer.screen(MODELS, READOUT, drugs=panel)


@pytest.mark.parametrize(
    "lines", [["a~b", "bc~d"], ["b\ta", "a\tb", "D\tBC"], ["a-b", "bc + d"], ["Drug 1,Drug 2", "a,b", "bc,d"]]
)
def test_only_listed_pairs_are_tried(lines, tmp_path):
    found = pyinfer.screen(MODELS, READOUT, drugs=PANEL, pairs=write(tmp_path / "pairs", *lines))
    assert [row[1:3] for row in found.rows() if row.second] == [("a", "b"), ("bc", "d")]


@pytest.mark.parametrize(
    ("option", "lines", "message"),
    [
        ("drugs", ["a\tinhibits\tA", "b\tinhibts\tB"], "file:2: expected a drug's name, 'inhibits' or 'activates'"),
        ("drugs", ["a\tinhibits\tQ"], "no drug has a target in the network"),
        ("drugs", ["a\tinhibits\tA", "a\tactivates\tA"], "file:2: a both inhibits and activates A"),
        ("synergies", ["a~b", "a~bx"], "file:2: 'bx' is not a drug of the panel"),
        ("synergies", ["a"], "file:1: expected two different drugs"),
        ("pairs", ["a\tb\td"], "file:1: expected two different drugs"),
        ("readouts", ["Grow\t1", "Die\tminus"], "file:2: expected a number"),
    ],
)
def test_bad_files_are_refused_by_line(option, lines, message, tmp_path):
    with pytest.raises(pyinfer.InputError, match=message):
        pyinfer.screen(MODELS, READOUT, **{"drugs": PANEL, option: write(tmp_path / "file", *lines)})


def test_what_was_not_tried_or_did_not_move_is_no_zero(cli, tmp_path):
    write(tmp_path / "m.bnet", "A, 1", "B, 1", "C, 1", "Grow, A | B", "Still, 1")
    write(tmp_path / "panel", "a inhibits A", "b inhibits B", "c inhibits C", "up activates A", "far inhibits Q")
    write(tmp_path / "known", "a~b", "a~far")
    asked = ("screen", "m.bnet", "--drugs", "panel", "--synergies", "known", "--readout")
    told = cli(*asked, "Grow", "--out", "all.tsv").stdout
    assert "1 of 5 are positive" in told and "leave them out: a~far" in told
    assert "no target in the network: far" in told and "two levels: a + up" in told
    assert "far" not in (table := (tmp_path / "all.tsv").read_text()) and "a\tup" not in table
    told = cli(*asked, "Still").stdout
    assert "nothing that was tried moves it" in told and "no areas, as all are ranked alike" in told
    assert " 0 of" not in told


def test_drugs_serve_predict_control_and_measured_effects(tmp_path):
    model = MODELS[0]
    assert [row.mean for row in pyinfer.predict(model, ["a", "a + b", "a, B KO"], "Grow", drugs=PANEL).rows] == [
        1,
        0,
        0,
    ]
    sets = pyinfer.control(model, "Grow=0", drugs=PANEL).interventions
    assert [each.perturbations for each in sets] == [["a", "b"], ["a", "bc"]]
    table = write(tmp_path / "hsa.csv", "Perturbation,HSA", "a~b,-0.4", "a~d,0.1", "b~d,-0.1")
    (ranking,) = pyinfer.screen(model, "Grow", drugs=PANEL, measured=table).rankings
    assert (ranking.measure, ranking.positives, ranking.roc_area) == ("additivity", 2, 0.75)


def test_ctrl_c_keeps_the_pairs_so_far(monkeypatch):
    whole, pairs = list(pyinfer.screen(MODELS, READOUT, drugs=PANEL).rows()), effects._pairs

    def interrupting(*arguments):
        found = pairs(*arguments)
        os.kill(os.getpid(), signal.SIGINT) if found.size else None
        return found

    monkeypatch.setattr(effects, "_pairs", interrupting)
    monkeypatch.setattr("pyinfer.analysis.screen.BATCH", 2)
    with pytest.raises(pyinfer.Interrupted) as caught:
        pyinfer.screen(MODELS, READOUT, drugs=PANEL, jobs=1)
    found = caught.value.result
    assert list(found.rows()) == whole[:7] and not found.complete
    assert any(claim.status == "undecided" and "7 of 11 conditions" in claim for claim in found.claims)


def test_attractors_beyond_the_observed_are_told(tmp_path):
    states = write(tmp_path / "states.csv", "In,X,Y", "1,1,0")
    lone, twin = ({"In": "In", "X": x, "Y": "!X"} for x in ("In", "In & !Y"))
    study = pyinfer.load(twin, states)
    told = "1 of the 2 models has attractors beyond the observed steady states"
    for job in (pyinfer.predict, lambda models, study: pyinfer.screen(models, "Y", study=study)):
        assert any(told in claim for claim in job([lone, twin], study=study).claims)
        assert not any("beyond" in claim for claim in job([lone], study=study).claims)


def test_druglogics_files_as_they_are(data, cli, tmp_path):
    case = data / "synergy/cascade_1"
    fit = ("--rules", "link", "--readouts", case / "modeloutputs", "--method", "exact", "--out", "fit")
    assert cli("infer", case / "network.sif", case / "training", *fit).exit_code == 0
    lists = ("--synergies", case / "observed_synergies", "--pairs", case / "perturbations")
    assert cli("screen", "fit", "--drugs", case / "drugpanel", *lists).exit_code == 0
    found = read_analysis(Screen, tmp_path / "fit")
    assert (found.readout, found.conditions, found.rankings[0].ranked, found.rankings[0].positives) == (
        "globaloutput",
        29,
        21,
        4,
    )
    assert "Precision-recall area" in (tmp_path / "fit/report.html").read_text()
