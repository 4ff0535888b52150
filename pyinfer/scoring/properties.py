"""The score of properties: the most weight that one completion of the named states earns."""

from collections import defaultdict

from pyinfer.dynamics.subspaces import GivenModel, costs_of
from pyinfer.evidence.properties import NamedState, Properties
from pyinfer.model.evidence import describe
from pyinfer.model.findings import RowScore, Score
from pyinfer.model.network import Network
from pyinfer.runtime.driver import quoted
from pyinfer.scoring.property_facts import UNIVERSAL, PropertyFacts


def score(network: Network, block: Properties) -> Score:
    held, states = _best_completion(network, block)
    rows = []
    for row in block.rows:
        met = row.id in held
        labels = (row.id, describe(row.condition), "(property)", row.text, "holds" if met else "fails")
        rows.append(RowScore(*labels, row.weight, float(met), row.weight * met, kind=block.kind, met=met))
    completion = {state.name: "".join(map(str, values.values())) for state, values in states.items()}
    return Score.of(rows, {"completion": {"nodes": list(network.nodes), "states": completion}})


def _best_completion(network: Network, block: Properties) -> tuple[set[str], dict[NamedState, dict[str, int]]]:
    solver = GivenModel(network, "evidence/properties")
    stated, by_name = PropertyFacts(solver.facts), {row.id.replace("\0", ""): row for row in block.rows}
    for row, cost in zip(block.rows, costs_of([row.weight for row in block.rows])):
        stated.add(row)
        solver.facts.add("worth", "step", quoted(row.id), cost)
    for number in stated.states.values():
        solver.facts.add("asked", "step", number)
    while True:
        shown = defaultdict(list)
        for atom in solver.solve()[0] or ():
            shown[atom.name].append(atom.arguments)
        on = {(state.number, node.string) for state, node in shown["on"]}
        states = {state: {n: int((y, n) in on) for n in network} for state, y in stated.states.items()}
        held = [by_name[name.string] for (name,) in shown["active"]]
        shallow = [by_name[e.string] for e, k in shown["pending"] if k.number == stated.rounds[by_name[e.string].id]]
        for row in shallow:
            stated.deepen(row)
        universal = [row for row in held if row.kind in UNIVERSAL]
        refuted = [stated.challenge(network, row, next(map(states.get, row.states), None)) for row in universal]
        if not shallow and not any(refuted):
            return {row.id for row in held}, states
