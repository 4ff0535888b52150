"""Specification tables: one row for each variable that an experiment perturbs or observes."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from pyinfer.evidence.levels import Assay, LevelReading, Levels
from pyinfer.formats.evidence.conditions import parse_condition
from pyinfer.formats.models.multilevel import resting_levels
from pyinfer.formats.names import Names
from pyinfer.formats.table import MISSING, Table, find_table, fold, parse_number, source_name
from pyinfer.model.evidence import Condition
from pyinfer.model.multilevel import MultilevelNetwork, Variable
from pyinfer.model.options import Source
from pyinfer.runtime.errors import InputError, Location, did_you_mean, listing, notice

COLUMNS = {
    "cell line": ("cellline",),
    "source": ("source",),
    "experiment": ("experimentparticular",),
    "short experiment": ("experiment",),
    "variable": ("gene", "variable"),
    "perturbation": ("perturbation",),
    "expectation": ("expectationbma", "expectation"),
    "expected result": ("expectedresultbma", "expectedresult"),
}
MOST_HINTS = 20  # each is a search of all names
_LEVEL = re.compile(r"(.*[^\s=:])[\s=:]+(\d+|min|mid|max)", re.IGNORECASE)


class Entry(NamedTuple):
    """One level in one row."""

    where: Location
    experiment: str
    node: str
    level: str  # empty if the row has none
    perturbs: bool


@dataclass
class _Experiment:
    first: Location
    held: dict[str, tuple[int, Location]] = field(default_factory=dict)
    observed: dict[str, tuple[int, Location]] = field(default_factory=dict)
    lines: list[int] = field(default_factory=list)
    usable: bool = True


def is_header(cells: list[str]) -> bool:
    titles = set(map(fold, cells))
    expected = (*COLUMNS["expectation"], *COLUMNS["expected result"])
    return not titles.isdisjoint(COLUMNS["variable"]) and not titles.isdisjoint(expected)


def read_specification(sources: Sequence[Source], model: MultilevelNetwork) -> Levels:
    """The user is told of each row that is repeated, contradictory or not used."""
    experiments: dict[str, _Experiment] = {}
    notes: list[tuple[Location, str]] = []

    @cache
    def unknown(name: str) -> str:
        hint = did_you_mean(name, model.nodes) if unknown.cache_info().currsize < MOST_HINTS else ""
        return f"the network has no variable {name!r}{hint}"

    for entry in (entry for source in sources for entry in _entries(_table(source))):
        entry = entry._replace(node=model.aliases.get(entry.node, entry.node))
        where, name, node = entry[:3]
        if not entry.level:
            notes.append((where, "has neither a perturbation nor an expected level, and is not used"))
            continue
        experiment = experiments.setdefault(name, _Experiment(first=where))
        experiment.lines.append(where.line)
        if node in model.shared_labels:
            raise InputError(f"several variables are called {node!r}; use {listing(model.shared_labels[node])}", where)
        if node in model.index:
            notes += [(where, text) for text in _record(entry, model.variable(node), experiment)]
        else:
            experiment.usable &= not entry.perturbs
            notes.append(
                (where, f"{unknown(node)}, so {'its experiment' if entry.perturbs else 'the row'} is not used")
            )

    def row_id(where: Location) -> str:
        return str(where.line) if len(sources) == 1 else f"{where.source}:{where.line}"

    assays = []
    for name, experiment in experiments.items():
        if experiment.usable and experiment.observed:
            readings = (
                LevelReading(row_id(where), node, level) for node, (level, where) in experiment.observed.items()
            )
            held = resting_levels(model) | {node: level for node, (level, _) in experiment.held.items()}
            assays.append(Assay(name, held, tuple(readings)))
        else:
            reason = "observes no known variable" if experiment.usable else "perturbs an unknown variable"
            lines = listing(dict.fromkeys(experiment.lines), len(experiment.lines))
            notes.append((experiment.first, f"experiment {name!r} {reason}; not used: lines {lines}"))
    notes += _lookalikes(experiments)
    notes += _contradictions([experiments[assay.name] for assay in assays], model)
    texts = tuple(f"{where}: {text}" for where, text in sorted(notes, key=lambda note: note[0]))
    if not assays:
        cause = f" ({texts[0]})" if texts else "; add rows with an expected level"
        raise InputError(f"no experiment is usable{cause}", source_name(sources[0]))
    for text in texts:
        notice(text)
    return Levels(tuple(assays), model, texts)


def _table(source: Source) -> Table:
    if (table := find_table(source, is_header)) is None:
        raise InputError(
            "expected a specification table, with the columns experiment_particular, gene, perturbation and "
            "expectation_bma; to use Boolean evidence, first `convert` the model to .bnet",
            source_name(source),
        )
    return table.uncommented()


def _entries(table: Table) -> Iterator[Entry]:
    columns = table.columns(COLUMNS, labels=("cell line", "source", "experiment", "short experiment"))
    if "short experiment" in columns:
        columns.setdefault("experiment", columns["short experiment"])
    if "perturbation" not in columns:
        raise InputError("has no column 'perturbation'; add it, even if it stays empty", table.header.where)
    if "experiment" not in columns:
        raise InputError("has no column 'experiment_particular' to tell experiments apart", table.header.where)
    table.tell_unused(columns.values())
    for where, cells in table.rows:
        row = dict.fromkeys(COLUMNS, "") | {name: cells[i] for name, i in columns.items()}
        name = "|".join((row["cell line"], row["source"], row["experiment"]))
        held, *expected = (
            "" if row[key].lower() in MISSING else row[key]
            for key in ("perturbation", "expectation", "expected result")
        )
        if all(expected) and expected[0] != expected[1]:
            raise InputError(f"expects both {expected[0]!r} and {expected[1]!r}; keep one column", where)
        if name == "||" and (held or any(expected)):
            raise InputError("names no experiment; fill experiment_particular in every row", where)
        if held:
            yield Entry(where, name, row["variable"], held, True)
        if any(expected) or not held:
            yield Entry(where, name, row["variable"], max(expected), False)


def parse_level(text: str, variable: Variable, where: Location) -> int:
    """A whole number, or min, mid or max of the variable's own range."""
    words = {"min": variable.low, "mid": (variable.low + variable.high) // 2, "max": variable.high}
    if text.lower() in words:
        return words[text.lower()]
    what = f"the level of {variable.name!r} ({variable.low} to {variable.high}, or min, mid or max)"
    level = parse_number(text, what, where)
    if not level.is_integer() or abs(level) > 1000:
        raise InputError(f"expected a whole number as {what}, got {text!r}", where)
    return int(level)


def parse_levels(
    texts: Iterable[str], names: Names, model: MultilevelNetwork, where: Location | str | None
) -> Condition:
    """``A=2`` or ``A=max``; ``A KO`` is the lowest level and ``A OE`` the highest."""
    clamps: set[tuple[str, int]] = set()
    for piece in (piece.strip() for text in texts for piece in re.split(r"[,;&]| \+ ", text)):
        if (match := _LEVEL.fullmatch(piece)) and "=" not in match[1]:
            node = names.node(match[1], where)
            names.check()
            level = parse_level(match[2], variable := model.variable(node), Location(str(where)))
            if level != variable.clamp(level):
                raise InputError(f"{node} ranges from {variable.low} to {variable.high}, got {level}", where)
            clamps.add((node, level))
        elif re.search(r"[\s=:][01]\s", piece):
            raise InputError(f"put commas between the perturbations in {piece!r}", where)
        else:
            ends = parse_condition([piece], names, where)
            names.check()
            clamps |= {(node, model.variable(node).range[on]) for node, on in ends}
    if len(dict(clamps)) < len(clamps):
        raise InputError("a variable is held at two levels; keep one", where)
    return frozenset(clamps)


def _record(entry: Entry, variable: Variable, experiment: _Experiment) -> Iterator[str]:
    level = parse_level(entry.level, variable, entry.where)
    if level != variable.clamp(level):
        effect = f"it is held at {variable.clamp(level)}" if entry.perturbs else "no model can meet this row"
        yield f"level {level} is outside the range of {entry.node!r}, {variable.low} to {variable.high}; {effect}"
        level = variable.clamp(level) if entry.perturbs else level
    levels = experiment.held if entry.perturbs else experiment.observed
    if entry.node in levels:
        earlier, where = levels[entry.node]
        other = _beside(where, entry.where)
        if earlier == level:
            yield f"repeats {other} ({entry.node!r} at {level}), and counts once"
        else:
            yield f"contradicts {other}: {entry.node!r} at {level} here and {earlier} there; this later row is used"
    levels[entry.node] = level, entry.where


def _lookalikes(experiments: dict[str, _Experiment]) -> Iterator[tuple[Location, str]]:
    """A slip in one row's label would split an experiment from its perturbations."""
    seen: dict[str, Location] = {}
    for name, experiment in experiments.items():
        where = experiment.first
        other = seen.setdefault(re.sub(r"[\s.]", "", unicodedata.normalize("NFKC", name).casefold()), where)
        if other != where:
            yield where, f"{name!r} is spelt almost like the experiment of {_beside(other, where)}, but is kept apart"


def _contradictions(experiments: list[_Experiment], model: MultilevelNetwork) -> Iterator[tuple[Location, str]]:
    """Rows that all count, although no model can meet them all."""
    seen: dict[tuple[object, str], dict[int, Location]] = {}
    for experiment in experiments:
        condition = model.condition({node: level for node, (level, _) in experiment.held.items()})
        for node, (level, where) in experiment.observed.items():
            if node in experiment.held:
                held, there = experiment.held[node]
                verb = "repeats" if held == level else "contradicts"
                yield where, f"{verb} {_beside(there, where)}: {node!r} is expected at {level} and held at {held}"
            earlier = seen.setdefault((condition, node), {})
            if other := next((item for item in earlier.items() if item[0] != level), None):
                text = f"{node!r} at {level} here and {other[0]} there, under the same perturbations"
                yield where, f"contradicts {_beside(other[1], where)}: {text}; both count"
            earlier.setdefault(level, where)


def _beside(other: Location, here: Location) -> str:
    return f"line {other.line}" if other.source == here.source else str(other)
