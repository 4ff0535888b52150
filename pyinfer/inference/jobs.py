"""The main jobs, the same for every study: infer, explain and enumerate."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, Unpack, get_args

from pyinfer.families import family_of
from pyinfer.inference.folder import REPORT, ResultFolder, claim
from pyinfer.inference.loading import File, Options, Tables, begin, paths_of, with_rows
from pyinfer.inference.request import Request
from pyinfer.inference.workflow import encodable, infer_study
from pyinfer.model.findings import Explanation
from pyinfer.model.options import Method, Source
from pyinfer.model.results import Enumeration, Result
from pyinfer.runtime.errors import InputError, Interrupted, UnsavedResult


def infer(
    source: Source,
    evidence: Tables = None,
    *,
    out: File | None = None,
    method: Method = "auto",
    models: int = 1,
    minimise: Literal["changes", "literals"] | None = None,
    max_changes: int | None = None,
    constraints: File | Sequence[File] = (),
    priorities: File | None = None,
    resume: bool = False,
    force: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Find a model that fits the evidence or, failing that, the best partial fit.

    With `out`, the result and checkpoints are written to that folder.

    Raises
    ------
    InputError
        If a file or an option is wrong, or `out` holds an earlier result.
    UnsavedResult
        If the disk filled up during the run; its `result` holds the model.
    Interrupted
        After Ctrl-C or SIGTERM, once the best model so far is saved; its `result` holds it too.
    """
    request = new_request(method, models, minimise, constraints, priorities, max_changes)
    if resume and out is None:
        raise InputError("resume needs `out`, the folder of the run to continue")
    run, study, problem = begin(source, evidence, options)
    with_rows(study)
    with claim(out, study, problem, request, run.options) as folder:
        if folder and (finished := folder.prepare(resume, force)):
            if not (folder.path / REPORT).exists():
                _write_report(folder)
            return replace(finished, study=study)
        run.checkpoint = folder.checkpoint if folder else None
        with run:
            result = infer_study(study, request, run)
            try:
                if folder:
                    folder.write(result)
            except InputError as error:
                text = family_of(study).format(result.model) if result.model else ""
                raise UnsavedResult(str(error), result, text) from None
            if folder:
                _write_report(folder)
    if result.interrupted:
        raise Interrupted(result)
    return result


def new_request(
    method: Method,
    models: int,
    minimise: str | None = None,
    constraints: File | Sequence[File] = (),
    priorities: File | None = None,
    max_changes: int | None = None,
    curve: bool = False,
) -> Request:
    if method not in get_args(Method):
        raise InputError(f"method must be one of {', '.join(get_args(Method))}, got {method!r}")
    if minimise not in (None, "changes", "literals"):
        raise InputError(f"minimise must be changes or literals, got {minimise!r}")
    if models < 1:
        raise InputError(f"--models must be at least 1, got {models}")
    if max_changes is not None and max_changes < 0:
        raise InputError(f"--max-changes must be 0 or more, got {max_changes}")
    matrix = Path(priorities) if priorities else None
    return Request(method, models, minimise, paths_of(constraints), matrix, max_changes, curve)


def _write_report(folder: ResultFolder) -> None:
    from pyinfer.report.page import write_report  # templates take a while to import

    write_report(folder.path)


def explain(source: Source, evidence: Tables = None, **options: Unpack[Options]) -> Explanation:
    """Name the rows and mechanisms that contradict each other, and prove a ceiling on the score."""
    run, study, _ = begin(source, evidence, options)
    if len(with_rows(study).evidence) == 1 and (compared := study.evidence[0].contradictions()):
        return compared
    from pyinfer.inference.explaining import explain_study

    with run:
        explanation = explain_study(encodable(study, "explain", "`infer` shows the rows that it misses"), run)
    if run.interrupted:
        raise Interrupted(explanation)
    return explanation


def enumerate_models(
    source: Source,
    evidence: Tables = None,
    *,
    count: bool = False,
    limit: int | None = None,
    diverse: bool = False,
    out: File | None = None,
    force: bool = False,
    **options: Unpack[Options],
) -> Enumeration:
    """List every fitting model once, or only `count` them. `diverse` prefers unlike models under a `limit`."""
    if limit is not None and limit < 1:
        raise InputError(f"--limit must be at least 1, got {limit}")
    if count and out is not None:
        raise InputError("--count keeps no models to write; leave out either --count or --out")
    run, study, problem = begin(source, evidence, options)
    study = encodable(study, "enumerate", "`infer --models N` samples good models")
    from pyinfer.inference.enumerating import enumerate_study

    with claim(out, study, problem, Request(), run.options) as folder:
        if folder:
            folder.prepare(resume=False, force=force)
        with run:
            found = enumerate_study(study, run, limit, count, diverse)
            if folder:
                folder.write_enumeration(found)
    if run.interrupted:
        raise Interrupted(found)
    return found
