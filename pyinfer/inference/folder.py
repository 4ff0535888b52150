"""A result folder: claiming it, resuming from it and filling it."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pyinfer.families import family_of
from pyinfer.formats.models import write_back
from pyinfer.formats.problem import Problem, resolve
from pyinfer.formats.results import analyses
from pyinfer.formats.results import stored as results
from pyinfer.formats.results.stores import MODELS, STORES, read_stored_models
from pyinfer.formats.study.reader import read_study
from pyinfer.formats.text import read_bytes
from pyinfer.inference.request import Request
from pyinfer.model.findings import Model
from pyinfer.model.network import Network
from pyinfer.model.options import StudyOptions
from pyinfer.model.results import Enumeration, Result
from pyinfer.model.study import AnyStudy
from pyinfer.model.weighted import WeightedSpace
from pyinfer.runtime.checkpoint import Checkpoint
from pyinfer.runtime.digest import digest
from pyinfer.runtime.errors import InputError
from pyinfer.runtime.files import reading, write_text, writing
from pyinfer.runtime.folders import locked, replacing, was_edited, was_written
from pyinfer.runtime.run import RunOptions

REPORT = "report.html"
IN_MEMORY = "<object>"
# Every file that a result of any kind may have, besides a checkpoint. No other is ever replaced or removed.
OUTPUTS = (
    *(results.RESULT, results.ENUMERATION, results.EXPERIMENTS, "model.bnet", "model.json", REPORT),
    *(results.TRADEOFF, results.CHANGES),
    *STORES,
    *analyses.FILES,
)


def provenance(study: AnyStudy, problem: Problem | None, request: Request, run: RunOptions) -> dict[str, Any]:
    """What decides a run's result: the version, the files by their hashes, and the settings."""
    settings: dict[str, Any] = {**asdict(request), "seed": 0, "effort": 1.0}
    del settings["curve"]
    if request.max_changes is None:  # as in the checkpoints of releases that lacked it
        del settings["max_changes"]
    settings |= {name: value for name, value in run.items() if name in ("seed", "effort", "time", "parameters")}
    sources: list[object] = [*request.constraints, request.priorities, *study.files]
    if problem:
        settings |= {"network": problem.network, "evidence": problem.evidence, **problem.options}
        if problem.document.text:
            settings["study"] = Path(problem.document.source)
        settings |= (
            {"knowledge": problem.document.keys} if "knowledge" in settings and not problem.document.text else {}
        )
        sources += [*problem.evidence, *settings.values()]
    paths = [path for path in sources if isinstance(path, Path)]
    paths += [cfg for path in paths if path.suffix.lower() == ".bnd" and (cfg := path.with_suffix(".cfg")).is_file()]
    files = {str(path): hashlib.sha256(read_bytes(path)).hexdigest() for path in paths}
    plain = json.loads(json.dumps(settings, default=lambda x: str(x) if isinstance(x, Path) else IN_MEMORY))
    on_disk = problem and all(isinstance(source, Path | None) for source in (problem.network, *problem.evidence))
    if not on_disk or IN_MEMORY in json.dumps(plain) or not all(map(Path.is_file, paths)):  # a pipe reads only once
        plain["objects"] = digest(study)
    title = problem.document.keys.get("title") if problem else None
    about = {
        "version": version("pyinfer-bn"),
        "kind": "multilevel" if isinstance(study.space, WeightedSpace) else "boolean",
        "title": title and str(title),
    }
    return about | {"inputs": files, "settings": plain}


def changed_inputs(folder: Path, stored: results.Stored) -> list[str]:
    """The input files that are still there, but no longer as they were."""
    paths = {(folder.resolve() / stored.directory).resolve() / name: known for name, known in stored.inputs.items()}
    return [str(p) for p, known in paths.items() if p.is_file() and hashlib.sha256(read_bytes(p)).hexdigest() != known]


def reload_study(folder: Path) -> AnyStudy:
    """The study behind a result folder, read again from the files that it names."""
    stored, path = results.read_stored(folder), results.stored_path(folder)
    settings = stored.settings
    if "objects" in settings:
        raise InputError("was made from Python objects, not files; pass the study itself", str(folder))
    began_in = (folder.resolve() / stored.directory).resolve()
    if changed := changed_inputs(folder, stored):
        raise InputError(f"has changed since {folder} was made; run that command again", changed[0])
    options: Any = {key: value for key, value in settings.items() if key in StudyOptions.__annotations__}
    with chdir(began_in if began_in.is_dir() else Path.cwd()):  # absolute paths outlive that directory
        with reading(path):
            problem = resolve(stored.source, settings["evidence"], options)
        return read_study(problem)


def _relative(path: Path, start: Path) -> str:
    """Relative where possible, so that a project folder can be moved as a whole."""
    return os.path.relpath(path, start) if path.anchor == start.anchor else str(path)


class ResultFolder:
    def __init__(self, path: Path, study: AnyStudy, provenance: dict[str, Any]) -> None:
        self.path, self.study, self.family = path, study, family_of(study)
        # The paths in the settings start from this directory.
        self.provenance = provenance | {"directory": _relative(Path.cwd(), path.resolve())}
        decisive = json.dumps([provenance["inputs"], provenance["settings"]], sort_keys=True)
        self.checkpoint = Checkpoint(path / results.CHECKPOINT, hashlib.sha256(decisive.encode()).hexdigest())

    def prepare(self, resume: bool, force: bool) -> Result | None:
        """Fail now if the result could not be written. Return the result of a run that has finished."""
        inputs = {Path(name).resolve() for name in self.provenance["inputs"]}
        points = [path.relative_to(self.path).as_posix() for path in self.path.glob(results.POINT_FILES)]
        present = [name for name in (*OUTPUTS, *points, results.CHECKPOINT) if os.path.lexists(self.path / name)]
        for path in (self.path / name for name in present):
            if path.resolve() in inputs or path.is_dir():
                kind = "a folder" if path.is_dir() else "an input"
                raise InputError(f"is {kind}, and the result would replace it; choose another --out", str(path))
        if resume and results.CHECKPOINT in present:
            self.checkpoint.load()
        elif resume and results.RESULT in present:
            return self._finished()
        elif present and not force:
            advice = "--resume to continue it, " if results.CHECKPOINT in present else ""
            raise InputError(
                f"holds an earlier result ({present[0]}); choose another folder, or pass {advice}--force to replace it",
                str(self.path),
            )
        # Writing a checkpoint shows that the folder takes files. It is kept only once there is work to resume.
        self.checkpoint.save()
        if not (resume and results.CHECKPOINT in present):
            self._drop_checkpoint()
        return None

    def _finished(self) -> Result:
        stored, ours = results.read_stored(self.path), (self.provenance["inputs"], self.provenance["settings"])
        if not isinstance(stored, results.StoredResult) or (stored.inputs, stored.settings) != ours:
            raise InputError("holds the result of other inputs or settings; choose another folder", str(self.path))
        for name in STORES if stored.models > 1 else [self.family.model_file]:
            if was_edited(self.path, name):
                advice = "`pyinfer score` scores it, and --force in place of --resume runs again and keeps it"
                raise InputError(f"was edited, so the stored result is not about it; {advice}", str(self.path / name))
        stored.tradeoff = tuple(
            point._replace(model=self.family.read(self.path / results.point_file(point))) for point in stored.tradeoff
        )
        if stored.models > 1:
            return stored.with_models(read_stored_models(self.path, stored.models))
        files = [self.path / self.family.model_file] * stored.models
        return stored.with_models([self.family.read(file) for file in files])

    def _drop_checkpoint(self) -> None:
        with writing(self.checkpoint.path):
            for path in (self.checkpoint.path, *self.path.glob(f".{results.CHECKPOINT}.*.partial")):
                path.unlink(missing_ok=True)

    def write(self, result: Result) -> None:
        """The checkpoint goes last, so a run that dies here resumes and writes everything again."""
        self.checkpoint.save()
        texts = {}
        if result.model and result.after:
            texts[self.family.model_file] = self.family.format(result.model)
            texts[results.EXPERIMENTS] = results.format_rows(result.after, result.before)
        if result.tradeoff:
            texts[results.TRADEOFF] = results.format_tradeoff(result.tradeoff)
            texts |= {results.point_file(point): self.family.format(point.model) for point in result.tradeoff}
        if result.changes and result.changes.ranked:
            texts[results.CHANGES] = results.format_changes(result.changes.ranked)
        texts[results.RESULT] = results.format_result(result, self.provenance)
        self._replace(texts, result.models if len(result.models) > 1 else None, result.model)
        if not result.interrupted:
            self._drop_checkpoint()

    def write_enumeration(self, found: Enumeration) -> None:
        text = results.format_enumeration(found, digest(self.study), self.provenance)
        self._replace({results.ENUMERATION: text}, found.models)

    def _replace(self, texts: dict[str, str], models: Iterable[Model] | None, best: Model | None = None) -> None:
        """Write the new files, and remove those of an earlier result that would pass for part of this one."""
        settings: Any = self.provenance["settings"]
        inputs = {Path(name).resolve() for name in self.provenance["inputs"]}
        free = [name for name in write_back.FILES if (self.path / name).resolve() not in inputs]
        drafts = [Path(settings[key]) for key in ("start", "network") if isinstance(settings.get(key), str)]
        points = (path.relative_to(self.path).as_posix() for path in self.path.glob(results.POINT_FILES))
        own = [*free, *points, *(path.name for path in self.path.glob("report-*.html"))]
        with replacing(self.path, [*OUTPUTS, *(name for name in own if was_written(self.path, name))]) as staging:
            if isinstance(best, Network):
                write_back.write_back(drafts, best, [staging / name for name in free])
            if models is not None:
                self.family.save(models, staging / MODELS)
            for name, text in texts.items():
                write_text(staging / name, text)


@contextmanager
def claim(
    out: str | os.PathLike[str] | None, study: AnyStudy, problem: Problem | None, request: Request, run: RunOptions
) -> Iterator[ResultFolder | None]:
    """The folder of a run, if it has one, which no other run may use meanwhile."""
    if out is None:
        yield None
        return
    folder = ResultFolder(Path(out), study, provenance(study, problem, request, run))
    with locked(folder.path):
        yield folder
