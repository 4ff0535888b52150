"""Many models of one study, and the user's questions to them."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pyinfer.analysis.dynamics import Floats, Where, dynamics_of
from pyinfer.families import family_of
from pyinfer.formats.evidence.conditions import LEVELS
from pyinfer.formats.evidence.drugs import find_drug, match_drug, read_panel
from pyinfer.formats.readouts import parse_sum, read_readouts
from pyinfer.model.evidence import Condition, describe
from pyinfer.model.findings import Claim, RowScore
from pyinfer.model.options import Source
from pyinfer.model.readouts import DIGITS, Readout
from pyinfer.model.study import AnyStudy
from pyinfer.runtime import clock
from pyinfer.runtime.errors import InputError, listing, muted
from pyinfer.runtime.stopping import Stop, Stopped, current_stop, if_stopped, obeying
from pyinfer.scoring.study import score_evidence

ALL = slice(None)
FORECAST_FROM, TRIAL_SECONDS = 5000, 0.3  # conditions x models; a trial that takes longer is the last


class Committee:
    """Where no study is known, that of the first model alone stands in, without evidence."""

    def __init__(self, models: Sequence[Any], study: AnyStudy) -> None:
        self.study, self.family, self.dynamics = study, family_of(study), dynamics_of(study)
        self.models = self.family.gather(models)
        self.backgrounds = {name: clamps for block in study.evidence for name, clamps in block.backgrounds().items()}
        self.dynamics.names.readouts |= study.readouts
        self.drugs: dict[str, Condition] = {}  # empty for one that has no target in the models

    def define(self, readouts: Source | None, drugs: Source | None) -> None:
        """Add named readouts, and a panel whose drugs hold their targets at the lowest or the highest level."""
        names, levels = self.dynamics.names, self.dynamics.levels
        if readouts is not None:
            names.readouts |= read_readouts(readouts, names)
        for name, targets in () if drugs is None else read_panel(drugs, names).items():
            self.drugs[name] = frozenset((node, levels(node)[-end]) for node, end in targets)

    def predict(self, conditions: Sequence[Condition], nodes: Sequence[str], group: slice = ALL) -> Iterator[Floats]:
        """Model by model, as (conditions, nodes). A node may be a named readout."""
        if self.dynamics.names.readouts.keys().isdisjoint(nodes):
            return self._plain(conditions, nodes, group)
        return self._weighted(conditions, list(map(self._as_readout, nodes)), group)

    def read(self, readout: Readout, conditions: Sequence[Condition], group: slice = ALL) -> Iterator[Floats]:
        """Model by model, as (conditions,)."""
        for values in self._weighted(conditions, [readout], group):
            yield values[:, 0]

    def _plain(self, conditions: Sequence[Condition], nodes: Sequence[str], group: slice) -> Iterator[Floats]:
        """Raises `Stopped` in place of beginning another model after the stop."""
        if current_stop():
            raise Stopped
        models = self.models if group == ALL else [self.models[i] for i in range(len(self.models))[group]]
        for number, values in enumerate(self.dynamics.predict(models, conditions, nodes), 1):
            yield values
            if number < len(models) and current_stop():
                raise Stopped

    def _as_readout(self, name: str) -> Readout:
        return self.dynamics.names.readouts.get(name) or Readout.of_node(name)

    def _weighted(self, conditions: Sequence[Condition], readouts: list[Readout], group: slice) -> Iterator[Floats]:
        column = {node: i for i, node in enumerate(dict.fromkeys(node for each in readouts for node in each.nodes))}
        terms = [([column[node] for node in each.nodes], [weight for _, weight in each.weights]) for each in readouts]
        low, high = np.array([each.span(self.dynamics.levels) if each.scaled else (0, 1) for each in readouts]).T
        for values in self._plain(conditions, list(column), group):
            sums = np.column_stack([values[:, own] @ weights for own, weights in terms])
            yield ((sums - low) / np.where(high > low, high - low, 1)).round(DIGITS)

    @if_stopped(0.0)
    def forecast(self, sample: Sequence[Condition], nodes: Sequence[str], total: int, models: int, stop: Stop) -> float:
        """The seconds that so many conditions like these will take in so many models; 0 if it is not worth a trial."""
        if total * models < FORECAST_FROM:
            return 0.0
        watched = [x for name in nodes for x in self._as_readout(name).nodes]
        with obeying(stop), muted():
            for count in (min(count, len(sample)) for count in (1, 8, 64, len(sample))):  # the first loads the kernels
                began = clock.now()
                next(self.dynamics.predict(self.models[:1], sample[:count], watched))
                if (seconds := clock.now() - began) > TRIAL_SECONDS and count > 1:
                    break
        return models * total * seconds / count

    def span(self, readout: Readout) -> tuple[float, float]:
        """The range of its predictions."""
        return (0.0, 1.0) if readout.scaled else readout.span(self.dynamics.levels)

    def caution(self, conditions: Sequence[Condition], nodes: Sequence[str]) -> None:
        self.dynamics.caution(self.models, conditions, [x for name in nodes for x in self._as_readout(name).nodes])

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

    def read_observed(self, given: str | Iterable[str] | None, where: Where) -> list[str]:
        """Like `read_nodes`, with the named readouts."""
        names = self.dynamics.names
        found = [names.observable(name, where) for name in self._pieces(given)]
        names.check()
        return list(dict.fromkeys(found or [*self.dynamics.nodes, *names.readouts]))

    def read_readout(self, text: str | None) -> Readout:
        """By name or as a sum; by default the only named one."""
        names = self.dynamics.names
        if text is not None:
            return names.readout(text.strip()) or parse_sum(text, names, "--readout")
        if len(names.readouts) != 1:
            choice = f"one of {listing(names.readouts)}, " * bool(names.readouts)
            raise InputError(f"say what to read with --readout: {choice}a node, or a sum such as 'A + B - 2*C'")
        return next(iter(names.readouts.values()))

    def read_treatments(self, given: str | Iterable[str] | None, but: Collection[str]) -> dict[str, Condition]:
        """By name: drugs and perturbations. By default the whole panel or, without one, every node `but` these."""
        pieces = self._pieces(given) or list(self.drugs)
        drugs = [drug for piece in pieces if (drug := match_drug(piece, self.drugs))]
        others = [piece for piece in pieces if not match_drug(piece, self.drugs)]
        clamps = self.read_perturbations(others, but) if others or not drugs else []
        return {drug: self.drugs[drug] for drug in drugs if self.drugs[drug]} | {describe(x): x for x in clamps}

    def spell_treatment(self, text: str, where: Where) -> str:
        """The name that `read_treatments` gives to a drug or a perturbation."""
        if self.drugs and (match_drug(text, self.drugs) or not re.search(r"=|\s(?i:ko|kd|oe|ca)$", text)):
            return find_drug(text, self.drugs, where)
        return describe(self.dynamics.condition([text], where))

    def idle_drugs(self) -> Iterator[Claim]:
        if idle := [name for name, targets in self.drugs.items() if not targets]:
            yield Claim("note", f"Not tried, since they have no target in the network: {listing(idle, 40)}.")

    def split_drugs(self, texts: Iterable[str]) -> list[str]:
        """With each drug that they name as a text of its own."""
        found = []
        for text in texts:
            pieces = [text] if match_drug(text, self.drugs) else list(map(str.strip, re.split("[,;+~]", text)))
            found += pieces if any(match_drug(piece, self.drugs) for piece in pieces) else [text]
        return found

    def read_condition(self, texts: Iterable[str], where: Where) -> Condition:
        """Clamps and drugs, all at once."""
        pieces = {piece: match_drug(piece, self.drugs) for piece in self.split_drugs(texts)}
        whole = self.dynamics.condition([piece for piece, drug in pieces.items() if not drug], where)
        for drug in filter(None, pieces.values()):
            if not self.drugs[drug]:
                raise InputError(f"{drug} has no target in the network, so nothing is known of it; leave it out", where)
            if (both := combined(whole, self.drugs[drug])) is None:
                raise InputError(f"{drug} and the rest hold a node at two levels; keep one", where)
            whole = both
        return whole

    def read_target(self, given: str | Mapping[str, int]) -> Condition:
        """A named readout at 0 or 1 stands for the values of its nodes that make it so."""
        text = given if isinstance(given, str) else ", ".join(f"{name}={value}" for name, value in given.items())
        pieces = []
        for piece in re.split("[,;]", text) if self.dynamics.names.readouts else [text]:
            name, _, value = (part.strip() for part in piece.rpartition("="))
            if (readout := self.dynamics.names.readout(name)) and value.lower() not in LEVELS:
                raise InputError(f"a readout can be aimed at 0 or at 1, got {piece.strip()!r}", "--target")
            pieces.append(describe(readout.extreme(LEVELS[value.lower()])) if readout else piece)
        if not (target := self.dynamics.condition(pieces, "--target")):
            raise InputError(f"expected values such as 'A=1, B=0', got {text!r}", "--target")
        return target

    def read_backgrounds(self, given: str | Iterable[str] | Mapping[str, str] | None) -> dict[str, Condition]:
        """Each is a condition, ``NAME: condition``, or a name that the study knows."""
        if isinstance(given, Mapping):
            return {name: self.read_condition([text], "--background") for name, text in given.items()}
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
            return name, self.read_condition([rest], where)
        return text.strip() or "none", self.read_condition([text], where)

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
