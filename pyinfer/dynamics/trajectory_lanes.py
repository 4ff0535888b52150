"""Synchronous update in kernels, with a lane per initial state and one circuit for all cells.

A frame is the state of the tissue at one step: for each cell, a state as `pyinfer.dynamics.circuit` lays it out.
Some nodes of the circuit are signals, which hold where a neighbour meets a term. A circuit with twice
as many spans as nodes has, in the second half, terms that veto each node.
"""

from collections.abc import Mapping, Sequence
from math import lcm
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.circuit import Circuit, apply_rule
from pyinfer.dynamics.lanes import LANES, Lanes, Rows, any_lane, load, new_rows, no_lanes, pack, store
from pyinfer.model.rule import Literal
from pyinfer.model.trajectories import State, TrajectoryStudy, state_matrix
from pyinfer.runtime.jit import inline, subroutine

FIRST_SNAPSHOT = 8


class Plan(NamedTuple):
    """Where things are in a frame."""

    cells: int
    stride: int  # rows per cell
    species: NDArray[np.int32]  # (species,) its node in the circuit
    rows: NDArray[np.int32]  # (tissue nodes,) the row in which it is on; the next row is its negation
    signals: NDArray[np.int32]  # (signals, 3) its row in a cell, and where its entries of `reads` start and end
    reads: NDArray[np.int32]  # rows in a neighbour
    seen_start: NDArray[np.int32]  # (cells + 1,) cell c sees the cells seen[seen_start[c]:seen_start[c + 1]]
    seen: NDArray[np.int32]
    lag: int  # a common period of the observed attractors: good candidates repeat after it


def build_plan(study: TrajectoryStudy, nodes: Sequence[str], signals: Mapping[str, Sequence[Literal]]) -> Plan:
    """`nodes` are those of the circuit: the species and the signals, in any order."""
    tissue, index = study.tissue, {node: n for n, node in enumerate(nodes)}
    cells, stride = len(tissue.cells), 2 * len(nodes) + 2
    species = np.array([index[name] for name in tissue.species], np.int32)
    ends = np.cumsum([0, *map(len, signals.values())]).tolist()
    periods = [len(cycle) for trial in study.trials for cycle in trial.attractors]
    return Plan(
        cells,
        stride,
        species,
        (2 * species[:, None] + stride * np.arange(cells)).astype(np.int32).ravel(),
        np.array([(2 * index[name], *ends[i : i + 2]) for i, name in enumerate(signals)], np.int32).reshape(-1, 3),
        np.array([2 * index[name] + (sign < 0) for term in signals.values() for name, sign in term], np.int32),
        np.cumsum([0, *map(len, tissue.seen_from)], dtype=np.int32),
        np.array([other for seen in tissue.seen_from for other in seen], np.int32),
        lcm(*periods) if lcm(*periods) <= FIRST_SNAPSHOT else max(periods),
    )


def frames_of(plan: Plan, on: NDArray[np.bool_], off: NDArray[np.bool_]) -> Rows:
    """(blocks, frame) from two arrays of (lanes, tissue nodes). Signals are left to `sense`."""
    blocks = -(-len(on) // LANES)
    frames = new_rows(blocks, plan.cells * plan.stride)
    for offset, values in enumerate((on, off)):
        padded = np.pad(values, ((0, blocks * LANES - len(on)), (0, 0)))
        frames[:, plan.rows + offset] = pack(padded.reshape(blocks, LANES, -1).transpose(0, 2, 1).copy())
    frames[:, plan.stride - 2 :: plan.stride] = ~np.uint64(0)
    return frames


def state_frames(plan: Plan, states: Sequence[State]) -> Rows:
    return frames_of(plan, state_matrix(states), ~state_matrix(states))


@inline
def sense(plan: Plan, frames: Rows, base: int) -> None:
    """Set the signals of the frame that starts at row `base`."""
    for signal in range(len(plan.signals)):
        row, start, end = plan.signals[signal, 0], plan.signals[signal, 1], plan.signals[signal, 2]
        for cell in range(plan.cells):
            somewhere = no_lanes()
            for edge in range(plan.seen_start[cell], plan.seen_start[cell + 1]):
                other = base + plan.seen[np.uint32(edge)] * plan.stride
                there = load(frames, other + plan.reads[np.uint32(start)])
                for literal in range(start + 1, end):
                    there &= load(frames, other + plan.reads[literal])
                somewhere |= there
            store(frames, base + cell * plan.stride + row, somewhere)
            store(frames, base + cell * plan.stride + row + 1, ~somewhere)


@inline
def next_value(plan: Plan, circuit: Circuit, node: int, frames: Rows, base: int) -> Lanes:
    """The lanes in which a node's rule holds, in the cell whose state starts at row `base`."""
    value, nodes = apply_rule(circuit, node, frames, base)[0], plan.stride // 2 - 1
    if len(circuit.span) > nodes:
        value &= ~apply_rule(circuit, nodes + node, frames, base)[0]
    return value


@subroutine
def settle(plan: Plan, circuit: Circuit, initial: Rows, held: Rows, block: int, history: Rows, moving: Rows) -> int:
    """Step one block until all lanes in `moving` have come round a cycle, or the history is full.

    Returns the last step; `moving` keeps the lanes that did not settle. A state is compared with
    the one `lag` steps back, and with a snapshot that is renewed ever more rarely (Brent's method).
    """
    frame = plan.cells * plan.stride
    for row in range(frame):
        store(history, row, load(initial, block * frame + row))
    step, snapshot, unsettled = 0, 0, load(moving, 0)
    while any_lane(unsettled) and step + 1 < len(history):
        sense(plan, history, step * frame)
        step += 1
        now, lagged, old = step * frame, max(step - plan.lag, 0) * frame, snapshot * frame
        since_lag = since_snapshot = no_lanes()
        for s in range(len(plan.species)):
            node = plan.species[s] & 0x7FFFFFFF  # shows the compiler that it is no negative index
            for cell in range(plan.cells):
                row = cell * plan.stride + 2 * node
                value = next_value(plan, circuit, node, history, now - frame + cell * plan.stride)
                value = (value | load(held, block * frame + row)) & ~load(held, block * frame + row + 1)
                store(history, now + row, value)
                store(history, now + row + 1, ~value)
                since_lag |= value ^ load(history, lagged + row)
                since_snapshot |= value ^ load(history, old + row)
        for cell in range(1, plan.cells + 1):
            store(history, now + cell * plan.stride - 2, ~no_lanes())
        unsettled &= since_lag & since_snapshot
        if step >= max(2 * snapshot, FIRST_SNAPSHOT):
            snapshot = step
    store(moving, 0, unsettled)
    return step
