"""A multi-level model against a specification."""

from collections.abc import Iterator, Mapping
from typing import Any

from pyinfer.dynamics.attractors import mean_activity
from pyinfer.dynamics.multilevel import MAX_STEPS, settle
from pyinfer.evidence.levels import Levels
from pyinfer.formats.models.boolean_encoding import LevelEncoding
from pyinfer.model.findings import RowScore, Score
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.ordinal import ordinal_metrics


def _settled(model: MultilevelNetwork, block: Levels) -> Iterator[tuple[Mapping[str, int], int, str]]:
    """For each experiment: the levels, the period of the run, and a remark on it."""
    found = settle(model, [assay.held for assay in block.rows])
    for levels, period in zip(found.levels.tolist(), found.period.tolist()):
        remark = {0: f"; no state recurred in {MAX_STEPS} steps", 1: ""}.get(period, f"; mean over a cycle of {period}")
        yield dict(zip(model.nodes, levels)), period, remark


def _trapped(model: MultilevelNetwork, block: Levels) -> Iterator[tuple[Mapping[str, int], int, str]]:
    """The same for a logical model, which has no run: means over its minimal trap spaces, rounded half up."""
    code = LevelEncoding(model)
    for assay in block.rows:
        read = [reading.node for reading in assay.readings]
        activity = mean_activity(code.network, code.clamps(assay.held), code.nodes_of(read))
        means = {node: code.level(node, activity) for node in read}
        varying = [
            f"{node} {mean:.3g}" for node, mean in means.items() if any(activity[x] % 1 for x in code.nodes_of([node]))
        ]
        remark = f"; means over the minimal trap spaces: {', '.join(varying)}" * bool(varying)
        yield {node: int(mean + 0.5) for node, mean in means.items()}, 1, remark


def score(model: MultilevelNetwork, block: Levels) -> Score:
    """The score is quadratic weighted kappa over all readings; each row scores 1 if its level is met."""
    found = list((_trapped if model.logical else _settled)(model, block))
    rows, pairs = [], []
    errors: dict[str, list[int]] = {}
    for assay, (levels, _, remark) in zip(block.rows, found):
        condition = ", ".join(f"{node}={level}" for node, level in assay.held.items())
        note = assay.name.strip("|") + remark
        for row, node, wanted in assay.readings:
            level = levels[model.variable(node).name]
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
                    kind=block.kind,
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
        "experiments": len(block.rows),
        "cycling": sum(period > 1 for _, period, _ in found),
        "unsettled": sum(period == 0 for _, period, _ in found),
        "notes": list(block.notes),
    }
    value = 1.0 if metrics["qwk"] is None else metrics["qwk"]
    return Score(value, block.max_score, metrics["accuracy"] == 1, tuple(rows), metrics)
