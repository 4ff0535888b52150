"""What is settled about a result. The report and the terminal both go by it, so neither doubts what was proved."""

import re

from pyinfer.model.findings import Claim
from pyinfer.model.results import Result

# A search words its claim before the result is scored, and stored results keep that wording.
DOUBTS = {
    r"^Sampled, not proved: a longer search may fit better, and other models fit as well": "Other models may fit too",
    r"a longer search may fit better": "other models may score as well",
    r"proves nothing about better or smaller models": "proves nothing about smaller models",
    r"; none is proved best$": "",
}


def has_ceiling(result: Result) -> bool:
    """Whether a limit below full marks was proved."""
    return result.ceiling is not None and result.ceiling < result.max_score


def impossible(result: Result) -> bool:
    """Whether it was proved that no model fits."""
    return not result.fits and (result.exact == "unsatisfiable" or bool(result.conflicts) or has_ceiling(result))


def optimal(result: Result) -> bool:
    """Whether no model scores higher; within rounding, which is far less than the lightest row."""
    if result.after is None:
        return False
    lightest = min((row.weight for row in result.after.rows if row.weight), default=0)
    ceiling = result.max_score if result.ceiling is None else result.ceiling
    return result.fits or result.after.score >= ceiling - 1e-9 * lightest


def claims_of(result: Result) -> list[Claim]:
    """Without the doubts that the final score ends."""
    changes = dict(DOUBTS) if optimal(result) else {}
    if result.fits:
        changes[r"^(no model fits within a horizon of \d+ steps\.)$"] = r"\1 This one takes longer."
    claims = []
    for claim in result.claims:
        text = claim.text
        for pattern, replacement in changes.items():
            text = re.sub(pattern, replacement, text)
        claims.append(Claim(claim.status, text, claim.scope))
    return claims
