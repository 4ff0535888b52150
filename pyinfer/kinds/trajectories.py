"""Initial states and the attractors that they reach: exact synthesis first, then tree search or the genetic search."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pyinfer.formats.interaction_store import read_store, write_store
from pyinfer.formats.models.bnet import format_bnet
from pyinfer.formats.results.model_table import read_models, write_models
from pyinfer.formats.study import tissue as trajectory_study
from pyinfer.heuristics.mcts.settings import TreeSettings
from pyinfer.kinds import Request
from pyinfer.model.interactions import InteractionModel, InteractionModels, InteractionSpace
from pyinfer.model.network import Network
from pyinfer.model.options import Source
from pyinfer.model.results import Enumeration, Explanation, Finding, Score
from pyinfer.model.space import ModelSpace
from pyinfer.model.trajectories import TrajectoryStudy
from pyinfer.runtime.errors import InputError, listing, notice
from pyinfer.runtime.run import Run
from pyinfer.scoring.similarity import score_network

MODEL_FILE = "model.bnet"
RULES_FILE = "models.tsv"  # many models of a family other than dominant inhibition
RESCORED = 32  # partial fits whose rank the study's own similarity decides


def read_model(source: Source, study: TrajectoryStudy) -> Network:
    return trajectory_study.read_model(source, study.tissue)


def format_model(model: Network) -> str:
    return format_bnet(model)


def score(model: Network, study: TrajectoryStudy) -> Score:
    result = replace(score_network(model, study), violations=tuple(_violations(model, study)))
    if isinstance(model, InteractionModel):
        return replace(result, metrics={**result.metrics, "interactions": [str(i) for i in model.interactions]})
    return result


def _violations(model: Network, study: TrajectoryStudy) -> list[str]:
    space, tissue = study.space, study.tissue
    if isinstance(space, ModelSpace):
        if set(space) == set(tissue.nodes):
            return space.violations(model)
        shared = tissue.shared_rules(model, space)
        return space.violations(shared) if shared else ["the cells do not share one set of rules over the graph"]
    if not isinstance(model, InteractionModel):
        outside = space.express(model)[1]
        return [f"no choice of candidates, with the prespecified interactions, gives the rule of {s}" for s in outside]
    have, allowed = set(model.interactions), set(space.interactions)
    added = have - set(space.prespecified)
    return [
        *(f"the prespecified {i} is missing" for i in space.prespecified if i not in have),
        *(f"{i} is not a candidate" for i in model.interactions if i not in allowed),
        *(f"{i} is chosen with both signs" for i in sorted(added) if i.sign > 0 and i._replace(sign=-1) in added),
    ]


def infer(study: TrajectoryStudy, request: Request, run: Run) -> Finding:
    dominant = isinstance(study.space, InteractionSpace)
    heuristic = "mcts" if dominant else "genetic"
    if request.method not in ("auto", "exact", heuristic):
        raise InputError(
            f"--method {request.method} does not fit this study; use exact, mcts with --rules dominant-inhibition, "
            "or genetic with --rules monotone or canalising"
        )
    if request.constraints or request.priorities:
        raise InputError(
            "a study of trajectories takes no --constraints or --priorities; narrow its candidates instead"
        )
    if dominant:
        run.settings(TreeSettings())  # a wrong --param is refused even if the exact search is enough
    start, drafted = _start(study)
    if drafted and request.models == 1 and request.minimise != "literals" and score_network(drafted, study).fits:
        return Finding([drafted], "satisfiable", "draft", claims=("The draft fits as it is.",))
    finding = Finding([], "skipped", heuristic)
    if request.method != heuristic:
        from pyinfer.kinds import trajectory_exact

        finding = trajectory_exact.infer(study, request, start, run)
    if not finding.models and request.method != "exact":
        models = _search_trees(study, start, request.models, run) if dominant else _evolve(study, request.models, run)
        claim = (
            f"Sampled: the {'tree' if dominant else 'genetic'} search proves nothing about better or smaller models."
        )
        settled = finding.exact == "undecided" and score_network(models[0], study).fits
        claims = [text for text in finding.claims if text.startswith("Proved") or not settled]
        finding = replace(finding, models=models, method=heuristic, claims=(*claims, claim))
    if 0 < len(finding.models) < request.models:
        notice(f"found {len(finding.models):,} of the {request.models:,} models asked for")
    if finding.models and isinstance(best := finding.models[0], InteractionModel):
        assert isinstance(study.space, InteractionSpace)
        added = [str(interaction) for interaction in best.interactions[len(study.space.prespecified) :]]
        claim = f"Interactions added ({len(added)}): {listing(added, 60) or 'none'}"
        finding = replace(finding, claims=(*finding.claims, claim), details={**finding.details, "added": added})
    return finding


def _start(study: TrajectoryStudy) -> tuple[list[int], Network | None]:
    """The draft's candidates, and the draft itself if it lies in the space."""
    if study.draft is None:
        return [], None
    if broken := _violations(study.draft, study):
        notice(f"the draft lies outside the model space, and is repaired: {listing(broken, 3)}")
    if isinstance(space := study.space, ModelSpace):
        return [], None if broken else study.draft
    if isinstance(study.draft, InteractionModel) and not broken:
        chosen = np.flatnonzero(space.unpack(InteractionModels.of(space, [study.draft]).packed)).tolist()
    else:
        chosen = space.express(study.draft)[0]
    return chosen, None if broken else space.model(chosen)


def _search_trees(study: TrajectoryStudy, start: list[int], count: int, run: Run) -> InteractionModels:
    space = study.space
    assert isinstance(space, InteractionSpace)
    if not space.candidates or run.stop:
        return InteractionModels(space, space.pack(start))
    from pyinfer.heuristics.mcts.search import TreeSearch

    packed, scores = TreeSearch(space, study, start, run).search(count)
    if scores[0] == 1:
        packed = packed[scores == 1]
    else:
        # The search matches greedily and cuts long runs short, so the one scorer ranks its leaders and the draft.
        leaders = np.concatenate([space.pack(start), packed[:RESCORED]])
        rescored: list[float] = []
        for model in InteractionModels(space, leaders):
            rescored.append(-1.0 if run.stop and len(rescored) > 1 else round(score_network(model, study).score, 10))
        packed = np.concatenate([leaders[np.argsort(np.negative(rescored), kind="stable")], packed[RESCORED:]])
        packed = packed[np.sort(np.unique(packed, axis=0, return_index=True)[1])]
    return InteractionModels(space, packed[:count])


def _evolve(study: TrajectoryStudy, count: int, run: Run) -> list[Network]:
    space = study.space
    assert isinstance(space, ModelSpace)
    draft = study.shared_draft
    repaired = {node: rules.repair(draft[node] if draft else None) for node, rules in space.items()}
    population = [first := Network({node: rule for node, rule in repaired.items() if rule})]
    if not run.stop:
        from pyinfer.heuristics.genetic.search import GeneticSearch
        from pyinfer.heuristics.objectives.trajectories import TrajectoryObjective

        search = GeneticSearch(space, first, draft, TrajectoryObjective(space, study), run)
        population = search.evolve(1.0)
        simplest = search.simplify(population[0], 1.0)
        population = [simplest, *(model for model in population if model != simplest)]
    scored = [(score_network(model, study), model) for model in map(study.tissue.flatten, population)]
    scored.sort(key=lambda pair: (not pair[0].fits, -round(pair[0].score, 10)))
    return [model for _, model in scored[:count]]


def explain(study: TrajectoryStudy, run: Run) -> Explanation:
    from pyinfer.kinds import trajectory_exact

    return trajectory_exact.explain(study, run)


def enumerate_models(study: TrajectoryStudy, run: Run, limit: int | None, count: bool, diverse: bool) -> Enumeration:
    from pyinfer.kinds import trajectory_exact

    return trajectory_exact.enumerate_models(study, run, limit, count, diverse)


def save_models(models: Iterable[Any], study: TrajectoryStudy, folder: Path) -> Sequence[Path]:
    if isinstance(study.space, InteractionSpace):
        written = write_store(InteractionModels.of(study.space, models), study, folder)
    else:
        write_models(written := folder / RULES_FILE, study.tissue.nodes, models)
    return [written]


def load_models(folder: Path) -> Iterator[Network]:
    """`formats.interaction_store.read_store` gives dominant-inhibition models as a matrix, with their study."""
    return read_models(folder / RULES_FILE) if (folder / RULES_FILE).exists() else iter(read_store(folder)[0])
