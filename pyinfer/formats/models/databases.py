"""Interaction databases on disk (OmniPath, SIGNOR or a plain edge list), and lists of genes to connect."""

import re
from collections import Counter
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from pyinfer.formats.models.edge_table import flag, read_edges
from pyinfer.formats.models.graphs import read_sign
from pyinfer.formats.models.networks import read_influences
from pyinfer.formats.table import find_table, fold, source_name
from pyinfer.formats.text import File, read_text
from pyinfer.model.network import Edge
from pyinfer.model.options import Source
from pyinfer.runtime.errors import InputError, Location, notice

ROLES = ("mutant", "key", "phenotype")
GENE_COLUMNS = {"gene": ("gene", "genename", "genesymbol", "symbol"), "node": ("node",), **{r: (r,) for r in ROLES}}


class Gene(NamedTuple):
    symbol: str  # as the interaction table calls it
    node: str  # as the graph should
    roles: frozenset[str]
    where: Location


def read_interactions(source: Source) -> dict[Edge, int]:
    """Each directed, signed interaction with its number of references, which is at least 1."""
    if isinstance(source, str | PathLike):
        influences = (read_influences(File.read(Path(source))) or [None])[0]
    else:
        influences = read_edges(source)
    if influences is None:
        raise InputError(
            "expected an export of OmniPath (source_genesymbol, target_genesymbol, is_stimulation, is_inhibition) or "
            "SIGNOR (ENTITYA, ENTITYB, EFFECT), a SIF file, or the columns source, sign and target",
            source_name(source),
        )
    cited: dict[Edge, set[str]] = {}
    counted: Counter[Edge] = Counter()
    unsigned = []
    for one in influences:
        signs = read_sign(one.sign) if one.source and one.target and one.directed else ()
        unsigned += [one.where] * (not signs)
        for edge in (Edge(one.source, one.target, sign) for sign in signs):
            cited.setdefault(edge, set()).update(one.papers)
            counted[edge] = max(counted[edge], one.references)
    if not cited:
        raise InputError("has no interaction with both a direction and a sign", source_name(source))
    if unsigned:
        notice(f"{unsigned[0]}: rows without an end, direction or sign are not used ({len(unsigned):,} in all)")
    return {edge: max(1, len(papers), counted[edge]) for edge, papers in cited.items()}


def read_genes(source: Source | list[str]) -> list[Gene]:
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
        roles = frozenset(role for role in ROLES if role in columns and flag(cells[columns[role]], role, where))
        if not (symbol or node):
            raise InputError("names no gene; fill in the row or remove it", where)
        genes.append(Gene(symbol or node, node or symbol, roles, where))
    return genes
