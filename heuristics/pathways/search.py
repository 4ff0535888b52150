"""The conflicts strategy as a search: many launches, of which the best distinct ones are kept."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.formats.study.priorities import Priorities
from pyinfer.heuristics.pathways import validation
from pyinfer.heuristics.pathways.launch import (
    FORBIDDEN_RULE,
    MAY_BE_INPUT,
    RESOLVED,
    WORD_NODES,
    Circuitry,
    Launch,
    Numbers,
    Words,
    new_launch,
)
from pyinfer.heuristics.pathways.validation import ADDED, CHANGED, COLUMNS, EDGES, END, FINGERPRINT, NUMBER, Validation
from pyinfer.model.rule import Rule
from pyinfer.model.space import RuleStudy
from pyinfer.runtime.checkpoint import Arrays
from pyinfer.runtime.errors import InputError
from pyinfer.runtime.run import Round, Run, Stage
from pyinfer.runtime.stopping import Stop

MAX_NODES = 16  # every set of states is held whole
WORK = 1e9  # at effort 1, in about operations on a word
TASKS = 16  # per round
TASK_LAUNCHES = 1 << 13  # for tables of one word; wider ones get fewer
TRIGGERS = {"random": -1, "off": 0, "on": 1}


@dataclass(frozen=True)
class Launching:
    """``--param`` settings of the conflicts strategy."""

    launches: int = 0  # how many to run; 0 leaves that to --effort or --time
    triggers: str = "random"  # whether an edge's pathway acts while its source is on, or off
    draft_share: float = 0.5  # of the launches, which take the draft as their prenetwork
    abandon: bool = False  # give up a launch in which an effect cannot be delayed, as the authors' code does

    def __post_init__(self) -> None:
        if self.launches < 0:
            raise InputError(f"parameter launches must not be negative, got {self.launches}")
        if self.triggers not in TRIGGERS:
            raise InputError(f"parameter triggers must be one of {', '.join(TRIGGERS)}, got {self.triggers!r}")
        if not 0 <= self.draft_share <= 1:
            raise InputError(f"parameter draft_share must lie between 0 and 1, got {self.draft_share}")


class Harvest(NamedTuple):
    rows: Numbers  # (kept, COLUMNS) distinct networks, best first
    scores: NDArray[np.float64]  # (kept,)
    ends: Numbers  # how many launches ended in each way


def pack(values: NDArray[np.bool_]) -> Words:
    """Truth values by state, on the last axis, as words."""
    return np.packbits(values, axis=-1, bitorder="little").view("<i8")


def build_circuitry(study: RuleStudy, priorities: Priorities, settings: Launching) -> Circuitry:
    index, spaces = {node: n for n, node in enumerate(study.space)}, study.space.values()
    on = np.arange(1 << max(len(index), WORD_NODES)) >> np.arange(len(index))[:, None] & 1 > 0
    literals = pack(np.stack([~on, on], axis=1))

    def mask(names: Iterable[str]) -> int:
        return sum(1 << index[name] for name in names)

    def table(rule: Rule) -> Words:
        vertices: list[Words] = [literals[0, 0] & 0, literals[0, 0] | -1]
        for variable, low, high in rule.function.diagram:
            off, on = literals[index[rule.names[variable]]]
            vertices.append(off & vertices[low] | on & vertices[high])
        return vertices[-1 if rule.constant is None else rule.constant]

    edges = [
        (index[source], index[rules.node], sign > 0)
        for rules in spaces
        for source, sign in rules.literals
        if not rules.fixed and (source, sign) not in rules.pool
    ]
    groups = {group: row for row, group in enumerate(dict.fromkeys(mine for mine, _ in priorities))}
    ranked, matrix = np.full(1 << len(index), -1, np.int64), np.full((len(groups), len(groups)), np.nan)
    ranked[[mask(group) for group in groups]] = list(groups.values())
    for (mine, theirs), priority in priorities.items():
        matrix[groups[mine], groups[theirs]] = priority
    graph = [[mask(n for n, s in set(rules.literals) - rules.pool if s == way) for way in (-1, 1)] for rules in spaces]
    return Circuitry(
        literals=literals,
        edges=np.array(edges, np.int64).reshape(-1, 3),
        given=np.array([rules.fixed is not None for rules in spaces]),
        draft=np.array([table(study.first_model[node]) for node in index]),
        compared=study.draft is not None,
        draft_share=float(settings.draft_share) if study.draft else 0.0,
        trigger=TRIGGERS[settings.triggers],
        abandon=settings.abandon,
        ranked=ranked,
        priorities=matrix,
        graph=np.array(graph, np.int64),
        required=np.array([[mask(r.required | r.necessary), mask(r.necessary)] for r in spaces], np.int64),
        liberties=np.array([sum(1 << v for v in r.constants) + MAY_BE_INPUT * r.may_be_input for r in spaces]),
    )


def play(circuitry: Circuitry, check: Validation, numbers: Sequence[int] | Numbers) -> tuple[Harvest, Launch]:
    """Every launch in order, and the memory as the last one left it."""
    launch, rows, scores = new_launch(circuitry), np.zeros((len(numbers), COLUMNS), np.int64), np.zeros(len(numbers))
    rows[:, NUMBER] = numbers
    validation.launch_all(circuitry, launch, validation.own_memory(check), rows, scores)
    # Sums of thirds and fifths must tie where they are equal.
    return Harvest(rows, scores.round(9), np.bincount(rows[:, END], minlength=FORBIDDEN_RULE + 1)), launch


def _best(harvests: Sequence[Harvest], keep: int) -> Harvest:
    rows, scores = np.concatenate([h.rows for h in harvests]), np.concatenate([h.scores for h in harvests])
    rows, scores = rows[scores >= 0], scores[scores >= 0]
    order = np.lexsort((rows[:, EDGES], rows[:, CHANGED], rows[:, ADDED], -scores))
    order = order[np.sort(np.unique(rows[order, FINGERPRINT], return_index=True)[1])[:keep]]
    return Harvest(rows[order], scores[order], np.sum([h.ends for h in harvests], axis=0))


def _task(circuitry: Circuitry, check: Validation, numbers: range, keep: int, stop: Stop) -> tuple[Harvest, int]:
    harvest, launch = play(circuitry, check, np.arange(0) if stop else np.arange(numbers.start, numbers.stop))
    return _best([harvest], keep), int(launch.tally[1])


def search(circuitry: Circuitry, check: Validation, launches: int, keep: int, run: Run) -> Harvest:
    """Run `launches` launches or, for 0, as many as the run's effort or time allows."""
    step = max(1, TASK_LAUNCHES // circuitry.draft.shape[1] // (1 + len(check.targets) // 16))
    discount = min(4.0, 1 + circuitry.draft.shape[1] / 16)  # long rows are processed several words at a time

    def advance(state: Arrays, stage: Stage) -> Round:
        first, done = int(stage.rng().integers(1 << 62)), int(state["ends"].sum())
        # Early rounds are short, so that a small effort is not overspent.
        size = max(1, step >> max(0, 5 - stage.round))
        numbers = range(first, first + min(TASKS * size, launches - done if launches else TASKS * size))
        parts = [numbers[start : start + size] for start in range(0, len(numbers), size)]
        results = list(run.map(_task, repeat(circuitry), repeat(check), parts, repeat(keep), repeat(stage.stop)))
        best = _best([Harvest(**state), *(harvest for harvest, _ in results)], keep)
        work = len(numbers) if launches else sum(work for _, work in results) / discount
        scored = int(best.ends[RESOLVED] - state["ends"][RESOLVED])
        return Round(best._asdict(), work, scored, best.scores.max(initial=0.0), best.ends.sum() == launches > 0)

    stage = run.stage("resolving conflicts", launches / run.effort + 0.5 if launches else WORK, 0.9)
    return Harvest(**stage.search(play(circuitry, check, ())[0]._asdict(), advance))
