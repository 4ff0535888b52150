"""Initial states and attractors, with the tissue that they describe: from tables or from JSON."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from pyinfer.formats.evidence.conditions import parse_condition
from pyinfer.formats.evidence.tables import BITS
from pyinfer.formats.formula import is_name
from pyinfer.formats.names import Names
from pyinfer.formats.problem import Document
from pyinfer.formats.study.interactions import Species
from pyinfer.formats.table import NUMBER, Table, find_table, fold, parse_number, source_name
from pyinfer.formats.text import excerpt, read_text
from pyinfer.model.interactions import Tissue
from pyinfer.model.knowledge import Prior
from pyinfer.model.network import MAX_NODES
from pyinfer.model.options import Source
from pyinfer.model.trajectories import Attractor, State, Trial, attractor_of
from pyinfer.runtime.errors import InputError, LimitError, Location, did_you_mean, listing, notice

Place = Callable[[], Location]  # finding a line in JSON is slow, and needed only for an error

MAX_RUNS = 200_000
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

    def add(self, source: Source) -> None:
        if document := read_json(source):
            self.documents.append(document)
        elif table := find_table(source, lambda cells: table_kind(cells) is not None):
            self.tables.setdefault(table_kind(table.header.cells) or "", []).append(table)
        else:
            raise InputError(
                "found no header row. Conditions need the columns 'initial' and 'target'; states need 'state' and "
                "either a column per species, or 'species' and a column per cell; see docs/trajectories.md",
                source_name(source),
            )

    def rows(self, kind: str, titles: Mapping[str, tuple[str, ...]]) -> Iterator[tuple[Location, dict[str, str]]]:
        for table in self.tables.get(kind, []):
            columns = table.columns(titles)
            for i, title in enumerate(table.header.cells):
                if i not in columns.values() and any(row.cells[i] for row in table.rows):
                    known = [accepted[0] for accepted in titles.values()]
                    notice(f"{table.header.where}: column {title!r} is not used{did_you_mean(fold(title), known)}")
            for where, cells in table.rows:
                yield where, {name: cells[columns[name]] if name in columns else "" for name in titles}


def _value_columns(table: Table) -> tuple[int, int | None, list[int]]:
    """Of a table of states: the columns of the name, of the species if rows are species, and of the values."""
    columns = table.columns({"state": ("state",), "species": ("species",), "note": CONDITION_COLUMNS["note"]})
    filled = (i for i, title in enumerate(table.header.cells) if title or any(row.cells[i] for row in table.rows))
    values = [i for i in filled if i not in columns.values()]
    numbers = {i: int(name) for i in values if re.fullmatch("[0-9]{1,9}", name := _cell_name(table.header.cells[i]))}
    if "species" in columns and numbers:
        # Numbered cells have an order of their own. Among them, a column without 0s and 1s is a remark.
        named = [i for i in values if i not in numbers and any(_bit(row.cells[i]) for row in table.rows)]
        values = sorted(numbers, key=numbers.__getitem__) + named
    return columns["state"], columns.get("species"), values


def _bit(text: str) -> str | None:
    if text.lower() in BITS:
        return str(BITS[text.lower()])
    return {0.0: "0", 1.0: "1"}.get(float(text.replace(",", "."))) if re.fullmatch(NUMBER, text) else None


def _cell_name(text: str) -> str:
    return re.sub(r"^cell[\s_]*(?=\w)", "", text.removesuffix(".0"), flags=re.IGNORECASE)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", text)


def _list(document: Document, holder: Mapping[str, Any], key: str, kind: type, example: str) -> list[Any]:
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
            names = _list(document, document.keys, "species", str, '["A", "B"]')
            if not self.places:
                for name in names:
                    self._declare(name, partial(document.where, "species", name))
            elif names and names != list(self.places):
                raise InputError(f"expected the species {listing(self.places)}, in order", document.where("species"))
        self.declared = bool(self.places)
        self.cells: tuple[str, ...] = ("",)
        for table in sources.tables.get("states", []):
            _, by_row, values = _value_columns(table)
            if by_row is not None and self.cells == ("",) and len(values) > 1:
                self.cells = tuple(_cell_name(table.header.cells[i]) for i in values)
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
            cell, other = names = [_cell_name(text) for text in row.values()]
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


@dataclass
class _Draft:
    """A condition while its rows are collected."""

    where: Place
    clamps: dict[int, int]
    initial: list[State] = field(default_factory=list)
    attractors: Counter[Attractor] = field(default_factory=Counter)


class TrialReader:
    def __init__(self, layout: Layout, tissue: Tissue, species: Species) -> None:
        self.sources, self.ordered, self.tissue, self.species = layout.sources, layout.declared, tissue, species
        width = len(tissue.cells)
        self.spans = {name: range(i * width, (i + 1) * width) for i, name in enumerate(tissue.species)}
        self.positions = {node: range(i, i + 1) for i, node in enumerate(tissue.nodes)} | self.spans
        self.names = Names(Prior(tuple(self.positions), (), source="this study"))
        self.drafts: dict[str, _Draft] = {}
        self.used: set[str] = set()  # of the named states

    def read(self, source: str) -> tuple[Trial, ...]:
        for where, row in self.sources.rows("conditions", CONDITION_COLUMNS):
            self._row(row, where)
        for document in self.sources.documents:
            conditions = _list(document, document.keys, "conditions", dict, '[{"name": "wild type", ...}]')
            if unknown := [key for key in document.keys if key not in (*JSON_KEYS, "species", "conditions")]:
                hint = did_you_mean(unknown[0], JSON_KEYS)
                notice(f"{document.where(unknown[0])}: keys not used: {listing(unknown)}{hint}")
            own = [{key: document.keys[key] for key in JSON_KEYS if key in document.keys}]
            for entry in own * bool(own[0].keys() - {"name"}) + conditions:
                self._entry(entry, document)
        self.names.check()
        if not self.drafts:
            raise InputError("the evidence has no condition; add a table with the columns initial and target", source)
        if (runs := sum(len(draft.initial) for draft in self.drafts.values())) > MAX_RUNS:
            raise LimitError(f"the evidence has {runs:,} initial states; the limit is {MAX_RUNS:,}", source)
        if unused := [name for name in self.named if name not in self.used]:
            notice(f"{source}: no condition starts or ends in these states, so they are not used: {listing(unused)}")
        return tuple(self._trial(name, draft) for name, draft in self.drafts.items())

    def _trial(self, name: str, draft: _Draft) -> Trial:
        if not draft.initial or draft.attractors.total() != len(draft.initial):
            raise InputError(
                f"the counts of the attractors of {name!r} add up to {draft.attractors.total()}, but it has "
                f"{len(draft.initial)} initial states; each initial state reaches one attractor, so the totals "
                "must be equal, and above 0",
                draft.where(),
            )
        trial = Trial(name, draft.clamps, tuple(draft.initial), dict(+draft.attractors))
        for species, pattern in self.tissue.constants.items():
            for node, value in zip(self.spans[species], pattern):
                if node not in trial.clamps and any(state[node] != value for state in trial.initial):
                    message = (
                        f"{species} is constant at {pattern}, but an initial state of {name!r} differs; correct one"
                    )
                    raise InputError(message, draft.where())
        return trial

    @cached_property
    def named(self) -> dict[str, State]:
        values: dict[str, dict[int, str]] = {}
        first: dict[str, Location] = {}
        for table in self.sources.tables.get("states", []):
            label, by_row, columns = _value_columns(table)
            titles = [table.header.cells[i] for i in columns]
            if by_row is None and len(self.tissue.cells) == 1:
                nodes = [self.spans[self.species(title, table.header.where)][0] for title in titles]
            elif (
                by_row is None
                or len(columns) != len(self.tissue.cells)
                or (len(columns) > 1 and tuple(map(_cell_name, titles)) != self.tissue.cells)
            ):
                cells = listing(f"cell{cell}" for cell in self.tissue.cells)
                raise InputError(f"expected the columns state, species, {cells}", table.header.where)
            for where, row in table.rows:
                state = values.setdefault(name := row[label], {})
                first.setdefault(name, where)
                for node, i in zip(nodes if by_row is None else self.spans[self.species(row[by_row], where)], columns):
                    if not name or (bit := _bit(row[i])) is None or node in state:
                        problem = "a second value" if node in state else excerpt(row[i]) if name else "no name"
                        message = f"a state needs a name and one 0 or 1 for {self.tissue.nodes[node]}, got {problem}"
                        raise InputError(message, where)
                    state[node] = bit
        for name, state in values.items():
            if missing := [node for i, node in enumerate(self.tissue.nodes) if i not in state]:
                raise InputError(
                    f"state {name!r} has {len(state)} of {len(self.tissue.nodes)} values; add {listing(missing)}",
                    first[name],
                )
        return {name: "".join(state[i] for i in range(len(state))) for name, state in values.items()}

    def _state(self, text: str, place: Place) -> State:
        if text in self.named:
            self.used.add(text)
            return self.named[text]
        if not text.isdigit():
            hint = did_you_mean(text, self.named)
            raise InputError(f"expected a named state or a string of 0 and 1, got {excerpt(text)}{hint}", place())
        if not self.ordered:
            raise InputError("states written as 0s and 1s need `species`, to give the order; or name them", place())
        if len(text) != len(self.tissue.nodes) or text.strip("01"):
            raise InputError(
                f"the state {excerpt(text)} has length {len(text)}; it needs a 0 or 1 for each of the "
                f"{len(self.tissue.nodes)} nodes ({listing(self.tissue.nodes, 4)})",
                place(),
            )
        return text

    def _attractor(self, states: list[State], place: Place) -> Attractor:
        if not states or len(set(states)) < len(states):
            raise InputError("an attractor lists each of its states once, in the order of time", place())
        return attractor_of(states)

    def _clamps(self, pairs: Iterable[tuple[str, int]], where: Location) -> dict[int, int]:
        """A species is held in all cells, a node such as wg_2 in one."""
        clamps: dict[int, int] = {}
        for name, value in pairs:
            for node in self.positions.get(self.names.node(name, where), ()):
                if clamps.setdefault(node, value) != value:
                    raise InputError(f"{name} is held at both 0 and 1; keep one", where)
        return clamps

    def _row(self, row: dict[str, str], where: Location) -> None:
        def states(text: str) -> list[State]:
            return [self._state(word, place) for word in ([text] if text in self.named else _words(text))]

        place = partial(Location, *where)
        held = [(name, value) for value in (0, 1) for name in _words(row[f"held at {value}"]) if name != "-"]
        clamps = self._clamps([*held, *parse_condition([row["perturbation"]], self.names, where)], where)
        draft = self.drafts.setdefault(row["name"] or self._new_name(), _Draft(place, clamps))
        if clamps and clamps != draft.clamps:
            raise InputError(f"{row['name']!r} has other clamps on line {draft.where().line}; rename one", where)
        draft.initial += (initial := states(row["initial state"]))
        if row["attractor"] or row["count"]:
            draft.attractors[self._attractor(states(row["attractor"]), place)] += _count(
                row["count"] or len(initial) or 1, place
            )

    def _new_name(self) -> str:
        number = len(self.drafts) + 1
        while f"condition {number}" in self.drafts:
            number += 1
        return f"condition {number}"

    def _entry(self, entry: Mapping[str, Any], document: Document) -> None:
        scope = [str(entry["name"])] if "name" in entry else []

        def states(holder: Mapping[str, Any], key: str) -> list[State]:
            texts = _list(document, holder, key, str, '["0110", "1010"]')
            return [self._state(text, partial(document.where, *scope, key, text)) for text in texts]

        place = partial(document.where, *scope, "attractors")
        if unknown := [key for key in entry if key not in JSON_KEYS]:
            raise InputError(f"unknown key {unknown[0]!r}; use {', '.join(JSON_KEYS)}", document.where(unknown[0]))
        if (name := scope[0] if scope else self._new_name()) in self.drafts:
            raise InputError(f"two conditions are called {name!r}; rename one", document.where(name, name))
        held = [(n, value) for value in (0, 1) for n in _list(document, entry, f"held_at_{value}", str, '["A"]')]
        clamps = self._clamps(held, document.where(*scope, held[0][0])) if held else {}
        draft = self.drafts[name] = _Draft(place, clamps, states(entry, "initial_states"))
        for attractor in _list(document, entry, "attractors", dict, '[{"states": ["0110"], "count": 2}]'):
            cycle = self._attractor(states(attractor, "states"), place)
            draft.attractors[cycle] += _count(attractor.get("count", 1), place)


def _count(value: object, place: Place) -> int:
    if isinstance(value, str):
        if re.fullmatch(r"\d+[.,]000", value):
            raise InputError(f"the count {value} is ambiguous; write it without a separator", place())
        value = parse_number(value, "the count", place())
    if not isinstance(value, int | float) or not 0 <= value < 1e15 or value != int(value):
        raise InputError(f"a count is a whole number of initial states, got {value!r:.60}", place())
    return int(value)
