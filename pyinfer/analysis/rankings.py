"""How well a screen agrees with the lab: with known synergies, and with measured effects."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pyinfer.analysis.committee import Committee, grouped, voters
from pyinfer.analysis.dynamics import Floats
from pyinfer.formats.evidence.designs import read_effects
from pyinfer.formats.table import source_name
from pyinfer.model.analyses import DIGITS, Ranking, Screen, Separation
from pyinfer.model.evidence import Condition, overlay
from pyinfer.model.findings import Claim
from pyinfer.model.options import Source
from pyinfer.model.readouts import Readout
from pyinfer.runtime.errors import InputError, listing

MEASURES = ("share", "bliss", "additivity")


def against_known(found: Screen, known: Mapping[str, Sequence[tuple[str, ...]]]) -> tuple[list[Ranking], list[Claim]]:
    """Each list against each background and measure. A pair that was tried and is not listed counts as no synergy."""
    rankings, claims = [], []
    tried = grouped((row for row in found.rows() if row.second) if known else (), lambda row: row.background)
    for name, pairs in known.items():
        untried: dict[tuple[str, ...], None] = {}
        for background in found.backgrounds:
            rows = {tuple(sorted(row[1:3])): row for row in tried.get(background.name, ())}
            untried |= dict.fromkeys(pair for pair in pairs if pair not in rows)
            for measure in (*MEASURES, *(f"{m}_vs_reference" for m in MEASURES if found.reference)):
                sign = 1 if measure.startswith("share") or found.goal == "raise" else -1
                scores = {pair: sign * x for pair, row in rows.items() if (x := getattr(row, measure)) is not None}
                labels = np.array(list(map(set(pairs).__contains__, scores)), bool)
                rankings.append(_ranking(name, background.name, measure, np.array(list(scores.values())), labels))
        if untried:
            names = listing("~".join(pair) for pair in untried)
            claims.append(
                Claim("note", f"{name} lists pairs that were not tried, and the areas leave them out: {names}.")
            )
    return rankings, claims


def _ranking(against: str, background: str, measure: str, scores: Floats, labels: Any) -> Ranking:
    """Scores that are all alike rank nothing, so they get no areas."""
    from sklearn.metrics import average_precision_score, roc_auc_score

    areas: Sequence[float | None] = (None, None)
    if labels.any() and not labels.all() and np.ptp(scores):
        areas = [round(float(area(labels, scores)), DIGITS) for area in (roc_auc_score, average_precision_score)]
    return Ranking(against, background, measure, len(labels), int(labels.sum()), *areas)


def against_measured(
    ensemble: Committee, readout: Readout, contexts: Mapping[str, Condition], table: Source, goal: str
) -> tuple[list[Separation], list[Ranking]]:
    """Both ways round: the measurements against predicted hits, and the predictions against the measured direction."""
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
        whole = ensemble.read_condition(cells, where)
        references: list[Condition] = [frozenset(), frozenset()]
        if additive:
            parts = ensemble.split_drugs(cells)
            references = [part for cell in parts if (part := ensemble.read_condition([cell], where))]
            references = references if len(references) == 2 else [frozenset([clamp]) for clamp in whole]
            if len(references) != 2:
                raise InputError("additivity is measured on pairs; give two perturbations, or a column for each", where)
        conditions += [overlay(context, treatment) for treatment in (whole, *references)]
        names.append(name)
    # Signs are turned so that more is always further towards the goal.
    sign = -1 if goal == "lower" else 1
    levels = sign * np.array(list(ensemble.read(readout, conditions))).reshape(-1, len(rows), 3)
    gains, observed = levels[..., 0] - levels[..., 1:].max(-1), sign * np.array([row.value for row in rows])
    hits, predicted = np.median(voters(gains), axis=0) > 10.0**-DIGITS, gains.mean(0).round(DIGITS)
    groups = list(grouped(range(len(rows)), names.__getitem__).items())
    groups += [("all", list(range(len(rows))))] * (len(groups) > 1)
    measure = "additivity" if additive else "effect"
    return (
        [_separation(name, predicted[own], hits[own], observed[own]) for name, own in groups],
        [_ranking(source_name(table), name, measure, predicted[own], observed[own] > 0) for name, own in groups],
    )


def _separation(name: str, predicted: Floats, hits: Any, observed: Floats) -> Separation:
    from scipy.stats import mannwhitneyu, spearmanr

    area = p_value = correlation = None
    if hits.any() and not hits.all() and np.ptp(observed):
        test = mannwhitneyu(observed[hits], observed[~hits])
        area, p_value = float(test.statistic / hits.sum() / (~hits).sum()), float(test.pvalue)
    if np.ptp(predicted) and np.ptp(observed):
        correlation = float(spearmanr(predicted, observed).statistic)
    return Separation(name, len(hits), int(hits.sum()), area, p_value, correlation)
