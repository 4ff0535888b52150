"""Runs a screen's conditions in all models, and sums up each pair against its halves."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from pyinfer.analysis.committee import Committee
from pyinfer.analysis.dynamics import Floats
from pyinfer.dynamics.lanes import LANES
from pyinfer.model.analyses import DIGITS, Background
from pyinfer.model.evidence import Condition, overlay
from pyinfer.model.readouts import Readout
from pyinfer.runtime.run import Run, Stage
from pyinfer.runtime.stopping import Stopped

MODELS_PER_TASK = 25
TIE = 1e-9  # readouts closer than this are equal


class Cell(NamedTuple):
    """A pair, by the positions of its halves."""

    first: int
    second: int
    clamps: Condition


class Design(NamedTuple):
    readout: Readout
    goal: str
    contexts: Mapping[str, Condition]
    treatments: Sequence[Condition]
    pairs: Sequence[Cell]
    batch: int  # pairs per task

    @property
    def conditions(self) -> int:
        return len(self.contexts) * (1 + len(self.treatments) + len(self.pairs))


class Measurement(NamedTuple):
    backgrounds: list[Background]
    models: int
    conditions: int
    complete: bool


def foretell(ensemble: Committee, design: Design, run: Run, models: int) -> None:
    context, middle = next(iter(design.contexts.values())), len(design.pairs) // 2
    sample = [pair.clamps for pair in design.pairs[middle : middle + LANES]] or design.treatments[:LANES]
    conditions = [overlay(context, clamps) for clamps in sample]
    seconds = ensemble.forecast(conditions, design.readout.nodes, design.conditions, models, run.stop)
    tasks = len(design.contexts) * max(models // MODELS_PER_TASK, len(design.pairs) // design.batch, 1)
    run.foretell(seconds / min(tasks, run.jobs), "the screen", "--perturb, --singles or --models would shorten it")


def measure(ensemble: Committee, design: Design, stage: Stage) -> Measurement:
    """First the singles, model by model, and then the pairs, batch by batch; so a cut leaves fewer of either."""
    run, contexts = stage.run, list(design.contexts.values())
    groups = [slice(first, first + MODELS_PER_TASK) for first in range(0, len(ensemble.models), MODELS_PER_TASK)]
    cost = len(ensemble.models) * design.conditions
    done: list[list[Floats]] = [[] for _ in contexts]
    tasks: list[Any] = [(ensemble, g, design.readout, c, design.treatments) for g in groups for c in contexts]
    for number, levels in enumerate(run.map(_singles, *zip(*tasks))):
        done[number % len(contexts)] += levels
        stage.spent += len(levels) * (1 + len(design.treatments)) / cost
        stage.show()
        if len(levels) < len(range(len(ensemble.models))[groups[number // len(contexts)]]):
            break
    if not (models := min(map(len, done))):
        return Measurement([], 0, 0, False)
    singles = [np.array(levels[:models]) for levels in done]
    batches = [design.pairs[first : first + design.batch] for first in range(0, len(design.pairs), design.batch)]
    sign, sums = -1 if design.goal == "lower" else 1, [np.empty((3, 0))]
    tasks = [(ensemble, design.readout, sign, c, own, batch) for c, own in zip(contexts, singles) for batch in batches]
    for part in takewhile(np.size, run.map(_pairs, *zip(*tasks)) if models == len(ensemble.models) else ()):
        sums.append(part)
        stage.spent += models * part.shape[1] / cost
        stage.show()
    means, size, span = np.concatenate(sums, axis=1), len(design.pairs), ensemble.span(design.readout)
    backgrounds = [
        _background(name, own, design.pairs, means[:, b * size : (b + 1) * size], sign, span)
        for b, (name, own) in enumerate(zip(design.contexts, singles))
    ]
    conditions = design.conditions - len(contexts) * size + means.shape[1]
    return Measurement(
        backgrounds, models, conditions, (models, conditions) == (len(ensemble.models), design.conditions)
    )


def _singles(
    ensemble: Committee, group: slice, readout: Readout, context: Condition, treatments: Sequence[Condition]
) -> list[Floats]:
    """For each model that there was time for: the readout in the background, and then under each treatment."""
    found = []
    with suppress(Stopped):
        for levels in ensemble.read(readout, [context, *(overlay(context, each) for each in treatments)], group):
            found.append(levels)
    return found


def _pairs(
    ensemble: Committee, readout: Readout, sign: int, context: Condition, singles: Floats, pairs: Sequence[Cell]
) -> Floats:
    """(3, pairs): the mean effect, the mean of its square, and the share that beats both halves; empty if stopped."""
    halves, sums = np.array([pair[:2] for pair in pairs]).T + 1, np.zeros((3, len(pairs)))
    try:
        for own, levels in zip(singles, ensemble.read(readout, [overlay(context, pair.clamps) for pair in pairs])):
            sums += (effects := levels - own[0], effects**2, sign * levels > (sign * own[halves]).max(0) + TIE)
    except Stopped:
        return np.empty((3, 0))
    return sums / len(singles)


def _background(
    name: str, singles: Floats, pairs: Sequence[Cell], means: Floats, sign: int, span: tuple[float, float]
) -> Background:
    """`means` is from `_pairs`, for the first of the `pairs`."""
    baseline, effects = singles[:, 0].mean(), singles[:, 1:] - singles[:, :1]
    alone, size = effects.mean(0), effects.shape[1]
    first, second = np.array([pair[:2] for pair in pairs[: means.shape[1]]], np.int64).reshape(-1, 2).T

    def matrix(values: Floats, diagonal: Floats | None = None) -> Any:
        cells = np.full((size, size), None)
        cells[first, second] = cells[second, first] = (values.round(DIGITS) + 0.0).astype(object)
        if diagonal is not None:
            np.fill_diagonal(cells, (diagonal.round(DIGITS) + 0.0).astype(object))
        return cells.tolist()

    def left(effect: Floats) -> Floats:
        """The part of the readout's range that still lies between it and the goal: under `lower`, the growth."""
        return sign * (span[sign > 0] - baseline - effect) / (span[1] - span[0] or 1)  # type: ignore[no-any-return]

    return Background(
        name,
        round(float(baseline), DIGITS) + 0.0,
        matrix(means[0], alone),
        matrix(np.sqrt(np.maximum(means[1] - means[0] ** 2, 0)), effects.std(0)),
        matrix(means[0] - sign * np.maximum(sign * alone[first], sign * alone[second])),
        matrix(-sign * (left(means[0]) - left(alone[first]) * left(alone[second]))) if pairs else [],
        matrix(means[2]) if pairs else [],
    )
