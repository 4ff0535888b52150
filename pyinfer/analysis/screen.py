"""All single and double perturbations against a readout."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, takewhile
from typing import Any, Literal

import numpy as np

from pyinfer.analysis.committee import Committee, combined, grouped, voters
from pyinfer.analysis.dynamics import Floats
from pyinfer.analysis.predict import spread_claim
from pyinfer.analysis.sources import keep, open_models
from pyinfer.formats.evidence.designs import read_effects
from pyinfer.inference.loading import split_options
from pyinfer.model.analyses import Background, Screen, Separation
from pyinfer.model.evidence import Condition, describe, overlay
from pyinfer.model.options import Source
from pyinfer.runtime.errors import InputError, LimitError
from pyinfer.runtime.run import Run

MAX_CONDITIONS = 1_000_000
MAX_CELLS = 16_000_000  # of the matrices of all backgrounds
BATCH = 4095  # conditions per task; with the baseline they fill whole blocks of lanes
DIGITS = 6


def screen(
    source: Source,
    readout: str,
    *,
    perturb: str | Iterable[str] | None = None,
    backgrounds: str | Iterable[str] | Mapping[str, str] | None = None,
    goal: Literal["lower", "raise"] = "lower",
    singles: bool = False,
    measured: Source | None = None,
    study: Source | None = None,
    models: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
) -> Screen:
    """The mean effect on `readout`, a node or ``"A - B"``, of each perturbation and each pair, in each background.

    `source` is as for `predict`; a result folder gets screen.tsv and screen.json. `measured` is a table of effects
    to compare with.

    >>> found = screen({"A": "1", "B": "1", "Growth": "A | B"}, "Growth", perturb="A KO, B KO")
    >>> found.backgrounds[0].effect, found.backgrounds[0].additivity[0][1]
    ([[0.0, -1.0], [-1.0, 0.0]], -1.0)
    """
    if goal not in ("lower", "raise"):
        raise InputError(f"--goal must be lower or raise, got {goal!r}")
    run = Run(split_options({"jobs": jobs, "cluster": cluster})[1])
    ensemble, folder, complete, claims = open_models(source, study, models)
    nodes = _readout(ensemble, readout)
    perturbations = ensemble.read_perturbations(perturb, but=nodes)
    contexts = ensemble.read_backgrounds(backgrounds) or {"none": frozenset()}
    size = len(perturbations)
    if not size:
        raise InputError("there is nothing to perturb but the readout; name it in --perturb, or choose another")
    if len(contexts) * size**2 > (MAX_CELLS if singles else 2 * MAX_CONDITIONS):
        raise LimitError(
            f"{size:,} perturbations are too many: a screen takes {MAX_CONDITIONS:,} pairs over all backgrounds, or "
            f"{MAX_CELLS**0.5:,.0f} --singles in one. Narrow it with --perturb"
        )
    separation = [] if measured is None else list(_separation(ensemble, nodes, contexts, measured, goal))
    treatments = {(i, i): perturbation for i, perturbation in enumerate(perturbations)}
    for i, j in () if singles else combinations(range(size), 2):
        if both := combined(perturbations[i], perturbations[j]):
            treatments[i, j] = both
    ensemble.caution(list(contexts.values()), nodes)
    listed, count = [frozenset(), *treatments.values()], len(ensemble.models)
    batches = [listed[first : first + BATCH] for first in range(0, len(listed), BATCH)]
    with run:
        tasks = zip(*((ensemble, nodes, context, batch) for context in contexts.values() for batch in batches))
        parts = list(takewhile(lambda _: not run.stop, run.map(_mean_effects, *tasks)))
    if run.interrupted:
        raise KeyboardInterrupt
    means = np.concatenate(parts, axis=1).reshape(3, len(contexts), -1)
    found = Screen(
        " - ".join(nodes),
        goal,
        count,
        len(contexts) * len(listed),
        list(map(describe, perturbations)),
        [_background(name, means[:, b], list(treatments), size, goal) for b, name in enumerate(contexts)],
        separation,
        [*claims, spread_claim(count, complete)],
    )
    keep(found, folder)
    return found


def _readout(ensemble: Committee, text: str) -> list[str]:
    """One node, or two with a minus between them. Names may hold hyphens themselves."""
    if text.strip() not in ensemble.dynamics.names:
        cuts = [
            (text[: m.start()].strip(), text[m.end() :].strip()) for m in re.finditer("[-\N{MINUS SIGN}]| minus ", text)
        ]
        known = [cut for cut in cuts if all(name in ensemble.dynamics.names for name in cut)]
        if len(known) > 1:
            raise InputError(f"{text!r} can be read in several ways; put spaces around the minus", "--readout")
        names = known[0] if known else text.split(" - ", 1)
    else:
        names = [text]
    nodes = [ensemble.dynamics.names.node(name.strip(), "--readout") for name in names]
    ensemble.dynamics.names.check()
    return nodes


def _readings(ensemble: Committee, conditions: Sequence[Condition], nodes: list[str]) -> Iterator[Floats]:
    return (values[:, 0] - values[:, 1:].sum(1) for values in ensemble.predict(conditions, nodes))


def _mean_effects(ensemble: Committee, nodes: list[str], context: Condition, treatments: list[Condition]) -> Floats:
    """(3, treatments): the mean over the models of the readout, of its change and of the square of that."""
    sums = np.zeros((3, len(treatments)))
    for levels in _readings(ensemble, [context, *(overlay(context, each) for each in treatments)], nodes):
        sums += (levels[1:], effects := levels[1:] - levels[0], effects**2)
    return sums / len(ensemble.models)


def _background(name: str, means: Floats, cells: list[tuple[int, int]], size: int, goal: str) -> Background:
    """`means` has the readout, the effect and its square: first unperturbed, then for each cell."""
    effect, spread = np.full((2, size, size), np.nan)
    first, second = np.array(cells).T
    for matrix, values in ((effect, means[1]), (spread, np.sqrt(np.maximum(means[2] - means[1] ** 2, 0)))):
        matrix[first, second] = matrix[second, first] = values[1:]
    additivity = effect - (np.minimum if goal == "lower" else np.maximum).outer(effect.diagonal(), effect.diagonal())
    np.fill_diagonal(additivity, np.nan)
    return Background(name, round(float(means[0, 0]), DIGITS), *map(_listed, (effect, spread, additivity)))


def _listed(matrix: Floats) -> Any:
    cells = (matrix.round(DIGITS) + 0.0).astype(object)
    cells[np.isnan(matrix)] = None
    return cells.tolist()


def _separation(
    ensemble: Committee, nodes: list[str], contexts: Mapping[str, Condition], table: Source, goal: str
) -> Iterator[Separation]:
    rows, additive = read_effects(table)
    if len(contexts) > 1 and (unplaced := next((row for row in rows if not row.background), None)):
        raise InputError(
            "the row names no background, and there are several; fill a column 'Background'", unplaced.where
        )
    conditions: list[Condition] = []
    names = []
    for where, cells, text, _ in rows:
        text = text or next(iter(contexts))
        name, context = (text, contexts[text]) if text in contexts else ensemble.read_background(text, where)
        whole = ensemble.dynamics.condition(cells, where)
        references: list[Condition] = [frozenset(), frozenset()]
        if additive:
            references = [part for cell in cells if (part := ensemble.dynamics.condition([cell], where))]
            references = references if len(references) == 2 else [frozenset([clamp]) for clamp in whole]
            if len(references) != 2:
                raise InputError("additivity is measured on pairs; give two perturbations, or a column for each", where)
        conditions += [overlay(context, treatment) for treatment in (whole, *references)]
        names.append(name)
    # Signs are turned so that more is always further towards the goal.
    sign = -1 if goal == "lower" else 1
    levels = sign * np.array(list(_readings(ensemble, conditions, nodes))).reshape(-1, len(rows), 3)
    gains, observed = levels[..., 0] - levels[..., 1:].max(-1), sign * np.array([row.value for row in rows])
    hits = np.median(voters(gains), axis=0) > 10.0**-DIGITS
    groups = list(grouped(range(len(rows)), names.__getitem__).items())
    for name, members in groups + [("all", list(range(len(rows))))] * (len(groups) > 1):
        yield _compare(name, gains.mean(0).round(DIGITS)[members], hits[members], observed[members])


def _compare(name: str, predicted: Floats, hits: Any, observed: Floats) -> Separation:
    from scipy.stats import mannwhitneyu, spearmanr

    area = p_value = correlation = None
    if hits.any() and not hits.all() and np.ptp(observed):
        test = mannwhitneyu(observed[hits], observed[~hits])
        area, p_value = float(test.statistic / hits.sum() / (~hits).sum()), float(test.pvalue)
    if np.ptp(predicted) and np.ptp(observed):
        correlation = float(spearmanr(predicted, observed).statistic)
    return Separation(name, len(hits), int(hits.sum()), area, p_value, correlation)
