"""Many Boolean models in one TSV file: a column per node, a row per model, and a formula in each cell."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

from pyinfer.formats.formula import parse_rule
from pyinfer.formats.table import format_tsv
from pyinfer.model.network import Network
from pyinfer.model.rule import Rule
from pyinfer.runtime.errors import InputError, Location
from pyinfer.runtime.files import atomic

CHUNK = 1000


def write_models(path: Path, nodes: Sequence[str], models: Iterable[Network]) -> None:
    spell = cache(lambda names, program: str(Rule(names, program)))
    rows = ([spell(model[node].names, model[node].program) for node in nodes] for model in models)
    with atomic(path) as stream:
        stream.write(format_tsv(nodes, ()).encode())
        while chunk := list(islice(rows, CHUNK)):
            stream.write(format_tsv(chunk[0], chunk[1:]).encode())


def read_models(path: Path) -> Iterator[Network]:
    """One model at a time, so the file may be of any size."""
    where = Location(str(path))
    # `format_tsv` puts an apostrophe before a cell that a spreadsheet would take for a formula.
    parse = cache(lambda text: parse_rule(re.sub(r"^'(?=[-=+@])", "", text), where))
    try:
        with path.open(encoding="utf-8-sig", newline="") as stream:
            reader = csv.reader(stream, delimiter="\t")
            nodes = [name for cell in next(reader, []) for name in parse(cell).names]
            for cells in filter(None, reader):
                if len(cells) != len(nodes):
                    message = f"expected {len(nodes)} rules, one per node, got {len(cells)}"
                    raise InputError(message, where._replace(line=reader.line_num))
                yield Network(dict(zip(nodes, map(parse, cells))))
    except (OSError, UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"cannot read the models ({error})", str(path)) from None
