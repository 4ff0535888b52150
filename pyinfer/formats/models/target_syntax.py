"""The language of BioModelAnalyzer's target functions."""

import re
from collections.abc import Callable, Sequence
from fractions import Fraction

from pyinfer.model.target import Op, Program, Target, evaluate, mean_of
from pyinfer.runtime.errors import InputError, LimitError, did_you_mean

MAX_NESTING = 150
# A name inside var() may hold one level of brackets, as in var(Ang(1-7)).
TOKEN = re.compile(r"(\s*)(var\s*\((?:[^()]|\([^()]*\))*\)|\d{1,18}\.\d{1,18}|\d{1,18}|[a-z]+|\S)", re.I | re.A)
OPERATORS = ({"+": Op.ADD, "-": Op.SUB}, {"*": Op.MUL, "/": Op.DIV})
FUNCTIONS = {
    "min": Op.MIN,
    "max": Op.MAX,
    "ceil": Op.CEIL,
    "floor": Op.FLOOR,
    "abs": Op.ABS,
    "avg": None,
    "const": None,
}


def parse_target(text: str, identify: Callable[[str], int] = int) -> Target:
    """Read a formula. `identify` turns what stands in ``var()`` into an id.

    What BioModelAnalyzer's console would refuse but has one clear meaning is respelt for it.

    >>> parse_target(" MIN(0.5, -var(3), 2)").text
    'min(min((1/2), (0-var(3))), 2)'
    >>> parse_target("1)+2")
    Traceback (most recent call last):
    pyinfer.runtime.errors.InputError: found ')+2' after the end of the formula; remove it or balance the brackets
    """
    parser = _Parser(text.strip(), identify)
    target = parser.chain(0)
    if parser.peek():
        raise InputError(f"found {parser.rest()} after the end of the formula; remove it or balance the brackets")
    return target


def balanced(pattern: str, parts: Sequence[str]) -> str:
    """Formulas joined in pairs, so that a long list is not nested deeply."""
    half = len(parts) // 2
    return pattern.format(balanced(pattern, parts[:half]), balanced(pattern, parts[half:])) if half else parts[0]


class _Parser:
    """Recursive descent. Each part keeps the blanks before it, so a valid formula is written back as it came."""

    def __init__(self, text: str, identify: Callable[[str], int]) -> None:
        self.tokens: list[tuple[str, str]] = TOKEN.findall(text)[::-1]
        self.identify, self.depth = identify, 0

    def peek(self) -> str:
        return self.tokens[-1][1] if self.tokens else ""

    def rest(self) -> str:
        return repr("".join(map("".join, self.tokens[::-1])).strip()[:30]) if self.tokens else "the end"

    def take(self, wanted: str) -> str:
        if self.peek() != wanted:
            raise InputError(f"expected {wanted!r}, found {self.rest()}")
        return "".join(self.tokens.pop())

    def chain(self, rank: int) -> Target:
        first = self.term() if rank else self.chain(1)
        texts, steps = [first.text], list(first.program)
        while op := OPERATORS[rank].get(self.peek()):
            symbol = self.take(self.peek())
            right = self.term() if rank else self.chain(1)
            if op == Op.DIV and not right.reads and not evaluate(right.program, {}):
                raise InputError(f"division by zero in '/{right.text.strip()}'; use another divisor")
            texts += [symbol, right.text]
            steps += [*right.program, (op, 0)]
        return Target("".join(texts), tuple(steps))

    def term(self) -> Target:
        token = self.peek()
        if not (token in ("-", "(") or (token[:1].isalnum() and token.isascii()) or token[:3].lower() == "var"):
            raise InputError(f"expected a number, var(...) or a function, found {self.rest()}")
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise LimitError(f"brackets are nested more than {MAX_NESTING} deep; split it over several variables")
        blank = self.tokens.pop()[0]
        text, program = self.rest_of_term(token)
        self.depth -= 1
        return Target(blank + text, program)

    def rest_of_term(self, token: str) -> tuple[str, Program]:
        if token[0].isdigit():
            top, bottom = Fraction(token).as_integer_ratio()
            if bottom == 1:
                return str(top), ((Op.NUMBER, float(top)),)
            return f"({top}/{bottom})", ((Op.NUMBER, float(top)), (Op.NUMBER, float(bottom)), (Op.DIV, 0))
        if token == "(":
            inner = self.chain(0)
            return f"({inner.text}{self.take(')')}", inner.program
        if token == "-":
            text, program = self.term()
            if text.strip().isdigit():
                return f"-{text.strip()}", ((Op.NUMBER, -program[0][1]),)
            return f"(0-{text})", ((Op.NUMBER, 0), *program, (Op.SUB, 0))
        if token.endswith(")"):
            found = self.identify(token[token.index("(") + 1 : -1].strip())
            return f"var({found})", ((Op.VAR, found),)
        return self.call(token.lower())

    def call(self, name: str) -> tuple[str, Program]:
        if name == "var":
            raise InputError(f"expected var(ID) with both brackets, found {self.rest()} after 'var'")
        if name not in FUNCTIONS:
            raise InputError(
                f"unknown function {name!r}{did_you_mean(name, FUNCTIONS)}; use var, {', '.join(FUNCTIONS)}"
            )
        self.take("(")
        parts = [] if self.peek() == ")" else [self.chain(0)]
        while self.peek() == ",":
            self.take(",")
            parts.append(self.chain(0))
        self.take(")")
        op, text = FUNCTIONS[name], f"{name}({','.join(part.text for part in parts)})"
        if name == "avg":
            return text, mean_of([part.program for part in parts])
        if op in (Op.MIN, Op.MAX):
            if len(parts) < 2:
                raise InputError(f"{name} takes two arguments, got {len(parts)}")
            text = f"{name}(" * (len(parts) - 1) + parts[0].text + "".join(f",{part.text})" for part in parts[1:])
            return text, (*parts[0].program, *(step for part in parts[1:] for step in (*part.program, (op, 0))))
        if len(parts) != 1:
            raise InputError(f"{name} takes one argument, got {len(parts)}")
        return text, (*parts[0].program, (op, 0)) if op else parts[0].program
