"""Many multi-level models in one file: the first in full, and for each the formulas and relationships."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from pyinfer.formats.models.bma import format_bma, parse_bma
from pyinfer.formats.models.target_syntax import parse_target
from pyinfer.formats.text import read_text
from pyinfer.model.multilevel import MultilevelNetwork, Relationship
from pyinfer.runtime.errors import Location
from pyinfer.runtime.files import check_format, reading, write_text

FORMAT, FILE = 1, "models.jsonl"


class _Header(msgspec.Struct):
    format: int
    kind: str = "multilevel"
    network: Any = None  # as BioModelAnalyzer has it


class _Model(msgspec.Struct):
    formulas: list[str | None]
    edges: tuple[Relationship, ...]


def write_ensemble(models: Iterable[MultilevelNetwork], network: MultilevelNetwork, folder: Path) -> Path:
    """Each model must have the network's variables, with its ids."""
    header = _Header(FORMAT, network=msgspec.json.decode(format_bma(network)))
    records = [_Model([v.target and v.target.text for v in model.variables], model.relationships) for model in models]
    write_text(folder / FILE, msgspec.json.Encoder().encode_lines([header, *records]).decode())
    return folder / FILE


def read_ensemble(folder: Path) -> Iterator[MultilevelNetwork]:
    first, *lines = read_text(path := folder / FILE).rstrip("\n").split("\n")
    with reading(path):
        header = msgspec.json.decode(first, type=_Header)
        check_format(header.format, FORMAT, path)
        network = parse_bma(msgspec.json.encode(header.network).decode(), str(path))
    ids = {str(i): i for i in network.position}
    for number, line in enumerate(lines, 2):
        with reading(Location(str(path), number)):
            stored = msgspec.json.decode(line, type=_Model)
            pairs = zip(network.variables, stored.formulas, strict=True)
            variables = (v._replace(target=parse_target(text, ids.__getitem__) if text else None) for v, text in pairs)
            links = (Relationship(i, ids[str(a)], ids[str(b)], sign) for i, a, b, sign in stored.edges)
            model = replace(network, variables=tuple(variables), relationships=tuple(links))
        yield model
