"""Tables of edges as people keep them, KEGG's gene families, and CellNOptR's spellings of MIDAS."""

from pathlib import Path

import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_graph import KGML, OMNIPATH

import pyinfer
from pyinfer import InputError
from pyinfer.formats.models.networks import read_prior

EDGES = ["B -| C", "K -> B"]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="e.csv"):
    Path(name).write_text(text.replace(" / ", "\n"), "utf-8")
    return name


def edges(source, read=read_prior):
    return sorted(map(str, read(source).edges))


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("Source,Target,Type,Sign,Weight / K,B,Directed,1,1.0 / B,C,Directed,-1,1.0", ""),
        ("ENTITYA\tTYPEA\tENTITYB\tTYPEB\tEFFECT / K\tp\tB\tp\tup-regulates activity / B\tp\tC\tp\tinhibit", ""),
        ("source,target,weight / K,B,1 / B,C,-1", "'weight' as the sign"),
        ("source;target;effect / K;B;0,7 / B;C;-0,2", ""),
        ("Table 2 /  / Regulatory gene;Target gene;Mode / K;B;+ / B;C;-", "'Regulatory gene' as the source"),
        ("Regulated gene,Mode,Regulator gene / B,Activation,K / C,Repression,B", "'Regulator gene' as the source"),
        ("Edges, by me, 2020 / one,other,how / K,B,+ / B,C,-", "'one' as the source, 'other' as the target"),
        ("Gene,Target,Effect,Source / K,B,+,KEGG / B,C,-,Reactome", "'Gene' as the source"),
        (",kind a,a,kind b,b,how,PMID / 0,gene,K,gene,B,up,1 / 1,gene,B,gene,C,down,2", "'a' as the source"),
        ("K\tB\tActivation\t123;456 / B\tC\tRepression\t7", "column 1 as the source, column 2 as the target"),
        ("# PMID: 1 / K\tstimulation\tB / # PMID: 2 / B\tinhibition\tC", ""),
    ],
)
def test_every_command_reads_the_same_edges(text, told, caplog):
    assert edges(saved(text)) == edges("e.csv", pyinfer.graph) == EDGES
    assert told in caplog.text and ("took" in caplog.text) == bool(told)


@settings(max_examples=80)
@given(
    st.permutations(range(5)),
    st.sampled_from("\t,;"),
    st.sampled_from([("+", "-"), ("1", "-1"), ("Activation", "REPRESSION"), ("->", "-|")]),
    st.sampled_from([("from", "to"), ("TF name", "Target name"), ("upstream", "downstream")]),
    st.lists(st.tuples(st.sampled_from("KLMN"), st.sampled_from("MNOP"), st.integers(0, 1)), max_size=5),
)
def test_the_order_and_spelling_of_columns_do_not_matter(order, separator, signs, ends, rows):
    rows = [("K", "L", 0), ("L", "M", 1), *(row for row in rows if row[0] != row[1])]
    grid = [(*ends, "what", "tissue", "score"), *((a, b, signs[s], "liver", "1") for a, b, s in rows)]
    saved("".join(separator.join(row[i] for i in order) + "\n" for row in grid))
    expected = sorted({f"{a} {'-|' if sign else '->'} {b}" for a, b, sign in rows})
    assert edges("e.csv") == edges(pandas.read_csv("e.csv", sep=separator)) == expected


def test_signs_are_found_in_a_table_that_is_sorted_by_them():
    assert len(edges(saved("a,b,c / " + "".join(f"x{i},x{i + 1},{1 if i < 50 else -1} / " for i in range(60))))) == 60


def test_edges_without_a_sign_are_counted(caplog):
    saved("a,b,how / K,C,binding / K,B,+ / B,C,- / C,D, / C,K,bimodal / D,K,phosphorylation")
    assert len(edges("e.csv")) == 10 and "e.csv:2: 3 of 6 edges have no sign" in caplog.text
    assert edges("e.csv", pyinfer.graph) == ["B -| C", "C -> K", "C -| K", "K -> B"] and "(3 in all)" in caplog.text
    assert edges(saved("K\tform_complex\tB / B\tundefined\tC", "n.sif")) == ["B -> C", "B -| C", "K -> B", "K -| B"]
    assert edges(saved(OMNIPATH, "o.tsv")) == edges("o.tsv", pyinfer.graph)
    assert "o.tsv:7: rows without a direction are not used" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,target,type,weight / K,B,Directed,1", ":1: the edge list has no column 'sign'"),
        ("source,target,sign / K,B,1 / B,C,0", ":3: expected a sign, got '0'"),
        ("source,target,sign / K,B,1 / B,C,(1)", r":3: expected a sign, got '\(1\)'"),
        ("Target gene,Mode,Evidence / B,+,strong / C,-,weak", ":1: .*cannot tell which"),
        ("source,target,sign / K,B,+ / B,C,inhibts", ":3: .*did you mean 'inhibits'"),
        ("source,target,old,new / K,B,+,+ / B,C,+,- / C,D,-,-", ":1: columns 'old' and 'new' both give signs"),
        ("a,b,c,how / K,B,X,+ / L,C,Y,-", ":1: .*cannot tell which of 'a', 'b', 'c'"),
        ("a,b,how / K,,+ / B,C,- / C,D,+", ":2: an edge needs both"),
        ("a,b,how / K,B,+ / 2-Sep,C,-", ":3: '2-Sep' is a date"),
        ("a,b,c / K,B,x / B,C,y", "looks like a table; for edges, title its columns"),
        (",A,B,C / A,0,1,0 / B,0,0,-1 / C,1,0,0 / ", "looks like a matrix"),
        ("targets,factors,probabilities / A,B,1 / B,A,1", "probabilistic"),
    ],
)
def test_tables_that_could_be_misread(text, message):
    with pytest.raises(InputError, match=message):
        read_prior(saved(text))


def test_genes_are_found_in_the_boxes_that_hold_them(caplog):
    saved(KGML, "p.xml")
    for gene in ("ERBB1", "xyz:2", "2"):
        assert edges("p.xml", lambda path: pyinfer.graph(path, [gene, "AKT1"])) == [f"{gene} -> AKT1"]  # noqa: B023
    assert pyinfer.graph("p.xml", ["FGFR", "AKT1", "BAD"]).missing == ("FGFR",)
    assert "'FGFR' labels no box, but may be in one: EGFR stands for xyz:1, xyz:2" in caplog.text


@pytest.mark.parametrize(
    "header",
    [
        "TR:x:CellType,TR:EGF,TR:MEKi,DA:p-ERK,DV:p-ERK",
        "TR:x:CellLine,TR:EGF:Stimulus,TR:MEK:Inhibitor,DA:ERK,DV:P-ERK",
        "TR:x:celltype,TR:EGF:Stimuli,TR:MEKi:Inhibitor,DA:ALL,DV:ERK",
    ],
)
def test_midas_as_cellnoptr_reads_it(header):
    saved(f"{header} / 1,1,NA,10,1 / 1,1,1,10,0 / 1,NaN,,10,0")
    rows = pyinfer.score({"MEK": "EGF", "ERK": "MEK"}, "e.csv").rows
    assert [(row.condition, row.met) for row in rows] == [("EGF=1", True), ("EGF=1, MEK=0", True), ("EGF=0", True)]
