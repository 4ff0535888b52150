"""Errors and notices meant for the modeller."""

import difflib
import logging
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple


class Location(NamedTuple):
    """A place in a user's file; line 0 stands for the file as a whole."""

    source: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.source}:{self.line}" if self.line else self.source


class InputError(ValueError):
    """Bad input. The message says where, what was found and what would work."""

    def __init__(self, message: str, where: Location | str | None = None) -> None:
        super().__init__(f"{where}: {message}" if where else message)


class LimitError(InputError):
    """The input is valid but past a stated limit."""


class TimedOut(LimitError):
    """The time ran out before there was any result."""


class UnsavedResult(InputError):
    """The job finished, but its files could not be written; `result` holds what they would have."""

    def __init__(self, message: str, result: Any, model_text: str) -> None:
        super().__init__(message)
        self.result, self.model_text = result, model_text


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM ended a search; `result` holds the best model so far."""

    def __init__(self, result: Any = None) -> None:
        super().__init__("interrupted")
        self.result = result


def notice(message: str) -> None:
    """Tell the user something that does not stop the job, through the ``pyinfer`` logger."""
    logging.getLogger("pyinfer").warning("%s", message)


@contextmanager
def muted() -> Iterator[None]:
    """Without this thread's notices."""
    logger, thread = logging.getLogger("pyinfer"), threading.get_ident()
    logger.addFilter(others := lambda record: record.thread != thread)
    try:
        yield
    finally:
        logger.removeFilter(others)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A hint to append to a message about an unknown name.

    >>> did_you_mean("mdm_2", ["p53", "Mdm2"])
    " (did you mean 'Mdm2'?)"
    """
    folded = {other.casefold(): other for other in known}
    nearest = difflib.get_close_matches(name.casefold(), folded, n=1, cutoff=0.4)
    return f" (did you mean {folded[nearest[0]]!r}?)" if nearest else ""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names for a message, with a count in place of a long tail.

    >>> listing("ABCD", most=2)
    'A, B and 2 more'
    """
    texts = [str(name) for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if len(texts) > most else "")
