"""Handing a Boolean study to other solvers, and solving it with constraints of one's own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Unpack, get_args

from pyinfer.asp.queries.export import Export, as_clauses, as_program
from pyinfer.asp.queries.standalone import solve_files
from pyinfer.inference.loading import File, Tables, load, paths_of
from pyinfer.inference.workflow import encodable
from pyinfer.model.options import Source, StudyOptions
from pyinfer.model.results import Enumeration
from pyinfer.runtime.errors import InputError, Interrupted
from pyinfer.runtime.files import refuse_overwrite, write_text
from pyinfer.runtime.run import Run, RunOptions

Format = Literal["lp", "facts", "dimacs", "wcnf"]
SUFFIXES: dict[str, Format] = {".cnf": "dimacs", ".dimacs": "dimacs", ".wcnf": "wcnf"}
SOLVING_WORK = 1e8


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
        found = solve_files(paths_of(files), limit, run.stage("solving", SOLVING_WORK))
    if run.interrupted:
        raise Interrupted(found)
    return found
