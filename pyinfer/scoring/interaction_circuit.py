"""Dominant-inhibition models as circuits, and the scores of many of them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.circuit import Circuit
from pyinfer.dynamics.lanes import new_rows
from pyinfer.dynamics.trajectory_lanes import build_plan
from pyinfer.evidence.trajectories import Trajectories
from pyinfer.model.interactions import InteractionSpace
from pyinfer.model.rule import Literal
from pyinfer.model.study import BooleanStudy
from pyinfer.runtime.jit import kernel, subroutine
from pyinfer.scoring.lane_similarity import Tally, appraise_circuit, build_goal, new_tally
from pyinfer.scoring.trajectories import score

BATCH = 10_000  # models between two chances for Ctrl-C


class Menu(NamedTuple):
    """The interactions of a space. Group 2s has the activators of species s, and 2s + 1 its inhibitors."""

    candidates: int
    target: NDArray[np.int32]  # (interactions,) its species
    opposite: NDArray[np.int32]  # (candidates,) the one that it excludes, or -1
    code_start: NDArray[np.int32]  # (interactions + 1,) interaction i owns code[code_start[i]:code_start[i + 1]]
    code: NDArray[np.int32]  # its term, as in a circuit
    group_start: NDArray[np.int32]  # (2 * species + 1,) group g owns members[group_start[g]:group_start[g + 1]]
    members: NDArray[np.int32]
    room: NDArray[np.int32]  # (species + 1,) where in the circuit's code each species is written


class Compiled:
    """A study's space and evidence as arrays. It pickles, and never changes."""

    def __init__(self, space: InteractionSpace, evidence: Trajectories) -> None:
        species, interactions = space.tissue.species, space.interactions
        remote = [tuple(f[:2] for f in interaction.term if f.neighbour) for interaction in interactions]
        signals: dict[str, tuple[Literal, ...]] = {str(term): term for term in remote if term}
        nodes = [*species, *signals]
        index = {node: n for n, node in enumerate(nodes)}
        codes = []
        for interaction, term in zip(interactions, remote):
            literals = [f[:2] for f in interaction.term if not f.neighbour] + [(str(term), 1)] * bool(term)
            codes.append([2 * (2 * index[name] + (sign < 0)) for name, sign in literals])
            codes[-1][-1] += 1
        target = np.array([index[interaction.target] for interaction in interactions], np.int32)
        group = 2 * target + np.array([interaction.sign < 0 for interaction in interactions], np.int32)
        room = np.bincount(target, [len(code) for code in codes], len(species)) + 1
        self.menu = Menu(
            len(space.candidates),
            target,
            np.array(space.opposites, np.int32),
            np.cumsum([0, *map(len, codes)], dtype=np.int32),
            np.array([code for term in codes for code in term], np.int32),
            np.cumsum([0, *np.bincount(group, minlength=2 * len(species))], dtype=np.int32),
            np.argsort(group, kind="stable").astype(np.int32),
            np.cumsum([0, *room], dtype=np.int32),
        )
        self.plan = build_plan(evidence, nodes, signals)
        self.goal = build_goal(evidence, self.plan)

    def worksheet(self) -> tuple[Tally, Circuit]:
        """Fresh memory for one task."""
        span, code = np.zeros((self.plan.stride - 2, 3), np.int32), np.zeros(self.menu.room[-1], np.int32)
        unused = np.zeros(0, np.int32)
        circuit = Circuit(span, code, new_rows(1), unused, np.zeros(0, np.int64), unused, np.zeros((0, 2), np.int64))
        return new_tally(self.plan, self.goal), circuit


@subroutine
def write_species(menu: Menu, chosen: NDArray[np.bool_], species: int, circuit: Circuit) -> None:
    """Put a species' activators and inhibitors into the circuit; `chosen` has an entry per candidate."""
    nodes, end = len(circuit.span) // 2, menu.room[species]
    for veto in range(2):
        circuit.span[veto * nodes + species, 0] = end
        for member in range(menu.group_start[2 * species + veto], menu.group_start[2 * species + veto + 1]):
            i = np.uint32(menu.members[np.uint32(member)])
            if i >= menu.candidates or chosen[i]:
                for position in range(menu.code_start[i], menu.code_start[i + 1]):
                    circuit.code[end] = menu.code[position]
                    end += 1
        circuit.span[veto * nodes + species, 1] = end
    if circuit.span[species, 0] == circuit.span[species, 1] < end:  # inhibitors alone: the term that always holds
        circuit.code[end] = 4 * nodes + 1
        circuit.span[species, 0], circuit.span[species, 1] = end, end + 1


@subroutine
def write_model(menu: Menu, chosen: NDArray[np.bool_], circuit: Circuit) -> None:
    for species in range(len(menu.room) - 1):
        write_species(menu, chosen, species, circuit)


@kernel
def _score_rows(
    menu: Menu, tally: Tally, circuit: Circuit, matrix: NDArray[np.bool_], scores: NDArray[np.float64]
) -> None:
    for model in range(len(matrix)):
        write_model(menu, matrix[model], circuit)
        result = appraise_circuit(tally, circuit)
        scores[model] = result.similarity if result.exact else np.nan


def score_matrix(matrix: NDArray[np.bool_], study: BooleanStudy) -> NDArray[np.float64]:
    """The study's score for each row of a (models, candidates) matrix. To knock out interactions, clear their columns.

    The few models that the kernel cannot score for certain go to the plain scorer.
    """
    space, evidence = study.space, study.block(Trajectories)
    assert isinstance(space, InteractionSpace) and evidence
    compiled = Compiled(space, evidence)
    tally, circuit = compiled.worksheet()
    rows, scores = np.array(matrix, bool, order="C"), np.zeros(len(matrix))
    if rows.shape[1:] != (len(space.candidates),):
        raise ValueError(f"expected a column for each of {len(space.candidates)} candidates, got shape {rows.shape}")
    for start in range(0, len(rows), BATCH):
        _score_rows(compiled.menu, tally, circuit, rows[start : start + BATCH], scores[start : start + BATCH])
    for model in np.flatnonzero(np.isnan(scores)):
        scores[model] = score(space.model(np.flatnonzero(rows[model]).tolist()), evidence).score
    return scores
