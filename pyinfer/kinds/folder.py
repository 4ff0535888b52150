"""A result folder: claiming it, resuming from it and filling it."""

import hashlib
import json
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pyinfer.formats import results
from pyinfer.formats.problem import Problem
from pyinfer.formats.text import read_bytes
from pyinfer.kinds import AnyStudy, Request, kind_of
from pyinfer.model.results import Enumeration, Result
from pyinfer.runtime.checkpoint import Checkpoint
from pyinfer.runtime.errors import InputError
from pyinfer.runtime.files import write_text
from pyinfer.runtime.run import RunOptions

ENUMERATION, MODELS = "enumeration.json", "models"
OUTPUTS = (results.RESULT, ENUMERATION, results.CHECKPOINT, results.EXPERIMENTS, "model.bnet", "model.json", MODELS)


def provenance(study: AnyStudy, problem: Problem | None, request: Request, run: RunOptions) -> dict[str, Any]:
    """What decides a run's result: the version, the files by their hashes, and the settings."""
    settings: dict[str, Any] = {**asdict(request), "seed": 0, "effort": 1.0}
    settings |= {name: value for name, value in run.items() if name in ("seed", "effort", "time", "parameters")}
    sources: list[object] = [*request.constraints, request.priorities]
    if problem:
        settings |= {"network": problem.network, "evidence": problem.evidence, **problem.options}
        if problem.document.text:
            settings["study"] = Path(problem.document.source)
        sources += [*problem.evidence, *settings.values()]
    files = {str(path): hashlib.sha256(read_bytes(path)).hexdigest() for path in sources if isinstance(path, Path)}
    plain = json.loads(json.dumps(settings, default=lambda x: str(x) if isinstance(x, Path) else "<object>"))
    return {"version": version("pyinfer-bn"), "kind": study.kind, "inputs": files, "settings": plain}


class ResultFolder:
    def __init__(self, path: Path, study: AnyStudy, provenance: dict[str, Any]) -> None:
        self.path, self.study, self.kind, self.provenance = path, study, kind_of(study), provenance
        decisive = json.dumps([provenance["inputs"], provenance["settings"]], sort_keys=True)
        self.checkpoint = Checkpoint(path / results.CHECKPOINT, hashlib.sha256(decisive.encode()).hexdigest())

    def prepare(self, resume: bool, force: bool) -> Result | None:
        """Fail now if the result could not be written. Return the result of a run that has finished."""
        present = [name for name in OUTPUTS if (self.path / name).exists()]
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
        self.checkpoint.save()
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
        self.checkpoint.path.unlink()

    def _replace(self, texts: dict[str, str], models: Any) -> None:
        """Write the new files, then remove those of an earlier result that would pass for part of this one."""
        if models is not None:
            self.kind.save_models(models, self.study, self.path / MODELS)
        for name, text in texts.items():
            write_text(self.path / name, text)
        inputs = {Path(name).resolve() for name in self.provenance["inputs"]}
        for name in set(OUTPUTS) - {*texts, results.CHECKPOINT, MODELS}:
            if (self.path / name).resolve() not in inputs:
                (self.path / name).unlink(missing_ok=True)
        if models is None:
            for stale in (self.path / MODELS).glob("models.*"):
                stale.unlink()
