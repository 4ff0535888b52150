"""Writes GINsim's models."""

import io
import math
import zipfile
from collections.abc import Mapping

from pyinfer.formats.models.thresholds import Thresholds
from pyinfer.formats.models.xml_tree import markup
from pyinfer.model.rule import Rule

PROLOGUE = '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE gxl SYSTEM "http://ginsim.org/GINML_2_2.dtd">\n'
SIGNS = {1: "positive", -1: "negative", 0: "dual"}
SPACING = 100


def format_ginml(model: Thresholds, ids: Mapping[str, str]) -> str:
    """Nodes are laid out on a grid, and keep their names beside `ids`."""
    nodes, columns = [], math.isqrt(len(model.tops)) + 1
    for i, (node, top) in enumerate(model.tops.items()):
        label = model.labels.get(node, node)
        named = {"name": label} if label != ids[node] and label.isprintable() else {}
        role = {} if node in model.targets else {"input": "true"}
        place = markup("nodevisualsetting", {"x": i % columns * SPACING, "y": i // columns * SPACING, "style": ""})
        function = function_markup(model, node, ids) if node in model.targets else []
        nodes.append(markup("node", {"id": ids[node], **named, "maxvalue": top, **role}, *function, place))
    edges = (
        edge_markup(ids[source], ids[node], signs)
        for node in model.targets
        for source, signs in model.regulators(node).items()
    )
    about = {"class": "regulatory", "id": "model", "nodeorder": " ".join(ids[node] for node in model.tops)}
    graph = markup("graph", about, *nodes, *edges)
    return PROLOGUE + markup("gxl", {"xmlns:xlink": "http://www.w3.org/1999/xlink"}, graph) + "\n"


def function_markup(model: Thresholds, node: str, ids: Mapping[str, str]) -> list[str]:
    """An expression for each prime implicant; a constant is a parameter, since expressions cannot hold one."""
    target, regulators = model.targets[node], model.regulators(node)

    def spell(test: str) -> str:
        name, level = model.tests[test]
        above = [f"{ids[name]}:{k}" for k in regulators[name] if k >= level]
        return ids[name] if len(above) == len(regulators[name]) else f"({' | '.join(above)})" if above[1:] else above[0]

    def expressions(rule: Rule) -> list[str]:
        terms = sorted(map(sorted, rule.primes() or ()))
        return [markup("exp", {"str": part.text(spell)}) for part in [Rule.from_terms([t]) for t in terms] or [rule]]

    if not target.conditions:
        return [markup("parameter", {"val": target.default})] * bool(target.default)
    return [markup("value", {"val": level}, *expressions(rule)) for level, rule in target.conditions.items()]


def edge_markup(source: str, target: str, signs: Mapping[int, int]) -> str:
    effects: dict[str, object] = {"effects": " ".join(f"{level}:{SIGNS[sign]}" for level, sign in signs.items())}
    if len(signs) == 1:
        effects = {"minvalue": min(signs), "sign": SIGNS[signs[min(signs)]]}
    return markup("edge", {"id": f"{source}:{target}", "from": source, "to": target, **effects})


def pack(files: Mapping[str, bytes]) -> bytes:
    """Without dates, so that the same model gives the same bytes."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()
