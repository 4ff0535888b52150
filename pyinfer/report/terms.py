"""The field's words, explained beside the sentences that use them."""

import re
from collections.abc import Iterable

# Each term, a pattern for its use, and its meaning.
TERMS = (
    (
        "Ceiling",
        r"\b[Cc]eiling\b",
        "A proved limit on the score of every model that the study allows. Where a model reaches it, none is better.",
    ),
    (
        "Horizon",
        r"\bhorizon\b",
        "The number of update steps for which runs were followed. A claim within a horizon is only about the models "
        "that settle by then.",
    ),
    (
        "A + B, A - B",
        r"\b[Ii]nteractions?\b",
        "An interaction names its target first: A + B means that B activates A, and A - B that B inhibits A. "
        "B&C needs both, !B is the absence of B, and B@nb is B in a neighbouring cell. Inhibition wins.",
    ),
    ("Literal", r"\bliterals?\b", "One mention of a regulator in a rule. Fewer literals make a simpler model."),
    (
        "Canalising",
        r"\b[Cc]analising\b",
        "One value of one regulator decides the rule alone. In a nested rule, the others then do so in turn.",
    ),
    ("Kappa", r"\bkappa\b", "Agreement of predicted and observed levels: 1 is perfect, and 0 no better than chance."),
    ("Similarity", r"\bsimilarity\b", "How near the states reached are to the target states, from 0 to 1."),
    ("Jaccard distance", r"\bJaccard\b", "How much two models differ: 0 if they share every part, 1 if none."),
)


def terms_in(texts: Iterable[str]) -> list[tuple[str, str]]:
    """
    >>> [term for term, _ in terms_in(["Proved within a horizon of 4 steps", "Ceiling"])]
    ['Ceiling', 'Horizon']
    """
    text = "\n".join(texts)
    return [(term, meaning) for term, pattern, meaning in TERMS if re.search(pattern, text)]
