"""A result folder: claiming it, resuming from it and filling it."""

import hashlib
import json
import os
from contextlib import chdir
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pyinfer.formats import analyses, results
from pyinfer.formats.problem import Problem, resolve
from pyinfer.formats.studies import read_study
from pyinfer.formats.text import read_bytes
from pyinfer.kinds import AnyStudy, Request, kind_of
from pyinfer.model.options import StudyOptions
from pyinfer.model.results import Enumeration, Result
from pyinfer.runtime.checkpoint import Checkpoint
from pyinfer.runtime.errors import InputError
from pyinfer.runtime.files import write_text
from pyinfer.runtime.run import RunOptions

ENUMERATION, MODELS, REPORT = "enumeration.json", "models", "report.html"
IN_MEMORY = "<object>"
# Every file that a result of any kind may have. No other is ever replaced or removed.
OUTPUTS = (
    *(results.RESULT, ENUMERATION, results.CHECKPOINT, results.EXPERIMENTS, "model.bnet", "model.json", REPORT),
    *(f"{MODELS}/models.{ending}" for ending in ("tsv", "jsonl", "interactions.npz")),
    *analyses.FILES,
)


def provenance(study: AnyStudy, problem: Problem | None, request: Request, run: RunOptions) -> dict[str, Any]:
    """What decides a run's result: the version, the files by their hashes, and the settings."""
    settings: dict[str, Any] = {**asdict(request), "seed": 0, "effort": 1.0}
    settings |= {name: value for name, value in run.items() if name in ("seed", "effort", "time", "parameters")}
    sources: list[object] = [*request.constraints, request.priorities, *getattr(study, "files", ())]
    if problem:
        settings |= {"network": problem.network, "evidence": problem.evidence, **problem.options}
        if problem.document.text:
            settings["study"] = Path(problem.document.source)
        settings |= (
            {"knowledge": problem.document.keys} if "knowledge" in settings and not problem.document.text else {}
        )
        sources += [*problem.evidence, *settings.values()]
    files = {str(path): hashlib.sha256(read_bytes(path)).hexdigest() for path in sources if isinstance(path, Path)}
    plain = json.loads(json.dumps(settings, default=lambda x: str(x) if isinstance(x, Path) else IN_MEMORY))
    if not problem or IN_MEMORY in json.dumps(plain):
        plain["objects"] = _digest(study)
    title = problem.document.keys.get("title") if problem else None
    about = {"version": version("pyinfer-bn"), "kind": study.kind, "title": title and str(title)}
    return about | {"inputs": files, "settings": plain}


def _digest(study: AnyStudy) -> str:
    """What can be told of a study that came from Python objects, so that `resume` notices another one."""
    rules = study.draft and study.draft.formulas()
    rows = [str(row) for row in getattr(study, "rows", {}).values()] if study.kind == "boolean" else None
    return hashlib.sha256(json.dumps([study.max_score, rules, rows], sort_keys=True).encode()).hexdigest()


def reload_study(folder: Path) -> AnyStudy:
    """The study behind a result folder, read again from the files that it names."""
    fields = results.read_fields(folder, ENUMERATION if (folder / ENUMERATION).exists() else results.RESULT)
    settings = fields["settings"]
    if "objects" in settings:
        raise InputError("was made from Python objects, not files; pass the study itself", str(folder))
    began_in = (folder.resolve() / fields["directory"]).resolve()
    for name, digest in fields["inputs"].items():
        if hashlib.sha256(read_bytes(began_in / name)).hexdigest() != digest:
            raise InputError(f"has changed since {folder} was made; run that command again", str(began_in / name))
    options: Any = {key: value for key, value in settings.items() if key in StudyOptions.__annotations__}
    is_study = "study" in settings and "knowledge" not in settings
    with chdir(began_in):
        source = settings["study" if is_study else "network"]
        return read_study(resolve(source, settings["evidence"], options))


def _relative(path: Path, start: Path) -> str:
    """Relative where possible, so that a project folder can be moved as a whole."""
    return os.path.relpath(path, start) if path.anchor == start.anchor else str(path)


class ResultFolder:
    def __init__(self, path: Path, study: AnyStudy, provenance: dict[str, Any]) -> None:
        self.path, self.study, self.kind = path, study, kind_of(study)
        # The paths in the settings start from this directory.
        self.provenance = provenance | {"directory": _relative(Path.cwd(), path.resolve())}
        decisive = json.dumps([provenance["inputs"], provenance["settings"]], sort_keys=True)
        self.checkpoint = Checkpoint(path / results.CHECKPOINT, hashlib.sha256(decisive.encode()).hexdigest())

    def prepare(self, resume: bool, force: bool) -> Result | None:
        """Fail now if the result could not be written. Return the result of a run that has finished."""
        inputs = {Path(name).resolve() for name in self.provenance["inputs"]}
        present = [name for name in OUTPUTS if os.path.lexists(self.path / name)]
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
            self.checkpoint.path.unlink()
        return None

    def _finished(self) -> Result:
        fields = results.read_fields(self.path)
        if any(fields.get(key) != self.provenance[key] for key in ("inputs", "settings")):
            raise InputError("holds the result of other inputs or settings; choose another folder", str(self.path))
        if fields["models"] > 1:
            return results.result_from(fields, list(self.kind.load_models(self.path / MODELS)))
        files = [self.path / self.kind.MODEL_FILE] * fields["models"]
        return results.result_from(fields, [self.kind.read_model(file, self.study) for file in files])

    def write(self, result: Result) -> None:
        """The checkpoint goes last, so a run that dies here resumes and writes everything again."""
        self.checkpoint.save()
        texts = {}
        if result.model and result.after:
            texts[self.kind.MODEL_FILE] = self.kind.format_model(result.model)
            texts[results.EXPERIMENTS] = results.format_rows(result.after, result.before)
        texts[results.RESULT] = results.format_result(result, self.provenance)
        self._replace(texts, result.models if len(result.models) > 1 else None)
        if not result.interrupted:
            self.checkpoint.path.unlink()

    def write_enumeration(self, found: Enumeration) -> None:
        fields = {"count": found.count, "complete": found.complete, "claims": found.claims, "details": found.details}
        text = json.dumps({"format": results.RESULT_FORMAT, **fields, **self.provenance}, ensure_ascii=False)
        self._replace({ENUMERATION: text + "\n"}, found.models)

    def _replace(self, texts: dict[str, str], models: Any) -> None:
        """Write the new files, then remove those of an earlier result that would pass for part of this one."""
        stored = () if models is None else self.kind.save_models(models, self.study, self.path / MODELS)
        for name, text in texts.items():
            write_text(self.path / name, text)
        kept = {self.path / name for name in (*texts, results.CHECKPOINT)}.union(stored)
        for path in {*(self.path / name for name in OUTPUTS), *self.path.glob(".*.partial")} - kept:
            path.unlink(missing_ok=True)
