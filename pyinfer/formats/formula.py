"""Boolean formulas in infix, as all text formats write them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

from pyinfer.formats.text import excerpt
from pyinfer.model.function import AND, FALSE, NOT, OR, TRUE
from pyinfer.model.rule import Rule
from pyinfer.runtime.errors import InputError, LimitError, Location

MAX_EXPANDED = 2_000_000  # symbols of a formula once XOR and equivalence are written with AND and OR
_SAFE_WIDTH = 20  # no function of so few regulators has too large a BDD

XOR, IMPLIES, IFF, _OPEN, _CLOSE = -6, -7, -8, -9, -10
_BINDS = {NOT: 6, XOR: 5, AND: 4, OR: 3, IMPLIES: 2, IFF: 1, _OPEN: 0}
_WORDS = {"and": AND, "or": OR, "not": NOT, "xor": XOR, "true": TRUE, "false": FALSE}
_TOKENS = {
    **{spelling: code for word, code in _WORDS.items() for spelling in (word, word.title(), word.upper())},
    **{"&": AND, "|": OR, "!": NOT, "^": XOR, "=>": IMPLIES, "<=>": IFF, "(": _OPEN, ")": _CLOSE},
    **{"0": FALSE, "1": TRUE},
}
NOT_IN_NAMES = r"""\s\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff&|!~^()<>=,;#*?\""""
BRACKETS = r"\[\]{}\uff08\uff09"
_PLAIN = f"[^{NOT_IN_NAMES}{BRACKETS}]"
_NAME = re.compile(rf"(?![-+@])(?:{_PLAIN}|\[{_PLAIN}*\]|\{{{_PLAIN}*\}})+")  # brackets only in pairs, as in Ca[c]


def is_name(text: str) -> bool:
    """Whether a formula can hold this name, as it can `8-nitro-cGMP` and `Ca2+`."""
    return text not in _TOKENS and (text.isidentifier() or _NAME.fullmatch(text) is not None)


def parse_rule(text: str, where: Location | str | None = None) -> Rule:
    """Read a formula.

    >>> parse_rule("not(B or V-ATPase) && true")
    Rule('!(B | V-ATPase) & 1')
    """
    index: dict[str, int] = {}
    return build_rule(index, _postfix(text, index, where), where)


def refuse_disguised(rules: Mapping[str, Rule], where: Callable[[str], Location | str]) -> None:
    """`not[A]` could be a name, but where it has no rule and A is a node, it is a formula in another notation."""
    known = {*rules, *(name for rule in rules.values() for name in rule.names), *_TOKENS, ""}
    for node, rule in rules.items():
        for name in (name for name in rule.names if name not in rules):
            if len(parts := re.split(f"[{BRACKETS}\xac\u2227\u2228]", name)) > 1 and known.issuperset(parts):
                message = f"{excerpt(name)} is no node; write formulas with &, |, ! and round brackets"
                raise InputError(message, where(node))


def build_rule(names: Iterable[str], program: list[int], where: Location | str | None) -> Rule:
    """From a postfix program that may use XOR, IMPLIES and IFF, with any limit that it passes located."""
    with located(where):
        rule = Rule(tuple(names), tuple(program if min(program) >= OR else _expand(program)))
        if len(rule.names) > _SAFE_WIDTH:
            _ = rule.function
    return rule


@contextmanager
def located(where: Location | str | None) -> Iterator[None]:
    """Around work on rules, whose limits know no place in a file."""
    try:
        yield
    except LimitError as error:
        raise LimitError(str(error), where) from None


def _split(text: str) -> list[str]:
    text = text.replace("(", " ( ").replace(")", " ) ").replace("!", " ! ").replace("~", " ! ")
    text = text.replace("&&", "&").replace("||", "|").replace("&", " & ").replace("|", " | ").replace("^", " ^ ")
    return (re.sub("<?=>", r" \g<0> ", text) if "=" in text else text).split()


def _postfix(text: str, index: dict[str, int], where: Location | str | None) -> list[int]:
    """Operator precedence parsing; `index` gains the names in order of appearance."""
    codes = _TOKENS.copy()
    program: list[int] = []
    pending = [_OPEN]
    wants_operand = True
    for token in _split(text):
        code = codes.get(token)
        if wants_operand:
            if code is None:
                if not is_name(token):
                    raise InputError(f"expected a name, 0, 1, ! or ( but found {_found(token, text)}", where)
                code = codes[token] = index[token] = len(index)
            if code >= TRUE:
                program.append(code)
                wants_operand = False
            elif code == _OPEN or code == NOT:  # noqa: SIM109 (this loop is the cost of reading a model)
                pending.append(code)
            else:
                raise InputError(f"expected a name, 0, 1, ! or ( but found {_found(token, text)}", where)
        elif code == _CLOSE:
            while (code := pending.pop()) != _OPEN:
                program.append(code)
            if not pending:
                raise InputError(f"a ) has no ( before it in {excerpt(text.strip())}", where)
        elif code is not None and IFF <= code <= AND:
            binds = _BINDS[code] + (code == IMPLIES)  # which alone groups to the right
            while _BINDS[pending[-1]] >= binds:
                program.append(pending.pop())
            pending.append(code)
            wants_operand = True
        else:
            hint = "; functions are not supported, so write it with &, | and !" if code == _OPEN else ""
            raise InputError(f"expected &, | or ) but found {_found(token, text)}{hint}", where)
    if wants_operand:
        raise InputError(f"expected a name, 0, 1, ! or ( at the end of the rule {excerpt(text.strip())}", where)
    if _OPEN in pending[1:]:
        raise InputError(f"a ( is never closed in {excerpt(text.strip())}; add )", where)
    return program + pending[:0:-1]


def _found(token: str, text: str) -> str:
    hint = "; only round brackets group, so write ( and )" if re.search(f"[{BRACKETS}]", token) else ""
    return f"{excerpt(token)} in {excerpt(text.strip())}{hint}"


def _expand(program: list[int]) -> list[int]:
    """Write XOR, IMPLIES and IFF with NOT, AND and OR."""
    plain: list[int] = []
    starts: list[int] = []  # where each operand on the stack begins
    for code in program:
        if code >= TRUE:
            starts.append(len(plain))
        middle = starts.pop() if code <= AND else 0
        if code >= OR:
            plain.append(code)
        elif code == IMPLIES:
            plain += [NOT, AND, NOT]
        else:
            left, right = plain[starts[-1] : middle], plain[middle:]
            plain += [OR, *left, *right, AND, NOT, AND] + [NOT] * (code == IFF)
            if len(plain) > max(MAX_EXPANDED, 4 * len(program)):
                raise LimitError("the rule chains too many XORs or equivalences; split it over helper nodes")
    return plain
