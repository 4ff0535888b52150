"""Writing into a folder that the user and other runs write into too."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from pyinfer.runtime.errors import InputError, notice
from pyinfer.runtime.files import write_text, writing

LOCK, WRITTEN, STAGING = ".pyinfer.lock", ".pyinfer.json", ".pyinfer.partial"
PATIENCE = 10.0  # seconds that a finished analysis waits for another to write its files


@contextmanager
def locked(folder: Path, seconds: float = 0) -> Iterator[None]:
    """Keep other processes and threads out. The system drops the lock of a process that dies."""
    lock = FileLock(os.path.realpath(folder / LOCK), is_singleton=True)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=seconds)
    except Timeout:
        raise InputError("is in use by another run; wait for it, or choose another folder", str(folder)) from None
    except (OSError, NotImplementedError):
        pass  # a read-only folder is refused by the first write, and a file system without locks is still of use
    try:
        yield
    finally:
        with suppress(OSError):
            if lock.lock_counter == 1 and [path.name for path in folder.iterdir()] == [LOCK]:
                (folder / LOCK).unlink()
        lock.release()


@contextmanager
def replacing(folder: Path, stale: Iterable[str] = ()) -> Iterator[Path]:
    """Give a scratch folder whose files then move into `folder`, where those named `stale` are removed.

    A file that is not as pyinfer wrote it is never lost: it gets another name.
    """
    staging = folder / STAGING
    with locked(folder, PATIENCE), writing(folder):
        shutil.rmtree(staging, ignore_errors=True)
        try:
            yield staging
            new = {path.relative_to(staging).as_posix(): _hash(path) for path in staging.rglob("*") if path.is_file()}
            written = _written(folder)
            # The JSON files announce the others, so they come last.
            for name in sorted({*new, *stale}, key=lambda name: (name in new and name.endswith(".json"), name)):
                with writing(path := folder / name):
                    ours = (written.pop(name, None), new.get(name))
                    if os.path.lexists(path) and _hash(path) not in ours:
                        _set_aside(path, "was edited" if ours[0] else "may hold your edits")
                    if name in new:
                        path.parent.mkdir(exist_ok=True)
                        (staging / name).replace(path)
                    else:
                        path.unlink(missing_ok=True)
            write_text(
                folder / WRITTEN, msgspec.json.format(msgspec.json.encode(written | new, order="sorted")).decode()
            )
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def was_edited(folder: Path, name: str) -> bool:
    """Whether a file is known to differ from what pyinfer wrote."""
    return (folder / name).exists() and _written(folder).get(name) not in (None, _hash(folder / name))


def was_written(folder: Path, name: str) -> bool:
    return name in _written(folder)


def _written(folder: Path) -> dict[str, str]:
    """The hash of each file as it was written. Without the record, any file may be the user's."""
    try:
        return msgspec.json.decode((folder / WRITTEN).read_bytes(), type=dict[str, str])
    except (OSError, ValueError, msgspec.DecodeError):
        return {}


def _hash(path: Path) -> str:
    with suppress(OSError), path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
    return "unreadable"


def _set_aside(path: Path, reason: str) -> None:
    names = (path.with_stem(f"{path.stem}.kept-{number}") for number in count(1))
    kept = path.rename(next(name for name in names if not os.path.lexists(name)))
    notice(f"{path} {reason}, so it is kept as {kept.name}")
