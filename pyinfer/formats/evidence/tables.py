"""Any tables of Boolean evidence: finds the reader of each, and makes one block of each kind."""

import pkgutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from pyinfer.formats.evidence.cells import Context, Reader, Rows
from pyinfer.formats.evidence.genes import turned
from pyinfer.formats.table import Table, find_table, source_name
from pyinfer.model.evidence import Evidence, Observation
from pyinfer.model.options import SPACE_OPTIONS, Source
from pyinfer.runtime.errors import InputError, listing, notice
from pyinfer.runtime.plugins import plugin


def _readers(context: Context) -> list[Reader]:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        plugin(__package__, module.name)
    return [kind(context) for kind in sorted(Reader.__subclasses__(), key=lambda kind: kind.__module__)]


def find_evidence(source: Source, context: Context, doubts: int = 3) -> tuple[Reader, Table] | None:
    """The surest signs come first, since a title above the header may name a node too."""
    readers = _readers(context)
    unreadable: InputError | None = None
    for doubt in range(doubts):
        try:
            if doubt == 1 and (table := turned(source, context.names)):
                weak = ((reader, sign) for sign in (1, 2) for reader in readers)
                if reader := next((r for r, sign in weak if r.recognises(table.header.cells, sign)), None):
                    return reader, table
        except InputError as error:  # its header may stand further down
            unreadable = error
        if table := find_table(source, lambda cells: any(r.recognises(cells, doubt) for r in readers)):  # noqa: B023
            return next(reader for reader in readers if reader.recognises(table.header.cells, doubt)), table
    if unreadable:
        raise unreadable
    return None


def is_sketch(source: Source) -> bool:
    return isinstance(source, Path) and source.suffix.lower() == ".aeon"


def read_rows(sources: Sequence[Source], context: Context, known: Sequence[Rows] = ()) -> list[Observation]:
    """With those that are `known` already. Call `names.check` afterwards."""
    tables: list[Rows] = []
    for source in sources:
        if is_sketch(source):
            raise InputError("a sketch is no table; give it before the tables", source_name(source))
        if not (found := find_evidence(source, context)):
            expected = "; ".join(reader.expects for reader in _readers(context) if reader.expects)
            raise InputError(f"found no header row: {expected}", source_name(source))
        reader, table = found
        if not (rows := reader.read(table.uncommented())):
            raise InputError("the table has no observations below its header", table.header.where)
        tables.append((source_name(source), rows))
    linked: Sequence[Rows] = [*tables, *known]
    for reader in _readers(context):
        linked = reader.link(linked)
    return _with_unique_ids(linked)


def blocks_of(rows: Sequence[Observation], context: Context) -> tuple[Evidence[Any], ...]:
    by_reader = ((reader, tuple(r for r in rows if isinstance(r, reader.row_type))) for reader in _readers(context))
    blocks = tuple(reader.block(own, len(own) == len(rows)) for reader, own in by_reader if own)
    for block in blocks:
        noisy = set(block.noisy)
        if row := next((row for row in block.hard if row.id in noisy), None):
            message = f"row {row.id} must hold, but no model has a measured number exactly; give a weight or a range"
            raise InputError(message, row.where)
    for name in context.options if blocks else ():
        if name not in context.asked and name not in SPACE_OPTIONS:
            notice(f"--{name.replace('_', '-')} has no effect on these {' and '.join(b.title for b in blocks)}")
    return blocks


def _with_unique_ids(tables: Sequence[tuple[str, Sequence[Any]]]) -> list[Observation]:
    """Where tables share IDs, each ID gets its file's name in front; a repeat gets a number behind."""
    shared = any(count > 1 for count in Counter(i for _, rows in tables for i in {row.id for row in rows}).values())
    taken: Counter[str] = Counter()
    unique, repeats = [], []
    for number, (name, rows) in enumerate(tables, 1):
        prefix = f"{number if name.startswith('<') else PurePath(name).stem}:" if shared else ""
        for row in rows:
            label = stem = prefix + row.id
            while label in taken:
                taken[stem] += 1
                label = f"{stem}#{taken[stem]}"
            taken[label] = 1
            repeats += [f"{label} ({row.where})"] * (label != stem)
            unique.append(row if label == row.id else replace(row, id=label))
    if repeats:
        notice(f"some row IDs repeat; the later rows are called {listing(repeats, most=4)}")
    return unique
