"""Where an analysis gets its models: a result folder, model files, a study, or the objects themselves."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, cast

from pyinfer.analysis.committee import Committee
from pyinfer.families import family_of
from pyinfer.formats.interaction_store import STORE, read_store
from pyinfer.formats.models.multilevel import is_multilevel
from pyinfer.formats.problem import read_document, resolve
from pyinfer.formats.results.analyses import Analysis, write_analysis
from pyinfer.formats.results.stored import Stored, StoredEnumeration, read_stored
from pyinfer.formats.results.stores import MODELS, STORES, read_stored_models
from pyinfer.formats.study.reader import read_study
from pyinfer.inference.folder import changed_inputs, reload_study
from pyinfer.inference.jobs import enumerate_models, infer
from pyinfer.inference.loading import load
from pyinfer.model.findings import Claim
from pyinfer.model.interactions import InteractionModel
from pyinfer.model.options import Source, several
from pyinfer.model.results import Enumeration, Result
from pyinfer.model.study import AnyStudy, Study
from pyinfer.model.weighted import WeightedSpace
from pyinfer.runtime.digest import digest
from pyinfer.runtime.errors import InputError, Interrupted, notice
from pyinfer.runtime.folders import was_edited
from pyinfer.runtime.run import Run, RunOptions
from pyinfer.scoring.study import score_model

MOST_MODELS = 200  # that predict by default
INFERRED_MODELS = 51
MOST_RECOUNTED = 10_000


Models = Source | Sequence[Source] | Result | Enumeration  # what an analysis takes


class Opened(NamedTuple):
    committee: Committee
    folder: Path | None
    complete: bool  # they are all the models that fit
    claims: list[Claim]


def open_models(source: Models, study: Source | None, count: int | None, run: Run, structure: bool = False) -> Opened:
    """At most `count` models, spread over all that there are. For their `structure`: all, even without a study.

    If they must be inferred first, that takes at most half of the time left.
    """
    with run.needing("the models were read"):
        return _open(source, study, count, run, structure)


def _open(source: Models, study: Source | None, count: int | None, run: Run, structure: bool) -> Opened:
    if count is not None and count < 1:
        raise InputError(f"--models must be at least 1, got {count}")
    known = None if study is None else load(study)
    path = Path(source) if isinstance(source, str | PathLike) else None
    folder, complete, claims = path if path and path.is_dir() else None, False, []
    models: Sequence[Any]
    if folder:
        claims += [Claim("note", "This is about the study given with --study.")] * (known is not None)
        models, known, complete = _read_folder(folder, known, structure)
    elif isinstance(source, Result | Enumeration):
        models = source.models if isinstance(source.models, Sequence) else list(source.models)
        complete = isinstance(source, Enumeration) and source.complete and known in (None, source.study)
        known = known or source.study
    elif (path and read_document(path)) or isinstance(source, Study):
        if known is not None:
            raise InputError("--study goes with models, and this is a study itself; give only one of them")
        known = load(path or cast(AnyStudy, source))
        notice(f"inferring {count or INFERRED_MODELS} models first; `infer --models N --out DIR` would keep them")
        options: RunOptions = {"time": max(run.stop.seconds_left / 2, 1e-3), "progress": run.progress}
        try:
            models = infer(known, models=count or INFERRED_MODELS, **options).models
        except Interrupted:  # its models are no result of this job
            raise KeyboardInterrupt from None
    else:
        files = several(source)
        models, known = _read_files(files, known) if files else ((), None)
    if not models:
        raise InputError(
            "holds no model; run `infer --models N` or `enumerate` with --out", str(path) if path else None
        )
    if not structure and len(models) > (most := count or MOST_MODELS):
        claims.append(Claim("sampled", f"{most:,} of the {len(models):,} models were used; see --models."))
        models, complete = [models[i * len(models) // most] for i in range(most)], False
    return Opened(Committee(models, _read_files([cast(Source, models[0])], known)[1]), folder, complete, claims)


def keep(found: Analysis, folder: Path | None) -> None:
    """Put an analysis beside the models that it describes, and into their report."""
    if folder:
        from pyinfer.report.page import write_report

        write_analysis(found, folder)
        write_report(folder)


def _study_around(model: Source) -> AnyStudy:
    """The study that a model makes by itself: its nodes, its edges and its resting values."""
    if isinstance(model, InteractionModel):
        raise InputError("models of trajectories need their initial states; pass `study` too")
    return read_study(replace(resolve(model, None, {}), scoring=True))


def _read_files(sources: Sequence[Source], study: AnyStudy | None) -> tuple[list[Any], AnyStudy]:
    """A model with other nodes is refused."""
    study = study or _study_around(sources[0])
    if any(is_multilevel(source) != isinstance(study.space, WeightedSpace) for source in sources):
        raise InputError("the models and the study are of different kinds; give the study that they were made for")
    return list(map(family_of(study).read, sources)), study


def _read_folder(folder: Path, study: AnyStudy | None, optional: bool) -> tuple[Sequence[Any], AnyStudy | None, bool]:
    record = read_stored(folder)
    if (folder / MODELS / STORE).exists() and (study or not changed_inputs(folder, record)):
        stored, own = read_store(folder / MODELS)
        return stored, study or own, _still_complete(folder, record, stored, study or own)
    try:
        study = study or reload_study(folder)
    except InputError as error:
        if not optional or (folder / MODELS / STORE).exists():
            raise InputError(f"{error}. With --study you can name the study yourself") from None
        notice(f"{error}. Without the study, nothing is proved or knocked out; see --study")
    if isinstance(record, StoredEnumeration):
        models = read_stored_models(folder, record.count if record.complete else None)
        return models, study, _still_complete(folder, record, models, study)
    if record.models != 1:
        return read_stored_models(folder, record.models) if record.models else (), study, False
    return *_read_files([folder / ("model.json" if record.kind == "multilevel" else "model.bnet")], study), False


def _still_complete(folder: Path, record: Stored, models: Sequence[Any], study: AnyStudy | None) -> bool:
    """Whether these are all the fits. If the study or the models are not as they were, that is proved again."""
    if not isinstance(record, StoredEnumeration) or not record.complete or study is None:
        return False
    if record.study == digest(study) and not any(was_edited(folder, name) for name in STORES):
        return True
    if not 0 < len(models) <= MOST_RECOUNTED:
        return False
    models = _read_files(models, study)[0]
    found = enumerate_models(study, count=True, limit=len(models) + 1, effort=0.1, jobs=1)
    if not found.complete or not found.count == len(models) == len({tuple(model.values()) for model in models}):
        return False
    return all(score.fits and not score.violations for score in (score_model(model, study) for model in models))
