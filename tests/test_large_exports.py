"""`solve --limit` searches a large export in place of grounding it."""

import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from studies import all_models, key, studies

import pyinfer
from benchmarks.networks import generate
from pyinfer.asp.queries import standalone
from pyinfer.asp.queries.standalone import Files
from pyinfer.inference import encode


@settings(max_examples=60)
@given(studies())
def test_the_outline_has_the_models_of_the_study(study):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(standalone, "FACTS", re.compile(standalone.FACTS.pattern.replace("{20,}", "+")))
        pyinfer.encode(study, out=(path := Path(folder, "study.lp")))
        outline = Files([path]).outline()
    models = list(all_models(study))
    assert set(map(key, all_models(outline.study))) == set(map(key, models))
    assert all(map(outline.admits, models[:20]))


@pytest.fixture
def export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(encode, "LARGE_EXPORT", 0)
    generate(tmp_path, nodes=30, rows=40)
    pyinfer.encode("graph.sif", "train-1.tsv", out="study.lp")
    return pyinfer.load("graph.sif", "train-1.tsv")


def test_the_search_gives_fits_that_obey_the_constraints(export, monkeypatch):
    monkeypatch.delattr(Files, "solve")
    free = pyinfer.solve("study.lp", limit=1, effort=0.1).models[0]
    seen = {row.node for row in export.experiments}
    edge = next(e for e in free.edges() if len(free[e.target].signs) > 2 and e.target not in seen)
    Path("own.lp").write_text(f':- uses("{edge.target}","{edge.source}").')
    found = pyinfer.solve(["study.lp", "own.lp"], limit=3, effort=0.1)
    assert (found.count, found.complete, len(set(map(key, found.models)))) == (3, False, 3)
    assert all(pyinfer.score(model, export).fits and edge not in model.edges() for model in found.models)
    assert not Files([Path("study.lp"), Path("own.lp")]).outline().admits(free)


@pytest.mark.parametrize("statement", [":- view(_,_,_).", ":- term(_,_).", 'regulate("n5","n5").'])
def test_what_the_search_cannot_see_is_still_obeyed(export, statement):
    Path("own.lp").write_text(statement)
    found = pyinfer.solve(["study.lp", "own.lp"], limit=1, effort=0.02)
    assert (found.count, found.complete) == (0, True)
