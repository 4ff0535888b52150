"""Among the fitting models: the simplest one, and what all of them share."""

from collections.abc import Sequence
from typing import NamedTuple

from pyinfer.asp.core.constraints import obeys
from pyinfer.asp.core.rules import meaning
from pyinfer.asp.refinement import Refiner
from pyinfer.model.network import Edge, Network
from pyinfer.scoring.boolean import score_network

MEASURES = ("pool", "changes", "literals")  # as in simplicity.lp, and in the order of `ModelSpace.tie_break`


class Simplest(NamedTuple):
    model: Network
    proved: dict[str, int]  # the measures that are minimal at the refiner's width, each given those before it


def restore_draft(refiner: Refiner, model: Network) -> Network:
    """Undo each change that the fit does not need. This also reaches draft rules too wide for the refiner."""
    study, engine = refiner.study, refiner.engine
    for node in model.changed_from(study.first_model) if study.draft else ():
        if engine.exhausted:
            break
        undone = Network({**model, node: study.first_model[node]})
        engine.stage.spent += 300 + 20 * len(model)
        better = study.space.tie_break(undone, study.draft) < study.space.tie_break(model, study.draft)
        if (
            better
            and score_network(undone, study, engine.attractors).fits
            and obeys(undone, study.space, engine.constraints)
        ):
            model = undone
    return model


def simplest(refiner: Refiner, model: Network, measures: Sequence[str] = MEASURES) -> Simplest:
    """Ask for a fitting model that is better by one, until there is none; then go on to the next measure."""
    study = refiner.study
    held: list[int] = []
    proved: dict[str, int] = {}
    for measure in measures:
        while value := study.space.tie_break(model, study.draft)[MEASURES.index(measure)]:
            attempt = refiner.solve(assume=[*held, refiner.bound(measure, value - 1)])
            if attempt.answer == "unsatisfiable":
                break
            # The count of a given rule that is too wide to list is beyond the encoding.
            better = attempt.models and study.space.tie_break(attempt.models[0], study.draft)
            if not better or better[MEASURES.index(measure)] >= value:
                return Simplest(model, proved)
            model = attempt.models[0]
        proved[measure] = value
        held.append(refiner.bound(measure, value))
    return Simplest(model, proved)


class Shared(NamedTuple):
    required: list[Edge]
    impossible: list[Edge]
    forced: list[str]  # the nodes that have a choice of rule, yet the same one in every fitting model
    proved: bool  # otherwise these are shared by the models seen, and may not be by others


def shared_features(refiner: Refiner, model: Network, rules: bool = True) -> Shared:
    """Cautious reasoning: keep asking for a fitting model that differs in something that all so far agree on."""
    space, program = refiner.study.space, refiner.program
    uses = {}
    for atom, literal in program.atoms(("uses", 3)).items():
        node, source, value = atom.arguments
        uses[Edge(source.string, node.string, 2 * value.number - 1)] = literal
    present = set(model.edges())
    edges = {edge: literal if edge in present else -literal for edge, literal in uses.items()}
    nodes = {meaning(atom)[1] for atom in refiner.atoms if rules}
    identities: dict[str, list[int]] | None = None  # known once the solver has found a model of its own
    answer = "satisfiable"
    while answer == "satisfiable":
        switch = program.new_switch()
        if identities is not None:
            program.forbid([[switch, *edges.values(), *(x for node in nodes for x in identities[node])]])
        answer, found, _ = refiner.solve(assume=[switch])
        program.forbid([[switch]])
        for other in found:
            if identities is None:
                identities = {node: refiner.identity(refiner.latest, [node]) for node in nodes}
            differing = present.symmetric_difference(other.edges())
            edges = {edge: literal for edge, literal in edges.items() if edge not in differing}
            nodes = {node for node in nodes if other[node] == model[node]}
        if found and not nodes and not edges:
            answer = "unsatisfiable"
    return Shared(
        required=sorted(edge for edge in edges if edge in present),
        impossible=sorted(edge for edge in edges if edge not in present),
        forced=[node for node in space if node in nodes],
        proved=answer == "unsatisfiable",
    )
