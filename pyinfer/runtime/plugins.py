"""The module that a package has for a kind of evidence or a family of rules; it is imported when first needed."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType


def has_plugin(package: str, name: str) -> bool:
    return find_spec(f"{package}.{name}") is not None


def plugin(package: str, name: str) -> ModuleType:
    return import_module(f"{package}.{name}")
