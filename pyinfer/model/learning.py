"""A short rule that gives wanted values in some states. A set of states is a bit mask."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from operator import and_, or_

from pyinfer.model.function import MAX_REGULATORS, run_program
from pyinfer.model.rule import Literal, Rule, Term
from pyinfer.model.space import RuleSpace

Columns = Mapping[str, int]  # the states in which each node is on
Blocks = dict[Term, int]  # a literal or a whole group, and the states in which it holds


def outputs(rule: Rule, columns: Columns) -> int:
    """The states in which a rule is on."""
    return int(run_program(rule.program, [*(columns[name] for name in rule.names), -1, 0]))


def misses(rule: Rule, columns: Columns, on: int, off: int) -> int:
    held = outputs(rule, columns)
    return on & ~held | off & held


def short_rule(space: RuleSpace, columns: Columns, on: int, off: int, order: Sequence[Literal]) -> Rule | None:
    """An allowed rule that is on and off in these states, if one is found. It prefers early literals of `order`.

    >>> space = RuleSpace("C", literals := (("A", 1), ("B", -1), ("D", 1)))
    >>> short_rule(space, {"A": 0b0111, "B": 0b0100, "D": 0b1010}, 0b0011, 0b1100, literals)
    Rule('A & !B')
    """
    for literals in dict.fromkeys([tuple(x for x in order if x not in space.pool), tuple(order)]):
        for terms in _covers(space, literals, columns, on, off):
            if len({name for term in terms for name, _ in term}) > MAX_REGULATORS:
                continue
            for rule in _with_mechanisms(Rule.from_terms(terms), space, literals, columns, on, off):
                if not misses(rule, columns, on, off) and space.allows(rule):
                    return rule
    return None


def _blocks(space: RuleSpace, literals: Sequence[Literal], columns: Columns) -> Blocks:
    held = {x: columns[x[0]] if x[1] > 0 else ~columns[x[0]] for x in literals}
    grouped = frozenset().union(*space.groups)
    terms = [*(frozenset([x]) for x in literals if x not in grouped), *(g for g in space.groups if held.keys() >= g)]
    return {term: reduce(and_, map(held.__getitem__, term)) for term in terms}


def _covers(space: RuleSpace, literals: Sequence[Literal], columns: Columns, on: int, off: int) -> Iterator[list[Term]]:
    """Sets of terms that give the wanted values, the shortest first."""
    if not on and 0 in space.constants:
        yield []
    if not off and (1 in space.constants or space.necessary):
        yield [frozenset()]
    blocks = _blocks(space, literals, columns)
    yield from ([term] for term, held in blocks.items() if not (on & ~held or off & held))
    if not (on and off):  # one more state, with the other value, keeps the rule from being constant
        if (corner := _corner(literals, columns, on | off, bool(on))) is None:
            return
        extra = 1 << (on | off).bit_length()
        blocks = _blocks(space, literals, {name: columns[name] & ~extra | extra * v for name, v in corner.items()})
        on, off = on or extra, off or extra
    covers = [_nested(blocks, on, off), None if space.canalising else _terms(blocks, on, off)]
    yield from sorted(filter(None, covers), key=lambda terms: sum(map(len, terms)))


def _corner(literals: Sequence[Literal], columns: Columns, states: int, value: bool) -> dict[str, int] | None:
    """Values of the regulators at which a rule that has `value` in all these states may have the other."""
    offered = set(literals)
    corner = {name: int((sign > 0) != value) for name, sign in literals}
    dual = [name for name, sign in literals if sign > 0 and (name, -1) in offered]
    for name in corner.keys() - dual:
        states &= columns[name] if corner[name] else ~columns[name]

    def escapes(left: int, depth: int) -> bool:
        if not left or depth == len(dual):
            return not left
        halves = [left & ~columns[dual[depth]], left & columns[dual[depth]]]
        for corner[dual[depth]] in sorted((0, 1), key=lambda bit: halves[bit].bit_count()):
            if escapes(halves[corner[dual[depth]]], depth + 1):
                return True
        return False

    return corner if escapes(states, 0) else None


def _nested(blocks: Blocks, on: int, off: int) -> list[Term] | None:
    """A nested canalising rule. Taking the block that decides most states first never rules one out."""
    terms: list[Term] = []
    prefix: Term = frozenset()
    while on and off:
        deciding = [(on & held, block, True) for block, held in blocks.items() if not off & held]
        deciding += [(off & ~held, block, False) for block, held in blocks.items() if not on & ~held]
        decided, block, value = max(deciding, key=lambda choice: choice[0].bit_count(), default=(0, prefix, False))
        if not decided:
            return None
        terms, prefix = ([*terms, prefix | block], prefix) if value else (terms, prefix | block)
        on, off = on & ~decided, off & ~decided
    return [*terms, prefix] if on else terms


def _terms(blocks: Blocks, on: int, off: int) -> list[Term] | None:
    """A greedy cover, which exists whenever any rule does."""
    found: dict[Term, int] = {}
    left = on
    while left:
        usable, chosen, held = [block for block in blocks if blocks[block] & left & -left], [], -1
        while off & held:
            merits = [(off & held & ~blocks[b]).bit_count() * (left & held & blocks[b]).bit_count() for b in usable]
            if not any(merits):
                return None
            chosen.append(usable[merits.index(max(merits))])
            held &= blocks[chosen[-1]]
        for block in list(chosen):
            if not off & (wider := reduce(and_, (blocks[other] for other in chosen if other != block), -1)):
                chosen, held = [other for other in chosen if other != block], wider
        found[frozenset().union(*chosen)] = held
        left &= ~held
    for term in list(found):
        if not on & ~reduce(or_, (held for other, held in found.items() if other != term), 0):
            del found[term]
    return list(found)


def _with_mechanisms(
    rule: Rule, space: RuleSpace, literals: Sequence[Literal], columns: Columns, on: int, off: int
) -> Iterator[Rule]:
    """The rule with its necessary regulators, and with any others that it must have."""
    if not (space.required or space.necessary or rule.names == (space.node,)):
        yield rule
        return
    blocks = _blocks(space, literals, columns)

    def ways(name: str) -> list[Term]:
        return [block for block in blocks if name in dict(block)]

    for name in sorted(space.necessary):
        if block := next((block for block in ways(name) if not on & ~blocks[block]), None):
            rule = (rule & Rule.from_terms([block])).simplified()
    yield rule
    missing = [name for name in sorted(space.required - rule.signs.keys()) if ways(name)]
    if not missing:  # it may be the node itself
        yield from (new for block in blocks for new in _joined(rule, [block]))
    elif len(missing) + len(rule.names) <= MAX_REGULATORS:
        yield from _joined(rule, list(dict.fromkeys(ways(name)[0] for name in missing)))
        for name in missing:
            wider = (new for block in ways(name) for new in _joined(rule, [block]) if not misses(new, columns, on, off))
            rule = next((new for new in wider if new.signs.keys() > rule.signs.keys()), rule)
        yield rule


def _joined(rule: Rule, blocks: Sequence[Term]) -> Iterator[Rule]:
    """With more regulators, where they seldom decide: all of them as another way to be on, or any as a condition."""
    every, some = Rule.from_terms([frozenset().union(*blocks)]), Rule.from_terms(blocks)
    yield from (rule | every, rule & some)
    for name, sign in reversed(rule.signs.items()):
        literal = Rule.from_terms([[(name, sign or 1)]])
        for wider in (literal | every, literal & some):
            yield rule.substitute({name: ~wider if sign < 0 else wider}).simplified()
