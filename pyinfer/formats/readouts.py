"""Weighted readouts: sums such as ``A + B - 2*C``, a study's ``[readouts]``, and Drabme's ``modeloutputs``."""

import math
import re
from collections.abc import Iterable, Mapping

from pyinfer.formats.names import Names
from pyinfer.formats.table import fold, loose_rows, parse_number, source_name, tell_unused_columns
from pyinfer.formats.text import excerpt
from pyinfer.model.options import Source
from pyinfer.model.readouts import Readout
from pyinfer.runtime.errors import InputError, LimitError, Location

GLOBAL_OUTPUT = "globaloutput"
MAX_SIGNS = 400  # in a sum; a table takes any number of nodes
Where = Location | str | None
Terms = list[tuple[str, float]]

_SIGN = re.compile(r"[-+\N{MINUS SIGN}]| minus | plus ")
_FACTOR = re.compile(r"(\d+\.?\d*|\.\d+) *[* \N{MULTIPLICATION SIGN}] *(.+)")
_NAME_TITLES, _WEIGHT_TITLES = ("name", "node", "output", "gene"), ("weight", "weights")


def parse_sum(text: str, names: Names, where: Where) -> Readout:
    """Names may hold hyphens themselves.

    >>> from pyinfer.model.knowledge import Prior
    >>> parse_sum("A+IL-2 -0.5*B", Names(Prior(("A", "B", "IL-2"), ())), None).name
    'A + IL-2 - 0.5*B'
    """
    if (text := text.strip()) in names:
        return _readout("", [(text, 1.0)], names, where)
    signs = list(_SIGN.finditer(signed := text if _SIGN.match(text) else f"+{text}"))
    if len(signs) > MAX_SIGNS:
        raise LimitError(f"a sum takes {MAX_SIGNS} terms; list the nodes and weights in a file for --readouts", where)
    ends = [*(sign.start() for sign in signs), len(signed)]

    def term(first: int, last: int) -> tuple[str, float]:
        body, sign = (
            signed[signs[first].end() : ends[last]].strip(),
            1.0 if signs[first][0] in ("+", " plus ") else -1.0,
        )
        match = None if body in names else _FACTOR.fullmatch(body)
        return (match[2], sign * float(match[1])) if match else (body, sign)

    readings: list[list[Terms]] = [[[]]]  # up to two of the text before each sign
    for last in range(1, len(ends)):
        known = ((first, own) for first in range(last) if readings[first] and (own := term(first, last))[0] in names)
        readings.append([[*before, own] for first, own in known for before in readings[first]][:2])
    if len(readings[-1]) > 1:
        raise InputError(f"{excerpt(text)} can be read in several ways; put spaces around each minus", where)
    if readings[-1]:
        return _readout("", readings[-1][0], names, where)
    cuts = [
        0,
        *(i for i, sign in enumerate(signs) if i and (sign[0] != "-" or signed[sign.start() - 1] == " ")),
        len(signs),
    ]
    return _readout("", map(term, cuts, cuts[1:]), names, where)  # reports the names that are unknown


def read_readouts(source: Source, names: Names, where: Where = "--readouts") -> dict[str, Readout]:
    """From a file of nodes and weights, or from names with a sum or a dict of weights each."""
    if not isinstance(source, Mapping):
        source, where = {GLOBAL_OUTPUT: _weights_in(source, names)}, source_name(source)
    found = {}
    for name, given in source.items():
        if not isinstance(name, str) or name in names:
            raise InputError(f"a readout needs a name that no node has, got {name!r}", where)
        if isinstance(given, str):
            given = dict(parse_sum(given, names, where).weights)
        if not isinstance(given, Mapping) or not all(
            type(w) in (int, float) and math.isfinite(w) for w in given.values()
        ):
            forms = 'growth = "A + B - 2*C", or growth = { A = 1, C = -2 }'
            raise InputError(f"readouts: expected the form {forms}, got {given!r:.60} for {name}", where)
        found[name] = _readout(name, given.items(), names, where)
    return found


def _weights_in(source: Source, names: Names) -> dict[str, float]:
    """A node and its weight on each line; a header is optional."""
    rows, titles = loose_rows(source, lambda cells: any(fold(cell) in _WEIGHT_TITLES for cell in cells))
    weight = next((i for i, title in enumerate(titles) if fold(title) in _WEIGHT_TITLES), 1)
    name = next((i for i, title in enumerate(titles) if fold(title) in _NAME_TITLES), int(not weight))
    tell_unused_columns(source_name(source), [title for i, title in enumerate(titles) if i not in (name, weight)])
    weights: dict[str, float] = {}
    for where, cells in rows:
        cells = cells[0].rsplit(None, 1) if len(cells) == 1 else cells
        if len(cells) <= max(name, weight) or len(cells) > max(2, len(titles)) or not cells[name]:
            raise InputError(f"expected a node and its weight, such as 'MYC 1', got {excerpt(' '.join(cells))}", where)
        value = parse_number(cells[weight].replace("\N{MINUS SIGN}", "-"), "the weight", where)
        if (node := names.node(cells[name], where)) in weights:
            raise InputError(f"{node} is given twice; keep one", where)
        weights[node] = value
    names.check()
    return weights


def _readout(name: str, terms: Iterable[tuple[str, float]], names: Names, where: Where) -> Readout:
    """Without a name it is not scaled, and is called by its sum."""
    sums: dict[str, float] = {}
    for given, weight in terms:
        node = names.node(str(given), where)
        sums[node] = sums.get(node, 0.0) + weight
    names.check()
    if not (weights := tuple((node, weight) for node, weight in sums.items() if weight)):
        raise InputError("the readout has no node with a weight other than 0; add one", where)
    spelt = " ".join(f"{'+-'[w < 0]} {f'{abs(w):g}*' * (abs(w) != 1)}{node}" for node, w in weights)
    return Readout(name or spelt.removeprefix("+ "), weights, scaled=bool(name))
