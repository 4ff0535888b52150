"""The models of a result folder, in whichever store suits their family."""

from collections.abc import Callable, Sequence
from pathlib import Path

from pyinfer.formats import interaction_store
from pyinfer.formats.results import model_table, multilevel_ensemble
from pyinfer.model.findings import Model
from pyinfer.runtime.errors import InputError

MODELS = "models"
STORES: dict[str, Callable[[Path], Sequence[Model]]] = {
    f"{MODELS}/models.tsv": lambda path: list(model_table.read_models(path)),
    f"{MODELS}/{multilevel_ensemble.FILE}": lambda path: list(multilevel_ensemble.read_ensemble(path.parent)),
    f"{MODELS}/{interaction_store.STORE}": lambda path: interaction_store.read_store(path.parent)[0],
}


def read_stored_models(folder: Path, expected: int | None = None) -> Sequence[Model]:
    """A store may have lost whole lines and still parse, so give the number `expected` if it is known."""
    name = next((name for name in STORES if (folder / name).exists()), None)
    if name is None:
        raise InputError(f"has lost its models (it has no {' or '.join(STORES)}); run the command again", str(folder))
    models = STORES[name](path := folder / name)
    if expected is not None and len(models) != expected:
        raise InputError(f"has {len(models)} models, but {expected} were stored; run the command again", str(path))
    return models
