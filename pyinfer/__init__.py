"""Infer and repair logical models of biological networks."""

from pathlib import Path

import lazy_loader

from pyinfer.model import display

# In a checkout without symbolic links, asp/, encodings/ and heuristics/ lie beside the package.
if not (Path(__file__).parent / "asp").is_dir():
    __path__.append(str(Path(__file__).parent.parent))

# The public names are listed in __init__.pyi and imported on first use, which keeps start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _to_html(shown: object) -> str | None:
    from pyinfer.report.notebook import to_html

    return to_html(shown)


display.renderer = _to_html
