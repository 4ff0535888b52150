"""Explores in whichever of two orders of branching proves cheaper. They can differ a hundredfold, either way."""

import numpy as np

from pyinfer.dynamics.circuit import Circuit, Conditions
from pyinfer.dynamics.trapspaces import Exploration, explore
from pyinfer.dynamics.wiring import Wiring

FIRST_HEAT, GROWTH = 20_000, 4  # the work that each order gets at first, and the factor from heat to heat


class Race:
    """For many blocks or models on one wiring: the last winner starts, with a few times the work that it took."""

    def __init__(self, wiring: Wiring) -> None:
        distinct = dict.fromkeys(map(tuple, (wiring.hubs_first, wiring.feedback)))
        self._orders, self._work = [np.array(order, np.int32) for order in distinct], 0

    def explore(self, circuit: Circuit, conditions: Conditions, block: int, memory: Exploration, budget: int) -> None:
        heat = max(FIRST_HEAT, GROWTH * self._work)
        while heat * GROWTH <= budget and len(self._orders) > 1:
            for place, order in enumerate(self._orders):
                work = explore(circuit._replace(feedback=order), conditions, block, memory, heat)
                if work < heat or not memory.unfinished.any():
                    self._orders, self._work = self._orders[:: -1 if place else 1], work
                    return
            heat *= GROWTH
        work = explore(circuit._replace(feedback=self._orders[0]), conditions, block, memory, budget)
        self._work = min(work, budget // GROWTH**2)  # so that the other order keeps its chance
