"""MIDAS, the data format of CellNOpt and caspo: TR: treatments, DA: times and DV: values."""

from collections import defaultdict
from dataclasses import replace

from pyinfer.evidence.outcomes import Experiment, Outcome
from pyinfer.evidence.series import TimePoint
from pyinfer.formats.names import Names
from pyinfer.formats.table import MISSING, Row, Table, fold, parse_number, tell_unused_columns
from pyinfer.formats.text import excerpt
from pyinfer.model.evidence import Condition
from pyinfer.runtime.errors import InputError, Location, did_you_mean, listing, notice

CONTROL = "no treatment"
_PLACEHOLDERS = ("NOINHIB", "NO-INHIB", "NOCYTO", "NO-CYTO", "NOLIG", "NO-LIG")
_ROLES = {"stimuli": "stimuli", "stimulus": "stimuli", "inhibitor": "inhibitors", "inhibitors": "inhibitors"}
_NOT_GIVEN = MISSING - {"?", "*"}  # CellNOptR reads NA as no treatment; the others leave it open


def is_header(cells: list[str]) -> bool:
    kinds = {cell[:3].upper() for cell in cells}
    return "DV:" in kinds and bool(kinds & {"TR:", "DA:"}) and not any("\tD" in c or ";D" in c for c in cells)


def _measured(name: str, names: Names) -> str:
    """CellNOptR reads p-ERK as ERK."""
    return name[2:] if name[:2].lower() == "p-" and name not in names else name


class _Columns:
    """What each column holds, settled against the network and not by position."""

    def __init__(self, table: Table, names: Names) -> None:
        header = table.header
        table.refuse_must(range(len(header.cells)))
        self.cell_lines: dict[str, int] = {}
        self.stimuli: dict[int, str] = {}
        self.inhibitors: dict[int, str] = {}
        self.readouts: dict[int, str] = {}
        self.titles, self.regulated = header.cells, names.regulated
        times, ignored = {}, []
        for i, title in enumerate(header.cells):
            kind, name = title[:3].upper(), title[3:].strip()
            if title and header.cells.index(title) < i:
                raise InputError(f"there are two columns {excerpt(title)}; keep one", header.where)
            if kind == "TR:":
                self._treatment(i, name, names, header.where)
            elif kind == "DA:":
                times[_measured(name, names).casefold()] = i
            elif kind == "DV:":
                self.readouts[i] = names.node(_measured(name, names), header.where)
            elif title and kind != "ID:":
                ignored.append(title)
        names.check()
        tell_unused_columns(header.where, ignored)
        self.times: dict[int, int] = {}
        for i in self.readouts:
            name = header.cells[i][3:].strip()
            if (column := times.get(_measured(name, names).casefold(), times.get("all"))) is None:
                raise InputError(f"DV:{name} has no time; add a column DA:{name} or DA:ALL", header.where)
            self.times[i] = column

    def _treatment(self, column: int, name: str, names: Names, where: Location) -> None:
        stem, _, role = name.rpartition(":")
        if fold(role) in ("cellline", "celltype"):
            self.cell_lines[stem or role] = column
            return
        role = _ROLES.get(fold(role), "") if stem and name not in names else ""
        name = stem if role else name
        if name.upper() in _PLACEHOLDERS:
            return
        target = name[:-1] if name[-1:] in ("i", "I") else name
        if role == "inhibitors" or (not role and name not in names and target != name):
            self.inhibitors[column] = names.node(name if name in names else target, where)
        else:
            if not role and target != name and target in names:
                notice(f"{where}: TR:{name} is read as a stimulus; for an inhibitor write TR:{target}:Inhibitors")
            self.stimuli[column] = names.node(name, where)

    def flag(self, row: Row, column: int) -> int:
        text = "0" if row.cells[column].lower() in _NOT_GIVEN else row.cells[column]
        if (value := parse_number(text, self.titles[column], row.where)) not in (0, 1):
            raise InputError(f"expected 0 or 1 as {self.titles[column]}, got {row.cells[column]!r}", row.where)
        return int(value)

    def measured(self, row: Row) -> dict[int, float]:
        """The time of each of its values, by column."""
        filled = (i for i in self.times if row.cells[i].lower() not in MISSING)
        return {i: parse_number(row.cells[self.times[i]], self.titles[self.times[i]], row.where) for i in filled}

    def value(self, row: Row, column: int) -> float:
        if not 0 <= (value := parse_number(row.cells[column], self.titles[column], row.where)) <= 1:
            raise InputError(f"{self.titles[column]} is {value:g}; normalise the values to 0..1 first", row.where)
        return value

    def treatment(self, row: Row) -> str:
        given = sorted(i for i in (*self.stimuli, *self.inhibitors) if self.flag(row, i))
        return "+".join(self.titles[i][3:].strip() for i in given)

    def condition(self, row: Row) -> Condition:
        """A stimulus that was not added follows its regulators, as in CellNOptR; without any it is off."""
        clamps = {node: 0 for node in self.stimuli.values() if node not in self.regulated}
        clamps |= {node: 1 for i, node in self.stimuli.items() if self.flag(row, i)}
        return frozenset((clamps | {node: 0 for i, node in self.inhibitors.items() if self.flag(row, i)}).items())


def read_midas(table: Table, names: Names, time_point: float | None, cell_line: str | None) -> list[Experiment]:
    """One experiment per value at one time point; its ID is the row's number and the readout."""
    columns = _Columns(table, names)
    rows = _of_one_cell_line(table, columns, cell_line)
    times = {number: columns.measured(row) for number, row in rows.items()}
    points = sorted({time for measured in times.values() for time in measured.values()})
    if not points:
        return []
    if (point := points[-1] if time_point is None else time_point) not in points:
        present = listing(f"{time:g}" for time in points)
        raise InputError(f"nothing was measured at time {point:g}; the times are {present}", table.header.where.source)
    experiments, unused, used, controls = [], [], 0, 0
    for number, row in rows.items():
        measured, condition = times[number], columns.condition(row)
        for i in (i for i, time in measured.items() if time == point):
            value = columns.value(row, i)
            node, outcome = columns.readouts[i], Outcome(value, value, f"{value:g}", measured=True)
            experiments.append(Experiment(f"{number}:{node}", condition, node, outcome, where=row.where, flat=True))
        others = sorted(set(measured.values()) - {point})
        if point in measured.values():
            used += 1
        elif others == [0]:
            controls += 1
        else:
            unused.append(f"line {row.where.line}: " + (f"time {others[-1]:g}" if others else "no values"))
    partly = sum(point in measured.values() and len(set(measured.values())) > 1 for measured in times.values())
    notice(
        f"{table.header.where.source}: at time {point:g}, {used} row{'s' * (used != 1)} used"
        + (f", {len(unused)} not used ({listing(unused, most=4)})" if unused else "")
        + (f"; {partly} of them also hold values of other times, which are not used" if partly else "")
        + (f"; {controls} at time 0 taken as the control of all conditions, and not fitted" if controls else "")
    )
    return experiments


def read_courses(table: Table, names: Names, cell_line: str | None) -> list[TimePoint]:
    """A series per treatment. One that has no time 0 starts from the control's; replicates share a state."""
    columns = _Columns(table, names)
    courses: dict[str, list[TimePoint]] = defaultdict(list)
    blank = []
    for number, row in _of_one_cell_line(table, columns, cell_line).items():
        measured, name = columns.measured(row), columns.treatment(row) or CONTROL
        blank += [row.where.line] * (not measured)
        for time in sorted(set(measured.values())):
            values = tuple((columns.readouts[i], columns.value(row, i)) for i in measured if measured[i] == time)
            courses[name].append(
                TimePoint(f"{number}@{time:.12g}", name, time, values, columns.condition(row), where=row.where)
            )
    source, starts = table.header.where.source, [point for point in courses.get(CONTROL, ()) if point.time == 0]
    if blank:
        notice(f"{source}: skipped the rows without a value, on lines {listing(blank)}")
    if late := [name for name, points in courses.items() if starts and min(point.time for point in points) > 0]:
        notice(f"{source}: {listing(late)} start from the control at time 0")
        for name in late:
            first = courses[name][0]
            courses[name][:0] = (
                replace(p, id=f"{p.id}:{name}", series=name, condition=first.condition) for p in starts
            )
        if courses[CONTROL] == starts:
            del courses[CONTROL]
    return [point for points in courses.values() for point in points]


def _of_one_cell_line(table: Table, columns: _Columns, chosen: str | None) -> dict[int, Row]:
    rows, lines = dict(enumerate(table.rows, 1)), columns.cell_lines
    if chosen is None:
        present = [name for name, column in lines.items() if any(columns.flag(row, column) for row in table.rows)]
        if len(present) > 1:
            message = f"holds the cell lines {listing(present)}; choose one with --cell-line"
            raise InputError(message, table.header.where)
        if not present:
            return rows
        chosen = present[0]
    if chosen not in lines:
        message = f"has no cell line {chosen!r}{did_you_mean(chosen, lines)}; it has {listing(lines) or 'none'}"
        raise InputError(message, table.header.where)
    kept = {number: row for number, row in rows.items() if columns.flag(row, lines[chosen])}
    if len(kept) < len(rows):
        notice(f"{table.header.where.source}: {len(rows) - len(kept)} of {len(rows)} rows are not of {chosen}")
    return kept
