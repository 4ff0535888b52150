"""Multi-level networks against specification tables."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pyinfer.formats.models.bma import format_bma
from pyinfer.formats.results.multilevel_ensemble import read_ensemble, write_ensemble
from pyinfer.formats.study.weighted import read_aligned
from pyinfer.kinds import Request
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.options import Source
from pyinfer.model.results import Enumeration, Explanation, Finding, Verdict
from pyinfer.model.specification import MultilevelStudy
from pyinfer.runtime.errors import InputError, listing, notice
from pyinfer.runtime.run import Run
from pyinfer.scoring.multilevel import ceiling, score

__all__ = ["score"]

MODEL_FILE = "model.json"
MOST_MODELS = 1000
EPOCHS_ALONE, EPOCHS_FIRST = 2000, 200
FINENESS = {"gradient": 64, "auto": 8}  # steps from a weight of 0 to 1

format_model = format_bma


def read_model(source: Source, study: MultilevelStudy) -> MultilevelNetwork:
    return read_aligned(source, study.network)


def infer(study: MultilevelStudy, request: Request, run: Run) -> Finding:
    from pyinfer.heuristics.weighted.annealing import search
    from pyinfer.heuristics.weighted.fit import Settings, plain_model, readings_of
    from pyinfer.heuristics.weighted.gradient import descend
    from pyinfer.heuristics.weighted.space import Space

    _refuse_other_kinds_options(request)
    # Noise leaves a margin around the weights at some cost in fit, which only the annealing wins back.
    settings, limit = run.settings(Settings(noise=0.0) if request.method == "gradient" else Settings()), ceiling(study)
    candidates = []
    if study.draft is not None:
        if violations := (before := score(study.draft, study)).violations:
            notice(f"the draft is repaired: {listing(violations)}")
        elif before.fits and request.models == 1:
            return Finding([study.draft], "skipped", "draft", limit.kappa, claims=("The draft meets every row.",))
        else:
            candidates.append(("draft", study.draft))
    space = Space(study, FINENESS[request.method])
    readings = readings_of(study, space)
    plain = plain_model(space, readings, settings)
    if request.method == "gradient":
        candidates.append(
            ("gradient", space.model(descend(space, readings, plain.rules, settings, run, EPOCHS_ALONE, 1)))
        )
    else:
        start = descend(space, readings, plain.rules, settings, run, EPOCHS_FIRST, 0.1)
        found = search(space, readings, plain.rules, start, settings, request.models, run)
        if run.stop:  # there is no time to write them all out
            found = sorted([*found, start], key=lambda rules: readings.judge(space.wiring, rules), reverse=True)
            found = found[: 1 if run.interrupted else request.models]
        candidates += [("gradient and annealing", space.model(rules)) for rules in found]
    methods, models = zip(*_best_distinct(candidates, study, request.models))
    if len(models) < request.models and not run.interrupted:
        notice(f"only {len(models)} distinct models were found")
    kept = set(models[0].edges())
    details = {
        "pruned": [str(edge) for edge in study.network.edges() if edge not in kept],
        "plain_model": plain.style._asdict(),
    }
    better = "other models may fit too" if score(models[0], study).fits else "a longer search may fit better"
    claims = [f"Sampled, not proved: {better}."]
    if limit.conflicts:
        claims.append(f"Proved: contradictory rows let no model meet over {limit.met} of {len(readings.level)} rows.")
    return Finding(list(models), "skipped", methods[0], limit.kappa, limit.conflicts, tuple(claims), details)


def _refuse_other_kinds_options(request: Request) -> None:
    if request.method not in FINENESS:
        raise InputError(f"--method {request.method} is for Boolean studies; use auto or gradient")
    for option in ("minimise", "constraints", "priorities"):
        if getattr(request, option):
            raise InputError(f"--{option} is for Boolean studies; leave it out")
    if request.models > (1 if request.method == "gradient" else MOST_MODELS):
        raise InputError(f"--models can be at most {MOST_MODELS} for a multi-level study, and 1 with --method gradient")


def _best_distinct(
    candidates: list[tuple[str, MultilevelNetwork]], study: MultilevelStudy, count: int
) -> list[tuple[str, MultilevelNetwork]]:
    """By kappa and then accuracy; ties keep their order."""

    def quality(candidate: tuple[str, MultilevelNetwork]) -> tuple[float, float]:
        result = score(candidate[1], study)
        return result.score, result.metrics["accuracy"]

    ranked = sorted(candidates, key=quality, reverse=True) if len(candidates) > 1 else candidates
    if count == 1:
        return ranked[:1]
    distinct: dict[object, tuple[str, MultilevelNetwork]] = {}
    for method, model in ranked:
        if method != "draft" or not distinct:
            distinct.setdefault(tuple(map(model.essence, range(len(model.nodes)))), (method, model))
    return list(distinct.values())[:count]


def explain(study: MultilevelStudy, run: Run) -> Explanation:
    limit, rows = ceiling(study), sum(len(assay.readings) for assay in study.experiments)
    claims = [
        "Rows were compared with each other, with ranges and with constants; what the edges rule out is not proved."
    ]
    if limit.conflicts:
        claims.insert(0, f"Proved: no model can meet over {limit.met} of the {rows} rows.")
    details = {"most_rows_met": limit.met, "rows": rows, "notes": list(study.notes)}
    verdict: Verdict = "unsatisfiable" if limit.conflicts else "skipped"
    return Explanation(verdict, study.max_score, limit.kappa, limit.conflicts, limit.drop, tuple(claims), details)


def enumerate_models(study: MultilevelStudy, run: Run, limit: int | None, count: bool, diverse: bool) -> Enumeration:
    raise InputError("multi-level models cannot be enumerated; `infer --models N` samples good ones")


def save_models(models: Iterable[MultilevelNetwork], study: MultilevelStudy, folder: Path) -> Sequence[Path]:
    return [write_ensemble(models, study.network, folder)]


def load_models(folder: Path) -> Iterator[MultilevelNetwork]:
    return read_ensemble(folder)
