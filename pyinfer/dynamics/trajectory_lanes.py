"""Synchronous update in kernels, with a lane per initial state and one circuit for all cells.

A frame is the state of the tissue at one step. It consists of tiles, each a state as `pyinfer.dynamics.circuit`
lays it out. A tile holds one cell or, if one word has room for all initial states, a cell in each word.
Some nodes of the circuit are signals, which hold where a neighbour meets a term. A circuit with twice
as many spans as nodes has, in the second half, terms that veto each node.
"""

from collections.abc import Mapping, Sequence
from math import lcm
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.circuit import Circuit, apply_rule
from pyinfer.dynamics.lanes import WORDS, Lanes, Rows, any_lane, load, new_rows, no_lanes, store
from pyinfer.evidence.trajectories import Trajectories
from pyinfer.model.rule import Literal
from pyinfer.model.trajectories import State, state_matrix
from pyinfer.runtime.jit import inline, subroutine

FIRST_SNAPSHOT = 8
Words = NDArray[np.uint64]  # frames, flattened


class Plan(NamedTuple):
    """Where things are in a frame. A place counts words from the start of the frame, an offset from that of a cell."""

    tiles: int
    stride: int  # rows per tile
    width: int  # words per cell, 1 or WORDS; a block of lanes has 64 for each
    species: NDArray[np.int32]  # (species,) its node in the circuit
    places: NDArray[np.int32]  # (tissue nodes,) where it is on; its negation is one row further
    signals: NDArray[np.int32]  # (signals, 3) its row in a tile, and where its entries of `reads` start and end
    reads: NDArray[np.uint32]  # the offsets of literals
    contacts: NDArray[np.uint32]  # (neighbours * width, 2) the place of a word of a cell, and of a cell that it sees
    lag: int  # a common period of the observed attractors: good candidates repeat after it


def build_plan(evidence: Trajectories, nodes: Sequence[str], signals: Mapping[str, Sequence[Literal]]) -> Plan:
    """`nodes` are those of the circuit: the species and the signals, in any order."""
    tissue, index, stride = evidence.tissue, {node: n for n, node in enumerate(nodes)}, 2 * len(nodes) + 2
    width = 1 if evidence.runs <= 64 and len(tissue.cells) > 1 else WORDS
    tile, word = np.divmod(width * np.arange(len(tissue.cells)), WORDS)
    cells, species = tile * stride * WORDS + word, np.array([index[name] for name in tissue.species], np.int32)
    contacts = [(cells[cell] + w, cells[other] + w) for cell, other in tissue.neighbours for w in range(width)]
    ends = np.cumsum([0, *map(len, signals.values())]).tolist()
    periods = [len(cycle) for trial in evidence.rows for cycle in trial.attractors]
    return Plan(
        int(tile[-1]) + 1,
        stride,
        width,
        species,
        (2 * WORDS * species[:, None] + cells).astype(np.int32).ravel(),
        np.array([(2 * index[name], *ends[i : i + 2]) for i, name in enumerate(signals)], np.int32).reshape(-1, 3),
        WORDS * np.array([2 * index[name] + (sign < 0) for term in signals.values() for name, sign in term], np.uint32),
        np.array(contacts, np.uint32).reshape(-1, 2),
        lcm(*periods) if lcm(*periods) <= FIRST_SNAPSHOT else max(periods),
    )


def frames_of(plan: Plan, on: NDArray[np.bool_], off: NDArray[np.bool_]) -> Rows:
    """(blocks, frame) from two arrays of (lanes, tissue nodes). Signals are left to `sense`."""
    lanes = 64 * plan.width
    blocks = -(-len(on) // lanes)
    frames = new_rows(blocks, plan.tiles * plan.stride)
    for row, values in enumerate((on, off)):
        bits = np.pad(values, ((0, blocks * lanes - len(on)), (0, 0))).reshape(blocks, lanes, -1).transpose(0, 2, 1)
        words = np.ascontiguousarray(np.packbits(bits, axis=-1, bitorder="little")).view("<u8")
        frames.reshape(blocks, -1)[:, plan.places[:, None] + row * WORDS + np.arange(plan.width)] = words
    frames[:, plan.stride - 2 :: plan.stride] = ~np.uint64(0)
    return frames


def state_frames(plan: Plan, states: Sequence[State]) -> Words:
    return frames_of(plan, state_matrix(states), ~state_matrix(states)).ravel()


@inline
def sense(plan: Plan, frame: Words) -> None:
    """Set the signals of the frame with which the array starts."""
    for signal in range(len(plan.signals)):
        row, start, end = plan.signals[signal, 0], plan.signals[signal, 1], plan.signals[signal, 2]
        for tile in range(plan.tiles):
            store(frame, tile * plan.stride + row, no_lanes())
        for contact in range(len(plan.contacts)):
            other = plan.contacts[contact, 1]
            there = frame[other + plan.reads[np.uint32(start)]]
            for literal in range(start + 1, end):
                there &= frame[other + plan.reads[literal]]
            frame[plan.contacts[contact, 0] + np.uint32(row * WORDS)] |= there
    for signal in range(len(plan.signals)):
        for tile in range(plan.tiles):
            row = tile * plan.stride + plan.signals[signal, 0]
            store(frame, row + 1, ~load(frame, row))


@inline
def next_value(plan: Plan, circuit: Circuit, node: int, frames: Words, base: int) -> Lanes:
    """The lanes in which a node's rule holds, in the tile that starts at row `base`."""
    value, nodes = apply_rule(circuit, node, frames, base)[0], plan.stride // 2 - 1
    if len(circuit.span) > nodes:
        value &= ~apply_rule(circuit, nodes + node, frames, base)[0]
    return value


@inline
def _in_any_cell(plan: Plan, lanes: Lanes, scratch: Rows) -> Lanes:
    if plan.width == WORDS:
        return lanes
    store(scratch, 0, lanes)
    union = np.uint64(0)
    for word in range(WORDS):
        union |= scratch[0, word]
    for word in range(WORDS):
        scratch[0, word] = union
    return load(scratch, 0)


@subroutine
def settle(plan: Plan, circuit: Circuit, initial: Words, held: Rows, block: int, history: Words, moving: Rows) -> int:
    """Step one block until all lanes in the first row of `moving` have come round a cycle, or the history is full.

    Returns the last step; `moving` keeps the lanes that did not settle. A state is compared with
    the one `lag` steps back, and with a snapshot that is renewed ever more rarely (Brent's method).
    """
    frame = plan.tiles * plan.stride
    for row in range(frame):
        store(history, row, load(initial, block * frame + row))
    step, snapshot, unsettled = 0, 0, load(moving, 0)
    while any_lane(unsettled) and (step + 2) * frame * WORDS <= len(history):
        sense(plan, history[step * frame * WORDS :])
        step += 1
        now, lagged, old = step * frame, max(step - plan.lag, 0) * frame, snapshot * frame
        since_lag = since_snapshot = no_lanes()
        for base in range(0, frame, plan.stride):
            for s in range(len(plan.species)):
                node = plan.species[s] & 0x7FFFFFFF  # shows the compiler that it is no negative index
                row, value = base + 2 * node, next_value(plan, circuit, node, history, now - frame + base)
                value = (value | load(held, block * frame + row)) & ~load(held, block * frame + row + 1)
                store(history, now + row, value)
                store(history, now + row + 1, ~value)
                since_lag |= value ^ load(history, lagged + row)
                since_snapshot |= value ^ load(history, old + row)
            store(history, now + base + plan.stride - 2, ~no_lanes())
        unsettled &= _in_any_cell(plan, since_lag, moving) & _in_any_cell(plan, since_snapshot, moving)
        if step >= max(2 * snapshot, FIRST_SNAPSHOT):
            snapshot = step
    store(moving, 0, unsettled)
    return step
