"""A node's update rule."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from pyinfer.model.function import AND, FALSE, MAX_REGULATORS, NOT, OR, TRUE, Function, Program, build_bdd, function_of
from pyinfer.runtime.errors import LimitError

Literal = tuple[str, int]  # regulator and sign: +1 needs it on, -1 off
Term = frozenset[Literal]  # an AND of literals

MAX_TERMS = 2000  # a rule with more prime implicants is only ever handled as a BDD


@dataclass(frozen=True, eq=False, repr=False)
class Rule:
    """A formula as it was written. Rules are equal when their functions are.

    >>> rule = Rule.from_terms([[("A", 1), ("B", -1)], [("A", 1), ("B", -1), ("C", 1)]])
    >>> rule.signs, str(rule.simplified())
    ({'A': 1, 'B': -1}, 'A & !B')
    """

    names: tuple[str, ...]  # every name in the formula, once
    program: Program  # postfix; a number >= 0 indexes `names`

    def __post_init__(self) -> None:
        if len(self.names) > MAX_REGULATORS:
            raise LimitError(f"the rule has {len(self.names)} regulators; the limit is {MAX_REGULATORS}")

    @classmethod
    def from_postfix(cls, items: Iterable[str | int]) -> Self:
        """From names and the operator codes of `pyinfer.model.function`."""
        index: dict[str, int] = {}
        program = tuple([index.setdefault(item, len(index)) if isinstance(item, str) else item for item in items])
        return cls(tuple(index), program)

    @classmethod
    def from_terms(cls, terms: Iterable[Iterable[Literal]]) -> Self:
        """An OR of ANDs, written in one order whatever the order given."""
        items: list[str | int] = []
        for t, term in enumerate(sorted((sorted(term) for term in terms), key=lambda term: (len(term), term))):
            for i, (name, sign) in enumerate(term):
                items += [name] + [NOT] * (sign < 0) + [AND] * (i > 0)
            items += [TRUE] * (not term) + [OR] * (t > 0)
        return cls.from_postfix(items or [FALSE])

    @classmethod
    def always(cls, value: int) -> Self:
        return cls((), (TRUE if value else FALSE,))

    @classmethod
    def copy_of(cls, name: str) -> Self:
        return cls((name,), (0,))

    @cached_property
    def function(self) -> Function:
        return function_of(self.program)

    @property
    def constant(self) -> int | None:
        return self.function.constant

    @cached_property
    def signs(self) -> dict[str, int]:
        """The regulators that have an effect: +1 activates, -1 inhibits, 0 does both."""
        return {self.names[variable]: sign for variable, sign in self.function.signs.items()}

    @property
    def literals(self) -> list[Literal]:
        """Each way in which a regulator acts."""
        return [(name, way) for name, sign in self.signs.items() for way in ((sign,) if sign else (1, -1))]

    def primes(self, value: int = 1, limit: int = MAX_TERMS) -> list[Term] | None:
        """The prime implicants of the rule (value 1) or its negation (0); None if there are more than `limit`."""
        cubes = self.function.primes(limit, value)
        return None if cubes is None else [frozenset((self.names[v], sign) for v, sign in cube) for cube in cubes]

    @cached_property
    def size(self) -> int:
        """Literals in all prime implicants; in the formula, if those are too many to list."""
        cubes = self.function.primes(MAX_TERMS)
        return sum(code >= 0 for code in self.program) if cubes is None else sum(map(len, cubes))

    def simplified(self) -> "Rule":
        """The OR of all prime implicants, if they can be listed."""
        primes = self.primes()
        return self if primes is None else Rule.from_terms(primes)

    def without_idle(self) -> "Rule":
        """The same function, written without the names that have no effect."""
        idle = {name: Rule.always(0) for name in self.names if name not in self.signs}
        return self.substitute(idle).simplified() if idle else self

    def postfix(self) -> list[str | int]:
        return [self.names[code] if code >= 0 else code for code in self.program]

    def substitute(self, rules: Mapping[str, "Rule"]) -> "Rule":
        """Put rules in place of names: constants to restrict, `copy_of` to rename."""
        parts = {name: rules[name].postfix() for name in self.names if name in rules}
        return Rule.from_postfix(new for old in self.postfix() for new in parts.get(old, [old]))  # type: ignore[arg-type]

    def __call__(self, state: Mapping[str, int]) -> int:
        return self.function([state.get(name, 0) if name not in self.signs else state[name] for name in self.names])

    def __invert__(self) -> "Rule":
        return Rule(self.names, (*self.program, NOT))

    def __and__(self, other: "Rule") -> "Rule":
        return Rule.from_postfix([*self.postfix(), *other.postfix(), AND])

    def __or__(self, other: "Rule") -> "Rule":
        return Rule.from_postfix([*self.postfix(), *other.postfix(), OR])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rule):
            return NotImplemented
        if self.names == other.names:
            return self.function.bdd == other.function.bdd
        if self.signs != other.signs:
            return False
        # A name that only the other formula has is without effect, so any value may stand for it.
        index = {name: i for i, name in enumerate(self.names)}
        return self.function.bdd == build_bdd(index.get(other.names[c], FALSE) if c >= 0 else c for c in other.program)

    def __hash__(self) -> int:
        share = self.function.bdd.sat_count(MAX_REGULATORS)
        return hash((frozenset(self.signs.items()), share))

    def __reduce__(self) -> tuple[type["Rule"], tuple[tuple[str, ...], Program]]:
        return Rule, (self.names, self.program)

    def text(self, spell: Callable[[str], str] = str, words: tuple[str, ...] = ("0", "1", "!", " & ", " | ")) -> str:
        """The formula in infix, with `words` for false, true, not, and, or."""
        # Pieces are linked, not joined, so that deep nesting takes linear time.
        stack: list[tuple[object, int]] = []
        for code in self.program:
            if code >= TRUE:
                stack.append((spell(self.names[code]) if code >= 0 else words[-code - 1], NOT))
                continue
            operands = [stack.pop() for _ in range(1 if code == NOT else 2)][::-1]
            *left, right = [piece if binding >= code else ("(", piece, ")") for piece, binding in operands]
            stack.append(((*left, words[-code - 1], right), code))
        pending, pieces = [stack[0][0]], []
        while pending:
            if isinstance(piece := pending.pop(), tuple):
                pending += reversed(piece)
            else:
                pieces.append(str(piece))
        return "".join(pieces)

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"Rule({self.text()!r})"
