"""The saved state of an unfinished run: named arrays in one file, with nothing executable in it."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyinfer.runtime.errors import InputError
from pyinfer.runtime.files import atomic

FORMAT = 1
Arrays = dict[str, NDArray[Any]]


class Checkpoint:
    """Holds the latest state of each stage. `fingerprint` identifies the inputs and settings."""

    def __init__(self, path: Path, fingerprint: str) -> None:
        self.path = path
        self.arrays: Arrays = {"format": np.array(FORMAT), "fingerprint": np.array(fingerprint)}

    def load(self) -> None:
        try:
            with np.load(self.path) as archive:
                saved = dict(archive)
            same = saved["format"] == FORMAT and saved["fingerprint"] == self.arrays["fingerprint"]
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            raise InputError(
                "is not a readable checkpoint; start afresh with --force in place of --resume", str(self.path)
            ) from None
        if not same:
            raise InputError(
                "is of a run with other inputs or settings; repeat that command, or use --force in place of --resume",
                str(self.path),
            )
        self.arrays = saved

    def get(self, stage: str) -> Arrays:
        prefix = f"{stage}/"
        return {key.removeprefix(prefix): array for key, array in self.arrays.items() if key.startswith(prefix)}

    def put(self, stage: str, state: Arrays) -> None:
        self.arrays |= {f"{stage}/{key}": np.array(array) for key, array in state.items()}

    def save(self) -> None:
        with atomic(self.path) as stream:
            np.savez(stream, allow_pickle=False, **self.arrays)
