"""What many models agree on, how they cluster, and what each cluster relies on."""

from collections.abc import Iterator, Sequence
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pyinfer.analysis import clusters as clustering
from pyinfer.analysis.clusters import Labels, Layout
from pyinfer.analysis.committee import Committee
from pyinfer.analysis.proofs import prove_traits
from pyinfer.analysis.sources import Models, keep, open_models
from pyinfer.families.family import Trait
from pyinfer.inference.loading import new_run
from pyinfer.model.analyses import (
    MOST_POINTS,
    Cluster,
    DistinguishingSet,
    EnsembleSummary,
    Feature,
    Placed,
)
from pyinfer.model.findings import Claim
from pyinfer.model.options import Source
from pyinfer.runtime.errors import InputError, Interrupted
from pyinfer.runtime.run import Stage
from pyinfer.runtime.stopping import if_stopped

COMMON = 0.9
MOST_ITEMS = 20  # features per cluster from which distinguishing sets are built
KNOCKED_MODELS, SETS_PER_SIZE, SHOWN_SETS = 100, 20, 20


def ensemble(
    source: Models,
    *,
    study: Source | None = None,
    clusters: int | None = None,
    layout: Layout = "mds",
    seed: int = 0,
    effort: float = 1.0,
    time: float | None = None,
    progress: bool = False,
) -> EnsembleSummary:
    """Frequencies, proofs, clusters, a map and distinguishing sets.

    `source` is as for `predict`; a result folder gets ensemble.json, ensemble.tsv and clusters.tsv.

    >>> found = ensemble([{"A": "A", "B": "B", "C": rule} for rule in ("A | B", "A")])
    >>> found.common, found.mean_jaccard_distance
    (['A -> C', 'C <- A'], 0.5)

    Raises
    ------
    Interrupted
        On Ctrl-C; its `result` lacks some proofs and distinguishing sets.
    """
    if layout not in get_args(Layout):
        raise InputError(f"--map must be one of {', '.join(get_args(Layout))}, got {layout!r}")
    if clusters is not None and clusters < 1:
        raise InputError(f"--clusters must be at least 1, got {clusters}")
    run = new_run(seed=seed, effort=effort, time=time, progress=progress, jobs=1)
    models, folder, complete, claims = open_models(source, study, None, run, structure=True)
    traits, held, start, unit = models.family.traits(models.models)
    count, rng = len(models.models), np.random.default_rng(seed)
    matrix = csr_array((np.ones(len(held), np.float32), held, start), shape=(count, len(traits)))
    frequency = np.bincount(held, minlength=len(traits)) / count
    imposed = models.family.imposes if models.study.evidence else lambda trait: trait.target in models.dynamics.inputs
    given = [share == 1 and imposed(trait) for trait, share in zip(traits, frequency.tolist())]
    compared = [i for i, trait in enumerate(traits) if trait.kind == unit and frequency[i] and not given[i]]
    units, named = matrix[:, compared], [traits[i] for i in compared]

    sample = np.sort(rng.permutation(count)[:MOST_POINTS])
    distances = clustering.jaccard_distances(units[sample])
    method, places = clustering.lay_out(distances, layout, seed)
    labels = _labels(units, sample, clustering.divide(distances, clusters))
    with run:
        proofs = prove_traits(models, traits, matrix, frequency, complete, run)
        with run.stage("knocking out", 1) as stage:
            groups = list(_clusters(models, units, named, labels, rng, stage))
    if run.stop:
        claims.append(Claim("undecided", f"some proofs and distinguishing sets may be missing ({run.cause})."))

    features = [
        Feature(
            t.kind,
            t.name,
            t.target,
            list(t.sources),
            t.sign,
            share,
            "given" if fixed else proofs.verdicts.get(t.name, ""),
        )
        for t, share, fixed in zip(traits, frequency.tolist(), given)
        if share or t.kind == "edge"
    ]
    claims += proofs.claims
    if count > MOST_POINTS:
        told = f"distances, clusters and the map come from {MOST_POINTS:,} models; the rest join the nearest."
        claims.append(Claim("sampled", told))
    found = EnsembleSummary(
        count,
        complete,
        round(float(distances.sum() / max(1, len(sample) * (len(sample) - 1))), 6),
        [feature.name for feature in features if feature.frequency == 1 and feature.proof != "given"],
        sorted(features, key=lambda feature: (-feature.frequency, feature.kind, feature.target, feature.name)),
        groups,
        method,
        [
            Placed(m + 1, int(labels[m]) + 1, x, y)
            for m, (x, y) in zip(sample.tolist(), places.astype(float).round(4).tolist())
        ],
        claims,
    )
    keep(found, folder)
    if run.interrupted:
        raise Interrupted(found)
    return found


def _labels(units: Any, sample: NDArray[Any], sampled: Labels) -> Labels:
    """The cluster of every model, numbered by size."""
    labels = clustering.likeness(units, clustering.profiles(units[sample], sampled)).argmax(1)
    labels[sample] = sampled
    by_size: Labels = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
    return by_size


def _clusters(
    models: Committee, units: Any, traits: list[Trait], labels: Labels, rng: np.random.Generator, stage: Stage
) -> Iterator[Cluster]:
    shares, sizes = clustering.profiles(units, labels), np.bincount(labels)
    typical = clustering.likeness(units, shares)
    for c, size in enumerate(sizes.tolist()):
        members, sets = np.flatnonzero(inside := labels == c), []
        if size < len(labels) and models.study.evidence and not stage.stop:
            elsewhere = (sizes @ shares - size * shares[c]) / (len(labels) - size)
            ranked = np.argsort(elsewhere - shares[c], kind="stable")
            items = ranked[(shares[c] >= clustering.INSIDE)[ranked] & (elsewhere < COMMON)[ranked]][:MOST_ITEMS]
            has, budget = (
                units[:, items].toarray() > 0,
                stage.run.effort * models.family.knockouts(models.models) / len(sizes),
            )
            sets = _disruptive(models, [traits[i] for i in items], has, inside, rng.permutation(members), budget)
        stage.spent += stage.run.effort / len(sizes)
        stage.show()
        common = [traits[i].name for i in np.argsort(-shares[c], kind="stable") if shares[c, i] >= COMMON]
        yield Cluster(c + 1, size, int(members[typical[members, c].argmax()]) + 1, common, list(sets))


@if_stopped(())
def _disruptive(
    models: Committee,
    items: list[Trait],
    has: NDArray[np.bool_],
    inside: NDArray[np.bool_],
    members: Any,
    budget: float,
) -> list[DistinguishingSet]:
    """The loss from each feature alone guides the search; the sets that it finds are then knocked out whole."""
    if not any(clustering.distinguishing_sets(has, inside, [0.0] * len(items))):
        return []
    per_size = int(np.clip(budget // 100, 2, SETS_PER_SIZE))
    sample = members[
        : int(np.clip(budget // (len(items) + clustering.LARGEST_SET * per_size), 3, KNOCKED_MODELS))
    ].tolist()

    def losses(sets: Sequence[Sequence[int]]) -> list[float]:
        scores = models.family.knocked_out(
            models.models, sample, [[], *([items[i] for i in chosen] for chosen in sets)]
        )
        return ((scores[0] - scores[1:]).round(6) + 0.0).tolist()  # type: ignore[no-any-return]

    worth = losses([[i] for i in range(len(items))])
    found = [each for size in clustering.distinguishing_sets(has, inside, worth) for each in size[:per_size]]
    sets = [
        DistinguishingSet([items[i].name for i in chosen], round(ours, 4), round(theirs, 4), loss)
        for (chosen, ours, theirs), loss in zip(found, losses([each.features for each in found]))
    ]
    return sorted(sets, key=lambda s: (-s.score_loss, len(s.features)))[:SHOWN_SETS]
