"""Relative outcomes. The reader of experiments finds them, and this one ties each to the row that it names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from pyinfer.evidence.comparisons import RELATIONS, Comparison, Comparisons, Side
from pyinfer.evidence.outcomes import Experiment
from pyinfer.formats.evidence.cells import Reader, Rows
from pyinfer.formats.table import MISSING
from pyinfer.formats.text import excerpt
from pyinfer.model.evidence import Condition, Observation
from pyinfer.runtime.errors import InputError, Location, did_you_mean, listing

_SIGNS = {words: sign for sign, words in RELATIONS.items()}
_RELATIVE = re.compile(r"(higher\s+than|lower\s+than|same\s+as)(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Unlinked:
    """A row of experiments whose outcome names another row, or is missing."""

    id: str
    condition: Condition
    node: str
    outcome: str
    weight: float
    note: str
    where: Location


def needs_link(outcome: str) -> bool:
    return outcome.lower() in MISSING or bool(_RELATIVE.fullmatch(outcome))


class ComparisonReader(Reader):
    row_type, expects = Comparison, ""

    def link(self, tables: Sequence[Rows]) -> Sequence[Rows]:
        """A row without an outcome is there only to be compared with, and is dropped."""
        if not (unlinked := [row for _, rows in tables for row in rows if isinstance(row, Unlinked)]):
            return tables
        experiments = _Experiments(tables)
        linked = [(name, [experiments.link(row, name) for row in rows]) for name, rows in tables]
        for row in unlinked:
            if row.outcome.lower() in MISSING and id(row) not in experiments.used:
                advice = "no row is compared with this one, so give it an outcome or delete it"
                raise InputError(f"expected an outcome, got {excerpt(row.outcome)}; {advice}", row.where)
        return [(name, [row for row in rows if not isinstance(row, Unlinked)]) for name, rows in linked]

    def block(self, rows: tuple[Comparison, ...], alone: bool) -> Comparisons:
        return Comparisons(rows, self.context.resting)


class _Experiments:
    """Those of all tables, by their IDs as written and with their file's name in front."""

    def __init__(self, tables: Sequence[Rows]) -> None:
        self.named: dict[str, list[tuple[str, Experiment | Unlinked]]] = defaultdict(list)
        self.used: set[int] = set()
        for table, rows in tables:
            for row in rows:
                if isinstance(row, Experiment | Unlinked):
                    for name in (row.id, f"{PurePath(table).stem}:{row.id}"):
                        self.named[name.casefold()].append((table, row))

    def find(self, name: str, table: str, where: Location) -> Experiment | Unlinked:
        """The row's own table comes first. Rows are numbered by default, so a number means no row of another."""
        known = self.named.get(name.casefold(), [])
        alike = [row for home, row in known if home == table] or [row for _, row in known if not name.isdigit()]
        found = [row for row in alike if row.id == name] or alike
        if len(found) > 1:
            places = listing(row.where for row in found)
            raise InputError(f"several rows have the ID {excerpt(name)} ({places}); rename one", where)
        if not found:
            ids = dict.fromkeys(row.id for rows in self.named.values() for _, row in rows if row.id != name)
            message = f"there is no experiment {excerpt(name)} to compare with{did_you_mean(name, list(ids))}"
            raise InputError(f"{message}; give the ID of another row", where)
        self.used.add(id(found[0]))
        return found[0]

    def link(self, row: Observation, table: str) -> Observation:
        if not isinstance(row, Unlinked) or not (match := _RELATIVE.fullmatch(row.outcome)):
            return row
        relation, other = " ".join(match[1].lower().split()), self.find(match[2] or "", table, row.where)
        if other is row:
            raise InputError(f"row {excerpt(row.id)} is compared with itself; give the ID of another row", row.where)
        own, theirs = Side(row.condition, row.node), Side(other.condition, other.node)
        label = f"{relation} {match[2]}"
        return Comparison(row.id, own, _SIGNS[relation], theirs, label, row.weight, row.note, row.where)
