"""Bounds that every attractor of a multi-level model keeps, whatever the initial state."""

from collections import deque

from pyinfer.evidence.levels import Held
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.target import Range
from pyinfer.runtime.errors import InputError

LARGEST_TABLE = 1 << 20


def final_bounds(model: MultilevelNetwork, held: Held) -> list[Range]:
    """A variable ends up between the least and the greatest target that the bounds of its inputs allow."""
    box = [variable.range for variable in model.variables]
    readers: list[list[int]] = [[] for _ in box]
    for node, variable in enumerate(model.variables):
        if variable.name in held:
            box[node] = (variable.clamp(held[variable.name]),) * 2
            continue
        for source in model.inputs(node):
            readers[source].append(node)
    pending = deque(node for node, name in enumerate(model.nodes) if name not in held)
    waiting = set(pending)
    while pending:
        waiting.remove(node := pending.popleft())
        try:
            table = model.table(node, box, LARGEST_TABLE)
        except InputError:  # a division by zero that narrower bounds may yet rule out; simulation reports the rest
            continue
        if table is not None and (bounds := (int(table.min()), int(table.max()))) != box[node]:
            box[node] = bounds
            pending += [reader for reader in readers[node] if reader not in waiting]
            waiting.update(readers[node])
    return box
