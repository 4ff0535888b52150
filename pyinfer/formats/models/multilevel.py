"""Multi-level models in any of their formats."""

import re
from os import PathLike
from pathlib import Path

from pyinfer.formats.models import ginml
from pyinfer.formats.models.bma import RESTING as RESTING
from pyinfer.formats.models.bma import parse_bma
from pyinfer.formats.models.networks import kind_of
from pyinfer.formats.text import File, read_text
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.options import Source
from pyinfer.runtime.errors import InputError

BMA = re.compile(r'"[Mm]odel"\s*:\s*\{')
MULTI_VALUED = re.compile(r"""(?:maxLevel|resultLevel)\s*=\s*["']\s*0*(?:[2-9]|[1-9]\d)""")


def resting_levels(model: MultilevelNetwork) -> dict[str, int]:
    """The level of each input that has one in experiments that leave it out."""
    levels = model.extras.get(RESTING, {})
    if not isinstance(levels, dict) or not all(isinstance(level, int) for level in levels.values()):
        raise InputError(f'expected {RESTING} such as {{"A": 1}}, got {levels!r:.60}', model.source)
    return {name: model.variable(name).clamp(level) for name, level in levels.items()}


def is_multilevel(source: Source | None) -> bool:
    """Tell whether this is a BioModelAnalyzer model, or SBML-qual or GINML with a level above 1."""
    if not isinstance(source, str | PathLike):
        return isinstance(source, MultilevelNetwork)
    pattern = {".json": BMA, ".sbml": MULTI_VALUED, ".xml": MULTI_VALUED}.get(Path(source).suffix.lower())
    try:
        if _is_ginml(Path(source)):
            return bool(ginml.MULTI_VALUED.search(ginml.ginml_text(File.read(Path(source)))))
        if not pattern or pattern.search(text := read_text(Path(source))):
            return bool(pattern)
        if pattern is BMA or not re.search(r"<(?:\w+:)?qualitativeSpecies\s(?![^>]*maxLevel)", text):
            return False
        from pyinfer.formats.models.sbml import read_qual, top_levels  # maxLevel is optional

        return read_qual(text, str(source), lambda qual: max(top_levels(qual, str(source)).values()) > 1)
    except InputError:  # whoever reads the file next says what is wrong with it
        return False


def _is_ginml(path: Path) -> bool:
    return path.suffix.lower() in (".ginml", ".zginml", ".xml", ".zip") and kind_of(File.read(path)) == "ginml"


def read_multilevel(source: Source) -> MultilevelNetwork:
    """Read BioModelAnalyzer's JSON, SBML-qual or GINML."""
    if isinstance(source, MultilevelNetwork):
        return source
    if not isinstance(source, str | PathLike):
        raise InputError(f"expected a multi-level model or its file, got a {type(source).__name__}")
    if _is_ginml(path := Path(source)):
        return ginml.parse_levelled_ginml(ginml.ginml_text(File.read(path)), str(path))
    if path.suffix.lower() in (".sbml", ".xml"):
        from pyinfer.formats.models.sbml_levels import parse_levelled_sbml

        return parse_levelled_sbml(read_text(path), str(path))
    if path.suffix.lower() != ".json":
        raise InputError("expected a multi-level model: BioModelAnalyzer's .json, SBML-qual or GINML", str(path))
    return parse_bma(read_text(path), str(path))
