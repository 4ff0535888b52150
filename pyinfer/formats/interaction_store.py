"""Many dominant-inhibition models in one file: a bit matrix, with the study that they answer."""

import json
from pathlib import Path

import msgspec
import numpy as np

from pyinfer.evidence.trajectories import Similarity, Trajectories
from pyinfer.model.interactions import InteractionModels, InteractionSpace
from pyinfer.model.study import BooleanStudy, Study
from pyinfer.model.tissue import Interaction, Tissue
from pyinfer.model.trajectories import State, Trial
from pyinfer.runtime.files import atomic, check_format, reading

STORE, FORMAT = "models.interactions.npz", 1


class _Study(msgspec.Struct):
    tissue: tuple[tuple[str, ...], tuple[str, ...], tuple[tuple[int, int], ...], dict[str, str]]
    interactions: tuple[tuple[Interaction, ...], tuple[Interaction, ...]]  # prespecified, and candidates
    trials: list[tuple[str, list[tuple[int, int]], tuple[State, ...], list[tuple[tuple[State, ...], int]]]]
    similarity: Similarity
    horizon: int | None


def write_store(models: InteractionModels, runs: Trajectories, folder: Path) -> Path:
    """Arrays: `format`; `chosen`, the packed matrix; `candidates`, the names of its columns; `study`, as JSON."""
    space, tissue = models.space, runs.tissue
    fields = {
        "tissue": [tissue.species, tissue.cells, tissue.neighbours, dict(tissue.constants)],
        "interactions": [space.prespecified, space.candidates],
        "trials": [[t.id, list(t.clamps.items()), t.initial, list(t.attractors.items())] for t in runs.rows],
        "similarity": runs.similarity,
        "horizon": runs.horizon,
    }
    text = np.frombuffer(json.dumps(fields).encode(), np.uint8)
    with atomic(folder / STORE) as stream:
        np.savez_compressed(stream, format=FORMAT, chosen=models.packed, candidates=models.names, study=text)
    return folder / STORE


def read_store(folder: Path) -> tuple[InteractionModels, BooleanStudy]:
    with reading(path := folder / STORE, "it is not a readable store of models, so run the command again"):
        with path.open("rb") as stream, np.load(stream) as archive:
            check_format(archive["format"], FORMAT, path)
            packed, stored = archive["chosen"], msgspec.json.decode(archive["study"].tobytes(), type=_Study)
        space = InteractionSpace(Tissue(*stored.tissue), *stored.interactions)
        if packed.dtype != np.uint8 or packed.shape[1:] != ((len(space.candidates) + 7) // 8,):
            raise ValueError("the matrix does not match the candidates")
        trials = tuple(Trial(name, dict(clamps), initial, dict(ends)) for name, clamps, initial, ends in stored.trials)
    runs = Trajectories(trials, space.tissue, stored.similarity, stored.horizon)
    return InteractionModels(space, packed), Study(space, (runs,))
