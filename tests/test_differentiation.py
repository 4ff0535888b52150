"""The example of a differentiation tree, and how series and properties are shown."""

from xml.etree import ElementTree

import pytest

import pyinfer
from pyinfer.formats.results.stored import read_stored
from pyinfer.report import kinds
from pyinfer.report.notebook import to_html
from pyinfer.report.page import write_report

TRUTH = {
    "Signal": "Signal",
    "Stemness": "Stemness & !Signal",
    "Primer": "Signal & !Stemness & !Neural & !Glial",
    "Neural": "(Primer | Neural) & !Glial",
    "Glial": "(Primer | Glial) & !Neural",
    "Axon": "Neural",
    "Sheath": "Glial & !Axon",
}


@pytest.fixture
def study(tmp_path):
    return pyinfer.example("differentiation", tmp_path)


def tables(study):
    return [study.parent / f"{name}.csv" for name in ("states", "properties", "course", "disputed")]


def crosses(figure):
    return sum(element.get("class") == "miss" for element in ElementTree.fromstring(figure.svg).iter())


def test_the_data_come_from_a_model_on_the_graph(study):
    found = pyinfer.score(TRUTH, study)
    assert found.fits and not found.violations


def test_explain_finds_the_memory_of_each_fate(study):
    forced = next(claim for claim in pyinfer.explain(study).claims if "every fitting model" in claim)
    assert "Glial -> Glial" in forced and "Neural -> Neural" in forced


def test_explain_blames_the_disputed_series(study):
    (conflict, *_) = pyinfer.explain(study, tables(study), effort=0.05).conflicts
    assert "conversion@24" in conflict.rows


def test_a_stored_result_draws_the_same_runs(study, tmp_path):
    result = pyinfer.infer(study, out=tmp_path / "result")
    figures = kinds.fit_figures(read_stored(tmp_path / "result").after)
    assert result.fits and figures == kinds.fit_figures(result.after)
    assert sorted(figure.name for figure in figures) == ["named-states", "series-1", "series-2"]
    for page in (write_report(tmp_path / "result").read_text("utf-8"), to_html(result)):
        assert "Series: Neural knock-out (Neural=0)" in page


def test_misses_come_first_and_are_marked(study):
    found = pyinfer.score(TRUTH, tables(study))
    worst, *others = (figure for figure in kinds.fit_figures(found) if figure.name.startswith("series"))
    missed = sum(seen != got for row in found.rows for _, seen, got in row.values)
    assert "conversion" in worst.title and crosses(worst) == 2 * missed > 0 and not any(map(crosses, others))
    shown = {row.id: (row.observed, row.predicted) for row in kinds.shown_rows(found)}
    assert shown["wild type@0"] == ("7 values", "the same")
    assert shown["to_glia"] == ("progenitor reaches glia", "holds")


def test_large_series_are_cut_and_say_so(tmp_path):
    ring = {f"X{i}": f"X{(i - 1) % 70}" for i in range(70)}
    pyinfer.simulate(ring, tmp_path / "s.tsv", series=1, times=26, steps="sync", noise=0.01)
    found = pyinfer.score(ring, tmp_path / "s.tsv", steps="sync")
    assert "60 of 70 nodes, 24 of 26 times" in kinds.fit_figures(found)[0].caption
    assert max(len(row.observed) for row in kinds.shown_rows(found)) < 80


def test_measured_numbers_and_empty_rows(tmp_path):
    (table := tmp_path / "s.csv").write_text("Series,Time,A,B\ns,0,0.9,0.2\ns,1,,\ns,2,0.3,0.6\nempty,0,,\n")
    (figure,) = kinds.fit_figures(pyinfer.score({"A": "A", "B": "A"}, table))
    assert "misses 1 of 4 values" in figure.caption
