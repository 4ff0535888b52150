"""The attractors of the asynchronous update, found symbolically by the optional biodivine_aeon."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pyinfer.model.network import Network
from pyinfer.model.rule import Rule
from pyinfer.runtime.errors import InputError, LimitError
from pyinfer.runtime.stopping import alarmed

MAX_DIAGRAM = 1_000_000  # nodes of the decision diagram of one set of states


class Asynchronous:
    """With `start`, only those that some completion of it reaches. A clamp holds there unless it says otherwise.

    Inputs become AEON's parameters, so that one symbolic attractor stands for all their combinations.
    """

    def __init__(self, network: Network, clamps: Mapping[str, int], start: Mapping[str, int], effort: float) -> None:
        try:
            import biodivine_aeon as aeon
        except ImportError:
            raise InputError("--kind async needs biodivine_aeon; run: pip install 'pyinfer-bn[aeon]'") from None
        self._names = names = {node: f"x{i}" for i, node in enumerate(network.nodes)}
        inputs = [node for node in network.inputs if node not in clamps and node not in start]
        held = {node: start[node] for node in network.inputs if node in start} | dict(clamps)
        model = aeon.BooleanNetwork(list(names.values()))
        spelt = names | {node: f"p{names[node]}" for node in inputs}
        for node in inputs:
            model.add_explicit_parameter(spelt[node], 0)
        for node, name in names.items():
            # AEON's parser recurses, and prime implicants are flat.
            rule = Rule.always(held[node]) if node in held else network[node].simplified()
            for source in (source for source in rule.names if spelt[source] == names[source]):
                model.add_regulation({"source": names[source], "target": name, "essential": False, "sign": None})
            model.set_update_function(name, rule.text(spelt.__getitem__, ("false", "true", "!", " & ", " | ")))
        graph = aeon.AsynchronousGraph(model)
        config: Any = {"graph": graph, "max_symbolic_size": int(min(MAX_DIAGRAM * effort, 2**40))}
        states = graph.mk_subspace({names[node]: bool(value) for node, value in {**held, **start}.items()})
        with _within_limit():
            reached = aeon.Reachability.forward_superset(config, states) if start else states
            self._found = aeon.Attractors.attractors(config, reached)
        self.count = sum(int(attractor.colors().cardinality()) for attractor in self._found)

    def __iter__(self) -> Iterator[str]:
        """The smallest subspace around each attractor."""
        for attractor in self._found:
            for colour in attractor.colors():
                states = attractor.intersect_colors(colour.to_symbolic()).vertices()
                fixed = states.enclosing_named_subspace() or {}
                yield "".join(str(int(fixed[name])) if name in fixed else "*" for name in self._names.values())


@contextmanager
def _within_limit() -> Iterator[None]:
    try:
        with alarmed():  # AEON holds the interpreter, but it does look for signals
            yield
    except InterruptedError as error:
        if "max_symbolic_size" not in str(error):  # it reports Ctrl-C in the same way
            raise KeyboardInterrupt from None
        message = "the asynchronous attractors outgrow their decision diagrams; clamp more nodes, or raise --effort"
        raise LimitError(message) from None
