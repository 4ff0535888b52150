"""MaBoSS's expressions, worked out as the few numbers that they can give and the condition for each."""

import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from pyinfer.formats.formula import MAX_EXPANDED, XOR, build_rule
from pyinfer.formats.text import excerpt
from pyinfer.model.function import AND, FALSE, NOT, OR, TRUE
from pyinfer.model.rule import Rule
from pyinfer.runtime.errors import InputError, LimitError, Location

MAX_VALUES = 64  # that one expression may give

Condition = str | int | tuple["Condition", ...]  # a node, a constant, or a postfix formula whose parts are shared
Number = float | str  # text stands for a positive number that rests on parameters without a value
Cases = dict[Number, Condition]

_TOKEN = re.compile(
    r"""(?P<blank>\s+|//.*|/\*(?s:.*?)(?:\*/|\Z))|"(?:[^"\\]|\\.)*+"?|[$@]?[A-Za-z_]\w*"""
    r"|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|&&|\|\||[<>=!]=|.",
    re.ASCII,
)
_SYNONYMS = {"&&": "&", "and": "&", "||": "|", "or": "|", "xor": "^", "not": "!"}
_LOGIC = {"&": AND, "|": OR, "^": XOR}
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": lambda a, b: a / b if b else a * math.inf},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne},
}
# Unlike in C, XOR binds less than OR. `neg` is the minus before a term, and `:` a whole choice.
_BINDS = {
    s: i
    for i, own in enumerate(("( ?", ":", "^", "|", "&", "== !=", "< <= > >=", "+ -", "* /", "! neg"))
    for s in own.split()
}


class Token(NamedTuple):
    text: str
    where: Location


def tokens_of(text: str, source: str) -> Iterator[Token]:
    where = Location(source, 1)
    for match in _TOKEN.finditer(text):
        if not match["blank"]:
            yield Token(_SYNONYMS.get(match[0].lower(), match[0]), where)
        elif match[0].startswith("/*") and not match[0].endswith("*/"):
            raise InputError("a comment opens here and is never closed; add */", where)
        if lines := match[0].count("\n"):
            where = Location(source, where.line + lines)


def evaluate(tokens: Sequence[Token], look_up: Callable[[Token], Cases], where: Location) -> Cases:
    """`look_up` gives the meaning of a node, a $parameter or an @attribute."""
    values: list[Cases] = []
    pending, wants_operand = ["("], True
    for token in [*tokens, Token(")", where := tokens[-1].where if tokens else where)]:
        text = token.text
        if not pending:
            raise InputError("a ) has no ( before it", token.where)
        if wants_operand:
            if text in ("(", "!", "-", "+"):
                pending += ["neg" if text == "-" else text] * (text != "+")
                continue
            if not re.match(r"[$@.]?\w", text, re.ASCII):
                raise InputError(f"expected a node, a number or (, got {excerpt(text)}", token.where)
            values.append({float(text): TRUE} if re.match(r"\.?\d", text) else look_up(token))
            wants_operand = False
        elif text == ")" or (text in _BINDS and text not in ("(", "!", "neg")):
            binds = {")": 1, ":": 1, "?": 2}.get(text) or _BINDS[text]
            while _BINDS[pending[-1]] >= binds:
                _apply(pending.pop(), values, token.where)
            if text in "):" and pending.pop() != {")": "(", ":": "?"}[text]:
                raise InputError("each ? needs its :, within the same brackets", token.where)
            pending += [text] * (wants_operand := text != ")")
        else:
            raise InputError(f"expected an operator or ; but found {excerpt(text)}", token.where)
    if pending:
        raise InputError("a ( is never closed; add )", where)
    return values[0]


def _apply(symbol: str, values: list[Cases], where: Location) -> None:
    right = values.pop()
    if symbol == "!":
        values.append(boolean(_negated(_holds(right, where))))
    elif symbol in _LOGIC:
        values.append(boolean(_join(_holds(values.pop(), where), _holds(right, where), _LOGIC[symbol])))
    elif symbol == ":":
        left, test = values.pop(), _holds(values.pop(), where)
        sides = ((test, left), (_negated(test), right))
        values.append(_merged([(n, _join(side, when, AND)) for side, own in sides for n, when in own.items()], where))
    else:
        left, symbol = (boolean(FALSE), "-") if symbol == "neg" else (values.pop(), symbol)
        pairs = product(left.items(), right.items())
        values.append(_merged([(_compute(symbol, a, b, where), _join(x, y, AND)) for (a, x), (b, y) in pairs], where))


def _compute(symbol: str, a: Number, b: Number, where: Location) -> Number:
    if isinstance(a, float) and isinstance(b, float):
        return float(_ARITHMETIC[symbol](a, b))
    if (symbol == "*" and 0 in (a, b)) or (symbol == "/" and a == 0):
        return 0.0
    if symbol not in ("+", "*", "/") or any(isinstance(side, float) and side < 0 for side in (a, b)):
        raise _unknown(f"{a} {b}", where)
    return (a or b) if 0 in (a, b) else f"({a}{symbol}{b})"[:200]


def _unknown(text: str, where: Location) -> InputError:
    names = ", ".join(dict.fromkeys(re.findall(r"\$\w+", text)))
    return InputError(f"the logic rests on the value of {names}; give it in a .cfg file of the same name", where)


def _merged(cases: list[tuple[Number, Condition]], where: Location) -> Cases:
    merged: Cases = {}
    for number, when in cases:
        if when != FALSE:
            merged[number] = _join(merged.get(number, FALSE), when, OR)
    if len(merged) > MAX_VALUES:
        raise LimitError(f"the expression takes over {MAX_VALUES} values, so it is no logic", where)
    return merged


def boolean(condition: Condition) -> Cases:
    return {number: when for number, when in ((1.0, condition), (0.0, _negated(condition))) if when != FALSE}


def _holds(cases: Cases, where: Location) -> Condition:
    """A parameter may be a switch, so as a condition it needs a value."""
    if unknown := [number for number in cases if isinstance(number, str)]:
        raise _unknown(unknown[0], where)
    return any_of([when for number, when in cases.items() if number])


def any_of(conditions: Sequence[Condition]) -> Condition:
    joined: Condition = FALSE
    for condition in conditions:
        joined = _join(joined, condition, OR)
    return joined


def _negated(condition: Condition) -> Condition:
    if isinstance(condition, tuple) and condition[-1] == NOT:
        return condition[0]
    return TRUE + FALSE - condition if isinstance(condition, int) else (condition, NOT)


def _join(left: Condition, right: Condition, code: int) -> Condition:
    for constant, other in ((left, right), (right, left)):
        if isinstance(constant, int):
            if code == XOR:
                return _negated(other) if constant == TRUE else other
            return other if (constant == TRUE) == (code == AND) else constant
    return (left, right, code)


def rule_of(condition: Condition, where: Location) -> Rule:
    index: dict[str, int] = {}
    program, pending = [], [condition]
    while pending:
        if isinstance(part := pending.pop(), tuple):
            pending += reversed(part)
        else:
            program.append(index.setdefault(part, len(index)) if isinstance(part, str) else part)
        if len(program) > MAX_EXPANDED:
            raise LimitError(f"as logic, the rates have over {MAX_EXPANDED:,} symbols; use helper nodes", where)
    return build_rule(index, program, where)
