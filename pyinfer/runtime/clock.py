"""The clock that ``--time`` runs on. It stands still while a kernel compiles."""

import math
import time

_state = (0.0, math.inf)  # seconds lost, and since when it stands; one tuple, so that threads see both or neither


def now() -> float:
    lost, since = _state
    return min(time.time(), since) - lost


def lag() -> float:
    """How far it is behind the wall clock."""
    lost, since = _state
    return lost + max(0.0, time.time() - since)


def pause(paused: bool) -> None:
    global _state
    _state = (lag(), time.time() if paused else math.inf)
