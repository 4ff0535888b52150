"""`infer --models N` for Boolean studies."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

from pyinfer.asp.core.constraints import obeys
from pyinfer.asp.queries.enumeration import fitting_models
from pyinfer.dynamics import attractors
from pyinfer.dynamics.wiring import wire
from pyinfer.heuristics.genetic.sampling import Sampler
from pyinfer.heuristics.genetic.search import GeneticSearch
from pyinfer.heuristics.objectives.outcomes import OutcomeObjective
from pyinfer.kinds.boolean_exact import new_engine
from pyinfer.model.network import Network
from pyinfer.model.study import Study
from pyinfer.runtime.errors import notice
from pyinfer.runtime.run import Run
from pyinfer.scoring.boolean import score_network

SAMPLING_SHARE = 0.8  # of the time left; the rest is for scoring the models again
LISTING = (1e6, 0.5)  # work in about microseconds, and the share of the time left


def diversify(
    study: Study, search: GeneticSearch, best: Network, count: int, ceiling: float, constraints: str, run: Run
) -> list[Network]:
    """Up to `count` distinct good models, best first. If `best` fits, they all do."""
    first = score_network(best, study, attractors)
    codec = search.codec
    if len(codec.wiring.nodes) < len(codec.space):
        # The search leaves out nodes that no row can see. Here they must vary, or they would pass for certain.
        objective = OutcomeObjective(study, wire(codec.space.regulators()))
        search = GeneticSearch(codec.space, codec.first, study.draft, objective, run)
    scored = {tuple(best.values()): (first, best)}
    sampler = Sampler(
        search, first, ceiling, partial(obeys, space=study.space, constraints=constraints) if constraints else None
    )
    met = study.without(row.id for row in first.rows if row.agreement < 1)
    listed = _listed(met, count, constraints, run) if first.fits or constraints else ()
    for model in chain(sampler.sample(best, count - 1, SAMPLING_SHARE), listed):
        if run.stop:
            break
        if (rules := tuple(model[node] for node in best)) not in scored:
            if (score := score_network(model, study, attractors)).fits >= first.fits and score.score >= sampler.least:
                scored[rules] = score, model
            if len(scored) == count:
                break
    if len(scored) < count and not run.interrupted:
        notice(f"found {len(scored):,} of the {count:,} models asked for")
    return [
        model for _, model in sorted(scored.values(), key=lambda pair: (not pair[0].fits, -round(pair[0].score, 9)))
    ]


def _listed(study: Study, count: int, constraints: str, run: Run) -> Iterator[Network]:
    """Fits from the solver. They are much alike, so they only make up for those that sampling does not find."""
    if not run.stop:
        with run.stage("listing models", *LISTING) as stage:
            models = fitting_models(study, new_engine(stage, constraints), count, keep=True)
        yield from models
