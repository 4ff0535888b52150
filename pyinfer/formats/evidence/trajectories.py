"""Initial states and their attractors, from tables or from JSON."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from pyinfer.evidence.trajectories import Trajectories
from pyinfer.formats.evidence.cells import Reader, parse_bit
from pyinfer.formats.evidence.conditions import parse_condition
from pyinfer.formats.evidence.layout import (
    CONDITION_COLUMNS,
    JSON_KEYS,
    Layout,
    Place,
    cell_name,
    list_in,
    perturbation_columns,
    value_columns,
    words_of,
)
from pyinfer.formats.names import Names, Species
from pyinfer.formats.problem import Document
from pyinfer.formats.table import MISSING, parse_number
from pyinfer.formats.text import excerpt
from pyinfer.model.knowledge import Prior
from pyinfer.model.tissue import Tissue
from pyinfer.model.trajectories import Attractor, State, Trial, attractor_of
from pyinfer.runtime.errors import InputError, LimitError, Location, did_you_mean, listing, notice

MAX_RUNS = 200_000
MAX_HORIZON = 10_000


class TrajectoryReader(Reader):
    """Its tables shape the model space, so `TrialReader` reads them before all others."""

    row_type, expects = Trial, "trajectories need the columns 'initial' and 'target'"

    def block(self, rows: tuple[Trial, ...], alone: bool) -> Trajectories:
        option, tissue = self.context.option, self.context.tissue
        if not 0 <= option("horizon", 0) <= MAX_HORIZON:
            raise InputError(f"the horizon is a number of steps from 0 to {MAX_HORIZON:,}, got {option('horizon')}")
        assert tissue
        return Trajectories(rows, tissue, option("similarity", "transport"), option("horizon"), alone)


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
        self.names = Names(Prior(tuple(tissue.places), (), source="this study"))
        self.drafts: dict[str, _Draft] = {}
        self.used: set[str] = set()  # of the named states

    def read(self, source: str) -> tuple[Trial, ...]:
        for where, row in self.sources.rows("conditions", CONDITION_COLUMNS):
            self._row(row, where)
        for document in self.sources.documents:
            conditions = list_in(document, document.keys, "conditions", dict, '[{"name": "wild type", ...}]')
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
        return tuple(self._trial(name, draft) for name, draft in self.drafts.items())

    @property
    def source(self) -> str:
        """The file of the first condition."""
        return next(iter(self.drafts.values())).where().source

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
            for node, value in zip(self.tissue.places[species], pattern):
                if node not in trial.clamps and any(state[node] != value for state in trial.initial):
                    message = (
                        f"{species} is constant at {pattern}, but an initial state of {name!r} differs; correct one"
                    )
                    raise InputError(message, draft.where())
        return trial

    @cached_property
    def named(self) -> dict[str, tuple[dict[int, int], Location]]:
        """The values that each state gives, by position, and where it first stands."""
        found: dict[str, tuple[dict[int, int], Location]] = {}
        for table in self.sources.tables.get("states", []):
            label, by_row, columns = value_columns(table)
            for title in (table.header.cells[i] for i in perturbation_columns(table)):
                notice(f"{table.header.where}: column {title!r} is not used; a run has the clamps of its condition")
            titles = [table.header.cells[i] for i in columns]
            if by_row is None and len(self.tissue.cells) == 1:
                nodes = [self.tissue.places[self.species(title, table.header.where)][0] for title in titles]
            elif (
                by_row is None
                or len(columns) != len(self.tissue.cells)
                or (len(columns) > 1 and tuple(map(cell_name, titles)) != self.tissue.cells)
            ):
                cells = listing(f"cell{cell}" for cell in self.tissue.cells)
                raise InputError(f"expected the columns state, species, {cells}", table.header.where)
            for where, row in table.rows:
                state = found.setdefault(name := row[label], ({}, where))[0]
                for node, i in zip(
                    nodes if by_row is None else self.tissue.places[self.species(row[by_row], where)], columns
                ):
                    if name and row[i].lower() in MISSING:
                        continue
                    if not name or (bit := parse_bit(row[i])) is None or node in state:
                        problem = "a second value" if node in state else excerpt(row[i]) if name else "no name"
                        message = f"a state needs a name and one 0 or 1 for {self.tissue.nodes[node]}, got {problem}"
                        raise InputError(message, where)
                    state[node] = bit
        return found

    def _state(self, text: str, place: Place) -> State:
        if text in self.named:
            self.used.add(text)
            bits, where = self.named[text]
            if missing := [node for i, node in enumerate(self.tissue.nodes) if i not in bits]:
                message = f"state {text!r} has {len(bits)} of {len(self.tissue.nodes)} values; add {listing(missing)}"
                raise InputError(message, where)
            return "".join(str(bits[i]) for i in range(len(bits)))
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
            for node in self.tissue.places.get(self.names.node(name, where), ()):
                if clamps.setdefault(node, value) != value:
                    raise InputError(f"{name} is held at both 0 and 1; keep one", where)
        return clamps

    def _row(self, row: dict[str, str], where: Location) -> None:
        def states(text: str) -> list[State]:
            return [self._state(word, place) for word in ([text] if text in self.named else words_of(text))]

        place = partial(Location, *where)
        held = [(name, value) for value in (0, 1) for name in words_of(row[f"held at {value}"]) if name != "-"]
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
            texts = list_in(document, holder, key, str, '["0110", "1010"]')
            return [self._state(text, partial(document.where, *scope, key, text)) for text in texts]

        place = partial(document.where, *scope, "attractors")
        if unknown := [key for key in entry if key not in JSON_KEYS]:
            raise InputError(f"unknown key {unknown[0]!r}; use {', '.join(JSON_KEYS)}", document.where(unknown[0]))
        if (name := scope[0] if scope else self._new_name()) in self.drafts:
            raise InputError(f"two conditions are called {name!r}; rename one", document.where(name, name))
        held = [(n, value) for value in (0, 1) for n in list_in(document, entry, f"held_at_{value}", str, '["A"]')]
        clamps = self._clamps(held, document.where(*scope, held[0][0])) if held else {}
        draft = self.drafts[name] = _Draft(place, clamps, states(entry, "initial_states"))
        for attractor in list_in(document, entry, "attractors", dict, '[{"states": ["0110"], "count": 2}]'):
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
