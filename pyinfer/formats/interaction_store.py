"""Many dominant-inhibition models in one file: a bit matrix, with the study that they answer."""

import json
import zipfile
from pathlib import Path

import numpy as np

from pyinfer.model.interactions import Factor, Interaction, InteractionModels, InteractionSpace, Tissue
from pyinfer.model.trajectories import TrajectoryStudy, Trial
from pyinfer.runtime.errors import InputError
from pyinfer.runtime.files import atomic

STORE, FORMAT = "models.interactions.npz", 1


def write_store(models: InteractionModels, study: TrajectoryStudy, folder: Path) -> Path:
    """Arrays: `format`; `chosen`, the packed matrix; `candidates`, the names of its columns; `study`, as JSON."""
    space, tissue = models.space, study.tissue
    fields = {
        "tissue": [tissue.species, tissue.cells, tissue.neighbours, dict(tissue.constants)],
        "interactions": [space.prespecified, space.candidates],
        "trials": [[t.name, list(t.clamps.items()), t.initial, list(t.attractors.items())] for t in study.trials],
        "similarity": study.similarity,
        "horizon": study.horizon,
    }
    text = np.frombuffer(json.dumps(fields).encode(), np.uint8)
    with atomic(folder / STORE) as stream:
        np.savez_compressed(stream, format=FORMAT, chosen=models.packed, candidates=models.names, study=text)
    return folder / STORE


def read_store(folder: Path) -> tuple[InteractionModels, TrajectoryStudy]:
    path = folder / STORE
    try:
        with np.load(path) as archive:
            if archive["format"] != FORMAT:
                raise InputError(f"has format {archive['format']}, and this release reads {FORMAT}", str(path))
            packed, fields = archive["chosen"], json.loads(archive["study"].tobytes())
        species, cells, neighbours, constants = fields["tissue"]
        tissue = Tissue(tuple(species), tuple(cells), tuple(map(tuple, neighbours)), constants)
        prespecified, candidates = (
            tuple(Interaction(target, sign, tuple(Factor(*f) for f in term)) for target, sign, term in listed)
            for listed in fields["interactions"]
        )
        trials = tuple(
            Trial(name, dict(clamps), tuple(initial), {tuple(cycle): count for cycle, count in attractors})
            for name, clamps, initial, attractors in fields["trials"]
        )
        if packed.dtype != np.uint8 or packed.shape[1:] != ((len(candidates) + 7) // 8,):
            raise ValueError("the matrix does not match the candidates")
        space = InteractionSpace(tissue, prespecified, candidates)
        study = TrajectoryStudy(tissue, trials, space, None, fields["similarity"], fields["horizon"])
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"is not a readable store of models ({error}); run the command again", str(path)) from None
    return InteractionModels(space, packed), study
