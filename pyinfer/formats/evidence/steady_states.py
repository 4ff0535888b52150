"""Tables of steady states: a row per state, and a column per node."""

import re
from collections import Counter
from dataclasses import replace

from pyinfer.evidence.steady_states import SteadyState, SteadyStates
from pyinfer.formats.evidence.cells import CONDITION_TITLES, ROW_COLUMNS, Cells, Reader, parse_bit
from pyinfer.formats.names import Names
from pyinfer.formats.table import MISSING, NUMBER, Table, fold
from pyinfer.formats.text import excerpt
from pyinfer.model.evidence import overlay
from pyinfer.model.options import Update
from pyinfer.runtime.errors import InputError, listing, notice

LABEL_TITLES = ("", "no", "name", "state", "steadystate", "sample", "phenotype", "celltype", "observation", "unnamed0")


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

    def block(self, rows: tuple[SteadyState, ...], alone: bool) -> SteadyStates:
        if blank := next((row for row in rows if not row.values), None):
            raise InputError("the state gives no value; fill in a node, or delete the row", blank.where)
        mode = self.context.option("states", "fixed")
        update: Update = self.context.option("update", "trap") if mode == "only" else "trap"
        return SteadyStates(tuple(map(self._at_rest, rows)), mode, update, frozenset(self.context.resting))

    def _at_rest(self, state: SteadyState) -> SteadyState:
        """With the resting inputs among its clamps: at its own value if it gives one."""
        values, inputs = dict(state.values), self.context.inputs
        held = {n: values.get(n, rest) for n, rest in self.context.resting.items() if n in inputs or n not in values}
        return replace(state, condition=overlay(held, state.condition))


def _states(table: Table, names: Names) -> list[SteadyState]:
    header = table.header
    titles = [fold(title) if title not in names else "?" for title in header.cells]
    columns = {key: i for i, title in enumerate(titles) for key, known in ROW_COLUMNS.items() if title in known}
    rows = Cells(table, names, columns, [i for i, title in enumerate(titles) if title in CONDITION_TITLES])
    for i in rows.unused():
        if titles[i] == "?":
            continue
        valued = any(parse_bit(row.cells[i]) is not None for row in table.rows)
        if "ID" not in columns and (titles[i] in LABEL_TITLES or not (valued or i)):
            columns["ID"] = i
        elif not titles[i] and valued:
            raise InputError(f"column {i + 1} has no title; name its node or, for a series, call it Time", header.where)
        elif not valued:
            columns[f"unused {i}"] = i
            notice(f"{header.where}: column {header.cells[i] or i + 1} is not a node, and is not used")
    nodes = {i: names.node(header.cells[i], header.where) for i in rows.unused()}
    names.check()
    if twice := [node for node, count in Counter(nodes.values()).items() if count > 1]:
        raise InputError(f"{listing(twice)} has two columns; keep one", header.where)
    states = []
    for number, (where, cells) in enumerate(table.rows, 1):
        values = {}
        for i, node in nodes.items():
            if (bit := parse_bit(cells[i])) is not None:
                values[node] = bit
            elif cells[i].lower() not in MISSING:
                raise InputError(f"expected 0, 1 or a blank for {node}, got {excerpt(cells[i])}", where)
        label, condition = rows.cell(cells, "ID") or str(number), rows.condition(cells, where)
        states.append(SteadyState(label, frozenset(values.items()), condition, rows.weight(cells, where), where))
    return states
