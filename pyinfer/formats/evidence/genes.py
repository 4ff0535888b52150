"""Tables of many genes: with a row per gene, or with genes that the network lacks."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pyinfer.formats.evidence.cells import CONDITION_TITLES, parse_level
from pyinfer.formats.names import Names
from pyinfer.formats.table import DATE, Row, Table, find_table, fold
from pyinfer.model.options import Source
from pyinfer.runtime.errors import InputError, Location, did_you_mean, listing, notice

FEW, MOST_NAMED = 5, 20  # unknown names that may all be slips of the pen; near misses that a notice names
GENE_TITLES = ("gene", "genes", "symbol", "genesymbol", "genename", "geneid", "node", "nodes", "protein")
STATE_TITLES = ("state", "steadystate", "sample", "phenotype", "celltype", "observation")
_STATISTIC = re.compile(r"(adj|adjusted)?[pq](val|value|adj|valadj)|fdr|(avg)?log2?(fc|foldchange)|basemean")


@dataclass(frozen=True)
class Turned(Table):
    """A table whose columns were the rows of its file."""

    lines: Sequence[Location]


def place(table: Table, row: Row, column: int) -> Location:
    """Where a cell is in its file."""
    return table.lines[column] if isinstance(table, Turned) else row.where


def turned(source: Source, names: Names) -> Table | None:
    """A table that has its nodes in the first column, with a column per node."""

    def is_header(cells: list[str]) -> bool:
        return any(cells[1:]) and not any(separator in cell for cell in cells for separator in "\t;")

    if not (table := find_table(source, is_header)):
        return None
    where, (corner, *titles) = table.header
    across, genes = sum(t in names for t in titles), [row.cells for row in table.rows if row.cells[0] in names]
    if corner in names or fold(corner) in CONDITION_TITLES or not genes:
        return None
    if across and (2 * across > len(titles) or across >= len(genes) or fold(corner) in STATE_TITLES):
        return None
    if parse_level(corner) is not None or any(cell in names for cells in genes for cell in cells[1:]):
        return None
    valued = [i for i in range(1, len(titles) + 1) if any(_is_entry(cells[i]) for cells in genes)]
    if not (valued := [i for i in valued if not _STATISTIC.fullmatch(fold(titles[i - 1]))]):
        return None
    for i, title in enumerate(titles, 1):
        if i not in valued and fold(title) in (*STATE_TITLES, *CONDITION_TITLES):
            raise InputError(f"the rows are genes, but {title!r} tells states apart; give each state a column", where)
    table = table.uncommented()
    table.tell_unused([0, *valued])
    timed = fold(corner).startswith(("time", "step"))
    columns = listing(titles[i - 1] for i in valued)
    notice(f"{where.source}: read with a row per gene, and these {'times' if timed else 'states'}: {columns}")
    header = Row(where, [corner * timed, *(row.cells[0] for row in table.rows)])
    rows = [Row(where, [titles[i - 1], *(row.cells[i] for row in table.rows)]) for i in valued]
    return Turned(header, rows, [where, *(row.where for row in table.rows)])


def _is_entry(cell: str) -> bool:
    return cell.lower() == "must" or parse_level(cell) is not None or cell.lstrip("-")[:1].isdigit()


def node_columns(table: Table, columns: Iterable[int], names: Names, quietly: bool = False) -> dict[int, str]:
    """The node of each column. A few unknown names that resemble missing nodes are refused; others are left out."""
    titles = {i: table.header.cells[i] for i in columns}
    unknown = {i: title for i, title in titles.items() if title not in names}
    if unknown:
        present = {node for title in titles.values() for node in names.candidates(title)}
        absent = [node for node in names.nodes if node not in present]
        few = len(unknown) <= FEW and len(titles) <= len(names.nodes)
        if not (few and any(did_you_mean(title, absent) or DATE.fullmatch(title) for title in unknown.values())):
            titles = {i: title for i, title in titles.items() if i not in unknown}
            if not quietly:
                _tell_unknown(table, list(unknown.values()), absent)
    nodes = {i: names.node(title, place(table, table.header, i)) for i, title in titles.items()}
    names.check()
    if twice := [node for node, count in Counter(nodes.values()).items() if count > 1]:
        last = max(i for i, node in nodes.items() if node == twice[0])
        lines = "rows" if isinstance(table, Turned) else "columns"
        raise InputError(f"{listing(twice)} has two {lines}; keep one", place(table, table.header, last))
    return nodes


def _tell_unknown(table: Table, unknown: Sequence[str], absent: Sequence[str]) -> None:
    message = f"{len(unknown):,} of its genes are not in the network, and are not used: {listing(unknown, 5)}"
    near = [f"{title} (a date, as spreadsheets make of SEPT2)" for title in unknown if DATE.fullmatch(title)]
    near += [f"{title} ({node}?)" for title, node in near_misses(unknown, absent)]
    notice(f"{table.header.where.source}: {message}" + f". Near misses: {listing(near, MOST_NAMED)}" * bool(near))


def near_misses(unknown: Iterable[str], nodes: Iterable[str]) -> list[tuple[str, str]]:
    """Names that are one slip from a node; first those that differ only in punctuation.

    >>> near_misses(["Pax66", "Actb", "NKX2.1"], ["Pax6", "Nkx2_1"])
    [('NKX2.1', 'Nkx2_1'), ('Pax66', 'Pax6')]
    """

    def shortened(name: str) -> list[str]:
        text = fold(name)
        return [text, *(text[:i] + text[i + 1 :] for i in range(len(text) if 3 < len(text) < 40 else 0))]

    filed: dict[str, list[str]] = defaultdict(list)
    for node in nodes:
        for key in shortened(node):
            filed[key].append(node)

    def distance(pair: tuple[str, str]) -> tuple[bool, bool]:
        """Members of one gene family differ in their numbers alone."""
        one, other = map(fold, pair)
        return one != other, one.rstrip("0123456789") == other.rstrip("0123456789")

    rivals = ([(name, node) for key in shortened(name) for node in filed.get(key, ())[:FEW]] for name in unknown)
    return sorted((min(pairs, key=distance) for pairs in rivals if pairs), key=distance)
