"""Perturbations as people write them: `A KO, B OE`, `A=0`."""

import re
from collections.abc import Iterable

from pyinfer.formats.names import Names
from pyinfer.formats.text import excerpt
from pyinfer.model.evidence import Condition
from pyinfer.runtime.errors import InputError, Location

_OFF = "0 0.0 off false ko kd lof knockout knock-out knockdown knock-down null inhibited absent -/-"
_ON = "1 1.0 on true ca oe ki gof e overexpression overexpressed constitutive activated present"
LEVELS = dict.fromkeys(_OFF.split(), 0) | dict.fromkeys(_ON.split(), 1)
UNPERTURBED = frozenset(("", "-", "none", "wt", "wild type", "wild-type", "wildtype", "control", "na", "n/a"))
_SEPARATOR = re.compile(r"[,;&\n]| \+ | and ", re.IGNORECASE)
_LONGEST_CLAMP = 500


def parse_condition(texts: Iterable[str], names: Names, where: Location | str | None) -> Condition:
    """The clamps in some cells of one row."""
    clamps: dict[str, int] = {}
    for text in texts:
        whole = _clamp(text, names)  # a name from SBML may hold a separator
        for name, level in [whole] if whole and whole[0] in names else _clamps(text, names, where):
            if clamps.setdefault(node := names.node(name, where), level) != level:
                raise InputError(f"{node} is clamped both off and on; keep one", where)
    return frozenset(clamps.items())


def _clamps(text: str, names: Names, where: Location | str | None) -> list[tuple[str, int]]:
    found = []
    for piece in map(str.strip, _SEPARATOR.split(text)):
        if piece.lower() in UNPERTURBED:
            continue
        clamp = _clamp(piece, names)
        if not clamp or clamp[0] not in names:
            words = piece.replace("=", " ").split()  # several clamps with only spaces between them
            if len(words) % 2 == 0 and words and all(word.lower() in LEVELS for word in words[1::2]):
                found += [(name, LEVELS[word.lower()]) for name, word in zip(words[::2], words[1::2])]
                continue
        if not clamp:
            raise InputError(f"expected a perturbation such as 'X KO', 'X OE' or 'X=0', got {excerpt(piece)}", where)
        found.append(clamp)
    return found


def _clamp(text: str, names: Names) -> tuple[str, int] | None:
    if len(text) > _LONGEST_CLAMP:
        return None
    if (match := re.fullmatch(r"(.*[^\s=:])[\s=:]+\(?([^\s=:()]+)\)?", text)) and match[2].lower() in LEVELS:
        return match[1], LEVELS[match[2].lower()]
    if text in names:  # such as a node called IL_1: it needs a level of its own
        return None
    if (match := re.fullmatch(r"(.+?)[-_]?\(?(ko|kd|oe|ca|-/-)\)?", text, re.IGNORECASE)) and match[1] in names:
        return match[1], LEVELS[match[2].lower()]
    if match := re.fullmatch(r"(ko|kd|oe|ca)[\s:]+(.+)", text, re.IGNORECASE):
        return match[2], LEVELS[match[1].lower()]
    return None
