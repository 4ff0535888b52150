"""What all fitting models have in common."""

from collections.abc import Sequence
from typing import NamedTuple

from pyinfer.asp.core.engine import Engine
from pyinfer.asp.core.guess import Element, Scope
from pyinfer.asp.core.rules import meaning
from pyinfer.asp.encoding import UNROLLED, Encoding, wide_encodings
from pyinfer.asp.refinement import Refiner
from pyinfer.model.network import Network
from pyinfer.model.study import BooleanStudy
from pyinfer.runtime.stopping import if_stopped


class Shared(NamedTuple):
    required: list[Element]
    impossible: list[Element]
    optional: list[Element]  # some fits have them and some do not; an edge in none of these is settled by the space
    forced: list[str]  # the nodes that have a choice of rule, yet the same one in every fitting model
    horizon: int | None  # this holds only of the models that settle within so many steps


@if_stopped(None)
def what_fits_share(study: BooleanStudy, model: Network, engine: Engine, least: int | None = None) -> Shared | None:
    """`model` is one of them. None if it was not settled."""
    for encoding in wide_encodings(study, engine, least):
        if encoding.guess.distinct and (shared := shared_by(Refiner(encoding, engine), model)):
            return shared
    return None


@if_stopped(())
def always_required(study: BooleanStudy, model: Network, engine: Engine) -> Sequence[Element]:
    """What the attractors of runs need by themselves, and so every fit has at any horizon."""
    encoding = Encoding(study, Scope(UNROLLED))
    if not encoding.complete or not encoding.is_affordable(engine):
        return []
    refiner = Refiner(encoding, engine)
    refiner.simulates = False
    return shared.required if (shared := shared_by(refiner, model, rules=False)) else []


def shared_by(refiner: Refiner, model: Network, rules: bool = True) -> Shared | None:
    """Cautious reasoning: keep asking for a fitting model that differs in something that all so far agree on."""
    guess, program = refiner.guess, refiner.program
    present, asked = set(guess.elements_of(model)), guess.elements(program, model)
    agreed, nodes = asked, {meaning(atom)[1] for atom in refiner.atoms if rules}
    identities: dict[str, list[int]] | None = None  # known once the solver has found a model of its own
    while identities is None or nodes or agreed:
        switch = program.new_switch()
        if identities is not None:
            program.forbid([[switch, *agreed.values(), *(x for node in nodes for x in identities[node])]])
        answer, found, _ = refiner.solve(assume=[switch])
        program.forbid([[switch]])
        if answer == "unsatisfiable" and identities is not None:
            break
        if not found:
            return None
        if identities is None:
            identities = {node: refiner.identity(refiner.latest, [node]) for node in nodes}
        differing = present.symmetric_difference(guess.elements_of(found[0]))
        agreed = {element: literal for element, literal in agreed.items() if element not in differing}
        nodes = {node for node in nodes if found[0][node] == model[node]}
    return Shared(
        required=sorted(present.intersection(agreed)),
        impossible=sorted(agreed.keys() - present),
        optional=sorted(asked.keys() - agreed.keys()),
        forced=[node for node in model if node in nodes],
        horizon=refiner.encoding.cut_off,
    )
