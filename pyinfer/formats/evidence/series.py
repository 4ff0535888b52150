"""Tables of time series: a row per time point, and a column per node."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from pyinfer.evidence.series import Series, TimePoint
from pyinfer.formats.evidence.cells import (
    BITS,
    CONDITION_TITLES,
    ROW_COLUMNS,
    Cells,
    Reader,
    Rows,
    parse_level,
    read_level,
)
from pyinfer.formats.evidence.genes import node_columns, place
from pyinfer.formats.evidence.steady_states import LABEL_TITLES, StateReader
from pyinfer.formats.names import Names
from pyinfer.formats.table import MISSING, NUMBER, Table, fold, parse_number
from pyinfer.formats.text import excerpt, notice_once
from pyinfer.model.evidence import Observation, describe, overlay
from pyinfer.runtime.errors import InputError, LimitError, Location, listing, notice

COLUMNS = {
    **ROW_COLUMNS,
    "time": ("time", "times", "timepoint", "timestep", "step", "steps"),
    "series": ("series", "experiment", "run", "trajectory", "name"),
    "replicate": ("replicate", "rep"),
    "fixed point": ("fixedpoint",),
}
UNITS = "s|sec|seconds|min|minutes|h|hr|hrs|hours|d|days"
FLAGS = BITS | {"yes": 1, "y": 1, "x": 1, "no": 0, "n": 0} | dict.fromkeys(MISSING, 0)
MAX_STEPS, MAX_VALUES = 10_000, 5_000_000  # of one series; time points times nodes


def _title(cell: str, names: Names) -> str:
    """Without a unit. A node's name is no title."""
    return "?" if cell in names else re.sub(f"^time({UNITS})$", "time", fold(re.sub(r"[(\[].*[)\]]$", "", cell)))


def _untitled(cells: Sequence[str]) -> bool:
    """ModRev leaves out the titles of the series and the step."""
    return len(cells) > 2 and [re.sub(r"^unnamed\d$", "", fold(cell)) for cell in cells[:2]] == ["", ""]


class SeriesReader(Reader):
    row_type, expects = TimePoint, "series need a column 'Time' and a column per node"

    def recognises(self, cells: list[str], doubt: int) -> bool:
        timed = any(_title(cell, self.names) in COLUMNS["time"] for cell in cells)
        if timed or doubt:
            return (timed or _untitled(cells)) and any(cell in self.names for cell in cells)
        return _untitled(cells) and cells[2] in self.names

    def read(self, table: Table) -> Sequence[Observation]:
        titles = [_title(cell, self.names) for cell in table.header.cells]
        if not set(titles).intersection(COLUMNS["time"]):
            labels = [row.cells[0] for row in table.rows]
            timed = any(re.fullmatch(NUMBER, row.cells[1]) for row in table.rows)
            if not (any(labels) and timed) or len(set(labels)) == len(labels):
                return StateReader(self.context).read(table)  # it only starts further to the right
            titles[:2] = "series", "time"
        elif not ({"series", "fixedpoint"} & set(titles) or "steps" in self.context.options) and _apart(table, titles):
            notice(f"{table.header.where.source}: no two rows are of one series, so they are read as steady states")
            return StateReader(self.context).read(table)
        return _points(table, titles, self.names)

    def link(self, tables: Sequence[Rows]) -> Sequence[Rows]:
        """Series of one name in two tables are two series."""
        uses = Counter(name for _, rows in tables for name in {r.series for r in rows if isinstance(r, TimePoint)})

        def apart(row: Observation, source: str, number: int) -> Observation:
            if isinstance(row, TimePoint) and uses[row.series] > 1:
                return replace(row, series=f"{row.series} in table {number}, {PurePath(source).name}")
            return row

        return [(name, [apart(row, name, n) for row in rows]) for n, (name, rows) in enumerate(tables, 1)]

    def block(self, rows: tuple[TimePoint, ...], alone: bool) -> Series:
        seen = {(row.series, node) for row in rows for node, _ in row.values}

        def at_rest(row: TimePoint) -> TimePoint:
            held = {node: value for node, value in self.context.resting.items() if (row.series, node) not in seen}
            return replace(row, condition=overlay(held, row.condition)) if held else row

        if len(rows) * len({node for _, node in seen}) > MAX_VALUES:
            raise LimitError(f"the series hold over {MAX_VALUES:,} values; use fewer times or nodes", rows[0].where)
        block = Series(tuple(map(at_rest, rows)), self.context.option("steps", "any"))
        if lone := [n for n, c in block.courses.items() if len(c.moments) == 1 and not c.points[0].fixed]:
            notice_once(
                f"these series have only one time, and so say nothing of the rules: {listing(lone)}", hash(rows)
            )
        for course in block.courses.values() if block.steps != "any" else ():
            for point in course.points:
                steps, counted = point.time - course.moments[0][0].time, f"--steps {block.steps} counts steps"
                if steps > MAX_STEPS:
                    message = f"{counted}, and this is {steps:g} after the start; the limit is {MAX_STEPS:,}"
                    raise LimitError(message, point.where)
                if abs(steps - round(steps)) > 1e-9:
                    message = f"{counted}, but this is {steps:g} after the start; use whole numbers, or --steps any"
                    raise InputError(message, point.where)
        return block


def _apart(table: Table, titles: list[str]) -> bool:
    """Whether each row has a name or perturbation of its own, so that its time is only a remark."""
    named = [i for i, title in enumerate(titles) if title in (*COLUMNS["series"], *LABEL_TITLES) and title]
    keys = named or [i for i, title in enumerate(titles) if title in CONDITION_TITLES]
    labels = [tuple(row.cells[i] for i in keys) for row in table.rows]
    return len(set(labels)) == len(labels) and all(map(any, labels[1:]))


def _points(table: Table, titles: list[str], names: Names) -> list[TimePoint]:
    header = table.header
    columns = Table(header._replace(cells=titles), table.rows).columns(COLUMNS, labels=("ID", "series", "replicate"))
    rows = Cells(table, names, columns, [i for i, title in enumerate(titles) if title in CONDITION_TITLES])
    valued = [
        i for i in rows.unused() if titles[i] == "?" or any(parse_level(row.cells[i]) is not None for row in table.rows)
    ]
    table.tell_unused([*columns.values(), *rows.conditions, *valued])
    nodes = node_columns(table, valued, names)
    courses: dict[str, dict[float, TimePoint]] = {}
    label, replicate, inherited = "", "", []
    last: TimePoint | None = None
    for row in table.rows:
        where, cells = row
        condition, given = rows.condition(cells, where), rows.cell(cells, "series")
        time, unsaid = _time(rows.cell(cells, "time"), where), not any(cells[i] for i in rows.conditions)
        if "series" not in columns:
            if last and last.condition and unsaid and time > last.time:
                advice = "repeat the perturbation if it is the same series, and else write WT"
                raise InputError(f"the row has no perturbation, but the one above has; {advice}", where)
            label = describe(condition) or "series"
        elif last and not given:  # as merged cells leave it
            inherited.append(where.line)
            condition = last.condition if unsaid else condition
        elif not (label := given):
            raise InputError("the row names no series; fill it in", where)
        replicate = rows.cell(cells, "replicate") or ("" if given else replicate)
        name = " ".join(filter(None, (label, replicate)))
        if (other := courses.setdefault(name, {}).get(time)) and other.where:
            advice = "keep one, or tell them apart in a column 'Series' or 'Replicate'"
            raise InputError(f"{name!r} has the time {time:g} on line {other.where.line} too; {advice}", where)
        if (fixed := FLAGS.get(rows.cell(cells, "fixed point").lower())) is None:
            raise InputError(
                f"expected yes or no as 'Fixed point', got {excerpt(cells[columns['fixed point']])}", where
            )
        levels = ((node, read_level(cells[i], node, place(table, row, i))) for i, node in nodes.items())
        values = tuple((node, level) for node, level in levels if level is not None)
        weight = rows.weight(cells, where) if values or fixed else 0.0
        row_id = rows.cell(cells, "ID") or f"{name}@{time:.12g}"
        courses[name][time] = last = TimePoint(row_id, name, time, values, condition, bool(fixed), weight, where)
    if inherited:
        notice(f"{header.where.source}: a row without a series continues the one above, on lines {listing(inherited)}")
    return [point for course in courses.values() for point in _clamped([course[time] for time in sorted(course)])]


def _clamped(points: list[TimePoint]) -> list[TimePoint]:
    """A series has one perturbation, which only its first or second row needs to give."""
    condition = next(filter(None, (point.condition for point in points[:2])), frozenset())
    if other := next((point for point in points if point.condition and point.condition != condition), None):
        raise InputError(
            f"{other.series!r} starts under {describe(condition) or 'no perturbation'}, but here it has "
            f"{describe(other.condition)}; a perturbation holds throughout a series, so begin a new one",
            other.where,
        )
    if condition and not points[0].condition:
        notice(
            f"{points[1].where}: {describe(condition)} holds from the start, unless the first row gives other values"
        )
    return [replace(point, condition=condition) for point in points]


def _time(text: str, where: Location) -> float:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise InputError(f"the time {text} is ambiguous; write it without a comma", where)
    return parse_number(text, "the time", where)
