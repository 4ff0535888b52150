"""What `infer` is asked for, and the settings of the exact engine."""

from dataclasses import dataclass
from pathlib import Path

from pyinfer.model.options import Method
from pyinfer.runtime.errors import InputError


@dataclass(frozen=True)
class Request:
    method: Method = "auto"
    models: int = 1
    minimise: str | None = None  # "changes" or "literals": spend the effort on proving the minimum
    constraints: tuple[Path, ...] = ()  # the user's .lp files
    priorities: Path | None = None  # for --method conflicts
    max_changes: int | None = None
    curve: bool = False  # even where a model fits


@dataclass(frozen=True)
class Solving:
    """``--param`` settings besides those of the search."""

    solver: str = "clingo"  # or sat
    simplify: bool = True  # after the best score is found, work on the order among ties

    def __post_init__(self) -> None:
        if self.solver not in ("clingo", "sat"):
            raise InputError(f"parameter solver must be clingo or sat, got {self.solver!r}")
