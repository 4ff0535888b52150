"""Drug panels, and lists of drug pairs: Drabme's ``drugpanel``, ``perturbations`` and ``observed_synergies``."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from pyinfer.formats.evidence.conditions import parse_condition
from pyinfer.formats.names import Names
from pyinfer.formats.table import fold, loose_rows, refuse_date, source_name, tell_unused_columns
from pyinfer.formats.text import excerpt
from pyinfer.model.options import Source
from pyinfer.model.readouts import Drugs
from pyinfer.runtime.errors import InputError, Location, did_you_mean, listing, notice

EFFECTS = dict.fromkeys(("inhibits", "inhibit", "inhibitor", "inhibition", "antagonist"), 0)
EFFECTS |= dict.fromkeys(("activates", "activate", "activator", "activation", "agonist"), 1)
_PANEL_TITLES = {"name": r"name|drug|drugname|compound", "effect": r"effect|action|mode", "target": r"targets?\d*|"}
_PAIR_TITLE = re.compile(
    r"first|second|(drug|compound|perturbation)s?[12ab]?|(drug)?pairs?|combinations?|synerg(y|ies)"
)
_NOTE_TITLE = re.compile(r"(note|comment|remark)s?")
Where = Location | str | None


def read_panel(source: Source, names: Names) -> Drugs:
    """Each drug's targets in the network; a drug may have none. A dict gives them as conditions."""
    if isinstance(source, Mapping):
        drugs = {str(name): parse_condition([str(text)], names, "--drugs") for name, text in source.items()}
        names.check()
        return drugs
    panel: dict[str, dict[str, int]] = {}
    outside: dict[str, None] = {}
    for where, name, level, targets in _panel_rows(source, names):
        own = panel.setdefault(name, {})
        for target in targets:
            refuse_date(target, where)
            if target not in names:
                outside[target] = None
            elif own.setdefault(node := names.node(target, where), level) != level:
                raise InputError(f"{name} both inhibits and activates {node}; keep one", where)
    names.check()
    if not any(panel.values()):
        got = f", got {listing(outside)}" * bool(outside)
        raise InputError(
            f"no drug has a target in the network; expected lines such as 'PD inhibits MEK'{got}", source_name(source)
        )
    if outside:
        notice(f"{source_name(source)}: these targets are not in the network, and do nothing: {listing(outside, 40)}")
    return {name: frozenset(targets.items()) for name, targets in panel.items()}


def _columns(titles: list[str]) -> dict[str, list[int]]:
    return {
        key: [i for i, title in enumerate(titles) if re.fullmatch(p, fold(title))] for key, p in _PANEL_TITLES.items()
    }


def _panel_rows(source: Source, names: Names) -> Iterator[tuple[Location, str, int, list[str]]]:
    """Without a header a line has the name, the effect and the targets. Without a column of effects, drugs inhibit."""
    rows, titles = loose_rows(
        source, lambda cells: any(fold(cell).startswith("target") for cell in cells) and bool(_columns(cells)["name"])
    )
    if not titles or (
        any(cell.lower() in EFFECTS for _, cells in rows for cell in cells[1:2]) and not _columns(titles)["effect"]
    ):
        titles = ["name", "effect"]
    columns = _columns(titles)
    used = {i for own in columns.values() for i in own}
    tell_unused_columns(source_name(source), [title for i, title in enumerate(titles) if i not in used])
    for where, cells in rows:
        cells = cells[0].split() if len(cells) == 1 else cells
        padded = cells + [""] * len(titles)
        name, effect = padded[columns["name"][0]], padded[columns["effect"][0]] if columns["effect"] else "inhibits"
        listed = filter(None, [*(padded[i] for i in columns["target"]), *cells[len(titles) :]])
        targets = [
            part for cell in listed for part in ([cell] if cell in names else re.split(r"[\s,;|]+", cell)) if part
        ]
        if not name or effect.lower() not in EFFECTS or not targets:
            expected = "a drug's name, 'inhibits' or 'activates', and its targets"
            raise InputError(f"expected {expected}, got {excerpt(' '.join(cells))}", where)
        yield where, name, EFFECTS[effect.lower()], targets


def match_drug(name: str, drugs: Collection[str]) -> str | None:
    """In any letter case that is not ambiguous."""
    alike = [name] if name in drugs else [drug for drug in drugs if drug.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else None


def find_drug(name: str, drugs: Collection[str], where: Where) -> str:
    if (drug := match_drug(name, drugs)) is None:
        raise InputError(f"{excerpt(name)} is not a drug of the panel{did_you_mean(name, drugs)}", where)
    return drug


PairList = Source | list[Any] | tuple[Any, ...]  # or the pairs themselves


def read_pairs(
    source: PairList, drugs: Collection[str], resolve: Callable[[str, Location], str], singles: bool = False
) -> list[tuple[str, ...]]:
    """Two names a line, in two cells or joined by ~. `resolve` spells each. With `singles`, a line may have one."""
    if isinstance(source, list | tuple):
        lines = [(Location("<pairs>", n), [p] if isinstance(p, str) else list(p)) for n, p in enumerate(source, 1)]
    else:
        rows, titles = loose_rows(
            source, lambda cells: any(_PAIR_TITLE.fullmatch(fold(c)) and c not in drugs for c in cells)
        )
        notes = {i for i, title in enumerate(titles) if _NOTE_TITLE.fullmatch(fold(title))}
        if other := [t for i, t in enumerate(titles) if t and i not in notes and not _PAIR_TITLE.fullmatch(fold(t))]:
            message = f"the column {excerpt(other[0])} may change what rows mean; keep only pairs, or title it Note"
            raise InputError(message, source_name(source))
        lines = [(where, [cell for i, cell in enumerate(cells) if cell and i not in notes]) for where, cells in rows]
    pairs = []
    for where, cells in lines:
        parts = _halves(cells[0], drugs) if len(cells) == 1 else cells
        if not 2 - singles <= len(parts) <= 2 or len(set(pair := [resolve(p.strip(), where) for p in parts])) < len(
            parts
        ):
            raise InputError(f"expected two different drugs, such as A~B, got {excerpt(' '.join(cells))}", where)
        pairs.append(tuple(sorted(pair)))
    if not pairs:
        raise InputError("lists no pair; expected lines such as A~B", source_name(source))
    return list(dict.fromkeys(pairs))


def _halves(text: str, drugs: Collection[str]) -> list[str]:
    """Names may hold a hyphen or a space themselves."""
    if match_drug(text, drugs):
        return [text]
    cuts = {(text[: m.start()].strip(), text[m.end() :].strip()) for m in re.finditer(r"[-+_&\s]", text[:200])}
    known = [cut for cut in cuts if all(match_drug(half, drugs) for half in cut)]
    return list(known[0]) if len(known) == 1 else text.split("~")
