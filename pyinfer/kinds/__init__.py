"""Each kind of study wires its evidence to a scorer, an exact engine and a heuristic.

A kind is a module of this package with the functions of `Kind`. It is imported only when a study needs it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Protocol, cast

from pyinfer.model.options import Method, Source
from pyinfer.model.results import Enumeration, Explanation, Finding, Model, Score
from pyinfer.runtime.run import Run


class AnyStudy(Protocol):
    kind: ClassVar[str]  # the name of its module here

    @property
    def draft(self) -> Model | None: ...

    @property
    def max_score(self) -> float: ...


@dataclass(frozen=True)
class Request:
    """What `infer` is asked for."""

    method: Method = "auto"
    models: int = 1
    minimise: str | None = None  # "changes" or "literals": spend the effort on proving the minimum
    constraints: tuple[Path, ...] = ()  # the user's .lp files
    priorities: Path | None = None  # for --method conflicts


class Kind(Protocol):
    """A function that a kind cannot offer raises an InputError that says what to use instead."""

    MODEL_FILE: str  # its name in a result folder

    def read_model(self, source: Source, study: Any) -> Model: ...

    def format_model(self, model: Any) -> str: ...

    def score(self, model: Any, study: Any) -> Score: ...

    def infer(self, study: Any, request: Request, run: Run) -> Finding:
        """Return the best so far soon after `run.stop` turns true."""

    def explain(self, study: Any, run: Run) -> Explanation: ...

    def enumerate_models(self, study: Any, run: Run, limit: int | None, count: bool, diverse: bool) -> Enumeration: ...

    def save_models(self, models: Iterable[Any], study: Any, folder: Path) -> Sequence[Path]:
        """Store many models compactly, in a versioned format, and return the files written."""

    def load_models(self, folder: Path) -> Iterator[Model]: ...


def kind_of(study: AnyStudy) -> Kind:
    return cast(Kind, import_module(f"{__name__}.{study.kind}"))
