"""What is settled about a result. The report and the terminal both go by it, so neither doubts what was proved."""

from pyinfer.model.findings import Claim
from pyinfer.model.results import Result

# Release 0.1.0 stored these for perfect fits too. Its wording can no longer change.
RELEASED_DOUBTS = {
    "a longer search may fit better, and other models fit as well": "other models may score as well",
    "proves nothing about better or smaller models": "proves nothing about smaller models",
    "; none is proved best": "",
}


def has_ceiling(result: Result) -> bool:
    """Whether a limit below full marks was proved."""
    return result.ceiling is not None and result.ceiling < result.max_score


def impossible(result: Result) -> bool:
    """Whether it was proved that no model fits."""
    return not result.fits and (result.exact == "unsatisfiable" or bool(result.conflicts) or has_ceiling(result))


def optimal(result: Result) -> bool:
    """Whether it was proved that no model scores higher."""
    return result.fits or (result.score is not None and result.ceiling is not None and result.score >= result.ceiling)


def claims_of(result: Result) -> list[Claim]:
    """Without what would seem to contradict the result."""
    claims = []
    for claim in result.claims:
        text = claim.text + " This one takes longer." * (result.fits and claim.status == "proved" and bool(claim.scope))
        for doubt, kept in RELEASED_DOUBTS.items() if optimal(result) else ():
            text = text.replace(doubt, kept)
        claims.append(Claim(claim.status, text, claim.scope))
    return claims
