"""The models that Gitsbe saves for Drabme: BooleanNet's rules, each behind ``equation:``."""

import re

from pyinfer.formats.models.bnet import parse_booleannet
from pyinfer.model.knowledge import Prior

_LABELS = re.compile(r"(?im)^[ \t]*(?:equation:|(?:modelname|fitness|stablestate|trapspace|mapping):.*)")


def parse_gitsbe(text: str, source: str) -> Prior:
    r"""The name, fitness and attractors in the file are not read, since they follow from the rules.

    >>> text = "modelname: m\nfitness: 0.8\nequation:  A *=  (  B ) and not  ( C ) \nmapping: A = x1"
    >>> str(parse_gitsbe(text, "m.gitsbe").rules["A"])
    'B & !C'
    """
    return parse_booleannet(_LABELS.sub("", text), source)
