"""Tables of perturbation outcomes, ours and MIDAS."""

import re
from collections.abc import Sequence

from pyinfer.evidence.outcomes import CATEGORIES, Experiment, Outcome, Outcomes
from pyinfer.formats.evidence import midas
from pyinfer.formats.evidence.cells import CONDITION_TITLES, ROW_COLUMNS, Cells, Reader
from pyinfer.formats.evidence.comparisons import Unlinked, needs_link
from pyinfer.formats.evidence.conditions import parse_condition
from pyinfer.formats.names import Names
from pyinfer.formats.table import MISSING, NUMBER, Table, fold, parse_number, tell_unused_columns
from pyinfer.formats.text import excerpt
from pyinfer.model.evidence import Observation
from pyinfer.runtime.errors import InputError, Location

EXPERIMENT_COLUMNS = {
    **ROW_COLUMNS,
    "observed node": ("observednode", "node", "readout", "observednodes", "output", "target", "measurednode"),
    "outcome": ("categorization", "categorisation", "category", "outcome", "value", "result", "observation"),
}
_CATEGORIES = {frozenset(label.lower().split("/")): outcome for label, outcome in CATEGORIES.items()}
_CATEGORIES |= {frozenset(["false"]): CATEGORIES["OFF"], frozenset(["true"]): CATEGORIES["ON"]}
_RANGE = re.compile(rf"\[?({NUMBER}) ?(?:\.\.|-|\N{{EN DASH}}|to|;|, ) ?({NUMBER})\]?|\[([\d.]+),([\d.]+)\]")


class OutcomeReader(Reader):
    row_type = Experiment
    expects = "experiments need the columns 'Perturbation', 'Observed node' and 'Outcome', or MIDAS's TR:, DA: and DV:"

    def recognises(self, cells: list[str], doubt: int) -> bool:
        return not doubt and (midas.is_header(cells) or _has_outcomes(cells))

    def read(self, table: Table) -> Sequence[Observation]:
        option = self.context.option
        if midas.is_header(table.header.cells) and option("time_point") == "all":
            return midas.read_courses(table, self.names, option("cell_line"))
        flat = option("flat", False)
        if midas.is_header(table.header.cells):
            return midas.read_midas(table, self.names, option("time_point"), option("cell_line"))
        return _experiments(table, self.names, flat)

    def block(self, rows: tuple[Experiment, ...], alone: bool) -> Outcomes:
        return Outcomes(rows, self.context.resting)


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
        relative = "'higher than ID', 'lower than ID' or 'same as ID'"
        expected = f"{', '.join(CATEGORIES)}, a number, a range such as 0.2..0.6, {relative}"
        raise InputError(f"expected an outcome ({expected}), got {excerpt(text)}", where)
    if not 0 <= low <= high <= 1:
        raise InputError(f"an outcome lies between 0 and 1, low end first; got {text!r}. Scale the data", where)
    return Outcome(low, high, f"{low:g}" if low == high else f"{low:g}..{high:g}", measured=True)


def _has_outcomes(cells: list[str]) -> bool:
    titles = set(map(fold, cells))
    return all(titles.intersection(EXPERIMENT_COLUMNS[column]) for column in ("observed node", "outcome"))


def _experiments(table: Table, names: Names, flat: bool) -> list[Observation]:
    titles = table.header.cells
    conditions = [i for i, title in enumerate(titles) if fold(title) in CONDITION_TITLES]
    rows = Cells(table, names, table.columns(EXPERIMENT_COLUMNS), conditions)
    clamped = [i for i in rows.unused() if titles[i] in names]  # a column per input, holding 0 or 1
    ignored = [i for i in rows.unused() if i not in clamped]
    for i in ignored:
        _refuse_hidden_clamps(table, i, names)
    tell_unused_columns(table.header.where, [titles[i] or f"column {i + 1}" for i in ignored])
    experiments: list[Observation] = []
    for number, (where, cells) in enumerate(table.rows, 1):
        if not (node := rows.cell(cells, "observed node")):
            raise InputError("the row has no observed node; name one, or delete the row", where)
        condition = rows.condition(cells, where)
        if extra := [f"{titles[i]}={cells[i]}" for i in clamped if cells[i].lower() not in MISSING]:
            condition = parse_condition([*(cells[i] for i in conditions), *extra], names, where)
        outcome = None if needs_link(text := rows.cell(cells, "outcome")) else parse_outcome(text, where)
        label, note = rows.cell(cells, "ID") or str(number), rows.cell(cells, "note")
        weight, node = rows.weight(cells, where), names.observable(node, where)
        if outcome is None:
            experiments.append(Unlinked(label, condition, node, text, weight, note, where))
        else:
            experiments.append(Experiment(label, condition, node, outcome, weight, note, where, flat))
    return experiments


def _refuse_hidden_clamps(table: Table, column: int, names: Names) -> None:
    """Skipping a column of perturbations under an unusual title would change what the rows mean."""
    filled = [row.cells[column] for row in table.rows if row.cells[column]]
    starts = (re.match(r"([^\s=]+)(?: *= *[01]\b| +(?:ko|ca|oe)\b)", cell, re.IGNORECASE) for cell in filled)
    if 2 * sum(bool(start and start[1] in names) for start in starts) > len(filled):
        title = table.header.cells[column]
        message = f"column {excerpt(title)} seems to hold perturbations; title it 'Perturbation', or else 'Note'"
        raise InputError(message, table.header.where)
