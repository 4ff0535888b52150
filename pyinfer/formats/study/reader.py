"""Tells from a study's files which model space they describe, and reads it."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pyinfer.formats.evidence import levels
from pyinfer.formats.evidence.cells import BITS, Context
from pyinfer.formats.evidence.gitsbe import split_training
from pyinfer.formats.evidence.tables import blocks_of, find_evidence, read_rows
from pyinfer.formats.models.graphs import is_edge_header
from pyinfer.formats.models.networks import SUFFIXES
from pyinfer.formats.names import Names
from pyinfer.formats.problem import Problem
from pyinfer.formats.study import rules, tissue, weighted
from pyinfer.formats.table import find_table, source_name
from pyinfer.model.knowledge import Prior
from pyinfer.model.network import Edge
from pyinfer.model.options import Source, StudyOptions
from pyinfer.model.readouts import Drugs
from pyinfer.model.space import ModelSpace
from pyinfer.model.study import AnyStudy
from pyinfer.model.weighted import WeightedSpace
from pyinfer.runtime.errors import InputError


def read_study(problem: Problem) -> AnyStudy:
    try:
        if weighted.recognises(problem):
            return weighted.read(problem)
        return tissue.read(problem) if tissue.recognises(problem) else rules.read(problem)
    except InputError:
        if isinstance(path := problem.network, Path) and path.suffix.lower() not in SUFFIXES and _holds_evidence(path):
            message = "holds evidence, not a network; give the network first, then the evidence"
            raise InputError(message, str(path)) from None
        raise


def with_tables(study: AnyStudy, tables: Sequence[Source], drugs: Drugs) -> AnyStudy:
    """The study with other evidence, which is scored as its own is."""
    if isinstance(space := study.space, WeightedSpace):
        return study.with_evidence([levels.read_specification(tables, space.network)])
    if not isinstance(space, ModelSpace) or (study.horizons and len(study.evidence) == 1):
        raise InputError("--against is for tables of outcomes; use `score` on a model, or `crossvalidate`")
    edges = [Edge(source, node, sign) for node, allowed in space.items() for source, sign in allowed.literals]
    if runs := [table for table in tables if tissue.has_conditions([table])]:
        raise InputError("--against does not take initial states; use `score` on a model", source_name(runs[0]))
    options: StudyOptions = {}
    for block in study.evidence:
        options |= block.options()
    names = Names(Prior(space.nodes, edges, source="the model"))
    context = Context(names, options, None, study.resting, space.inputs, asked=set(options))
    names.readouts |= study.readouts
    tables, trained = split_training(tables, names, drugs)
    rows = read_rows(tables, context, trained)
    context.names.check()
    return study.with_evidence(blocks_of(rows, context))


def _holds_evidence(path: Path) -> bool:
    def is_wide(cells: list[str]) -> bool:
        return sum(map(bool, cells)) > 1 and BITS.keys().isdisjoint(cells) and not cells[0].startswith("#")

    with suppress(InputError):  # it need not be a table at all
        if find_table(path, is_edge_header):
            return False
        if find_evidence(path, Context(Names(Prior((), ())), {}), doubts=1) or find_table(path, levels.is_header):
            return True
        if (states := find_table(path, is_wide)) and states.rows:
            return all(sum(cell.lower() in BITS for cell in row.cells) > 1 for row in states.rows[:3])
    return False
