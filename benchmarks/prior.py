"""Count the forms of published rules, in those models of the corpus that no benchmark of inference uses."""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pyinfer
from benchmarks.common import DATA, print_table
from pyinfer import Network, Rule
from pyinfer.formats.models.networks import read_prior

FORMS = ("any activator, no inhibitor", "all literals", "any activator, or no inhibitor", "any literal", "other")
WIDEST = 6


def _names(nodes: tuple[str, ...]) -> set[str]:
    return {re.sub(r"^v_|[\W_]", "", node).casefold() for node in nodes}


def unused_models() -> Iterator[tuple[Path, Network]]:
    """Those that share under half their names with each graph of a benchmark, whichever of the two is smaller."""
    graphs = [*DATA.glob("cell_collective/*/graph.sif"), *DATA.glob("large/*/graph.sif"), *DATA.glob("synergy/*/*.sif")]
    used = [_names(read_prior(path).nodes) for path in [*graphs, DATA / "aba/baseline_models/ABA_GA_base_A.bnet"]]
    for path in sorted(DATA.glob("corpus/models/*.bnet")):
        own = _names((model := pyinfer.read_network(path)).nodes)
        if all(2 * len(own & other) < min(len(own), len(other)) for other in used):
            yield path, model


def _form(rule: Rule) -> str:
    literals = [Rule.from_terms([[literal]]) for literal in rule.literals]
    activators = Rule.from_terms([x] for x in rule.literals if x[1] > 0)
    unopposed = Rule.from_terms([[x for x in rule.literals if x[1] < 0]])
    vetoed = unopposed if activators.constant == 0 else activators & unopposed
    forms = [
        vetoed,
        Rule.from_terms([rule.literals]),
        activators | unopposed,
        Rule.from_terms(x.literals for x in literals),
    ]
    return FORMS[next((place for place, form in enumerate(forms) if form == rule), -1)]


def main(arguments: list[str]) -> None:
    argparse.ArgumentParser(description=__doc__).parse_args(arguments)
    counts: dict[int, Counter[str]] = {width: Counter() for width in range(2, WIDEST + 1)}
    models = [model for _, model in unused_models()]
    for model in models:
        rules = [rule for rule in model.values() if 1 < len(rule.signs) <= 12 and all(rule.signs.values())]
        for rule in rules:  # so that no large model outweighs the others
            counts[min(len(rule.signs), WIDEST)][_form(rule)] += min(1, 30 / len(rules))
    print(f"{len(models)} models\n")
    print_table(["regulators", *FORMS], ([k, *(round(c[f] / c.total(), 2) for f in FORMS)] for k, c in counts.items()))
