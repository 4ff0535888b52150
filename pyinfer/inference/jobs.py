"""The main jobs, the same for every kind of study: load, score, infer, explain and enumerate."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Unpack, cast, get_args

from pyinfer.families import family_of
from pyinfer.formats.problem import Problem, read_document, resolve
from pyinfer.formats.study.reader import read_study
from pyinfer.inference.folder import REPORT, ResultFolder, claim
from pyinfer.inference.request import Request
from pyinfer.inference.workflow import encodable, infer_study
from pyinfer.model.findings import Explanation, Score
from pyinfer.model.options import Method, Source, StudyOptions
from pyinfer.model.results import Enumeration, Result
from pyinfer.model.study import AnyStudy, Study
from pyinfer.runtime.errors import InputError, Interrupted, UnsavedResult, did_you_mean
from pyinfer.runtime.run import Run, RunOptions
from pyinfer.scoring.study import score_model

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
    if isinstance(source, Study):
        if evidence is not None or options:
            raise InputError("a loaded study takes no further evidence or study options; pass them to `load`")
        return source, None
    problem = resolve(source, evidence, options)
    return read_study(problem), problem


def _with_evidence(study: AnyStudy) -> AnyStudy:
    if not study.evidence:
        raise InputError("there is no evidence; give a table of experiments or steady states after the network")
    return study


def load(source: Source, evidence: Tables = None, **options: Unpack[StudyOptions]) -> AnyStudy:
    """Read a study file, or a network with its evidence. Every job accepts the result as its `source`."""
    return _load(source, evidence, split_options(options)[0])[0]


def score(model: Source, evidence: Tables, **options: Unpack[StudyOptions]) -> Score:
    """Score a model against tables of evidence, or against a study, and list the mechanisms it breaks."""
    study_options = split_options(options)[0]
    only = evidence[0] if isinstance(evidence, list | tuple) and len(evidence) == 1 else evidence
    if isinstance(only, Study) or (isinstance(only, str | PathLike) and read_document(Path(only))):
        study = _load(only, None, study_options)[0]
        return score_model(family_of(study).read(model), _with_evidence(study))
    study_options.pop("start", None)
    problem = resolve(model, evidence, study_options)
    problem.options.pop("start", None)
    study = read_study(replace(problem, scoring=True))
    if study.draft is None:
        raise InputError("has no rule for some nodes, so it cannot be scored; use `infer` to find them", str(model))
    return score_model(study.draft, _with_evidence(study))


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
    _with_evidence(study)
    request = Request(method, models, minimise, paths_of(constraints), Path(priorities) if priorities else None)
    with claim(out, study, problem, request, run_options) as folder:
        if folder and (finished := folder.prepare(resume, force)):
            if not (folder.path / REPORT).exists():
                _write_report(folder)
            return replace(finished, study=study)
        with Run(run_options, folder.checkpoint if folder else None, began) as run:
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


def _write_report(folder: ResultFolder) -> None:
    from pyinfer.report.page import write_report  # templates take a while to import

    write_report(folder.path)


def explain(source: Source, evidence: Tables = None, **options: Unpack[Options]) -> Explanation:
    """Name the rows and mechanisms that contradict each other, and prove a ceiling on the score."""
    began = time.time()
    study_options, run_options = split_options(options)
    study = _with_evidence(_load(source, evidence, study_options)[0])
    if len(study.evidence) == 1 and (compared := study.evidence[0].contradictions()):
        return compared
    from pyinfer.inference.explaining import explain_study

    with Run(run_options, began=began) as run:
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
    began = time.time()
    if limit is not None and limit < 1:
        raise InputError(f"--limit must be at least 1, got {limit}")
    if count and out is not None:
        raise InputError("--count keeps no models to write; leave out either --count or --out")
    study_options, run_options = split_options(options)
    study, problem = _load(source, evidence, study_options)
    study = encodable(study, "enumerate", "`infer --models N` samples good models")
    from pyinfer.inference.enumerating import enumerate_study

    with claim(out, study, problem, Request(), run_options) as folder:
        if folder:
            folder.prepare(resume=False, force=force)
        with Run(run_options, began=began) as run:
            found = enumerate_study(study, run, limit, count, diverse)
            if folder:
                folder.write_enumeration(found)
    if run.interrupted:
        raise Interrupted(found)
    return found
