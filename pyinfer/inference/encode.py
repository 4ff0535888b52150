"""Handing a Boolean study to other solvers, and solving it with constraints of one's own."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, Unpack, cast, get_args

from pyinfer.asp.queries.export import Export, as_clauses, as_program
from pyinfer.asp.queries.standalone import Files
from pyinfer.inference.loading import File, Tables, load, paths_of
from pyinfer.inference.request import Request
from pyinfer.inference.workflow import encodable, infer_study
from pyinfer.model.network import Network
from pyinfer.model.options import Source, StudyOptions
from pyinfer.model.results import Enumeration
from pyinfer.runtime.errors import InputError, Interrupted, muted
from pyinfer.runtime.files import refuse_overwrite, write_text
from pyinfer.runtime.run import Run, RunOptions
from pyinfer.runtime.stopping import if_stopped, obeying

Format = Literal["lp", "facts", "dimacs", "wcnf"]
SUFFIXES: dict[str, Format] = {".cnf": "dimacs", ".dimacs": "dimacs", ".wcnf": "wcnf"}
SOLVING_WORK = 1e8
LARGE_EXPORT, MOST_SEARCHED = 1000, 200  # facts, and models
SEARCH_SHARE = 0.5


def encode(
    source: Source,
    evidence: Tables = None,
    *,
    format: Format | None = None,
    out: File | None = None,
    force: bool = False,
    **options: Unpack[StudyOptions],
) -> Export:
    """Write a study for clingo, a SAT solver or a MaxSAT solver. The format defaults to what `out` suggests."""
    format = format or SUFFIXES.get(Path(out or "").suffix.lower(), "lp")
    if format not in get_args(Format):
        raise InputError(f"format must be one of {', '.join(get_args(Format))}, got {format!r}")
    study = encodable(load(source, evidence, **options), "encode", "use `infer`")
    if out is not None:
        refuse_overwrite(Path(out), force)
    export = as_program(study, format == "lp") if format in ("lp", "facts") else as_clauses(study, format == "wcnf")
    if out is not None:
        write_text(Path(out), export.text)
    return export


def solve(files: File | Sequence[File], *, limit: int | None = None, **options: Unpack[RunOptions]) -> Enumeration:
    """The models that fit an encoded study and obey the constraints in the other files."""
    if limit is not None and limit < 1:
        raise InputError(f"--limit must be at least 1, got {limit}")
    with Run(options) as run:
        with run.needing("the files were read"):
            program = Files(paths_of(files))
        if (
            limit
            and limit <= MOST_SEARCHED
            and program.facts > LARGE_EXPORT
            and (models := _search(program, limit, run))
        ):
            found = Enumeration(limit, False, models)
        else:
            with run.stage("solving", SOLVING_WORK) as stage:
                found = program.solve(limit, stage)
    if run.interrupted:
        raise Interrupted(found)
    return found


@if_stopped(None)
def _search(program: Files, count: int, run: Run) -> list[Network] | None:
    """So many models, by the genetic search: a large relaxation is slow to ground, and few of its answers fit."""
    with obeying(run.stop):
        if not (outline := program.outline()) or not outline.study.evidence:
            return None
        request = Request("genetic", count, constraints=program.own)
        # Its errors are about constraints that only the solver can follow, or about the time.
        with suppress(InputError), muted():
            result = infer_study(outline.study, request, run.part(SEARCH_SHARE, {"simplify": False}))
            fits = (
                [model for model in cast(list[Network], result.models) if outline.admits(model)] if result.fits else []
            )
            return fits if len(fits) == count else None
    return None
