"""The `#!` lines that Sketchbook adds to a .aeon file: data, properties, and restrictions of the rules."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from pyinfer.formats.text import excerpt
from pyinfer.model.knowledge import Annotation
from pyinfer.runtime.errors import InputError, Location

Arrows = Mapping[tuple[str, str], tuple[Collection[int], bool]]  # an edge's signs, and whether it is required

KINDS = ("dataset", "dynamic_property", "static_property", "function", "variable")
SIGNS = {"Activation": 1, "Inhibition": -1}
_KIND = re.compile(rf"\s*#!\s*({'|'.join(KINDS)})\s*(:|$)")
_ENTRY = re.compile(r"([^:]+):\s*(?:#`(.*)`#|(?!#`)(\S.*))")


def read_annotations(text: str, source: str, arrows: Arrows, ruled: Collection[str]) -> tuple[Annotation, ...]:
    """Those that say more than the arrows and the rules do."""
    found: dict[tuple[str, str], Annotation] = {}
    for line in _lines(text, source):
        if (first := found.setdefault((line.kind, line.id), line)) is not line:
            raise InputError(f"{line.id} is on line {first.where.line} too; rename one", line.where)
    return tuple(line for line in found.values() if _says_more(line, arrows, ruled))


def field(fields: object, key: str, kind: type, where: Location) -> Any:
    if not isinstance(fields, Mapping) or not isinstance(fields.get(key), kind):
        expected = "a list" if kind is list else "text"
        raise InputError(f'expected {expected} as "{key}"; complete it in Sketchbook, or remove the line', where)
    return fields[key]


def _lines(text: str, source: str) -> Iterator[Annotation]:
    for number, line in enumerate(text.split("\n"), 1):
        if not (start := _KIND.match(line)):
            continue
        kind, where = start[1], Location(source, number)
        if not (entry := _ENTRY.fullmatch(line[start.end() :].strip())):
            raise InputError(f"expected #!{kind}:ID:#`...`# on one line, got {excerpt(line)}", where)
        content = (entry[2] or entry[3] or "").strip()
        if kind.endswith("property") and content and not re.match(r'\{\s*"', content):
            fields = {"variant": "formula"}
        else:
            try:
                fields = json.loads(content)
            except (ValueError, RecursionError) as error:
                raise InputError(f"the {kind} is not valid JSON: {getattr(error, 'msg', error)}", where) from None
        if not isinstance(fields, dict):
            raise InputError(f"expected the {kind} as JSON in {{...}}, got {excerpt(content)}", where)
        if kind.endswith("property"):
            field(fields, "variant", str, where)
        yield Annotation(kind, entry[1].strip(), fields, where)


def _says_more(line: Annotation, arrows: Arrows, ruled: Collection[str]) -> bool:
    fields = line.fields
    if line.kind == "variable":
        return bool(fields.get("update_fn")) and line.id not in ruled
    if line.kind == "function":
        arguments = field({"arguments": [], **fields}, "arguments", list, line.where)
        return bool(fields.get("expression")) or any(argument != ["Unknown", "Unknown"] for argument in arguments)
    if line.kind != "static_property":
        return True
    signs, required = arrows.get((str(fields.get("input")), str(fields.get("target"))), ((), False))
    if (value := str(fields.get("value"))) == "Unknown":
        return False
    if fields["variant"] == "RegulationEssential":
        return not (value == "True" and required)
    return fields["variant"] != "RegulationMonotonic" or list(signs) != [SIGNS.get(value)]
