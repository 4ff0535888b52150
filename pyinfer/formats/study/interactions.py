"""Interactions such as `PTC + PTC&!HH@nb`: listed in a table or a study, or generated."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, product

from pyinfer.formats.models.graphs import parse_sign
from pyinfer.formats.names import Species
from pyinfer.formats.problem import Document
from pyinfer.formats.table import Table, find_table, fold
from pyinfer.formats.text import excerpt
from pyinfer.model.options import Source
from pyinfer.model.rule import Rule, Term
from pyinfer.model.space import RuleSpace
from pyinfer.model.tissue import NEIGHBOUR, Factor, Interaction
from pyinfer.runtime.errors import InputError, Location, did_you_mean

COLUMNS = {"target": ("target",), "sign": ("sign",), "term": ("term",)}
GENERATE_KEYS = ("sources", "targets", "signs", "neighbour", "self", "term_size")


def parse_factor(text: str, species: Species, where: Location | str) -> Factor:
    if not (match := re.fullmatch(r"([!~]?)\s*([^\s!~|@]+)\s*(@nb)?", text.strip(), re.IGNORECASE)):
        raise InputError(f"expected a term such as 'A', 'A&!B' or 'A&B@nb', got {excerpt(text)}", where)
    return Factor(species(match[2], where), -1 if match[1] else 1, bool(match[3]))


def _interaction(target: str, sign: str, term: str, species: Species, where: Location) -> Interaction:
    if len(signs := parse_sign(sign.removeprefix("'"), where)) != 1:
        raise InputError(f"an interaction has the sign + or -, got {excerpt(sign)}; list each separately", where)
    factors = [parse_factor(text, species, where) for text in term.split("&")]
    return Interaction.of(species(target, where), signs[0], factors)


def parse_interaction(text: object, species: Species, where: Location) -> Interaction:
    """
    >>> print(parse_interaction("B - !B@nb & A", Species(["A", "B"], "example"), Location("example")))
    B - A&!B@nb
    """
    if not isinstance(text, str) or not (match := re.fullmatch(r"\s*(\S+)\s+([-+])\s+(\S.*)", text)):
        raise InputError(f"expected 'target + term' or 'target - term', such as 'C + A&!B', got {text!r:.60}", where)
    return _interaction(match[1], match[2], match[3], species, where)


def find_interactions(source: Source) -> Table | None:
    return find_table(source, lambda cells: COLUMNS.keys() <= set(map(fold, cells)))


def table_interactions(table: Table, species: Species) -> list[tuple[Interaction, Location]]:
    target, sign, term = table.columns(COLUMNS).values()
    table.tell_unused((target, sign, term))
    return [(_interaction(c[target], c[sign], c[term], species, where), where) for where, c in table.uncommented().rows]


def listed_interactions(document: Document, key: str, species: Species) -> list[tuple[Interaction, Location]]:
    """The value of a key: the name of a table, or a list of texts."""
    if isinstance(value := document.keys.get(key, []), list | tuple):
        located = ((text, document.where(key, str(text))) for text in value)
        return [(parse_interaction(text, species, where), where) for text, where in located]
    if not (table := find_interactions(path := document.path(key, value))):
        raise InputError("found no header row; interactions need the columns target, sign and term", str(path))
    return table_interactions(table, species)


def _terms(factors: Sequence[Factor], most: int) -> Iterator[tuple[Factor, ...]]:
    return (term for size in range(1, min(most, len(factors)) + 1) for term in combinations(factors, size))


def term_size(keys: Mapping[str, object], document: Document) -> int:
    """The most literals in a generated term."""
    size = keys.get("term_size", document.keys.get("term_size", 1))
    if not isinstance(size, int) or size < 1:
        raise InputError(f"term_size must be a whole number from 1 up, got {size!r}", document.where("term_size"))
    return size


def generate(block: object, kinds: Mapping[str, str], species: Species, document: Document) -> Iterator[Interaction]:
    """The interactions of one ``[[generate]]`` block. `kinds` has every species; an empty block gives all pairs."""
    if not isinstance(block, Mapping):
        raise InputError("expected [[generate]] blocks, each with sources and targets", document.where("generate"))
    for key in block:
        if key not in GENERATE_KEYS:
            message = f"unknown key {key!r}{did_you_mean(key, GENERATE_KEYS)}; use {', '.join(GENERATE_KEYS)}"
            raise InputError(message, document.where("generate", key))

    def texts(key: str, default: Iterable[str]) -> list[str]:
        given = block.get(key, [*default])
        return [str(text) for text in (given if isinstance(given, list) else [given])]

    def members(key: str) -> list[str]:
        if key not in block:
            return list(kinds)
        groups = (
            [one for one, kind in kinds.items() if kind and kind == name.casefold()]
            or [species(name, document.where("generate", name))]
            for name in texts(key, ())
        )
        return list(dict.fromkeys(one for group in groups for one in group))

    def switch(key: str, default: bool) -> bool:
        if not isinstance(value := block.get(key, default), bool):
            raise InputError(f"{key} must be true or false, got {value!r}", document.where("generate", key))
        return value

    signs = [sign for text in texts("signs", "+-") for sign in parse_sign(text, document.where("generate", "signs"))]
    factors = [Factor(source, 1, switch("neighbour", False)) for source in members("sources")]
    for target, sign in product(members("targets"), signs):
        allowed = [factor for factor in factors if switch("self", True) or factor.species != target]
        yield from (Interaction.of(target, sign, term) for term in _terms(allowed, term_size(block, document)))


def _factor(name: str, sign: int) -> Factor:
    return Factor(name.removesuffix(NEIGHBOUR), sign, name.endswith(NEIGHBOUR))


def _activators(target: str, terms: Iterable[Term]) -> list[Interaction]:
    # An empty term always holds, as does "on or off".
    spelt = (full for term in terms for full in ([term] if term else [[(target, 1)], [(target, -1)]]))
    return [Interaction.of(target, 1, (_factor(*literal) for literal in term)) for term in spelt]


def from_graph(
    space: RuleSpace, draft: Rule | None, most: int, source: str
) -> tuple[list[Interaction], Iterator[Interaction]]:
    """The prespecified and the candidate interactions that stand for one node's edges and mechanisms."""
    node = space.node
    if space.fixed and (primes := space.fixed.primes()) is not None:
        return _activators(node, primes), iter(())
    both = [name for name in space.required if {(name, 1), (name, -1)} <= set(space.literals)]
    grouped = frozenset().union(*space.groups)
    if space.choices or space.necessary or both or space.required & {name for name, _ in grouped}:
        raise InputError(
            f"dominant inhibition cannot express the mechanisms of {node}; list `prespecified` and `candidates` "
            "interactions instead, or pass --rules monotone",
            source,
        )

    def candidates() -> Iterator[Interaction]:
        for sign in (1, -1):
            factors = [_factor(name, 1) for name, way in space.literals if way == sign and (name, way) not in grouped]
            yield from (Interaction.of(node, sign, term) for term in _terms(factors, most))
        yield from _activators(node, space.groups)
        # So that the draft is in the space, whatever its form.
        if draft and draft.signs and (terms := draft.primes()) and not _is_plain(terms):
            yield from _activators(node, (term for term in terms if term <= set(space.literals)))

    required = [(name, sign) for name, sign in space.literals if name in space.required]
    return [Interaction.of(node, sign, [_factor(name, 1)]) for name, sign in required], candidates()


def _is_plain(primes: list[Term]) -> bool:
    """Whether a rule is "any activator and no inhibitor"."""
    inhibitors = {frozenset(literal for literal in term if literal[1] < 0) for term in primes}
    return len(inhibitors) == 1 and all(sum(sign > 0 for _, sign in term) <= 1 for term in primes)
