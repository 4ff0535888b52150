"""`infer --models N` for Boolean studies."""

from pyinfer.dynamics.wiring import wire
from pyinfer.heuristics.genetic import GeneticSearch
from pyinfer.heuristics.outcome_objective import OutcomeObjective
from pyinfer.heuristics.sampling import Sampler
from pyinfer.kinds import attractors
from pyinfer.model.network import Network
from pyinfer.model.study import Study
from pyinfer.runtime.errors import notice
from pyinfer.runtime.run import Run
from pyinfer.scoring.boolean import score_network

SAMPLING_SHARE = 0.8  # of the time left; the rest is for scoring the models again


def diversify(
    study: Study, search: GeneticSearch, best: Network, count: int, ceiling: float, run: Run
) -> list[Network]:
    """Up to `count` distinct good models, best first. If `best` fits, they all do."""
    first = score_network(best, study, attractors)
    codec = search.codec
    if len(codec.wiring.nodes) < len(codec.space):
        # The search leaves out nodes that no row can see. Here they must vary, or they would pass for certain.
        objective = OutcomeObjective(study, wire(codec.space.regulators()))
        search = GeneticSearch(codec.space, codec.first, study.draft, objective, run)
    scored = [(first, best)]
    for model in Sampler(search, first, ceiling).sample(best, count - 1, SAMPLING_SHARE):
        if run.stop:
            break
        if (score := score_network(model, study, attractors)).fits >= first.fits and model != best:
            scored.append((score, model))
    if len(scored) < count and not run.interrupted:
        notice(f"found {len(scored):,} of the {count:,} models asked for")
    return [model for _, model in sorted(scored, key=lambda pair: (not pair[0].fits, -round(pair[0].score, 9)))]
