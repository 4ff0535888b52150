"""The experiments that would best tell good models apart."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import combinations, product, repeat
from math import comb

import numpy as np
from numpy.typing import NDArray

from pyinfer.analysis.committee import Committee, combined
from pyinfer.analysis.dynamics import Floats
from pyinfer.analysis.sources import Models, keep, open_models
from pyinfer.dynamics.lanes import LANES
from pyinfer.inference.loading import new_run
from pyinfer.model.analyses import Suggestion, Suggestions
from pyinfer.model.evidence import Condition, describe, overlay
from pyinfer.model.findings import Claim
from pyinfer.model.options import Source
from pyinfer.runtime.errors import InputError, Interrupted, LimitError
from pyinfer.runtime.run import Stage
from pyinfer.runtime.stopping import Stopped

Codes = NDArray[np.int8]  # (experiments, models) the outcome that each model predicts
MAX_VALUES = 500_000_000  # experiments x models
MOST_CONTEXTS = 64  # that are taken from the study
MOST_SPLITS = 20_000  # the ways of dividing the models from which a batch is chosen
TIE = 1e-9
TASK_CONDITIONS = 20_000  # conditions x models
ASKING_SHARE = 0.7  # of --time; the rest is for choosing the batch


def suggest(
    source: Models,
    count: int = 10,
    *,
    perturb: str | Iterable[str] | None = None,
    measure: str | Iterable[str] | None = None,
    backgrounds: str | Iterable[str] | Mapping[str, str] | None = None,
    doubles: bool = False,
    study: Source | None = None,
    models: int | None = None,
    time: float | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: bool = False,
) -> Suggestions:
    """A batch of up to `count` experiments on which the models disagree, each in a way that those before it do not.

    An experiment is a background, none or one of the perturbations (with `doubles`, two) and a node to measure.
    `source` is as for `predict`; a result folder gets suggestions.tsv and suggestions.json.

    >>> either = [{"A": "1", "B": "1", "C": rule} for rule in ("A | B", "A & B")]
    >>> [(s.condition, s.node, s.votes) for s in suggest(either).experiments]
    [('A=0', 'C', {'OFF': 0.5, 'ON': 0.5})]

    Raises
    ------
    Interrupted
        On Ctrl-C; its `result` holds the batch for the models that were asked so far.
    """
    if count < 1:
        raise InputError(f"--count must be at least 1, got {count}")
    run = new_run(jobs=jobs, cluster=cluster, time=time, progress=progress)
    ensemble, folder, _, claims = open_models(source, study, models, run)
    if (size := len(ensemble.models)) < 2:
        raise InputError("there is only one model, and it cannot disagree; `infer --models 50` looks for more")
    nodes = ensemble.read_nodes(measure, "--measure")
    contexts = list(ensemble.read_backgrounds(backgrounds).values()) or _usual_contexts(ensemble)
    perturbations = ensemble.read_perturbations(perturb)
    if len(contexts) * comb(len(perturbations) + 1, 1 + doubles) * len(nodes) * size > MAX_VALUES:
        raise LimitError(f"that is over {MAX_VALUES:,} predictions; narrow --perturb, --measure or --background")
    pairs = filter(None, (combined(*pair) for pair in combinations(perturbations, 2) if doubles))
    spelt: dict[Condition, Condition] = {}  # the simplest first, so that it wins a tie
    for treatment in (frozenset(), *perturbations, *pairs):
        for condition in (overlay(context, treatment) for context in contexts):
            spelt.setdefault(ensemble.dynamics.in_effect(condition), condition)
    conditions = list(spelt.values())
    fresh = np.ones((len(conditions), len(nodes)), bool)
    row, column = ({key: i for i, key in enumerate(keys)} for keys in (spelt, nodes))
    for condition, node in ensemble.measured():
        if node in column and (known := ensemble.dynamics.in_effect(condition)) in row:
            fresh[row[known], column[node]] = False
    ensemble.caution(conditions, nodes)
    with run:
        seconds = ensemble.forecast(conditions[-LANES:], nodes, len(conditions), size, run.stop) / min(size, run.jobs)
        run.foretell(seconds, "asking the models", "--perturb, --background or --models would shorten it")
        with run.stage("asking the models", 1, ASKING_SHARE) as stage:
            codes = _votes(ensemble, conditions, nodes, stage)
    if len(codes) < 2:
        raise run.cut_short("two models were asked")
    if len(codes) < size:
        claims.append(Claim("sampled", f"only {len(codes):,} of the {size:,} models were asked ({run.cause})."))
        size = len(codes)
    disputed = np.flatnonzero(fresh.ravel() & (codes.min(0) < codes.max(0)))
    codes, experiments = np.ascontiguousarray(codes[:, disputed].T), []
    for rank, (chosen, disagreement, gain) in enumerate(_batch(codes, count), 1):
        c, n = divmod(int(disputed[chosen]), len(nodes))
        outcomes, counts = (array.tolist() for array in np.unique(codes[chosen], return_counts=True))
        votes = {ensemble.dynamics.label(outcome): round(k / size, 4) for outcome, k in zip(outcomes, counts)}
        experiments.append(Suggestion(rank, describe(conditions[c]), nodes[n], disagreement, gain, votes))
    told = f"The {size:,} models disagree on {len(disputed):,} of {fresh.sum():,} experiments not yet done."
    claims.append(Claim("note", told))
    if 0 < len(experiments) < min(count, len(disputed)):
        claims.append(Claim("note", "Every other experiment would divide the models as one of these does."))
    found = Suggestions(size, int(fresh.sum()), experiments, claims)
    keep(found, folder)
    if run.interrupted:
        raise Interrupted(found)
    return found


def _votes(ensemble: Committee, conditions: list[Condition], nodes: list[str], stage: Stage) -> Codes:
    """(models, experiments), for the models that there is time for."""
    size = len(ensemble.models)
    step = int(np.clip(TASK_CONDITIONS // len(conditions), 1, -(-size // 4)))
    groups = [slice(first, first + step) for first in range(0, size, step)]
    codes, done = np.empty((size, len(conditions) * len(nodes)), np.int8), 0
    for votes in stage.run.map(_ask, repeat(ensemble), repeat(conditions), repeat(nodes), groups):
        for own in votes:
            codes[done], done = own, done + 1
        stage.spent = done / size
        stage.show()
    return codes[:done]


def _ask(ensemble: Committee, conditions: list[Condition], nodes: list[str], group: slice) -> list[Codes]:
    votes: list[Codes] = []
    with suppress(Stopped):
        votes += (ensemble.dynamics.outcomes(values).ravel() for values in ensemble.predict(conditions, nodes, group))
    return votes


def _usual_contexts(ensemble: Committee) -> list[Condition]:
    """The settings of the inputs that the study's rows use (without rows, all), or else its named backgrounds."""
    inputs = set(ensemble.dynamics.inputs)
    seen = Counter(frozenset(x for x in condition if x[0] in inputs) for condition, _ in ensemble.measured())
    contexts = [context for context, _ in seen.most_common(MOST_CONTEXTS)] if inputs else []
    if inputs and not contexts and 2 ** len(inputs) <= MOST_CONTEXTS:
        contexts = list(map(frozenset, product(*([(node, 0), (node, 1)] for node in ensemble.dynamics.inputs))))
    return contexts or list(ensemble.backgrounds.values())[:MOST_CONTEXTS] or [frozenset()]


def _entropy(codes: Codes) -> Floats:
    """Of each row, in bits."""
    total = np.zeros(len(codes))
    for outcome in range(codes.min(), codes.max() + 1):
        share = (codes == outcome).mean(1)
        total -= share * np.log2(np.where(share, share, 1))
    return total


def _batch(codes: Codes, count: int) -> Iterator[tuple[int, float, float]]:
    """Greedily by gain: the share of the variance of all predictions that lies between an experiment's outcomes.

    Each pick then discounts the others by the share of their entropy that its result would settle. Conditioning
    on the whole batch would be exact, but six experiments tell some dozens of models apart, and could rank no seventh.
    """
    if not len(codes):
        return
    alike = np.zeros((codes.shape[1],) * 2)  # the covariance of each two models over all experiments
    for first in range(0, len(codes), MOST_SPLITS):
        centred = (part := codes[first : first + MOST_SPLITS]) - part.mean(1, keepdims=True)
        alike += centred.T @ centred
    distinct = np.sort(np.unique(codes.view(f"V{codes.shape[1]}"), return_index=True)[1])
    rows = distinct[np.sort(np.argsort(-_entropy(codes[distinct]).round(9), kind="stable")[:MOST_SPLITS])]
    splits, gain = codes[rows], np.zeros(len(rows))
    for voted in (splits == outcome for outcome in np.unique(splits)):
        gain += (voted @ alike * voted).sum(1) / np.maximum(voted.sum(1), 1) / alike.trace()
    entropy = _entropy(splits)
    for _ in range(count):
        if gain.max() <= 0:
            return
        best = int(np.argmax(gain >= gain.max() * (1 - TIE)))
        yield int(rows[best]), round(float(entropy[best]), 4), float(f"{gain[best]:.4g}")
        sides = (splits[best] == outcome for outcome in np.unique(splits[best]))
        gain *= sum(side.mean() * _entropy(splits[:, side]) for side in sides) / entropy
