"""The minimal sets of clamps after which every attractor shows a target."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, repeat

import numpy as np

from pyinfer.analysis.committee import Committee
from pyinfer.analysis.dynamics import Runs, Settling, TrapSpaces
from pyinfer.analysis.interventions import MinimalSets, Moves, compatible
from pyinfer.analysis.predict import spread_claim
from pyinfer.analysis.sources import Models, keep, open_models
from pyinfer.dynamics.misses import Flags, Indices, Misses
from pyinfer.dynamics.wiring import upstream
from pyinfer.inference.loading import new_run
from pyinfer.model.analyses import Control, Intervention
from pyinfer.model.evidence import Condition
from pyinfer.model.findings import Claim
from pyinfer.model.options import Source
from pyinfer.runtime import clock
from pyinfer.runtime.errors import InputError, Interrupted, LimitError, listing
from pyinfer.runtime.run import Run, Stage
from pyinfer.runtime.stopping import Stop, Stopped, if_stopped, obeying

MAX_MOVES = 8000
MAX_INTERVENTIONS = 200_000
SEARCH_SHARE = 0.85  # of --time, where the last sets found must still be tried in the other models
GRACE_SECONDS = 0.8  # for that, after Ctrl-C
SHARED_AT_ONCE = 4096
PACED_SECONDS = 1.0  # of one size, after which its time is foretold


def control(
    source: Models,
    target: str | Mapping[str, int],
    *,
    max_size: int = 2,
    perturb: str | Iterable[str] | None = None,
    backgrounds: str | Iterable[str] | Mapping[str, str] | None = None,
    min_share: float | None = None,
    drugs: Source | None = None,
    readouts: Source | None = None,
    study: Source | None = None,
    models: int | None = None,
    time: float | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: bool = False,
) -> Control:
    """All minimal sets of up to `max_size` perturbations or drugs after which every minimal trap space shows `target`.

    `source` is as for `predict`; a result folder gets control.tsv and control.json. A set is listed if it is minimal
    in some model or, with `min_share`, if it works in that share of the models and no subset does.

    >>> found = control({"A": "1", "B": "1", "C": "A | B", "Growth": "C"}, "Growth=0")
    >>> [each.clamps for each in found.interventions], found.complete
    ([{'C': 0}, {'A': 0, 'B': 0}], True)

    Raises
    ------
    Interrupted
        On Ctrl-C; its `result` holds the sets found so far.
    """
    if max_size < 0:
        raise InputError(f"--max-size must be 0 or more, got {max_size}")
    if min_share is not None and not 0 < min_share <= 1:
        raise InputError(f"--min-share must be above 0 and at most 1, got {min_share:g}")
    run = new_run(jobs=jobs, cluster=cluster, time=time, progress=progress)
    ensemble, folder, complete, claims = open_models(source, study, models, run)
    if isinstance(ensemble.dynamics, Settling):
        raise InputError("control takes Boolean models; `pyinfer convert` writes a multi-level one as .bnet")
    if isinstance(ensemble.dynamics, Runs):
        ensemble.dynamics = TrapSpaces(ensemble.study)
        claims.append(Claim("note", "These sets work from any state, not only from the study's initial states."))
    ensemble.define(readouts, drugs)
    claims += ensemble.idle_drugs()
    wanted = ensemble.read_target(target)
    contexts = ensemble.read_backgrounds(backgrounds) or {"none": frozenset()}
    regulators = {node: {x for model in ensemble.models for x in model[node].signs} for node in ensemble.dynamics.nodes}
    relevant = set(upstream(regulators, dict(wanted)))
    offered = ensemble.read_treatments(perturb, but=dict(wanted))
    moves = {name: move for name, move in offered.items() if not relevant.isdisjoint(dict(move))}
    if (perturb or drugs is not None) and (idle := [name for name in offered if name not in moves]):
        claims.append(Claim("note", f"No path leads to the target from {listing(idle)}."))
    if len(moves) > MAX_MOVES:
        raise LimitError(f"{len(moves):,} perturbations are too many; narrow them to {MAX_MOVES:,} with --perturb")
    resting = ensemble.study.resting
    unset = (x for x in ensemble.dynamics.inputs if x in relevant and x not in resting)
    if free := [x for x in unset if any(x not in dict(context) for context in contexts.values())]:
        claims.append(
            Claim("note", f"Inputs left unset: {listing(free)}. A set works only if it does for all their values.")
        )
    search = _Search(ensemble, wanted, contexts, moves, min_share, len(relevant))
    with run, run.stage("control", 1, SEARCH_SHARE if len(ensemble.models) > 1 else 1) as stage:
        search.run(max_size, stage)
    claims.insert(0, _standing(search, max_size, run))
    found = Control(
        dict(sorted(wanted)),
        max_size,
        len(ensemble.models),
        list(contexts),
        search.interventions(),
        search.done == max_size,
        search.done,
        run.interrupted,
        [*claims, spread_claim(len(ensemble.models), complete)],
    )
    keep(found, folder)
    if run.interrupted:
        raise Interrupted(found)
    return found


@dataclass
class _Background:
    """The search in one of them."""

    models: list[Misses]
    searches: list[MinimalSets]
    shares: dict[Moves, float] = field(default_factory=dict)
    unshared: dict[Moves, None] = field(default_factory=dict)  # found, but not yet tried in all models

    def add(self, found: Iterable[Moves]) -> None:
        if len(self.models) == 1:
            self.shares |= dict.fromkeys(found, 1.0)
        else:
            self.unshared |= dict.fromkeys(moves for moves in found if moves not in self.shares)

    def share_out(self, run: Run, stop: Stop) -> None:
        while sets := list(islice(self.unshared, SHARED_AT_ONCE)):
            works = list(run.map(_works, self.models, repeat(np.array(sets, np.int64)), repeat(stop)))
            if any(own is None for own in works):
                raise Stopped
            self.shares.update(zip(sets, np.mean(works, axis=0).tolist()))
            for moves in sets:
                del self.unshared[moves]


@if_stopped(None)
def _works(model: Misses, sets: Indices, stop: Stop) -> Flags:
    return model.works(sets, stop)


class _Search:
    """Size by size over all backgrounds and models, so that a search that is cut short is complete up to some size."""

    def __init__(
        self,
        ensemble: Committee,
        target: Condition,
        contexts: Mapping[str, Condition],
        moves: Mapping[str, Condition],
        min_share: float | None,
        nodes: int,
    ) -> None:
        self.ensemble, self.target, self.contexts, self.moves = ensemble, target, contexts, moves
        self.min_share, self.nodes, self.pairs = min_share, nodes, compatible(list(moves.values()))
        self.backgrounds: dict[str, _Background] = {}
        self.done = -1  # all sets up to this size are known
        self.overflowed = False

    def _prepare(self, context: Condition, stop: Stop) -> _Background:
        held, moves, models = dict(self.ensemble.dynamics.in_effect(context)), list(self.moves.values()), []
        for model in self.ensemble.models:
            if stop:
                raise Stopped
            models.append(Misses(model, self.target, held, moves))
        groups = [models] if self.min_share else [[model] for model in models]
        needed = math.ceil(round(self.min_share * len(models), 9)) if self.min_share else 1
        return _Background(models, [MinimalSets(group, max(needed, 1), self.pairs, self.nodes) for group in groups])

    def run(self, most: int, stage: Stage) -> None:
        try:
            for name, context in self.contexts.items():
                self.backgrounds[name] = self._prepare(context, stage.stop)
            while self.done < most:
                self.done = self.done + 1 if self._size(self.done + 1, stage) else most
        except Stopped:
            stop = Stop(min(stage.run.stop.deadline, clock.now() + GRACE_SECONDS))
            with obeying(stop), suppress(Stopped):
                for background in self.backgrounds.values():
                    background.share_out(stage.run, stop)

    def _size(self, size: int, stage: Stage) -> bool:
        """False if no search is left."""
        live = [(b, search) for b in self.backgrounds.values() for search in b.searches if not search.exhausted]
        stage.spent, began, told, complete = 0, clock.now(), False, True

        def advance(share: float) -> None:
            nonlocal told
            stage.spent += share / len(live)
            stage.show(note=f"sets of {size}")
            if not told and (seconds := clock.now() - began) > PACED_SECONDS and stage.spent and not stage.stop:
                told, advice = True, "--max-size, --perturb or --models would shorten it"
                stage.run.foretell(seconds / stage.spent, f"trying the sets of {size}", advice)

        searches, asked = [search for _, search in live], (size, stage.stop, MAX_INTERVENTIONS)
        alone = len(live) == 1  # then it runs here, where it can tell of its progress
        found = (
            [searches[0].of_size(*asked, advance)]
            if alone
            else stage.run.map(MinimalSets.of_size, searches, *map(repeat, asked))
        )
        # Every task is waited for, since the models are used again afterwards.
        for sized, (background, search) in zip(found, live):
            search.learn(sized)
            background.add(sized.found)
            complete &= sized.complete
            advance(0 if alone else 1)
            if sum(len(b.shares) + len(b.unshared) for b in self.backgrounds.values()) > MAX_INTERVENTIONS:
                self.overflowed, complete, stage.stop.deadline = True, False, -math.inf
        if not complete:
            raise Stopped
        for background in self.backgrounds.values():
            background.share_out(stage.run, stage.stop)
        return bool(live)

    def interventions(self) -> list[Intervention]:
        """In each background the surest first, and among those the smallest."""
        names, found = list(self.moves), []
        for name, background in self.backgrounds.items():
            for moves, share in sorted(background.shares.items(), key=lambda x: (-x[1], len(x[0]), x[0])):
                used = [names[move] for move in moves]
                clamps = dict(sorted(clamp for move in used for clamp in self.moves[move]))
                found.append(Intervention(name, used, clamps, round(share, 6)))
        return found


def _standing(search: _Search, most: int, run: Run) -> Claim:
    if search.done == most:
        where = "in some model" * (len(search.ensemble.models) > 1)
        where = f"for a share of {search.min_share:g}" if search.min_share else where
        return Claim("proved", f"no other set of up to {most} is minimal {where}".strip() + ".")
    cause = f"over {MAX_INTERVENTIONS:,} sets; see --perturb and --min-share" if search.overflowed else run.cause
    known = f" It has all sets of up to {search.done}." * (search.done > 0)
    return Claim("undecided", f"the list is not complete ({cause}).{known}")
