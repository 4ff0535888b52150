"""The built-in example studies: one folder each under ``pyinfer/examples``."""

from os import PathLike
from pathlib import Path

from pyinfer.runtime.errors import InputError, did_you_mean
from pyinfer.runtime.files import refuse_overwrite, write_text

FOLDER = Path(__file__).parents[2] / "examples"  # importlib.resources would slow the start of every command


def example_names() -> list[str]:
    return sorted(entry.name for entry in FOLDER.iterdir() if (entry / "study.toml").is_file())


def example(name: str, folder: str | PathLike[str], *, force: bool = False) -> Path:
    """Copy an example into `folder`, and return the path of its study.toml."""
    if name not in (names := example_names()):
        raise InputError(f"there is no example {name!r}{did_you_mean(name, names)}; choose {', '.join(names)}")
    texts = {Path(folder, entry.name): entry.read_text("utf-8") for entry in (FOLDER / name).iterdir()}
    for path in texts:
        refuse_overwrite(path, force)
    for path, text in texts.items():
        write_text(path, text)
    return Path(folder, "study.toml")
