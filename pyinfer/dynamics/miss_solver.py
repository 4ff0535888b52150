"""Finds a minimal trap space that misses a target, or proves that there is none, without listing them.

Two trap spaces that meet have a trap space in common. So if one lies within the target, no minimal trap space that
meets it can miss the target. Each such *motif* rules out many candidates, under any clamps that include its own.
"""

from collections.abc import Mapping, Sequence

from pyinfer.dynamics.attractor_solver import trap_facts
from pyinfer.dynamics.residual import Reduction
from pyinfer.model.network import Network
from pyinfer.runtime import driver
from pyinfer.runtime.stopping import Stop, Stopped


class _TrapSpaces:
    """Values are rows of a state: 2n says that node n is on, and 2n + 1 that it is off."""

    def __init__(self, facts: Sequence[str], smallest: bool) -> None:
        program = driver.encoding("dynamics/attractors_trap", "dynamics/attractors_clamped")
        arguments = ["--heuristic=Domain", f"--dom-mod={'true' if smallest else 'false'},show"]
        self.control = driver.new_control(program, facts, arguments)
        driver.ground(self.control)
        atoms = self.control.symbolic_atoms
        self.clamped = {atom.symbol.arguments[0].number: atom.literal for atom in atoms.by_signature("clamped", 1)}
        fixed = {atom.symbol: atom.literal for atom in atoms.by_signature("fixed", 2)}
        self._rows = {atom: 2 * atom.arguments[0].number + 1 - atom.arguments[1].number for atom in fixed}
        self.fixed = {self._rows[atom]: literal for atom, literal in fixed.items()}

    def find(self, clamps: Mapping[int, int], assumptions: Sequence[int], stop: Stop) -> list[int] | None:
        found: list[list[int]] = []
        held = [literal if node in clamps else -literal for node, literal in self.clamped.items()]
        result = driver.solve(
            self.control,
            stop,
            lambda model: found.append([self._rows[atom] for atom in model.symbols(shown=True)]),
            [*held, *assumptions],
        )
        if stop or not (found or result.unsatisfiable):
            raise Stopped
        return found[0] if found else None

    def forbid(self, nogood: Sequence[int]) -> None:
        with self.control.backend() as backend:
            backend.add_rule([], nogood)


class MissSolver:
    def __init__(self, network: Network, target: Sequence[int]) -> None:
        reduction = Reduction(network, {}, settle=False)
        facts = list(trap_facts(reduction, reduction.rules))
        self.misses, self.motifs = _TrapSpaces(facts, smallest=True), _TrapSpaces(facts, smallest=False)
        self.misses.forbid([self.misses.fixed[row] for row in target])
        for row in target:
            self.motifs.forbid([-self.motifs.fixed[row]])

    def miss(self, held: Sequence[int], stop: Stop) -> list[int] | None:
        """The rows of such a trap space under the clamps in `held`."""
        misses, motifs, clamps = self.misses, self.motifs, {row >> 1: row for row in held}
        while (space := misses.find(clamps, [misses.fixed[row] for row in held], stop)) is not None:
            if (motif := motifs.find(clamps, [-motifs.fixed[row ^ 1] for row in space], stop)) is None:
                break
            own = (misses.clamped[row >> 1] for row in motif if row >> 1 in clamps)
            misses.forbid([*own, *(-misses.fixed[row ^ 1] for row in motif)])
        return space
