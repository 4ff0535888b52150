"""Signed graphs: SIF, with AND nodes, and edge lists."""

import difflib
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from pyinfer.formats.models.bnet import statements
from pyinfer.formats.table import MISSING, NUMBER, fold, format_tsv, refuse_date
from pyinfer.formats.text import excerpt
from pyinfer.model.knowledge import Knowledge, Prior
from pyinfer.model.network import MAX_IN_DEGREE, Edge
from pyinfer.model.rule import Literal, Term
from pyinfer.runtime.errors import InputError, LimitError, Location, listing, notice

_SPELLINGS = {
    (1,): "1 +1 1.0 + -> --> > \N{RIGHTWARDS ARROW} activates activate activation activator activating activatory "
    "positive pos stimulates stimulation stimulatory promotes induces induction up up-regulates upregulates "
    "up-regulation upregulation increases increase",
    (-1,): "-1 -1.0 - \N{MINUS SIGN} \N{MINUS SIGN}1 \N{EN DASH} \N{EN DASH}1 -| --| | \N{LEFT TACK} inhibits inhibit "
    "inhibition inhibitor inhibiting inhibitory negative neg represses repress repression repressor down "
    "down-regulates downregulates down-regulation downregulation decreases decrease",
    (1, -1): "? -? +- -+ +/- \N{PLUS-MINUS SIGN} both dual bimodal unknown any",
}
SIGNS = {word: signs for signs, words in _SPELLINGS.items() for word in words.split()}
# These say that the sign is not known, whereas `dual` says that the edge has both.
UNSIGNED = (MISSING - {"-"}) | {"-?", "unknown", "any", "undefined", "unsigned", "form complex", "binding"}
COLUMNS = {  # the surest titles first
    "source": ("sourcegenesymbol", "entitya", "regulator", "tf", "from", "src", "sourcenode", "node1", "source"),
    "target": ("targetgenesymbol", "entityb", "target", "to", "regulated", "tgt", "targetnode", "node2"),
    "sign": ("sign", "effect", "mor", "interaction", "interactiontype", "relation", "type"),
}
_QUALIFIER = re.compile(r" (activity|quantity|expression|transcription|regulation|influence|effect|interaction)\b.*")
MOST_WORDS = 100  # that are checked for a misspelt sign
_AND_NODE = re.compile(r"and\d+", re.IGNORECASE)


class Influence(NamedTuple):
    """One line of a graph file."""

    source: str
    sign: str
    target: str
    where: Location | str
    definite: bool = False  # it must have an effect
    directed: bool = True
    papers: frozenset[str] = frozenset()
    references: int = 0  # where a table counts them


def sif_name(name: str) -> str:
    """A name that no reader of graphs takes for an AND node."""
    return f"_{name}" if _AND_NODE.fullmatch(name) else name


@lru_cache(maxsize=4096)
def sign_word(text: str) -> str:
    """Without case, and without what SIGNOR and others put behind a sign.

    >>> sign_word("Up-regulates quantity by expression"), sign_word("form_complex")
    ('up-regulates', 'form complex')
    """
    return _QUALIFIER.sub("", text.strip().lstrip("'").lower().replace("_", " "))


def read_sign(text: str) -> tuple[int, ...]:
    """The ways in which an edge is known to act; none if the text is no sign, or says that it is not known."""
    return () if (word := sign_word(text)) in UNSIGNED else SIGNS.get(word, ())


def parse_sign(text: str, where: Location | str) -> tuple[int, ...]:
    """The ways in which an edge may act."""
    if signs := read_sign(text) or (1, -1) * bool(text.strip() and sign_word(text) in UNSIGNED):
        return signs
    raise InputError(f"expected a sign (1, +, -> or -1, -, -| or ? for either), got {excerpt(text)}", where)


def is_edge_header(cells: list[str]) -> bool:
    titles = set(map(fold, cells))
    if len(cells) == 3 and cells[1].lower() in SIGNS:  # the edge `TF 1 Target`
        return False
    return all(titles.intersection(COLUMNS[column]) for column in ("source", "target"))


def split_sif(line: str) -> list[str]:
    """Tabs separate if there are any, so that names may hold spaces."""
    for separator in "\t,;":
        if len(cells := [cell.strip().strip('"') for cell in line.split(separator) if cell.strip()]) >= 3:
            return cells
    return line.split()


def parse_sif(text: str, source: str = "<string>") -> Prior:
    """Read `source sign target...` lines; a name alone is a node without edges.

    >>> [str(edge) for edge in parse_sif("a 1 b c\\nb -1 c").edges]
    ['a -> b', 'a -> c', 'b -| c']
    """
    influences, lone = sif_influences(text, source)
    return build_graph(influences, source, lone)


def sif_influences(text: str, source: str) -> tuple[list[Influence], list[str]]:
    influences: list[Influence] = []
    lone = []
    lines = list(statements(text, source, comment=r"(?<![^\s,;])#"))  # a name may hold a #
    tabbed = {cell for _, line in lines if "\t" in line for cell in split_sif(line)} - SIGNS.keys()
    for position, (where, line) in enumerate(lines):
        cells = split_sif(line)
        if tabbed and len(cells) > 1 and line.count("\t") < 2:
            # One tab makes spaces part of names, yet people add edges with spaces to such files.
            signed = len(cells) > 2 and cells[1].lower() in SIGNS
            if "\t" in line:
                cells = cells if signed else line.split("\t")
            elif not signed or line in tabbed or tabbed.isdisjoint(cells):
                cells = [line.strip('"')]
                if line not in tabbed:
                    notice(f"{where}: {excerpt(line)} is read as one node; for an edge, put tabs between its parts")
            else:
                notice(f"{where}: {excerpt(line)} is read as an edge, although other lines have tabs")
        match cells:
            case cells if not position and is_edge_header(cells):
                continue
            case [node]:
                lone.append(node)
            case [regulator, target, sign] if target.lower() not in SIGNS and sign.lower() in SIGNS:
                influences.append(Influence(regulator, sign, target, where))
            case [regulator, sign, *targets] if targets:
                stray = [cell for cell in targets[1:] if re.fullmatch(f"{NUMBER}|[-+>|?]+", cell)]
                if stray and not targets[0].isdigit():
                    message = f"expected only targets after the sign, got {stray[0]!r}; remove it, or add a header row"
                    raise InputError(message, where)
                influences += [Influence(regulator, sign, target, where) for target in targets]
            case _:
                raise InputError(f"expected 'source sign target', such as 'A -1 B', got {excerpt(line)}", where)
    for influence in influences:
        parse_sign(influence.sign, influence.where)
    return influences, lone


def _usable(influences: list[Influence]) -> list[Influence]:
    """The directed ones. Those without a sign are counted, and a word that is nearly a sign is refused."""
    if endless := next((one for one in influences if not (one.source and one.target)), None):
        raise InputError("an edge needs both a source and a target", endless.where)
    if undirected := [one for one in influences if not one.directed]:
        notice(f"{undirected[0].where}: rows without a direction are not used ({len(undirected):,} in all)")
    if unsigned := [one for one in influences if one.directed and not read_sign(one.sign)]:
        words = Counter(sign_word(one.sign) for one in unsigned)
        for word in [word for word in words if word not in UNSIGNED][:MOST_WORDS]:
            if meant := difflib.get_close_matches(word, SIGNS, 1, 0.85):
                where = next(one.where for one in unsigned if sign_word(one.sign) == word)
                raise InputError(f"expected a sign, got {excerpt(word)} (did you mean {meant[0]!r}?)", where)
        kinds = listing(f"{count:,} {excerpt(word) if word else 'blank'}" for word, count in words.most_common())
        count = f"{len(unsigned):,} of {len(influences):,} edges"
        notice(f"{unsigned[0].where}: {count} have no sign, and may act either way: {kinds}")
    return [one for one in influences if one.directed]


def build_graph(influences: Iterable[Influence], source: str, lone: Iterable[str] = ()) -> Prior:
    """The inputs of a node named and1, and2... act on its targets only together."""
    entering: dict[str, dict[Literal, Location | str]] = {}
    definite: dict[tuple[str, str], Location | str] = {}
    for regulator, sign, target, where, required, *_ in _usable(list(influences)):
        if required:
            definite[regulator, target] = where
        for name in {regulator, target}.difference(entering):
            refuse_date(name, where)
        entering.setdefault(regulator, {})
        entering.setdefault(target, {}).update({(regulator, way): where for way in read_sign(sign) or (1, -1)})
    entering |= {node: {} for node in lone if node not in entering}
    if not any(entering.values()):
        raise InputError("holds no edges; expected lines such as 'A 1 B' and 'B -1 C'", source)
    and_nodes = {node for node, literals in entering.items() if literals and _AND_NODE.fullmatch(node)}
    edges: list[Edge] = []
    gates: dict[str, tuple[Term, ...]] = {}
    regulate: dict[str, dict[str, Location | str]] = {}
    for target, literals in entering.items():
        terms: list[dict[Literal, Location | str]] = []
        for (regulator, way), where in literals.items():
            if regulator in and_nodes and (way < 0 or target in and_nodes):
                raise InputError(f"{regulator} must activate an ordinary node; put signs on its inputs", where)
            terms.append(entering[regulator] if regulator in and_nodes else {(regulator, way): where})
            for name, _ in terms[-1] if definite and target not in and_nodes else ():
                through = definite.get((name, regulator)) if regulator in and_nodes else None
                if line := definite.get((regulator, target), through):
                    regulate.setdefault(target, {})[name] = line
        if target not in and_nodes:
            used = dict.fromkeys(literal for term in terms for literal in term)
            if (width := len({name for name, _ in used})) > MAX_IN_DEGREE:
                raise LimitError(f"{target} has {width} regulators; the limit is {MAX_IN_DEGREE}", source)
            edges += [Edge(name, target, way) for name, way in used]
            if gated := {literal for term in terms if len(term) > 1 for literal in term}:
                gates[target] = tuple(dict.fromkeys(frozenset(term) for term in terms if gated.issuperset(term)))
    if idle := and_nodes - {name for literals in entering.values() for name, _ in literals}:
        raise InputError(f"{min(idle)} has no target; add a line '{min(idle)} 1 TARGET'", source)
    nodes = tuple(node for node in entering if node not in and_nodes)
    places = {("regulate", n): at for n, lines in regulate.items() for at in lines.values() if isinstance(at, Location)}
    knowledge = Knowledge(regulate={n: tuple(names) for n, names in regulate.items()}, gates=gates, locations=places)
    return Prior(nodes, tuple(edges), knowledge=knowledge, source=source)


def format_sif(prior: Prior) -> str:
    lines, gate_count = [], 0
    gates = prior.knowledge.gates
    for source, target, sign in prior.edges:
        holding = [gate for gate in gates.get(target, ()) if (source, sign) in gate]
        if not holding or frozenset([(source, sign)]) in holding:
            lines.append(f"{source}\t{sign}\t{target}")
    for target, terms in gates.items():
        for gate in terms:
            if len(gate) > 1:
                gate_count += 1
                lines += [f"{name}\t{sign}\tand{gate_count}" for name, sign in sorted(gate)]
                lines.append(f"and{gate_count}\t1\t{target}")
    linked = {node for edge in prior.edges for node in edge[:2]}
    return "".join(f"{line}\n" for line in [*lines, *(node for node in prior.nodes if node not in linked)])


def format_edge_list(prior: Prior) -> str:
    """An input that regulates nothing gets its self-activation, so that the list names it."""
    edges = list(prior.edges)
    linked = {node for edge in edges for node in edge[:2]}
    edges += [Edge(node, node, 1) for node in prior.nodes if node not in linked]
    required = prior.knowledge.regulate
    header = ("source", "sign", "target", "definite")[: 4 if required else 3]
    rows = [(a, sign, b, "yes" if a in required.get(b, ()) else "no")[: len(header)] for a, b, sign in edges]
    return format_tsv(header, rows).replace("\t", ",")  # no name holds either
