"""Many multi-level models in one file: the first in full, and for each the formulas and relationships."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from pyinfer.formats.bma import format_bma, parse_bma
from pyinfer.formats.target_syntax import parse_target
from pyinfer.formats.text import read_text
from pyinfer.model.multilevel import MultilevelNetwork, Relationship
from pyinfer.runtime.errors import InputError, Location
from pyinfer.runtime.files import write_text

FORMAT, FILE = 1, "models.jsonl"


def write_ensemble(models: Iterable[MultilevelNetwork], network: MultilevelNetwork, folder: Path) -> Path:
    """Each model must have the network's variables, with its ids."""
    records = [{"format": FORMAT, "kind": "multilevel", "network": json.loads(format_bma(network))}]
    for model in models:
        records.append(
            {"formulas": [v.target and v.target.text for v in model.variables], "edges": model.relationships}
        )
    write_text(folder / FILE, "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records))
    return folder / FILE


def read_ensemble(folder: Path) -> Iterator[MultilevelNetwork]:
    source, number = str(folder / FILE), 1
    lines = read_text(folder / FILE).rstrip("\n").split("\n")
    try:
        header = json.loads(lines[0])
        if header["format"] != FORMAT:
            raise InputError(f"has format {header['format']}, and this release reads {FORMAT}; upgrade pyinfer", source)
        network = parse_bma(json.dumps(header["network"]), source)
        ids = {str(i): i for i in network.position}
        for number, record in enumerate(map(json.loads, lines[1:]), 2):  # noqa: B007
            pairs = zip(network.variables, record["formulas"], strict=True)
            variables = (v._replace(target=parse_target(text, ids.__getitem__) if text else None) for v, text in pairs)
            links = (Relationship(i, ids[str(a)], ids[str(b)], sign) for i, a, b, sign in record["edges"])
            yield replace(network, variables=tuple(variables), relationships=tuple(links))
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            "expected models that `pyinfer infer` stored; it is damaged", Location(source, number)
        ) from None
