"""BioModelAnalyzer's JSON."""

import json
import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pyinfer.formats.models.target_syntax import parse_target
from pyinfer.model.multilevel import MAX_LEVEL, MultilevelNetwork, Relationship, Variable
from pyinfer.model.network import MAX_NODES
from pyinfer.runtime.errors import InputError, LimitError, Location, did_you_mean, listing, notice

SIGNS = {"activator": 1, "0": 1, "inhibitor": -1, "1": -1}
RESTING = "RestingLevels"  # among a model's extras, so that BioModelAnalyzer's JSON keeps them
SPACING = 90  # between variables that have no place in the layout


def parse_bma(text: str, source: str = "<string>") -> MultilevelNetwork:
    """Read a model, keeping its layout and temporal queries for `format_bma`.

    >>> variable = {"Id": 7, "Name": "A", "RangeFrom": 0, "RangeTo": 2, "Formula": "2-var(7)"}
    >>> parse_bma(json.dumps({"Model": {"Variables": [variable]}}))
    MultilevelNetwork({'A': '2-var(A)'})
    """
    try:
        top = json.loads(text, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg}", Location(source, error.lineno)) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}", source) from None
    document = _record(top, "the file", source)
    model = _record(document.get("Model"), "'Model'", source)
    layout = _record(document.get("Layout") or {}, "'Layout'", source)
    layout["Variables"] = _records(layout, "Variables", source)
    labels = {str(entry.get("Id")): entry.get("Name") for entry in layout["Variables"]}
    entries = _records(model, "Variables", source)
    if not entries:
        raise InputError("has no variables; expected a list 'Variables' in 'Model'", source)
    if len(entries) > MAX_NODES:
        raise LimitError(f"has {len(entries):,} variables; the limit is {MAX_NODES:,}", source)
    variables = _told_apart([_variable(entry, labels, source) for entry in entries], source)
    extras = {key: value for key, value in top.items() if key.lower() not in ("model", "layout")} | {"Layout": layout}
    bare = MultilevelNetwork(tuple(variables), (), str(model.get("Name") or ""), extras, source)
    links = enumerate(_records(model, "Relationships", source), max(bare.position) + 1)
    linked = replace(bare, relationships=tuple(_relationship(entry, spare, bare) for spare, entry in links))
    formulas = (entry.get("Formula") for entry in entries)
    return replace(linked, variables=tuple(_with_formula(v, f, linked, text) for v, f in zip(variables, formulas)))


def _record(value: object, what: str, source: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"expected {what} to be a JSON object of BioModelAnalyzer, got {_shown(value)}", source)
    return {key[:1].upper() + key[1:]: item for key, item in value.items()}


def _records(parent: Mapping[str, Any], key: str, source: str) -> list[dict[str, Any]]:
    if not isinstance(entries := parent.get(key) or [], list):
        raise InputError(f"expected {key!r} to be a list, got {_shown(entries)}", source)
    return [_record(entry, f"each of {key!r}", source) for entry in entries]


def _shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)[:120]


def _integer(entry: Mapping[str, Any], key: str, source: str) -> int:
    value = entry.get(key, entry.get(f"{key}Id"))
    if not (match := re.fullmatch(r"\s*(\d{1,15})(\.0*)?\s*", str(value))):
        raise InputError(f"expected a whole number, 0 or more, as {key!r} in {_shown(entry)}", source)
    return int(match[1])


def _variable(entry: Mapping[str, Any], labels: Mapping[str, Any], source: str) -> Variable:
    number, low, high = (_integer(entry, key, source) for key in ("Id", "RangeFrom", "RangeTo"))
    name = str(entry.get("Name") or labels.get(str(number)) or "").strip()
    if low > high:
        raise InputError(f"{name or number!r} ranges from {low} to {high}; RangeFrom must not exceed RangeTo", source)
    if high > MAX_LEVEL:
        raise LimitError(f"{name or number!r} ranges up to {high}; the limit is {MAX_LEVEL}", source)
    return Variable(number, name, low, high)


def _told_apart(variables: list[Variable], source: str) -> list[Variable]:
    if twice := [number for number, count in Counter(v.id for v in variables).items() if count > 1]:
        raise InputError(f"several variables have the Id {listing(twice)}; give each its own", source)
    bearers = Counter(variable.name for variable in variables)
    renamed = {v.id: f"{v.name}#{v.id}" for v in variables if bearers[v.name] > 1 or not v.name}
    if renamed:
        notice(f"{source}: variables without a name of their own are called {listing(renamed.values())}")
    return [variable._replace(name=renamed.get(variable.id, variable.name)) for variable in variables]


def _with_formula(variable: Variable, formula: object, model: MultilevelNetwork, text: str) -> Variable:
    written = "" if formula is None else str(formula)
    if "".join(written.lower().split()) in ("", "avg(pos)-avg(neg)"):
        return variable

    def identify(word: str) -> int:
        if re.fullmatch(r"\d{1,15}", word) and int(word) in model.position:
            return int(word)
        if word.isdigit() and word not in model.index:
            raise InputError(f"no variable has the Id {word}")
        regulators = {model.variables[i] for i, _ in model.regulators[model.position[variable.id]]}
        bearers = [regulator for regulator in regulators if regulator.label == word]  # as in several cells
        return (bearers[0] if len(bearers) == 1 else model.variable(word)).id

    try:
        return variable._replace(target=parse_target(written, identify))
    except InputError as error:
        found = re.search(rf'(?i)"formula"\s*:\s*{re.escape(json.dumps(written, ensure_ascii=False))}', text)
        where = Location(model.source, text.count("\n", 0, found.start()) + 1 if found else 0)
        raise type(error)(f"in the formula of {variable.name!r}, {written[:80]!r}: {error}", where) from None


def _relationship(entry: Mapping[str, Any], spare: int, model: MultilevelNetwork) -> Relationship:
    source, target = ends = [_integer(entry, key, model.source) for key in ("FromVariable", "ToVariable")]
    if unknown := [end for end in ends if end not in model.position]:
        raise InputError(f"no variable has the Id {unknown[0]} of the relationship {_shown(entry)}", model.source)
    if (kind := str(entry.get("Type")).strip().lower()) not in SIGNS:
        hint = did_you_mean(kind, ("Activator", "Inhibitor"))
        raise InputError(f"expected the Type Activator or Inhibitor{hint} in {_shown(entry)}", model.source)
    return Relationship(_integer(entry, "Id", model.source) if "Id" in entry else spare, source, target, SIGNS[kind])


def format_bma(model: MultilevelNetwork) -> str:
    """The JSON that BioModelAnalyzer's editor and console both load."""
    variables = [
        {
            "Id": v.id,
            "Name": v.label,
            "RangeFrom": v.low,
            "RangeTo": v.high,
            "Formula": v.target.text if v.target else "",
        }
        for v in model.variables
    ]
    relationships = [
        {"Id": number, "FromVariable": source, "ToVariable": target, "Type": "Activator" if sign > 0 else "Inhibitor"}
        for number, source, target, sign in model.relationships
    ]
    content = {"Name": model.title, "Variables": variables, "Relationships": relationships}
    return json.dumps({"Model": content, **model.extras, "Layout": _layout(model)}, ensure_ascii=False, indent=1) + "\n"


def _layout(model: MultilevelNetwork) -> dict[str, Any]:
    layout = dict(model.extras.get("Layout", {}))
    placed = {str(entry.get("Id")): entry for entry in layout.get("Variables", ())}
    columns = math.isqrt(len(model.variables)) + 1

    def entry(i: int, variable: Variable) -> dict[str, Any]:
        place = {"PositionX": i % columns * SPACING, "PositionY": i // columns * SPACING, "CellX": 0, "CellY": 0}
        plain = {"Id": variable.id, "Name": variable.label, "Type": "Constant", "ContainerId": 0, **place, "Angle": 0}
        return plain | {"Description": ""} | dict(placed.get(str(variable.id), {}))

    order = {number: i for i, number in enumerate(placed)}
    entries = [entry(i, variable) for i, variable in enumerate(model.variables)]
    entries.sort(key=lambda item: order.get(str(item["Id"]), len(order)))
    return layout | {"Variables": entries, "Containers": layout.get("Containers") or []}
