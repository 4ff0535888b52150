"""Good runs of a model for many series at once: a score that the best runs reach or pass.

A run follows wishes, at first the values seen, as far as the rules allow. Each series has a group of lanes. The
first has the wishes that did best so far. The second is put back on the values seen at each moment, so that its errors
are those of single links. The next two always wish for the values as seen, and as smoothed over time. The others try
variants of the first.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.circuit import Circuit, build_circuit
from pyinfer.dynamics.lanes import LANES, WORDS, Rows, any_lane, load, lowest_bit, new_rows, no_lanes, pack, store
from pyinfer.dynamics.paths import (
    DIGITS,
    PathWalker,
    choose,
    count_in,
    lowest_lane,
    new_walker,
    pull_on,
    put,
    spend,
    step_singly,
    step_together,
    tally,
    walk,
)
from pyinfer.dynamics.wiring import Wiring, wire
from pyinfer.evidence.series import Series
from pyinfer.model.network import Network
from pyinfer.runtime.jit import inline, kernel, subroutine
from pyinfer.runtime.rng import Rng, below, new_rng

ANY, SYNC, ASYNC = range(3)
COUNTER_DIGITS, COARSEST = 30, 7  # lanes are compared by costs from 1 to this
RESERVED, SMOOTHING = 4, 0.7  # the lanes of a group that try no variant; the weight of the next moment's value
DECODING_WORK = 2e7  # for a reported score, if the runs miss something; about a tenth of a second
PATIENCE = 24  # rounds of variants without a gain


class Timetable(NamedTuple):
    """Series s has `width` lanes, from lane s * width on; blocks follow each other."""

    pace: int
    width: int
    moments: NDArray[np.int64]  # (series,)
    held: Rows  # (blocks, 2, 2 * nodes) the clamps of the first state, and of the others
    gaps: Rows  # (blocks, moments, DIGITS + 1) the steps that lead to each moment
    still: Rows  # (blocks, moments) it is a fixed point
    seen: Rows  # (blocks, moments, 2 * nodes) as wishes: the better value, and whether there is one
    plain: Rows  # the same; the wishes of the lanes that never change theirs
    coarse: Rows  # (blocks, moments, nodes, digits) the cost of the other value, in quanta
    quantum: float
    costs: NDArray[np.float64]  # (series, moments, nodes + 1) the same exactly; last, that of no fixed point
    ceiling: float


class RunSheet(NamedTuple):
    table: Timetable
    walker: PathWalker
    wishes: Rows  # (blocks, moments, 2 * nodes)
    runs: Rows  # (blocks, moments, nodes + 1) the values, and last the lanes that are not fixed but should be
    counter: Rows  # (COUNTER_DIGITS,)
    chosen: Rows  # (1,) scratch
    winners: NDArray[np.int64]  # (series,) the best lane of each group
    blame: NDArray[np.int64]  # (nodes + 1,) the errors at each node, and last their sum
    rng: Rng
    warm: NDArray[np.bool_]  # (1,) the wishes have been adapted to some model


def build_timetable(block: Series, wiring: Wiring) -> Timetable:
    courses, nodes, index = list(block.courses.values()), len(wiring.nodes), wiring.index
    width = int(np.clip(1 << (LANES // len(courses)).bit_length() >> 1, 8, 64))
    moments, groups = max(len(course.ticks) for course in courses), -(-len(courses) * width // LANES) * LANES // width
    held, gaps = np.zeros((groups, 2, nodes, 2), bool), np.zeros((groups, moments), np.int64)
    pulls, still = np.zeros((groups, moments, nodes)), np.zeros((groups, moments))
    for s, course in enumerate(courses):
        gaps[s, 1 : len(course.ticks)] = np.diff(course.ticks)
        for later in (0, 1):
            for node, value in course.clamps(later).items():
                held[s, later, index[node], 1 - value] = True
        for m, (moment, own) in enumerate(zip(course.moments, course.pulls)):
            pulls[s, m, [index[node] for node in own]] = list(own.values())
            still[s, m] = sum(point.weight + 1e-12 for point in moment if point.fixed)
    # What a clamp settles is already missing from the ceiling.
    pulls[(held[..., 0] | held[..., 1])[:, np.minimum(np.arange(moments), 1)]] = 0
    costs, firm = np.abs(pulls), pulls != 0
    levels = COARSEST if firm.any() and np.ptp(costs[firm]) > 1e-9 * costs.max() else 1
    quantum = costs.max() / levels or 1.0
    coarse = np.where(firm, np.maximum(1, np.round(costs / quantum)), 0).astype(np.int64)
    want = pulls > 0
    for m in range(1, moments):  # an unknown value is first taken to stay as it was
        want[:, m] = np.where(firm[:, m], want[:, m], want[:, m - 1])
    before, after = pulls.copy(), pulls.copy()
    for m in range(1, moments):
        before[:, m] += SMOOTHING * before[:, m - 1]
        after[:, -1 - m] += SMOOTHING * after[:, -m]
    smooth = np.where(firm, before + after > pulls, want)

    def lanes(bits: NDArray[np.bool_]) -> Rows:
        blocks = np.moveaxis(bits.reshape(-1, LANES // width, *bits.shape[1:]), 1, -1)
        return pack(np.ascontiguousarray(np.repeat(blocks, width, -1)))

    seen, plain = (lanes(np.stack([values, firm], -1).reshape(groups, moments, -1)) for values in (want, smooth))
    plain ^= (plain ^ seen) & pack(np.arange(LANES) % width != RESERVED - 1)
    digits = np.concatenate([gaps[..., None] >> np.arange(DIGITS) & 1, gaps[..., None]], -1) > 0
    return Timetable(
        ("any", "sync", "async").index(block.steps),
        width,
        np.array([len(course.ticks) for course in courses], np.int64),
        lanes(held.reshape(groups, 2, -1)),
        lanes(digits),
        lanes(still > 0),
        seen,
        plain,
        lanes(coarse[..., None] >> np.arange(levels.bit_length()) & 1 > 0),
        quantum,
        np.concatenate([costs, still[..., None]], -1)[: len(courses)],
        block.ceiling,
    )


def new_run_sheet(table: Timetable) -> RunSheet:
    blocks, moments, nodes = table.coarse.shape[:3]
    wishes, runs = new_rows(blocks, moments, 2 * nodes), new_rows(blocks, moments, nodes + 1)
    wishes[:] = table.plain
    numbers = np.zeros(len(table.moments), np.int64), np.zeros(nodes + 1, np.int64)
    rows = new_rows(COUNTER_DIGITS), new_rows(1)
    return RunSheet(table, new_walker(nodes), wishes, runs, *rows, *numbers, new_rng(0), np.zeros(1, np.bool_))


@inline
def _firsts(width: int) -> np.uint64:
    """The first lane of each group in a word."""
    return ~np.uint64(0) // _group(width)


@inline
def _group(width: int) -> np.uint64:
    return ~np.uint64(0) >> np.uint64(64 - width)


@subroutine
def _follow(sheet: RunSheet, circuit: Circuit, block: int) -> int:
    """Run one block of lanes and count their errors. Returns the work."""
    table, walker, (moments, nodes, digits) = sheet.table, sheet.walker, sheet.table.coarse.shape[1:4]
    state, held, work = walker.state, walker.held, 0
    for word in range(WORDS):
        sheet.chosen[0, word] = _firsts(table.width) << np.uint64(1)
    forced = load(sheet.chosen, 0)
    for digit in range(COUNTER_DIGITS):
        store(sheet.counter, digit, no_lanes())
    for m in range(moments):
        at = block * moments + m
        for row in range(2 * nodes if m < 2 else 0):
            store(held, row, load(table.held, (2 * block + m) * 2 * nodes + row))
        for digit in range(DIGITS + 1):
            store(walker.steps, digit, load(table.gaps, at * (DIGITS + 1) + digit))
        still, restless = load(table.still, at), no_lanes()
        if m and table.pace == SYNC:
            work += step_together(circuit, walker)
        elif m and table.pace == ANY:
            work += walk(circuit, walker, sheet.wishes, at * 2 * nodes)
        waited = no_lanes()
        for node in range(nodes if m < 2 else 0):
            value = load(state, 2 * node) if m else load(sheet.wishes, (at * nodes + node) * 2)
            put(state, node, (value | load(held, 2 * node)) & ~load(held, 2 * node + 1))
            waited |= value ^ load(state, 2 * node)
        if m and table.pace == ASYNC:
            spend(walker, waited & load(walker.steps, DIGITS))  # that step would still read the old value
            work += step_singly(circuit, walker, sheet.wishes, at * 2 * nodes, True)
        elif any_lane(still) and (table.pace == ANY or not m):
            store(walker.steps, DIGITS, still)
            work += step_singly(circuit, walker, sheet.wishes, at * 2 * nodes, False)
        for node in range(nodes if any_lane(still) else 0):
            moving = still & (pull_on(circuit, walker, node, state)[0] ^ load(state, 2 * node))
            tally(sheet.counter, digits - 1, moving)
            restless |= moving
        tally(sheet.counter, digits + 5, restless)
        store(sheet.runs, at * (nodes + 1) + nodes, restless)
        for node in range(nodes):
            row, value = at * nodes + node, load(state, 2 * node)
            store(sheet.runs, row + at, value)
            wrong = (value ^ load(table.seen, 2 * row)) & load(table.seen, 2 * row + 1)
            for digit in range(digits):
                tally(sheet.counter, digit, wrong & load(table.coarse, row * digits + digit))
            put(state, node, choose(forced, value ^ wrong, value))
        work += nodes * (1 + digits)
    return work


@subroutine
def _losses(sheet: RunSheet, block: int) -> tuple[float, float]:
    """Choose the best lane of each series. Returns what these lose, and about what single links do."""
    table, width, (moments, nodes) = sheet.table, sheet.table.width, sheet.table.coarse.shape[1:3]
    first, lost, linked = block * LANES // width, 0.0, 0
    store(sheet.chosen, 0, no_lanes())
    for s in range(first, min(len(table.moments), first + LANES // width)):
        word, shift = (s - first) * width >> 6, s * width & 63
        bit = lowest_lane(sheet.counter, word, int(np.int64(_group(width)) & ~2) << shift)
        sheet.winners[s] = bit - shift
        sheet.chosen[0, word] |= np.uint64(1) << np.uint64(bit)
        linked += count_in(sheet.counter, word, shift + 1)
    winners = load(sheet.chosen, 0)
    for m in range(moments):
        at = block * moments + m
        for node in range(nodes + 1):
            wrong = load(sheet.runs, at * (nodes + 1) + node) & winners
            if node < nodes:
                row = 2 * (at * nodes + node)
                wrong = (wrong ^ load(table.seen, row)) & load(table.seen, row + 1) & winners
            if any_lane(wrong):
                store(sheet.chosen, 0, wrong)
                for word in range(WORDS):
                    bits = int(np.int64(sheet.chosen[0, word]))
                    while bits:
                        lost += table.costs[first + (64 * word + lowest_bit(bits)) // width, m, node]
                        bits &= bits - 1
                        sheet.blame[node] += node < nodes
                        sheet.blame[nodes] += node < nodes
    return lost, linked * table.quantum


@subroutine
def adopt_winners(sheet: RunSheet) -> int:
    """Keep the wishes that did best, and draw new variants of them. Returns the work."""
    table, wishes, rng, width = sheet.table, sheet.wishes, sheet.rng, sheet.table.width
    firsts, group, nodes = _firsts(width), _group(width), wishes.shape[2] // 2
    unchanging = firsts * np.uint64((1 << RESERVED) - 2)
    moments = 1 if table.pace == SYNC else wishes.shape[1]  # all follows from the first state
    for s in range(len(table.moments)):
        block, word, shift = s * width // LANES, s * width % LANES >> 6, np.uint64(s * width & 63)
        for m in range(moments if sheet.winners[s] else 0):
            for row in range(2 * nodes):
                bits = wishes[block, m, row, word]
                wishes[block, m, row, word] ^= (bits ^ bits >> np.uint64(sheet.winners[s])) & np.uint64(1) << shift
        sheet.winners[s] = 0
    for block in range(len(wishes)):
        for m in range(moments):
            for row in range(2 * nodes):
                for word in range(WORDS):
                    alike = (wishes[block, m, row, word] & firsts) * group
                    wishes[block, m, row, word] = alike ^ (alike ^ table.plain[block, m, row, word]) & unchanging
    for lane in range(len(table.moments) * width):
        block, word, bit = lane // LANES, lane % LANES >> 6, np.uint64(1) << np.uint64(lane & 63)
        length = min(moments, table.moments[lane // width])
        for _ in range(0 if lane % width < RESERVED else 1 + (below(rng, 4) == 0)):
            # A node is turned round, left to its rule, or put back as it was seen, for one moment or many.
            row, first, change = 2 * below(rng, nodes), below(rng, length), below(rng, 8)
            last = first + 1 + (below(rng, length - first) if below(rng, 2) else 0)
            want = ~wishes[block, first, row, word]
            for m in range(first if below(rng, 4) else 0, last):
                value = table.seen[block, m, row, word] if change == 0 else want
                firm = table.seen[block, m, row + 1, word] if change == 0 else bit if change > 2 else np.uint64(0)
                wishes[block, m, row, word] ^= (wishes[block, m, row, word] ^ value) & bit
                wishes[block, m, row + 1, word] ^= (wishes[block, m, row + 1, word] ^ firm) & bit
    return int(len(wishes) * moments * nodes + 3 * len(table.moments) * width)


@subroutine
def appraise_runs(sheet: RunSheet, circuit: Circuit) -> tuple[float, float, int]:
    """The score of the best lanes, about that of single links, and the work. The first call adapts the wishes."""
    work, idle, least = 0, 0, np.inf
    while True:
        lost, linked = 0.0, 0.0
        for node in range(len(sheet.blame)):
            sheet.blame[node] = 0
        for block in range(len(sheet.wishes)):
            work += _follow(sheet, circuit, block) + sheet.runs.shape[1] * sheet.runs.shape[2] // 2
            losses = _losses(sheet, block)
            lost, linked = lost + losses[0], linked + losses[1]
        idle, least = 0 if lost < least else idle + 1, min(lost, least)
        if sheet.warm[0] or not lost or idle > PATIENCE:
            sheet.warm[0] = True
            return sheet.table.ceiling - lost, sheet.table.ceiling - linked, work + sheet.blame[-1] // 2
        work += adopt_winners(sheet)


@kernel
def _decode(sheet: RunSheet, circuit: Circuit) -> None:
    score, _, work = appraise_runs(sheet, circuit)
    most = min(DECODING_WORK, 20 * work)
    while score < sheet.table.ceiling and work < most:
        work += adopt_winners(sheet)
        score, _, more = appraise_runs(sheet, circuit)
        work += more


def decode_runs(network: Network, block: Series) -> Iterator[tuple[list[dict[str, int]], frozenset[int]]]:
    """For each series a run's state at each moment, and the moments that should be fixed points but are not."""
    wiring = wire({node: rule.signs for node, rule in network.items()})
    sheet = new_run_sheet(table := build_timetable(block, wiring))
    _decode(sheet, build_circuit(network, wiring))
    for s, moments in enumerate(table.moments.tolist()):
        number, lane = divmod(s * table.width + int(sheet.winners[s]), LANES)
        run = (sheet.runs[number, :moments, :, lane // 64] >> np.uint64(lane % 64) & np.uint64(1)).tolist()
        yield [dict(zip(wiring.nodes, state)) for state in run], frozenset(m for m in range(moments) if run[m][-1])
