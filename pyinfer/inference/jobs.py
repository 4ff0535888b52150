"""The main jobs, the same for every kind of study: load, score, infer, explain and enumerate."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Unpack, cast, get_args

from pyinfer.formats.problem import Problem, read_document, resolve
from pyinfer.formats.study.reader import read_study
from pyinfer.inference.folder import REPORT, ResultFolder, claim
from pyinfer.kinds import AnyStudy, Request, kind_of
from pyinfer.model.options import Method, Source, StudyOptions
from pyinfer.model.results import Changes, Claim, Enumeration, Explanation, Finding, Model, Result, Score
from pyinfer.runtime.errors import InputError, Interrupted, UnsavedResult, did_you_mean
from pyinfer.runtime.run import Run, RunOptions

Tables = Source | Sequence[Source] | None
File = str | PathLike[str]


class Options(StudyOptions, RunOptions, total=False):
    pass


def split_options(options: Mapping[str, Any]) -> tuple[StudyOptions, RunOptions]:
    for name in options:
        if name not in Options.__annotations__:
            raise TypeError(f"unexpected option {name!r}{did_you_mean(name, Options.__annotations__)}")
    study, run = (
        {name: value for name, value in options.items() if name in part.__annotations__ and value is not None}
        for part in (StudyOptions, RunOptions)
    )
    return cast(StudyOptions, study), cast(RunOptions, run)


def paths_of(files: File | Sequence[File]) -> tuple[Path, ...]:
    return (Path(files),) if isinstance(files, str | PathLike) else tuple(map(Path, files))


def _load(source: Source, evidence: Tables, options: StudyOptions) -> tuple[AnyStudy, Problem | None]:
    if hasattr(source, "kind") and hasattr(source, "max_score"):
        if evidence is not None or options:
            raise InputError("a loaded study takes no further evidence or study options; pass them to `load`")
        return cast(AnyStudy, source), None
    problem = resolve(source, evidence, options)
    return read_study(problem), problem


def load(source: Source, evidence: Tables = None, **options: Unpack[StudyOptions]) -> AnyStudy:
    """Read a study file, or a network with its evidence. Every job accepts the result as its `source`."""
    return _load(source, evidence, split_options(options)[0])[0]


def score(model: Source, evidence: Tables, **options: Unpack[StudyOptions]) -> Score:
    """Score a model against tables of evidence, or against a study, and list the mechanisms it breaks."""
    study_options = split_options(options)[0]
    only = evidence[0] if isinstance(evidence, list | tuple) and len(evidence) == 1 else evidence
    if hasattr(only, "max_score") or (isinstance(only, str | PathLike) and read_document(Path(only))):
        study = _load(only, None, study_options)[0]
        return kind_of(study).score(kind_of(study).read_model(model, study), study)
    study_options.pop("start", None)
    problem = resolve(model, evidence, study_options)
    problem.options.pop("start", None)
    study = read_study(replace(problem, scoring=True))
    if study.draft is None:
        raise InputError("has no rule for some nodes, so it cannot be scored; use `infer` to find them", str(model))
    return kind_of(study).score(study.draft, study)


def infer(
    source: Source,
    evidence: Tables = None,
    *,
    out: File | None = None,
    method: Method = "auto",
    models: int = 1,
    minimise: Literal["changes", "literals"] | None = None,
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
    began = time.time()
    if method not in get_args(Method):
        raise InputError(f"method must be one of {', '.join(get_args(Method))}, got {method!r}")
    if minimise not in (None, "changes", "literals"):
        raise InputError(f"minimise must be changes or literals, got {minimise!r}")
    if models < 1:
        raise InputError(f"--models must be at least 1, got {models}")
    if resume and out is None:
        raise InputError("resume needs `out`, the folder of the run to continue")
    study_options, run_options = split_options(options)
    study, problem = _load(source, evidence, study_options)
    request = Request(method, models, minimise, paths_of(constraints), Path(priorities) if priorities else None)
    with claim(out, study, problem, request, run_options) as folder:
        if folder and (finished := folder.prepare(resume, force)):
            if not (folder.path / REPORT).exists():
                _write_report(folder)
            return replace(finished, study=study)
        with Run(run_options, folder.checkpoint if folder else None, began) as run:
            result = _assess(kind_of(study).infer(study, request, run), study, run)
            try:
                if folder:
                    folder.write(result)
            except InputError as error:
                text = kind_of(study).format_model(result.model) if result.model else ""
                raise UnsavedResult(str(error), result, text) from None
            if folder:
                _write_report(folder)
    if result.interrupted:
        raise Interrupted(result)
    return result


def _write_report(folder: ResultFolder) -> None:
    from pyinfer.report.page import write_report  # templates take a while to import

    write_report(folder.path)


def _assess(finding: Finding, study: AnyStudy, run: Run) -> Result:
    """Whatever an engine believes, the one scorer has the last word."""
    kind = kind_of(study)
    model = finding.models[0] if finding.models else None
    before = None if study.draft is None else kind.score(study.draft, study)
    after = None if model is None else kind.score(model, study)
    return Result(
        model=model,
        models=finding.models,
        exact=finding.exact,
        method=finding.method,
        max_score=study.max_score,
        after=after,
        before=before,
        changes=_changes(study.draft, before, model, after) if study.draft and before and model and after else None,
        ceiling=finding.ceiling,
        conflicts=finding.conflicts,
        claims=tuple(Claim("note", text) for text in finding.claims),
        evaluations=run.evaluations,
        seed=run.seed,
        seconds=round(run.elapsed, 3),
        interrupted=run.interrupted,
        history=tuple(run.history),
        details=finding.details,
        study=study,
    )


def _changes(draft: Model, before: Score, model: Model, after: Score) -> Changes:
    old, new = draft.formulas(), model.formulas()
    old_edges, new_edges = set(draft.edges()), set(model.edges())
    shifts = [(now.id, (now.score - then.score) / (now.weight or 1)) for then, now in zip(before.rows, after.rows)]
    return Changes(
        rules={node: (old.get(node, ""), new[node]) for node in model.changed_from(draft)},
        edges_added=tuple(sorted(new_edges - old_edges)),
        edges_removed=tuple(sorted(old_edges - new_edges)),
        rows_gained=tuple(row for row, shift in shifts if shift > 1e-12),
        rows_lost=tuple(row for row, shift in shifts if shift < -1e-12),
    )


def explain(source: Source, evidence: Tables = None, **options: Unpack[Options]) -> Explanation:
    """Name the rows and mechanisms that contradict each other, and prove a ceiling on the score."""
    began = time.time()
    study_options, run_options = split_options(options)
    study = _load(source, evidence, study_options)[0]
    with Run(run_options, began=began) as run:
        explanation = kind_of(study).explain(study, run)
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
    began = time.time()
    if limit is not None and limit < 1:
        raise InputError(f"--limit must be at least 1, got {limit}")
    if count and out is not None:
        raise InputError("--count keeps no models to write; leave out either --count or --out")
    study_options, run_options = split_options(options)
    study, problem = _load(source, evidence, study_options)
    with claim(out, study, problem, Request(), run_options) as folder:
        if folder:
            folder.prepare(resume=False, force=force)
        with Run(run_options, began=began) as run:
            found = replace(kind_of(study).enumerate_models(study, run, limit, count, diverse), study=study)
            if folder:
                folder.write_enumeration(found)
    if run.interrupted:
        raise Interrupted(found)
    return found
