"""What `ensemble`, `screen` and `suggest` find, and the files in which a result folder keeps it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, combinations
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import msgspec

from pyinfer.formats.results.stored import read_json
from pyinfer.formats.table import format_tsv
from pyinfer.model.display import Displayed
from pyinfer.runtime.files import reading, write_text
from pyinfer.runtime.folders import replacing

FORMAT = 1
CLUSTERS = "clusters.tsv"
FILES = (*(f"{stem}.{end}" for stem in ("ensemble", "screen", "suggestions") for end in ("json", "tsv")), CLUSTERS)
MOST_POINTS = 2000  # on the map
MOST_STORED = 200  # perturbations in the matrices of screen.json; screen.tsv has all


@dataclass(frozen=True)
class Feature:
    """Something that a model has or lacks."""

    kind: str  # "edge", "term" (a prime implicant of a rule) or "interaction" (of dominant inhibition)
    name: str  # "A -| B", "B <- !A & C" or "ci - EN"
    target: str
    sources: list[str]
    sign: int  # +1 for a term
    frequency: float  # the share of the ensemble's models that have it
    proof: str  # about all fitting models: "given", "forced", "not forced", "impossible"; empty if only sampled


@dataclass(frozen=True)
class DistinguishingSet:
    features: list[str]
    inside: float  # the share of the cluster's models that have them all
    outside: float  # the same for the other models
    score_loss: float  # the mean fall in score when they are knocked out, in a sample of the cluster


@dataclass(frozen=True)
class Cluster:
    id: int  # from 1, largest first
    size: int
    example: int  # its most typical model, counted from 1
    common: list[str]  # in at least 90% of its models
    distinguishing: list[DistinguishingSet]  # most disruptive first


@dataclass(frozen=True)
class Point:
    model: int
    cluster: int
    x: float
    y: float


@dataclass(frozen=True)
class EnsembleSummary(Displayed):
    STEM: ClassVar[str] = "ensemble"

    models: int
    complete: bool  # these are all fitting models, so frequencies are exact
    mean_jaccard_distance: float
    common: list[str]  # in every model of the ensemble; only `Feature.proof` says whether it must be so
    features: list[Feature]  # most frequent first
    clusters: list[Cluster]
    map_method: str
    points: list[Point]  # a sample of at most MOST_POINTS models
    claims: list[str]

    def proved(self, verdict: str) -> list[str]:
        return [feature.name for feature in self.features if feature.proof == verdict]

    def tables(self) -> dict[str, str]:
        header = ("kind", "name", "target", "frequency", "proof")
        features = format_tsv(header, ([getattr(f, column) for column in header] for f in self.features))
        columns = ("cluster", "size", "role", "features", "inside", "outside", "score_loss")
        return {"ensemble.tsv": features, CLUSTERS: format_tsv(columns, self._cluster_rows())}

    def _cluster_rows(self) -> Iterator[tuple[object, ...]]:
        for c in self.clusters:
            yield c.id, c.size, "common", "; ".join(c.common), "", "", ""
            for s in c.distinguishing:
                yield c.id, c.size, "distinguishing", "; ".join(s.features), s.inside, s.outside, s.score_loss


@dataclass(frozen=True)
class Background:
    """Matrices are symmetric, over `Screen.perturbations`, and None where a pair was not run."""

    name: str
    baseline: float  # the readout without a perturbation
    effect: list[list[float | None]]  # readout minus baseline; the diagonal has the single perturbations
    spread: list[list[float | None]]  # the standard deviation of the effect over models
    additivity: list[list[float | None]]  # a pair's effect minus that of its better half


@dataclass(frozen=True)
class Separation:
    """How well predictions separate the measured effects of one background, or of all."""

    background: str
    rows: int
    hits: int  # rows predicted to move the readout towards the goal
    roc_area: float | None  # the chance that a hit is measured further towards the goal than another row
    p_value: float | None  # Mann-Whitney, two-sided
    spearman: float | None


@dataclass(frozen=True)
class Screen(Displayed):
    STEM: ClassVar[str] = "screen"

    readout: str  # such as "Proliferation - Apoptosis"
    goal: str  # "lower" or "raise": which single perturbation of a pair is the better
    models: int
    conditions: int
    perturbations: list[str]  # such as "ABI1=0"
    backgrounds: list[Background]
    separation: list[Separation]  # empty without measured effects
    claims: list[str]

    def __post_init__(self) -> None:
        matrices = [matrix for b in self.backgrounds for matrix in (b.effect, b.spread, b.additivity)]
        if {size for matrix in matrices for size in (len(matrix), *map(len, matrix))} - {len(self.perturbations)}:
            raise ValueError("the matrices do not match the perturbations")

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """Background, first and second perturbation, readout, effect, spread and additivity; singles first."""
        names = self.perturbations
        for b in self.backgrounds:
            yield b.name, "", "", b.baseline, 0.0, 0.0, None
            for i, j in chain(((i, i) for i in range(len(names))), combinations(range(len(names)), 2)):
                if (effect := b.effect[i][j]) is not None:
                    level, second = round(b.baseline + effect, 6), names[j] * (i != j)
                    yield b.name, names[i], second, level, effect, b.spread[i][j], b.additivity[i][j]

    def tables(self) -> dict[str, str]:
        header = ("background", "first", "second", "readout", "effect", "spread", "additivity")
        return {"screen.tsv": format_tsv(header, self.rows())}

    def strongest(self, most: int = MOST_STORED) -> "Screen":
        """With only the perturbations that have the largest effects, alone or in a pair."""
        if len(self.perturbations) <= most:
            return self

        def strength(i: int) -> float:
            added = (abs(value or 0) for b in self.backgrounds for value in (b.effect[i][i], *b.additivity[i]))
            return max(added) + max(abs(b.effect[i][i] or 0) for b in self.backgrounds)

        kept = sorted(sorted(range(len(self.perturbations)), key=strength, reverse=True)[:most])
        backgrounds = [
            Background(b.name, b.baseline, *([[m[i][j] for j in kept] for i in kept] for m in matrices))
            for b in self.backgrounds
            for matrices in [(b.effect, b.spread, b.additivity)]
        ]
        claim = f"Shown: the strongest {most} of {len(self.perturbations):,} perturbations; the table has all."
        names = [self.perturbations[i] for i in kept]
        return replace(self, perturbations=names, backgrounds=backgrounds, claims=[*self.claims, claim])


@dataclass(frozen=True)
class Suggestion:
    rank: int
    condition: str
    node: str  # the one to measure
    disagreement: float  # the entropy of the models' predictions, in bits
    gain: float  # the share of all disagreement that its result would settle, less what those above it cover
    votes: dict[str, float]  # each predicted outcome, and the share of models behind it


@dataclass(frozen=True)
class Suggestions(Displayed):
    STEM: ClassVar[str] = "suggestions"

    models: int
    candidates: int  # experiments that were compared
    experiments: list[Suggestion]
    claims: list[str]

    def tables(self) -> dict[str, str]:
        header = ("Rank", "Perturbation", "Observed node", "Disagreement", "Gain", "Predictions")
        rows = (
            (s.rank, s.condition, s.node, s.disagreement, s.gain, ", ".join(f"{k} {v:.0%}" for k, v in s.votes.items()))
            for s in self.experiments
        )
        return {"suggestions.tsv": format_tsv(header, rows)}


Analysis = TypeVar("Analysis", EnsembleSummary, Screen, Suggestions)


def plain(value: Any) -> Any:
    """As JSON values."""
    return msgspec.to_builtins(value, enc_hook=lambda number: number.item())  # numpy's


def write_analysis(found: Analysis, folder: Path) -> list[Path]:
    stored = found.strongest() if isinstance(found, Screen) else found
    text = json.dumps({"format": FORMAT, **plain(stored)}, allow_nan=False, ensure_ascii=False) + "\n"
    texts = found.tables() | {f"{found.STEM}.json": text}
    with replacing(folder) as staging:
        for name, content in texts.items():
            write_text(staging / name, content)
    return [folder / name for name in texts]


def read_analysis(kind: type[Analysis], folder: Path) -> Analysis | None:
    """Such as ``read_analysis(Screen, folder)``; None if that analysis has not been run there."""
    if not (path := folder / f"{kind.STEM}.json").exists():
        return None
    with reading(path, "delete it, or run the command that wrote it again"):
        return msgspec.convert(read_json(path, FORMAT), kind)
