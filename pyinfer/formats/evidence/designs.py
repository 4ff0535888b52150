"""Tables of experiments to predict, and of effects that were measured."""

from typing import NamedTuple

from pyinfer.formats.evidence.cells import CONDITION_TITLES
from pyinfer.formats.evidence.outcomes import EXPERIMENT_COLUMNS
from pyinfer.formats.table import MISSING, Table, find_table, fold, parse_number, source_name
from pyinfer.model.options import Source
from pyinfer.runtime.errors import InputError, Location, listing, notice

PERTURBATION_TITLES = CONDITION_TITLES | {"first", "second", "perturbation1", "perturbation2"}
EFFECT_COLUMNS = {
    "effect": ("effect", "measuredeffect", "measured"),
    "additivity": ("additivity", "hsa"),
    "background": ("background", "cellline"),
}


class Planned(NamedTuple):
    where: Location
    condition: list[str]  # cells whose clamps add up
    node: str  # empty if the row names none


class Measured(NamedTuple):
    where: Location
    condition: list[str]
    background: str
    value: float


def _table(source: Source, needs: str, titles: tuple[str, ...] = ()) -> tuple[Table, list[int]]:
    def is_header(cells: list[str]) -> bool:
        present = set(map(fold, cells))
        return bool(present & PERTURBATION_TITLES and (not titles or present.intersection(titles)))

    if (table := find_table(source, is_header)) is None:
        raise InputError(f"found no header row; expected {needs}", source_name(source))
    if not (table := table.uncommented()).rows:
        raise InputError("the table has no rows below its header", table.header.where)
    return table, [i for i, title in enumerate(table.header.cells) if fold(title) in PERTURBATION_TITLES]


def read_design(source: Source) -> list[Planned]:
    """An experiment table that needs no outcomes, and no observed nodes either."""
    table, conditions = _table(source, "a column 'Perturbation', and perhaps 'Observed node'")
    nodes = list(table.columns({"observed node": EXPERIMENT_COLUMNS["observed node"]}).values())
    table.tell_unused(conditions + nodes)
    return [
        Planned(where, [cells[i] for i in conditions], cells[nodes[0]] if nodes else "") for where, cells in table.rows
    ]


def read_effects(source: Source) -> tuple[list[Measured], bool]:
    """The rows, and whether they measure additivity and not the effect itself."""
    needs = "the columns 'Perturbation' and 'Effect' (or 'Additivity'), and perhaps 'Background'"
    table, conditions = _table(source, needs, EFFECT_COLUMNS["effect"] + EFFECT_COLUMNS["additivity"])
    columns = table.columns(EFFECT_COLUMNS)
    value, background = columns.get("effect", columns.get("additivity", 0)), columns.get("background")
    table.tell_unused([*conditions, value, value if background is None else background])
    if blank := [where.line for where, cells in table.rows if cells[value].lower() in MISSING]:
        notice(f"{table.header.where.source}: skipped the rows without a value, on lines {listing(blank)}")
    rows = [
        Measured(
            where,
            [cells[i] for i in conditions],
            "" if background is None else cells[background],
            parse_number(cells[value].replace("\N{MINUS SIGN}", "-"), "the measured value", where),
        )
        for where, cells in table.rows
        if cells[value].lower() not in MISSING
    ]
    if not rows:
        raise InputError("no row has a measured value", table.header.where)
    return rows, "effect" not in columns
