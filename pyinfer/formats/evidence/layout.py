"""The tables and JSON of a study of trajectories, and the species and cells that they describe."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from pyinfer.formats.evidence.cells import CONDITION_TITLES, parse_bit
from pyinfer.formats.formula import is_name
from pyinfer.formats.problem import Document
from pyinfer.formats.table import Table, find_table, fold
from pyinfer.formats.text import excerpt, read_text
from pyinfer.model.network import MAX_NODES
from pyinfer.model.options import Source
from pyinfer.model.tissue import Tissue
from pyinfer.runtime.errors import InputError, LimitError, Location, did_you_mean, listing, notice

Place = Callable[[], Location]  # finding a line in JSON is slow, and needed only for an error

CONDITION_COLUMNS = {
    "name": ("condition", "name", "id"),
    "held at 0": ("heldat0", "knockout", "knockouts", "ko"),
    "held at 1": ("heldat1", "overexpressed", "oe"),
    "perturbation": ("perturbation", "perturbations"),
    "initial state": ("initial", "initialstate", "initialstates"),
    "attractor": ("target", "attractor"),
    "count": ("count", "counts"),
    "note": ("note", "notes", "comment", "comments"),
}
SPECIES_COLUMNS = {"species": ("species",), "kind": ("kind",), "constant": ("constantpattern", "constant")}
NEIGHBOUR_COLUMNS = {"cell": ("cell",), "neighbour": ("neighbour", "neighbor")}
JSON_KEYS = ("name", "held_at_0", "held_at_1", "initial_states", "attractors")


def table_kind(cells: list[str]) -> str | None:
    titles = set(map(fold, cells))
    if all(titles.intersection(CONDITION_COLUMNS[column]) for column in ("initial state", "attractor")):
        return "conditions"
    if "cell" in titles and titles.intersection(NEIGHBOUR_COLUMNS["neighbour"]):
        return "neighbours"
    if "state" in titles and len(titles - {""}) > 1:
        return "states"
    return "species" if "species" in titles and len(titles - {""}) <= len(SPECIES_COLUMNS) + 1 else None


def read_json(source: Source | None) -> Document | None:
    """Evidence in the JSON layout, from a file or a dict; None if the source is anything else."""
    if isinstance(source, Path) and source.suffix.lower() == ".json":
        if '"initial_states"' not in (text := read_text(source)):
            return None
        try:
            keys = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"not valid JSON: {error}", Location(str(source), getattr(error, "lineno", 0))) from None
        return Document(keys, str(source), source.parent, text) if isinstance(keys, dict) else None
    if isinstance(source, Mapping) and "species" in source and source.keys() & {"initial_states", "conditions"}:
        return Document(source, "<evidence>")
    return None


@dataclass
class Sources:
    """The parts of the evidence, sorted by what they hold."""

    tables: dict[str, list[Table]] = field(default_factory=dict)
    documents: list[Document] = field(default_factory=list)
    origins: dict[int, Source] = field(default_factory=dict)  # of each table, by its identity

    def add(self, source: Source) -> bool:
        """False if it is none of ours."""
        if document := read_json(source):
            self.documents.append(document)
        elif table := find_table(source, lambda cells: table_kind(cells) is not None):
            self.tables.setdefault(table_kind(table.header.cells) or "", []).append(table)
            self.origins[id(table)] = source
        return bool(document or table)

    def take_steady_states(self) -> list[Source]:
        """Remove the tables of one cell's states of which no condition names any."""
        named = {
            word
            for d in self.documents
            for word in re.findall(r'"([^"]*)"', json.dumps(d.keys, default=str, ensure_ascii=False))
        }
        for table in self.tables.get("conditions", []):
            columns = table.columns(CONDITION_COLUMNS)
            texts = [cells[columns[side]] for _, cells in table.rows for side in ("initial state", "attractor")]
            named.update(texts, *map(words_of, texts))
        taken = []
        for table in list(self.tables.get("states", [])):
            label, by_row, _ = value_columns(table)
            if by_row is None and named.isdisjoint(cells[label] for _, cells in table.rows):
                self.tables["states"].remove(table)
                taken.append(self.origins[id(table)])
        return taken

    def rows(self, kind: str, titles: Mapping[str, tuple[str, ...]]) -> Iterator[tuple[Location, dict[str, str]]]:
        for table in self.tables.get(kind, []):
            columns = table.columns(titles)
            table.refuse_must(set(range(len(table.header.cells))).difference(columns.values()))
            for i, title in enumerate(table.header.cells):
                if i not in columns.values() and any(row.cells[i] for row in table.rows):
                    known = [accepted[0] for accepted in titles.values()]
                    notice(f"{table.header.where}: column {title!r} is not used{did_you_mean(fold(title), known)}")
            for where, cells in table.rows:
                yield where, {name: cells[columns[name]] if name in columns else "" for name in titles}


def value_columns(table: Table) -> tuple[int, int | None, list[int]]:
    """Of a table of states: the columns of the name, of the species if rows are species, and of the values."""
    columns = table.columns({"state": ("state",), "species": ("species",), "note": CONDITION_COLUMNS["note"]})
    filled = (i for i, title in enumerate(table.header.cells) if title or any(row.cells[i] for row in table.rows))
    skipped = {*columns.values(), *perturbation_columns(table)}
    values = [i for i in filled if i not in skipped]
    numbers = {i: int(name) for i in values if re.fullmatch("[0-9]{1,9}", name := cell_name(table.header.cells[i]))}
    if "species" in columns and numbers:
        # Numbered cells have an order of their own. Among them, a column without 0s and 1s is a remark.
        named = [
            i for i in values if i not in numbers and any(parse_bit(row.cells[i]) is not None for row in table.rows)
        ]
        values = sorted(numbers, key=numbers.__getitem__) + named
    return columns["state"], columns.get("species"), values


def perturbation_columns(table: Table) -> list[int]:
    """Of a table of states. A species may have such a name too, but has 0s and 1s."""
    titled = (i for i, title in enumerate(table.header.cells) if fold(title) in CONDITION_TITLES)
    return [i for i in titled if all(parse_bit(row.cells[i]) is None for row in table.rows)]


def cell_name(text: str) -> str:
    return re.sub(r"^cell[\s_]*(?=\w)", "", text.removesuffix(".0"), flags=re.IGNORECASE)


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", text)


def list_in(document: Document, holder: Mapping[str, Any], key: str, kind: type, example: str) -> list[Any]:
    value = holder.get(key, [])
    if not isinstance(value, list | tuple) or not all(isinstance(item, kind) for item in value):
        raise InputError(f"{key} must be a list such as {example}, got {value!r:.60}", document.where(key))
    return list(value)


class Layout:
    """The species and cells. `places` says where each species is named, in the order of a state's characters."""

    def __init__(self, sources: Sources, study: Document) -> None:
        self.sources = sources
        self.places: dict[str, Place] = {}
        self.kinds: dict[str, str] = {}
        self._patterns: dict[str, tuple[str, Location]] = {}
        for where, row in sources.rows("species", SPECIES_COLUMNS):
            self._declare(row["species"], partial(Location, *where))
            self.kinds[row["species"]] = row["kind"].casefold()
            if row["constant"]:
                self._patterns[row["species"]] = row["constant"], where
        listing_study = [study] if isinstance(study.keys.get("species"), list | tuple) else []
        for document in listing_study + sources.documents:
            names = list_in(document, document.keys, "species", str, '["A", "B"]')
            if not self.places:
                for name in names:
                    self._declare(name, partial(document.where, "species", name))
            elif names and names != list(self.places):
                raise InputError(f"expected the species {listing(self.places)}, in order", document.where("species"))
        self.declared = bool(self.places)
        self.cells: tuple[str, ...] = ("",)
        for table in sources.tables.get("states", []):
            _, by_row, values = value_columns(table)
            if by_row is not None and self.cells == ("",) and len(values) > 1:
                self.cells = tuple(cell_name(table.header.cells[i]) for i in values)
                if len(set(self.cells)) < len(values) or not all(re.fullmatch(r"\w+", cell) for cell in self.cells):
                    raise InputError("give each cell's column its own title, such as cell0", table.header.where)
            titled = [(table.header.cells[i], table.header.where) for i in values]
            named = titled if by_row is None else [(cells[by_row], where) for where, cells in table.rows]
            for name, where in () if self.declared else named:
                if name not in self.places:
                    self._declare(name, partial(Location, *where))

    def _declare(self, name: str, place: Place) -> None:
        if not is_name(name) or "@" in name:
            raise InputError(f"{excerpt(name)} cannot name a species; use no spaces, brackets or operators", place())
        if name in self.places:
            raise InputError(f"the species {name} is listed twice; keep one", place())
        self.places[name] = place

    def tissue(self, species: Iterable[str], source: str) -> Tissue:
        index = {cell: i for i, cell in enumerate(self.cells)}
        pairs = []
        for where, row in self.sources.rows("neighbours", NEIGHBOUR_COLUMNS):
            cell, other = names = [cell_name(text) for text in row.values()]
            if unknown := [name for name in names if name not in index]:
                known = listing(self.cells) if len(index) > 1 else "one cell only"
                raise InputError(f"there is no cell {excerpt(unknown[0])}; the table of states has {known}", where)
            pairs.append((index[cell], index[other]))
        if one_way := sorted(set(pairs) - {(other, cell) for cell, other in pairs}):
            seen = listing(f"{self.cells[cell]} sees {self.cells[other]}" for cell, other in one_way)
            notice(f"some neighbours are listed one way only ({seen}); add the reverse rows if signals go both ways")
        for name, (pattern, where) in self._patterns.items():
            if not re.fullmatch(f"[01]{{{len(index)}}}", pattern):
                raise InputError(f"{name} needs a 0 or 1 for each of {len(index)} cells, got {excerpt(pattern)}", where)
        constants = {name: pattern for name, (pattern, _) in self._patterns.items()}
        tissue = Tissue(tuple(species), self.cells, tuple(dict.fromkeys(pairs)), constants)
        if not tissue.species:
            raise InputError("names no species; list them under `species`, or give a table of states", source)
        if len(tissue.species) * len(index) > MAX_NODES:
            raise LimitError(f"species times cells is over the limit of {MAX_NODES:,} nodes", source)
        if clash := [node for node, uses in Counter(tissue.nodes).items() if uses > 1]:
            raise InputError(f"two species in two cells would both be called {clash[0]}; rename one", source)
        return tissue
