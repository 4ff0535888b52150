"""`enumerate`: every fit, with how far the list is proved to reach."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import chain, repeat

from pyinfer.asp.encoding import guess_of, widest
from pyinfer.asp.queries.enumeration import Listing, list_fits, split
from pyinfer.inference.exact import WORK_PER_MODEL, budgets_of, engine_stage, within
from pyinfer.inference.request import Solving
from pyinfer.model.findings import Claim
from pyinfer.model.network import Network
from pyinfer.model.results import Enumeration
from pyinfer.model.study import BooleanStudy
from pyinfer.runtime.errors import InputError
from pyinfer.runtime.run import Run
from pyinfer.runtime.stopping import Stop

UNSPLIT_WORK, ENUMERATING_WORK = 4e6, 1e8  # at effort 1, in about microseconds


def enumerate_study(study: BooleanStudy, run: Run, limit: int | None, count: bool, diverse: bool) -> Enumeration:
    if diverse and study.horizons and len(study.evidence) > 1:
        raise InputError("--diverse takes initial states only alone; in a mix, use `infer --models N`")
    if diverse and not (limit or study.horizons):
        raise InputError("--diverse chooses among the models; say how many with --limit")
    # What is not done at once is split into parts that workers can share; the parts do not depend on the workers.
    parts = [] if limit or study.horizons or not study.rows else split(study)
    work, share = (
        budgets_of(study).listing if study.horizons else (UNSPLIT_WORK, 0.1) if parts[1:] else (ENUMERATING_WORK, 1)
    )
    with engine_stage(study, run.stage("enumerating", work + WORK_PER_MODEL * (limit or 0), share)) as engine:
        found = list_fits(study, engine, limit, not count, diverse)
    if parts[1:] and not (found.complete or found.capped or run.stop):
        found = max(_in_parts(parts, run, not count), found, key=lambda listed: listed.total)
    details = {"horizon": found.horizon, "complete_within": found.complete_within} if study.horizons else {}
    claims = (*_claims(study, found, limit), *study.caveats)
    return Enumeration(found.total, found.complete, study.space.flatten_all(found.models), claims, details, study)


def _claims(study: BooleanStudy, found: Listing, limit: int | None) -> Iterator[Claim]:
    if study.noisy and not found.total:
        yield Claim("note", "Measured numbers are seldom met exactly; `infer --models N` finds models that come near")
    if found.complete:
        if study.horizons:
            yield Claim("proved", f"there is no other fitting model, {within(None)}.")
    elif (horizon := found.complete_within) is not None:
        yield Claim(
            "proved", f"no other model fits {within(horizon)}. Some that settle later may; see --horizon.", horizon
        )
    elif found.horizon is not None:
        end = "the limit" if found.capped else "the end of the effort or time"
        yield Claim("sampled", f"models that fit {within(found.horizon)}, up to {end}.", found.horizon)
    elif study.horizons:
        yield Claim("undecided", "the study is too large to unroll. Use more --effort, or `infer --models N`.")
    elif found.total != limit:
        advice = (
            "raise --effort or --time" if guess_of(study, widest(study)).distinct else "some rules are too wide to list"
        )
        yield Claim("note", f"Not complete: {'use --count, or a higher --limit' if found.capped else advice}")


def _in_parts(parts: Sequence[BooleanStudy], run: Run, keep: bool) -> Listing:
    with run.stage("enumerating in parts", ENUMERATING_WORK) as stage:
        shared = map(repeat, (2 * stage.work / len(parts), run.settings(Solving()), keep, stage.stop))
        lists = []
        for found in run.map(_list_part, parts, *shared):
            lists.append(found)
            stage.spent += ENUMERATING_WORK * run.effort / len(parts)
            stage.show()
    complete = len(lists) == len(parts) and all(found.complete for found in lists)
    return Listing(sum(found.total for found in lists), complete, _Chained(lists), any(found.capped for found in lists))


def _list_part(study: BooleanStudy, work: float, solving: Solving, keep: bool, stop: Stop) -> Listing:
    if stop:
        return Listing(0, False)
    stage = Run({"parameters": asdict(solving), "time": max(stop.seconds_left, 1e-3)}).stage("enumerating", work)
    stage.stop = stop
    with engine_stage(study, stage) as engine:
        return list_fits(study, engine, None, keep)


@dataclass(frozen=True)
class _Chained:
    parts: list[Listing]

    def __iter__(self) -> Iterator[Network]:
        return chain.from_iterable(part.models for part in self.parts)
