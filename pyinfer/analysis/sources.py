"""Where an analysis gets its models: a result folder, model files, a study, or the objects themselves."""

from collections.abc import Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from pyinfer.analysis.adapters import Adapter, adapter_of
from pyinfer.formats.interaction_store import STORE, read_store
from pyinfer.formats.models.multilevel import is_multilevel, read_multilevel
from pyinfer.formats.models.networks import read_network
from pyinfer.formats.problem import read_document
from pyinfer.formats.results import stored as results
from pyinfer.formats.results.analyses import Analysis, write_analysis
from pyinfer.inference.folder import MODELS, STORES, changed_inputs, reload_study, stored_models
from pyinfer.inference.jobs import enumerate_models, infer, load
from pyinfer.kinds import kind_of
from pyinfer.model.interactions import InteractionModel, InteractionModels, InteractionSpace
from pyinfer.model.options import Source
from pyinfer.model.results import Enumeration, Result
from pyinfer.runtime.digest import digest
from pyinfer.runtime.errors import InputError, listing, notice
from pyinfer.runtime.folders import was_edited

MOST_MODELS = 200  # that predict by default
INFERRED_MODELS = 51
MOST_RECOUNTED = 10_000
NEEDS_STUDY = "models of trajectories need their initial states; pass `study` too"


class Opened(NamedTuple):
    models: Adapter
    folder: Path | None
    complete: bool  # they are all the models that fit
    claims: list[str]


def open_models(source: Source, study: Source | None, count: int | None = None, *, structure: bool = False) -> Opened:
    """At most `count` models, spread over all that there are. For their `structure`: all, even without a study."""
    if count is not None and count < 1:
        raise InputError(f"--models must be at least 1, got {count}")
    known: Any = None if study is None else load(study)
    path = Path(source) if isinstance(source, str | PathLike) else None
    folder, complete = path if path and path.is_dir() else None, False
    if folder:
        models, known, complete = _read_folder(folder, known, structure)
    elif isinstance(source, Result | Enumeration):
        models = source.models if isinstance(source.models, Sequence) else list(source.models)
        complete = isinstance(source, Enumeration) and source.complete and known in (None, source.study)
        known = known or source.study
    elif (path and read_document(path)) or hasattr(source, "max_score"):
        if known is not None:
            raise InputError("--study goes with models, and this is a study itself; give only one of them")
        known = load(source)
        notice(f"inferring {count or INFERRED_MODELS} models first; `infer --models N --out DIR` would keep them")
        models = infer(known, models=count or INFERRED_MODELS).models
    else:
        models = _read_files(source if isinstance(source, list | tuple) else [source], known)
    if not models:
        raise InputError(
            "holds no model; run `infer --models N` or `enumerate` with --out", str(path) if path else None
        )
    claims = []
    if not structure and len(models) > (most := count or MOST_MODELS):
        claims.append(f"Sampled: {most:,} of the {len(models):,} models were used; see --models.")
        models, complete = [models[i * len(models) // most] for i in range(most)], False
    return Opened(_adapt(models, known), folder, complete, claims)


def keep(found: Analysis, folder: Path | None) -> None:
    """Put an analysis beside the models that it describes, and into their report."""
    if folder:
        from pyinfer.report.page import write_report

        write_analysis(found, folder)
        write_report(folder)


def _adapt(models: Sequence[Any], study: Any) -> Adapter:
    if study is None:
        if isinstance(models[0], InteractionModel):
            raise InputError(NEEDS_STUDY)
        return adapter_of("multilevel" if is_multilevel(models[0]) else "boolean")(models)
    if is_multilevel(models[0]) != (study.kind == "multilevel"):
        raise InputError("the models and the study are of different kinds; give the study that they were made for")
    kind_of(study).read_model(models[0], study)  # refuses other nodes
    if isinstance(getattr(study, "space", None), InteractionSpace) and not isinstance(models, InteractionModels):
        allowed, given = set(study.space.interactions), set(study.space.prespecified)
        if all(isinstance(m, InteractionModel) and given <= set(m.interactions) <= allowed for m in models):
            models = InteractionModels.of(study.space, models)
    return adapter_of(study.kind)(models, study)


def _read_files(sources: Sequence[Source], study: Any) -> Sequence[Any]:
    if study is not None:
        return [kind_of(study).read_model(source, study) for source in sources]
    models: list[Any] = [read_multilevel(s) if is_multilevel(s) else read_network(s) for s in sources]
    for model in models[1:]:
        if strangers := sorted(set(model.nodes) ^ set(models[0].nodes)):
            raise InputError(f"the models must have the same nodes; only some have {listing(strangers)}")
        if type(model) is not type(models[0]) or (is_multilevel(model) and model.nodes != models[0].nodes):
            raise InputError("the models differ in kind or in the order of their variables; pass --study too")
    return models


def _read_folder(folder: Path, study: Any, optional: bool) -> tuple[Sequence[Any], Any, bool]:
    record = results.read_stored(folder)
    if (folder / MODELS / STORE).exists():
        stored, own = read_store(folder / MODELS)
        if study is None and (changed := changed_inputs(folder, record)):
            raise InputError(
                f"has changed since {folder} was made; run that command again, or pass --study", changed[0]
            )
        return stored, study or own, _still_complete(folder, record, stored, study or own)
    try:
        study = study or reload_study(folder)
    except InputError as error:
        if not optional:
            raise InputError(f"{error}. With --study you can name the study yourself") from None
        notice(f"{error}. Without the study, nothing is proved or knocked out; see --study")
    kind: Any = import_module(f"pyinfer.kinds.{record.kind}")
    if isinstance(record, results.StoredEnumeration):
        models = stored_models(folder, kind, record.count if record.complete else None)
        return models, study, _still_complete(folder, record, models, study)
    if record.models > 1:
        return stored_models(folder, kind, record.models), study, False
    return _read_files([folder / kind.MODEL_FILE] * record.models, study), study, False


def _still_complete(folder: Path, record: results.Stored, models: Sequence[Any], study: Any) -> bool:
    """Whether these are all the fits. If the study or the models are not as they were, that is proved again."""
    if not isinstance(record, results.StoredEnumeration) or not record.complete or study is None:
        return False
    if record.study == digest(study) and not any(was_edited(folder, name) for name in STORES):
        return True
    if len(models) > MOST_RECOUNTED or any(set(model.nodes) != set(models[0].nodes) for model in models):
        return False
    found = enumerate_models(study, count=True, limit=len(models) + 1, effort=0.1, jobs=1)
    if not found.complete or found.count != len({tuple(model.values()) for model in models}):
        return False
    kind = kind_of(study)
    scores = (kind.score(kind.read_model(model, study), study) for model in models)
    return found.count == len(models) and all(score.fits and not score.violations for score in scores)
