"""All single and double perturbations, or drugs, against a readout."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from pyinfer.analysis.committee import Committee, combined
from pyinfer.analysis.effects import Cell, Design, foretell, measure
from pyinfer.analysis.predict import spread_claim
from pyinfer.analysis.rankings import against_known, against_measured
from pyinfer.analysis.sources import Models, keep, open_models
from pyinfer.analysis.surplus import surplus_claims
from pyinfer.formats.evidence.drugs import PairList, read_pairs
from pyinfer.formats.table import source_name
from pyinfer.inference.loading import new_run
from pyinfer.model.analyses import Screen
from pyinfer.model.evidence import Condition, describe
from pyinfer.model.findings import Claim
from pyinfer.model.options import Source
from pyinfer.runtime.errors import InputError, Interrupted, LimitError, listing
from pyinfer.runtime.run import Run
from pyinfer.runtime.stopping import Stopped, obeying

MAX_CONDITIONS = 1_000_000
MAX_CELLS = 16_000_000  # of the matrices of all backgrounds
BATCH = 4096  # pairs per task: whole blocks of lanes
MEASURING_SHARE = 0.8  # of --time; the rest is for the tables and the report


def screen(
    source: Models,
    readout: str | None = None,
    *,
    perturb: str | Iterable[str] | None = None,
    backgrounds: str | Iterable[str] | Mapping[str, str] | None = None,
    goal: Literal["lower", "raise"] = "lower",
    singles: bool = False,
    measured: Source | None = None,
    drugs: Source | None = None,
    pairs: PairList | None = None,
    synergies: PairList | Sequence[Source] | None = None,
    reference: Models | None = None,
    readouts: Source | None = None,
    study: Source | None = None,
    models: int | None = None,
    time: float | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: bool = False,
) -> Screen:
    """The mean effect on `readout` of each perturbation or drug and of each pair, in each background.

    `source` and `reference` are as for `predict`; a result folder gets screen.tsv and screen.json. `readout` is a node,
    a sum such as ``"A + B - 2*C"`` or a named readout. `pairs` lists those to try. `measured` is a table of effects to
    compare with, and `synergies` lists the pairs that are known to be synergistic.

    >>> found = screen({"A": "1", "B": "1", "Growth": "A | B"}, "Growth", perturb="A KO, B KO")
    >>> found.backgrounds[0].effect, found.backgrounds[0].additivity[0][1]
    ([[0.0, -1.0], [-1.0, 0.0]], -1.0)

    Raises
    ------
    Interrupted
        On Ctrl-C; its `result` holds what was tried so far.
    """
    if goal not in ("lower", "raise"):
        raise InputError(f"--goal must be lower or raise, got {goal!r}")
    if singles and (pairs is not None or synergies is not None):
        raise InputError("--pairs and --synergies are about pairs; leave out --singles")
    run = new_run(jobs=jobs, cluster=cluster, time=time, progress=progress)
    ensemble, folder, complete, claims = open_models(source, study, models, run)
    ensemble.define(readouts, drugs)
    watched = ensemble.read_readout(readout)
    treatments = ensemble.read_treatments(perturb, but=watched.nodes)
    contexts = ensemble.read_backgrounds(backgrounds) or {"none": frozenset()}
    wanted = None if pairs is None else _read_pairs(pairs, ensemble, singles=True)
    if wanted:
        named = {name for pair in wanted for name in pair}
        treatments = {name: clamps for name, clamps in treatments.items() if name in named}
    _check_size(len(treatments), len(contexts), singles)
    known = {source_name(listed): _read_pairs(listed, ensemble) for listed in _lists(synergies)}
    cells, untried = ([], []) if singles else _cells(treatments, wanted)
    design = Design(watched, goal, contexts, list(treatments.values()), cells, BATCH)
    other = None if reference is None else _reference(reference, study, models, run, ensemble, design)
    ensemble.caution(list(contexts.values()), watched.nodes)
    claims += surplus_claims(ensemble, run.stop)
    found = Screen(watched.name, goal, 0, 0, list(treatments), [], [], [], complete=False)
    with run:
        foretell(ensemble, design, run, len(ensemble.models) + (len(other.models) if other else 0))
        if measured is not None:
            with obeying(run.stop), suppress(Stopped):
                separation, rankings = against_measured(ensemble, watched, contexts, measured, goal)
                found = replace(found, separation=separation, rankings=rankings)
        with run.stage("screen", 1, MEASURING_SHARE / (2 if other else 1)) as stage:
            own = measure(ensemble, design, stage)
        with run.stage("reference", 1, MEASURING_SHARE) as stage:
            theirs = measure(other, design, stage) if other else None
    if not own.models:
        raise run.cut_short("one model was screened")
    found = replace(
        found,
        models=own.models,
        conditions=own.conditions,
        backgrounds=own.backgrounds,
        drugs={name: describe(clamps) for name, clamps in treatments.items() if name in ensemble.drugs},
        reference=theirs.backgrounds if theirs else [],
        complete=own.complete and (not theirs or theirs.complete),
        interrupted=run.interrupted,
    )
    rankings, remarks = against_known(found, known)
    claims += [*_remarks(found, ensemble, design, untried, run.cause), *remarks]
    claims.append(spread_claim(own.models, complete and own.models == len(ensemble.models)))
    found = replace(found, rankings=[*found.rankings, *rankings], claims=claims)
    keep(found, folder)
    if run.interrupted:
        raise Interrupted(found)
    return found


def _check_size(size: int, backgrounds: int, singles: bool) -> None:
    if not size:
        raise InputError("there is nothing to perturb but the readout; name it in --perturb, or choose another")
    if backgrounds * size**2 > (MAX_CELLS if singles else 2 * MAX_CONDITIONS):
        raise LimitError(
            f"{size:,} perturbations are too many: a screen takes {MAX_CONDITIONS:,} pairs over all backgrounds, or "
            f"{MAX_CELLS**0.5:,.0f} --singles in one. Narrow it with --perturb"
        )


def _lists(given: Any) -> Sequence[PairList]:
    """Several files, or one list of pairs."""
    if isinstance(given, list | tuple) and all(
        isinstance(x, PathLike) or (isinstance(x, str) and Path(x).is_file()) for x in given
    ):
        return given
    return [] if given is None else [given]


def _read_pairs(source: PairList, ensemble: Committee, singles: bool = False) -> list[tuple[str, ...]]:
    return read_pairs(source, ensemble.drugs, ensemble.spell_treatment, singles)


def _cells(treatments: Mapping[str, Condition], wanted: list[tuple[str, ...]] | None) -> tuple[list[Cell], list[str]]:
    """The pairs to try, and those that cannot be, unless they are just a node's two extremes."""
    cells, untried, listed = [], [], set(wanted or ())
    for (i, (first, one)), (j, (second, other)) in combinations(enumerate(treatments.items()), 2):
        if wanted and (min(first, second), max(first, second)) not in listed:
            continue
        if both := combined(one, other):
            cells.append(Cell(i, j, both))
        elif len(one | other) > 2 or (first, second) != (describe(one), describe(other)):
            untried.append(f"{first} + {second}")
    return cells, untried


def _reference(
    source: Models, study: Source | None, models: int | None, run: Run, ensemble: Committee, design: Design
) -> Committee:
    """Model files share the study of the others; a folder or a result has its own."""
    given = source if isinstance(source, list | tuple) else [source]
    plain = all(isinstance(x, Mapping) or (isinstance(x, str | PathLike) and Path(x).is_file()) for x in given)
    is_study = isinstance(source, str | PathLike) and Path(source).suffix.lower() == ".toml"
    other = open_models(source, study if plain and not is_study else None, models, run).committee
    clamped = (node for clamps in (*design.treatments, *design.contexts.values()) for node, _ in clamps)
    if lacking := [
        x for x in dict.fromkeys([*design.readout.nodes, *clamped]) if x not in other.dynamics.names.candidates(x)
    ]:
        raise InputError(f"its models lack {listing(lacking)}; give models of the same network", "--reference")
    if type(other.dynamics) is not type(ensemble.dynamics):
        raise InputError("its models are of another kind; give models of the same network", "--reference")
    return other


def _remarks(found: Screen, ensemble: Committee, design: Design, untried: list[str], cause: str) -> Iterator[Claim]:
    """Why something is missing from the table, or zero throughout."""
    if not found.complete:
        tried = f"{found.conditions:,} of {design.conditions:,} conditions were tried"
        done = f"{tried}, in {found.models:,} of {len(ensemble.models):,} models"
        if (found.conditions, found.models) == (design.conditions, len(ensemble.models)):
            done = "the reference was screened only in part"
        yield Claim("undecided", f"the screen is not complete ({cause}): {done}.")
    yield from ensemble.idle_drugs()
    if untried:
        yield Claim("note", f"Not tried, since they hold a node at two levels: {listing(untried)}.")
    end = ensemble.span(design.readout)[found.goal == "raise"]
    for b in found.backgrounds:
        if b.baseline == end:
            why = f"{found.readout} is at its {'highest' if found.goal == 'raise' else 'lowest'} already"
            yield Claim(
                "note", f"In background {b.name}, {why}, so nothing can {found.goal} it; see --background and --goal."
            )
