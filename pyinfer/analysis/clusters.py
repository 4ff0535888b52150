"""Distances between models, their clusters and map, and the sets of features that tell a cluster from the rest."""

import math
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pyinfer.runtime.errors import InputError

Layout = Literal["mds", "tsne", "umap"]
Floats = NDArray[np.float64]
Labels = NDArray[np.intp]

MOST_CLUSTERS = 15
LEAST_SILHOUETTE = 0.1  # below it, no division is better than none
LARGEST_SET, BEAM = 5, 200
INSIDE, OUTSIDE = 0.8, 0.05  # the least share of a cluster that has a distinguishing set, and the most of the rest


def jaccard_distances(matrix: Any) -> Floats:
    """Between the rows of a sparse 0/1 matrix.

    >>> jaccard_distances(csr_array([[1, 1, 0], [0, 1, 0], [0, 0, 0]])).tolist()
    [[0.0, 0.5, 1.0], [0.5, 0.0, 1.0], [1.0, 1.0, 0.0]]
    """
    shared = (matrix @ matrix.T).toarray().astype(np.float64)
    either = shared.diagonal()[:, None] + shared.diagonal() - shared
    distances: Floats = (either - shared) / np.maximum(either, 1)
    return distances


def divide(distances: Floats, wanted: int | None) -> Labels:
    """Ward's hierarchy, cut into the `wanted` number of clusters or where the silhouette is best.

    The square root of the Jaccard distance is Euclidean, as Ward's method needs.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    best, labels = LEAST_SILHOUETTE, np.ones(len(distances), np.int32)
    if len(distances) > 1:
        tree = linkage(np.sqrt(squareform(distances, checks=False)), "ward")
        if wanted:
            return fcluster(tree, wanted, "maxclust").astype(np.intp) - 1
        for count in range(2, min(MOST_CLUSTERS, math.isqrt(len(distances))) + 1):
            cut = fcluster(tree, count, "maxclust")
            if cut.max() > 1 and (width := silhouette(distances, cut.astype(np.intp) - 1)) > best:
                best, labels = width, cut
    return labels.astype(np.intp) - 1


def silhouette(distances: Floats, labels: Labels) -> float:
    """Rousseeuw's mean width. scikit-learn has it and the scaling below, but takes a second to import."""
    sizes, own = np.bincount(labels), (np.arange(len(labels)), labels)
    totals = distances @ np.eye(len(sizes))[labels]
    inside, means = totals[own] / np.maximum(sizes[labels] - 1, 1), totals / sizes
    means[own] = math.inf
    outside = means.min(1)
    return float(np.mean((sizes[labels] > 1) * (outside - inside) / np.maximum(inside, outside).clip(1e-300)))


def profiles(matrix: Any, labels: Labels) -> Floats:
    """(clusters, features): the share of each cluster's models that have each feature."""
    members = csr_array((np.ones(len(labels), np.float32), (labels, np.arange(len(labels)))))
    shares: Floats = (members @ matrix).toarray().astype(np.float64) / np.bincount(labels)[:, None]
    return shares


def likeness(matrix: Any, shares: Floats) -> Floats:
    """(models, clusters): about the mean Jaccard similarity of each model to the members of each cluster."""
    shared = matrix @ shares.T
    similarity: Floats = shared / np.maximum(matrix.sum(1)[:, None] + shares.sum(1) - shared, 1e-9)
    return similarity


def lay_out(distances: Floats, layout: Layout, seed: int) -> tuple[str, Floats]:
    """The method that was used, and two coordinates per model."""
    count, seed = len(distances), seed % 2**32
    if not distances.any():
        return "mds", np.zeros((count, 2))
    if layout == "mds" or count < 5:
        return "mds", _scaled(distances)
    if layout == "tsne":
        from sklearn.manifold import TSNE

        model = TSNE(metric="precomputed", init="random", perplexity=min(30, count / 3), random_state=seed)
        return layout, model.fit_transform(distances)
    with warnings.catch_warnings(action="ignore"):  # about features of UMAP that are not used here
        try:
            from umap import UMAP
        except ImportError:
            raise InputError("--map umap needs the extra `umap`: pip install umap-learn; or use --map tsne") from None
        model = UMAP(metric="precomputed", init="random", n_neighbors=min(15, count - 1), random_state=seed)
        return layout, model.fit_transform(distances)


def _scaled(distances: Floats) -> Floats:
    """Classical scaling of their square roots; each axis points to its farthest model."""
    from scipy.linalg import eigh

    centred = distances - distances.mean(0) - distances.mean(1, keepdims=True) + distances.mean()
    values, axes = eigh(centred / 2, subset_by_index=(0, 1))
    places: Floats = axes * np.sign(axes[np.abs(axes).argmax(0), (0, 1)]) * np.sqrt(np.maximum(-values, 0))
    return places


class Found(NamedTuple):
    features: tuple[int, ...]
    inside: float
    outside: float


def distinguishing_sets(
    has: NDArray[np.bool_], inside: NDArray[np.bool_], worth: Sequence[float]
) -> Iterator[list[Found]]:
    """Size by size, the sets of columns that most models `inside` have whole and hardly any other has.

    A beam search: it follows the sets that are rarest outside and, among those rare enough, of most total `worth`.
    """

    def bits(values: NDArray[np.bool_]) -> int:
        return int.from_bytes(np.packbits(values).tobytes())

    columns = [(bits(column[inside]), bits(column[~inside])) for column in has.T]
    members, others = int(inside.sum()), int((~inside).sum())
    beam: dict[tuple[int, ...], tuple[int, int]] = {(): (-1, -1)}
    for _ in range(LARGEST_SET):
        found, holders = [], {}
        for chosen, (ours, theirs) in beam.items():
            for new, (with_it, others_with_it) in enumerate(columns):
                if new not in chosen and (grown := tuple(sorted((*chosen, new)))) not in holders:
                    a, b = holders[grown] = ours & with_it, theirs & others_with_it
                    if a.bit_count() >= INSIDE * members:
                        found.append(Found(grown, a.bit_count() / members, b.bit_count() / others))
        found.sort(key=lambda f: (max(f.outside, OUTSIDE), -sum(worth[i] for i in f.features), f.outside - f.inside))
        beam = {f.features: holders[f.features] for f in found[:BEAM]}
        yield [f for f in found if f.outside <= OUTSIDE]
