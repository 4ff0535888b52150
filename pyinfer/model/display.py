"""Lets notebooks show an object. The package root supplies the renderer, so this layer needs no report."""

from collections.abc import Callable

renderer: Callable[[object], str | None] | None = None


class Displayed:
    def _repr_html_(self) -> str | None:
        return renderer(self) if renderer else None
