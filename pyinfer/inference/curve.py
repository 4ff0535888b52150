"""The curve of the best score against the number of changed rules."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pyinfer.model.findings import ROUNDING, Claim, Score
from pyinfer.model.network import Network
from pyinfer.model.results import Point


class Candidate(NamedTuple):
    model: Network  # as searches see it
    changes: int
    score: Score


def corners(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Those that keep the hard rows and beat all with fewer changes. Of equals, the first given."""
    found: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda candidate: candidate.changes):
        score = candidate.score
        if score.broken or (found and found[-1].score.reaches(score.score) and found[-1].score.fits >= score.fits):
            continue
        found[len(found) - bool(found and found[-1].changes == candidate.changes) :] = [candidate]
    return found


def point_claims(curve: Sequence[Point], point: Point) -> tuple[Claim, ...]:
    """For a result that has the model of this point."""
    if point.changes == (top := curve[-1]).changes:
        return ()
    proof = Claim("proved", f"no model with at most {point.changes} changed rules scores higher")
    return *[proof] * point.proved, Claim("note", f"With {top.changes} changed rules a model scores {top.score:.6g}")


def points_of(found: Sequence[Candidate], ceilings: dict[int, float]) -> tuple[Point, ...]:
    """`ceilings` limit the score of the models with at most so many changes."""

    def proved(candidate: Candidate) -> bool:
        limits = (limit for changes, limit in ceilings.items() if changes >= candidate.changes)
        return candidate.score.score >= min(limits, default=float("inf")) - ROUNDING * candidate.score.max_score

    return tuple(Point(c.changes, c.score.score, c.score.rows_met, c.score.fits or proved(c), c.model) for c in found)
