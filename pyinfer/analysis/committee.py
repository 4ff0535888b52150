"""Many models of one study, and the user's questions to them."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from pyinfer.analysis.dynamics import Floats, Where, dynamics_of
from pyinfer.families import family_of
from pyinfer.model.evidence import Condition
from pyinfer.model.findings import RowScore
from pyinfer.model.study import AnyStudy
from pyinfer.runtime.errors import InputError
from pyinfer.scoring.study import score_evidence


class Committee:
    """Where no study is known, that of the first model alone stands in, without evidence."""

    def __init__(self, models: Sequence[Any], study: AnyStudy) -> None:
        self.study, self.family, self.dynamics = study, family_of(study), dynamics_of(study)
        self.models = self.family.gather(models)
        self.backgrounds = {name: clamps for block in study.evidence for name, clamps in block.backgrounds().items()}

    def predict(self, conditions: Sequence[Condition], nodes: Sequence[str]) -> Iterator[Floats]:
        """Model by model, as (conditions, nodes)."""
        return self.dynamics.predict(self.models, conditions, nodes)

    def caution(self, conditions: Sequence[Condition], nodes: Sequence[str]) -> None:
        self.dynamics.caution(self.models, conditions, nodes)

    def measured(self) -> list[tuple[Condition, str]]:
        return [pair for block in self.study.evidence for pair in block.measured()]

    def consensus(self) -> list[RowScore]:
        """The study's rows, scored by what the middle model makes of each."""
        votes = list(zip(*(score_evidence(model, self.study).rows for model in voters(self.models))))
        by_kind = grouped(votes, lambda scores: scores[0].kind)
        return [row for b in self.study.evidence for row in b.consensus(by_kind[b.kind], self.dynamics.inputs)]

    def quality(self, rows: Sequence[RowScore]) -> float:
        """Blocks that can be mixed all have the same scale."""
        return self.study.evidence[0].quality(rows)

    def read_nodes(self, given: str | Iterable[str] | None, where: Where) -> list[str]:
        """Nodes by name, with commas between them; all if there are none."""
        nodes = [self.dynamics.names.node(name, where) for name in self._pieces(given)]
        self.dynamics.names.check()
        return list(dict.fromkeys(nodes or self.dynamics.nodes))

    def read_perturbations(self, given: str | Iterable[str] | None, but: Collection[str] = ()) -> list[Condition]:
        """A bare name stands for both of its extremes. With none given, it is every node `but` these."""
        found: list[Condition] = []
        for piece in self._pieces(given) or [node for node in self.dynamics.perturbable if node not in but]:
            if piece in self.dynamics.names or not re.search(r"[\s=:]|(?i:ko|kd|oe|ca)\)?$", piece):
                levels = self.dynamics.levels(node := self.read_nodes([piece], "--perturb")[0])
                found += [frozenset([(node, level)]) for level in (levels[0], levels[-1])]
            else:
                found.append(self.dynamics.condition([piece], "--perturb"))
        return list(dict.fromkeys(filter(None, found)))

    def read_target(self, given: str | Mapping[str, int]) -> Condition:
        text = given if isinstance(given, str) else ", ".join(f"{name}={value}" for name, value in given.items())
        if not (target := self.dynamics.condition([text], "--target")):
            raise InputError(f"expected values such as 'A=1, B=0', got {text!r}", "--target")
        return target

    def read_backgrounds(self, given: str | Iterable[str] | Mapping[str, str] | None) -> dict[str, Condition]:
        """Each is a condition, ``NAME: condition``, or a name that the study knows."""
        if isinstance(given, Mapping):
            return {name: self.dynamics.condition([text], "--background") for name, text in given.items()}
        found: dict[str, Condition] = {}
        for text in [given] if isinstance(given, str) else given or ():
            name, condition = self.read_background(text, "--background")
            if found.setdefault(name, condition) != condition:
                raise InputError(f"two backgrounds are called {name!r}; rename one", "--background")
        return found

    def read_background(self, text: str, where: Where) -> tuple[str, Condition]:
        name, colon, rest = (part.strip() for part in text.partition(":"))
        if text in (known := self.backgrounds):
            return text, known[text]
        if colon and name not in self.dynamics.names and name.lower() not in ("ko", "kd", "oe", "ca"):
            return name, self.dynamics.condition([rest], where)
        return text.strip() or "none", self.dynamics.condition([text], where)

    def _pieces(self, given: str | Iterable[str] | None) -> list[str]:
        texts = [given] if isinstance(given, str) else given or ()
        pieces = (
            piece for text in texts for piece in ([text] if text in self.dynamics.names else re.split("[,;]", text))
        )
        return list(filter(None, map(str.strip, pieces)))


def voters(ranked: Any) -> Any:
    """An odd number of models or of their predictions, so that a median is what one of them says."""
    return ranked[: len(ranked) - 1 + len(ranked) % 2]


def combined(one: Condition, other: Condition) -> Condition | None:
    """Both at once; None if they hold a node at two levels."""
    return both if len(dict(both := one | other)) == len(both) else None


def grouped(rows: Iterable[Any], key: Callable[[Any], object]) -> dict[Any, list[Any]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)
