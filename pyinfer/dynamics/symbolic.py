"""All minimal trap spaces as one decision diagram: the cheapest form where free inputs are many and loops are few.

The feedback nodes decide a minimal trap space, since every other node is fixed just if its rule is. So a free input is
one variable, another feedback node is two, and the rest are functions of those.
"""

from collections.abc import Mapping, Sequence
from typing import cast

from oxidd.bdd import BDDFunction, BDDManager
from oxidd.util import DDMemoryError

from pyinfer.dynamics.counting import Allowance, OutOfWork, share
from pyinfer.dynamics.wiring import wire
from pyinfer.model.function import MAX_BDD_NODES, Function
from pyinfer.model.network import Network

Fixed = tuple[BDDFunction, BDDFunction]  # the spaces in which a node is on, and off; in the others it is free

WORK, LARGEST = 1_500_000, 100_000  # diagram nodes: of all results for one condition, and of any one
REMEMBERED = 16  # results for each node; conditions mostly differ in a few clamps, which reach few nodes


class Symbolic:
    """For one model, under any clamps."""

    def __init__(self, network: Network, nodes: Sequence[str]) -> None:
        self._network, self._nodes, self._inputs = network, nodes, set(network.inputs)
        self._wiring = wire({node: rule.signs for node, rule in network.items()}, nodes)
        feedback = {self._wiring.nodes[i] for i in self._wiring.feedback}
        self._manager = BDDManager(MAX_BDD_NODES, 1 << 16, 1)
        self._true, self._false = self._manager.true(), self._manager.false()
        self._constants = (self._false, self._true), (self._true, self._false)
        # In this order, the variables that a rule joins lie close together.
        met = dict.fromkeys(name for node in self._wiring.nodes for name in (*self._wiring.regulators[node], node))
        self._variables = {node: self._new_variables(node) for node in met if node in feedback}
        self._results: dict[tuple[Function, tuple[Fixed | None, ...]], Fixed] = {}
        self._means: dict[tuple[BDDFunction, Fixed], float] = {}
        self._allowance, self._outgrown = Allowance(0), False

    def means(self, clamps: Mapping[str, int]) -> list[float] | None:
        """Of the nodes, a free one counting a half. None once the diagrams have grown too large."""
        if not self._outgrown:
            self._allowance = Allowance(WORK)
            if len(self._results) + len(self._means) > REMEMBERED * len(self._network):
                self._results, self._means = {}, {}
            try:
                values, spaces = self._minimal(clamps)
                whole = spaces.sat_count(self._manager.num_vars())
                return [self._mean(spaces, whole, values[node]) for node in self._nodes]
            except (OutOfWork, DDMemoryError):
                self._outgrown = True
        return None

    def _new_variables(self, node: str) -> Fixed:
        on, *off = map(self._manager.var, self._manager.add_vars(1 if node in self._inputs else 2))
        return on, off[0] if off else ~on

    def _paid(self, diagram: BDDFunction) -> BDDFunction:
        if (size := diagram.node_count()) > LARGEST:
            raise OutOfWork
        self._allowance.spend(size)
        return diagram

    def _apply(self, function: Function, regulators: tuple[Fixed | None, ...]) -> Fixed:
        """A rule is surely on, or off, if it is so on each path that the free regulators leave open."""
        if (key := (function, regulators)) not in self._results:
            ons, offs = map(list, zip(*self._constants))
            for variable, low, high in function.diagram:
                on, off = cast(Fixed, regulators[variable])  # only an idle one is missing
                for sure in (ons, offs):
                    sure.append(self._paid(on.ite(sure[high], off.ite(sure[low], sure[low] & sure[high]))))
            last = -1 if function.constant is None else function.constant
            self._results[key] = ons[last], offs[last]
        return self._results[key]

    def _minimal(self, clamps: Mapping[str, int]) -> tuple[dict[str, Fixed], BDDFunction]:
        values = self._variables | {node: self._constants[value] for node, value in clamps.items()}
        traps, loops = self._true, []
        for node in self._wiring.nodes:
            if node not in clamps and node not in self._inputs:
                rule = self._network[node]
                result = self._apply(rule.function, tuple(map(values.get, rule.names)))
                if node in self._variables:
                    on, off = values[node]
                    traps = self._paid(traps & (on.imp(result[0]) & off.imp(result[1]) & on.nand(off)))
                    loops.append((on, off))
                else:
                    values[node] = result
        wider = self._false  # the spaces that free some nodes of a trap space
        for on, off in loops:
            wider = self._paid(wider | on.nor(off) & ((traps | wider) & (on | off)).exists(on & off))
        return values, self._paid(traps & ~wider)

    def _mean(self, spaces: BDDFunction, whole: int, node: Fixed) -> float:
        if (spaces, node) not in self._means:
            on, off = (self._paid(spaces & part).sat_count(self._manager.num_vars()) for part in node)
            self._means[spaces, node] = share(whole + on - off, 2 * whole)
        return self._means[spaces, node]
