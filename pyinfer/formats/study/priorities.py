"""The priority matrix of the conflicts strategy: a table whose rows and columns are nodes or sets of nodes."""

import re
from collections.abc import Sequence

from pyinfer.formats.names import Names
from pyinfer.formats.table import MISSING, find_table, parse_number, source_name
from pyinfer.formats.text import excerpt
from pyinfer.model.knowledge import Prior
from pyinfer.model.options import Source
from pyinfer.runtime.errors import InputError, LimitError, Location, listing, notice

MAX_GROUPS = 2048
Group = frozenset[str]
Priorities = dict[tuple[Group, Group], float]  # a pathway from M beats one from N if [M, N] > [N, M]


def read_priorities(source: Source, nodes: Sequence[str]) -> Priorities:
    """A set is written `A & B`, `A+B` or `A B`, or as `AB` if names are single letters. Cells may be blank."""
    names = Names(Prior(tuple(nodes), (), source="the study"))

    def is_header(cells: list[str]) -> bool:
        return any(all(name in names for name in _members(cell, names)) for cell in cells[1:] if cell)

    if (table := find_table(source, is_header)) is None:
        raise InputError(
            f"expected a priority matrix: a header row that names nodes ({listing(nodes)}) from its second cell on, "
            "and rows that each start with a node",
            source_name(source),
        )
    table = table.uncommented()
    if max(len(table.rows), len(table.header.cells) - 1) > MAX_GROUPS:
        raise LimitError(f"the matrix has more than {MAX_GROUPS:,} rows or columns", source_name(source))
    filled = [i for i, title in enumerate(table.header.cells) if i and (title or any(r.cells[i] for r in table.rows))]
    columns = _groups([(table.header.cells[i], table.header.where) for i in filled], "column", names)
    rows = _groups([(row.cells[0], row.where) for row in table.rows], "row", names)
    priorities = {
        (mine, theirs): parse_number(cells[i], f"the priority in column {excerpt(table.header.cells[i])}", where)
        for mine, (where, cells) in zip(rows, table.rows)
        for theirs, i in zip(columns, filled)
        if cells[i].lower() not in MISSING
    }
    if not priorities:
        raise InputError("the priority matrix holds no numbers; add rows below this header", table.header.where)
    if lone := [pair for pair in priorities if pair[::-1] not in priorities]:
        pairs = (" against ".join(" & ".join(sorted(group)) for group in pair) for pair in lone)
        notice(f"{source_name(source)}: the opposite cell is missing, and is taken as 0, for {listing(pairs)}")
    return {pair[::-1]: 0.0 for pair in lone} | priorities


def _members(label: str, names: Names) -> list[str]:
    if label in names:
        return [label]
    parts = [part.strip() for part in re.split(r"[&+,∧]", label)]
    for split in (parts, label.split(), list(label)):
        if split and all(part in names for part in split):
            return split
    return parts


def _groups(labels: Sequence[tuple[str, Location]], what: str, names: Names) -> list[Group]:
    groups = []
    for label, where in labels:
        if not label:
            raise InputError(f"a {what} has no title; name its node or nodes", where)
        groups.append(frozenset(names.node(name, where) for name in _members(label, names)))
    names.check()
    first: dict[Group, int] = {}
    for position, (group, (label, where)) in enumerate(zip(groups, labels)):
        if first.setdefault(group, position) != position:
            raise InputError(f"there is a second {what} for {excerpt(label)}; keep one", where)
    return groups
