"""Tables of experiments and of steady states."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from pyinfer.formats.evidence import midas
from pyinfer.formats.evidence.conditions import parse_condition
from pyinfer.formats.names import Names
from pyinfer.formats.table import MISSING, NUMBER, Table, find_table, fold, parse_number, source_name
from pyinfer.formats.text import excerpt
from pyinfer.model.evidence import CATEGORIES, Condition, Evidence, Experiment, Outcome, SteadyState
from pyinfer.model.options import Source, StudyOptions
from pyinfer.runtime.errors import InputError, Location, listing, notice

ROW_COLUMNS = {
    "ID": ("id", "rowid", "experimentid"),
    "weight": ("weight", "weights", "score", "maxscore"),
    "note": ("note", "notes", "comment", "comments"),
}
EXPERIMENT_COLUMNS = {
    **ROW_COLUMNS,
    "observed node": ("observednode", "node", "readout", "observednodes", "output", "target", "measurednode"),
    "outcome": ("categorization", "categorisation", "category", "outcome", "value", "result", "observation"),
}
# A table may have several of these; their clamps add up.
CONDITION_TITLES = frozenset(
    stem + plural
    for stem in ("source", "input", "signal", "perturbation", "intervention", "condition", "treatment", "mutation")
    for plural in ("", "s")
) | {"genotype", "mutant", "clamps", "stimulus", "stimuli"}
LABEL_TITLES = ("", "no", "name", "state", "steadystate", "sample", "phenotype", "celltype", "observation", "unnamed0")
BITS = {"0": 0, "off": 0, "false": 0, "1": 1, "on": 1, "true": 1}
_CATEGORIES = {frozenset(label.lower().split("/")): outcome for label, outcome in CATEGORIES.items()}
_CATEGORIES |= {frozenset(["false"]): CATEGORIES["OFF"], frozenset(["true"]): CATEGORIES["ON"]}
_RANGE = re.compile(rf"\[?({NUMBER}) ?(?:\.\.|-|\N{{EN DASH}}|to|;|, ) ?({NUMBER})\]?|\[([\d.]+),([\d.]+)\]")


def read_evidence(sources: Sequence[Source], names: Names, options: StudyOptions) -> Evidence:
    """Each table is recognised by its header. Call `names.check` afterwards."""
    tables: list[tuple[str, Sequence[Experiment | SteadyState]]] = []
    # The surest signs first, since a title above the header may name a node too.
    headers = (_has_titles, partial(_names_nodes, names, 0.5), partial(_names_nodes, names, 0))
    for source in sources:
        name = source_name(source)
        if not (table := next(filter(None, (find_table(source, is_header) for is_header in headers)), None)):
            raise InputError(
                "found no header row. Experiments need the columns 'Perturbation', 'Observed node' and 'Outcome'; "
                "steady states need a column per node, titled as in the network; MIDAS needs TR:, DA: and DV: columns",
                name,
            )
        table = table.uncommented()
        rows: Sequence[Experiment | SteadyState]
        if midas.is_header(table.header.cells):
            rows = [replace(row, flat=True) for row in midas.read_midas(table, names, options)]
        else:
            rows = _experiments(table, names) if _has_outcomes(table.header.cells) else _states(table, names)
        if not rows:
            raise InputError("the table has no observations below its header", table.header.where)
        tables.append((name, rows))
    unique = _with_unique_ids(tables)
    experiments = tuple(row for row in unique if isinstance(row, Experiment))
    return Evidence(
        experiments, tuple(row for row in unique if isinstance(row, SteadyState)), options.get("flat", False)
    )


def parse_outcome(text: str, where: Location) -> Outcome:
    """A category, a number or a range.

    >>> parse_outcome("some / on", Location("t")).label, parse_outcome("0,2..0,6", Location("t"))[:2]
    ('Some/ON', (0.2, 0.6))
    """
    if category := _CATEGORIES.get(frozenset(word.strip() for word in text.lower().split("/"))):
        return category
    if re.fullmatch(NUMBER, text):
        low = high = parse_number(text, "the outcome", where)
    elif match := _RANGE.fullmatch(text):
        low, high = (parse_number(end, "the outcome", where) for end in match.groups() if end)
    else:
        expected = f"{', '.join(CATEGORIES)}, a number or a range such as 0.2..0.6"
        raise InputError(f"expected an outcome ({expected}), got {excerpt(text)}", where)
    if not 0 <= low <= high <= 1:
        raise InputError(f"an outcome lies between 0 and 1, low end first; got {text!r}. Scale the data", where)
    return Outcome(low, high, f"{low:g}" if low == high else f"{low:g}..{high:g}", measured=True)


def _has_outcomes(cells: list[str]) -> bool:
    titles = set(map(fold, cells))
    return all(titles.intersection(EXPERIMENT_COLUMNS[column]) for column in ("observed node", "outcome"))


def _has_titles(cells: list[str]) -> bool:
    return midas.is_header(cells) or _has_outcomes(cells)


def _names_nodes(names: Names, share: float, cells: list[str]) -> bool:
    # A data row of an experiment table names a node too, but among values.
    others = [cell for cell in cells if cell and cell not in names]
    valued = any(re.fullmatch(NUMBER, cell) or cell.lower().split("/")[0] in ("on", "off", "some") for cell in others)
    return len(others) < (1 - share) * sum(map(bool, cells)) and not valued


class _Rows:
    """The cells that rows of both kinds have."""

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
        if (weight := parse_number(self.cell(cells, "weight") or "1", "the weight", where)) < 0:
            raise InputError(f"a weight is 0 or more, got {weight:g}", where)
        return weight

    def condition(self, cells: list[str], where: Location) -> Condition:
        if (texts := tuple(cells[i] for i in self.conditions)) not in self._parsed:
            self._parsed[texts] = parse_condition(texts, self.names, where)
        return self._parsed[texts]

    def unused(self) -> list[int]:
        """The other columns, but for those that are wholly blank."""
        used = {*self.columns.values(), *self.conditions}
        titles, rows = self.table.header.cells, self.table.rows
        return [i for i, title in enumerate(titles) if i not in used and (title or any(row.cells[i] for row in rows))]


def _experiments(table: Table, names: Names) -> list[Experiment]:
    titles = table.header.cells
    conditions = [i for i, title in enumerate(titles) if fold(title) in CONDITION_TITLES]
    rows = _Rows(table, names, table.columns(EXPERIMENT_COLUMNS), conditions)
    clamped = [i for i in rows.unused() if titles[i] in names]  # a column per input, holding 0 or 1
    ignored = [i for i in rows.unused() if i not in clamped]
    for i in ignored:
        _refuse_hidden_clamps(table, i, names)
    if ignored:
        notice(f"{table.header.where}: columns not used: {listing(titles[i] or f'column {i + 1}' for i in ignored)}")
    experiments = []
    for number, (where, cells) in enumerate(table.rows, 1):
        if not (node := rows.cell(cells, "observed node")):
            raise InputError("the row has no observed node; name one, or delete the row", where)
        condition = rows.condition(cells, where)
        if extra := [f"{titles[i]}={cells[i]}" for i in clamped if cells[i].lower() not in MISSING]:
            condition = parse_condition([*(cells[i] for i in conditions), *extra], names, where)
        outcome = parse_outcome(rows.cell(cells, "outcome"), where)
        label, note = rows.cell(cells, "ID") or str(number), rows.cell(cells, "note")
        weight = rows.weight(cells, where)
        experiments.append(Experiment(label, condition, names.node(node, where), outcome, weight, note, where))
    return experiments


def _refuse_hidden_clamps(table: Table, column: int, names: Names) -> None:
    """Skipping a column of perturbations under an unusual title would change what the rows mean."""
    filled = [row.cells[column] for row in table.rows if row.cells[column]]
    starts = (re.match(r"([^\s=]+)(?: *= *[01]\b| +(?:ko|ca|oe)\b)", cell, re.IGNORECASE) for cell in filled)
    if 2 * sum(bool(start and start[1] in names) for start in starts) > len(filled):
        title = table.header.cells[column]
        message = f"column {excerpt(title)} seems to hold perturbations; title it 'Perturbation', or else 'Note'"
        raise InputError(message, table.header.where)


def _bit(text: str) -> int | None:
    if text not in BITS and re.fullmatch(NUMBER, text):
        return {0.0: 0, 1.0: 1}.get(float(text.replace(",", ".")))
    return BITS.get(text.lower())


def _states(table: Table, names: Names) -> list[SteadyState]:
    header = table.header
    titles = [fold(title) if title not in names else "?" for title in header.cells]
    columns = {key: i for i, title in enumerate(titles) for key, known in ROW_COLUMNS.items() if title in known}
    rows = _Rows(table, names, columns, [i for i, title in enumerate(titles) if title in CONDITION_TITLES])
    for i in rows.unused():
        if titles[i] == "?":
            continue
        valued = any(_bit(row.cells[i]) is not None for row in table.rows)
        if "ID" not in columns and (titles[i] in LABEL_TITLES or not (valued or i)):
            columns["ID"] = i
        elif titles[i] in ("", "time", "step") and valued:
            raise InputError(f"column {i + 1} names no node; time series are not supported", header.where)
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
            if (bit := _bit(cells[i])) is not None:
                values[node] = bit
            elif cells[i].lower() not in MISSING:
                raise InputError(f"expected 0, 1 or a blank for {node}, got {excerpt(cells[i])}", where)
        if not values:
            raise InputError("the state gives no value; fill in a node, or delete the row", where)
        label, condition = rows.cell(cells, "ID") or str(number), rows.condition(cells, where)
        states.append(SteadyState(label, frozenset(values.items()), condition, rows.weight(cells, where), where))
    return states


def _with_unique_ids(tables: list[tuple[str, Sequence[Experiment | SteadyState]]]) -> list[Experiment | SteadyState]:
    """Where tables share IDs, each ID gets its file's name in front; a repeat gets a number behind."""
    shared = any(count > 1 for count in Counter(i for _, rows in tables for i in {row.id for row in rows}).values())
    taken: Counter[str] = Counter()
    unique, repeats = [], []
    for number, (name, rows) in enumerate(tables, 1):
        prefix = f"{number if name.startswith('<') else PurePath(name).stem}:" if shared else ""
        for row in rows:
            label = stem = prefix + row.id
            while label in taken:
                taken[stem] += 1
                label = f"{stem}#{taken[stem]}"
            taken[label] = 1
            repeats += [f"{label} ({row.where})"] * (label != stem)
            unique.append(row if label == row.id else replace(row, id=label))
    if repeats:
        notice(f"some row IDs repeat; the later rows are called {listing(repeats, most=4)}")
    return unique
