"""Agreement between expected and predicted levels."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def kappa(expected: ArrayLike, predicted: ArrayLike) -> float | None:
    """Quadratic weighted kappa. None if both are one and the same level throughout.

    >>> kappa([0, 1, 2, 2], [0, 1, 2, 1])
    0.8
    """
    y, p = np.asarray(expected, np.int64), np.asarray(predicted, np.int64)
    chance = len(y) * int(y @ y + p @ p) - 2 * int(y.sum()) * int(p.sum())
    return 1 - len(y) * int((y - p) @ (y - p)) / chance if chance else None


def ordinal_metrics(expected: ArrayLike, predicted: ArrayLike) -> dict[str, Any]:
    """Accuracy, kappa, Kendall's tau-b, F1 by support, multiclass MCC, mean absolute error and the confusion matrix.

    A figure that is undefined is None. The matrix has a row for each expected level.
    """
    y, p = np.asarray(expected, np.int64), np.asarray(predicted, np.int64)
    levels = np.union1d(y, p)
    counts = np.zeros((len(levels), len(levels)))
    np.add.at(counts, (np.searchsorted(levels, y), np.searchsorted(levels, p)), 1)
    n, wanted, got, hits = len(y), counts.sum(1), counts.sum(0), counts.diagonal()
    # Twice the pairs of rows that differ in the expected level, times the same for the predicted one.
    spread = math.sqrt((n * n - wanted @ wanted) * (n * n - got @ got))
    order = np.sign(levels[:, None] - levels)
    return {
        "accuracy": float(hits.sum() / n),
        "qwk": kappa(y, p),
        "kendall_tau": float((counts * (order @ counts @ order.T)).sum() / spread) if spread else None,
        "f1": float(wanted @ (2 * hits / (wanted + got)) / n),
        "mcc": float((hits.sum() * n - wanted @ got) / spread) if spread else 0.0,
        "mae": float(np.abs(y - p).mean()),
        "confusion": {"levels": levels.tolist(), "counts": counts.astype(int).tolist()},
    }
