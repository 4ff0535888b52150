"""Writing files so that a crash never leaves half of one, and reading them back."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pyinfer.runtime.errors import InputError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = "use a writable folder with free space, and close the file in other programs"
        raise InputError(f"cannot write ({error.strerror}); {advice}", str(path)) from None


@contextmanager
def reading(path: object, advice: str = "run the command that wrote it again") -> Iterator[None]:
    """Around the decoding of a file that pyinfer stored: parsers fail on damaged bytes in too many ways to list."""
    try:
        yield
    except (InputError, ImportError, MemoryError):
        raise
    except Exception as error:
        found = f"lacks {error}" if isinstance(error, KeyError) else str(error)[:200]
        raise InputError(f"is damaged ({found}); {advice}", str(path)) from error


def check_format(found: object, known: int, path: Path) -> None:
    if found != known:
        raise InputError(f"has format {found}, and this release reads {known}; upgrade pyinfer", str(path))


@contextmanager
def atomic(path: Path) -> Iterator[BinaryIO]:
    """Open a stream whose content replaces `path` once it is complete."""
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as stream:
        stream.write(text.encode())


def refuse_overwrite(path: Path, force: bool) -> None:
    if path.exists() and not force:
        raise InputError("exists already; choose another name, or pass --force to replace it", str(path))
