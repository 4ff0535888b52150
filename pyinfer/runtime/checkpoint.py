"""The saved state of an unfinished run: named arrays in one file, with nothing executable in it."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyinfer.runtime.errors import InputError
from pyinfer.runtime.files import atomic, check_format, reading

FORMAT = 1
Arrays = dict[str, NDArray[Any]]


class Checkpoint:
    """Holds the latest state of each stage. `fingerprint` identifies the inputs and settings."""

    def __init__(self, path: Path, fingerprint: str) -> None:
        self.path = path
        self.arrays: dict[str, Any] = {"format": FORMAT, "fingerprint": fingerprint}

    def load(self) -> None:
        with reading(self.path, "it is not a readable checkpoint, so start afresh with --force in place of --resume"):
            with self.path.open("rb") as stream:
                saved = dict(np.load(stream))
            saved.pop("allow_pickle", None)  # numpy 2.0 stored this keyword of `savez` as an array
            check_format(saved["format"], FORMAT, self.path)
            same = saved["fingerprint"] == self.arrays["fingerprint"]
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
            np.savez(stream, **self.arrays)
