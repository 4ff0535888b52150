"""A ground logic program as clauses, so that SAT solvers need no encoding of their own.

The clauses are Clark's completion. Where atoms support each other in a loop, it has models that are not
answer sets; `unfounded` gives the clauses that rule such a model out.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

import clingo
import networkx as nx

from pyinfer.runtime.errors import InputError

TRUE = 1  # the variable that a unit clause sets


class Completion(clingo.Observer):
    """Watches the grounder. Call `flush` after each step for the new clauses."""

    def __init__(self) -> None:
        self._variables = count(TRUE + 1)
        self._of_atom: dict[int, int] = {}
        self._open: list[int] = []  # atoms that may still gain rules
        self._supports: dict[int, list[tuple[int, Sequence[int]]]] = defaultdict(list)  # body variable, literals
        self._clauses: list[list[int]] = [[TRUE]]
        self._loops: list[dict[int, list[tuple[int, list[int]]]]] = []  # per head: body variable, atoms of the loop

    def variable(self, literal: int) -> int:
        """The SAT literal of a program literal."""
        if (found := self._of_atom.get(abs(literal))) is None:
            found = self._of_atom[abs(literal)] = self.fresh()
            self._open.append(found)
        return found if literal > 0 else -found

    def fresh(self) -> int:
        return next(self._variables)

    def rule(self, choice: bool, head: Sequence[int], body: Sequence[int]) -> None:
        literals = [self.variable(literal) for literal in body]
        if not head and not choice:
            self._clauses.append([-literal for literal in literals] or [-TRUE])
        else:
            self._derive(choice, head, self._conjunction(literals), literals)

    def weight_rule(self, choice: bool, head: Sequence[int], lower_bound: int, body: Sequence[tuple[int, int]]) -> None:
        holds = self._at_least(lower_bound, [(self.variable(literal), weight) for literal, weight in body])
        if not head and not choice:
            self._clauses.append([-holds])
        self._derive(choice, head, holds, ())

    def _derive(self, choice: bool, head: Sequence[int], body: int, literals: Sequence[int]) -> None:
        if len(head) > 1 and not choice:
            raise InputError("a rule with a disjunction in its head has no clause form here; write it as a choice")
        for atom in map(self.variable, head):
            self._supports[atom].append((body, literals))
            if not choice:
                self._clauses.append([atom, -body])

    def _conjunction(self, literals: Sequence[int]) -> int:
        if len(literals) < 2:
            return literals[0] if literals else TRUE
        body = self.fresh()
        self._clauses += [[body, *(-literal for literal in literals)], *([-body, literal] for literal in literals)]
        return body

    def _at_least(self, bound: int, weighted: Sequence[tuple[int, int]]) -> int:
        """A decision diagram over the literals, with a variable for each sum that is still missing."""
        left = sum(weight for _, weight in weighted)

        def vertex(layer: dict[int, int], missing: int) -> int:
            if not 0 < missing <= left:
                return TRUE if missing <= 0 else -TRUE
            return layer.get(missing) or layer.setdefault(missing, self.fresh())

        layer: dict[int, int] = {}
        root = vertex(layer, bound)
        for literal, weight in weighted:
            left, above, layer = left - weight, layer, {}
            for missing, here in above.items():
                high, low = vertex(layer, missing - weight), vertex(layer, missing)
                self._clauses += [[here, -low], [here, -literal, -high], [-here, high], [-here, literal, low]]
        return root

    def flush(self) -> list[list[int]]:
        """An atom is true only if one of its bodies is."""
        self._clauses += [[-atom, *(body for body, _ in self._supports.get(atom, ()))] for atom in self._open]
        self._find_loops()
        clauses, self._clauses, self._open, self._supports = self._clauses, [], [], defaultdict(list)
        return clauses

    def _find_loops(self) -> None:
        supports = self._supports
        needs = {atom: {x for _, body in rules for x in body if x in supports} for atom, rules in supports.items()}
        graph: nx.DiGraph[int] = nx.DiGraph((atom, x) for atom, needed in needs.items() for x in needed)
        for loop in nx.strongly_connected_components(graph):
            if len(loop) > 1 or not loop.isdisjoint(needs[next(iter(loop))]):
                self._loops.append(
                    {atom: [(body, [x for x in xs if x in loop]) for body, xs in supports[atom]] for atom in loop}
                )

    def unfounded(self, true: set[int]) -> Iterator[list[int]]:
        """Clauses against the atoms that hold only because of each other; `true` has the model's literals."""
        for loop in self._loops:
            doubtful, before = true.intersection(loop), -1
            while len(doubtful) != before:
                before = len(doubtful)
                for atom in sorted(doubtful):
                    if any(body in true and doubtful.isdisjoint(inside) for body, inside in loop[atom]):
                        doubtful.remove(atom)
            if doubtful:
                outside = [body for atom in doubtful for body, inside in loop[atom] if doubtful.isdisjoint(inside)]
                yield [-(supported := self.fresh()), *outside]
                yield from ([-atom, supported] for atom in doubtful)
