"""What the genetic search maximises. Each kind of evidence brings its own `Objective`.

Kernels call `appraise`, `suspect` and `adopt` on a worksheet, a named tuple of arrays; `implement` says which
compiled functions stand behind them for each class of worksheet.
"""

from collections.abc import Callable, Iterable
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from pyinfer.dynamics.circuit import Circuit
from pyinfer.dynamics.wiring import Wiring
from pyinfer.model.space import RuleStudy
from pyinfer.runtime.jit import part_options
from pyinfer.runtime.rng import Rng

BLANK = 2  # an unknown value
TOO_COSTLY = -1e9  # the score of a candidate that could not be scored within the budget


class Objective(Protocol):
    """It must pickle, and never change."""

    @property
    def wiring(self) -> Wiring:
        """From `wire(space.regulators())`; it numbers the nodes of the circuit."""

    @property
    def unit(self) -> float:
        """What a typical row is worth. Temperatures and costs are multiples of it."""

    def worksheet(self) -> tuple[Any, ...]:
        """Fresh memory for one task."""


@runtime_checkable
class Hopeful(Protocol):
    """An objective that can take part in proofs of the best score."""

    @classmethod
    def hopeful(cls, block: Any, study: RuleStudy, wiring: Wiring) -> Objective:
        """One whose score is never too low."""


def value_table(states: Iterable[Iterable[tuple[str, int]]], wiring: Wiring) -> NDArray[np.uint8]:
    """(states, nodes) 0, 1 or BLANK."""
    rows = [[known.get(node, BLANK) for node in wiring.nodes] for known in map(dict, states)]
    return np.array(rows, np.uint8).reshape(-1, len(wiring.nodes))


def appraise(worksheet: Any, circuit: Circuit, budget: int) -> tuple[float, float, int]:
    """The score, a smoother stand-in for it on the same scale, and the work done in rule applications."""
    raise NotImplementedError


def suspect(worksheet: Any, rng: Rng) -> int:
    """A node on which the last candidate failed, or -1."""
    raise NotImplementedError


def adopt(worksheet: Any) -> int:
    """The last candidate was accepted, so keep the unknown values that suited it. Returns the work."""
    return 0


def implement(
    kind: type,
    appraiser: Callable[..., tuple[float, float, int]],
    suspecter: Callable[..., int],
    adopter: Callable[..., int] = adopt,
) -> None:
    """All are plain functions, with the very signatures above, that numba can compile."""
    options = {"jit_options": part_options(), "strict": False}
    for stub, function in ((appraise, appraiser), (suspect, suspecter), (adopt, adopter)):
        overload(stub, **options)(_chooser(kind, function))


def _chooser(kind: type, function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda worksheet, *rest: function if getattr(worksheet, "instance_class", None) is kind else None
