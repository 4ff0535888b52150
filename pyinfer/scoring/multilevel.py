"""A multi-level model against a specification, and the best that any model could do."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pyinfer.dynamics.multilevel import MAX_STEPS, settle
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.network import Edge
from pyinfer.model.ordinal import kappa, ordinal_metrics
from pyinfer.model.results import Conflict, RowScore, Score
from pyinfer.model.specification import MultilevelStudy, Reading
from pyinfer.runtime.errors import InputError

SIGNS_TABLE = 1 << 16  # a function with more input combinations is taken to act as its relationships say


def score(model: MultilevelNetwork, study: MultilevelStudy) -> Score:
    """The score is quadratic weighted kappa over all readings; each row scores 1 if its level is met."""
    found = settle(model, [assay.held for assay in study.experiments])
    rows, pairs = [], []
    errors: dict[str, list[int]] = {}
    for assay, levels, period in zip(study.experiments, found.levels, found.period):
        condition = ", ".join(f"{node}={level}" for node, level in assay.held.items())
        remark = {0: f"; no state recurred in {MAX_STEPS} steps", 1: ""}.get(period, f"; mean over a cycle of {period}")
        note = assay.name.strip("|") + remark
        for row, node, wanted in assay.readings:
            level = int(levels[model.index[model.variable(node).name]])
            met = float(level == wanted)
            rows.append(
                RowScore(
                    row,
                    condition,
                    node,
                    str(wanted),
                    level,
                    1.0,
                    met,
                    met,
                    note=note,
                    kind="levels",
                    met=level == wanted,
                )
            )
            pairs.append((wanted, level))
            errors.setdefault(node, []).append(level - wanted)
    metrics: dict[str, Any] = ordinal_metrics(*zip(*pairs)) | {
        "node_errors": {
            node: {"rows": len(e), "met": e.count(0), "mae": sum(map(abs, e)) / len(e), "bias": sum(e) / len(e)}
            for node, e in errors.items()
        },
        "experiments": len(study.experiments),
        "cycling": int((found.period > 1).sum()),
        "unsettled": int((found.period == 0).sum()),
        "notes": list(study.notes),
    }
    value = 1.0 if metrics["qwk"] is None else metrics["qwk"]
    return Score(
        value, study.max_score, metrics["accuracy"] == 1, tuple(rows), metrics, tuple(_violations(model, study))
    )


def _violations(model: MultilevelNetwork, study: MultilevelStudy) -> Iterator[str]:
    yield from (f"{edge} goes against the signs of the network" for edge in wrong_signs(model, study.network))
    constants = study.network.constants.items()
    yield from (
        f"{node} is not the constant {level}" for node, level in constants if model.constants.get(node) != level
    )
    if study.fixed:
        changed = model.changed_from(study.draft or study.network)
        yield from (f"the target function of {node} is fixed" for node in changed if node in study.fixed)


def wrong_signs(model: MultilevelNetwork, network: MultilevelNetwork) -> Iterator[Edge]:
    """Where a target function acts with a sign that the network gives only the other way round."""
    known = set(network.edges())
    for node, name in enumerate(model.nodes):
        try:
            effects = model.effects(node, SIGNS_TABLE) if model.variables[node].target else None
        except InputError:  # it divides by zero at levels that no experiment reaches
            effects = None
        for source, sign in model.regulators[node] if effects is None else sorted(effects):
            edge = Edge(model.nodes[source], name, sign)
            if edge not in known and edge._replace(sign=-sign) in known:
                yield edge


class Ceiling(NamedTuple):
    kappa: float  # no model scores higher
    met: int  # no model meets more rows
    conflicts: tuple[Conflict, ...]
    drop: tuple[str, ...]  # the fewest rows whose removal ends these conflicts


class _Group(NamedTuple):
    """Readings of one variable under one condition, for which any model predicts a single level."""

    readings: list[Reading]
    levels: range  # that it can take
    reason: str


def ceiling(study: MultilevelStudy) -> Ceiling:
    """What contradictory rows prove, whatever the target functions are."""
    groups = _groups(study)
    conflicts: list[Conflict] = []
    drop: list[str] = []
    for readings, levels, reason in groups:
        possible: dict[int, list[str]] = {}
        for row, node, level in readings:
            if level in levels:
                possible.setdefault(level, []).append(row)
            else:
                conflicts.append(Conflict((row,), (reason,), f"row {row} expects {node} at {level}, but {reason}"))
                drop.append(row)
        ranked = sorted(possible.items(), key=lambda item: -len(item[1]))
        for level, rows in ranked[1:]:
            common, (other, *_) = ranked[0]
            expect = f"expect {readings[0].node} at {common} and at {level} under the same perturbations"
            conflicts += [Conflict((other, row), (), f"rows {other} and {row} {expect}") for row in rows]
            drop += rows
    total = sum(len(group.readings) for group in groups)
    return Ceiling(_best_kappa(groups) if drop else 1.0, total - len(drop), tuple(conflicts), tuple(drop))


def _groups(study: MultilevelStudy) -> list[_Group]:
    network, groups = study.network, {}
    for assay in study.experiments:
        condition = network.condition(assay.held)
        for reading in assay.readings:
            node, variable = reading.node, network.variable(reading.node)
            if (condition, node) not in groups:
                (low, high), reason = variable.range, f"it ranges from {variable.low} to {variable.high}"
                if node in assay.held:
                    low = high = assay.held[node]
                    reason = f"its experiment holds it at {low}"
                elif node in network.constants:
                    low = high = network.constants[node]
                    reason = f"its target function is the constant {low}"
                groups[condition, node] = _Group([], range(low, high + 1), reason)
            groups[condition, node].readings.append(reading)
    return list(groups.values())


def _best_kappa(groups: list[_Group]) -> float:
    """Dinkelbach's iteration: both the error and its value by chance are sums over groups, so this is exact."""
    wanted = np.array([reading.level for group in groups for reading in group.readings])
    sizes = [len(group.readings) for group in groups]
    means = np.array([sum(reading.level for reading in group.readings) for group in groups]) / sizes
    levels = np.arange(max(group.levels.stop for group in groups))
    allowed = np.array([[level in group.levels for level in levels] for group in groups])
    best, ratio = -np.inf, 0.0
    while True:
        cost = (levels - means[:, None]) ** 2 - ratio * (levels - wanted.mean()) ** 2
        value = kappa(wanted, np.repeat(np.where(allowed, cost, np.inf).argmin(1), sizes))
        if value is None or value <= best:
            return 1.0 if value is None else best
        best, ratio = value, 1 - value
