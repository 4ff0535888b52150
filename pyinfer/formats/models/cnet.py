"""CNET, the truth tables of BNS and CANA."""

import re
from collections import Counter
from dataclasses import dataclass, field

from pyinfer.formats.formula import located
from pyinfer.formats.models.bnet import statements
from pyinfer.formats.text import excerpt
from pyinfer.model.function import MAX_REGULATORS
from pyinfer.model.knowledge import Prior
from pyinfer.model.network import MAX_NODES, Edge
from pyinfer.model.rule import Rule
from pyinfer.runtime.errors import InputError, LimitError, Location, listing, notice

MAX_CELLS = 2_000_000  # of one truth table
_COMMENTED_LABEL = re.compile(r"^#[ \t]*([0-9]{1,9})[ \t]*=[ \t]*(\S+)[ \t]*$", re.MULTILINE)  # as BNS names nodes


@dataclass
class _Table:
    where: Location
    regulators: list[int]
    rows: tuple[list[str], list[str]] = field(default_factory=lambda: ([], []))  # the patterns that give 0, and 1


def parse_cnet(text: str, source: str = "<string>") -> Prior:
    """What no row covers is 0. A node with neither regulators nor a value is an input.

    >>> parse_cnet(".v 2\\n.l 1 A\\n.n 1 2 1 2\\n1- 1\\n-0 1\\n.n 2 0\\n.e").network()
    Network({'A': 'A | !x2', 'x2': 'x2'})
    """
    size, table, ended = 0, None, False
    labels: dict[int, str] = {}
    tables: dict[int, _Table] = {}
    for where, line in statements(text, source):
        match line.split():
            case _ if ended:
                raise InputError(f"{excerpt(line)} stands after the closing '.e'; move or remove it", where)
            case [".v", count] if not size:
                if (size := _number(count, 1, 10**9, where)) > MAX_NODES:
                    raise LimitError(f"the network has {size:,} nodes; the limit is {MAX_NODES:,}", where)
            case [".l", number, *words] if size and words:
                if labels.setdefault(_number(number, 1, size, where), label := " ".join(words)) != label:
                    raise InputError(f"node {number} has two labels; keep one", where)
            case [".n", number, count, *listed] if size:
                if _number(count, 0, MAX_REGULATORS, where) != len(listed):
                    raise InputError(
                        f"expected {count} regulators after '.n {number} {count}', got {len(listed)}", where
                    )
                table = _Table(where, [_number(regulator, 1, size, where) for regulator in listed])
                if (first := tables.setdefault(_number(number, 1, size, where), table)) is not table:
                    raise InputError(f"node {number} is defined on line {first.where.line} too; keep one", where)
            case [".e", *_] if size:
                ended = True
            case words if table and not line.startswith("."):
                row, width = "".join(words), len(table.regulators)
                if len(row) != width + 1 or not re.fullmatch("[01-]*[01]", row):
                    raise InputError(f"expected {width} of 0, 1 or -, and then 0 or 1, got {excerpt(line)}", where)
                table.rows[int(row[-1])].append(row[:-1])
                if sum(map(len, table.rows)) * len(row) > MAX_CELLS:
                    raise LimitError(f"the truth table has more than {MAX_CELLS:,} cells", where)
            case _:
                wanted = "'.l NUMBER NAME', '.n NUMBER COUNT REGULATORS' or '.e'" if size else "'.v NODES' first"
                raise InputError(f"expected {wanted}, got {excerpt(line)}", where)
    if not size:
        raise InputError("holds no network; expected a line such as '.v 3'", source)
    labels = labels or {int(number): label for number, label in _COMMENTED_LABEL.findall(text)}
    names = {number: labels.get(number, f"x{number}") for number in range(1, size + 1)}
    bearers = Counter(names.values())
    if repeated := {number: f"{name}#{number}" for number, name in names.items() if bearers[name] > 1}:
        notice(f"{source}: nodes that share a label are called {listing(repeated.values())}")
    names |= repeated
    rules = {names[n]: _rule(t, names) for n, t in sorted(tables.items()) if t.regulators or any(t.rows)}
    edges = (Edge(name, node, sign) for node, rule in rules.items() for name, sign in rule.literals)
    return Prior(tuple(names.values()), tuple(edges), rules, source=source)


def _number(text: str, low: int, high: int, where: Location) -> int:
    if not re.fullmatch("[0-9]{1,9}", text) or not low <= int(text) <= high:
        raise InputError(f"expected a whole number from {low} to {high}, got {excerpt(text)}", where)
    return int(text)


def _rule(table: _Table, names: dict[int, str]) -> Rule:
    literals = [{"0": (names[number], -1), "1": (names[number], 1)} for number in table.regulators]
    off, on = (
        Rule.from_terms([own[cell] for own, cell in zip(literals, row) if cell != "-"] for row in rows)
        for rows in table.rows
    )
    with located(table.where):
        if (off & on).constant != 0 and len(set(table.regulators)) == len(literals):
            raise InputError("rows of this table give both 0 and 1 for one state; remove one", table.where)
        if not table.rows[1] and off.constant != 1:  # BLIF would make the rest 1, and CANA 0
            raise InputError("this table has no row that gives 1, and leaves states open; add them", table.where)
        return on.simplified()
