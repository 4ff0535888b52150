"""Tables of steady states: a row per state, and a column per node."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pyinfer.evidence.steady_states import SteadyState, SteadyStates
from pyinfer.formats.evidence.cells import (
    CONDITION_TITLES,
    ROW_COLUMNS,
    Cells,
    Reader,
    Rows,
    parse_level,
    parse_weight,
    read_level,
)
from pyinfer.formats.evidence.genes import GENE_TITLES, STATE_TITLES, node_columns, place, turned
from pyinfer.formats.names import Names
from pyinfer.formats.table import MISSING, NUMBER, Row, Table, find_table, fold, source_name
from pyinfer.formats.text import excerpt
from pyinfer.model.evidence import MUST, Must, Observation, overlay
from pyinfer.model.options import Source, Update
from pyinfer.runtime.errors import InputError, did_you_mean, listing, notice

LABEL_TITLES = ("", "no", "name", "unnamed0", *STATE_TITLES)


class StateReader(Reader):
    row_type, expects = SteadyState, "steady states need a column per node, titled as in the network"

    def recognises(self, cells: list[str], doubt: int) -> bool:
        """By naming mostly nodes, or else any. A row of an experiment table names one too, but among values."""
        others = [cell for cell in cells if cell and cell not in self.names]
        valued = any(
            re.fullmatch(NUMBER, cell) or cell.lower().split("/")[0] in ("on", "off", "some") for cell in others
        )
        return len(others) < doubt / 2 * sum(map(bool, cells)) and not valued

    def read(self, table: Table) -> list[SteadyState]:
        return _states(table, self.names)

    def link(self, tables: Sequence[Rows]) -> Sequence[Rows]:
        """With a table of confidences, each value becomes a row."""
        states = [row for _, rows in tables for row in rows if isinstance(row, SteadyState)]
        if not states or (source := self.context.option("confidence")) is None:
            return tables
        parts = self._weighed(source, states)
        return [(name, [part for row in rows for part in parts.get(id(row), [row])]) for name, rows in tables]

    def _weighed(self, source: Source, states: Sequence[SteadyState]) -> dict[int, Sequence[Observation]]:
        """The rows that replace each state, by its identity."""
        table = turned(source, self.names) or find_table(source, lambda cells: self.recognises(cells, 1))
        if not (table := table or find_table(source, lambda cells: self.recognises(cells, 2))):
            raise InputError(f"found no header row: like the states, {self.expects}", source_name(source))
        rows, nodes = _layout(table := table.uncommented(), self.names, quietly=True)
        if any(rows.cell(row.cells, "weight") for row in table.rows):
            raise InputError("the weight of a whole state belongs in the table of states; move it", table.header.where)
        columns, uses = {node: i for i, node in nodes.items()}, Counter(state.id.casefold() for state in states)
        named, parts = {state.id.casefold(): state for state in states}, {}
        for number, row in enumerate(table.rows, 1):
            label = rows.cell(row.cells, "ID") or str(number)
            if (state := named.get(label.casefold())) is None:
                hint = f"{did_you_mean(label, [s.id for s in states])}; they are {listing(s.id for s in states)}"
                raise InputError(f"{excerpt(label)} is none of the steady states{hint}", row.where)
            if uses[label.casefold()] > 1 or id(state) in parts:
                raise InputError(f"several rows are called {excerpt(label)}; give each state its own name", row.where)
            parts[id(state)] = list(_weighed_values(state, table, row, columns))
        if whole := [state.id for state in states if id(state) not in parts]:
            notice(f"{source_name(source)}: has no confidences for {listing(whole)}, which stay one row each")
        return dict(parts)

    def block(self, rows: tuple[SteadyState, ...], alone: bool) -> SteadyStates:
        if blank := next((row for row in rows if not row.seen), None):
            raise InputError("the state gives no value; fill in a node, or delete the row", blank.where)
        mode = self.context.option("states", "fixed")
        update: Update = self.context.option("update", "trap") if mode == "only" else "trap"
        if self.context.resting:
            states = SteadyStates(rows).states
            held = {name: self._at_rest(dict(state.values)) for name, state in states.items()}
            rows = tuple(replace(row, condition=overlay(held[row.state], row.condition)) for row in rows)
        return SteadyStates(rows, mode, update, frozenset(self.context.resting))

    def _at_rest(self, values: dict[str, int]) -> dict[str, int]:
        """The resting inputs are among a state's clamps: at its own value if it gives one."""
        inputs = self.context.inputs
        return {n: values.get(n, rest) for n, rest in self.context.resting.items() if n in inputs or n not in values}


def _weighed_values(state: SteadyState, table: Table, row: Row, columns: dict[str, int]) -> Iterator[SteadyState]:
    for node, seen in state.seen:
        where = place(table, row, columns[node]) if node in columns else table.header.where
        if node not in columns or (text := row.cells[columns[node]]).lower() in MISSING:
            raise InputError(f"there is no confidence for {node} in {state.id}; give a weight, 0 or must", where)
        weight = parse_weight(text, where)
        hard = isinstance(weight, Must) or isinstance(state.weight, Must)
        yield state.value(node, seen, MUST if hard else weight * state.weight)


def _layout(table: Table, names: Names, quietly: bool = False) -> tuple[Cells, dict[int, str]]:
    """The columns that describe a row, and the node of each other."""
    header = table.header
    titles = [fold(title) if title not in names else "?" for title in header.cells]
    columns = {key: i for i, title in enumerate(titles) for key, known in ROW_COLUMNS.items() if title in known}
    rows = Cells(table, names, columns, [i for i, title in enumerate(titles) if title in CONDITION_TITLES])
    if titles[0] in GENE_TITLES and 2 * sum(row.cells[0] in names for row in table.rows) > max(2, len(table.rows)):
        advice = "call the first column 'name' if each row is a state, or else give the states other names"
        raise InputError(f"both the header and the first column name nodes; {advice}", header.where)
    remarks = []
    for i in rows.unused():
        if titles[i] == "?":
            continue
        valued = any(parse_level(row.cells[i]) is not None for row in table.rows)
        if "ID" not in columns and (titles[i] in LABEL_TITLES or not (valued or i)):
            columns["ID"] = i
        elif not titles[i] and valued:
            raise InputError(f"column {i + 1} has no title; name its node or, for a series, call it Time", header.where)
        elif not valued:
            remarks.append(i)
    # A gene that was not measured in any state is a gene still.
    blank = {i for i in remarks if all(row.cells[i].lower() in MISSING for row in table.rows)}
    if remarks := [i for i in remarks if i not in blank or len(blank) < 2]:
        columns |= {f"unused {i}": i for i in remarks}
        named = listing(header.cells[i] or i + 1 for i in remarks)
        told = (
            f"column {named} is not a node, and is" if len(remarks) == 1 else f"columns {named} are no nodes, and are"
        )
        if not quietly:
            notice(f"{header.where}: {told} not used")
    return rows, node_columns(table, rows.unused(), names, quietly)


def _states(table: Table, names: Names) -> list[SteadyState]:
    rows, nodes = _layout(table, names)
    states = []
    for number, row in enumerate(table.rows, 1):
        where, cells = row
        seen = [(node, read_level(cells[i], node, place(table, row, i))) for i, node in nodes.items()]
        values = frozenset((node, int(level)) for node, level in seen if level is not None and level in (0, 1))
        numbers = tuple((node, level) for node, level in seen if level is not None and 0 < level < 1)
        label, condition = rows.cell(cells, "ID") or str(number), rows.condition(cells, where)
        states.append(SteadyState(label, values, condition, rows.weight(cells, where), where, numbers))
    return states
