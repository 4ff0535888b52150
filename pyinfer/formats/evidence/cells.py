"""What the readers of evidence share: their contract, and the cells that rows of any kind may have."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pyinfer.formats.evidence.conditions import parse_condition
from pyinfer.formats.names import Names
from pyinfer.formats.table import MISSING, NUMBER, Table, parse_number
from pyinfer.formats.text import excerpt
from pyinfer.model.evidence import MUST, Condition, Evidence, Observation
from pyinfer.model.options import StudyOptions
from pyinfer.model.tissue import Tissue
from pyinfer.runtime.errors import InputError, Location, listing, notice

Rows = tuple[str, Sequence[Observation]]  # of one table, with its name

ROW_COLUMNS = {
    "ID": ("id", "rowid", "experimentid"),
    "weight": ("weight", "weights", "score", "maxscore"),
    "note": ("note", "notes", "comment", "comments"),
}
# A table may have several of these; their clamps add up.
CONDITION_TITLES = frozenset(
    stem + plural
    for stem in ("source", "input", "signal", "perturbation", "intervention", "condition", "treatment", "mutation")
    for plural in ("", "s")
) | {"genotype", "mutant", "clamps", "stimulus", "stimuli"}
BITS = {"0": 0, "off": 0, "false": 0, "1": 1, "on": 1, "true": 1}


@dataclass
class Context:
    """What is known of a study while its evidence is read. The resting values and inputs come before the blocks."""

    names: Names
    options: StudyOptions
    tissue: Tissue | None = None
    resting: Mapping[str, int] = field(default_factory=dict)
    inputs: Collection[str] = ()
    asked: set[str] = field(default_factory=set)  # the options that a reader had a use for

    def option(self, name: str, default: Any = None) -> Any:
        self.asked.add(name)
        return self.options.get(name, default)


class Reader(ABC):
    """Reads one kind of Boolean evidence. Each subclass in a module of this package is asked about every table."""

    row_type: ClassVar[type]
    expects: ClassVar[str]  # its columns, for the message that no header was found

    def __init__(self, context: Context) -> None:
        self.context, self.names = context, context.names

    def recognises(self, cells: list[str], doubt: int) -> bool:
        """Whether this is its header: for certain at doubt 0, and by ever weaker signs at 1 and 2."""
        return False

    def read(self, table: Table) -> Sequence[Observation]:
        raise NotImplementedError

    def link(self, tables: Sequence[Rows]) -> Sequence[Rows]:
        """The rows of all tables, with its own tied to the others."""
        return tables

    @abstractmethod
    def block(self, rows: tuple[Any, ...], alone: bool) -> Evidence[Any]:
        """From the rows of all its tables; `alone` if the study has no other kind."""


class Cells:
    """Those of one table that name a row, weigh it and give its condition."""

    def __init__(self, table: Table, names: Names, columns: dict[str, int], conditions: list[int]) -> None:
        self.table, self.names, self.columns, self.conditions = table, names, columns, conditions
        self._parsed: dict[tuple[str, ...], Condition] = {}
        if "weight" in columns and (
            blank := [row.where.line for row in table.rows if not row.cells[columns["weight"]]]
        ):
            notice(f"{table.header.where.source}: a blank weight counts as 1, on lines {listing(blank)}")

    def cell(self, cells: list[str], column: str) -> str:
        return cells[self.columns[column]] if column in self.columns else ""

    def weight(self, cells: list[str], where: Location) -> float:
        return parse_weight(self.cell(cells, "weight") or "1", where)

    def condition(self, cells: list[str], where: Location) -> Condition:
        if (texts := tuple(cells[i] for i in self.conditions)) not in self._parsed:
            self._parsed[texts] = parse_condition(texts, self.names, where)
        return self._parsed[texts]

    def unused(self) -> list[int]:
        """The other columns, but for those that are wholly blank."""
        used = {*self.columns.values(), *self.conditions}
        titles, rows = self.table.header.cells, self.table.rows
        return [i for i, title in enumerate(titles) if i not in used and (title or any(row.cells[i] for row in rows))]


def parse_weight(text: str, where: Location) -> float:
    if text.lower() == "must":
        return MUST
    if (weight := parse_number(text, "the weight (or the word must)", where)) < 0:
        raise InputError(f"a weight is 0 or more, got {weight:g}", where)
    return weight


def parse_level(text: str) -> float | None:
    """0, 1 or a number between them."""
    if (bit := parse_bit(text)) is not None:
        return bit
    return value if re.fullmatch(NUMBER, text) and 0 <= (value := float(text.replace(",", "."))) <= 1 else None


def read_level(text: str, node: str, where: Location) -> float | None:
    """None for a blank."""
    if (value := parse_level(text)) is None and text.lower() not in MISSING:
        raise InputError(f"expected 0, 1, a number between them or a blank for {node}, got {excerpt(text)}", where)
    return value


def parse_bit(text: str) -> int | None:
    if text not in BITS and re.fullmatch(NUMBER, text):
        return {0.0: 0, 1.0: 1}.get(float(text.replace(",", ".")))
    return BITS.get(text.lower())
