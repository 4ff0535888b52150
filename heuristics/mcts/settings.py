"""The settings of the tree search, apart from it so that checking them compiles nothing."""

import math
from dataclasses import dataclass

from pyinfer.runtime.errors import InputError


@dataclass(frozen=True)
class TreeSettings:
    """``--param`` settings. With walk=0 and rounds=10000 the rollouts and moves are the published ones."""

    trees: int = 4
    rounds: int = 16  # rollouts before each move
    patience: int = 4  # moves without a better model before a search starts afresh
    exploration: float = 0.3
    rave: float = 1000.0  # 0 turns it off
    nested: bool = True
    retention: bool = True
    walk: int = 1000  # steps in a rollout
    temperature: float = 0.05  # each search draws its own around this
    least: int = 8  # for walk=0: interactions before a rollout may stop
    stop: float = 0.4  # and the chance that it does

    def __post_init__(self) -> None:
        if not (1 <= self.trees <= 256 and 1 <= self.rounds < 2**31 and 0 < self.temperature < math.inf):
            raise InputError("trees (at most 256), rounds and temperature must be positive")
        if not all(0 <= value < 2**31 for value in (self.patience, self.exploration, self.rave, self.walk, self.least)):
            raise InputError("patience, exploration, rave, walk and least must be 0 or more")
        if not 0 <= self.stop <= 1:
            raise InputError("stop must lie between 0 and 1")
