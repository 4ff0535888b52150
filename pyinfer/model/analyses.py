"""What `ensemble`, `screen`, `control` and `suggest` find."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from itertools import chain, combinations, zip_longest
from typing import NamedTuple

from pyinfer.model.display import Displayed
from pyinfer.model.evidence import describe
from pyinfer.model.findings import Claim

MOST_POINTS = 2000  # on the map
DIGITS = 6  # of a screen's figures
Matrix = list[list[float | None]]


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
class Placed:
    model: int
    cluster: int
    x: float
    y: float


@dataclass(frozen=True)
class EnsembleSummary(Displayed):
    models: int
    complete: bool  # these are all fitting models, so frequencies are exact
    mean_jaccard_distance: float
    common: list[str]  # in every model of the ensemble; only `Feature.proof` says whether it must be so
    features: list[Feature]  # most frequent first
    clusters: list[Cluster]
    map_method: str
    points: list[Placed]  # a sample of at most MOST_POINTS models
    claims: list[Claim]

    def proved(self, verdict: str) -> list[str]:
        return [feature.name for feature in self.features if feature.proof == verdict]


@dataclass(frozen=True)
class Background:
    """Matrices are symmetric, over `Screen.perturbations`, and None where a pair was not run."""

    name: str
    baseline: float  # the readout without a perturbation
    effect: Matrix  # readout minus baseline; the diagonal has the single perturbations
    spread: Matrix  # the standard deviation of the effect over models
    additivity: Matrix  # a pair's effect minus that of its better half: the excess over the highest single agent
    bliss: Matrix = field(default_factory=list)  # the excess over independent action; these two are empty without pairs
    share: Matrix = field(default_factory=list)  # of the models in which the pair beats both its halves

    @property
    def matrices(self) -> list[Matrix]:
        return [getattr(self, each.name) for each in fields(self)[2:]]

    @property
    def unmoved(self) -> bool:
        """Nothing that was tried changes the readout in any model."""
        return not any(map(any, chain(self.effect, self.spread)))

    def cell(self, i: int, j: int) -> list[float | None]:
        return [matrix[i][j] if matrix else None for matrix in self.matrices]

    def part(self, kept: list[int]) -> "Background":
        parts = ([[matrix[i][j] for j in kept] for i in kept] if matrix else [] for matrix in self.matrices)
        return Background(self.name, self.baseline, *parts)


@dataclass(frozen=True)
class Ranking:
    """How well one of our measures puts first what the lab found. An area is None if nothing can be told apart."""

    against: str  # the file
    background: str
    measure: str  # a column of screen.tsv
    ranked: int
    positives: int  # those of them that are known synergies, or were measured to move towards the goal
    roc_area: float | None
    pr_area: float | None  # the average precision; by chance it is positives / ranked

    @property
    def undefined(self) -> str:
        """Why there are no areas."""
        if self.roc_area is not None:
            return ""
        if not self.ranked:
            return "none was tried"
        return "all are ranked alike" if 0 < self.positives < self.ranked else "the lab found all alike"


@dataclass(frozen=True)
class Separation:
    """How well the measured effects of one background, or of all, separate the predicted hits from the rest."""

    background: str
    rows: int
    hits: int  # rows in which most models move the readout towards the goal
    roc_area: float | None  # the chance that a hit is measured further towards the goal than another row
    p_value: float | None  # Mann-Whitney, two-sided
    spearman: float | None


class Effect(NamedTuple):
    """One cell of a background's matrices."""

    background: str
    first: str  # perturbation; empty for the baseline
    second: str  # empty unless it is a pair
    readout: float
    effect: float
    spread: float | None
    additivity: float | None
    bliss: float | None = None
    share: float | None = None
    effect_vs_reference: float | None = None  # ours minus the reference ensemble's
    additivity_vs_reference: float | None = None
    bliss_vs_reference: float | None = None
    share_vs_reference: float | None = None


@dataclass(frozen=True)
class Screen(Displayed):
    readout: str  # such as "Proliferation - Apoptosis"
    goal: str  # "lower" or "raise": which single perturbation of a pair is the better
    models: int
    conditions: int
    perturbations: list[str]  # such as "ABI1=0"
    backgrounds: list[Background]
    separation: list[Separation]  # empty without measured effects
    claims: list[Claim]
    drugs: dict[str, str] = field(default_factory=dict)  # the perturbations that are drugs, with their clamps
    reference: list[Background] = field(default_factory=list)  # the same screen of another ensemble
    rankings: list[Ranking] = field(default_factory=list)
    complete: bool = True  # it was not cut short
    interrupted: bool = False

    def __post_init__(self) -> None:
        both = (*self.backgrounds, *self.reference)
        matrices = [matrix for b in both for i, matrix in enumerate(b.matrices) if matrix or i < 3]
        if {size for matrix in matrices for size in (len(matrix), *map(len, matrix))} - {len(self.perturbations)}:
            raise ValueError("the matrices do not match the perturbations")

    def rows(self) -> Iterator[Effect]:
        """In each background the baseline, the single perturbations, and then the pairs."""
        names = self.perturbations
        for b, other in zip_longest(self.backgrounds, self.reference):
            yield Effect(b.name, "", "", b.baseline, 0.0, 0.0, None)
            bliss, share = (matrix or [[None] * len(names)] * len(names) for matrix in (b.bliss, b.share))
            for i, j in chain(((i, i) for i in range(len(names))), combinations(range(len(names)), 2)):
                if (effect := b.effect[i][j]) is not None:
                    labels = b.name, names[i], names[j] * (i != j), round(b.baseline + effect, DIGITS)
                    row = Effect(*labels, effect, b.spread[i][j], b.additivity[i][j], bliss[i][j], share[i][j])
                    yield _versus(row, other.cell(i, j)) if other else row

    @property
    def columns(self) -> tuple[str, ...]:
        """The fields of `Effect` that apply."""
        return tuple(name for name in Effect._fields if self.reference or not name.endswith("_vs_reference"))

    def ranked(self, pairs: Iterable[Effect]) -> list[Effect]:
        """Drug pairs by their share, and then by their Bliss excess."""
        sign = 1 if self.goal == "lower" else -1
        return sorted(pairs, key=lambda row: (-(row.share or 0), sign * (row.bliss or 0)))

    def benefit(self, row: Effect) -> float:
        """How far it moves the readout towards the goal."""
        return -row.effect if self.goal == "lower" else row.effect

    def synergy(self, row: Effect) -> float:
        """What a pair does for the goal beyond its better half. Merely doing less harm than either is none."""
        beyond = (row.additivity or 0.0) * (-1 if self.goal == "lower" else 1)
        return beyond if beyond > 0 and self.benefit(row) > 0 else 0.0

    def strongest(self, most: int) -> "Screen":
        """With only the perturbations that do most for the goal, alone or in a synergy, and then the most harmful."""
        if len(self.perturbations) <= most:
            return self
        best = dict.fromkeys(["", *self.perturbations], (0.0, 0.0))
        for row in self.rows():
            rank = (self.synergy(row), 0.0) if row.second else (max(self.benefit(row), 0.0), abs(row.effect))
            for name in (row.first, row.second):
                best[name] = max(best[name], rank)

        def strength(i: int) -> tuple[float, float]:
            return best[self.perturbations[i]]

        kept = sorted(sorted(range(len(self.perturbations)), key=strength, reverse=True)[:most])
        ours, theirs = ([b.part(kept) for b in each] for each in (self.backgrounds, self.reference))
        text = f"Shown: the strongest {most} of {len(self.perturbations):,} perturbations; screen.tsv has all."
        names = [self.perturbations[i] for i in kept]
        claims = [*self.claims, Claim("note", text)]
        return replace(self, perturbations=names, backgrounds=ours, reference=theirs, claims=claims)


def _versus(row: Effect, theirs: list[float | None]) -> Effect:
    pairs = zip((row.effect, row.additivity, row.bliss, row.share), (theirs[0], *theirs[2:]))
    return Effect._make(
        [*row[:-4], *(None if a is None or b is None else round(a - b, DIGITS) + 0.0 for a, b in pairs)]
    )


@dataclass(frozen=True)
class Intervention:
    background: str
    perturbations: list[str]  # clamps or drugs; none if the target holds as it is
    clamps: dict[str, int]
    share: float  # of the models in which every attractor then shows the target

    @property
    def name(self) -> str:
        return ", ".join(self.perturbations) or "none"


@dataclass(frozen=True)
class Control(Displayed):
    target: dict[str, int]
    max_size: int
    models: int
    backgrounds: list[str]
    interventions: list[Intervention]  # in each background the surest first, and among those the smallest
    complete: bool
    complete_size: int  # no set up to this size is missing; -1 if even the empty one was not tried
    interrupted: bool
    claims: list[Claim]

    @property
    def goal(self) -> str:
        return describe(frozenset(self.target.items()))

    def verdict(self, background: str) -> str:
        """What was found in one background, in words."""
        own = [each for each in self.interventions if each.background == background]
        if not own:
            return f"no set of up to {self.max_size} works" if self.complete else "no set was found so far"
        if not own[0].perturbations and own[0].share == 1:
            return "the target holds without any perturbation"
        sure = f", of which {sum(each.share == 1 for each in own):,} work in every model" * (self.models > 1)
        return f"{len(own):,} minimal set{'s' * (len(own) > 1)}{' so far' * (not self.complete)}{sure}"


@dataclass(frozen=True)
class Suggestion:
    rank: int
    condition: str
    node: str  # the one to measure
    disagreement: float  # the entropy of the models' predictions, in bits
    gain: float  # the share of all disagreement that its result would settle, less what those above it cover
    votes: dict[str, float]  # each predicted outcome, and the share of models behind it

    @property
    def poll(self) -> str:
        return ", ".join(f"{outcome} {share:.0%}" for outcome, share in self.votes.items())


@dataclass(frozen=True)
class Suggestions(Displayed):
    models: int
    candidates: int  # experiments that were compared
    experiments: list[Suggestion]
    claims: list[Claim]
