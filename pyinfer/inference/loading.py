"""Loading a study and scoring a model, which need no search and so start sooner."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack, cast

from pyinfer.families import family_of
from pyinfer.formats.problem import Problem, read_document, resolve
from pyinfer.formats.study.reader import read_study
from pyinfer.model.findings import Score
from pyinfer.model.options import Source, StudyOptions
from pyinfer.model.study import AnyStudy, Study
from pyinfer.runtime.errors import InputError, did_you_mean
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


def new_run(**options: Any) -> Run:
    """From those of a job's keywords that are not None."""
    return Run(split_options(options)[1])


def paths_of(files: File | Sequence[File]) -> tuple[Path, ...]:
    return (Path(files),) if isinstance(files, str | PathLike) else tuple(map(Path, files))


def read(source: Source, evidence: Tables, options: StudyOptions) -> tuple[AnyStudy, Problem | None]:
    if isinstance(source, Study):
        if evidence is not None or options:
            raise InputError("a loaded study takes no further evidence or study options; pass them to `load`")
        return source, None
    problem = resolve(source, evidence, options)
    return read_study(problem), problem


def begin(source: Source, evidence: Tables, options: Mapping[str, Any]) -> tuple[Run, AnyStudy, Problem | None]:
    """The time of a run includes the reading."""
    study_options, run_options = split_options(options)
    with (run := Run(run_options)).needing("the files were read"):
        return run, *read(source, evidence, study_options)


def with_rows(study: AnyStudy) -> AnyStudy:
    if not study.evidence:
        raise InputError("there is no evidence; give a table of experiments or steady states after the network")
    return study


def load(source: Source, evidence: Tables = None, **options: Unpack[StudyOptions]) -> AnyStudy:
    """Read a study file, or a network with its evidence. Every job accepts the result as its `source`."""
    return read(source, evidence, split_options(options)[0])[0]


def score(model: Source, evidence: Tables, *, time: float | None = None, **options: Unpack[StudyOptions]) -> Score:
    """Score a model against tables of evidence, or against a study, and list the mechanisms it breaks."""
    with new_run(time=time).needing("the model was scored"):
        return _score(model, evidence, split_options(options)[0])


def _score(model: Source, evidence: Tables, study_options: StudyOptions) -> Score:
    only = evidence[0] if isinstance(evidence, list | tuple) and len(evidence) == 1 else evidence
    if isinstance(only, Study) or (isinstance(only, str | PathLike) and read_document(Path(only))):
        study = read(only, None, study_options)[0]
        return score_model(family_of(study).read(model), with_rows(study))
    study_options.pop("start", None)
    problem = resolve(model, evidence, study_options)
    problem.options.pop("start", None)
    study = read_study(replace(problem, scoring=True))
    if study.draft is None:
        raise InputError("has no rule for some nodes, so it cannot be scored; use `infer` to find them", str(model))
    return score_model(study.draft, with_rows(study))
