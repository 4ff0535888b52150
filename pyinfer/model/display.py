"""Lets notebooks show an object, without this layer depending on the report."""

from importlib import import_module


class Displayed:
    def _repr_html_(self) -> str | None:
        html: str | None = import_module("pyinfer.report.notebook").to_html(self)
        return html
