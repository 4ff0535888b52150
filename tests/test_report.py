import csv
import html
import json
import re
import shlex
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import clingo
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from report_cases import HOSTILE, ROWS, add_analyses, edit_result, example, handmade, repaired, row

import pyinfer
from pyinfer import Network, Rule
from pyinfer.cli.summary import result_lines
from pyinfer.formats.results.analyses import read_analysis
from pyinfer.formats.results.stored import format_enumeration, format_rows, read_stored
from pyinfer.model.analyses import Effect, EnsembleSummary
from pyinfer.model.findings import Claim, Explanation, RowScore, Score
from pyinfer.model.network import Edge
from pyinfer.model.results import Enumeration
from pyinfer.report import charts, evidence, kinds, words
from pyinfer.report.notebook import to_html
from pyinfer.report.page import write_report

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return tmp_path_factory.mktemp("reports")


@pytest.fixture(scope="module")
def result(base):
    return repaired(base / "small")


@pytest.fixture
def folder(base, result, tmp_path):
    return shutil.copytree(base / "small" / "result", tmp_path / "moved")


def text_of(folder):
    page = write_report(folder, figures=True).read_text("utf-8")
    return " ".join(html.unescape(re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", " ", page)).split())


def figure(folder, name):
    return ElementTree.parse(folder / "figures" / f"{name}.svg").getroot()


def edges_of(folder):
    return {edge[0].text for edge in figure(folder, "network").iter(f"{SVG}g") if edge.get("class") == "edge"}


def test_first_screen_has_verdict_scores_ceiling_and_proofs(folder, result):
    first = text_of(folder).partition(" Network ")[0]
    assert "No model can fit all the evidence. This one meets 7 of 8 rows" in first
    for label, value in (
        ("Score before", result.before.score),
        ("Score after", result.score),
        ("Ceiling", result.ceiling),
    ):
        assert f"{label} {value:g} " in first
    assert "Proved No rules" in first


def test_edges_are_marked_as_the_result_lists_them(folder, result):
    text = text_of(folder)
    assert result.changes.edges_added and result.changes.edges_removed
    expected = {f"{edge} (added)" for edge in result.changes.edges_added}
    expected |= {f"{edge} (removed)" for edge in result.changes.edges_removed}
    for edge in set(result.model.edges()) - set(result.changes.edges_added):
        if edge.target != "In":
            expected.add(f"{edge} ({'changed' if edge.target in result.changes.rules else 'kept'})")
    assert edges_of(folder) == expected
    assert all(conflict.text in text for conflict in result.conflicts)


@pytest.mark.parametrize(
    ("changes", "said", "unsaid"),
    [
        ({"ceiling": 7.5}, "below the ceiling", "none can score higher"),
        ({"exact": "undecided", "conflicts": (), "ceiling": None}, "a perfect fit may exist", "'Proved'"),
        ({"exact": "skipped", "conflicts": (), "ceiling": None}, "No exact search was run", "No model can"),
        ({"exact": "undecided", "conflicts": (), "ceiling": None, "after": None}, "before it found", "No model can"),
        ({"interrupted": True}, "--resume", "Checked"),
        ({"exact": "undecided", "conflicts": ()}, "none can score higher", "may"),
        ({"exact": "skipped", "conflicts": ()}, "a longer search cannot raise", "may"),
        ({"ceiling": 8.0}, "How near a model can come is not known", "eiling"),
    ],
)
def test_the_verdict_claims_no_more_than_was_proved(result, changes, said, unsaid):
    verdict = str(words.verdict_on(replace(result, **changes)))
    assert said in verdict and unsaid not in verdict


@pytest.mark.parametrize(
    "doubt",
    [
        Claim("note", "Sampled, not proved: a longer search may fit better, and other models fit as well."),
        Claim("sampled", "the tree search proves nothing about better or smaller models."),
        Claim("sampled", "9 launches, of which 3 gave a network; none is proved best"),
    ],
)
def test_neither_report_nor_terminal_doubts_a_proved_optimum(result, doubt):
    for ceiling, doubted in ((result.score, False), (result.score + 0.5, True)):
        found = replace(result, ceiling=ceiling, claims=(doubt,))
        terminal = "\n".join(result_lines(found))
        assert ("best possible score" in terminal) != doubted
        for text in (terminal, str(words.verdict_on(found))):
            assert bool(re.search("better|proved best", text)) == doubted


def test_a_short_screen_keeps_hits_and_synergies_before_pairs_that_add_nothing():
    rules = {"Out": "Hit & (A | B) & !(Off & Also)", "Hit": "1", "A": "1", "B": "1", "Off": "0", "Also": "0"}
    found = pyinfer.screen(rules, "Out", perturb="Off KO, Also KO, A OE, A KO, B KO, Hit KO", jobs=1)
    assert found.strongest(3).perturbations == ["A=0", "B=0", "Hit=0"]
    less_harm = Effect("none", "A=0", "B=0", 0.7, 0.2, 0.0, -0.3)
    assert found.synergy(less_harm) == 0 and found.synergy(less_harm._replace(effect=-0.2)) == 0.3


def test_unused_edges_that_would_hide_the_model_are_only_listed(tmp_path):
    names = [f"N{i}" for i in range(10)]
    pruned = tuple(Edge(a, b, -1) for a in names for b in names)
    text = text_of(handmade(tmp_path, Network(dict.fromkeys(names, Rule.always(1))), [row(1, "N0")], pruned=pruned))
    assert "100 unused edges would hide" in text and "N8 -| N9" in text and not edges_of(tmp_path)


def test_the_printed_command_repeats_the_run(cli, tmp_path):
    options = {"seed": 5, "method": "genetic", "flat": True, "family": "canalising", "parameters": {"population": 6}}
    repaired(tmp_path / "it's here", effort=0.01, **options)
    first = tmp_path / "it's here" / "result"
    command = html.unescape(re.search(r'id="command">(.*?)<', write_report(first).read_text("utf-8"))[1])
    assert cli(*shlex.split(command)[1:], "--jobs", 1).exit_code == 0
    then, now = (json.loads((path / "result.json").read_text("utf-8")) for path in (first, tmp_path / "again"))
    assert now["settings"] == then["settings"] | {"parameters": {"population": "6"}}
    assert (tmp_path / "again" / "model.bnet").read_text() == (first / "model.bnet").read_text()
    assert all(digest in text_of(first) for digest in then["inputs"].values())


def test_without_a_model_or_the_inputs(tmp_path):
    repaired(tmp_path / "study", method="exact", effort=1)
    folder = shutil.move(tmp_path / "study" / "result", tmp_path / "result")
    shutil.rmtree(tmp_path / "study")
    text = text_of(folder)
    assert "No model can fit all the evidence." in text and "predictions of the draft" in text
    edit_result(folder, before=None)
    assert "Contradictions" in text_of(folder) and "Experiments" not in text_of(folder)


def test_an_enumeration(tmp_path):
    (tmp_path / "graph.sif").write_text("A 1 C\nB 1 C\n")
    pyinfer.enumerate_models(tmp_path / "graph.sif", out=tmp_path / "all", jobs=1)
    assert "Exactly 4 models fit" in text_of(tmp_path / "all")


def test_a_tissue_shows_species_and_states_per_cell(base):
    result, folder = example("segment-polarity", base)
    write_report(folder, figures=True)
    assert {"wg -> WG (kept)"} < edges_of(folder) and any("(added)" in edge for edge in edges_of(folder))
    drawn = [float(title.text.rpartition(": ")[2]) for title in figure(folder, "states-1").iter(f"{SVG}title")]
    trial = min(result.after.metrics["attractors"], key=lambda trial: trial["target"] == trial["reached"])
    means = [value for side in ("target", "reached") for a in trial[side][:3] for line in a["mean"] for value in line]
    assert drawn == pytest.approx(means, abs=1e-3)


def test_a_multilevel_result_shows_confusion_errors_and_pruned_edges(base, tmp_path):
    result, folder = example("growth-levels", base)
    folder = shutil.copytree(folder, tmp_path / "copy")
    after = json.loads((folder / "result.json").read_text("utf-8"))["after"]
    after["confusion"] = {"levels": [0, 2], "counts": [[5, 1], [3, 4]]}
    after["node_errors"]["Apoptosis"]["mae"] = 0.5
    edit_result(folder, after=after, pruned=[["Apoptosis", "Proliferation", -1]])
    assert "kappa" in text_of(folder)
    cells = [title.text for title in figure(folder, "confusion").iter(f"{SVG}title")]
    assert cells == ["0, 0: 5", "0, 2: 1", "2, 0: 3", "2, 2: 4"]
    assert "Apoptosis" in "".join(figure(folder, "node-errors").itertext())
    assert "Apoptosis -| Proliferation (unused)" in edges_of(folder)
    assert all(node in to_html(result.model) for node in result.model.nodes)


def test_steady_states_are_drawn(base):
    _, folder = example("lac-operon", base)
    assert "This model fits all the evidence." in text_of(folder)
    cells = [title.text for title in figure(folder, "steady-states").iter(f"{SVG}title")]
    assert cells.count("L, lactose_absent: 0") == 2


def test_claims_are_stored_and_shown_by_their_status(tmp_path):
    claims = (Claim("proved", "it is so", 3), Claim("step", "1. since"), Claim("note", "Sampled: only in words"))
    folder = handmade(tmp_path, Network({"A": Rule.copy_of("A")}), [row(1, "A", 0.5)], claims=claims)
    assert json.loads((folder / "result.json").read_text("utf-8"))["claims"] == list(claims)
    record = read_stored(folder)
    assert list(map(vars, record.claims)) == list(map(vars, claims))
    page = write_report(folder).read_text("utf-8")
    assert "<summary><b>Proved</b> it is so</summary><p>1. since</p>" in page and "<b>Sampled" not in page
    assert "No exact search was run" in page
    assert "No exact search" not in text_of(
        handmade(tmp_path, Network({"A": Rule.copy_of("A")}), [row(1, "A", 0.5)], claims=(Claim("sampled", "some"),))
    )
    add_analyses(folder)
    assert [claim.status for claim in read_analysis(EnsembleSummary, folder).claims] == ["sampled"]
    about = {name: getattr(record, name) for name in ("version", "kind", "inputs", "settings", "directory")}
    (folder / "enumeration.json").write_text(format_enumeration(Enumeration(2, True, claims=claims), "", about))
    assert list(map(vars, read_stored(folder).claims)) == list(map(vars, claims))


def test_each_kind_in_a_mix_keeps_its_cells_and_figures(tmp_path):
    point, cycle = ({"count": 1, "period": period, "mean": [[0.5]]} for period in (1, 2))
    trial = {"condition": "run", "target": [point], "reached": [cycle], "reached_total": 1}
    metrics = {"mse": 0.5, "similarity": "transport", "species": ["A"], "cells": [""], "attractors": [trial]}
    rows = (
        row("o", "A", 0.5),
        RowScore("s", "", "", "on", "off", 1.0, 0.0, 0.0, kind="steady_states", values=(("A", 1, 0),)),
        RowScore("run", "", "", "1 x 1", "1 x 0>1", 1.0, 1.0, 1.0, kind="trajectories"),
        RowScore("new", "", "B", "rises", "falls", 1.0, 0.0, 0.0, kind="unheard_of"),
    )
    score = Score(1.5, 4, False, rows, metrics)
    text = text_of(handmade(tmp_path, Network({"A": Rule.copy_of("A")}), rows, after=score))
    for cells in ("o outcomes A ON 0.5", "run trajectories 1 fixed point 1 cycle ◐", "new unheard of B rises falls"):
        assert cells in text
    assert "meets 0 of 4 rows" in text and "similarity;" not in text and "1 of 1 observed node" in text
    assert [drawn.name for drawn in kinds.fit_figures(score)] == ["node-errors", "steady-states", "states-1"]
    assert [title.text for title in figure(tmp_path, "steady-states").iter(f"{SVG}title")] == ["A, s: 1", "A, s: 0"]
    alone = Score(0, 1, False, rows[3:])
    assert not kinds.fit_figures(alone) and not evidence.experiments(alone).caption


def test_a_state_of_many_nodes_lists_only_its_misses():
    values = tuple((f"N{i}", 1, int(i != 7)) for i in range(100))
    state = RowScore("s", "", "", "long", "long", 1.0, 0.99, 0.99, kind="steady_states", values=values)
    restless = state._replace(predicted="none", values=tuple((node, 1, None) for node, _, _ in values))
    shown = [(row.observed, row.predicted) for row in kinds.shown_rows(Score.of([state, restless]))]
    assert shown == [("N7=1 (of 100 values)", "N7=0"), ("100 values", "none")]


def test_the_columns_of_the_rows_stay_in_place(result):
    columns = "id condition node observed predicted weight agreement score limited_by note"
    assert format_rows(result.after, result.before).split("\n")[0].split() == [
        *columns.split(),
        "predicted_before",
        "score_before",
    ]
    assert " ".join(pyinfer.to_pandas(result).columns) == columns


def test_analyses_in_the_folder_get_sections_and_figures(cli, folder):
    add_analyses(folder, HOSTILE + "\x01")
    assert cli("report", folder, "--figures").exit_code == 0
    names = {path.stem for path in (folder / "figures").iterdir()}
    assert {"network", "ensemble-map", "frequencies", "screen-1"} <= names
    assert not any(list(figure(folder, name).iter(f"{SVG}script")) for name in names)
    assert len(list(figure(folder, "ensemble-map").iter(f"{SVG}circle"))) == 20
    assert "ON 75%, OFF 25%" in text_of(folder)


def test_users_text_stays_text_in_tables_facts_and_notebooks(cli, tmp_path):
    quoted = HOSTILE.replace('"', '""')
    result = repaired(tmp_path, ROWS.replace("\n10,", f'\n"{quoted}",').replace("impossible", "=SUM(A1)"))
    assert [conflict.rows for conflict in result.conflicts] == [(HOSTILE,)]
    assert cli("encode", "study.toml", "--out", "study.lp").exit_code == 0
    control = clingo.Control(["--warn=none"])
    control.load("study.lp")
    control.ground()
    assert any(clingo.String(HOSTILE) in atom.symbol.arguments for atom in control.symbolic_atoms)
    with (tmp_path / "result" / "experiments.tsv").open(encoding="utf-8", newline="") as stream:
        cells = [cell for line in csv.reader(stream, delimiter="\t") for cell in line]
    assert "'=SUM(A1)" in cells and not any(cell.startswith("=") for cell in cells)
    assert HOSTILE in text_of(tmp_path / "result")
    for shown in (to_html(result), to_html(result.after)):
        assert "<script" not in shown and "<img" not in shown and HOSTILE in html.unescape(shown)


def test_notebooks_show_pictures_and_tables(result):
    for shown in (result, result.model):
        assert "<svg" in shown._repr_html_() and "<table" in shown._repr_html_()
    explanation = Explanation(result.exact, result.max_score, result.ceiling, result.conflicts)
    assert explanation.conflicts[0].text in html.unescape(to_html(explanation))
    assert to_html(object()) is None


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: shutil.rmtree(folder), "has no result.json"),
        (lambda folder: (folder / "result.json").write_text("[1"), "expected a result"),
        (lambda folder: (folder / "result.json").write_text('{"format": 1}'), "is damaged"),
        (lambda folder: edit_result(folder, format=99), "upgrade pyinfer"),
        (lambda folder: (folder / "model.bnet").unlink(), "model.bnet"),
    ],
)
def test_a_folder_without_a_whole_result_is_refused(cli, folder, damage, message):
    damage(folder)
    outcome = cli("report", folder)
    assert outcome.exit_code == 2 and message in outcome.stderr


def test_past_its_limits_the_report_says_what_it_leaves_out(tmp_path, capfd):
    size = 1100
    model = Network({f"N{i}": Rule.copy_of(f"N{i // 2}") & ~Rule.copy_of(f"N{i * 7 % size}") for i in range(size)})
    rows = [row(i, f"N{i % size}", float(i != 20_899)) for i in range(20_900)]
    text = text_of(handmade(tmp_path, model, rows))
    assert "Of 1,100 nodes" in text and "the 20,000 worst of 20,900 rows" in text and "20899 N1099 ON 0" in text
    assert any("-> N1099" in edge for edge in edges_of(tmp_path))
    assert not capfd.readouterr().err


@settings(max_examples=60)
@given(st.lists(st.floats(-1, 1e15), min_size=1, max_size=4), st.floats(0, 1e6))
def test_charts_take_any_range_of_scores(scores, seconds):
    for svg in (
        charts.steps([(seconds, score) for score in sorted(scores)], {"ceiling": max(scores)}, "x", "y"),
        charts.bars({f"n{i}": abs(score) for i, score in enumerate(scores)}, "x"),
        charts.dots({"all": [(score, seconds) for score in scores]}),
    ):
        assert "nan" not in svg.lower() and ElementTree.fromstring(svg).tag == f"{SVG}svg"


def test_the_aba_report_is_small(data, tmp_path, monkeypatch):
    monkeypatch.chdir(data / "aba")
    pyinfer.infer("data/ABA_A.json", out=tmp_path, method="genetic", effort=0.002, jobs=1)
    assert "Score before 311.713 of 505" in text_of(tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 3e6
    for name in ("network", "model"):  # across a page of 180 mm, which is 510 pt
        assert 510 * float(figure(tmp_path, name).get("font-size")) / float(figure(tmp_path, name).get("width")) > 5.5
