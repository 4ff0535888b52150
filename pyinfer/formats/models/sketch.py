"""Half-known rules, such as `A & f(B, C)`, in which `f` stands for any function."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product
from operator import or_
from typing import NamedTuple

from pyinfer.formats.formula import BRACKETS, NOT_IN_NAMES, is_name, parse_rule
from pyinfer.model.function import run_program
from pyinfer.model.rule import Literal, Rule
from pyinfer.runtime.errors import InputError, LimitError, Location

MAX_UNKNOWN_ROWS = 16  # of the truth tables of one rule's unknown functions together
MAX_LISTED_REGULATORS = 12
MAX_CHOICES = 5000
_PIECES = re.compile(rf"([^{NOT_IN_NAMES}]++)(\s*+\()?|[(),]|[{NOT_IN_NAMES}]")


class Call(NamedTuple):
    function: str
    arguments: tuple[Rule, ...]


@dataclass(frozen=True)
class Sketch:
    """A formula in which some names stand for calls; a call's arguments name only earlier calls."""

    outer: Rule
    calls: Mapping[str, Call]

    @property
    def regulators(self) -> list[str]:
        parts = [self.outer, *(argument for call in self.calls.values() for argument in call.arguments)]
        return list(dict.fromkeys(name for part in parts for name in part.names if name not in self.calls))

    def conjunction(self) -> tuple[list[Literal], list[str]] | None:
        """If the rule is some literals AND any function of other regulators: those literals and regulators."""
        if len(self.calls) != 1:
            return None
        ((key, call),) = self.calls.items()
        primes = self.outer.primes(limit=1)
        if not primes or key not in self.outer.signs or any(len(part.signs) != 1 for part in call.arguments):
            return None
        literals = sorted(literal for literal in primes[0] if literal[0] != key)
        free = [name for part in call.arguments for name in part.signs]
        return literals, [name for name in free if name not in dict(literals)]

    def choices(self, literals: Collection[Literal], required: Collection[str], where: Location) -> tuple[Rule, ...]:
        """The distinct rules of this form that use only `literals` and depend on all that is `required`."""
        arity = {call.function: len(call.arguments) for call in self.calls.values()}
        names = list(dict.fromkeys([*self.regulators, *required]))
        if sum(2**count for count in arity.values()) > MAX_UNKNOWN_ROWS or len(names) > MAX_LISTED_REGULATORS:
            raise LimitError(
                f"a half-known rule may have {MAX_LISTED_REGULATORS} regulators, and unknown functions with "
                f"{MAX_UNKNOWN_ROWS} truth table rows in all, unless it has the form A & f(...); "
                "move the known part to a helper node",
                where,
            )
        # A truth table is an integer, with a bit for each state of the regulators.
        rows = range(2 ** len(names))
        ones = (1 << len(rows)) - 1
        columns = {name: sum(1 << row for row in rows if row >> i & 1) for i, name in enumerate(names)}
        found: dict[int, dict[str, int]] = {}
        for tables in product(*(range(2**2**count) for count in arity.values())):
            functions = dict(zip(arity, tables))
            table = self._table(functions, columns, ones)
            if table not in found and _respects(table, columns, literals, required):
                found[table] = functions
            if len(found) > MAX_CHOICES:
                raise LimitError(f"over {MAX_CHOICES:,} rules have this form; give its edges signs", where)
        return tuple(_rule_of(table, names) for table in found)

    def _table(self, functions: Mapping[str, int], columns: Mapping[str, int], ones: int) -> int:
        values = dict(columns)
        for key, (function, arguments) in self.calls.items():
            cases = [ones]
            for argument in arguments:
                on = _evaluate(argument, values, ones)
                cases = [case & ~on for case in cases] + [case & on for case in cases]
            table = functions[function]
            values[key] = reduce(or_, [case for row, case in enumerate(cases) if table >> row & 1], 0)
        return _evaluate(self.outer, values, ones)


def _evaluate(rule: Rule, values: Mapping[str, int], ones: int) -> int:
    return int(run_program(rule.program, [*(values[name] for name in rule.names), ones, 0]) & ones)


def _respects(table: int, columns: Mapping[str, int], literals: Collection[Literal], required: Collection[str]) -> bool:
    for i, (name, column) in enumerate(columns.items()):
        low, high = table & ~column, (table & column) >> (1 << i)
        if (high & ~low and (name, 1) not in literals) or (low & ~high and (name, -1) not in literals):
            return False
        if low == high and name in required:
            return False
    return True


def _rule_of(table: int, names: Sequence[str]) -> Rule:
    def shannon(part: int, count: int) -> Rule:
        if part in (0, (1 << (1 << count)) - 1):
            return Rule.always(part)
        high, low = divmod(part, 1 << (1 << count - 1))
        if high == low:
            return shannon(low, count - 1)
        top = Rule.copy_of(names[count - 1])
        return top & shannon(high, count - 1) | ~top & shannon(low, count - 1)

    return shannon(table, len(names)).simplified()


def parse_sketch(text: str, nodes: Collection[str], where: Location) -> Sketch:
    """A name that is not among `nodes` is an unknown function, with or without arguments."""
    calls: dict[str, Call] = {}
    # Each open call has its name, its finished arguments, and the text of the next with its open brackets.
    frames: list[tuple[str, list[Rule], list[str], list[str]]] = [("", [], [], [])]

    def finish(call: Call) -> None:
        if any(c.function == call.function and len(c.arguments) != len(call.arguments) for c in calls.values()):
            raise InputError(f"{call.function} is called with different numbers of arguments", where)
        if len(calls) >= MAX_UNKNOWN_ROWS:
            raise LimitError(f"a rule may call unknown functions {MAX_UNKNOWN_ROWS} times", where)
        calls[key := f"{call.function}[{len(calls) + 1}]"] = call
        frames[-1][2].append(f" {key} ")

    for match in _PIECES.finditer(text):
        function, arguments, pieces, brackets = frames[-1]
        if match[1] and match[1] not in nodes and is_name(match[1]) and not re.search(f"[{BRACKETS}]", match[1]):
            frames.append((match[1], [], [], [])) if match[2] else finish(Call(match[1], ()))
        elif function and not brackets and match[0] in ",)":
            if (argument := "".join(pieces)).strip() or arguments or match[0] == ",":
                arguments.append(parse_rule(argument, where))
            pieces.clear()
            if match[0] == ")":
                frames.pop()
                finish(Call(function, tuple(arguments)))
        else:
            pieces.append(match[0])
            if match[0].endswith("("):
                brackets.append("(")
            elif match[0] == ")":
                del brackets[-1:]
    if len(frames) > 1:
        raise InputError(f"the ( of {frames[-1][0]} is never closed; add )", where)
    return Sketch(parse_rule("".join(frames[0][2]), where), calls)
