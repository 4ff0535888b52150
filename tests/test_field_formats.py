"""GINsim, MaBoSS and CNET files; multi-valued exports; and repairs that are written back."""

import io
import re
import zipfile
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from multilevel_cases import random_model
from random_networks import clamped_networks
from test_model_formats import ODD_NAMES, libsbml_complaints, renamed

import pyinfer
from pyinfer import InputError, LimitError, attractors, convert, read_network
from pyinfer.formats.formula import parse_rule
from pyinfer.formats.models.boolean_encoding import to_boolean
from pyinfer.formats.models.cnet import parse_cnet
from pyinfer.formats.models.ginml import MEMBER, parse_ginml, parse_levelled_ginml
from pyinfer.formats.models.ginml_writer import pack
from pyinfer.formats.models.maboss import parse_bnd, parse_cfg
from pyinfer.formats.models.multilevel import read_multilevel
from pyinfer.formats.models.networks import read_prior
from pyinfer.formats.models.write_back import FILES, write_back
from pyinfer.model.network import Network
from pyinfer.model.rule import Rule

GINML = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE gxl SYSTEM "GINML_2_2.dtd">
<gxl><graph class="regulatory" id="g" nodeorder="Sig Kin Out">
  <node id="Kin" name="A kinase" maxvalue="1">
    <value val="1"><exp str="Sig &amp; !Out"/></value>
    <annotation><comment>Kept \N{GREEK SMALL LETTER BETA}</comment></annotation>
  </node>
  <node id="Sig" maxvalue="1" input="true"/>
  <node id="Out" maxvalue="1" basevalue="1"><parameter idActiveInteractions=" e3" val="0"/></node>
  <edge id="e1" from="Sig" to="Kin" minvalue="1" sign="positive"/>
  <edge id="e2" from="Out" to="Kin" minvalue="1" sign="negative"/>
  <edge id="e3" from="Kin" to="Out" minvalue="1" sign="negative"><edgevisualsetting points="1,2"/></edge>
</graph></gxl>
"""
BND = """// a comment
node Sig { description = "the; signal }"; }
NODE Kin { logic = Sig AND NOT Out; rate_up = $off ? 0 : (@logic ? 1E3/$n : 0); rate_down = @logic ? 0 : $d; }
Node Out { /* no logic */ rate_up = $u * (1 - Kin); rate_down = Kin == 1 ? 0.5 : 0.0; }
"""
CFG = "$off = FALSE; $n = 2 * (1 + $off);\n[Sig].istate = 0 [0], 1 [1]; Out.istate = 1; max_time = 5;"
CNET = "# 1 = Sig\n# 2 = Kin\n# 3 = Out\n.v 3\n.n 1 0\n\n.n 2 2 1 3\n10 1\n0- 0\n.n 3 1 2\n0 1 # off\n.e End"
RULES = read_network({"Sig": "Sig", "Kin": "Sig & !Out", "Out": "!Kin"})


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *((name, GINML) for name in ("m.ginml", "m.xml", "m.txt")),
        *((name, pack({MEMBER: GINML.encode(), "GINsim-data/mutant": b""})) for name in ("m.zginml", "m.zip")),
        ("m.ZGINML", pack({"ginml": GINML.encode()})),
        *((name, BND) for name in ("m.bnd", "m.txt")),
        *((name, CNET) for name in ("m.cnet", "m.txt")),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_each_format_by_suffix_or_content(name, content):
    saved("m.cfg", CFG)
    prior = read_prior(saved(name, content))
    assert prior.network() == RULES and prior.nodes == RULES.nodes and prior.ruleless_inputs() == ["Sig"]
    assert prior.knowledge.resting == ({"Sig": 1} if content is BND else {})


@pytest.mark.parametrize(
    ("name", "text", "old", "new", "message"),
    [
        ("m.ginml", GINML, "Sig &amp;", "Sgi &amp;", r":5: the function of Kin reads 'Sgi'.*did you mean 'Sig'"),
        ("m.ginml", GINML, "Sig &amp;", "Sig:2 &amp;", ":5: .* no edge with that threshold"),
        ("m.ginml", GINML, '" e3"', '"e1"', ":9: 'e1' is not the id of an edge into Out"),
        ("m.ginml", GINML, 'val="0"', 'val="2"', ":9: expected a level from 0 to 1"),
        ("m.ginml", GINML, "regulatory", "dynamic", ":3: holds a graph of the class 'dynamic'"),
        ("m.ginml", GINML, '.dtd"', '.dtd" [<!ENTITY a "aa">]', ":2: its DOCTYPE declares entities"),
        ("m.ginml", GINML, "!Out", "&not;Out", ":5: uses an entity"),
        ("m.ginml", GINML, '"1" input', '"101" input', ":8: expected a maxvalue from 1 to 100"),
        ("m.bnd", BND, "", "", r":3: the logic rests on the value of \$off; give it in a .cfg"),
        (
            "m.bnd",
            BND,
            "$off ? 0 : (@logic ? 1E3/$n : 0)",
            "Sig ? 2 : 1",
            ":3: the rate_up of Kin varies but is never 0",
        ),
        ("m.bnd", BND, "$off ? 0 :", "Sig ? -1 :", ":3: the rate_up of Kin can be negative"),
        ("m.bnd", BND, "$off", "log(Sig)", ":3: Kin reads 'log', which is not a node; functions"),
        ("m.bnd", BND, "$off", "@rate_up", ":3: @rate_up refers to itself"),
        ("m.bnd", BND, "0.0; }", "0.0 }", ":4: expected ; at the end of the rate_down of Out"),
        ("m.bnd", BND, "Node Out", "Node Kin", ":4: Kin is defined twice"),
        ("m.bnd", BND, "description", "Logic", ":2: Sig has Logic, but no logic"),
        ("m.bnd", BND, "// a comment", "death { rate = 1; }", ":1: .*populations"),
        ("m.cnet", CNET, "0- 0", "-0 0", ":7: rows of this table give both 0 and 1"),
        ("m.cnet", CNET, "0- 0", "0 0", ":9: expected 2 of 0, 1 or -"),
        ("m.cnet", CNET, "10 1\n", "", ":7: this table has no row that gives 1"),
        ("m.cnet", CNET, ".n 3 1 2", ".n 3 1 4", ":10: expected a whole number from 1 to 3"),
        ("m.cnet", CNET, "End", "\n.v 2", ":13: '.v 2' stands after"),
        ("m.bnet", GINML, "", "", "looks like GINML; end its name in .ginml"),
        ("m.txt", CFG, "", "", "looks like MaBoSS's settings"),
        ("m.sbml", "<!DOCTYPE html>\n<html></html>", "", "", "looks like a web page"),
        ("m.zginml", "version https://git-lfs.github.com/spec/v1\n", "", "", "Git LFS pointer"),
        ("m.xml", "<graphml/>", "", "", "GraphML.*export its edges as a table"),
    ],
    ids=lambda value: value[:12],
)
def test_errors_say_where_and_why(name, text, old, new, message):
    with pytest.raises(InputError, match=message):
        read_prior(saved(name, text.replace(old, new)))


def test_limits():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(MEMBER, bytes(100_000_001))
    nodes = "".join(f'<node id="x{i}"/>' for i in range(50_001))
    for name, content, message in [
        ("m.zginml", stream.getvalue(), "unpacks to more than 100 MB"),
        ("m.zginml", pack({MEMBER: b"<gxl>" + b"<a/>" * 2_000_001}), "2,000,000 XML elements"),
        ("m.zginml", pack({MEMBER: f"<gxl><graph>{nodes}</graph></gxl>".encode()}), "50,000 nodes"),
        ("m.cnet", ".v 50001", "50,000"),
        ("m.cnet", ".v 1\n.n 1 200" + " 1" * 200 + f"\n{'-' * 200} 1" * 10_000, "2,000,000 cells"),
        ("m.bnd", "node A {logic = " + "+".join(f"{2**i}*A" for i in range(7)) + ";}", "over 64 values"),
        ("m.bnd", "node A {a0=A;" + "".join(f"a{i + 1}=@a{i}&@a{i};" for i in range(60)) + "logic=@a60;}", "symbols"),
    ]:
        with pytest.raises(LimitError, match=message):
            read_prior(saved(name, content))
    for content, message in [(stream.getvalue()[:-9], "not a readable .zginml"), (pack({"a": b""}), "it holds a")]:
        with pytest.raises(InputError, match=message):
            read_prior(saved("m.zginml", content))


@settings(max_examples=250)
@given(st.data())
def test_damaged_files_parse_or_give_a_located_error(data):
    levelled = GINML.replace('"1" input', '"2" input')
    cases = [(parse_ginml, GINML), (parse_levelled_ginml, levelled), (parse_cnet, CNET), (parse_cfg, CFG)]
    for parse, text in [*cases, (lambda text, name: parse_bnd(text, name, parse_cfg(CFG)), BND)]:
        words = re.split(r"(\W)", text)
        for _ in range(data.draw(st.integers(1, 2))):
            others = st.sampled_from([*words, "", "2", "-1", "?", ":", "(", ")", "\N{SUPERSCRIPT TWO}"])
            words[data.draw(st.integers(0, len(words) - 1))] = data.draw(others)
        try:
            parse("".join(words), "file")
        except InputError as error:
            assert re.match(r"file(:\d+)?: ", str(error))


@settings(max_examples=40)
@given(st.data())
def test_ginml_parameters_override_expressions_context_by_context(data):
    cuts = {name: sorted(data.draw(st.sets(st.integers(1, 3), min_size=1))) for name in "AB"}
    contexts = list(product([0, *cuts["A"]], [0, *cuts["B"]]))
    levels = data.draw(st.dictionaries(st.sampled_from(contexts), st.integers(0, 2)))
    chosen = data.draw(st.sampled_from(cuts["A"]))
    text = '<gxl><graph><node id="A" maxvalue="3" input="true"/><node id="B" maxvalue="3" input="true"/>'
    text += f'<node id="T" maxvalue="2"><value val="1"><exp str="A:{chosen} | !B"/></value>'
    for context, level in levels.items():
        active = " ".join(f"{name}:T:{cut}" for name, cut in zip("AB", context) if cut)
        text += f'<parameter idActiveInteractions="{active}" val="{level}"/>'
    text += "</node>"
    for name, own in cuts.items():
        text += f'<edge id="{name}:T" from="{name}" to="T" effects="{" ".join(f"{k}:unknown" for k in own)}"/>'
    model = parse_levelled_ginml(text + "</graph></gxl>")
    for state in product(range(4), repeat=2):
        a, b = (max(k for k in (0, *cuts[name]) if k <= level) for name, level in zip("AB", state))
        assert model.table(2, [(level, level) for level in (*state, 0)]) == levels.get((a, b), a == chosen or not b)


def test_ginml_without_functions_is_a_graph_and_names_are_aliases():
    bare = read_prior(
        saved("m.ginml", re.sub(r'<value.*value>|<parameter.*?>| basevalue="1"| input="true"', "", GINML))
    )
    assert bare.undetermined() == ["Kin", "Out"] and set(bare.edges) < set(RULES.edges())
    assert read_network(written_back("m.ginml", RULES)) == RULES
    assert list(attractors(saved("m.ginml", GINML), "A kinase=1, Sig=0")) == ["010"]


def _expressions():
    """Pairs of MaBoSS text and Python text."""
    forms = [
        ("({} {} {})", "float(bool({}) {} bool({}))", [("AND", "&"), ("||", "|"), ("xor", "^")]),
        ("({} {} {})", "float({} {} {})", [(sign, sign) for sign in ("+", "-", "*", "<", ">=", "==", "!=")]),
    ]
    signs = st.sampled_from([(ours, theirs, sign) for ours, theirs, own in forms for sign in own])

    def extend(inner):
        return (
            st.builds(lambda a, b, s: tuple(s[i].format(a[i], s[2][i], b[i]) for i in (0, 1)), inner, inner, signs)
            | inner.map(lambda a: (f"!{a[0]}", f"float(not {a[1]})"))
            | st.builds(lambda a, b, c: (f"({a[0]}?{b[0]}:{c[0]})", f"({b[1]} if {a[1]} else {c[1]})"), *[inner] * 3)
        )

    return st.recursive(st.sampled_from([*"ABCABC012"]).map(lambda word: (word, word)), extend, max_leaves=7)


@given(_expressions(), _expressions())
def test_a_maboss_node_changes_wherever_its_rate_is_positive(up, down):
    rates = f"rate_up = {up[0]} ? $k : 0; rate_down = 2 * ({down[0]} > 0);"
    rule = parse_bnd(f"node A {{ {rates} }} node B {{}} node C {{}}").network()["A"]
    for state in (dict(zip("ABC", bits)) for bits in product((0, 1), repeat=3)):
        assert rule(state) == (not eval(down[1], {}, state) > 0 if state["A"] else bool(eval(up[1], {}, state)))


@pytest.mark.parametrize(
    ("logic", "meaning"),
    [
        ("A ^ B | C", "A ^ (B | C)"),
        ("A | B & !C", "A | (B & !C)"),
        ("A ? B : C ? 0 : 1", "A & B | !A & !C"),
        ("A + B * 2 > 1 + C", "B & (A | !C)"),
    ],
)
def test_maboss_precedence(logic, meaning):
    assert parse_bnd(f"node A {{}} node B {{}} node C {{}} node T {{logic = {logic};}}").rules["T"] == parse_rule(
        meaning
    )


@settings(max_examples=50)
@given(st.lists(st.text("01-", min_size=3, max_size=3), min_size=1, max_size=5), st.permutations([1, 2, 3]))
def test_a_cnet_node_is_on_where_a_row_says_so(rows, order):
    text = f".v 3\n.n 1 3 {' '.join(map(str, order))}\n" + "".join(f"{row} 1\n" for row in rows)
    rule = parse_cnet(text).rules["x1"]
    for bits in product("01", repeat=3):
        expected = any(re.fullmatch(row.replace("-", "."), "".join(bits)) for row in rows)
        assert rule({f"x{number}": int(bit) for number, bit in zip(order, bits)}) == expected


@settings(max_examples=40)
@given(clamped_networks(), st.lists(ODD_NAMES | st.sampled_from(["Node", "NoT", "rate"]), unique=True, max_size=6))
def test_boolean_exports_read_back(case, names):
    plain = read_network(case[0])
    network = read_network(renamed(plain, dict(zip(plain, names))))
    for name in ("m.ginml", "m.zginml", "m.bnd"):
        changes = convert(network, name, force=True)
        assert read_network(name) == renamed(network, changes)


def test_maboss_settings_hold_resting_values_and_are_not_overwritten():
    saved("m.cfg", CFG)
    convert(saved("m.bnd", BND), "copy.bnd")
    assert read_prior("copy.bnd").knowledge.resting == {"Sig": 1} and "$u_Kin = 1;" in Path("copy.cfg").read_text()
    Path("m.bnd").unlink()
    with pytest.raises(InputError, match=r"m\.cfg: exists already"):
        convert("copy.bnd", "m.bnd")


@pytest.mark.parametrize("seed", range(20))
def test_multi_valued_exports_read_back(seed):
    model = random_model(seed)
    for name in ("m.sbml", "m.zginml"):
        convert(model, name, multi_valued=True)
        copy = read_multilevel(name)
        for state in product(*(range(v.low, v.high + 1) for v in model.variables)):
            here, there = ([(x - shift * v.low,) * 2 for x, v in zip(state, model.variables)] for shift in (0, 1))
            assert all(model.table(i, here) - v.low == copy.table(i, there) for i, v in enumerate(model.variables))
    assert libsbml_complaints("m.sbml") == []


@pytest.mark.parametrize(("name", "stable"), {"bird": 24, "bladder": 20, "cell_cycle": 3, "tcell": 28}.items())
def test_ginsim_models_equal_their_own_exports_and_ours(data, name, stable):
    ours, theirs = (read_multilevel(data / "ginsim" / f"{name}.{suffix}") for suffix in ("zginml", "sbml"))
    convert(ours, "m.sbml", multi_valued=True)
    convert(ours, "m.ginml")
    rules = to_boolean(ours)
    for other in map(to_boolean, (theirs, read_multilevel("m.sbml"), read_multilevel("m.ginml"))):
        assert renamed(other, dict(zip(other, rules, strict=True))) == rules
    assert attractors(ours, kind="fixed").count == attractors(theirs, kind="fixed").count == stable
    assert libsbml_complaints("m.sbml") == []


def test_the_gastric_screen_finds_the_published_synergies(data):
    drugs = ["PI3K", "MEK", "GSK3", "p38alpha", "betacatenin", "AKT", "TAK1"]
    found = pyinfer.screen(
        data / "ginsim/gastric.zginml", "Prosurvival - Antisurvival", perturb=[f"{d} KO" for d in drugs]
    )
    gain = np.array(found.backgrounds[0].additivity, float)
    pairs = {f"{drugs[i]}+{drugs[j]}" for i, j in combinations(range(7), 2) if gain[i, j] < 0}
    assert pairs == {"PI3K+MEK", "PI3K+TAK1", "MEK+AKT", "AKT+TAK1", "MEK+p38alpha"}


def written_back(source, model):
    for name in FILES:
        Path("out", name).unlink(missing_ok=True)
    write_back([Path(source)], Network(model), [Path("out", name) for name in FILES])
    (path,) = Path("out").iterdir()
    return path


@settings(max_examples=40)
@given(clamped_networks(), st.data())
def test_any_change_is_written_back(case, data):
    old = read_network(case[0])
    draft = {node: rule for node, rule in old.items() if node not in old.inputs or len(old) == 1} or old
    for name in ("m.sbml", "m.zginml"):
        convert(draft, name, force=True)
        nodes = read_network(name).nodes
        new = {node: old[data.draw(st.sampled_from(nodes))] for node in nodes}
        assert read_network(path := written_back(name, new)) == new and path.suffix == Path(name).suffix
        assert name != "m.sbml" or libsbml_complaints(path) == []


@pytest.mark.parametrize("name", ["007.cellcollective", "097.ginsim", "111.casq", "135.thresholds", "003"])
def test_published_sbml_differs_only_in_the_changed_transitions(data, name):
    source = data / "corpus/formats" / f"{name}.sbml"
    model = read_network(source)
    first, last = (node for node in [n for n in model if model[n].signs and n not in model.inputs][:2])
    new = {**model, first: ~model[first] & Rule.copy_of(model.nodes[-1]), last: Rule.always(1)}
    path = written_back(source, new)
    before, after = (
        re.split(rb"(?s)(<qual:transition\b.*?</qual:transition>)", p.read_bytes()) for p in (source, path)
    )
    assert before[::2] == after[::2] and sum(a != b for a, b in zip(before, after, strict=True)) == 2
    assert read_network(path) == new and len(libsbml_complaints(path)) <= len(libsbml_complaints(source))
    assert written_back(source, model).read_bytes() == source.read_bytes()


def transition(inputs, outputs, terms=""):
    listed = "".join(f'<q:input q:qualitativeSpecies="{x}" q:sign="{s}" q:transitionEffect="none"/>' for x, s in inputs)
    made = "".join(f'<q:output q:qualitativeSpecies="{x}" q:transitionEffect="assignmentLevel"/>' for x in outputs)
    lists = f"<q:listOfInputs>{listed}</q:listOfInputs><q:listOfOutputs>{made}</q:listOfOutputs>"
    return f"<q:transition>{lists}{terms}</q:transition>"


def test_an_sbml_graph_gets_its_rules():
    species = "".join(f'<q:qualitativeSpecies q:id="{x}" q:compartment="c" q:constant="false"/>' for x in "ABCD")
    edges = transition([("B", "negative")], "D") + transition([("A", "positive")], "CD")
    saved(
        "g.xml",
        '<sbml xmlns="http://www.sbml.org/sbml/level3/version1/core" level="3" version="1" q:required="true" '
        'xmlns:q="http://www.sbml.org/sbml/level3/version1/qual/version1"><model><q:listOfQualitativeSpecies>'
        f"{species}</q:listOfQualitativeSpecies><q:listOfTransitions>{edges}</q:listOfTransitions></model></sbml>",
    )
    assert sorted(map(str, read_prior("g.xml").edges)) == ["A -> C", "A -> D", "B -| D"]
    model = read_network({"A": "A", "B": "B", "C": "A", "D": "A & !B"})
    assert read_network(written_back("g.xml", model)) == model


def test_infer_writes_the_repair_beside_its_model_and_spares_other_files():
    saved("model.ginml", GINML.replace("\n", "\r\n"))
    saved("e.csv", "Perturbation,Node,Outcome\nSig=1,Kin,ON\nSig=0,Kin,OFF\n")
    saved("model.sbml", "the user's")
    result = pyinfer.infer("model.ginml", "e.csv", out=".", method="exact")
    assert read_network("repaired.ginml") == result.model != RULES
    gone = set(Path("model.ginml").read_bytes().split(b"\r\n")) - set(
        Path("repaired.ginml").read_bytes().split(b"\r\n")
    )
    assert gone and all(b"<exp" in line or b'"e2"' in line for line in gone)
    pyinfer.infer(RULES, "e.csv", out=".", method="exact", force=True)
    assert not Path("repaired.ginml").exists() and Path("model.sbml").read_text() == "the user's"


def test_names_with_brackets_and_what_other_tools_make_of_them(cli):
    saved("m.bnet", "Out, !(Kin(K1/2)_p&(R)-lac) | not(In(a)_b)\nKin(K1/2)_p, (Out)\n(R)-lac, 1\n")
    assert read_network("m.bnet")["Out"] == parse_rule("!(Kin_K1/2__p & _R_-lac) | !In_a__b")
    assert attractors("m.bnet", "Kin(K1/2)_p=0, In(a)_b=1").count == 1
    assert "--identifiers" in cli("convert", "m.bnet", "a.bnet").stderr
    assert "--identifiers" not in cli("convert", "m.bnet", "b.bnet", "--identifiers").stderr


def test_a_run_is_not_resumed_after_the_settings_of_its_maboss_model_changed(tmp_path):
    (tmp_path / "m.bnd").write_text("Node A { logic = A; }\nNode B { logic = A & $on; }\n")
    (tmp_path / "m.cfg").write_text("$on = 1;\n")
    (tmp_path / "e.csv").write_text("Perturbation,Node,Outcome\nA=1,B,ON\n")
    files, out = (tmp_path / "m.bnd", tmp_path / "e.csv"), tmp_path / "out"
    assert pyinfer.infer(*files, out=out, jobs=1).fits
    (tmp_path / "m.cfg").write_text("$on = 0;\n")
    with pytest.raises(pyinfer.InputError, match="other inputs"):
        pyinfer.infer(*files, out=out, resume=True, jobs=1)
