"""A multi-level model against a specification."""

from typing import Any

from pyinfer.dynamics.multilevel import MAX_STEPS, settle
from pyinfer.evidence.levels import Levels
from pyinfer.model.findings import RowScore, Score
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.ordinal import ordinal_metrics


def score(model: MultilevelNetwork, block: Levels) -> Score:
    """The score is quadratic weighted kappa over all readings; each row scores 1 if its level is met."""
    found = settle(model, [assay.held for assay in block.rows])
    rows, pairs = [], []
    errors: dict[str, list[int]] = {}
    for assay, levels, period in zip(block.rows, found.levels, found.period):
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
        "cycling": int((found.period > 1).sum()),
        "unsettled": int((found.period == 0).sum()),
        "notes": list(block.notes),
    }
    value = 1.0 if metrics["qwk"] is None else metrics["qwk"]
    return Score(value, block.max_score, metrics["accuracy"] == 1, tuple(rows), metrics)
