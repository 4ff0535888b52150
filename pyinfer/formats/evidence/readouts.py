"""Rows that observe a named readout. The readers of outcomes find them, and this one takes them over."""

from collections.abc import Sequence

from pyinfer.evidence.comparisons import ANYTHING, Comparison
from pyinfer.evidence.outcomes import Experiment
from pyinfer.evidence.readouts import Level, Reading, Readings
from pyinfer.formats.evidence.cells import Reader, Rows
from pyinfer.model.evidence import Condition, Observation
from pyinfer.model.readouts import Readout


class ReadoutReader(Reader):
    row_type, expects = Reading, ""

    def link(self, tables: Sequence[Rows]) -> Sequence[Rows]:
        return [(name, list(map(self._taken, rows))) for name, rows in tables] if self.names.readouts else tables

    def block(self, rows: tuple[Reading, ...], alone: bool) -> Readings:
        return Readings(rows, self.context.resting)

    def _level(self, condition: Condition, name: str) -> Level:
        return Level(condition, self.names.readouts.get(name) or Readout.of_node(name))

    def _taken(self, row: Observation) -> Observation:
        readouts = self.names.readouts
        if isinstance(row, Experiment) and row.node in readouts:
            own = self._level(row.condition, row.node)
            return Reading(row.id, (own,), row.outcome, "value", 0, row.weight, row.note, row.where, row.flat)
        if isinstance(row, Comparison) and (row.own.node in readouts or row.other.node in readouts):
            levels, outcome = (self._level(*row.own), self._level(*row.other)), ANYTHING._replace(label=row.label)
            return Reading(row.id, levels, outcome, "order", row.sign, row.weight, row.note, row.where)
        return row
