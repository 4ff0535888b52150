"""Tables of properties, and the named states that they speak of."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pyinfer.evidence.properties import WITH_LIST, WITH_START, WORDING, NamedState, Properties, Property, PropertyKind
from pyinfer.evidence.steady_states import SteadyState
from pyinfer.formats.evidence.cells import CONDITION_TITLES, ROW_COLUMNS, Cells, Reader, Rows
from pyinfer.formats.table import MISSING, Table, fold
from pyinfer.formats.text import excerpt
from pyinfer.model.evidence import Condition, Observation
from pyinfer.runtime.errors import InputError, LimitError, Location, did_you_mean, listing

COLUMNS = {**ROW_COLUMNS, "property": ("property", "properties"), "From": ("from",), "To": ("to",)}
KINDS = {fold(kind): kind for kind in WORDING}
MAX_PROPERTIES = 10_000


@dataclass(frozen=True)
class _Written:
    """A row whose states may stand in a table that is yet to be read."""

    id: str
    weight: float
    kind: PropertyKind
    start: str
    ends: str
    condition: Condition
    where: Location


class PropertyReader(Reader):
    row_type, expects = Property, "properties need the columns 'Property', 'From' and 'To'"

    def recognises(self, cells: list[str], doubt: int) -> bool:
        titles = set(map(fold, cells))
        return not titles.isdisjoint(("to", "from")) and not titles.isdisjoint(COLUMNS["property"])

    def read(self, table: Table) -> list[_Written]:
        if len(table.rows) > MAX_PROPERTIES:
            raise LimitError(f"has over {MAX_PROPERTIES:,} properties", table.header.where.source)
        conditions = [i for i, title in enumerate(table.header.cells) if fold(title) in CONDITION_TITLES]
        rows = Cells(table, self.names, table.columns(COLUMNS, labels=("ID", "From", "To")), conditions)
        table.tell_unused([*rows.columns.values(), *conditions])
        written = []
        for number, (where, cells) in enumerate(table.rows, 1):
            if not (kind := KINDS.get(fold(text := rows.cell(cells, "property")))):
                known = f"{did_you_mean(text, WORDING)}; use {', '.join(WORDING)}"
                raise InputError(f"unknown property {excerpt(text)}{known}", where)
            label, start, ends = (rows.cell(cells, column) for column in ("ID", "From", "To"))
            weight, condition = rows.weight(cells, where), rows.condition(cells, where)
            written.append(_Written(label or str(number), weight, kind, start, ends, condition, where))
        return written

    def link(self, tables: Sequence[Rows]) -> Sequence[Rows]:
        """A state that a property names is no longer a steady state."""
        states = _States([row for _, rows in tables for row in rows if isinstance(row, SteadyState)])
        linked = [(name, [states.link(r) if isinstance(r, _Written) else r for r in rows]) for name, rows in tables]
        if states.used and self.context.options.get("states", "fixed") != "fixed":
            raise InputError("--states does not go with properties; add the property all_fixed_points instead")
        return [(name, [row for row in rows if id(row) not in states.used]) for name, rows in linked]

    def block(self, rows: tuple[Property, ...], alone: bool) -> Properties:
        return Properties(_at_rest(rows, self.context.resting))


class _States:
    def __init__(self, states: Sequence[SteadyState]) -> None:
        self.named: dict[str, list[SteadyState]] = defaultdict(list)
        for state in states:
            self.named[state.id.casefold()].append(state)
        self.used: set[int] = set()

    def find(self, name: str, where: Location) -> SteadyState:
        alike = self.named.get(name.casefold(), [])
        found = [state for state in alike if state.id == name] or alike
        if len(found) > 1:
            places = listing(state.where for state in found)
            raise InputError(f"several states are called {excerpt(name)} ({places}); rename one", where)
        if not found:
            known = [state.id for states in self.named.values() for state in states]
            advice = f"the tables of states have {listing(known)}" if known else "give a table of states as well"
            raise InputError(f"there is no state {excerpt(name)}{did_you_mean(name, known)}; {advice}", where)
        if found[0].numbers:
            raise InputError(f"{found[0].id} is named by a property, so its values must be 0 or 1", found[0].where)
        self.used.add(id(found[0]))
        return found[0]

    def listed(self, text: str, where: Location) -> list[SteadyState]:
        if text.casefold() in self.named:
            return [self.find(text, where)]
        pieces = [] if text.lower() in MISSING else filter(None, map(str.strip, re.split("[,;]", text)))
        return [self.find(n, where) for p in pieces for n in ([p] if p.casefold() in self.named else p.split())]

    def link(self, row: _Written) -> Observation:
        starts, ends = self.listed(row.start, row.where), self.listed(row.ends, row.where)
        if row.kind not in WITH_START and not ends:
            starts, ends = [], starts
        if len(starts) != (row.kind in WITH_START) or not ends or (len(ends) > 1 and row.kind not in WITH_LIST):
            wanted = "one state" if row.kind in WITH_START else "nothing", "states" if row.kind in WITH_LIST else "one"
            found = f"got {excerpt(row.start)} and {excerpt(row.ends)}"
            raise InputError(f"{row.kind} takes {wanted[0]} under From and {wanted[1]} under To, {found}", row.where)
        # The perturbation under which a state was seen is part of what is said of it.
        seen = [state.condition for state in (*starts, *ends) if row.kind != "differ"]
        condition = row.condition.union(*seen)
        if len(dict(condition)) < len(condition) or (row.kind in WITH_LIST and len(set(seen[len(starts) :])) > 1):
            raise InputError("its states were seen under other perturbations; give each a row of its own", row.where)
        named = [NamedState(s.id, frozenset((dict(s.condition) | dict(s.values)).items())) for s in (*starts, *ends)]
        start = named.pop(0) if starts else None
        return Property(row.id, row.kind, start, tuple(named), condition, row.weight, row.where)


def _at_rest(rows: Sequence[Property], resting: Mapping[str, int]) -> tuple[Property, ...]:
    """An input rests unless a property or one of its states sets it, or it is set somewhere along their paths."""
    set_in: dict[NamedState, set[str]] = defaultdict(set)
    for row in rows:
        states = [*filter(None, [row.start]), *row.ends]
        for state in states:
            set_in[state].update(*map(dict, (row.condition, *(other.values for other in states))))
    paths, known = [[set_in[state] for state in row.states] for row in rows if row.kind == "reach" and resting], -1
    while known != (known := sum(map(len, set_in.values()))):
        for start, end in paths:
            start |= end
            end |= start
    held = [
        row.condition.union(x for x in resting.items() if all(x[0] not in set_in[s] for s in (*row.states, *row.ends)))
        for row in rows
    ]

    def filled(state: NamedState) -> NamedState:
        return state._replace(values=state.values.union(x for x in resting.items() if x[0] not in set_in[state]))

    return tuple(
        replace(row, start=row.start and filled(row.start), ends=tuple(map(filled, row.ends)), condition=condition)
        for row, condition in zip(rows, held)
    )
