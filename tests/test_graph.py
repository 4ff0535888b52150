"""Prior graphs from interaction tables and KEGG pathways."""

import json

import pytest
from multilevel_cases import HEADER

import pyinfer
from pyinfer.formats.models.multilevel import read_multilevel
from pyinfer.runtime.errors import InputError

# Made-up interactions in the layouts of the databases.
OMNIPATH = """source target source_genesymbol target_genesymbol is_directed is_stimulation is_inhibition \
consensus_stimulation consensus_inhibition type references
P1 P2 EGFR KRAS True True False True False post_translational A:1;A:2;A:3;B:3;B:4
P2 P3 KRAS AKT1 True True False True False post_translational A:5;A:6;A:7
P1 P3 EGFR AKT1 True True False True False post_translational A:8;B:8
P3 P4 AKT1 BAD True True True False True post_translational A:9
P5 P3 PTEN AKT1 True False True False True post_translational A:10
P1 P4 EGFR BAD False False False False False post_translational A:11
P4 P6 BAD MYC True True False True False post_translational A:12
""".replace(" ", "\t")
SIGNOR = """ENTITYA,TYPEA,ENTITYB,TYPEB,EFFECT,PMID
A,protein,B,protein,up-regulates activity,1
A,protein,B,protein,up-regulates,2
A,protein,B,protein,down-regulates quantity by repression,3
B,protein,Cell death,phenotype,down-regulates,4
A,protein,A/B,complex,form complex,5
"""
KGML = """<?xml version="1.0"?>
<!DOCTYPE pathway SYSTEM "KGML_v0.7.2_.dtd">
<pathway name="path:xyz00001">
<entry id="1" name="xyz:1 xyz:2" type="gene"><graphics name="EGFR, ERBB1..."/></entry>
<entry id="2" name="xyz:3" type="gene"><graphics name="AKT1..."/></entry>
<entry id="3" name="xyz:4" type="gene"><graphics name="BAD"/></entry>
<entry id="4" name="cpd:C1" type="compound"><graphics name="C1"/></entry>
<entry id="5" name="undefined" type="group"><graphics/><component id="1"/><component id="4"/></entry>
<relation entry1="5" entry2="2" type="PPrel"><subtype name="activation"/><subtype name="phosphorylation"/></relation>
<relation entry1="2" entry2="3" type="PPrel"><subtype name="inhibition"/></relation>
<relation entry1="1" entry2="3" type="PPrel"><subtype name="binding/association"/></relation>
</pathway>"""
GENES = "node,gene_name,mutant,key,phenotype\nEGFR,egfr,Y,N,N\nPTEN,PTEN,Y,N,N\nAKT1,AKT1,N,Y,N\nBAD,BAD,N,N,Y\n"
SPECIFICATION = HEADER + "".join(f"e{n},EGFR,{n},\ne{n},AKT1,,{n}\ne{n},BAD,,{2 - n}\n" for n in range(3))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = {"omnipath.tsv": OMNIPATH, "signor.csv": SIGNOR, "p.xml": KGML, "genes.csv": GENES, "s.csv": SPECIFICATION}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)


def edges(*arguments, **options):
    return sorted(map(str, pyinfer.graph(*arguments, **options).edges))


@pytest.mark.parametrize("out", [["g.sif"], ["g.json", "--levels", 3]])
@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (["omnipath.tsv", "--genes", "genes.csv"], ["AKT1 -| BAD", "EGFR -> KRAS", "KRAS -> AKT1", "PTEN -| AKT1"]),
        (["p.xml"], ["AKT1 -| BAD", "C1 -> AKT1", "EGFR -> AKT1"]),
    ],
)
def test_from_a_database_to_a_model_that_keeps_every_sign(cli, sources, expected, out):
    assert cli("graph", *sources, "--out", *out).exit_code == 0
    assert json.loads(cli("infer", out[0], "s.csv", "--levels", 3, "--out", "fit", "--effort", 0.1, "--json").stdout)[
        "fits"
    ]
    model = read_multilevel("fit/model.json")
    assert sorted(map(str, model.edges())) == expected and {v.range for v in model.variables} == {(0, 2)}
    assert [model.effects(node) for node in range(len(model.nodes))] == [set(links) for links in model.regulators]


def test_limits_on_paths():
    assert edges("omnipath.tsv", ["EGFR", "AKT1"]) == ["EGFR -> KRAS", "KRAS -> AKT1"]
    assert edges("omnipath.tsv", ["EGFR", "AKT1", "MYC"], max_length=1) == ["EGFR -> AKT1"]
    assert edges("omnipath.tsv", min_references=4) == ["EGFR -> KRAS"]


def test_signor_effects_and_their_majority(caplog):
    assert edges("signor.csv") == ["A -> B", "B -| Cell death"]
    assert "signor.csv:6: rows without" in caplog.text and "A -| B" in caplog.text


def test_sources_merge_and_unplaced_genes_are_named(tmp_path, caplog):
    (tmp_path / "list.txt").write_text("C1\nMYC\nAKT2\nA\n")
    found = pyinfer.graph(["p.xml", "omnipath.tsv", "signor.csv"], "list.txt")
    assert sorted(map(str, found.edges)) == ["AKT1 -| BAD", "BAD -> MYC", "C1 -> AKT1"]
    assert found.missing == ("AKT2", "A")
    assert "list.txt:3: 'AKT2' has no signed interaction (did you mean 'AKT1'?)" in caplog.text
    assert "list.txt:4: no path" in caplog.text and "1 binding/association" in caplog.text


def test_names_with_spaces_reach_the_model(tmp_path):
    pyinfer.graph("signor.csv", out="g.sif")
    (tmp_path / "s.csv").write_text(HEADER + "a,A,0,\na,Cell death,,2\nb,A,2,\nb,Cell death,,0\n")
    result = pyinfer.infer("g.sif", "s.csv", levels=3, effort=0.1)
    assert result.fits and "Cell death" in result.model.nodes


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("x.xml", KGML[:-3], "x.xml:12: not valid XML"),
        ("x.xml", KGML.replace('entry2="2"', 'entry2="9"'), "entry '9'"),
        ("x.xml", '<!DOCTYPE p [<!ENTITY a "b">]><pathway/>', "declares entities"),
        ("x.xml", "<sbml/>", "expected KGML"),
        ("x.tsv", "a\tb\n1\t2\n", "expected an export of OmniPath"),
        ("x.tsv", OMNIPATH.replace("True", "maybe", 1), "x.tsv:2: expected Y or N"),
    ],
)
def test_bad_sources(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        pyinfer.graph(name)
