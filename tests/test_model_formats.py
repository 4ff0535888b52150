import csv
import json
import re
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_networks import clamped_networks, evaluate, formulas

from pyinfer import InputError, LimitError, attractors, convert
from pyinfer.formats.formula import parse_rule
from pyinfer.formats.models.aeon import parse_aeon
from pyinfer.formats.models.bnet import format_bnet, parse_bnet, parse_booleannet
from pyinfer.formats.models.graphs import parse_sif
from pyinfer.formats.models.networks import read_network, read_prior
from pyinfer.formats.models.sbml import parse_sbml
from pyinfer.formats.models.sbml_writer import format_sbml
from pyinfer.formats.names import plain_name, rename_rule
from pyinfer.model.mechanisms import build_space
from pyinfer.model.network import Network
from pyinfer.model.rule import Rule

SUFFIXES = (".bnet", ".sbml", ".aeon", ".booleannet")
ODD_NAMES = st.sampled_from(
    ["8-nitro", "Ca2+", "a b", "a_b", "or", "1", "pi", "time", "tr_1", "\N{GREEK SMALL LETTER BETA}", "a<&"]
)


@pytest.fixture
def saved(tmp_path):
    def save(text, name="m.bnet"):
        (tmp_path / name).write_text(text.replace(" / ", "\n"))
        return tmp_path / name

    return save


def renamed(network, new):
    return {new.get(node, node): rename_rule(rule, new) for node, rule in network.items()}


def libsbml_complaints(path):
    import libsbml

    document = libsbml.readSBML(str(path))
    document.checkConsistency()
    return [document.getError(i).getMessage() for i in range(document.getNumErrors())]


@pytest.mark.parametrize(
    ("text", "name", "nodes", "expected"),
    [
        ("V-ATPase, 1 / 8-nitro, V-ATPase", "m.bnet", "V-ATPase 8-nitro", "11"),
        ("K, 1 / B, K", "m.bnet", "K B", "11"),
        ("K, K / B, K", "m.bnet", "K B", "00 11"),
        ("$K: true / K -> B / $B: K", "m.aeon", "K B", "11"),
        ("A, true / B, A", "m.bnet", "A B", "11"),
        ("targets, functions / A, A", "m.bnet", "A", "0 1"),
        ("# note / Targets,Factors /  / A , FALSE # off / B,not A and TRUE", "m.txt", "A B", "01"),
        ("A = B = False / 1: A*= not(B or C) / B *= False / C* = B", "m.txt", "A B C", "100"),
        ("A = B or True / B = not A", "m.txt", "A B", "10"),
        ("A, !A", "m.BNET", "A", "*"),
        ("A -> B / $B: A / $A: false", "m", "A B", "00"),
    ],
)
def test_dialects(saved, text, name, nodes, expected):
    found = attractors(saved(text, name))
    assert (list(found.nodes), sorted(found)) == (nodes.split(), expected.split())


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("A, A / B, B / C, A / C, B", "m.bnet", "m.bnet:4: C is defined twice, on lines 3 and 4"),
        ("A, A / B, A &", "m.bnet", "m.bnet:2: expected a name"),
        ("A, (A / B, A", "m.bnet", "m.bnet:1: a ( is never closed"),
        ("A, A B", "m.bnet", "m.bnet:1: expected &, | or ) but found 'B'"),
        ("A, maj(A, B, C)", "m.bnet", "functions are not supported"),
        ("A, B[-2]", "m.bnet", "time delays"),
        ("targets, factors, probabilities / A, A, 1", "m.bnet", "m.bnet:1: probabilistic"),
        ("", "m.bnet", "holds no rules"),
        ("A -> A / $A: A / A -> B / $B: !A", "m.aeon", "m.aeon:4: the rule lets A inhibit B, against the edge A->B"),
        ("A -> B / C -> C / $B: A & C", "m.aeon", "add the edge 'C -? B'"),
        ("A -> B / A -> C / $B: f(A) / $C: f(A)", "m.aeon", "m.aeon:4: the unknown function f is also in"),
        ("A -| B / $B: A & f(A)", "m.aeon", "m.aeon:2: no rule of this form"),
        ("A 1 B / B pp C", "g.sif", "g.sif:2: expected a sign"),
        ("A 1 and1 / B 1 and1 / and1 -1 C", "g.sif", "g.sif:3: and1 must activate"),
        ("source,target / A,B", "g.csv", "g.csv:1: the edge list has no column 'sign'"),
        ("<sbml> / <model>", "m.sbml", "m.sbml:2: not valid XML"),
        ("<html/>", "m.xml", "not an SBML-qual model"),
        ('<!DOCTYPE s [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><sbml>&b;</sbml>', "m.sbml", "m.sbml:1: a DOCTYPE"),
    ],
)
def test_errors_say_where_and_what(saved, text, name, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_prior(saved(text, name))


@given(formulas("ABC", 12))
def test_a_formula_means_what_python_makes_of_it(text):
    rule = parse_rule(text)
    again = parse_rule(str(rule))
    for bits in product((0, 1), repeat=3):
        state = dict(zip("ABC", bits))
        assert rule(state) == again(state) == evaluate(text, state) == evaluate(str(rule).replace("!!", ""), state)


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("A | B & !C", "A | (B & (!C))"),
        ("A ^ B & C", "(A & !B | !A & B) & C"),
        ("A => B => C", "!A | !B | C"),
        ("A <=> B | C", "A & (B | C) | !A & !B & !C"),
        ("~A && B || C", "!A & B | C"),
    ],
)
def test_precedence(text, meaning):
    assert parse_rule(text) == parse_rule(meaning)


PIECES = [*'AB01()!&|,^ \n\n$:#*=\t?"', "f(", "->", "-|", "-?", " 1 ", " -1 ", "and1", "not ", "*=", "=>", "$A:", "A,"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.text(max_size=12), st.booleans())
def test_any_text_parses_or_gives_a_located_error(text, as_rule):
    for parse, lead in ((parse_bnet, "A,"), (parse_booleannet, "A*="), (parse_aeon, "A-??A\n$A:"), (parse_sif, "A 1")):
        try:
            prior = parse(lead * as_rule + text, "file")
        except InputError as error:
            assert re.match(r"file(:\d+)?: ", str(error))
        else:
            assert {name for edge in prior.edges for name in edge[:2]} <= set(prior.nodes)


@settings(max_examples=150)
@given(st.data())
def test_damaged_sbml_parses_or_gives_a_located_error(data):
    lines = format_sbml(parse_bnet("A, B & !C\nB, A | 0\nC, 1")).splitlines()
    at = data.draw(st.integers(0, len(lines) - 1))
    words = re.split(r"(\w+)", lines[at])
    spot = data.draw(st.integers(0, len(words) - 1))
    words[spot] = data.draw(st.sampled_from(["", "2", "-1", "plus", "A", "Z", "not", "ci", "piecewise"]))
    lines[at] = data.draw(st.sampled_from(["", lines[at] * 2, "".join(words)]))
    try:
        prior = parse_sbml("\n".join(lines), "file")
    except InputError as error:
        assert re.match(r"file(:\d+)?: ", str(error))
    else:
        assert {name for edge in prior.edges for name in edge[:2]} <= set(prior.nodes)


@settings(max_examples=40)
@given(clamped_networks(), st.lists(ODD_NAMES | st.text(min_size=1, max_size=3), unique=True, max_size=6))
def test_every_export_reads_back(tmp_path_factory, case, names):
    plain = read_network(case[0])
    new = {old: name for old, name in zip(plain, names) if name not in plain}
    network, folder = read_network(renamed(plain, new)), tmp_path_factory.mktemp("export")
    assert parse_bnet(format_bnet(network)).network() == network
    for suffix in SUFFIXES:
        changes = convert(network, folder / f"m{suffix}")
        assert read_network(folder / f"m{suffix}") == renamed(network, {} if suffix == ".sbml" else changes)
    assert libsbml_complaints(folder / "m.sbml") == []
    for suffix in (".sif", ".csv"):
        convert(network, folder / f"m{suffix}")
        assert not network.edges() or set(read_prior(folder / f"m{suffix}").edges) >= set(network.edges())


def test_convert_lists_renamings_and_keeps_files(cli):
    Path("m.bnet").write_text("8-nitro, V-ATPase & V_ATPase\n")
    fields = json.loads(cli("convert", "m.bnet", "m.aeon", "--json").stdout)
    assert fields["renamed"] == {"8-nitro": "_8_nitro", "V-ATPase": "V_ATPase_2"}
    assert read_prior("m.aeon").ruleless_inputs() == ["V_ATPase_2", "V_ATPase"]
    assert [cli("convert", "m.bnet", name).exit_code for name in ("m.aeon", "m.pdf")] == [2, 2]


def test_odd_regulators_are_reported(cli):
    Path("m.bnet").write_text("A, A\nB, B\nC, A | A & B\nD, A & !B | !A & B\nE, Cc\n")
    notes = cli("convert", "m.bnet", "m.aeon").stderr
    assert "B has no effect on C; such a regulator is not a candidate edge" in notes
    assert "non-monotone edges, which both activate and inhibit: A->D, B->D" in notes
    assert "no rule for Cc" in notes
    assert "B -?? C" in Path("m.aeon").read_text()


def test_sbml_names_and_ids(saved):
    text = format_sbml(parse_bnet("S_1, !S_2\nS_2, S_3\nS_3, S_4\nS_4, 1"))
    for key, name in {"S_1": "p53", "S_2": "twin", "S_3": "twin", "S_4": "TNF alpha"}.items():
        text = text.replace(f'name="{key}"', f'name="{name}"')
    path = saved(text, "m.sbml")
    assert read_network(path).nodes == ("p53", "S_2", "S_3", "TNF_alpha")
    for clamp in ("TNF alpha=0", "TNF_alpha KO", "S_4=0"):
        assert list(attractors(path, clamp)) == ["1000"]
    with pytest.raises(InputError, match="'twin' may mean any of S_2, S_3"):
        attractors(path, "twin=1")
    convert(path, path.with_name("again.sbml"))
    assert 'name="TNF alpha"' in path.with_name("again.sbml").read_text()


def test_and_nodes_become_gates(saved):
    path = saved("a 1 and1 / b -1 and1 / and1 1 c / a 1 c d / e", "g.sif")
    convert(path, path.with_name("again.sif"))
    for prior in map(read_prior, (path, path.with_name("again.sif"))):
        assert sorted(prior.nodes) == list("abcde")
        space = build_space(prior, prior.knowledge, None, {})["c"]
        assert [space.allows(parse_rule(text)) for text in ("a & !b", "a", "!b", "a | !b")] == [1, 1, 0, 0]


def every_rule(names):
    terms = [[(name, 2 * bit - 1) for name, bit in zip(names, bits)] for bits in product((0, 1), repeat=len(names))]
    return [Rule.from_terms(t for t, on in zip(terms, table) if on) for table in product((0, 1), repeat=len(terms))]


@pytest.mark.parametrize(
    "formula",
    ["A & f(B,C)", "!A & f(!B, C)", "A | f(B,C)", "f(A,B)", "f(A, g(B, C))", "f(A) & f(B) | C", "A & f(A,B) ^ g(C)"],
)
def test_half_known_rules_admit_what_aeon_admits(formula):
    aeon, rules = pytest.importorskip("biodivine_aeon"), every_rule("ABC")
    for arrows in product(("->", "-??", "-|?"), ("->?", "-?"), ("->?", "-??")):
        text = "".join(f"{n} {arrow} D\n{n} -> {n}\n${n}: {n}\n" for n, arrow in zip("ABC", arrows)) + f"$D: {formula}"
        try:
            network = aeon.BooleanNetwork.from_aeon(text)
            colours = aeon.AsynchronousGraph(network).mk_unit_colors()
        except RuntimeError:
            with pytest.raises(InputError):
                parse_aeon(text)
            continue
        expected = {parse_rule(str(colour.instantiate(network.get_update_function("D")))) for colour in colours}
        prior = parse_aeon(text)
        space = build_space(prior, prior.knowledge, None, {"allow_constants": True})["D"]
        assert set(filter(space.allows, rules)) == expected


def test_a_half_known_rule_has_five_models():
    prior = parse_aeon("A -> D\nB ->? D\nC ->? D\n$D: A & f(B,C)")
    assert sum(map(build_space(prior, prior.knowledge, None, {})["D"].allows, every_rule("ABC"))) == 5


def test_a_name_that_is_no_node_is_an_unknown_constant(caplog):
    choices = parse_aeon("A -> D\nB ->? D\n$D: A & (B | Bb)").knowledge.choices["D"]
    assert set(choices) == {parse_rule("A"), parse_rule("A & B")}
    assert "Bb is not a node (did you mean 'B'?)" in caplog.text


def test_deep_nesting(tmp_path):
    rule = parse_rule("!(A & (B | " * 10_000 + "C" + "))" * 10_000)
    for suffix in SUFFIXES:
        convert({"X": rule}, tmp_path / f"m{suffix}")
        assert read_network(tmp_path / f"m{suffix}")["X"] == rule
    text = format_sbml(parse_bnet("A, B"))

    def nested(depth):
        return text.replace("<apply>", "<apply><not/>" * depth + "<apply>").replace(
            "</apply>", "</apply>" * (depth + 1)
        )

    assert parse_sbml(nested(9_901)).rules["A"] == parse_rule("!B")
    with pytest.raises(LimitError, match="nested"):
        parse_sbml(nested(30_000))


def test_limits(saved, tmp_path):
    with pytest.raises(LimitError, match=r"m\.bnet:1: the rule has 300 regulators"):
        read_prior(saved("A, " + "|".join(f"x{i}" for i in range(300))))
    with pytest.raises(LimitError, match="50,000 nodes"):
        read_prior(saved("".join(f"x{i},1\n" for i in range(50_001))))
    with pytest.raises(LimitError, match=r"m\.bnet:1: the rule needs a decision diagram"):
        read_prior(
            saved(f"A, ({'|'.join(f'x{i}' for i in range(18))}) & ({'|'.join(f'x{i}&y{i}' for i in range(18))})")
        )
    with pytest.raises(LimitError, match="XORs"):
        parse_rule("^".join(f"x{i}" for i in range(60)))
    with (tmp_path / "huge.bnet").open("wb") as stream:
        stream.truncate(101_000_000)
    with pytest.raises(LimitError, match="100 MB"):
        read_prior(tmp_path / "huge.bnet")


def test_a_network_built_by_hand_is_written_under_plain_names():
    assert format_bnet(Network({"a b": Rule.copy_of("a_b")})) == "targets, factors\na_b_2, a_b\na_b, a_b\n"


def test_published_files_have_the_rules_of_their_twins(data, tmp_path):
    aeon = pytest.importorskip("biodivine_aeon")
    with (data / "corpus/formats/index.tsv").open() as stream:
        rows = [row for row in csv.DictReader(stream, delimiter="\t") if row["relation_to_twin"].startswith("same")]
    assert len(rows) == 38
    for row in rows:
        path, twin = data / "corpus/formats" / row["file"], read_prior(data / "corpus/models" / row["twin"])
        prior = read_prior(path)
        network, labels = prior.network(), {node: name for name, nodes in prior.aliases.items() for node in nodes}
        spellings = {node: (node, f"v_{node}", f"v__{node}", f"v_{node}_{labels.get(node)}") for node in network}
        new = {
            node: next(name for text in texts if (name := re.sub(r"\W", "_", text, flags=re.A)) in twin.nodes)
            for node, texts in spellings.items()
        }
        ours = renamed(network, new)
        assert ours.keys() == set(twin.nodes)
        assert all(ours[node] == rule for node, rule in twin.rules.items())
        constants = [node for node in twin.ruleless_inputs() if ours[node] != Rule.copy_of(node)]
        assert len(constants) == (2 if "constant rule" in row["relation_to_twin"] else 0)
        for suffix in SUFFIXES:
            changes = {plain_name(a): b for a, b in convert(path, tmp_path / f"m{suffix}", force=True).items()}
            assert read_network(tmp_path / f"m{suffix}") == renamed(network, {} if suffix == ".sbml" else changes)
        assert libsbml_complaints(tmp_path / "m.sbml") == []
        for name in ("m.sbml", "m.aeon"):
            assert aeon.AsynchronousGraph(
                aeon.BooleanNetwork.from_file(str(tmp_path / name))
            ).network_variable_count() == len(network)
    with pytest.raises(InputError, match=r"multi-valued \(Hb, Kr\)"):
        read_prior(data / "corpus/formats/172.ginsim-multivalued.sbml")
