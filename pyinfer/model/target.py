"""A target function: the level that a multi-level variable moves towards."""

import math
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Op(IntEnum):
    NUMBER = 0
    VAR = 1
    ADD = 2
    SUB = 3
    MUL = 4
    DIV = 5
    MIN = 6
    MAX = 7
    CEIL = 8
    FLOOR = 9
    ABS = 10


Program = tuple[tuple[Op, float], ...]  # postfix; NUMBER and VAR carry a value and a variable's id
Range = tuple[int, int]  # lowest and highest level

_BINARY: dict[Op, Callable[[Any, Any], Any]] = {
    Op.ADD: np.add,
    Op.SUB: np.subtract,
    Op.MUL: np.multiply,
    Op.DIV: np.divide,
    Op.MIN: np.minimum,
    Op.MAX: np.maximum,
}
_UNARY: dict[Op, Callable[[Any], Any]] = {Op.CEIL: np.ceil, Op.FLOOR: np.floor, Op.ABS: np.abs}


class Target(NamedTuple):
    text: str  # as BioModelAnalyzer's console reads it, with ids in var()
    program: Program

    @property
    def reads(self) -> tuple[int, ...]:
        """The id of each variable in the formula, once."""
        return tuple(dict.fromkeys(int(value) for op, value in self.program if op == Op.VAR))


def conversion(source: Range, owner: Range) -> tuple[float, float]:
    """The factor and offset with which an input's height above its lowest level reads in the owner's range.

    >>> conversion((0, 4), (1, 3))
    (0.5, 1)
    """
    (a, b), (c, d) = source, owner
    return (0, a) if a == b else ((d - c) / (b - a), c)


def evaluate(program: Sequence[tuple[Op, float]], inputs: Mapping[int, Any]) -> NDArray[np.float64]:
    """The unrounded value for converted inputs, which may be arrays.

    Raises
    ------
    ZeroDivisionError
        If any divisor is zero.
    """
    stack: list[Any] = []
    for op, value in program:
        if op <= Op.VAR:
            stack.append(inputs[int(value)] if op == Op.VAR else float(value))
        elif op in _UNARY:
            stack[-1] = _UNARY[op](stack[-1])
        else:
            right = stack.pop()
            if op == Op.DIV and not np.all(right):
                raise ZeroDivisionError
            stack[-1] = _BINARY[op](stack[-1], right)
    return np.asarray(stack[0], np.float64)


def mean_of(operands: Sequence[Program]) -> Program:
    """``avg``: summed from the left and then divided, since rounding errors are part of the meaning."""
    if not operands:
        return ((Op.NUMBER, 0),)
    rest = (step for operand in operands[1:] for step in (*operand, (Op.ADD, 0)))
    return (*operands[0], *rest, (Op.NUMBER, len(operands)), (Op.DIV, 0))


def default_target(activators: Sequence[int], inhibitors: Sequence[int], lowest: int) -> Target:
    """What an empty formula means. BioModelAnalyzer sums the inputs from the last to the first.

    >>> default_target([1, 2], [3], 0).text
    'avg(var(2),var(1))-avg(var(3))'
    """
    if not activators:
        return constant_target(lowest)
    sides = [side[::-1] for side in (activators, inhibitors) if side]
    text = "-".join(f"avg({','.join(f'var({i})' for i in side)})" for side in sides)
    steps = [step for side in sides for step in mean_of([((Op.VAR, i),) for i in side])]
    return Target(text, (*steps, (Op.SUB, 0)) if inhibitors else tuple(steps))


def constant_target(level: int) -> Target:
    return Target(str(level), ((Op.NUMBER, level),))


def table_size(box: Sequence[Range]) -> int:
    return math.prod(high - low + 1 for low, high in box)
