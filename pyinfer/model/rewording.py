"""A changed rule as a biologist would want it: short, spelt like the old one, and told in words."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from operator import and_, or_

from pyinfer.model.function import AND, NOT, OR, TRUE
from pyinfer.model.rule import Literal, Rule, Term

MOST_TERMS = 200  # past it a rule keeps its spelling
VERBS = {1: ("activates", "activate"), -1: ("inhibits", "inhibit"), 0: ("acts both ways on", "act both ways on")}


def _length(rule: Rule) -> int:
    return sum(code >= 0 for code in rule.program)


def respelt(rule: Rule, old: Rule) -> Rule:
    """The same function in few literals: the old formula with a part struck out or added, or else factored.

    >>> from pyinfer.formats.models.networks import read_network
    >>> rules = read_network({"old": "C & (B | A) & !D", "new": "A & C | B & C", "other": "A & C | B & C | E & C"})
    >>> respelt(rules["new"], rules["old"]), respelt(rules["other"], rules["old"])
    (Rule('C & (B | A)'), Rule('C & (B | A | E)'))
    """
    order = {name: place for place, name in enumerate(dict.fromkeys([*old.names, *sorted(rule.names)]))}
    forms = [form for form in _edits(old, rule) if form == rule]
    if (primes := rule.primes(limit=MOST_TERMS)) and rule.constant is None:
        forms.append(_factored(_needed(primes, rule), order, dual=False))
    if (clauses := rule.primes(0, MOST_TERMS)) and rule.constant is None:
        negated = [frozenset((name, -sign) for name, sign in term) for term in _needed(clauses, ~rule)]
        forms.append(_factored(negated, order, dual=True))
    return min([*forms, rule], key=_length)


def _needed(primes: list[Term], rule: Rule) -> list[Term]:
    """Where a regulator acts both ways, some prime implicants follow from the others."""
    for term in sorted(primes, key=lambda term: (-len(term), sorted(term))) if 0 in rule.signs.values() else ():
        if Rule.from_terms(rest := [other for other in primes if other != term]) == rule:
            primes = rest
    return primes


def _edits(old: Rule, rule: Rule) -> Iterator[Rule]:
    """The old formula without the regulators that are gone, and with the new ones joined on."""
    kept = _without(old, set(old.names) - rule.signs.keys())
    if kept is None:
        return
    added = [Rule.from_terms([[literal]]) for literal in rule.literals if literal[0] not in old.names]
    for join in (and_, or_):
        yield reduce(join, added, kept)


def _without(rule: Rule, gone: set[str]) -> Rule | None:
    stack: list[list[str | int]] = []
    for item in rule.postfix():
        if isinstance(item, str) or item >= TRUE:
            stack.append([item] * (item not in gone))
        elif item == NOT:
            stack[-1] += [NOT] * bool(stack[-1])
        else:
            right = stack.pop()
            stack[-1] += [*right, item] if right and stack[-1] else right
    return Rule.from_postfix(stack[0]) if stack[0] else None


def _factored(terms: Sequence[Term], order: Mapping[str, int], dual: bool) -> Rule:
    """An OR of ANDs or, if `dual`, an AND of ORs, with the commonest literals taken out of brackets."""
    inner, outer = (OR, AND) if dual else (AND, OR)

    def joined(parts: list[list[str | int]], code: int) -> list[str | int]:
        parts = sorted(parts, key=lambda part: sorted(order[item] for item in part if isinstance(item, str)))
        return [*parts[0], *(item for part in parts[1:] for item in (*part, code))]

    def spelt(literal: Literal) -> list[str | int]:
        return [literal[0], *[NOT] * (literal[1] < 0)]

    def summands(left: Sequence[Term]) -> Iterator[list[str | int]]:
        while left:
            uses = Counter(literal for term in left for literal in term)
            commonest = max(uses, key=lambda literal: (uses[literal], -order[literal[0]], literal[1]))
            having = [term for term in left if commonest in term]
            shared, left = frozenset.intersection(*having), [term for term in left if commonest not in term]
            rest = [joined(list(summands([term - shared for term in having])), outer)] if len(having) > 1 else []
            yield joined([*map(spelt, shared), *rest], inner)

    return Rule.from_postfix(joined(list(summands(terms)), outer))


def in_words(node: str, old: Rule, new: Rule) -> str:
    """
    >>> from pyinfer.formats.models.networks import read_network
    >>> rules = read_network({"old": "A & B & !C", "new": "(A | B) & !PA"})
    >>> in_words("X", rules["old"], rules["new"])
    'PA now inhibits X; C no longer inhibits X; X no longer needs A or B'
    """
    if new.constant is not None:
        return f"{node} is now always {'on' if new.constant else 'off'}"
    if new.signs == {node: 1}:
        return f"{node} is now an input"
    parts = []
    for when, one, other in (("now", new, old), ("no longer", old, new)):
        for sign, verbs in VERBS.items():
            differing = [name for name, way in one.signs.items() if way == sign != other.signs.get(name)]
            if names := [name for name in differing if one is new or name not in new.signs]:
                target = "itself" if names == [node] else node
                parts.append(f"{_all(names, 'and')} {when} {verbs[len(names) > 1]} {target}")
    kept = [literal for literal in new.signs.items() if literal in old.signs.items() and literal[1]]
    for when, one, other in (("now", new, old), ("no longer", old, new)) * (len(new.signs) > 1):
        needed, enough = ([x for x in kept if _decides(one, x, v) and not _decides(other, x, v)] for v in (0, 1))
        # Of two regulators, "either is enough" and "neither is needed" say the same.
        if needed:
            parts.append(f"{node} {when} needs {_all(list(map(_state, needed)), 'and' if one is new else 'or')}")
        if enough := [x for x in enough if _decides(one, x, 0) == _decides(other, x, 0)]:
            parts.append(f"{_all(list(map(_state, enough)), 'or')} alone {when} switches {node} on")
    if parts:
        return "; ".join(parts)
    ways = {(True, False): "fewer", (False, True): "more"}.get(((new & ~old).constant == 0, (old & ~new).constant == 0))
    return f"{node} is now on for {ways or 'other'} combinations of its regulators"


def _decides(rule: Rule, literal: Literal, value: int) -> bool:
    """Whether the rule has this value whenever the literal has."""
    return rule.substitute({literal[0]: Rule.always(value == (literal[1] > 0))}).constant == value


def _state(literal: Literal) -> str:
    return literal[0] if literal[1] > 0 else f"the absence of {literal[0]}"


def _all(names: Sequence[str], word: str) -> str:
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if len(names) > 1 else names[0]
