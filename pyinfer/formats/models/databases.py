"""Interaction databases on disk (OmniPath, SIGNOR or a plain edge list), and lists of genes to connect."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from pyinfer.formats.models.graphs import COLUMNS as EDGE_COLUMNS
from pyinfer.formats.models.graphs import SIGNS, is_edge_header
from pyinfer.formats.table import MISSING, Table, find_table, fold, parse_number, source_name
from pyinfer.formats.text import excerpt, read_text
from pyinfer.model.network import Edge
from pyinfer.model.options import Source
from pyinfer.runtime.errors import InputError, Location, notice

FLAGS = ("isdirected", "isstimulation", "isinhibition", "consensusstimulation", "consensusinhibition")
COLUMNS = {
    "source symbol": ("sourcegenesymbol", "entitya"),
    "target symbol": ("targetgenesymbol", "entityb"),
    "references": ("references", "pmid"),
    "reference count": ("nreferences",),
    **{flag: (flag,) for flag in FLAGS},
}
ROLES = ("mutant", "key", "phenotype")
GENE_COLUMNS = {"gene": ("gene", "genename", "genesymbol", "symbol"), "node": ("node",), **{r: (r,) for r in ROLES}}
YES, NO = {"y", "yes", "1", "true", "t", "x"}, {"n", "no", "0", "false", "f", *MISSING}


class Gene(NamedTuple):
    symbol: str  # as the interaction table calls it
    node: str  # as the graph should
    roles: frozenset[str]
    where: Location


def read_interactions(source: Source) -> dict[Edge, int]:
    """Each directed, signed interaction with its number of references, which is at least 1."""
    table = find_table(source, lambda cells: is_edge_header(cells) or _has_symbols(cells))
    if table is None:
        raise InputError(
            "expected an export of OmniPath (source_genesymbol, target_genesymbol, is_stimulation, is_inhibition) or "
            "SIGNOR (ENTITYA, ENTITYB, EFFECT), or the columns source, sign and target",
            source_name(source),
        )
    cited: dict[Edge, set[str]] = {}
    counted: Counter[Edge] = Counter()
    unsigned = []
    for where, row in _records(table.uncommented()):
        signs = _signs(row, where) if row["source"] and row["target"] else ()
        if not signs:
            unsigned.append(where)
        for sign in signs:
            edge = Edge(row["source"], row["target"], sign)
            # OmniPath writes each reference as DATABASE:PMID.
            papers = {text.rpartition(":")[2].strip() for text in re.split(r"[;,|]", row.get("references", ""))}
            cited.setdefault(edge, set()).update(paper for paper in papers if paper.lower() not in MISSING)
            if row.get("reference count", "").lower() not in MISSING:
                counted[edge] = max(counted[edge], int(parse_number(row["reference count"], "n_references", where)))
    if not cited:
        raise InputError("has no interaction with both a direction and a sign", source_name(source))
    if unsigned:
        notice(f"{unsigned[0]}: rows without an end, direction or sign are not used ({len(unsigned):,} in all)")
    return {edge: max(1, len(papers), counted[edge]) for edge, papers in cited.items()}


def _has_symbols(cells: list[str]) -> bool:
    return all(set(map(fold, cells)).intersection(COLUMNS[end]) for end in ("source symbol", "target symbol"))


def _records(table: Table) -> Iterator[tuple[Location, dict[str, str]]]:
    columns = table.columns(COLUMNS)
    # Beside gene symbols, `source` and `target` hold accession numbers, and OmniPath's `type` is no sign.
    plain = {end: EDGE_COLUMNS[end] for end in ("source", "target") if f"{end} symbol" not in columns}
    if len(plain) == 1:
        raise InputError("gives gene symbols for only one end of its interactions; export both", table.header.where)
    if "isstimulation" not in columns or "isinhibition" not in columns:
        plain["sign"] = ("effect",) if "effect" in map(fold, table.header.cells) else EDGE_COLUMNS["sign"]
    columns = {name.removesuffix(" symbol"): i for name, i in (columns | table.columns(plain)).items()}
    if "sign" in plain and "sign" not in columns:
        raise InputError("has no signs; add a column 'sign', or is_stimulation and is_inhibition", table.header.where)
    for where, cells in table.rows:
        yield where, {name: cells[i] for name, i in columns.items()}


def _signs(row: Mapping[str, str], where: Location) -> tuple[int, ...]:
    if "sign" in row:  # SIGNOR's effects read "up-regulates activity" and the like
        signs = SIGNS.get(row["sign"].lstrip("'").lower().partition(" ")[0], ())
        return signs if len(signs) == 1 else ()
    directed, up, down, agreed_up, agreed_down = (_flag(row.get(flag, "y"), flag, where) for flag in FLAGS)
    if up and down and agreed_up != agreed_down:
        up, down = agreed_up, agreed_down
    return (1,) * (directed and up) + (-1,) * (directed and down)


def _flag(text: str, column: str, where: Location) -> bool:
    if text.lower() not in YES | NO:
        raise InputError(f"expected Y or N (or 1 or 0) under {column!r}, got {excerpt(text)}", where)
    return text.lower() in YES


def read_genes(source: Source) -> list[Gene]:
    """From a list of names, a file of them, or a table of genes with the flags mutant, key and phenotype."""
    if isinstance(source, list | tuple):
        return [Gene(str(name), str(name), frozenset(), Location("<genes>", i)) for i, name in enumerate(source, 1)]
    titles = {*GENE_COLUMNS["gene"], "node"}
    if (table := find_table(source, lambda cells: not titles.isdisjoint(map(fold, cells)))) is None:
        lines = enumerate(read_text(Path(source_name(source))).split("\n"), 1)
        names = ((n, name.strip(' "')) for n, line in lines for name in re.split(r"[\t,;]", line.partition("#")[0]))
        return [Gene(name, name, frozenset(), Location(source_name(source), n)) for n, name in names if name]
    columns, genes = table.columns(GENE_COLUMNS), []
    table.tell_unused(columns.values())
    for where, cells in table.uncommented().rows:
        symbol, node = (cells[columns[key]] if key in columns else "" for key in ("gene", "node"))
        roles = frozenset(role for role in ROLES if role in columns and _flag(cells[columns[role]], role, where))
        if not (symbol or node):
            raise InputError("names no gene; fill in the row or remove it", where)
        genes.append(Gene(symbol or node, node or symbol, roles, where))
    return genes
