"""Small random studies of trajectories, and a slow, obvious simulator to judge them by."""

import random
from collections import Counter
from dataclasses import replace
from itertools import product

from pyinfer.evidence.trajectories import Trajectories
from pyinfer.model.interactions import InteractionSpace
from pyinfer.model.study import Study
from pyinfer.model.tissue import Factor, Interaction, Tissue
from pyinfer.model.trajectories import Trial, attractor_of


def follow(update, state):
    """The attractor reached, and the steps to it."""
    path = []
    while state not in path:
        path.append(state)
        state = update(state)
    return attractor_of(path[path.index(state) :]), path.index(state)


def interaction_update(tissue, interactions, trial):
    """Dominant inhibition, straight from its definition."""
    cells = range(len(tissue.cells))

    def update(state):
        def on(species, cell):
            return state[tissue.species.index(species) * len(cells) + cell] == "1"

        def holds(term, cell):
            others = [d for c, d in tissue.neighbours if c == cell] if any(f.neighbour for f in term) else [cell]
            return any(all(on(f.species, d if f.neighbour else cell) == (f.sign > 0) for f in term) for d in others)

        def value(species, cell):
            if species in tissue.constants:
                return tissue.constants[species][cell] == "1"
            plus, minus = ([holds(i.term, cell) for i in interactions if i[:2] == (species, s)] for s in (1, -1))
            return (any(plus) if plus else bool(minus)) and not any(minus)

        return trial.clamp("".join("01"[value(species, cell)] for species in tissue.species for cell in cells))

    return update


def network_update(network, nodes, trial):
    return lambda state: trial.clamp("".join(str(network[n](dict(zip(nodes, map(int, state))))) for n in nodes))


def census(update, trial):
    ends = [follow(update, state) for state in trial.starts]
    return dict(Counter(cycle for cycle, _ in ends)), max(steps for _, steps in ends)


def all_choices(space):
    for bits in product((0, 1), repeat=len(space.candidates)):
        chosen = tuple(i for i, bit in enumerate(bits) if bit)
        if not any(space.opposites[i] in chosen for i in chosen):
            yield chosen


def interactions_of(space, chosen):
    return [*space.prespecified, *(space.candidates[i] for i in chosen)]


def settling_times(study):
    """By brute force: every fitting choice of candidates, with the steps it takes."""
    fits = {}
    for chosen in all_choices(study.space):
        interactions = interactions_of(study.space, chosen)
        ends = [
            census(interaction_update(study.space.tissue, interactions, trial), trial) for trial in study.experiments
        ]
        if all(reached == trial.attractors for (reached, _), trial in zip(ends, study.experiments)):
            fits[chosen] = max(steps for _, steps in ends)
    return fits


def random_study(seed, candidates=7, runs=3, truthful=True, cells=None):
    """Without `truthful`, each condition is simulated from a model of its own, so often nothing fits."""
    rng = random.Random(seed)
    cells = cells or rng.choice([1, 1, 2, 3])
    species = tuple("ABCD"[: rng.randint(3, 4)])
    neighbours = tuple(pair for pair in product(range(cells), repeat=2) if pair[0] != pair[1] and rng.random() < 0.6)
    constants = {"A": "".join(rng.choices("01", k=cells))} if rng.random() < 0.25 else {}
    tissue = Tissue(species, tuple(map(str, range(cells))), neighbours, constants)
    pool = {}
    while len(pool) < candidates + 2:
        names = rng.sample(species, rng.choice([1, 1, 2, 3]))
        term = [Factor(name, rng.choice([1, 1, -1]), bool(neighbours) and rng.random() < 0.4) for name in names]
        for sign in rng.choice([[1], [1], [-1], [1, -1]]):
            pool[Interaction.of(rng.choice(species[len(constants) :][:3]), sign, term)] = None
    space = InteractionSpace(tissue, tuple(pool)[:2], tuple(pool)[2 : candidates + 2])

    def draw():
        chosen = [i for i in range(candidates) if rng.random() < 0.5]
        return interactions_of(space, [i for i in chosen if not -1 < space.opposites[i] < i])

    truth, trials = draw(), []
    for name in ("wild type", "mutant"):
        clamps = {} if name == "wild type" or seed % 2 else {rng.randrange(len(tissue.nodes)): rng.randint(0, 1)}
        fixed = constants.get("A", "")
        initial = tuple(fixed + "".join(rng.choices("01", k=len(tissue.nodes) - len(fixed))) for _ in range(runs))
        trial = Trial(name, clamps, initial, {})
        reached, _ = census(interaction_update(tissue, truth if truthful else draw(), trial), trial)
        trials.append(replace(trial, attractors=reached))
    return Study(space, (Trajectories(tuple(trials), tissue),))


def with_options(study, **options):
    return study.with_evidence([replace(study.block(Trajectories), **options)])
