"""A digest of content that is the same in every process."""

import hashlib
from collections.abc import Iterable, Mapping, Set
from dataclasses import fields, is_dataclass
from numbers import Real
from pathlib import PurePath


def digest(value: object) -> str:
    """Of a tree of dataclasses and containers. Paths, and fields with ``compare=False``, are not content.

    >>> digest({"A": {1, 2}, "B": 0}) == digest({"B": 0.0, "A": {2, 1}}) != digest({"A": {1}, "B": 0})
    True
    """
    return hashlib.sha256(_spell(value).encode()).hexdigest()


def _spell(value: object) -> str:
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value) if field.compare}
    if isinstance(value, Mapping):  # the order of our own mappings is that of the nodes, on which a search depends
        items = map(_spell, value.items())
        return f"{{{','.join(sorted(items) if isinstance(value, dict) else items)}}}"
    if isinstance(value, str):
        return ascii(str(value))
    if isinstance(value, Iterable):
        items = map(_spell, value)
        return f"[{','.join(sorted(items) if isinstance(value, Set) else items)}]"
    if isinstance(value, Real):
        return str(value).removesuffix(".0")
    return "" if isinstance(value, PurePath) else ascii(value)
