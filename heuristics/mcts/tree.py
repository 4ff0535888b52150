"""One Monte Carlo tree search. A move fixes one more interaction; the value of a node is the best score below it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyinfer.dynamics.circuit import Circuit
from pyinfer.heuristics.mcts.rollout import FINDS, WORK, Chosen, Policy, Walker, may_add, roll_out, tidy
from pyinfer.runtime.arrays import copy
from pyinfer.runtime.jit import inline, kernel
from pyinfer.runtime.rng import uniform
from pyinfer.scoring.interaction_circuit import Menu
from pyinfer.scoring.lane_similarity import Tally

ACTION, VISITS, CHILD, SIBLING = range(4)  # columns of `Tree.nodes`; node 0 stands for none
ROOT, SIZE, ROUND, IDLE, ENDED = range(5)  # entries of `Tree.marks`; IDLE counts moves since the record
RECORD, TIDY = range(2)  # entries of `Tree.scores`, and rows of `Tree.models`
PLAYED, DRAFT = 2, 3  # further rows


class Tactics(NamedTuple):
    rounds: int  # rollouts before each move
    patience: int  # the search ends after this many moves without a better model
    exploration: float  # UCT's c, as a share of the distance from the record to a fit
    rave: float  # k: after this many rollouts with an action, its tree-wide value has half the weight
    nested: bool  # move along the best model found, and not to the best child
    retention: bool  # a move keeps the subtree below it


class Tree(NamedTuple):
    nodes: NDArray[np.int32]  # (room, 4)
    values: NDArray[np.float64]  # (room,)
    marks: NDArray[np.int64]  # (5,)
    action_values: NDArray[np.float64]  # (candidates,) RAVE: the best score of any rollout with the action
    action_uses: NDArray[np.int64]  # (candidates,)
    scores: NDArray[np.float64]  # (2,)
    models: NDArray[np.bool_]  # (4, candidates) the best rollout, the same tidied, the moves made, and the draft
    children: NDArray[np.int32]  # (candidates,) scratch, all 0 between uses
    path: NDArray[np.int32]  # (candidates + 1,) scratch


def new_tree(draft: Chosen, room: int) -> Tree:
    size = len(draft)
    models = np.zeros((4, size), bool)
    models[DRAFT] = draft
    return Tree(
        np.zeros((room, 4), np.int32),
        np.zeros(room),
        np.array([1, 2, 0, 0, 0], np.int64),
        np.zeros(size),
        np.zeros(size, np.int64),
        np.full(2, -1.0),
        models,
        np.zeros(size, np.int32),
        np.zeros(size + 1, np.int32),
    )


@inline
def _select(
    menu: Menu, tree: Tree, walker: Walker, node: int, rave: float, bonus: float, guided: bool
) -> tuple[int, int]:
    """The best action at a node, or -1, and its child, or 0 if it has none yet. `guided` keeps to the record."""
    child = tree.nodes[node, CHILD]
    while child:
        tree.children[tree.nodes[child, ACTION]] = child
        child = tree.nodes[child, SIBLING]
    spread = 2 * math.log(tree.nodes[node, VISITS] + 1)
    best, best_child, best_value = -1, 0, -math.inf
    for action in range(menu.candidates):
        child, tree.children[action] = tree.children[action], 0
        if may_add(menu, walker.fixed, action) and (tree.models[RECORD, action] or not guided):
            # An untried action is taken to be as good as its parent while exploring, and never beats a tried one after.
            own = tree.values[child] if child else tree.values[node] if bonus else 0.0
            shared = math.sqrt(rave / (3 * tree.action_uses[action] + rave)) if rave else 0.0
            value = (1 - shared) * own + shared * tree.action_values[action] + 1e-12 * uniform(walker.rng)
            value += bonus * math.sqrt(spread / (tree.nodes[child, VISITS] + 0.5))
            if value > best_value:
                best, best_child, best_value = action, child, value
    walker.counts[WORK] += menu.candidates
    return best, best_child


@inline
def _add_node(tree: Tree, parent: int, action: int) -> int:
    """Returns 0 if the tree is full."""
    node: int = tree.marks[SIZE]
    if node == len(tree.nodes):
        return 0
    tree.marks[SIZE] += 1
    tree.nodes[node, ACTION], tree.nodes[node, SIBLING] = action, tree.nodes[parent, CHILD]
    tree.nodes[node, VISITS], tree.nodes[node, CHILD], tree.values[node] = 0, 0, 0.0
    tree.nodes[parent, CHILD] = node
    return node


@inline
def _descend(menu: Menu, tree: Tree, walker: Walker, tactics: Tactics) -> int:
    """Select down to a new leaf, fixing the actions on the way. Returns the length of the path."""
    fading = 1 - (tree.marks[ROUND] / tactics.rounds) ** 3
    bonus = tactics.exploration * fading * (1 - max(tree.scores[RECORD], 0.0))
    node, depth = tree.marks[ROOT], 0
    while node:
        tree.path[depth] = node
        depth += 1
        if tree.nodes[node, VISITS] == 0:
            break
        action, child = _select(menu, tree, walker, node, tactics.rave, bonus, False)
        if action < 0:
            break
        walker.fixed[action] = True
        node = child if child else _add_node(tree, node, action)
    return depth


@inline
def _move(menu: Menu, tree: Tree, walker: Walker, tactics: Tactics) -> None:
    """Play one action. The search ends once the moves hold all of the best model, or it has stalled."""
    copy(tree.models[PLAYED], walker.fixed)
    action, child = _select(menu, tree, walker, tree.marks[ROOT], tactics.rave, 0.0, tactics.nested)
    unplayed = 0
    for i in range(menu.candidates):
        unplayed += tree.models[RECORD, i] and may_add(menu, walker.fixed, i)
    tree.marks[IDLE] += 1
    if unplayed == 0 or tree.marks[IDLE] > tactics.patience:
        tree.marks[ENDED] = 1
        return
    tree.models[PLAYED, action] = True
    if child == 0 or not tactics.retention:
        tree.marks[SIZE] = 1
        child = _add_node(tree, 0, action)
    tree.marks[ROOT], tree.marks[ROUND] = child, 0


@kernel
def grow(
    menu: Menu, tally: Tally, circuit: Circuit, tree: Tree, walker: Walker, tactics: Tactics, policy: Policy, work: int
) -> None:
    """Play rounds until the walker's work reaches `work`, its room for fits is full, or the search ends."""
    record = tree.scores[RECORD]
    while walker.counts[WORK] < work and not tree.marks[ENDED]:
        copy(tree.models[PLAYED], walker.fixed)
        depth = _descend(menu, tree, walker, tactics)
        value = roll_out(menu, tally, circuit, walker, policy)
        for step in range(depth):
            node = tree.path[step]
            tree.nodes[node, VISITS] += 1
            tree.values[node] = max(tree.values[node], value)
        for action in range(menu.candidates):
            if walker.best[action]:
                tree.action_uses[action] += 1
                tree.action_values[action] = max(tree.action_values[action], value)
        if value > tree.scores[RECORD]:
            tree.scores[RECORD], tree.marks[IDLE] = value, 0
            copy(walker.best, tree.models[RECORD])
        tree.marks[ROUND] += 1
        if walker.counts[FINDS] == len(walker.finds):
            tree.marks[ENDED] = 1
        elif tree.marks[ROUND] >= tactics.rounds:
            _move(menu, tree, walker, tactics)
    if tree.scores[RECORD] > record:
        copy(walker.chosen, walker.best)
        copy(tree.models[RECORD], tree.models[TIDY])
        tree.scores[TIDY] = tidy(menu, tally, circuit, walker, tree.models[TIDY], tree.models[DRAFT])
        copy(walker.best, walker.chosen)
